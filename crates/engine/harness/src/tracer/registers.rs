//! Which bits of the registers a call reads before it writes them.
//!
//! Saving a register on the stack is no use of it, and loading it back undoes what was written meanwhile.

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Access, AccessKind, Address, Machine};

use super::Decoded;
use crate::RegisterValue;

/// Bits of a register that lie on the stack as the call was given them.
#[derive(Clone, Copy)]
struct Saved {
    at: Address,
    length: u32,
    id: RegisterId,
    mask: u128,
}

pub(super) struct Registers {
    at_entry: Vec<u128>,
    read: Vec<u128>,
    written: Vec<u128>,
    saved: Vec<Saved>,
    /// Saved by the instruction under way, whose own write must not end them.
    saving: Vec<Saved>,
}

impl Registers {
    pub fn at_entry(machine: &dyn Machine) -> Self {
        let count = machine.isa().registers().len();
        Self {
            at_entry: (0..count).map(|id| machine.register(id as RegisterId)).collect(),
            read: vec![0; count],
            written: vec![0; count],
            saved: Vec::new(),
            saving: Vec::new(),
        }
    }

    #[inline]
    pub fn read(&mut self, id: RegisterId, mask: u128) {
        self.read[usize::from(id)] |= mask & !self.written[usize::from(id)];
    }

    #[inline]
    pub fn write(&mut self, id: RegisterId, mask: u128) {
        self.written[usize::from(id)] |= mask;
    }

    /// To be called before the instruction runs.
    #[inline]
    pub fn before(&mut self, decoded: &Decoded, machine: &dyn Machine) {
        decoded.reads.iter().for_each(|&(id, mask)| self.read(id, mask));
        for &(id, mask, memory) in &decoded.pushes {
            let mask = mask & !self.written[usize::from(id)];
            if mask != 0 {
                let (at, length) = memory.resolve(|id| machine.register(id));
                self.saving.push(Saved {
                    at: machine.canonical(at),
                    length: length.into(),
                    id,
                    mask,
                });
            }
        }
        decoded.writes.iter().for_each(|&(id, mask)| self.write(id, mask));
    }

    /// To be called for each access to the call's own frames. `decoded` is missing for the BIOS.
    pub fn stack_access(&mut self, access: &Access, decoded: Option<&Decoded>) {
        if access.kind == AccessKind::Write {
            return self.saved.retain(|saved| !access.overlaps(saved.at, saved.length));
        }
        for saved in self.saved.iter().filter(|saved| access.overlaps(saved.at, saved.length)) {
            let restores = |decoded: &Decoded| {
                decoded.is_load && decoded.writes.iter().any(|&(id, _)| id == saved.id)
            };
            if decoded.is_some_and(restores) {
                self.written[usize::from(saved.id)] &= !saved.mask;
            } else {
                self.read[usize::from(saved.id)] |= saved.mask;
            }
        }
    }

    /// To be called once the instruction has run. What it put outside the call's frames has been used.
    #[inline]
    pub fn after(&mut self, is_own: impl Fn(Address) -> bool) {
        while let Some(saved) = self.saving.pop() {
            if is_own(saved.at) {
                self.saved.push(saved);
            } else {
                self.read[usize::from(saved.id)] |= saved.mask;
            }
        }
    }

    /// As the call returns: its inputs, and what it left changed.
    pub fn finish(&self, machine: &dyn Machine) -> (Vec<RegisterValue>, Vec<RegisterValue>) {
        let (isa, mut inputs, mut outputs) = (machine.isa(), Vec::new(), Vec::new());
        let cpu = isa.architecture();
        for (id, info) in (0..).zip(isa.registers()) {
            let (read, written) = (self.read[usize::from(id)], self.written[usize::from(id)]);
            let is_linkage = id == cpu.stack_pointer || Some(id) == cpu.return_address;
            if read | written == 0 && id != cpu.stack_pointer {
                continue;
            }
            // Most code leaves the upper halves of the PS2's registers alone.
            let bits = if (read | written) >> 64 == 0 { info.bits.min(64) } else { info.bits };
            let whole = u128::MAX >> (128 - bits);
            let keeps_a_part = written != 0 && written & whole != whole && !cpu.is_flags(id);
            if read != 0 || keeps_a_part || id == cpu.stack_pointer {
                inputs.push(RegisterValue {
                    id,
                    value: self.at_entry[usize::from(id)] & whole,
                    mask: read,
                });
            }
            if written != 0 && !is_linkage {
                outputs.push(RegisterValue {
                    id,
                    value: machine.register(id) & whole,
                    mask: written,
                });
            }
        }
        (inputs, outputs)
    }
}
