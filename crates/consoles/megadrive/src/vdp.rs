//! The video display processor in mode 5: the beam, its counters and its interrupts.
//!
//! Written from Sega's manual, Charles MacDonald's and Kabuto's notes, and Nemesis's measurements.
//! The VDP does nothing until it is told the time. What a game can observe always runs; pixels are
//! made only while drawing is on. Mode 4, the debug register and the borders are left out.

mod dma;
mod memory;
mod pixel;
mod planes;
mod ports;
mod registers;
mod screen;
mod sprites;
mod timing;

use sameframe_machine::{Access, Address, Ram};
use serde::{Deserialize, Serialize};

use crate::clock::{LINE, Master};
pub(crate) use memory::{MEMORIES, VISIBLE_LENGTH, WINDOW};
pub(crate) use ports::{ControlEffect, RESTLESS_STATUS};
use registers::Registers;
use screen::Screen;
use sprites::SpriteIndex;
use timing::{LINE_TIMING, LineTiming};

/// The line that a console is on when the 68000 starts, for NTSC and PAL (Eke's measurement).
const FIRST_LINE: [u16; 2] = [159, 132];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    registers: Registers,
    pal: bool,

    line: u16,
    line_start: Master,
    /// Lines in the picture, and the interlace mode, as they were when the frame began.
    height: u16,
    interlace: u8,
    odd_field: bool,
    /// Vertical blanks begun.
    pub vblanks: u64,
    latched_counter: u16,

    lines_to_interrupt: u8,
    horizontal_pending: bool,
    vertical_pending: bool,
    /// The vertical interrupt of this blank is still to come.
    pub vertical_due: bool,
    /// When the last vertical interrupt was raised. The Z80's comes with it.
    pub last_vertical: Option<Master>,

    sprite_overflow: bool,
    sprite_collision: bool,
    /// The line before used up its sprite pixels, which arms masking on this one.
    sprites_ran_out: bool,

    port: ports::Port,
    /// The fill or copy in progress has used every slot up to this time.
    dma_time: Option<Master>,
    /// The instruction that started it, for watches.
    pub dma_pc: Address,

    /// A tool has asked for the picture's last line to be repeated until this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blank_held_until: Option<Master>,
}

pub(crate) struct Vdp {
    pub state: State,
    /// VRAM, CRAM, VSRAM and the sprite cache.
    pub memory: Ram,
    pub screen: Screen,
    /// Watched accesses to `memory`, for the board to collect.
    pub accesses: Vec<Access>,
    pub fast_paths: bool,
    sprite_index: SpriteIndex,
}

impl State {
    /// Whether a state from a file is one that running could have led to at `now`.
    pub fn is_valid(&self, now: Master) -> bool {
        let in_frame = matches!(self.height, 224 | 240) && self.line < 313;
        in_frame && self.line_start.abs_diff(now) < 10_000 * LINE && self.port.is_valid(now)
    }

