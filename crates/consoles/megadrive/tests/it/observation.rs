//! Watches, calls and states. Expected values follow from the programs that the tests spell out.

use sameframe_machine::AccessKind::{Read, Write};
use sameframe_machine::{
    AccessKind, Address, Emulator, FrameKind, Machine, Source, StateError, Stop, Watch, contract,
};

use crate::program::*;

/// The accesses of the first two frames: address, width, old and new value, instruction and source.
fn watch(
    program: &mut Program,
    kind: AccessKind,
    start: Address,
    length: u32,
) -> Vec<(Address, u8, u64, u64, Address, Source)> {
    let mut machine = program.stay().machine();
    machine.set_watches(&[Watch { start, length, kind }]);
    let mut seen = Vec::new();
    while machine.vsyncs() < 2 {
        machine.run(u64::MAX, false);
        seen.extend(
            machine
                .accesses()
                .iter()
                .map(|it| (it.address, it.width, it.old, it.new, it.pc, it.source)),
        );
    }
    seen
}

#[test]
fn a_watch_sees_through_mirrors_and_reports_a_long_once() {
    let mut program = Program::new();
    program.set_long(0xE0_03FE, 0x1122_3344).set_byte(0xFFFF_0401, 0x55).set_word(0xFF_0402, 1);
    let expected = [
        (0xFF_03FE, 4, 0, 0x1122_3344, 0x200, Source::Cpu),
        (0xFF_0401, 1, 0x44, 0x55, 0x20A, Source::Cpu),
    ];
    assert_eq!(watch(&mut program, Write, 0xF3_0401, 1), expected);
}

#[test]
fn a_watch_sees_both_ends_of_a_dma() {
    let transfer = || {
        let mut program = Program::with_video();
        let pc = program.set_word(0xFF_8002, 0xABCD).prepare_dma(8, 0xFF_8000 / 2).here;
        program.command(VRAM | DMA, 0x40);
        (program, pc)
    };
    let (pc, dma) = (transfer().1, Source::Dma("VDP"));
    assert_eq!(
        watch(&mut transfer().0, Read, 0xFF_8003, 1),
        [(0xFF_8002, 2, 0xABCD, 0xABCD, pc, dma)]
    );
    assert_eq!(watch(&mut transfer().0, Write, 0xD0_0042, 2), [(0xD0_0042, 2, 0, 0xABCD, pc, dma)]);
}

#[test]
fn a_fill_is_blamed_on_the_instruction_that_started_it() {
    let mut program = Program::with_video();
    let pc = program.prepare_dma(0x1000, 0x80_0000).command(VRAM | DMA, 0).here;
    let seen = watch(program.set_word(DATA, 0x7700), Write, 0xD0_1001, 1);
    assert_eq!(seen, [(0xD0_1001, 1, 0, 0x77, pc, Source::Dma("VDP"))]);
}

#[test]
fn a_watch_sees_through_the_z80s_bank_window() {
    // ld a,($8100); ld ($8004),a; ld ($2050),a; halt
    let code = [0x3A, 0x00, 0x81, 0x32, 0x04, 0x80, 0x32, 0x50, 0x20, 0x76];
    let z80 = Source::Coprocessor("Z80");
    assert_eq!(
        watch(Program::new().start_z80(&code, 0), Read, 0x100, 1),
        [(0x100, 1, 0x53, 0x53, 0xA0_0000, z80)]
    );
    assert_eq!(
        watch(Program::new().start_z80(&code, 0xFF_8000), Write, 0xFF_8004, 1),
        [(0xFF_8004, 1, 0, 0xFF, 0xA0_0003, z80)]
    );
    assert_eq!(
        watch(Program::new().start_z80(&code, 0), Write, 0xA0_0050, 1),
        [(0xA0_0050, 1, 0, 0x53, 0xA0_0006, z80)]
    );
}

