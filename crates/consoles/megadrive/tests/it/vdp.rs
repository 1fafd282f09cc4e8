//! The VDP as the 68000 sees it. Expected values are from Sega's software manual unless a test says otherwise.

use sameframe_machine::{Emulator, Machine, Step};
use sameframe_megadrive::{Options, Region};

use crate::program::*;

const STATUS_LOW: u32 = CONTROL + 1;
const VRAM_WINDOW: u32 = 0xD0_0000;
/// What is left of a line's 488.6 cycles after refresh.
const CYCLES_PER_LINE: f64 = 481.05;

// 262 and 313 lines of 3,420 master clocks, at 53.693175 and 53.203424 MHz.
#[test]
fn frames_come_at_the_television_standards_rates() {
    for (region, rate) in [(Region::Americas, 59.923), (Region::Europe, 49.701)] {
        let mut machine = Program::new()
            .stay()
            .machine_with(&Options { region: Some(region), ..Options::default() });
        run_frames(&mut machine, 1);
        let began = machine.now();
        run_frames(&mut machine, 100);
        let measured =
            100.0 * machine.info().cycles_per_second as f64 / (machine.now() - began) as f64;
        assert!((measured - rate).abs() < 0.001, "{region:?}: {measured}");
    }
}

// The line counter runs on lines 0 to 224 (Charles MacDonald's VDP notes).
#[test]
fn the_line_counter_sets_how_many_horizontal_interrupts_a_frame_has() {
    for (counter, expected) in [(0, 225), (1, 112), (99, 2), (224, 1), (225, 0)] {
        let mut program = Program::with_video();
        program.registers(&[0x0A00 | counter, 0x0014, 0x0174]).allow_interrupts().stay();
        program.handler(HORIZONTAL_VECTOR).count(RESULTS).words(&[RTE]);
        program.handler(VERTICAL_VECTOR).count(RESULTS + 2).words(&[RTE]);
        let mut machine = program.machine();
        run_frames(&mut machine, 2);
        let before = [word(&machine, RESULTS), word(&machine, RESULTS + 2)];
        run_frames(&mut machine, 1);
        assert_eq!(
            [word(&machine, RESULTS) - before[0], word(&machine, RESULTS + 2) - before[1]],
            [expected, 1]
        );
    }
}

// Nemesis's captures: $00 to $EA, then $E5 to $FF.
#[test]
fn the_v_counter_jumps_back_in_the_blank() {
    let mut machine =
        Program::with_video().words(&[0x1039]).long(0xC0_0008).words(&[0x60F8]).machine();
    run_frames(&mut machine, 1);
    let mut seen = Vec::new();
    while machine.vsyncs() < 2 {
        machine.run(machine.now() + 100, false);
        seen.push(machine.register(0) as u8);
    }
    seen.dedup();
    assert_eq!(seen[..262], (0xE0..=0xEA).chain(0xE5..=0xFF).chain(0..0xE0).collect::<Vec<_>>());
}

#[test]
fn a_transfer_holds_the_68000_for_as_long_as_the_free_slots_take() {
    for (display, bytes_per_line) in [(0x0114, 205.0), (0x0154, 18.0)] {
        let mut program = Program::with_video();
        program
            .place(0x8000, b"ROM!")
            .registers(&[0x0154])
            .wait_for_bit(STATUS_LOW, 3, true)
            .wait_for_bit(STATUS_LOW, 3, false);
        let start = program.registers(&[display]).prepare_dma(1500, 0x8000 / 2).here;
        let end = program.command(VRAM | DMA, 0x100).here;
        let mut machine = program.machine();
        let began = run_to(&mut machine, start);
        let lines = (run_to(&mut machine, end) - began) as f64 / CYCLES_PER_LINE;
        assert!((lines - 3000.0 / bytes_per_line).abs() < 0.6, "{lines} lines");
        assert_eq!(word(&machine, VRAM_WINDOW + 0x102).to_be_bytes(), *b"M!");
    }
}

#[test]
fn a_transfer_that_outlasts_frames_counts_their_blanks_one_at_a_time() {
    let mut program = Program::with_video();
    let end = program.registers(&[0x0154]).prepare_dma(0x8000, 0).command(VRAM | DMA, 0).here;
    let mut machine = program.stay().machine();
    run_frames(&mut machine, 1);
    assert_eq!((machine.vsyncs(), machine.pc(), machine.next_step()), (1, end, Step::Idle));
    let ended = machine.now();
    run_frames(&mut machine, 4);
    assert_eq!(machine.now(), ended + 4);
}

#[test]
fn fills_and_copies_run_beside_the_68000_with_the_busy_flag_set() {
    let mut program = Program::with_video();
    program.registers(&[0x0F01]).prepare_dma(0x7FF, 0x80_0000).upload(
        VRAM | DMA,
        0x1000,
        &[0x5555],
    );
    program.record_word(CONTROL).wait_for_bit(STATUS_LOW, 1, false);
    program
        .prepare_dma(0x400, 0xC0_1600)
        .command(0xC0, 0x3000)
        .record_word(CONTROL)
        .wait_for_bit(STATUS_LOW, 1, false);
    for at in [0x17FE, 0x1802, 0x31FE, 0x3202] {
        program.command(VRAM_READ, at).record_word(DATA);
    }
    let results = program.results();
    assert_eq!([results[0] & 2, results[1] & 2], [2, 2]);
    assert_eq!(results[2..], [0x5555, 0, 0x5555, 0]);
}

#[test]
fn a_full_fifo_slows_writes_during_the_picture() {
    let mut program = Program::with_video();
    let start = program.registers(&[0x0154]).command(VRAM, 0).here;
    let end = (0..94).fold(&mut program, |program, _| program.set_word(DATA, 0)).here;
    let mut machine = program.machine();
    let began = run_to(&mut machine, start);
    // Four words fit in the FIFO, and nine leave it each line.
    let lines = (run_to(&mut machine, end) - began) as f64 / CYCLES_PER_LINE;
    assert!((9.5..10.5).contains(&lines), "{lines} lines");
}

#[test]
fn sprite_flags_are_set_although_nothing_is_drawn() {
    const COLLISION: u16 = 0x20;
    const OVERFLOW: u16 = 0x40;
    // The pattern's right half is clear, so sprites four pixels apart only touch.
    for (count, spacing, expected) in [(2, 4, 0), (2, 3, COLLISION), (20, 8, 0), (21, 8, OVERFLOW)]
    {
        let mut program = Program::with_video();
        let table: Vec<_> = (0..count)
            .flat_map(|index| [140, (index + 1) % count, 1, 130 + index * spacing])
            .collect();
        program
            .upload(VRAM, 32, &[0x1111, 0])
            .upload(VRAM, SPRITES, &table)
            .registers(&[0x0154])
            .delay(15_000)
            .record_word(CONTROL);
        assert_eq!(
            program.results()[0] & (COLLISION | OVERFLOW),
            expected,
            "{count} sprites {spacing} apart"
        );
    }
}
