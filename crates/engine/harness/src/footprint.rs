//! What one call really read and wrote.

use rustc_hash::FxHashMap;
use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_port::StubWrite;
use sameframe_types::Event;

/// Bytes that lie together, from a canonical address.
pub type Run = (Address, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterValue {
    pub id: RegisterId,
    pub value: u128,
    /// The bits that matter.
    pub mask: u128,
}

/// A store to an address that is not memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceWrite {
    /// Canonical.
    pub at: Address,
    /// In bytes.
    pub width: u8,
    pub value: u64,
}

/// The call's own stack frames are no part of it. Runs are in rising order.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// The registers that it read, or kept a part of, as it was entered.
    pub inputs: Vec<RegisterValue>,
    /// The registers that it left changed.
    pub written: Vec<RegisterValue>,
    /// Those of them that its caller went on to read.
    pub results: Vec<RegisterValue>,
    /// Those of them that may be its result, when it returns to the scenario and nothing says what it gives.
    pub possible_results: Vec<RegisterValue>,
    /// What it read and had not written itself.
    pub reads: Vec<Run>,
    /// What the bytes held that it wrote without reading.
    pub overwritten: Vec<Run>,
    pub writes: Vec<Run>,
    pub events: Vec<Event>,
    /// What each of the scenario's stubs returned.
    pub stubs: Vec<(String, Vec<i64>)>,
    pub stub_writes: Vec<StubWrite>,
    /// When it returned.
    pub end: sameframe_machine::Moment,
    /// The lowest that the stack pointer went.
    pub stack_floor: Address,
    pub reads_devices: bool,
    /// In order.
    pub device_writes: Vec<DeviceWrite>,
    /// It also wrote to a device in a way that does not show the value, or too often for all to be kept.
    pub has_unknown_device_writes: bool,
    /// An interrupt or DMA changed what it was reading, so its reads do not decide its writes.
    pub is_disturbed: bool,
}

const BLOCK: usize = 64;

struct Block {
    start: Address,
    /// A bit for each byte.
    read: u64,
    written: u64,
    first: [u8; BLOCK],
    last: [u8; BLOCK],
}

/// The bytes that a call has touched so far.
#[derive(Default)]
pub(crate) struct Touched {
    blocks: Vec<Block>,
    places: FxHashMap<Address, usize>,
    latest: usize,
}

impl Touched {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.places.clear();
    }

    #[inline]
    fn byte(&mut self, at: Address) -> (&mut Block, usize) {
        let start = at & !(BLOCK as u32 - 1);
        if self.blocks.get(self.latest).is_none_or(|block| block.start != start) {
            self.latest = *self.places.entry(start).or_insert_with(|| {
                self.blocks.push(Block {
                    start,
                    read: 0,
                    written: 0,
                    first: [0; BLOCK],
                    last: [0; BLOCK],
                });
                self.blocks.len() - 1
            });
        }
        (&mut self.blocks[self.latest], at as usize % BLOCK)
    }

    /// Returns false if the byte is not what the call last saw there.
    #[inline]
    pub fn read(&mut self, at: Address, value: u8) -> bool {
        let (block, index) = self.byte(at);
        if (block.read | block.written) >> index & 1 != 0 {
            return block.last[index] == value;
        }
        block.read |= 1 << index;
        (block.first[index], block.last[index]) = (value, value);
        true
    }

    #[inline]
    pub fn write(&mut self, at: Address, old: u8, new: u8) {
        let (block, index) = self.byte(at);
        if (block.read | block.written) >> index & 1 == 0 {
            block.first[index] = old;
        }
        block.written |= 1 << index;
        block.last[index] = new;
    }

    pub fn fill(&mut self, footprint: &mut Footprint) {
        self.blocks.sort_unstable_by_key(|block| block.start);
        for block in &self.blocks {
            add_runs(&mut footprint.reads, block.start, block.read, &block.first);
            add_runs(
                &mut footprint.overwritten,
                block.start,
                block.written & !block.read,
                &block.first,
            );
            add_runs(&mut footprint.writes, block.start, block.written, &block.last);
        }
        self.clear();
    }
}

fn add_runs(runs: &mut Vec<Run>, start: Address, mut bits: u64, bytes: &[u8; BLOCK]) {
    while bits != 0 {
        let first = bits.trailing_zeros();
        let end = first + (bits >> first).trailing_ones();
        let own = &bytes[first as usize..end as usize];
        match runs.last_mut() {
            Some((at, run)) if at.wrapping_add(run.len() as u32) == start + first => {
                run.extend_from_slice(own)
            }
            _ => runs.push((start + first, own.to_vec())),
        }
        bits &= u64::MAX.checked_shl(end).unwrap_or(0);
    }
}
