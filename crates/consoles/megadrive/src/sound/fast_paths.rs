//! Runs the Z80 in generated code, and now and then looks for a wait loop that this does not skip.

use std::ops::Range;

use sameframe_machine::{AccessKind, Ram};
use sameframe_z80::{Bus, Z80};
use sameframe_z80_recompiler::{Host, IS_NATIVE, Recompiler, WINDOW_BYTES};

use super::wait_loop::WaitLoops;
use super::z80_bus::{M68000_WAIT, Z80_WAIT, Z80Bus};
use super::{RAM_END, WINDOW, YM2612};
use crate::clock::{Master, Z80_CYCLE};

/// A look costs about as much as running this many cycles, mostly because its code is cold.
const LOOK_COST: u64 = if IS_NATIVE { 12_000 } else { 600 };
const RESUME_COST: u64 = LOOK_COST / 8;
const MAX_DEBT: u64 = 8 * LOOK_COST;
/// The wait after looks have cost more than they saved, as while a sample plays.
const REST_CYCLES: u64 = 50 * LOOK_COST;
/// The wait after a look that found nothing, and the shortest run in which one is made.
const RETRY_CYCLES: u64 = LOOK_COST / 4;
/// After a skip, generated code has this long to show that it skips the loop itself.
const TRIAL_CYCLES: u64 = 500;

/// None of this is part of the state.
#[derive(Default)]
pub(crate) struct Z80FastPaths {
    pub(super) recompiler: Recompiler,
    wait_loops: WaitLoops,
    /// The cycles that are still to be run before the next look.
    until_look: u64,
    /// What looks have cost lately, less what they saved.
    debt: u64,
}

impl Z80FastPaths {
    pub(super) fn run(&mut self, bus: &mut Z80Bus, z80: &mut Z80, end: u64) {
        while bus.now < end {
            if self.until_look == 0 && end - bus.now > RETRY_CYCLES {
                self.until_look = self.look(bus, z80, end);
            }
            let start = bus.now;
            let until = if self.until_look == 0 { end } else { end.min(start + self.until_look) };
            let skipped = self.recompiler.run(z80, bus, until);
            let cycles = bus.now - start;
            self.until_look = if skipped > cycles / 2 {
                REST_CYCLES
            } else {
                self.until_look.saturating_sub(cycles)
            };
        }
    }

    /// Returns the wait for the next.
    #[inline(never)]
    fn look(&mut self, bus: &mut Z80Bus, z80: &mut Z80, end: u64) -> u64 {
        let (skipped, cost) = match self.wait_loops.resume(&mut self.recompiler, bus, z80, end) {
            0 => (self.wait_loops.look(bus, z80, end), LOOK_COST),
            skipped => (skipped, RESUME_COST),
        };
        self.debt = (self.debt + cost).saturating_sub(skipped);
        if self.debt > MAX_DEBT {
            self.debt = MAX_DEBT - LOOK_COST;
            return REST_CYCLES;
        }
        if skipped == 0 { RETRY_CYCLES } else { TRIAL_CYCLES }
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
