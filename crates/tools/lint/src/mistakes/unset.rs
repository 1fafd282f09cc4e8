//! A register that is read although nothing set it for that.
//!
//! That can be told where a routine has no caller to set it: in one of many that a dispatcher calls,
//! when hardly any of the others wants the register, and in an interrupt handler.

use std::collections::BTreeMap;

use sameframe_machine::isa::{Flow, RegisterId};

use crate::finding::{Finding, Kind, Mistake};
use crate::flow::lanes::Lanes;
use crate::flow::search::Search;
use crate::score::{POSSIBLE, facts};

/// A dispatcher has at least so many callees, and a register is no argument if only one in so many
/// of them wants it.
const MANY_CALLEES: usize = 8;
/// How far before a dispatch a call may leave it a value, in steps.
const NEAR: usize = 12;

pub(super) fn find(search: &Search) -> Vec<Finding> {
    let code = search.code;
    let wanted = |entry: usize| {
        let uses = search.summaries.of(entry).uses;
        (uses.decide | uses.stored) & code.layout.reportable()
    };
    let mut found = BTreeMap::new();
    for call in (0..code.nodes.len()).filter(|&call| code.all_callees(call).count() >= MANY_CALLEES)
    {
        let callees: Vec<usize> = code.all_callees(call).collect();
        let all = callees.iter().fold(0, |all, &callee| all | wanted(callee));
        for (register, _) in code.layout.by_register(all) {
            // Upper bytes are often left as the dispatcher cleared them.
            let lane = code.layout.lowest(register);
            let wanting: Vec<usize> =
                callees.iter().copied().filter(|&it| wanted(it) & lane != 0).collect();
            let is_given = search
                .set(call, lane)
                .is_some_and(|set| !set.is_result && !set.is_used && set.height == 0);
            if wanting.len() * MANY_CALLEES > callees.len() || is_given {
                continue;
            }
            for finding in
                wanting.iter().filter_map(|&it| unset(search, Some(call), it, register, lane))
            {
                found.entry((finding.at(), register)).or_insert(finding);
            }
        }
    }
    for entry in code.map.program().entries.iter().filter_map(|&at| code.map.index_of(at)) {
        let routine = code.map.routine(code.step(entry).address());
        let mut steps = routine.iter().flat_map(|it| &it.steps).filter_map(|&at| code.map.step(at));
        if steps.any(|step| step.instruction.flow == Flow::ReturnFromException) {
            let uses = search.summaries.follow(entry, Lanes::MAX).uses;
            for (register, lanes) in code.layout.by_register(uses.decide & code.layout.reportable())
            {
                let lane = lanes & code.layout.lowest(register);
                if let Some(finding) = unset(search, None, entry, register, lane) {
                    found.entry((finding.at(), register)).or_insert(finding);
                }
            }
        }
    }
    found.into_values().collect()
}

fn unset(
    search: &Search,
    call: Option<usize>,
    entry: usize,
    register: RegisterId,
    lane: Lanes,
) -> Option<Finding> {
    let code = search.code;
    let read = search.read(entry, lane)?;
    (code.step(read.step).instruction.mnemonic != "movem").then_some(())?;
    // In a callee, the argument that is missing is the mistake, and not the read.
    let blamed = read.calls.first().copied().unwrap_or(read.step);
    let may_be_result =
        read.path.iter().any(|&step| step != blamed && search.changed_by_call(step) & lane != 0);
    let is_set_sometimes = search.is_written_between(entry, blamed, lane);
    let inner = read.calls.last().and_then(|&call| code.nodes[call].callees.first());
    let is_callees_own = inner.is_some_and(|&it| search.is_written_between(it, read.step, lane));
    let left = call.and_then(|call| search.set(call, lane));
    let is_supplied = left.is_some_and(|set| match set.is_result {
        true => code.all_callees(set.step).count() < MANY_CALLEES,
        false => set.height > 0 || !set.is_used,
    }) || call.is_some_and(|call| is_after_call(search, call, lane));
    let evidence = facts([
        (true, POSSIBLE, "nothing sets it on a path from the routine's entry"),
        (!is_set_sometimes && !may_be_result, 3, "nor does anything on any other path"),
        (is_supplied, -3, "code before the dispatcher may have left it there on purpose"),
        (may_be_result, -3, "a call on the way may return it"),
        (!read.calls.is_empty(), -1, "it is read in a callee, perhaps on a path that is not taken"),
        (is_callees_own, -3, "the callee sets it itself on other paths"),
    ]);
    let at = |index: usize| code.step(index).address();
    let mut steps = Vec::from_iter(call.map(|call| ("dispatch", at(call))));
    steps.extend((entry != blamed).then(|| ("entry", at(entry))));
    steps.extend(read.calls.iter().map(|&call| ("call", at(call))));
    steps.push(("read", at(read.step)));
    let left = left.filter(|set| !set.is_result && set.height == 0);
    let mistake = Mistake {
        register: Some(register),
        elsewhere: left.map(|set| at(set.step)),
        ..Mistake::of(steps).blaming(at(blamed))
    };
    Some(Finding::mistake(Kind::UnsetRegister, evidence, mistake))
}

/// Whether a routine that is called just before the dispatch changes the lane.
fn is_after_call(search: &Search, dispatch: usize, lane: Lanes) -> bool {
    let code = search.code;
    let before = |&step: &usize| code.nodes[step].predecessors.first().copied();
    let mut earlier = std::iter::successors(before(&dispatch), before).take(NEAR);
    earlier.any(|step| step != dispatch && search.changed_by_call(step) & lane != 0)
}
