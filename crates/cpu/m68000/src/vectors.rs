//! Runs conformance cases on a 68000 with nothing but RAM around it.

use std::sync::LazyLock;

use sameframe_conformance::{Case, FlatMemory};

use crate::execute::ADDRESS_MASK;
use crate::{Bus, Clock, Cpu, Interpreter, REGISTER_NAMES};

struct FlatBus(FlatMemory);

impl FlatBus {
    #[inline(never)]
    fn word(&self, address: u32) -> u16 {
        u16::from_be_bytes([0, 1].map(|byte| self.0.get(address.wrapping_add(byte) & ADDRESS_MASK)))
    }
}

impl Bus for FlatBus {
    fn fetch(&mut self, _: &mut Clock, address: u32) -> u16 {
        self.word(address)
    }

    #[inline(never)]
    fn read_byte(&mut self, _: &mut Clock, address: u32) -> u8 {
        self.0.get(address)
    }

    fn read_word(&mut self, _: &mut Clock, address: u32) -> u16 {
        self.word(address)
    }

    #[inline(never)]
    fn write_byte(&mut self, _: &mut Clock, address: u32, value: u8) {
        self.0.set(address, value);
    }

    #[inline(never)]
    fn write_word(&mut self, _: &mut Clock, address: u32, value: u16) {
        self.0.set(address, (value >> 8) as u8);
        self.0.set(address + 1, value as u8);
    }
}

/// The CPU that a case starts with, and its memory.
pub fn start(case: &Case) -> (Cpu, FlatMemory) {
    let before = |name: &str| case.before.register(name) as u32;
    let bus = FlatBus(case.load());
    let mut cpu = Cpu { registers: REGISTER_NAMES.map(before), ..Cpu::default() };
    cpu.set_sr(before("sr") as u16);
    cpu.set_usp(before("usp"));
    cpu.set_ssp(before("ssp"));
    let pc = before("pc");
    cpu.set_pc(pc, [bus.word(pc), bus.word(pc.wrapping_add(2))]);
    (cpu, bus.0)
}

/// Runs `steps` instructions or exceptions.
pub fn advance(cpu: &mut Cpu, memory: FlatMemory, steps: u32) -> FlatMemory {
    static INTERPRETER: LazyLock<Interpreter<FlatBus>> = LazyLock::new(Interpreter::new);
    let mut bus = FlatBus(memory);
    for _ in 0..steps {
        INTERPRETER.step(cpu, &mut bus);
    }
    bus.0
}

/// Runs one case. The error lists all that differs from it.
pub fn run(case: &Case) -> Result<(), String> {
    let (mut cpu, memory) = start(case);
    let memory = advance(&mut cpu, memory, case.steps);
    let register = |name: &str| {
        Some(u128::from(match name {
            "usp" => cpu.usp(),
            "ssp" => cpu.ssp(),
            "sr" => cpu.sr().into(),
            "pc" => cpu.pc(),
            _ => cpu.registers[REGISTER_NAMES.iter().position(|&known| known == name)?],
        }))
    };
    case.verify(register, &memory, Some(cpu.clock.now))
}
