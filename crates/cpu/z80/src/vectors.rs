//! Runs a conformance case on a Z80 with flat memory.

use sameframe_conformance::{Case, FlatMemory};

use crate::{Bus, Register, Z80};

struct CaseBus<'a> {
    memory: FlatMemory,
    expected_io: &'a [(u16, u8, char)],
    io: Vec<(u16, u8, char)>,
}

impl Bus for CaseBus<'_> {
    fn fetch(&mut self, address: u16) -> u8 {
        self.read(address)
    }

    fn read(&mut self, address: u16) -> u8 {
        self.memory.get(address.into())
    }

    fn write(&mut self, address: u16, value: u8) {
        self.memory.set(address.into(), value);
    }

    fn input(&mut self, port: u16) -> u8 {
        let value = self.expected_io.get(self.io.len()).map_or(0xFF, |&(_, value, _)| value);
        self.io.push((port, value, 'r'));
        value
    }

    fn output(&mut self, port: u16, value: u8) {
        self.io.push((port, value, 'w'));
    }
}

/// Says what differs from the case's registers, memory, cycles and port accesses.
pub fn run(case: &Case) -> Result<(), String> {
    let mut z80 = Z80::default();
    for (name, register) in Register::NAMED {
        z80.set(register, case.before.register(name) as u16);
    }
    let mut bus = CaseBus { memory: case.load(), expected_io: &case.io, io: Vec::new() };
    let cycles = (0..case.steps).map(|_| u64::from(z80.step(&mut bus))).sum();
    let register = |wanted: &str| {
        Register::NAMED
            .iter()
            .find(|(name, _)| *name == wanted)
            .map(|&(_, register)| z80.get(register).into())
    };
    case.verify(register, &bus.memory, Some(cycles))?;
    if bus.io == case.io {
        Ok(())
    } else {
        Err(format!("the ports saw {:x?}, not {:x?}", bus.io, case.io))
    }
}
