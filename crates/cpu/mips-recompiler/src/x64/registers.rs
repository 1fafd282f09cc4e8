//! Reads and writes of the guest's registers, and the load delay.
//!
//! Every write goes to memory, so the processor is always ready for the stepper. Values that will
//! soon be read again are also held in host registers, and constants are remembered.

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use sameframe_mips::r3000::Cpu;
use sameframe_mips::word::Word;

use super::block::{Compiler, EAX, LOAD_VALUE};
use super::memory::is_near_scratchpad;
use crate::instruction::reads;

/// `r8` to `r12`. A call to Rust keeps only the last.
const FIRST_HOLDER: u8 = 8;
const HOLDERS: usize = 5;
const LOOK_AHEAD: usize = 16;

/// The guest register in each holder, or 0.
pub(super) type Held = [usize; HOLDERS];

fn register(index: usize) -> i32 {
    (offset_of!(Cpu, regs) + 4 * index) as i32
}

impl Compiler<'_> {
    /// How many instructions on a register is next read.
    fn next_use(&self, index: usize) -> usize {
        let is_use = |word: &&Word| {
            let is_load = matches!(word.opcode(), 0x20..=0x26);
            index != 0 && if is_load { word.rs() == index } else { reads(**word, index) }
        };
        self.upcoming.iter().take(LOOK_AHEAD).take_while(|word| !is_use(word)).count()
    }

    fn holder(&self, index: usize) -> Option<u8> {
        let slot = self.facts.held.iter().position(|&held| held == index && index != 0)?;
        Some(FIRST_HOLDER + slot as u8)
    }

    /// Gives a register the holder whose value is needed last, if it is needed sooner than that.
    fn hold(&mut self, index: usize) -> Option<u8> {
        let uses = self.facts.held.iter().map(|&held| self.next_use(held)).enumerate();
        let (slot, latest) = uses.max_by_key(|&(_, distance)| distance)?;
        (self.next_use(index) < latest).then(|| {
            self.facts.held[slot] = index;
            FIRST_HOLDER + slot as u8
        })
    }

    /// Notes that a register has changed in memory.
    pub(super) fn forget(&mut self, index: usize) {
        self.facts.constants[index] = None;
        self.facts.in_scratchpad &= !(1 << index);
        self.facts.held = self.facts.held.map(|held| if held == index { 0 } else { held });
    }

    /// Fills the holders again, after the stepper has run.
    pub(super) fn reload(&mut self, held: Held) {
        for (holder, index) in (FIRST_HOLDER..).zip(held).filter(|&(_, index)| index != 0) {
            asm!(self.code; mov Rd(holder), [cpu + register(index)]);
        }
    }

    /// Calls a Rust function whose arguments are in place.
    pub(super) fn call(&mut self, function: usize) {
        asm!(self.code; mov rax, QWORD function as i64; call rax);
        self.facts.held[..HOLDERS - 1].fill(0);
    }

    /// A host register with a guest register's value, until the next is asked for: a holder, or
    /// else `spare`. It keeps the flags.
    pub(super) fn source(&mut self, spare: u8, index: usize) -> u8 {
        if let Some(value) = self.facts.constants[index] {
            asm!(self.code; mov Rd(spare), value as i32);
            return spare;
        }
        self.holder(index).unwrap_or_else(|| {
            let host = self.hold(index).unwrap_or(spare);
            asm!(self.code; mov Rd(host), [cpu + register(index)]);
            host
        })
    }

    /// Puts a guest register in a host one. It keeps the flags.
    pub(super) fn read(&mut self, host: u8, index: usize) {
        let source = self.source(host, index);
        if source != host {
            asm!(self.code; mov Rd(host), Rd(source));
        }
    }

    /// Ends the load in flight, once the instruction has read its operands. The value is lost if
    /// the instruction is about to write the same register. It uses `esi` and keeps the flags.
    pub(super) fn land(&mut self, overwritten: usize) {
        let index = std::mem::take(&mut self.facts.loading);
        if index != 0 {
            if index != overwritten {
                asm!(self.code; mov esi, [cpu + LOAD_VALUE]; mov [cpu + register(index)], esi);
                self.forget(index);
            }
            asm!(self.code; mov DWORD [cpu + LOAD_VALUE], 0);
        }
    }

    /// Finishes an instruction whose result is in `eax`.
    pub(super) fn write(&mut self, index: usize) {
        self.land(index);
        if index != 0 {
            asm!(self.code; mov [cpu + register(index)], eax);
            self.forget(index);
            if let Some(holder) = self.hold(index) {
                asm!(self.code; mov Rd(holder), Rd(EAX));
            }
        }
    }

    /// Finishes an instruction whose result is known. It keeps the flags.
    pub(super) fn write_constant(&mut self, index: usize, value: u32) {
        self.land(index);
        if index != 0 {
            asm!(self.code; mov DWORD [cpu + register(index)], value as i32);
            self.forget(index);
            self.facts.constants[index] = Some(value);
            self.facts.in_scratchpad |= u32::from(is_near_scratchpad(value)) << index;
        }
    }

    /// Finishes a load whose value is in `eax`.
    pub(super) fn write_loaded(&mut self, index: usize) {
        if self.site.lands_at_once || index == 0 {
            return self.write(index);
        }
        self.land(index);
        asm!(self.code; mov [cpu + LOAD_VALUE], eax);
        self.facts.loading = index;
    }
}
