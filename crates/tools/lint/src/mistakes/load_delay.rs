//! A register that is read by the instruction after its load. The R3000A gives that its old value.

use sameframe_machine::isa::{Instruction, Operand};

use crate::bytes::{accesses, is_half_load, steering};
use crate::finding::{Finding, Kind, Mistake};
use crate::flow::code::Code;
use crate::score::LIKELY;

pub(super) fn find(code: &Code) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, node) in code.nodes.iter().enumerate() {
        let step = code.step(index);
        let load = step.delay_slot.as_deref().unwrap_or(&step.instruction);
        let next = if step.is_call() { &node.callees } else { &node.successors };
        findings.extend(next.iter().filter_map(|&next| stale(load, &code.step(next).instruction)));
    }
    findings
}

fn stale(load: &Instruction, next: &Instruction) -> Option<Finding> {
    let target = load.effects.first().filter(|_| load.has_load_delay)?.target;
    let Operand::Register(loaded) = target else { return None };
    // The second of a pair of unaligned loads is given the first one's value early.
    let sources = next.effects.iter().filter(|_| !is_half_load(next)).flat_map(|it| &it.sources);
    let bases = accesses(next).filter_map(|(memory, _)| memory.address.base.map(Operand::Register));
    let mut operands = sources.chain(steering(next)).copied().chain(bases);
    operands.find(|it| matches!(it, Operand::Register(part) if part.id == loaded.id))?;
    let steps = [("load", load.address), ("read", next.address)];
    Some(Finding::mistake(
        Kind::LoadDelay,
        vec![(LIKELY, "the load has not arrived when the next instruction runs")],
        Mistake { register: Some(loaded.id), ..Mistake::of(steps) },
    ))
}
