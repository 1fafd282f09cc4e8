//! No output replaces an input, and no failed run leaves a report that passes.

use sameframe_testkit::counter::trace;

use crate::program::counter;

#[test]
fn no_command_writes_over_a_file_of_its_run() {
    let scratch = counter("", "");
    scratch.write("t.csv", trace(|_, _| {}));
    scratch.write("broken.toml", "game = 'counter.bin'\nno_such_key");
    for input in ["counter.bin", "counter.sym", "s.toml"] {
        let before = std::fs::read(scratch.path(input)).unwrap();
        for command in [
            "compare s.toml --trace t.csv --junit",
            "compare s.toml --trace t.csv --report",
            "compare s.toml --port true --save-requests",
            "check s.toml --port true --junit",
            "run s.toml --trace",
            "run s.toml --save-state",
            "lint s.toml --report",
            "play s.toml --screenshot",
            "capture s.toml --fn clamp --out",
        ] {
            let args: Vec<_> = command.split(' ').chain([input]).collect();
            scratch.run(&args).expect(2, &["is an input"]);
        }
        assert_eq!(std::fs::read(scratch.path(input)).unwrap(), before, "{input}");
    }
    scratch
        .run(&["compare", "broken.toml", "--trace", "t.csv", "--junit", "counter.bin"])
        .expect(2, &["is an input"]);
}

#[test]
fn a_failed_run_replaces_a_passing_report_and_a_suite_reports_its_errors() {
    let scratch = counter("", "");
    scratch.write("t.csv", trace(|_, _| {}));
    let compare = |more: &[&str]| {
        scratch
            .run(&[&["compare", "--report", "r.html", "--junit", "j.xml", "s.toml"], more].concat())
    };
    compare(&["--trace", "t.csv"]).expect(0, &["same on 10"]);
    compare(&["--port", "exit 1"]).expect(2, &["died"]);
    assert!(
        scratch.read("r.html").contains("<title>s.toml: error")
            && scratch.read("j.xml").contains("errors=\"1\"")
    );
    compare(&["gone.toml", "--trace", "t.csv"]).expect(2, &["1 passed, 1 failed"]);
    assert!(scratch.read("r.html").contains("gone.toml"));
    compare(&[]).expect(2, &["say what to compare"]);
    assert!(!scratch.path("r.html").exists() && !scratch.path("j.xml").exists());
}

#[test]
fn every_form_of_report_says_same_in_part() {
    let scratch = counter("", "");
    scratch.write("t.csv", trace(|_, _| {}).replace("early", "other"));
    let ran = scratch.run(&[
        "compare", "s.toml", "--trace", "t.csv", "--report", "r.html", "--junit", "j.xml", "--json",
    ]);
    assert_eq!(ran.json(0)["verdict"], "same in part");
    assert!(
        scratch.read("r.html").contains("Same in part")
            && scratch.read("j.xml").contains("same in part")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_printed_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let scratch = counter("", "");
    let ran = scratch.command(&["run", "s.toml"]).stdout(full).output().unwrap();
    assert_eq!(ran.status.code(), Some(2));
}

#[test]
fn check_keeps_a_recorded_failure_whatever_the_scenario_says() {
    let scratch = counter("", "[functions.rsin]\nat = 'clamp'\nargs = ['i32']");
    scratch.write("bad.jsonl", r#"{"fn":"rsin","args":[0],"result":123456}"#);
    let check =
        || scratch.run(&["check", "bad.jsonl", "s.toml", "--port", "sameframe port libgte"]);
    check().expect(1, &["123456"]);
    std::fs::remove_file(scratch.path("counter.bin")).unwrap();
    check().expect(1, &["123456"]);
}
