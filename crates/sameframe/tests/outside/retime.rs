//! `retime` against other emulators. The expected values are theirs, read from their RAM by `--core`.

use std::path::Path;

use sameframe_testkit::{Trial, game, peer, test};

use crate::program::Scratch;

const SONIC_1: &str = "69e102855d4389c3fd1a8f3dc7d193f8eee5fe5b";

/// The count of VBlanks, the level's frame and Sonic's position, by the public disassembly.
const FIELDS: &str = "[fields]\nvblanks = { at = '0xFFFE0C', type = 'u32' }\n\
    frame = { at = '0xFFFE04', type = 'u16' }\nx = { at = '0xFFD008', type = 'u16' }\n";

pub fn tests() -> Vec<Trial> {
    let needs = [game(SONIC_1), peer("genesis_plus_gx_libretro.so")];
    vec![test("retimed_input_keeps_a_slower_console_with_genesis_plus_gx", needs, |[rom, core]| {
        stays_in_step(&rom, &core)
    })]
}

fn stays_in_step(rom: &Path, core: &Path) {
    let (rom, core) = (rom.to_str().unwrap(), core.to_str().unwrap());
    let scratch = Scratch::with(&[
        ("in.pad", b"500 -\n10 start\n240 -\n150 right\n20 right a\n80 right\n"),
        ("core.toml", format!("input = 'out.pad'\n{FIELDS}").as_bytes()),
        (
            "slow.toml",
            format!("input = 'out.pad'\n[console]\ncpu_speed = 0.97\n{FIELDS}").as_bytes(),
        ),
    ]);
    let retime = ["retime", "in.pad", "--game", rom, "--core", core, "--out", "out.pad", "--json"];
    assert_eq!(scratch.run(&retime).json(0)["frames"], 1000);
    scratch
        .run(&["run", "core.toml", "--game", rom, "--core", core, "--trace", "core.csv"])
        .expect(0, &[]);
    let compare = |more: &[&str]| {
        scratch.run(
            &[&["compare", "slow.toml", "--game", rom, "--trace", "core.csv", "--json"], more]
                .concat(),
        )
    };
    assert_eq!(compare(&[]).json(0)["ticks_compared"], 1000);
    compare(&["--input", "in.pad"]).json(1);
}
