//! The branches that decided a write, each with what it tested.

use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, Moment};

use crate::guards::Guards;
use crate::question::Question;
use crate::tape::Tape;
use crate::trace::Tracer;
use crate::{Decision, Hex, Inquiry, Site, flow, skipped};

const MAX_GUARDS: usize = 8;
const MAX_SKIPS: usize = 2;
const MAX_CALLS_OUT: usize = 3;
/// 20 emulated milliseconds at most.
const MAX_STRETCHES: u64 = 40;

impl Inquiry<'_> {
    /// The branches that passed over a later store to `bytes`, and then those that led to `site`, latest first.
    pub(crate) fn decisions(
        &mut self,
        site: &Site,
        bytes: Option<(Address, u32)>,
    ) -> Vec<Decision> {
        if !["cpu", "bios", "dma"].contains(&site.source) {
            return Vec::new();
        }
        let bytes = bytes.filter(|_| site.source == "cpu");
        let skips =
            bytes.map(|(at, length)| skipped::find(self, site, at, length)).unwrap_or_default();
        let skips = skips.iter().take(MAX_SKIPS).map(|skip| (skip.moment, Some(skip.store)));
        let guards = self.guards(site, MAX_GUARDS, MAX_CALLS_OUT);
        let branches: Vec<_> =
            skips.chain(guards.into_iter().map(|moment| (moment, None))).collect();
        let mut decisions = self.traced(&branches);
        // A jump through a register that holds a constant is only a long jump.
        decisions
            .retain(|decision| decision.taken.is_some() || constant_behind(decision).is_none());
        self.add_choices_of_constants(&mut decisions);
        decisions
    }

    /// A routine that answers yes or no gives a constant, so what counts is the branch that chose it.
    fn add_choices_of_constants(&mut self, decisions: &mut Vec<Decision>) {
        for index in (0..decisions.len()).rev() {
            let choice =
                constant_behind(&decisions[index]).and_then(|site| self.guards(site, 1, 0).pop());
            if let Some(moment) = choice
                && decisions.iter().all(|known| known.branch.moment != moment)
            {
                decisions.splice(index + 1..index + 1, self.traced(&[(moment, None)]));
            }
        }
    }

    /// Each branch is its moment, and the store that it passed over.
    fn traced(&mut self, branches: &[(Moment, Option<Address>)]) -> Vec<Decision> {
        let (mut decisions, questions): (Vec<_>, Vec<_>) =
            branches.iter().filter_map(|&(moment, store)| self.decision(moment, store)).unzip();
        let mut tracer = Tracer::new(self);
        for (decision, questions) in decisions.iter_mut().zip(questions) {
            decision.inputs = tracer.follow_to_variables(questions);
        }
        decisions
    }

    fn guards(&mut self, site: &Site, count: usize, calls_out: usize) -> Vec<Moment> {
        let reach = MAX_STRETCHES * Tape::stretch_length(&self.past);
        let mut guards = Guards::of(self, site, site.moment.saturating_sub(reach));
        std::iter::from_fn(|| guards.next(self))
            .take_while(|guard| guard.calls_out <= calls_out)
            .filter(|guard| !guard.repeats_loop)
            .take(count)
            .map(|guard| guard.moment)
            .collect()
    }

    fn decision(
        &mut self,
        moment: Moment,
        skipped: Option<Address>,
    ) -> Option<(Decision, Vec<Question>)> {
        let questions = self.tested(moment);
        let (branch, machine) = (self.instruction_site(), self.past.machine());
        let skipped_write =
            skipped.map(|at| self.site(at, "cpu", self.names.disassemble(machine, at)));
        let instruction = self.instruction_at(branch.pc.0);
        let went_to = self.run_branch()?;
        let taken = match instruction.flow {
            Flow::Branch { target, .. } => Some(went_to == target),
            _ => None,
        };
        let went_to_symbol = self.names.name(self.past.machine(), went_to);
        let decision = Decision {
            branch,
            taken,
            went_to: Hex(went_to),
            went_to_symbol,
            skipped_write,
            inputs: Vec::new(),
        };
        Some((decision, questions))
    }

    /// What the branch at `moment` tested. It leaves the replay standing before the branch.
    pub(crate) fn tested(&mut self, moment: Moment) -> Vec<Question> {
        self.past.seek(moment);
        let machine = self.past.machine();
        let instruction = self.tape.next_instruction(machine);
        let operands = flow::deciders(&instruction).iter();
        operands.flat_map(|operand| Question::about_operand(machine, operand)).collect()
    }

    /// Runs the branch that the replay stands before, with its delay slot, and gives where it went.
    pub(crate) fn run_branch(&mut self) -> Option<Address> {
        let instruction = self.tape.next_instruction(self.past.machine());
        self.tape.step(&mut self.past)?;
        if instruction.has_delay_slot && self.past.machine().pc() == instruction.end() {
            self.tape.step(&mut self.past)?;
        }
        Some(self.past.machine().pc())
    }
}

/// If a branch tested only constants, the instruction that gave the first.
fn constant_behind(decision: &Decision) -> Option<&Site> {
    let first =
        decision.inputs.first().filter(|_| decision.inputs.iter().all(|input| input.is_constant()));
    std::iter::successors(first, |value| value.inputs.first()).last()?.writer.as_ref()
}
