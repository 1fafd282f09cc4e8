//! The bus as the recompiler sees it.

#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use sameframe_ee_recompiler::{Host, Layout};
use sameframe_machine::Ram;

use crate::bus::Bus;
use crate::memory::{FIRST_MAPPED, RAM_SIZE, REGIONS, SEEDED_BITS};

// SAFETY: a bus keeps its memory for life. Restores copy into it.
#[allow(unsafe_code)]
unsafe impl Host for Bus {
    const LAYOUT: Layout = Layout {
        direct: FIRST_MAPPED..RAM_SIZE,
        scratchpad: (REGIONS[1].start..REGIONS[1].start + REGIONS[1].length, RAM_SIZE),
        seeded_bits: SEEDED_BITS as u32,
    };

    #[inline(always)]
    fn set_cycles(&mut self, cycles: u64) {
        self.now = cycles;
    }

    #[inline(always)]
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline(always)]
    fn is_trap(&self, pc: u32) -> bool {
        self.has_trap_at(pc)
    }

    #[inline(always)]
    fn ram(&mut self) -> &mut Ram {
        &mut self.memory.ram
    }
}
