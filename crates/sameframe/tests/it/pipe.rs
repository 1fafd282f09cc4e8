//! Ports on the pipe protocol, well and badly behaved. Expected lines are those of the protocol's page.
#![cfg(unix)]

use std::time::Duration;

use crate::program::{Scratch, counter};

const HELLO: &str = r#"read l; echo '{"protocol":1}';"#;

#[test]
fn the_port_hears_the_input_late_by_the_latency_and_nothing_of_the_original() {
    let scratch = counter("input = 'in.pad'\nlatency = 1", "");
    scratch.write("in.pad", "1 right | b\n");
    let port = format!(
        r#"tee heard | ({HELLO} while read l; do echo '{{"fields":{{"count":1,"clamped":1,"early":1,"x":0}},"y":0}}'; done)"#
    );
    assert_eq!(
        scratch.run(&["compare", "s.toml", "--port", &port, "--ticks", "2", "--json"]).json(1)["first"]
            ["tick"],
        2
    );
    let heard = [
        r#"{"op":"hello","protocol":1,"fields":["count","clamped","early"]}"#,
        r#"{"op":"step","tick":1,"pads":[{"buttons":[]},{"buttons":[]}]}"#,
        r#"{"op":"step","tick":2,"pads":[{"buttons":["right"]},{"buttons":["b"]}]}"#,
    ];
    assert_eq!(scratch.read("heard").lines().collect::<Vec<_>>(), heard);
}

#[test]
fn a_port_that_dies_hangs_or_prints_rubbish_is_named() {
    let scratch = counter("", "");
    for (port, words) in [
        ("no-such-port-program".into(), "not found"),
        (format!("{HELLO} exit 7"), "died (exit status: 7) before it answered tick 1"),
        (format!("{HELLO} sleep 60"), "hung"),
        (format!("{HELLO} echo loading; sleep 60"), "`loading`, which is not a JSON object"),
        (format!(r#"{HELLO} echo '{{"error":"no level"}}'"#), "no level"),
        (format!(r#"{HELLO} echo '{{"fields":{{"count":1}}}}'"#), "`clamped`"),
        (r#"echo '{"protocol":2}'"#.into(), "answered hello"),
        ("cat /dev/zero".into(), "over 128 MiB"),
    ] {
        let timeout = if words == "hung" { "1" } else { "30" };
        scratch
            .run(&["compare", "s.toml", "--port", &port, "--timeout", timeout])
            .expect(2, &[words]);
    }
}

#[test]
fn a_killed_run_leaves_no_port_process_and_no_report() {
    let scratch = counter("", "");
    let port = "sleep 300 & echo $! > pid.tmp; mv pid.tmp pid; wait";
    let mut run = scratch
        .command(&["compare", "s.toml", "--port", port, "--report", "r.html", "--timeout", "300"])
        .spawn()
        .unwrap();
    let eventually = |holds: &dyn Fn() -> bool| {
        (0..3000).any(|_| {
            holds() || {
                std::thread::sleep(Duration::from_millis(10));
                false
            }
        })
    };
    assert!(eventually(&|| scratch.path("pid").exists()));
    run.kill().unwrap();
    run.wait().unwrap();
    let is_gone = || {
        let state = std::process::Command::new("ps")
            .args(["-o", "stat=", "-p", scratch.read("pid").trim()])
            .output()
            .unwrap()
            .stdout;
        state.is_empty() || state.trim_ascii().starts_with(b"Z")
    };
    assert!(eventually(&is_gone) && !scratch.path("r.html").exists());
}

/// The reference is the same port with `ahead` taken out of its answer to hello.
#[test]
fn sending_ticks_ahead_changes_no_report_and_no_tick_of_a_crash_or_hang() {
    let scratch = Scratch::with(&sameframe_samples::tube::FILES);
    let answers = |count: u32| format!("sed -u {}q | sameframe port tube", count + 2);
    for (port, status, words) in [
        ("sameframe port tube".into(), 0, "\"ticks_compared\":900"),
        ("sameframe port tube --fixed".into(), 1, "\"tick\":48"),
        (answers(300), 2, "before it answered tick 301"),
        (format!("{} ; sleep 60", answers(100)), 2, "did not answer tick 101"),
    ] {
        let timeout = if port.contains("sleep") { "2" } else { "60" };
        let [ahead, in_step] = ["s/^//", r#"s/"ahead",//"#].map(|edit| {
            scratch.write("edit.sed", edit);
            let port = format!("({port}) | (sed -u -f edit.sed -e q; cat)");
            scratch.run(&["compare", "tube.toml", "--port", &port, "--timeout", timeout, "--json"])
        });
        ahead.expect(status, &[words]);
        assert_eq!(ahead.stdout, in_step.stdout);
    }
}
