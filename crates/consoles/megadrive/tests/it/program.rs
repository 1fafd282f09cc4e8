//! Builds ROMs from the few 68000 instructions that the tests need.

use sameframe_machine::{Address, Machine, Stop};
use sameframe_megadrive::{MegaDrive, Options};

pub const DATA: Address = 0xC0_0000;
pub const CONTROL: Address = 0xC0_0004;
pub const RESULTS: Address = 0xFF_0000;

pub const RTE: u16 = 0x4E73;
pub const RTS: u16 = 0x4E75;
pub const HORIZONTAL_VECTOR: usize = 28;
pub const VERTICAL_VECTOR: usize = 30;

// Commands, with the address left out.
pub const VRAM_READ: u32 = 0;
pub const VRAM: u32 = 0x4000_0000;
pub const CRAM: u32 = 0xC000_0000;
pub const VSRAM: u32 = 0x4000_0010;
pub const DMA: u32 = 0x80;

// Where `Program::with_video` puts the VDP's tables.
pub const PLANE_A: u32 = 0xC000;
pub const WINDOW: u32 = 0xD000;
pub const PLANE_B: u32 = 0xE000;
pub const SPRITES: u32 = 0xF800;
pub const SCROLL: u32 = 0xFC00;

pub struct Program {
    pub rom: Vec<u8>,
    pub here: Address,
    results: u32,
}

impl Program {
    pub fn new() -> Self {
        Self::of_size(0x1_0000)
    }

    pub fn of_size(size: usize) -> Self {
        let mut program = Self { rom: vec![0; size], here: 0x200, results: 0 };
        program.place(0, &[0, 0xFF, 0xF0, 0, 0, 0, 2, 0]).place(0x100, b"SEGA MEGA DRIVE ");
        program
    }

    /// 40 cells, planes of 64 by 32, an increment of 2, and the display still off.
    pub fn with_video() -> Self {
        let mut program = Self::new();
        program.registers(&[
            0x0004, 0x0114, 0x0230, 0x0334, 0x0407, 0x057C, 0x0C81, 0x0D3F, 0x0F02, 0x1001,
        ]);
        program
    }

    pub fn place(&mut self, at: usize, bytes: &[u8]) -> &mut Self {
        self.rom[at..at + bytes.len()].copy_from_slice(bytes);
        self
    }

    pub fn words(&mut self, words: &[u16]) -> &mut Self {
        let at = self.here as usize;
        self.here += words.len() as u32 * 2;
        self.place(at, &words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>())
    }

    pub fn long(&mut self, value: u32) -> &mut Self {
        self.words(&[(value >> 16) as u16, value as u16])
    }

    /// `move.b #value,at`
    pub fn set_byte(&mut self, at: Address, value: u8) -> &mut Self {
        self.words(&[0x13FC, value.into()]).long(at)
    }

    /// `move.w #value,at`
    pub fn set_word(&mut self, at: Address, value: u16) -> &mut Self {
        self.words(&[0x33FC, value]).long(at)
    }

    /// `move.l #value,at`
    pub fn set_long(&mut self, at: Address, value: u32) -> &mut Self {
        self.words(&[0x23FC]).long(value).long(at)
    }

    /// `addq.w #1,at`
    pub fn count(&mut self, at: Address) -> &mut Self {
        self.words(&[0x5279]).long(at)
    }

    fn record(&mut self, opcode: u16, from: Address, offset: u32) -> &mut Self {
        self.results += 1;
        let to = RESULTS + (self.results - 1) * 2 + offset;
        self.words(&[opcode]).long(from).long(to)
    }

    /// Reads a byte into the next of the words that [`Program::results`] returns.
    pub fn record_byte(&mut self, from: Address) -> &mut Self {
        self.record(0x13F9, from, 1)
    }

    pub fn record_word(&mut self, from: Address) -> &mut Self {
        self.record(0x33F9, from, 0)
    }

    /// `btst #bit,at`, again and again until the bit is as wanted.
    pub fn wait_for_bit(&mut self, at: Address, bit: u16, set: bool) -> &mut Self {
        self.words(&[0x0839, bit]).long(at).words(&[if set { 0x67F6 } else { 0x66F6 }])
    }

