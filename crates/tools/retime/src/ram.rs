//! Our RAM against the recorder's, and what is learnt of the bytes in which they may differ.
//!
//! Some bytes depend on timing more finely than any cue can follow: an interrupt's return address, a
//! count of the laps of a wait loop. A byte that could not be made to agree is excused for a while,
//! and for twice as long each time.

use std::ops::Range;

use sameframe_libretro::RamChanges;
use sameframe_machine::{AccessKind, Address, Machine, Region, Watch};

const FIRST_EXCUSE_FRAMES: u32 = 8;
const MAX_STRIKES: u8 = 14;
const FOR_EVER: u32 = u32::MAX;
/// A byte that differs this close below the stack pointer is the stack's.
const STACK_BELOW: u32 = 384;
/// So much of the running routine's own variables is excused unseen, since a wait counts its laps there.
const MAX_LOCALS: u32 = 64;

pub(crate) struct RamComparison {
    start: Address,
    frame: u32,
    /// As the recorder's frame ended.
    recorded: Vec<u8>,
    /// The offsets that it changed.
    changed: Vec<usize>,
    ours: Vec<u8>,
    /// The last frame for which each byte is excused.
    excused_until: Vec<u32>,
    strikes: Vec<u8>,
    /// Whether checkpoints leave each byte out, and those that they are not yet known to.
    is_ignored: Vec<bool>,
    newly_ignored: Vec<usize>,
    /// Counts the changes to the bytes that are excused for ever.
    pub generation: u32,
}

/// How a finished frame compares, in the bytes that the recorder changed in it.
pub(crate) struct Likeness {
    pub changed: usize,
    pub differing: Vec<Address>,
}

impl RamComparison {
    /// `kernel` is RAM that each emulator's own BIOS fills.
    pub fn new(ram: Region, kernel: Range<Address>) -> Self {
        let length = ram.length as usize;
        let mut new = Self {
            start: ram.start,
            frame: 0,
            recorded: vec![0; length],
            changed: Vec::new(),
            ours: vec![0; length],
            excused_until: vec![0; length],
            strikes: vec![0; length],
            is_ignored: vec![false; length],
            newly_ignored: Vec::new(),
            generation: 1,
        };
        kernel.for_each(|at| new.excuse_for_ever((at - ram.start) as usize));
        new
    }

    pub fn begin_frame(&mut self, changes: &RamChanges) {
        self.frame += 1;
        self.changed.clear();
        for (start, bytes) in changes.blocks() {
            for ((offset, &new), old) in
                (start..).zip(bytes).zip(self.recorded.iter_mut().skip(start))
            {
                if std::mem::replace(old, new) != new {
                    self.changed.push(offset);
                }
            }
        }
    }

    /// The recorder's byte at an address, unless that is excused or not in RAM.
    #[inline]
    pub fn wanted(&self, at: Address) -> Option<u8> {
        let offset = at.wrapping_sub(self.start) as usize;
        (*self.excused_until.get(offset)? < self.frame).then(|| self.recorded[offset])
    }

    /// The bytes that differ with no excuse.
    pub fn distance(&mut self, machine: &dyn Machine) -> usize {
        let differing = self.differing(machine);
        differing.into_iter().filter(|&offset| self.excused_until[offset] < self.frame).count()
    }

    /// The bytes that differ, but for the stack's and the kernel's.
    pub fn differing_variables(&mut self, machine: &dyn Machine) -> Vec<Address> {
        let differing = self.differing(machine).into_iter();
        let counted = differing.filter(|&offset| self.excused_until[offset] != FOR_EVER);
        counted.map(|offset| self.start + offset as Address).collect()
    }

    /// Whether the machine has made every change that the recorder made in this frame.
    pub fn has_caught_up(&mut self, machine: &dyn Machine) -> bool {
        let (Some(&first), Some(&last)) = (self.changed.first(), self.changed.last()) else {
            return true;
        };
        self.read(machine, first..last + 1);
        let is_done = |&at: &usize| {
            self.ours[at] == self.recorded[at] || self.excused_until[at] >= self.frame
        };
        self.changed.iter().all(is_done)
    }

