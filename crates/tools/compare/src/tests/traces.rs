//! Structs and blocks in traces.

use sameframe_formats::Trace;
use sameframe_scenario::Settings;
use serde_json::json;

use super::whole_state::{RAM, STATE, list, objects, state};
use super::{Setup, ram};
use crate::{Lockstep, Options, Side, TraceSide, Verdict, scenario_of_trace};

/// The recording of a setup whose game is then taken away.
fn recording(setup: &Setup) -> impl Fn() -> Box<dyn Side> {
    setup.record();
    std::fs::remove_file(setup.path("counter.bin")).unwrap();
    || {
        Box::new(
            TraceSide::original(&setup.path("original.csv"), &setup.scenario().unwrap()).unwrap(),
        )
    }
}

#[test]
fn a_recording_of_blocks_and_objects_needs_no_game() {
    let setup = Setup::with_fields("", &RAM.replace(" }", ", except = [['early', 'early + 2']] }"));
    let original = recording(&setup);
    assert_eq!(
        setup.side_against(original(), |tick, _| ram(tick, |ram| ram[5] = 0)).unwrap().verdict,
        Verdict::Same
    );
    setup.expect(
        setup.side_against(original(), |tick, _| ram(tick, |ram| ram[3] = 1)),
        &["tick 2: ram[0x3]", "recorded with other input"],
    );
    let setup = objects(", key = 'it.id'");
    let original = recording(&setup);
    assert_eq!(
        setup.side_against(original(), |_, _| list(&[(2, 30), (1, 10), (1, 40)])).unwrap().verdict,
        Verdict::Same
    );
    setup.expect(
        setup.side_against(original(), |_, _| list(&[(2, 30), (1, 10)])),
        &["objects[3].id"],
    );
}

#[test]
fn two_recordings_are_compared_with_no_scenario() {
    let setup = Setup::with_fields("", &format!("{RAM}\n{STATE}"));
    assert!(
        setup.record().starts_with(
            "tick,ram,state.count,state.more[0],state.more[1],(layout)\n1,bytes=65536 "
        )
    );
    let path = setup.path("original.csv");
    let scenario = scenario_of_trace(&Trace::open(&path).unwrap(), &Settings::default()).unwrap();
    let original = TraceSide::original(&path, &scenario).unwrap();
    let port = TraceSide::port(&path, &scenario, original.schema()).unwrap();
    let comparison =
        Lockstep::new(&scenario, Box::new(original), Box::new(port), Options::default())
            .unwrap()
            .run(|_| {})
            .unwrap();
    assert_eq!((comparison.verdict, comparison.account.fields_compared), (Verdict::Same, 4));
}

#[test]
fn a_lost_row_of_changes_is_an_error_and_a_lost_member_a_gap() {
    let setup = Setup::with_fields("", RAM);
    let lines: Vec<_> =
        setup.record().lines().filter(|line| !line.starts_with("4,")).map(String::from).collect();
    setup.expect(setup.against_trace(&lines.join("\n")), &["row 4, column `ram`", "since tick 4"]);
    let setup = Setup::with_fields("", STATE);
    let counts: String = (1..=10).map(|tick| format!("{tick}\n")).collect();
    setup.expect(
        setup.against_trace(&format!("state.count\n{counts}")),
        &["same in part", "state.more[0], state.more[1]"],
    );
}

#[test]
fn a_ports_answers_on_the_protocol_are_a_trace() {
    let setup =
        Setup::with_fields("", &format!("{RAM}\n{STATE}\n[events]\nclamp = {{ args = ['d0.w'] }}"));
    let lines = |argument: fn(u64) -> u64| -> String {
        let line = |tick| json!({"fields": {"ram": ram(tick, |_| {}), "state": state(tick)}, "events": [{"name": "clamp", "args": [argument(tick)]}]});
        (1..=10).map(|tick| format!("{}\n", line(tick))).collect()
    };
    assert_eq!(setup.against_trace(&lines(|tick| tick)).unwrap().verdict, Verdict::Same);
    setup.expect(setup.against_trace(&lines(|_| 1)), &["tick 2: the original has clamp(2)"]);
}

#[test]
fn our_own_trace_reads_back_whatever_the_radix() {
    let mut setup = Setup::new("trace_radix = 16", "");
    setup.settings.ticks = Some(20);
    assert_eq!(setup.against_trace(&setup.record()).unwrap().verdict, Verdict::Same);
}
