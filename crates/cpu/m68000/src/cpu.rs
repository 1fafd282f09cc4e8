//! The 68000's registers and prefetch queue, as plain data.

use serde::{Deserialize, Serialize};

use crate::bus::{Bus, Clock};
use crate::execute;

/// Index of `a0` in [`Cpu::registers`].
pub const A0: usize = 8;
/// Index of the active stack pointer in [`Cpu::registers`].
pub const SP: usize = 15;

/// The names of [`Cpu::registers`].
pub const REGISTER_NAMES: [&str; 16] = [
    "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
];

/// Whether the CPU is executing instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    /// It is.
    #[default]
    Running,
    /// It ran `STOP` and waits for an interrupt.
    Stopped,
    /// It met an address error while taking one. Only a reset wakes it.
    Halted,
}

/// The condition codes, a byte each so that setting one never has to read the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Flags {
    pub carry: bool,
    pub overflow: bool,
    pub zero: bool,
    pub negative: bool,
    pub extend: bool,
}

impl Flags {
    pub fn bits(self) -> u16 {
        u16::from(self.carry)
            | u16::from(self.overflow) << 1
            | u16::from(self.zero) << 2
            | u16::from(self.negative) << 3
            | u16::from(self.extend) << 4
    }

    pub fn from_bits(bits: u16) -> Self {
        let bit = |n: u16| bits >> n & 1 != 0;
        Flags { carry: bit(0), overflow: bit(1), zero: bit(2), negative: bit(3), extend: bit(4) }
    }

    /// Evaluates the four-bit condition field of `Bcc`, `DBcc` and `Scc`.
    #[inline(always)]
    pub fn hold(&self, condition: u8) -> bool {
        let even_condition = match condition >> 1 & 7 {
            0 => true,
            1 => !self.carry & !self.zero,
            2 => !self.carry,
            3 => !self.zero,
            4 => !self.overflow,
            5 => !self.negative,
            6 => self.negative == self.overflow,
            _ => !self.zero & (self.negative == self.overflow),
        };
        even_condition != (condition & 1 != 0)
    }
}

/// The whole state of a 68000 between two instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cpu {
    /// `d0`-`d7`, then `a0`-`a7`; `a7` is the stack pointer of the current mode.
    pub registers: [u32; 16],
    /// The time.
    pub clock: Clock,
    /// Instructions begun since power-on.
    pub instructions: u64,
    /// The address of the last word taken from the queue; between instructions, that of `opcode`.
    pub pc: u32,
    pub last_pc: u32,
    /// The opcode at `last_pc`, which an address error pushes.
    pub running_opcode: u16,
    /// The front of the prefetch queue.
    pub opcode: u16,
    /// The back of the prefetch queue: the word at `pc + 2`.
    pub next_word: u16,
    pub flags: Flags,
    pub interrupt_mask: u8,
    pub supervisor: bool,
    pub tracing: bool,
    pub trace_pending: bool,
    /// Level 7 cannot be masked, so it is taken once for each time it is raised.
    pub level_7_taken: bool,
    pub inactive_sp: u32,
    pub status: Status,
}

impl Cpu {
    /// Takes the reset exception: loads the stack pointer and program counter from addresses 0 and 4.
    pub fn reset<B: Bus>(&mut self, bus: &mut B) {
        execute::reset(self, bus);
    }

    /// The address of the next instruction.
    #[inline(always)]
    pub fn pc(&self) -> u32 {
        self.pc
    }

    /// The address of the instruction that was last begun.
    #[inline(always)]
    pub fn last_pc(&self) -> u32 {
        self.last_pc
    }

    /// Continues at `pc`, which holds `words`, without a bus cycle. Wakes a stopped CPU.
    pub fn set_pc(&mut self, pc: u32, words: [u16; 2]) {
        self.pc = pc;
        [self.opcode, self.next_word] = words;
        self.status = Status::Running;
    }

    /// The status register.
    pub fn sr(&self) -> u16 {
        u16::from(self.tracing) << 15
            | u16::from(self.supervisor) << 13
            | u16::from(self.interrupt_mask) << 8
            | self.flags.bits()
    }

    /// Sets the status register, switching stacks if the mode changes.
    pub fn set_sr(&mut self, sr: u16) {
        self.flags = Flags::from_bits(sr);
        self.interrupt_mask = (sr >> 8 & 7) as u8;
        self.tracing = sr & 0x8000 != 0;
        let supervisor = sr & 0x2000 != 0;
        if supervisor != self.supervisor {
            self.supervisor = supervisor;
            std::mem::swap(&mut self.registers[SP], &mut self.inactive_sp);
        }
        // The run loop looks at interrupts and tracing only as a slice begins.
        self.clock.end_slice();
    }

    /// The user stack pointer.
    pub fn usp(&self) -> u32 {
        if self.supervisor { self.inactive_sp } else { self.registers[SP] }
    }

    /// The supervisor stack pointer.
    pub fn ssp(&self) -> u32 {
        if self.supervisor { self.registers[SP] } else { self.inactive_sp }
    }

    /// Sets the user stack pointer.
    pub fn set_usp(&mut self, value: u32) {
        *if self.supervisor { &mut self.inactive_sp } else { &mut self.registers[SP] } = value;
    }

    /// Sets the supervisor stack pointer.
    pub fn set_ssp(&mut self, value: u32) {
        *if self.supervisor { &mut self.registers[SP] } else { &mut self.inactive_sp } = value;
    }

    /// Whether the CPU is running, stopped or halted.
    pub fn status(&self) -> Status {
        self.status
    }
}
