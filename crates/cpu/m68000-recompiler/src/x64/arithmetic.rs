//! Addition, subtraction, comparison, logic and multiplication.

use sameframe_m68000::decode::{Binary, Extended, Mode, Size, Unary};
use sameframe_m68000::parse::Parsed;

use super::block::{Compiler, EAX, EDX, Value, address_register, data_register};
use super::flags::{ALL, EXTEND, N, NZVC, Z};
use super::memory::{Use, register_of};
use super::scan::is_memory;

/// The idle cycles in which a long operation works on a register's upper half.
fn upper_half_cycles(operation: Binary, reads_memory: bool) -> i32 {
    if operation == Binary::Cmp || reads_memory { 2 } else { 4 }
}

impl Compiler<'_> {
    pub fn binary(&mut self, operation: Binary) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        if let Mode::Address(number) = target.mode {
            return self.binary_on_address(operation, number);
        }
        let value = self.read(source, size);
        if size == Size::Long && !is_memory(target.mode) {
            self.cycles += upper_half_cycles(operation, is_memory(source.mode));
        }
        if operation != Binary::Cmp {
            return self.modify(target, size, |this, to| this.combine(operation, size, to, value));
        }
        if let Mode::Data(number) = target.mode {
            asm!(self.code; mov eax, Rd(data_register(number)));
        } else {
            self.locate(target, size, Use::Read);
            self.load(size, EAX, 0);
        }
        self.commit();
        self.combine(operation, size, EAX, value);
    }

    fn combine(&mut self, operation: Binary, size: Size, to: u8, value: Value) {
        match operation {
            Binary::Add => sized!(self.code, size; add to, value),
            Binary::Sub | Binary::Cmp => sized!(self.code, size; sub to, value),
            Binary::And => sized!(self.code, size; and to, value),
            Binary::Or => sized!(self.code, size; or to, value),
            Binary::Eor => sized!(self.code, size; xor to, value),
        }
        match operation {
            Binary::Add | Binary::Sub => self.set_arithmetic_flags(size, to, ALL),
            Binary::Cmp => self.set_arithmetic_flags(size, to, NZVC),
            _ => self.set_logic_flags(size, Value::Register(to)),
        }
        self.host_flags = NZVC;
    }

    fn binary_on_address(&mut self, operation: Binary, number: u8) {
        let Parsed { size, source, .. } = self.instruction.parsed;
        let value = self.read_extended(source, size);
        self.commit();
        asm!(self.code; mov eax, [cpu + address_register(number)]);
        match operation {
            Binary::Add => sized!(self.code, Size::Long; add EAX, value),
            Binary::Sub => sized!(self.code, Size::Long; sub EAX, value),
            _ => self.combine(operation, Size::Long, EAX, value),
        }
        if operation != Binary::Cmp {
            self.set_address(number, Value::Register(EAX));
        }
        self.cycles += upper_half_cycles(operation, size == Size::Long && is_memory(source.mode));
    }

    pub fn unary(&mut self, operation: Unary) {
        let Parsed { size, target, .. } = self.instruction.parsed;
        self.cycles += if size == Size::Long && !is_memory(target.mode) { 2 } else { 0 };
        self.modify(target, size, |this, to| match operation {
            Unary::Neg => {
                sized!(this.code, size; neg to);
                this.set_arithmetic_flags(size, to, ALL);
            }
            Unary::Not => this.combine(Binary::Eor, size, to, Value::Constant(-1)),
            _ => {
                sized!(this.code, size; mov to, Value::Constant(0));
                this.set_logic_flags(size, Value::Constant(0));
            }
        });
    }

    pub fn tst(&mut self) {
        let Parsed { size, target, .. } = self.instruction.parsed;
        let value = self.read(target, size);
        self.commit();
        self.set_logic_flags(size, value);
    }

    /// `ADDX` and `SUBX` between registers.
    pub fn extended(&mut self, operation: Extended) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        let (value, to) = (self.read(source, size), data_register(register_of(target)));
        asm!(self.code; mov edx, esi; movzx eax, BYTE [cpu + EXTEND]; shr eax, 1);
        if operation == Extended::Addx {
            sized!(self.code, size; adc to, value);
        } else {
            sized!(self.code, size; sbb to, value);
        }
        self.set_arithmetic_flags(size, to, ALL);
        // Z is only ever cleared.
        if self.is_live(N | Z) {
            asm!(self.code; or nz, rdx);
        }
        self.host_flags = 0;
        self.cycles += if size == Size::Long { 4 } else { 0 };
    }

    pub fn multiply(&mut self, is_signed: bool) {
        let Parsed { source, target, .. } = self.instruction.parsed;
        let (value, to) = (self.read(source, Size::Word), data_register(register_of(target)));
        self.commit();
        sized!(self.code, Size::Long; mov EAX, value);
        // Unsigned, each one bit of the source costs two cycles; signed, each change of bit does.
        if is_signed {
            asm!(self.code; cwde; movsx Rd(to), Rw(to); lea edx, [rax + rax]; xor edx, eax);
        } else {
            asm!(self.code; movzx eax, ax; movzx Rd(to), Rw(to); mov edx, eax);
        }
        asm!(self.code; imul Rd(to), eax; movzx edx, dx; popcnt edx, edx);
        self.add_cycle_pairs(EDX, 16);
        self.set_logic_flags(Size::Long, Value::Register(to));
        self.cycles += 34;
    }
}
