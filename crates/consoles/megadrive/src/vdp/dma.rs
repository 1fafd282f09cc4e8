//! The VDP's three kinds of DMA, paced by its free memory slots.
//!
//! A transfer holds the 68000 off the bus, so it runs to its end at once. A fill or copy goes on
//! beside the 68000, and is caught up with the rest of the VDP.

use super::Vdp;
use super::memory::{DMA, VRAM_SIZE, VRAM_WRITE};
use super::ports::CODE_DMA;
use super::registers::DmaMode;
use crate::clock::{LINE, Master};

/// From the command to the first word read: the VDP has to win the bus.
const TRANSFER_START: Master = 88;
/// The VDP reads at most one word a slot.
const FETCH: Master = 16;

impl Vdp {
    /// The address of a transfer's first word, and how many words it wants.
    pub fn transfer_source(&self) -> (u32, usize) {
        let registers = &self.state.registers;
        (registers.dma_bank() | u32::from(registers.dma_source()) << 1, registers.dma_length())
    }

    /// Runs a transfer of these big-endian words, and returns the time at which it frees the bus.
    pub fn transfer(&mut self, now: Master, bytes: &[u8]) -> Master {
        // Nothing can see the busy flag meanwhile, and a fill that was under way is dropped.
        self.end_dma();
        // The bus is free once the last word is in the FIFO, which is when the fifth from last leaves.
        let (streamed, queued) = bytes.split_at(bytes.len().saturating_sub(8));
        let mut time = now + TRANSFER_START;
        if !streamed.is_empty() {
            time = self.stream(time.max(self.state.port.leaves[3]), streamed);
        }
        for &word in queued.as_chunks().0 {
            time = self.enqueue(time, u16::from_be_bytes(word), DMA);
            time += if streamed.is_empty() { FETCH } else { 0 };
        }
        self.state.registers.count_dma(bytes.len() / 2);
        time
    }

    /// Stores words a line's worth at a time, and returns the time of the last one's slot.
    fn stream(&mut self, mut time: Master, mut bytes: &[u8]) -> Master {
        let per_word = self.state.slots_per_word();
        let mut spare_slots = 0;
        loop {
            self.advance(time);
            let state = &self.state;
            let is_fetch_bound = per_word == 1 && state.is_blank(state.line);
            let slots = if is_fetch_bound {
                &state.timing().blank_fetching
            } else {
                state.slots(state.line)
            };
            let line_start = state.line_start;
            let used = if time > line_start { slots.passed(time - line_start) } else { 0 };
            let free = slots.count - used + spare_slots;
            let words = (free / per_word).min(bytes.len() / 2);
            let (stored, rest) = bytes.split_at(words * 2);
            self.store_words(stored);
            if rest.is_empty() {
                return line_start + slots.time(used + words * per_word - spare_slots - 1);
            }
            (bytes, spare_slots, time) = (rest, free % per_word, line_start + LINE);
        }
    }

    /// Uses the slots of the present line up to `now`.
    pub(super) fn run_fill_or_copy(&mut self, now: Master) {
        let copies = self.state.registers.dma_mode() == DmaMode::Copy;
        while let Some(time) = self.state.dma_time {
            // A copy reads in one slot and writes in the next.
            let next = self.state.slot_after(time, 1 + usize::from(copies));
            if next > now {
                return;
            }
            self.state.dma_time = Some(next);
            let earlier = self.accesses.len();
            self.fill_or_copy_once(copies);
            self.accesses[earlier..].iter_mut().for_each(|access| access.pc = self.state.dma_pc);
            if self.state.registers.dma_length() == 1 {
                self.end_dma();
            }
            self.state.registers.count_dma(1);
        }
    }

    /// Both address VRAM's bytes with the low bit turned over.
    fn fill_or_copy_once(&mut self, copies: bool) {
        let port = self.state.port;
        let byte = if copies {
            self.load(usize::from(self.state.registers.dma_source() ^ 1), DMA)
        } else if port.target() == VRAM_WRITE {
            [(port.words[3] >> 8) as u8]
        } else {
            // The other memories are filled from the FIFO entry that is next to be overwritten.
            return self.store_word(port.words[0], DMA);
        };
        self.store_vram((port.address as usize ^ 1) % VRAM_SIZE, byte, DMA);
        self.step_address(1);
    }

    fn end_dma(&mut self) {
        self.state.port.code &= !CODE_DMA;
        self.state.dma_time = None;
    }
}
