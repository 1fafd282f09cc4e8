//! States that users have stored must open in every later release, and play on.
//!
//! Release b6c5464 saved the files, which are never made again. The expected values are that
//! release's too: memory and registers as its GDB server gave them, and the rest from its
//! `run --json`. None of them depends on how a state is encoded, or on the timing.

use std::ops::Range;

use sameframe::serde_json::Value as Json;
use sameframe::{Oracle, Result};
use sameframe_state::StateFile;

use crate::program::Scratch;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples");

struct Released {
    game: &'static str,
    state: &'static str,
    pc: u32,
    registers: &'static [(&'static str, u128)],
    ram: Range<u32>,
    ram_crc32: u32,
}

/// Above the kernel, whose unchanged pages come from the release that loads the state.
const PLAYSTATION_RAM: Range<u32> = 0x8001_0000..0x8020_0000;
const FIELD_RAM: Range<u32> = 0x10_0000..0x11_0000;

const RELEASED: [Released; 5] = [
    Released {
        game: "tube/tube.bin",
        state: "tube-1",
        pc: 0x802,
        registers: &[("d0", 0xf5b), ("a0", 0xc0_0000), ("a7", 0xff_fdfc), ("sr", 0x2704)],
        ram: 0xff_0000..0x100_0000,
        ram_crc32: 0x9550_b601,
    },
    Released {
        game: "playroom/playroom.exe",
        state: "playroom-1",
        pc: 0x8001_709c,
        registers: &[
            ("a0", 0xe304_0000),
            ("t0", 0x502_5ed8),
            ("sp", 0x801f_fec8),
            ("lo", 0x1444_8040),
        ],
        ram: PLAYSTATION_RAM,
        ram_crc32: 0x84ae_6fec,
    },
    // Inside the replacement BIOS, which is waiting for the disc.
    Released {
        game: "ps1-tests/overlays.iso",
        state: "overlays-1",
        pc: 0xbfc0_0408,
        registers: &[
            ("v1", 0xffff_fff3),
            ("t0", 0xbfc0_1a20),
            ("sp", 0x8000_aeb8),
            ("ra", 0x8001_042c),
        ],
        ram: PLAYSTATION_RAM,
        ram_crc32: 0x4500_09a7,
    },
    // After the program has ended.
    Released {
        game: "field/volume1.elf",
        state: "field-1",
        pc: 0xbfc0_0020,
        registers: &[("v1", 4), ("a2", 0x10_1230), ("sp", 0x1ff_f000), ("ra", 0x10_000c)],
        ram: FIELD_RAM,
        ram_crc32: 0x5da8_37c3,
    },
    Released {
        game: "field/volume1.elf",
        state: "field-midway-1",
        pc: 0x10_0150,
        registers: &[("a0", 3), ("s1", 0x10_1268), ("sp", 0x1ff_efe0), ("ra", 0x10_03c4)],
        ram: FIELD_RAM,
        ram_crc32: 0x339e_ea7d,
    },
];

impl Released {
    fn open_game(&self) -> Result<Oracle> {
        sameframe::open(format!("{SAMPLES}/{}", self.game))
    }

    fn load(&self) -> Result<Oracle> {
        let mut oracle = self.open_game()?;
        oracle.load_state(state_path(self.state))?;
        Ok(oracle)
    }

    fn assert_matches(&self, oracle: &Oracle) -> Result<()> {
        assert_eq!(oracle.pc(), self.pc, "{}", self.state);
        for &(name, value) in self.registers {
            assert_eq!(oracle.register(name)?, value, "{name} of {}", self.state);
        }
        let mut ram = vec![0; self.ram.len()];
        oracle.read_bytes(self.ram.start, &mut ram)?;
        let mut crc = flate2::Crc::new();
        crc.update(&ram);
        assert_eq!(crc.sum(), self.ram_crc32, "RAM of {}", self.state);
        Ok(())
    }
}

fn state_path(state: &str) -> String {
    format!("{SAMPLES}/states/{state}.state")
}