    /// Accepts the machine as it ends the frame, and excuses all in which it differs.
    pub fn end_frame(&mut self, machine: &dyn Machine) -> Likeness {
        let stack = self.offset_of_stack(machine);
        self.excuse_locals(machine);
        for offset in self.differing(machine) {
            if stack.wrapping_sub(offset as u32) <= STACK_BELOW {
                self.excuse_for_ever(offset);
            } else if self.excused_until[offset] != FOR_EVER {
                self.excuse(offset);
            }
        }
        let counted = self.changed.iter().filter(|&&at| self.excused_until[at] != FOR_EVER);
        let differing = counted.clone().filter(|&&at| self.ours[at] != self.recorded[at]);
        Likeness {
            changed: counted.count(),
            differing: differing.map(|&offset| self.start + offset as Address).collect(),
        }
    }

    /// The addresses and lengths that checkpoints must leave out from now on, the dead stack among them.
    pub fn take_ignored(&mut self, machine: &dyn Machine) -> Vec<(Address, u32)> {
        let stack = self.offset_of_stack(machine) as usize;
        if stack <= self.ours.len() {
            (stack.saturating_sub(STACK_BELOW as usize / 2)..stack)
                .for_each(|offset| self.ignore(offset));
        }
        let mut offsets = std::mem::take(&mut self.newly_ignored);
        offsets.sort_unstable();
        let runs = offsets.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| (self.start + run[0] as Address, run.len() as u32)).collect()
    }

    /// Watches on all that is not excused for ever.
    pub fn watches(&self) -> Vec<Watch> {
        let runs = self.excused_until.chunk_by(|&a, &b| (a == FOR_EVER) == (b == FOR_EVER));
        let (mut watches, mut start) = (Vec::new(), self.start);
        for run in runs {
            if run[0] != FOR_EVER {
                watches.push(Watch { start, length: run.len() as u32, kind: AccessKind::Write });
            }
            start += run.len() as Address;
        }
        watches
    }

    fn excuse(&mut self, offset: usize) {
        if self.excused_until[offset] < self.frame {
            self.strikes[offset] = MAX_STRIKES.min(self.strikes[offset] + 1);
        }
        self.excused_until[offset] = self.frame + (FIRST_EXCUSE_FRAMES << self.strikes[offset]);
        self.ignore(offset);
    }

    fn excuse_for_ever(&mut self, offset: usize) {
        if self.excused_until.get(offset).is_some_and(|&until| until != FOR_EVER) {
            self.excused_until[offset] = FOR_EVER;
            self.generation += 1;
            self.ignore(offset);
        }
    }

    fn excuse_locals(&mut self, machine: &dyn Machine) {
        let Some(call) = machine.call_stack().frames().last() else { return };
        let pointer = machine.stack_pointer();
        let length = (call.stack_pointer.wrapping_sub(pointer) as i32).clamp(0, MAX_LOCALS as i32);
        let start = self.offset_of_stack(machine) as usize;
        (start..start + length as usize).for_each(|offset| self.excuse_for_ever(offset));
    }

    fn offset_of_stack(&self, machine: &dyn Machine) -> u32 {
        // An empty stack may begin just beyond RAM.
        let below = machine.stack_pointer().wrapping_sub(1);
        machine.canonical(below).wrapping_sub(self.start).wrapping_add(1)
    }

    /// Its whole word, whose other bytes may agree only by chance.
    fn ignore(&mut self, offset: usize) {
        for offset in offset & !3..=offset | 3 {
            if !std::mem::replace(&mut self.is_ignored[offset], true) {
                self.newly_ignored.push(offset);
            }
        }
    }

    fn read(&mut self, machine: &dyn Machine, offsets: Range<usize>) {
        machine
            .peek(self.start + offsets.start as Address, &mut self.ours[offsets])
            .expect("RAM can be read");
    }

    fn differing(&mut self, machine: &dyn Machine) -> Vec<usize> {
        const CHUNK: usize = 128;
        self.read(machine, 0..self.ours.len());
        let chunks =
            self.ours.as_chunks::<CHUNK>().0.iter().zip(self.recorded.as_chunks::<CHUNK>().0);
        let unequal = chunks.enumerate().filter(|(_, (ours, recorded))| ours != recorded);
        let offsets = unequal.flat_map(|(index, _)| index * CHUNK..(index + 1) * CHUNK);
        offsets.filter(|&offset| self.ours[offset] != self.recorded[offset]).collect()
    }
}
