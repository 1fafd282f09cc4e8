//! Volume envelopes: each voice's ADSR, and the sweeps of the left and right volumes.
//!
//! From psx-spx, "SPU Volume and ADSR Generator".

use serde::{Deserialize, Serialize};

/// A step is taken each time the counter reaches this.
const PERIOD: u32 = 0x8000;

/// How a level moves.
#[derive(Clone, Copy)]
struct Slope {
    shift: u16,
    step: u16,
    exponential: bool,
    decreasing: bool,
    inverted: bool,
    /// A rate with every bit set never steps.
    frozen: bool,
}

impl Slope {
    /// From a seven-bit rate.
    fn new(rate: u16, exponential: bool, decreasing: bool) -> Self {
        let rate = rate & 0x7F;
        Self {
            shift: rate >> 2,
            step: rate & 3,
            exponential,
            decreasing,
            inverted: false,
            frozen: rate == 0x7F,
        }
    }

    /// What the counter gains each sample (a power of two), and the level after the next step.
    #[inline]
    fn next(self, level: i16) -> (u32, i16) {
        let level = i32::from(level);
        let magnitude = 7 - i32::from(self.step);
        let step = if self.decreasing != self.inverted { !magnitude } else { magnitude };
        let mut step = step << 11u16.saturating_sub(self.shift);
        let mut gain = PERIOD >> self.shift.saturating_sub(11);
        if self.exponential && self.decreasing {
            step = (step * level) >> 15;
        } else if self.exponential && level > 0x6000 {
            let slower = self.shift.clamp(9, 11) - 9;
            (step, gain) = (step >> (2 - slower), gain >> slower);
        }
        let (least, most) = match (self.decreasing, self.inverted) {
            (false, _) => (-0x8000, 0x7FFF),
            (true, false) => (0, 0x7FFF),
            (true, true) => (-0x8000, 0),
        };
        (gain.max(1), (level + step).clamp(least, most) as i16)
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Ramp {
    level: i16,
    counter: u16,
}

impl Ramp {
    /// Runs for `samples`, unless a step reaches the goal first; then returns the samples left.
    #[inline]
    fn run(
        &mut self,
        slope: Slope,
        mut samples: u32,
        reached: impl Fn(i16) -> bool,
    ) -> Option<u32> {
        while !slope.frozen && samples > 0 {
            let (gain, next) = slope.next(self.level);
            let counter = u32::from(self.counter) % PERIOD;
            let wait = (PERIOD - counter + gain - 1) >> gain.trailing_zeros();
            let stuck = next == self.level && !reached(next);
            let taken = if stuck { samples } else { wait.min(samples) };
            self.counter = (counter.wrapping_add(gain.wrapping_mul(taken)) % PERIOD) as u16;
            samples -= taken;
            if taken == wait {
                self.level = next;
                if reached(next) {
                    return Some(samples);
                }
            }
        }
        None
    }

    /// For how many samples the level is sure to stay as it is, with the phase.
    #[inline]
    fn steady_for(self, slope: Slope, reached: impl Fn(i16) -> bool) -> u32 {
        let (gain, next) = slope.next(self.level);
        if slope.frozen || (next == self.level && !reached(next)) {
            return u32::MAX;
        }
        (PERIOD - u32::from(self.counter) % PERIOD - 1) >> gain.trailing_zeros()
    }
}

/// A volume register, which either sets its level or sweeps it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Volume {
    register: u16,
    ramp: Ramp,
}

impl Volume {
    pub fn register(self) -> u16 {
        self.register
    }

    #[inline]
    pub fn level(self) -> i16 {
        self.ramp.level
    }

    #[inline]
    pub fn sweeps(self) -> bool {
        self.register & 0x8000 != 0
    }

    pub fn set(&mut self, value: u16) {
        self.register = value;
        self.ramp = Ramp {
            level: if self.sweeps() { self.level() } else { (value << 1) as i16 },
            counter: 0,
        };
    }

    #[inline]
    pub fn advance(&mut self, samples: u32) {
        if self.sweeps() {
            let bit = |bit: u32| self.register >> bit & 1 != 0;
            let slope = Slope::new(self.register, bit(14), bit(13));
            let inverted = bit(12) && !(slope.exponential && slope.decreasing);
            self.ramp.run(Slope { inverted, ..slope }, samples, |_| false);
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    Attack,
    Decay,
    Sustain,
    Release,
    /// The release has reached zero.
    #[default]
    Off,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Adsr {
    pub registers: [u16; 2],
    phase: Phase,
    ramp: Ramp,
}

impl Adsr {
    #[inline]
    pub fn level(&self) -> i16 {
        self.ramp.level
    }

    #[inline]
    pub fn is_off(&self) -> bool {
        self.phase == Phase::Off
    }

    pub fn set_level(&mut self, level: i16) {
        if !self.is_off() {
            self.ramp.level = level;
        }
    }

    pub fn attack(&mut self) {
        (self.phase, self.ramp) = (Phase::Attack, Ramp::default());
    }

    pub fn release(&mut self) {
        if !matches!(self.phase, Phase::Release | Phase::Off) {
            (self.phase, self.ramp.counter) = (Phase::Release, 0);
        }
    }

    pub fn stop(&mut self) {
        (self.phase, self.ramp) = (Phase::Off, Ramp::default());
    }

    /// This phase's slope, a test for the level that ends it, and the phase that follows.
    #[inline]
    fn course(&self) -> (Slope, impl Fn(i16) -> bool + use<>, Phase) {
        let [low, high] = self.registers;
        let (slope, goal, next) = match self.phase {
            Phase::Attack => {
                (Slope::new(low >> 8, low >> 15 != 0, false), 0x7FFF..0x8000, Phase::Decay)
            }
            Phase::Decay => {
                let sustain_level = (i32::from(low & 0xF) + 1) * 0x800;
                (Slope::new(low >> 2 & 0x3C, true, true), 0..sustain_level + 1, Phase::Sustain)
            }
            Phase::Sustain => {
                (Slope::new(high >> 6, high >> 15 != 0, high >> 14 & 1 != 0), 0..0, Phase::Sustain)
            }
            Phase::Release | Phase::Off => {
                let slope = Slope::new(high << 2, high >> 5 & 1 != 0, true);
                (Slope { frozen: slope.shift == 0x1F, ..slope }, 0..1, Phase::Off)
            }
        };
        (slope, move |level| goal.contains(&i32::from(level)), next)
    }

    #[inline]
    pub fn advance(&mut self, mut samples: u32) {
        while !self.is_off() {
            let (slope, reached, next) = self.course();
            let Some(left) = self.ramp.run(slope, samples, reached) else { return };
            (self.phase, self.ramp.counter, samples) = (next, 0, left);
        }
    }

    /// Advances by one sample for each of `levels`, and stores the level that each sample gets.
    pub fn trace(&mut self, mut levels: &mut [i16]) {
        while !levels.is_empty() {
            let (slope, reached, _) = self.course();
            let steady =
                if self.is_off() { u32::MAX } else { self.ramp.steady_for(slope, reached) };
            let (now, later) =
                levels.split_at_mut(levels.len().min((steady as usize).saturating_add(1)));
            now.fill(self.level());
            self.advance(now.len() as u32);
            levels = later;
        }
    }
}
