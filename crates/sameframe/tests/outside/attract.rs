//! The main job on the retail Sonic & Knuckles. The traces were recorded in Genesis Plus GX and
//! BlastEm; the writer's address is that of `MoveSprite`'s first store in the public disassembly.

use std::path::Path;

use sameframe_testkit::{Trial, data, game, test};
use serde_json::Value as Json;

use crate::program::Scratch;

const SCENARIO: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/sonic-and-knuckles/attract.toml");
const ALONE: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const LOCKED_ON: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";

fn compare(version: &str, rom: &Path, trace: &str, status: i32) -> Json {
    let scratch = Scratch::with(&[("port.csv", trace.as_bytes())]);
    let rom = rom.to_str().unwrap();
    scratch
        .run(&[
            "compare",
            SCENARIO,
            "--game-version",
            version,
            "--game",
            rom,
            "--trace",
            "port.csv",
            "--json",
        ])
        .json(status)
}

pub fn tests() -> Vec<Trial> {
    let every_row = |(version, sha1, file): (&'static str, &str, &str)| {
        test(
            format!("the_attract_demos_match_on_every_row_{version}"),
            [game(sha1), data(file)],
            move |[rom, trace]| {
                let trace = std::fs::read_to_string(trace).unwrap();
                assert_eq!(
                    compare(version, &rom, &trace, 0)["ticks_compared"],
                    trace.lines().count() - 1
                );
            },
        )
    };
    let altered = test(
        "an_altered_value_is_traced_to_its_retail_instruction",
        [game(ALONE), data("traces/sk_attract.csv")],
        |[rom, trace]| {
            let mut rows: Vec<_> = std::fs::read_to_string(trace)
                .unwrap()
                .lines()
                .take(3000)
                .map(String::from)
                .collect();
            rows[2999] = rows[2999].replacen(",1098,", ",1099,", 1);
            let first = &compare("alone", &rom, &rows.join("\n"), 1)["first"];
            assert_eq!([&first["field"], &first["writer"]["pc"]], ["p1_x", "0x1ab3a"]);
        },
    );
    let versions = [
        ("alone", ALONE, "traces/sk_attract.csv"),
        ("locked-on", LOCKED_ON, "traces/s3k_attract.csv"),
    ];
    versions.map(every_row).into_iter().chain([altered]).collect()
}
