//! Where routines begin, by rules that give the same answer for the same code in any build.
//!
//! A code map also begins a routine wherever a number could be a pointer to code. Chance numbers
//! differ between builds, and would cut a function in two in just one of them.

use std::collections::BTreeSet;

use sameframe_codemap::{CodeMap, Step};
use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Op, Operand, Target};

/// How far before a compiled `switch` its bounds check lies, in steps.
const BOUND_DISTANCE: usize = 10;

/// `known` are trusted, such as function symbols.
pub(crate) fn entries(map: &CodeMap, known: &[Address]) -> BTreeSet<Address> {
    let steps = map.steps();
    let mut entries: BTreeSet<_> =
        known.iter().chain(&map.program().entries).map(|&at| map.program().canonical(at)).collect();
    let mut is_inside = vec![false; steps.len()];
    for (index, step) in steps.iter().enumerate() {
        let is_plain_jump = matches!(step.instruction.flow, Flow::Jump(Target::Direct(_)));
        let dispatches = is_dispatcher(map, index);
        if step.is_call() || dispatches {
            entries.extend(&step.targets);
        }
        // The call before a function's first instruction was to one that never returns.
        if step.is_call() && map.step(step.end()).is_some_and(|next| opens_a_frame(map, next)) {
            entries.insert(step.end());
        }
        for next in step.successors().filter_map(|next| map.index_of(next)) {
            // A loop may begin at a routine's first instruction.
            is_inside[next] |= !is_plain_jump && next > index;
        }
    }
    let guessed = map.routines().iter().map(|routine| routine.entry);
    let is_jumped_to_from_within: BTreeSet<_> = steps
        .iter()
        .filter(|step| matches!(step.instruction.flow, Flow::Branch { .. }))
        .filter_map(|step| {
            step.targets.first().copied().filter(|&to| reaches_from_before(map, to, step))
        })
        .collect();
    entries.extend(guessed.filter(|at| {
        map.index_of(*at).is_some_and(|index| !is_inside[index])
            && !is_jumped_to_from_within.contains(at)
    }));
    entries.retain(|&at| map.step(at).is_some());
    entries
}

/// Whether the step before `head` jumps into the loop from `head` to `branch`, to its test.
fn reaches_from_before(map: &CodeMap, head: Address, branch: &Step) -> bool {
    let before = map.index_of(head).and_then(|index| map.steps().get(index.checked_sub(1)?));
    before.is_some_and(|step| {
        !step.is_call() && step.targets.iter().any(|&to| head < to && to <= branch.address())
    })
}

/// Hand-written code picks among whole routines by a table, with no bounds check.
fn is_dispatcher(map: &CodeMap, index: usize) -> bool {
    let steps = map.steps();
    let lead_up = steps[..index].iter().rev().take(BOUND_DISTANCE);
    !map.program().cpu().is_usually_compiled
        && matches!(steps[index].instruction.flow, Flow::Jump(Target::Computed(_)))
        && !lead_up
            .take_while(|step| step.falls_through)
            .any(|step| matches!(step.instruction.flow, Flow::Branch { .. }))
}

/// Compiled code lowers the stack pointer once, as it begins.
fn opens_a_frame(map: &CodeMap, step: &Step) -> bool {
    let stack_pointer = map.program().isa().stack_pointer();
    map.program().cpu().is_usually_compiled
        && step.instruction.effects.iter().any(|effect| {
            matches!(effect.target, Operand::Register(part) if part.id == stack_pointer)
                && matches!(
                    (effect.op, &effect.sources[..]),
                    (Op::Add, &[_, Operand::Constant(0x8000_0000..)])
                )
        })
}
