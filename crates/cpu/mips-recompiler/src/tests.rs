//! The recompiler against the stepper, which is checked against outside conformance cases.
//! The code cache is small in these tests, so it also fills and empties.

mod board;

use fastrand::Rng;
use sameframe_machine::AccessKind;
use sameframe_math::gte::Gte;
use sameframe_mips::r3000::Cop0;
use sameframe_mips::r3000::cache::MISS_CYCLES;

use crate::SCRATCHPAD;
use board::{CLOCK_PORT, CODE, DATA, Pair, QUEUE_PORT};

/// Registers 16 to 23 hold these, and random instructions only move them a little.
const POINTERS: [u32; 8] = [
    DATA,
    DATA,
    DATA & 0x7f_ffff,
    DATA | 0x2060_0000,
    SCRATCHPAD + 64,
    CLOCK_PORT,
    CODE,
    CODE & 0x1f_ffff | 0xa000_0000,
];
/// Few, so that an instruction often meets the load before it. Some are kept in host registers.
const REGISTERS: [u32; 6] = [0, 1, 2, 3, 4, 7];
const SP: u32 = 29;
/// Where a guard must tell one side from the other: the ends of pages and memories, and a line that
/// holds both code and data.
const EDGES: [u32; 9] = [
    DATA,
    DATA + 0x3f0,
    DATA + 2,
    0x8000_03f8,
    0x801f_fff0,
    0x807f_fff0,
    0xa002_0000,
    SCRATCHPAD + 0x3f0,
    CODE - 16,
];
const NOP: u32 = 0;
const RETURN: u32 = 0x03e0_0008;

fn immediate(opcode: u32, rs: u32, rt: u32, value: i32) -> u32 {
    opcode << 26 | rs << 21 | rt << 16 | value as u32 & 0xffff
}

fn special(function: u32, rd: u32, rs: u32, rt: u32) -> u32 {
    rs << 21 | rt << 16 | rd << 11 | function
}

fn jump(opcode: u32, index: usize) -> u32 {
    opcode << 26 | (CODE / 4 + index as u32) & 0x03ff_ffff
}

fn start(program: &[u32]) -> Pair {
    let mut pair = Pair::new(program);
    pair.both(|cpu, _| cpu.regs[16..24].copy_from_slice(&POINTERS));
    pair
}

fn random_instruction(random: &mut Rng, length: usize, index: usize) -> u32 {
    const FUNCTIONS: [u32; 24] =
        [0, 2, 3, 4, 6, 7, 16, 17, 18, 19, 24, 25, 26, 27, 32, 33, 34, 35, 36, 37, 38, 39, 42, 43];
    let [a, b, c] = [(); 3].map(|()| REGISTERS[random.usize(..6)]);
    let target = random.usize(..length);
    let offset = target as i32 - index as i32 - 1;
    let displacement =
        if random.u8(..8) == 0 { random.i32(-9..40) } else { 4 * random.i32(..).rem_euclid(6) };
    let base = match random.u8(..60) {
        0 => a,
        1..20 => SP,
        _ => random.u32(16..22),
    };
    match random.u8(..106) {
        0..25 => special(FUNCTIONS[random.usize(..24)], a, b, c) | random.u32(..32) << 6,
        25..42 => immediate(random.u32(8..16), a, b, [-1, 1, random.i32(..)][random.usize(..3)]),
        42..58 => immediate(random.u32(0x20..0x27), base, a, displacement),
        58..68 => {
            immediate([0x28, 0x29, 0x2a, 0x2b, 0x2e][random.usize(..5)], base, a, displacement)
        }
        68..76 => immediate(random.u32(4..8), a, b, offset),
        76..79 => immediate(1, a, [0, 1, 16, 17, 3][random.usize(..5)], offset),
        79..81 => jump(random.u32(2..4), target),
        81 => RETURN,
        82 => special(random.u32(8..10), [0, a, 31][random.usize(..3)], random.u32(22..24), 0),
        83..89 => immediate(0x12, 2 * random.u32(..4), a, random.i32(0..32) << 11),
        89..91 => immediate([0x32, 0x3a][random.usize(..2)], base, random.u32(..32), displacement),
        91 => 0x4a00_0000 | random.u32(..1 << 25),
        // Some that are inline, and some that give those their operands.
        92 => 0x4a08_0000 | [0x06, 0x2d, 0x2e, 0x30, 0x13][random.usize(..5)],
        93 => immediate(0x10, 0, a, random.i32(12..16) << 11),
        94 => [0x0c, 0x4200_0010, 0xffff_ffff, immediate(0x12, 8, 0, offset)][random.usize(..4)],
        // A constant address; and a change to the immediate field of some instruction.
        95..98 => immediate(0x0f, 0, 16, (DATA >> 16) as i32),
        98 if random.u8(..4) == 0 => immediate(0x28, 22, a, 4 * target as i32),
        100..103 => immediate(9, base, [base, base, a][random.usize(..3)], displacement - 8),
        // The word after the program shares its last line.
        103 => immediate(0x2b, 22, a, 4 * (length as i32 + 3)),
        _ => NOP,
    }
}