fn play_on(target: &str, state: &str, options: &[&str]) -> Json {
    let (target, state) = (format!("{SAMPLES}/{target}"), state_path(state));
    let command = [&["run", &target, "--state", &state, "--json"], options].concat();
    Scratch::with(&[]).run(&command).json(0)
}

#[test]
fn released_states_have_their_ram_and_registers() -> Result<()> {
    RELEASED.iter().try_for_each(|released| released.assert_matches(&released.load()?))
}

#[test]
fn released_states_lose_nothing_when_saved_again() -> Result<()> {
    let scratch = Scratch::with(&[]);
    for released in &RELEASED {
        let (mut first, mut second) = (released.load()?, released.open_game()?);
        first.save_state(scratch.path("again.state"))?;
        second.load_state(scratch.path("again.state"))?;
        released.assert_matches(&second)?;
        assert_eq!(second.state_hash(), first.state_hash(), "{}", released.state);
        assert_eq!(second.tty(), first.tty(), "{}", released.state);
    }
    Ok(())
}

#[test]
fn released_games_play_on_to_the_same_fields() {
    for (scenario, state, fields) in [
        ("tube/tube.toml", "tube-1", [("level_frame", 100), ("p1_x", 437), ("p2_y", 115)]),
        (
            "playroom/playroom.toml",
            "playroom-1",
            [("x", 2471), ("z", 4356), ("mobile_heading", 2424)],
        ),
    ] {
        let ended = play_on(scenario, state, &["--ticks", "100"]);
        for (name, value) in fields {
            assert_eq!(ended["fields"][name], value, "{name} of {state}");
        }
    }
}

#[test]
fn released_programs_play_on_to_their_ends() {
    let overlays = play_on("ps1-tests/overlays.iso", "overlays-1", &["--ticks", "400"]);
    let ending = "square of 7 is 49\nsequel got 1 and 0, with its stack at 801e0\ndone\n";
    assert!(overlays["tty"].as_str().unwrap().ends_with(ending), "{overlays}");

    let field = play_on("field/volume1.elf", "field-midway-1", &[]);
    let printed = "Static Fields, volume 00000001\nnoise 8b19f93b\nnoise 29abadc9\nnoise 55daacea\n\
        noise f038edf8\nnoise c0000000\nboxes fae80c29\nsounds 42bb7680\nlesson rows 00000004\n";
    assert_eq!(field["tty"], printed);
}

#[test]
fn a_newer_timing_is_refused_and_an_older_one_opens() -> Result<()> {
    let (scratch, released) = (Scratch::with(&[]), &RELEASED[0]);
    let file = StateFile::parse(&std::fs::read(state_path(released.state)).unwrap())?;
    for (name, timing_version) in [("older.state", 0), ("newer.state", u32::MAX)] {
        scratch.write(name, StateFile { timing_version, ..file.clone() }.into_bytes());
    }
    let mut oracle = released.open_game()?;
    oracle.load_state(scratch.path("older.state"))?;
    let refusal = oracle.load_state(scratch.path("newer.state")).unwrap_err().to_string();
    assert!(refusal.contains("newer.state") && refusal.contains("upgrade sameframe"), "{refusal}");
    released.assert_matches(&oracle)
}

/// The checksum stops damage to a file, so this damages the machine inside a sound file.
#[test]
fn damage_under_the_checksum_never_panics_in_loading() -> Result<()> {
    let (scratch, mut random) = (Scratch::with(&[]), fastrand::Rng::with_seed(1));
    for released in [&RELEASED[0], &RELEASED[2], &RELEASED[4]] {
        let mut oracle = released.load()?;
        oracle.save_state(scratch.path("new.state"))?;
        for path in [state_path(released.state).into(), scratch.path("new.state")] {
            let file = StateFile::parse(&std::fs::read(path).unwrap())?;
            let mut refused = 0;
            for _ in 0..12 {
                let mut damaged = file.clone();
                damaged.machine[random.usize(..400)] = random.u8(..);
                scratch.write("damaged.state", damaged.into_bytes());
                refused += usize::from(oracle.load_state(scratch.path("damaged.state")).is_err());
            }
            assert!(refused > 0, "{}", released.state);
        }
    }
    Ok(())
}
