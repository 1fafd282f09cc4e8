//! Angles in 4096ths of a turn, and the sine tables of Sony's libraries.

use core::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use crate::tables::{ARCTANGENT, SINE, SINE_LIMITS};
use crate::{ONE, ShortVector};

/// An angle, where 4096 is a full turn. It keeps whole turns and its sign, as a game's variable does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Angle(pub i32);

impl Angle {
    /// No turn.
    pub const ZERO: Self = Self(0);
    /// A right angle.
    pub const QUARTER_TURN: Self = Self(1024);
    /// Half a turn.
    pub const HALF_TURN: Self = Self(2048);
    /// A full turn.
    pub const TURN: Self = Self(4096);

    /// The same direction, from 0 to 4095.
    pub const fn wrapped(self) -> Self {
        Self(self.0 & 4095)
    }

    /// The same direction, from -2048 to 2048. An exact half turn keeps its sign.
    pub const fn folded(self) -> Self {
        Self(match self.0 % 4096 {
            angle @ 2049.. => angle - 4096,
            angle @ ..-2048 => angle + 4096,
            angle => angle,
        })
    }

    /// 4096 times the sine, rounded to nearest.
    pub const fn sin(self) -> i32 {
        SineTable::Standard.entry(self.0)
    }

    /// 4096 times the cosine, rounded to nearest.
    pub const fn cos(self) -> i32 {
        SineTable::Standard.entry(self.0.wrapping_add(1024))
    }

    /// The angle, from -1024 to 1024, nearest to the arcsine of `sine / 4096`. Beyond ±4096 it is ±1024.
    ///
    /// Sony's library has no such routine; games bring tables of their own.
    pub fn asin(sine: i32) -> Self {
        let size = sine.clamp(-ONE, ONE).abs();
        Self(sine.signum() * SINE_LIMITS.partition_point(|&limit| i32::from(limit) < size) as i32)
    }

    /// A right angle less [`asin`](Self::asin): from 0 to 2048.
    pub fn acos(cosine: i32) -> Self {
        Self::QUARTER_TURN - Self::asin(cosine)
    }

    /// The direction of `(x, y)`, from -2048 to 2048, and 0 for the origin. The smaller coordinate
    /// over the larger is truncated to 1024ths, and its arctangent is rounded to nearest.
    ///
    /// Sony's [`ratan2`](crate::libgte::ratan2) can differ from this by one.
    pub fn atan2(y: i32, x: i32) -> Self {
        Self::by_octant(y, x, |smaller, larger| {
            ARCTANGENT[((u64::from(smaller) << 10) / u64::from(larger)) as usize]
        })
    }

    /// Extends an arctangent of the first octant to the whole circle.
    pub(crate) fn by_octant(y: i32, x: i32, arctangent: impl Fn(u32, u32) -> i16) -> Self {
        let angle = match (y.unsigned_abs(), x.unsigned_abs()) {
            (0, 0) => 0,
            (y, x) if y < x => arctangent(y, x),
            (y, x) => 1024 - arctangent(x, y),
        };
        let angle = i32::from(if x < 0 { 2048 - angle } else { angle });
        Self(if y < 0 { -angle } else { angle })
    }
}

impl Add for Angle {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

impl AddAssign for Angle {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Angle {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A rotation as three angles. The routine that takes it decides their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Angles {
    /// About the x axis.
    pub x: Angle,
    /// About the y axis.
    pub y: Angle,
    /// About the z axis.
    pub z: Angle,
}

impl Angles {
    /// No rotation.
    pub const ZERO: Self = Self::new(0, 0, 0);

    /// From 4096ths of a turn about each axis.
    pub const fn new(x: i32, y: i32, z: i32) -> Self {
        Self { x: Angle(x), y: Angle(y), z: Angle(z) }
    }
}

impl From<ShortVector> for Angles {
    fn from(angles: ShortVector) -> Self {
        Self::new(angles.x.into(), angles.y.into(), angles.z.into())
    }
}

/// The table that a game's matrix routines were linked with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SineTable {
    /// Rounded to nearest; recorded from PsyQ 4.1 to 4.7.
    #[default]
    Standard,
    /// One step early in the second and fourth quadrants; recorded from the Net Yaroze library,
    /// which matches PsyQ 3.5 to 3.6.
    Old,
}

impl SineTable {
    /// The sine and cosine that the matrix routines use. They look a negative angle up by its size,
    /// which matters in the old table because it is not symmetric.
    pub const fn sin_cos(self, angle: Angle) -> (i32, i32) {
        let size = angle.0.wrapping_abs();
        let sine = self.entry(size);
        (if angle.0 < 0 { -sine } else { sine }, self.entry(size.wrapping_add(1024)))
    }

    const fn entry(self, angle: i32) -> i32 {
        let step = (angle & 1023) as usize;
        let size = SINE[match (angle & 1024, self) {
            (0, _) => step,
            (_, Self::Standard) => 1024 - step,
            (_, Self::Old) => 1023 - step,
        }] as i32;
        if angle & 2048 == 0 { size } else { -size }
    }
}
