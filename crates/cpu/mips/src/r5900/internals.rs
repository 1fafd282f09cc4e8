//! What a recompiler needs: where the registers lie in a [`Cpu`], and a way into a delay slot.

use std::mem::offset_of;

pub use super::fpu::CONDITION as FPU_CONDITION;
use super::{Cpu, Slot};

/// The general registers' low halves, as 32 `u64`s. The first is always 0.
pub const LOW: usize = offset_of!(Cpu, low);
/// Their high halves.
pub const HIGH: usize = offset_of!(Cpu, high);
/// A `u64` for each pipe, as [`LO`] has.
pub const HI: usize = offset_of!(Cpu, hi);
pub const LO: usize = offset_of!(Cpu, lo);
/// The FPU's 32 `u32`s.
pub const FPU_REGISTERS: usize = offset_of!(Cpu, fpu.registers);
/// The `u32` that holds [`FPU_CONDITION`].
pub const FPU_FLAGS: usize = offset_of!(Cpu, fpu.flags);

impl Cpu {
    /// Goes on at `pc`, and from there at `next_pc`.
    #[inline]
    pub fn set_position(&mut self, pc: u32, next_pc: u32, slot: Slot) {
        (self.pc, self.next_pc, self.slot) = (pc, next_pc, slot);
    }

    /// Whether no branch is under way.
    #[inline]
    pub fn is_in_sequence(&self) -> bool {
        self.slot == Slot::None && self.next_pc == self.pc.wrapping_add(4)
    }
}
