//! Our Mega Drive sample against its port. Genesis Plus GX gives the cartridge the same fields.

use sameframe_samples::tube::{FILES, FIXED_CARTRIDGE};

use crate::program::Scratch;

#[test]
fn the_demo_traces_the_fixed_ports_difference_to_the_art_loader() {
    let scratch = Scratch::with(&[]);
    let acts = scratch.run(&["demo", "--out", "out", "--json"]).json(0)["acts"].take();
    assert_eq!(acts[0]["result"]["ticks_compared"], 900);
    assert_eq!(acts[1]["result"]["first"]["tick"], 48);
    assert!(scratch.read("out/tube-fixed.html").contains("Load_Player_Art"));
}

#[test]
fn the_fixed_cartridge_is_the_same_as_the_fixed_port_only() {
    let scratch = Scratch::with(&FILES);
    scratch.write("tube.bin", FIXED_CARTRIDGE);
    let compare = |port| scratch.run(&["compare", "tube.toml", "--port", port]);
    compare("sameframe port tube --fixed").expect(0, &["900"]);
    compare("sameframe port tube").expect(1, &["tube_status", "the port is built into sameframe"]);
}

#[test]
fn the_port_follows_random_play() {
    let mut rng = fastrand::Rng::with_seed(7);
    let pad = |rng: &mut fastrand::Rng| {
        ["right", "right", "right", "left", "left", "-", "right b", "left b"][rng.usize(..8)]
    };
    let mut script = String::new();
    for _ in 0..12 {
        script += &format!("1 start | -\n{} right | -\n60 right | right\n", rng.u8(1..12));
        for _ in 0..4 {
            script += &format!("{} {} | {}\n", rng.u8(1..100), pad(&mut rng), pad(&mut rng));
        }
    }
    let scratch = Scratch::with(&FILES);
    scratch.write("tube.pad", script);
    let ran = scratch.run(&[
        "compare",
        "tube.toml",
        "--ticks",
        "3000",
        "--port",
        "sameframe port tube",
        "--json",
    ]);
    assert_eq!(ran.json(0)["ticks_compared"], 3000);
}
