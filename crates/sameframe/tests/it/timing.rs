//! Telling timing from bugs, and telling the port. Expected values follow from `samples/glider/glider.s`.

use sameframe_samples::glider::FILES;
use serde_json::{Value as Json, json};

use crate::program::{Ran, Scratch};

fn compare(scratch: &Scratch, scenario: &str, more: &[&str]) -> Ran {
    scratch.run(&[&["compare", scenario, "--port", "sameframe port glider"], more].concat())
}

/// The glider with these bytes of its code replaced.
fn patched(old: &[u8], new: &[u8]) -> Scratch {
    let scratch = Scratch::with(&FILES);
    let mut rom = std::fs::read(scratch.path("glider.bin")).unwrap();
    let at = 0x200 + rom[0x200..].windows(old.len()).position(|bytes| bytes == old).unwrap();
    rom[at..at + new.len()].copy_from_slice(new);
    scratch.write("glider.bin", rom);
    scratch
}

fn first(scratch: &Scratch, scenario: &str) -> Json {
    compare(scratch, scenario, &["--json"]).json(1)["first"].take()
}

#[test]
fn lag_is_named_with_its_counter_and_the_line_that_it_prints_mends_it() {
    let scratch = Scratch::with(&FILES);
    let first = first(&scratch, "glider.toml");
    assert_eq!(
        [&first["tick"], &first["timing"]["address"], &first["timing"]["source"]],
        [&json!(21), &json!("0xff0000"), &json!("lag")]
    );
    scratch.write(
        "s.toml",
        scratch.read("glider.toml") + first["timing"]["scenario_line"].as_str().unwrap(),
    );
    compare(&scratch, "s.toml", &[])
        .expect(0, &["same on 60 ticks", "Given to the port, and so not checked: VSync_Count"]);
    scratch.run(&["demo", "glider"]).expect(0, &["This is timing"]);
}

/// A sound driver has many.
#[test]
fn other_bytes_that_rise_in_the_interrupt_do_not_hide_the_count_of_vsyncs() {
    let scratch = Scratch::with(&FILES);
    let mut rom = std::fs::read(scratch.path("glider.bin")).unwrap();
    // The count moves to 0xFF0100, above five bytes that the interrupt also raises.
    for at in (0x200..0x2A0).step_by(2) {
        if rom[at..at + 4] == [0, 0xFF, 0, 0] {
            rom[at + 2] = 1;
        }
    }
    let handler = u32::from_be_bytes(rom[0x78..0x7C].try_into().unwrap()) as usize;
    // addq.b #1,0xFF00xx, and then rte in place of the handler's own.
    let more = (0x10..0x15).flat_map(|low| [0x52, 0x39, 0, 0xFF, 0, low]).chain([0x4E, 0x73]);
    rom.splice(handler + 6..handler + 38, more);
    scratch.write("glider.bin", rom);
    assert_eq!(first(&scratch, "glider.toml")["timing"]["address"], "0xff0100");
}

#[test]
fn a_real_bug_in_a_value_that_also_follows_lag_is_not_put_down_to_timing() {
    // add.w d1,Distance becomes sub.w, and the top speed 11.
    for (old, new) in
        [(&[0xD3, 0x79][..], &[0x93][..]), (&[0x0C, 0x79, 0, 12], &[0x0C, 0x79, 0, 11])]
    {
        let scratch = patched(old, new);
        for scenario in ["glider.toml", "given.toml"] {
            let first = first(&scratch, scenario);
            assert_eq!(
                (&first["timing"], &first["timing_checked"]),
                (&Json::Null, &json!(true)),
                "{first}"
            );
        }
    }
}

#[test]
fn a_value_made_from_the_beam_is_named_with_the_variable_that_kept_it() {
    // mulu.w Speed,d1 reads the VDP's HV counter instead.
    let scratch = patched(&[0xC2, 0xF9, 0, 0xFF, 0, 4], &[0xC2, 0xF9, 0, 0xC0, 0, 8]);
    let timing = &first(&scratch, "glider.toml")["timing"];
    assert_eq!([&timing["source"], &timing["symbol"]], ["beam", "Distance"]);
}

#[test]
fn a_poke_that_is_sent_moves_both_sides_and_is_listed() {
    let scratch = Scratch::with(&FILES);
    let with_poke = |send: bool| {
        let poke = format!(
            "[[poke]]\nfield = 'distance'\nvalue = 'distance + 500'\ntick = 9\nsend = {send}"
        );
        scratch.write("s.toml", scratch.read("given.toml") + &poke);
        compare(&scratch, "s.toml", &[])
    };
    with_poke(false).expect(1, &["differs on tick 9"]);
    with_poke(true).expect(0, &["same on 60", "Poked on both sides: distance"]);
}

