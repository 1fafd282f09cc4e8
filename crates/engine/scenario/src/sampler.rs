//! Reading every field of a session, blocks and pictures included.
//!
//! A session itself reads only the plain numbers, since a run that nobody compares needs no more.

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::{Address, Emulator, PAGE_SIZE, Snapshot};
use sameframe_oracle::Tooling;

use crate::dead_stack::DeadStack;
use crate::field::Storage;
use crate::schema::{Sample, Screen, Shape};
use crate::{Runner, Session};

/// A smaller block is quicker to copy than a snapshot is to take.
const MIN_TRACKED_BYTES: usize = 256 << 10;

/// It must be given the same session and samples each time.
#[derive(Default)]
pub struct Sampler {
    /// The machine as it was last read, by which the pages written since are known.
    last: Option<Snapshot>,
    skips_pictures: bool,
    skips_blocks: bool,
    dead_stack: DeadStack,
}

impl Sampler {
    /// For a session whose fields will be read on every tick.
    pub fn on_every_tick(session: &mut Session<impl Runner>) -> Self {
        if session.schema().has_picture() {
            session.runner.draw_always();
        }
        Self::default()
    }

    pub fn without_pictures() -> Self {
        Self { skips_pictures: true, ..Self::default() }
    }

    /// Reads numbers and objects only.
    pub fn for_numbers() -> Self {
        Self { skips_blocks: true, ..Self::without_pictures() }
    }

    /// The offsets in a block that are dead stack now. `suspects` are those that matter, in order.
    pub fn dead_stack<R: Runner>(
        &mut self,
        session: &mut Session<R>,
        field: usize,
        suspects: &[u32],
    ) -> Range<u32> {
        let (Some(start), Some(session)) = (session.field_address(field), R::debuggable(session))
        else {
            return 0..0;
        };
        let dead = self
            .dead_stack
            .find(session, suspects.iter().map(|offset| start.wrapping_add(*offset)));
        dead.start.saturating_sub(start)..dead.end.saturating_sub(start)
    }

    pub fn read<R: Runner>(&mut self, session: &mut Session<R>, samples: &mut Vec<Sample>) {
        let plan = session.script.plan.clone();
        samples.resize_with(plan.storages.len(), Sample::default);
        let mut now = None;
        for (field, sample) in samples.iter_mut().enumerate() {
            let (shape, storage) = (&plan.schema.fields[field].shape, &plan.storages[field]);
            let is_read = match shape {
                Shape::Number(_) => {
                    *sample = Sample::Number(session.row()[field]);
                    Some(())
                }
                Shape::Picture(_) if self.skips_pictures => None,
                Shape::Picture(_) => (session.runner.picture())
                    .map(|picture| *sample = Sample::Picture(Screen::Pixels(Arc::new(picture)))),
                Shape::Objects(objects) => {
                    read_items(session, storage, objects.item.size(), objects.capacity, sample)
                }
                Shape::Block(_) if self.skips_blocks => None,
                Shape::Block(block) => {
                    (self.read_written_pages(session, storage, block.length, &mut now, sample))
                        .or_else(|| read_items(session, storage, block.length, 1, sample))
                }
            };
            if is_read.is_none() {
                *sample = Sample::default();
            }
        }
        self.last = now;
    }

    /// Brings a large block up to date. `None` if all of it must be read.
    fn read_written_pages<R: Runner>(
        &self,
        session: &mut Session<R>,
        storage: &Storage,
        length: u32,
        now: &mut Option<Snapshot>,
        sample: &mut Sample,
    ) -> Option<()> {
        let is_tracked =
            length as usize >= MIN_TRACKED_BYTES && !session.scenario().settings().plain;
        let Storage::Memory(crate::expression::Expr::Constant(start)) = *storage else {
            return None;
        };
        let oracle = R::debuggable(session).filter(|_| is_tracked)?.oracle_mut();
        let now = now.get_or_insert_with(|| oracle.machine_snapshot());
        let (last, machine, start) = (self.last.as_ref()?, oracle.machine(), start as Address);
        let (bytes, true) = sample.reuse_bytes(length as usize) else { return None };
        let mut offset = 0;
        while offset < bytes.len() {
            let at = start.wrapping_add(offset as u32);
            let mut length = machine.unwritten_bytes(last, now, at);
            if length == 0 {
                length = (PAGE_SIZE - at as usize % PAGE_SIZE).min(bytes.len() - offset);
                machine.peek(at, bytes.change(offset..offset + length)).ok()?;
            }
            offset += length;
        }
        Some(())
    }
}

/// Reads up to `capacity` items of `size` bytes. `None` if they are not there now.
fn read_items<R: Runner>(
    session: &mut Session<R>,
    storage: &Storage,
    size: u32,
    capacity: usize,
    sample: &mut Sample,
) -> Option<()> {
    let size = size as usize;
    if let &Storage::Device(name, offset) = storage {
        let memory = session.runner.device_memory(name)?;
        let source = memory.get(offset as usize..)?.get(..size * capacity)?;
        sample.reuse_bytes(source.len()).0.change(0..source.len()).copy_from_slice(source);
        return Some(());
    }
    let context = session.context();
    let (starts, count) = match storage {
        Storage::Linked(links) => {
            let is_mapped = |&at: &Address| context.emulator.peek(at, &mut [0]).is_ok();
            (links.walk(context).map(|at| at as Address).take_while(is_mapped).collect(), 1)
        }
        Storage::Counted { first, count } => (
            vec![first.address(context)?],
            count.evaluate(context)?.clamp(0, capacity as i64) as usize,
        ),
        _ => (vec![storage.start()?.address(context)?], capacity),
    };
    read_runs(context.emulator, &starts, size * count, sample)
}

fn read_runs(
    emulator: &dyn Emulator,
    starts: &[Address],
    length: usize,
    sample: &mut Sample,
) -> Option<()> {
    let (bytes, _) = sample.reuse_bytes(starts.len() * length);
    let range = |index: usize| -> Range<usize> { index * length..(index + 1) * length };
    starts
        .iter()
        .enumerate()
        .try_for_each(|(index, &at)| emulator.peek(at, bytes.change(range(index))).ok())
}
