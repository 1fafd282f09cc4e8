//! Compiled MIPS code.

mod no_return;

use std::collections::HashSet;

use sameframe_machine::Address;
use sameframe_machine::isa::Instruction;

use super::{Idioms, is_an_end};
use crate::{Program, Step};

pub(super) struct Mips;

impl Idioms for Mips {
    fn is_plausible(&self, program: &Program, instruction: &Instruction) -> bool {
        let word = program.read(instruction.address, 4).unwrap_or(0);
        let (opcode, function) = (word >> 26, word & 0x3F);
        let [rs, rt, rd, shift] = [21, 16, 11, 6].map(|bit| word >> bit & 31);
        // Fields that an instruction does not use are zero in real code, and results go somewhere.
        match (opcode, function) {
            (0, 0 | 2 | 3) => word == 0 || rs == 0 && rd != 0,
            (0, 8) => rt | rd | shift == 0,
            (0, 9) => rt | shift == 0,
            (0, 0x10 | 0x12) => rs | rt | shift == 0,
            (0, 4..=7 | 0x20..=0x2F) => shift == 0 && rd != 0,
            (0, 0x18..=0x1B) => shift == 0,
            (6 | 7, _) => rt == 0,
            (0x0F, _) => rs == 0 && rt != 0,
            (8..=0x0E, _) => rt != 0,
            _ => true,
        }
    }

    fn may_begin_routine(&self, program: &Program, at: Address) -> bool {
        program.read(at, 4).is_some_and(|word| word != 0)
    }

    fn usually_begins_routine(&self, _: &Program, _: Address) -> bool {
        true
    }

    /// The delay slot comes between, and perhaps a word of padding.
    fn follows_an_end(&self, program: &Program, at: Address) -> bool {
        let ends_before = |distance| is_an_end(&program.describe(at.wrapping_sub(distance)));
        ends_before(8) || program.read(at.wrapping_sub(4), 4) == Some(0) && ends_before(12)
    }

    fn may_be_table_entry(&self, _: &Program, _: Address, _: Address) -> bool {
        true
    }

    fn may_hold_loaded_code(&self, _: Address) -> bool {
        true
    }

    fn call_ends_routine(&self, call: &Step) -> bool {
        !call.falls_through
    }

    fn never_returning(&self, program: &Program) -> HashSet<Address> {
        no_return::find(program)
    }
}
