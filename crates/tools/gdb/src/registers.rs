//! Each processor's registers as GDB wants them. Source: the GDB manual, "Standard Target Features".
//!
//! GDB knows only the low 64 bits of the Emotion Engine's registers, and neither GTE nor VU0; `monitor registers`
//! shows them all. It insists on a MIPS floating-point unit, which reads as zero on the PlayStation.

use std::fmt::Write;

use sameframe_machine::isa::{IsaKind, RegisterId};
use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Oracle, Result, Tooling};

struct Register {
    feature: &'static str,
    /// GDB's name.
    name: String,
    bytes: usize,
    /// `None` for the program counter, and for what the console lacks.
    id: Option<RegisterId>,
}

pub struct Layout {
    architecture: &'static str,
    big_endian: bool,
    registers: Vec<Register>,
}

impl Layout {
    pub fn of(machine: &dyn Machine) -> Self {
        let mut registers = Vec::new();
        let mut add = |feature, bytes, names: Vec<String>| {
            for name in names {
                let ours = match name.as_str() {
                    "fp" => "a6",
                    "ps" | "status" => "sr",
                    "fcsr" => "fcr31",
                    same => same,
                };
                let id = machine
                    .isa()
                    .register_named(ours)
                    .or_else(|| machine.isa().register_named(&name));
                registers.push(Register { feature, bytes, id: id.filter(|_| name != "pc"), name });
            }
        };
        let names = |prefix: &str, count: u8, others: &[&str]| {
            (0..count)
                .map(|n| format!("{prefix}{n}"))
                .chain(others.iter().map(|&name| name.into()))
                .collect()
        };
        let kind = machine.isa().kind();
        let (architecture, word) = match kind {
            IsaKind::R3000 => ("mips:3000", 4),
            IsaKind::R5900 => ("mips:5900", 8),
            _ => ("m68k:68000", 4),
        };
        if matches!(kind, IsaKind::R3000 | IsaKind::R5900) {
            add("mips.cpu", word, names("r", 32, &["lo", "hi", "pc"]));
            add("mips.cp0", word, names("", 0, &["status", "badvaddr", "cause"]));
            add("mips.fpu", 4, names("f", 32, &["fcsr", "fir"]));
        } else {
            add("m68k.core", word, names("d", 8, &[]));
            add("m68k.core", word, names("a", 6, &["fp", "sp", "ps", "pc"]));
        }
        Self { architecture, big_endian: machine.info().console.is_big_endian(), registers }
    }

    /// With no operating system named, GDB would assume its host's, and step by planting breakpoints.
    pub fn description(&self) -> String {
        let mut xml = format!(
            "<?xml version=\"1.0\"?><target><architecture>{}</architecture><osabi>none</osabi>",
            self.architecture
        );
        for group in self.registers.chunk_by(|a, b| a.feature == b.feature) {
            let _ = write!(xml, "<feature name=\"org.gnu.gdb.{}\">", group[0].feature);
            for Register { feature, name, bytes, .. } in group {
                let kind = match (*feature, name.as_str()) {
                    ("mips.fpu", "fcsr" | "fir") => "int",
                    ("mips.fpu", _) => "ieee_single",
                    ("m68k.core", "pc") => "code_ptr",
                    ("m68k.core", "fp" | "sp") => "data_ptr",
                    _ => "int",
                };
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
