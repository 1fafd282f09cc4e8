//! Arithmetic and the flags that it leaves, the undocumented bits 3 and 5 included.

use crate::registers::{A, F, HL, Z80};

pub const CARRY: u8 = 0x01;
pub const SUBTRACT: u8 = 0x02;
pub const PARITY: u8 = 0x04;
pub const HALF: u8 = 0x10;
pub const ZERO: u8 = 0x40;
pub const SIGN: u8 = 0x80;
/// Bits 3 and 5, which mostly copy the result.
pub const COPIED: u8 = 0x28;

#[inline(always)]
pub(crate) fn flag(bit: u8, set: bool) -> u8 {
    if set { bit } else { 0 }
}

#[inline(always)]
pub fn sign_zero(value: u8) -> u8 {
    value & (SIGN | COPIED) | flag(ZERO, value == 0)
}

#[inline(always)]
pub(crate) fn parity(value: u8) -> u8 {
    flag(PARITY, value.count_ones() & 1 == 0)
}

#[inline(always)]
pub fn sign_zero_parity(value: u8) -> u8 {
    sign_zero(value) | parity(value)
}

impl Z80 {
    #[inline(always)]
    pub(crate) fn set_flags(&mut self, flags: u8) {
        self.bytes[F] = flags;
        self.last.q = flags;
    }

    #[inline(always)]
    pub(crate) fn carry(&self) -> u8 {
        self.bytes[F] & CARRY
    }

    /// The condition numbered as in opcodes: NZ, Z, NC, C, PO, PE, P, M.
    #[inline(always)]
    pub(crate) fn condition(&self, code: u8) -> bool {
        let bit = [ZERO, CARRY, PARITY, SIGN][usize::from(code >> 1 & 3)];
        (self.bytes[F] & bit != 0) == (code & 1 != 0)
    }

    /// The operation numbered as in opcodes: ADD, ADC, SUB, SBC, AND, XOR, OR, CP.
    #[inline(always)]
    pub(crate) fn accumulate(&mut self, operation: u8, value: u8) {
        let a = self.bytes[A];
        self.bytes[A] = match operation & 7 {
            0 => self.add(a, value, 0),
            1 => self.add(a, value, self.carry()),
            2 => self.subtract(a, value, 0),
            3 => self.subtract(a, value, self.carry()),
            4 => self.logical(a & value, HALF),
            5 => self.logical(a ^ value, 0),
            6 => self.logical(a | value, 0),
            _ => {
                self.subtract(a, value, 0);
                self.set_flags(self.bytes[F] & !COPIED | value & COPIED);
                a
            }
        };
    }

    #[inline(always)]
    fn logical(&mut self, result: u8, half: u8) -> u8 {
        self.set_flags(sign_zero_parity(result) | half);
        result
    }

    #[inline(always)]
    fn add(&mut self, a: u8, b: u8, carry: u8) -> u8 {
        let wide = u16::from(a) + u16::from(b) + u16::from(carry);
        let result = wide as u8;
        let overflow = ((a ^ result) & (b ^ result)) >> 5 & PARITY;
        self.set_flags(sign_zero(result) | (a ^ b ^ result) & HALF | overflow | (wide >> 8) as u8);
        result
    }

    #[inline(always)]
    pub(crate) fn subtract(&mut self, a: u8, b: u8, borrow: u8) -> u8 {
        let wide = u16::from(a).wrapping_sub(u16::from(b) + u16::from(borrow));
        let result = wide as u8;
        let overflow = ((a ^ b) & (a ^ result)) >> 5 & PARITY;
        self.set_flags(
            sign_zero(result)
                | (a ^ b ^ result) & HALF
                | overflow
                | SUBTRACT
                | (wide >> 8) as u8 & CARRY,
        );
        result
    }

    #[inline(always)]
    pub(crate) fn increment(&mut self, value: u8) -> u8 {
        let result = value.wrapping_add(1);
        self.set_flags(
            sign_zero(result)
                | (value ^ result) & HALF
                | flag(PARITY, result == 0x80)
                | self.carry(),
        );
        result
    }

