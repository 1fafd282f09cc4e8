//! Branches and jumps. A delay slot is compiled once for each way that its branch can go.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::Slot;
use sameframe_mips::word::Word;

use super::block::{CALL, Compiler, EAX, ECX, EDI, EDX, JB, JMP, JNE};
use super::routines::{field, look_up};
use super::scan::{Kind, kind};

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
            let target = self.source(EAX, word.rs());
            asm!(self.code; mov [frame + field!(target)], Rd(target));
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
        match (slot, target) {
            (Slot::Call, _) => self.call_guest(pc, target),
            (Slot::Return, _) => self.return_to_guest(pc),
            (_, Some(target)) => self.go_to(target, target <= pc),
            (_, None) => {
                self.prepare_to_leave(None);
                look_up(&mut self.code, self.facts.loading != 0);
                asm!(self.code; jmp rax);
            }
        }
        if is_conditional {
            asm!(self.code; =>not_taken);
            self.facts = facts;
            self.delay_slot(slot_word, pc + 4, Slot::NotTaken, Some(0));
        }
    }

    fn compare(&mut self, word: Word) {
        if matches!(word.opcode(), 0x04 | 0x05) && word.rt() != 0 {
            self.read(EAX, word.rs());
            let t = self.source(ECX, word.rt());
            asm!(self.code; cmp eax, Rd(t));
        } else {
            let s = self.source(EAX, word.rs());
            asm!(self.code; test Rd(s), Rd(s));
        }
    }

    /// Puts the target, known or computed, in a host register.
    fn read_target(&mut self, host: u8, target: Option<u32>) {
        match target {
            Some(target) => asm!(self.code; mov Rd(host), target as i32),
            None => asm!(self.code; mov Rd(host), [frame + field!(target)]),
        }
    }

    fn prepare_to_leave(&mut self, target: Option<u32>) {
        self.publish_load(self.facts.loading);
        self.read_target(EDI, target);
    }

    /// Tells the host's call stack of a call or a return.
    fn announce(&mut self, helper: usize, from: u32, target: Option<u32>) {
        asm!(self.code; mov rdi, frame; mov esi, from as i32);
        self.read_target(EDX, target);
        self.call(helper);
        self.prepare_to_leave(target);
    }

    fn call_guest(&mut self, pc: u32, target: Option<u32>) {
        self.announce(self.routines.helpers.called, pc, target);
        asm!(self.code; cmp rsp, [frame + field!(stack_limit)]);
        self.transfer(JB, self.routines.lost);
        asm!(self.code; push rax);
        if let Some(target) = target {
            self.link(CALL, target);
        } else {
            look_up(&mut self.code, self.facts.loading != 0);
            asm!(self.code; call rax);
        }
        asm!(self.code; pop rcx; mov ecx, (pc + 8) as i32; cmp rsi, rcx);
        self.transfer(JNE, self.routines.stray_return);
        self.facts.loading = 0;
        self.link(JMP, pc + 8);
    }

    /// A return with a load in flight never matches, as the code after a call expects none.
    fn return_to_guest(&mut self, pc: u32) {
        self.announce(self.routines.helpers.returned, pc, None);
        asm!(self.code; mov esi, edi);
        if self.facts.loading != 0 {
            asm!(self.code; bts rsi, 32);
        }
        asm!(self.code; ret);
    }

    pub(super) fn go_to(&mut self, target: u32, closes_loop: bool) {
        self.prepare_to_leave(Some(target));
        if closes_loop {
            let countdown = 4 * Tables::countdown(target) as i32;
            asm!(self.code; mov rax, [frame + field!(tables)]; sub DWORD [rax + countdown], 1);
            self.transfer(JB, self.routines.at_loop_head);
        }
        self.link(JMP, target);
    }
}
