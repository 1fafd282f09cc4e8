//! Following control flow from one lead, and judging whether what it reached is code.

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Target};
use smallvec::SmallVec;

use super::{Lead, MAX_PADDING_BYTES, Recovery};
use crate::graph::Use;
use crate::plausible::{is_plausible, reads_as_code};
use crate::{Origin, Step};

/// The least that counts as a routine when nothing points to it.
const SWEPT_STEPS: usize = 4;

impl Recovery<'_> {
    /// Decodes one step. `None` if there is no instruction there, or it would overlap other code.
    fn decode(&self, at: Address, origin: Origin) -> Option<Step> {
        let program = self.graph.program;
        // Zeros are no-ops on MIPS, so cleared memory would otherwise be one long routine.
        let is_blank = program.bytes(at).first_chunk() == Some(&[0; MAX_PADDING_BYTES as usize])
            && !self.executed.contains(&at);
        let instruction = (program.may_be_code(at) && !is_blank).then(|| program.describe(at))?;
        let delay_slot =
            instruction.has_delay_slot.then(|| Box::new(program.describe(instruction.end())));
        let (target, falls_through) = match instruction.flow {
            Flow::Illegal => return None,
            Flow::Next | Flow::Trap | Flow::Call(Target::Computed(_)) => (None, true),
            Flow::Branch { target, .. } | Flow::Call(Target::Direct(target)) => {
                (Some(target), true)
            }
            Flow::Jump(Target::Direct(target)) => (Some(target), false),
            Flow::Jump(Target::Computed(_)) | Flow::Return | Flow::ReturnFromException => {
                (None, false)
            }
        };
        let targets = target.map(|target| program.canonical(target)).into_iter().collect();
        let mut step = Step {
            instruction,
            delay_slot,
            targets,
            falls_through,
            has_unknown_target: false,
            origin,
        };
        // A call may never return, or may have its arguments written after it.
        if matches!(step.instruction.flow, Flow::Call(_) | Flow::Trap) {
            let next = step.end();
            let may_return = !step.targets.iter().any(|callee| self.never_return.contains(callee));
            let is_code = self.graph.is_code(next)
                || reads_as_code(program, next) && self.graph.use_of(next) != Use::Table;
            step.falls_through = may_return && (is_code || self.executed.contains(&next));
        }
        // A delay slot may also be a branch's target.
        let is_free = |at| match self.graph.use_of(at) {
            Use::Unclaimed => true,
            Use::Start(_) | Use::Inside => program.cpu().has_delay_slots,
            Use::Table => false,
        };
        (self.executed.contains(&at) || self.graph.units(at, step.end()).all(is_free))
            .then_some(step)
    }

    /// Takes all that can be reached from `start` without a call. Sure code is cut short where it
    /// stops making sense; a guess is taken back whole.
    pub(super) fn explore(&mut self, start: Address, origin: Origin, lead: Lead) -> bool {
        let first = self.graph.steps.len();
        let is_guess = !matches!(lead, Lead::Transfer(_));
        let mut pending = vec![start];
        let mut is_valid = true;
        while let Some(at) = pending.pop().filter(|_| is_valid) {
            if self.graph.is_code(at) {
                continue;
            }
            match self.decode(at, origin) {
                Some(step) if !is_guess || self.is_credible(&step) => {
                    let in_program = step
                        .successors()
                        .filter(|&next| !self.graph.program.bytes(next).is_empty());
                    pending.extend(in_program.collect::<SmallVec<[_; 2]>>().into_iter().rev());
                    self.graph.push(step);
                }
                _ => is_valid = !is_guess,
            }
        }
        if !is_valid || is_guess && !self.has_evidence(first, lead) {
            self.steps_to_waste =
                self.steps_to_waste.saturating_sub(self.graph.steps.len() - first);
            self.graph.truncate(first);
            return false;
        }
        (first..self.graph.steps.len()).for_each(|index| self.graph.link(index));
        (first..self.graph.steps.len()).for_each(|index| self.take_leads(index));
        self.graph.is_code(start)
    }

    fn is_credible(&self, step: &Step) -> bool {
        let program = self.graph.program;
        let is_elsewhere =
            |at| program.bytes(at).is_empty() && program.idioms().may_hold_loaded_code(at);
        let may_go_to = |&at: &Address| match self.graph.use_of(at) {
            Use::Start(_) => true,
            Use::Unclaimed => is_elsewhere(at) || reads_as_code(program, at),
            Use::Inside => program.cpu().has_delay_slots,
            Use::Table => false,
        };
        step.instructions().all(|instruction| is_plausible(program, instruction))
            && step.delay_slot.as_ref().is_none_or(|slot| !slot.has_delay_slot)
            && step.targets.iter().all(may_go_to)
            && (!step.falls_through || program.may_be_code(step.end()))
    }

    /// Data that merely decodes tends to run on into the code after it, or to end in a short
    /// branch. Real code returns, or names other code by a long address or displacement.
    fn has_evidence(&self, first: usize, lead: Lead) -> bool {
        let steps = &self.graph.steps[first..];
        let names_code = |step: &Step| {
            step.instruction.length >= 4
                && step
                    .targets
                    .iter()
                    .any(|&at| self.graph.index_of(at).is_some_and(|it| it < first))
        };
        let ends = |step: &Step| match step.instruction.flow {
            Flow::Return | Flow::ReturnFromException | Flow::Jump(Target::Computed(_)) => true,
            Flow::Call(_) => self.graph.program.idioms().call_ends_routine(step),
            Flow::Jump(_) => step.instruction.length == 6,
            _ => false,
        };
        if lead == Lead::Sweep {
            return steps.len() >= SWEPT_STEPS
                && steps
                    .iter()
                    .any(|step| names_code(step) && (step.is_call() || !step.falls_through));
        }
        steps.iter().any(|step| ends(step) || names_code(step))
            || lead != Lead::Gap
                && steps.first().is_some_and(|step| {
                    self.graph.program.idioms().follows_an_end(self.graph.program, step.address())
                })
    }
}
