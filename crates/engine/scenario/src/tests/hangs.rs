//! Expected sentences follow from the instructions that each test spells out.

use crate::{Scenario, Session, Settings};

/// The warnings after a few frames of a PlayStation program.
fn playstation(words: &[u32]) -> Vec<String> {
    let header = [0, 0, 0x8001_0000, 0, 0x8001_0000, 0x800].map(u32::to_le_bytes);
    let mut file = [b"PS-X EXE", header.as_flattened()].concat();
    file.resize(0x800, 0);
    file.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    file.resize(0x1000, 0);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.exe"), file).unwrap();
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
