//! `compare`, `run` and `why`. Expected values follow from the listing in testkit's `counter.rs`.

use serde_json::{Value as Json, json};

use crate::program::{Ran, Scratch, counter};
use sameframe_testkit::counter::trace;

fn against(scratch: &Scratch, trace: &str) -> Ran {
    scratch.write("port.csv", trace);
    scratch.run(&["compare", "s.toml", "--trace", "port.csv", "--json"])
}

fn final_fields(scratch: &Scratch) -> Json {
    scratch.run(&["run", "s.toml", "--json"]).json(0)["fields"].clone()
}

#[test]
fn a_recorded_trace_is_the_true_one_and_needs_no_game_to_compare() {
    let scratch = counter("", "");
    scratch.run(&["run", "s.toml", "--trace", "original.csv"]).expect(0, &["10 ticks"]);
    assert_eq!(scratch.read("original.csv"), trace(|_, _| {}));
    assert_eq!(against(&scratch, &trace(|_, _| {})).json(0)["ticks_compared"], 10);

    std::fs::remove_file(scratch.path("counter.bin")).unwrap();
    assert_eq!(
        against(&scratch, &trace(|tick, row| row[0] += i64::from(tick == 7))).json(3)["status"],
        "skipped"
    );
    for original in [&["original.csv"][..], &["s.toml", "--original", "original.csv"]] {
        let report = scratch
            .run(&[&["compare", "--trace", "port.csv", "--json"], original].concat())
            .json(1);
        assert_eq!(report["first"]["tick"], 7);
    }
}

#[test]
fn the_first_difference_names_its_writer_and_the_constant_behind_it() {
    let report = against(&counter("", ""), &trace(|tick, row| row[1] = tick)).json(1);
    let first = &report["first"];
    assert_eq!((&first["tick"], &first["field"]), (&json!(6), &json!("clamped")));
    assert_eq!((&first["original"], &first["port"]), (&json!(5), &json!(6)));
    assert_eq!((&first["writer"]["pc"], &first["writer"]["tick"]), (&json!("0x214"), &json!(6)));
    let input = &first["inputs"][0];
    assert_eq!((&input["register"], &input["value"]), (&json!("d0"), &json!(5)));
    assert_eq!(input["writer"]["instruction"], "moveq #5,d0");
    assert_eq!(report["differing"], json!([{"field": "clamped", "first_tick": 6, "ticks": 5}]));
}

