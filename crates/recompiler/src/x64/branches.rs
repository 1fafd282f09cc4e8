//! Branches and jumps. A delay slot is compiled once for each way that its branch can go.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::Slot;
use sameframe_mips::word::Word;

use super::block::{Compiler, EAX, ECX, JB};
use super::runtime::{CONTEXT, JUMP_TARGET};
use super::scan::{Kind, kind};
use crate::RAM_BYTES;
use crate::tables::Tables;

const RA: usize = 31;

impl Compiler<'_> {
    /// Compiles the branch at `pc` with its slot. The code that follows runs if it is not taken.
    pub(super) fn branch(&mut self, word: Word, slot_word: Word, pc: u32) {
        let (link, target) = match word.opcode() {
            0x00 => (if word.function() == 0x09 { word.rd() } else { 0 }, None),
            0x01 if word.rt() & 0x1e == 0x10 => (RA, Some(word.branch_target(pc))),
            0x02 => (0, Some(word.jump_target(pc))),
            0x03 => (RA, Some(word.jump_target(pc))),
            _ => (0, Some(word.branch_target(pc))),
        };
        let is_return = target.is_none() && word.function() == 0x08 && word.rs() == RA;
        let slot = match link {
            0 if is_return => Slot::Return,
            0 => Slot::Jump,
            _ => Slot::Call,
        };

        let is_conditional = kind(word) == Kind::Branch;
        if target.is_none() {
            self.read(EAX, word.rs());
            asm!(self.code; mov [rsp + JUMP_TARGET], eax);
        } else if is_conditional {
            self.compare(word);
        }
        self.write_constant(link, pc + 8);

        let (not_taken, facts) = (self.code.new_dynamic_label(), self.facts);
        match (word.opcode(), word.rt() & 1) {
            _ if !is_conditional => {}
            (0x01, 0) => asm!(self.code; jns =>not_taken),
            (0x01, _) => asm!(self.code; js =>not_taken),
            (0x04, _) => asm!(self.code; jne =>not_taken),
            (0x05, _) => asm!(self.code; je =>not_taken),
            (0x06, _) => asm!(self.code; jg =>not_taken),
            _ => asm!(self.code; jle =>not_taken),
        }
        self.delay_slot(slot_word, pc + 4, slot, target);
        self.announce(slot, pc, target);
        match target {
            Some(target) => self.go_to(target, slot == Slot::Jump && target <= pc),
            None => self.go_to_computed(),
        }
        if is_conditional {
            asm!(self.code; =>not_taken);
            self.facts = facts;
            self.delay_slot(slot_word, pc + 4, Slot::NotTaken, Some(0));
        }
    }

    fn compare(&mut self, word: Word) {
        self.read(EAX, word.rs());
        if matches!(word.opcode(), 0x04 | 0x05) && word.rt() != 0 {
            self.read(ECX, word.rt());
            asm!(self.code; cmp eax, ecx);
        } else {
            asm!(self.code; test eax, eax);
        }
    }

    /// Tells the host's call stack of a call or a return.
    fn announce(&mut self, slot: Slot, from: u32, target: Option<u32>) {
        let function = match slot {
            Slot::Call => self.routines.called,
            Slot::Return => self.routines.returned,
            _ => return,
        };
        asm!(self.code; mov rdi, [rsp + CONTEXT]; mov esi, from as i32);
        match target {
            Some(target) => asm!(self.code; mov edx, target as i32),
            None => asm!(self.code; mov edx, [rsp + JUMP_TARGET]),
        }
        self.call(function);
    }

    pub(super) fn go_to(&mut self, target: u32, closes_loop: bool) {
        let loading = self.facts.loading;
        self.publish_load(loading);
        asm!(self.code; mov edi, target as i32);
        if closes_loop {
            asm!(self.code; sub DWORD [tables + 4 * Tables::countdown(target) as i32], 1);
            self.transfer(JB, self.routines.at_loop_head);
        }
        if target == self.start.pc && loading == 0 && self.start.loading == 0 {
            asm!(self.code; jmp =>self.head);
        } else {
            let entry = 4 * Tables::entry(target, loading != 0) as i32;
            asm!(self.code; mov eax, [tables + entry]; add rax, cache; jmp rax);
        }
    }

    fn go_to_computed(&mut self) {
        self.publish_load(self.facts.loading);
        let first_entry = 4 * Tables::entry(0, self.facts.loading != 0) as i32;
        asm!(self.code
            ; mov edi, [rsp + JUMP_TARGET]
            ; mov eax, edi
            ; and eax, RAM_BYTES as i32 - 4
            ; mov eax, [tables + rax + first_entry]
            ; add rax, cache
            ; jmp rax
        );
    }
}