    #[inline(always)]
    pub(crate) fn decrement(&mut self, value: u8) -> u8 {
        let result = value.wrapping_sub(1);
        let overflow = flag(PARITY, result == 0x7F);
        self.set_flags(
            sign_zero(result) | (value ^ result) & HALF | overflow | SUBTRACT | self.carry(),
        );
        result
    }

    /// `ADD` on a pair: a byte addition on each half, which keeps S, Z and P.
    #[inline(always)]
    pub(crate) fn add_pair(&mut self, at: usize, value: u16) {
        let kept = self.bytes[F] & (SIGN | ZERO | PARITY);
        self.chain_pair(at, value, 0, Self::add);
        self.set_flags(kept | self.bytes[F] & (COPIED | HALF | CARRY));
    }

    pub(crate) fn add_to_hl_with_carry(&mut self, value: u16) {
        self.chain_pair(HL, value, self.carry(), Self::add);
    }

    pub(crate) fn subtract_from_hl_with_carry(&mut self, value: u16) {
        self.chain_pair(HL, value, self.carry(), Self::subtract);
    }

    #[inline(always)]
    fn chain_pair(
        &mut self,
        at: usize,
        value: u16,
        carry: u8,
        operation: impl Fn(&mut Self, u8, u8, u8) -> u8,
    ) {
        self.wz = self.pair(at).wrapping_add(1);
        let low = operation(self, self.bytes[at + 1], value as u8, carry);
        let high = operation(self, self.bytes[at], (value >> 8) as u8, self.carry());
        self.set_pair(at, u16::from_be_bytes([high, low]));
        self.set_flags(self.bytes[F] & !flag(ZERO, low != 0));
    }

    /// The result and carry of the shift numbered as in opcodes: RLC, RRC, RL, RR, SLA, SRA, SLL, SRL.
    #[inline(always)]
    pub(crate) fn shifted(&self, operation: u8, value: u8) -> (u8, u8) {
        let (top, bottom) = (value >> 7, value & 1);
        match operation & 7 {
            0 => (value << 1 | top, top),
            1 => (value >> 1 | bottom << 7, bottom),
            2 => (value << 1 | self.carry(), top),
            3 => (value >> 1 | self.carry() << 7, bottom),
            4 => (value << 1, top),
            5 => (value >> 1 | value & 0x80, bottom),
            6 => (value << 1 | 1, top),
            _ => (value >> 1, bottom),
        }
    }

    /// RLCA, RRCA, RLA and RRA.
    #[inline(always)]
    pub(crate) fn rotate_a(&mut self, operation: u8) {
        let (result, carry) = self.shifted(operation, self.bytes[A]);
        self.bytes[A] = result;
        self.set_flags(self.bytes[F] & (SIGN | ZERO | PARITY) | result & COPIED | carry);
    }

    pub(crate) fn decimal_adjust(&mut self) {
        let (a, flags) = (self.bytes[A], self.bytes[F]);
        let carry = flags & CARRY != 0 || a > 0x99;
        let correction = flag(0x60, carry) | flag(0x06, flags & HALF != 0 || a & 0x0F > 9);
        let result = if flags & SUBTRACT != 0 {
            a.wrapping_sub(correction)
        } else {
            a.wrapping_add(correction)
        };
        self.bytes[A] = result;
        self.set_flags(
            sign_zero_parity(result) | (a ^ result) & HALF | flags & SUBTRACT | flag(CARRY, carry),
        );
    }

    pub(crate) fn complement_a(&mut self) {
        self.bytes[A] = !self.bytes[A];
        self.set_flags(self.bytes[F] & !COPIED | self.bytes[A] & COPIED | HALF | SUBTRACT);
    }

    /// SCF and CCF. Bits 3 and 5 keep their old values only if the last instruction left the flags alone.
    pub(crate) fn replace_carry(&mut self, half_and_carry: u8, q: u8) {
        let flags = self.bytes[F];
        self.set_flags(
            flags & (SIGN | ZERO | PARITY) | (q ^ flags | self.bytes[A]) & COPIED | half_and_carry,
        );
    }
}
