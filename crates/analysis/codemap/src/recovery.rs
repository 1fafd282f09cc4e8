//! The search for code, surest leads first, so that a weak guess never displaces a strong one.

mod explore;
mod scan;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use sameframe_machine::Address;
use sameframe_machine::isa::Operand;
use smallvec::SmallVec;

use crate::graph::{Graph, Use};
use crate::plausible::reads_as_code;
use crate::tables::{TableReader, computed_target};
use crate::{Hints, Origin, Program, Reference, ReferenceKind, Step, references};

/// Failed guesses may decode this many steps for each aligned unit of the program, in all.
const WASTE_PER_UNIT: usize = 8;
const MAX_PADDING_BYTES: u32 = 64;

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
