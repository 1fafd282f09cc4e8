//! What real code for each CPU looks like, where its instructions' descriptions do not say.

mod m68000;
mod mips;

use std::collections::HashSet;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, IsaKind};

use crate::{Program, Step};

pub(crate) trait Idioms {
    /// Whether an assembler would emit this instruction, and a programmer have a use for it.
    fn is_plausible(&self, program: &Program, instruction: &Instruction) -> bool;

    /// Whether a routine might begin with the instruction at `at`: not with padding or a small number.
    fn may_begin_routine(&self, program: &Program, at: Address) -> bool;

    /// A stricter test than [`Idioms::may_begin_routine`], for the weakest leads.
    fn usually_begins_routine(&self, program: &Program, at: Address) -> bool;

    /// Whether the bytes before `at` read as a return or a jump, so that nothing runs into `at`.
    fn follows_an_end(&self, program: &Program, at: Address) -> bool;

    /// Whether a jump table's entry that comes to `sum`, canonically `target`, looks like one.
    fn may_be_table_entry(&self, program: &Program, sum: Address, target: Address) -> bool;

    /// Whether code may be loaded at this address outside the program.
    fn may_hold_loaded_code(&self, at: Address) -> bool;

    /// Whether this call is evidence that guessed code is a routine with a proper end.
    fn call_ends_routine(&self, call: &Step) -> bool;

    /// The routines that can be told from their callers' bytes never to return.
    fn never_returning(&self, program: &Program) -> HashSet<Address>;
}

pub(crate) fn of(kind: IsaKind) -> &'static dyn Idioms {
    match kind {
        // The Z80 is no console's main CPU, so no game's program is for it.
        IsaKind::M68000 | IsaKind::Z80 => &m68000::M68000,
        IsaKind::R3000 | IsaKind::R5900 => &mips::Mips,
    }
}

pub(crate) fn is_an_end(instruction: &Instruction) -> bool {
    matches!(instruction.flow, Flow::Return | Flow::ReturnFromException | Flow::Jump(_))
}
