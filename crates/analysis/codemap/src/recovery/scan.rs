//! The weakest leads, from looking through all that control flow did not reach.

use sameframe_machine::Address;

use super::{Lead, Recovery};
use crate::graph::Use;
use crate::plausible::reads_as_code;

/// Adjacent pointers to code make a table from this many on.
const POINTERS_IN_A_TABLE: usize = 4;
/// A longer gap between two pieces of code is art or sound.
const MAX_SWEPT_BYTES: u32 = 0x2000;

impl Recovery<'_> {
    /// Looks through all that is not yet code for the addresses of routines.
    pub(super) fn scan_data(&mut self) {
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
    pub(super) fn sweep(&mut self) {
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
}
