//! Registers that do not survive a call.
//!
//! Each call after which an overwritten byte matters is a suspect ([`suspects`]), and is ranked by
//! the [`evidence`] that it is an accident.

mod evidence;
mod suspects;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;

use crate::finding::{Breach, Clobber, Condition, Confidence, Detail, Finding, Kind};
use crate::flow::code::Code;
use crate::flow::search::Search;
use crate::score::{POSSIBLE, total};
use evidence::Weigher;
use suspects::Suspect;

pub(crate) type SeenWrites = HashMap<(Address, RegisterId), Address>;

/// Below this a suspect is plainly a result.
const WEAK: i32 = 0;
/// The writes weighed for one suspect. Only a call through an object's routine pointer has more.
const MAX_WRITERS: usize = 64;
/// How far before its branch a test may be.
const TEST_DISTANCE: usize = 4;

/// Every finding, weak ones included, in no order. `seen` gives, for a call and a register, the
/// write that a run saw, which is then the one shown.
pub(crate) fn find(search: &Search, seen: &SeenWrites) -> Vec<Finding> {
    let survey = suspects::survey(search);
    let weigher = Weigher::new(search, &survey);
    let clobbers =
        survey.suspects.iter().filter_map(|suspect| clobber(search, &weigher, suspect, seen));
    let mut findings: Vec<Finding> = clobbers.collect();
    // A breach that a caller feels has been reported as that caller's clobber.
    let felt: HashSet<_> = findings
        .iter()
        .filter(|it| it.confidence > Confidence::Weak)
        .map(|it| (it.cause(), it.register()))
        .collect();
    findings.extend(
        breaches(search).into_iter().filter(|it| !felt.contains(&(it.cause(), it.register()))),
    );
    findings
}

fn clobber(
    search: &Search,
    weigher: &Weigher,
    suspect: &Suspect,
    seen: &SeenWrites,
) -> Option<Finding> {
    let (code, lanes, set) = (search.code, suspect.lanes, suspect.set?);
    let write_in = |step: usize| code.address_where(step, |part| part.writes & lanes != 0);
    let seen = seen.get(&(code.step(suspect.call).address(), suspect.register));
    let witnessed = suspect.writers.iter().find(|(writer, _)| Some(&write_in(**writer)) == seen);
    let others = suspect.writers.iter().take(if witnessed.is_some() { 0 } else { MAX_WRITERS });
    let weighed = witnessed
        .into_iter()
        .chain(others)
        .map(|(&writer, &callee)| (weigher.weigh(suspect, set, writer, callee), writer, callee));
    let likeliest = weighed.min_by_key(|(evidence, ..)| Reverse(total(evidence)));
    let (evidence, writer, callee) = likeliest.filter(|(evidence, ..)| total(evidence) >= WEAK)?;
    let descent = search.descent(callee, writer, lanes);
    let address = |&step: &usize| code.step(step).address();
    let clobber = Clobber {
        register: suspect.register,
        bytes: code.layout.bytes(lanes),
        set: write_in(set.step),
        call: address(&suspect.call),
        callee: address(&callee),
        chain: descent.transfers.iter().map(address).collect(),
        conditions: descent.conditions.iter().map(|&branch| condition(code, branch)).collect(),
        write: write_in(writer),
        other_writes: suspect
            .writers
            .keys()
            .filter(|&&other| other != writer)
            .map(|&other| write_in(other))
            .collect(),
        read_chain: suspect.read.calls.iter().map(address).collect(),
        read: code.address_where(suspect.read.step, |part| part.reads & lanes != 0),
        sighting: None,
    };
    Some(Finding::new(Kind::Clobber, evidence, Detail::Clobber(clobber)))
}

fn condition(code: &Code, (branch, is_taken, depth): (usize, bool, usize)) -> Condition {
    let tested = code.nodes[branch].lowered[0].decides;
    let earlier =
        std::iter::successors(Some(branch), |&step| match code.nodes[step].predecessors[..] {
            [only] => Some(only),
            _ => None,
        });
    let test = earlier
        .skip(1)
        .take(TEST_DISTANCE)
        .find(|&step| code.nodes[step].writes() & tested != 0 || code.step(step).is_call());
    let test = test.map(|step| code.address_where(step, |part| part.writes & tested != 0));
    Condition { test, branch: code.step(branch).address(), is_taken, depth }
}

/// One finding for each register that a MIPS routine itself fails to preserve.
fn breaches(search: &Search) -> Vec<Finding> {
    let code = search.code;
    let mut found = BTreeMap::new();
    for entry in code.called() {
        let summary = search.summaries.of(entry);
        for (register, lanes) in
            code.layout.by_register(summary.overwritten & code.layout.preserved_by_convention())
        {
            let is_own = |&writer: &usize| {
                !evidence::may_be_restore(code, summary, writer, lanes)
                    && search
                        .descent(entry, writer, lanes)
                        .transfers
                        .iter()
                        .all(|&step| !code.step(step).is_call())
            };
            if let Some(writer) = summary.writers(lanes).into_iter().find(is_own) {
                let write = code.address_where(writer, |part| part.writes & lanes != 0);
                let call = code.step(code.nodes[entry].callers[0]).address();
                found.entry((write, register)).or_insert(Breach {
                    routine: code.step(entry).address(),
                    register,
                    write,
                    call,
                });
            }
        }
    }
    let evidence = || vec![(POSSIBLE, "the calling convention promises to preserve it")];
    found
        .into_values()
        .map(|breach| Finding::new(Kind::Convention, evidence(), Detail::Breach(breach)))
        .collect()
}
