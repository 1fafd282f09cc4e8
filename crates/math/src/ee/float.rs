//! Single-precision numbers as the EE's FPU and vector units compute them.
//!
//! They have IEEE 754's layout and little else: exponent 255 is an ordinary number, exponent 0
//! is zero, overflow saturates, and nothing rounds to nearest. The evidence is ps2autotests'
//! logs from a console and, for underflow, the results posted in PCSX2's pull request 12001. No
//! host float takes part in any operation.

use core::cmp::Ordering;
use core::fmt;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{booth, srt};

const SIGN: u32 = 1 << 31;
const HIDDEN_BIT: u32 = 1 << 23;
const BIAS: i32 = 127;

/// A PS2 float. Operators give the console's bits; the order of operands matters in products.
///
/// Comparisons are the FPU's, so all zeros are equal. Compare [`Float::to_bits`] for identity.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Float(u32);

/// A result, with the conditions that the hardware's status flags record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flagged {
    /// The result.
    pub value: Float,
    /// The true result was too large, and `value` is the largest number of its sign.
    pub overflow: bool,
    /// The true result was too small, and `value` is a zero of its sign: its exponent is 0. A sum
    /// keeps its fraction.
    pub underflow: bool,
}

impl From<Float> for Flagged {
    fn from(value: Float) -> Self {
        Self { value, overflow: false, underflow: false }
    }
}

impl Flagged {
    /// `magnitude * 2^scale`, cut to 24 bits.
    fn pack(sign: u32, magnitude: u32, scale: i32) -> Self {
        let packed = Self::pack_sum(sign, magnitude, scale);
        if packed.underflow { Self { value: Float(sign), ..packed } } else { packed }
    }

    /// As [`Flagged::pack`], but an underflow keeps its normalised fraction.
    fn pack_sum(sign: u32, magnitude: u32, scale: i32) -> Self {
        if magnitude == 0 {
            return Float(sign).into();
        }
        let zeros = magnitude.leading_zeros();
        let fraction = (magnitude << zeros >> 8) - HIDDEN_BIT;
        match scale + 31 - zeros as i32 + BIAS {
            256.. => Self { overflow: true, ..Float(sign | Float::MAX.0).into() },
            ..=0 => Self { underflow: true, ..Float(sign | fraction).into() },
            exponent => Float(sign | (exponent as u32) << 23 | fraction).into(),
        }
    }
}

impl Float {
    /// Positive zero.
    pub const ZERO: Self = Self(0);
    /// One.
    pub const ONE: Self = Self(0x3f80_0000);
    /// The largest number, about 6.8e38. IEEE 754 reads these bits as a NaN.
    pub const MAX: Self = Self(0x7fff_ffff);
    /// The most negative number.
    pub const MIN: Self = Self(0xffff_ffff);

    /// The number with these bits.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The bits, as the game stores them.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The number with the bits of `value`: what a compiler makes of that literal.
    pub const fn from_f32(value: f32) -> Self {
        Self(value.to_bits())
    }

    /// The `f32` with the same bits. Magnitudes from 2^128 up read as infinity or NaN.
    pub const fn to_f32(self) -> f32 {
        f32::from_bits(self.0)
    }

    /// `CVT.S.W`: bits beyond the first 24 are dropped.
    pub fn from_i32(value: i32) -> Self {
        Self::from_fixed(value, 0)
    }

    /// `CVT.W.S`: rounds toward zero and saturates.
    pub fn to_i32(self) -> i32 {
        self.to_fixed(0)
    }

    /// `VITOF`: converts a number that has `fraction_bits` bits after its point.
    pub fn from_fixed(value: i32, fraction_bits: u8) -> Self {
        let scale = -i32::from(fraction_bits);
        Flagged::pack(value as u32 & SIGN, value.unsigned_abs(), scale).value
    }

    /// `VFTOI`: the reverse of [`Float::from_fixed`]. Rounds toward zero and saturates.
    pub fn to_fixed(self, fraction_bits: u8) -> i32 {
        let significand = i64::from(self.significand());
        let magnitude = match self.scale() + i32::from(fraction_bits) {
            left @ 0.. => significand << left.min(32),
            right => significand >> (-right).min(32),
        };
        let value = if self.is_sign_negative() { -magnitude } else { magnitude };
        value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
    }

