//! The VDP's own memories, kept in one block, and every way of storing to them.

use std::ops::Range;

use sameframe_machine::{AccessKind, Address, Source};

use super::Vdp;

/// Where tools see the block. On a console these addresses only mirror the VDP's ports.
pub(crate) const WINDOW: Address = 0xD0_0000;

pub(super) const VRAM_SIZE: usize = 0x1_0000;
pub(super) const CRAM: usize = VRAM_SIZE;
pub(super) const VSRAM: usize = CRAM + 0x80;
pub(super) const VSRAM_SIZE: usize = 80;
pub(crate) const VISIBLE_LENGTH: u32 = (VSRAM + VSRAM_SIZE) as u32;
/// The first four bytes of each sprite's entry, as they were when last written through the table's address.
pub(super) const SPRITE_CACHE: usize = CRAM + 0x100;
pub(super) const SIZE: usize = SPRITE_CACHE + 80 * 4;

/// The names that users know the parts of the block by.
pub(crate) const MEMORIES: [(&str, Range<usize>); 3] =
    [("vram", 0..VRAM_SIZE), ("cram", CRAM..VSRAM), ("vsram", VSRAM..VSRAM + VSRAM_SIZE)];

pub(super) const CRAM_BITS: u16 = 0x0EEE;
pub(super) const VSRAM_BITS: u16 = 0x07FF;

// The low four bits of the code register.
pub(super) const VRAM_READ: u8 = 0;
pub(super) const VRAM_WRITE: u8 = 1;
pub(super) const CRAM_WRITE: u8 = 3;
pub(super) const VSRAM_READ: u8 = 4;
pub(super) const VSRAM_WRITE: u8 = 5;
pub(super) const CRAM_READ: u8 = 8;
pub(super) const VRAM_READ_BYTE: u8 = 12;

pub(super) const DMA: Source = Source::Dma("VDP");

#[inline(always)]
pub(super) fn word(memory: &[u8], offset: usize) -> u16 {
    let bytes = &memory[offset..offset + 2];
    u16::from_be_bytes([bytes[0], bytes[1]])
}

impl Vdp {
    /// Stores a word where the code and address registers say, and steps the address.
    #[inline]
    pub(super) fn store_word(&mut self, value: u16, source: Source) {
        let at = self.state.port.address as usize;
        match self.state.port.target() {
            // With half of the 128 KiB missing, only the low byte lands, at a shuffled address.
            VRAM_WRITE if self.state.registers.vram_128k() => {
                let shuffled = (at >> 1 & 1 ^ 1) | at >> 9 & 2 | at & 0x3FC | at >> 1 & 0xFC00;
                self.store_vram(shuffled, [value as u8], source);
            }
            VRAM_WRITE => self.store_vram(
                at & 0xFFFE,
                if at & 1 == 0 { value.to_be_bytes() } else { value.to_le_bytes() },
                source,
            ),
            CRAM_WRITE => {
                self.store(CRAM + (at & 0x7E), (value & CRAM_BITS).to_be_bytes(), source);
                self.screen.invalidate_palette();
            }
            VSRAM_WRITE if at & 0x7E < VSRAM_SIZE => {
                self.store(VSRAM + (at & 0x7E), (value & VSRAM_BITS).to_be_bytes(), source)
            }
            _ => {}
        }
        self.step_address(1);
    }

    /// Stores big-endian words as [`Self::store_word`] would, by one copy where that comes to the same.
    pub(super) fn store_words(&mut self, bytes: &[u8]) {
        let (registers, port) = (&self.state.registers, &self.state.port);
        let start = port.address as usize % VRAM_SIZE;
        let range = start..start + bytes.len();
        let is_linear = port.target() == VRAM_WRITE
            && registers.increment() == 2
            && !registers.vram_128k()
            && start & 1 == 0
            && range.end <= VRAM_SIZE;
        if !self.fast_paths
            || !is_linear
            || self.memory.is_range_watched(AccessKind::Write, range.clone())
        {
            return bytes
                .as_chunks()
                .0
                .iter()
                .for_each(|&word| self.store_word(u16::from_be_bytes(word), DMA));
        }
        self.memory.unwatched_mut(range.clone()).copy_from_slice(bytes);
        let table = self.sprite_table();
        if range.start < table.end && table.start < range.end {
            let cache = self.memory.unwatched_mut(SPRITE_CACHE..SIZE);
            for at in (range.start.max(table.start)..range.end.min(table.end))
                .step_by(2)
                .filter(|at| at & 4 == 0)
            {
                cache[cache_offset(at - table.start)..][..2]
                    .copy_from_slice(&bytes[at - start..][..2]);
            }
            self.sprite_index.invalidate();
        }
        self.step_address(bytes.len() as u32 / 2);
    }

    #[inline]
    pub(super) fn step_address(&mut self, times: u32) {
        self.state.port.address =
            (self.state.port.address + times * self.state.registers.increment()) & 0x1_FFFF;
    }

    #[inline]
    fn sprite_table(&self) -> Range<usize> {
        let registers = &self.state.registers;
        registers.sprite_table()..registers.sprite_table() + registers.width() / 4 * 8
    }

    #[inline]
    pub(super) fn store_vram<const N: usize>(&mut self, at: usize, bytes: [u8; N], source: Source) {
        self.store(at, bytes, source);
        let table = self.sprite_table();
        if at & 4 == 0 && table.contains(&at) {
            self.store(SPRITE_CACHE + cache_offset(at - table.start), bytes, source);
            self.sprite_index.invalidate();
        }
    }

    #[inline]
    fn store<const N: usize>(&mut self, offset: usize, bytes: [u8; N], source: Source) {
        if let Some(old) = self.memory.write(offset, bytes) {
            self.report(AccessKind::Write, offset, &old, &bytes, source);
        }
    }

    /// Reads on the game's behalf, which watches see.
    pub(super) fn load<const N: usize>(&mut self, offset: usize, source: Source) -> [u8; N] {
        let bytes = self.memory.read(offset);
        if self.memory.is_watched::<N>(AccessKind::Read, offset) {
            self.report(AccessKind::Read, offset, &bytes, &bytes, source);
        }
        bytes
    }

    #[cold]
    fn report(&mut self, kind: AccessKind, offset: usize, old: &[u8], new: &[u8], source: Source) {
        self.accesses.push(crate::watches::access(
            kind,
            WINDOW + offset as Address,
            old,
            new,
            source,
        ));
    }
}

fn cache_offset(offset_in_table: usize) -> usize {
    offset_in_table / 8 * 4 + offset_in_table % 4
}
