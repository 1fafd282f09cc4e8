//! The search for code, surest leads first, so that a weak guess never displaces a strong one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Operand, Target};
use smallvec::SmallVec;

use crate::graph::{Graph, Use};
use crate::plausible::{is_plausible, reads_as_code};
use crate::tables::{TableReader, computed_target};
use crate::{Hints, Origin, Program, Reference, ReferenceKind, Step, references};

/// Adjacent pointers to code make a table from this many on.
const POINTERS_IN_A_TABLE: usize = 4;
/// Failed guesses may decode this many steps for each aligned unit of the program, in all.
const WASTE_PER_UNIT: usize = 8;
const MAX_PADDING_BYTES: u32 = 64;
/// A longer gap between two pieces of code is art or sound.
const MAX_SWEPT_BYTES: u32 = 0x2000;
/// The least that counts as a routine when nothing points to it.
const SWEPT_STEPS: usize = 4;

pub(crate) struct Recovered {
    pub steps: Vec<Step>,
    pub entries: BTreeSet<Address>,
    pub references: Vec<Reference>,
}

/// A reason to look for code at an address, in the order that they are followed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    /// Code that was already accepted goes there.
    Transfer(Origin),
    /// The step there is a computed jump. Waiting lets more of what bounds its table be found.
    Table,
    PointerInCode,
    Label,
    PointerInData,
    /// The 68000's `LEA` names data far more often than code.
    AddressTaken,
    Gap,
    /// No lead but that code lies on both sides.
    Sweep,
}

struct Recovery<'a> {
    graph: Graph<'a>,
    leads: BTreeSet<(Lead, Address)>,
    entries: BTreeSet<Address>,
    references: Vec<Reference>,
    labels: BTreeSet<Address>,
    data: BTreeSet<Address>,
    /// The tables of addresses that were read, each with its jump and how many targets it gave.
    tables: Vec<(Range<Address>, usize, usize)>,
    read_as_data: HashSet<Address>,
    never_return: HashSet<Address>,
    executed: HashSet<Address>,
    seen_transfers: BTreeMap<Address, Vec<Address>>,
    steps_to_waste: usize,
}

/// A table is read before the code that names its neighbour may have been found. If that shows one
/// to have been read past its end, the search is made again with those names known from the start.
pub(crate) fn recover(program: &Program, hints: &Hints) -> Recovered {
    let first = search(program, hints, BTreeSet::new());
    let late = first.late_labels();
    if late.is_empty() {
        return first.finish();
    }
    drop(first);
    search(program, hints, late).finish()
}

fn search<'a>(program: &'a Program, hints: &Hints, labels: BTreeSet<Address>) -> Recovery<'a> {
    let canonical = |&at: &Address| program.canonical(at);
    let mut recovery = Recovery {
        graph: Graph::new(program),
        leads: BTreeSet::new(),
        entries: program.entries.iter().chain(&hints.routines).map(canonical).collect(),
        references: Vec::new(),
        labels,
        data: hints.data.iter().map(canonical).collect(),
        tables: Vec::new(),
        read_as_data: HashSet::new(),
        never_return: program.idioms().never_returning(program),
        executed: hints.executed.iter().map(canonical).collect(),
        seen_transfers: BTreeMap::new(),
        steps_to_waste: program.size() / program.alignment() as usize * WASTE_PER_UNIT,
    };
    for (from, to) in &hints.transfers {
        recovery.seen_transfers.entry(canonical(from)).or_default().push(canonical(to));
    }
    // Unused vectors hold anything, so even an entry has to read as code.
    let entries = recovery.entries.iter().filter(|&&at| reads_as_code(program, at));
    recovery
        .leads
        .extend(entries.chain(&recovery.executed).map(|&at| (Lead::Transfer(Origin::Flow), at)));
    recovery.leads.extend(hints.labels.iter().map(|at| (Lead::Label, canonical(at))));
    recovery.leads.extend(program.code_spans().iter().map(|span| (Lead::Gap, span.start)));
    recovery.follow_leads(Lead::Label);
    recovery.scan_data();
    recovery.follow_leads(Lead::Gap);
    recovery.sweep();
    recovery.follow_leads(Lead::Sweep);
    recovery
}

