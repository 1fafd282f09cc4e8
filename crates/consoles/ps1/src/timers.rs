//! The three root counters (psx-spx, "Timers").
//!
//! A counter holds its value as of some moment and works out later ones on demand. Left out: the extra
//! cycle that a counter rests for after a write or a reset, and the few cycles of an interrupt pulse.

use sameframe_ps1_devices::{Blank, Gpu, NEVER, VideoClock};
use serde::{Deserialize, Serialize};

const SYNCHRONISED: u16 = 1 << 0;
const RESET_AT_TARGET: u16 = 1 << 3;
const IRQ_AT_TARGET: u16 = 1 << 4;
const IRQ_AT_MAXIMUM: u16 = 1 << 5;
const IRQ_REPEATS: u16 = 1 << 6;
const IRQ_TOGGLES: u16 = 1 << 7;
const NO_REQUEST: u16 = 1 << 10;
const REACHED_TARGET: u16 = 1 << 11;
const REACHED_MAXIMUM: u16 = 1 << 12;

/// What a counter counts.
#[derive(Clone, Copy)]
enum Source {
    /// The CPU clock, divided by this.
    System(u64),
    Video(VideoClock),
}

impl Source {
    fn ticks(self, gpu: &Gpu, at: u64) -> u64 {
        match self {
            Source::System(divider) => at / divider,
            Source::Video(clock) => gpu.beam().ticks(clock, at),
        }
    }

    fn time_of_tick(self, gpu: &Gpu, tick: u64) -> u64 {
        match self {
            Source::System(divider) => tick * divider,
            Source::Video(clock) => gpu.beam().time_of_tick(clock, tick),
        }
    }
}

/// A stretch of time in which a counter either runs or is held.
struct Gate {
    counting: bool,
    until: u64,
    ends_in_blanking: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Timer {
    number: u8,
    counter: u16,
    mode: u16,
    target: u16,
    has_fired: bool,
    /// The cycle that the other fields describe.
    as_of: u64,
}

impl Timer {
    pub fn new(number: u8) -> Self {
        Timer { number, counter: 0, mode: NO_REQUEST, target: 0, has_fired: false, as_of: 0 }
    }

    /// Register 0 (counter), 1 (mode) or 2 (target) at `now`, with no side effect.
    pub fn peek(mut self, gpu: &Gpu, now: u64, register: u32) -> u32 {
        self.advance(gpu, now);
        u32::from(match register {
            0 => self.counter,
            1 => self.mode,
            2 => self.target,
            _ => 0,
        })
    }

    /// Whether reading a mode of this value changes the timer, through [`Timer::clear_reached`].
    pub fn has_reached(mode: u32) -> bool {
        mode as u16 & (REACHED_TARGET | REACHED_MAXIMUM) != 0
    }

    pub fn clear_reached(&mut self) {
        self.mode &= !(REACHED_TARGET | REACHED_MAXIMUM);
    }

    /// Writes a register of a timer that is up to date.
    pub fn write(&mut self, register: u32, value: u16) {
        match register {
            0 => self.counter = value,
            1 => {
                self.mode =
                    self.mode & (REACHED_TARGET | REACHED_MAXIMUM) | NO_REQUEST | value & 0x3FF;
                (self.counter, self.has_fired) = (0, false);
            }
            2 => self.target = value,
            _ => {}
        }
    }

    /// Brings the timer up to `now`, and says whether it raised an interrupt on the way.
    pub fn advance(&mut self, gpu: &Gpu, now: u64) -> bool {
        let mut raised = false;
        while self.as_of < now {
            let (gate, source) = (self.gate(gpu), self.source());
            let end = gate.until.min(now);
            if gate.counting {
                raised |= self.count(source.ticks(gpu, end) - source.ticks(gpu, self.as_of));
            }
            self.as_of = end;
            if end == gate.until && gate.ends_in_blanking {
                match self.synchronisation() {
                    1 | 2 => self.counter = 0,
                    3 => self.mode &= !SYNCHRONISED,
                    _ => {}
                }
            }
        }
        raised
    }

    /// The first cycle at which the timer could raise an interrupt.
    pub fn next_event(&self, gpu: &Gpu) -> u64 {
        let armed = self.mode & (IRQ_AT_TARGET | IRQ_AT_MAXIMUM) != 0 && self.may_fire();
        if armed { self.time_after(gpu, self.ticks_to_milestone()) } else { NEVER }
    }

    /// The first cycle after `now` at which any register could read differently.
    pub fn stable_until(mut self, gpu: &Gpu, now: u64) -> u64 {
        // Only synchronisation can change which ticks count.
        if self.mode & SYNCHRONISED == 0 {
            self.as_of = self.as_of.max(now);
        }
        self.advance(gpu, now);
        self.time_after(gpu, 1)
    }

