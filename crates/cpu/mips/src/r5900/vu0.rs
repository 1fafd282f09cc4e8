//! COP2: VU0 in macro mode, after Sony's VU manual.
//!
//! Results and flags arrive at once, as if each instruction waited for the last: code that reads
//! the old Q while a division is under way sees the new one. Microprograms do not run.

mod decode;

use core::array::from_fn;

use sameframe_math::ee::{Flagged, Float};
use serde::{Deserialize, Serialize};

pub(crate) use decode::{Arithmetic, Macro, Operand};

use super::{Bus, Cpu, Exception, Executed, Word, memory};

pub(crate) const STATUS: usize = 16;
pub(crate) const MAC: usize = 17;
pub(crate) const CLIPPING: usize = 18;
pub(crate) const R: usize = 20;
pub(crate) const I: usize = 21;
pub(crate) const Q: usize = 22;

/// Where the EE sees VU0's 4 KiB of data memory.
pub(crate) const DATA_MEMORY: u32 = 0x1100_4000;

type Vector = [u32; 4];

/// Vector unit 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Vu0 {
    vectors: [Vector; 32],
    pub(super) accumulator: Vector,
    /// `vi0` to `vi15`, then the control registers, as `CFC2` numbers them.
    pub(super) control: [u32; 32],
}

impl Default for Vu0 {
    fn default() -> Self {
        let mut unit = Self { vectors: [[0; 4]; 32], accumulator: [0; 4], control: [0; 32] };
        unit.vectors[0][3] = Float::ONE.to_bits();
        unit.control[19] = 0x2e30;
        unit
    }
}

pub(super) fn to_quad(vector: Vector) -> u128 {
    vector.iter().rev().fold(0, |quad, &field| quad << 32 | u128::from(field))
}

pub(super) fn from_quad(quad: u128) -> Vector {
    from_fn(|field| (quad >> (32 * field)) as u32)
}

/// The fields that the instruction's `dest` names; x is 0.
pub(crate) fn fields(word: Word) -> impl Iterator<Item = usize> {
    (0..4).filter(move |field| word.rs() & 8 >> field != 0)
}

impl Vu0 {
    pub(super) fn quad(&self, index: usize) -> u128 {
        to_quad(self.vectors[index])
    }

    pub(super) fn set_quad(&mut self, index: usize, value: u128) {
        if index != 0 {
            self.vectors[index] = from_quad(value);
        }
    }

    /// `CTC2`. The masks are those of ps2autotests' console log.
    pub(super) fn set_control(&mut self, index: usize, value: u32) {
        let writable = match index {
            1..=15 | 27 | 31 => 0xffff,
            STATUS => 0xfc0,
            CLIPPING => 0xff_ffff,
            R => 0x7f_ffff,
            I | Q => u32::MAX,
            24 | 28 => 0xc0c,
            _ => 0,
        };
        // Forcing a break or a reset through FBRST also clears the enables written with it.
        let value = if index == 28 && value & 0x303 != 0 { 0 } else { value };
        self.control[index] = self.control[index] & !writable | value & writable;
    }

    fn integer(&self, index: usize) -> u32 {
        self.control[index & 15]
    }

    fn set_integer(&mut self, index: usize, value: u32) {
        self.set_control(index & 15, value);
    }

    fn set_fields(&mut self, word: Word, index: usize, value: Vector) {
        if index != 0 {
            fields(word).for_each(|field| self.vectors[index][field] = value[field]);
        }
    }

    /// Replaces the status flags under `mask`, and adds the raised ones to their sticky copies.
    fn set_status(&mut self, mask: u32, raised: u32) {
        self.control[STATUS] = self.control[STATUS] & !mask | raised | raised << 6;
    }

