//! Runs the Z80 in generated code, and now and then looks for a wait loop that this does not skip.

use std::ops::Range;

use sameframe_machine::{AccessKind, Ram};
use sameframe_z80::{Bus, Z80};
use sameframe_z80_recompiler::{Host, IS_NATIVE, Recompiler, WINDOW_BYTES};

use super::wait_loop::WaitLoops;
use super::z80_bus::{M68000_WAIT, Z80_WAIT, Z80Bus};
use super::{RAM_END, WINDOW, YM2612};
use crate::clock::{Master, Z80_CYCLE};

/// A look costs about as much as running this many cycles.
const LOOK_CYCLES: u64 = if IS_NATIVE { 3000 } else { 500 };
/// Each look that does not pay doubles the wait for the next, as while a sample plays.
const MAX_DOUBLINGS: u32 = 4;
/// After a look that paid, generated code has this long to show that it skips the loop itself.
const TRIAL_CYCLES: u64 = 500;

/// None of this is part of the state.
#[derive(Default)]
pub(crate) struct Z80FastPaths {
    pub(super) recompiler: Recompiler,
    wait_loops: WaitLoops,
    /// The cycles that are still to be run before the next look.
    until_look: u64,
    misses: u32,
}

impl Z80FastPaths {
    pub(super) fn run(&mut self, bus: &mut Z80Bus, z80: &mut Z80, end: u64) {
        while bus.now < end {
            if self.until_look == 0 && end - bus.now > LOOK_CYCLES {
                let paid = self.wait_loops.resume(&mut self.recompiler, bus, z80, end) > 0
                    || self.wait_loops.look(bus, z80, end) > LOOK_CYCLES;
                self.until_look = if paid { TRIAL_CYCLES } else { LOOK_CYCLES << self.misses };
                self.misses = if paid { 0 } else { MAX_DOUBLINGS.min(self.misses + 1) };
            }
            let start = bus.now;
            let until = if self.until_look == 0 { end } else { end.min(start + self.until_look) };
            let skipped = self.recompiler.run(z80, bus, until);
            let cycles = bus.now - start;
            self.until_look = if skipped > cycles / 2 {
                LOOK_CYCLES << MAX_DOUBLINGS
            } else if self.misses == 0 && bus.now >= end {
                0
            } else {
                self.until_look.saturating_sub(cycles)
            };
        }
    }
}

// SAFETY: the board's memories are never replaced while the bus borrows it.
#[allow(unsafe_code)]
unsafe impl Host for Z80Bus<'_> {
    const WINDOW_WAIT: u64 = Z80_WAIT;

    #[inline]
    fn clock(&self) -> u64 {
        self.now
    }

    #[inline]
    fn set_position(&mut self, clock: u64, pc: u16) {
        self.now = clock;
        self.pc = pc;
    }

    #[inline]
    fn ram(&mut self) -> &mut Ram {
        &mut self.board.z80_ram
    }

    #[inline]
    fn poll(&mut self, address: u16) -> (u8, u64) {
        // A store to RAM changes its mirror.
        self.board.steady_until = if address < RAM_END { 0 } else { Master::MAX };
        let value = self.read(address);
        (value, self.board.steady_until / Z80_CYCLE)
    }

    #[inline]
    fn window(&self) -> Option<&[u8; WINDOW_BYTES]> {
        let (board, cartridge) = (&*self.board, &self.board.cartridge);
        let start = board.state.sound.through_window(WINDOW) as usize;
        let range = start..start + WINDOW_BYTES;
        let is_plain = range.end <= cartridge.flat_end as usize
            && !(board.has_watches && cartridge.rom.is_range_watched(AccessKind::Read, range));
        is_plain.then(|| cartridge.rom.bytes()[start..].first_chunk())?
    }

    #[inline]
    fn count_window_reads(&mut self, reads: u64) {
        self.board.state.sound.cycles_taken += reads * M68000_WAIT;
    }

    #[inline]
    fn posted_ports(&self) -> Range<u16> {
        if self.is_observed() { 0..0 } else { YM2612 }
    }

    #[inline]
    fn write_posted(&mut self, address: u16, value: u8, clock: u64) {
        self.board.state.sound.ym2612.write(address, value, clock * Z80_CYCLE);
    }

    #[inline]
    fn interpret(&mut self, z80: &mut Z80, end: u64) {
        self.run_plainly(z80, end);
    }
}