    fn time_after(&self, gpu: &Gpu, ticks: u16) -> u64 {
        let (gate, source) = (self.gate(gpu), self.source());
        if !gate.counting {
            return gate.until;
        }
        gate.until.min(source.time_of_tick(gpu, source.ticks(gpu, self.as_of) + u64::from(ticks)))
    }

    fn source(&self) -> Source {
        match (self.number, self.mode >> 8 & 3) {
            (0, 1 | 3) => Source::Video(VideoClock::Dot),
            (1, 1 | 3) => Source::Video(VideoClock::HBlank),
            (2, 2 | 3) => Source::System(8),
            _ => Source::System(1),
        }
    }

    fn synchronisation(&self) -> u16 {
        self.mode >> 1 & 3
    }

    fn gate(&self, gpu: &Gpu) -> Gate {
        let steady = |counting| Gate { counting, until: NEVER, ends_in_blanking: false };
        if self.mode & SYNCHRONISED == 0 {
            return steady(true);
        }
        let blank = match self.number {
            0 => Blank::Horizontal,
            1 => Blank::Vertical,
            _ => return steady(matches!(self.synchronisation(), 1 | 2)),
        };
        let (blanking, until) = gpu.beam().blanking(blank, self.as_of);
        let counting = [!blanking, true, blanking, false][usize::from(self.synchronisation())];
        Gate { counting, until, ends_in_blanking: !blanking }
    }

    fn wraps_next(&self) -> bool {
        self.counter == u16::MAX || self.mode & RESET_AT_TARGET != 0 && self.counter == self.target
    }

    /// The ticks until the counter next reaches its target, its maximum or zero.
    fn ticks_to_milestone(&self) -> u16 {
        match self.counter {
            _ if self.wraps_next() => 1,
            counter if counter < self.target => self.target - counter,
            counter => u16::MAX - counter,
        }
    }

    fn count(&mut self, mut ticks: u64) -> bool {
        let mut raised = false;
        while ticks > 0 {
            let step = ticks.min(u64::from(self.ticks_to_milestone()));
            ticks -= step;
            if self.wraps_next() {
                self.counter = 0;
                // Two rounds leave the same marks as any even number, toggling included.
                let rounds = 2
                    * (1 + u64::from(if self.mode & RESET_AT_TARGET != 0 {
                        self.target
                    } else {
                        u16::MAX
                    }));
                ticks = ticks.min(rounds + ticks % rounds);
            } else {
                self.counter += step as u16;
            }
            if self.counter == self.target {
                raised |= self.reach(REACHED_TARGET, IRQ_AT_TARGET);
            }
            if self.counter == u16::MAX {
                raised |= self.reach(REACHED_MAXIMUM, IRQ_AT_MAXIMUM);
            }
        }
        raised
    }

    fn may_fire(&self) -> bool {
        self.mode & IRQ_REPEATS != 0 || !self.has_fired
    }

    fn reach(&mut self, flag: u16, enable: u16) -> bool {
        self.mode |= flag;
        if self.mode & enable == 0 || !self.may_fire() {
            return false;
        }
        self.has_fired = true;
        if self.mode & IRQ_TOGGLES == 0 {
            return true;
        }
        self.mode ^= NO_REQUEST;
        self.mode & NO_REQUEST == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timer(number: u8, mode: u16, target: u16) -> Timer {
        let mut timer = Timer::new(number);
        timer.write(2, target);
        timer.write(1, mode);
        timer
    }

    // Expected values: the register descriptions in psx-spx.
    #[test]
    fn a_one_shot_timer_interrupts_once_at_its_target_and_keeps_counting() {
        let gpu = Gpu::new(false);
        let mut timer = timer(2, 0x200 | RESET_AT_TARGET | IRQ_AT_TARGET, 100);
        assert_eq!(timer.next_event(&gpu), 800);
        assert!(!timer.advance(&gpu, 799));
        assert!(timer.advance(&gpu, 800));
        assert!(!timer.advance(&gpu, 8 * (101 * 50 + 7)));
        assert_eq!((timer.counter, timer.next_event(&gpu)), (7, NEVER));
    }

    #[test]
    fn one_long_advance_equals_many_short_ones_and_no_interrupt_comes_before_its_event() {
        let (gpu, mut random) = (Gpu::new(false), fastrand::Rng::with_seed(1));
        for _ in 0..300 {
            let target = random.u16(..) >> random.u32(..16);
            let mut leaping = timer(random.u8(..3), random.u16(..0x400), target);
            let mut creeping = leaping;
            let mut raised = false;
            while creeping.as_of < 700_000 {
                let (due, to) = (creeping.next_event(&gpu), creeping.as_of + random.u64(1..3000));
                let now = creeping.advance(&gpu, to);
                assert!(!now || due <= to);
                raised |= now;
            }
            assert_eq!(leaping.advance(&gpu, creeping.as_of), raised);
            assert_eq!((leaping.counter, leaping.mode), (creeping.counter, creeping.mode));
        }
    }
}