    fn arithmetic(&mut self, word: Word, operation: Arithmetic, operand: Operand) -> Vector {
        let (s, t) = (self.vectors[word.rd()], self.vectors[word.rt()]);
        let (s, t) = match operand {
            Operand::Vector => (s, t),
            Operand::Broadcast(field) => (s, [t[field]; 4]),
            Operand::Q => (s, [self.control[Q]; 4]),
            Operand::I => (s, [self.control[I]; 4]),
            Operand::Crossed => ([s[1], s[2], s[0], s[3]], [t[2], t[0], t[1], t[3]]),
        };
        let (mut results, mut mac) = (self.accumulator, 0);
        for field in fields(word) {
            let [s, t, accumulator] = [s, t, self.accumulator].map(|v| Float::from_bits(v[field]));
            let Flagged { value, overflow, underflow, .. } = match operation {
                Arithmetic::Add => s.flagged_add(t),
                Arithmetic::Subtract => s.flagged_add(-t),
                Arithmetic::Multiply => s.flagged_mul(t),
                Arithmetic::MultiplyAdd => accumulator.flagged_madd(s, t),
                Arithmetic::MultiplySubtract => accumulator.flagged_madd(-s, t),
                Arithmetic::Maximum => s.max(t).into(),
                Arithmetic::Minimum => s.min(t).into(),
            };
            results[field] = value.to_bits();
            let flags = [value.is_zero(), value.is_sign_negative(), underflow, overflow];
            for (group, raised) in flags.into_iter().enumerate() {
                mac |= u32::from(raised) << (4 * group + 3 - field);
            }
        }
        if !matches!(operation, Arithmetic::Maximum | Arithmetic::Minimum) {
            self.control[MAC] = mac;
            let any = |group: u32| u32::from(mac >> (4 * group) & 15 != 0) << group;
            self.set_status(0xf, (0..4).map(any).sum());
        }
        results
    }

    fn set_quotient(&mut self, quotient: Float, invalid: bool, by_zero: bool) {
        self.control[Q] = quotient.to_bits();
        self.set_status(0x30, u32::from(invalid) << 4 | u32::from(by_zero) << 5);
    }

    fn clip(&mut self, point: Vector, limit: Float) {
        let judge = |field: usize| {
            let value = Float::from_bits(point[field]);
            (u32::from(value > limit) | u32::from(value < -limit) << 1) << (2 * field)
        };
        self.set_control(CLIPPING, self.control[CLIPPING] << 6 | (0..3).map(judge).sum::<u32>());
    }

    /// Moves the fields that `word` names between `value` and data memory.
    fn transfer<B: Bus>(
        bus: &mut B,
        word: Word,
        at: u32,
        value: &mut Vector,
        store: bool,
    ) -> Executed<B> {
        if at & 0x400 != 0 {
            return Err(Exception::Unmodelled("VU1"));
        }
        for field in fields(word) {
            let address = DATA_MEMORY + 16 * (at & 0xff) + 4 * field as u32;
            if store {
                bus.store(address, &value[field].to_le_bytes()).map_err(Exception::Bus)?;
            } else {
                value[field] = u32::from_le_bytes(memory::load(bus, address)?);
            }
        }
        Ok(())
    }

    /// The address that a stepping pointer gives, and its value afterwards.
    fn stepped(&self, pointer: usize, down: bool) -> (u32, u32) {
        let old = self.integer(pointer);
        if down { (old.wrapping_sub(1), old.wrapping_sub(1)) } else { (old, old + 1) }
    }

