//! The blocks of x86-64 code: when they are made, and when they are dropped.
//!
//! Each instruction leaves the whole state right and then checks the time, so code can be entered
//! and left between any two. A console that stops its Z80 every few lines therefore needs no
//! interpreter for the ends of a turn, and each address is compiled once.
#![allow(clippy::useless_conversion, reason = "the assembler's macro makes them")]

/// Assembles with the host registers named by their jobs. Each holds its value zero-extended, and
/// BC, DE and HL are in `ebx`, `ecx` and `edx`, whose high bytes have names.
///
/// `eax` carries a value and `esi` an address. `edi`, `r8` and `r9` are scratch.
macro_rules! asm {
    ($code:expr; $($line:tt)*) => {
        dynasmrt::dynasm!($code
            ; .arch x64
            ; .alias frame, rbp
            ; .alias a, r12d
            ; .alias a_byte, r12b
            ; .alias a_index, r12
            ; .alias f, r13d
            ; .alias f_byte, r13b
            ; .alias ram, r14
            ; .alias page_flags, r10
            ; .alias marks, r11
            // See `runtime::time`.
            ; .alias time, r15
            ; $($line)*
        )
    };
}

mod arithmetic;
mod block;
mod branches;
mod loads;
mod operands;
mod routines;
mod runtime;
mod source;

use sameframe_machine::{AccessKind, Ram};
use sameframe_z80::Z80;

use crate::{Host, Limit, RAM_BYTES};
use block::Block;
use runtime::Runtime;
use source::Source;

/// Times that the interpreter runs an instruction before it is compiled.
const COMPILE_THRESHOLD: u8 = if cfg!(test) { 2 } else { 64 };
/// If more compiled bytes than this change at once, a new program has been loaded.
const MAX_PATCH_BYTES: usize = 16;
/// How long the interpreter runs when the next instruction is outside RAM.
const OUTSIDE_RAM_CYCLES: u64 = 200;

/// A way into generated code. Drivers switch an instruction between two opcodes, so an address in
/// RAM may have an alternative, which is tried when the first finds its opcode changed.
#[derive(Clone, Copy)]
struct Start {
    pc: u16,
    is_alternative: bool,
}

impl Start {
    const COUNT: usize = 2 * RAM_BYTES;

    #[inline]
    fn at(pc: u16) -> Self {
        Self { pc, is_alternative: false }
    }

    #[inline]
    fn alternative(pc: u16) -> Self {
        Self { pc, is_alternative: true }
    }

    #[inline]
    fn index(self) -> usize {
        usize::from(self.is_alternative) * RAM_BYTES + usize::from(self.pc)
    }
}

#[derive(Default)]
pub(crate) struct Blocks {
    /// Made when first needed. The inner `None` is a system that refuses executable memory.
    runtime: Option<Option<Runtime>>,
    blocks: Vec<Block>,
    heat: Vec<u8>,
    /// The bytes of code that have been seen to change. Generated code reads these as it runs.
    volatile: Vec<bool>,
}

impl Blocks {
    /// Runs at least one instruction, and returns the cycles skipped.
    #[inline]
    pub(crate) fn advance(&mut self, z80: &mut Z80, host: &mut impl Host, limit: Limit) -> u64 {
        if host.ram().has_stale_code() {
            self.drop_changed(host.ram());
        }
        let (pc, start) = (z80.pc(), host.clock());
        let end = limit.for_interpreter(start);
        let is_refused = matches!(self.runtime, Some(None));
        let until = if is_refused || host.ram().is_range_watched(AccessKind::Read, 0..RAM_BYTES) {
            end
        } else if usize::from(pc) >= RAM_BYTES {
            end.min(start + OUTSIDE_RAM_CYCLES)
        } else if let Some(Some(runtime)) = &mut self.runtime
            && runtime.has_entry(Start::at(pc))
        {
            let skipped = runtime.run(z80, host, limit);
            if host.clock() != start {
                return skipped;
            }
            // The opcode is volatile, and is not one that was compiled.
            if !runtime.has_entry(Start::alternative(pc)) {
                self.warm(Start::alternative(pc), host.ram());
            }
            start + 1
        } else {
            self.warm(Start::at(pc), host.ram());
            start + 1
        };
        host.interpret(z80, until);
        0
    }

    /// Drops every block, and lends the marks of volatile bytes.
    #[cfg(test)]
    pub(crate) fn forget_all(&mut self) -> Option<&mut [bool]> {
        self.runtime.as_mut()?.as_mut()?.clear();
        self.blocks.clear();
        self.heat.fill(0);
        Some(&mut self.volatile)
    }

    fn warm(&mut self, start: Start, ram: &mut Ram) {
        self.heat.resize(Start::COUNT, 0);
        let heat = &mut self.heat[start.index()];
        *heat = heat.wrapping_add(1);
        if *heat == COMPILE_THRESHOLD {
            self.compile(start, ram);
        }
    }

    #[cold]
    fn compile(&mut self, start: Start, ram: &mut Ram) {
        let Some(runtime) = self.runtime.get_or_insert_with(Runtime::new) else { return };
        if runtime.is_full() {
            runtime.clear();
            self.blocks.clear();
            self.heat.fill(0);
        }
        self.volatile.resize(RAM_BYTES, false);
        let source = Source { bytes: ram.bytes(), volatile: &self.volatile };
        if let Some(block) = runtime.add(start, source) {
            block.mark_source(ram);
            self.blocks.push(block);
        }
    }

    /// A driver's variables share pages with its code, so this goes by bytes.
    #[cold]
    fn drop_changed(&mut self, ram: &mut Ram) {
        ram.take_stale_code();
        let Some(Some(runtime)) = &mut self.runtime else { return };
        let mut changed = Vec::new();
        for block in std::mem::take(&mut self.blocks) {
            let before = changed.len();
            changed.extend(block.changed_bytes(ram.bytes()));
            if changed.len() == before {
                block.mark_source(ram);
                self.blocks.push(block);
                continue;
            }
            for &(start, _) in &block.entries {
                runtime.remove_entry(start);
                self.heat[start.index()] = 0;
            }
        }
        if changed.len() > MAX_PATCH_BYTES {
            self.volatile.fill(false);
        } else {
            changed.into_iter().for_each(|at| self.volatile[at] = true);
        }
    }
}
