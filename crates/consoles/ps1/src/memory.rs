//! The memory map, and the watches on it (psx-spx, "Memory Map").
//!
//! The 2 MiB of RAM always repeat over 8 MiB, as the BIOS leaves them: the RAM_SIZE port holds its
//! value and does nothing.

use crate::board::Board;
use sameframe_machine::{Access, AccessKind, NoticeKind, Ram, Region, RegionKind, Unmapped, Watch};
use sameframe_mips::r3000::{cache, timing};
use std::ops::Range;

pub(crate) const RAM_BYTES: usize = 2 << 20;
pub(crate) const SCRATCHPAD_BYTES: usize = 1 << 10;
pub(crate) const KERNEL_BYTES: u32 = 64 << 10;
pub(crate) const ROM_BYTES: usize = 512 << 10;

/// The replacement BIOS refuses to run the start of RAM, so that a call through a null pointer stops
/// there and then. A console would run a broken copy of the exception vector and crash later.
pub(crate) const NULL_CODE_BYTES: usize = 0x10;

/// The low addresses where the kernel keeps nothing that a program could mean to read.
const NULL_READS: [Range<usize>; 4] = [0..0x60, 0x6C..0x80, 0x90..0x100, 0x158..0x180];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    Ram,
    Scratchpad,
    Rom,
}

impl Bank {
    pub const ALL: [Bank; 3] = [Bank::Ram, Bank::Scratchpad, Bank::Rom];

    pub fn region(self) -> Region {
        let (name, start, length, kind) = match self {
            Bank::Ram => ("ram", 0x8000_0000, RAM_BYTES, RegionKind::Ram),
            Bank::Scratchpad => ("scratchpad", 0x1F80_0000, SCRATCHPAD_BYTES, RegionKind::Ram),
            Bank::Rom => ("bios", 0xBFC0_0000, ROM_BYTES, RegionKind::Rom),
        };
        Region { name, start, length: length as u32, kind }
    }

    fn address(self, offset: usize) -> u32 {
        self.region().start + offset as u32
    }
}

#[inline(always)]
pub(crate) fn is_ram(address: u32) -> bool {
    address & 0x7F80_0000 == 0 || address & 0xFF80_0000 == 0xA000_0000
}

#[inline(always)]
pub(crate) fn ram_offset(address: u32) -> usize {
    address as usize & (RAM_BYTES - 1)
}

/// Whether an address is in RAM and beyond the kernel's part of it.
pub(crate) fn is_in_program(address: u32) -> bool {
    is_ram(address) && ram_offset(address) >= KERNEL_BYTES as usize
}

/// The address on the bus. KSEG2, and KUSEG above 512 MiB, are not translated.
#[inline]
pub(crate) fn physical(address: u32) -> u32 {
    if matches!(address >> 29, 4 | 5) { address & 0x1FFF_FFFF } else { address }
}

#[inline]
pub(crate) fn locate(address: u32) -> Option<(Bank, usize)> {
    match physical(address) as usize {
        0..0x80_0000 => Some((Bank::Ram, ram_offset(address))),
        at @ 0x1F80_0000..0x1F80_0400 => Some((Bank::Scratchpad, at - 0x1F80_0000)),
        at @ 0x1FC0_0000..0x1FC8_0000 => Some((Bank::Rom, at - 0x1FC0_0000)),
        _ => None,
    }
}

/// The least that a read adds to its instruction.
#[inline(always)]
pub(crate) fn wait_states(address: u32, size: u32) -> u32 {
    match locate(address) {
        Some((Bank::Ram, _)) => timing::RAM_WAIT,
        Some((Bank::Scratchpad, _)) => 0,
        Some((Bank::Rom, _)) => timing::ROM_WAIT_PER_BYTE * size,
        None => crate::io::wait_states(physical(address), size),
    }
}

pub(crate) fn canonical(address: u32) -> u32 {
    locate(address).map_or(physical(address), |(bank, offset)| bank.address(offset))
}

/// Cuts a span into the pieces that lie in one bank each. An unmapped byte ends it.
fn pieces(
    mut address: u32,
    mut length: usize,
) -> impl Iterator<Item = Result<(Bank, Range<usize>), Unmapped>> {
    std::iter::from_fn(move || {
        let wanted = std::mem::take(&mut length);
        (wanted > 0).then(|| {
            let (bank, offset) = locate(address).ok_or(Unmapped(address))?;
            let taken = wanted.min(bank.region().length as usize - offset);
            (address, length) = (address.wrapping_add(taken as u32), wanted - taken);
            Ok((bank, offset..offset + taken))
        })
    })
}

