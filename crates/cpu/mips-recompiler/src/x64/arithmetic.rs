//! Arithmetic, logic, shifts, and the multiplier.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::{Cpu, timing};
use sameframe_mips::word::Word;

use super::block::Compiler;
use super::operand::{Alu, CPU, EAX, ECX, Encode, Operand, Shift, at};
use super::registers::{destination, home};
use super::waits::Unit;

const HI: i32 = offset_of!(Cpu, hi) as i32;
const LO: i32 = offset_of!(Cpu, lo) as i32;

/// The register that an instruction writes, if it can neither trap nor wait, and does nothing else.
pub(super) fn simple_result(word: Word) -> Option<usize> {
    match (word.opcode(), word.function()) {
        (0x00, 0x00 | 0x02..=0x04 | 0x06 | 0x07 | 0x21 | 0x23..=0x27 | 0x2a | 0x2b) => {
            Some(word.rd())
        }
        (0x09..=0x0f, _) => Some(word.rt()),
        _ => None,
    }
}

impl Compiler<'_> {
    /// Finishes an addition or subtraction in `eax` that traps on overflow.
    fn write_unless_overflow(&mut self, index: usize) {
        let bail = self.bail();
        asm!(self.code; jo =>bail);
        self.write(index, EAX);
    }

    /// Finishes a comparison whose flags are set.
    fn write_is_less(&mut self, index: usize, is_signed: bool) {
        if is_signed {
            asm!(self.code; setl al);
        } else {
            asm!(self.code; setb al);
        }
        self.code.load_extended(1, false, destination(index), Operand::Register(EAX));
        self.write(index, destination(index));
    }

    /// Sets the flags as `left - right` does.
    pub(super) fn compare(&mut self, left: usize, right: usize) {
        match (self.facts.constants[right], self.operand(left), self.operand(right)) {
            (Some(0), Operand::Register(host), _) => {
                self.code.encode(4, &[0x85], host, Operand::Register(host));
            }
            (Some(value), left, _) => self.code.alu_constant(4, Alu::Cmp, left, value as i32),
            (None, Operand::Register(host), right) => self.code.alu(Alu::Cmp, host, right),
            (None, left, right) => {
                self.code.load(ECX, left);
                self.code.alu(Alu::Cmp, ECX, right);
            }
        }
    }

    pub(super) fn immediate(&mut self, word: Word) {
        let (rs, rt, signed, unsigned) = (word.rs(), word.rt(), word.signed(), word.unsigned());
        match (word.opcode(), self.facts.constants[rs]) {
            (0x09.., _) if rt == 0 => self.land(0),
            (0x0f, _) => self.write_constant(rt, unsigned << 16),
            (0x09, Some(known)) => self.write_constant(rt, known.wrapping_add_signed(signed)),
            (0x0d, Some(known)) => self.write_constant(rt, known | unsigned),
            (0x08, _) => {
                self.read(EAX, rs);
                self.code.alu_constant(4, Alu::Add, Operand::Register(EAX), signed);
                self.write_unless_overflow(rt);
            }
            (0x09, _) => self.add_constant(rt, rs, signed),
            (0x0a | 0x0b, _) => {
                self.code.alu_constant(4, Alu::Cmp, self.operand(rs), signed);
                self.write_is_less(rt, word.opcode() == 0x0a);
            }
            (opcode, _) => {
                let (host, operation) =
                    (destination(rt), [Alu::And, Alu::Or, Alu::Xor][opcode as usize & 3]);
                self.read(host, rs);
                self.code.alu_constant(4, operation, Operand::Register(host), unsigned as i32);
                self.write(rt, host);
            }
        }
    }

    fn add_constant(&mut self, to: usize, from: usize, value: i32) {
        let (host, pointer) = (destination(to), self.facts.pointers[from].moved(value));
        match self.operand(from) {
            Operand::Register(source) if value != 0 => {
                self.code.load_address(4, host, at(source, value));
                self.write(to, host);
            }
            Operand::Register(source) => self.write(to, source),
            memory => {
                self.code.load(host, memory);
                if value != 0 {
                    self.code.alu_constant(4, Alu::Add, Operand::Register(host), value);
                }
                self.write(to, host);
            }
        }
        self.facts.pointers[to] = pointer;
    }

    /// `None` for an instruction that is left to the stepper.
    pub(super) fn special(&mut self, word: Word) -> Option<()> {
        let (function, rd, host) = (word.function(), word.rd(), destination(word.rd()));
        match function {
            _ if simple_result(word) == Some(0) => self.land(0),
            0x00 | 0x02..=0x04 | 0x06 | 0x07 => {
                let shift = [Shift::Left, Shift::Left, Shift::Right, Shift::Arithmetic];
                let amount = (function < 4).then_some(word.sa() as u32);
                if amount.is_none() {
                    self.read(ECX, word.rs());
                }
                self.read(host, word.rt());
                self.code.shift(shift[function as usize & 3], host, amount);
                self.write(rd, host);
            }
            0x10 | 0x12 => {
                self.wait_for(Unit::Multiplier);
                self.code.load(host, at(CPU, if function == 0x10 { HI } else { LO }));
                self.write(rd, host);
            }
            0x11 | 0x13 => {
                let source = self.source(EAX, word.rs());
                self.code.store(4, at(CPU, if function == 0x11 { HI } else { LO }), source);
                self.land(0);
            }
            0x18..=0x1b => self.multiply_or_divide(word),
            0x21 | 0x25 if word.rs() == 0 || word.rt() == 0 => {
                let from = word.rs() | word.rt();
                match self.facts.constants[from] {
                    Some(value) => self.write_constant(rd, value),
                    None => self.add_constant(rd, from, 0),
                }
            }
            0x20..=0x27 => self.three_registers(word),
            0x2a | 0x2b => {
                self.compare(word.rs(), word.rt());
                self.write_is_less(rd, function == 0x2a);
            }
            _ => return None,
        }
        Some(())
    }

    fn three_registers(&mut self, word: Word) {
        use Alu::{Add, And, Or, Sub, Xor};
        let (function, rd) = (word.function(), word.rd());
        let operation = [Add, Add, Sub, Sub, And, Or, Xor, Or][function as usize & 7];
        let traps = matches!(function, 0x20 | 0x22);
        let sum = self.facts.pointers[word.rs()].plus(self.facts.pointers[word.rt()]);
        let mut host = if traps { EAX } else { destination(rd) };
        let (mut left, mut right) = (self.operand(word.rs()), self.operand(word.rt()));
        if right == Operand::Register(host) && left != right {
            if operation == Sub {
                (host, right) = (EAX, home(word.rt()));
            } else {
                std::mem::swap(&mut left, &mut right);
            }
        }
        self.code.load(host, left);
        self.code.alu(operation, host, right);
        if function == 0x27 {
            asm!(self.code; not Rd(host));
        }
        if traps {
            self.write_unless_overflow(rd);
        } else {
            self.write(rd, host);
        }
        if operation == Add && rd != 0 {
            self.facts.pointers[rd] = sum;
        }
    }

    fn multiply_or_divide(&mut self, word: Word) {
        let (is_signed, divides) = (word.function() & 1 == 0, word.function() >= 0x1a);
        if divides {
            // The host would trap on some divisions by 0 and by -1.
            let bail = self.bail();
            self.read(EAX, word.rt());
            asm!(self.code; inc eax; cmp eax, 1; jbe =>bail);
            self.occupy(Unit::Multiplier, timing::DIVIDE);
        } else {
            self.occupy_multiplier(word.rs(), is_signed);
        }
        self.facts.in_edx = None;
        self.read(EAX, word.rs());
        match (divides, is_signed) {
            (true, true) => asm!(self.code; cdq),
            (true, false) => asm!(self.code; xor edx, edx),
            _ => {}
        }
        // `mul`, `imul`, `div` and `idiv`.
        let operation = 4 + 2 * u8::from(divides) + u8::from(is_signed);
        self.code.encode(4, &[0xf7], operation, home(word.rt()));
        asm!(self.code; mov [cpu + LO], eax; mov [cpu + HI], edx);
        self.land(0);
    }
}
