//! Loads and stores. Most are one host instruction, behind a [guard](super::guards). The others call
//! a routine that finds unmarked memory or a polled port, and leave the rest to the stepper.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_machine::{PAGE_BITS, RawRam, flag};
use sameframe_mips::r3000::timing;
use sameframe_mips::word::Word;

use super::block::{CALL, Code, Compiler, LOAD_VALUE};
use super::guards::{OUTSIDE_RAM, Window, is_store, raw};
use super::operand::{CPU, EAX, ECX, EDX, Encode, Operand, at};
use super::ports;
use super::registers::home;
use super::routines::field;
use crate::instruction::access_size;
use crate::{Bank, RAM_BYTES, SCRATCHPAD, SCRATCHPAD_BYTES};

fn is_unaligned(word: Word) -> bool {
    matches!(word.opcode(), 0x22 | 0x26 | 0x2a | 0x2e)
}

impl Compiler<'_> {
    /// The first half of an access, after which the block cannot bail out. It gives the window, if
    /// a guard covers the access. It uses `rax`, `rcx` and `rdx`.
    pub(super) fn prepare_access(&mut self, word: Word) -> Option<Window> {
        let window = self.guard(word);
        match window.map(Window::bank) {
            Some(Bank::Scratchpad) => self.site.cycles = timing::cycles(self.site.pc),
            Some(_) => {}
            None => self.fetch_or_step(),
        }
        window
    }

    /// The second half, which gives the operand. For an unaligned access, that is `[rax]`, the word
    /// around the address, and the low bits of `ecx` are the address's.
    pub(super) fn locate(&mut self, word: Word, window: Option<Window>) -> Operand {
        if let Some(window) = window {
            let operand = self.guarded(window, word.rs(), word.signed());
            if !is_unaligned(word) {
                return operand;
            }
            self.code.load_address(8, EAX, operand);
            let base = self.base(word.rs());
            self.code.load_address(4, ECX, at(base, word.signed()));
            asm!(self.code; and ecx, 3; sub rax, rcx);
            return at(EAX, 0);
        }
        let (base, stepper) = (self.source(EDX, word.rs()), self.stepper());
        self.facts.in_edx = None;
        self.code.load_address(4, EDX, at(base, word.signed()));
        asm!(self.code; mov ecx, self.access_cycles(self.site.pc) as i32);
        let shape = if is_unaligned(word) { 3 } else { access_size(word) as usize / 2 };
        self.transfer(CALL, self.routines.locate[usize::from(is_store(word))][shape]);
        asm!(self.code; jnz =>stepper);
        if is_unaligned(word) {
            asm!(self.code; mov ecx, edx);
        }
        at(EAX, 0)
    }

    /// `None` for an opcode that the processor does not have.
    pub(super) fn load_or_store(&mut self, word: Word) -> Option<()> {
        let (rt, size) = (word.rt(), access_size(word));
        if matches!(word.opcode(), 0x27 | 0x2c | 0x2d) {
            return None;
        }
        let window = self.prepare_access(word);
        let operand = self.locate(word, window);
        if is_unaligned(word) {
            self.merge(word);
        } else if is_store(word) {
            match self.facts.constants[rt] {
                Some(value) => self.code.store_constant(size, operand, value as i32),
                None => {
                    let value = self.source(ECX, rt);
                    self.code.store(size, operand, value);
                }
            }
            self.land(0);
        } else {
            let host = self.load_destination(rt);
            self.code.load_extended(size, word.opcode() < 0x24, host, operand);
            self.write_loaded(rt, host);
        }
        Some(())
    }

    /// LWL, LWR, SWL and SWR: shifts `edx` by the bytes left out, and fills the gap from `eax`.
    fn merge(&mut self, word: Word) {
        let (rt, is_left) = (word.rt(), word.opcode() & 4 == 0);
        self.facts.in_edx = None;
        asm!(self.code; shl ecx, 3);
        if is_left {
            asm!(self.code; xor ecx, 24);
        }
        if is_store(word) {
            self.code.load(EDX, home(rt));
            asm!(self.code; push rax; mov eax, [rax]);
        } else {
            // A load merges with the value in flight.
            let is_in_flight = self.facts.loading == rt && rt != 0;
            asm!(self.code; mov edx, [rax]);
            self.code.load(EAX, if is_in_flight { at(CPU, LOAD_VALUE) } else { home(rt) });
        }
        if is_left != is_store(word) {
            asm!(self.code; ror eax, cl; shld edx, eax, cl);
        } else {
            asm!(self.code; rol eax, cl; shrd edx, eax, cl);
        }
        if is_store(word) {
            asm!(self.code; pop rax; mov [rax], edx);
            self.land(0);
        } else {
            self.write_loaded(rt, EDX);
        }
    }
}

/// One of the `locate` routines. The address must have none of the `misaligned` bits.
pub(super) fn locate(
    code: &mut Code,
    is_store: bool,
    size: i32,
    misaligned: i32,
    poll: DynamicLabel,
) {
    let reads_ports = !is_store && misaligned == size - 1;
    asm!(code
        ; test edx, OUTSIDE_RAM as i32 | misaligned
        ; jnz >outside
        ; in_ram:
        ; mov eax, edx
        ; and eax, RAM_BYTES as i32 - size
    );
    check_marks(code, Bank::Ram, is_store, size);
    asm!(code; outside:);
    if reads_ports {
        ports::look_up(code, size);
    }
    asm!(code
        ; mov eax, edx
        ; and eax, 0xff80_0000u32 as i32 | misaligned
        ; cmp eax, 0xa000_0000u32 as i32
        ; je <in_ram
        ; lea eax, [rdx - SCRATCHPAD as i32]
        ; test eax, -(SCRATCHPAD_BYTES as i32) | misaligned
        ; jnz >elsewhere
        ; and eax, -size
        ; mov [frame + field!(refund)], rcx
    );
    check_marks(code, Bank::Scratchpad, is_store, size);
    asm!(code; elsewhere:);
    if reads_ports {
        ports::read_afresh(code, size, poll);
    } else {
        asm!(code; ret);
    }
}

/// Ends a `locate` routine, with `eax` an offset into a bank.
fn check_marks(code: &mut Code, bank: Bank, is_store: bool, size: i32) {
    let marked = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
    // The page's flags come first, as they are far more likely to be in the host's cache than its marks.
    asm!(code
        ; mov ecx, eax
        ; shr ecx, PAGE_BITS as i8
        ; add rcx, [frame + raw(bank, offset_of!(RawRam, flags))]
        ; test BYTE [rcx], marked as i8
        ; jnz >flagged
        ; unmarked:
        ; add rax, [frame + raw(bank, offset_of!(RawRam, bytes))]
    );
    if bank == Bank::Scratchpad {
        asm!(code; sub overtime, [frame + field!(refund)]);
    }
    asm!(code; xor ecx, ecx; ret; flagged:);
    if is_store {
        asm!(code; test BYTE [rcx], flag::CLEAN as i8; jnz >done);
    }
    asm!(code; mov rcx, [frame + raw(bank, offset_of!(RawRam, marks))]);
    match size {
        1 => asm!(code; test BYTE [rcx + rax], marked as i8),
        2 => asm!(code; test WORD [rcx + rax], i16::from_ne_bytes([marked; 2])),
        _ => asm!(code; test DWORD [rcx + rax], i32::from_ne_bytes([marked; 4])),
    }
    asm!(code; jz <unmarked; done:; ret);
}
