//! Every register of the core by number, as the tools address them.

use sameframe_machine::isa::RegisterId;

use super::vu0::{from_quad, to_quad};
use super::{Cpu, cop0, join, split};

/// HI, with HI1 above it.
pub const HI: RegisterId = 32;
/// LO, with LO1 above it.
pub const LO: RegisterId = 33;
/// The shift-amount register.
pub const SA: RegisterId = 34;
/// COP0's Status.
pub const SR: RegisterId = 35;
/// The first of the FPU's 32 registers.
pub const F0: RegisterId = 36;
/// The FPU's accumulator.
pub const ACC: RegisterId = F0 + 32;
/// The FPU's status register.
pub const FCR31: RegisterId = ACC + 1;
/// The first of VU0's 32 vectors.
pub const VF0: RegisterId = FCR31 + 1;
/// The first of VU0's 16 integer and 16 control registers.
pub const VI0: RegisterId = VF0 + 32;
/// VU0's accumulator.
pub const VACC: RegisterId = VI0 + 32;

impl Cpu {
    /// A register's value; 0 if there is none of that number.
    #[inline]
    pub fn register(&self, id: RegisterId) -> u128 {
        match id {
            ..HI => self.quad(id.into()),
            HI => join(self.hi),
            LO => join(self.lo),
            SA => self.sa.into(),
            SR => self.cop0.registers[cop0::STATUS].into(),
            F0..ACC => self.fpu.registers[usize::from(id - F0)].into(),
            ACC => self.fpu.accumulator.into(),
            FCR31 => self.fpu.status().into(),
            VF0..VI0 => self.vu0.quad((id - VF0).into()),
            VI0..VACC => self.vu0.control[usize::from(id - VI0)].into(),
            VACC => to_quad(self.vu0.accumulator),
            _ => 0,
        }
    }

    /// Sets the bits of a register that a program could.
    #[inline]
    pub fn set_register(&mut self, id: RegisterId, value: u128) {
        match id {
            ..HI => self.set_quad(id.into(), value),
            HI => self.hi = split(value),
            LO => self.lo = split(value),
            SA => self.sa = value as u8 & 15,
            SR => self.cop0.registers[cop0::STATUS] = value as u32,
            F0..ACC => self.fpu.registers[usize::from(id - F0)] = value as u32,
            ACC => self.fpu.accumulator = value as u32,
            FCR31 => self.fpu.set_status(value as u32),
            VF0..VI0 => self.vu0.set_quad((id - VF0).into(), value),
            VI0..VACC => self.vu0.set_control((id - VI0).into(), value as u32),
            VACC => self.vu0.accumulator = from_quad(value),
            _ => {}
        }
    }
}
