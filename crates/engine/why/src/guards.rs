//! The branches that an instruction depended on for being run at all.
//!
//! The tape is read backwards through the routine and its callers, passing over calls that had
//! returned. A branch is a guard if its other side can leave the routine without meeting any
//! instruction that really ran between it and the one in question. That is control dependence, and it
//! needs no function boundaries, which hand-written code does not have.

use std::collections::HashSet;

use sameframe_machine::isa::{Flow, Instruction, Operand};
use sameframe_machine::{Address, Moment};

use crate::tape::{Action, Recorded, Tape, interrupts_in_progress};
use crate::{Inquiry, Site, flow};

/// One run of a branch, or of a computed jump or call.
pub(crate) struct Guard {
    pub moment: Moment,
    /// 0 in the instruction's own routine, 1 in its caller, and so on.
    pub calls_out: usize,
    /// It only went round a loop again.
    pub repeats_loop: bool,
    /// Bit `n` is set if its routine wrote register `n` on the way from it.
    pub overwritten: u64,
}

/// The guards of one site, latest first.
pub(crate) struct Guards {
    /// The steps of one stretch that are still to be read.
    steps: Vec<Recorded>,
    next_stretch: Option<u64>,
    oldest: Moment,
    end: Moment,
    /// For the BIOS and DMA: the instruction that set them going, until it has been found.
    starter: Option<Address>,
    interrupts: u8,
    calls_out: usize,
    routine: Routine,
}

/// What one routine ran, from the step being read to the site.
struct Routine {
    depth: u16,
    /// The instruction in question, or the call that led to it.
    site: Option<Address>,
    ran: HashSet<Address>,
    next: [Option<Address>; 2],
    overwritten: u64,
}

impl Routine {
    fn new(depth: u16, site: Option<Address>) -> Self {
        Self { depth, site, ran: site.into_iter().collect(), next: [site, None], overwritten: 0 }
    }

    fn note(&mut self, instruction: &Instruction) {
        self.ran.insert(instruction.address);
        self.next = [Some(instruction.address), self.next[0]];
        for effect in &instruction.effects {
            if let Operand::Register(part) = effect.target {
                self.overwritten |= 1_u64.checked_shl(part.id.into()).unwrap_or(0);
            }
        }
    }
}

impl Guards {
    /// It looks back as far as `oldest`.
    pub fn of(inquiry: &mut Inquiry, site: &Site, oldest: Moment) -> Self {
        inquiry.past.seek(site.moment);
        let machine = inquiry.past.machine();
        let is_next = machine.canonical(machine.pc()) == machine.canonical(site.pc.0);
        Self {
            steps: Vec::new(),
            next_stretch: Some(site.moment / Tape::stretch_length(&inquiry.past)),
            oldest: oldest.max(inquiry.past.span().start),
            end: site.moment,
            starter: (!is_next).then_some(site.pc.0),
            interrupts: interrupts_in_progress(machine),
            calls_out: 0,
            routine: Routine::new(machine.call_stack().frames().len() as u16, Some(machine.pc())),
        }
    }

    pub fn next(&mut self, inquiry: &mut Inquiry) -> Option<Guard> {
        loop {
            let step = self.earlier_step(inquiry)?;
            let Action::Instruction(instruction) = &step.action else { continue };
            if self.starter.is_some() {
                if self.starter.take_if(|&mut pc| pc == step.pc).is_some() {
                    self.interrupts = step.interrupts;
                    self.routine = Routine::new(step.depth, Some(step.pc));
                }
                continue;
            }
            // What was interrupted did not choose to be.
            if step.interrupts < self.interrupts {
                return None;
            }
            if step.depth < self.routine.depth {
                self.calls_out += 1;
                self.routine = Routine::new(step.depth, None);
            }
            if step.depth == self.routine.depth {
                let guard = self.judge(inquiry, instruction).map(|repeats_loop| Guard {
                    moment: step.start,
                    calls_out: self.calls_out,
                    repeats_loop,
                    overwritten: self.routine.overwritten,
                });
                self.routine.note(instruction);
                if guard.is_some() {
                    return guard;
                }
            }
        }
    }

    fn earlier_step(&mut self, inquiry: &mut Inquiry) -> Option<Recorded> {
        let length = Tape::stretch_length(&inquiry.past);
        while self.steps.is_empty() {
            let index = self.next_stretch.filter(|&index| index >= self.oldest / length)?;
            self.next_stretch = index.checked_sub(1);
            let stretch = inquiry.tape.stretch(&mut inquiry.past, index);
            let wanted =
                stretch.iter().filter(|step| (self.oldest..self.end).contains(&step.start));
            self.steps.extend(wanted.cloned());
        }
        self.steps.pop()
    }

    /// For a guard, whether it only repeats a loop.
    fn judge(&mut self, inquiry: &mut Inquiry, instruction: &Instruction) -> Option<bool> {
        let (routine, at) = (&mut self.routine, instruction.address);
        let decides = !flow::deciders(instruction).is_empty();
        let Some(site) = routine.site else {
            routine.site = matches!(instruction.flow, Flow::Call(_) | Flow::Trap).then_some(at);
            return (decides && routine.site.is_some()).then_some(false);
        };
        // Only a branch's last run counts.
        if !decides || routine.ran.contains(&at) {
            return None;
        }
        let Some(went_to) = flow::went_to(instruction, routine.next) else {
            // The site is its delay slot.
            return instruction.annuls_delay_slot.then_some(false);
        };
        let Some(other) = flow::other_side(instruction, went_to) else {
            return matches!(instruction.flow, Flow::Jump(_)).then_some(false);
        };
        let avoiding = inquiry.reach(other, |next| next == at || routine.ran.contains(&next));
        if !avoiding.leaves_routine && !avoiding.instructions.contains(&at) {
            return None;
        }
        let onward = inquiry.reach(site, |next| next == at).instructions;
        // A loop that never ends has no way out, so there it is enough to skip forwards and come round.
        let is_guard = avoiding.leaves_routine || other > at && onward.contains(&other);
        is_guard.then(|| went_to <= at && onward.contains(&at))
    }
}
