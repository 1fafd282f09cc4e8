//! Jumps, calls and returns, and the loops in which a driver only waits.
//!
//! A jump back over instructions that write nothing goes to a second copy of them, the trial lap.
//! If the registers are the same after it as before, so would they be after each further lap, for
//! as long as what it read stays the same.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_z80::internals::Argument::*;
use sameframe_z80::internals::{CARRY, PARITY, SIGN, ZERO};

use super::block::{CALL, Compiler, JMP, JNS};
use super::routines::{Last, field, guest};
use super::runtime::time;
use super::source::Instruction;
use crate::RAM_BYTES;

/// What a `DJNZ` that jumps adds to `time`.
const DJNZ_ROUND: i32 = time(13, 1) as i32;

impl Compiler<'_> {
    /// Returns the T-states beyond the fetches when it does not branch, or `None` for an
    /// instruction of another family.
    pub fn branch(&mut self, instruction: &Instruction) -> Option<u32> {
        let (untaken, taken) = match (instruction.mnemonic, &instruction.arguments[..]) {
            ("jp", [Indirect(..)]) => (0, 0),
            ("jp", _) => (6, 6),
            ("jr", _) => (3, 8),
            ("djnz", _) => (4, 9),
            ("call", _) => (6, 13),
            ("rst", _) => (0, 7),
            ("ret", []) => (0, 6),
            ("ret", _) => (1, 7),
            _ => return None,
        };
        let stay = self.code.new_dynamic_label();
        // These set MEMPTR whether or not they branch.
        let is_absolute = !instruction.immediate().is_empty();
        let mut target = None;
        if is_absolute {
            target = self.get_immediate(instruction.immediate());
            asm!(self.code; mov [frame + guest!(WZ)], ax; mov r8d, eax);
        }
        self.test_condition(instruction, stay);
        match instruction.arguments.last() {
            _ if is_absolute => {}
            Some(&Target(address)) => {
                target = Some(address);
                asm!(self.code; mov WORD [frame + guest!(WZ)], address as i16);
            }
            Some(&Indirect(pair, _)) => {
                self.get_register(pair);
                asm!(self.code; mov r8d, eax);
            }
            _ => {
                self.pop(instruction);
                asm!(self.code; mov [frame + guest!(WZ)], ax; mov r8d, eax);
            }
        }
        if matches!(instruction.mnemonic, "call" | "rst") {
            asm!(self.code; mov eax, instruction.next.into());
            self.push(instruction);
        }
        if instruction.mnemonic == "djnz"
            && instruction.fetches == 1
            && target == Some(instruction.pc)
        {
            self.finish_delay_loop(stay);
        }
        Last::Plain.store(&mut self.code);
        self.pay(instruction, taken);
        match target {
            Some(target) => self.jump(instruction, target),
            None => self.jump_to_r8(),
        }
        asm!(self.code; =>stay);
        Some(untaken)
    }

    fn test_condition(&mut self, instruction: &Instruction, stay: DynamicLabel) {
        if let Some(code) = instruction.condition() {
            let flag = [ZERO, CARRY, PARITY, SIGN][usize::from(code / 2)];
            asm!(self.code; test f_byte, flag as i8);
            match code % 2 {
                0 => asm!(self.code; jnz =>stay),
                _ => asm!(self.code; jz =>stay),
            }
        } else if instruction.mnemonic == "djnz" {
            asm!(self.code; dec bh; jz =>stay);
        }
    }

    /// Pays for all the jumping rounds of a `DJNZ` to itself at once, if the last round begins in time.
    fn finish_delay_loop(&mut self, last_round: DynamicLabel) {
        asm!(self.code
            ; movzx eax, bh
            ; imul rax, rax, DJNZ_ROUND
            ; add rax, time
            ; jns >too_long
            ; mov time, rax
            ; movzx ebx, bl
            ; jmp =>last_round
            ; too_long:
        );
    }

    /// These three follow [`Compiler::pay`], and leave if the time is up.
    fn jump(&mut self, instruction: &Instruction, target: u16) {
        let is_plain_jump = matches!(instruction.mnemonic, "jp" | "jr");
        match self.trial {
            Some((start, last)) if last == instruction.pc => self.end_trial_lap(start, target),
            None if is_plain_jump
                && target <= instruction.pc
                && let Some(lap) = self.source.wait_loop(target, instruction.pc) =>
            {
                let start = self.code.new_dynamic_label();
                self.wait_loops.push((start, lap));
                self.go_to_label(start, target);
            }
            _ => self.go_to(target),
        }
    }

    pub fn go_to(&mut self, target: u16) {
        if let Some(&(_, label)) = self.labels.iter().find(|&&(pc, _)| pc == target) {
            return self.go_to_label(label, target);
        }
        asm!(self.code; mov edi, target.into());
        self.transfer(JNS, self.routines.leave);
        self.jump_through_table(target);
    }

    fn jump_to_r8(&mut self) {
        asm!(self.code; mov edi, r8d);
        self.transfer(JNS, self.routines.leave);
        asm!(self.code; cmp edi, RAM_BYTES as i32);
        self.transfer(JNS, self.routines.leave);
        asm!(self.code; jmp QWORD [frame + rdi * 8 + field!(entries)]);
    }

    fn go_to_label(&mut self, label: DynamicLabel, target: u16) {
        asm!(self.code; js =>label; mov edi, target.into());
        self.transfer(JMP, self.routines.leave);
    }

    /// `edi` must hold the target too.
    pub fn jump_through_table(&mut self, target: u16) {
        if usize::from(target) < RAM_BYTES {
            asm!(self.code; jmp QWORD [frame + field!(entries) + 8 * i32::from(target)]);
        } else {
            self.transfer(JMP, self.routines.leave);
        }
    }

    pub fn begin_trial_lap(&mut self, start: DynamicLabel) {
        let saved = |index: i32| field!(lap.registers) + 4 * index;
        asm!(self.code
            ; =>start
            ; mov [frame + saved(0)], a
            ; mov [frame + saved(1)], f
            ; mov [frame + saved(2)], ebx
            ; mov [frame + saved(3)], ecx
            ; mov [frame + saved(4)], edx
            ; mov [frame + field!(lap.time)], time
            ; mov QWORD [frame + field!(lap.steady_until)], 0
        );
    }

    /// MEMPTR needs no check, since the same jump came before the lap and ends it.
    fn end_trial_lap(&mut self, start: DynamicLabel, head: u16) {
        let saved = |index: i32| field!(lap.registers) + 4 * index;
        asm!(self.code
            ; cmp [frame + saved(0)], a; jne >changed
            ; cmp [frame + saved(1)], f; jne >changed
            ; cmp [frame + saved(2)], ebx; jne >changed
            ; cmp [frame + saved(3)], ecx; jne >changed
            ; cmp [frame + saved(4)], edx; jne >changed
        );
        self.transfer(CALL, self.routines.skip_laps);
        asm!(self.code; changed:; test time, time);
        self.go_to_label(start, head);
    }
}
