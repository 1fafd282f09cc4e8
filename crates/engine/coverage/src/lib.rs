//! Which of the original's code its runs have reached, found by traps that go once they are hit.
//!
//! [`Coverage`] follows calls of a few routines. For a whole game, [`Probes`] watch an [`Outline`].

mod outline;
mod probes;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result};

pub use outline::{Block, Function, Outline};
pub use probes::{Goal, Probes, Reached, Stops};

/// The routines that a [`Coverage`] follows.
pub struct Scope<'a> {
    /// These, and all that they call.
    pub entries: &'a [Address],
    /// Callees to leave out, with what only they call: those that are stubbed, say.
    pub excluded: &'a [Address],
    /// The nearest callees come first.
    pub max_routines: usize,
}

/// What a branch has never been.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Never {
    Reached,
    Taken,
    FallenThrough,
}

impl Never {
    /// From whether a branch was taken, and whether it fell through.
    fn of(gone: [bool; 2]) -> Option<Self> {
        match gone {
            [true, true] => None,
            [false, false] => Some(Self::Reached),
            [false, true] => Some(Self::Taken),
            [true, false] => Some(Self::FallenThrough),
        }
    }

    /// The words that follow "never".
    pub fn words(self) -> &'static str {
        match self {
            Self::Reached => "reached",
            Self::Taken => "taken",
            Self::FallenThrough => "fallen through",
        }
    }
}

struct Branch {
    /// Where it goes when taken, and when not.
    ways: [Address; 2],
    gone: [bool; 2],
}

/// An [`Observer`] to run the original under.
pub struct Coverage {
    branches: BTreeMap<Address, Branch>,
    breakpoints: Arc<Breakpoints>,
    last_branch: Option<Address>,
    has_grown: bool,
}

impl Coverage {
    /// Finds the branches in the code that `machine` holds now.
    pub fn new(machine: &dyn Machine, scope: &Scope) -> Self {
        let branches = find_branches(machine, scope);
        let breakpoints = open_ways(&branches);
        Self { branches, breakpoints, last_branch: None, has_grown: false }
    }

    /// Returns whether a new way was gone since this was last called.
    pub fn end_run(&mut self) -> bool {
        self.last_branch = None;
        if self.has_grown {
            self.breakpoints = open_ways(&self.branches);
        }
        std::mem::take(&mut self.has_grown)
    }

    pub fn branches(&self) -> usize {
        self.branches.len()
    }

    /// The branches that have not gone both ways, by canonical address.
    pub fn unreached(&self) -> impl Iterator<Item = (Address, Never)> {
        self.branches.iter().filter_map(|(&at, branch)| Some((at, Never::of(branch.gone)?)))
    }
}

fn find_branches(machine: &dyn Machine, scope: &Scope) -> BTreeMap<Address, Branch> {
    let hints = Hints { routines: scope.entries.to_vec(), ..Hints::default() };
    let map = CodeMap::recover(&Program::from_machine(machine), &hints);
    let known = scope.entries.iter().chain(scope.excluded);
    let mut seen: BTreeSet<_> = known.map(|&at| machine.canonical(at)).collect();
    let mut routines = scope.entries.to_vec();
    let mut branches = BTreeMap::new();
    for index in 0..scope.max_routines {
        let Some(&entry) = routines.get(index) else { break };
        let Some(routine) = map.routine_from(entry) else { continue };
        for step in routine.steps.iter().filter_map(|&at| map.step(at)) {
            if let Flow::Branch { target, .. } = step.instruction.flow
                && target != step.end()
            {
                let ways = [target, step.end()].map(|at| machine.canonical(at));
                branches
                    .insert(machine.canonical(step.address()), Branch { ways, gone: [false; 2] });
            }
        }
        let callees = routine.callees.iter().map(|&at| machine.canonical(at));
        routines.extend(callees.filter(|&callee| seen.insert(callee)));
    }
    branches
}

/// A branch that has gone both ways needs no more traps.
fn open_ways(branches: &BTreeMap<Address, Branch>) -> Arc<Breakpoints> {
    let open = branches.iter().filter(|(_, branch)| branch.gone != [true; 2]);
    let traps = open.flat_map(|(&at, branch)| [at, branch.ways[0], branch.ways[1]]).collect();
    Arc::new(Breakpoints { traps, ..Breakpoints::default() })
}

impl Observer for Coverage {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn arrived(&mut self, _: &mut Oracle, at: Address) -> Result<()> {
        if let Some(branch) = self.last_branch.and_then(|last| self.branches.get_mut(&last))
            && let Some(way) = branch.ways.iter().position(|&way| way == at)
        {
            self.has_grown |= !std::mem::replace(&mut branch.gone[way], true);
            self.last_branch = None;
        }
        if self.branches.contains_key(&at) {
            self.last_branch = Some(at);
        }
        Ok(())
    }
}
