//! Where a computed jump or call may go: tables of offsets, of pointers and of branches.
//!
//! Hand-written tables seldom have a bounds check. One ends where its index cannot reach, or where
//! something else begins: code, its own lowest target, another address that code or a symbol names,
//! or an entry that leads to no code.

use std::collections::BTreeSet;
use std::ops::Range;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, Operand, Target};

use crate::graph::{Graph, Use};
use crate::idioms::is_an_end;
use crate::index::largest_offset;
use crate::plausible::reads_as_code;
use crate::values::{Query, Value};

const MAX_ENTRIES: u32 = 1024;
/// Tables are often addressed an entry or two early, because their index does not start at zero.
const MAX_SKIPPED_BYTES: u32 = 8;
/// How far before a compiled jump its bounds check may lie, in steps.
const BOUND_DISTANCE: usize = 12;
/// How many instructions one case may run before it falls into the next.
const MAX_CASE_LENGTH: usize = 64;

#[derive(Default)]
pub(crate) struct Destinations {
    pub targets: Vec<Address>,
    pub tables: Vec<Range<Address>>,
    pub is_incomplete: bool,
}

pub(crate) fn computed_target(instruction: &Instruction) -> Option<Operand> {
    match instruction.flow {
        Flow::Jump(Target::Computed(target)) | Flow::Call(Target::Computed(target)) => Some(target),
        _ => None,
    }
}

pub(crate) struct TableReader<'a> {
    pub graph: &'a Graph<'a>,
    /// Every address that code names.
    pub labels: &'a BTreeSet<Address>,
    /// Where symbols say that data begins.
    pub data: &'a BTreeSet<Address>,
}

impl TableReader<'_> {
    pub fn destinations(&self, index: usize, target: Operand) -> Destinations {
        let mut found = Destinations::default();
        for value in Query::new(self.graph).operand(index, target) {
            let before = found.targets.len();
            match value {
                Value::Constant(address) => {
                    let address = self.graph.program.canonical(address);
                    found.targets.extend(self.leads_to_code(address).then_some(address));
                }
                Value::Entry { table, width, origin } => {
                    let by_index = largest_offset(self.graph, index, Some(width))
                        .map(|offset| (offset / u32::from(width)).saturating_add(1));
                    let count = self.bound(index).or(by_index).unwrap_or(MAX_ENTRIES);
                    self.entries(table, width, origin, count.min(MAX_ENTRIES), &mut found);
                }
                Value::Indexed(base) => {
                    self.branches(index, self.graph.program.canonical(base), &mut found)
                }
                Value::Unknown => {}
            }
            found.is_incomplete |= found.targets.len() == before;
        }
        found.targets.sort_unstable();
        found.targets.dedup();
        found
    }

    fn leads_to_code(&self, at: Address) -> bool {
        let is_free = match self.graph.use_of(at) {
            Use::Unclaimed => true,
            Use::Inside => self.graph.program.cpu().has_delay_slots,
            Use::Start(_) | Use::Table => false,
        };
        self.graph.is_code(at) || is_free && reads_as_code(self.graph.program, at)
    }

    /// The number of cases that a compiler's `sltiu` lets through to the jump.
    fn bound(&self, mut index: usize) -> Option<u32> {
        if self.graph.steps[index].is_call() {
            return None;
        }
        for _ in 0..BOUND_DISTANCE {
            index = *self.graph.predecessors[index].first()? as usize;
            let check = self.graph.steps[index]
                .instructions()
                .find(|instruction| instruction.mnemonic == "sltiu");
            if let Some(&[_, Operand::Constant(cases)]) =
                check.and_then(|it| Some(&it.effects.first()?.sources[..]))
            {
                return Some(cases.min(MAX_ENTRIES));
            }
        }
        None
    }

    fn entries(
        &self,
        table: Address,
        width: u8,
        origin: u32,
        count: u32,
        found: &mut Destinations,
    ) {
        let (graph, program, stride) = (self.graph, self.graph.program, u32::from(width));
        let is_in_code = |at: Address| matches!(graph.use_of(at), Use::Start(_) | Use::Inside);
        let mut early = (table..=table + MAX_SKIPPED_BYTES).step_by(width.into());
        let Some(start) = early.find(|&at| !is_in_code(at)) else { return };
        let next_of = |places: &BTreeSet<Address>| {
            places.range(start + stride..).next().copied().unwrap_or(Address::MAX)
        };
        // Code often names the next table a little early, so a label alone only casts doubt on the
        // offsets just after it. Pointers would pass any test whichever table they are in.
        let label = next_of(self.labels);
        let slack = if width == 2 { MAX_SKIPPED_BYTES } else { 0 };
        let mut limit = label.saturating_add(slack).min(next_of(self.data));
        let (mut at, mut end) = (start, start);
        while at.saturating_add(stride) <= limit && at - table < count * stride && !is_in_code(at) {
            let Some(entry) = program.read(at, width) else { break };
            let offset = if width == 2 { entry as i16 as u32 } else { entry };
            let target = program.canonical(origin.wrapping_add(offset));
            at += stride;
            // Unused cases are often left as zero.
            if entry == 0 && !graph.is_code(target) {
                continue;
            }
            let is_clean =
                program.idioms().may_be_table_entry(program, origin.wrapping_add(offset), target);
            let is_doubted = || at > label && !self.begins_case(target, &found.targets);
            if (start..at).contains(&target)
                || !is_clean
                || !self.leads_to_code(target)
                || is_doubted()
            {
                break;
            }
            if target >= at {
                limit = limit.min(target);
            }
            found.targets.push(target);
            end = at;
        }
        found.tables.push(start..end);
    }

    /// Whether `at` follows a return or a jump, or one of the `cases` so far runs on into it.
    fn begins_case(&self, at: Address, cases: &[Address]) -> bool {
        let program = self.graph.program;
        let before = cases.iter().copied().filter(|&case| case <= at).max();
        let next = |&here: &Address| {
            let instruction = program.describe(here);
            (here < at && !is_an_end(&instruction)).then(|| instruction.end())
        };
        program.idioms().follows_an_end(program, at)
            || std::iter::successors(before, next).take(MAX_CASE_LENGTH).any(|here| here == at)
    }

    /// A jump into a row of branches, or else into unrolled code, which its first instruction stands for.
    fn branches(&self, index: usize, base: Address, found: &mut Destinations) {
        let (program, step) = (self.graph.program, &self.graph.steps[index]);
        let start = if step.end().wrapping_sub(base) <= MAX_SKIPPED_BYTES && !step.is_call() {
            step.end()
        } else {
            base
        };
        let mut row = Vec::new();
        let reach = largest_offset(self.graph, index, None);
        let mut limit = reach.map_or(Address::MAX, |it| base.saturating_add(it).saturating_add(1));
        let mut at = start;
        while at < limit && (row.len() as u32) < MAX_ENTRIES && self.leads_to_code(at) {
            let instruction = program.describe(at);
            match instruction.flow {
                Flow::Jump(Target::Direct(target)) if target > at => limit = limit.min(target),
                Flow::Jump(Target::Direct(_)) | Flow::Return => {}
                Flow::Next if instruction.mnemonic == "nop" => {}
                _ => break,
            }
            row.push(at);
            at = instruction.fall_through();
            if self.labels.contains(&at) {
                limit = at;
            }
        }
        found.is_incomplete |= row.len() < 2;
        // The last case needs no branch: it can start in the row's last slot.
        if at < limit && self.leads_to_code(at) && (row.is_empty() || !self.graph.is_code(at)) {
            row.push(at);
        }
        found.targets.extend(row);
    }
}