#[test]
fn a_watch_sees_device_registers_and_stacking_but_not_fetches() {
    assert_eq!(
        watch(Program::new().set_word(CONTROL, 0x8F02), Write, CONTROL, 2),
        [(CONTROL, 2, 0, 0x8F02, 0x200, Source::Cpu)]
    );
    assert_eq!(watch(Program::new().delay(5), Read, 0x200, 16), []);
    let mut program = Program::new();
    let waiting = program.registers(&[0x0124]).allow_interrupts().here;
    let stacked = watch(program.stay().handler(VERTICAL_VECTOR), Write, 0xFF_EFFE, 2);
    assert!(
        matches!(stacked[..], [(_, _, _, _, pc, Source::Exception)] if pc == waiting),
        "{stacked:x?}"
    );
}

#[test]
fn a_patch_to_the_next_instruction_takes_effect_and_is_part_of_the_state() {
    let mut program = Program::new();
    let mut machine = program.set_word(0xFF_8000, 1).record_word(0xFF_8000).machine();
    let (before, hash) = (machine.snapshot(), machine.state_hash());
    machine.poke(0x202, &[0, 2]).unwrap();
    let saved = machine.save_state();
    assert_eq!(program.results_on(&mut machine), [2]);
    machine.restore(&before).unwrap();
    assert_eq!((machine.state_hash(), program.results_on(&mut machine)), (hash, vec![1]));
    machine.load_state(&saved).unwrap();
    assert_eq!(word(&machine, 0x202), 2);
    assert!(machine.poke(0xC0_0000, &[0]).is_err());
}

// The cycles are those of Motorola's manual: 16 for the move and 16 for the return.
#[test]
fn a_call_takes_stack_arguments_and_gives_the_registers_back() {
    let mut program = Program::new();
    let function = program.stay().here;
    // move.l 4(sp),d0
    let mut machine = program.words(&[0x202F, 4, RTS]).machine();
    let began = machine.now();
    machine.begin_call(function, &[1, 2, 3, 4]).unwrap();
    assert_eq!(
        machine
            .call_stack()
            .frames()
            .iter()
            .map(|frame| (frame.entry, frame.kind))
            .collect::<Vec<_>>(),
        [(function, FrameKind::Call)]
    );
    assert_eq!(
        (machine.run(u64::MAX, false), machine.register(0), machine.now() - began),
        (Stop::Returned, 0x0102_0304, 32)
    );
    machine.end_call();
    assert_eq!((machine.pc(), machine.register(0), machine.register(15)), (0x200, 0, 0xFF_F000));
}

#[test]
fn states_of_another_game_and_damaged_states_are_refused() {
    let (mut one, mut other) = (Program::new().stay().machine(), Program::new().delay(1).machine());
    assert_eq!(other.restore(&one.snapshot()), Err(StateError::WrongMachine));
    let state = one.save_state();
    assert_eq!(other.load_state(&state), Err(StateError::WrongMachine));
    assert!(matches!(one.load_state(&state[..state.len() / 2]), Err(StateError::Damaged(_))));
}

