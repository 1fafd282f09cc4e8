//! Reports, word for word. Their figures follow from the listing of the counter cartridge.

use sameframe_testkit::counter::trace;

use super::Setup;

fn report(top: &str, rest: &str, trace: &str) -> String {
    let setup = Setup::new(top, rest);
    setup.text(setup.against_trace(trace))
}

#[test]
fn a_true_trace_is_one_line() {
    assert_eq!(report("", "", &trace(|_, _| {})), "s.toml: same on 10 ticks (3 fields)");
}

#[test]
fn a_difference_shows_its_history_its_writer_and_the_values_behind_it() {
    let wanted = "\
s.toml: differs on tick 6: clamped is 5 in the original and 6 in the port

  tick       4   5  *6   7   8
  original   4   5   5   5   5
  port       4   5   6   7   8

Written on tick 6 by 0x214 loop+0x10: move.w d0,(clamped).l
  └ d0.w = 5  moveq #5,d0  0x306 clamp+0x6

No sign of timing: lag, timers, the beam and the disc do not account for it.
clamped differed on 5 of 10 ticks.";
    assert_eq!(report("", "", &trace(|tick, row| row[1] = tick)), wanted);
}

#[test]
fn an_accepted_difference_is_listed_under_the_verdict() {
    let accept = "[[accept]]\nfield = 'clamped'\nreason = 'no clamp'\nwithin = 5";
    let wanted =
        "s.toml: same on 10 ticks (3 fields)\nAccepted: clamped on 5 ticks, by up to 5 (no clamp).";
    assert_eq!(report("", accept, &trace(|tick, row| row[1] = tick)), wanted);
}
