//! Expected sentences follow from the instructions that each test spells out.

use crate::{Scenario, Session, Settings};

/// The warnings after a few frames of a PlayStation program.
fn playstation(words: &[u32]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.exe"), super::ps_exe(words)).unwrap();
    let scenario = Scenario::load(&folder.path().join("test.exe"), &Settings::default()).unwrap();
    let mut session = Session::start(&scenario).unwrap();
    session.play(3).unwrap();
    session.take_warnings()
}

#[track_caller]
fn assert_says(warnings: Vec<String>, part: &str) {
    assert!(matches!(&warnings[..], [only] if only.contains(part)), "{warnings:?}");
}

#[test]
fn a_mega_drive_loop_on_a_variable_is_named() {
    let mut session = super::start("tick_within = 2", "");
    // loop: tst.w early; beq.s loop
    session.oracle_mut().write_bytes(0x204, &[0x4A, 0x79, 0, 0xFF, 0, 4, 0x67, 0xF8]).unwrap();
    assert!(session.tick().is_err());
    assert_says(
        session.take_warnings(),
        "stuck in a loop at 0x20a loop+0x6: it waits for the variable at 0xff0004 early (now 0x0)",
    );
}

#[test]
fn a_loop_on_a_port_is_named_unless_the_port_will_change() {
    // lui t0, 0x1F80; loop: lw v0, I_STAT; nop; andi v0, bit; beqz v0, loop; nop; spin
    let wait =
        |bit: u32| [0x3C08_1F80, 0x8D02_1070, 0, 0x3042_0000 | bit, 0x1040_FFFC, 0, 0x1000_FFFF];
    assert_says(
        playstation(&wait(4)),
        "at 0x80010010: it waits for the port at 0x1f801070 (I_STAT)",
    );
    // The same, but the vertical blank is acknowledged and waited for again.
    let mut frames = wait(1).to_vec();
    frames.splice(6.., [0x1000_FFFA, 0xAD00_1070]);
    assert_eq!(playstation(&frames), [""; 0]);
}

#[test]
fn a_wait_for_an_event_is_named() {
    // lui a0, 0xF100; li t2, 0xB0; jalr t2; li t1, WaitEvent
    let warnings = playstation(&[0x3C04_F100, 0x240A_00B0, 0x0140_F809, 0x2409_000A]);
    assert_says(
        warnings,
        "at 0x80010008: it waits for the event 0xf1000000 (class 0xf0000003, spec 0x10)",
    );
}

#[test]
fn an_interrupt_that_nobody_acknowledges_is_named() {
    // lui t0, 0x1F80; I_MASK = 2; ExitCriticalSection; GP0 = 0x1F000000; spin
    let words =
        [0x3C08_1F80, 0x2404_0002, 0xAD04_1074, 0x0C, 0x3C09_1F00, 0xAD09_1810, 0x1000_FFFF];
    assert_says(playstation(&words), "an interrupt (GPU, bit 1 of I_STAT) is never acknowledged");
}

#[test]
fn a_program_that_has_ended_or_waits_for_a_button_is_not_stuck() {
    assert_eq!(playstation(&[0x1000_FFFF]), [""; 0]);
    // PAD_init2(0x20000000, 0x80020000); lui t0, 0x8002; li t1, -1; then loop while the word is 0 or -1
    let start = [0x3C04_2000, 0x3C05_8002, 0x240A_00B0, 0x0140_F809, 0x2409_0015, 0x3C08_8002];
    let wait = [0x8D02_0000, 0, 0x2442_0001, 0x2C42_0002, 0x1440_FFFB, 0, 0x1000_FFFF];
    assert_eq!(playstation(&[&start[..], &wait].concat()), [""; 0]);
}

