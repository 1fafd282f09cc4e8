//! What recovery found, and the questions that it answers.

use std::collections::BTreeSet;

use sameframe_formats::{SymbolKind, Symbols};
use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction};
use smallvec::SmallVec;

use crate::{Program, recovery, routines};

/// What is known of a program besides its bytes.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// Routines' entries, such as function symbols. They are trusted.
    pub routines: Vec<Address>,
    /// Labels that may be code or data. Each is tried, and kept if it reads as code.
    pub labels: Vec<Address>,
    /// Where data is known to begin. A jump table ends at the next of these.
    pub data: Vec<Address>,
    /// Instructions that were seen running.
    pub executed: Vec<Address>,
    /// Computed jumps and calls that were seen running: the instruction, and where it went.
    pub transfers: Vec<(Address, Address)>,
}

impl Hints {
    /// Takes function symbols as routines, and symbols of no known kind as labels.
    pub fn from_symbols(symbols: &Symbols) -> Self {
        let mut hints = Self::default();
        for symbol in symbols.iter() {
            match symbol.kind {
                SymbolKind::Function => hints.routines.push(symbol.address),
                SymbolKind::Data => hints.data.push(symbol.address),
                _ => hints.labels.push(symbol.address),
            }
        }
        hints
    }
}

/// The evidence that some bytes are code, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Control flows there from an entry point, a function symbol or code seen running.
    Flow,
    /// Code or data holds its address, or a label names it, and it reads as code.
    Pointer,
    /// Nothing was seen to lead there, but it lies after other code and reads as code.
    Gap,
}

/// An instruction, together with its delay slot if it has one.
#[derive(Clone, Debug)]
pub struct Step {
    /// The instruction.
    pub instruction: Instruction,
    /// What runs before its jump takes effect.
    pub delay_slot: Option<Box<Instruction>>,
    /// The recovered code that it may jump to or call, through tables too.
    pub targets: SmallVec<[Address; 2]>,
    /// Whether control may go on to [`end`](Self::end), after a call has returned if it is one.
    pub falls_through: bool,
    /// Whether it may also jump to or call somewhere that is not among `targets`.
    pub has_unknown_target: bool,
    /// Why it is taken for code.
    pub origin: Origin,
}

impl Step {
    /// Where it starts.
    pub fn address(&self) -> Address {
        self.instruction.address
    }

    /// The address after it and its delay slot.
    pub fn end(&self) -> Address {
        self.delay_slot.as_deref().unwrap_or(&self.instruction).end()
    }

    /// The instruction, then its delay slot.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction> {
        std::iter::once(&self.instruction).chain(self.delay_slot.as_deref())
    }

    /// Whether `targets` are called rather than jumped to.
    pub fn is_call(&self) -> bool {
        matches!(self.instruction.flow, Flow::Call(_))
    }

    /// The steps that may run next, passing over a call.
    pub fn successors(&self) -> impl Iterator<Item = Address> {
        let jumps = if self.is_call() { &[] } else { &self.targets[..] };
        self.falls_through.then(|| self.end()).into_iter().chain(jumps.iter().copied())
    }
}

/// Code that is entered by a call, through a pointer, or by a jump from another routine.
#[derive(Clone, Debug)]
pub struct Routine {
    /// Where it is entered.
    pub entry: Address,
    /// The steps that it reaches without passing another entry, by address. Routines may share steps.
    pub steps: Vec<Address>,
    /// The routines that it calls, jumps to or runs into, in the order of `steps`, each once.
    pub callees: Vec<Address>,
}

/// How an instruction uses an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReferenceKind {
    /// It reads there, or in an array that starts there.
    Read,
    /// It writes there, or in such an array.
    Write,
    /// It puts the address in a register or in memory. A long constant can look the same.
    Pointer,
}

/// An address that an instruction names, other than as a place to jump to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// The instruction; of a MIPS `lui` pair, the one that supplies the low half.
    pub from: Address,
    /// The address, in [canonical](Program::canonical) form.
    pub to: Address,
    /// What is done with it.
    pub kind: ReferenceKind,
}

