//! What the GTE's commands share: operand decoding, the 44-bit accumulators and saturation
//! (psx-spx, "GTE Saturation").

use super::{Gte, command, data, flag};

pub(super) type Triple = [i64; 3];

/// One command in progress.
pub(super) struct Pipeline<'a> {
    pub gte: &'a mut Gte,
    pub flags: u32,
    /// 12 or 0, from the `sf` bit.
    pub shift: u32,
    /// Where IR1 to IR3 saturate below, from the `lm` bit.
    pub lowest: i64,
}

pub(super) const IR_MIN: i64 = -0x8000;
pub(super) const IR_MAX: i64 = 0x7FFF;

/// The signed 16-bit value at `index` in registers that hold two each.
#[inline(always)]
pub(super) fn half(registers: &[u32], index: usize) -> i64 {
    i64::from((registers[index / 2] >> (index % 2 * 16)) as i16)
}

#[inline(always)]
pub(super) fn signed(register: u32) -> i64 {
    i64::from(register as i32)
}

/// An array of three, written out: closures this large are not reliably inlined.
macro_rules! triple {
    (|$i:ident| $component:expr) => {
        [
            {
                let $i = 0;
                $component
            },
            {
                let $i = 1;
                $component
            },
            {
                let $i = 2;
                $component
            },
        ]
    };
}
pub(super) use triple;

impl<'a> Pipeline<'a> {
    #[inline(always)]
    pub fn new(gte: &'a mut Gte, word: u32) -> Self {
        let shift = if word & command::SF != 0 { 12 } else { 0 };
        let lowest = if word & command::LM != 0 { 0 } else { IR_MIN };
        Self { gte, flags: 0, shift, lowest }
    }

    #[inline(always)]
    pub fn vertex(&self, number: usize) -> Triple {
        triple!(|i| half(&self.gte.data, 4 * number + i))
    }

    #[inline(always)]
    pub fn data_vector(&self, first: usize) -> Triple {
        triple!(|i| signed(self.gte.data[first + i]))
    }

    #[inline(always)]
    pub fn control_vector(&self, first: usize) -> Triple {
        triple!(|i| signed(self.gte.control[first + i]))
    }

    #[inline(always)]
    pub fn matrix(&self, first: usize) -> [Triple; 3] {
        triple!(|row| triple!(|column| half(&self.gte.control, 2 * first + 3 * row + column)))
    }

    /// Passes a sum through the 44-bit accumulator of component `i`.
    #[inline(always)]
    pub fn accumulate(&mut self, i: usize, sum: i64) -> i64 {
        let wrapped = sum << 20 >> 20;
        if wrapped == sum {
            return sum;
        }
        core::hint::cold_path();
        self.flags |= if sum > 0 { flag::MAC1_POSITIVE } else { flag::MAC1_NEGATIVE } >> i;
        wrapped
    }

    /// `offset * 4096 + matrix * vector`. Overflow is tested after each addition.
    #[inline(always)]
    pub fn transform(&mut self, matrix: &[Triple; 3], vector: Triple, offset: Triple) -> Triple {
        // Three products of halfwords cannot carry an ordinary offset out of 44 bits.
        let [x, y, z] = triple!(|i| offset[i] + (1 << 30));
        if (x | y | z) >> 31 == 0 {
            let [x, y, z] = vector;
            return triple!(|i| (offset[i] << 12)
                + matrix[i][0] * x
                + matrix[i][1] * y
                + matrix[i][2] * z);
        }
        core::hint::cold_path();
        let mut sums = triple!(|i| offset[i] << 12);
        for (i, sum) in sums.iter_mut().enumerate() {
            for (element, component) in matrix[i].into_iter().zip(vector) {
                *sum = self.accumulate(i, *sum + element * component);
            }
        }
        sums
    }

    #[inline(always)]
    pub fn saturate(&mut self, value: i64, low: i64, high: i64, flag: u32) -> i64 {
        if (low..=high).contains(&value) {
            return value;
        }
        core::hint::cold_path();
        self.flags |= flag;
        if value < low { low } else { high }
    }

    /// What MAC1 to MAC3 would hold for a sum.
    #[inline(always)]
    pub fn shifted(&self, sum: i64) -> i64 {
        i64::from((sum >> self.shift) as i32)
    }

    /// Sets one component of MAC and IR.
    #[inline(always)]
    pub fn store_component(&mut self, i: usize, sum: i64, flag: u32) {
        let value = self.shifted(sum);
        self.gte.data[data::MAC1 + i] = value as u32;
        self.gte.data[data::IR1 + i] = self.saturate(value, self.lowest, IR_MAX, flag) as u32;
    }

    /// Sets MAC1 to MAC3 and IR1 to IR3.
    #[inline(always)]
    pub fn store(&mut self, sums: Triple) {
        triple!(|i| self.store_component(i, sums[i], flag::IR1 >> i));
    }

    /// Sets MAC0, and gives back the whole sum: later stages see the bits that MAC0 drops.
    #[inline(always)]
    pub fn store_scalar(&mut self, sum: i64) -> i64 {
        if i64::from(sum as i32) != sum {
            core::hint::cold_path();
            self.flags |= if sum > 0 { flag::MAC0_POSITIVE } else { flag::MAC0_NEGATIVE };
        }
        self.gte.data[data::MAC0] = sum as u32;
        sum
    }
}
