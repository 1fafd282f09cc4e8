//! Runs conformance cases on the R5900.

use std::convert::Infallible;

use sameframe_conformance::{Case, FlatMemory};
use sameframe_machine::isa::Isa;

use super::{Bus, Cpu};
use crate::describe::R5900;

impl Bus for FlatMemory {
    type Error = Infallible;

    fn fetch(&mut self, address: u32) -> Result<u32, Infallible> {
        Ok(u32::from_le_bytes([0, 1, 2, 3].map(|offset| self.get(address + offset))))
    }

    fn load(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Infallible> {
        (0..).zip(bytes).for_each(|(offset, byte)| *byte = self.get(address + offset));
        Ok(())
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Infallible> {
        (0..).zip(bytes).for_each(|(offset, &byte)| self.set(address + offset, byte));
        Ok(())
    }

    fn cycles(&self) -> u64 {
        0
    }
}

/// The core that a case starts with.
pub fn load(case: &Case) -> Result<Cpu, String> {
    let mut cpu = Cpu::new(case.before.register("pc") as u32);
    for (name, value) in case.before.regs.iter().filter(|(name, _)| *name != "pc") {
        let id = R5900.register_named(name).ok_or(format!("r5900 has no register {name}"))?;
        cpu.set_register(id, value.0);
    }
    Ok(cpu)
}

/// Runs a case, and says what came out wrong.
pub fn run(case: &Case) -> Result<(), String> {
    let (mut cpu, mut memory) = (load(case)?, case.load());
    for _ in 0..case.steps {
        cpu.step(&mut memory).map_err(|exception| format!("{exception:?} at {:#x}", cpu.pc()))?;
    }
    let register = |name: &str| match name {
        "pc" => Some(cpu.pc().into()),
        _ => R5900.register_named(name).map(|id| cpu.register(id)),
    };
    case.verify(register, &memory, None)
}
