//! Stalls, loans and held VSyncs, measured by a loop that counts in `v0`.

use sameframe_machine::{Emulator, Machine};
use sameframe_ps1::PlayStation;

use crate::rig::program;

/// The laps in the third frame and the cycles that it took, after `change` at its start.
fn third_frame(change: impl FnOnce(&mut PlayStation, u64)) -> [f64; 2] {
    // b .; addiu v0, v0, 1
    let mut machine = program(&[0x1000_FFFF, 0x2442_0001]);
    (0..2).for_each(|_| _ = machine.run(u64::MAX, false));
    let (laps, start) = (machine.register(2), machine.now());
    change(&mut machine, start);
    machine.run(u64::MAX, false);
    assert_eq!(machine.vsyncs(), 3);
    [(machine.register(2) - laps) as f64, (machine.now() - start) as f64]
}

#[test]
fn the_cpus_share_of_a_frame_follows_stalls_loans_and_holds() {
    let plain = third_frame(|_, _| {});
    let half = plain[1] as u64 / 2;
    let cases = [
        (third_frame(|m, now| m.pace_mut().unwrap().stall(now, half)), [0.5, 1.0]),
        (third_frame(|m, now| m.pace_mut().unwrap().lend(now, half)), [1.5, 1.5]),
        (third_frame(|m, _| m.hold_vsync(5 * half)), [2.5, 2.5]),
    ];
    for (changed, ratios) in cases {
        assert!(
            (0..2).all(|n| (changed[n] / plain[n] - ratios[n]).abs() < 0.005),
            "{changed:?} {plain:?}"
        );
    }
}
