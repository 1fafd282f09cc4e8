//! Reads and writes of the guest's registers, and the load delay.
//!
//! The registers that compilers use most live in host registers for as long as generated code runs,
//! in every block alike. The others are operands in memory. Constants are remembered within a block.

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use sameframe_mips::r3000::Cpu;
use sameframe_mips::word::Word;

use super::block::{Code, Compiler, LOAD_VALUE};
use super::guards::Pointer;
use super::operand::{CPU, EAX, ECX, EDX, Encode, Operand, at};

pub(super) const SP: usize = 29;
pub(super) const HOST_SP: u8 = 12;
/// `v0`, `v1`, `a0` to `a2`, `s0` and `sp`, with the host register of each.
const PINNED: [(usize, u8); 7] = [(2, 6), (3, 7), (4, 8), (5, 9), (6, 10), (16, 11), (SP, HOST_SP)];

fn in_memory(index: usize) -> Operand {
    at(CPU, (offset_of!(Cpu, regs) + 4 * index) as i32)
}

fn pinned(index: usize) -> Option<u8> {
    PINNED.iter().find(|pair| pair.0 == index).map(|pair| pair.1)
}

/// Where a guest register is kept.
pub(super) fn home(index: usize) -> Operand {
    pinned(index).map_or(in_memory(index), Operand::Register)
}

/// The host register in which to work out a guest register's new value.
pub(super) fn destination(index: usize) -> u8 {
    pinned(index).unwrap_or(EAX)
}

/// Brings the processor's registers in memory up to date.
pub(super) fn spill(code: &mut Code) {
    PINNED.into_iter().for_each(|(index, host)| code.store(4, in_memory(index), host));
}

pub(super) fn reload(code: &mut Code) {
    PINNED.into_iter().for_each(|(index, host)| code.load(host, in_memory(index)));
}

impl Compiler<'_> {
    /// Notes that a register has changed.
    pub(super) fn forget(&mut self, index: usize) {
        self.facts.constants[index] = None;
        self.facts.pointers[index] = Pointer::default();
        self.facts.in_edx.take_if(|held| *held == index);
    }

    /// The nearest copy of a guest register. It holds until more code is emitted.
    pub(super) fn operand(&self, index: usize) -> Operand {
        match home(index) {
            Operand::Register(host) => Operand::Register(host),
            _ if self.just_stored == Some((index, self.code.offset())) => Operand::Register(EAX),
            _ if self.facts.in_edx == Some(index) => Operand::Register(EDX),
            memory => memory,
        }
    }

    /// Puts a guest register in a host one. It keeps the flags.
    pub(super) fn read(&mut self, host: u8, index: usize) {
        self.code.load(host, self.operand(index));
    }

    /// A host register with a guest register's value: one that has it, or else `spare`.
    pub(super) fn source(&mut self, spare: u8, index: usize) -> u8 {
        match self.operand(index) {
            Operand::Register(host) if host != EAX => host,
            _ => {
                self.read(spare, index);
                spare
            }
        }
    }

    /// The same for the base of an address, which is often needed again.
    pub(super) fn base(&mut self, index: usize) -> u8 {
        let host = self.source(EDX, index);
        if host == EDX {
            self.facts.in_edx = Some(index);
        }
        host
    }

    /// Ends the load in flight, once the instruction has read its operands. The value is lost if
    /// the instruction writes the same register. It uses `ecx` and keeps the flags.
    pub(super) fn land(&mut self, overwritten: usize) {
        let index = std::mem::take(&mut self.facts.loading);
        if index != 0 {
            if index != overwritten {
                let host = pinned(index).unwrap_or(ECX);
                self.code.load(host, at(CPU, LOAD_VALUE));
                self.code.store(4, home(index), host);
                self.forget(index);
            }
            self.code.store_constant(4, at(CPU, LOAD_VALUE), 0);
        }
    }

    /// Finishes an instruction whose result is in `host`, which must not be `ecx`.
    pub(super) fn write(&mut self, index: usize, host: u8) {
        if index != 0 {
            // Variable shifts and SUBU are the templates that may not take their operand from `eax`.
            let takes_eax =
                |next: Word| !matches!((next.opcode(), next.function()), (0, 4..=7 | 0x23));
            let is_passed_on = host == EAX
                && pinned(index).is_none()
                && self.next_if_it_overwrites(index).is_some_and(takes_eax);
            if !is_passed_on {
                self.code.store(4, home(index), host);
            }
            self.forget(index);
            self.just_stored = (host == EAX).then(|| (index, self.code.offset()));
        }
        self.land(index);
    }

    /// Finishes an instruction whose result is known. It keeps the flags.
    pub(super) fn write_constant(&mut self, index: usize, value: u32) {
        self.land(index);
        if index != 0 {
            // ADDIU and ORI of a constant are folded, so they do not read the upper half that LUI made.
            let folds = |next: Word| matches!(next.opcode(), 0x09 | 0x0d);
            if !self.next_if_it_overwrites(index).is_some_and(folds) {
                self.code.store_constant(4, home(index), value as i32);
            }
            self.forget(index);
            self.facts.constants[index] = Some(value);
            self.facts.pointers[index] = Pointer::like(value);
        }
    }

    /// The host register into which to load a value for a guest register.
    pub(super) fn load_destination(&self, index: usize) -> u8 {
        if self.site.lands_at_once { destination(index) } else { EAX }
    }

    /// Finishes a load whose value is in `host`: its [`Compiler::load_destination`], `eax` or `edx`.
    pub(super) fn write_loaded(&mut self, index: usize, host: u8) {
        if self.site.lands_at_once || index == 0 {
            return self.write(index, host);
        }
        self.land(index);
        self.code.store(4, at(CPU, LOAD_VALUE), host);
        self.facts.loading = index;
    }
}
