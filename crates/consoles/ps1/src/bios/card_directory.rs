//! The file system of a memory card: 15 blocks, each with an entry in the first (psx-spx, "Memory Card
//! Data Format"). No sector of ours is ever broken, so the list of replacements is not consulted.

use super::{Kernel, cards, files};
use crate::card::{CardData, SECTOR_BYTES, Sector, formatted_sector, sealed};

pub const BLOCKS: u16 = 15;
pub const SECTORS_PER_BLOCK: u16 = 64;
pub const BLOCK_BYTES: u32 = SECTORS_PER_BLOCK as u32 * SECTOR_BYTES as u32;
const NAME: std::ops::Range<usize> = 0x0A..0x1E;

/// The high digit of an entry's state. The low one is 1, 2 or 3 for a file's first, middle or last block.
pub const IN_USE: u8 = 0x50;
pub const DELETED: u8 = 0xA0;

#[derive(Clone, Copy)]
pub struct Entry(Sector);

impl Entry {
    pub fn state(&self) -> u8 {
        self.0[0]
    }

    pub fn size(&self) -> u32 {
        u32::from_le_bytes([self.0[4], self.0[5], self.0[6], self.0[7]])
    }

    pub fn name(&self) -> &[u8] {
        self.0[NAME].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    fn next(&self) -> Option<u16> {
        Some(u16::from_le_bytes([self.0[8], self.0[9]])).filter(|&next| next < BLOCKS)
    }

    fn set_name(&mut self, name: &[u8]) {
        let padded = name.iter().copied().chain(std::iter::repeat(0));
        self.0[NAME].iter_mut().zip(padded).for_each(|(place, byte)| *place = byte);
    }
}

/// A formatted card. Blocks count from 0, after the one that holds the directory.
pub struct Directory<'a> {
    data: &'a mut CardData,
    slot: usize,
}

impl<'a> Directory<'a> {
    /// `None` if the port has no card, or one that is not formatted.
    pub fn open(k: &'a mut Kernel, port: u32) -> Option<Self> {
        let slot = cards::find_card(k, port)?;
        if !k.board.cards.is_formatted(slot) {
            return k.state.cards.formats_by_itself.then(|| Self::format(k, port))?;
        }
        Some(Self::acknowledged(k, slot))
    }

    pub fn format(k: &'a mut Kernel, port: u32) -> Option<Self> {
        let slot = cards::find_card(k, port)?;
        (0..36).for_each(|sector| k.board.cards.write(slot, sector, &formatted_sector(sector)));
        Some(Self::acknowledged(k, slot))
    }

    /// Sony's kernel follows reading a directory with a write, which ends the card's time as a new one.
    fn acknowledged(k: &'a mut Kernel, slot: usize) -> Self {
        k.board.chips.sio.cards[slot].is_new = false;
        Directory { data: &mut k.board.cards, slot }
    }

    pub fn entry(&self, block: u16) -> Entry {
        Entry(self.data.read(self.slot, 1 + block))
    }

    fn set_entry(&mut self, block: u16, entry: Entry) {
        self.data.write(self.slot, 1 + block, &sealed(entry.0));
    }

    /// The first block, at or after `from`, of a file that matches `pattern` and is in use or deleted.
    pub fn find(&self, pattern: &[u8], state: u8, from: u16) -> Option<u16> {
        let pattern = &pattern[..pattern.len().min(NAME.len())];
        (from..BLOCKS).find(|&block| {
            let entry = self.entry(block);
            entry.state() == state | 1 && files::matches(pattern, entry.name())
        })
    }

    /// The blocks of a file. A chain that loops is cut short.
    fn chain(&self, first: u16) -> Vec<u16> {
        std::iter::successors(Some(first), |&block| self.entry(block).next())
            .take(BLOCKS.into())
            .collect()
    }

    /// The card's sector that holds a file's byte at `position`.
    pub fn sector_at(&self, first: u16, position: u32) -> Option<u16> {
        let block = *self.chain(first).get((position / BLOCK_BYTES) as usize)?;
        Some(
            (1 + block) * SECTORS_PER_BLOCK + (position % BLOCK_BYTES) as u16 / SECTOR_BYTES as u16,
        )
    }

    /// Returns the new file's first block, or `None` if it does not fit.
    pub fn create(&mut self, name: &[u8], length: usize) -> Option<u16> {
        let free: Vec<_> =
            (0..BLOCKS).filter(|&block| self.entry(block).state() & 0xF0 == DELETED).collect();
        let blocks = free.get(..length)?;
        for (index, &block) in blocks.iter().enumerate() {
            let next = blocks.get(index + 1);
            let mut entry = Entry([0; SECTOR_BYTES]);
            entry.0[0] = IN_USE | if index == 0 { 1 } else { 2 + u8::from(next.is_none()) };
            entry.0[8..10].copy_from_slice(&next.unwrap_or(&0xFFFF).to_le_bytes());
            if index == 0 {
                entry.0[4..8].copy_from_slice(&(length as u32 * BLOCK_BYTES).to_le_bytes());
                entry.set_name(name);
            }
            self.set_entry(block, entry);
        }
        blocks.first().copied()
    }

    /// Moves a whole file between [`IN_USE`] and [`DELETED`], unless another file has taken one of its blocks.
    pub fn set_state(&mut self, first: u16, state: u8) -> bool {
        let chain = self.chain(first);
        if state == IN_USE && chain.iter().any(|&block| self.entry(block).state() & 0xF0 == IN_USE)
        {
            return false;
        }
        for block in chain {
            let mut entry = self.entry(block);
            entry.0[0] = state | entry.0[0] & 0xF;
            self.set_entry(block, entry);
        }
        true
    }

    pub fn rename(&mut self, first: u16, name: &[u8]) {
        let mut entry = self.entry(first);
        entry.set_name(name);
        self.set_entry(first, entry);
    }
}
