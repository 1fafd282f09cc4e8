//! What each R3000A and R5900 instruction reads, writes and does next, and how it is written.
//!
//! Tests hold every description against the processors themselves. A GTE register that only
//! mirrors others (`sxyp`, `irgb`, `orgb`, `lzcr`) is described through the ones it mirrors. On the
//! R5900 an operation on words writes 64 bits, the sign extension included.

mod architecture;
mod builder;
mod fpu;
mod gte;
mod integer;
mod mmi;
mod names;
mod text;
mod vu0;

use sameframe_machine::Address;
use sameframe_machine::isa::{Architecture, Instruction, Isa, IsaKind, RegisterId, RegisterInfo};

use crate::r3000::Cpu;
use builder::Builder;
use names::{BAD_VADDR, CAUSE, EPC, GTE, HI, LO, SR};

/// The PlayStation's processor, with the GTE.
#[derive(Clone, Copy, Debug)]
pub struct R3000;

/// The Emotion Engine's core, with its FPU and VU0.
#[derive(Clone, Copy, Debug)]
pub struct R5900;

macro_rules! implement_isa {
    ($name:ident, $registers:expr) => {
        impl Isa for $name {
            fn kind(&self) -> IsaKind {
                IsaKind::$name
            }

            fn registers(&self) -> &'static [RegisterInfo] {
                &$registers
            }

            fn architecture(&self) -> &'static Architecture {
                &architecture::$name
            }

            fn describe(&self, address: Address, bytes: &[u8]) -> Instruction {
                Builder::decode(self.kind(), address, bytes).instruction
            }

            fn text(
                &self,
                address: Address,
                bytes: &[u8],
                name: &dyn Fn(Address) -> Option<String>,
            ) -> String {
                Builder::decode(self.kind(), address, bytes).text(self.registers(), name)
            }
        }
    };
}
implement_isa!(R3000, names::R3000);
implement_isa!(R5900, names::R5900);

impl R3000 {
    /// A register as the next instruction would read it; 0 if there is none of that number.
    pub fn register(cpu: &Cpu, id: RegisterId) -> u32 {
        match id {
            ..HI => cpu.regs[usize::from(id)],
            HI => cpu.hi,
            LO => cpu.lo,
            SR => cpu.cop0.sr,
            CAUSE => cpu.cop0.cause,
            EPC => cpu.cop0.epc,
            BAD_VADDR => cpu.cop0.bad_vaddr,
            _ => match usize::from(id - GTE) {
                data @ ..32 => cpu.gte.read_data(data),
                control @ ..64 => cpu.gte.read_control(control),
                _ => 0,
            },
        }
    }

    /// Sets a register, cancelling any load in flight to it.
    pub fn set_register(cpu: &mut Cpu, id: RegisterId, value: u32) {
        match id {
            0 => {}
            1..HI => {
                cpu.regs[usize::from(id)] = value;
                if cpu.load_reg == u32::from(id) {
                    (cpu.load_reg, cpu.load_value) = (0, 0);
                }
            }
            HI => cpu.hi = value,
            LO => cpu.lo = value,
            SR => cpu.cop0.sr = value,
            CAUSE => cpu.cop0.cause = value,
            EPC => cpu.cop0.epc = value,
            BAD_VADDR => cpu.cop0.bad_vaddr = value,
            _ => match usize::from(id - GTE) {
                data @ ..32 => cpu.gte.write_data(data, value),
                control @ ..64 => cpu.gte.write_control(control, value),
                _ => {}
            },
        }
    }
}
