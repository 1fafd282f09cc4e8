//! Time that the CPU is given or loses, against the rest of the machine.
//!
//! A [`Moment`] counts the CPU's cycles. The devices' clock is that count less all that has been
//! lent, and stands still during a loan. So that no device sees half of an access, the time that
//! the CPU spends waiting for one passes on both clocks, even then.

use serde::{Deserialize, Serialize};

use crate::Moment;

/// Part of a machine's state. The default is the console as it was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    /// All loans together, the whole of the present one included.
    lent: u64,
    loan_end: Moment,
    stall_start: Moment,
    stall_end: Moment,
}

impl Pace {
    /// Lets the CPU run for this many more cycles while the devices' clock stands still.
    pub fn lend(&mut self, now: Moment, cycles: u64) {
        self.loan_end = self.loan_end.max(now) + cycles;
        self.lent += cycles;
    }

    /// Keeps the CPU idle until `cycles` from now. Unless it is stalled already, it first takes
    /// one step, so that it never arrives twice at a trap that it has been stopped at.
    pub fn stall(&mut self, now: Moment, cycles: u64) {
        if now >= self.stall_end {
            self.stall_start = now + 1;
        }
        self.stall_end = self.stall_end.max(now + cycles);
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the two clocks have ever been apart.
    #[inline]
    pub fn has_lent(&self) -> bool {
        self.lent != 0
    }

    #[inline]
    pub fn is_lending(&self, now: Moment) -> bool {
        now < self.loan_end
    }

    #[inline]
    pub fn is_stalled(&self, now: Moment) -> bool {
        (self.stall_start..self.stall_end).contains(&now)
    }

    /// What the devices' clock shows at `now`.
    #[inline]
    pub fn device_time(&self, now: Moment) -> u64 {
        now.max(self.loan_end) - self.lent
    }

    /// When the devices' clock will show a `time` that is still to come.
    #[inline]
    pub fn moment_of(&self, time: u64) -> Moment {
        time.saturating_add(self.lent)
    }

    /// Lets the devices' clock go on to `time`, and gives the moment that it then is.
    #[inline]
    pub fn wait_until(&mut self, now: Moment, time: u64) -> Moment {
        // A step that faults gives its cycle back.
        let cycles = time.wrapping_sub(self.device_time(now));
        if self.is_lending(now) {
            self.loan_end = self.loan_end.wrapping_add(cycles);
        }
        now.wrapping_add(cycles)
    }

    /// `limit`, or sooner if a stall begins or ends before it.
    #[inline]
    pub fn slice_end(&self, now: Moment, limit: Moment) -> Moment {
        match now {
            _ if now >= self.stall_end => limit,
            _ if now < self.stall_start => limit.min(self.stall_start),
            _ => limit.min(self.stall_end),
        }
    }

    /// Whether a state from a file is one that running could have led to at `now`.
    pub fn is_valid(&self, now: Moment) -> bool {
        self.lent <= now.max(self.loan_end) && self.loan_end.max(self.stall_end) < 1 << 52
    }
}
