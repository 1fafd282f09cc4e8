//! `--core`, with the tiny core of `crates/consoles/libretro/tests`, whose opening comment gives the expected values.

use crate::program::{Ran, Scratch};

const SCENARIO: &str = "game = \"game.tiny\"\ninput = \"run.pad\"\n";
const FIELDS: &str = "[fields]\nx = { at = \"0x2\", type = \"u16\" }\n";

fn with_core(more: &str) -> Scratch {
    let scratch = Scratch::with(&[
        ("tiny.c", include_bytes!("../../../consoles/libretro/tests/tiny_core.c")),
        ("game.tiny", &[100]),
        ("run.pad", b"2 -\n2 right\n"),
        ("a.toml", format!("{SCENARIO}{more}\n{FIELDS}").as_bytes()),
    ]);
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "tiny.c", "-o", "tiny.so"]).current_dir(scratch.path(""));
    assert!(compiler.status().unwrap().success());
    scratch
}

fn in_core(scratch: &Scratch, command: &str, more: &[&str]) -> Ran {
    scratch.run(&[&[command, "a.toml", "--core", "tiny.so", "--json"], more].concat())
}

#[test]
fn a_core_runs_a_game_for_another_console_as_the_original_or_the_port() {
    let scratch = with_core("");
    assert_eq!(
        in_core(&scratch, "run", &["--trace", "slow.csv", "--screenshot", "a.png"]).json(0)["vsyncs"],
        4
    );
    assert_eq!(scratch.read("slow.csv"), "tick,x\n1,100\n2,100\n3,102\n4,104\n");
    assert_eq!(in_core(&scratch, "compare", &["--trace", "slow.csv"]).json(0)["ticks_compared"], 4);

    for (role, original, port) in [("--trace", 103, 102), ("--original", 102, 103)] {
        let first =
            &in_core(&scratch, "compare", &[role, "slow.csv", "--core-option", "tiny_speed=3"])
                .json(1)["first"];
        assert_eq!([&first["tick"], &first["original"], &first["port"]], [3, original, port]);
    }
}

#[test]
fn a_scenarios_pokes_reach_a_core() {
    let scratch = with_core("poke = [{ tick = 2, at = \"0x2\", type = \"u16\", value = 7 }]");
    assert_eq!(in_core(&scratch, "run", &[]).json(0)["fields"]["x"], 11);
}

#[test]
fn what_needs_the_oracle_is_refused_and_a_crash_is_reported() {
    in_core(&with_core("tick = \"0x10\""), "run", &[]).expect(2, &["need sameframe's own oracle"]);
    in_core(&with_core(""), "run", &["--core-option", "tiny_fault=crash"])
        .expect(2, &["Tiny 1 died after 2 frames"]);
}
