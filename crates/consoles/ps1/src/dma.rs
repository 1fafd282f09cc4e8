//! The seven DMA channels (psx-spx, "DMA Channels").
//!
//! Blocks move as soon as the device can take or give them, and the channel then stays busy for as long
//! as the transfer would have taken. A display [`list`] is walked over time. Left out: priorities, the
//! interrupt after each slice, the CPU's waits for the bus during slices and lists, and the pauses of
//! chopping, which here only keeps the CPU from being held.

mod list;

use crate::board::Board;
use crate::device_log::Fetched;
use crate::interrupts::Irq;
use crate::memory::ram_offset;
use crate::scheduler::Event;
use sameframe_machine::{NoticeKind, Source};
use sameframe_ps1_devices::{MDEC_CYCLES_PER_WORD, NEVER};
use serde::{Deserialize, Serialize};

pub(crate) const CHANNELS: usize = 7;
const MDEC_IN: usize = 0;
const MDEC_OUT: usize = 1;
pub(crate) const GPU: usize = 2;
const CDROM: usize = 3;
const SPU: usize = 4;
const ORDERING_TABLE: usize = 6;

const NAMES: [&str; CHANNELS] =
    ["MDEC in", "MDEC out", "GPU", "CD-ROM", "SPU", "expansion port", "ordering table"];
const CYCLES_PER_WORD: [u64; CHANNELS] = [1, MDEC_CYCLES_PER_WORD, 1, 24, 16, 20, 1];

const FROM_RAM: u32 = 1 << 0;
const BACKWARDS: u32 = 1 << 1;
const CHOPPED: u32 = 1 << 8;
pub(crate) const BUSY: u32 = 1 << 24;
const TRIGGER: u32 = 1 << 28;

const BUS_ERROR: u32 = 1 << 15;
const MASTER_ENABLE: u32 = 1 << 23;
const FLAGS: u32 = 0x7F00_0000;

const ADDRESS_MASK: u32 = 0xFF_FFFF;
/// The bit of an address that puts it beyond RAM.
const BEYOND_RAM: u32 = 0x80_0000;
/// What the GPU's channel takes to start a slice: the console's log for ps1-tests' dma/chopping.
const CYCLES_PER_GPU_SLICE: u64 = 10;
/// A transfer goes on after this many words in a later event, so that no step takes the host long.
const WORDS_PER_TURN: u64 = 1 << 17;
/// Less than half a frame, so that no instruction spans two vertical blanks.
const MAX_STALL_CYCLES: u64 = 200_000;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Burst,
    Slices,
    List,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Channel {
    address: u32,
    blocks: u32,
    control: u32,
    has_started: bool,
    /// All the data has moved, and the channel is waiting out its time.
    has_moved: bool,
    /// The instruction that started it.
    started_by: u32,
}

impl Channel {
    fn mode(&self) -> Mode {
        [Mode::Burst, Mode::Slices, Mode::List, Mode::Slices][self.control as usize >> 9 & 3]
    }

