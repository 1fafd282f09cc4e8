//! The instruction cache.
//!
//! Lines are looked up late and several at once: after their instructions have run, but before
//! anything reads the clock or leaves the block. No store in between can reach one of those lines,
//! since a guard refuses a line that holds code. The stepper does what a block still owes when it takes over.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::cache::{self, LINE_BYTES, LINES, MISS_CYCLES, PHYSICAL};
use sameframe_mips::r3000::{InstructionCache, timing};

use super::block::{CALL, Code, Cold, Compiler};
use super::guards::RAM_ORIGIN;
use super::operand::{Alu, CACHE, EAX, ECX, EDX, Encode, Operand, at};
use super::registers::home;
use crate::RAM_BYTES;

pub(super) const WITHIN_LINE: u32 = LINE_BYTES as u32 - 1;
const TAGS: i32 = offset_of!(InstructionCache, tags) as i32;
const CONTENTS: i32 = offset_of!(InstructionCache, lines) as i32;

/// The most lines that are looked up together.
pub(super) const MAX_LINES: usize = 8;

/// Lines that may not all be in the cache.
pub(super) struct Miss {
    /// The physical address of the first instruction.
    address: u32,
    lines: usize,
    in_edx: Option<usize>,
}

/// The address of the first word in the line after that of `pc`.
pub(super) fn next_line(pc: u32) -> u32 {
    (pc | WITHIN_LINE) + 1
}

impl Compiler<'_> {
    /// Looks up and fills the lines of all instructions up to the one at `pc`. It uses `rax`, `rcx` and `rdx`.
    pub(super) fn fetch_through(&mut self, pc: u32) {
        while self.facts.unfetched <= pc {
            let first = self.facts.unfetched;
            let wanted = (pc / LINE_BYTES as u32 - first / LINE_BYTES as u32) as usize + 1;
            let lines = wanted.min(MAX_LINES).min(LINES - cache::line_index(first));
            let miss = Miss { address: first & PHYSICAL, lines, in_edx: self.facts.in_edx };
            let end = (first & !WITHIN_LINE) + (lines * LINE_BYTES) as u32;
            if self.cache.peek(end - 4).is_none() {
                // They will probably miss again, and the routine looks them up anyway.
                self.refill(Miss { in_edx: None, ..miss });
                (self.facts.unfetched, self.facts.in_edx) = (end, None);
            } else {
                let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
                self.look_up_lines(lines, label);
                asm!(self.code; =>back);
                self.cold.push(Cold::Miss { label, miss, back });
            }
        }
    }

    pub(super) fn refill(&mut self, Miss { address, lines, in_edx }: Miss) {
        let last = (address & !WITHIN_LINE) + ((lines - 1) * LINE_BYTES) as u32;
        let in_ram = RAM_ORIGIN | address & (RAM_BYTES - LINE_BYTES) as u32;
        asm!(self.code
            ; mov eax, last as i32
            ; mov ecx, 4 * cache::line_index(address) as i32
            ; mov edx, in_ram as i32
        );
        self.transfer(
            CALL,
            self.routines.fill_lines[(address & WITHIN_LINE) as usize / 4][lines - 1],
        );
        if let Some(index) = in_edx {
            self.code.load(EDX, home(index));
        }
    }

    /// Prepares for an instruction after which the stepper may return to the block. If its own line
    /// is missing the stepper runs it, as only that can take a refill back.
    pub(super) fn fetch_or_step(&mut self) {
        if self.facts.unfetched < self.site.pc {
            self.fetch_through(self.site.pc - 4);
        }
        // A port is read after the instruction's own cycles.
        self.pay(timing::cycles(self.site.pc));
        if self.facts.unfetched == self.site.pc {
            let stepper = self.stepper();
            self.look_up_lines(1, stepper);
        }
    }

    /// Goes to `miss` unless the cache holds the next `lines`, whose tags must be neighbours.
    fn look_up_lines(&mut self, mut lines: usize, miss: DynamicLabel) {
        while lines > 0 {
            let (address, within) =
                (self.facts.unfetched & PHYSICAL, self.facts.unfetched & WITHIN_LINE);
            let tag = at(CACHE, TAGS + 4 * cache::line_index(address) as i32);
            let taken = if within == 0 { lines.min(2) } else { 1 };
            if within != 0 {
                asm!(self.code; mov eax, address as i32);
                self.code.alu(Alu::Sub, EAX, tag);
                self.code.alu_constant(4, Alu::Cmp, Operand::Register(EAX), within as i32);
                asm!(self.code; ja =>miss);
            } else if taken == 2 {
                let both = i64::from(next_line(address)) << 32 | i64::from(address);
                asm!(self.code; mov rax, QWORD both);
                self.code.encode(8, &[0x3b], EAX, tag);
                asm!(self.code; jne =>miss);
            } else {
                self.code.alu_constant(4, Alu::Cmp, tag, address as i32);
                asm!(self.code; jne =>miss);
            }
            self.facts.unfetched =
                (self.facts.unfetched & !WITHIN_LINE) + (taken * LINE_BYTES) as u32;
            lines -= taken;
        }
    }
}

/// The routine that does what [`InstructionCache::fill`] does for each miss among neighbouring lines,
/// from `within` bytes into the first. It gives an entry for each number of lines.
///
/// `eax` is the physical address of the last line, `ecx` the offset of the first tag, and `edx` the
/// first line in RAM. These refills are never taken back, so they leave no note.
pub(super) fn fill_lines(code: &mut Code, within: i32) -> [u32; MAX_LINES] {
    const LINE: i32 = LINE_BYTES as i32;
    let mut entries = [0; MAX_LINES];
    for (line, entry) in (0..MAX_LINES as i32).zip(&mut entries).rev() {
        *entry = code.offset().0 as u32;
        let tag = Operand::Memory { base: CACHE, index: Some(ECX), offset: TAGS + 4 * line };
        if line == 0 && within != 0 {
            // A miss in a line that is partly there fetches all of it.
            code.alu(Alu::Sub, EAX, tag);
            asm!(code; lea eax, [rax + within]; cmp eax, within; jbe >next);
            code.alu(Alu::Add, EAX, tag);
            asm!(code; xor eax, [cache + rcx + TAGS]; cmp eax, LINE; jae >another_line);
            code.alu_constant(4, Alu::And, tag, -LINE);
            asm!(code; jmp >fill; another_line:; xor [cache + rcx + TAGS], eax; fill:);
        } else {
            code.alu(Alu::Cmp, EAX, tag);
            asm!(code; je BYTE >next);
            code.store(4, tag, EAX);
        }
        asm!(code
            ; movups xmm0, [BYTE ram + rdx + (LINE * line) as i8]
            ; movups [cache + rcx * 4 + CONTENTS + LINE * line], xmm0
            ; add overtime, BYTE MISS_CYCLES as i8
            ; next:
        );
        if line > 0 {
            code.alu_constant(4, Alu::Sub, Operand::Register(EAX), LINE);
        }
    }
    asm!(code; ret);
    entries
}
