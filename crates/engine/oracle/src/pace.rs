//! Giving the CPU time, or taking it away.

use crate::timeline::Change;
use crate::{Error, Oracle, Result};

/// The longest stall, loan or hold.
const MAX_SECONDS: u64 = 3600;

impl Oracle {
    /// Makes the CPU lose time, as if its work were longer: it takes its next step, and then none
    /// until `cycles` from now. The rest of the console runs on, and interrupts wait.
    pub fn stall(&mut self, cycles: u64) -> Result<()> {
        self.change_pace(Change::Stall, cycles)
    }

    /// Lets the CPU run for its next `cycles` with the rest of the console held. Time that it spends
    /// waiting for a device, or in the replacement BIOS, still passes. [`Oracle::cycles`] counts the loan.
    pub fn lend(&mut self, cycles: u64) -> Result<()> {
        self.change_pace(Change::Lend, cycles)
    }

    pub(crate) fn change_pace(&mut self, change: fn(u64) -> Change, cycles: u64) -> Result<()> {
        if self.machine.next_vsync().is_none() {
            let console = self.console().name();
            return Err(Error::bad_input(format!("the {console} has no timing to change")));
        }
        if cycles > MAX_SECONDS * self.machine.info().cycles_per_second {
            return Err(Error::bad_input(format!("{cycles} cycles is over the limit of an hour")));
        }
        self.change(change(cycles))
    }
}
