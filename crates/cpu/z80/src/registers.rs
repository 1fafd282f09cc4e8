//! The Z80's state, including the internal registers that leak into the flags.

use serde::{Deserialize, Serialize};

// Places in `Z80::bytes`. B to A are the numbers that opcodes use; F takes the place of "(HL)".
pub(crate) const B: usize = 0;
pub(crate) const C: usize = 1;
pub(crate) const D: usize = 2;
pub(crate) const H: usize = 4;
pub(crate) const L: usize = 5;
pub(crate) const F: usize = 6;
pub(crate) const A: usize = 7;
pub(crate) const BC: usize = B;
pub(crate) const DE: usize = D;
pub(crate) const HL: usize = H;
pub(crate) const IX: usize = 8;
pub(crate) const IY: usize = 10;

/// A Z80. The default value has every register zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Z80 {
    pub(crate) bytes: [u8; 12],
    /// BC', DE', HL' and AF'.
    pub(crate) alternates: [u16; 4],
    pub(crate) sp: u16,
    pub(crate) pc: u16,
    /// MEMPTR, which `BIT n,(HL)` shows in flag bits 3 and 5.
    pub(crate) wz: u16,
    pub(crate) i: u8,
    /// Counts opcode fetches. Its low seven bits are those of R.
    pub(crate) refresh: u8,
    pub(crate) refresh_bit_7: u8,
    pub(crate) interrupt_mode: u8,
    pub(crate) iff1: bool,
    pub(crate) iff2: bool,
    pub(crate) halted: bool,
    pub(crate) last: LastInstruction,
}

/// What one instruction leaves for the next to see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct LastInstruction {
    /// F if it changed the flags, else zero. `SCF` and `CCF` depend on it.
    pub q: u8,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub(crate) enum Kind {
    #[default]
    Ordinary,
    /// `LD A,I` or `LD A,R`: an interrupt taken now clears the parity flag.
    ReadIff2,
    /// `EI` or a lone prefix: no interrupt is taken before the next instruction.
    DefersInterrupt,
}

/// A register that can be read and set from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Register {
    B, C, D, E, H, L, F, A, Ix, Iy, Bc2, De2, Hl2, Af2, Sp, Pc, I, R, Im, Iff1, Iff2, Wz, Q, P, Ei,
}

impl Register {
    /// Every register, with the name that the conformance cases give it.
    #[rustfmt::skip]
    pub const NAMED: [(&'static str, Register); 25] = [
        ("b", Self::B), ("c", Self::C), ("d", Self::D), ("e", Self::E), ("h", Self::H), ("l", Self::L),
        ("f", Self::F), ("a", Self::A), ("ix", Self::Ix), ("iy", Self::Iy), ("bc_", Self::Bc2),
        ("de_", Self::De2), ("hl_", Self::Hl2), ("af_", Self::Af2), ("sp", Self::Sp), ("pc", Self::Pc),
        ("i", Self::I), ("r", Self::R), ("im", Self::Im), ("iff1", Self::Iff1), ("iff2", Self::Iff2),
        ("wz", Self::Wz), ("q", Self::Q), ("p", Self::P), ("ei", Self::Ei),
    ];
}

impl Z80 {
    /// Does what the reset pin does. The general registers keep their values.
    pub fn reset(&mut self) {
        *self =
            Self { bytes: self.bytes, alternates: self.alternates, sp: 0xFFFF, ..Self::default() };
        self.bytes[A] = 0xFF;
        self.bytes[F] = 0xFF;
    }

    /// The address of the next instruction.
    #[inline]
    pub fn pc(&self) -> u16 {
        self.pc
    }

    /// Whether it waits for an interrupt.
    #[inline]
    pub fn is_halted(&self) -> bool {
        self.halted
    }