/// The user's read watches on RAM. [`Ram`]'s marks cannot tell them from those that catch null reads.
#[derive(Default)]
pub(crate) struct Watches(Vec<Range<usize>>);

impl Watches {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

impl Board {
    #[inline]
    pub fn bank(&self, bank: Bank) -> &Ram {
        match bank {
            Bank::Ram => &self.ram,
            Bank::Scratchpad => &self.scratchpad,
            Bank::Rom => &self.rom,
        }
    }

    #[inline]
    pub fn bank_mut(&mut self, bank: Bank) -> &mut Ram {
        match bank {
            Bank::Ram => &mut self.ram,
            Bank::Scratchpad => &mut self.scratchpad,
            Bank::Rom => &mut self.rom,
        }
    }

    /// Reads `N` bytes within one word, as the guest does.
    #[inline(always)]
    pub fn read<const N: usize>(&mut self, address: u32) -> Option<u32> {
        if is_ram(address) {
            return Some(self.read_bank::<N>(Bank::Ram, ram_offset(address)));
        }
        self.read_outside_ram::<N>(address)
    }

    #[inline(never)]
    fn read_outside_ram<const N: usize>(&mut self, address: u32) -> Option<u32> {
        match locate(address) {
            Some((bank, offset)) => Some(self.read_bank::<N>(bank, offset)),
            None => {
                let word =
                    self.on_device_clock(|board| board.read_port(physical(address), N as u32));
                Some(word? & u32::MAX >> (32 - 8 * N))
            }
        }
    }

    #[inline(always)]
    fn read_bank<const N: usize>(&mut self, bank: Bank, offset: usize) -> u32 {
        if self.bank(bank).is_watched::<N>(AccessKind::Read, offset) {
            self.report_read(bank, offset..offset + N);
        }
        let mut word = [0; 4];
        word[..N].copy_from_slice(&self.bank(bank).read::<N>(offset));
        u32::from_le_bytes(word)
    }

    /// Copies the word of a cached load into the scratchpad, as that does when it is set up as a data cache.
    #[cold]
    pub fn fill_scratchpad(&mut self, address: u32) {
        if cache::is_cached(address) {
            let offset = (address as usize % SCRATCHPAD_BYTES) & !3;
            self.write_bank::<4>(Bank::Scratchpad, offset, self.peek_word(address));
        }
    }

    /// Writes the low `N` bytes of `value` within one word, as the guest does.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, address: u32, value: u32) -> Option<()> {
        if is_ram(address) {
            self.write_bank::<N>(Bank::Ram, ram_offset(address), value);
            return Some(());
        }
        self.write_outside_ram::<N>(address, value)
    }

    #[inline(never)]
    fn write_outside_ram<const N: usize>(&mut self, address: u32, value: u32) -> Option<()> {
        match locate(address) {
            Some((Bank::Rom, _)) => {}
            Some((bank, offset)) => self.write_bank::<N>(bank, offset, value),
            None => {
                self.on_device_clock(|board| board.write_port(physical(address), N as u32, value))?
            }
        }
        Some(())
    }

    #[inline(always)]
    fn write_bank<const N: usize>(&mut self, bank: Bank, offset: usize, value: u32) {
        let new: [u8; N] = std::array::from_fn(|byte| value.to_le_bytes()[byte]);
        if let Some(old) = self.bank_mut(bank).write(offset, new) {
            self.report(AccessKind::Write, bank.address(offset), &old, &new);
        }
    }

    /// Reports the watched words of a range that DMA or the BIOS is about to read.
    #[inline]
    pub fn report_block_read(&mut self, bank: Bank, range: Range<usize>) {
        if self.bank(bank).is_range_watched(AccessKind::Read, range.clone()) {
            for word in words(range) {
                if self.bank(bank).is_range_watched(AccessKind::Read, word.clone()) {
                    self.report_read(bank, word);
                }
            }
        }
    }

    /// Reads a span for DMA or the BIOS.
    pub fn read_block(&mut self, address: u32, out: &mut [u8]) -> Result<(), Unmapped> {
        self.peek(address, out)?;
        for (bank, range) in pieces(address, out.len()).flatten() {
            self.report_block_read(bank, range);
        }
        Ok(())
    }

