//! Results and condition codes, apart from operands and timing.
//!
//! `S` is the operation's size in bytes. Operands may carry rubbish above that size; so may results.
//! Flags that the manual leaves undefined follow the SingleStepTests vectors.

use crate::cpu::Flags;
use crate::decode::{Binary, Extended, Shift, Unary};

/// The low `S` bytes at the top of a word, where the host's own flags apply to them.
#[inline(always)]
fn top<const S: u32>(value: u32) -> u32 {
    value << (32 - 8 * S)
}

#[inline(always)]
pub(crate) fn truncate<const S: u32>(value: u32) -> u32 {
    top::<S>(value) >> (32 - 8 * S)
}

#[inline(always)]
pub(crate) fn sign_extend<const S: u32>(value: u32) -> u32 {
    (top::<S>(value) as i32 >> (32 - 8 * S)) as u32
}

#[inline(always)]
fn is_negative<const S: u32>(value: u32) -> bool {
    (top::<S>(value) as i32) < 0
}

impl Flags {
    /// The flags of a move or a logical operation.
    #[inline(always)]
    pub fn test<const S: u32>(&mut self, value: u32) -> u32 {
        self.negative = is_negative::<S>(value);
        self.zero = top::<S>(value) == 0;
        self.overflow = false;
        self.carry = false;
        value
    }

    #[inline(always)]
    fn subtract<const S: u32>(&mut self, target: u32, source: u32) -> u32 {
        let (a, b) = (top::<S>(target), top::<S>(source));
        self.test::<4>(a.wrapping_sub(b));
        self.carry = a < b;
        self.overflow = (a as i32).overflowing_sub(b as i32).1;
        target.wrapping_sub(source)
    }

    #[inline(always)]
    pub fn binary<const S: u32>(&mut self, operation: Binary, target: u32, source: u32) -> u32 {
        match operation {
            Binary::Add => {
                let (a, b) = (top::<S>(target), top::<S>(source));
                self.test::<4>(a.wrapping_add(b));
                self.carry = a.overflowing_add(b).1;
                self.extend = self.carry;
                self.overflow = (a as i32).overflowing_add(b as i32).1;
                target.wrapping_add(source)
            }
            Binary::Sub => {
                let result = self.subtract::<S>(target, source);
                self.extend = self.carry;
                result
            }
            Binary::Cmp => self.subtract::<S>(target, source),
            Binary::And => self.test::<S>(target & source),
            Binary::Or => self.test::<S>(target | source),
            Binary::Eor => self.test::<S>(target ^ source),
        }
    }

    #[inline(always)]
    pub fn unary<const S: u32>(&mut self, operation: Unary, value: u32) -> u32 {
        match operation {
            Unary::Clr => self.test::<S>(0),
            Unary::Not => self.test::<S>(!value),
            Unary::Neg => self.binary::<S>(Binary::Sub, 0, value),
            Unary::Negx => self.extended::<S>(Extended::Subx, 0, value),
            Unary::Nbcd => self.extended::<S>(Extended::Sbcd, 0, value),
        }
    }

    #[inline(always)]
    pub fn extended<const S: u32>(&mut self, operation: Extended, target: u32, source: u32) -> u32 {
        let (a, b) = (i64::from(truncate::<S>(target)), i64::from(truncate::<S>(source)));
        let x = i64::from(self.extend);
        let (sum, difference) = (a + b + x, a - b - x);
        let adjustment = |low: bool, high: bool| i64::from(low) * 6 + i64::from(high) * 0x60;
        // Decimal overflow is that of the adjustment, which the chip makes as a second operation.
        let (result, overflow) = match operation {
            Extended::Addx => (sum, (a ^ sum) & (b ^ sum)),
            Extended::Subx => (difference, (a ^ b) & (a ^ difference)),
            Extended::Abcd => {
                let result = sum + adjustment((a & 15) + (b & 15) + x > 9, sum > 0x99);
                (result, !sum & result)
            }
            Extended::Sbcd => {
                let result = difference - adjustment((a & 15) - (b & 15) - x < 0, difference < 0);
                (result, difference & !result)
            }
        };
        self.carry = result >> (8 * S) != 0;
        self.extend = self.carry;
        self.overflow = is_negative::<S>(overflow as u32);
        self.negative = is_negative::<S>(result as u32);
        self.zero &= top::<S>(result as u32) == 0;
        result as u32
    }

    /// Shifts or rotates by a `count` of 0 to 63.
    #[inline(always)]
    pub fn shift<const S: u32>(&mut self, operation: Shift, value: u32, count: u32) -> u32 {
        let bits = 8 * S;
        let unsigned = u64::from(truncate::<S>(value));
        let signed = i64::from(sign_extend::<S>(value) as i32);
        if count == 0 {
            self.test::<S>(value);
            self.carry = matches!(operation, Shift::Roxl | Shift::Roxr) && self.extend;
            return value;
        }
        let rotate_left = |ring: u64, width: u32, by: u32| ring << by | ring >> (width - by);
        let (result, carry) = match operation {
            Shift::Asl | Shift::Lsl => (unsigned << count, unsigned << count >> bits),
            Shift::Lsr => (unsigned >> count, unsigned >> (count - 1)),
            Shift::Asr => ((signed >> count) as u64, (signed >> (count - 1)) as u64),
            Shift::Rol => {
                let result = rotate_left(unsigned, bits, count % bits);
                (result, result)
            }
            Shift::Ror => {
                let result = rotate_left(unsigned, bits, bits - count % bits);
                (result, result >> (bits - 1))
            }
            Shift::Roxl | Shift::Roxr => {
                let turn = count % (bits + 1);
                let by = if operation == Shift::Roxl { turn } else { bits + 1 - turn };
                let ring = rotate_left(u64::from(self.extend) << bits | unsigned, bits + 1, by);
                (ring, ring >> bits)
            }
        };
        self.test::<S>(result as u32);
        self.carry = carry & 1 != 0;
        if !matches!(operation, Shift::Rol | Shift::Ror) {
            self.extend = self.carry;
        }
        if operation == Shift::Asl {
            self.overflow = i64::from(sign_extend::<S>(result as u32) as i32) >> count != signed;
        }
        result as u32
    }
}