    fn timing(&self) -> &'static LineTiming {
        &LINE_TIMING[usize::from(self.registers.h40())]
    }

    /// Interlaced fields alternate between two lengths.
    fn lines(&self) -> u16 {
        match (self.pal, self.interlace != 0) {
            (false, interlaced) => 262 + u16::from(interlaced && self.odd_field),
            (true, interlaced) => 313 - u16::from(interlaced && !self.odd_field),
        }
    }

    fn doubles_lines(&self) -> bool {
        self.interlace == 3
    }

    /// The last line of a frame counts as drawn: it fetches the first line's sprites.
    fn is_blank(&self, line: u16) -> bool {
        !self.registers.display() || (self.height..self.lines() - 1).contains(&line)
    }

    /// The line and the offset into it at a time that is not far from the VDP's own.
    fn beam(&self, time: Master) -> (u16, Master) {
        let since = time.wrapping_sub(self.line_start);
        if since < LINE {
            return (self.line, since);
        }
        let line = (i64::from(self.line) + (since as i64).div_euclid(LINE as i64))
            .rem_euclid(self.lines().into());
        (line as u16, (since as i64).rem_euclid(LINE as i64) as Master)
    }

    fn running_counter(&self, time: Master) -> u16 {
        let (line, offset) = self.beam(time);
        let last_before_jump = match (self.pal, self.height) {
            (false, 224) => 0xEA,
            (false, _) => 0x1FF,
            (true, 224) => 0x102,
            (true, _) => 0x10A,
        };
        let mut vertical =
            if line <= last_before_jump { line } else { line + 0x200 - self.lines() };
        if self.doubles_lines() {
            vertical <<= 1;
        }
        if self.interlace != 0 {
            vertical = vertical & !1 | vertical >> 8 & 1;
        }
        u16::from_be_bytes([vertical as u8, self.timing().counter[offset as usize]])
    }

    /// The HV counter, and the time until which its V half stays the same.
    pub fn counter(&self, time: Master) -> (u16, Master) {
        let counter = if self.registers.latches_counter() {
            self.latched_counter
        } else {
            self.running_counter(time)
        };
        (counter, time + LINE - self.beam(time).1)
    }

    pub fn interrupt_level(&self) -> u8 {
        if self.vertical_pending && self.registers.vertical_interrupt() {
            6
        } else if self.horizontal_pending && self.registers.horizontal_interrupt() {
            4
        } else {
            0
        }
    }

    pub fn acknowledge(&mut self, level: u8) {
        match level {
            6 => self.vertical_pending = false,
            _ => self.horizontal_pending = false,
        }
    }

    /// Lines from one horizontal interrupt to the next, if they are on.
    pub fn interrupt_spacing(&self) -> Option<u64> {
        self.registers
            .horizontal_interrupt()
            .then(|| u64::from(self.registers.lines_between_interrupts()) + 1)
    }

    /// The next time at which the status shows that the vertical blank has begun or ended.
    pub fn next_blank_edge(&self) -> Master {
        let edges = [self.height, self.lines() - 1];
        let line = edges.into_iter().find(|&edge| edge > self.line).unwrap_or(self.line + 1);
        self.line_start + u64::from(line - self.line) * LINE
    }

    /// When the next vertical blank begins, if nothing is changed or held.
    pub fn next_blank(&self) -> Master {
        let lines = match self.height.checked_sub(self.line) {
            Some(lines @ 1..) => lines,
            _ => self.lines().saturating_sub(self.line).max(1) + self.registers.height(),
        };
        self.line_start + u64::from(lines) * LINE
    }

    /// The next time at which a blank may begin or an interrupt be raised.
    pub fn next_event(&self) -> Master {
        if self.vertical_due {
            return self.line_start + self.timing().vertical_interrupt;
        }
        let in_picture = self.line < self.height;
        // Beyond the picture, the next frame's height and line counter are not settled until its first line.
        let mut line = if in_picture { self.height } else { self.lines().max(self.line + 1) };
        if in_picture && self.registers.horizontal_interrupt() {
            line = line.min(self.line + 1 + u16::from(self.lines_to_interrupt));
        }
        self.line_start + u64::from(line - self.line) * LINE
    }
}

impl Vdp {
    pub fn new(pal: bool) -> Self {
        let state =
            State { pal, line: FIRST_LINE[usize::from(pal)], height: 224, ..State::default() };
        Self::assemble(state, Ram::new(memory::SIZE))
    }

    pub fn fork(&mut self) -> Self {
        Self { fast_paths: self.fast_paths, ..Self::assemble(self.state, self.memory.fork()) }
    }

    fn assemble(state: State, memory: Ram) -> Self {
        Self {
            state,
            memory,
            screen: Screen::default(),
            accesses: Vec::new(),
            fast_paths: true,
            sprite_index: SpriteIndex::default(),
        }
    }

