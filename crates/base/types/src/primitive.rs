//! The integers and the float that a console's memory holds.

use serde::{Deserialize, Serialize};

use crate::Value;

/// How bytes in memory make a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Primitive {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
}

impl Primitive {
    pub const NAMES: [(&str, Self); 9] = [
        ("u8", Self::U8),
        ("i8", Self::I8),
        ("u16", Self::U16),
        ("i16", Self::I16),
        ("u32", Self::U32),
        ("i32", Self::I32),
        ("u64", Self::U64),
        ("i64", Self::I64),
        ("f32", Self::F32),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, primitive)| primitive)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// In bytes.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 => 8,
        }
    }

    /// All of its bits, set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.width())
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The word that `bytes` start with.
    #[inline]
    pub fn read(self, bytes: &[u8], big_endian: bool) -> u64 {
        let bytes = bytes[..self.width()].iter();
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        if big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) }
    }

    /// Puts `word` at the start of `bytes`.
    pub fn write(self, word: u64, big_endian: bool, bytes: &mut [u8]) {
        let bytes = &mut bytes[..self.width()];
        bytes.copy_from_slice(&word.to_le_bytes()[..self.width()]);
        if big_endian {
            bytes.reverse();
        }
    }

    /// The low bytes of `bits`, sign- or zero-extended.
    #[inline]
    pub fn extend(self, bits: u64) -> i64 {
        let unused = 64 - 8 * self.width();
        if self.is_signed() {
            (bits << unused) as i64 >> unused
        } else {
            (bits << unused >> unused) as i64
        }
    }

    #[inline]
    pub fn value(self, bits: u64) -> Value {
        match self {
            Self::F32 => Value::Float(f32::from_bits(bits as u32)),
            Self::U64 => Value::Integer(bits.into()),
            _ => Value::Integer(self.extend(bits).into()),
        }
    }

    /// The bits that store `value`, if it fits the width as either a signed or an unsigned number.
    pub fn bits(self, value: Value) -> Option<u64> {
        let bits = 8 * self.width();
        match (self, value) {
            (Self::F32, Value::Float(value)) => Some(value.to_bits().into()),
            (Self::F32, _) => Some((value.to_f64()? as f32).to_bits().into()),
            (_, Value::Integer(value)) if (-1 << (bits - 1)..1 << bits).contains(&value) => {
                Some(value as u64 & self.mask())
            }
            _ => None,
        }
    }
}
