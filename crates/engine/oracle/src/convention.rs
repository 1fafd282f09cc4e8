//! Where each console's C compilers put arguments and results.
//!
//! 68000: all on the stack, four bytes each. PlayStation: o32. PS2: the EABI that both GCC and
//! Metrowerks use, with eight integer and eight float argument registers.

use sameframe_machine::Console;
use sameframe_machine::isa::RegisterId;

const MIPS_A0: usize = 4;
const MIPS_V0: RegisterId = 2;
const M68000_D0: RegisterId = 0;

/// Where one argument lies as a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentSlot {
    Register(RegisterId),
    /// A four-byte word, this far into the stack arguments.
    Stack(u32),
}

/// A console's calling convention.
#[derive(Clone, Copy, Debug)]
pub struct Convention(pub Console);

impl Convention {
    /// The place of the integer or pointer argument numbered `index`, from 0.
    pub fn slot(self, index: usize) -> ArgumentSlot {
        let word = index as u32;
        match self.0 {
            Console::MegaDrive => ArgumentSlot::Stack(4 * word),
            Console::PlayStation if index >= 4 => ArgumentSlot::Stack(4 * word),
            Console::PlayStation2 if index >= 8 => ArgumentSlot::Stack(8 * (word - 8)),
            _ => ArgumentSlot::Register((MIPS_A0 + index) as RegisterId),
        }
    }

    /// How far the stack arguments lie above the stack pointer on entry.
    pub fn stack_arguments_offset(self) -> u32 {
        if self.0 == Console::MegaDrive { 4 } else { 0 }
    }

    /// The bytes of stack that a caller provides even for no arguments.
    pub fn home_bytes(self) -> usize {
        if self.0 == Console::PlayStation { 16 } else { 0 }
    }

    pub fn result_register(self) -> RegisterId {
        if self.0 == Console::MegaDrive { M68000_D0 } else { MIPS_V0 }
    }

    /// A 32-bit value as a register holds it: the PS2 keeps all of them sign-extended to 64 bits.
    pub fn widen(self, value: u32) -> u128 {
        if self.0 == Console::PlayStation2 { u128::from(value as i32 as u64) } else { value.into() }
    }
}
