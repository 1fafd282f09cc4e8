//! The significand multiplier, whose products can be one bit short.
//!
//! It recodes the second operand into radix-4 Booth digits and sums the rows in carry-save
//! form, but never adds up the lowest 15 columns, so a carry out of them is lost. That is why
//! `1.0 * x` can differ from `x * 1.0`. The order in which rows meet is the one that PS2
//! hardware researchers report; ps2autotests' console logs confirm it on few inexact products.

/// A number held as two addends, as a row of full adders leaves it.
#[derive(Clone, Copy)]
pub(super) struct CarrySave {
    pub(super) sum: u32,
    pub(super) carry: u32,
}

impl CarrySave {
    pub(super) const fn of(a: u32, b: u32, c: u32) -> Self {
        Self { sum: a ^ b ^ c, carry: (a & b | a & c | b & c) << 1 }
    }

    const fn plus(self, row: u32) -> Self {
        Self::of(self.sum, self.carry, row)
    }
}

/// The lowest column that reaches the final adder.
const FIRST_SUMMED: u32 = 1 << 15;

/// The product of two 24-bit significands.
pub(super) fn multiply(a: u32, b: u32) -> u64 {
    // A negative row is its one's complement; the 1 that completes it enters the tree apart.
    let mut rows = [0u32; 8];
    let mut ones = [0u32; 8];
    for (index, (row, one)) in rows.iter_mut().zip(&mut ones).enumerate() {
        let column = 2 * index;
        let bits = (b << 1 >> column) as i32;
        let digit = (bits & 1) + (bits >> 1 & 1) - (bits >> 1 & 2);
        let magnitude = a * digit.unsigned_abs();
        *row = (if digit < 0 { !magnitude } else { magnitude }) << column;
        *one = u32::from(digit < 0) << column;
    }

    let low = CarrySave::of(rows[1], rows[2], rows[3]).plus(rows[0]);
    // Row 5's two lowest bits bypass its adders and use free inputs further down.
    let mut high = CarrySave::of(rows[4] & !0x7ff, rows[5] & !0xfff, rows[6]);
    high.carry |= ones[6] | rows[5] & 0x800;
    let high = high.plus(rows[7] | ((rows[5] & 0x400) + ones[5]));
    let all = high.plus(low.carry).plus(low.sum);
    let summed = (all.sum & FIRST_SUMMED) ^ (all.carry.wrapping_add(ones[7]) & FIRST_SUMMED);

    // Only one carry can be missing, so one column tells whether it is.
    let exact = u64::from(a) * u64::from(b);
    exact - u64::from(summed ^ (exact as u32 & FIRST_SUMMED))
}