#[test]
fn a_loop_that_counts_is_stuck_unless_it_tests_the_count() {
    // lui t0, 0x8002; loop: lw v0, (t0); addiu v1, v1, 1; beqz v0, loop; nop; spin
    let counting = [0x3C08_8002, 0x8D02_0000, 0x2463_0001, 0x1040_FFFD, 0, 0x1000_FFFF];
    assert_says(playstation(&counting), "at 0x8001000c: it waits for the variable at 0x80020000");
    // The same, with `beqz v1, spin` as a second way out.
    let timeout = [&counting[..3], &[0x1060_0003, 0, 0x1040_FFFB, 0, 0x1000_FFFF]].concat();
    assert_eq!(playstation(&timeout), [""; 0]);
}

/// `body` is at 0x80010004, and may call `vsync` and `is_done`.
fn with_routines(body: &[u32]) -> Vec<String> {
    let mut words = [&[0x3C10_8002], body].concat();
    words.resize(16, 0);
    // 0x80010040 vsync: lui t0, 0x1F80; wait: lw v0, I_STAT; nop; andi v0, 1; beqz v0, wait; nop; jr ra; sw zero, I_STAT
    words.extend([
        0x3C08_1F80,
        0x8D02_1070,
        0,
        0x3042_0001,
        0x1040_FFFC,
        0,
        0x03E0_0008,
        0xAD00_1070,
    ]);
    // 0x80010060 is_done: lw v0, 4(s0); nop; bnez v0, yes; nop; jr ra; li v0, 0; yes: jr ra; li v0, 1
    words.extend([
        0x8E02_0004,
        0,
        0x1440_0003,
        0,
        0x03E0_0008,
        0x2402_0000,
        0x03E0_0008,
        0x2402_0001,
    ]);
    playstation(&words)
}

const VSYNC: u32 = 0x0C00_4010;

#[test]
fn a_loop_that_waits_for_frames_is_stuck_on_what_would_end_it() {
    // loop: vsync(); lw v0, (s0); nop; beqz v0, loop; nop; spin
    let on_variable = [VSYNC, 0, 0x8E02_0000, 0, 0x1040_FFFB, 0, 0x1000_FFFF];
    assert_says(
        with_routines(&on_variable),
        "at 0x80010014: it waits for the variable at 0x80020000",
    );
    // loop: vsync(); is_done(); beqz v0, loop; nop; spin
    let on_answer = [VSYNC, 0, 0x0C00_4018, 0, 0x1040_FFFB, 0, 0x1000_FFFF];
    assert_says(
        with_routines(&on_answer),
        "at 0x80010014: it waits for the variable at 0x80020004",
    );
}

#[test]
fn a_loop_that_only_counts_frames_or_skips_work_is_not_stuck() {
    // loop: vsync(); addiu s1, s1, 1; bnez s1, loop; nop; spin
    assert_eq!(with_routines(&[VSYNC, 0, 0x2631_0001, 0x1620_FFFC, 0, 0x1000_FFFF]), [""; 0]);
    // loop: vsync(); lw v0, (s0); nop; beqz v0, skip; nop; addiu s1, s1, 1; skip: j loop; nop
    let skipping = [VSYNC, 0, 0x8E02_0000, 0, 0x1040_0002, 0, 0x2631_0001, 0x0800_4001, 0];
    assert_eq!(with_routines(&skipping), [""; 0]);
}

#[test]
fn a_mega_drive_loop_that_waits_for_frames_is_named() {
    let mut session = super::start("tick_within = 2", "");
    #[rustfmt::skip]
    let words: [u16; 18] = [
        0x33FC, 0x8144, 0x00C0, 0x0004, // 204       move.w #$8144,VDP control: the display on
        0x0839, 0x0003, 0x00C0, 0x0005, // 20C wait: btst #3,VDP status
        0x67F6,                         // 214       beq.s wait
        0x5279, 0x00FF, 0x0000,         // 216       addq.w #1,count
        0x4A79, 0x00FF, 0x0004,         // 21C       tst.w early
        0x67E8,                         // 222       beq.s wait
        0x4E71, 0x4E71,
    ];
    session.oracle_mut().write_bytes(0x204, words.map(u16::to_be_bytes).as_flattened()).unwrap();
    assert!(session.tick().is_err());
    assert_says(
        session.take_warnings(),
        "at 0x222 loop+0x1e: it waits for the variable at 0xff0004 early",
    );
}
