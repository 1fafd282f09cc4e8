//! The GPU channel's walk along a display list (psx-spx, "Linked List DMA").
//!
//! A console reads each packet as the GPU finishes the one before. An event for each would be slow, so
//! the walk goes in turns, each as long as all before it. A packet is therefore read early, but never
//! before about half of the time that a console takes to reach it.

use super::{ADDRESS_MASK, BEYOND_RAM, GPU};
use crate::board::Board;
use crate::device_log::Fetched;
use crate::memory::{Bank, RAM_BYTES, ram_offset};
use sameframe_machine::{NoticeKind, PAGE_SIZE, flag};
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

    fn visits_before_remembering(&self) -> usize {
        let next = (u64::from(self.packets) + 1).next_power_of_two();
        (next - 1 - u64::from(self.packets)) as usize
    }

    /// Visits neighbouring words, no more than [`Walk::visits_before_remembering`], unless one would show a loop.
    fn visit_all(&mut self, lowest: u32, count: u32) -> bool {
        let is_among = |packet: u32| packet.wrapping_sub(lowest) < 4 * count;
        let is_quiet = self.has_looped || !self.remembered.is_some_and(is_among);
        if is_quiet {
            self.packets += count;
        }
        is_quiet
    }
}

/// How many words from address `first` on, up to `limit`, each hold the address `STRIDE` bytes further.
#[inline(always)]
fn chain<const STRIDE: i32>(ram: &[u8], first: u32, limit: usize) -> usize {
    const GROUP: usize = 16;
    let address = |index: usize| first.wrapping_add_signed(STRIDE * index as i32);
    let words = ram.as_chunks::<4>().0;
    let is_linked = |index: usize| {
        u32::from_le_bytes(words[ram_offset(address(index)) / 4]) == address(index + 1)
    };
    let mut count = 0;
    // Without an early exit, the test of a group vectorises.
    while count + GROUP <= limit && is_linked(count) {
        let lowest = address(if STRIDE < 0 { count + GROUP - 1 } else { count });
        let Some(group) = words[ram_offset(lowest) / 4..].first_chunk::<GROUP>() else { break };
        let expected =
            (0..GROUP as u32).map(|index| (lowest + 4 * index).wrapping_add_signed(STRIDE));
        if group
            .iter()
            .zip(expected)
            .fold(0, |all, (&word, link)| all | u32::from_le_bytes(word) ^ link)
            != 0
        {
            break;
        }
        count += GROUP;
    }
    count + (count..limit).take_while(|&index| is_linked(index)).count()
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
            let limit = ((turn - cycles - 1) / CYCLES_PER_PACKET) as usize;
            let (passed, next) = self.pass_empty_entries(link, limit, &mut walk);
            (link, cycles) = (next, cycles + passed * CYCLES_PER_PACKET);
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
        let empty = chain::<-4>(self.ram.bytes(), start as u32, limit.min(start / 4));
        // With no watch of the user's, only the first page has any.
        if empty > 0 && (!self.watches.is_empty() || start < 4 * empty + PAGE_SIZE) {
            self.report_block_read(Bank::Ram, start + 4 - 4 * empty..start + 4);
        }
        empty
    }

    /// Does what a round of [`Board::send_list`] would for each of the next empty entries that are not
    /// skipped: those of a table that runs upwards, or that lies in a mirror of RAM. It stops before
    /// any that needs more than counting, and gives their number and the link after them.
    #[inline]
    fn pass_empty_entries(&self, link: u32, limit: usize, walk: &mut Walk) -> (u64, u32) {
        let (start, ram) = (ram_offset(link), self.ram.bytes());
        let stride = u32::from_le_bytes(self.ram.read(start & !3)).wrapping_sub(link) as i32;
        let limit = limit.min(walk.visits_before_remembering());
        let (count, lowest) = match stride {
            _ if !link.is_multiple_of(4) || start < PAGE_SIZE || !self.watches.is_empty() => (0, 0),
            4 => (chain::<4>(ram, link, limit.min((RAM_BYTES - start) / 4 - 1)), start),
            -4 if link as usize != start => {
                let count = chain::<-4>(ram, link, limit.min((start - PAGE_SIZE) / 4));
                (count, start + 4 - 4 * count)
            }
            _ => (0, 0),
        };
        if count == 0 || !walk.visit_all(lowest as u32, count as u32) {
            return (0, link);
        }
        (count as u64, link.wrapping_add_signed(stride * count as i32))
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
