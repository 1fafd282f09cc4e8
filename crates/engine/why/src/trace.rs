//! The backward trace: from a value to the step that made it, and on to that step's inputs.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::rc::Rc;

use sameframe_machine::isa::{Effect, Instruction, Isa, Op, Operand, RegisterPart, Span};
use sameframe_machine::{Address, Machine, Moment, RegionKind, Step};
use sameframe_oracle::{Change, Past, Write};

use crate::tape::{Action, Recorded, Tape, interrupts_in_progress};
use crate::{Hex, Inquiry, Origin, Site, TracedValue};

/// The values that one trace follows.
const MAX_FOLLOWED: usize = 80;

/// The emulated seconds that one trace may search back through memory, in all. The limits are in
/// emulated time so that a trace is the same on every host.
const SEARCH_SECONDS: u64 = 30;

/// A register that has stood this many sixtieths of a second is not followed further.
const REGISTER_LOOKBACK_FRAMES: u64 = 3;

/// The stretches of tape that one trace may look through for registers, in all.
const MAX_STRETCHES: u32 = 500;

/// How often a register is followed through being saved and restored.
const MAX_RESTORES: u32 = 12;

/// How much further off a pointer counts than data, in the order of importance.
const POINTER_DISTANCE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Register(RegisterPart),
    Memory(Address, u8),
}

/// A value to be explained: what `place` held as the step at `moment` began.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    place: Place,
    moment: Moment,
    value: Option<u128>,
    interrupts: u8,
    is_pointer: bool,
    /// The registers that chose a memory place.
    pointers: Vec<Question>,
}

impl Question {
    pub fn about(machine: &dyn Machine, place: Place, is_pointer: bool) -> Self {
        let value = match place {
            Place::Register(part) => Some(part.extract(machine.register(part.id))),
            Place::Memory(at, width) => {
                let mut bytes = vec![0; width.into()];
                machine.peek(at, &mut bytes).ok().map(|()| {
                    if !machine.isa().architecture().is_big_endian {
                        bytes.reverse();
                    }
                    bytes.iter().fold(0, |value, &byte| value << 8 | u128::from(byte))
                })
            }
        };
        let interrupts = interrupts_in_progress(machine);
        Self { place, moment: machine.now(), value, interrupts, is_pointer, pointers: Vec::new() }
    }

    /// The questions that reading `operand` raises. A constant raises none.
    pub fn about_operand(machine: &dyn Machine, operand: &Operand) -> Vec<Self> {
        let register = |part, is_pointer| Self::about(machine, Place::Register(part), is_pointer);
        let cpu = machine.isa().architecture();
        let is_fixed = |part: &RegisterPart| {
            part.id == cpu.stack_pointer || Some(part.id) == cpu.global_pointer
        };
        match operand {
            Operand::Constant(_) => Vec::new(),
            Operand::Register(part) => vec![register(*part, false)],
            Operand::AddressOf(address) => {
                address.registers().map(|part| register(part, false)).collect()
            }
            Operand::Memory(memory) => {
                let (at, width) = memory.resolve(|id| machine.register(id));
                let pointers = memory.address.registers().filter(|part| !is_fixed(part));
                vec![Self {
                    pointers: pointers.map(|part| register(part, true)).collect(),
                    ..Self::about(machine, Place::Memory(machine.canonical(at), width), false)
                }]
            }
        }
    }
}

/// What one question led to.
struct Answer {
    origin: Origin,
    writer: Option<Site>,
    questions: Vec<Question>,
}

impl From<Origin> for Answer {
    fn from(origin: Origin) -> Self {
        Self { origin, writer: None, questions: Vec::new() }
    }
}

impl From<(Site, Vec<Question>)> for Answer {
    fn from((site, questions): (Site, Vec<Question>)) -> Self {
        Self { origin: Origin::Written, writer: Some(site), questions }
    }
}

/// What last set a register.
enum Setter {
    Step(Recorded),
    Outside(Moment),
    None(Origin),
}

