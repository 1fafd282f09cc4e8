//! A processor's registers as GDB wants them. `monitor registers` shows those that GDB does not know.

use std::fmt::Write;

use sameframe_machine::isa::{GdbTarget, RegisterId};
use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Error, Oracle, Result, Tooling};

struct Register {
    feature: &'static str,
    /// GDB's name.
    name: &'static str,
    /// GDB's type.
    kind: &'static str,
    bytes: usize,
    /// `None` for the program counter, and for what the console lacks.
    id: Option<RegisterId>,
}

pub struct Layout {
    pub target: &'static GdbTarget,
    big_endian: bool,
    registers: Vec<Register>,
}

fn look_up(pairs: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    pairs.iter().find(|&&(key, _)| key == name).map(|&(_, value)| value)
}

impl Layout {
    pub fn of(machine: &dyn Machine) -> Result<Self> {
        let isa = machine.isa();
        let target = isa.architecture().gdb.as_ref();
        let target =
            target.ok_or_else(|| Error::bad_input("GDB does not know this console's CPU"))?;
        let registers = target.features.iter().flat_map(|feature| {
            feature.registers.split(' ').map(move |name| Register {
                feature: feature.name,
                name,
                kind: look_up(target.types, name).unwrap_or(feature.usual_type),
                bytes: feature.register_bytes,
                id: isa.register_named(look_up(target.aliases, name).unwrap_or(name)),
            })
        });
        Ok(Self {
            target,
            big_endian: isa.architecture().is_big_endian,
            registers: registers.collect(),
        })
    }

    /// With no operating system named, GDB would assume its host's, and step by planting breakpoints.
    pub fn description(&self) -> String {
        let mut xml = format!(
            "<?xml version=\"1.0\"?><target><architecture>{}</architecture><osabi>none</osabi>",
            self.target.architecture
        );
        for group in self.registers.chunk_by(|a, b| a.feature == b.feature) {
            let _ = write!(xml, "<feature name=\"org.gnu.gdb.{}\">", group[0].feature);
            for Register { name, kind, bytes, .. } in group {
                let _ =
                    write!(xml, "<reg name=\"{name}\" bitsize=\"{}\" type=\"{kind}\"/>", bytes * 8);
            }
            xml += "</feature>";
        }
        xml + "</target>"
    }

    pub fn read(&self, machine: &dyn Machine) -> Vec<u8> {
        self.registers.iter().flat_map(|register| self.bytes_of(register, machine)).collect()
    }

    fn bytes_of(&self, register: &Register, machine: &dyn Machine) -> Vec<u8> {
        // MIPS addresses are signed.
        let pc = || (register.name == "pc").then(|| machine.pc() as i32 as u128);
        let value = register.id.map(|id| machine.register(id)).or_else(pc).unwrap_or(0);
        self.reordered(&value.to_le_bytes()[..register.bytes])
    }

    /// From little-endian to the console's order, or back.
    fn reordered(&self, bytes: &[u8]) -> Vec<u8> {
        if self.big_endian { bytes.iter().rev().copied().collect() } else { bytes.to_vec() }
    }

    /// Sets the registers that differ from `bytes`, keeping the bits that GDB does not see.
    pub fn write(&self, oracle: &mut Oracle, bytes: &[u8]) -> Result<()> {
        let before = self.read(oracle.machine());
        let mut offset = 0;
        for register in &self.registers {
            let place = offset..offset + register.bytes;
            offset = place.end;
            let Some(new) = bytes.get(place.clone()).filter(|&new| *new != before[place]) else {
                continue;
            };
            let mut value = register.id.map_or(0, |id| oracle.machine().register(id)).to_le_bytes();
            value[..new.len()].copy_from_slice(&self.reordered(new));
            match register.id {
                Some(id) => oracle.set_register_by_id(id, u128::from_le_bytes(value))?,
                None if register.name == "pc" => {
                    oracle.jump(u128::from_le_bytes(value) as Address)?
                }
                None => {}
            }
        }
        Ok(())
    }
}