#[test]
fn another_build_is_given_a_number_an_array_or_a_block() {
    let scratch = Scratch::with(&FILES);
    let mut rom = std::fs::read(scratch.path("glider.bin")).unwrap();
    // move.w #14000,d0 becomes #176, so the smoke no longer lags.
    let at = rom.windows(4).position(|bytes| bytes == [0x30, 0x3C, 0x36, 0xB0]).unwrap();
    rom[at + 2] = 0;
    scratch.write("quick.bin", rom);
    let scenario = scratch.read("glider.toml").replace("\ndistance =", "\n#");
    for kind in ["type = 'u32'", "type = 'u16[2]'", "bytes = 4"] {
        let given = format!("counts = {{ at = 0xFF0000, {kind}, give = true }}\n");
        let low = "low = { at = 0xFF0003, type = 'u8' }\n";
        scratch.write("s.toml", [scenario.as_str(), &given, low].concat());
        let ran = scratch.run(&["compare", "s.toml", "--port-game", "quick.bin", "--json"]);
        // Only on the five ticks that lag, and not on all that follow.
        assert_eq!(ran.json(1)["differing"][0]["ticks"], 5, "{kind}");
    }
}

#[test]
fn a_port_that_is_reset_differs_only_on_the_ticks_that_go_wrong() {
    let scratch = Scratch::with(&FILES);
    let ticks = |more: &[&str]| {
        let report = compare(&scratch, "glider.toml", &[more, &["--json"]].concat()).json(1);
        [report["differing"][0]["ticks"].clone(), report["ticks_reset"].clone()]
    };
    assert_eq!([ticks(&[]), ticks(&["--reset"])], [[40, 0], [5, 5]]);
    let cannot = ["compare", "glider.toml", "--reset", "--port", "sameframe port tube"];
    scratch.run(&cannot).expect(2, &["--reset needs a port that can be set"]);
}

/// A PlayStation program that seeks, waits for the drive, and then stores 1 at 0x80100000. The ports are psx-spx's.
fn seeker() -> Vec<u8> {
    let op = |code: u32, rs: u32, rt: u32, immediate: i32| {
        code << 26 | rs << 21 | rt << 16 | immediate as u32 & 0xFFFF
    };
    let put = |port: i32, byte: i32| vec![op(9, 0, 2, byte), op(40, 1, 2, 0x1800 + port)];
    let answer = || {
        [
            put(0, 1),
            vec![op(36, 1, 2, 0x1803), 0, op(12, 2, 2, 7), op(4, 2, 0, -4), 0],
            put(3, 0x1F),
        ]
        .concat()
    };
    let start = vec![op(15, 0, 1, 0x1F80), op(15, 0, 3, 0x8010), op(43, 1, 0, 0x1074)];
    let set_location =
        [put(0, 0), put(2, 0), put(2, 2), put(2, 0x25), put(1, 2), answer()].concat();
    let seek = [put(0, 0), put(1, 0x15), answer(), answer()].concat();
    let end = vec![op(9, 0, 2, 1), op(40, 3, 2, 0), op(4, 0, 0, -1), 0];
    let mut exe = b"PS-X EXE".to_vec();
    exe.resize(0x10, 0);
    exe.extend([0x8001_0000u32, 0, 0x8001_0000, 2048].map(u32::to_le_bytes).as_flattened());
    exe.resize(2048, 0);
    exe.extend([start, set_location, seek, end].concat().into_iter().flat_map(u32::to_le_bytes));
    exe.resize(4096, 0);
    exe
}

#[test]
fn a_port_whose_load_ends_sooner_or_later_differs_by_the_disc() {
    let scenario = "game = 'q.exe'\nticks = 200\n[console]\ndisc = 'g.iso'\n[fields]\n\
        done = { at = 0x80100000, type = 'u8' }\nother = { at = 0x80100004, type = 'u8' }";
    let disc = include_bytes!("../../../../samples/ps1-tests/overlays.iso");
    let scratch =
        Scratch::with(&[("q.exe", &seeker()), ("g.iso", disc), ("s.toml", scenario.as_bytes())]);
    let source = |row: &str| {
        scratch.write("t.csv", format!("done,other\n{}", row.repeat(200)));
        scratch.run(&["compare", "s.toml", "--trace", "t.csv", "--json"]).json(1)["first"]["timing"]
            ["source"]
            .take()
    };
    assert_eq!(
        [source("1,0\n"), source("0,0\n"), source("0,1\n")],
        [json!("disc"), json!("disc"), Json::Null]
    );
}