    /// Whether the exponent is 0. The fraction does not count: there are no denormals.
    pub const fn is_zero(self) -> bool {
        self.0 & !SIGN < HIDDEN_BIT
    }

    /// Whether the sign bit is set, as it is in negative zero.
    pub const fn is_sign_negative(self) -> bool {
        self.0 & SIGN != 0
    }

    /// `ABS.S`.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0 & !SIGN)
    }

    /// `MAX.S`. It orders bits, so positive zero is above negative zero.
    #[must_use]
    pub const fn max(self, other: Self) -> Self {
        if self.bit_order() < other.bit_order() { other } else { self }
    }

    /// `MIN.S`. See [`Float::max`].
    #[must_use]
    pub const fn min(self, other: Self) -> Self {
        if self.bit_order() > other.bit_order() { other } else { self }
    }

    /// `SQRT.S`: the root of the magnitude.
    #[must_use]
    pub fn sqrt(self) -> Self {
        if self.is_zero() {
            return Self::ZERO;
        }
        let exponent = self.scale() + 23;
        let root = srt::square_root(self.significand() << (exponent & 1));
        Flagged::pack(0, root, (exponent >> 1) - 23).value
    }

    /// `RSQRT.S`: `self / radicand.sqrt()`.
    #[must_use]
    pub fn rsqrt(self, radicand: Self) -> Self {
        self / radicand.sqrt()
    }

    /// `MADD.S` with `self` as the accumulator: `self + a * b`, except that a product that
    /// overflows is the result whatever `self` is.
    #[must_use]
    pub fn madd(self, a: Self, b: Self) -> Self {
        self.flagged_madd(a, b).value
    }

    /// `MSUB.S` with `self` as the accumulator: `self - a * b`. See [`Float::madd`].
    #[must_use]
    pub fn msub(self, a: Self, b: Self) -> Self {
        self.flagged_madd(-a, b).value
    }

    /// `self + other`, with its flags.
    pub fn flagged_add(self, other: Self) -> Flagged {
        let (large, small) =
            if self.abs().0 < other.abs().0 { (other, self) } else { (self, other) };
        // Alignment keeps one guard bit of the smaller number and no sticky bit.
        let distance = (large.scale() - small.scale()).min(31);
        let (big, little) = (large.significand() << 1, small.significand() << 1 >> distance);
        let magnitude = if (self.0 ^ other.0) & SIGN == 0 { big + little } else { big - little };
        let sign = if magnitude == 0 { self.0 & other.0 } else { large.0 } & SIGN;
        Flagged::pack_sum(sign, magnitude, large.scale() - 1)
    }

    /// `self * other`, with its flags.
    pub fn flagged_mul(self, other: Self) -> Flagged {
        let sign = (self.0 ^ other.0) & SIGN;
        if self.is_zero() || other.is_zero() {
            return Self(sign).into();
        }
        let product = booth::multiply(self.significand(), other.significand());
        Flagged::pack(sign, product, self.scale() + other.scale() + booth::FIRST_KEPT as i32)
    }

    /// [`Float::madd`], with its flags.
    pub fn flagged_madd(self, a: Self, b: Self) -> Flagged {
        let product = a.flagged_mul(b);
        if product.overflow { product } else { self.flagged_add(product.value) }
    }

    const fn significand(self) -> u32 {
        if self.is_zero() { 0 } else { self.0 & (HIDDEN_BIT - 1) | HIDDEN_BIT }
    }

    /// The magnitude is `significand * 2^scale`.
    const fn scale(self) -> i32 {
        (self.0 >> 23 & 0xff) as i32 - BIAS - 23
    }

    const fn bit_order(self) -> i32 {
        (if self.is_sign_negative() { self.0 ^ !SIGN } else { self.0 }) as i32
    }

    const fn value_order(self) -> i32 {
        if self.is_zero() { 0 } else { self.bit_order() }
    }
}

impl Add for Float {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.flagged_add(other).value
    }
}

impl Sub for Float {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.flagged_add(-other).value
    }
}

impl Mul for Float {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.flagged_mul(other).value
    }
}

