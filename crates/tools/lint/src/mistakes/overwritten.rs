//! A register that its own routine overwrites while it still needs it.

use std::collections::HashSet;

use sameframe_machine::isa::{Flow, Op, Operand, RegisterId};

use crate::finding::{Finding, Kind, Mistake};
use crate::flow::lanes::Lanes;
use crate::flow::loops::Loop;
use crate::flow::search::Search;
use crate::score::{LIKELY, POSSIBLE, facts};

/// How far apart the word's set, the byte's load and the word's read may be, in steps.
const MAX_STEPS: usize = 24;

pub(super) fn find(search: &Search, loops: &[Loop]) -> Vec<Finding> {
    let bytes = (0..search.code.nodes.len()).filter_map(|index| low_byte(search, index));
    bytes.chain(loops.iter().filter_map(|found| counter(search, found))).collect()
}

/// A loop whose body loads something else into its counter, and does not put the count back.
fn counter(search: &Search, found: &Loop) -> Option<Finding> {
    let code = search.code;
    let lanes = code.layout.whole(found.counter);
    let body = found.top..found.branch;
    let mut writes = body.clone().filter(|&index| {
        let node = &code.nodes[index];
        node.writes() & lanes != 0 && node.reads() & lanes == 0
    });
    let write = writes.next()?;
    let is_saved = (found.top..write)
        .any(|it| (code.nodes[it].reads() | code.nodes[it].pushes()) & lanes != 0);
    let next = code.next(write)?;
    let user = search.read(next, lanes)?.step;
    // A count that goes straight to the `dbf` is a way to end the loop.
    if is_saved
        || writes.any(|later| later > user)
        || !body.contains(&user)
        || !search.reaches_within(user, found.branch, found.top..found.branch + 1)
    {
        return None;
    }
    let steps =
        [("write", code.step(write).address()), ("read", code.step(found.branch).address())];
    Some(Finding::mistake(
        Kind::OverwrittenRegister,
        vec![(LIKELY, "it counts the loop that overwrites it")],
        Mistake { register: Some(found.counter), ..Mistake::of(steps).blaming(steps[0].1) },
    ))
}

/// A word whose low byte is borrowed for something else, and which is then read whole.
fn low_byte(search: &Search, write: usize) -> Option<Finding> {
    let code = search.code;
    let effect = code.step(write).instruction.effects.first()?;
    let (Operand::Register(part), Op::Copy, &[Operand::Memory(_) | Operand::Register(_)]) =
        (effect.target, effect.op, &effect.sources[..])
    else {
        return None;
    };
    (part.bits == 8 && !code.layout.cpu.is_flags(part.id)).then_some(())?;
    let low = code.layout.lanes(part, 1);
    let high = low << 1;
    let set = word_set(search, write, part.id, high)?;
    let read = search
        .read(code.next(write)?, high)
        .filter(|it| it.calls.is_empty() && it.path.len() <= MAX_STEPS)?;
    let after = search.summaries.follow(read.step, high);
    if (after.uses.decide | after.uses.stored) & high == 0
        || code.nodes[read.step].reads() & low == 0
    {
        return None;
    }
    let between = &read.path[..read.path.len() - 1];
    let is_tested = between.windows(2).any(|pair| {
        code.nodes[pair[0]].reads() & low != 0
            && matches!(code.step(pair[1]).instruction.flow, Flow::Branch { .. })
    });
    let is_compared = matches!(code.step(read.step).instruction.mnemonic, "cmp" | "cmpi" | "tst");
    let steps = [("set", set), ("write", write), ("read", read.step)]
        .map(|(role, it)| (role, code.step(it).address()));
    let evidence = facts([
        (true, POSSIBLE - 3, "the upper byte is left from another value"),
        (is_tested, 3, "the byte has a test of its own first"),
        (is_compared, 3, "the mixture is compared as a word"),
        (
            !is_compared && set < read.step && read.step < write,
            3,
            "a loop reads it again as it did before the write",
        ),
    ]);
    let mistake = Mistake { register: Some(part.id), ..Mistake::of(steps).blaming(steps[1].1) };
    Some(Finding::mistake(Kind::OverwrittenRegister, evidence, mistake))
}

/// An instruction that leaves a whole word in the register before `step`. Clearing, masking and
/// shifting do not count, since they make room for a byte.
fn word_set(search: &Search, step: usize, register: RegisterId, high: Lanes) -> Option<usize> {
    let code = search.code;
    let (mut seen, mut pending, mut found) = (HashSet::from([step]), vec![step], None);
    while let Some(index) = pending.pop().filter(|_| seen.len() < MAX_STEPS) {
        for &earlier in code.nodes[index].predecessors.iter().filter(|&&it| seen.insert(it)) {
            let mut effects = code.step(earlier).instruction.effects.iter();
            let effect = effects
                .find(|it| matches!(it.target, Operand::Register(part) if part.id == register));
            match effect.map(|effect| (effect.op, &effect.sources[..])) {
                _ if search.changed_by_call(earlier) & high != 0 => {}
                _ if code.nodes[earlier].writes() & high == 0 => pending.push(earlier),
                Some((Op::Add, &[a, b])) if a == b => return None,
                Some((Op::Copy, &[Operand::Constant(value)])) if value != 0 => {}
                Some(
                    (Op::Copy, &[Operand::Memory(_) | Operand::Register(_)])
                    | (Op::Add | Op::Subtract, _),
                ) => {
                    found = found.or(Some(earlier));
                }
                _ => return None,
            }
        }
    }
    found
}
