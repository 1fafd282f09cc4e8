//! The 68000 as the tools see it: text, flow and effects, from the decoder that execution uses.
//!
//! Effects are those of an instruction that completes. They leave out what an exception does, and
//! the exchange of stack pointers when a write to `sr` changes mode.

mod architecture;
mod effects;
mod text;

use sameframe_machine::Address;
use sameframe_machine::isa::{
    Architecture, Flow, Instruction, Isa, IsaKind, RegisterId, RegisterInfo,
};

use crate::cpu::{Cpu, REGISTER_NAMES};
use crate::parse;

const SR: RegisterId = 16;
const USP: RegisterId = 17;
const SSP: RegisterId = 18;

static REGISTERS: [RegisterInfo; 19] = {
    let mut all = [RegisterInfo { name: "sr", bits: 16 }; 19];
    let mut id = 0;
    while id < REGISTER_NAMES.len() {
        all[id] = RegisterInfo { name: REGISTER_NAMES[id], bits: 32 };
        id += 1;
    }
    all[USP as usize] = RegisterInfo { name: "usp", bits: 32 };
    all[SSP as usize] = RegisterInfo { name: "ssp", bits: 32 };
    all
};

/// The 68000's instruction set. Its registers are `d0`-`d7`, `a0`-`a7`, `sr`, `usp` and `ssp`.
#[derive(Clone, Copy, Debug)]
pub struct M68000;

impl Isa for M68000 {
    fn kind(&self) -> IsaKind {
        IsaKind::M68000
    }

    fn registers(&self) -> &'static [RegisterInfo] {
        &REGISTERS
    }

    fn architecture(&self) -> &'static Architecture {
        &architecture::M68000
    }

    fn describe(&self, address: Address, bytes: &[u8]) -> Instruction {
        match parse::parse(address, bytes) {
            Some(parsed) => effects::describe(&parsed),
            None => {
                Instruction { flow: Flow::Illegal, ..Instruction::plain(address, 2, "illegal") }
            }
        }
    }

    fn text(
        &self,
        address: Address,
        bytes: &[u8],
        name: &dyn Fn(Address) -> Option<String>,
    ) -> String {
        match (parse::parse(address, bytes), bytes) {
            (Some(parsed), _) => text::disassemble(&parsed, name),
            (None, [0x4A, 0xFC, ..]) => "illegal".into(),
            (None, [high, low, ..]) => format!("dc.w ${high:02X}{low:02X}"),
            (None, [byte]) => format!("dc.b ${byte:02X}"),
            (None, []) => "(no memory)".into(),
        }
    }
}

impl Cpu {
    /// A register by its number in [`M68000`]; 0 for any other number.
    pub fn register(&self, id: RegisterId) -> u32 {
        match id {
            SR => self.sr().into(),
            USP => self.usp(),
            SSP => self.ssp(),
            _ => self.registers.get(usize::from(id)).copied().unwrap_or(0),
        }
    }

    /// Sets a register by its number in [`M68000`]. Any other number is ignored.
    pub fn set_register(&mut self, id: RegisterId, value: u32) {
        match id {
            ..SR => self.registers[usize::from(id)] = value,
            SR => self.set_sr(value as u16),
            USP => self.set_usp(value),
            SSP => self.set_ssp(value),
            _ => {}
        }
    }
}
