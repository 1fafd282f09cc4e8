//! The VDP's control and data ports, and the four-word FIFO behind them.
//!
//! A word is stored as it enters the FIFO; the FIFO keeps the time at which a console would have
//! stored it, which is what holds up the 68000 and shows in the status. The quirks of reads and
//! half-written commands are those that Nemesis's VDP port test shows.

use sameframe_machine::Source;
use serde::{Deserialize, Serialize};

use super::memory::*;
use super::registers::DmaMode;
use super::timing::Slots;
use super::{State, Vdp};
use crate::clock::{LINE, Master};
use crate::watches::RUNNING_PC;

/// The bit of the code register that asks for DMA.
pub(super) const CODE_DMA: u8 = 0x20;
/// The status bits that change from line to line: horizontal blank, collision and overflow.
pub(crate) const RESTLESS_STATUS: u16 = 0x64;
/// A word cannot leave the FIFO sooner than about three slots after it entered.
const FIFO_LATENCY: Master = 48;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Port {
    pub code: u8,
    pub address: u32,
    /// The first word of a command has been written.
    awaits_second_word: bool,
    /// The last four words written, oldest first, and when each leaves the FIFO.
    pub words: [u16; 4],
    pub leaves: [Master; 4],
}

/// What the board must do after a write to the control port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControlEffect {
    None,
    /// The interrupt lines, or the time of the next event, may have changed.
    Reschedule,
    /// The VDP wants words from the 68000's memory.
    Transfer,
}

impl Port {
    pub fn is_valid(&self, now: Master) -> bool {
        self.address < 0x2_0000 && self.leaves.iter().all(|&time| time < now + 10_000 * LINE)
    }

    #[inline]
    pub fn target(&self) -> u8 {
        self.code & 0x0F
    }

    #[inline]
    pub fn push(&mut self, word: u16, leaves: Master) {
        self.words = [self.words[1], self.words[2], self.words[3], word];
        self.leaves = [self.leaves[1], self.leaves[2], self.leaves[3], leaves];
    }
}

impl State {
    #[inline]
    pub(super) fn slots(&self, line: u16) -> &'static Slots {
        if self.is_blank(line) { &self.timing().blank } else { &self.timing().drawing }
    }

    /// VRAM is a byte wide, so a word takes two slots.
    #[inline]
    pub(super) fn slots_per_word(&self) -> usize {
        1 + usize::from(self.port.target() == VRAM_WRITE && !self.registers.vram_128k())
    }

    /// The time of the `count`th free slot after `time`.
    #[inline]
    pub(super) fn slot_after(&self, time: Master, count: usize) -> Master {
        let (line, offset) = self.beam(time);
        let slots = self.slots(line);
        let index = slots.passed(offset) + count - 1;
        match index.checked_sub(slots.count) {
            None => time - offset + slots.time(index),
            Some(index) => time - offset + LINE + self.slots((line + 1) % self.lines()).time(index),
        }
    }

    /// Whether the game has the display on in the Master System's mode.
    pub fn shows_mode_4(&self) -> bool {
        self.registers.display() && !self.registers.mode_5()
    }
}

impl Vdp {
    /// The low ten bits of the status, and the time until which reading again would give the same.
    pub fn read_status(&mut self, now: Master) -> (u16, Master) {
        self.advance(now);
        let state = &mut self.state;
        let offset = now.saturating_sub(state.line_start);
        let hblank = &state.timing().hblank;
        let dma_busy = state.port.code & CODE_DMA != 0;
        let bits = [
            state.port.leaves[3] <= now,
            state.port.leaves[0] > now,
            state.vertical_pending,
            state.sprite_overflow,
            state.sprite_collision,
            state.odd_field,
            state.is_blank(state.line),
            hblank.contains(&offset),
            dma_busy,
            state.pal,
        ];
        let is_steady = bits[0] && !(state.sprite_overflow || state.sprite_collision || dma_busy);
        let next_edge =
            [hblank.start, hblank.end].into_iter().find(|&edge| edge > offset).unwrap_or(LINE);
        (state.sprite_overflow, state.sprite_collision, state.port.awaits_second_word) =
            (false, false, false);
        (
            bits.into_iter().fold(0, |status, bit| status << 1 | u16::from(bit)),
            if is_steady { state.line_start + next_edge } else { 0 },
        )
    }

    /// The register that this word would set, if it were written to the control port now.
    #[inline]
    pub fn register_written_by(&self, word: u16) -> Option<u8> {
        (word >> 14 == 2 && !self.state.port.awaits_second_word).then_some((word >> 8) as u8 & 0x1F)
    }

