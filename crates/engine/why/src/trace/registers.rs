//! Finding the step that last set a register, by reading the tape backwards.

use std::rc::Rc;

use sameframe_machine::isa::{Effect, Instruction, Op, Operand, RegisterPart, Span};
use sameframe_machine::{Moment, Step};
use sameframe_oracle::{Change, Past};

use super::{Answer, Tracer, unchanged_since};
use crate::question::{Place, Question, sources};
use crate::tape::{Action, Recorded, Tape};
use crate::{Inquiry, Origin};

/// A register that has stood this many frames is not followed further.
const REGISTER_LOOKBACK_FRAMES: u64 = 3;

/// How often a register is followed through being saved and restored.
const MAX_RESTORES: u32 = 12;

/// What last set a register.
enum Setter {
    Step(Recorded),
    Outside(Moment),
    None(Origin),
}

impl Tracer<'_, '_> {
    pub(super) fn answer_register(&mut self, part: RegisterPart, question: &Question) -> Answer {
        let mut question = question.clone();
        // A register that a main loop holds is saved and restored for ever.
        for _ in 0..MAX_RESTORES {
            let step = match self.setter(part, &question) {
                Setter::None(origin) => return origin.into(),
                Setter::Outside(moment) => {
                    self.inquiry.past.seek(moment);
                    let pc = self.inquiry.past.machine().pc();
                    return (
                        self.inquiry.site(pc, "poke", "set from outside the game".into()),
                        vec![],
                    )
                        .into();
                }
                Setter::Step(step) => step,
            };
            self.inquiry.past.seek(step.start);
            let instruction = match step.action {
                Action::Instruction(instruction) => instruction,
                Action::Other { step: Step::Bios(name), .. } => {
                    return (self.inquiry.site(step.pc, "bios", format!("BIOS {name}")), vec![])
                        .into();
                }
                Action::Other { .. } => {
                    return (
                        self.inquiry.site(step.pc, "exception", "an interrupt".into()),
                        vec![],
                    )
                        .into();
                }
            };
            let site = self.inquiry.instruction_site();
            let machine = self.inquiry.past.machine();
            let mut questions =
                sources(machine, &instruction, |effect| written_mask(effect, part) != 0);
            let written =
                instruction.effects.iter().fold(0, |all, effect| all | written_mask(effect, part));
            let is_flags = machine.isa().architecture().is_flags(part.id);
            if let Some(rest) = remainder(part, written).filter(|_| !is_flags) {
                questions.push(Question::about(machine, Place::Register(rest), false));
            }
            match self.before_save(part, &instruction, &questions) {
                Some(earlier) => question = earlier,
                None => return (site, questions).into(),
            }
        }
        Origin::Old.into()
    }

    /// If the register was only being restored from the stack, the same question as it was saved.
    fn before_save(
        &mut self,
        part: RegisterPart,
        load: &Instruction,
        questions: &[Question],
    ) -> Option<Question> {
        let stack_pointer = self.inquiry.past.machine().isa().stack_pointer();
        let is_restore = |effect: &Effect| {
            matches!(effect.op, Op::Copy | Op::SignExtend)
                && written_mask(effect, part) == part.mask()
                && matches!(effect.sources[..], [Operand::Memory(m)] if m.address.base.is_some_and(|b| b.id == stack_pointer))
        };
        let [Question { place: Place::Memory(at, width), moment, .. }] = *questions else {
            return None;
        };
        load.effects.iter().any(is_restore).then_some(())?;
        let write = self.last_write(at, width, moment).ok()?;
        let (_, saved) = self.writer_of(&write, at, width.into());
        let machine = self.inquiry.past.machine();
        let is_plain_store = self
            .inquiry
            .tape
            .next_instruction(machine)
            .effects
            .iter()
            .any(|effect| effect.op == Op::Copy && matches!(effect.target, Operand::Memory(_)));
        (is_plain_store
            && matches!(saved[..], [Question { place: Place::Register(p), .. }] if p.id == part.id))
        .then(|| Question::about(machine, Place::Register(part), false))
    }

    /// Interrupts are passed over, unless one really did change the register.
    fn setter(&mut self, part: RegisterPart, question: &Question) -> Setter {
        let Inquiry { past, tape, .. } = &mut *self.inquiry;
        let length = Tape::stretch_length(past);
        let lookback = REGISTER_LOOKBACK_FRAMES * past.machine().info().cycles_per_frame();
        let oldest =
            question.moment.saturating_sub(lookback.min(200 * length)).max(past.span().start);
        let mut later = question.moment;
        let mut inside_interrupt = None;
        for index in (oldest / length..=question.moment / length).rev() {
            let Some(left) = self.stretches_left.checked_sub(1) else {
                return Setter::None(Origin::NotFollowed);
            };
            self.stretches_left = left;
            let stretch: Rc<[Recorded]> = tape.stretch(past, index);
            for step in stretch.iter().rev().filter(|step| step.start < question.moment) {
                let is_next_to_reader = later == question.moment;
                let set_outside = |entry: &sameframe_oracle::Entry| matches!(entry.change, Change::Register(id, _) if id == part.id);
                if past.changes_at(later).iter().any(set_outside) {
                    return Setter::Outside(later);
                }
                let step_end = std::mem::replace(&mut later, step.start);
                let sets = match &step.action {
                    Action::Instruction(instruction) => {
                        !(instruction.has_load_delay
                            && is_next_to_reader
                            && !merges_with_load(past, tape, question.moment))
                            && instruction
                                .effects
                                .iter()
                                .any(|effect| written_mask(effect, part) != 0)
                    }
                    Action::Other { changed, .. } => changed.contains(&part.id),
                };
                if step.interrupts > question.interrupts {
                    if sets && inside_interrupt.is_none() {
                        inside_interrupt = Some(step.clone());
                    }
                    continue;
                }
                if let Some(candidate) = inside_interrupt.take() {
                    past.seek(step_end);
                    if Some(part.extract(past.machine().register(part.id))) != question.value
                        && !sets
                    {
                        return Setter::Step(candidate);
                    }
                }
                if sets {
                    return Setter::Step(step.clone());
                }
            }
        }
        let set_outside = past
            .changes_at(later)
            .iter()
            .any(|e| matches!(e.change, Change::Register(id, _) if id == part.id));
        if set_outside {
            return Setter::Outside(later);
        }
        Setter::None(unchanged_since(past, oldest))
    }
}

/// Only a load of part of a word (LWL, LWR) sees a load that is still in flight.
fn merges_with_load(past: &mut Past, tape: &mut Tape, reader: Moment) -> bool {
    past.seek(reader);
    let is_partial = |source: &Operand| matches!(source, Operand::Memory(memory) if matches!(memory.span, Span::UpToAddress | Span::FromAddress));
    let instruction = tape.next_instruction(past.machine());
    instruction.effects.iter().any(|effect| {
        matches!(effect.target, Operand::Register(_)) && effect.sources.iter().any(is_partial)
    })
}

/// The bits of `part` that an effect writes.
fn written_mask(effect: &Effect, part: RegisterPart) -> u128 {
    match effect.target {
        Operand::Register(target) if target.id == part.id => target.mask() & part.mask(),
        _ => 0,
    }
}

/// The span of `part` that a write of the bits `written` left alone.
fn remainder(part: RegisterPart, written: u128) -> Option<RegisterPart> {
    let rest = part.mask() & !written;
    (rest != 0).then(|| {
        let low_bit = rest.trailing_zeros() as u8;
        RegisterPart { id: part.id, low_bit, bits: (128 - rest.leading_zeros()) as u8 - low_bit }
    })
}
