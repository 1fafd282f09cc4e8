//! The console against programs and recordings that were made elsewhere.

mod sonic_1;

use std::path::Path;

use sameframe_machine::{Address, Button, Emulator, Machine, Pad, Stop, contract};
use sameframe_megadrive::{MegaDrive, Options};
use sameframe_testkit::{data, game, run, test};

const SONIC_AND_KNUCKLES: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const LOCKED_ON: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";
const VDP_PORT_TEST: &str = "40df0c3b81765a4ef098e3131e20f2fa1d3a3f95";

/// Each with a number of frames after which it is past its logos.
const PROGRAMS: [(&str, &str, u64); 6] = [
    ("sonic_and_knuckles", SONIC_AND_KNUCKLES, 1600),
    ("sonic_3", "75e9c4705259d84112b3e697a6c00a0813d47d71", 400),
    ("miniplanets", "f5bb5a05bb3a720793f1e43e66efef1377e6029a", 600),
    ("sgdk_sonic", "bec3dada068917604fa182f1b814a93567a61161", 200),
    ("sgdk_music_player", "4301cfa56a3ceace953dddfbf9011b4d72150243", 100),
    ("sgdk_wobble", "f09bd1b1967d79229c810c6b7157614d63f31411", 100),
];

fn main() {
    let mut tests =
        vec![test("nemesis_vdp_port_test_passes_all_but_one", [game(VDP_PORT_TEST)], |[rom]| {
            vdp_port_test_passes(&rom)
        })];
    for (name, sha1) in [("sk", SONIC_AND_KNUCKLES), ("s3k", LOCKED_ON)] {
        let needs = [game(sha1), data(&format!("traces/{name}_attract.csv"))];
        tests.push(test(
            format!("{name}_attract_mode_matches_its_trace"),
            needs,
            |[rom, trace]| matches_trace(&rom, &trace),
        ));
    }
    for (name, sha1, frames) in PROGRAMS {
        // The reference is the same machine, unobserved and with its fast paths off.
        tests.push(test(
            format!("observing_{name}_changes_nothing"),
            [game(sha1)],
            move |[rom]| {
                let mut machine = switch_on(&rom);
                run_frames(&mut machine, frames);
                contract::check(&mut machine, 4_000_000, frames).unwrap();
            },
        ));
    }
    tests.extend(sonic_1::tests());
    run(tests);
}

fn switch_on(rom: &Path) -> MegaDrive {
    MegaDrive::new(&std::fs::read(rom).unwrap(), &Options::default()).unwrap()
}

fn run_frames(machine: &mut MegaDrive, frames: u64) {
    for _ in 0..frames {
        assert_eq!(machine.run(u64::MAX, false), Stop::Paused);
    }
}

fn word(machine: &MegaDrive, at: Address) -> u16 {
    let mut bytes = [0; 2];
    machine.peek(at, &mut bytes).unwrap();
    u16::from_be_bytes(bytes)
}

/// The traces were recorded in Genesis Plus GX, and BlastEm agrees with them.
fn matches_trace(rom: &Path, trace: &Path) {
    const LEVEL_LOOP: Address = 0x650C;
    let trace = std::fs::read_to_string(trace).unwrap();
    let mut machine = switch_on(rom);
    machine.add_trap(LEVEL_LOOP);
    assert!(trace.lines().count() > 5000);
    for line in trace.lines().skip(1) {
        let expected: Vec<_> =
            line.split(',').map(|cell| cell.parse::<i32>().unwrap() as u16).collect();
        let sampled = loop {
            assert!(machine.vsyncs() < 20_000, "never reached {line}");
            if machine.run(u64::MAX, machine.pc() == LEVEL_LOOP) != Stop::Trap {
                continue;
            }
            let [zone, act] = word(&machine, 0xFF_FE10).to_be_bytes();
            let players = [0xFF_B010, 0xFF_B05A].into_iter().flat_map(|x| (x..x + 14).step_by(2));
            let words = [0xFF_FE04]
                .into_iter()
                .chain(players)
                .chain([0xFF_FE20])
                .map(|at| word(&machine, at));
            let sampled: Vec<_> = [zone.into(), act.into()].into_iter().chain(words).collect();
            if sampled[..3] == expected[..3] {
                break sampled;
            }
        };
        assert_eq!(sampled, expected);
    }
}

/// The program compares what it reads with what it read on a console, and prints the tally.
/// Test 16, on the FIFO's wait states, is wrong in one of its 40 words.
fn vdp_port_test_passes(rom: &Path) {
    let mut machine = switch_on(rom);
    run_frames(&mut machine, 100);
    machine.set_pads(&[Pad::holding(&[Button::A]), Pad::default()]);
    run_frames(&mut machine, 3);
    machine.set_pads(&Default::default());
    run_frames(&mut machine, 3000);
    let names = (0xD0_0000..0xD1_0000).step_by(2).map(|at| char::from(word(&machine, at) as u8));
    let screen: String = names.collect();
    assert!(
        screen.contains("(121/  1/122)"),
        "{:?}",
        screen.split("Results:").nth(1).map(|rest| &rest[..14])
    );
}
