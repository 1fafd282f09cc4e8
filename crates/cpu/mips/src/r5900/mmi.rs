//! The multimedia instructions: a 128-bit register as lanes of 8, 16, 32 or 64 bits.

use super::{Cpu, Word, join, split};

/// Lane `index`, sign-extended.
pub(super) fn lane<const BITS: usize>(value: u128, index: usize) -> i64 {
    ((value >> (BITS * index)) as i64) << (64 - BITS) >> (64 - BITS)
}

/// A register made of the low bits of each `lane(index)`.
pub(super) fn pack<const BITS: usize>(lane: impl Fn(usize) -> i64) -> u128 {
    let mask = u64::MAX >> (64 - BITS);
    (0..128 / BITS)
        .fold(0, |all, index| all | u128::from(lane(index) as u64 & mask) << (BITS * index))
}

fn each<const BITS: usize>(s: u128, t: u128, operation: impl Fn(i64, i64) -> i64) -> u128 {
    pack::<BITS>(|index| operation(lane::<BITS>(s, index), lane::<BITS>(t, index)))
}

fn shuffle<const BITS: usize>(value: u128, order: &[usize]) -> u128 {
    pack::<BITS>(|index| {
        let within = index % order.len();
        lane::<BITS>(value, index - within + order[within])
    })
}

/// The instructions that exist for words, halfwords and bytes alike. `row` is the function's
/// place in its row of four, plus 4 for the saturating rows and 8 for the MMI1 table.
fn lanewise<const BITS: usize>(row: usize, s: u128, t: u128) -> Option<u128> {
    let (lanes, all_ones, largest) = (128 / BITS, (1i64 << BITS) - 1, (1i64 << (BITS - 1)) - 1);
    let saturate = |value: i64| value.clamp(-largest - 1, largest);
    let interleave = |first: usize| {
        pack::<BITS>(|index| lane::<BITS>(if index % 2 == 0 { t } else { s }, first + index / 2))
    };
    Some(match row {
        0 => each::<BITS>(s, t, |a, b| a + b),
        1 => each::<BITS>(s, t, |a, b| a - b),
        2 => each::<BITS>(s, t, |a, b| -i64::from(a > b)),
        3 if BITS > 8 => each::<BITS>(s, t, i64::max),
        4 => each::<BITS>(s, t, |a, b| saturate(a + b)),
        5 => each::<BITS>(s, t, |a, b| saturate(a - b)),
        6 => interleave(0),
        7 => pack::<BITS>(|index| {
            lane::<BITS>(if index < lanes / 2 { t } else { s }, 2 * index % lanes)
        }),
        9 if BITS > 8 => each::<BITS>(s, t, |_, b| saturate(b.abs())),
        10 => each::<BITS>(s, t, |a, b| -i64::from(a == b)),
        11 if BITS > 8 => each::<BITS>(s, t, i64::min),
        12 => each::<BITS>(s, t, |a, b| ((a & all_ones) + (b & all_ones)).min(all_ones)),
        13 => each::<BITS>(s, t, |a, b| ((a & all_ones) - (b & all_ones)).max(0)),
        14 => interleave(lanes / 2),
        _ => return None,
    })
}

/// `PSLLH` to `PSRAW`.
fn shift<const BITS: usize>(word: Word, value: u128) -> u128 {
    let amount = word.sa() % BITS;
    each::<BITS>(value, 0, |lane, _| match word.function() & 3 {
        0 => lane << amount,
        2 => (lane & ((1 << BITS) - 1)) >> amount,
        _ => lane >> amount,
    })
}

/// `PSLLVW`, `PSRLVW` and `PSRAVW`: one word in each half, sign-extended.
fn shift_variable(s: u128, t: u128, shift: fn(i32, u32) -> i32) -> u128 {
    each::<64>(s, t, |amount, value| shift(value as i32, amount as u32).into())
}

