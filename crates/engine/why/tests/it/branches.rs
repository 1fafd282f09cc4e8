//! Which branches decided a write. What is expected follows from each program's listing.

use sameframe_oracle::{Oracle, Tooling};
use sameframe_why::{Explanation, Inquiry};

use crate::{PAUSED, SPEED, TOTAL, Ticks, assert_text, cartridge};

fn explain_after(mut oracle: Oracle, count: usize) -> Explanation {
    let mut ticks = Ticks::default();
    (0..count).for_each(|_| ticks.play(&mut oracle));
    Inquiry::new(oracle.past(), &ticks).memory(TOTAL, 2)
}

#[rustfmt::skip]
fn every_fourth_tick() -> Oracle {
    cartridge::boot(&[
        0x6102,                 // 200  bsr.s 204
        0x60FC,                 // 202  bra.s 200
        0x5479, 0x00FF, 0x0000, // 204  addq.w #2,TOTAL
        0x4A79, 0x00FF, 0x0002, // 20A  tst.w SPEED
        0x6702,                 // 210  beq.s 214
        0x4E71,                 // 212  nop
        0x3039, 0x00FF, 0x0004, // 214  move.w PAUSED,d0
        0x0240, 0x0003,         // 21A  andi.w #3,d0
        0x6606,                 // 21E  bne.s 226
        0x4479, 0x00FF, 0x0000, // 220  neg.w TOTAL
        0x5279, 0x00FF, 0x0004, // 226  addq.w #1,PAUSED
        0x4E75,                 // 22C  rts
    ])
}

#[test]
fn a_branch_whose_sides_meet_before_the_write_did_not_decide_it() {
    let lines = explain_after(every_fourth_tick(), 5).decision_lines(9);
    assert_text(&lines, "Decided by:\n  0x21e: bne not taken, on [Paused] = 4");
}

#[test]
fn a_branch_that_passed_over_a_later_write_decided_the_value() {
    let lines = explain_after(every_fourth_tick(), 4).decision_lines(9);
    assert_text(&lines, "Decided by:\n  0x21e: bne taken, past a write at 0x220, on [Paused] = 3");
}

#[test]
#[rustfmt::skip]
fn in_a_loop_with_no_end_a_skip_decides_and_a_wait_does_not() {
    let oracle = cartridge::boot(&[
        0x4E71, 0x4E71,         // 200  nop, nop
        0x5241,                 // 204  addq.w #1,d1
        0x0241, 0x0003,         // 206  andi.w #3,d1
        0x66F8,                 // 20A  bne.s 204
        0x4A79, 0x00FF, 0x0004, // 20C  tst.w PAUSED
        0x6606,                 // 212  bne.s 21A
        0x5279, 0x00FF, 0x0000, // 214  addq.w #1,TOTAL
        0x60E4,                 // 21A  bra.s 200
    ]);
    let lines = explain_after(oracle, 3).decision_lines(9);
    assert_text(&lines, "Decided by:\n  0x212: bne not taken, on [Paused] = 0");
}

#[test]
#[rustfmt::skip]
fn a_callers_branch_and_its_table_of_routines_decide_too() {
    let oracle = cartridge::boot(&[
        0x6102,                 // 200  bsr.s 204
        0x60FC,                 // 202  bra.s 200
        0x4A79, 0x00FF, 0x0004, // 204  tst.w PAUSED
        0x660A,                 // 20A  bne.s 216
        0x3239, 0x00FF, 0x0002, // 20C  move.w SPEED,d1
        0x4EBB, 0x1004,         // 212  jsr 218(pc,d1.w)
        0x4E75,                 // 216  rts
        0x5279, 0x00FF, 0x0000, // 218  addq.w #1,TOTAL
        0x4E75,                 // 21E  rts
    ]);
    let lines = explain_after(oracle, 1).decision_lines(9);
    assert_text(&lines, "Decided by:\n  0x212: jsr to 0x218, on [Speed] = 0\n  0x20a: bne not taken, on [Paused] = 0");
}

#[test]
#[rustfmt::skip]
fn a_routines_yes_is_followed_to_the_branch_that_chose_it() {
    let oracle = cartridge::boot(&[
        0x6102,                 // 200  bsr.s 204
        0x60FC,                 // 202  bra.s 200
        0x610A,                 // 204  bsr.s 210
        0x6706,                 // 206  beq.s 20E
        0x5279, 0x00FF, 0x0000, // 208  addq.w #1,TOTAL
        0x4E75,                 // 20E  rts
        0x4A79, 0x00FF, 0x0004, // 210  tst.w PAUSED
        0x6604,                 // 216  bne.s 21C
        0x7001, 0x4E75,         // 218  moveq #1,d0; rts
        0x7000, 0x4E75,         // 21C  moveq #0,d0; rts
    ]);
    let lines = explain_after(oracle, 1).decision_lines(9);
    assert_text(&lines, "Decided by:\n  0x206: beq not taken, on Z = 0\n  0x216: bne not taken, on [Paused] = 0");
}

#[test]
#[rustfmt::skip]
fn why_not_gives_the_writes_own_branch_and_not_an_earlier_one_that_also_turned() {
    let mut oracle = cartridge::boot(&[
        0x6102,                 // 200  bsr.s 204
        0x60FC,                 // 202  bra.s 200
        0x4A79, 0x00FF, 0x0002, // 204  tst.w SPEED
        0x6606,                 // 20A  bne.s 212
        0x41F9, 0x00FF, 0x0000, // 20C  lea TOTAL,a0
        0x4A79, 0x00FF, 0x0004, // 212  tst.w PAUSED
        0x6608,                 // 218  bne.s 222
        0x41F9, 0x00FF, 0x0000, // 21A  lea TOTAL,a0
        0x5250,                 // 220  addq.w #1,(a0)
        0x91C8,                 // 222  suba.l a0,a0
        0x4E75,                 // 224  rts
    ]);
    let (mut ticks, start) = (Ticks::default(), oracle.cycles());
    ticks.play(&mut oracle);
    oracle.write(SPEED, 1_u16).unwrap();
    oracle.write(PAUSED, 1_u16).unwrap();
    ticks.play(&mut oracle);
    let mut past = oracle.past();
    let write = past.last_write(TOTAL, 2, past.span()).unwrap();
    let why_not = Inquiry::new(past, &ticks).why_not(&write, start..ticks.0[0], ticks.0[0]..ticks.0[1]);
    assert_eq!(why_not.unwrap().branch.pc.0, 0x218);
}
