//! Where code could have gone, from its bytes alone. Calls are taken to return.

use std::collections::HashSet;
use std::rc::Rc;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, Operand, Target};

use crate::Inquiry;

/// A search that grows past this many instructions is taken to have left the routine.
const MAX_SEARCHED: usize = 2000;

/// What decides where an instruction goes; nothing, if it always goes the same way.
pub(crate) fn deciders(instruction: &Instruction) -> &[Operand] {
    match &instruction.flow {
        Flow::Branch { tests, .. } => tests,
        Flow::Jump(Target::Computed(to)) | Flow::Call(Target::Computed(to)) => {
            std::slice::from_ref(to)
        }
        _ => &[],
    }
}

/// Where it can go on in its routine. Nowhere, if it returns or its target is not known.
pub(crate) fn successors(instruction: &Instruction) -> Vec<Address> {
    match instruction.flow {
        Flow::Next | Flow::Call(_) | Flow::Trap => vec![instruction.fall_through()],
        Flow::Branch { target, .. } => vec![instruction.fall_through(), target],
        Flow::Jump(Target::Direct(target)) => vec![target],
        Flow::Jump(_) | Flow::Return | Flow::ReturnFromException | Flow::Illegal => Vec::new(),
    }
}

/// Where an instruction went, from the addresses of the next two that ran in its routine.
pub(crate) fn went_to(instruction: &Instruction, next: [Option<Address>; 2]) -> Option<Address> {
    let ran_slot = instruction.has_delay_slot && next[0] == Some(instruction.end());
    next[usize::from(ran_slot)]
}

/// The side of a conditional branch that it did not go to.
pub(crate) fn other_side(instruction: &Instruction, went_to: Address) -> Option<Address> {
    let Flow::Branch { target, .. } = instruction.flow else { return None };
    Some(if went_to == target { instruction.fall_through() } else { target })
}

/// What can be reached from an address.
pub(crate) struct Reach {
    pub instructions: HashSet<Address>,
    pub leaves_routine: bool,
}

impl Inquiry<'_> {
    pub(crate) fn instruction_at(&mut self, at: Address) -> Rc<Instruction> {
        self.tape.instruction_at(self.past.machine(), at)
    }

    /// An instruction that `is_barrier` holds for is reached, but not passed.
    pub(crate) fn reach(&mut self, from: Address, is_barrier: impl Fn(Address) -> bool) -> Reach {
        let mut reach = Reach { instructions: HashSet::new(), leaves_routine: false };
        let mut waiting = vec![from];
        while let Some(at) = waiting.pop() {
            if reach.instructions.len() == MAX_SEARCHED {
                return Reach { leaves_routine: true, ..reach };
            }
            if reach.instructions.insert(at) && !is_barrier(at) {
                let next = successors(&self.instruction_at(at));
                reach.leaves_routine |= next.is_empty();
                waiting.extend(next);
            }
        }
        reach
    }
}
