//! Generated code against the interpreter, which SingleStepTests' vectors hold to the chip.

mod board;

use std::sync::LazyLock;

use fastrand::Rng;
use sameframe_m68000::decode::{Mode, Operation};
use sameframe_m68000::parse::parse;
use sameframe_m68000::{ADDRESS_MASK, Cpu, Exit, Interpreter, SP, Status};
use sameframe_machine::AccessKind;

use crate::{FIRST_RAM_MIRROR, RAM_BYTES, Recompiler, Slice};
use board::{Board, MAPPER, ROM_BYTES};

static INTERPRETER: LazyLock<Interpreter<Board>> = LazyLock::new(Interpreter::new);

const RAM: u32 = 0xFFFF_0000;
const START: u32 = 0x400;
const NOP: u16 = 0x4E71;
const RTS: u16 = 0x4E75;
const RTE: u16 = 0x4E73;

/// The same machine twice: the first is only ever interpreted.
struct Pair {
    sides: [(Cpu, Board); 2],
    recompiler: Recompiler<Board>,
}

impl Pair {
    fn new(rom: &[u8], ram: &[u8]) -> Self {
        let side = || {
            let mut cpu = Cpu::default();
            cpu.set_sr(0x2000);
            (cpu, Board::new(rom, ram))
        };
        Self { sides: [side(), side()], recompiler: Recompiler::default() }
    }

    fn both(&mut self, change: impl Fn(&mut Cpu, &mut Board)) {
        self.sides.iter_mut().for_each(|(cpu, board)| change(cpu, board));
    }

    fn jump(&mut self, pc: u32) {
        self.both(|cpu, board| {
            let memory = if pc & ADDRESS_MASK < FIRST_RAM_MIRROR { &board.rom } else { &board.ram };
            let word = |at: u32| u16::from_be_bytes(memory.read(usize::from(at as u16)));
            cpu.set_pc(pc, [word(pc), word(pc + 2)]);
        });
    }

    /// Runs both until a trap, or for some cycles, and holds them to the same state.
    fn run(&mut self, cycles: u64, case: impl std::fmt::Debug) -> Exit {
        let [(plain, plain_board), (fast, fast_board)] = &mut self.sides;
        let until = plain.clock.now + cycles;
        let mut exits = [Exit::SliceEnded; 2];
        while plain.clock.now < until && exits[0] != Exit::Breakpoint {
            exits[0] = INTERPRETER.run(plain, plain_board, until);
        }
        while fast.clock.now < until && exits[1] != Exit::Breakpoint {
            let slice = Slice { until, look_at: fast.clock.now + 100 };
            exits[1] = self.recompiler.run(&INTERPRETER, fast, fast_board, slice);
        }
        let seen = |board: &Board| (board.log, board.open_bus, board.call_stack.clone());
        assert_eq!((*plain, exits[0]), (*fast, exits[1]), "{case:x?}");
        assert_eq!(seen(plain_board), seen(fast_board), "{case:x?}");
        assert!(plain_board.ram.bytes() == fast_board.ram.bytes(), "RAM differs: {case:x?}");
        exits[0]
    }

    /// The share of the fetches that generated code left out.
    fn compiled_share(&self) -> f64 {
        1.0 - self.sides[1].1.fetches as f64 / self.sides[0].1.fetches as f64
    }
}

