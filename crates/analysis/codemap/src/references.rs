//! The addresses that an instruction names.

use sameframe_machine::isa::{Effect, EffectiveAddress, Instruction, Op, Operand};

use crate::graph::Graph;
use crate::values::{Query, Value};
use crate::{Reference, ReferenceKind};

/// The references of the step with this index.
pub(crate) fn of_step(graph: &Graph, index: usize) -> Vec<Reference> {
    let mut found = Vec::new();
    for instruction in graph.steps[index].instructions() {
        let mut note = |to: Option<u32>, kind| {
            let reference = to.map(|to| Reference {
                from: instruction.address,
                to: graph.program.canonical(to),
                kind,
            });
            found.extend(reference.filter(|reference| !found.contains(reference)));
        };
        for effect in &instruction.effects {
            let reads = effect.sources.iter().map(|&source| (source, ReferenceKind::Read));
            for (operand, kind) in reads.chain([(effect.target, ReferenceKind::Write)]) {
                match operand {
                    Operand::Memory(memory) => {
                        note(named_address(graph, index, memory.address), kind)
                    }
                    Operand::AddressOf(address) => {
                        note(named_address(graph, index, address), ReferenceKind::Pointer)
                    }
                    _ => {}
                }
            }
            note(pointer_made(graph, index, instruction, effect), ReferenceKind::Pointer);
        }
    }
    found
}

/// The upper half that `lui` or `gp` put in a register, to which an instruction adds the rest.
fn upper_half(graph: &Graph, index: usize, register: Operand) -> Option<u32> {
    let is_gp = matches!(register, Operand::Register(part) if Some(part.id) == graph.program.cpu().global_pointer);
    Query::new(graph).operand(index, register).into_iter().find_map(|value| match value {
        Value::Constant(base) | Value::Indexed(base)
            if base != 0 && (is_gp || base as u16 == 0) =>
        {
            Some(base)
        }
        _ => None,
    })
}

fn named_address(graph: &Graph, index: usize, address: EffectiveAddress) -> Option<u32> {
    match address.base {
        None => Some(address.offset),
        Some(base) if graph.program.cpu().splits_addresses => {
            Some(upper_half(graph, index, Operand::Register(base))?.wrapping_add(address.offset))
        }
        Some(_) => None,
    }
}

fn pointer_made(
    graph: &Graph,
    index: usize,
    instruction: &Instruction,
    effect: &Effect,
) -> Option<u32> {
    match (effect.op, &effect.sources[..]) {
        (Op::Add | Op::Or, &[base @ Operand::Register(_), Operand::Constant(low)])
            if graph.program.cpu().splits_addresses =>
        {
            Some(upper_half(graph, index, base)?.wrapping_add(low))
        }
        (Op::Copy | Op::Add, &[.., Operand::Constant(value)])
            if !graph.program.cpu().splits_addresses =>
        {
            let is_long = match effect.target {
                Operand::Register(part) => {
                    part.bits == 32 && part.id != graph.program.isa().stack_pointer()
                }
                Operand::Memory(memory) => memory.width == 4,
                _ => false,
            };
            let is_spelled_out =
                matches!(instruction.mnemonic, "move" | "movea" | "addi" | "add" | "adda")
                    && instruction.length >= 6
                    && graph.program.read(instruction.address + 2, 4) == Some(value);
            let is_memory =
                value >= 0x100 && value >> 24 == 0 || matches!(value >> 16, 0xFFFF | 0xE0FF);
            (is_long && is_spelled_out && is_memory).then_some(value)
        }
        _ => None,
    }
}

/// The value that the step gives the global pointer, if it is the second half of start-up code's `la gp`.
pub(crate) fn global_pointer_set(graph: &Graph, index: usize) -> Option<u32> {
    let mut effects =
        graph.steps[index].instructions().flat_map(|instruction| &instruction.effects);
    let effect = effects.find(|effect| {
        matches!(effect.target, Operand::Register(part) if Some(part.id) == graph.program.cpu().global_pointer)
            && matches!(effect.op, Op::Add | Op::Or)
    })?;
    match Query::new(graph).result(index, effect)[..] {
        [Value::Constant(gp)] => Some(gp),
        _ => None,
    }
}
