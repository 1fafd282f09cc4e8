//! `explore`, `coverage`, folders of scripts and random input, on Tube Runners. Its fixed build and
//! its fixed port differ from it in one known way, and its faithful port in none.

use sameframe_samples::tube::{FILES, SCENARIO};
use serde_json::Value as Json;

use crate::program::Scratch;

const FAITHFUL: &str = "sameframe port tube";

/// With `input` in place of the scenario's own.
fn tube(input: &str) -> Scratch {
    let scratch = Scratch::with(&FILES);
    scratch.write("s.toml", SCENARIO.replace("input = \"tube.pad\"", input));
    scratch
}

fn run(scratch: &Scratch, line: &str, more: &[&str]) -> crate::program::Ran {
    scratch.run(&[&line.split(' ').collect::<Vec<_>>(), more].concat())
}

#[test]
fn a_findings_script_shows_it_to_compare() {
    let scratch = tube("input = 'tube.pad'");
    let against = "--port-game tube-fixed.bin --json";
    let found =
        run(&scratch, &format!("explore s.toml --budget 3000 --out out {against}"), &[]).json(1);
    let finding = &found["findings"][0];
    assert!(
        found["ticks"].as_u64().unwrap() <= 3000 && finding["ticks"].as_u64().unwrap() <= 48,
        "{found}"
    );
    let script = finding["script"].as_str().unwrap();
    let compared = run(&scratch, &format!("compare s.toml {against} --input"), &[script]).json(1);
    assert_eq!(
        (&compared["first"]["tick"], &compared["first"]["field"]),
        (&finding["ticks"], &finding["field"])
    );

    let coverage = run(&scratch, &format!("coverage s.toml {against}"), &[]).json(1);
    let instructions = |key: &str| coverage[key]["instructions"]["reached"].as_u64().unwrap();
    assert_eq!(coverage["differing"][0]["tick"], 48);
    assert!(0 < instructions("held") && instructions("held") < instructions("reached"));
}

#[test]
fn another_process_recognises_a_search_and_keeps_its_finding() {
    let scratch = tube("input = 'tube.pad'");
    let search = |budget| {
        let line = "explore s.toml --out out --port-game tube-fixed.bin --json --budget";
        run(&scratch, line, &[budget]).json(1)
    };
    // One tick is too few to find anything anew.
    let (first, again) = (search("3000"), search("1"));
    assert!(!again["warnings"].to_string().contains("another search"), "{again}");
    assert_eq!(again["findings"][0]["script"], first["findings"][0]["script"]);
}

/// The glider's time step follows lag, which B causes, and its port has no other fault.
#[test]
fn differences_of_timing_are_listed_apart() {
    let scratch = Scratch::with(&sameframe_samples::glider::FILES);
    scratch.write("none.pad", "");
    let line = "explore glider.toml --input none.pad --budget 3000 --out out --port";
    run(&scratch, line, &["sameframe port glider"])
        .expect(1, &["1 finding", "console's timing", "give = true"]);
    let given = line.replace("glider.toml", "given.toml");
    run(&scratch, &given, &["sameframe port glider"]).expect(0, &["no difference"]);
}

#[test]
fn covers_are_suites_that_reach_what_their_searches_did_and_merge() {
    let scratch = tube("");
    let search = |line: &str| run(&scratch, &format!("explore s.toml --json {line}"), &[]).json(0);
    let reached = |folder: &str| {
        run(&scratch, "coverage s.toml --json --input", &[folder]).json(0)["reached"].clone()
    };
    let one = search("--budget 4000 --seed 1 --out one --toward p1_x");
    search("--budget 4000 --seed 2 --out two --toward -p1_x");
    assert_eq!(reached("one/cover"), one["reached"]);

    let merged = search("--budget 0 --from one --from two --out both");
    let ways = |totals: &Json| totals["branches"]["reached"].as_u64().unwrap();
    assert!(ways(&merged["reached"]) >= ways(&reached("one")).max(ways(&reached("two"))));
    assert_eq!(reached("both/cover"), merged["reached"]);

    let suite = run(&scratch, "compare s.toml --json --input both/cover --port", &[FAITHFUL]);
    let ticks = suite.stdout.lines().map(|line| {
        serde_json::from_str::<Json>(line).unwrap()["ticks_compared"].as_u64().unwrap()
    });
    assert_eq!((suite.status, Some(ticks.sum())), (0, merged["cover_ticks"].as_u64()));
}

#[cfg(unix)]
#[test]
fn a_port_that_hangs_or_dies_is_a_finding_and_the_search_goes_on() {
    let scratch = tube("");
    // It is the faithful port, but for what it does on hearing of two buttons. It does not save.
    let filter = r#"while read -r line; do case $line in *'"b"'*) exit;; *'"left"'*) sleep 60;; esac; echo "$line"; done"#;
    let port = format!("{filter} | {FAITHFUL}");
    let line =
        "explore s.toml --budget 1500 --buttons left,right,b --timeout 2 --json --out out --port";
    let found = run(&scratch, line, &[&port]).json(1);
    let findings = found["findings"].as_array().unwrap();
    for (kind, button) in [("crash", " b"), ("hang", " left")] {
        let finding =
            findings.iter().find(|own| own["kind"] == kind).unwrap_or_else(|| panic!("{found}"));
        assert!(
            scratch
                .read(finding["script"].as_str().unwrap())
                .lines()
                .last()
                .unwrap()
                .contains(button)
        );
    }
}

#[test]
fn random_input_follows_its_seed_and_both_sides_get_the_same() {
    let hash =
        |input: &str| run(&tube(input), "run s.toml --json", &[]).json(0)["state_hash"].clone();
    assert_eq!(hash("input = { random = 1 }"), hash("input = { random = 1 }"));
    assert_ne!(hash("input = { random = 1 }"), hash("input = { random = 2 }"));
    let always = tube("input = { random = 3, buttons = { right = 100 } }");
    always.write("right.pad", "900 right");
    let fields = |more| run(&always, "run s.toml --json", more).json(0)["fields"].clone();
    assert_eq!(fields(&[]), fields(&["--input", "right.pad"]));
    let swept = tube("input = { random = 'seed', hold = [2, 9] }\nparameters = { seed = [1, 2] }");
    run(&swept, "compare s.toml --port", &[FAITHFUL]).expect(0, &["2 passed"]);
}

#[test]
fn mistakes_in_the_request_are_named() {
    for (input, line, words) in [
        ("input = { random = 1, buttons = ['rigth'] }", "run s.toml", "right"),
        ("input = { random = 1, hold = [5, 2] }", "run s.toml", "the fewest and the most"),
        (
            "input = { random = 1, buttons = { left = 60, right = 60 } }",
            "run s.toml",
            "100 at most",
        ),
        ("input = '.'", "run s.toml", "this is a folder"),
        ("", "explore s.toml --budget 9 --out o --toward Player_1", "never changes"),
        ("", "explore s.toml --budget 9 --out o --toward p1_z", "p1_z"),
        ("", "explore s.toml --budget 9 --out o --buttons x", "another kind of pad"),
        ("", "explore s.toml --budget 9 --out o --port false", "hello"),
    ] {
        run(&tube(input), line, &[]).expect(2, &[words]);
    }
}
