//! Reading and writing the game's memory, in the console's byte order.

use crate::timeline::Change;
use crate::{Error, Oracle, Result};

const MAX_TEXT_BYTES: u32 = 1 << 16;

mod sealed {
    pub trait Bits: Copy {
        const WIDTH: usize;
        fn from_bits(bits: u64) -> Self;
        fn to_bits(self) -> u64;
    }
}

/// The integers up to 64 bits, and `f32`.
///
/// Public, through `sameframe`.
pub trait Scalar: sealed::Bits {}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Scalar for $integer {}

        impl sealed::Bits for $integer {
            const WIDTH: usize = size_of::<Self>();

            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            fn to_bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64);

impl Scalar for f32 {}

impl sealed::Bits for f32 {
    const WIDTH: usize = 4;

    fn from_bits(bits: u64) -> Self {
        f32::from_bits(bits as u32)
    }

    fn to_bits(self) -> u64 {
        f32::to_bits(self).into()
    }
}

impl Oracle {
    /// Reads a number, with no side effects.
    pub fn read<T: Scalar>(&self, at: u32) -> Result<T> {
        Ok(T::from_bits(self.machine.read_unsigned(at, T::WIDTH)?))
    }

    /// Writes a number, to RAM or ROM. Watches do not fire.
    pub fn write<T: Scalar>(&mut self, at: u32, value: T) -> Result<()> {
        self.write_bits(at, T::WIDTH, value.to_bits())
    }

    /// Fills `out` from memory, with no side effects.
    pub fn read_bytes(&self, at: u32, out: &mut [u8]) -> Result<()> {
        Ok(self.machine.peek(at, out)?)
    }

    /// Reads a C string of up to 64 KiB, without its terminator, in the game's own encoding.
    pub fn read_text(&self, at: u32) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for offset in 0..=MAX_TEXT_BYTES {
            match self.read(at.wrapping_add(offset))? {
                0 => return Ok(text),
                byte => text.push(byte),
            }
        }
        Err(Error::bad_input(format!("the string at {at:#x} does not end within 64 KiB")))
    }

    /// Writes bytes, to RAM or ROM. Watches do not fire.
    pub fn write_bytes(&mut self, at: u32, bytes: &[u8]) -> Result<()> {
        // A write that failed half way would change the machine and miss the journal.
        self.machine.peek(at, &mut smallvec::SmallVec::<[u8; 64]>::from_elem(0, bytes.len()))?;
        self.change(Change::Poke(at, bytes.into()))
    }

    pub(crate) fn write_bits(&mut self, at: u32, width: usize, bits: u64) -> Result<()> {
        if self.console().is_big_endian() {
            self.write_bytes(at, &bits.to_be_bytes()[8 - width..])
        } else {
            self.write_bytes(at, &bits.to_le_bytes()[..width])
        }
    }
}
