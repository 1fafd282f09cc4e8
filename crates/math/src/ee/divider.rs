//! The divide and square-root unit: a radix-2 SRT recurrence with no final correction.
//!
//! Each digit (-1, 0 or 1) is picked from the top bits of a carry-save remainder, and the last
//! remainder is thrown away, so a result is the true one rounded either up or down. The
//! selection rule is the one that PS2 hardware researchers report; ps2autotests' console logs
//! hold results on both sides of the true value, and it gives them all.

use super::multiplier::CarrySave;

const DIGITS: u32 = 25;

struct Remainder {
    value: CarrySave,
    digit: i32,
}

impl Remainder {
    const fn new(start: u32) -> Self {
        Self { value: CarrySave { sum: start, carry: 0 }, digit: 1 }
    }

    /// Takes away `digit * subtrahend`, picks the next digit and doubles the remainder.
    fn advance(&mut self, subtrahend: u32) {
        let CarrySave { sum, carry } = self.value;
        let next = match self.digit {
            1 => CarrySave::of(sum, carry | 1, !subtrahend),
            0 => CarrySave::of(sum, carry, 0),
            _ => CarrySave::of(sum, carry, subtrahend),
        };
        let seen = if self.digit == 0 { self.value } else { next };
        // The estimate adds the columns from 24 up, and only ORs column 23.
        let whole = ((seen.sum >> 24) as i8).wrapping_add((seen.carry >> 24) as i8);
        let half = (seen.sum | seen.carry) & 1 << 23 != 0;
        self.digit = match whole {
            1.. => 1,
            0 => i32::from(half),
            -1 => 0,
            _ => -1,
        };
        self.value = CarrySave { sum: next.sum << 1, carry: next.carry << 1 };
    }
}

/// The quotient of two 24-bit significands, with 24 fraction bits.
pub(super) fn divide(dividend: u32, divisor: u32) -> u32 {
    let mut remainder = Remainder::new(dividend << 2);
    let mut quotient = 0u32;
    for _ in 0..DIGITS {
        quotient = (quotient << 1).wrapping_add_signed(remainder.digit);
        remainder.advance(divisor << 2);
    }
    quotient
}

/// The square root of a number in [1, 4); both have 23 fraction bits.
pub(super) fn square_root(radicand: u32) -> u32 {
    let mut remainder = Remainder::new(radicand << 1);
    let mut root = 0u32;
    for column in (0..DIGITS).rev() {
        let half_step = remainder.digit << column;
        remainder.advance(root.wrapping_add_signed(half_step));
        root = root.wrapping_add_signed(2 * half_step);
    }
    root >> 2
}