impl Cpu {
    /// `None` for a reserved encoding.
    pub(super) fn multimedia(&mut self, word: Word) -> Option<()> {
        let (s, t) = (self.quad(word.rs()), self.quad(word.rt()));
        let result = match (word.function(), word.sa()) {
            (function @ (0x00 | 0x01 | 0x10..=0x13 | 0x18..=0x1b | 0x20 | 0x21), _) => {
                self.multiplier(word, usize::from(function >= 0x10));
                return Some(());
            }
            (0x04, _) => {
                let sign_bits = |value: i64, _| ((value ^ value >> 63).leading_zeros() - 33).into();
                join([each::<32>(s, 0, sign_bits) as u64, self.high[word.rd()]])
            }
            (0x08, 30) => each::<32>(t, 0, |v, _| {
                (v & 0x1f) << 3 | (v & 0x3e0) << 6 | (v & 0x7c00) << 9 | (v & 0x8000) << 16
            }),
            (0x08, 31) => each::<32>(t, 0, |v, _| {
                v >> 3 & 0x1f | v >> 6 & 0x3e0 | v >> 9 & 0x7c00 | v >> 16 & 0x8000
            }),
            (0x28, 4) => {
                let (differences, sums) = (lanewise::<16>(1, s, t)?, lanewise::<16>(0, s, t)?);
                join([split(differences)[0], split(sums)[1]])
            }
            (0x28, 27) => t >> (8 * self.sa) | s.unbounded_shl(128 - 8 * u32::from(self.sa)),
            (table @ (0x08 | 0x28), function) => {
                let row = function & 3 | function >> 2 & 4 | if table == 0x28 { 8 } else { 0 };
                match function >> 2 & 3 {
                    0 => lanewise::<32>(row, s, t)?,
                    1 => lanewise::<16>(row, s, t)?,
                    2 => lanewise::<8>(row, s, t)?,
                    _ => return None,
                }
            }
            (0x09 | 0x29, 13) | (0x09, 29) | (0x29, 8 | 9) | (0x31, 0) => {
                self.write_hi_and_lo(word, s, t);
                return Some(());
            }
            (0x09, function) => self.mmi2(function, s, t)?,
            (0x29, function) => self.mmi3(function, s, t)?,
            (0x30, format) => self.gather_accumulators(format)?,
            (0x34 | 0x36 | 0x37, _) => shift::<16>(word, t),
            (0x3c | 0x3e | 0x3f, _) => shift::<32>(word, t),
            _ => return None,
        };
        self.set_quad(word.rd(), result);
        Some(())
    }

    /// The instructions that have no destination register.
    fn write_hi_and_lo(&mut self, word: Word, s: u128, t: u128) {
        match word.sa() {
            8 => self.hi = split(s),
            9 => self.lo = split(s),
            13 => self.divide_words(s, t, word.function() == 0x09),
            29 => self.divide_broadcast(s, t),
            _ => self.scatter_accumulators(s),
        }
    }

    fn mmi2(&mut self, function: usize, s: u128, t: u128) -> Option<u128> {
        Some(match function {
            0 => self.multiply_words((s, t), true, u64::wrapping_add),
            2 => shift_variable(s, t, i32::wrapping_shl),
            3 => shift_variable(s, t, |value, amount| (value as u32).wrapping_shr(amount) as i32),
            4 => self.multiply_words((s, t), true, u64::wrapping_sub),
            8 => join(self.hi),
            9 => join(self.lo),
            10 => lanewise::<16>(6, s >> 64, t)?,
            12 => self.multiply_words((s, t), true, |_, product| product),
            14 => join([t as u64, s as u64]),
            16 => self.multiply_halfwords((s, t), |i, old, products| old + products[i]),
            // The manual leaves the odd accumulators undefined; these are the console's values.
            17 => self.multiply_halfwords((s, t), |i, _, products| {
                if i % 2 == 0 { products[i + 1] + products[i] } else { products[i] }
            }),
            21 => self.multiply_halfwords((s, t), |i, _, products| {
                if i % 2 == 0 { products[i + 1] - products[i] } else { !products[i] }
            }),
            18 => s & t,
            19 => s ^ t,
            20 => self.multiply_halfwords((s, t), |i, old, products| old - products[i]),
            26 => shuffle::<16>(t, &[2, 1, 0, 3]),
            27 => shuffle::<16>(t, &[3, 2, 1, 0]),
            28 => self.multiply_halfwords((s, t), |i, _, products| products[i]),
            30 => shuffle::<32>(t, &[2, 1, 0, 3]),
            31 => shuffle::<32>(t, &[1, 2, 0, 3]),
            _ => return None,
        })
    }

    fn mmi3(&mut self, function: usize, s: u128, t: u128) -> Option<u128> {
        Some(match function {
            0 => self.multiply_words((s, t), false, u64::wrapping_add),
            3 => shift_variable(s, t, i32::wrapping_shr),
            10 => each::<32>(s, t, |a, b| a << 16 | b & 0xffff),
            12 => self.multiply_words((s, t), false, |_, product| product),
            14 => join([split(s)[1], split(t)[1]]),
            18 => s | t,
            19 => !(s | t),
            26 => shuffle::<16>(t, &[0, 2, 1, 3]),
            27 => shuffle::<16>(t, &[0; 4]),
            30 => shuffle::<32>(t, &[0, 2, 1, 3]),
            _ => return None,
        })
    }
}