fn disturb(pair: &mut Pair, random: &mut Rng, length: usize, watches_reads: bool) {
    let somewhere = CODE + 4 * random.u32(..length as u32);
    let (value, register, byte) =
        (random.u32(..), REGISTERS[random.usize(1..6)] as usize, random.usize(..40));
    let kind = if random.bool() { AccessKind::Read } else { AccessKind::Write };
    match random.u8(..32) {
        0 => pair.set_traps(vec![somewhere]),
        1..4 => pair.set_traps(Vec::new()),
        4 => pair.both(|_, board| {
            if kind == AccessKind::Write || watches_reads {
                board.ram.watch(kind, 0x2_0000 + byte..0x2_0001 + byte);
                board.scratchpad.watch(kind, 64 + byte..65 + byte);
            } else {
                board.ram.watch(kind, 0x3d8 + byte..0x3d9 + byte);
            }
        }),
        5..8 => pair.both(|_, board| {
            [&mut board.ram, &mut board.scratchpad].into_iter().for_each(|ram| ram.clear_watches())
        }),
        8 => pair.both(|_, board| drop([board.ram.snapshot(), board.scratchpad.snapshot()])),
        9 => pair.both(|cpu, _| cpu.cop0.sr ^= [Cop0::ISOLATE_CACHE, Cop0::GTE_ENABLED][byte % 2]),
        10..13 => pair.both(|cpu, _| cpu.cop0.sr = Cop0::BOOT_VECTORS | Cop0::GTE_ENABLED),
        13..17 => pair.both(|cpu, _| cpu.regs[register] = [value, 0x8000_0000, u32::MAX][byte % 3]),
        17 => pair.both(|_, board| board.cache.flush()),
        18..22 => pair.both(|cpu, _| {
            cpu.regs[16..24].copy_from_slice(&POINTERS);
            cpu.regs[SP as usize] = DATA + 0x40;
        }),
        22 => pair
            .both(|cpu, _| cpu.regs[[16, 17, SP as usize][byte % 3]] = EDGES[value as usize % 9]),
        26 => pair.both(|cpu, _| {
            let mut random = Rng::with_seed(value.into());
            cpu.gte = Gte::from_words(
                &[(); 64].map(|()| random.u32(..) >> (random.u32(..2) * byte as u32 % 32)),
            );
        }),
        23..26 => pair.both(|_, board| board.cache.invalidate(somewhere)),
        _ => pair.both(|cpu, _| {
            // Through KUSEG, a mirror, KSEG1 or KSEG0.
            let somewhere =
                somewhere ^ [0x8000_0000, 0x20_0000, 0x2000_0000].get(byte).unwrap_or(&0);
            cpu.jump(somewhere);
            cpu.regs[31] = somewhere;
        }),
    }
}

