//! Why a write did not happen: the branch at which this tick left the path that led to it before.
//!
//! The path is the branches taken in the functions that were open at the write. One routine often
//! serves many objects, so a visit to a branch in one tick is paired with a visit in the other only
//! when each is the other's closest match in registers.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use sameframe_machine::isa::{Flow, Instruction, Operand, Target};
use sameframe_machine::{Address, Machine, Moment, Step, Stop};
use sameframe_oracle::{Write, Writer};

use crate::trace::{Question, Tracer};
use crate::{Hex, Inquiry, WhyNot};

const MAX_PATH_LENGTH: usize = 2000;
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

    fn has_same_object(&self, other: &Self, field: Address, machine: &dyn Machine) -> bool {
        let mut pointers = (self.registers.iter().zip(&other.registers))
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
    let path = path_to(inquiry, then.start.max(write.moment.saturating_sub(longest))..write.moment);
    let mut branches: Vec<_> = path.iter().map(|visit| visit.pc).collect();
    branches.sort_unstable();
    branches.dedup();
    let visits_then = visits(inquiry, &branches, then);
    let visits_now = visits(inquiry, &branches, now);

    let machine = inquiry.past.machine();
    let (earlier, later) = path.iter().rev().find_map(|visit| {
        let twin = visit.closest(visits_now.get(&visit.pc)?)?;
        let rival = twin.closest(visits_then.get(&visit.pc)?)?;
        let is_mutual = twin.likeness(visit) >= twin.likeness(rival);
        (is_mutual && visit.has_same_object(twin, access.address, machine)).then_some((visit, twin))
    })?;
    if earlier.went_to == later.went_to {
        return None;
    }

    let last_write = inquiry.write_site(write);
    let tested_then = tested(inquiry, earlier.moment);
    let inputs_then =
        tested_then.iter().map(|question| Tracer::new(inquiry).unanswered(question)).collect();
    let tested_now = tested(inquiry, later.moment);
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

/// What decides where an instruction goes; nothing, if it always goes the same way.
fn deciders(instruction: &Instruction) -> &[Operand] {
    match &instruction.flow {
        Flow::Branch { tests, .. } => tests,
        Flow::Jump(Target::Computed(to)) | Flow::Call(Target::Computed(to)) => {
            std::slice::from_ref(to)
        }
        _ => &[],
    }
}

/// Leaves the replay standing before the branch at `moment`.
fn tested(inquiry: &mut Inquiry, moment: Moment) -> Vec<Question> {
    inquiry.past.seek(moment);
    let machine = inquiry.past.machine();
    let instruction = inquiry.tape.next_instruction(machine);
    deciders(&instruction)
        .iter()
        .flat_map(|operand| Question::about_operand(machine, operand))
        .collect()
}

/// Runs the branch that the replay stands before, with its delay slot.
fn visit(inquiry: &mut Inquiry) -> Option<Visit> {
    let machine = inquiry.past.machine();
    let general = machine.isa().architecture().general_registers;
    let instruction = inquiry.tape.next_instruction(machine);
    let mut visit = Visit {
        moment: machine.now(),
        pc: machine.pc(),
        callers: machine.call_stack().frames().iter().map(|frame| frame.site).collect(),
        registers: (0..general).map(|id| machine.register(id) as u32).collect(),
        went_to: 0,
    };
    inquiry.tape.step(&mut inquiry.past)?;
    if instruction.has_delay_slot && inquiry.past.machine().pc() == instruction.end() {
        inquiry.tape.step(&mut inquiry.past)?;
    }
    visit.went_to = inquiry.past.machine().pc();
    Some(visit)
}

fn path_to(inquiry: &mut Inquiry, within: Range<Moment>) -> VecDeque<Visit> {
    let mut path = VecDeque::<Visit>::new();
    inquiry.past.seek(within.start);
    while inquiry.past.machine().now() < within.end {
        let machine = inquiry.past.machine();
        let depth = machine.call_stack().frames().len();
        while path.back().is_some_and(|last| last.callers.len() > depth) {
            path.pop_back();
        }
        let decides = machine.next_step() == Step::Instruction
            && !deciders(&inquiry.tape.next_instruction(machine)).is_empty();
        if !decides {
            if inquiry.tape.step(&mut inquiry.past).is_none() {
                break;
            }
        } else if let Some(visit) = visit(inquiry) {
            // A callee's wait loop is about to be dropped, and must not push the path out first.
            let is_spinning = path
                .back()
                .is_some_and(|last| last.pc == visit.pc && last.went_to == visit.went_to);
            if is_spinning {
                path.pop_back();
            } else if path.len() == 50 * MAX_PATH_LENGTH {
                path.pop_front();
            }
            path.push_back(visit);
        } else {
            break;
        }
    }
    path.split_off(path.len().saturating_sub(MAX_PATH_LENGTH))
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
