//! Seeded random programs on both engines. The expected values are the interpreter's, which the
//! SingleStepTests cases check.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use sameframe_machine::{AccessKind, Ram};
use sameframe_z80::internals::decode;
use sameframe_z80::{Bus, Register, Z80};

use crate::{Host, RAM_BYTES, Recompiler, WINDOW_BYTES};

/// Its value changes every [`TIMER_PERIOD`] cycles, and with each write to it.
const TIMER: u16 = 0x4000;
const TIMER_PERIOD: u64 = 700;
const SLOW_MEMORY: u16 = 0x8000;
/// A write to slow memory chooses which part of this shows there. An odd choice is logged when read.
static ROM: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..WINDOW_BYTES + 256).map(|at| (at ^ at >> 7) as u8).collect());

/// RAM, its mirror, a timer, and memory with wait states.
struct Board {
    ram: Ram,
    clock: u64,
    pc: u16,
    latch: u8,
    bank: u8,
    window_reads: u64,
    /// The clock, instruction, address and value of each access that is slow or watched.
    log: Vec<(u64, u16, u16, u8)>,
    interpreted_cycles: u64,
}

impl Board {
    fn new(image: &[u8]) -> Self {
        let mut ram = Ram::new(RAM_BYTES);
        ram.unwatched_mut(0..image.len()).copy_from_slice(image);
        Self {
            ram,
            clock: 0,
            pc: 0,
            latch: 0,
            bank: 0,
            window_reads: 0,
            log: Vec::new(),
            interpreted_cycles: 0,
        }
    }

    fn note(&mut self, address: u16, value: u8) {
        self.log.push((self.clock, self.pc, address, value));
    }
}

impl Bus for Board {
    fn fetch(&mut self, address: u16) -> u8 {
        // Outside RAM is `RST 0`, so that a program which strays comes back.
        self.ram.bytes().get(usize::from(address)).copied().unwrap_or(0xC7)
    }

    fn read(&mut self, address: u16) -> u8 {
        let offset = usize::from(address);
        if offset < RAM_BYTES && self.ram.is_watched::<1>(AccessKind::Read, offset) {
            self.note(address, 0);
        }
        self.poll(address).0
    }

    fn write(&mut self, address: u16, value: u8) {
        if self.posted_ports().contains(&address) {
            self.write_posted(address, value, self.clock);
        } else if address >= TIMER {
            self.bank = value;
            self.clock += 3;
            self.note(address, value);
        } else if self.ram.write(usize::from(address) % RAM_BYTES, [value]).is_some() {
            self.note(address, value);
        }
    }

    fn input(&mut self, port: u16) -> u8 {
        port as u8
    }

    fn output(&mut self, port: u16, value: u8) {
        self.note(port, value);
    }
}

// SAFETY: the RAM is never replaced.
unsafe impl Host for Board {
    const WINDOW_WAIT: u64 = 3;

    fn clock(&self) -> u64 {
        self.clock
    }

    fn set_position(&mut self, clock: u64, pc: u16) {
        (self.clock, self.pc) = (clock, pc);
    }

    fn ram(&mut self) -> &mut Ram {
        &mut self.ram
    }

    fn poll(&mut self, address: u16) -> (u8, u64) {
        let ticks = self.clock / TIMER_PERIOD;
        match address {
            ..TIMER => (self.ram.bytes()[usize::from(address) % RAM_BYTES], 0),
            TIMER..SLOW_MEMORY => {
                (ticks as u8 ^ self.latch ^ address as u8, (ticks + 1) * TIMER_PERIOD)
            }
            _ => {
                if self.window().is_none() {
                    self.note(address, 0);
                }
                self.clock += Self::WINDOW_WAIT;
                self.window_reads += 1;
                (ROM[usize::from(address - SLOW_MEMORY) + usize::from(self.bank)], 0)
            }
        }
    }

    fn window(&self) -> Option<&[u8; WINDOW_BYTES]> {
        ROM[self.bank.into()..].first_chunk().filter(|_| self.bank.is_multiple_of(2))
    }

    fn count_window_reads(&mut self, reads: u64) {
        self.window_reads += reads;
    }

    fn posted_ports(&self) -> Range<u16> {
        TIMER..SLOW_MEMORY
    }

