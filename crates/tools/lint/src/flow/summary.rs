//! What each routine does to registers, net of saves and restores, and what it needs of them.

use std::collections::{BTreeSet, HashMap, HashSet};

use sameframe_machine::isa::Flow;
use smallvec::SmallVec;

use super::code::Code;
use super::lanes::{LANES, Lane, Lanes, each};
use super::state::{Cell, KEPT, OVERWRITTEN, State, Uses};

/// Steps run for one question. Only a game's main loop comes near it.
const MAX_STEPS: usize = 60_000;
/// Stack depths followed through one step. A loop that pushes would give them without end.
const MAX_DEPTHS: usize = 3;

#[derive(Clone)]
pub(crate) struct Summary {
    /// What each lane holds when it returns; `None` if it never does.
    pub exit: Option<Box<[Cell; LANES]>>,
    pub uses: Uses,
    /// Lanes that it may change in any way,
    pub changed: Lanes,
    /// those that it may replace with a value that is not theirs,
    pub overwritten: Lanes,
    /// and those that it may leave as they were.
    pub kept: Lanes,
}

impl Summary {
    fn new(exit: Option<Box<[Cell; LANES]>>, uses: Uses) -> Self {
        let with = |test: fn(u8) -> bool| {
            let cells = exit.iter().flat_map(|cells| cells.iter().enumerate());
            cells.filter(|(_, cell)| test(cell.fates)).fold(0, |lanes, (lane, _)| lanes | 1 << lane)
        };
        let (changed, overwritten) =
            (with(|fates| fates != KEPT), with(|fates| fates & OVERWRITTEN != 0));
        Self { changed, overwritten, kept: with(|fates| fates & KEPT != 0), exit, uses }
    }

    fn unknown(lost: Lanes) -> Self {
        let mut cells = State::start().cells;
        each(lost).for_each(|lane| cells[usize::from(lane)] = Cell::overwritten(0, None));
        Self::new(Some(Box::new(cells)), Uses::default())
    }

    /// Lanes whose values on entry matter to it or to what it returns.
    pub fn needs(&self, flags: Lanes) -> Lanes {
        let cells = self.exit.iter().flat_map(|cells| {
            each(self.changed & !flags).map(|lane| (lane, cells[usize::from(lane)]))
        });
        let passed_on =
            cells.fold(0, |all, (lane, cell)| all | cell.depends & !(1 << lane & self.kept));
        self.uses.decide | self.uses.stored | passed_on
    }

    /// The steps whose writes `lanes` may hold on return.
    pub fn writers(&self, lanes: Lanes) -> BTreeSet<usize> {
        let cells =
            self.exit.iter().flat_map(|cells| each(lanes).map(|lane| cells[usize::from(lane)]));
        cells.flat_map(|cell| cell.writers()).collect()
    }
}

pub(crate) struct Summaries<'a> {
    code: &'a Code<'a>,
    known: HashMap<usize, Summary>,
    unknown: Summary,
}

impl<'a> Summaries<'a> {
    /// Summarises everything that is called, callees first. A recursive call counts as unknown code.
    pub fn new(code: &'a Code<'a>) -> Self {
        let unknown = Summary::unknown(code.layout.lost_to_unknown_code());
        let mut summaries = Self { code, known: HashMap::new(), unknown };
        let mut begun = HashSet::new();
        let mut pending: Vec<(usize, bool)> = code.called().map(|entry| (entry, false)).collect();
        while let Some((entry, is_ready)) = pending.pop() {
            if is_ready {
                let summary = summaries.follow(entry, Lanes::MAX);
                summaries.known.insert(entry, summary);
            } else if begun.insert(entry) {
                pending.push((entry, true));
                pending.extend(
                    code.callees_within(entry, MAX_STEPS).into_iter().map(|callee| (callee, false)),
                );
            }
        }
        summaries
    }

    pub fn of(&self, entry: usize) -> &Summary {
        self.known.get(&entry).unwrap_or(&self.unknown)
    }

    /// The summaries of all that the step with this index surely may call.
    pub fn called_by(&self, step: usize) -> impl Iterator<Item = &Summary> {
        let node = &self.code.nodes[step];
        let is_unknown = self.code.calls_unknown_code(step);
        node.callees
            .iter()
            .map(|&callee| self.of(callee))
            .chain(is_unknown.then_some(&self.unknown))
    }