/// Uses everything that has a fast path: wait loops of each kind on both CPUs, DMA, and sprites.
fn busy_program() -> Program {
    const FRAMES: Address = 0xFF_0100;
    #[rustfmt::skip]
    let z80 = [
        0x31, 0x00, 0x20, 0x21, 0x00, 0x40,             // ld sp,$2000; ld hl,$4000
        0x36, 0x27, 0x3E, 0x15, 0x32, 0x01, 0x40,       // again: restart timer A
        0xCD, 0x26, 0x00, 0x30, 0xFB,                   // wait: call poll; jr nc,wait
        0xED, 0x5F, 0x47, 0x10, 0xFE,                   // ld a,r; ld b,a; djnz $
        0x32, 0x00, 0x90, 0x3A, 0x08, 0x7F,             // ld ($9000),a; ld a,(V counter)
        0x32, 0x00, 0x01, 0xFB, 0x76, 0xC3, 0x06, 0x00, 0, // ld ($100),a; ei; halt; jp again
        0x7E, 0x1F, 0xC9,                               // poll: ld a,(hl); rra; ret
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xC9, // $38: ret
    ];
    let mut program = Program::with_video();
    let sprites: Vec<_> = (0..24)
        .flat_map(|index| {
            [130 + index * index / 4, 0x0D00 | ((index + 1) % 24), 1, 128 + index * 11]
        })
        .collect();
    program.upload(VRAM, SPRITES, &sprites).start_z80(&z80, 0xFF_8000);
    let frame = program.registers(&[0x0A1F, 0x0014, 0x0174]).allow_interrupts().here;
    program
        .wait_for_bit(FRAMES + 1, 0, true)
        .wait_for_bit(CONTROL + 1, 3, false)
        .wait_for_bit(0xC0_0008, 6, true);
    program.record_word(0xFF_9000).words(&[0x4E72, 0x2000]).wait_for_bit(FRAMES + 1, 0, false);
    program
        .registers(&[0x0F01])
        .prepare_dma(700, 0x80_0000)
        .upload(VRAM | DMA, 0x200, &[0x1020])
        .wait_for_bit(CONTROL + 1, 1, false);
    program.registers(&[0x0F02]).jump(frame);
    // add.w status,d1
    program.handler(HORIZONTAL_VECTOR).words(&[0xD279]).long(CONTROL).words(&[RTE]);
    program
        .handler(VERTICAL_VECTOR)
        .count(FRAMES)
        .record_byte(0xA1_0003)
        .prepare_dma(200, 0x7F_8000)
        .command(VRAM | DMA, 0x20)
        .words(&[RTE]);
    program
}

// The reference is the same machine, unobserved and with its fast paths off.
#[test]
fn being_observed_changes_nothing() {
    let program = busy_program();
    for seed in 0..6 {
        contract::check(&mut program.machine(), 1_500_000, seed).unwrap();
    }
}

// The reference is as above. Code that pokes devices at random reaches corners that games do not.
#[test]
fn random_device_accesses_give_the_same_state_with_and_without_fast_paths() {
    const PLACES: [Address; 12] = [
        DATA, DATA, CONTROL, CONTROL, 0xC0_0008, 0xA0_0000, 0xA0_4000, 0xA0_6000, 0xA1_0002,
        0xA1_1100, 0xA1_1200, 0xA1_30F0,
    ];
    let mut random = fastrand::Rng::with_seed(68);
    for round in 0..24 {
        let mut program = Program::with_video();
        let z80: Vec<_> = (0..100).map(|_| random.u8(..)).collect();
        let start = program
            .start_z80(&z80, [0, 0xC0_0000, 0xA1_0000, 0xFF_0000][round % 4])
            .allow_interrupts()
            .here;
        for _ in 0..300 {
            let place = PLACES[random.usize(..PLACES.len())];
            match random.u8(..8) {
                0..3 => program.registers(&[random.u16(..0x1400) | 0x04]),
                3 => program.record_word(place),
                4 => program.delay(random.u16(..200)),
                5 => program.prepare_dma(random.u16(1..600), random.u32(..)).upload(
                    random.u32(..) & 0xC000_00F0,
                    random.u32(..0x1_0000),
                    &[random.u16(..)],
                ),
                _ => program.set_word(place, random.u16(..)),
            };
        }
        program.jump(start).handler(HORIZONTAL_VECTOR).handler(VERTICAL_VECTOR).words(&[RTE]);
        let [plain, fast] = states_with_and_without_fast_paths(&program);
        assert_eq!(plain, fast, "round {round}");
    }
}

