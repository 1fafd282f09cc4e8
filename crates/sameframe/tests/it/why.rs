//! `why --at`, and names from debug information. Expected values follow from the listing in testkit's
//! `counter.rs`, and from `toys.c` beside the ELF file.

use serde_json::json;

use crate::program::{Scratch, counter};

const TOYS: &[u8] = include_bytes!("../../../base/debuginfo/tests/data/mips-2.elf");

/// Its one tick ends at the function's return.
fn toys(fields: &str) -> Scratch {
    let scenario =
        format!("game = 'toys.elf'\ntick = 'start + 0x24'\nticks = 1\n[fields]\n{fields}");
    Scratch::with(&[("toys.elf", TOYS), ("s.toml", scenario.as_bytes())])
}

#[test]
fn any_address_can_be_asked_about_with_a_scenario_or_a_bare_game() {
    let scratch = counter("", "");
    let early = scratch
        .run(&["why", "s.toml", "--at", "count + 4", "--type", "u16", "--tick", "2", "--json"])
        .json(0);
    assert_eq!((&early["value"], &early["writer"]["pc"]), (&json!(2), &json!("0x224")));
    let decision = &early["decided_by"][0];
    assert_eq!((&decision["branch"]["pc"], &decision["taken"]), (&json!("0x222"), &json!(false)));
    let bare = scratch.run(&["why", "counter.bin", "--at", "0xE00003", "--tick", "1"]);
    bare.expect(0, &["0xE00003, at 0xff0003, is 5 as tick 1 ends", "by 0x214"]);
}

#[test]
fn a_trace_has_members_names_and_source_lines() {
    let ran = toys("").run(&["why", "s.toml", "--at", "last.0", "--tick", "1", "--json"]).json(0);
    assert_eq!(ran["value"], json!({"x": 0, "y": 0}));
    assert_eq!((&ran["writer"]["file"], &ran["writer"]["line"]), (&json!("toys.c"), &json!(43)));
    assert_eq!(ran["inputs"][0]["inputs"][0]["name"], "[spawns[1].x]");
    toys("").run(&["why", "s.toml", "--at", "toy.lean", "--tick", "1"]).expect(0, &["is -9"]);
}

#[test]
fn a_scenario_can_name_the_debug_informations_types() {
    let scratch = toys("p = { at = 'packed', type = 'struct Packed' }");
    scratch.run(&["why", "s.toml", "--field", "p.wide", "--tick", "1"]).expect(0, &["is -1000"]);
    let misspelt = toys("p = { at = 'packed', type = 'Pakced' }").run(&["run", "s.toml"]);
    misspelt.expect(2, &["s.toml, line 5", "did you mean `Packed`?"]);
}

#[test]
fn what_cannot_be_asked_about_is_refused() {
    let scratch = toys("");
    let why = |more: &[&str]| scratch.run(&[&["why", "s.toml", "--tick", "1"], more].concat());
    why(&["--at", "toy", "--type", "Toy[99]"]).expect(2, &["7128 bytes, and the limit is 1024"]);
    why(&["--at", "toy", "--type", "Unseen"])
        .expect(2, &["toys.elf, .debug_info+0x", "never defined"]);
    why(&["--at", "0x1F801070"]).expect(2, &["no memory at 0x1f801070"]);
    why(&[]).expect(2, &["--field", "--at"]);
}

#[test]
fn why_finds_a_write_long_past_and_a_later_poke() {
    let why = |scratch: Scratch| {
        scratch.run(&["why", "s.toml", "--field", "early", "--tick", "9", "--json"]).json(0)
    };
    assert_eq!(why(counter("", ""))["writer"]["tick"], 3);
    let writer = &why(counter("", "[[poke]]\nfield = 'early'\nvalue = 3\ntick = 7"))["writer"];
    assert_eq!((&writer["source"], &writer["tick"]), (&json!("poke"), &json!(7)));
}

#[test]
fn why_finds_the_last_of_a_burst_of_writes_that_has_ended() {
    // With a tick of one VSync, `count` is written on every pass until the loop is cut on tick 3.
    let scratch = counter("", "[[poke]]\nat = 'done'\nbytes = '60FE'\ntick = 3");
    scratch.write("s.toml", scratch.read("s.toml").replace("tick = 'done'", ""));
    let writer = |tick| {
        let why = scratch.run(&["why", "s.toml", "--field", "count", "--tick", tick, "--json"]);
        why.json(0)["writer"].clone()
    };
    assert_eq!(writer("90")["pc"], "0x204");
    assert_eq!(writer("90"), writer("4"));
}
