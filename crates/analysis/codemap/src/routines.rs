//! Divides recovered code into routines.

use std::collections::BTreeSet;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Target};

use crate::{CodeMap, Routine};

/// Routines that share a tail each list it. Beyond this many, the tail becomes a routine itself,
/// which keeps the lists in proportion to the program.
const MAX_SHARERS: u8 = 8;

pub(crate) fn divide(map: &CodeMap, mut entries: BTreeSet<Address>) -> Vec<Routine> {
    entries.extend(tail_jump_targets(map, &entries));
    let mut division =
        Division { map, sharers: vec![0; map.steps().len()], entries, pending: Vec::new() };
    division.pending.extend(division.entries.iter().rev());
    let mut routines = Vec::new();
    let mut strays = 0..map.steps().len();
    loop {
        while let Some(entry) = division.pending.pop() {
            routines.push(division.take_routine(entry));
        }
        // Code that was seen running, or that has a label, may be all that is known of a routine.
        let Some(stray) = strays.find(|&index| division.sharers[index] == 0) else { break };
        division.add_entry(map.steps()[stray].address());
    }
    routines.sort_unstable_by_key(|routine| routine.entry);
    routines
}

/// A jump that passes over another routine's entry has left its own.
fn tail_jump_targets(map: &CodeMap, entries: &BTreeSet<Address>) -> Vec<Address> {
    let jumps = map
        .steps()
        .iter()
        .filter(|step| matches!(step.instruction.flow, Flow::Jump(Target::Direct(_))));
    let edges = jumps.filter_map(|step| Some((step.address(), *step.targets.first()?)));
    let leaves = |&(from, to): &(Address, Address)| {
        from != to && entries.range(from.min(to) + 1..=from.max(to)).next().is_some()
    };
    edges.filter(leaves).map(|(_, to)| to).collect()
}

struct Division<'a> {
    map: &'a CodeMap,
    /// For each step, the routines that hold it so far.
    sharers: Vec<u8>,
    entries: BTreeSet<Address>,
    pending: Vec<Address>,
}

impl Division<'_> {
    fn add_entry(&mut self, at: Address) {
        if self.entries.insert(at) {
            self.pending.push(at);
        }
    }

    fn take_routine(&mut self, entry: Address) -> Routine {
        let map = self.map;
        let routine = flood(map, entry, |at| {
            if map.index_of(at).is_some_and(|index| self.sharers[index] >= MAX_SHARERS) {
                self.add_entry(at);
            }
            self.entries.contains(&at)
        });
        for index in routine.steps.iter().filter_map(|&at| map.index_of(at)) {
            self.sharers[index] = self.sharers[index].saturating_add(1);
        }
        routine
    }
}

/// All that `entry` reaches without a call, up to other entries.
pub(crate) fn flood(
    map: &CodeMap,
    entry: Address,
    mut is_entry: impl FnMut(Address) -> bool,
) -> Routine {
    let mut steps = BTreeSet::from([entry]);
    let mut departures = Vec::new();
    let mut pending = vec![entry];
    while let Some(step) = pending.pop().and_then(|at| map.step(at)) {
        if step.is_call() {
            departures.extend(step.targets.iter().map(|&to| (step.address(), to)));
        }
        for next in step.successors().filter(|&next| next != entry) {
            if is_entry(next) {
                departures.push((step.address(), next));
            } else if steps.insert(next) {
                pending.push(next);
            }
        }
    }
    departures.sort_unstable();
    let mut listed = BTreeSet::new();
    let callees =
        departures.into_iter().map(|(_, to)| to).filter(|&to| listed.insert(to)).collect();
    Routine { entry, steps: steps.into_iter().collect(), callees }
}