#[test]
fn random_programs_match_the_stepper_after_every_burst() {
    const PROGRAMS: u64 = 60;
    let mut stepped = 0.0;
    for seed in 0..PROGRAMS {
        let mut random = Rng::with_seed(seed);
        let length = random.usize(10..400);
        let mut program: Vec<_> =
            (0..length).map(|index| random_instruction(&mut random, length, index)).collect();
        program.extend([NOP, jump(2, 0), NOP]);
        let mut pair = start(&program);
        for _ in 0..2000 {
            pair.burst(random.u64(..1200));
            disturb(&mut pair, &mut random, length, seed % 3 == 0);
        }
        stepped += pair.finish() / PROGRAMS as f64;
    }
    assert!(stepped < 0.7 || !cfg!(target_arch = "x86_64"), "{stepped} of the work was stepped");
}

/// Loops made of the instructions that the prover follows, so that many are idle and many nearly.
#[test]
fn random_loops_match_the_stepper() {
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let length = random.usize(1..9);
        let instruction = |index: usize| {
            let [a, b, c] = [(); 3].map(|()| random.u32(..5));
            let (base, offset) = [(16, 0), (18, 0), (16, 4), (20, 0), (21, 0)][random.usize(..5)];
            match random.u8(..12) {
                0..3 => immediate(random.u32(8..10), a, a, [1, -1, 0x7fff][random.usize(..3)]),
                3 => immediate(random.u32(9..16), a, b, random.i32(-200..200)),
                4..6 => {
                    special([0, 2, 18, 24, 32, 33, 34, 35, 37, 42, 43][random.usize(..11)], a, b, c)
                        | c << 6
                }
                6..8 => immediate([0x23, 0x23, 0x24][random.usize(..3)], base, a, offset),
                8 => immediate([0x2b, 0x2b, 0x29][random.usize(..3)], base.min(20), a, offset),
                9 => {
                    immediate([1, 4, 5, 6, 7][random.usize(..5)], a, b, (length - index) as i32 + 1)
                }
                _ => NOP,
            }
        };
        let mut program: Vec<_> = (0..length).map(instruction).collect();
        program.extend([jump(2, 0), NOP, immediate(9, 7, 7, 1), jump(2, 0), NOP]);
        let mut pair = start(&program);
        let values = [(); 4].map(|()| {
            ([0, 1 << 31][random.usize(..2)] as u32).wrapping_add_signed(random.i32(-300..300))
        });
        pair.both(|cpu, _| cpu.regs[1..5].copy_from_slice(&values));
        (0..4).for_each(|_| pair.burst(random.u64(..9000)));
        let [plain, fast] = pair
            .machines
            .each_ref()
            .map(|(_, board)| (board.ram.read::<8>(0x2_0000), board.scratchpad.read::<4>(64)));
        assert_eq!(plain, fast, "seed {seed}");
    }
}

fn wait(program: &[u32], set_up: impl Fn(&mut [u32; 32])) -> Pair {
    let mut pair = start(program);
    pair.both(|cpu, _| set_up(&mut cpu.regs));
    (0..5).for_each(|_| pair.burst(100_001));
    pair
}

/// The shape of the wait in Sony's `VSync`: a timeout in memory, and a flag that never comes.
#[test]
fn a_wait_that_counts_down_in_memory_is_skipped_and_still_times_out() {
    let (load, store) = (immediate(0x23, 16, 2, 0), immediate(0x2b, 16, 2, 0));
    let count = [load, NOP, immediate(9, 2, 2, -1), store, load, NOP, immediate(4, 2, 3, 5), NOP];
    let poll = [immediate(0x23, 16, 2, 4), NOP, immediate(4, 2, 0, -11), NOP];
    let timed_out = [
        immediate(0x23, 21, 5, 0),
        immediate(0x23, 21, 6, (QUEUE_PORT - CLOCK_PORT) as i32),
        jump(2, 14),
        NOP,
    ];
    let mut pair =
        wait(&[&count[..], &poll, &timed_out].concat(), |regs| regs[3] = -30_000i32 as u32);
    pair.burst(600_000);
    assert_eq!(pair.machines[1].0.regs[6], 1, "it timed out");
    assert!(pair.skipped() > 800_000);
}

