//! Sony's trigonometry, square roots and random numbers.

use crate::Angle;
use crate::tables::{ROOT, SONY_ARCTANGENT};

/// `rsin`: 4096 times the sine. It is the same in libraries with either matrix table.
pub const fn rsin(angle: Angle) -> i32 {
    angle.sin()
}

/// `rcos`: 4096 times the cosine.
pub const fn rcos(angle: Angle) -> i32 {
    angle.cos()
}

/// `csin`: 4096 times the sine, roughly. It can be 56 off, and `csin(0)` is -56.
///
/// No figures were recorded for `i32::MIN`, which counts here at its true size.
pub const fn csin(angle: Angle) -> i32 {
    let (quadrant, sine, _) = cordic(angle);
    if (quadrant >= 2) != (angle.0 < 0) { -sine } else { sine }
}

/// `ccos`: as [`csin`], for the cosine.
pub const fn ccos(angle: Angle) -> i32 {
    let (quadrant, _, cosine) = cordic(angle);
    if quadrant == 1 || quadrant == 2 { -cosine } else { cosine }
}

/// The quadrant of an angle's size, and the sine and cosine of that folded into the first quadrant.
///
/// It is the CORDIC method with six rotations, and then one by the angle that is left. That last takes
/// 4096ths of a turn for 4096ths of a radian, which is where most of the error comes from.
const fn cordic(angle: Angle) -> (u32, i32, i32) {
    /// About the arctangents of 1, 1/2, 1/4 and so on.
    const STEPS: [i32; 6] = [511, 302, 159, 81, 41, 20];
    /// 4096 over the gain of those rotations.
    const LENGTH: i32 = 2487;
    let turned = angle.0.unsigned_abs() % 4096;
    let (quadrant, within) = (turned / 1024, (turned % 1024) as i32);
    let mut left = if quadrant % 2 == 1 { 1023 - within } else { within };
    let (mut x, mut y, mut step) = (LENGTH, 0, 0);
    while step < STEPS.len() {
        let way = if left >= 0 { 1 } else { -1 };
        (x, y) = (x - way * (y >> step), y + way * (x >> step));
        left -= way * STEPS[step];
        step += 1;
    }
    (quadrant, y + ((x * left) >> 12), x - ((y * left) >> 12))
}

/// `ratan2`: the direction of `(x, y)`, from -2048 to 2048.
///
/// No figures were recorded for `i32::MIN`, which counts here at its true size.
pub fn ratan2(y: i32, x: i32) -> Angle {
    Angle::by_octant(y, x, |smaller, larger| {
        let fits = smaller < 1 << 21;
        let ratio = if fits { (smaller << 10) / larger } else { smaller / (larger >> 10) };
        SONY_ARCTANGENT[ratio as usize]
    })
}

/// `SquareRoot0`: the square root of an integer, from its top seven or eight bits. It can be 0.8% low.
///
/// No figures were recorded for negative numbers, which give 0 here.
#[doc(alias = "SquareRoot0")]
pub fn square_root0(n: i32) -> i32 {
    root(n) >> 12
}

/// `SquareRoot12`: as [`square_root0`], with 12 fraction bits in and out.
#[doc(alias = "SquareRoot12")]
pub fn square_root12(n: i32) -> i32 {
    root(n) >> 6
}

fn root(n: i32) -> i32 {
    table_position(n).map_or(0, |(index, exponent)| i32::from(ROOT[index]) << exponent)
}

/// Writes a positive number as `(1 + index / 64) * 4^exponent`, rounding down.
#[inline]
pub(super) fn table_position(n: i32) -> Option<(usize, u32)> {
    let exponent = n.checked_ilog2()? / 2;
    Some((((i64::from(n) << 6) >> (2 * exponent)) as usize - 64, exponent))
}

/// `rand` and `srand`, of Sony's C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "srand")]
pub struct Rand {
    /// The generator's whole state, as it lies in the game's memory.
    pub seed: u32,
}

impl Rand {
    /// `rand`: the next number, from 0 to 32767.
    #[doc(alias = "rand")]
    pub const fn draw(&mut self) -> i32 {
        self.seed = self.seed.wrapping_mul(0x41C6_4E6D).wrapping_add(12345);
        (self.seed >> 16 & 0x7FFF) as i32
    }
}
