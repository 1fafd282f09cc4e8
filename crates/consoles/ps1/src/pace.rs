//! Loans of cycles to the CPU, and VSyncs that a tool holds back or hurries.
//!
//! `Board::clock` is the CPU's. Ports, events and the replacement BIOS run with it set to the
//! devices' time, so nothing behind them knows of loans, and a routine of that BIOS gains nothing from one.

use crate::board::Board;
use crate::scheduler::Event;

/// About one line of the picture.
const LINE_CYCLES: u64 = 2160;

impl Board {
    #[inline]
    pub fn device_time(&self) -> u64 {
        self.chips.pace.device_time(self.clock)
    }

    /// Does `work` with the clock showing the devices' time. Calls may nest.
    #[inline(always)]
    pub fn on_device_clock<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.chips.pace.has_lent().then(|| {
            let now = self.clock;
            self.clock = self.device_time();
            (now, std::mem::take(&mut self.chips.pace))
        });
        let result = work(self);
        if let Some((now, pace)) = outer {
            self.chips.pace = pace;
            self.clock = self.chips.pace.wait_until(now, self.clock);
            // Whatever was planned meanwhile was planned on the other clock.
            self.deadline = 0;
        }
        result
    }

    pub fn hurry_vblank(&mut self) {
        if self.chips.schedule.due(Event::VBlank) > self.clock {
            self.devices_as_saved = None;
            (0..3).for_each(|number| self.update_timer(number));
            self.gpu.skip_to_vblank(self.clock);
            self.schedule_video();
        }
    }

    /// When a vertical blank falls due: if it is being held, takes the beam back to the line before.
    pub fn put_off_vblank(&mut self, due: u64) -> bool {
        let is_held = Some(due) < self.chips.vblank_held_until;
        if is_held {
            (0..3).for_each(|number| self.update_timer(number));
            self.gpu.delay_beam(self.clock - due + LINE_CYCLES);
            self.schedule(Event::VBlank, self.clock + LINE_CYCLES);
            (0..3).for_each(|number| self.update_timer(number));
        }
        is_held
    }
}
