//! Finds the Z80's wait loops, and skips whole laps of them exactly.
//!
//! If the Z80 comes back to an earlier state having changed nothing, it will keep doing so for as
//! long as what it read stays the same. A lap may use the stack if it leaves it as it was, and may
//! count in one byte if [`Counting`] proves that nothing else depends on that byte.

use sameframe_machine::AccessKind;
use sameframe_z80::internals::{count_fetches, fetches_between};
use sameframe_z80::{Register, Z80};
use sameframe_z80_recompiler::Recompiler;

use super::RAM_SIZE;
use super::counting::Counting;
use super::z80_bus::Z80Bus;
use crate::clock::{Master, Z80_CYCLE};
use crate::devices::store;

/// How many instructions one look may take.
const MAX_LOOK_INSTRUCTIONS: usize = 48;
/// The bytes around the stack pointer that a lap may write.
pub(super) const STACK_SPAN: usize = 32;

/// The state before one instruction of a look.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub z80: Z80,
    stack: [u8; STACK_SPAN],
    now: u64,
}

/// What one lap of a loop does.
#[derive(Clone, Copy, Default)]
struct Lap {
    cycles: u64,
    fetches: u8,
    /// The byte that it counts in, and what it adds.
    counter: Option<(usize, u8)>,
}

impl Lap {
    fn skip(self, laps: u64, bus: &mut Z80Bus, z80: &mut Z80) -> u64 {
        if let Some((at, step)) = self.counter {
            let count = bus.board.z80_ram.bytes()[at].wrapping_add(step.wrapping_mul(laps as u8));
            store(&mut bus.board.z80_ram, at, count);
        }
        count_fetches(z80, laps * u64::from(self.fetches));
        bus.now += laps * self.cycles;
        laps * self.cycles
    }
}

/// The last loop that was found, with all that it can have read. The Z80 is usually still in it
/// at its next turn.
#[derive(Default)]
struct Known {
    lap: Lap,
    visits: Vec<Visit>,
    stack: usize,
    ram: Vec<u8>,
    ym2612_status: u8,
}

/// Room to work in, which is not part of the state.
#[derive(Default)]
pub(super) struct WaitLoops {
    visits: Vec<Visit>,
    counting: Counting,
    known: Known,
}

impl WaitLoops {
    /// Skips laps of the last loop that was found, if the Z80 is still in it. Returns the cycles skipped.
    pub fn resume(
        &mut self,
        recompiler: &mut Recompiler,
        bus: &mut Z80Bus,
        z80: &mut Z80,
        end: u64,
    ) -> u64 {
        let Some(cycles) = self.known.cycles_to_start(bus, z80) else { return 0 };
        recompiler.run(z80, bus, end.min(bus.now + cycles));
        let limit = self.known.holds_until(bus, z80).map_or(0, |until| until.min(end));
        // One is left to be run, since its stores mark their pages as written.
        let laps = (limit.saturating_sub(bus.now) / self.known.lap.cycles).saturating_sub(1);
        if laps == 0 { 0 } else { self.known.lap.skip(laps, bus, z80) }
    }

    /// Runs a few instructions. If they close a lap, skips those that fit before `end`. Returns the cycles skipped.
    pub fn look(&mut self, bus: &mut Z80Bus, z80: &mut Z80, end: u64) -> u64 {
        let top = usize::from(z80.get(Register::Sp)) % RAM_SIZE;
        bus.stack = top.saturating_sub(STACK_SPAN / 2).min(RAM_SIZE - STACK_SPAN);
        bus.board.steady_until = Master::MAX;
        self.visits.clear();
        let (mut counter, mut next_try) = (None, 0);
        loop {
            let limit = end.min(bus.board.steady_until / Z80_CYCLE);
            if bus.now >= limit || self.visits.len() == MAX_LOOK_INSTRUCTIONS {
                return 0;
            }
            let here = Visit { z80: *z80, stack: bus.board.z80_ram.read(bus.stack), now: bus.now };
            let is_here = |earlier: &Visit| {
                earlier.z80.pc() == z80.pc()
                    && earlier.z80.same_but_for_refresh(z80)
                    && earlier.stack == here.stack
            };
            let may_try = self.visits.len() >= next_try;
            if let Some(first) = self.visits.iter().rposition(is_here).filter(|_| may_try) {
                let (visits, ram) = (&self.visits[first..], bus.board.z80_ram.bytes());
                let cycles = bus.now - visits[0].now;
                if limit - bus.now < cycles {
                    return 0;
                }
                let step = |at| self.counting.step_per_lap(visits, ram, at, bus.stack);
                if let Some(step) = counter.map_or(Some(0), step) {
                    let fetches = fetches_between(&visits[0].z80, z80);
                    let lap = Lap { cycles, fetches, counter: counter.map(|at| (at, step)) };
                    self.known.remember(lap, visits, bus);
                    return lap.skip((limit - bus.now) / cycles, bus, z80);
                }
                // The count may still be in a register here, and gone a little further on.
                next_try = self.visits.len() + 4;
            }
            self.visits.push(here);
            bus.stores = 0;
            bus.run_plainly(z80, bus.now + 1);
            if bus.stores > 1
                || bus.stores == 1 && *counter.get_or_insert(bus.last_store) != bus.last_store
            {
                return 0;
            }
        }
    }
}

impl Known {
    fn remember(&mut self, lap: Lap, visits: &[Visit], bus: &Z80Bus) {
        self.lap = lap;
        visits.clone_into(&mut self.visits);
        self.stack = bus.stack;
        bus.board.z80_ram.bytes().clone_into(&mut self.ram);
        self.ym2612_status = bus.board.state.sound.ym2612.status(bus.now * Z80_CYCLE).0;
    }

    /// If the Z80 seems to be in the loop, the cycles from here to the start of a lap.
    fn cycles_to_start(&self, bus: &Z80Bus, z80: &Z80) -> Option<u64> {
        let stack = bus.board.z80_ram.read(self.stack);
        let here = self.visits.iter().find(|it| it.z80.pc() == z80.pc() && it.stack == stack)?;
        Some((self.lap.cycles - (here.now - self.visits[0].now)) % self.lap.cycles)
    }

    /// If the next lap is certain to be the known one, the cycle until which later ones are too.
    fn holds_until(&mut self, bus: &Z80Bus, z80: &Z80) -> Option<u64> {
        let ram = &bus.board.z80_ram;
        if let Some((at, _)) = self.lap.counter {
            self.ram[at] = ram.bytes()[at];
        }
        let (status, steady_until) = bus.board.state.sound.ym2612.status(bus.now * Z80_CYCLE);
        let is_watched = |kind| ram.is_range_watched(kind, 0..RAM_SIZE);
        let holds = z80.same_but_for_refresh(&self.visits[0].z80)
            && status == self.ym2612_status
            && !(bus.is_observed()
                || is_watched(AccessKind::Read)
                || is_watched(AccessKind::Write))
            && ram.bytes() == self.ram;
        holds.then_some(steady_until / Z80_CYCLE)
    }
}
