//! What a game can observe of the YM2612: its two timers and its busy flag. No sound is made.
//!
//! From Sega's manual, with Eke's measurement of the busy time. Reading changes nothing, so a loop
//! that polls the status can be skipped up to its next change.

use serde::{Deserialize, Serialize};

use crate::clock::Master;

/// One output sample, which is one count of timer A.
const SAMPLE: Master = 144 * 7;
const BUSY: Master = 32 * 6 * 7;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Timer {
    /// While it runs, the time of its first overflow since the last write to the chip.
    overflow_at: Option<Master>,
    sets_flag: bool,
    flag: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ym2612 {
    /// Bit 8 is set for the second bank of registers.
    register: u16,
    start_a: u16,
    start_b: u8,
    timers: [Timer; 2],
    busy_until: Master,
}

impl Ym2612 {
    /// The status byte, and the time until which it stays so unless the chip is written to.
    #[inline]
    pub fn status(&self, now: Master) -> (u8, Master) {
        let (mut status, mut steady_until) =
            if now < self.busy_until { (0x80, self.busy_until) } else { (0, Master::MAX) };
        for (bit, timer) in self.timers.iter().enumerate() {
            let flag_at = timer.overflow_at.filter(|_| timer.sets_flag).unwrap_or(Master::MAX);
            if timer.flag || flag_at <= now {
                status |= 1 << bit;
            } else {
                steady_until = steady_until.min(flag_at);
            }
        }
        (status, steady_until)
    }

    /// Returns the register that took the value, unless the write only chose one.
    #[inline]
    pub fn write(&mut self, address: u16, value: u8, now: Master) -> Option<u16> {
        if address & 1 == 0 {
            self.register = (address & 2) << 7 | u16::from(value);
            return None;
        }
        self.busy_until = now + BUSY;
        if (0x24..=0x27).contains(&self.register) {
            self.write_timer_register(value, now);
        }
        Some(self.register)
    }

    /// Each timer's time per count, and from one overflow to the next.
    fn periods(&self) -> [(Master, Master); 2] {
        let (counts_a, counts_b) =
            (1024 - u64::from(self.start_a & 1023), 256 - u64::from(self.start_b));
        [(SAMPLE, counts_a * SAMPLE), (16 * SAMPLE, counts_b * 16 * SAMPLE)]
    }

    fn write_timer_register(&mut self, value: u8, now: Master) {
        let periods = self.periods();
        for (timer, (_, period)) in self.timers.iter_mut().zip(periods) {
            if let Some(at) = timer.overflow_at.filter(|&at| at <= now) {
                timer.flag |= timer.sets_flag;
                timer.overflow_at = Some(now + period - (now - at) % period);
            }
        }
        match self.register {
            0x24 => self.start_a = u16::from(value) << 2 | self.start_a & 3,
            0x25 => self.start_a = self.start_a & !3 | u16::from(value & 3),
            0x26 => self.start_b = value,
            _ => {
                for (index, (timer, (count, period))) in
                    self.timers.iter_mut().zip(periods).enumerate()
                {
                    let control = value >> index;
                    // The prescalers run freely, so the first count may be short.
                    timer.overflow_at = (control & 1 != 0)
                        .then(|| timer.overflow_at.unwrap_or(now - now % count + period));
                    timer.sets_flag = control & 4 != 0;
                    timer.flag &= control & 0x10 == 0;
                }
            }
        }
    }
}
