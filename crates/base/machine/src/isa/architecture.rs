//! What the tools need to know of a CPU besides its instructions.
//!
//! No field has a default, so a new CPU has to state every one, and a new field has to be stated
//! for every CPU.

use std::ops::Range;

use super::RegisterId;
use crate::Address;

/// The shape of a CPU's addresses and code, and the roles of its registers.
#[derive(Debug)]
pub struct Architecture {
    pub is_big_endian: bool,
    /// What every instruction's address is a multiple of.
    pub alignment: u32,
    /// The bits of a pointer that the CPU looks at.
    pub address_mask: Address,
    /// Those of them that choose a byte. The others choose a mirror.
    pub physical_mask: Address,
    pub has_delay_slots: bool,
    /// A load into a general register is still in flight during the next step.
    pub has_load_delay: bool,
    /// No instruction can hold a whole address, so code adds a lower half to an upper one.
    pub splits_addresses: bool,
    /// Its games are nearly all compiled, so their routines keep to the calling convention.
    pub is_usually_compiled: bool,

    /// How many registers, from the first, are for general use.
    pub general_registers: RegisterId,
    /// The general registers are also called `r0`, `r1` and so on.
    pub has_numbered_registers: bool,
    /// Those that can be the base of an address.
    pub address_registers: Range<RegisterId>,
    pub stack_pointer: RegisterId,
    /// Where a call leaves its return address. `None` if it goes on the stack.
    pub return_address: Option<RegisterId>,
    pub global_pointer: Option<RegisterId>,
    /// Where a function leaves an integer result.
    pub result: RegisterId,
    /// Bit `n` is set if a compiled function preserves register `n`.
    pub callee_saved: u64,
    pub flags: Option<Flags>,

    /// Writes a number in hexadecimal, as its assembly language does.
    pub hex: fn(u64) -> String,
    /// What that writes after a register's name for so many of its low bits.
    pub size_suffixes: &'static [(u8, &'static str)],
    /// `None` if it cannot be debugged with GDB.
    pub gdb: Option<GdbTarget>,
}

impl Architecture {
    pub fn is_callee_saved(&self, id: RegisterId) -> bool {
        self.callee_saved.checked_shr(id.into()).is_some_and(|bits| bits & 1 != 0)
    }

    /// Whether the register holds the condition flags.
    pub fn is_flags(&self, id: RegisterId) -> bool {
        self.flags.is_some_and(|flags| flags.register == id)
    }
}

/// The condition flags, which are the low bits of one register.
#[derive(Clone, Copy, Debug)]
pub struct Flags {
    pub register: RegisterId,
    /// A letter for each, from bit 0 up.
    pub letters: &'static str,
}

/// A CPU as GDB knows it. Source: the GDB manual, "Standard Target Features".
#[derive(Debug)]
pub struct GdbTarget {
    pub architecture: &'static str,
    pub features: &'static [GdbFeature],
    /// GDB's name for a register and ours, where they differ.
    pub aliases: &'static [(&'static str, &'static str)],
    /// GDB's types for the registers that are not of their feature's usual type.
    pub types: &'static [(&'static str, &'static str)],
    /// GDB expects a watchpoint to stop it short of the access, and not past it.
    pub stops_before_access: bool,
}

/// A group of registers of one size.
#[derive(Debug)]
pub struct GdbFeature {
    /// Without `org.gnu.gdb.`.
    pub name: &'static str,
    pub register_bytes: usize,
    pub usual_type: &'static str,
    /// GDB's names, in its order, between spaces.
    pub registers: &'static str,
}
