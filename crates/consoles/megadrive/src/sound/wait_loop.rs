//! Finds the Z80's wait loops, and skips whole laps of them exactly.
//!
//! If the Z80 comes back to an earlier state having changed nothing, it will keep doing so for as
//! long as what it read stays the same. A lap may use the stack if it leaves it as it was, and may
//! count in one byte if [`Counting`] proves that nothing else depends on that byte.

use sameframe_machine::Ram;
use sameframe_z80::{Register, Z80};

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

/// Room to work in, which is not part of the state.
#[derive(Default)]
pub(super) struct WaitLoops {
    visits: Vec<Visit>,
    counting: Counting,
}

impl WaitLoops {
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
                let (lap, ram) = (&self.visits[first..], &mut bus.board.z80_ram);
                let length = bus.now - lap[0].now;
                let laps = (limit - bus.now) / length;
                if laps == 0
                    || counter.is_none_or(|counter| {
                        count_on(&mut self.counting, lap, ram, counter, bus.stack, laps)
                    })
                {
                    z80.repeat_refresh(&lap[0].z80, laps);
                    bus.now += laps * length;
                    return laps * length;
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

/// Moves the counter on by `laps` laps, if it is proved to be no more than a counter.
fn count_on(
    counting: &mut Counting,
    lap: &[Visit],
    ram: &mut Ram,
    counter: usize,
    stack: usize,
    laps: u64,
) -> bool {
    let Some(step) = counting.step_per_lap(lap, ram.bytes(), counter, stack) else { return false };
    store(ram, counter, ram.bytes()[counter].wrapping_add(step.wrapping_mul(laps as u8)));
    true
}
