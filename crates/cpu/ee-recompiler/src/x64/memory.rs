//! Aligned loads and stores.
//!
//! The straight way takes an address in direct memory, on a page with no flag that matters, among
//! eight bytes that are all seeded. Others get a closer look, and then the interpreter.

use sameframe_machine::{PAGE_BITS, flag};
use sameframe_mips::r5900::internals::{FPU_REGISTERS, HIGH};
use sameframe_mips::word::Word;

use super::block::{Compiler, Detour, Place};
use super::registers::{RAX, RCX};

const QUAD_BITS: u8 = 4;

#[derive(Clone, Copy)]
pub(super) struct Access {
    /// The logarithm of its size.
    size_bits: u8,
    is_store: bool,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Signed,
    Unsigned,
    Fpu,
}

pub(super) fn access(word: Word) -> Option<Access> {
    use Kind::*;
    let (size_bits, is_store, kind) = match word.opcode() {
        0x1e => (QUAD_BITS, false, Unsigned),
        0x1f => (QUAD_BITS, true, Unsigned),
        0x20 => (0, false, Signed),
        0x21 => (1, false, Signed),
        0x23 => (2, false, Signed),
        0x24 => (0, false, Unsigned),
        0x25 => (1, false, Unsigned),
        0x27 => (2, false, Unsigned),
        0x28 => (0, true, Unsigned),
        0x29 => (1, true, Unsigned),
        0x2b => (2, true, Unsigned),
        0x31 => (2, false, Fpu),
        0x37 => (3, false, Unsigned),
        0x39 => (2, true, Fpu),
        0x3f => (3, true, Unsigned),
        _ => return None,
    };
    Some(Access { size_bits, is_store, kind })
}

impl Compiler<'_> {
    pub fn access(&mut self, word: Word, access: Access, place: Place) {
        self.locate(word, access, place);
        let rt = word.rt();
        let (high, float) = ((HIGH + 8 * rt) as i32, (FPU_REGISTERS + 4 * rt) as i32);
        match (access.kind, access.is_store) {
            (Kind::Fpu, false) => asm!(self.code; mov ecx, [ram + rax]; mov [cpu + float], ecx),
            (Kind::Fpu, true) => asm!(self.code; mov ecx, [cpu + float]; mov [ram + rax], ecx),
            (_, false) => self.write_with(rt, |this, to| {
                if access.size_bits == QUAD_BITS {
                    asm!(this.code; mov rcx, [ram + rax + 8]; mov [cpu + high], rcx);
                }
                match (access.size_bits, access.kind) {
                    (0, Kind::Signed) => asm!(this.code; movsx Rq(to), BYTE [ram + rax]),
                    (1, Kind::Signed) => asm!(this.code; movsx Rq(to), WORD [ram + rax]),
                    (2, Kind::Signed) => asm!(this.code; movsxd Rq(to), DWORD [ram + rax]),
                    (0, _) => asm!(this.code; movzx Rd(to), BYTE [ram + rax]),
                    (1, _) => asm!(this.code; movzx Rd(to), WORD [ram + rax]),
                    (2, _) => asm!(this.code; mov Rd(to), [ram + rax]),
                    _ => asm!(this.code; mov Rq(to), [ram + rax]),
                }
            }),
            (_, true) => {
                let from = self.read(rt, RCX);
                match access.size_bits {
                    0 => asm!(self.code; mov [ram + rax], Rb(from)),
                    1 => asm!(self.code; mov [ram + rax], Rw(from)),
                    2 => asm!(self.code; mov [ram + rax], Rd(from)),
                    _ => asm!(self.code; mov [ram + rax], Rq(from)),
                }
                if access.size_bits == QUAD_BITS {
                    asm!(self.code; mov rcx, [cpu + high]; mov [ram + rax + 8], rcx);
                }
            }
        }
    }

    /// Makes `[ram + rax]` the operand, or has the interpreter run the instruction.
    fn locate(&mut self, word: Word, access: Access, place: Place) {
        let Access { size_bits, is_store, .. } = access;
        let (located, refused) = (self.code.new_dynamic_label(), self.fallback(place));
        let routine = self.routines.locate[usize::from(is_store)][usize::from(size_bits)];
        let closer_look = self.detour(Detour::Locate { routine, located, refused });
        let (direct, seeded_bits) = (&self.layout.direct, self.layout.seeded_bits as i32);
        let flags = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
        let base = self.read(word.rs(), RAX);
        asm!(self.code; lea eax, [Rq(base) + word.signed()]);
        if size_bits == QUAD_BITS {
            asm!(self.code; and eax, -16);
        }
        asm!(self.code; lea ecx, [rax - direct.start as i32]);
        if size_bits != 0 {
            // A misaligned address becomes a large one.
            asm!(self.code; ror ecx, size_bits as i8);
        }
        asm!(self.code
            ; cmp ecx, (direct.len() >> size_bits) as i32
            ; jae =>closer_look
            ; mov ecx, eax
            ; shr ecx, PAGE_BITS as i8
            ; test BYTE [page_flags + rcx], flags as i8
            ; jnz =>closer_look
            ; mov ecx, eax
            ; shr ecx, 3
        );
        match size_bits {
            QUAD_BITS => asm!(self.code; cmp WORD [ram + rcx + seeded_bits], BYTE -1),
            _ => asm!(self.code; cmp BYTE [ram + rcx + seeded_bits], -1),
        }
        asm!(self.code; jne =>closer_look; =>located);
    }
}
