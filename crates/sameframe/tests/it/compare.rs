//! `compare`. Expected values follow from the listing in testkit's `counter.rs`.

use serde_json::{Value as Json, json};

use crate::program::{Ran, Scratch, counter};
use sameframe_testkit::counter::trace;

fn against(scratch: &Scratch, trace: &str) -> Ran {
    scratch.write("port.csv", trace);
    scratch.run(&["compare", "s.toml", "--trace", "port.csv", "--json"])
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
fn angles_wrap() {
    let scratch = counter("", "angle = { at = 'count', type = 'u16', angle = 8 }");
    assert_eq!(against(&scratch, "tick,angle\n9,1\n10,-6\n").json(0)["ticks_compared"], 2);
    assert_eq!(against(&scratch, "tick,angle\n9,2\n").status, 1);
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
fn an_option_that_would_have_no_effect_is_refused() {
    let scratch = counter("", "[parameters]\nn = 0");
    scratch.write("true.csv", trace(|_, _| {}));
    scratch.write("wrong.csv", trace(|_, row| row[0] += 1));
    for (args, words) in [
        ("true.csv --original wrong.csv", "--original only with a scenario"),
        ("s.toml --original true.csv --core core.so", "--core has no game"),
        ("s.toml --set n=1,5..3", "`5..3` ends before it starts"),
    ] {
        let line = format!("compare --trace true.csv {args}");
        scratch.run(&line.split(' ').collect::<Vec<_>>()).expect(2, &[words]);
    }
}