// The reference is as above. Some of these loops only count, and the rest let the count decide something.
#[test]
fn z80_loops_that_count_give_the_same_state_with_and_without_fast_paths() {
    // Each follows `ld sp,$2000; ld hl,$100`, and ends with `xor a` and a jump back to its start.
    #[rustfmt::skip]
    let laps: [&[u8]; 9] = [
        &[0x34],                                                // inc (hl)
        &[0x3A, 0x00, 0x01, 0xD6, 0x03, 0x32, 0x00, 0x01],      // ld a,($100); sub 3; ld ($100),a
        &[0x3E, 0x00, 0x3C, 0x32, 0x07, 0x00],                  // ld a,n; inc a; ld (n),a
        &[0x34, 0x20, 0x01, 0x04],                              // inc (hl); jr nz,+1; inc b
        &[0x34, 0xCC, 0x38, 0x00],                              // inc (hl); call z,$38
        &[0x7E, 0x87, 0x3C, 0x77],                              // ld a,(hl); add a,a; inc a; ld (hl),a
        &[0x34, 0x7E, 0xE6, 0x80, 0x47],                        // inc (hl); ld a,(hl); and $80; ld b,a
        &[0x34, 0x3A, 0x00, 0x21, 0x07, 0x30, 0x01, 0x04],      // inc (hl); ld a,(its mirror); rlca; jr nc,+1; inc b
        &[0x34, 0x5E, 0x16, 0x20, 0x1A, 0x1E, 0x00, 0xB7, 0x28, 0x01, 0x04], // the count is an address
    ];
    for lap in laps {
        let mut code =
            [&[0x31, 0x00, 0x20, 0x21, 0x00, 0x01], lap, &[0xAF, 0xC3, 0x06, 0x00]].concat();
        code.resize(0x38, 0);
        code.extend([0x04, 0xC9]);
        let [plain, fast] =
            states_with_and_without_fast_paths(Program::new().start_z80(&code, 0).stay());
        assert_eq!(plain, fast, "{lap:x?}");
    }
}

// The reference is as above. Two sprites collide on every line of a band, which the status shows.
#[test]
fn loops_that_poll_the_status_give_the_same_state_with_and_without_fast_paths() {
    // Each is the body of a loop, with a0 at the control port.
    let polls: [&[u16]; 7] = [
        &[0x3210, 0x0801, 3],    // move.w (a0),d1; btst #3,d1
        &[0x3210, 0x0801, 5],    // the same on the collision bit
        &[0x3210, 0x0241, 0x08], // move.w (a0),d1; andi.w #8,d1
        &[0x3210, 0x0241, 0x0C], // the same with the horizontal blank
        &[0x7208, 0xC250],       // moveq #8,d1; and.w (a0),d1
        &[0x0828, 3, 1],         // btst #3,1(a0)
        &[0x0828, 2, 1],         // btst #2,1(a0)
    ];
    for poll in polls {
        let mut program = Program::with_video();
        program.upload(VRAM, 32, &[0x1111; 64]).upload(
            VRAM,
            SPRITES,
            &[200, 0x0301, 1, 200, 200, 0x0300, 1, 204],
        );
        let start = program.registers(&[0x0154]).words(&[0x41F9]).long(CONTROL).here;
        for branch in [0x6700, 0x6600] {
            // The branch back, then add.w 4(a0),d2, which notes where the beam was.
            program.words(poll).words(&[branch | (0xFE - 2 * poll.len() as u16), 0xD468, 4]);
        }
        let [plain, fast] = states_with_and_without_fast_paths(program.jump(start));
        assert_eq!(plain, fast, "{poll:x?}");
    }
}

fn states_with_and_without_fast_paths(program: &Program) -> [u64; 2] {
    [false, true].map(|fast| {
        let mut machine = program.machine();
        machine.set_fast_paths(fast);
        machine.set_drawing(!fast);
        while machine.now() < 500_000 && machine.run(500_000, false) == Stop::Paused {}
        machine.state_hash()
    })
}

#[test]
fn a_trap_fires_through_a_mirror_but_not_at_an_address_that_only_ends_alike() {
    let mut machine = Program::new().delay(3).jump(0xE1_0204).machine();
    machine.poke(0xFF_0204, &[0x60, 0xFE]).unwrap();
    machine.add_trap(0xFFFF_0204);
    assert_eq!((machine.run(10_000, false), machine.pc()), (Stop::Trap, 0xE1_0204));
}
