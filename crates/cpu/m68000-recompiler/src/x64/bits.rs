//! Shifts, rotations, single-bit operations and `Scc`.

use sameframe_m68000::decode::{Bit, Mode, Shift, Size};
use sameframe_m68000::parse::Parsed;

use super::block::{Compiler, EAX, EDX, Value, data_register};
use super::flags::{ALL, CARRY, CV, EXTEND, NZVC, OVERFLOW, X, Z};
use super::memory::{Use, register_of};
use super::scan::{is_memory, rotates};

/// A shift of the low `$size` bytes of a register by a constant.
macro_rules! by_constant {
    ($code:expr, $size:expr; $op:ident $to:expr, $count:expr) => {
        match $size {
            Size::Byte => asm!($code; $op Rb($to), $count),
            Size::Word => asm!($code; $op Rw($to), $count),
            Size::Long => asm!($code; $op Rd($to), $count),
        }
    };
}

impl Compiler<'_> {
    pub fn shift(&mut self, shift: Shift) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        let to = data_register(register_of(target));
        self.cycles += if size == Size::Long { 4 } else { 2 };
        let Mode::Quick(count) = source.mode else {
            asm!(self.code; mov ecx, Rd(data_register(register_of(source))); and ecx, 63; mov eax, ecx);
            self.add_cycle_pairs(EAX, 63);
            return self.shift_by_cl(shift, size, to);
        };
        self.cycles += 2 * i32::from(count);
        // The host leaves its carry undefined when it shifts out all the bits, and has no such V.
        let is_whole = size == Size::Byte && count == 8;
        if is_whole && !rotates(shift) || shift == Shift::Asl && self.is_live(CV) {
            asm!(self.code; mov ecx, count.into());
            return self.shift_by_cl(shift, size, to);
        }
        if matches!(shift, Shift::Roxl | Shift::Roxr) {
            asm!(self.code; movzx eax, BYTE [cpu + EXTEND]; shr eax, 1);
        }
        match shift {
            Shift::Asl | Shift::Lsl => by_constant!(self.code, size; shl to, count),
            Shift::Lsr => by_constant!(self.code, size; shr to, count),
            Shift::Asr => by_constant!(self.code, size; sar to, count),
            Shift::Rol => by_constant!(self.code, size; rol to, count),
            Shift::Ror => by_constant!(self.code, size; ror to, count),
            Shift::Roxl => by_constant!(self.code, size; rcl to, count),
            Shift::Roxr => by_constant!(self.code, size; rcr to, count),
        }
        self.set_logic_flags(size, Value::Register(to));
        self.set_carry(if matches!(shift, Shift::Rol | Shift::Ror) { NZVC } else { ALL });
    }

    /// Shifts in 64 bits, where every count from 1 to 63 leaves the right carry.
    fn shift_by_cl(&mut self, shift: Shift, size: Size, to: u8) {
        let unused = 64 - 8 * size as i8;
        asm!(self.code; mov eax, Rd(to); shl rax, unused);
        match shift {
            Shift::Lsr => asm!(self.code; shr rax, unused; clc; shr rax, cl),
            Shift::Asr => asm!(self.code; sar rax, unused; clc; sar rax, cl),
            _ => asm!(self.code; mov rdx, rax; clc; shl rax, cl),
        }
        self.cv_is_clear = false;
        asm!(self.code; setc BYTE [cpu + CARRY]; mov BYTE [cpu + OVERFLOW], 0);
        if self.is_live(X) {
            asm!(self.code; jrcxz >unchanged; setc BYTE [cpu + EXTEND]; unchanged:);
        }
        if shift == Shift::Asl {
            // V says that shifting back does not give the operand again.
            asm!(self.code; mov nz, rax; sar nz, cl; cmp nz, rdx; setne BYTE [cpu + OVERFLOW]);
        }
        if matches!(shift, Shift::Asl | Shift::Lsl) {
            asm!(self.code; shr rax, unused);
        }
        sized!(self.code, size; mov to, Value::Register(EAX));
        self.set_nz(size, Value::Register(EAX));
    }

    pub fn bit(&mut self, operation: Bit) {
        let Parsed { size, source, target, .. } = self.instruction.parsed;
        let number = self.read(source, Size::Byte);
        if operation == Bit::Btst {
            let Value::Register(operand) = self.read(target, size) else {
                unreachable!("the scan leaves a constant's bits to the interpreter")
            };
            self.commit();
            self.test_bit(size, operand, number);
            self.cycles += if is_memory(target.mode) { 0 } else { 2 };
            return;
        }
        self.modify(target, size, |this, to| {
            let mask = this.test_bit(size, to, number);
            match operation {
                Bit::Bchg => sized!(this.code, Size::Long; xor to, mask),
                _ => sized!(this.code, Size::Long; or to, mask),
            }
            if operation == Bit::Bclr {
                sized!(this.code, Size::Long; xor to, mask);
            }
            if size == Size::Long {
                this.cycles += if operation == Bit::Bclr { 4 } else { 2 };
                // A bit of the upper half takes longer.
                sized!(this.code, Size::Long; mov EDX, mask);
                asm!(this.code; xor eax, eax; shr edx, 16; setnz al);
                this.add_cycle_pairs(EAX, 1);
            }
        });
    }

    /// Sets Z from a bit of a register, and gives the bit's mask.
    fn test_bit(&mut self, size: Size, operand: u8, number: Value) -> Value {
        let last_bit = 8 * size as i32 - 1;
        let mask = match number {
            Value::Constant(number) => Value::Constant(1 << (number & last_bit)),
            Value::Register(number) => {
                asm!(self.code; push rcx; mov ecx, Rd(number); and ecx, last_bit);
                asm!(self.code; mov eax, 1; shl eax, cl; pop rcx);
                Value::Register(EAX)
            }
        };
        if self.is_live(Z) {
            // N stays, in the top bit.
            asm!(self.code; sar nz, 63; shl nz, 63);
            match mask {
                Value::Constant(mask) => {
                    asm!(self.code; mov eax, Rd(operand); and eax, mask; or nz, rax)
                }
                Value::Register(_) => asm!(self.code; test eax, Rd(operand); setnz sil),
            }
        }
        mask
    }

    pub fn scc(&mut self, condition: u8) {
        let target = self.instruction.parsed.target;
        if is_memory(target.mode) {
            self.locate(target, Size::Byte, Use::Modify);
            self.commit();
        }
        self.condition_value(condition, 0);
        asm!(self.code; imul edx, eax, -1);
        if let Mode::Data(number) = target.mode {
            asm!(self.code; mov Rb(data_register(number)), dl);
            self.add_cycle_pairs(EAX, 1);
        } else {
            self.store(Size::Byte, Value::Register(EDX), 0);
        }
    }
}
