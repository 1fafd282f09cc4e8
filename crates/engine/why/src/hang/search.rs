//! Finds the loop that a program is in.
//!
//! It is stepped until it comes to a place again, and then runs freely with a trap on each way off that round.
//! From a trap it is stepped again. So a wait for a frame takes few steps, and the loop around it is found next.

use std::collections::{BTreeSet, HashMap};

use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, Stop};

use super::probe::{Interruption, Probe, Visit};

/// How many steps are searched for a loop.
const MAX_STEPS: usize = 1000;

/// An instruction, the depth of calls there, and the innermost call.
type Position = (Address, usize, Option<Address>);

#[derive(Default)]
pub(super) struct Search {
    visits: Vec<Visit>,
    /// The visit to each position, or the first of the round that it has been found to be part of.
    positions: HashMap<Position, usize>,
    /// The round is the visits from this one on.
    start: Option<usize>,
    /// It holds a round that was found earlier, and left.
    is_nested: bool,
    inside: BTreeSet<Address>,
}

impl Search {
    pub fn start(probe: &mut Probe) -> Result<Self, Interruption> {
        let mut search = Search::default();
        search.follow(probe).map(|()| search)
    }

    pub fn round(&self) -> &[Visit] {
        &self.visits[self.start.unwrap_or(0)..]
    }

    pub fn is_nested(&self) -> bool {
        self.is_nested
    }

    /// Plays on, keeping up with the loop that the program is in.
    pub fn play(&mut self, probe: &mut Probe, frames: usize) -> Result<(), Interruption> {
        let end = probe.machine.now() + probe.frames(frames);
        loop {
            let exits: Vec<_> = self.round().iter().flat_map(|visit| self.exits(visit)).collect();
            let exceptions = self.round().iter().map(|visit| visit.exceptions).min();
            exits.iter().for_each(|&at| probe.machine.add_trap(at));
            let mut stop = probe.run_until(end, false);
            // A handler may use the same routines.
            while stop == Some(Stop::Trap) && Some(probe.exceptions()) > exceptions {
                stop = probe.run_until(end, true);
            }
            exits.iter().for_each(|&at| probe.machine.remove_trap(at));
            match stop {
                None => return Ok(()),
                Some(Stop::Trap) => self.follow(probe)?,
                Some(_) => return Err(Interruption::Busy),
            }
        }
    }

    /// Steps up to a position that has been visited.
    fn follow(&mut self, probe: &mut Probe) -> Result<(), Interruption> {
        probe.pass_interrupts()?;
        let known = (self.start, self.visits.len());
        let start = loop {
            let frames = probe.machine.call_stack().frames();
            let position = (probe.machine.pc(), frames.len(), frames.last().map(|it| it.site));
            let next = self.visits.len();
            match *self.positions.entry(position).or_insert(next) {
                earlier if earlier < next => break earlier,
                MAX_STEPS => return Err(Interruption::Busy),
                _ => self.visits.push(probe.step()?),
            }
        };
        // A trap that teaches nothing was reached through a mirror, and would be reached for ever.
        if known == (Some(start), self.visits.len()) {
            return Err(Interruption::Busy);
        }
        self.positions.values_mut().for_each(|visit| *visit = start.min(*visit));
        self.is_nested = self.start.replace(start).is_some_and(|inner| start <= inner);
        self.inside = self.round().iter().map(|visit| visit.instruction.address).collect();
        Ok(())
    }

    /// Where a step of the round could go, and has not.
    pub fn exits(&self, visit: &Visit) -> impl Iterator<Item = Address> {
        let instruction = &visit.instruction;
        let ways = match instruction.flow {
            _ if visit.is_bios => [Some(instruction.end()), visit.return_to],
            Flow::Branch { target, .. } => [target, instruction.fall_through()].map(Some),
            _ => [None; 2],
        };
        ways.into_iter().flatten().filter(|at| !self.inside.contains(at))
    }

    /// The branches of the round's outermost routine that could end it, by their index in the round.
    ///
    /// A game's own loop waits for frames too, and skips work that is not due. So in a nested loop only a branch
    /// counts that leads beyond the loop's code.
    pub fn ways_out(&self) -> Vec<usize> {
        let depth = self.round().iter().map(|visit| visit.depth).min();
        let outermost = || self.round().iter().enumerate().filter(|it| Some(it.1.depth) == depth);
        let own = || outermost().map(|(_, visit)| Some(visit.instruction.address));
        let (first, last) = (own().min().flatten(), own().max().flatten());
        let is_way_out = |at| !self.is_nested || !(first..=last).contains(&Some(at));
        let branches = outermost().filter(|(_, it)| !it.is_bios && self.exits(it).any(is_way_out));
        branches.map(|(index, _)| index).collect()
    }
}