/// How much of a program was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Bytes that may hold code. In a cartridge, most of them are art and sound.
    pub program_bytes: usize,
    /// Bytes recovered as code.
    pub code_bytes: usize,
    /// Instructions recovered.
    pub instructions: usize,
    /// Those of each [`Origin`], in its order.
    pub by_origin: [usize; 3],
    /// Routines recovered.
    pub routines: usize,
    /// Computed jumps and calls whose targets were all found.
    pub resolved_transfers: usize,
    /// Jumps and calls with a target that was not, such as a pointer read from RAM.
    pub unresolved_transfers: usize,
}

/// The code of a [`Program`].
pub struct CodeMap {
    program: Program,
    steps: Vec<Step>,
    addresses: Vec<Address>,
    routines: Vec<Routine>,
    references: Vec<Reference>,
}

impl CodeMap {
    /// Finds the code. The same program and hints always give the same map.
    pub fn recover(program: &Program, hints: &Hints) -> Self {
        let recovery::Recovered { mut steps, entries, mut references } =
            recovery::recover(program, hints);
        steps.sort_unstable_by_key(Step::address);
        references.sort_unstable();
        references.dedup();
        let addresses = steps.iter().map(Step::address).collect();
        let mut map =
            Self { program: program.clone(), steps, addresses, routines: Vec::new(), references };
        map.routines = routines::divide(&map, entries);
        map
    }

    /// The bytes that it maps.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Every step, by address.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The index in [`steps`](Self::steps) of the one that starts at `at`.
    pub fn index_of(&self, at: Address) -> Option<usize> {
        self.addresses.binary_search(&at).ok()
    }

    /// The step that starts at `at`.
    pub fn step(&self, at: Address) -> Option<&Step> {
        self.index_of(at).map(|index| &self.steps[index])
    }

    /// Every routine, by entry.
    pub fn routines(&self) -> &[Routine] {
        &self.routines
    }

    /// The routine entered at `entry`.
    pub fn routine(&self, entry: Address) -> Option<&Routine> {
        self.routines
            .binary_search_by_key(&entry, |routine| routine.entry)
            .ok()
            .map(|index| &self.routines[index])
    }

    /// The routine that would be entered at `entry`, whether or not it is one of [`routines`](Self::routines).
    /// `None` if no step starts there: give the address as a hint and recover again.
    pub fn routine_from(&self, entry: Address) -> Option<Routine> {
        self.index_of(entry).map(|_| routines::flood(self, entry, |at| self.routine(at).is_some()))
    }

    /// The routines that these entries, and no others that recovery guessed, would give.
    pub fn divide_at(&self, entries: BTreeSet<Address>) -> Vec<Routine> {
        routines::divide(self, entries)
    }

    /// A routine that holds the byte at `at`: of several, the one entered nearest before it.
    pub fn routine_containing(&self, at: Address) -> Option<&Routine> {
        let step = self.steps[..self.addresses.partition_point(|&start| start <= at)].last()?;
        let (before, after) =
            self.routines.split_at(self.routines.partition_point(|routine| routine.entry <= at));
        let holds = |routine: &&Routine| routine.steps.binary_search(&step.address()).is_ok();
        (at < step.end()).then(|| before.iter().rev().chain(after).find(holds))?
    }

    /// Every reference, by instruction.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// The references that the instruction at `from` makes.
    pub fn references_from(&self, from: Address) -> &[Reference] {
        let rest =
            &self.references[self.references.partition_point(|reference| reference.from < from)..];
        &rest[..rest.partition_point(|reference| reference.from == from)]
    }

    /// Counts what was reached.
    pub fn coverage(&self) -> Coverage {
        let program_bytes = self.program.code_spans().iter().map(|span| span.len()).sum();
        let mut coverage =
            Coverage { program_bytes, routines: self.routines.len(), ..Coverage::default() };
        let mut counted_to = 0;
        for step in &self.steps {
            for instruction in step.instructions() {
                if instruction.address >= counted_to {
                    counted_to = instruction.end();
                    coverage.code_bytes += usize::from(instruction.length);
                    coverage.instructions += 1;
                    coverage.by_origin[step.origin as usize] += 1;
                }
            }
            if step.has_unknown_target {
                coverage.unresolved_transfers += 1;
            } else if crate::tables::computed_target(&step.instruction).is_some() {
                coverage.resolved_transfers += 1;
            }
        }
        coverage
    }
}
