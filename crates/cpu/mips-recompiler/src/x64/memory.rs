//! Loads and stores. One case is inline: RAM, or the scratchpad if the pointer seems to lead there,
//! on a page with no flag set. A routine handles the other memory and unmarked bytes of a flagged
//! page, and the stepper anything else.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::{PAGE_BITS, flag};
use sameframe_mips::word::Word;

use super::block::{Cold, Compiler, EDX, ESI, LOAD_VALUE};
use super::routines::field;
use crate::instruction::access_size;
use crate::{RAM_BYTES, SCRATCHPAD, SCRATCHPAD_BYTES};

/// The bits that are clear in an address of RAM in KUSEG or KSEG0.
pub(super) const OUTSIDE_RAM: u32 = 0x7f80_0000;

const _: () = assert!(SCRATCHPAD_BYTES <= 1 << PAGE_BITS);

/// A stack in the scratchpad starts just past its end.
pub(super) fn is_near_scratchpad(pointer: u32) -> bool {
    pointer.wrapping_sub(SCRATCHPAD) <= SCRATCHPAD_BYTES as u32
}

impl Compiler<'_> {
    /// Makes `[ram + rax]` the operand of a load or store, and `edx` its guest address. With
    /// `whole_word`, the operand is the aligned word around that address.
    pub(super) fn locate(&mut self, word: Word, size: u32, is_store: bool, whole_word: bool) {
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        let flags = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED } as i8;
        let misplaced = OUTSIDE_RAM | if whole_word { 0 } else { size - 1 };
        let offset_bits = RAM_BYTES as u32 - size;
        let paid = self.access_cycles(self.site.pc);
        let mut refund = 0;
        match self.facts.constants[word.rs()].map(|base| base.wrapping_add_signed(word.signed())) {
            Some(address) if address & misplaced == 0 => asm!(self.code
                ; mov edx, address as i32
                ; mov eax, (address & offset_bits) as i32
                ; test BYTE [page_flags + ((address & offset_bits) >> PAGE_BITS) as i32], flags
            ),
            _ if self.facts.in_scratchpad >> word.rs() & 1 != 0
                && word.signed() < SCRATCHPAD_BYTES as i32 =>
            {
                refund = paid;
                let base = self.source(EDX, word.rs());
                asm!(self.code
                    ; lea edx, [Rq(base) + word.signed()]
                    ; lea eax, [rdx - SCRATCHPAD as i32]
                    ; test eax, -(SCRATCHPAD_BYTES as i32) | (misplaced & 3) as i32
                    ; jnz =>label
                );
                if whole_word {
                    asm!(self.code; and eax, -4);
                }
                asm!(self.code
                    ; add rax, [frame + field!(scratchpad.bytes)]
                    ; sub rax, ram
                    ; mov rcx, [frame + field!(scratchpad.flags)]
                    ; test BYTE [rcx], flags
                );
            }
            _ => {
                let base = self.source(EDX, word.rs());
                asm!(self.code
                    ; lea edx, [Rq(base) + word.signed()]
                    ; test edx, misplaced as i32
                    ; jnz =>label
                    ; mov eax, edx
                    ; and eax, offset_bits as i32
                    ; mov ecx, eax
                    ; shr ecx, PAGE_BITS as i8
                    ; test BYTE [page_flags + rcx], flags
                );
            }
        }
        asm!(self.code; jnz =>label);
        if refund != 0 {
            asm!(self.code; sub overtime, refund as i32);
        }
        asm!(self.code; =>back);
        let shape = if whole_word { 3 } else { size as usize / 2 };
        let routine = self.routines.locate[usize::from(is_store)][shape];
        self.cold.push(Cold::Locate { label, routine, paid, back });
        self.stepper();
    }

    /// `None` for an opcode that the processor does not have.
    pub(super) fn load_or_store(&mut self, word: Word) -> Option<()> {
        let (opcode, rt) = (word.opcode(), word.rt());
        if matches!(opcode, 0x27 | 0x2c | 0x2d) {
            return None;
        }
        let (is_store, is_partial) = (opcode >= 0x28, opcode & 3 == 2);
        self.locate(word, access_size(word), is_store, is_partial);
        if is_partial && !is_store && self.facts.loading == rt && rt != 0 {
            // LWL and LWR merge with the value in flight.
            asm!(self.code; mov esi, [cpu + LOAD_VALUE]);
        } else if is_partial || is_store {
            self.read(ESI, rt);
        }
        match opcode {
            0x20 => asm!(self.code; movsx eax, BYTE [ram + rax]),
            0x21 => asm!(self.code; movsx eax, WORD [ram + rax]),
            0x23 => asm!(self.code; mov eax, [ram + rax]),
            0x24 => asm!(self.code; movzx eax, BYTE [ram + rax]),
            0x25 => asm!(self.code; movzx eax, WORD [ram + rax]),
            0x28 => asm!(self.code; mov [ram + rax], sil),
            0x29 => asm!(self.code; mov [ram + rax], si),
            0x2b => asm!(self.code; mov [ram + rax], esi),
            0x22 | 0x26 => {
                asm!(self.code; mov edi, [ram + rax]);
                self.merge(opcode == 0x22, opcode == 0x22);
                asm!(self.code; mov eax, edi);
            }
            _ => {
                asm!(self.code; mov edi, esi; mov esi, [ram + rax]);
                self.merge(opcode == 0x2a, opcode == 0x2e);
                asm!(self.code; mov [ram + rax], edi);
            }
        }
        if is_store {
            self.land(0)
        } else {
            self.write_loaded(rt)
        }
        Some(())
    }

    /// Shifts `edi` by the bytes that an unaligned access at `edx` leaves out, and fills the gap
    /// from `esi`.
    fn merge(&mut self, is_left: bool, shifts_up: bool) {
        asm!(self.code; lea ecx, [rdx * 8]; mov edx, -1);
        if is_left {
            asm!(self.code; xor ecx, 24);
        }
        if shifts_up {
            asm!(self.code; shl edi, cl; shl edx, cl);
        } else {
            asm!(self.code; shr edi, cl; shr edx, cl);
        }
        asm!(self.code; not edx; and esi, edx; or edi, esi);
    }
}
