//! A MIPS function that reads a part of its own frame which it never wrote.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use sameframe_codemap::Routine;
use sameframe_machine::isa::{Instruction, Op, Operand, RegisterId};

use crate::bytes::{accesses, is_half_load};
use crate::finding::{Finding, Kind, Mistake};
use crate::flow::loops::constant_move;
use crate::flow::search::Search;
use crate::score::{LIKELY, POSSIBLE, facts};

/// Unoptimised code copies the stack pointer here, and reaches its locals through the copy.
const FRAME_POINTER: RegisterId = 30;
/// Longer functions are skipped, since each load costs a walk through its function.
const MAX_STEPS: usize = 4096;

struct Frame {
    prologue: usize,
    size: i32,
    has_pointer: bool,
    /// The lowest offset whose address is taken. Anything may be written from there up.
    lent: i32,
    stack_pointer: RegisterId,
}

impl Frame {
    fn is_base(&self, id: RegisterId) -> bool {
        id == self.stack_pointer || self.has_pointer && id == FRAME_POINTER
    }

    /// The parts of the frame that the instruction writes, or else reads.
    fn slots(&self, instruction: &Instruction, written: bool) -> impl Iterator<Item = Range<i32>> {
        accesses(instruction).filter_map(move |(memory, is_write)| {
            let (at, length) = memory.resolve(|_| 0);
            (is_write == written && self.is_base(memory.address.base?.id))
                .then(|| at as i32..at as i32 + i32::from(length))
        })
    }
}

pub(super) fn find(search: &Search) -> Vec<Finding> {
    let code = search.code;
    let routines = code.map.routines().iter().filter(|it| it.steps.len() <= MAX_STEPS);
    let routines = routines.filter(|_| !code.layout.returns_by_stack());
    let found = routines.flat_map(|routine| in_routine(search, routine));
    let by_address: HashMap<_, _> = found.map(|finding| (finding.at(), finding)).collect();
    by_address.into_values().collect()
}

/// `None` unless the function moves the stack pointer down just once.
fn frame(search: &Search, steps: &[usize]) -> Option<Frame> {
    let stack_pointer = search.code.layout.stack_pointer;
    let mut frame =
        Frame { prologue: 0, size: 0, has_pointer: false, lent: i32::MAX, stack_pointer };
    for &index in steps {
        let step = search.code.step(index);
        if step.has_unknown_target && !step.is_call() {
            return None;
        }
        for effect in step.instructions().flat_map(|instruction| &instruction.effects) {
            let is_frame =
                |it: &Operand| matches!(it, Operand::Register(it) if frame.is_base(it.id));
            let target = match effect.target {
                Operand::Register(part) => Some(part.id),
                _ => None,
            };
            match (effect.op, &effect.sources[..]) {
                (Op::Add, &[_, Operand::Constant(by)]) if target == Some(stack_pointer) => {
                    let by = constant_move(effect).unwrap_or(by as i32);
                    if by < 0 {
                        (frame.size == 0).then_some(())?;
                        (frame.prologue, frame.size) = (index, by.checked_neg()?);
                    }
                }
                (Op::Copy, [from]) if is_frame(from) && target == Some(FRAME_POINTER) => {
                    frame.has_pointer = true;
                }
                (Op::Copy, [from]) if is_frame(from) && target == Some(stack_pointer) => {}
                _ if target == Some(stack_pointer) => return None,
                (Op::Add, &[from, Operand::Constant(offset)]) if is_frame(&from) => {
                    frame.lent = frame.lent.min(offset as i32);
                }
                (_, sources) if sources.iter().any(is_frame) => frame.lent = 0,
                _ => {}
            }
        }
    }
    (frame.size > 0).then_some(frame)
}

fn in_routine(search: &Search, routine: &Routine) -> Vec<Finding> {
    let code = search.code;
    let steps: Vec<usize> = routine.steps.iter().filter_map(|&at| code.map.index_of(at)).collect();
    let Some(frame) = frame(search, &steps) else { return Vec::new() };
    let mut findings = Vec::new();
    for &index in &steps {
        for load in code.step(index).instructions().filter(|it| !is_half_load(it)) {
            let is_own =
                |slot: &Range<i32>| slot.start >= 0 && slot.end <= frame.size.min(frame.lent);
            let Some(slot) = frame.slots(load, false).find(is_own) else { continue };
            if !is_unwritten(search, &frame, index, &slot) {
                continue;
            }
            let loaded = code.nodes[index].writes();
            let uses = code.nodes[index]
                .successors
                .iter()
                .map(|&next| search.summaries.follow(next, loaded));
            let result = code.layout.whole(code.layout.cpu.result);
            let matters = uses.into_iter().any(|after| {
                let returned = after
                    .exit
                    .as_ref()
                    .map_or(0, |cells| cells[result.trailing_zeros() as usize].depends);
                (after.uses.decide | returned) & loaded != 0
            });
            let evidence = facts([
                (true, POSSIBLE, "no path through the function writes it first"),
                (matters, LIKELY - POSSIBLE, "it decides a branch, an address or the result"),
            ]);
            let steps = [("frame", code.step(frame.prologue).address()), ("read", load.address)];
            let mistake = Mistake { offset: Some(slot.start), ..Mistake::of(steps) };
            findings.push(Finding::mistake(Kind::UnwrittenStack, evidence, mistake));
        }
    }
    findings
}

/// Whether every way to the step comes from the prologue without a write to any of the slot.
fn is_unwritten(search: &Search, frame: &Frame, step: usize, slot: &Range<i32>) -> bool {
    let code = search.code;
    let (mut seen, mut pending) = (HashSet::from([step]), vec![step]);
    while let Some(index) = pending.pop() {
        let mut written = code.step(index).instructions().flat_map(|it| frame.slots(it, true));
        if written.any(|it| it.start < slot.end && slot.start < it.end) || seen.len() > MAX_STEPS {
            return false;
        }
        let earlier = &code.nodes[index].predecessors;
        if index != frame.prologue {
            if earlier.is_empty() {
                return false;
            }
            pending.extend(earlier.iter().filter(|&&it| seen.insert(it)));
        }
    }
    seen.contains(&frame.prologue)
}
