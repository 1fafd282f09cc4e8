//! Which ways of the original's branches the cases have gone, in a function and in all that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_machine::Address;
use sameframe_machine::isa::Flow;
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::Hex;

use crate::Signature;
use crate::report::Unreached;

const MOST_ROUTINES: usize = 200;

struct Branch {
    /// Where it goes when taken, and when not.
    ways: [Address; 2],
    gone: [bool; 2],
}

pub(crate) struct Coverage {
    branches: BTreeMap<Address, Branch>,
    breakpoints: Arc<Breakpoints>,
    last_branch: Option<Address>,
    has_grown: bool,
}

impl Coverage {
    pub fn new(session: &Session, signature: &Signature) -> Self {
        let machine = session.oracle().machine();
        let map = CodeMap::recover(
            &Program::from_machine(machine),
            &Hints { routines: vec![signature.spot.address], ..Hints::default() },
        );
        let mut seen: BTreeSet<_> = signature
            .stubs
            .iter()
            .map(|stub| stub.call.address())
            .chain([signature.spot.address])
            .collect();
        let (mut waiting, mut branches) = (vec![signature.spot.address], BTreeMap::new());
        for index in 0..MOST_ROUTINES {
            let Some(&entry) = waiting.get(index) else { break };
            let Some(routine) = map.routine_from(entry) else { continue };
            for step in routine.steps.iter().filter_map(|&at| map.step(at)) {
                if let Flow::Branch { target, .. } = step.instruction.flow
                    && target != step.end()
                {
                    let ways = [target, step.end()].map(|at| machine.canonical(at));
                    branches.insert(
                        machine.canonical(step.address()),
                        Branch { ways, gone: [false; 2] },
                    );
                }
            }
            waiting.extend(
                routine
                    .callees
                    .iter()
                    .map(|&at| machine.canonical(at))
                    .filter(|&callee| seen.insert(callee)),
            );
        }
        let mut coverage =
            Self { branches, breakpoints: Arc::default(), last_branch: None, has_grown: true };
        coverage.end_case();
        coverage
    }

    /// Returns whether the case went a new way. A branch that has gone both needs no more traps.
    pub fn end_case(&mut self) -> bool {
        self.last_branch = None;
        if self.has_grown {
            let open = self.branches.iter().filter(|(_, branch)| branch.gone != [true; 2]);
            let traps =
                open.flat_map(|(&at, branch)| [at, branch.ways[0], branch.ways[1]]).collect();
            self.breakpoints = Arc::new(Breakpoints { traps, watches: Vec::new() });
        }
        std::mem::take(&mut self.has_grown)
    }

    pub fn branches(&self) -> usize {
        self.branches.len()
    }

    pub fn unreached(&self, session: &Session) -> Vec<Unreached> {
        let machine = session.oracle().machine();
        let describe = |(&at, branch): (&Address, &Branch)| {
            let never = match branch.gone {
                [true, true] => return None,
                [false, false] => "reached",
                [false, true] => "taken",
                [true, false] => "fallen through",
            };
            let text = machine
                .isa()
                .text(at, &Oracle::code_at(machine, at), &|address| session.name_of(address));
            Some(Unreached {
                pc: Hex(at),
                symbol: session.name_of(at),
                instruction: text.split_whitespace().collect::<Vec<_>>().join(" "),
                never,
            })
        };
        self.branches.iter().filter_map(describe).collect()
    }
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
