//! Hand-written 68000 code. Seven in ten words are opcodes, so little is taken on trust.

use std::collections::HashSet;

use sameframe_machine::Address;
use sameframe_machine::isa::{EffectiveAddress, Instruction, Operand};

use super::{Idioms, is_an_end};
use crate::{Program, Step};

/// The Mega Drive's RAM and its mirrors begin here.
const RAM_START: Address = 0xE0_0000;

pub(super) struct M68000;

impl Idioms for M68000 {
    fn is_plausible(&self, program: &Program, instruction: &Instruction) -> bool {
        let word = |offset: u32| program.read(instruction.address + offset, 2).unwrap_or(0);
        let (opcode, last) = (word(0), word(u32::from(instruction.length) - 2));
        let is_useless = match instruction.mnemonic {
            "chk" | "trapv" | "rtr" | "nbcd" => true,
            "ori" | "andi" | "eori" | "addi" | "subi" | "cmpi"
                if opcode & 0xC0 == 0 && !matches!(word(2) >> 8, 0 | 0xFF) =>
            {
                true
            }
            // Small numbers, the commonest data, decode as ORI.
            "ori" => word(2) == 0 && (opcode & 0xC0 != 0x80 || word(4) == 0),
            "btst" | "bchg" | "bclr" | "bset" => opcode & 0x100 == 0 && word(2) > 0xFF,
            _ => false,
        };
        let has_68020_index = (opcode & 0o70 == 0o60 || opcode & 0o77 == 0o73)
            && matches!(opcode >> 12, 0 | 4 | 5 | 8 | 9 | 0xB..=0xD)
            && instruction.length > 2
            && !matches!(instruction.mnemonic, "stop")
            && last & 0x700 != 0;
        let mut operands = instruction
            .effects
            .iter()
            .flat_map(|effect| effect.sources.iter().chain([&effect.target]));
        let has_wild_address = operands.any(|operand| match operand {
            Operand::Memory(memory) => match memory.address {
                EffectiveAddress { base: None, index: None, offset } => {
                    // SGDK reaches RAM at 0xE0FF0000.
                    !(matches!(offset >> 24, 0 | 0xFF) || offset >> 16 & 0xFF == 0xFF)
                        || memory.width > 1 && offset % 2 != 0
                }
                _ => false,
            },
            _ => false,
        });
        !(is_useless || has_68020_index || has_wild_address)
    }

    fn may_begin_routine(&self, program: &Program, at: Address) -> bool {
        program.read(at, 2).is_some_and(|opcode| opcode >= 0x100 || opcode & 0xFF >= 0x28)
    }

    fn usually_begins_routine(&self, program: &Program, at: Address) -> bool {
        program.read(at, 1).is_some_and(|byte| byte >= 0x10 || matches!(byte, 0x08 | 0x0C))
    }

    fn follows_an_end(&self, program: &Program, at: Address) -> bool {
        let mut before =
            [2, 4, 6].into_iter().map(|length| program.describe(at.wrapping_sub(length)));
        before.any(|instruction| is_an_end(&instruction) && instruction.end() == at)
    }

    fn may_be_table_entry(&self, program: &Program, sum: Address, target: Address) -> bool {
        sum >> 24 == 0 && self.may_begin_routine(program, target)
    }

    fn may_hold_loaded_code(&self, at: Address) -> bool {
        at >= RAM_START
    }

    /// Data seldom passes for a call with a long absolute address.
    fn call_ends_routine(&self, call: &Step) -> bool {
        call.instruction.length == 6
    }

    fn never_returning(&self, _: &Program) -> HashSet<Address> {
        HashSet::new()
    }
}
