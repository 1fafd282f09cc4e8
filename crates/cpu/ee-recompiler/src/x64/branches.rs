//! Branches, jumps and calls. Each way out of a branch has its own copy of the delay slot.

use dynasmrt::DynamicLabel;
use sameframe_mips::r5900::Slot;
use sameframe_mips::r5900::internals::{FPU_CONDITION, FPU_FLAGS};

use super::block::{Compiler, JNE, Place};
use super::registers::{RAX, RCX};
use super::runtime::{Site, TABLE_ENTRIES};
use super::scan::{Branch, Condition, Instruction};

impl Compiler<'_> {
    pub fn branch(&mut self, instruction: &Instruction, branch: Branch, slot: &Instruction) {
        if branch.target.is_none() {
            let target = self.read(instruction.word.rs(), RAX);
            asm!(self.code; mov [frame + field!(target)], Rd(target));
        }
        let untaken = self.code.new_dynamic_label();
        self.test(instruction, branch, untaken);

        let site =
            Site { pc: slot.pc, count: 1, ahead: 1, slot: branch.slot, next_pc: branch.target };
        let after = self.code.new_dynamic_label();
        self.instruction(slot, Place { site, after });
        self.tell_call_stack(instruction.pc, branch);
        // If the interpreter ran the slot, it has told the call stack itself.
        asm!(self.code; =>after);
        match branch.target {
            None => self.jump_through_table(),
            Some(target) => match self.label(target).filter(|_| branch.slot == Slot::Branch) {
                Some(label) => asm!(self.code; jmp =>label),
                None => self.jump_to_block(target),
            },
        }

        asm!(self.code; =>untaken);
        if branch.is_likely {
            // The slot is cancelled, and takes no time.
            asm!(self.code; inc left);
        } else if branch.condition != Condition::Always {
            let site = Site { slot: Slot::Branch, next_pc: Some(slot.pc + 4), ..site };
            let after = self.code.new_dynamic_label();
            self.instruction(slot, Place { site, after });
            asm!(self.code; =>after);
        }
    }

    /// Also writes the return address, which a call does whether or not it is taken.
    fn test(&mut self, instruction: &Instruction, branch: Branch, untaken: DynamicLabel) {
        let word = instruction.word;
        match branch.condition {
            Condition::Always => {}
            Condition::Fpu(_) => {
                asm!(self.code; test DWORD [cpu + FPU_FLAGS as i32], FPU_CONDITION as i32)
            }
            Condition::Equal | Condition::NotEqual if word.rt() != 0 => {
                let (s, t) = (self.read(word.rs(), RAX), self.read(word.rt(), RCX));
                asm!(self.code; cmp Rq(s), Rq(t));
            }
            _ => {
                let s = self.read(word.rs(), RAX);
                asm!(self.code; test Rq(s), Rq(s));
            }
        }
        self.write_constant(branch.link, (instruction.pc + 8) as i32);
        match branch.condition {
            Condition::Always => {}
            Condition::Equal | Condition::Fpu(false) => asm!(self.code; jne =>untaken),
            Condition::NotEqual | Condition::Fpu(true) => asm!(self.code; je =>untaken),
            Condition::NotPositive => asm!(self.code; jg =>untaken),
            Condition::Positive => asm!(self.code; jle =>untaken),
            Condition::Negative => asm!(self.code; jge =>untaken),
            Condition::NotNegative => asm!(self.code; jl =>untaken),
        }
    }

    /// It loses the allocated registers, so the block must be left next.
    fn tell_call_stack(&mut self, site: u32, branch: Branch) {
        let function = match branch.slot {
            Slot::None | Slot::Branch => return,
            Slot::Call => field!(called),
            Slot::RegisterJump => field!(jumped),
        };
        match branch.target {
            Some(target) => asm!(self.code; mov esi, target as i32),
            None => asm!(self.code; mov esi, [frame + field!(target)]),
        }
        asm!(self.code; mov rdi, frame; mov edx, site as i32; call QWORD [frame + function]);
    }

    /// An empty entry matches only address 0, and leads to the same way out as one that does not match.
    fn jump_through_table(&mut self) {
        asm!(self.code
            ; mov eax, [frame + field!(target)]
            ; mov ecx, eax
            ; and ecx, 4 * (TABLE_ENTRIES as i32 - 1)
            ; mov rdx, [frame + field!(table)]
            ; cmp eax, [rdx + rcx * 2]
        );
        self.transfer(JNE, 0);
        asm!(self.code
            ; mov ecx, [rdx + rcx * 2 + 4]
            ; add rcx, [frame + field!(cache)]
            ; jmp rcx
        );
    }
}
