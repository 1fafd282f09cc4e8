//! `call`, `capture` and `check`. Expected values follow from the listing in testkit's `counter.rs`.

use sameframe::{Port, PortCall, PortReply, Result, Settings};
use sameframe_calls::{CheckOptions, FunctionReport, check};
use sameframe_scenario::Scenario;
use serde_json::json;

use crate::program::counter;

const FUNCTIONS: &str = "[functions.clamp]\nargs = [{ type = 'i16', register = 'd0' }]\nreturns = 'i16'\n\
    [functions.roll]\nargs = ['i32']\nreturns = 'i32'\nstubs = { rand = { returns = 0 } }";

#[test]
fn call_takes_plain_arguments_registers_and_scripted_stubs() {
    let scratch = counter("", FUNCTIONS);
    let call = |args: &[&str]| scratch.run(&[&["call", "--json"], args].concat());
    assert_eq!(call(&["counter.bin", "0x320", "-10"]).json(0)["result"], -1);
    assert_eq!(call(&["counter.bin", "0x300", "d0=0x40"]).json(0)["result"], 5);
    let stubbed = call(&["s.toml", "roll", "3", "--stub", "rand=5"]).json(0);
    assert_eq!(stubbed, json!({"result": 8, "events": [{"name": "rand", "args": []}]}));
    call(&["s.toml", "spin"]).expect(2, &["did not return"]);
    call(&["s.toml", "clamp"]).expect(2, &["takes 1 arguments"]);
}

#[test]
fn structs_and_globals_go_in_and_come_out() {
    let signature = "[structs.Pair]\ncount = 'u16'\nclamped = 'i16'\n[functions.pass]\nat = 'loop'\n\
        args = [{ type = 'Pair', at = 'count', direction = 'inout' }]\nstubs = { done = {} }";
    let ran = counter("", signature).run(&["call", "s.toml", "pass", r#"{"count":41}"#, "--json"]);
    assert_eq!(ran.json(0)["result"], json!({"count": 42, "clamped": 5}));
}

#[cfg(unix)]
#[test]
fn captured_calls_are_replayed_against_a_port() {
    let scratch = counter("", FUNCTIONS);
    assert_eq!(
        scratch.run(&["capture", "s.toml", "--fn", "clamp", "--out", "c.jsonl", "--json"]).json(0)
            ["cases"],
        10
    );
    assert!(scratch.read("c.jsonl").ends_with("{\"fn\":\"clamp\",\"args\":[10],\"result\":5}\n"));
    let always_five =
        r#"read l; echo '{"protocol":1}'; while read l; do echo '{"result":5}'; done"#;
    let report = scratch.run(&["check", "c.jsonl", "--port", always_five, "--json"]).json(1);
    assert_eq!((&report["cases"], &report["failed"]), (&json!(10), &json!(4)));
    scratch
        .run(&["capture", "s.toml", "--fn", "roll", "--out", "none.jsonl"])
        .expect(3, &["no call"]);
    scratch.write("empty.jsonl", "");
    assert_eq!(scratch.run(&["check", "empty.jsonl", "--port", always_five]).status, 3);
}

/// Clamps at 5, but forgets to above `forgets_above`.
struct Clamp {
    forgets_above: i64,
}

impl Port for Clamp {
    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        let value = call.args[0].as_i64().unwrap();
        Ok(PortReply::new(if value > self.forgets_above { value } else { value.min(5) }))
    }
}

fn generate(functions: &str, forgets_above: i64) -> FunctionReport {
    let scratch = counter("", functions);
    let scenario = Scenario::load(&scratch.path("s.toml"), &Settings::default()).unwrap();
    let mut options = CheckOptions::generating(200);
    options.functions.push("clamp".into());
    let report = check(Some(&scenario), "", &mut Clamp { forgets_above }, &options, &mut || {});
    report.unwrap().functions.remove(0)
}

#[test]
fn a_generated_failure_is_shrunk_and_explained() {
    let failure = generate(FUNCTIONS, 1000).first.unwrap();
    assert!((1001..1010).contains(&failure.case["args"][0].as_i64().unwrap()), "{failure}");
    assert_eq!(failure.explanation.writer.unwrap().instruction, "moveq #5,d0");
}

#[test]
fn branches_that_no_case_reached_are_listed() {
    let whole = generate(FUNCTIONS, i64::MAX);
    assert_eq!(
        (whole.cases, whole.failed, whole.branches, whole.unreached.len()),
        (200, 0, Some(1), 0)
    );
    let narrow = generate(
        &FUNCTIONS.replace("register = 'd0'", "register = 'd0', range = [-9, 5]"),
        i64::MAX,
    );
    assert_eq!((narrow.unreached[0].pc.0, narrow.unreached[0].never), (0x304, "fallen through"));
}
