//! The inner loop: instructions, one after another, until something needs attention.
//!
//! The stepper is the reference. With fast paths on, `sameframe-mips-recompiler` reaches the same state.

use crate::board::Board;
use crate::machine::PlayStation;
use crate::memory::{self, Bank, canonical};
use sameframe_machine::{CallStack, Ram, flag};
use sameframe_mips::r3000::InstructionCache;
use sameframe_mips_recompiler::{Bank as HostBank, Host};

impl PlayStation {
    /// Runs at least the instruction at `pc`, and goes on while the clock is below the board's deadline
    /// and the next instruction holds no trap.
    pub(crate) fn run_burst(&mut self) {
        let PlayStation { cpu, board, traps, recompiler, .. } = self;
        // The recompiler knows neither of these, and a write that starts one ends the burst.
        if cpu.has_breakpoints() {
            return cpu.step_with_breakpoints(board);
        }
        if self.fast_paths && !board.chips.latches.loads_fill_scratchpad() {
            return recompiler
                .run(cpu, board, |pc| traps.may_contain(pc) && traps.contains(canonical(pc)));
        }
        loop {
            cpu.step(board);
            if board.clock >= board.deadline || traps.may_contain(cpu.pc) {
                return;
            }
        }
    }
}

// SAFETY: each bank is a field that only `Board::new` sets. A restore writes into it. The cache and the
// call stack are fields too.
#[allow(unsafe_code)]
unsafe impl Host for Board {
    #[inline]
    fn set_clock(&mut self, clock: u64) {
        self.clock = clock;
    }

    #[inline]
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline]
    fn locate(address: u32) -> Option<(HostBank, usize)> {
        memory::locate(address).map(|(bank, offset)| match bank {
            Bank::Ram => (HostBank::Ram, offset),
            Bank::Scratchpad => (HostBank::Scratchpad, offset),
            Bank::Rom => (HostBank::Rom, offset),
        })
    }

    #[inline]
    fn memory(&mut self, bank: HostBank) -> &mut Ram {
        match bank {
            HostBank::Ram => &mut self.ram,
            HostBank::Scratchpad => &mut self.scratchpad,
            HostBank::Rom => &mut self.rom,
        }
    }

    #[inline]
    fn cache(&mut self) -> &mut InstructionCache {
        &mut self.cache
    }

    fn port_stable_until(&self, address: u32) -> Option<u64> {
        Board::port_stable_until(self, address)
    }

    #[inline]
    fn watches_reads(&self) -> bool {
        !self.watches.is_empty() || self.scratchpad.page_flags(0) & flag::READ_WATCHED != 0
    }

    #[inline]
    fn call_stack(&mut self) -> &mut CallStack {
        &mut self.call_stack
    }
}
