//! Finds the instructions that make a finding: the set, the read, and the way down to the write.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use sameframe_machine::isa::Flow;

use super::code::Code;
use super::lanes::Lanes;
use super::summary::Summaries;

/// Steps visited in one search.
const MAX_STEPS: usize = 30_000;
/// So many routines with stack arguments and saved registers can be the work of a compiler.
const MANY_ROUTINES: usize = 16;
/// How many callers up a register's value may have been set.
const MAX_CALLERS: u8 = 3;

/// Where the value that a register holds at a call came from.
#[derive(Clone, Copy)]
pub(crate) struct Set {
    pub step: usize,
    /// It is an earlier call that left the value there.
    pub is_result: bool,
    /// How many callers up it is.
    pub height: u8,
    /// Something reads the value between there and the call.
    pub is_used: bool,
    /// Steps between there and the call.
    pub distance: u32,
}

/// The first use of a register after some step.
pub(crate) struct Read {
    pub step: usize,
    /// The calls that lead to it, outermost first.
    pub calls: Vec<usize>,
    /// Steps passed on the way, in order.
    pub path: Vec<usize>,
}

/// One way from a routine's entry to a step in it or its callees.
#[derive(Default)]
pub(crate) struct Descent {
    /// Calls, and jumps into other routines.
    pub transfers: Vec<usize>,
    /// Branches that have to go one way, whether that is to be taken, and the transfers before each.
    pub conditions: Vec<(usize, bool, usize)>,
}

pub(crate) struct Search<'a> {
    pub code: &'a Code<'a>,
    pub summaries: &'a Summaries<'a>,
    /// Its routines keep to the calling convention, so a compiler wrote most of them.
    pub is_compiled: bool,
}

fn path_to(mut step: usize, parents: &HashMap<usize, usize>) -> Vec<usize> {
    let mut path = vec![step];
    while let Some(&parent) = parents.get(&step).filter(|&&parent| parent != step) {
        path.push(parent);
        step = parent;
    }
    path.reverse();
    path
}

impl<'a> Search<'a> {
    pub fn new(code: &'a Code<'a>, summaries: &'a Summaries<'a>) -> Self {
        let layout = code.layout;
        let saved = (0..layout.cpu.general_registers).filter(|&id| layout.cpu.is_callee_saved(id));
        let saved = saved.fold(0, |lanes, id| lanes | layout.whole(id));
        let (mut savers, mut spoilers) = (0, 0);
        for entry in code.called() {
            let is_spoiler = summaries.of(entry).overwritten & saved != 0;
            spoilers += usize::from(is_spoiler);
            savers += usize::from(!is_spoiler && summaries.of(entry).uses.stack_reach > 4);
        }
        let is_compiled =
            layout.cpu.is_usually_compiled || savers >= MANY_ROUTINES && savers > spoilers;
        Self { code, summaries, is_compiled }
    }

    /// Lanes that the step's callees may change.
    pub fn changed_by_call(&self, step: usize) -> Lanes {
        self.summaries.called_by(step).fold(0, |lanes, callee| lanes | callee.changed)
    }

    /// Whether a path leads from one step to another without leaving some steps.
    pub fn reaches_within(&self, from: usize, to: usize, within: Range<usize>) -> bool {
        let (mut seen, mut pending) = (HashSet::from([from]), vec![from]);
        while let Some(step) = pending.pop() {
            let onward = self.code.nodes[step].successors.iter();
            pending.extend(onward.filter(|&next| within.contains(next) && seen.insert(*next)));
        }
        seen.contains(&to)
    }

    /// Whether some path from a routine's entry reaches `step` without giving `lanes` a value.
    pub fn is_entered_without(&self, step: usize, lanes: Lanes) -> bool {
        let (mut seen, mut pending) = (HashSet::from([step]), vec![step]);
        while let Some(step) = pending.pop().filter(|_| seen.len() < MAX_STEPS) {
            if !self.code.nodes[step].callers.is_empty() {
                return true;
            }
            let keeps =
                |it: usize| (self.code.nodes[it].writes() | self.changed_by_call(it)) & lanes == 0;
            pending.extend(
                self.code.nodes[step]
                    .predecessors
                    .iter()
                    .filter(|&&it| keeps(it) && seen.insert(it)),
            );
        }
        false
    }

    /// Lanes that no path through the step's callees leaves as they were, or only updates.
    pub fn lost_in_call(&self, step: usize) -> Lanes {
        let lost = self.summaries.called_by(step).map(|callee| callee.overwritten & !callee.kept);
        lost.reduce(|a, b| a & b).unwrap_or(0)
    }

    pub fn needed_by_call(&self, step: usize) -> Lanes {
        self.summaries
            .called_by(step)
            .fold(0, |lanes, callee| lanes | callee.needs(self.code.layout.flags()))
    }