pub(crate) struct Tracer<'i, 'a> {
    inquiry: &'i mut Inquiry<'a>,
    search_cycles_left: u64,
    stretches_left: u32,
    /// The steps whose inputs are in the trace already, and for which of their results.
    followed: HashSet<(Moment, Place)>,
    /// The latest tick on which each instruction stands in the trace.
    ticks: HashMap<Hex, u64>,
}

impl<'i, 'a> Tracer<'i, 'a> {
    pub fn new(inquiry: &'i mut Inquiry<'a>) -> Self {
        let second = inquiry.past.machine().info().cycles_per_second;
        Self {
            inquiry,
            search_cycles_left: SEARCH_SECONDS * second,
            stretches_left: MAX_STRETCHES,
            followed: HashSet::new(),
            ticks: HashMap::new(),
        }
    }

    /// The same, for the inputs of `writer`.
    pub fn behind(mut self, writer: &Site) -> Self {
        self.ticks.insert(writer.pc, writer.tick);
        self
    }

    /// A position is made from the last tick's by the same code, and that from the one before:
    /// following it back would only say the same again.
    fn is_new(&mut self, site: &Site, place: Place) -> bool {
        let recurs = site.tick < *self.ticks.entry(site.pc).or_insert(site.tick);
        self.followed.insert((site.moment, place))
            && !(recurs && matches!(place, Place::Memory(..)))
    }

    /// Answers the questions, and those that they raise, nearest first.
    pub fn follow(&mut self, roots: Vec<Question>) -> Vec<TracedValue> {
        let mut nodes: Vec<(Option<usize>, Question, TracedValue)> = Vec::new();
        let mut waiting = BinaryHeap::new();
        for question in roots {
            waiting.push(Reverse((0, nodes.len())));
            let input = self.unanswered(&question);
            nodes.push((None, question, input));
        }
        for rank in 0.. {
            let Some(Reverse((distance, index))) = waiting.pop() else { break };
            nodes[index].2.rank = rank;
            if rank >= MAX_FOLLOWED {
                continue;
            }
            let question = nodes[index].1.clone();
            let mut answer = self.answer(&question);
            // An instruction that feeds itself is a loop's counter.
            let user = nodes[index].0.and_then(|parent| Some(nodes[parent].2.writer.as_ref()?.pc));
            if let Some(site) = &answer.writer
                && (!self.is_new(site, question.place) || Some(site.pc) == user)
                && !answer.questions.is_empty()
            {
                (answer.origin, answer.questions) = (Origin::Repeated, Vec::new());
            }
            // What comes out of a table was really decided by its index.
            let pointer_distance = if answer.origin == Origin::Rom { 1 } else { POINTER_DISTANCE };
            // A value carried over from an earlier tick says less about this one.
            let tick = self.inquiry.names.tick_at(question.moment + 1);
            let data_distance =
                if answer.writer.as_ref().is_some_and(|site| site.tick < tick) { 4 } else { 1 };
            (nodes[index].2.origin, nodes[index].2.writer) = (answer.origin, answer.writer);
            for next in answer.questions.into_iter().chain(question.pointers) {
                let step = if next.is_pointer { pointer_distance } else { data_distance };
                waiting.push(Reverse((distance + step, nodes.len())));
                let input = self.unanswered(&next);
                nodes.push((Some(index), next, input));
            }
        }
        // Children come after their parents, so the tree can be folded up from the end.
        let mut tree = Vec::new();
        while let Some((parent, _, input)) = nodes.pop() {
            parent.map_or(&mut tree, |parent| &mut nodes[parent].2.inputs).insert(0, input);
        }
        tree
    }

    /// The site of a write, and the questions that its bytes at `at` raise.
    pub fn writer_of(&mut self, write: &Write, at: Address, length: u32) -> (Site, Vec<Question>) {
        let site = self.inquiry.write_site(write);
        if site.source != "cpu" {
            return (site, Vec::new());
        }
        let machine = self.inquiry.past.machine();
        let instruction = self.inquiry.tape.next_instruction(machine);
        let questions = sources(machine, &instruction, |effect| {
            let Operand::Memory(memory) = effect.target else { return false };
            let (start, width) = memory.resolve(|id| machine.register(id));
            let start = machine.canonical(start);
            at.wrapping_sub(start) < width.into() || start.wrapping_sub(at) < length
        });
        (site, questions)
    }

