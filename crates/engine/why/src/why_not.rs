//! Why a write did not happen: the branch at which this tick left the path that led to it before.
//!
//! The path is the write's [guards](crate::guards). One routine often serves many objects, so a visit
//! to a branch in one tick is paired with a visit in the other only when each is the other's closest
//! match in registers.

use std::collections::HashMap;
use std::ops::Range;

use sameframe_machine::{Address, Machine, Moment, Stop};
use sameframe_oracle::{Write, Writer};

use crate::guards::Guards;
use crate::trace::Tracer;
use crate::{Hex, Inquiry, Site, WhyNot};

const MAX_PATH_LENGTH: usize = 200;
const MAX_VISITS_PER_BRANCH: usize = 1000;

/// A register this near below the field is taken to point at its object.
const OBJECT_REACH: u32 = 0x800;

/// One execution of a branch, or of a computed jump or call.
struct Visit {
    moment: Moment,
    pc: Address,
    callers: Vec<Address>,
    registers: Vec<u32>,
    went_to: Address,
}

impl Visit {
    fn likeness(&self, other: &Self) -> usize {
        self.registers.iter().zip(&other.registers).filter(|(ours, theirs)| ours == theirs).count()
    }

    /// The most like this one among those with its callers; the first, of equals.
    fn closest<'v>(&self, visits: &'v [Visit]) -> Option<&'v Visit> {
        let candidates = visits.iter().rev().filter(|visit| visit.callers == self.callers);
        candidates.max_by_key(|visit| self.likeness(visit))
    }

    /// The registers whose bits are set in `stale` hold only what earlier code left.
    fn has_same_object(
        &self,
        other: &Self,
        field: Address,
        stale: u64,
        machine: &dyn Machine,
    ) -> bool {
        let mut pointers = (self.registers.iter().zip(&other.registers).enumerate())
            .filter(|&(id, _)| stale >> id & 1 == 0)
            .map(|(_, pair)| pair)
            .filter(|&(&ours, _)| field.wrapping_sub(machine.canonical(ours)) < OBJECT_REACH)
            .peekable();
        pointers.peek().is_none() || pointers.any(|(ours, theirs)| ours == theirs)
    }
}

pub(crate) fn find(
    inquiry: &mut Inquiry,
    write: &Write,
    then: Range<Moment>,
    now: Range<Moment>,
) -> Option<WhyNot> {
    let Writer::Guest(access) = write.writer else { return None };
    // A tick that loads a level can last for seconds.
    let longest = inquiry.past.machine().info().cycles_per_second / 8;
    let last_write = inquiry.write_site(write);
    let path = path_to(inquiry, &last_write, then.start.max(write.moment.saturating_sub(longest)));
    let mut branches: Vec<_> = path.iter().map(|(visit, _)| visit.pc).collect();
    branches.sort_unstable();
    branches.dedup();
    let visits_then = visits(inquiry, &branches, then);
    let visits_now = visits(inquiry, &branches, now);

    let machine = inquiry.past.machine();
    let (earlier, later) = path.iter().rev().find_map(|(visit, overwritten)| {
        let (those_then, those_now) = (visits_then.get(&visit.pc)?, visits_now.get(&visit.pc)?);
        let twin = visit.closest(those_now)?;
        let is_mutual = twin.likeness(visit) >= twin.likeness(twin.closest(those_then)?);
        // Among several visits, even a pointer that is about to be overwritten tells objects apart.
        let stale = if those_then.len() == 1 && those_now.len() == 1 { *overwritten } else { 0 };
        (is_mutual && visit.has_same_object(twin, access.address, stale, machine))
            .then_some((visit, twin))
    })?;
    if earlier.went_to == later.went_to {
        return None;
    }

    let tested_then = inquiry.tested(earlier.moment);
    let inputs_then = tested_then.iter().map(|question| inquiry.unanswered(question)).collect();
    let tested_now = inquiry.tested(later.moment);
    Some(WhyNot {
        last_write,
        branch: inquiry.instruction_site(),
        went_then: Hex(earlier.went_to),
        went_now: Hex(later.went_to),
        stack: inquiry.stack(),
        inputs: Tracer::new(inquiry).follow(tested_now),
        inputs_then,
    })
}

/// Runs the branch that the replay stands before.
fn visit(inquiry: &mut Inquiry) -> Option<Visit> {
    let machine = inquiry.past.machine();
    let general = machine.isa().architecture().general_registers;
    Some(Visit {
        moment: machine.now(),
        pc: machine.pc(),
        callers: machine.call_stack().frames().iter().map(|frame| frame.site).collect(),
        registers: (0..general).map(|id| machine.register(id) as u32).collect(),
        went_to: inquiry.run_branch()?,
    })
}

/// A write's guards, oldest first, each with the registers that were overwritten after it.
fn path_to(inquiry: &mut Inquiry, write: &Site, oldest: Moment) -> Vec<(Visit, u64)> {
    let mut guards = Guards::of(inquiry, write, oldest);
    let guards: Vec<_> =
        std::iter::from_fn(|| guards.next(inquiry)).take(MAX_PATH_LENGTH).collect();
    let visited = guards.iter().rev().filter_map(|guard| {
        inquiry.past.seek(guard.moment);
        Some((visit(inquiry)?, guard.overwritten))
    });
    visited.collect()
}

fn visits(
    inquiry: &mut Inquiry,
    branches: &[Address],
    within: Range<Moment>,
) -> HashMap<Address, Vec<Visit>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    inquiry.past.seek(within.start);
    branches.iter().for_each(|&at| inquiry.past.machine_mut().add_trap(at));
    let end = within.end.min(inquiry.past.span().end);
    while inquiry.past.machine().now() < end {
        match inquiry.past.run(end, false) {
            Stop::Paused => {}
            Stop::Trap => {
                let Some(visit) = visit(inquiry) else { break };
                let pc = visit.pc;
                let known = found.entry(pc).or_default();
                known.push(visit);
                if known.len() == MAX_VISITS_PER_BRANCH {
                    inquiry.past.machine_mut().remove_trap(pc);
                }
            }
            _ => break,
        }
    }
    branches.iter().for_each(|&at| inquiry.past.machine_mut().remove_trap(at));
    found
}
