//! The tube's port against Sonic & Knuckles' own routine: every expected value is the retail code's.

use sameframe_testkit::{Trial, game, test};

use crate::program::Scratch;

const LOCKED_ON: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";
const RIDE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/sonic-and-knuckles/tube-ride.toml");

pub fn tests() -> Vec<Trial> {
    vec![test(
        "the_tube_port_passes_captured_and_generated_retail_calls",
        [game(LOCKED_ON)],
        |[rom]| {
            let (scratch, rom) = (Scratch::with(&[]), rom.to_str().unwrap());
            for (out, gap, fixed) in [
                ("mild", "gap=20", "fixed=0"),
                ("severe", "gap=30", "fixed=0"),
                ("fixed", "gap=30", "fixed=1"),
            ] {
                let capture = [
                    "capture", RIDE, "--game", rom, "--set", gap, "--set", fixed, "--fn", "tube",
                    "--out", out, "--json",
                ];
                assert_eq!(scratch.run(&capture).json(0)["cases"], 328);
            }
            let faithful = format!("sameframe port tube --game \"{rom}\"");
            let check = [
                "check",
                "mild",
                "severe",
                RIDE,
                "--game",
                rom,
                "--port",
                &faithful,
                "--generate",
                "10000",
                "--json",
            ];
            assert_eq!(scratch.run(&check).json(0)["cases"], 10_656);

            let fixed = format!("{faithful} --fixed");
            assert_eq!(
                scratch.run(&["check", "fixed", "--port", &fixed, "--json"]).json(0)["cases"],
                328
            );
            assert_eq!(scratch.run(&["check", "severe", "--port", &fixed]).status, 1);
        },
    )]
}
