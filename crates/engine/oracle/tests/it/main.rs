//! Hooks, calls and replay on a small program. Expected values are worked out from its listing and
//! the 68000's manual; a replay is held to the run that it repeats.

mod cartridge;

use sameframe_oracle::{Hooks, Limit, Oracle, Outcome, Tooling, Writer};

const TOTAL: u32 = 0xFF_0000;
const SPARE: u32 = 0xFF_0100;
const LOOP: u32 = 0x202;
const ADD: u32 = 0x206;
const STORE: u32 = 0x20E;

#[rustfmt::skip]
fn counter() -> Oracle {
    cartridge::boot(&[
        0x7005,                 // 200  moveq #5,d0
        0x6102,                 // 202  bsr.s 206
        0x60FC,                 // 204  bra.s 202
        0x3239, 0x00FF, 0x0000, // 206  move.w TOTAL,d1
        0xD240,                 // 20C  add.w d0,d1
        0x33C1, 0x00FF, 0x0000, // 20E  move.w d1,TOTAL
        0x4E75,                 // 214  rts
    ])
}

#[test]
fn a_watch_sees_each_write_and_can_stop_the_run() {
    let mut writes = Vec::new();
    let mut hooks = Hooks::new();
    hooks.on_write(TOTAL..TOTAL + 2, |oracle, access| {
        writes.push((access.pc, access.old, access.new));
        if access.new == 15 {
            oracle.stop();
        }
        Ok(())
    });
    assert_eq!(counter().run_with(&mut hooks, Limit::VSyncs(1)).unwrap(), Outcome::Stopped);
    drop(hooks);
    assert_eq!(writes, [(STORE, 0, 5), (STORE, 5, 10), (STORE, 10, 15)]);
}

#[test]
fn a_replaced_function_does_not_run() {
    let mut oracle = counter();
    let mut hooks = Hooks::new();
    let hook = hooks.replace(ADD, |_| Ok(()));
    oracle.run_with(&mut hooks, Limit::VSyncs(1)).unwrap();
    assert!(hooks.hits(hook) > 100);
    assert_eq!(oracle.read::<u16>(TOTAL).unwrap(), 0);
}

#[test]
fn a_call_leaves_no_trace() {
    let mut oracle = counter();
    oracle.run_to(LOOP, Limit::VSyncs(1)).unwrap();
    let before = oracle.state_hash();
    assert_eq!(oracle.call(ADD, &[]).unwrap(), 5);
    assert_eq!(oracle.read::<u16>(TOTAL).unwrap(), 0);
    assert_eq!(oracle.state_hash(), before);
}

#[test]
fn a_replay_passes_through_the_states_of_a_poked_run_after_thinning() {
    // `stop #$2700`, so that time passes quickly.
    let mut oracle = cartridge::boot(&[0x4E72, 0x2700]);
    let mut states = Vec::new();
    // Long enough for more keyframes than are kept.
    for round in 0..80 {
        oracle.run(Limit::VSyncs(60)).unwrap();
        oracle.write(SPARE + round, 1_u8).unwrap();
        states.push((oracle.cycles(), oracle.state_hash()));
    }
    let mut past = oracle.past();
    for &(moment, hash) in states.iter().rev().step_by(3) {
        past.seek(moment);
        assert_eq!(past.machine_mut().state_hash(), hash, "at {moment}");
    }
}

#[test]
fn the_last_write_is_an_instruction_a_poke_or_nothing() {
    let mut oracle = counter();
    oracle.write(TOTAL, 1_u16).unwrap();
    oracle.write(SPARE, 1_u32).unwrap();
    oracle.run(Limit::VSyncs(2)).unwrap();
    let mut past = oracle.past();
    let mut writer = |at| past.last_write(at, 1, past.span()).map(|write| write.writer);
    assert!(matches!(writer(TOTAL + 1), Some(Writer::Guest(access)) if access.pc == STORE));
    assert_eq!(writer(SPARE + 3), Some(Writer::Poke(SPARE, 4)));
    assert_eq!(writer(SPARE + 4), None);
}

#[test]
fn a_write_in_the_middle_of_a_long_span_is_found() {
    // move.w d0,$FF1000; bra.s *
    let mut oracle = cartridge::boot(&[0x33C0, 0x00FF, 0x1000, 0x60FE]);
    oracle.run(Limit::Cycles(100)).unwrap();
    let mut past = oracle.past();
    let writer = past.last_write(TOTAL, 0x2000, past.span()).map(|write| write.writer);
    assert!(matches!(writer, Some(Writer::Guest(access)) if access.pc == 0x200));
}

#[test]
fn stepping_back_retraces_the_listing_to_its_start() {
    let mut oracle = counter();
    oracle.run_to(STORE, Limit::VSyncs(1)).unwrap();
    let mut past = oracle.past();
    let mut path = Vec::new();
    while past.seek_instruction_before(past.machine().now()) {
        path.push(past.machine().pc());
    }
    assert_eq!(path, [0x20C, ADD, LOOP, 0x200]);
}

#[test]
fn rewinding_forgets_later_pokes() {
    let mut oracle = counter();
    oracle.run(Limit::VSyncs(1)).unwrap();
    let (moment, hash) = (oracle.cycles(), oracle.state_hash());
    oracle.run(Limit::VSyncs(70)).unwrap();
    oracle.write(SPARE, 1_u8).unwrap();
    oracle.rewind(moment).unwrap();
    assert_eq!(oracle.state_hash(), hash);
    assert_eq!(oracle.journal(), []);
}

#[test]
fn endless_changes_forget_the_oldest_history_and_the_rest_still_replays() {
    let mut oracle = counter();
    let mut states = Vec::new();
    // Three million changes, in less than the second between two ordinary keyframes.
    for round in 0..3000 {
        oracle.run(Limit::Cycles(1000)).unwrap();
        (0..1000).for_each(|_| oracle.set_register_by_id(0, round).unwrap());
        if round % 100 == 99 {
            states.push((oracle.cycles(), oracle.state_hash()));
        }
        assert!(round > 1300 || oracle.is_history_whole());
    }
    assert!(!oracle.is_history_whole());
    let kept = oracle.journal().len();
    assert!((1_200_000..1_500_000).contains(&kept), "{kept}");
    let mut past = oracle.past();
    states.retain(|&(moment, _)| !past.has_forgotten(moment));
    assert!(states.len() > 10);
    for (moment, hash) in states {
        past.seek(moment);
        assert_eq!(past.machine_mut().state_hash(), hash, "at {moment}");
    }
}
