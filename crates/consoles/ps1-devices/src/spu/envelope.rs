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

    /// The step before any exponential scaling.
    #[inline]
    fn linear_step(self) -> i32 {
        let magnitude = 7 - i32::from(self.step);
        let step = if self.decreasing != self.inverted { !magnitude } else { magnitude };
        step << 11u16.saturating_sub(self.shift)
    }

    /// How many steps from `level` on are all `step` at one rate, and leave the level above `floor` and
    /// below the greatest. It may be too few.
    #[inline]
    fn equal_steps(self, level: i32, step: i32, floor: i32) -> u32 {
        let room = match (self.decreasing, self.exponential) {
            _ if level < 0 || self.inverted => 0,
            (false, true) if level <= 0x6000 => 0x6000 - level,
            (false, _) => 0x7FFE - level,
            (true, true) => level - 1 - floor.max(((step + 1) << 15) / self.linear_step()),
            (true, false) => level - 1 - floor,
        };
        (room.max(0) as u32).checked_div(step.unsigned_abs()).unwrap_or(0)
    }

    /// What the counter gains each sample (a power of two), and the level after the next step.
    #[inline]
    fn next(self, level: i16) -> (u32, i16) {
        let (level, mut step) = (i32::from(level), self.linear_step());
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

/// The levels that end a phase.
#[derive(Clone, Copy)]
enum Goal {
    None,
    Greatest,
    /// From zero to this.
    AtMost(i32),
}

impl Goal {
    #[inline]
    fn is_reached(self, level: i16) -> bool {
        match self {
            Goal::None => false,
            Goal::Greatest => level == i16::MAX,
            Goal::AtMost(limit) => (0..=limit).contains(&level.into()),
        }
    }

    #[inline]
    fn floor(self) -> i32 {
        if let Goal::AtMost(limit) = self { limit } else { 0 }
    }
}

/// Samples in which the level takes one `step` in every 2^`pace`.
#[derive(Clone, Copy)]
struct Line {
    step: i32,
    pace: u32,
    samples: u32,
}

impl Line {
    #[inline]
    fn level_after(self, level: i16, samples: u32) -> i16 {
        level.wrapping_add((self.step as i16).wrapping_mul((samples >> self.pace) as i16))
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Ramp {
    level: i16,
    counter: u16,
}

impl Ramp {
    /// The next of `samples` in which the level moves in a straight line without reaching the goal.
    #[inline]
    fn line(self, slope: Slope, samples: u32, goal: Goal) -> Option<Line> {
        let (gain, next) = slope.next(self.level);
        let (step, pace) = (i32::from(next) - i32::from(self.level), PERIOD.ilog2() - gain.ilog2());
        if slope.frozen || u32::from(self.counter) >= gain || samples >> pace < 2 {
            return None;
        }
        let steps = slope.equal_steps(self.level.into(), step, goal.floor()).min(samples >> pace);
        (steps > 0).then_some(Line { step, pace, samples: steps << pace })
    }

    /// Runs for `samples`, unless a step reaches the goal first; then returns the samples left.
    #[inline]
    fn run(&mut self, slope: Slope, mut samples: u32, goal: Goal) -> Option<u32> {
        let reached = |level| goal.is_reached(level);
        while !slope.frozen && samples > 0 {
            if let Some(line) = self.line(slope, samples, goal) {
                self.level = line.level_after(self.level, line.samples);
                samples -= line.samples;
                continue;
            }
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
    fn steady_for(self, slope: Slope, goal: Goal) -> u32 {
        let (gain, next) = slope.next(self.level);
        if slope.frozen || (next == self.level && !goal.is_reached(next)) {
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
            self.ramp.run(Slope { inverted, ..slope }, samples, Goal::None);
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

    /// This phase's slope, the levels that end it, and the phase that follows.
    #[inline]
    fn course(&self) -> (Slope, Goal, Phase) {
        let [low, high] = self.registers;
        match self.phase {
            Phase::Attack => {
                (Slope::new(low >> 8, low >> 15 != 0, false), Goal::Greatest, Phase::Decay)
            }
            Phase::Decay => {
                let sustain_level = (i32::from(low & 0xF) + 1) * 0x800;
                (
                    Slope::new(low >> 2 & 0x3C, true, true),
                    Goal::AtMost(sustain_level),
                    Phase::Sustain,
                )
            }
            Phase::Sustain => (
                Slope::new(high >> 6, high >> 15 != 0, high >> 14 & 1 != 0),
                Goal::None,
                Phase::Sustain,
            ),
            Phase::Release | Phase::Off => {
                let slope = Slope::new(high << 2, high >> 5 & 1 != 0, true);
                (Slope { frozen: slope.shift == 0x1F, ..slope }, Goal::AtMost(0), Phase::Off)
            }
        }
    }

    #[inline]
    pub fn advance(&mut self, mut samples: u32) {
        while !self.is_off() {
            let (slope, goal, next) = self.course();
            let Some(left) = self.ramp.run(slope, samples, goal) else { return };
            (self.phase, self.ramp.counter, samples) = (next, 0, left);
        }
    }

    /// Advances by one sample for each of `levels`, and stores the level that each sample gets.
    pub fn trace(&mut self, mut levels: &mut [i16]) {
        while !levels.is_empty() {
            let (slope, goal, _) = self.course();
            let line = self.ramp.line(slope, levels.len() as u32, goal).filter(|_| !self.is_off());
            let line = line.unwrap_or_else(|| {
                let steady =
                    if self.is_off() { u32::MAX } else { self.ramp.steady_for(slope, goal) };
                Line { step: 0, pace: 0, samples: steady.saturating_add(1) }
            });
            let (now, later) = levels.split_at_mut(levels.len().min(line.samples as usize));
            for (level, sample) in now.iter_mut().zip(0..) {
                *level = line.level_after(self.ramp.level, sample);
            }
            self.advance(now.len() as u32);
            levels = later;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected levels come from one sample at a time, which takes no line.
    #[test]
    fn lines_give_the_levels_of_single_steps() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1500 {
            let mut single =
                Adsr { registers: [random.u16(..), random.u16(..)], ..Adsr::default() };
            single.attack();
            let (mut traced, mut skipped) = (single, single);
            for _ in 0..12 {
                let (change, level) = (random.u8(..8), random.i16(..));
                for adsr in [&mut single, &mut traced, &mut skipped] {
                    match change {
                        0 => adsr.release(),
                        1 => adsr.set_level(level),
                        2 => adsr.registers[1] = level as u16,
                        _ => {}
                    }
                }
                let mut levels = vec![0; random.usize(1..700)];
                traced.trace(&mut levels);
                skipped.advance(levels.len() as u32);
                for level in levels {
                    assert_eq!(level, single.level());
                    single.advance(1);
                }
                let state = |adsr: Adsr| (adsr.phase as u8, adsr.ramp.level, adsr.ramp.counter);
                assert_eq!([state(traced), state(skipped)], [state(single); 2]);
            }
        }
    }
}