#[test]
fn a_write_that_did_not_happen_is_traced_to_its_branch() {
    let first = &against(&counter("", ""), &trace(|tick, row| row[2] = tick)).json(1)["first"];
    assert_eq!((&first["writer"]["pc"], &first["writer"]["tick"]), (&json!("0x224"), &json!(3)));
    let why_not = &first["why_not"];
    assert_eq!(
        (&why_not["branch"]["pc"], &why_not["branch"]["tick"]),
        (&json!("0x222"), &json!(4))
    );
    assert_eq!(why_not["inputs"][0]["inputs"][0]["value"], 4);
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
fn a_port_that_is_one_tick_late_is_said_to_be() {
    let late = trace(|tick, row| *row = [tick - 1, (tick - 1).min(5), (tick - 1).min(3)]);
    assert_eq!(against(&counter("", ""), &late).json(1)["shift"], -1);
    assert_eq!(
        against(&counter("", ""), &trace(|_, row| row[0] *= 2)).json(1)["shift"],
        Json::Null
    );
}

#[test]
fn an_accepted_difference_fails_when_it_grows() {
    let unclamped = trace(|tick, row| row[1] = tick);
    let accept = |bound: &str| {
        counter("", &format!("[[accept]]\nfield = 'clamped'\nreason = 'no clamp'\n{bound}"))
    };
    assert_eq!(against(&accept("within = 5"), &unclamped).json(0)["accepted"][0]["ticks"], 5);
    assert_eq!(against(&accept("within = 2"), &unclamped).json(1)["first"]["tick"], 8);
    assert_eq!(against(&accept("ticks = 3"), &unclamped).json(1)["first"]["tick"], 9);
    against(&accept(""), &unclamped).expect(2, &["needs a bound"]);
}

#[test]
fn aligned_rows_are_matched_by_value_and_the_rest_are_counted() {
    let report =
        against(&counter("align = ['count']", ""), "early,count\n3,7\n2,2\n3,99\n").json(0);
    let counts =
        ["ticks_compared", "ticks_unmatched", "rows_unmatched"].map(|key| report[key].clone());
    assert_eq!(counts, [2, 8, 1]);
    assert_eq!(report["not_compared"], json!(["clamped"]));
}

#[test]
fn comparing_nothing_is_never_a_pass() {
    for (top, trace) in [
        ("", "tick,count\n"),
        ("", "tick,other\n1,1\n"),
        ("align = ['count']", "count\n1\n"),
        ("align = ['count']", "count,early\n50,3\n"),
    ] {
        assert_eq!(against(&counter(top, ""), trace).json(3)["status"], "skipped", "{trace}");
    }
    let scratch = counter("tick_within = 5", "");
    scratch.write("s.toml", scratch.read("s.toml").replace("'done'", "'spin'"));
    against(&scratch, &trace(|_, _| {})).expect(3, &["never reached"]);
}

#[test]
fn hexadecimal_is_read_only_when_the_scenario_says_so() {
    let hex = "tick,count\nA,A\n";
    assert_eq!(against(&counter("trace_radix = 16", ""), hex).json(0)["ticks_compared"], 1);
    assert_eq!(against(&counter("", ""), hex).status, 2);
}

#[test]
fn events_are_compared_in_order_with_their_arguments() {
    let scratch = counter("", "[events]\nclamp = { args = ['d0.w'], when = 'count > 8' }");
    scratch.run(&["run", "s.toml", "--trace", "original.csv"]).expect(0, &[]);
    let recorded = scratch.read("original.csv");
    assert!(recorded.ends_with("9,9,5,3,clamp(9)\n10,10,5,3,clamp(10)\n"), "{recorded}");
    assert_eq!(against(&scratch, &recorded).json(0)["events_compared"], 2);
    let first = &against(&scratch, &recorded.replace("clamp(10)", "clamp(11)")).json(1)["first"];
    assert_eq!(
        (&first["field"], &first["original"]),
        (&json!("events"), &json!({"name": "clamp", "args": [10]}))
    );
    assert_eq!(first["inputs"][0]["writer"]["pc"], "0x20a");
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
fn angles_wrap() {
    let scratch = counter("", "angle = { at = 'count', type = 'u16', angle = 8 }");
    assert_eq!(against(&scratch, "tick,angle\n9,1\n10,-6\n").json(0)["ticks_compared"], 2);
    assert_eq!(against(&scratch, "tick,angle\n9,2\n").status, 1);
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
        scratch.run(&[&["why", "s.toml", "--field", "early", "--tick", "1"], more].concat()).stdout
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
fn sweeps_and_versions_are_sharded_and_tabled() {
    let scratch = counter(
        "",
        "[parameters]\nn = 0\n[[poke]]\nfield = 'early'\nvalue = 'n'\n[versions.a]\n[versions.b]\n\
         skip = [{ when = 'u16(clamp) == 0x0C40', reason = 'has <no> lessons' }]",
    );
    scratch.write("port.csv", trace(|_, _| {}));
    let compare = |more: &[&str]| {
        scratch.run(&[&["compare", "s.toml", "--trace", "port.csv"], more].concat())
    };
    compare(&[]).expect(0, &["1 passed, 0 failed, 1 skipped"]);
    compare(&["--set", "n=0..2", "--junit", "out.xml"])
        .expect(1, &["1 passed, 2 failed, 3 skipped"]);
    let junit = scratch.read("out.xml");
    assert!(
        junit.contains("tests=\"6\" failures=\"2\"") && junit.contains("has &lt;no&gt; lessons"),
        "{junit}"
    );
    let shard = compare(&["--set", "n=0..2", "--game-version", "a", "--shard", "2/3", "--json"]);
    assert_eq!(shard.json(1)["scenario"], "s.toml (a, n=1)");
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

#[test]
fn disasm_shows_a_function_or_a_range() {
    let scratch = counter("", "");
    let texts = |at| {
        let listing = scratch.run(&["disasm", "s.toml", at, "--json"]).json(0);
        listing["instructions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line["address"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("clamp"), ["0x300", "0x304", "0x306", "0x308"]);
    assert_eq!(texts("0x204..0x210"), ["0x204", "0x20a"]);
}

#[test]
fn a_trace_that_is_cut_short_or_has_a_spoiled_row_is_no_pass() {
    let scratch = counter("", "");
    against(&scratch, "tick,count\n1,1\n2,2\n").expect(2, &["ends after tick 2"]);
    assert_eq!(against(&scratch, "tick,count\n1,1\n2,9\n").status, 1);
    against(&scratch, "count,early\n1,1\n#N/A,9\n").expect(2, &["line 3"]);
}

#[test]
fn a_field_that_is_never_there_is_no_pass() {
    let scratch = counter("", "lost = { at = '[0xFF0100]', type = 'u8' }");
    against(&scratch, "tick,lost\n10,\n").expect(3, &["`lost` was absent on every tick"]);
}

#[test]
fn a_fraction_is_rounded_only_against_an_f32() {
    let port = |number: f64| sameframe::Value::from(number);
    assert!(!sameframe::Value::from(536_870_912).is_matched_by(port(536_870_927.5)));
    assert!(sameframe::Value::from(0.1f32).is_matched_by(port(0.1)));
    assert!(sameframe::Value::from(1_234_567_936f32).is_matched_by(port(1_234_567_940.0)));
}

#[test]
fn an_output_is_never_written_over_an_input() {
    counter("", "").run(&["run", "s.toml", "--trace", "counter.sym"]).expect(2, &["is an input"]);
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
