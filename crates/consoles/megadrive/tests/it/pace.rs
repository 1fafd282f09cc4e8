//! Stalls, loans and held VSyncs. By Motorola's manual, a lap of the counting loop takes 30 cycles.

use sameframe_machine::Machine;
use sameframe_megadrive::MegaDrive;

use crate::program::*;

/// The laps in the second frame and the cycles that it took, after `change` at its start.
fn second_frame(change: impl FnOnce(&mut MegaDrive)) -> (i64, i64) {
    let mut machine = Program::with_video().count(RESULTS).words(&[0x60F8]).machine();
    run_frames(&mut machine, 1);
    let (laps, start) = (word(&machine, RESULTS), machine.now());
    change(&mut machine);
    run_frames(&mut machine, 1);
    ((word(&machine, RESULTS) - laps).into(), (machine.now() - start) as i64)
}

#[track_caller]
fn assert_changes(change: impl FnOnce(&mut MegaDrive), laps: i64, cycles: i64, within: i64) {
    let (plain, changed) = (second_frame(|_| {}), second_frame(change));
    let off = [(changed.0 - plain.0 - laps) * 30, changed.1 - plain.1 - cycles];
    assert!(off.iter().all(|off| off.abs() <= within), "{plain:?} {changed:?}");
}

#[test]
fn a_stall_takes_laps_out_of_a_frame_and_a_loan_adds_them() {
    assert_changes(
        |m| {
            let now = m.now();
            m.pace_mut().unwrap().stall(now, 30_000)
        },
        -1000,
        0,
        60,
    );
    assert_changes(
        |m| {
            let now = m.now();
            m.pace_mut().unwrap().lend(now, 300_000)
        },
        10_000,
        300_000,
        60,
    );
}

#[test]
fn a_held_vsync_comes_within_a_line_of_its_release() {
    let hold = |machine: &mut MegaDrive| {
        let due = machine.next_vsync().unwrap();
        machine.hold_vsync(due - machine.now() + 60_000);
    };
    assert_changes(hold, 2000, 60_000, 481 + 60);
}
