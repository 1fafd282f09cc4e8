//! The R5900, the core of the PlayStation 2's Emotion Engine, with its multimedia
//! instructions, its FPU and VU0 in macro mode.
//!
//! It follows Sony's EE Core and VU manuals, and ps2autotests' console logs where they differ.
//! Left out: timing, caches, the TLB, interrupts and VU0 microprograms. Exceptions are not
//! delivered to a vector; [`Cpu::step`] hands them to its caller, which stands in for the kernel.

mod cop0;
mod fpu;
mod integer;
pub mod internals;
mod memory;
mod mmi;
mod multiply;
pub mod registers;
pub mod vectors;
pub(crate) mod vu0;

use serde::{Deserialize, Serialize};

use crate::word::Word;

/// What the core is wired to. Addresses are virtual, and no access crosses a 16-byte boundary.
pub trait Bus {
    /// Why an access failed.
    type Error;

    /// Reads an instruction.
    fn fetch(&mut self, address: u32) -> Result<u32, Self::Error>;
    /// Reads data.
    fn load(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Self::Error>;
    /// Writes data.
    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Self::Error>;
    /// The clock that COP0's Count follows.
    fn cycles(&self) -> u64;
    /// A call has finished its delay slot.
    fn called(&mut self, _site: u32, _target: u32, _stack_pointer: u32) {}
    /// A jump through a register has finished its delay slot; it may have been a return.
    fn jumped(&mut self, _target: u32, _stack_pointer: u32) {}
}

/// Why an instruction did not complete. The core is left as it was before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception<E> {
    /// The bus refused an access.
    Bus(E),
    /// A misaligned fetch, load or store.
    Misaligned(u32),
    /// `SYSCALL`. Serve it, then call [`Cpu::skip`].
    Syscall,
    /// `BREAK`.
    Break,
    /// A trap instruction whose condition held.
    Trap,
    /// A trapping addition or subtraction overflowed.
    Overflow,
    /// No instruction has this encoding.
    Reserved,
    /// The instruction needs the named hardware, which is not modelled.
    Unmodelled(&'static str),
}

type Executed<B> = Result<(), Exception<<B as Bus>::Error>>;

/// What the instruction at `pc` is the delay slot of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    #[default]
    None,
    Branch,
    Call,
    RegisterJump,
}

/// The core and its coprocessors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cpu {
    /// The general registers' low halves, which are all that most instructions touch.
    low: [u64; 32],
    high: [u64; 32],
    /// HI and HI1.
    hi: [u64; 2],
    /// LO and LO1.
    lo: [u64; 2],
    /// `QFSRV`'s shift, in bytes.
    sa: u8,
    pc: u32,
    next_pc: u32,
    slot: Slot,
    cop0: cop0::Cop0,
    fpu: fpu::Fpu,
    vu0: vu0::Vu0,
}

impl Cpu {
    /// A core as the kernel hands it to a program that starts at `pc`.
    pub fn new(pc: u32) -> Self {
        Self {
            low: [0; 32],
            high: [0; 32],
            hi: [0; 2],
            lo: [0; 2],
            sa: 0,
            pc,
            next_pc: pc.wrapping_add(4),
            slot: Slot::None,
            cop0: cop0::Cop0::new(),
            fpu: fpu::Fpu::default(),
            vu0: vu0::Vu0::default(),
        }
    }

    /// The address of the next instruction.
    #[inline]
    pub fn pc(&self) -> u32 {
        self.pc
    }

    /// Goes on at `pc`, forgetting any branch under way.
    #[inline]
    pub fn set_pc(&mut self, pc: u32) {
        (self.pc, self.next_pc, self.slot) = (pc, pc.wrapping_add(4), Slot::None);
    }

    /// Whether the next instruction is a delay slot.
    #[inline]
    pub fn in_delay_slot(&self) -> bool {
        self.slot != Slot::None
    }

    /// Steps over the next instruction.
    pub fn skip(&mut self) {
        self.set_pc(self.next_pc);
    }

    /// The low 32 bits of general register `index`.
    #[inline]
    pub fn word(&self, index: usize) -> u32 {
        self.low[index] as u32
    }

    /// Writes a 32-bit result, which is sign-extended to 64 bits.
    #[inline]
    pub fn set_word(&mut self, index: usize, value: u32) {
        self.set_double(index, extend(value));
    }

    #[inline]
    fn set_double(&mut self, index: usize, value: u64) {
        self.low[index] = value;
        self.low[0] = 0;
    }

    fn quad(&self, index: usize) -> u128 {
        join([self.low[index], self.high[index]])
    }

    fn set_quad(&mut self, index: usize, value: u128) {
        if index != 0 {
            [self.low[index], self.high[index]] = split(value);
        }
    }

    /// Runs one instruction.
    #[inline(always)]
    pub fn step<B: Bus>(&mut self, bus: &mut B) -> Executed<B> {
        let (pc, next_pc, slot) = (self.pc, self.next_pc, self.slot);
        if !pc.is_multiple_of(4) {
            return Err(Exception::Misaligned(pc));
        }
        let word = Word(bus.fetch(pc).map_err(Exception::Bus)?);
        self.set_pc(next_pc);
        if let Err(exception) = self.execute(bus, word, pc) {
            (self.pc, self.next_pc, self.slot) = (pc, next_pc, slot);
            return Err(exception);
        }
        match slot {
            Slot::None | Slot::Branch => {}
            Slot::Call => bus.called(pc.wrapping_sub(4), next_pc, self.word(29)),
            Slot::RegisterJump => bus.jumped(next_pc, self.word(29)),
        }
        Ok(())
    }

    #[inline]
    fn jump(&mut self, target: u32, slot: Slot) {
        (self.next_pc, self.slot) = (target, slot);
    }

    /// A "likely" branch that is not taken cancels its delay slot.
    #[inline]
    fn branch(&mut self, word: Word, pc: u32, taken: bool, likely: bool) {
        if taken {
            self.jump(word.branch_target(pc), Slot::Branch);
        } else if likely {
            self.skip();
        } else {
            self.slot = Slot::Branch;
        }
    }

    /// `BCzF`, `BCzT` and their likely forms.
    fn branch_on_coprocessor(&mut self, word: Word, pc: u32, condition: bool) {
        self.branch(word, pc, condition == (word.rt() & 1 != 0), word.rt() & 2 != 0);
    }
}

#[inline]
const fn extend(value: u32) -> u64 {
    value as i32 as u64
}

const fn join([low, high]: [u64; 2]) -> u128 {
    (high as u128) << 64 | low as u128
}

const fn split(value: u128) -> [u64; 2] {
    [value as u64, (value >> 64) as u64]
}
