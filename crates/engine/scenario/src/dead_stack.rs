//! Telling the dead part of the stack, which holds what finished calls left behind.
//!
//! No game says how far its stack reaches. A byte below the stack pointer belongs to it if its last
//! write was at or just above the stack pointer of that moment, which a replay can tell.

use std::collections::HashSet;
use std::ops::Range;

use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Past, Tooling};

use crate::Session;

/// How far below the stack pointer a byte is asked about.
const MAX_DEPTH: u32 = 32 << 10;
const MAX_FRAME_BYTES: u32 = 16 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct DeadStack {
    /// From the lowest byte known to be the stack's to the highest.
    known: Range<Address>,
    /// Bytes that were found to be no part of it.
    others: HashSet<Address>,
}

impl DeadStack {
    /// The dead addresses now, having asked about those of `suspects`, which rise, that are new.
    pub fn find(
        &mut self,
        session: &mut Session,
        suspects: impl Iterator<Item = Address>,
    ) -> Range<Address> {
        let pointer = stack_pointer(session.oracle().machine());
        let is_new = |at: &Address| {
            (pointer.saturating_sub(MAX_DEPTH)..pointer).contains(at)
                && !self.known.contains(at)
                && !self.others.contains(at)
        };
        let new: Vec<_> = suspects.filter(is_new).collect();
        if let Some(&highest) = new.last() {
            let mut past = session.oracle_mut().past();
            // Most often none is, and one question shows that.
            let first = match was_on_stack(&mut past, highest) {
                true => new.partition_point(|&at| !was_on_stack(&mut past, at)),
                false => new.len(),
            };
            self.others.extend(&new[..first]);
            if let Some(&lowest) = new.get(first) {
                self.widen(lowest..highest + 1);
            }
        }
        self.known.start..self.known.end.min(pointer)
    }

    fn widen(&mut self, more: Range<Address>) {
        let is_same_stack =
            !self.known.is_empty() && self.known.start.abs_diff(more.start) < MAX_DEPTH;
        self.known = match is_same_stack {
            true => self.known.start.min(more.start)..self.known.end.max(more.end),
            false => more,
        };
    }
}

fn stack_pointer(machine: &dyn Machine) -> Address {
    // A stack that starts at the very end of memory has a pointer just past it.
    machine.canonical(machine.stack_pointer().wrapping_sub(1)).wrapping_add(1)
}

fn was_on_stack(past: &mut Past, at: Address) -> bool {
    let Some(write) = past.last_write(at, 1, past.span()) else { return false };
    past.seek(write.moment);
    at.wrapping_sub(stack_pointer(past.machine())) < MAX_FRAME_BYTES
}
