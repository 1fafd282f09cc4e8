//! Tells code from data that merely decodes.
//!
//! Seven in ten words are 68000 opcodes, so decoding proves little. What gives data away is
//! instructions that no assembler emits, or that no programmer has a use for.

use sameframe_machine::Address;
use sameframe_machine::isa::{EffectiveAddress, Flow, Instruction, Operand, Target};

use crate::Program;

/// How many instructions [`reads_as_code`] looks at.
const LOOK_AHEAD: usize = 12;

pub(crate) fn is_plausible(program: &Program, instruction: &Instruction) -> bool {
    let destination_exists = match instruction.flow {
        Flow::Illegal => false,
        Flow::Branch { target, .. } => program.may_be_code(program.canonical(target)),
        Flow::Jump(Target::Direct(target)) | Flow::Call(Target::Direct(target)) => {
            target.is_multiple_of(program.alignment())
        }
        _ => true,
    };
    destination_exists
        && if program.is_mips() {
            is_plausible_mips(program, instruction)
        } else {
            is_plausible_68000(program, instruction)
        }
}

fn is_plausible_mips(program: &Program, instruction: &Instruction) -> bool {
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

fn is_plausible_68000(program: &Program, instruction: &Instruction) -> bool {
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
    let mut operands =
        instruction.effects.iter().flat_map(|effect| effect.sources.iter().chain([&effect.target]));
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

/// Whether the instructions from `at` are plausible, up to the first that does not go on.
pub(crate) fn reads_as_code(program: &Program, mut at: Address) -> bool {
    for _ in 0..LOOK_AHEAD {
        let instruction = program.describe(at);
        if !program.may_be_code(at) || !is_plausible(program, &instruction) {
            return false;
        }
        if !matches!(instruction.flow, Flow::Next | Flow::Branch { .. }) {
            break;
        }
        at = instruction.end();
    }
    true
}

/// Whether a routine might begin with the instruction at `at`: not with padding or a small number.
pub(crate) fn may_begin_routine(program: &Program, at: Address) -> bool {
    match program.is_mips() {
        true => program.read(at, 4).is_some_and(|word| word != 0),
        false => program.read(at, 2).is_some_and(|opcode| opcode >= 0x100 || opcode & 0xFF >= 0x28),
    }
}

/// A stricter test than [`may_begin_routine`], for the weakest leads.
pub(crate) fn usually_begins_routine(program: &Program, at: Address) -> bool {
    program.is_mips()
        || program.read(at, 1).is_some_and(|byte| byte >= 0x10 || matches!(byte, 0x08 | 0x0C))
}

/// Whether the bytes before `at` read as a return or a jump, so that nothing runs into `at`.
pub(crate) fn follows_an_end(program: &Program, at: Address) -> bool {
    let ends_before = |distance: u32| {
        let instruction = program.describe(at.wrapping_sub(distance));
        matches!(instruction.flow, Flow::Return | Flow::ReturnFromException | Flow::Jump(_))
            && (program.is_mips() || instruction.end() == at)
    };
    match program.is_mips() {
        true => ends_before(8) || program.read(at.wrapping_sub(4), 4) == Some(0) && ends_before(12),
        false => [2, 4, 6].into_iter().any(ends_before),
    }
}
