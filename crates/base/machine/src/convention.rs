//! Where a console's C compilers put arguments and results.

use std::ops::Range;

use crate::isa::RegisterId;

/// A calling convention, as data.
#[derive(Clone, Debug)]
pub struct Convention {
    /// For the first integer and pointer arguments.
    pub argument_registers: Range<RegisterId>,
    /// The bytes of a register that an argument can fill, and of each place on the stack: 4 or 8.
    pub slot_bytes: u32,
    /// Stack that a caller provides for the arguments that are in registers, even for none.
    pub home_bytes: u32,
    /// How far the stack arguments lie above the stack pointer on entry.
    pub stack_arguments_offset: u32,
    /// Whether a 64-bit argument that takes two slots starts at an even one.
    pub aligns_pairs: bool,
    pub result_register: RegisterId,
    /// Whether the high word of a 64-bit number is in the first of its two registers.
    pub high_word_first: bool,
    /// Without these, a float is passed and returned as its bits.
    pub float_registers: Option<FloatRegisters>,
}

/// By name, since their numbers are each CPU's own.
#[derive(Clone, Debug)]
pub struct FloatRegisters {
    pub arguments: &'static [&'static str],
    pub result: &'static str,
}

/// Where one argument lies as a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentSlot {
    Register(RegisterId),
    /// A four-byte word, this far into the stack arguments.
    Stack(u32),
}

impl Convention {
    /// The place of the integer or pointer argument numbered `index`, from 0.
    #[inline]
    pub fn slot(&self, index: usize) -> ArgumentSlot {
        match index.checked_sub(self.argument_registers.len()) {
            None => ArgumentSlot::Register(self.argument_registers.start + index as RegisterId),
            Some(beyond) => ArgumentSlot::Stack(self.home_bytes + self.slot_bytes * beyond as u32),
        }
    }

    /// A 32-bit value as a register holds it: a wider one keeps it sign-extended.
    #[inline]
    pub fn widen(&self, value: u32) -> u128 {
        if self.slot_bytes == 8 { u128::from(value as i32 as u64) } else { value.into() }
    }
}
