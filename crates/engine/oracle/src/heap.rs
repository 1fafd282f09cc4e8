//! Guest memory for stubs and hooks to hand out.
//!
//! How much is taken is kept in the heap's own first bytes, so snapshots, saved states and replays
//! all agree on it.

use std::ops::Range;

use sameframe_machine::{Address, Console, Model};

use crate::{Error, ErrorKind, Oracle, Result};

/// Tells a heap that is in use from whatever the memory held before.
const MARK: u32 = u32::from_be_bytes(*b"HEAP");
/// The PS2's quadwords need this much. The mark and the count take the first such unit.
const ALIGNMENT: u32 = 16;

/// Memory that no game uses.
fn spare_memory(console: Console) -> Option<Range<Address>> {
    match console.description().model? {
        // Between the kernel stand-in's stack, and that of calls into a saved state.
        Model::PlayStation2 => Some(0x9_0000..0xd_f000),
        Model::MegaDrive | Model::PlayStation => None,
    }
}

impl Oracle {
    /// Says where [`Oracle::allocate`] finds its memory. The game must not use it.
    pub fn set_heap(&mut self, memory: Range<u32>) {
        self.heap = Some(memory);
    }

    /// The bytes that say how much of the heap is taken.
    #[doc(hidden)]
    pub fn heap_header(&self) -> Option<Range<u32>> {
        let start = self.heap.clone().or_else(|| spare_memory(self.console()))?.start;
        start.checked_next_multiple_of(ALIGNMENT).map(|start| start..start.saturating_add(8))
    }

    /// Takes zeroed memory, aligned to 16 bytes, and gives its address. It is never freed, except by
    /// going back to a snapshot. The PS2 has 316 KiB for this; elsewhere, set a heap first.
    pub fn allocate(&mut self, bytes: u32) -> Result<u32> {
        let heap = self.heap.clone().or_else(|| spare_memory(self.console())).ok_or_else(|| {
            Error::bad_input(format!(
                "the {} has no spare memory to allocate from; name some that the game does not use \
                 with `heap = [START, END]`",
                self.console().name()
            ))
        })?;
        let start = heap.start.checked_next_multiple_of(ALIGNMENT).unwrap_or(heap.end);
        let used = match self.read::<u32>(start).map_err(|error| error.context("the heap"))? {
            MARK => self.read::<u32>(start + 4)?.max(ALIGNMENT),
            _ => ALIGNMENT,
        };
        let size = u64::from(bytes.max(1)).next_multiple_of(ALIGNMENT.into());
        let left = heap.end.saturating_sub(start).saturating_sub(used);
        if size > left.into() {
            let cause = format!(
                "{bytes} bytes cannot be allocated: the heap at {:#x}..{:#x} has {left} left; give a larger `heap`",
                heap.start, heap.end
            );
            return Err(Error::new(ErrorKind::GuestFault, cause));
        }
        let zeros = vec![0; size as usize];
        self.write_bytes(start + used, &zeros).map_err(|error| error.context("the heap"))?;
        self.write(start, MARK)?;
        self.write(start + 4, used + size as u32)?;
        Ok(start + used)
    }
}
