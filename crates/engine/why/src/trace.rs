//! The backward trace: from a value to the step that made it, and on to that step's inputs.

mod registers;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use sameframe_machine::isa::Operand;
use sameframe_machine::{Address, Moment, RegionKind, Source, overlap};
use sameframe_oracle::{Past, Write, Writer};

use crate::question::{Place, Question, sources};
use crate::{Hex, Inquiry, Origin, Site, TracedValue};

/// The values that one trace follows.
const MAX_FOLLOWED: usize = 80;
const MAX_FOLLOWED_TO_VARIABLES: usize = 40;

/// The emulated seconds that one trace may search back through memory, in all. The limits are in
/// emulated time so that a trace is the same on every host.
const SEARCH_SECONDS: u64 = 30;

/// The stretches of tape that one trace may look through for registers, in all.
const MAX_STRETCHES: u32 = 500;
const MAX_STRETCHES_TO_VARIABLES: u32 = 60;

/// How much further off a pointer counts than data, in the order of importance.
const POINTER_DISTANCE: usize = 4;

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

pub(crate) struct Tracer<'i, 'a> {
    inquiry: &'i mut Inquiry<'a>,
    search_cycles_left: u64,
    stretches_left: u32,
    stops_at_variables: bool,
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
            stops_at_variables: false,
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

    /// A trace of its own, which ends at the first variables that it meets. Only the limit on
    /// searching memory is shared with those before it.
    pub fn follow_to_variables(&mut self, roots: Vec<Question>) -> Vec<TracedValue> {
        self.stops_at_variables = true;
        self.stretches_left = MAX_STRETCHES_TO_VARIABLES;
        self.followed.clear();
        self.ticks.clear();
        self.follow(roots)
    }

    /// Answers the questions, and those that they raise, nearest first.
    pub fn follow(&mut self, roots: Vec<Question>) -> Vec<TracedValue> {
        let mut nodes: Vec<(Option<usize>, Question, TracedValue)> = Vec::new();
        let mut waiting = BinaryHeap::new();
        for question in roots {
            waiting.push(Reverse((0, nodes.len())));
            let input = self.inquiry.unanswered(&question);
            nodes.push((None, question, input));
        }
        for rank in 0.. {
            let Some(Reverse((distance, index))) = waiting.pop() else { break };
            nodes[index].2.rank = rank;
            if rank
                >= if self.stops_at_variables { MAX_FOLLOWED_TO_VARIABLES } else { MAX_FOLLOWED }
            {
                continue;
            }
            let mut question = nodes[index].1.clone();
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
            if self.stops_at_variables && answer.origin != Origin::Rom {
                question.pointers.clear();
            }
            // A value carried over from an earlier tick says less about this one.
            let tick = self.inquiry.names.tick_at(question.moment + 1);
            let data_distance =
                if answer.writer.as_ref().is_some_and(|site| site.tick < tick) { 4 } else { 1 };
            (nodes[index].2.origin, nodes[index].2.writer) = (answer.origin, answer.writer);
            for next in answer.questions.into_iter().chain(question.pointers) {
                let step = if next.is_pointer { pointer_distance } else { data_distance };
                waiting.push(Reverse((distance + step, nodes.len())));
                let input = self.inquiry.unanswered(&next);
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
        match &write.writer {
            Writer::Guest(access) if matches!(access.source, Source::Bios(_) | Source::Dma(_)) => {
                return (site, Vec::from_iter(self.inquiry.copied_from(access, at, length)));
            }
            _ if site.source != "cpu" => return (site, Vec::new()),
            _ => {}
        }
        let machine = self.inquiry.past.machine();
        let instruction = self.inquiry.tape.next_instruction(machine);
        let questions = sources(machine, &instruction, |effect| {
            let Operand::Memory(memory) = effect.target else { return false };
            let (start, width) = memory.resolve(|id| machine.register(id));
            overlap((machine.canonical(start), width.into()), (at, length))
        });
        (site, questions)
    }

    fn answer(&mut self, question: &Question) -> Answer {
        match question.place {
            Place::Disc { .. } => Origin::Disc.into(),
            Place::Memory(at, _) if self.stops_at_variables && question.is_variable => {
                self.outside_ram(at).unwrap_or(Origin::NotFollowed).into()
            }
            Place::Memory(at, width) => match self.last_write(at, width, question.moment) {
                Ok(write) => self.writer_of(&write, at, width.into()).into(),
                Err(origin) => origin.into(),
            },
            Place::Register(part) => self.answer_register(part, question),
        }
    }

    /// The origin of an address that no instruction can have written.
    fn outside_ram(&self, at: Address) -> Option<Origin> {
        let regions = self.inquiry.past.machine().regions();
        match regions.iter().find(|region| region.contains(at)).map(|region| region.kind) {
            None => Some(Origin::Device),
            Some(RegionKind::Rom) => Some(Origin::Rom),
            Some(RegionKind::Ram) => None,
        }
    }

    fn last_write(&mut self, at: Address, width: u8, moment: Moment) -> Result<Write, Origin> {
        if let Some(origin) = self.outside_ram(at) {
            return Err(origin);
        }
        let past = &mut self.inquiry.past;
        let reach = (self.search_cycles_left / 3).max(past.machine().info().cycles_per_second / 10);
        let from = moment.saturating_sub(reach).max(past.span().start);
        let write = past.last_write(at, width.into(), from..moment);
        let searched = moment - write.as_ref().map_or(from, |write| write.moment);
        self.search_cycles_left = self.search_cycles_left.saturating_sub(searched);
        write.ok_or(unchanged_since(past, from))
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
