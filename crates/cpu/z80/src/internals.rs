//! What a recompiler needs: the decoder, the flags, and where the registers lie in a [`Z80`].

use std::mem::offset_of;

pub use crate::alu::{CARRY, COPIED, HALF, PARITY, SIGN, SUBTRACT, ZERO};
pub use crate::alu::{sign_zero, sign_zero_parity};
pub use crate::decode::{Argument, Decoded, decode};
pub use crate::describe::{A, AF, BC, DE, HL, I, IX, IY, R, SP};
use crate::registers::{self, Kind, Z80};

/// Offsets into a [`Z80`].
pub mod offset {
    use super::*;

    const BYTES: usize = offset_of!(Z80, bytes);
    pub const A: usize = BYTES + registers::A;
    pub const F: usize = BYTES + registers::F;
    /// BC, DE and HL, each with its high byte first.
    pub const PAIRS: usize = BYTES + registers::BC;
    /// It has its high byte first, as IY does. The other words are in the host's order.
    pub const IX: usize = BYTES + registers::IX;
    pub const IY: usize = BYTES + registers::IY;
    /// BC', DE', HL' and AF'.
    pub const ALTERNATES: usize = offset_of!(Z80, alternates);
    pub const SP: usize = offset_of!(Z80, sp);
    pub const PC: usize = offset_of!(Z80, pc);
    pub const WZ: usize = offset_of!(Z80, wz);
    /// A byte that counts opcode fetches.
    pub const REFRESH: usize = offset_of!(Z80, refresh);
    pub const IFF1: usize = offset_of!(Z80, iff1);
    pub const IFF2: usize = offset_of!(Z80, iff2);
    /// A little-endian word that the last instruction left: F if it set the flags, [`AFTER_EI`], or 0.
    pub const LAST: usize = offset_of!(Z80, last);
}

/// What `EI` leaves at [`offset::LAST`].
pub const AFTER_EI: u16 = (Kind::DefersInterrupt as u16) << 8;

/// Moves the refresh counter on as that many opcode fetches would.
#[inline]
pub fn count_fetches(z80: &mut Z80, fetches: u64) {
    z80.refresh = z80.refresh.wrapping_add(fetches as u8);
}

/// The opcode fetches between two states, modulo 256.
#[inline]
pub fn fetches_between(earlier: &Z80, later: &Z80) -> u8 {
    later.refresh.wrapping_sub(earlier.refresh)
}