    pub fn unanswered(&self, question: &Question) -> TracedValue {
        let machine = self.inquiry.past.machine();
        let (name, register, address, bits) = match question.place {
            Place::Register(part) => {
                let whole = machine.isa().registers()[usize::from(part.id)].name;
                (part_name(machine.isa(), part), Some(whole), None, part.bits)
            }
            Place::Memory(at, width) => {
                let name =
                    self.inquiry.names.name(machine, at).unwrap_or_else(|| Hex(at).to_string());
                (format!("[{name}]"), None, Some(Hex(at)), width * 8)
            }
        };
        TracedValue {
            name,
            register,
            address,
            bits,
            value: question.value.map(|value| value as u64),
            is_pointer: question.is_pointer,
            origin: Origin::NotFollowed,
            writer: None,
            inputs: Vec::new(),
            rank: 0,
        }
    }

    fn answer(&mut self, question: &Question) -> Answer {
        match question.place {
            Place::Memory(at, width) => match self.last_write(at, width, question.moment) {
                Ok(write) => self.writer_of(&write, at, width.into()).into(),
                Err(origin) => origin.into(),
            },
            Place::Register(part) => self.answer_register(part, question),
        }
    }

    fn last_write(&mut self, at: Address, width: u8, moment: Moment) -> Result<Write, Origin> {
        let past = &mut self.inquiry.past;
        let regions = past.machine().regions();
        match regions.iter().find(|region| region.contains(at)).map(|region| region.kind) {
            None => return Err(Origin::Device),
            Some(RegionKind::Rom) => return Err(Origin::Rom),
            Some(RegionKind::Ram) => {}
        }
        let reach = (self.search_cycles_left / 3).max(past.machine().info().cycles_per_second / 10);
        let from = moment.saturating_sub(reach).max(past.span().start);
        let write = past.last_write(at, width.into(), from..moment);
        let searched = moment - write.as_ref().map_or(from, |write| write.moment);
        self.search_cycles_left = self.search_cycles_left.saturating_sub(searched);
        write.ok_or(unchanged_since(past, from))
    }

    fn answer_register(&mut self, part: RegisterPart, question: &Question) -> Answer {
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
        let lookback = REGISTER_LOOKBACK_FRAMES * past.machine().info().cycles_per_second / 60;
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

/// The origin of a value that nothing has changed since `moment`.
fn unchanged_since(past: &Past, moment: Moment) -> Origin {
    if moment > past.span().start {
        Origin::Old
    } else if past.is_whole() {
        Origin::Initial
    } else {
        Origin::Forgotten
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

/// The sources of the chosen effects of the instruction that `machine` stands before.
fn sources(
    machine: &dyn Machine,
    instruction: &Instruction,
    chosen: impl Fn(&Effect) -> bool,
) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    for operand in instruction
        .effects
        .iter()
        .filter(|effect| chosen(effect))
        .flat_map(|effect| &effect.sources)
    {
        for question in Question::about_operand(machine, operand) {
            if questions.iter().all(|known| known.place != question.place) {
                questions.push(question);
            }
        }
    }
    questions
}

/// `d0.w`, `ZV`, `sr bits 8-10`.
fn part_name(isa: &dyn Isa, part: RegisterPart) -> String {
    let cpu = isa.architecture();
    let bits = usize::from(part.low_bit)..usize::from(part.low_bit) + usize::from(part.bits);
    let flags = cpu.flags.filter(|flags| flags.register == part.id);
    if let Some(letters) = flags.and_then(|flags| flags.letters.get(bits.clone())) {
        return letters.chars().rev().collect();
    }
    let whole = isa.registers()[usize::from(part.id)].name;
    if part.low_bit != 0 {
        return format!("{whole} bits {}-{}", bits.start, bits.end - 1);
    }
    let suffix = cpu.size_suffixes.iter().find(|&&(bits, _)| bits == part.bits);
    format!("{whole}{}", suffix.map_or("", |&(_, suffix)| suffix))
}
