//! What code costs, and the instruction cache. Expected values are from psx-spx.

use crate::rig::{START, program};
use sameframe_machine::{Emulator, Machine, Stop};

const V0: u8 = 2;
const SPIN: [u32; 2] = [0x1000_FFFF, 0];
const NOP: u32 = 0;
const MULT_T1: u32 = 0x0129_0018;
const DIV_T1: u32 = 0x0129_001A;
const MFLO: u32 = 0x0000_5012;
const RTPT: u32 = 0x4A28_0030;
const NCLIP: u32 = 0x4B40_0006;
/// lw t2, 0(t0)
const LOAD: u32 = 0x8D0A_0000;
const SCRATCHPAD: u32 = 0x1F80_0000;
const RAM: u32 = 0x8002_0000;

/// The cycles of a round of `body` in a loop, once it is cached. It must be the same on both engines.
fn cycles(body: &[&[u32]], t0: u32, t1: u32) -> u64 {
    const ROUNDS: u64 = 100;
    let body = body.concat();
    // The rounds are counted in v0, and the jump and its slot take two cycles.
    let words = [&body[..], &[0x0800_4000, 0x2442_0001]].concat();
    let [plain, fast] = [false, true].map(|fast_paths| {
        let mut machine = program(&words);
        machine.set_fast_paths(fast_paths);
        [(8, t0), (9, t1), (V0, 0)]
            .into_iter()
            .for_each(|(id, value)| machine.set_register(id, value.into()));
        machine.run(20_000, false);
        machine.add_trap(START);
        machine.run(u64::MAX, false);
        let (start, rounds) = (machine.now(), machine.register(V0));
        (0..ROUNDS).for_each(|_| assert_eq!(machine.run(u64::MAX, true), Stop::Trap));
        (start, rounds, (machine.now() - start) / ROUNDS - 2)
    });
    assert_eq!(plain, fast);
    plain.2
}

#[test]
fn a_load_costs_what_its_memory_does_less_what_hides_behind_other_work() {
    let ports = 0x1F80_1070;
    assert_eq!(
        [SCRATCHPAD, ports, RAM].map(|at| cycles(&[&[LOAD, NOP, MFLO]], at, 0) - 2),
        [1, 5, 7]
    );
    assert_eq!(
        [SCRATCHPAD, ports, RAM].map(|at| cycles(&[&[LOAD], &[NOP; 4]], at, 0) - 4),
        [1, 3, 5]
    );
}

#[test]
fn the_multiplier_and_the_gte_work_beside_the_processor() {
    assert_eq!(
        [3, 0x800, 1 << 20, u32::MAX].map(|t1| cycles(&[&[MULT_T1, MFLO]], 0, t1)),
        [8, 11, 15, 8]
    );
    assert_eq!(cycles(&[&[MULT_T1], &[NOP; 6], &[MFLO]], 0, 3), 8);
    assert_eq!(cycles(&[&[DIV_T1], &[NOP; 36], &[MFLO]], 0, 3), 38);
    assert_eq!(cycles(&[&[RTPT], &[LOAD; 16], &[NCLIP], &[NOP; 7]], SCRATCHPAD, 0), 23 + 8);
}

#[test]
fn code_that_overwrites_itself_runs_on_until_a_tool_pokes_it() {
    // lui t0, 0x8001; loop: sw t0, 8(t0); addiu v0, v0, 1; b loop; nop
    let mut machine = program(&[0x3C08_8001, 0xAD08_0008, 0x2442_0001, 0x1000_FFFD, NOP]);
    machine.set_register(V0, 0);
    machine.run(5000, false);
    let (snapshot, count) = (machine.snapshot(), machine.register(V0));
    assert!(count > 1000);
    machine.poke(START + 4, &[0; 8]).unwrap();
    machine.run(10_000, false);
    assert_eq!(machine.register(V0), count);
    // The loop has now been compiled without the addition, which the snapshot's cache still holds.
    machine.restore(&snapshot).unwrap();
    machine.run(10_000, false);
    assert!(machine.register(V0) > count + 1000);
}

#[test]
fn a_crash_on_a_miss_leaves_the_state_as_it_was_before_the_instruction() {
    let words = [0x3C08_4000, NOP, NOP, NOP, LOAD, SPIN[0], SPIN[1]];
    let (mut crashed, mut stopped) = (program(&words), program(&words));
    assert!(matches!(crashed.run(1000, false), Stop::Fault(_)));
    stopped.add_trap(START + 16);
    assert_eq!(stopped.run(1000, false), Stop::Trap);
    assert_eq!((crashed.now(), crashed.state_hash()), (stopped.now(), stopped.state_hash()));
}
