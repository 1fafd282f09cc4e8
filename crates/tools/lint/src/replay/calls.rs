//! Watches each call for registers that come back changed and are then read.
//!
//! Results do that too. The static pass says which of these changes are accidents.

use std::collections::HashMap;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Machine, Moment};

use super::decoded::{Decoded, Making};
use super::strays::Registers;

const WATCHED: usize = 32;
/// Calls that never return must not grow the stack for ever.
const MAX_FRAMES: usize = 256;
/// How many frames a return may skip, as when a routine drops its return address.
const MAX_SKIPPED: usize = 8;

/// A register that a call changed, and that has not been read or written since.
#[derive(Clone, Copy, Default)]
struct Change {
    call: Address,
    returned: Moment,
    writer: Address,
    before: u32,
    after: u32,
    bytes: u8,
}

/// Reads of one changed register after one call site.
pub(crate) struct Seen {
    pub first: Moment,
    pub count: u64,
    pub before: u32,
    pub after: u32,
    pub writer: Address,
    /// For a sample of them: when the call returned, and what the register had held.
    pub returns: Vec<(Moment, u32)>,
}

/// Whether to keep the occurrence with this number: the first eight, and four in each doubling after.
pub(crate) fn is_sampled(count: u64) -> bool {
    count.trailing_zeros() + 2 >= count.max(1).ilog2()
}

#[derive(Clone, Copy, Default)]
struct Watched {
    changes: [Change; WATCHED],
    /// The last instruction to replace each register's value, other than by restoring it.
    writers: [Address; WATCHED],
}

struct Frame {
    call: Address,
    returns_to: Address,
    values: [u32; WATCHED],
    watched: Watched,
    /// What an interrupt put aside.
    interrupted: Option<Box<Registers>>,
}

pub(super) struct Calls {
    /// The general registers, the stack pointer among them.
    count: usize,
    stack_pointer: usize,
    watched: Watched,
    frames: Vec<Frame>,
    /// By call site, register, and the changed bytes that were read.
    pub seen: HashMap<(Address, RegisterId, u8), Seen>,
    pub totals: HashMap<Address, u64>,
}

impl Calls {
    pub fn new(count: usize, stack_pointer: RegisterId) -> Self {
        let (seen, totals) = Default::default();
        Self {
            count,
            stack_pointer: stack_pointer.into(),
            watched: Watched::default(),
            frames: Vec::new(),
            seen,
            totals,
        }
    }

    /// Looks at the instruction that is about to run.
    #[inline]
    pub fn before(&mut self, now: Moment, decoded: &Decoded) {
        for &(register, bytes) in &decoded.reads {
            let change = &mut self.watched.changes[usize::from(register) % WATCHED];
            if change.bytes & bytes != 0 && usize::from(register) < self.count {
                let Change { call, returned, writer, before, after, .. } = *change;
                let key = (call, register, std::mem::take(&mut change.bytes) & bytes);
                let first =
                    Seen { first: now, count: 0, before, after, writer, returns: Vec::new() };
                let seen = self.seen.entry(key).or_insert(first);
                seen.count += 1;
                if is_sampled(seen.count) {
                    seen.returns.push((returned, before));
                }
            }
        }
        for write in decoded.writes.iter().filter(|write| usize::from(write.register) < self.count)
        {
            let register = usize::from(write.register) % WATCHED;
            self.watched.changes[register].bytes &= !write.bytes;
            if !matches!(write.making, Making::Updated | Making::Popped) {
                self.watched.writers[register] = decoded.at;
            }
        }
    }

    fn values(&self, machine: &dyn Machine) -> [u32; WATCHED] {
        let mut values = [0; WATCHED];
        (0..)
            .zip(&mut values[..self.count])
            .for_each(|(id, value)| *value = machine.register(id) as u32);
        values
    }

    fn push(
        &mut self,
        machine: &dyn Machine,
        call: Address,
        returns_to: Address,
        interrupted: Option<Box<Registers>>,
    ) {
        if self.frames.len() == MAX_FRAMES {
            self.frames.drain(..MAX_FRAMES / 2);
        }
        self.frames.push(Frame {
            call,
            returns_to,
            values: self.values(machine),
            watched: self.watched,
            interrupted,
        });
    }

    /// The call at `call` has been made, delay slot and all.
    pub fn enter(&mut self, machine: &dyn Machine, call: Address, returns_to: Address) {
        *self.totals.entry(call).or_default() += 1;
        self.push(machine, call, returns_to, None);
    }

    /// An interrupt is about to put off the instruction at `pc`.
    pub fn interrupt(&mut self, machine: &dyn Machine, pc: Address, registers: &mut Registers) {
        self.push(machine, pc, pc, Some(Box::new(std::mem::take(registers))));
        self.watched.changes = Default::default();
    }

    /// Control has come to `pc` by a return or a computed jump, or from the BIOS.
    pub fn arrive(&mut self, machine: &dyn Machine, pc: Address, registers: &mut Registers) {
        let is_back = |frame: &Frame| {
            // An interrupt in a delay slot comes back to the branch.
            let is_there = frame.returns_to == pc
                || frame.interrupted.is_some() && frame.returns_to == pc.wrapping_add(4);
            is_there
                && machine.register(self.stack_pointer as RegisterId) as u32
                    >= frame.values[self.stack_pointer]
        };
        let Some(skipped) = self.frames.iter().rev().take(MAX_SKIPPED).position(is_back) else {
            return;
        };
        self.frames.truncate(self.frames.len() - skipped);
        let values = self.values(machine);
        let Some(frame) = self.frames.last_mut() else { return };
        if let Some(interrupted) = frame.interrupted.take() {
            (*registers, self.watched) = (*interrupted, frame.watched);
        } else {
            for id in (0..self.count).filter(|&id| id != self.stack_pointer) {
                let (before, after) = (frame.values[id], values[id]);
                let bytes = (0..4).fold(0, |bytes, byte| {
                    bytes | u8::from((before ^ after) >> (8 * byte) & 0xFF != 0) << byte
                });
                if bytes == 0 {
                    (self.watched.changes[id], self.watched.writers[id]) =
                        (frame.watched.changes[id], frame.watched.writers[id]);
                } else {
                    self.watched.changes[id] = Change {
                        call: frame.call,
                        returned: machine.now(),
                        writer: self.watched.writers[id],
                        before,
                        after,
                        bytes,
                    };
                }
            }
        }
        self.frames.truncate(self.frames.len() - 1);
    }
}