    /// The nearest instruction that gives `lanes` the value that they have at `call`.
    pub fn set(&self, call: usize, lanes: Lanes) -> Option<Set> {
        let nodes = &self.code.nodes;
        let start = Set { step: call, is_result: false, height: 0, is_used: false, distance: 0 };
        if nodes[call].writes() & lanes != 0 {
            return Some(start);
        }
        let mut seen = HashSet::from([call]);
        let mut pending = VecDeque::from([Set {
            is_used: (nodes[call].reads() | nodes[call].pushes()) & lanes != 0,
            ..start
        }]);
        let mut result = None;
        while let Some(here) = pending.pop_front().filter(|_| seen.len() < MAX_STEPS) {
            for &step in nodes[here.step].predecessors.iter().filter(|&&step| seen.insert(step)) {
                if self.lost_in_call(step) & lanes != 0 {
                    result = result.or(Some(Set { step, is_result: true, ..here }));
                } else if nodes[step].writes() & lanes != 0 {
                    return Some(Set { step, ..here });
                } else {
                    let is_used = here.is_used
                        || (nodes[step].reads() | nodes[step].pushes() | self.needed_by_call(step))
                            & lanes
                            != 0;
                    pending.push_back(Set { step, is_used, distance: here.distance + 1, ..here });
                }
            }
            if here.height < MAX_CALLERS && result.is_none() {
                for &step in nodes[here.step].callers.iter().filter(|&&step| seen.insert(step)) {
                    let above = Set { step, height: here.height + 1, ..here };
                    if nodes[step].writes() & lanes != 0 {
                        return Some(above);
                    }
                    pending.push_back(above);
                }
            }
        }
        result
    }

    /// Whether some path from `entry` to `read` gives `lanes` a new value.
    pub fn is_written_between(&self, entry: usize, read: usize, lanes: Lanes) -> bool {
        let (mut seen, mut pending) = (HashSet::from([read]), vec![read]);
        while let Some(step) = pending.pop().filter(|_| seen.len() < MAX_STEPS) {
            for &earlier in self.code.nodes[step]
                .predecessors
                .iter()
                .filter(|&&it| step != entry && seen.insert(it))
            {
                let node = &self.code.nodes[earlier];
                let pops = node.lowered.iter().fold(0, |all, part| all | part.pops);
                if node.writes() & !node.reads() & !pops & lanes != 0 {
                    return true;
                }
                pending.push(earlier);
            }
        }
        false
    }

    /// The nearest instruction from `start` on that reads what `lanes` hold there.
    pub fn read(&self, start: usize, lanes: Lanes) -> Option<Read> {
        self.read_within(start, lanes, MAX_CALLERS + 5)
    }

    fn read_within(&self, start: usize, lanes: Lanes, depth: u8) -> Option<Read> {
        let mut parents = HashMap::from([(start, start)]);
        let mut pending = VecDeque::from([(start, lanes, 0)]);
        while let Some((step, mut lanes, mut pushed)) =
            pending.pop_front().filter(|_| parents.len() < MAX_STEPS)
        {
            let node = &self.code.nodes[step];
            for part in &node.lowered {
                if part.reads & lanes != 0 {
                    return Some(Read { step, calls: Vec::new(), path: path_to(step, &parents) });
                }
                pushed |= part.pushes & lanes;
                lanes = lanes & !part.writes | part.pops & pushed;
            }
            for &callee in node.callees.iter().filter(|_| depth > 0) {
                let needed = self.summaries.of(callee).needs(self.code.layout.flags()) & lanes;
                if let Some(mut read) =
                    (needed != 0).then(|| self.read_within(callee, needed, depth - 1)).flatten()
                {
                    read.calls.insert(0, step);
                    return Some(Read { path: path_to(step, &parents), ..read });
                }
            }
            lanes &= !self.lost_in_call(step);
            for &next in node.successors.iter().filter(|_| lanes | pushed != 0) {
                if let Entry::Vacant(entry) = parents.entry(next) {
                    entry.insert(step);
                    pending.push_back((next, lanes, pushed));
                }
            }
        }
        None
    }

    /// The shortest way from `entry` to `writer`, through calls that pass its write to `lanes` back.
    pub fn descent(&self, entry: usize, writer: usize, lanes: Lanes) -> Descent {
        let code = self.code;
        let onward = |step: usize| {
            let node = &code.nodes[step];
            let guilty =
                move |callee: &&usize| self.summaries.of(**callee).overwritten & lanes != 0;
            node.callees.iter().filter(guilty).chain(&node.successors).copied()
        };
        let mut parents = HashMap::from([(entry, entry)]);
        let mut sources: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut pending = VecDeque::from([entry]);
        while let Some(step) = pending.pop_front().filter(|_| parents.len() < MAX_STEPS) {
            for next in onward(step) {
                sources.entry(next).or_default().push(step);
                if let Entry::Vacant(entry) = parents.entry(next) {
                    entry.insert(step);
                    pending.push_back(next);
                }
            }
        }
        let (mut leads_there, mut pending) = (HashSet::from([writer]), vec![writer]);
        while let Some(step) = pending.pop() {
            pending.extend(
                sources
                    .get(&step)
                    .into_iter()
                    .flatten()
                    .filter(|&&source| leads_there.insert(source)),
            );
        }
        let mut descent = Descent::default();
        for pair in path_to(writer, &parents).windows(2) {
            let (step, is_taken) = (code.step(pair[0]), code.next(pair[0]) != Some(pair[1]));
            if matches!(step.instruction.flow, Flow::Branch { .. })
                && onward(pair[0]).any(|arm| !leads_there.contains(&arm))
            {
                descent.conditions.push((pair[0], is_taken, descent.transfers.len()));
            }
            if is_taken
                && (step.is_call() || code.map.routine(code.step(pair[1]).address()).is_some())
            {
                descent.transfers.push(pair[0]);
            }
        }
        descent
    }
}