    fn execute<B: Bus>(&mut self, bus: &mut B, word: Word) -> Executed<B> {
        let (fs, ft, fd) = (word.rd(), word.rt(), word.sa());
        let (mut s, is, it) = (self.vectors[fs], self.integer(fs), self.integer(ft));
        // The scalar instructions use `dest` to pick one field of each operand.
        let s_field = Float::from_bits(s[word.rs() & 3]);
        let t_field = Float::from_bits(self.vectors[ft][word.rs() >> 2 & 3]);
        match Macro::decode(word).ok_or(Exception::Reserved)? {
            Macro::Arithmetic { operation, operand, to_accumulator } => {
                let results = self.arithmetic(word, operation, operand);
                if to_accumulator {
                    self.accumulator = results;
                } else {
                    self.set_fields(word, fd, results);
                }
            }
            Macro::FromFixed(bits) => {
                self.set_fields(word, ft, s.map(|v| Float::from_fixed(v as i32, bits).to_bits()));
            }
            Macro::ToFixed(bits) => {
                self.set_fields(word, ft, s.map(|v| Float::from_bits(v).to_fixed(bits) as u32));
            }
            Macro::Absolute => self.set_fields(word, ft, s.map(|v| v & Float::MAX.to_bits())),
            Macro::Move => self.set_fields(word, ft, s),
            Macro::Rotate => self.set_fields(word, ft, [s[1], s[2], s[3], s[0]]),
            Macro::Clip => self.clip(s, Float::from_bits(self.vectors[ft][3]).abs()),
            Macro::Divide => {
                let (nothing, by_zero) = (s_field.is_zero(), t_field.is_zero());
                self.set_quotient(s_field / t_field, nothing && by_zero, !nothing && by_zero);
            }
            Macro::SquareRoot => self.set_quotient(t_field.sqrt(), t_field < Float::ZERO, false),
            Macro::ReciprocalRoot => {
                let (nothing, by_zero) = (s_field.is_zero(), t_field.is_zero());
                let invalid = t_field < Float::ZERO || nothing && by_zero;
                self.set_quotient(s_field.rsqrt(t_field), invalid, !nothing && by_zero);
            }
            Macro::Nothing => {}
            Macro::IntegerAdd => self.set_integer(fd, is + it),
            Macro::IntegerSubtract => self.set_integer(fd, is.wrapping_sub(it)),
            Macro::IntegerAddImmediate => {
                self.set_integer(ft, is.wrapping_add_signed((fd as i32) << 27 >> 27));
            }
            Macro::IntegerAnd => self.set_integer(fd, is & it),
            Macro::IntegerOr => self.set_integer(fd, is | it),
            Macro::ToInteger => self.set_integer(ft, s_field.to_bits()),
            Macro::FromInteger => self.set_fields(word, ft, [is as i16 as u32; 4]),
            Macro::Load { down } => {
                let (at, after) = self.stepped(fs, down);
                Self::transfer(bus, word, at, &mut s, false)?;
                self.set_fields(word, ft, s);
                self.set_integer(fs, after);
            }
            Macro::Store { down } => {
                let (at, after) = self.stepped(ft, down);
                Self::transfer(bus, word, at, &mut s, true)?;
                self.set_integer(ft, after);
            }
            Macro::LoadInteger => {
                Self::transfer(bus, word, is, &mut s, false)?;
                fields(word).for_each(|field| self.set_integer(ft, s[field]));
            }
            Macro::StoreInteger => Self::transfer(bus, word, is, &mut [it; 4], true)?,
            random @ (Macro::RandomNext | Macro::RandomGet) => {
                if random == Macro::RandomNext {
                    let r = self.control[R];
                    self.set_control(R, r << 1 | (r >> 4 ^ r >> 22) & 1);
                }
                self.set_fields(word, ft, [Float::ONE.to_bits() | self.control[R]; 4]);
            }
            Macro::RandomInit => self.set_control(R, s_field.to_bits()),
            Macro::RandomXor => self.set_control(R, self.control[R] ^ s_field.to_bits()),
            Macro::CallMicroprogram => {
                return Err(Exception::Unmodelled("running a VU0 microprogram"));
            }
        }
        Ok(())
    }
}

impl Cpu {
    #[inline(never)]
    pub(super) fn vector_unit<B: Bus>(&mut self, bus: &mut B, word: Word, pc: u32) -> Executed<B> {
        let (rt, index) = (word.rt(), word.rd());
        match word.rs() {
            0x01 => self.set_quad(rt, self.vu0.quad(index)),
            0x02 => self.set_word(rt, self.vu0.control[index]),
            0x05 => self.vu0.set_quad(index, self.quad(rt)),
            0x06 => self.vu0.set_control(index, self.word(rt)),
            // The condition is "VU1 is running".
            0x08 if rt < 4 => self.branch_on_coprocessor(word, pc, false),
            0x10.. => return self.vu0.execute(bus, word),
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }
}
