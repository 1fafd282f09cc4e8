//! Branches, jumps, calls and returns.

use std::mem::offset_of;

use sameframe_m68000::ADDRESS_MASK;
use sameframe_m68000::decode::{Mode, Size};
use sameframe_m68000::parse::Parsed;

use super::block::{CALL, CYCLE, Compiler, EDX, JL, JMP, Value, address_register, data_register};
use super::memory::{argument, register_of};
use super::routines::{PendingCall, Reason};
use super::runtime::TABLE_SLOTS;
use super::scan::fixed_target;

/// The cycles of a branch that is taken.
const TAKEN: i32 = 10;
const JNC: &[u8] = &[0x0F, 0x83];
/// A host frame, without the address that the host's call pushes.
const CALL_BYTES: i32 = (size_of::<PendingCall>() - size_of::<usize>()) as i32;

macro_rules! pending {
    ($name:ident) => {
        offset_of!(PendingCall, $name) as i32
    };
}

impl Compiler<'_> {
    pub fn bcc(&mut self, condition: u8, host_flags: u8) {
        let to = self.instruction.parsed.target.value;
        let opcode = match condition {
            0 => JMP.to_vec(),
            _ => vec![0x0F, 0x80 | self.test_condition(condition, host_flags)],
        };
        let edge = self.edge(Some(to));
        self.pay(TAKEN);
        asm!(self.code; mov eax, edge);
        if self.instruction.may_wait {
            let lap = self.cold(move |compiler| {
                asm!(compiler.code; cmp time, [frame + field!(look_at)]);
                compiler.jump_to_block(JL, to);
                compiler.jump_out(JMP, Reason::SliceEnded);
            });
            // The opposite condition steps over the jump that follows.
            if let [_, code] = opcode[..] {
                self.code.extend([0x70 | code & 15 ^ 1, 5]);
            }
            asm!(self.code; jmp =>lap);
        } else {
            self.jump_to_block(&opcode, to);
        }
        self.cycles += 4;
        self.more_cycles = (TAKEN - self.cycles).max(0);
    }

    pub fn dbcc(&mut self, condition: u8, host_flags: u8) {
        let Parsed { source, target, .. } = self.instruction.parsed;
        let (done, edge) = (self.code.new_dynamic_label(), self.edge(Some(target.value)));
        self.pay(TAKEN);
        if condition != 1 {
            // Ending on the condition takes two cycles less than ending on the count.
            let held = self.cold(move |compiler| {
                asm!(compiler.code; sub time, 2 * CYCLE; jmp =>done);
            });
            self.condition_value(condition, host_flags);
            asm!(self.code; test eax, eax; jnz =>held);
        }
        asm!(self.code; mov eax, edge; sub Rw(data_register(register_of(source))), 1);
        self.jump_to_block(JNC, target.value);
        asm!(self.code; =>done);
        self.cycles = 14;
    }

    /// Counts the cycles of `JMP`, and puts its target in `edx` unless that is fixed.
    fn jump_target(&mut self) -> Option<u32> {
        let parsed = &self.instruction.parsed;
        let fixed = fixed_target(parsed);
        if fixed.is_none() {
            self.address(parsed.target, 0, 0);
            asm!(self.code; mov edx, ecx);
            let bail = self.bail();
            self.check_target(bail);
        }
        self.cycles = match parsed.target.mode {
            Mode::Indirect(_) => 8,
            Mode::AbsoluteLong => 12,
            Mode::Indexed(_) | Mode::PcIndexed => 14,
            _ => TAKEN,
        };
        fixed
    }

    /// A computed jump to anywhere but ROM is left to the interpreter.
    fn check_target(&mut self, bail: dynasmrt::DynamicLabel) {
        asm!(self.code
            ; mov eax, edx
            ; and eax, ADDRESS_MASK as i32
            ; cmp eax, [frame + field!(rom_last)]
            ; jg =>bail
            ; test al, 1
            ; jnz =>bail
        );
    }

    /// Puts in `rcx` the code for the address in `edx`, or the routine at 0.
    fn look_up(&mut self) {
        asm!(self.code
            ; mov ecx, edx
            ; and ecx, 2 * (TABLE_SLOTS as i32 - 1)
            ; mov rax, [frame + field!(table)]
            ; mov rcx, [rax + rcx * 4]
            ; xor eax, eax
            ; cmp ecx, edx
            ; cmovne rcx, rax
            ; shr rcx, 32
            ; add rcx, [frame + field!(cache)]
        );
    }

    /// Pays, and jumps or calls.
    fn transfer(&mut self, opcode: &[u8], fixed: Option<u32>) {
        let edge = self.edge(fixed);
        self.pay(self.cycles);
        if let Some(to) = fixed {
            asm!(self.code; mov eax, edge);
            return self.jump_to_block(opcode, to);
        }
        self.look_up();
        asm!(self.code; mov eax, edge);
        if opcode == CALL {
            asm!(self.code; call rcx);
        } else {
            asm!(self.code; jmp rcx);
        }
    }

    pub fn jmp(&mut self) {
        let fixed = self.jump_target();
        self.transfer(JMP, fixed);
    }

    /// `BSR` and `JSR`.
    pub fn call(&mut self) {
        let (fixed, next, bail) = (self.jump_target(), self.instruction.next(), self.bail());
        self.locate_push();
        // A call that would drop frames from the shadow stack must not go untold.
        asm!(self.code
            ; mov eax, [cpu + address_register(7)]
            ; cmp eax, [rsp + pending!(stack_pointer)]
            ; jae =>bail
            ; cmp rsp, [frame + field!(stack_limit)]
            ; jbe =>bail
        );
        self.store(Size::Long, Value::Constant(next as i32), 0);
        self.commit();
        sized!(self.code, Size::Long; mov EDX, fixed.map_or(Value::Register(EDX), |to| Value::Constant(to as i32)));
        let pushed = size_of::<usize>() as i32;
        asm!(self.code
            ; sub rsp, CALL_BYTES
            ; mov DWORD [rsp + pending!(returns_to) - pushed], next as i32
            ; mov [rsp + pending!(stack_pointer) - pushed], eax
            ; mov DWORD [rsp + pending!(from) - pushed], self.instruction.parsed.address as i32
            ; mov [rsp + pending!(to) - pushed], edx
        );
        self.transfer(CALL, fixed);
        self.jump_to_block(JMP, next);
    }

    pub fn rts(&mut self) {
        self.read(argument(Mode::PostIncrement(7)), Size::Long);
        self.cycles += 4;
        let (bail, edge, steps) = (self.bail(), self.edge(None), self.steps.clone());
        let cost = self.owed + self.cycles * CYCLE + 1;
        let unexpected = self.cold(move |compiler| {
            compiler.check_target(bail);
            compiler.steps = steps;
            compiler.commit();
            asm!(compiler.code; add time, cost; mov eax, edge; lea rcx, [>told]);
            compiler.jump_out(JMP, Reason::Return);
            asm!(compiler.code; told:);
            compiler.look_up();
            asm!(compiler.code; mov eax, edge; jmp rcx);
        });
        asm!(self.code
            ; cmp rsp, [frame + field!(stack_base)]
            ; je =>unexpected
            ; cmp edx, [rsp + pending!(returns_to)]
            ; jne =>unexpected
        );
        self.commit();
        asm!(self.code; add time, cost; mov eax, edge; ret CALL_BYTES as i16);
    }
}
