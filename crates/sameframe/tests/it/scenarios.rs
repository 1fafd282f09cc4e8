//! What a scenario does to a run, and mistakes in one. Expected values follow from the listing in
//! testkit's `counter.rs`.

use serde_json::{Value as Json, json};

use crate::program::{Scratch, counter};

fn final_fields(scratch: &Scratch) -> Json {
    scratch.run(&["run", "s.toml", "--json"]).json(0)["fields"].clone()
}

#[test]
fn starts_pokes_patches_and_stubs_change_the_run() {
    let after = |top, rest| final_fields(&counter(top, rest));
    assert_eq!(after("start = { until = 'count == 20', every = 'tick' }", "")["count"], 30);
    assert_eq!(
        after("", "[[poke]]\nat = 'count'\ntype = 'u16'\nvalue = 100\nwhen = 'count == 8'")["count"],
        102
    );
    assert_eq!(
        after("", "[[patch]]\nat = 'clamp + 6'\nexpect = '7005'\nbytes = '70FF'")["clamped"],
        -1
    );
    assert_eq!(after("", "[stubs]\nclamp = { returns = [1, 77] }")["clamped"], 77);
    assert_eq!(after("", "[stubs]\nclamp = { returns = 77, from = 'roll' }")["clamped"], 5);
    assert_eq!(after("start = 'done'", "")["count"], 11);
    assert_eq!(after("stop = 'count == 4'", "")["count"], 4);
    let unfit = counter("", "[[patch]]\nat = 'clamp'\nexpect = '7005'\nbytes = '70FF'");
    unfit.run(&["run", "s.toml"]).expect(2, &["holds 0C40"]);
    counter("", "[stubs]\nrand = {}")
        .run(&["run", "s.toml"])
        .expect(0, &["`rand` was never called"]);
}

#[test]
fn fields_follow_pointers_searches_and_masks() {
    let fields = final_fields(&counter(
        "",
        "via = { at = '[0x206] + 2', type = 'u16' }\nnull = { at = '[0xFF0100]', type = 'u8' }\n\
         bits = { at = 'count', type = 'u16', mask = 0xC, shift = 2 }\n\
         found = { at = 'five + 2', type = 'u16' }\nlost = { at = 'none', type = 'u16' }\n[objects]\n\
         five = { first = 'count', stride = 2, count = 8, where = 'u16(it) == 5' }\n\
         none = { first = 'count', stride = 2, count = 8, where = 'u16(it) == 99' }",
    ));
    let wanted = json!({"count": 10, "clamped": 5, "early": 3, "via": 5, "null": null, "bits": 2, "found": 3, "lost": null});
    assert_eq!(fields, wanted);
}

#[test]
fn the_start_cache_serves_only_the_start_that_made_it() {
    let scratch = counter(
        "start = [{ vsyncs = 61 }, { reach = 'done', poke = [{ field = 'early', value = 'n' }] }]",
        "[parameters]\nn = 7",
    );
    let run = |more: &[&str]| scratch.run(&[&["run", "s.toml", "--json"], more].concat()).json(0);
    let entries = || {
        scratch
            .path("cache")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let fresh = run(&[]);
    assert_eq!((entries().len(), &run(&[]), &run(&["--plain"])), (1, &fresh, &fresh));
    std::fs::write(&entries()[0], "damaged").unwrap();
    assert_eq!(run(&[]), fresh);

    let why = |more: &[&str]| {
        let args = ["why", "s.toml", "--field", "early", "--tick", "1", "--json"];
        scratch.run(&[&args, more].concat()).json(0)
    };
    assert_eq!(why(&[]), why(&["--no-cache"]));
    assert_ne!(run(&["--set", "n=8"])["state_hash"], fresh["state_hash"]);
    let mut rom = std::fs::read(scratch.path("counter.bin")).unwrap();
    rom[0x204] = 0x54;
    scratch.write("counter.bin", rom);
    assert_eq!(run(&[]), run(&["--no-cache"]));
    assert_eq!(entries().len(), 3);
}

#[test]
fn mistakes_in_a_scenario_are_named_with_their_line_and_the_nearest_word() {
    for (top, rest, words) in [
        ("tiks = 3", "", ["line 5", "`ticks`"]),
        ("", "x = { at = 'clampde', type = 'u8' }", ["line 10", "`clamped`"]),
        ("", "x = { at = 'count', type = 'u17' }", ["line 10", "`u16`"]),
        ("", "x = { at = '[count', type = 'u8' }", ["line 10", "`]`"]),
        ("", "x = { at = '0xC00004', type = 'u8' }", ["line 10", "no memory"]),
        ("align = ['cuont']", "", ["line 5", "`count`"]),
        ("input = 'gone.pad'", "", ["gone.pad", "no such file"]),
        ("sha1 = '0000000000000000000000000000000000000000'", "", ["line 5", "another version"]),
        ("= 1", "", ["line 5", "TOML"]),
    ] {
        counter(top, rest).run(&["run", "s.toml"]).expect(2, &words);
    }
    counter("", "").run(&["run", "gone.bin"]).expect(2, &["gone.bin"]);
    let deep = format!("x = {{ at = '{}0', type = 'u8' }}", "(".repeat(500));
    counter("", &deep).run(&["run", "s.toml"]).expect(2, &["nest"]);
}

#[test]
fn a_scenario_saved_by_windows_reads_the_same() {
    let scratch = counter("", "");
    let clean = final_fields(&scratch);
    let text = format!(
        "\u{feff}{}",
        scratch
            .read("s.toml")
            .replace('\n', "\r\n")
            .replace("ticks", "Ticks")
            .replace("u16", "U16")
    );
    scratch.write("s.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(final_fields(&scratch), clean);
}

#[test]
fn damaged_scenarios_never_panic() {
    let scratch = counter(
        "start = [{ ticks = 1 }]\nlatency = 1",
        "[[poke]]\nfield = 'early'\nvalue = '(count + 1) << 2'\ntick = 2",
    );
    let (text, mut random) = (scratch.read("s.toml").into_bytes(), fastrand::Rng::with_seed(2));
    let mut refused = 0;
    for _ in 0..500 {
        let mut damaged = text.clone();
        for _ in 0..random.usize(1..4) {
            damaged[random.usize(..text.len())] =
                *random.choice(b"0189-[]{}()'=.,`$\n\xC3x").unwrap();
        }
        scratch.write("s.toml", damaged);
        refused += usize::from(sameframe::Scenario::load(scratch.path("s.toml")).is_err());
    }
    assert!((100..500).contains(&refused), "{refused}");
}