    fn write_posted(&mut self, address: u16, value: u8, clock: u64) {
        self.latch ^= value;
        self.log.push((clock, 0, address, value));
    }

    fn interpret(&mut self, z80: &mut Z80, end: u64) {
        while self.clock < end {
            self.pc = z80.pc();
            let cycles = u64::from(z80.step(self));
            self.clock += cycles;
            self.interpreted_cycles += cycles;
        }
    }
}

/// A machine on each engine: the interpreter first.
struct Pair {
    machines: [(Z80, Board); 2],
    recompiler: Recompiler,
    skipped: u64,
}

impl Pair {
    fn new(image: &[u8]) -> Self {
        let machines = [(); 2].map(|_| (Z80::default(), Board::new(image)));
        Self { machines, recompiler: Recompiler::default(), skipped: 0 }
    }

    fn on_both(&mut self, change: impl Fn(&mut Z80, &mut Board)) {
        self.machines.iter_mut().for_each(|(z80, board)| change(z80, board));
    }

    /// Gives the pairs values that point at each kind of memory.
    fn scramble(&mut self, rng: &mut Rng) {
        for (_, register) in Register::NAMED {
            let value = match register {
                Register::Pc => 0,
                Register::B | Register::D | Register::H => random_address(rng) >> 8,
                Register::Ix | Register::Iy | Register::Sp => random_address(rng),
                _ if rng.u8(..4) == 0 => [0, 1, 0x0F, 0x7F, 0x80, 0xFF][rng.usize(..6)],
                _ => rng.u16(..),
            };
            self.on_both(|z80, _| z80.set(register, value));
        }
    }

    /// One length in eight is run only while interrupts are disabled.
    fn run_and_compare(&mut self, cycles: u64, case: &dyn std::fmt::Debug) {
        let [(expected, plain), (z80, board)] = &mut self.machines;
        let end = plain.clock + cycles;
        if cycles % 8 == 7 {
            while plain.clock < end && expected.get(Register::Iff1) == 0 {
                plain.interpret(expected, plain.clock + 1);
            }
            self.recompiler.run_while_disabled(z80, board, end);
        } else {
            plain.interpret(expected, end);
            self.skipped += self.recompiler.run(z80, board, end);
        }
        assert_eq!(
            (&*z80, board.clock, &board.log),
            (&*expected, plain.clock, &plain.log),
            "{case:x?}"
        );
        assert_eq!(board.window_reads, plain.window_reads, "{case:x?}");
        assert!(board.ram.bytes() == plain.ram.bytes(), "{case:x?}");
        self.on_both(|_, board| board.log.clear());
    }
}

fn random_address(rng: &mut Rng) -> u16 {
    match rng.u8(..12) {
        0 => rng.u16(..),
        1 => TIMER + rng.u16(..2),
        2 => [0x1FFF, 0x2000, 0x2001, 0xFFFF, 0x07FF][rng.usize(..5)],
        _ => rng.u16(0x400..0x2000),
    }
}

/// Instructions of every kind, among wait loops, delay loops and stores into the program itself.
fn random_program(rng: &mut Rng) -> Vec<u8> {
    const LENGTH: u16 = 120;
    let (mut code, mut starts) = (Vec::new(), Vec::new());
    while code.len() < LENGTH.into() {
        starts.push(code.len() as u16);
        let [low, high] = random_address(rng).to_le_bytes();
        let earlier = starts[rng.usize(..starts.len())] as u8;
        let (condition, byte) = (rng.u8(..8) << 3, rng.u8(..));
        match rng.u8(..24) {
            0 => code.extend([0x06, byte % 20, 0x10, 0xFE]),
            // ld a,(timer); an operation; jr cc,back
            1 => {
                code.extend([0x3A, 0, 0x40, 0xC6 | byte & 0x38, low, 0x20 | condition & 0x18, 0xF9])
            }
            2 => code.extend([0x32, rng.u8(..LENGTH as u8), 0]),
            3 => code.extend([0xC2 | condition, earlier, 0]),
            4 => code.extend([0xC4 | condition, earlier, 0]),
            6 => code.push([0xF3, 0xFB][usize::from(byte % 2)]),
            5 => code.extend([0x01 | byte & 0x30, low, high]),
            _ => {
                let prefix =
                    PREFIXES[rng.usize(..2 * PREFIXES.len()).saturating_sub(PREFIXES.len())];
                let bytes = [prefix, &[byte, low, high]].concat();
                let decoded = decode(0, &bytes).filter(|it| !matches!(it.mnemonic, "halt" | "rst"));
                code.extend(&bytes[..decoded.map_or(0, |it| it.length.into())]);
            }
        }
    }
    code.resize(0x400, 0xC7);
    code
}

