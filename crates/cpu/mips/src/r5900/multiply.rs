//! The two multiply and divide pipes, used singly or side by side, and their HI and LO.

use core::array::from_fn;

use super::mmi::{lane, pack};
use super::{Cpu, Word, extend, join, split};

fn product(a: u32, b: u32, signed: bool) -> u64 {
    if signed { extend(a).wrapping_mul(extend(b)) } else { u64::from(a) * u64::from(b) }
}

/// The quotient and the remainder. Dividing by zero does not trap.
fn divide(a: u32, b: u32, signed: bool) -> (u32, u32) {
    match (b, signed) {
        (0, true) if (a as i32) < 0 => (1, a),
        (0, _) => (u32::MAX, a),
        (_, true) => {
            let (a, b) = (a as i32, b as i32);
            (a.wrapping_div(b) as u32, a.wrapping_rem(b) as u32)
        }
        (_, false) => (a / b, a % b),
    }
}

impl Cpu {
    /// The low words of a pipe's HI and LO, as one number.
    fn accumulator(&self, pipe: usize) -> u64 {
        self.hi[pipe] << 32 | self.lo[pipe] & 0xffff_ffff
    }

    fn set_accumulator(&mut self, pipe: usize, value: u64) {
        self.set_lo_and_hi(pipe, (value as u32, (value >> 32) as u32));
    }

    fn set_lo_and_hi(&mut self, pipe: usize, (lo, hi): (u32, u32)) {
        (self.lo[pipe], self.hi[pipe]) = (extend(lo), extend(hi));
    }

    /// `MFHI` to `DIVU` and `MADD`, on either pipe: both number their functions alike.
    #[inline]
    pub(super) fn multiplier(&mut self, word: Word, pipe: usize) {
        let (s, t) = (self.word(word.rs()), self.word(word.rt()));
        let signed = word.function() & 1 == 0;
        match word.function() {
            0x10 => self.set_double(word.rd(), self.hi[pipe]),
            0x11 => self.hi[pipe] = self.low[word.rs()],
            0x12 => self.set_double(word.rd(), self.lo[pipe]),
            0x13 => self.lo[pipe] = self.low[word.rs()],
            0x1a | 0x1b => self.set_lo_and_hi(pipe, divide(s, t, signed)),
            function => {
                let start = if function & 0x18 == 0x18 { 0 } else { self.accumulator(pipe) };
                self.set_accumulator(pipe, start.wrapping_add(product(s, t, signed)));
                self.set_double(word.rd(), self.lo[pipe]);
            }
        }
    }

    /// `PMULTW`, `PMADDW`, `PMSUBW` and the unsigned forms. `combine` takes the accumulator and
    /// the product.
    pub(super) fn multiply_words(
        &mut self,
        (s, t): (u128, u128),
        signed: bool,
        combine: fn(u64, u64) -> u64,
    ) -> u128 {
        join(from_fn(|pipe| {
            let product = product(split(s)[pipe] as u32, split(t)[pipe] as u32, signed);
            let result = combine(self.accumulator(pipe), product);
            self.set_accumulator(pipe, result);
            result
        }))
    }

    /// `PDIVW` and `PDIVUW`.
    pub(super) fn divide_words(&mut self, s: u128, t: u128, signed: bool) {
        for (pipe, (s, t)) in split(s).into_iter().zip(split(t)).enumerate() {
            self.set_lo_and_hi(pipe, divide(s as u32, t as u32, signed));
        }
    }

    /// `PDIVBW`: four words by one halfword.
    pub(super) fn divide_broadcast(&mut self, s: u128, t: u128) {
        let results: [_; 4] =
            from_fn(|index| divide(lane::<32>(s, index) as u32, lane::<16>(t, 0) as u32, true));
        self.lo = split(pack::<32>(|index| results[index].0.into()));
        self.hi = split(pack::<32>(|index| results[index].1.into()));
    }

    /// HI and LO as eight accumulators, in the order of the halfwords that feed them.
    fn halfword_accumulators(&self) -> [i64; 8] {
        from_fn(|index| {
            let register = if index & 2 == 0 { self.lo } else { self.hi };
            lane::<32>(register[index / 4].into(), index & 1)
        })
    }

    /// `PMULTH` and its kin. `combine` gives one accumulator from its index, its old value and
    /// all eight products.
    pub(super) fn multiply_halfwords(
        &mut self,
        (s, t): (u128, u128),
        combine: fn(usize, i64, &[i64; 8]) -> i64,
    ) -> u128 {
        let products = from_fn(|index| lane::<16>(s, index) * lane::<16>(t, index));
        let old = self.halfword_accumulators();
        let new: [i64; 8] = from_fn(|index| combine(index, old[index], &products));
        self.lo = split(pack::<32>(|index| new[[0, 1, 4, 5][index]]));
        self.hi = split(pack::<32>(|index| new[[2, 3, 6, 7][index]]));
        pack::<32>(|index| new[2 * index])
    }

    /// `PMFHL`.
    pub(super) fn gather_accumulators(&self, format: usize) -> Option<u128> {
        let words = self.halfword_accumulators();
        Some(match format {
            0 | 1 => pack::<32>(|index| words[2 * index + format]),
            2 => pack::<64>(|pipe| {
                (self.accumulator(pipe) as i64).clamp(i32::MIN.into(), i32::MAX.into())
            }),
            3 => pack::<16>(|index| words[index]),
            4 => pack::<16>(|index| words[index].clamp(i16::MIN.into(), i16::MAX.into())),
            _ => return None,
        })
    }

    /// `PMTHL.LW`.
    pub(super) fn scatter_accumulators(&mut self, value: u128) {
        const UPPER: u64 = 0xffff_ffff << 32;
        for (pipe, pair) in split(value).into_iter().enumerate() {
            self.lo[pipe] = self.lo[pipe] & UPPER | pair & !UPPER;
            self.hi[pipe] = self.hi[pipe] & UPPER | pair >> 32;
        }
    }
}
