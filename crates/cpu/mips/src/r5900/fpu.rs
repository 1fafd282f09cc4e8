//! COP1: the FPU's registers and flags. The arithmetic itself is `sameframe_math::ee`.

use sameframe_math::ee::{Flagged, Float};
use serde::{Deserialize, Serialize};

use super::{Cpu, Exception, Word};

const REVISION: u32 = 0x2e30;
const ALWAYS_SET: u32 = 0x0100_0001;
const WRITABLE: u32 = 0x0083_c078;

pub const CONDITION: u32 = 1 << 23;
const INVALID: u32 = 1 << 17;
const DIVIDE: u32 = 1 << 16;
const OVERFLOW: u32 = 1 << 15;
const UNDERFLOW: u32 = 1 << 14;
/// Each of the four flags above has a sticky copy this far below it.
const STICKY_SHIFT: u32 = 11;

/// The floating-point unit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fpu {
    /// `$f0` to `$f31`, as bits.
    pub(super) registers: [u32; 32],
    pub(super) accumulator: u32,
    pub(super) flags: u32,
}

impl Fpu {
    pub(super) fn status(&self) -> u32 {
        self.flags | ALWAYS_SET
    }

    pub(super) fn set_status(&mut self, value: u32) {
        self.flags = value & WRITABLE;
    }

    fn raise(&mut self, flag: u32, raised: bool) {
        self.flags &= !flag;
        if raised {
            self.flags |= flag | flag >> STICKY_SHIFT;
        }
    }

    fn record(&mut self, result: impl Into<Flagged>) -> u32 {
        let result = result.into();
        self.raise(OVERFLOW, result.overflow);
        self.raise(UNDERFLOW, result.underflow);
        result.value.to_bits()
    }

    fn record_division(&mut self, result: Float, invalid: bool, by_zero: bool) -> u32 {
        self.raise(INVALID, invalid);
        self.raise(DIVIDE, by_zero);
        result.to_bits()
    }

    fn single(&mut self, word: Word) -> Option<()> {
        let [s, t] = [word.rd(), word.rt()].map(|index| Float::from_bits(self.registers[index]));
        let accumulator = Float::from_bits(self.accumulator);
        let function = word.function();
        let result = match function {
            0x00 | 0x18 => self.record(s.flagged_add(t)),
            0x01 | 0x19 => self.record(s.flagged_add(-t)),
            0x02 | 0x1a => self.record(s.flagged_mul(t)),
            0x03 => {
                self.record_division(s / t, s.is_zero() && t.is_zero(), !s.is_zero() && t.is_zero())
            }
            0x04 => self.record_division(t.sqrt(), t < Float::ZERO, false),
            0x05 => self.record(s.abs()),
            0x06 => s.to_bits(),
            0x07 => self.record(-s),
            0x16 => self.record_division(s.rsqrt(t), t < Float::ZERO, t.is_zero()),
            0x1c | 0x1e => self.record(accumulator.flagged_madd(s, t)),
            0x1d | 0x1f => self.record(accumulator.flagged_madd(-s, t)),
            0x24 => s.to_i32() as u32,
            0x28 => self.record(s.max(t)),
            0x29 => self.record(s.min(t)),
            0x30 | 0x32 | 0x34 | 0x36 => {
                let holds = function & 2 != 0 && s == t || function & 4 != 0 && s < t;
                self.flags = self.flags & !CONDITION | if holds { CONDITION } else { 0 };
                return Some(());
            }
            _ => return None,
        };
        match function {
            0x18..=0x1a | 0x1e | 0x1f => self.accumulator = result,
            _ => self.registers[word.sa()] = result,
        }
        Some(())
    }
}

impl Cpu {
    pub(super) fn floating_point<E>(&mut self, word: Word, pc: u32) -> Result<(), Exception<E>> {
        let (rt, fs) = (word.rt(), word.rd());
        match word.rs() {
            0x00 => self.set_word(rt, self.fpu.registers[fs]),
            // There are two control registers, each seen sixteen times.
            0x02 => self.set_word(rt, if fs < 16 { REVISION } else { self.fpu.status() }),
            0x04 => self.fpu.registers[fs] = self.word(rt),
            0x06 if fs == 31 => self.fpu.set_status(self.word(rt)),
            0x06 => {}
            0x08 if rt < 4 => self.branch_on_coprocessor(word, pc, self.fpu.flags & CONDITION != 0),
            0x10 => return self.fpu.single(word).ok_or(Exception::Reserved),
            0x14 if word.function() == 0x20 => {
                let converted = Float::from_i32(self.fpu.registers[fs] as i32);
                self.fpu.registers[word.sa()] = converted.to_bits();
            }
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }
}