    /// Passes over a call. `None` if it does not return.
    fn call<'s>(
        &self,
        callees: impl Iterator<Item = &'s Summary>,
        state: &State,
        uses: &mut Uses,
    ) -> Option<State> {
        let return_address_bytes = if self.code.layout.returns_by_stack() { 4 } else { 0 };
        let mut joined: Option<State> = None;
        for callee in callees {
            uses.decide |= state.depends(callee.uses.decide);
            uses.stored |= state.depends(callee.uses.stored)
                | state.arguments(callee.uses.stack_reach - return_address_bytes);
            let Some(exit) = &callee.exit else { continue };
            let mut after = state.clone();
            after.come_back(exit, callee.changed);
            match &mut joined {
                Some(joined) => _ = joined.join(&after),
                None => joined = Some(after),
            }
        }
        joined
    }

    /// Follows every path from a step to a return, while anything depends on the `wanted` lanes.
    pub fn follow(&self, start: usize, wanted: Lanes) -> Summary {
        let mut walk = Walk {
            summaries: self,
            uses: Uses::default(),
            exit: None,
            joins: HashMap::new(),
            pending: BTreeSet::new(),
            is_whole_routine: wanted == Lanes::MAX,
        };
        walk.queue(start, &State::start());
        let mut budget = MAX_STEPS;
        while let Some((mut step, number)) = walk.pending.pop_first() {
            let mut state = State::clone(&walk.joins[&step][number]);
            if !walk.is_whole_routine && state.alive() & wanted == 0 {
                continue;
            }
            while budget > 0 {
                budget -= 1;
                match walk.step(step, &mut state) {
                    Some(next) => step = next,
                    None => break,
                }
            }
        }
        Summary::new(walk.exit, walk.uses)
    }
}

struct Walk<'a> {
    summaries: &'a Summaries<'a>,
    uses: Uses,
    exit: Option<Box<[Cell; LANES]>>,
    /// All that has reached each step where paths meet. Paths with different stack depths stay
    /// apart: one of them has dropped a return address, or run on past a call that never returns.
    joins: HashMap<usize, SmallVec<[Box<State>; 1]>>,
    /// Steps to run again, each with the number of its state in `joins`.
    pending: BTreeSet<(usize, usize)>,
    /// Whether it began at an entry, so that the stack's depth at a return means something.
    is_whole_routine: bool,
}

impl Walk<'_> {
    /// Runs one step. Gives the next if control simply goes on; any other successor is queued.
    fn step(&mut self, index: usize, state: &mut State) -> Option<usize> {
        let code = self.summaries.code;
        let (step, node) = (code.step(index), &code.nodes[index]);
        let is_call = step.is_call() || step.instruction.flow == Flow::Trap;
        let stack_before = state.stack;
        let mut parts = node.lowered.iter();
        state.run(code.layout, parts.next()?, index as u32, &mut self.uses).then_some(())?;
        let skipped_slot = step.instruction.annuls_delay_slot.then(|| code.next(index)).flatten();
        if let Some(next) = skipped_slot {
            self.queue(next, state);
        }
        if let Some(slot) = parts.next() {
            state.run(code.layout, slot, index as u32, &mut self.uses).then_some(())?;
        }
        if is_call {
            if code.layout.returns_by_stack() {
                state.stack = stack_before;
            }
            *state = self.summaries.call(self.summaries.called_by(index), state, &mut self.uses)?;
        } else if step.instruction.flow == Flow::Return {
            // A 68000 routine that drops its return address goes back to its caller's caller. On MIPS
            // an unbalanced stack means that the path ran on past a call that never returns.
            let is_balanced = match code.layout.returns_by_stack() {
                true => stack_before.is_none_or(|depth| depth <= 0),
                false => state.stack.is_none_or(|depth| depth == 0),
            };
            if is_balanced || !self.is_whole_routine {
                self.leave(state);
            }
        } else if step.has_unknown_target
            && step.targets.is_empty()
            && (state.stack == Some(0) || !self.is_whole_routine)
        {
            // With its frame still on the stack it would be a switch, not a tail call.
            let after = self.summaries.call(
                [&self.summaries.unknown].into_iter(),
                state,
                &mut self.uses,
            )?;
            self.leave(&after);
        }
        match node.successors[..] {
            [next] if next > index && code.nodes[next].predecessors.len() == 1 => {
                return Some(next);
            }
            _ => node
                .successors
                .iter()
                .filter(|&&next| Some(next) != skipped_slot)
                .for_each(|&next| self.queue(next, state)),
        }
        None
    }

    fn queue(&mut self, step: usize, state: &State) {
        let known = self.joins.entry(step).or_default();
        let number =
            known.iter().position(|other| other.stack == state.stack).unwrap_or(known.len());
        let is_news = match known.get_mut(number) {
            Some(other) => other.join(state),
            None if number < MAX_DEPTHS => {
                known.push(Box::new(state.clone()));
                true
            }
            None => false,
        };
        if is_news {
            self.pending.insert((step, number));
        }
    }

    fn leave(&mut self, state: &State) {
        let cells: [Cell; LANES] =
            std::array::from_fn(|lane| state.cells[lane].seen_in(lane as Lane));
        let exit = self.exit.get_or_insert_with(|| Box::new(cells));
        (0..)
            .zip(exit.iter_mut().zip(&cells))
            .for_each(|(lane, (cell, other))| cell.join(other, lane));
    }
}
