//! Effective addresses.
//!
//! The modes that games use most have a class of their own, so that their handlers are straight
//! code. The rest share [`OTHER`], which decodes the mode as it runs.

use super::{Core, Outcome, low_register};
use crate::alu::sign_extend;
use crate::bus::{Bus, WordOrder};
use crate::cpu::{A0, Flags, SP};
use crate::decode::Mode;

/// A data or address register.
pub(super) const REGISTER: u8 = 0;
pub(super) const IMMEDIATE: u8 = 1;
pub(super) const INDIRECT: u8 = 2;
pub(super) const POST_INCREMENT: u8 = 3;
pub(super) const PRE_DECREMENT: u8 = 4;
pub(super) const DISPLACED: u8 = 5;
pub(super) const ABSOLUTE_WORD: u8 = 6;
pub(super) const ABSOLUTE_LONG: u8 = 7;
/// From an address register or from the program counter.
pub(super) const INDEXED: u8 = 8;
/// Any mode that addresses memory.
pub(super) const OTHER: u8 = 9;

pub(super) fn class(mode: Mode) -> u8 {
    match mode {
        Mode::Data(_) | Mode::Address(_) => REGISTER,
        Mode::Immediate => IMMEDIATE,
        Mode::Indirect(_) => INDIRECT,
        Mode::PostIncrement(_) => POST_INCREMENT,
        Mode::PreDecrement(_) => PRE_DECREMENT,
        Mode::Displaced(_) => DISPLACED,
        Mode::AbsoluteWord => ABSOLUTE_WORD,
        Mode::AbsoluteLong => ABSOLUTE_LONG,
        Mode::Indexed(_) | Mode::PcIndexed => INDEXED,
        _ => OTHER,
    }
}

#[inline(always)]
pub(super) fn is_indexed(field: u16) -> bool {
    field & 0o70 == 0o60 || field & 0o77 == 0o73
}

/// How far `(An)+` and `-(An)` move. The stack pointer stays even.
#[inline(always)]
pub(super) fn stride(register: usize, size: u32) -> u32 {
    if size == 1 && register == SP { 2 } else { size }
}

impl<B: Bus> Core<'_, B> {
    #[inline(always)]
    pub(super) fn signed_extension(&mut self) -> u32 {
        sign_extend::<2>(self.extension().into())
    }

    #[inline(always)]
    pub(super) fn immediate<const S: u32>(&mut self) -> u32 {
        let first = u32::from(self.extension());
        if S == 4 { first << 16 | u32::from(self.extension()) } else { first }
    }

    /// Adds the index register and displacement of a brief extension word.
    #[inline(always)]
    pub(super) fn indexed(&self, base: u32, word: u16) -> u32 {
        let index = self.cpu.registers[usize::from(word >> 12)];
        let index = if word & 0x800 == 0 { sign_extend::<2>(index) } else { index };
        base.wrapping_add(index).wrapping_add(sign_extend::<1>(word.into()))
    }

    #[inline(always)]
    pub(super) fn pre_decrement(&mut self, register: usize, size: u32) -> u32 {
        self.cpu.registers[register] =
            self.cpu.registers[register].wrapping_sub(stride(register, size));
        self.cpu.registers[register]
    }

    /// The address that the six-bit `field` names, for an operand of `size` bytes.
    #[inline(always)]
    pub(super) fn address<const M: u8>(&mut self, field: u16, size: u32) -> u32 {
        let register = A0 + low_register(field);
        match M {
            INDIRECT => self.cpu.registers[register],
            POST_INCREMENT => {
                let address = self.cpu.registers[register];
                self.cpu.registers[register] = address.wrapping_add(stride(register, size));
                address
            }
            PRE_DECREMENT => {
                self.idle(2);
                self.pre_decrement(register, size)
            }
            DISPLACED => self.signed_extension().wrapping_add(self.cpu.registers[register]),
            ABSOLUTE_WORD => self.signed_extension(),
            ABSOLUTE_LONG => self.immediate::<4>(),
            INDEXED => {
                let base = if field & 0o10 == 0 {
                    self.cpu.registers[register]
                } else {
                    self.cpu.pc.wrapping_add(2)
                };
                self.idle(2);
                let word = self.extension();
                self.indexed(base, word)
            }
            _ => any_address(self.reborrow(), field, size),
        }
    }

    /// Reads an operand. Registers and immediates keep whatever lies above `S` bytes.
    #[inline(always)]
    pub(super) fn operand<const S: u32, const M: u8>(&mut self, field: u16) -> Outcome<u32> {
        match M {
            REGISTER => Ok(self.cpu.registers[usize::from(field & 15)]),
            IMMEDIATE => Ok(self.immediate::<S>()),
            _ => {
                let address = self.address::<M>(field, S);
                self.read::<S>(address)
            }
        }
    }

    /// Ends an instruction by rewriting its operand. A data register takes `register_clocks` more.
    #[inline(always)]
    pub(super) fn modify<const S: u32, const M: u8>(
        &mut self,
        field: u16,
        register_clocks: u32,
        change: impl FnOnce(&mut Flags, u32) -> u32,
    ) -> Outcome {
        if M == REGISTER {
            let register = low_register(field);
            let result = change(&mut self.cpu.flags, self.cpu.registers[register]);
            self.set_register::<S>(register, result);
            self.prefetch();
            self.idle(register_clocks);
            return Ok(());
        }
        let address = self.address::<M>(field, S);
        let value = self.read::<S>(address)?;
        let result = change(&mut self.cpu.flags, value);
        self.prefetch();
        self.write::<S>(address, result, WordOrder::LowFirst)
    }
}

#[inline(never)]
fn any_address<B: Bus>(mut core: Core<B>, field: u16, size: u32) -> u32 {
    if is_indexed(field) {
        return core.address::<INDEXED>(field, size);
    }
    match field & 0o77 {
        ..0o30 => core.address::<INDIRECT>(field, size),
        0o30..0o40 => core.address::<POST_INCREMENT>(field, size),
        0o40..0o50 => core.address::<PRE_DECREMENT>(field, size),
        0o50..0o60 => core.address::<DISPLACED>(field, size),
        0o70 => core.address::<ABSOLUTE_WORD>(field, size),
        0o71 => core.address::<ABSOLUTE_LONG>(field, size),
        _ => core.cpu.pc.wrapping_add(2).wrapping_add(core.signed_extension()),
    }
}