    /// Reads a register.
    #[inline]
    pub fn get(&self, register: Register) -> u16 {
        use Register as R;
        match register {
            R::B | R::C | R::D | R::E | R::H | R::L | R::F | R::A => {
                self.bytes[register as usize].into()
            }
            R::Ix => self.pair(IX),
            R::Iy => self.pair(IY),
            R::Bc2 | R::De2 | R::Hl2 | R::Af2 => {
                self.alternates[register as usize - R::Bc2 as usize]
            }
            R::Sp => self.sp,
            R::Pc => self.pc,
            R::I => self.i.into(),
            R::R => (self.refresh & 0x7F | self.refresh_bit_7).into(),
            R::Im => self.interrupt_mode.into(),
            R::Iff1 => self.iff1.into(),
            R::Iff2 => self.iff2.into(),
            R::Wz => self.wz,
            R::Q => self.last.q.into(),
            R::P => (self.last.kind == Kind::ReadIff2).into(),
            R::Ei => (self.last.kind == Kind::DefersInterrupt).into(),
        }
    }

    /// Sets a register to as much of `value` as it holds.
    pub fn set(&mut self, register: Register, value: u16) {
        use Register as R;
        let byte = value as u8;
        match register {
            R::B | R::C | R::D | R::E | R::H | R::L | R::F | R::A => {
                self.bytes[register as usize] = byte
            }
            R::Ix => self.set_pair(IX, value),
            R::Iy => self.set_pair(IY, value),
            R::Bc2 | R::De2 | R::Hl2 | R::Af2 => {
                self.alternates[register as usize - R::Bc2 as usize] = value
            }
            R::Sp => self.sp = value,
            R::Pc => self.pc = value,
            R::I => self.i = byte,
            R::R => (self.refresh, self.refresh_bit_7) = (byte, byte & 0x80),
            R::Im => self.interrupt_mode = byte.min(2),
            R::Iff1 => self.iff1 = value != 0,
            R::Iff2 => self.iff2 = value != 0,
            R::Wz => self.wz = value,
            R::Q => self.last.q = byte,
            R::P => self.mark_last(Kind::ReadIff2, value != 0),
            R::Ei => self.mark_last(Kind::DefersInterrupt, value != 0),
        }
    }

    /// Whether the two differ in nothing but the refresh counter.
    #[inline]
    pub fn same_but_for_refresh(&self, earlier: &Self) -> bool {
        *self == Self { refresh: self.refresh, ..*earlier }
    }

    fn mark_last(&mut self, kind: Kind, is_so: bool) {
        if is_so || self.last.kind == kind {
            self.last.kind = if is_so { kind } else { Kind::Ordinary };
        }
    }

    #[inline(always)]
    pub(crate) fn pair(&self, at: usize) -> u16 {
        u16::from_be_bytes([self.bytes[at], self.bytes[at + 1]])
    }

    #[inline(always)]
    pub(crate) fn set_pair(&mut self, at: usize, value: u16) {
        [self.bytes[at], self.bytes[at + 1]] = value.to_be_bytes();
    }

    #[inline(always)]
    pub(crate) fn af(&self) -> u16 {
        u16::from_be_bytes([self.bytes[A], self.bytes[F]])
    }

    #[inline(always)]
    pub(crate) fn set_af(&mut self, value: u16) {
        [self.bytes[A], self.bytes[F]] = value.to_be_bytes();
    }

    /// The pair that bits 4 and 5 of an opcode name: BC, DE, the index register `X`, or SP.
    #[inline(always)]
    pub(crate) fn coded_pair<const X: usize>(&self, opcode: u8) -> u16 {
        match opcode >> 4 & 3 {
            0 => self.pair(BC),
            1 => self.pair(DE),
            2 => self.pair(X),
            _ => self.sp,
        }
    }

    #[inline(always)]
    pub(crate) fn set_coded_pair<const X: usize>(&mut self, opcode: u8, value: u16) {
        match opcode >> 4 & 3 {
            0 => self.set_pair(BC, value),
            1 => self.set_pair(DE, value),
            2 => self.set_pair(X, value),
            _ => self.sp = value,
        }
    }
}