const PREFIXES: [&[u8]; 7] =
    [&[], &[0xCB], &[0xED], &[0xDD], &[0xFD], &[0xDD, 0xCB, 0x05], &[0xFD, 0xCB, 0xF0]];

#[test]
fn every_opcode_agrees_with_the_interpreter() {
    let (mut rng, mut pair) = (Rng::with_seed(1), Pair::new(&[]));
    for (prefix, opcode) in PREFIXES.iter().flat_map(|it| (0..=255).map(move |opcode| (it, opcode)))
    {
        let code = [prefix, &[opcode][..], &random_address(&mut rng).to_le_bytes()].concat();
        for round in 0..24 {
            // With two rounds to get hot, the later half runs with its bytes as volatile.
            if round % 12 == 0
                && let Some(blocks) = pair.recompiler.blocks.forget_all()
            {
                blocks[..8].fill(round > 0);
            }
            pair.on_both(|z80, board| {
                z80.reset();
                board.ram.unwatched_mut(0..code.len()).copy_from_slice(&code);
                board.ram.take_stale_code();
            });
            pair.scramble(&mut rng);
            pair.run_and_compare(1, &code);
        }
    }
    let board = &pair.machines[1].1;
    assert!(board.interpreted_cycles < board.clock / 3, "most must have been generated code");
}

#[test]
fn random_programs_agree_under_interrupts_watches_restores_and_changes_to_themselves() {
    let (mut interpreted, mut total, mut skipped) = (0, 0, 0);
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut pair = Pair::new(&random_program(&mut rng));
        let start = pair.machines[0].1.ram.snapshot();
        for burst in 0..120 {
            let at = usize::from(random_address(&mut rng)) % RAM_BYTES;
            let (choice, byte) = (rng.u8(..60), rng.u8(..));
            pair.on_both(|z80, board| match choice {
                0 => board.ram.watch(AccessKind::Read, at..at + 200),
                1..4 => board.ram.watch(AccessKind::Write, at..at + 200),
                4..12 => board.ram.clear_watches(),
                12..16 => board.ram.restore(&start).unwrap(),
                16 => _ = board.ram.snapshot(),
                17 => board.ram.unwatched_mut(at % 120..at % 120 + 1)[0] = byte,
                18..24 if z80.accepts_interrupt() => {
                    board.pc = z80.pc();
                    board.clock += u64::from(z80.interrupt(board));
                }
                _ => {}
            });
            if choice >= 45 {
                pair.scramble(&mut rng);
            }
            let longest = if rng.bool() { 40 } else { 2500 };
            pair.run_and_compare(rng.u64(1..longest), &(seed, burst));
        }
        let board = &pair.machines[1].1;
        interpreted += board.interpreted_cycles;
        total += board.clock;
        skipped += pair.skipped;
    }
    assert!(interpreted < total / 2 && skipped > total / 50, "{interpreted}, {skipped} of {total}");
}

/// As Sonic 3's sample player does: `inc a; ld (operand),a; ld b,operand; jr back`.
#[test]
fn code_that_keeps_changing_its_own_operand_stays_compiled() {
    let mut pair = Pair::new(&[0x3C, 0x32, 5, 0, 0x06, 0, 0x18, 0xF8]);
    pair.run_and_compare(100_000, &"");
    assert!(pair.machines[1].1.interpreted_cycles < 1000);
}

/// `xor $08; ld (opcode),a; inc b or inc c; jr back`, after `ld a,$04`.
#[test]
fn code_that_switches_between_two_opcodes_stays_compiled() {
    let mut pair = Pair::new(&[0x3E, 0x04, 0xEE, 0x08, 0x32, 7, 0, 0x04, 0x18, 0xF8]);
    pair.run_and_compare(100_000, &"");
    assert!(pair.machines[1].1.interpreted_cycles < 1000);
}
