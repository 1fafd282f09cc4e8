//! `why` on other people's programs. Addresses are from Sonic 1's public disassembly, and from reading psx3d's code.

use std::path::Path;

use sameframe_testkit::{Trial, game, test};

use crate::program::{Ran, Scratch};

const SONIC_1: &str = "69e102855d4389c3fd1a8f3dc7d193f8eee5fe5b";
const PSX3D: &str = "8fc08bd818967e2dc7f67390abd5817da97b579e";

pub fn tests() -> Vec<Trial> {
    vec![
        test("a_scattered_ring_depends_on_the_vblank_count", [game(SONIC_1)], |[rom]| ring(&rom)),
        test("why_not_finds_the_second_of_two_buttons", [game(PSX3D)], |[disc]| two_buttons(&disc)),
        test("a_texture_is_traced_to_its_file_on_the_disc", [game(PSX3D)], |[disc]| texture(&disc)),
    ]
}

fn why(game: &Path, scenario: &str, pad: &str, [at, ty, tick]: [&str; 3]) -> Ran {
    let scenario = format!("game = '{}'\ninput = 'in.pad'\n{scenario}", game.display());
    let scratch = Scratch::with(&[("s.toml", scenario.as_bytes()), ("in.pad", pad.as_bytes())]);
    scratch.run(&["why", "s.toml", "--at", at, "--type", ty, "--tick", tick, "--lines", "30"])
}

/// Sonic runs into the first Motobug with three rings. One of them falls for two ticks, and bounces on the second.
fn ring(rom: &Path) {
    let rings = "[[poke]]\nat = '0xFFFE20'\ntype = 'u16'\nvalue = 3\ntick = 850";
    let pad = "500 -\n5 start\n100 -\n5 start\n200 -\n1500 right\n";
    let speed = |tick| why(rom, rings, pad, ["0xFFDC92", "i16", tick]);
    speed("1121").expect(0, &["0xa428: bne taken, past a write at 0xa43e, on [0xfffe0f]"]);
    speed("1122").expect(0, &["by 0xa442", "0xa428: bne not taken, on [0xfffe0f]"]);
}

/// Each button moves the car in a block of its own, by a vector that the BIOS copies.
fn two_buttons(disc: &Path) {
    let ran = why(
        disc,
        "tick = '0x8001007c'",
        "10 -\n5 cross square\n10 -\n",
        ["0x80032838", "i32", "17"],
    );
    ran.expect(
        0,
        &["written by 0x80010d88", "turned off at 0x80010d2c", "BIOS memcpy", "[0x8003285c]"],
    );
}

/// The address is where a search of memory finds those bytes of the extracted file.
fn texture(disc: &Path) {
    let ran = why(disc, "", "1 -\n", ["0x801EF09C", "u32", "400"]);
    ran.expect(0, &["CD-ROM DMA", "YOSHI.TIM+0x2004 = 0x80008000  on the disc"]);
}
