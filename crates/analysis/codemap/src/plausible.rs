//! Tells code from data that merely decodes.
//!
//! Most words are opcodes, so decoding proves little. What gives data away is instructions that no
//! assembler emits, or that no programmer has a use for.

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, Target};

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
    destination_exists && program.idioms().is_plausible(program, instruction)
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
