//! The 68000's counted loops, and the pointers that they step through memory.

use std::ops::Range;

use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, Op, Operand, RegisterId};

use super::search::Search;
use crate::bytes::accesses;

/// The longest body that is looked at, in steps.
const MAX_BODY: usize = 64;

/// The steps from `top` to the `dbf` at `branch`, which are entered only at the top.
pub(crate) struct Loop {
    pub top: usize,
    pub branch: usize,
    pub counter: RegisterId,
}

/// A pointer that each turn of a loop moves by the same amount.
pub(crate) struct Cursor {
    pub register: RegisterId,
    pub stride: i32,
    /// What one turn touches, from where the pointer stood as it began.
    pub span: Range<i32>,
    /// The first instruction to write through it, or else to read.
    pub access: Address,
    pub is_write: bool,
    /// What is stored, if nothing else is done with the memory.
    pub fill: Option<Operand>,
}

impl Search<'_> {
    pub fn loops(&self) -> Vec<Loop> {
        let code = self.code;
        let counted = |branch: usize| {
            let step = code.step(branch);
            (step.instruction.mnemonic == "dbf").then_some(())?;
            let top = code.map.index_of(*step.targets.first()?)?;
            let Operand::Register(counter) = step.instruction.effects.first()?.target else {
                return None;
            };
            let is_closed = |index: usize| {
                let node = &code.nodes[index];
                node.callers.is_empty()
                    && node.predecessors.iter().all(|from| (top..=branch).contains(from))
            };
            (top < branch && branch - top <= MAX_BODY && (top + 1..=branch).all(is_closed))
                .then_some(Loop { top, branch, counter: counter.id })
        };
        (0..code.nodes.len()).filter_map(counted).collect()
    }

    pub fn cursors(&self, found: &Loop) -> impl Iterator<Item = Cursor> {
        let registers = self.code.layout.cpu.address_registers.clone();
        registers
            .filter(|&id| id != self.code.layout.stack_pointer)
            .filter_map(move |id| self.cursor(found, id))
    }

    /// Whether the step runs exactly once on each whole turn.
    fn is_steady(&self, found: &Loop, index: usize) -> bool {
        (found.top..found.branch).all(|from| {
            let inside = |to: &&usize| (found.top..=found.branch).contains(to);
            let mut jumps = self.code.nodes[from].successors.iter().filter(inside);
            !jumps.any(|&to| (from + 1..to).contains(&index) || (to..=from).contains(&index))
        })
    }

    fn cursor(&self, found: &Loop, register: RegisterId) -> Option<Cursor> {
        let (mut moved, mut cursor) = (0i32, None::<Cursor>);
        for index in found.top..found.branch {
            let instruction = &self.code.step(index).instruction;
            if self.changed_by_call(index) & self.code.layout.whole(register) != 0 {
                return None;
            }
            for (memory, is_write) in accesses(instruction) {
                if memory.address.base.is_none_or(|base| base.id != register) {
                    continue;
                }
                let start = moved.wrapping_add(memory.address.offset as i32);
                let span = start..start.wrapping_add(memory.width.into());
                let first = &instruction.effects[0];
                let fill = (is_write && first.op == Op::Copy).then(|| first.sources[0]);
                let access = instruction.address;
                memory.address.index.is_none().then_some(())?;
                let known = cursor.get_or_insert(Cursor {
                    register,
                    stride: 0,
                    span: span.clone(),
                    access,
                    is_write,
                    fill,
                });
                known.span = known.span.start.min(span.start)..known.span.end.max(span.end);
                known.fill = known.fill.filter(|_| known.fill == fill);
                if is_write && !known.is_write {
                    (known.access, known.is_write) = (access, true);
                }
            }
            let is_it =
                |it: &&Effect| matches!(it.target, Operand::Register(to) if to.id == register);
            if let Some(effect) = instruction.effects.iter().find(is_it) {
                let by = constant_move(effect).filter(|_| self.is_steady(found, index))?;
                moved = moved.wrapping_add(by);
            }
        }
        cursor.filter(|_| moved != 0).map(|cursor| Cursor { stride: moved, ..cursor })
    }
}

/// How far the effect moves its own register, if that is by a constant.
pub(crate) fn constant_move(effect: &Effect) -> Option<i32> {
    match (effect.op, &effect.sources[..]) {
        (Op::Add, &[from, Operand::Constant(by)]) if from == effect.target => Some(by as i32),
        (Op::Subtract, &[from, Operand::Constant(by)]) if from == effect.target => {
            Some((by as i32).wrapping_neg())
        }
        (Op::Copy, &[Operand::AddressOf(from)])
            if from.index.is_none() && from.base.map(Operand::Register) == Some(effect.target) =>
        {
            Some(from.offset as i32)
        }
        _ => None,
    }
}
