//! The EE's divider, which also takes square roots: a radix-2 SRT recurrence.
//!
//! Each digit is -1, 0 or 1, and is chosen from the top columns of a remainder that is never added
//! up. The remainder is thrown away at the end with no correction, so a result can be on either
//! side of the true one. The circuit was established by the contributors to PCSX2's pull request
//! 12001.

use super::carry_save::CarrySave;

/// What the first digit is worth: 1.0, in a result and in a quotient's remainder.
const ONE: u32 = 1 << 25;
const DIGITS: u32 = 25;
/// The estimate adds the columns from here up, and only ORs the one below.
const FIRST_ESTIMATED: u32 = 24;

/// The quotient of two 24-bit significands, with 24 bits after its point.
pub(super) fn divide(dividend: u32, divisor: u32) -> u32 {
    recurrence(dividend << 2, |_, _| divisor << 2) >> 1
}

/// The root of a number from 1 up to 4. Both have 23 bits after the point.
pub(super) fn square_root(radicand: u32) -> u32 {
    recurrence(radicand << 1, |root, step| root.wrapping_add_signed(step / 2)) >> 2
}

/// Adds up the digits. `divisor` is given the result so far, and the step that the present digit
/// adds to it.
fn recurrence(start: u32, divisor: impl Fn(u32, i32) -> u32) -> u32 {
    let mut remainder = Remainder(CarrySave { sums: start, carries: 0 });
    let mut result = 0;
    let mut digit = 1;
    for place in 0..DIGITS {
        let step = digit * (ONE >> place) as i32;
        let reduced = remainder.minus(digit, divisor(result, step));
        result = result.wrapping_add_signed(step);
        digit = if digit == 0 { remainder } else { reduced }.next_digit();
        remainder = reduced.doubled();
    }
    result
}

#[derive(Clone, Copy)]
struct Remainder(CarrySave);

impl Remainder {
    /// Takes away `digit` times `divisor`. A 0 digit still goes through the adders, which moves
    /// bits between the two words.
    fn minus(self, digit: i32, divisor: u32) -> Self {
        let multiple = digit.unsigned_abs() * divisor;
        let subtracts = digit > 0;
        let addend = if subtracts { !multiple } else { multiple };
        Self(CarrySave::add([self.0.sums, self.0.carries | u32::from(subtracts), addend]))
    }

    fn next_digit(self) -> i32 {
        let estimate = self.0.total_from(FIRST_ESTIMATED);
        let half = (self.0.sums | self.0.carries) >> (FIRST_ESTIMATED - 1) & 1;
        i32::from(estimate + half as i32 > 0) - i32::from(estimate <= -2)
    }

    fn doubled(self) -> Self {
        Self(CarrySave { sums: self.0.sums << 1, carries: self.0.carries << 1 })
    }
}
