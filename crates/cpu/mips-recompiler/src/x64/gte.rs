//! The GTE. Moves to and from its plain registers are inline; the rest is `sameframe_math`'s.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_math::gte::{self, Gte, command, control, data};
use sameframe_mips::r3000::{Cop0, Cpu};
use sameframe_mips::word::Word;

use super::block::{Compiler, EDX};
use super::waits::Unit;

const GTE: i32 = offset_of!(Cpu, gte) as i32;
const SR: i32 = offset_of!(Cpu, cop0.sr) as i32;
/// The control registers follow the data registers, and are numbered on from them here.
const CONTROL: usize = 32;
const _: () = assert!(size_of::<Gte>() == 4 * 2 * CONTROL);

/// With the command's number known, this is a direct jump to its code.
extern "sysv64" fn execute<const NUMBER: u32>(gte: &mut Gte, word: u32) {
    gte.execute(word & !command::NUMBER | NUMBER);
}

/// The function for a command; `None` for a number that is not one.
fn executor(word: Word) -> Option<usize> {
    macro_rules! commands {
        ($($name:ident)*) => {
            match word.function() {
                $(command::$name => Some(execute::<{ command::$name }> as *const () as usize),)*
                _ => None,
            }
        };
    }
    commands!(RTPS RTPT NCLIP OP MVMVA SQR AVSZ3 AVSZ4 NCS NCT NCCS NCCT NCDS NCDT CC CDP DCPL DPCS DPCT INTPL GPF GPL)
}

extern "sysv64" fn read_data(gte: &Gte, index: u32) -> u32 {
    gte.read_data(index as usize)
}

extern "sysv64" fn write(gte: &mut Gte, index: u32, value: u32) {
    match index as usize {
        index @ ..CONTROL => gte.write_data(index, value),
        index => gte.write_control(index, value),
    }
}

impl Compiler<'_> {
    /// `None` for an encoding that is left to the stepper.
    pub(super) fn geometry(&mut self, word: Word) -> Option<()> {
        if word.opcode() == 0x12 && !matches!(word.rs(), 0 | 2 | 4 | 6 | 16..) {
            return None;
        }
        if !std::mem::replace(&mut self.facts.gte_is_on, true) {
            let stepper = self.stepper();
            asm!(self.code; test DWORD [cpu + SR], Cop0::GTE_ENABLED as i32; jz =>stepper);
        }
        if matches!((word.opcode(), word.rs()), (0x3a, _) | (0x12, 0 | 2 | 16..)) {
            self.wait_for(Unit::Gte);
        }
        let moved = word.rd() + if word.rs() & 2 == 0 { 0 } else { CONTROL };
        match (word.opcode(), word.rs()) {
            (0x32, _) => {
                self.locate(word, 4, false, false);
                asm!(self.code; mov edx, [ram + rax]);
                self.write_gte(word.rt());
            }
            (0x3a, _) => {
                self.read_gte(word.rt());
                asm!(self.code; mov edi, eax);
                self.locate(word, 4, true, false);
                asm!(self.code; mov [ram + rax], edi);
            }
            (_, 0 | 2) => {
                self.read_gte(moved);
                self.write_loaded(word.rt());
                return Some(());
            }
            (_, 4 | 6) => {
                self.read(EDX, word.rt());
                self.write_gte(moved);
            }
            _ => {
                let executor = executor(word)?;
                self.occupy(Unit::Gte, gte::cycles(word.0));
                self.call_gte(executor, word.0);
            }
        }
        self.land(0);
        Some(())
    }

    fn call_gte(&mut self, function: usize, argument: u32) {
        asm!(self.code; lea rdi, [cpu + GTE]; mov esi, argument as i32);
        self.call(function);
    }

    /// Reads a register into `eax`.
    fn read_gte(&mut self, index: usize) {
        match index {
            data::SXYP | data::IRGB | data::ORGB | data::LZCR => {
                self.call_gte(read_data as *const () as usize, index as u32);
            }
            _ => asm!(self.code; mov eax, [cpu + GTE + 4 * index as i32]),
        }
    }

    /// Writes `edx` to a register.
    fn write_gte(&mut self, index: usize) {
        use control::{DQA, FLAG, H, L33, LB3, RT33, ZSF3, ZSF4};
        match (index, index.checked_sub(CONTROL)) {
            (data::SXYP | data::IRGB | data::ORGB | data::LZCR, _) | (_, Some(FLAG)) => {
                return self.call_gte(write as *const () as usize, index as u32);
            }
            (data::VZ0 | data::VZ1 | data::VZ2 | data::IR0..=data::IR3, _)
            | (_, Some(RT33 | L33 | LB3 | H | DQA | ZSF3 | ZSF4)) => asm!(self.code; movsx edx, dx),
            (data::OTZ | data::SZ0..=data::SZ3, _) => asm!(self.code; movzx edx, dx),
            _ => {}
        }
        asm!(self.code; mov [cpu + GTE + 4 * index as i32], edx);
    }
}