    /// Writes a span for DMA or the BIOS.
    pub fn write_block(&mut self, address: u32, mut bytes: &[u8]) -> Result<(), Unmapped> {
        for piece in pieces(address, bytes.len()) {
            let (bank, range) = piece?;
            let (new, rest) = bytes.split_at(range.len());
            bytes = rest;
            if bank == Bank::Rom {
                continue;
            }
            if self.bank(bank).is_range_watched(AccessKind::Write, range.clone()) {
                self.report_block_write(bank, range.clone(), new);
            }
            self.bank_mut(bank).unwatched_mut(range).copy_from_slice(new);
        }
        Ok(())
    }

    #[cold]
    fn report_block_write(&mut self, bank: Bank, range: Range<usize>, new: &[u8]) {
        for word in words(range.clone()) {
            if self.bank(bank).is_range_watched(AccessKind::Write, word.clone()) {
                let old = self.bank(bank).bytes()[word.clone()].to_vec();
                let new = &new[word.start - range.start..][..word.len()];
                self.report(AccessKind::Write, bank.address(word.start), &old, new);
            }
        }
    }

    #[cold]
    fn report_read(&mut self, bank: Bank, range: Range<usize>) {
        if bank == Bank::Ram && NULL_READS.iter().any(|null| overlap(null, &range)) {
            // A real BIOS reads these addresses for its own ends.
            if is_in_program(self.pc) {
                let address = range.start as u32;
                self.note(NoticeKind::NullRead, address, || {
                    format!("read of {address:#x} through a null pointer")
                });
            }
            if !self.watches.0.iter().any(|watch| overlap(watch, &range)) {
                return;
            }
        }
        let value = self.bank(bank).bytes()[range.clone()].to_vec();
        self.report(AccessKind::Read, bank.address(range.start), &value, &value);
    }

    #[inline(always)]
    fn report(&mut self, kind: AccessKind, address: u32, old: &[u8], new: &[u8]) {
        let (width, old, new) = (new.len() as u8, number(old).into(), number(new).into());
        self.accesses.push(Access {
            kind,
            address,
            width,
            old,
            new,
            pc: self.pc,
            source: self.source,
        });
        self.deadline = 0;
    }

    pub fn set_watches(&mut self, watches: &[Watch]) {
        Bank::ALL.into_iter().for_each(|bank| self.bank_mut(bank).clear_watches());
        NULL_READS.into_iter().for_each(|range| self.ram.watch(AccessKind::Read, range));
        self.watches.0.clear();
        for watch in watches {
            for (bank, range) in pieces(watch.start, watch.length as usize).flatten() {
                if (bank, watch.kind) == (Bank::Ram, AccessKind::Read) {
                    self.watches.0.push(range.clone());
                }
                self.bank_mut(bank).watch(watch.kind, range);
            }
        }
    }

    pub fn peek(&self, address: u32, mut out: &mut [u8]) -> Result<(), Unmapped> {
        for piece in pieces(address, out.len()) {
            let (bank, range) = piece?;
            let (head, rest) = out.split_at_mut(range.len());
            head.copy_from_slice(&self.bank(bank).bytes()[range]);
            out = rest;
        }
        Ok(())
    }

    /// The word at `address` with no side effect, or zero where there is no memory.
    pub fn peek_word(&self, address: u32) -> u32 {
        locate(address)
            .map_or(0, |(bank, offset)| u32::from_le_bytes(self.bank(bank).read(offset & !3)))
    }

    /// Writes all of the bytes or none, ROM and the instruction cache included, unseen by watches.
    pub fn poke(&mut self, address: u32, mut bytes: &[u8]) -> Result<(), Unmapped> {
        pieces(address, bytes.len()).try_for_each(|piece| piece.map(drop))?;
        for (bank, range) in pieces(address, bytes.len()).flatten() {
            let (head, rest) = bytes.split_at(range.len());
            self.bank_mut(bank).unwatched_mut(range.clone()).copy_from_slice(head);
            if bank == Bank::Ram {
                self.cache.refresh(self.ram.bytes(), range);
            }
            bytes = rest;
        }
        Ok(())
    }
}

/// Cuts a range at word boundaries.
fn words(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    (range.start & !3..range.end)
        .step_by(4)
        .map(move |word| word.max(range.start)..(word + 4).min(range.end))
}
