//! Where the BIOS or DMA got the bytes that it wrote.
//!
//! No description says what these do, so the step is replayed with all memory watched, and its
//! writes are matched with its reads.

use sameframe_machine::{Access, AccessKind, Address, Moment, Source, Watch};

use crate::question::{Place, Question};
use crate::{Inquiry, disc};

/// The widest value that a trace shows.
const MAX_WIDTH: u32 = 8;

/// Accesses of one kind to consecutive bytes.
struct Run {
    kind: AccessKind,
    start: Address,
    bytes: Vec<u8>,
}

impl Run {
    fn index_of(&self, at: Address) -> Option<usize> {
        Some(at.wrapping_sub(self.start) as usize).filter(|&index| index < self.bytes.len())
    }

    /// Whether `write` is a copy of it. A string may have been padded.
    fn was_copied_to(&self, write: &Self) -> bool {
        let padding = write.bytes.strip_prefix(self.bytes.as_slice());
        padding.is_some_and(|rest| {
            rest.is_empty() || self.bytes.ends_with(&[0]) && rest.iter().all(|&byte| byte == 0)
        })
    }
}

impl Inquiry<'_> {
    /// The source of the bytes among `length` at `at` that `write` wrote. The replay stands before
    /// its step, and is left there.
    pub(crate) fn copied_from(
        &mut self,
        write: &Access,
        at: Address,
        length: u32,
    ) -> Option<Question> {
        let start = self.past.machine().now();
        let runs = self.runs_of_step(start, write.source);
        let head = self.past.machine().disc_position(write.source);
        self.past.seek(start);

        let is_ours =
            |run: &Run| run.kind == AccessKind::Write && run.index_of(write.address).is_some();
        let (earlier, later) = runs.split_at(runs.iter().rposition(is_ours)?);
        let written = &later[0];
        let index = written.index_of(at).unwrap_or(0);
        let left = at.wrapping_add(length).wrapping_sub(written.start.wrapping_add(index as u32));
        let width = left.min((written.bytes.len() - index) as u32).min(MAX_WIDTH) as u8;

        let machine = self.past.machine();
        let source = match write.source {
            Source::Dma(_) => by_position(&runs, earlier, index),
            _ => by_value(earlier, written, index),
        };
        if let Some(source) = source {
            return Some(Question::about(machine, Place::Memory(source, width), false));
        }
        let is_sure = matches!(write.source, Source::Dma(_));
        let (sector, offset) =
            disc::find(self.names.disc()?, head?, &written.bytes, index, is_sure)?;
        let bytes = &written.bytes[index..][..width.into()];
        Some(Question::holding(machine, Place::Disc { sector, offset, width }, bytes))
    }

    fn runs_of_step(&mut self, start: Moment, source: Source) -> Vec<Run> {
        let regions = self.past.machine().regions();
        let watches: Vec<_> = (regions.iter())
            .flat_map(|region| {
                [AccessKind::Read, AccessKind::Write].map(|kind| Watch {
                    start: region.start,
                    length: region.length,
                    kind,
                })
            })
            .collect();
        let is_big_endian = self.past.machine().isa().architecture().is_big_endian;
        self.past.with_breakpoints(&[], &watches, |past| {
            past.run(start + 1, true);
            runs(
                past.machine().accesses().iter().filter(|access| access.source == source),
                is_big_endian,
            )
        })
    }
}

fn runs<'a>(accesses: impl Iterator<Item = &'a Access>, is_big_endian: bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for access in accesses {
        let mut bytes = access.new.to_le_bytes();
        let bytes = &mut bytes[..access.width.into()];
        if is_big_endian {
            bytes.reverse();
        }
        let goes_on = |run: &&mut Run| {
            run.kind == access.kind
                && run.start.wrapping_add(run.bytes.len() as u32) == access.address
        };
        match runs.last_mut().filter(goes_on) {
            Some(run) => run.bytes.extend_from_slice(bytes),
            None => {
                runs.push(Run { kind: access.kind, start: access.address, bytes: bytes.to_vec() })
            }
        }
    }
    runs
}

/// DMA writes its nth byte from the nth that it read, though perhaps not all of its bits.
fn by_position(runs: &[Run], earlier: &[Run], index: usize) -> Option<Address> {
    let total = |runs: &[Run], kind| -> usize {
        runs.iter().filter(|run| run.kind == kind).map(|run| run.bytes.len()).sum()
    };
    if total(runs, AccessKind::Read) != total(runs, AccessKind::Write) {
        return None;
    }
    let reads = runs.iter().filter(|run| run.kind == AccessKind::Read);
    let mut addresses =
        reads.flat_map(|run| (0..run.bytes.len() as u32).map(|at| run.start.wrapping_add(at)));
    addresses.nth(total(earlier, AccessKind::Write) + index)
}

/// A routine copies what it has just read, or exchanges two things. One word may be alike by chance.
fn by_value(earlier: &[Run], written: &Run, index: usize) -> Option<Address> {
    let reads = earlier.iter().rev().filter(|run| run.kind == AccessKind::Read);
    let read = reads
        .take(if written.bytes.len() > 4 { 2 } else { 1 })
        .find(|read| read.was_copied_to(written))?;
    (index < read.bytes.len()).then(|| read.start.wrapping_add(index as u32))
}