impl Div for Float {
    type Output = Self;
    /// Anything over zero, zero included, is the largest number of the quotient's sign.
    fn div(self, other: Self) -> Self {
        let sign = (self.0 ^ other.0) & SIGN;
        if other.is_zero() {
            return Self(sign | Self::MAX.0);
        }
        if self.is_zero() {
            return Self(sign);
        }
        let quotient = srt::divide(self.significand(), other.significand());
        Flagged::pack(sign, quotient, self.scale() - other.scale() - 24).value
    }
}

impl Neg for Float {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0 ^ SIGN)
    }
}

macro_rules! assigning {
    ($($name:ident $method:ident $operator:tt),*) => {$(
        impl $name for Float {
            fn $method(&mut self, other: Self) {
                *self = *self $operator other;
            }
        }
    )*};
}
assigning!(AddAssign add_assign +, SubAssign sub_assign -, MulAssign mul_assign *, DivAssign div_assign /);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.value_order() == other.value_order()
    }
}

impl Eq for Float {}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value_order().cmp(&other.value_order())
    }
}

impl From<Float> for f64 {
    /// The exact value, for showing it.
    fn from(number: Float) -> f64 {
        let magnitude = u64::from(number.abs().0) << 29;
        let rebiased = if number.is_zero() { 0 } else { magnitude + ((1023 - 127) << 52) };
        f64::from_bits(u64::from(number.0 & SIGN) << 32 | rebiased)
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.to_f32().is_normal() { self.to_f32().fmt(f) } else { f64::from(*self).fmt(f) }
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self} ({:#010x})", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ee::Rand;

    fn bits(operation: fn(Float, Float) -> Float, a: u32, b: u32) -> u32 {
        operation(Float(a), Float(b)).0
    }

    /// From ps2autotests' `ee_fpu/muldiv.expected` and `sqrt.expected`, logged on a console.
    #[test]
    fn results_that_no_ieee_rounding_mode_gives_match_the_console() {
        assert_eq!(bits(Float::mul, 0x3f80_0000, 0x3fff_ffff), 0x3fff_fffe);
        assert_eq!(bits(Float::mul, 0x3fff_ffff, 0x3f80_0000), 0x3fff_ffff);
        assert_eq!(bits(Float::div, 0x3f80_0000, 0x3fff_ffff), 0x3f00_0001);
        assert_eq!(bits(Float::rsqrt, 0x7fff_ffff, 0x7fff_ffff), 0x5fb5_04f2);
        assert_eq!(bits(Float::rsqrt, 0x3f80_0000, 0x41c8_0000), 0x3e4c_cccd);
        assert_eq!(Float::MAX.madd(Float::MAX, Float::MIN).0, 0xffff_ffff);
    }

    /// The host's doubles are the reference: a wiring slip in the multiplier or the divider
    /// would be off by more than the last place.
    #[test]
    fn results_stay_within_the_last_place_of_the_true_value() {
        let mut rand = Rand::new();
        let mut number = || Float(0x3800_0000 + rand.draw() as u32 % 0x1000_0000);
        let places = |ours: Float, exact: f64| {
            (f64::from(ours) - exact) / (f64::from(Float(ours.0 + 1)) - f64::from(ours))
        };
        for _ in 0..50_000 {
            let (a, b) = (number(), number());
            let (x, y) = (f64::from(a), f64::from(b));
            assert!((-1.01..=0.0).contains(&places(a * b, x * y)), "{a:?} * {b:?}");
            assert!((-1.0..=0.0).contains(&places(a + b, x + y)), "{a:?} + {b:?}");
            assert!(places(a / b, x / y).abs() <= 1.0, "{a:?} / {b:?}");
            assert!(places(a.sqrt(), x / f64::from(a.sqrt())).abs() <= 2.0, "sqrt {a:?}");
        }
    }

    #[test]
    fn conversions_truncate_and_saturate() {
        assert_eq!(Float::from_i32(0x7fff_ffff).0, 0x4eff_ffff);
        assert_eq!(Float::from_fixed(-24, 4).0, (-1.5f32).to_bits());
        assert_eq!(Float::from_f32(-1.99).to_i32(), -1);
        assert_eq!(Float::from_f32(1.5).to_fixed(12), 6144);
        assert_eq!([Float::MAX.to_i32(), Float::MIN.to_i32()], [i32::MAX, i32::MIN]);
    }
}
