//! A field reached through the wrong register.

use std::collections::HashMap;

use sameframe_machine::isa::{Instruction, Op, Operand, RegisterId};

use super::stores::constant_store;
use crate::bytes::accesses;
use crate::finding::{Finding, Kind, Mistake};
use crate::flow::search::Search;
use crate::score::{POSSIBLE, facts};

/// Stores through one register that make a run, which fills in a record.
const RUN: usize = 3;
/// How often two fields are set in a row before that counts as usual.
const USUAL: u32 = 4;
/// How far after a pointer's load the access that was meant for it may be, in steps.
const MAX_STEPS: usize = 8;

pub(super) fn find(search: &Search) -> Vec<Finding> {
    let mut findings = odd_ones_out(search);
    findings.extend((0..search.code.nodes.len()).filter_map(|index| unused_pointer(search, index)));
    findings
}

/// The register and offset of the field that the instruction writes.
fn field_written(instruction: &Instruction) -> Option<(RegisterId, u32)> {
    let (memory, _) = accesses(instruction).find(|access| access.1)?;
    let is_stepped = instruction.effects.len() > 2;
    (memory.address.index.is_none() && !is_stepped)
        .then_some((memory.address.base?.id, memory.address.offset))
}

/// One store through another register, amid a run that fills in a record.
fn odd_ones_out(search: &Search) -> Vec<Finding> {
    let code = search.code;
    let fields: Vec<_> =
        code.map.steps().iter().map(|step| field_written(&step.instruction)).collect();
    let base = |index: usize| fields.get(index).copied().flatten().map(|field| field.0);
    let (mut usual, mut odd) = (HashMap::<_, u32>::new(), Vec::new());
    for (index, field) in fields.iter().enumerate().skip(1) {
        let (Some((own, offset)), Some((run, previous))) = (*field, fields[index - 1]) else {
            continue;
        };
        let before = (0..index).rev().take_while(|&it| base(it) == Some(run));
        let after = (index + 1..).take_while(|&it| base(it) == Some(run));
        if own == run {
            *usual.entry((previous, offset)).or_default() += 1;
        } else if before.clone().count() + after.clone().count() >= RUN
            && base(index + 1) == Some(run)
        {
            let is_set_anyway = before.chain(after).any(|it| fields[it] == Some((run, offset)));
            odd.push((index, own, offset, run, is_set_anyway));
        }
    }
    let finding =
        |&(index, own, offset, run, is_set_anyway): &(usize, RegisterId, u32, RegisterId, bool)| {
            constant_store(&code.step(index).instruction)
                .filter(|_| !is_set_anyway && offset != 0)?;
            let alike =
                odd.iter().filter(|other| (other.1, other.2) == (own, offset)).count() as u32;
            let runs = usual.get(&(fields[index - 1]?.1, offset)).copied().unwrap_or(0);
            let is_alike = constant_store(&code.step(index - 1).instruction).is_some()
                && code.nodes[index].predecessors.len() == 1;
            let evidence = facts([
                (true, POSSIBLE - 2, "the stores on both sides go through another register"),
                (runs >= USUAL, 2, "other code sets this field next, in the same record"),
                (
                    is_alike && runs >= USUAL * alike,
                    3,
                    "the store before is just like it, and hardly any other run does this",
                ),
            ]);
            let at = |index: usize| code.step(index).address();
            let steps = [("before", at(index - 1)), ("write", at(index)), ("after", at(index + 1))];
            let mistake = Mistake {
                register: Some(own),
                meant: Some(run),
                offset: Some(offset as i32),
                ..Mistake::of(steps).blaming(at(index))
            };
            Some(Finding::mistake(Kind::WrongBase, evidence, mistake))
        };
    odd.iter().filter_map(finding).collect()
}

/// A pointer that nothing uses, loaded just before an access through a register that the same
/// path has not loaded, though another path to that access does.
fn unused_pointer(search: &Search, load: usize) -> Option<Finding> {
    let code = search.code;
    let effect = code.step(load).instruction.effects.first()?;
    let (Operand::Register(pointer), Op::Copy, [Operand::AddressOf(_)]) =
        (effect.target, effect.op, &effect.sources[..])
    else {
        return None;
    };
    let (lanes, next) = (code.layout.whole(pointer.id), code.next(load)?);
    let straight =
        std::iter::successors(Some(next), |&it| code.next(it).filter(|_| !code.step(it).is_call()));
    let (mut written, mut found) = (0, None);
    for index in straight.take(MAX_STEPS) {
        if code.nodes[index].reads() & lanes != 0 {
            return None;
        }
        let mut bases =
            accesses(&code.step(index).instruction).filter_map(|(memory, _)| memory.address.base);
        let is_loaded_elsewhere = |own| {
            let set = search.set(index, own).filter(|set| set.height == 0 && !set.is_result);
            set.is_some_and(|set| (set.distance as usize) < MAX_STEPS)
                && search.set(load, own).is_none_or(|before| {
                    before.height > 0 || before.is_result || search.is_entered_without(load, own)
                })
        };
        let is_meant = |own| own != 0 && written & own == 0 && is_loaded_elsewhere(own);
        found = found.or(bases
            .find(|base| is_meant(code.layout.whole(base.id)))
            .map(|base| (index, base.id)));
        written |= code.nodes[index].writes();
    }
    let (user, base) = found.filter(|_| lanes != 0 && search.read(next, lanes).is_none())?;
    let steps = [("unused", code.step(load).address()), ("use", code.step(user).address())];
    let evidence = vec![
        (POSSIBLE, "nothing uses the pointer"),
        (3, "another path loads the register that is used"),
    ];
    let mistake = Mistake {
        register: Some(base),
        meant: Some(pointer.id),
        ..Mistake::of(steps).blaming(steps[0].1)
    };
    Some(Finding::mistake(Kind::WrongBase, evidence, mistake))
}