#[test]
fn a_loop_that_calls_a_function_to_poll_a_port_is_skipped_until_the_port_changes() {
    let main = [jump(3, 6), immediate(9, 4, 4, 1), immediate(5, 2, 3, -3), NOP, jump(2, 4), NOP];
    let poll = [immediate(0x23, 21, 2, 0), RETURN, NOP];
    let pair = wait(&[&main[..], &poll].concat(), |regs| regs[3] = 25);
    assert_eq!(pair.machines[1].0.regs[2], 25);
    assert!(pair.skipped() > 450_000);
}

#[test]
fn a_loop_that_drains_a_port_is_not_skipped() {
    let pair = wait(&[immediate(0x23, 21, 0, 4), jump(2, 0), NOP], |_| {});
    assert_eq!(pair.skipped(), 0);
}

#[test]
fn calls_that_never_return_do_not_overflow_the_hosts_stack() {
    let mut pair = start(&[jump(3, 0), immediate(9, 2, 2, 1)]);
    pair.burst(2_000_000 + u64::from(MISS_CYCLES));
    assert_eq!(pair.machines[1].0.regs[2], 1_000_000);
}

/// Feeding each sum into the other makes the loop run in generated code, with the port remembered.
#[test]
fn a_polled_port_changes_on_the_same_cycle_in_a_loop_that_cannot_be_skipped() {
    let poll = [
        immediate(0x23, 21, 2, 0),
        special(0x21, 4, 4, 3),
        special(0x26, 3, 3, 4),
        jump(2, 0),
        special(0x21, 3, 3, 2),
    ];
    let pair = wait(&poll, |regs| regs[3] = 1 << 20);
    assert!(pair.finish() < 0.1 || !cfg!(target_arch = "x86_64"));
}

#[test]
fn code_that_a_restore_changes_is_compiled_again() {
    let body = |step| [immediate(9, 2, 2, step), special(0x26, 3, 3, 2), jump(2, 0), NOP];
    let mut pair = start(&body(1));
    let images = pair.machines.each_mut().map(|(_, board)| board.ram.snapshot());
    pair.both(|_, board| board.poke(CODE, &body(5)));
    pair.burst(10_000 + u64::from(MISS_CYCLES));
    pair.machines
        .iter_mut()
        .zip(&images)
        .for_each(|((_, board), image)| board.ram.restore(image).unwrap());
    pair.both(|_, board| board.cache.flush());
    pair.burst(10_000 + u64::from(MISS_CYCLES));
    assert_eq!(pair.machines[1].0.regs[2], 2500 * 6);
    assert!(pair.finish() < 0.1 || !cfg!(target_arch = "x86_64"));
}

/// psx-spx, "Isolation and self-modifying code".
#[test]
fn compiled_code_that_is_overwritten_runs_on_from_the_cache() {
    let body = |step| [immediate(9, 2, 2, step), special(0x26, 3, 3, 2), jump(2, 0), NOP];
    let mut pair = start(&body(1));
    pair.burst(10_000 + u64::from(MISS_CYCLES));
    pair.both(|_, board| board.poke(CODE, &body(5)));
    pair.burst(10_000);
    assert_eq!(pair.machines[1].0.regs[2], 5000);
}

#[test]
fn a_wait_whose_two_halves_share_a_line_of_the_cache_is_skipped() {
    let mut program = vec![NOP; 1028];
    program[..4].copy_from_slice(&[
        special(0x18, 0, 2, 2),
        immediate(9, 4, 4, 1),
        jump(2, 1024),
        NOP,
    ]);
    program[1024..1026].copy_from_slice(&[special(0x12, 5, 0, 0), jump(2, 0)]);
    assert!(wait(&program, |_| {}).skipped() > 450_000);
}

/// The kernel's own list of this process's mappings is the witness.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn generated_code_is_never_writable_and_executable() {
    let count_in_v0 = [immediate(0x09, 2, 2, 1), special(0x26, 3, 3, 2), jump(2, 0), NOP];
    let mut pair = start(&count_in_v0);
    pair.burst(100_000);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!maps.contains(" rwx"), "{maps}");
    assert!(pair.skipped() == 0 && pair.finish() < 0.5, "the loop did not run as generated code");
}