impl Recovery<'_> {
    fn table_reader(&self) -> TableReader<'_> {
        TableReader { graph: &self.graph, labels: &self.labels, data: &self.data }
    }

    /// The labels that would have made a table shorter. A compiler's tables have bounds checks.
    fn late_labels(&self) -> BTreeSet<Address> {
        let is_overread = |(_, index, targets): &&(Range<Address>, usize, usize)| {
            computed_target(&self.graph.steps[*index].instruction).is_some_and(|target| {
                self.table_reader().destinations(*index, target).targets.len() < *targets
            })
        };
        let is_named = |label: &&Address| {
            let is_lea = |at| self.graph.program.describe(at).mnemonic == "lea";
            self.read_as_data.contains(label)
                || self.references.iter().any(|it| it.to == **label && is_lea(it.from))
        };
        let tables = self.tables.iter().filter(|_| !self.graph.program.cpu().is_usually_compiled);
        let inside = |table: &Range<Address>| self.labels.range(table.start + 1..table.end);
        let labels = tables
            .filter(|(table, ..)| inside(table).next().is_some())
            .filter(is_overread)
            .flat_map(|(table, ..)| inside(table));
        labels.filter(is_named).copied().collect()
    }

    fn follow_leads(&mut self, weakest: Lead) {
        while let Some(&(lead, at)) = self.leads.first().filter(|(lead, _)| *lead <= weakest) {
            self.leads.pop_first();
            match lead {
                Lead::Transfer(origin) => _ = self.explore(at, origin, lead),
                Lead::Table => self.resolve(at),
                Lead::Gap => self.try_gap(at),
                Lead::Label => _ = self.guess(at, Origin::Pointer, lead),
                Lead::AddressTaken | Lead::Sweep
                    if !self
                        .graph
                        .program
                        .idioms()
                        .usually_begins_routine(self.graph.program, at) => {}
                Lead::Sweep => {
                    if !self.graph.is_code(at) && self.guess(at, Origin::Gap, lead) {
                        self.entries.insert(at);
                    }
                }
                Lead::PointerInCode | Lead::PointerInData | Lead::AddressTaken => {
                    if self.guess(at, Origin::Pointer, lead) {
                        self.entries.insert(at);
                    }
                }
            }
        }
    }

    fn guess(&mut self, at: Address, origin: Origin, lead: Lead) -> bool {
        self.graph.is_code(at)
            || self.steps_to_waste > 0
                && self.graph.use_of(at) == Use::Unclaimed
                && !self.read_as_data.contains(&at)
                && self.graph.program.idioms().may_begin_routine(self.graph.program, at)
                && self.explore(at, origin, lead)
    }

    fn try_gap(&mut self, start: Address) {
        let program = self.graph.program;
        let is_padding =
            |at: Address| matches!(program.read(at, program.alignment() as u8), Some(0 | 0x4E71));
        let mut units = self.graph.units(start, start.saturating_add(MAX_PADDING_BYTES));
        if let Some(at) =
            units.find(|&at| self.graph.use_of(at) != Use::Unclaimed || !is_padding(at))
            && !self.graph.is_code(at)
            && self.guess(at, Origin::Gap, Lead::Gap)
        {
            self.entries.insert(at);
        }
    }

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
    fn explore(&mut self, start: Address, origin: Origin, lead: Lead) -> bool {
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

    fn take_leads(&mut self, index: usize) {
        let program = self.graph.program;
        if program.cpu().global_pointer.is_some() && self.graph.global_pointer.is_none() {
            self.graph.global_pointer = references::global_pointer_set(&self.graph, index);
        }
        let step = &self.graph.steps[index];
        if step.is_call() {
            self.entries.extend(step.targets.iter().copied());
            self.leads.extend(step.targets.iter().map(|&at| (Lead::Transfer(step.origin), at)));
        }
        if computed_target(&step.instruction).is_some() {
            self.leads.insert((Lead::Table, step.address()));
        }
        if !step.falls_through {
            self.leads.insert((Lead::Gap, step.end()));
        }
        for reference in references::of_step(&self.graph, index) {
            let to = reference.to;
            self.labels.insert(to);
            if reference.kind != ReferenceKind::Pointer {
                self.read_as_data.insert(to);
            } else if self.may_point_to_routine(index, to) {
                let is_lea = self.graph.steps[index].instruction.mnemonic == "lea";
                self.leads
                    .insert((if is_lea { Lead::AddressTaken } else { Lead::PointerInCode }, to));
            }
            self.references.push(reference);
        }
    }

    /// A long constant may be a quantity that happens to lie among the code's addresses. It is taken
    /// for a pointer if a routine could start there, or if it is stored in a record and is not round.
    fn may_point_to_routine(&self, index: usize, to: Address) -> bool {
        let (program, instruction) = (self.graph.program, &self.graph.steps[index].instruction);
        let is_stored = instruction.mnemonic == "move" && instruction.effects.first().is_some_and(|effect| {
matches!(effect.target, Operand::Memory(place) if place.address.base.is_none_or(|base| base.id != program.isa().stack_pointer()))
});
        let is_named = instruction.mnemonic == "lea" || is_stored && !to.is_multiple_of(0x100);
        program.may_be_code(to)
            && (program.cpu().splits_addresses
                || is_named
                || program.idioms().follows_an_end(program, to))
    }

    fn resolve(&mut self, at: Address) {
        let Some(index) = self.graph.index_of(at) else { return };
        let Some(target) = computed_target(&self.graph.steps[index].instruction) else { return };
        let mut found = self.table_reader().destinations(index, target);
        let read = found.targets.len();
        found.targets.extend(self.seen_transfers.get(&at).into_iter().flatten());
        found.targets.sort_unstable();
        found.targets.dedup();
        for table in found.tables.into_iter().filter(|table| !table.is_empty()) {
            self.graph.claim(table.start, table.end, Use::Table);
            self.leads.insert((Lead::Gap, table.end));
            self.tables.push((table, index, read));
        }
        let origin = self.graph.steps[index].origin;
        found.targets.retain(|&target| self.explore(target, origin, Lead::Transfer(origin)));
        let step = &mut self.graph.steps[index];
        if step.is_call() {
            self.entries.extend(&found.targets);
        }
        step.has_unknown_target = found.is_incomplete || found.targets.is_empty();
        step.targets = found.targets.into();
        self.graph.link(index);
    }

    /// Looks through all that is not yet code for the addresses of routines.
    fn scan_data(&mut self) {
        let program = self.graph.program;
        let pointer_at = |at: Address| {
            let to = program.read(at, 4).filter(|&to| program.may_be_code(to))?;
            let is_free = matches!(self.graph.use_of(to), Use::Unclaimed | Use::Start(_));
            (is_free
                && self.graph.use_of(at) == Use::Unclaimed
                && program.idioms().may_begin_routine(program, to))
            .then_some(to)
        };
        let code_pointer_at = |at: Address| pointer_at(at).filter(|&to| reads_as_code(program, to));
        for (start, bytes) in program.segments() {
            for at in self.graph.units(start, start + bytes.len() as u32) {
                let Some(to) = code_pointer_at(at) else { continue };
                let neighbours = |step: i32| {
                    let places = (1..POINTERS_IN_A_TABLE as i32)
                        .map(move |n| at.wrapping_add_signed(n * step));
                    places.map_while(code_pointer_at).count()
                };
                let is_in_table = || neighbours(4) + neighbours(-4) + 1 >= POINTERS_IN_A_TABLE;
                if program.idioms().follows_an_end(program, to) && !self.is_jumped_to(to)
                    || is_in_table() && !self.graph.is_code(to)
                {
                    self.leads.insert((Lead::PointerInData, to));
                }
            }
        }
    }

    /// Routines that follow their neighbour's data can start anywhere in a gap.
    fn sweep(&mut self) {
        let mut spans: Vec<_> =
            self.graph.steps.iter().map(|step| (step.address(), step.end())).collect();
        spans.sort_unstable();
        for pair in
            spans.windows(2).filter(|pair| pair[1].0.saturating_sub(pair[0].1) <= MAX_SWEPT_BYTES)
        {
            self.leads.extend(self.graph.units(pair[0].1, pair[1].0).map(|at| (Lead::Sweep, at)));
        }
    }

    fn is_jumped_to(&self, at: Address) -> bool {
        self.graph.index_of(at).is_some_and(|index| !self.graph.predecessors[index].is_empty())
    }

    /// Cuts the edges that lead to no code.
    fn finish(mut self) -> Recovered {
        for index in 0..self.graph.steps.len() {
            let step = &self.graph.steps[index];
            let targets: SmallVec<_> =
                step.targets.iter().copied().filter(|&at| self.graph.is_code(at)).collect();
            let falls_through = step.falls_through && self.graph.is_code(step.end());
            let step = &mut self.graph.steps[index];
            step.has_unknown_target |= targets.len() < step.targets.len();
            (step.targets, step.falls_through) = (targets, falls_through);
        }
        self.entries.retain(|&at| self.graph.is_code(at));
        Recovered { steps: self.graph.steps, entries: self.entries, references: self.references }
    }
}