    pub fn write_control(&mut self, now: Master, word: u16) -> ControlEffect {
        self.advance(now);
        let register = self.register_written_by(word);
        let port = &mut self.state.port;
        if std::mem::take(&mut port.awaits_second_word) {
            return self.finish_command(now, word);
        }
        port.code = port.code & 0x3C | (word >> 14) as u8;
        if let Some(register) = register {
            return self.write_register(now, register.into(), word as u8);
        }
        port.address = port.address & 0x1_C000 | u32::from(word & 0x3FFF);
        port.awaits_second_word = true;
        ControlEffect::None
    }

    fn finish_command(&mut self, now: Master, word: u16) -> ControlEffect {
        let state = &mut self.state;
        let kept = if state.registers.dma_enabled() { 0x03 } else { 0x03 | CODE_DMA };
        state.port.code = state.port.code & kept | (word >> 2) as u8 & 0x3F & !kept;
        state.port.address = state.port.address & 0x3FFF | u32::from(word & 7) << 14;
        match state.registers.dma_mode() {
            _ if state.port.code & CODE_DMA == 0 => state.dma_time = None,
            DmaMode::Transfer => return ControlEffect::Transfer,
            DmaMode::Copy => {
                (state.dma_time, state.dma_pc) = (Some(now.max(state.port.leaves[3])), RUNNING_PC)
            }
            DmaMode::Fill => {}
        }
        ControlEffect::None
    }

    fn write_register(&mut self, now: Master, number: usize, value: u8) -> ControlEffect {
        let state = &mut self.state;
        if number >= if state.registers.mode_5() { 24 } else { 11 }
            || state.registers.0[number] == value
        {
            return ControlEffect::None;
        }
        if number == 0 && !state.registers.latches_counter() {
            state.latched_counter = state.running_counter(now);
        }
        state.registers.0[number] = value;
        if matches!(number, 0 | 7) {
            self.screen.invalidate_palette();
        }
        if matches!(number, 0 | 1 | 12) { ControlEffect::Reschedule } else { ControlEffect::None }
    }

    /// Returns the time at which the FIFO had room for the word.
    #[inline]
    pub fn write_data(&mut self, now: Master, word: u16) -> Master {
        self.state.port.awaits_second_word = false;
        let entered = self.enqueue(now, word, Source::Cpu);
        let state = &mut self.state;
        if state.port.code & CODE_DMA != 0
            && (state.dma_time.is_some() || state.registers.dma_mode() == DmaMode::Fill)
        {
            (state.dma_time, state.dma_pc) = (Some(state.port.leaves[3]), RUNNING_PC);
        }
        entered
    }

    #[inline]
    pub(super) fn enqueue(&mut self, now: Master, word: u16, source: Source) -> Master {
        let entered = now.max(self.state.port.leaves[0]);
        self.advance(entered);
        let state = &mut self.state;
        let leaves = state
            .slot_after(state.port.leaves[3].max(entered + FIFO_LATENCY), state.slots_per_word());
        state.port.push(word, leaves);
        self.store_word(word, source);
        entered
    }

    /// The word, and the time at which it is ready. `None` if no read was set up, which hangs a console.
    pub fn read_data(&mut self, now: Master) -> Option<(u16, Master)> {
        self.advance(now);
        self.state.port.awaits_second_word = false;
        let at = self.state.port.address as usize;
        let (offset, bits) = match self.state.port.target() {
            VRAM_READ => (at & 0xFFFE, 0xFFFF),
            VRAM_READ_BYTE => (at & 0xFFFE, 0x00FF),
            CRAM_READ => (CRAM + (at & 0x7E), CRAM_BITS),
            // Past the end, a console gives the last entry that it fetched for drawing; the first stands in for it.
            VSRAM_READ => (VSRAM + if at & 0x7E < VSRAM_SIZE { at & 0x7E } else { 0 }, VSRAM_BITS),
            _ => return None,
        };
        let mut value = u16::from_be_bytes(self.load(offset, Source::Cpu));
        if self.state.port.target() == VRAM_READ_BYTE && at & 1 == 1 {
            value >>= 8;
        }
        self.step_address(1);
        let ready = self.state.slot_after(now.max(self.state.port.leaves[3]), 1);
        // The bits that a memory lacks come from the FIFO entry that is next to be overwritten.
        Some((value & bits | self.state.port.words[0] & !bits, ready))
    }
}
