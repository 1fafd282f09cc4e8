//! Starting the sample programs, and tiny ones given as instruction words.

use sameframe_formats::Game;
use sameframe_machine::{Machine, Stop};
use sameframe_ps1::{Options, PlayStation};

/// Where programs are loaded.
pub const START: u32 = 0x8001_0000;

pub fn sample_game(name: &str) -> Game {
    Game::open(format!("{}/../../../samples/ps1-tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn sample(name: &str, options: &Options) -> PlayStation {
    PlayStation::new(&sample_game(name), options).unwrap()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A PS-X EXE of these instructions.
pub fn executable(address: u32, words: &[u32]) -> Game {
    let mut file = [&b"PS-X EXE"[..], &bytes(&[0, 0, address, 0, address, 0x800])].concat();
    file.resize(0x800, 0);
    file.extend(bytes(words));
    file.resize(0x1000, 0);
    Game::from_bytes("test.exe", file).unwrap()
}

pub fn program(words: &[u32]) -> PlayStation {
    PlayStation::new(&executable(START, words), &Options::default()).unwrap()
}

/// Runs a sample to its end, and returns what it printed before "done".
pub fn output(machine: &mut dyn Machine) -> String {
    loop {
        let stop = machine.run(machine.now() + 100_000, false);
        let text = String::from_utf8(machine.tty()).unwrap();
        assert!(stop == Stop::Paused && machine.vsyncs() < 600, "{stop:?} after:\n{text}");
        if let Some(text) = text.strip_suffix("\ndone\n") {
            return text.to_owned();
        }
    }
}

#[track_caller]
pub fn assert_prints(machine: &mut dyn Machine, expected: &[&str]) {
    assert_eq!(output(machine).lines().collect::<Vec<_>>(), expected);
}
