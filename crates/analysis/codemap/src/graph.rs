//! The steps found so far, and what each byte of the program has been taken for.

use sameframe_machine::Address;
use smallvec::SmallVec;

use crate::{Program, Step};

/// What an aligned unit of the program holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Unclaimed,
    /// The step with this index starts here.
    Start(u32),
    /// An extension word or a delay slot.
    Inside,
    Table,
}

pub(crate) struct Graph<'a> {
    pub program: &'a Program,
    pub steps: Vec<Step>,
    /// For each step, those that may run just before it in the same routine.
    pub predecessors: Vec<SmallVec<[u32; 2]>>,
    pub global_pointer: Option<Address>,
    uses: Vec<Use>,
}

impl<'a> Graph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let uses = vec![Use::Unclaimed; program.size() / program.alignment() as usize + 1];
        Self {
            program,
            steps: Vec::new(),
            predecessors: Vec::new(),
            global_pointer: program.global_pointer,
            uses,
        }
    }

    fn unit(&self, at: Address) -> Option<usize> {
        self.program.position(at).map(|position| position / self.program.alignment() as usize)
    }

    pub fn use_of(&self, at: Address) -> Use {
        self.unit(at).map_or(Use::Unclaimed, |unit| self.uses[unit])
    }

    pub fn index_of(&self, at: Address) -> Option<usize> {
        match self.use_of(at) {
            Use::Start(index) if self.steps[index as usize].address() == at => Some(index as usize),
            _ => None,
        }
    }

    pub fn is_code(&self, at: Address) -> bool {
        self.index_of(at).is_some()
    }

    /// The aligned addresses in `start..end`.
    pub fn units(&self, start: Address, end: Address) -> impl Iterator<Item = Address> + use<> {
        (start..end).step_by(self.program.alignment() as usize)
    }

    /// Marks the units of `start..end` that are not yet taken for anything.
    pub fn claim(&mut self, start: Address, end: Address, what: Use) {
        for at in self.units(start, end) {
            if let Some(unit) = self.unit(at).filter(|&unit| self.uses[unit] == Use::Unclaimed) {
                self.uses[unit] = what;
            }
        }
    }

    pub fn push(&mut self, step: Step) {
        self.claim(step.address(), step.end(), Use::Inside);
        if let Some(unit) = self.unit(step.address()) {
            self.uses[unit] = Use::Start(self.steps.len() as u32);
        }
        self.steps.push(step);
        self.predecessors.push(SmallVec::new());
    }

    /// Takes back the steps from `length` on, which claimed only what was unclaimed.
    pub fn truncate(&mut self, length: usize) {
        for step in self.steps.split_off(length) {
            for at in self.units(step.address(), step.end()) {
                if let Some(unit) = self.unit(at)
                    && !matches!(self.uses[unit], Use::Start(index) if (index as usize) < length)
                {
                    self.uses[unit] = Use::Unclaimed;
                }
            }
        }
        self.predecessors.truncate(length);
    }

    /// Records the step as a predecessor of its successors.
    pub fn link(&mut self, index: usize) {
        let next: SmallVec<[usize; 4]> =
            self.steps[index].successors().filter_map(|at| self.index_of(at)).collect();
        for next in next {
            if !self.predecessors[next].contains(&(index as u32)) {
                self.predecessors[next].push(index as u32);
            }
        }
    }
}
