//! The `MOVE` family, and the other instructions that only carry data or addresses about.

use sameframe_m68000::decode::{Mode, Size};
use sameframe_m68000::parse::{Argument, Parsed};

use super::block::{Compiler, EAX, EDX, Value, address_register, data_register};
use super::memory::{Use, argument, register_of};
use super::scan::is_fixed;

const ECX: u8 = 1;

/// The registers in a `MOVEM` mask, lowest first.
fn listed(mask: u32) -> impl Iterator<Item = u8> {
    (0..16).filter(move |index| mask >> index & 1 != 0)
}

impl Compiler<'_> {
    pub fn move_value(&mut self) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        if let Mode::Address(number) = target.mode {
            let value = self.read_extended(source, size);
            self.commit();
            return self.set_address(number, value);
        }
        let value = self.read(source, size);
        if let Mode::Data(number) = target.mode {
            sized!(self.code, size; mov data_register(number), value);
        } else {
            self.locate(target, size, Use::Write);
            self.store(size, value, 0);
        }
        self.commit();
        self.set_logic_flags(size, value);
    }

    pub fn movem_store(&mut self) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        let length = source.value.count_ones() as i32 * size as i32;
        if length > 0 {
            self.locate_bytes(target, length, length, Use::Write);
        } else if target.index.is_some() {
            self.cycles += 2;
        }
        for (index, at) in listed(source.value).zip((0..).step_by(size as usize)) {
            let from = self.any_register(index);
            self.store(size, Value::Register(from), at);
        }
        self.commit();
        self.cycles += 2 * length;
    }

    pub fn movem_load(&mut self) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        let length = target.value.count_ones() as i32 * size as i32;
        self.locate_bytes(source, length + 2, length, Use::Read);
        self.commit();
        for (index, at) in listed(target.value).zip((0..).step_by(size as usize)) {
            // The address register of `(An)+` ends as the address, even if it is listed.
            if index >= 8 && source.mode == Mode::PostIncrement(index - 8) {
                continue;
            }
            self.load(size, EAX, at);
            if size == Size::Word {
                asm!(self.code; cwde);
            }
            self.set_any_register(index, EAX);
        }
        self.cycles += 2 * length + 4;
    }

    /// The address that `LEA` and `PEA` take, in `ecx` unless it is fixed.
    fn bare_address(&mut self, operand: Argument) -> Value {
        if is_fixed(operand.mode) {
            return Value::Constant(operand.value as i32);
        }
        self.address(operand, 0, 0);
        self.cycles += if operand.index.is_some() { 2 } else { 0 };
        Value::Register(ECX)
    }

    pub fn lea(&mut self) {
        let Parsed { source, target, .. } = self.instruction.parsed;
        let address = self.bare_address(source);
        self.set_address(register_of(target), address);
    }

    /// Locates the place for a long word on the stack.
    pub fn locate_push(&mut self) {
        self.locate(argument(Mode::PreDecrement(7)), Size::Long, Use::Write);
    }

    fn push(&mut self, value: Value) {
        self.locate_push();
        self.store(Size::Long, value, 0);
        self.commit();
    }

    pub fn pea(&mut self) {
        let address = self.bare_address(self.instruction.parsed.target);
        sized!(self.code, Size::Long; mov EDX, address);
        self.push(Value::Register(EDX));
    }

    pub fn exg(&mut self) {
        let Parsed { source, target, .. } = self.instruction.parsed;
        let [first, second] = [source, target]
            .map(|each| register_of(each) + 8 * u8::from(matches!(each.mode, Mode::Address(_))));
        let from = self.any_register(first);
        asm!(self.code; mov edx, Rd(from));
        let from = self.any_register(second);
        self.set_any_register(first, from);
        self.set_any_register(second, EDX);
        self.cycles += 2;
    }

    pub fn link(&mut self) {
        let Parsed { source, target, .. } = self.instruction.parsed;
        let saved = self.read(source, Size::Long);
        self.push(saved);
        asm!(self.code
            ; mov eax, [cpu + address_register(7)]
            ; mov [cpu + address_register(register_of(source))], eax
            ; add eax, (target.value as i16).into()
            ; mov [cpu + address_register(7)], eax
        );
    }

    pub fn unlk(&mut self) {
        let number = register_of(self.instruction.parsed.target);
        let saved = self.read(argument(Mode::Indirect(number)), Size::Long);
        asm!(self.code; mov eax, [cpu + address_register(number)]; add eax, 4);
        self.set_address(7, Value::Register(EAX));
        self.set_address(number, saved);
    }

    pub fn swap(&mut self) {
        let register = data_register(register_of(self.instruction.parsed.target));
        asm!(self.code; rol Rd(register), 16);
        self.set_logic_flags(Size::Long, Value::Register(register));
    }

    pub fn ext(&mut self) {
        let Parsed { size, target, .. } = self.instruction.parsed;
        let register = data_register(register_of(target));
        if size == Size::Long {
            asm!(self.code; movsx Rd(register), Rw(register));
        } else {
            asm!(self.code; movsx Rw(register), Rb(register));
        }
        self.set_logic_flags(size, Value::Register(register));
    }
}
