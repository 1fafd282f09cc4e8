//! Expected values follow from the listing of the lagging cartridge.

use std::path::Path;

use sameframe_oracle::Tooling;
use sameframe_testkit::lagging::{self, TICK_AT_DONE};
use sameframe_types::Value;

use crate::{Scenario, Session, Settings};

fn start(folder: &Path, text: &str) -> Result<Session, String> {
    let scenarios = Scenario::parse_all(&folder.join("s.toml"), text, &Settings::default());
    scenarios.and_then(|all| Session::start(&all[0])).map_err(|error| error.to_string())
}

#[test]
fn lag_follows_the_cpus_speed_or_is_done_away_with_and_replay_agrees() {
    let folder = lagging::folder();
    for (console, vblanks) in [
        ("", 42),
        ("lag = false", 32),
        ("cpu_speed = 2", 32),
        ("cpu_speed = 0.5", 62),
        ("cpu_speed = 0.5\nlag = false", 32),
    ] {
        let text = lagging::scenario(&format!("{TICK_AT_DONE}\n[console]\n{console}"));
        let mut session = start(folder.path(), &text).unwrap();
        session.play(32).unwrap();
        assert_eq!(
            (session.row()[1], session.take_warnings()),
            (vblanks.into(), vec![]),
            "{console}"
        );
        let mut past = session.oracle_mut().past();
        past.seek(0);
        past.run_through(u64::MAX, |_, _| {});
        assert_eq!(past.machine_mut().state_hash(), session.oracle_mut().state_hash(), "{console}");
    }
}

#[test]
fn a_tick_ends_just_before_each_poll_which_reads_the_next_ticks_buttons() {
    let folder = lagging::folder();
    std::fs::write(folder.path().join("a.pad"), "12 -\n1 up").unwrap();
    let mut session =
        start(folder.path(), &lagging::scenario("tick = 'poll'\ninput = 'a.pad'")).unwrap();
    session.play(1).unwrap();
    for tick in 2..=33 {
        session.play(tick).unwrap();
        let pad = if tick == 13 { 0x7E } else { 0x7F };
        assert_eq!([session.row()[0], session.row()[3]], [tick as i64 - 1, pad].map(Value::from));
    }
    assert_eq!(session.oracle().vsyncs(), 43);
}

/// The sample reads its pad once in each pass, and a pass has two VSyncs.
#[test]
fn a_playstation_is_polled_and_held_too() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../samples/playroom"));
    let vsyncs_of_ten_ticks = |console: &str| {
        let text = format!("game = 'playroom.exe'\ntick = 'poll'\n[console]\n{console}");
        let mut session = start(folder, &text).unwrap();
        let [first, last] =
            [3, 13].map(|ticks| session.play(ticks).map(|()| session.oracle().vsyncs()).unwrap());
        last - first
    };
    assert!(vsyncs_of_ten_ticks("cpu_speed = 0.1") > 30);
    assert_eq!(vsyncs_of_ten_ticks("cpu_speed = 0.1\nlag = false"), 20);
}

#[test]
fn a_speed_out_of_range_is_refused() {
    let error =
        start(Path::new(""), &lagging::scenario("[console]\ncpu_speed = 200")).err().unwrap();
    assert!(error.contains("line 3: `cpu_speed` is a number from 0.1 to 16"), "{error}");
}
