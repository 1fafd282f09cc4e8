//! The most that a table's index can be, from the masks and checks that come before its use.

use sameframe_machine::isa::{Effect, Instruction, Op, Operand, RegisterId};

use crate::graph::Graph;

/// How far before its use an index is followed, in steps.
const DISTANCE: usize = 12;

/// The largest offset into the table whose entries of `width` bytes the jump at `index` goes by.
/// With no `width`, the jump itself holds the index.
pub(crate) fn largest_offset(graph: &Graph, index: usize, width: Option<u8>) -> Option<u32> {
    let mut steps = std::iter::once(index).chain(only_way_to(graph, index)).take(DISTANCE);
    let (user, register) = steps.find_map(|step| {
        let instruction = &graph.steps[step].instruction;
        let address = match width {
            Some(width) => sources(instruction).find_map(|source| match source {
                Operand::Memory(entry) if entry.width == width => Some(entry.address),
                _ => None,
            }),
            None => match crate::tables::computed_target(instruction) {
                Some(Operand::AddressOf(address)) => Some(address),
                _ => None,
            },
        };
        Some((step, address?.index))
    })?;
    largest(graph, user, register?.id)
}

fn sources(instruction: &Instruction) -> impl Iterator<Item = Operand> {
    instruction.effects.iter().flat_map(|effect| effect.sources.iter().copied())
}

/// The steps before `index`, latest first, as far back as there is only one way.
fn only_way_to(graph: &Graph, index: usize) -> impl Iterator<Item = usize> {
    let before = |&step: &usize| match graph.predecessors[step][..] {
        [only] if only as usize != step => Some(only as usize),
        _ => None,
    };
    std::iter::successors(before(&index), before).take(DISTANCE)
}

fn largest(graph: &Graph, user: usize, register: RegisterId) -> Option<u32> {
    let is_it = |operand| matches!(operand, Operand::Register(part) if part.id == register);
    // The index is the value so far, shifted left by this much.
    let (mut shift, mut later) = (0, user);
    let shifted = |value: u32, shift: i32| match shift {
        0.. => value.checked_mul(1u32.checked_shl(shift.unsigned_abs())?),
        _ => value.checked_shr(shift.unsigned_abs()),
    };
    for index in only_way_to(graph, user) {
        let (step, next) =
            (&graph.steps[index], &graph.steps[std::mem::replace(&mut later, index)]);
        let mnemonic = step.instruction.mnemonic;
        if step.is_call() {
            return None;
        }
        let write = step.instruction.effects.iter().find(|effect| is_it(effect.target));
        let Some(Effect { op, sources, target }) = write else {
            let compared = step.instruction.effects.first().map(|effect| &effect.sources[..]);
            let leaves = next.targets.first().is_some_and(|&to| {
                graph.index_of(to).is_none_or(|to| !only_way_to(graph, user).any(|it| it == to))
                    && to != graph.steps[user].address()
            });
            match (mnemonic, compared, next.instruction.mnemonic) {
                (
                    "cmpi" | "cmp",
                    Some(&[left, Operand::Constant(limit)]),
                    way @ ("bcc" | "bhi"),
                ) if is_it(left) && leaves => {
                    return shifted(limit.checked_sub((way == "bcc").into())?, shift);
                }
                _ => continue,
            }
        };
        match (op, mnemonic, &sources[..]) {
            (Op::And, _, &[_, Operand::Constant(mask)]) => return shifted(mask, shift),
            (Op::Add, _, &[a, b]) if a == b && a == *target => shift += 1,
            (Op::ShiftLeft, _, &[_, Operand::Constant(count @ ..32)]) => shift += count as i32,
            (_, "lsr", &[_, Operand::Constant(count @ ..32)]) => shift -= count as i32,
            _ => return None,
        }
    }
    None
}
