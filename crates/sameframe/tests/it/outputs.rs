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
    compare(&["--ticks", "abc"]).expect(2, &["invalid value"]);
    assert!(!scratch.path("r.html").exists());
    compare(&["--trace", "t.csv"]).expect(0, &[]);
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

#[test]
fn a_state_of_another_region_is_refused_for_that_reason() {
    let scratch = counter("", "[console]\nregion = 'pal'");
    scratch.run(&["run", "counter.bin", "--ticks", "2", "--save-state", "a.state"]).expect(0, &[]);
    scratch.run(&["run", "s.toml", "--state", "a.state"]).expect(2, &["a.state", "`region`"]);
}

#[test]
fn the_start_cache_is_not_served_once_a_disc_has_another_file() {
    let disc = include_bytes!("../../../../samples/ps1-tests/overlays.iso");
    let scratch = crate::program::Scratch::with(&[
        ("g.iso", disc),
        ("s.toml", b"game = 'g.iso'\nticks = 1\nstart = 60"),
    ]);
    let entries_after_a_run = || {
        scratch.run(&["run", "s.toml"]).expect(0, &[]);
        std::fs::read_dir(scratch.path("cache")).unwrap().count()
    };
    assert_eq!([entries_after_a_run(), entries_after_a_run()], [1, 1]);
    scratch.write("g.sbi", b"SBI\0\0\x02\x25\x01\0\0\0\0\0\0\0\0\0\0");
    assert_eq!(entries_after_a_run(), 2);
}