    /// Spends about ten cycles a round.
    pub fn delay(&mut self, rounds: u16) -> &mut Self {
        self.words(&[0x3E3C, rounds, 0x51CF, 0xFFFE])
    }

    /// `jmp at`
    pub fn jump(&mut self, at: Address) -> &mut Self {
        self.words(&[0x4EF9]).long(at)
    }

    /// `move #$2000,sr`
    pub fn allow_interrupts(&mut self) -> &mut Self {
        self.words(&[0x46FC, 0x2000])
    }

    /// `bra.s *`
    pub fn stay(&mut self) -> &mut Self {
        self.words(&[0x60FE])
    }

    /// Points an exception vector at the next instruction.
    pub fn handler(&mut self, vector: usize) -> &mut Self {
        let here = self.here;
        self.place(vector * 4, &here.to_be_bytes())
    }

    /// Each is a VDP register's number and its value.
    pub fn registers(&mut self, settings: &[u16]) -> &mut Self {
        settings.iter().fold(self, |program, setting| program.set_word(CONTROL, 0x8000 | setting))
    }

    pub fn command(&mut self, command: u32, at: u32) -> &mut Self {
        self.set_long(CONTROL, command | (at & 0x3FFF) << 16 | at >> 14)
    }

    pub fn upload(&mut self, command: u32, at: u32, words: &[u16]) -> &mut Self {
        words.iter().fold(self.command(command, at), |program, &word| program.set_word(DATA, word))
    }

    /// Sets the length and source registers; `source` is as they hold it, with the mode on top.
    pub fn prepare_dma(&mut self, length: u16, source: u32) -> &mut Self {
        let bytes = [&length.to_le_bytes()[..], &source.to_le_bytes()[..3]].concat();
        (0x13..).zip(bytes).fold(self, |program, (number, byte)| {
            program.registers(&[u16::from_be_bytes([number, byte])])
        })
    }

    pub fn take_z80_bus(&mut self) -> &mut Self {
        self.set_word(0xA1_1100, 0x100).set_word(0xA1_1200, 0x100).wait_for_bit(0xA1_1100, 0, false)
    }

    /// Loads a Z80 program and lets it run, with its window on the 32 KiB that hold `window`.
    pub fn start_z80(&mut self, code: &[u8], window: Address) -> &mut Self {
        self.take_z80_bus();
        (15..24).for_each(|bit| _ = self.set_byte(0xA0_6000, (window >> bit & 1) as u8));
        (0xA0_0000..).zip(code).for_each(|(at, &byte)| _ = self.set_byte(at, byte));
        self.set_word(0xA1_1100, 0)
    }

    pub fn machine_with(&self, options: &Options) -> MegaDrive {
        MegaDrive::new(&self.rom, options).unwrap()
    }

    pub fn machine(&self) -> MegaDrive {
        self.machine_with(&Options::default())
    }

    /// Runs `machine` to the end of what has been written, and returns what it recorded.
    pub fn results_on(&self, machine: &mut MegaDrive) -> Vec<u16> {
        run_to(machine, self.here);
        (0..self.results).map(|index| word(machine, RESULTS + index * 2)).collect()
    }

    pub fn results(&self) -> Vec<u16> {
        self.results_on(&mut self.machine())
    }
}

pub fn word(machine: &dyn Machine, at: Address) -> u16 {
    let mut bytes = [0; 2];
    machine.peek(at, &mut bytes).unwrap();
    u16::from_be_bytes(bytes)
}

/// Returns the moment at which the instruction at `at` is next.
pub fn run_to(machine: &mut dyn Machine, at: Address) -> u64 {
    let limit = machine.now() + 10_000_000;
    machine.add_trap(at);
    while machine.run(limit, false) == Stop::Paused && machine.now() < limit {}
    machine.remove_trap(at);
    assert_eq!(machine.pc(), at);
    machine.now()
}

pub fn run_frames(machine: &mut dyn Machine, frames: u64) {
    let (end, limit) = (machine.vsyncs() + frames, machine.now() + (frames + 30) * 160_000);
    while machine.vsyncs() < end {
        assert!(machine.run(limit, false) == Stop::Paused && machine.now() < limit);
    }
}