    /// Drops all that was worked out from the memory, which has been changed from outside.
    #[inline]
    pub fn forget_derived(&mut self) {
        self.sprite_index.invalidate();
        self.screen.invalidate_palette();
    }

    /// Catches up with `now`. An earlier time than before changes nothing.
    #[inline]
    pub fn advance(&mut self, now: Master) {
        if now >= self.state.line_start + LINE {
            self.advance_lines(now);
        }
        self.advance_within_line(now);
    }

    fn advance_lines(&mut self, now: Master) {
        self.sprite_index.forget_verdict();
        while now >= self.state.line_start + LINE {
            self.advance_within_line(self.state.line_start + LINE - 1);
            self.begin_line();
            if self.fast_paths && !self.screen.is_on() {
                self.pass_quiet_lines(now);
            }
        }
    }

    /// Begins, all at once, the next lines up to `now` in which nothing changes but the counters.
    #[inline(always)]
    fn pass_quiet_lines(&mut self, now: Master) {
        let state = &mut self.state;
        if state.dma_time.is_some() || state.vertical_due || self.screen.has_open_line() {
            return;
        }
        let whole = ((now - state.line_start) / LINE).min(u16::MAX.into()) as u16;
        let period = u16::from(state.registers.lines_between_interrupts()) + 1;
        let in_picture = state.line < state.height;
        let count = if in_picture {
            self.sprite_index.quiet_lines(state, whole.min(state.height - 1 - state.line))
        } else {
            whole.min(state.lines().saturating_sub(state.line + 1))
        };
        if count == 0 {
            return;
        }
        state.line += count;
        state.line_start += u64::from(count) * LINE;
        state.sprites_ran_out &= !in_picture;
        state.lines_to_interrupt = match count.checked_sub(u16::from(state.lines_to_interrupt) + 1)
        {
            _ if !in_picture => period - 1,
            None => u16::from(state.lines_to_interrupt) - count,
            Some(since) => {
                state.horizontal_pending = true;
                period - 1 - since % period
            }
        } as u8;
    }

    #[inline(always)]
    fn advance_within_line(&mut self, now: Master) {
        if self.state.dma_time.is_some() {
            self.run_fill_or_copy(now);
        }
        if self.state.vertical_due && now >= self.state.next_event() {
            self.state.last_vertical = Some(self.state.next_event());
            (self.state.vertical_due, self.state.vertical_pending) = (false, true);
        }
        if self.screen.has_open_line()
            && now >= self.state.line_start + self.state.timing().first_pixel
        {
            self.screen.colour_line(&self.state, self.memory.bytes());
        }
    }

    #[inline(always)]
    fn begin_line(&mut self) {
        let state = &mut self.state;
        state.line_start += LINE;
        if state.line + 1 == state.height && Some(state.line_start) < state.blank_held_until {
            return;
        }
        state.line += 1;
        if state.line > state.height && state.line >= state.lines() {
            (state.line, state.height) = (0, state.registers.height());
            state.interlace = state.registers.interlace();
            state.odd_field &= state.interlace != 0;
        }
        if state.line > state.height || state.lines_to_interrupt == 0 {
            state.horizontal_pending |= state.line <= state.height;
            state.lines_to_interrupt = state.registers.lines_between_interrupts();
        } else {
            state.lines_to_interrupt -= 1;
        }
        if state.line < state.height {
            self.begin_picture_line();
        } else if state.line == state.height {
            state.vblanks += 1;
            state.vertical_due = true;
            state.odd_field ^= state.interlace != 0;
            self.screen.finish_frame(state);
        }
    }

    #[inline(always)]
    fn begin_picture_line(&mut self) {
        if self.screen.is_on() {
            self.screen.compose_line(&mut self.state, self.memory.bytes(), &mut self.sprite_index);
        } else {
            self.sprite_index.observe_line(&mut self.state, self.memory.bytes(), self.fast_paths);
        }
    }
}
