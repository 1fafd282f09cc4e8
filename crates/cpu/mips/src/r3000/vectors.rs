//! Runs a conformance case on the stepper, over flat memory.

use super::{Bus, Cop0, Cpu, Slot};
use sameframe_conformance::{Case, FlatMemory, State};
use sameframe_math::gte::Gte;

impl Bus for FlatMemory {
    fn fetch(&mut self, address: u32) -> Option<u32> {
        self.load(address, 4)
    }

    fn load(&mut self, address: u32, size: u32) -> Option<u32> {
        Some(
            (0..size)
                .fold(0, |value, byte| value | u32::from(self.get(address + byte)) << (8 * byte)),
        )
    }

    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        (0..size).for_each(|byte| self.set(address + byte, (value >> (8 * byte)) as u8));
        Some(())
    }
}

/// Runs a case whose `cpu` is `r3000a`. The error lists what came out wrong.
pub fn run(case: &Case) -> Result<(), String> {
    let (mut cpu, mut memory) = (load(&case.before), case.load());
    for _ in 0..case.steps {
        cpu.step(&mut memory);
    }
    case.verify(|name| register(&cpu, name).map(u128::from), &memory, None)
}

fn load(state: &State) -> Cpu {
    let get = |name: &str| state.register(name) as u32;
    let slot = match (get("in_delay_slot"), get("branch_taken")) {
        (0, _) => Slot::None,
        (_, 0) => Slot::NotTaken,
        _ => Slot::Jump,
    };
    Cpu {
        regs: std::array::from_fn(
            |number| if number == 0 { 0 } else { get(&format!("r{number}")) },
        ),
        hi: get("hi"),
        lo: get("lo"),
        pc: get("pc"),
        branch_target: get("branch_target"),
        load_reg: get("load_reg"),
        load_value: get("load_value"),
        slot,
        cop0: Cop0 {
            sr: get("sr"),
            cause: get("cause"),
            epc: get("epc"),
            tar: get("tar"),
            ..Cop0::default()
        },
        gte: Gte::from_words(&std::array::from_fn(|number| get(&format!("gte{number}")))),
        ..Cpu::default()
    }
}

fn register(cpu: &Cpu, name: &str) -> Option<u32> {
    let numbered = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
    Some(match name {
        "hi" => cpu.hi,
        "lo" => cpu.lo,
        "pc" => cpu.pc,
        "sr" => cpu.cop0.sr,
        "cause" => cpu.cop0.cause,
        "epc" => cpu.cop0.epc,
        "tar" => cpu.cop0.tar,
        "load_reg" => cpu.load_reg,
        "load_value" => cpu.load_value,
        "in_delay_slot" => u32::from(cpu.slot != Slot::None),
        "branch_taken" => u32::from(cpu.slot.is_taken()),
        "branch_target" => cpu.branch_target,
        _ => match numbered("gte") {
            Some(number) => *cpu.gte.to_words().get(number)?,
            None => *cpu.regs.get(numbered("r")?)?,
        },
    })
}