fn bytes(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn put(memory: &mut [u8], at: u32, words: &[u16]) {
    memory[usize::from(at as u16)..][..2 * words.len()].copy_from_slice(&bytes(words));
}

/// A ROM of noise, whose every vector leads to `handler`.
fn rom(random: &mut Rng, handler: u32) -> Vec<u8> {
    let mut rom = vec![0; ROM_BYTES];
    random.fill(&mut rom);
    (0..0x100).step_by(4).for_each(|at| put(&mut rom, at, &[0, handler as u16]));
    rom
}

fn data(random: &mut Rng) -> u32 {
    const EDGES: [u32; 9] = [0, 1, 0x7F, 0x80, 0x7FFF, 0x8000, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];
    match random.u8(..4) {
        0 => EDGES[random.usize(..EDGES.len())],
        1 => random.u32(..) & 0xFFFF_003E,
        2 => random.u32(..70),
        _ => random.u32(..),
    }
}

/// Mostly even and in memory, and often near the end of a page or a bank.
fn address(random: &mut Rng) -> u32 {
    let near = 2 * random.u32(..8);
    match random.u8(..32) {
        0 => random.u32(..),
        1 => RAM | random.u32(..0x1_0000),
        2 => 0xC0_0000 + near,
        3 => ROM_BYTES as u32 - near,
        4..8 => 0u32.wrapping_sub((random.u32(..3) << 10) + near),
        8..14 => random.u32(..) & 0xFF00_FFFE,
        _ => random.u32(..) & !1 | FIRST_RAM_MIRROR,
    }
}

fn scramble(pair: &mut Pair, random: &mut Rng) {
    let registers: [u32; 16] =
        std::array::from_fn(|index| if index < 8 { data(random) } else { address(random) });
    let (sr, stack) = (0x2000 | random.u16(..0x20), RAM | random.u32(0xF000..0xFF00) & !1);
    pair.both(|cpu, _| {
        cpu.set_sr(sr);
        cpu.registers = registers;
        cpu.registers[SP] = stack;
    });
}

/// An opcode with extension words that mostly keep it in memory. `None` if it is illegal.
fn with_extensions(opcode: u16, random: &mut Rng) -> Option<Vec<u16>> {
    let mut word = || match random.u8(..8) {
        0 => random.u16(..),
        1 | 2 => 0xFFFF,
        3 => 0,
        4 => random.u16(..0x40) & !1,
        _ => random.u16(..) & !1,
    };
    let mut words = vec![opcode, word(), word(), word(), word()];
    words.truncate(usize::from(parse(0, &bytes(&words))?.length) / 2);
    Some(words)
}

#[test]
fn every_opcode_matches_the_interpreter() {
    const HANDLER: u32 = 0x200;
    let mut random = Rng::with_seed(1);
    let mut ram = vec![0; RAM_BYTES];
    random.fill(&mut ram);
    // Opcodes that differ only in their two register fields take turns, but for mode 7 and `a7`.
    let opcodes: Vec<_> = (0..=u16::MAX)
        .filter(|opcode| random.u8(..8) == 0 || opcode & 0o70 == 0o70 && opcode & 0o6000 == 0)
        .chain(0x4E50..0x4E80)
        .collect();
    for group in opcodes.chunks(250) {
        let (mut rom, mut starts) = (rom(&mut random, HANDLER), Vec::new());
        put(&mut rom, HANDLER, &[0x60FE]);
        for (&opcode, start) in group.iter().zip((START..).step_by(0x20)) {
            if let Some(words) = with_extensions(opcode, &mut random) {
                put(&mut rom, start, &[&words[..], &[0x60FE]].concat());
                starts.push((start, words));
            }
        }
        let mut pair = Pair::new(&rom, &ram);
        for (start, words) in starts {
            // The block is compiled on the sixteenth arrival.
            for round in 0..24 {
                scramble(&mut pair, &mut random);
                pair.jump(start);
                pair.run(if round < 15 { 1 } else { 200 }, (&words, round));
            }
        }
    }
}

/// Any instruction that goes on to the next.
fn plain_instruction(random: &mut Rng) -> Vec<u16> {
    use Operation::*;
    loop {
        // Half have only registers as operands, so that there are flags which nothing reads.
        let opcode = random.u16(..) & if random.bool() { !0o70 } else { !0 };
        let Some(words) = with_extensions(opcode, random) else { continue };
        let parsed = parse(0, &bytes(&words)).unwrap();
        let jumps =
            matches!(parsed.operation, Bcc(_) | Dbcc(_) | Bsr | Jmp | Jsr | Rts | Rtr | Rte);
        let spoils_pointer = matches!(parsed.target.mode, Mode::Address(_) | Mode::RegisterList);
        let is_rare = spoils_pointer || parsed.target.mode == Mode::Sr || parsed.operation == Chk;
        if !jumps && parsed.operation != Stop && (!is_rare || random.u8(..8) == 0) {
            return words;
        }
    }
}

/// Routines of `0x100` bytes from `base`, which branch within themselves and call later ones.
fn program(random: &mut Rng, memory: &mut [u8], base: u32, routines: u32) {
    for routine in 0..routines {
        let mut words = Vec::new();
        while words.len() < 0x60 && random.u8(..30) != 0 {
            let (here, condition) = (2 * words.len() as u16, random.u16(2..16) << 8);
            let callee = (base + 0x100 * random.u32(routine + 1..=routines)).to_be_bytes();
            let callee = [[callee[0], callee[1]], [callee[2], callee[3]]].map(u16::from_be_bytes);
            let next = plain_instruction(random);
            let (length, patched) = (2 * next.len() as u16, base as u16 + random.u16(..0x180) * 2);
            words.extend(match random.u8(..40) {
                0..8 => vec![0x6000 | condition | length],
                8 => vec![0x6000 | condition, length + 2],
                9 => vec![0x6000 | condition, 0u16.wrapping_sub(here + 2)],
                10 | 11 => vec![0x7603, NOP, 0x50CB | condition & 0x1700, 0xFFFC],
                12 => vec![0x7605, next[0] & 0x0E07 | 0xD040, 0x51CB, 0xFFFC],
                13 | 14 => vec![
                    0x6100,
                    callee[1].wrapping_sub(base as u16 + 0x100 * routine as u16 + here + 2),
                ],
                // lea, and jsr (a1)
                15 => vec![0x43F9, callee[0], callee[1], 0x4E91],
                // Drops its return address.
                16 if routine > 0 => vec![0x6000 | condition | 4, 0x588F, RTS],
                17 if random.u8(..8) == 0 => vec![0x33C0, (MAPPER >> 16) as u16, MAPPER as u16],
                18 if random.u8(..4) == 0 => vec![0x33FC, NOP, 0xFF, patched],
                19 => vec![0x40C1, 0x44C2],
                _ => Vec::new(),
            });
            words.extend(next);
        }
        words.push(RTS);
        put(memory, base + 0x100 * routine, &words);
    }
    put(memory, base + 0x100 * routines, &[RTS]);
}

fn disturb(pair: &mut Pair, random: &mut Rng, base: u32) {
    let (at, offset) = (base + 2 * random.u32(..0x200), random.usize(..RAM_BYTES));
    match random.u8(..40) {
        0..4 => {
            let level = random.u8(1..8);
            pair.both(|_, board| board.level = level);
        }
        4 => {
            pair.both(|_, board| board.traps = vec![at & ADDRESS_MASK]);
            pair.recompiler.forget(at);
        }
        5 => pair.both(|_, board| _ = board.ram.snapshot()),
        6 | 7 => pair.both(|_, board| board.ram.watch(AccessKind::Write, offset..offset + 300)),
        8 if base & 0x1000 != 0 => pair.both(|_, board| {
            board.watches_reads = true;
            board.ram.watch(AccessKind::Read, offset..offset + 300);
            board.rom.watch(AccessKind::Read, offset..offset + 300);
        }),
        _ => {}
    }
}

#[test]
fn random_programs_match_the_interpreter_after_every_burst() {
    const HANDLER: u32 = 0x200;
    const INTERRUPT: u32 = 0x280;
    let (seeds, mut share) = (0..240, 0.0);
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let (mut rom, mut ram) = (rom(&mut random, HANDLER), vec![0; RAM_BYTES]);
        random.fill(&mut ram);
        put(&mut rom, HANDLER, &[0x60FE]);
        (0x64..0x80).step_by(4).for_each(|at| put(&mut rom, at, &[0, INTERRUPT as u16]));
        put(&mut rom, INTERRUPT, &[0x5287, RTE]);
        // The third lies across the place where the ROM can be cut off.
        let base = [START, 0x1000, 0x7E00, RAM | 0x2000, RAM | 0x1000][seed as usize % 5];
        program(&mut random, if base < RAM { &mut rom } else { &mut ram }, base, 6);
        // jsr, and round again
        put(&mut rom, 0x300, &[0x4EB9, (base >> 16) as u16, base as u16, 0x60F8]);
        let mut pair = Pair::new(&rom, &ram);
        pair.jump(HANDLER);
        for burst in 0..300 {
            let cpu = pair.sides[0].0;
            if cpu.pc.wrapping_sub(base) > 0x700 || cpu.status != Status::Running || burst % 8 == 0
            {
                scramble(&mut pair, &mut random);
                pair.jump(if random.bool() { 0x300 } else { base + 0x100 * random.u32(..6) });
            }
            disturb(&mut pair, &mut random, base);
            if pair.run(random.u64(1..1500), (seed, burst)) == Exit::Breakpoint {
                pair.both(|cpu, board| _ = INTERPRETER.step(cpu, board));
            }
        }
        share += pair.compiled_share() / seeds.end as f64;
    }
    assert!(share > 0.5, "only {share} of the programs ran as generated code");
}

#[test]
fn calls_that_never_return_do_not_overflow_the_hosts_stack() {
    // bsr to itself; and bsr to a routine that drops its return address and jumps back.
    for words in [&[0x61FE][..], &[0x6102, NOP, 0x588F, 0x60F8]] {
        let mut rom = vec![0; ROM_BYTES];
        put(&mut rom, START, words);
        let mut pair = Pair::new(&rom, &[]);
        pair.jump(START);
        pair.run(1_000_000, words);
    }
}

#[test]
fn a_store_to_the_next_instruction_is_hidden_by_the_queue() {
    let (mut ram, code) = (vec![0; RAM_BYTES], RAM | 0x8000);
    // eor.w d1,(next).w, then addq.w #1,d0 or its opposite, and round again
    put(&mut ram, code, &[0xB378, 0x8004, 0x5240, 0x60F8]);
    let mut pair = Pair::new(&[], &ram);
    pair.jump(code);
    for mask in [0, 0x100, 0, 0x100] {
        pair.both(|cpu, _| cpu.registers[1] = mask);
        pair.run(20_000, mask);
    }
    assert!(pair.compiled_share() > 0.1);
}
