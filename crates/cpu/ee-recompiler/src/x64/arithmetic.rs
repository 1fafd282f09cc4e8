//! The integer instructions that touch only registers.

use sameframe_mips::r5900::internals::{HI, LO};
use sameframe_mips::word::Word;

use super::block::{Compiler, Place};
use super::registers::{RAX, RCX};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Nothing,
    LoadUpper,
    /// On `rs` and `rt` into `rd`.
    Registers(Binary),
    /// On `rs` and this into `rt`.
    Immediate(Binary, i32),
    /// The amount is in `rs` if it is not given.
    Shift(Shift, Width, Option<i8>),
    MoveIf {
        is_zero: bool,
    },
    /// `MFHI` to `DIVU`, on a pipe.
    Multiplier(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Binary {
    Add(Width, Overflow),
    Subtract(Width, Overflow),
    And,
    Or,
    Xor,
    Nor,
    Less,
    Below,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Word,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overflow {
    Traps,
    Wraps,
}

#[derive(Clone, Copy)]
pub(super) enum Shift {
    Left,
    Right,
    Arithmetic,
}

pub(super) fn operation(word: Word) -> Option<Operation> {
    use {Binary::*, Operation::Immediate};
    let (signed, unsigned) = (word.signed(), word.unsigned() as i32);
    Some(match word.opcode() {
        0x00 => return special(word),
        0x08 => Immediate(Add(Width::Word, Overflow::Traps), signed),
        0x09 => Immediate(Add(Width::Word, Overflow::Wraps), signed),
        0x0a => Immediate(Less, signed),
        0x0b => Immediate(Below, signed),
        0x0c => Immediate(And, unsigned),
        0x0d => Immediate(Or, unsigned),
        0x0e => Immediate(Xor, unsigned),
        0x0f => Operation::LoadUpper,
        0x18 => Immediate(Add(Width::Double, Overflow::Traps), signed),
        0x19 => Immediate(Add(Width::Double, Overflow::Wraps), signed),
        0x1c if matches!(word.function(), 0x10..=0x13 | 0x18..=0x1b) => Operation::Multiplier(1),
        // CACHE and PREF.
        0x2f | 0x33 => Operation::Nothing,
        _ => return None,
    })
}

fn special(word: Word) -> Option<Operation> {
    use {Binary::*, Operation::Registers};
    let (function, sa) = (word.function(), word.sa() as i8);
    let shift = |width, amount| match function & 3 {
        0 => Some(Operation::Shift(Shift::Left, width, amount)),
        2 => Some(Operation::Shift(Shift::Right, width, amount)),
        3 => Some(Operation::Shift(Shift::Arithmetic, width, amount)),
        _ => None,
    };
    let overflow = if function & 1 == 0 { Overflow::Traps } else { Overflow::Wraps };
    Some(match function {
        0x00..=0x03 => shift(Width::Word, Some(sa))?,
        0x04..=0x07 => shift(Width::Word, None)?,
        0x0a | 0x0b => Operation::MoveIf { is_zero: function == 0x0a },
        // SYNC.
        0x0f => Operation::Nothing,
        0x10..=0x13 | 0x18..=0x1b => Operation::Multiplier(0),
        0x14..=0x17 => shift(Width::Double, None)?,
        0x20 | 0x21 => Registers(Add(Width::Word, overflow)),
        0x22 | 0x23 => Registers(Subtract(Width::Word, overflow)),
        0x24..=0x27 => Registers([And, Or, Xor, Nor][function as usize & 3]),
        0x2a => Registers(Less),
        0x2b => Registers(Below),
        0x2c | 0x2d => Registers(Add(Width::Double, overflow)),
        0x2e | 0x2f => Registers(Subtract(Width::Double, overflow)),
        0x38..=0x3b => shift(Width::Double, Some(sa))?,
        0x3c..=0x3f => shift(Width::Double, Some(sa + 32))?,
        _ => return None,
    })
}

/// The second operand of a [`Binary`].
#[derive(Clone, Copy)]
enum Value {
    Register(u8),
    Constant(i32),
}

/// An instruction on `rax` or `eax`, and a [`Value`].
macro_rules! on_rax {
    ($code:expr; $op:ident $width:expr, $value:expr) => {
        match ($width, $value) {
            (Width::Word, Value::Register(from)) => asm!($code; $op eax, Rd(from)),
            (Width::Word, Value::Constant(value)) => asm!($code; $op eax, value),
            (Width::Double, Value::Register(from)) => asm!($code; $op rax, Rq(from)),
            (Width::Double, Value::Constant(value)) => asm!($code; $op rax, value),
        }
    };
}

/// Shifts `rax` or `eax` by a constant, or else by `cl`.
macro_rules! shift_rax {
    ($code:expr; $op:ident $width:expr, $amount:expr) => {
        match ($width, $amount) {
            (Width::Word, Some(amount)) => asm!($code; $op eax, amount),
            (Width::Word, None) => asm!($code; $op eax, cl),
            (Width::Double, Some(amount)) => asm!($code; $op rax, amount),
            (Width::Double, None) => asm!($code; $op rax, cl),
        }
    };
}

impl Compiler<'_> {
    pub fn operate(&mut self, word: Word, operation: Operation, place: Place) {
        let (rs, rt, rd) = (word.rs(), word.rt(), word.rd());
        match operation {
            Operation::Nothing => {}
            Operation::Shift(..) if rd == 0 => {}
            Operation::LoadUpper => self.write_constant(rt, word.signed() << 16),
            Operation::Registers(binary) => {
                let t = Value::Register(self.read(rt, RCX));
                self.binary(binary, rd, rs, t, place);
            }
            Operation::Immediate(binary, value) => {
                self.binary(binary, rt, rs, Value::Constant(value), place)
            }
            Operation::Shift(shift, width, amount) => {
                if amount.is_none() {
                    self.copy_to(RCX, rs);
                }
                self.copy_to(RAX, rt);
                match shift {
                    Shift::Left => shift_rax!(self.code; shl width, amount),
                    Shift::Right => shift_rax!(self.code; shr width, amount),
                    Shift::Arithmetic => shift_rax!(self.code; sar width, amount),
                }
                self.write(rd, width);
            }
            Operation::MoveIf { is_zero } => {
                let t = self.read(rt, RAX);
                asm!(self.code; test Rq(t), Rq(t));
                let s = self.read(rs, RCX);
                self.copy_to(RAX, rd);
                match is_zero {
                    true => asm!(self.code; cmovz rax, Rq(s)),
                    false => asm!(self.code; cmovnz rax, Rq(s)),
                }
                self.write_double(rd);
            }
            Operation::Multiplier(pipe) => self.multiplier(word, pipe, place),
        }
    }

    fn write(&mut self, index: usize, width: Width) {
        match width {
            Width::Word => self.write_word(index),
            Width::Double => self.write_double(index),
        }
    }

    fn binary(&mut self, binary: Binary, to: usize, first: usize, second: Value, place: Place) {
        let (width, overflow) = match binary {
            Binary::Add(width, overflow) | Binary::Subtract(width, overflow) => (width, overflow),
            _ => (Width::Double, Overflow::Wraps),
        };
        self.copy_to(RAX, first);
        match binary {
            Binary::Add(..) => on_rax!(self.code; add width, second),
            Binary::Subtract(..) => on_rax!(self.code; sub width, second),
            Binary::And => on_rax!(self.code; and width, second),
            Binary::Or | Binary::Nor => on_rax!(self.code; or width, second),
            Binary::Xor => on_rax!(self.code; xor width, second),
            Binary::Less | Binary::Below => on_rax!(self.code; cmp width, second),
        }
        match binary {
            Binary::Nor => asm!(self.code; not rax),
            Binary::Less => asm!(self.code; setl al; movzx eax, al),
            Binary::Below => asm!(self.code; setb al; movzx eax, al),
            _ => {}
        }
        if overflow == Overflow::Traps {
            let fallback = self.fallback(place);
            asm!(self.code; jo =>fallback);
        }
        self.write(to, width);
    }

    fn multiplier(&mut self, word: Word, pipe: usize, place: Place) {
        let (hi, lo) = ((HI + 8 * pipe) as i32, (LO + 8 * pipe) as i32);
        let (function, is_signed) = (word.function(), word.function() & 1 == 0);
        let named = if function & 2 == 0 { hi } else { lo };
        match function {
            0x10 | 0x12 => {
                return self
                    .write_with(word.rd(), |this, to| asm!(this.code; mov Rq(to), [cpu + named]));
            }
            0x11 | 0x13 => {
                let s = self.read(word.rs(), RAX);
                return asm!(self.code; mov [cpu + named], Rq(s));
            }
            _ => {}
        }
        let t = self.read(word.rt(), RCX);
        self.copy_to(RAX, word.rs());
        let is_division = function >= 0x1a;
        if is_division {
            // The host traps on a divisor of 0, and may on one of -1.
            let fallback = self.fallback(place);
            asm!(self.code; lea edx, [Rq(t) + 1]; cmp edx, 1; jbe =>fallback);
        }
        match (is_division, is_signed) {
            (false, true) => asm!(self.code; imul Rd(t)),
            (false, false) => asm!(self.code; mul Rd(t)),
            (true, true) => asm!(self.code; cdq; idiv Rd(t)),
            (true, false) => asm!(self.code; xor edx, edx; div Rd(t)),
        }
        asm!(self.code; movsxd rax, eax; movsxd rdx, edx; mov [cpu + lo], rax; mov [cpu + hi], rdx);
        if !is_division {
            self.write_double(word.rd());
        }
    }
}
