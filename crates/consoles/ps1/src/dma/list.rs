//! The GPU channel's walk along a display list (psx-spx, "Linked List DMA").
//!
//! A console reads each packet as the GPU finishes the one before. An event for each would be slow, so
//! the walk goes in turns, each as long as all before it. A packet is therefore read early, but never
//! before about half of the time that a console takes to reach it.

use super::{ADDRESS_MASK, BEYOND_RAM, GPU};
use crate::board::Board;
use crate::device_log::Fetched;
use crate::memory::{Bank, RAM_BYTES, ram_offset};
use sameframe_machine::{NoticeKind, flag};
use serde::{Deserialize, Serialize};

const MIN_TURN_CYCLES: u64 = 1 << 10;
const MAX_TURN_CYCLES: u64 = 1 << 18;
/// For a header and the jump to the next. An estimate, from what it takes to start a slice.
const CYCLES_PER_PACKET: u64 = 8;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Walk {
    started: u64,
    /// Brent's method: remember the packet at each power of two, and see whether it comes again.
    packets: u32,
    remembered: Option<u32>,
    has_looped: bool,
}

impl Walk {
    pub fn starting(now: u64) -> Self {
        Walk { started: now, ..Walk::default() }
    }

    /// Says whether this packet is the first to show a loop.
    fn visit(&mut self, packet: u32) -> bool {
        let is_news =
            self.remembered == Some(packet) && !std::mem::replace(&mut self.has_looped, true);
        self.packets = self.packets.wrapping_add(1);
        if self.packets.is_power_of_two() {
            self.remembered = Some(packet);
        }
        is_news
    }
}

impl Board {
    /// Takes one turn, and returns the channel's own cycles for it.
    pub(super) fn send_list(&mut self) -> u64 {
        let mut walk = self.chips.dma.walk;
        let turn = self.clock.saturating_sub(walk.started).clamp(MIN_TURN_CYCLES, MAX_TURN_CYCLES);
        let (mut link, mut cycles) = (self.chips.dma.channels[GPU].address, 0);
        loop {
            let start = ram_offset(link) & !3;
            let empty =
                self.skip_empty_entries(start, ((turn - cycles) / CYCLES_PER_PACKET) as usize);
            let start = start - 4 * empty;
            if walk.visit(start as u32) {
                self.note_loop(start);
            }
            let header = self.send_packet(start);
            link = header & ADDRESS_MASK;
            if start == 0 && link < 4 {
                self.note_null_link();
                link = ADDRESS_MASK;
            }
            cycles += (empty as u64 + 1) * CYCLES_PER_PACKET + u64::from(header >> 24);
            if link & BEYOND_RAM != 0
                || cycles >= turn
                || self.gpu.busy_until() >= self.clock + turn
            {
                break;
            }
        }
        self.chips.dma.walk = walk;
        let channel = &mut self.chips.dma.channels[GPU];
        (channel.address, channel.has_moved) = (link, link & BEYOND_RAM != 0);
        if channel.has_moved && link != ADDRESS_MASK {
            self.flag_bus_error();
        }
        cycles
    }

    /// Returns the packet's header.
    #[inline]
    fn send_packet(&mut self, start: usize) -> u32 {
        let header = u32::from_le_bytes(self.ram.read(start));
        let end = (start + 4 + 4 * (header as usize >> 24)).min(RAM_BYTES);
        if (self.ram.page_flags(start) | self.ram.page_flags(end - 1)) & flag::READ_WATCHED != 0 {
            self.report_block_read(Bank::Ram, start..end);
        }
        if end > start + 4 {
            self.gpu.write_gp0_bytes(self.clock, &self.ram.bytes()[start + 4..end]);
            self.log_gpu(Some(Fetched { header: Some(start), end }));
        }
        header
    }

    /// How many words from `start` downwards, up to `limit`, only link to the word below, as most of an
    /// ordering table does.
    fn skip_empty_entries(&mut self, start: usize, limit: usize) -> usize {
        let entries = self.ram.bytes()[..start + 4].as_chunks().0.iter().enumerate().skip(1).rev();
        let empty = entries
            .take(limit)
            .take_while(|&(index, &word)| u32::from_le_bytes(word) as usize == 4 * (index - 1))
            .count();
        if empty > 0 {
            self.report_block_read(Bank::Ram, start + 4 - 4 * empty..start + 4);
        }
        empty
    }

    /// The kernel's word at address 0 links to itself, so a console stays busy there. Other emulators go on, and
    /// so there is homebrew that draws an ordering table before it has cleared it.
    #[cold]
    fn note_null_link(&mut self) {
        self.note(NoticeKind::NotModelled, 0, || {
            "the GPU's display list links to address 0; it is ended there, where a console's would loop".into()
        });
    }

    #[cold]
    fn note_loop(&mut self, packet: usize) {
        let message = || {
            format!("the GPU's display list loops at {packet:#x}, so its DMA channel stays busy")
        };
        self.note(NoticeKind::NotModelled, packet as u32, message);
    }
}
