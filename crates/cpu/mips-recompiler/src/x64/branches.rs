//! Branches and jumps. A delay slot is compiled before its branch if that makes no difference, and
//! otherwise once for each way that the branch can go.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::Slot;
use sameframe_mips::word::Word;

use super::arithmetic::simple_result;
use super::block::{Compiler, JB, JMP};
use super::operand::{EAX, ECX, Encode, FRAME, at};
use super::routines::{field, look_up};
use super::scan::{Kind, kind};
use crate::tables::Tables;

const RA: usize = 31;

/// The opcode of the host's jump that is taken when a branch is, after [`Compiler::compare_for`].
fn host_jump(word: Word) -> [u8; 2] {
    match (word.opcode(), word.rt() & 1) {
        (0x01, 0) => [0x0f, 0x8c],
        (0x01, _) => [0x0f, 0x8d],
        (0x04, _) => [0x0f, 0x84],
        (0x05, _) => [0x0f, 0x85],
        (0x06, _) => [0x0f, 0x8e],
        _ => [0x0f, 0x8f],
    }
}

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
        let (is_conditional, result) = (kind(word) == Kind::Branch, simple_result(slot_word));
        let is_independent = |result| result == 0 || result != word.rs() && result != word.rt();
        self.spend(self.cycles(pc));
        if let Some(target) = target
            && is_conditional
            && link == 0
            && self.facts.loading == 0
            && result.is_some_and(is_independent)
        {
            self.delay_slot(slot_word, pc + 4, slot, None);
            return self.branch_after_slot(word, pc, target);
        }

        if is_conditional {
            self.fetch_through(if result.is_some() { pc + 4 } else { pc });
            self.compare_for(word);
        } else if target.is_none() {
            let target = self.source(EAX, word.rs());
            self.code.store(4, at(FRAME, field!(target)), target);
        }
        self.write_constant(link, pc + 8);
        let not_taken = is_conditional.then(|| (self.jump_unless_taken(word), self.facts));
        self.delay_slot(slot_word, pc + 4, slot, target);
        self.fetch_through(pc + 4);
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
        if let Some((label, facts)) = not_taken {
            asm!(self.code; =>label);
            self.facts = facts;
            self.delay_slot(slot_word, pc + 4, Slot::NotTaken, Some(0));
            self.fetch_through(pc + 4);
        }
    }

    fn branch_after_slot(&mut self, word: Word, pc: u32, target: u32) {
        self.fetch_through(pc + 4);
        self.pay(0);
        self.compare_for(word);
        if target <= pc {
            let not_taken = self.jump_unless_taken(word);
            self.go_to(target, true);
            asm!(self.code; =>not_taken);
        } else {
            self.prepare_to_leave(Some(target));
            self.link(&host_jump(word), target);
        }
    }

    fn compare_for(&mut self, word: Word) {
        self.compare(word.rs(), if matches!(word.opcode(), 0x04 | 0x05) { word.rt() } else { 0 });
    }

    fn jump_unless_taken(&mut self, word: Word) -> dynasmrt::DynamicLabel {
        let label = self.code.new_dynamic_label();
        match host_jump(word)[1] {
            0x8c => asm!(self.code; jge =>label),
            0x8d => asm!(self.code; jl =>label),
            0x84 => asm!(self.code; jne =>label),
            0x85 => asm!(self.code; je =>label),
            0x8e => asm!(self.code; jg =>label),
            _ => asm!(self.code; jle =>label),
        }
        label
    }

    /// Settles the time and the load in flight, and puts the target, known or computed, in `ecx`. It keeps the flags.
    pub(super) fn prepare_to_leave(&mut self, target: Option<u32>) {
        self.pay(0);
        self.publish_load(self.facts.loading);
        match target {
            Some(target) => asm!(self.code; mov ecx, target as i32),
            None => self.code.load(ECX, at(FRAME, field!(target))),
        }
    }

    pub(super) fn go_to(&mut self, target: u32, closes_loop: bool) {
        self.prepare_to_leave(Some(target));
        if closes_loop {
            let countdown = 4 * Tables::countdown(target) as i32;
            asm!(self.code; mov rax, [BYTE frame + field!(tables) as i8]; sub DWORD [rax + countdown], 1);
            self.transfer(JB, self.routines.at_loop_head);
        }
        self.link(JMP, target);
    }
}