    fn block_words(&self) -> usize {
        usize::from((self.blocks as u16).wrapping_sub(1)) + 1
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dma {
    channels: [Channel; CHANNELS],
    enables: u32,
    interrupts: u32,
    #[serde(default)]
    walk: list::Walk,
}

impl Default for Dma {
    fn default() -> Self {
        let mut channels = [Channel::default(); CHANNELS];
        channels[ORDERING_TABLE].control = BACKWARDS;
        Dma { channels, enables: 0x0765_4321, interrupts: 0, walk: Default::default() }
    }
}

impl Dma {
    pub fn read(&self, offset: u32) -> u32 {
        match (self.channels.get(offset as usize >> 4), offset & 0xC) {
            (Some(channel), 0) => channel.address,
            (Some(channel), 4) => channel.blocks,
            (Some(channel), _) => channel.control,
            (None, 0) => self.enables,
            (None, 4) => self.interrupts | u32::from(self.is_requesting()) << 31,
            (None, 8) => 0x7FFA_C68B,
            (None, _) => 0x00FF_FFF7,
        }
    }

    fn is_requesting(&self) -> bool {
        self.interrupts & BUS_ERROR != 0
            || self.interrupts & MASTER_ENABLE != 0 && self.interrupts & FLAGS != 0
    }
}

impl Board {
    /// `lanes` are the bits of `word` that the store meant; only the block register heeds them.
    pub fn write_dma(&mut self, offset: u32, word: u32, lanes: u32) {
        let (number, dma) = (offset as usize >> 4, &mut self.chips.dma);
        match (dma.channels.get_mut(number), offset & 0xC) {
            (Some(channel), 0) => channel.address = word & ADDRESS_MASK,
            (Some(channel), 4) => channel.blocks = channel.blocks & !lanes | word & lanes,
            (Some(channel), _) => {
                let is_fixed = number == ORDERING_TABLE;
                channel.control =
                    if is_fixed { word & 0x5100_0000 | BACKWARDS } else { word & 0x7177_0703 };
                if word & BUSY == 0 {
                    channel.has_started = false;
                    self.schedule(Event::Dma(number), NEVER);
                }
                self.start_dma(number);
            }
            (None, 0) => {
                dma.enables = word;
                (0..CHANNELS).for_each(|number| self.start_dma(number));
            }
            (None, 4) => {
                let flags = dma.interrupts & FLAGS & !word;
                self.set_dma_interrupts(word & 0xFF_803F | flags);
            }
            (None, _) => {}
        }
    }

    fn set_dma_interrupts(&mut self, value: u32) {
        let was_requesting = self.chips.dma.is_requesting();
        self.chips.dma.interrupts = value;
        if self.chips.dma.is_requesting() && !was_requesting {
            self.raise(Irq::Dma);
        }
    }

    fn flag_bus_error(&mut self) {
        self.set_dma_interrupts(self.chips.dma.interrupts | BUS_ERROR);
    }

    fn start_dma(&mut self, number: usize) {
        let is_enabled = self.chips.dma.enables >> (4 * number + 3) & 1 != 0;
        let channel = &mut self.chips.dma.channels[number];
        // The ordering table has no device to ask for data, so only the trigger starts it.
        let needed = if number == ORDERING_TABLE { BUSY | TRIGGER } else { BUSY };
        if is_enabled && channel.control & needed == needed && !channel.has_started {
            (channel.has_started, channel.has_moved, channel.started_by) = (true, false, self.pc);
            channel.control &= !TRIGGER;
            let holds_cpu = channel.mode() == Mode::Burst && channel.control & CHOPPED == 0;
            if number == GPU {
                self.chips.dma.walk = list::Walk::starting(self.clock);
            }
            let cycles = self.take_dma_turn(number);
            if holds_cpu {
                self.clock += cycles.min(MAX_STALL_CYCLES);
            }
            self.feed_mdec();
        }
    }

    /// The channel's event: its time is up, or it may move more.
    pub fn continue_dma(&mut self, number: usize) {
        let channel = &mut self.chips.dma.channels[number];
        if !channel.has_moved {
            self.take_dma_turn(number);
            return self.feed_mdec();
        }
        channel.control &= !BUSY;
        channel.has_started = false;
        let (interrupts, wanted) = (self.chips.dma.interrupts, MASTER_ENABLE | 1 << (16 + number));
        if interrupts & wanted == wanted {
            self.set_dma_interrupts(interrupts | 1 << (24 + number));
        }
    }

    /// Wakes the MDEC's channels if they were waiting and it is ready for them.
    pub fn feed_mdec(&mut self) {
        for number in [MDEC_IN, MDEC_OUT] {
            let is_waiting = !self.chips.schedule.is_pending(Event::Dma(number));
            if self.chips.dma.channels[number].has_started
                && is_waiting
                && self.is_device_ready(number)
            {
                self.schedule(Event::Dma(number), self.clock + 1);
            }
        }
    }

    fn is_device_ready(&mut self, number: usize) -> bool {
        match number {
            MDEC_IN => self.mdec.wants_input(),
            // A macroblock is at least 8 words, and a larger block waits for no more than the largest.
            MDEC_OUT => {
                self.mdec.output_words() >= self.chips.dma.channels[number].block_words().min(192)
            }
            _ => true,
        }
    }

    /// Moves what can move now, plans the channel's next event, and returns the cycles taken.
    fn take_dma_turn(&mut self, number: usize) -> u64 {
        let blamed = (self.pc, self.source);
        (self.pc, self.source) =
            (self.chips.dma.channels[number].started_by, Source::Dma(NAMES[number]));
        let is_list = number == GPU && self.chips.dma.channels[GPU].mode() == Mode::List;
        let cycles = if is_list { self.send_list() } else { self.move_blocks(number) };
        (self.pc, self.source) = blamed;

        let mut end = self.clock + cycles;
        match number {
            GPU => {
                end = end.max(self.gpu.busy_until());
                self.poll_gpu();
            }
            CDROM => self.poll_cdrom(),
            SPU => self.poll_spu(),
            _ => {}
        }
        if cycles > 0 {
            self.schedule(Event::Dma(number), end);
        }
        cycles
    }

    /// Returns the cycles taken.
    fn move_blocks(&mut self, number: usize) -> u64 {
        let (mut words, mut blocks) = (0, 0);
        while !self.chips.dma.channels[number].has_moved
            && words < WORDS_PER_TURN
            && self.is_device_ready(number)
        {
            words += self.move_block(number);
            blocks += 1;
        }
        let gpu_waits = match (number, self.chips.dma.channels[number].control & FROM_RAM != 0) {
            (GPU, true) => blocks * CYCLES_PER_GPU_SLICE,
            // The console's log for ps1-tests' gpu/bandwidth.
            (GPU, false) => blocks * CYCLES_PER_GPU_SLICE + words / 2,
            _ => 0,
        };
        // DRAM takes an extra cycle for every 16 words.
        words * CYCLES_PER_WORD[number] + words / 16 + gpu_waits
    }

    fn move_block(&mut self, number: usize) -> u64 {
        let channel = self.chips.dma.channels[number];
        let (words, backwards) = (channel.block_words(), channel.control & BACKWARDS != 0);
        let (start, length) = (channel.address & !3, 4 * words as u32);
        let lowest = if backwards { start.wrapping_sub(length - 4) } else { start };
        if channel.address & BEYOND_RAM != 0 {
            self.flag_bus_error();
        }
        // RAM repeats, so the block fits from its first mirror on and neither copy can fail.
        let lowest = ram_offset(lowest) as u32;

        let (mut small, mut large) = ([0; 128], Vec::new());
        let block = small.get_mut(..4 * words).unwrap_or_else(|| {
            large.resize(4 * words, 0);
            &mut large
        });
        let order = |block: &mut [u8]| {
            if backwards {
                block.as_chunks_mut::<4>().0.reverse();
            }
        };
        if channel.control & FROM_RAM != 0 {
            let _ = self.read_block(lowest, block);
            order(block);
            self.give_to_device(number, block);
            let end = lowest as usize + block.len();
            self.log_gpu((!backwards).then_some(Fetched { header: None, end }));
        } else {
            self.take_from_device(number, start, block);
            order(block);
            let _ = self.write_block(lowest, block);
        }

        let channel = &mut self.chips.dma.channels[number];
        if channel.mode() == Mode::Burst {
            channel.has_moved = true;
        } else {
            let next = if backwards { start.wrapping_sub(length) } else { start + length };
            (channel.address, channel.blocks) =
                (next & ADDRESS_MASK, channel.blocks.wrapping_sub(1 << 16));
            channel.has_moved = channel.blocks >> 16 == 0;
        }
        words as u64
    }

    fn give_to_device(&mut self, number: usize, block: &[u8]) {
        match number {
            MDEC_IN => self.mdec.write_command_bytes(block),
            GPU => self.gpu.write_gp0_bytes(self.clock, block),
            SPU => self.spu.write_dma(self.clock, block),
            _ => self.note_idle_transfer(number),
        }
    }

    fn take_from_device(&mut self, number: usize, start: u32, block: &mut [u8]) {
        match number {
            MDEC_OUT => self.mdec.read_dma(block),
            GPU => {
                block.as_chunks_mut().0.fill_with(|| self.gpu.read_data(self.clock).to_le_bytes())
            }
            CDROM => self.cdrom.read_dma(self.clock, block),
            SPU => self.spu.read_dma(self.clock, block),
            ORDERING_TABLE => {
                let links = block.as_chunks_mut().0;
                for (link, below) in links.iter_mut().zip(1..) {
                    *link = (start.wrapping_sub(4 * below) & ADDRESS_MASK).to_le_bytes();
                }
                links[links.len() - 1] = ADDRESS_MASK.to_le_bytes();
            }
            _ => self.note_idle_transfer(number),
        }
    }

    fn note_idle_transfer(&mut self, number: usize) {
        let message =
            || format!("DMA {number} ({}) has no device for this direction", NAMES[number]);
        self.note(NoticeKind::NotModelled, crate::io::DMA + 16 * number as u32, message);
    }
}
