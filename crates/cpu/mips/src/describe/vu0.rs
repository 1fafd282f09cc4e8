//! VU0's macro instructions, field by field.
//!
//! An address in VU0's data memory counts quadwords, which an effective address cannot say. So
//! a load from there lists only its pointer as a source, and a store lists no memory.

use sameframe_machine::isa::{Op, Operand};

use super::builder::{Builder, ZERO, part};
use crate::r5900::registers::{VACC, VF0, VI0};
use crate::r5900::vu0::{self, Arithmetic, Macro, Operand as Second, fields};

fn field(index: usize, field: usize) -> Operand {
    match (index, field) {
        (0, 3) => Operand::Constant(0x3f80_0000),
        (0, _) => ZERO,
        _ => part(VF0 + index as u8, 32 * field, 32),
    }
}

fn control(index: usize) -> Operand {
    if index == 0 { ZERO } else { part(VI0 + index as u8, 0, 32) }
}

fn integer(index: usize) -> Operand {
    if index & 15 == 0 { ZERO } else { part(VI0 + (index as u8 & 15), 0, 16) }
}

fn status(low_bit: usize, bits: usize) -> Operand {
    part(VI0 + vu0::STATUS as u8, low_bit, bits)
}

impl Builder {
    pub(super) fn set_vector(&mut self, index: usize, source: Operand) {
        if index != 0 {
            self.copy(part(VF0 + index as u8, 0, 128), source);
        }
    }

    pub(super) fn vector_unit(&mut self) -> Option<()> {
        let index = self.word.rd();
        match self.word.rs() {
            0x01 => {
                self.copy(self.t(128), part(VF0 + index as u8, 0, 128));
                self.name("qmfc2", "i t,1")
            }
            0x02 => {
                self.move_word(self.word.rt(), control(index));
                self.name("cfc2", "i t,4")
            }
            0x05 => {
                self.set_vector(index, self.t(128));
                self.name("qmtc2", "i t,1")
            }
            0x06 => {
                match index {
                    ..16 => self.copy(integer(index), self.t(16)),
                    vu0::I | vu0::Q => self.copy(control(index), self.t(32)),
                    _ => self.compute(control(index), &[self.t(32), control(index)]),
                }
                self.name("ctc2", "i t,4")
            }
            0x08 => self.branch_on_coprocessor(["bc2f", "bc2t", "bc2fl", "bc2tl"], &[]),
            0x10.. => {
                let (mnemonic, syntax) = self.macro_instruction(Macro::decode(self.word)?);
                self.name(mnemonic, syntax)
            }
            _ => None,
        }
    }

    /// Writes the named fields of `ft`, each from one source.
    fn set_fields(&mut self, op: Op, source: impl Fn(usize) -> Operand) {
        for index in fields(self.word) {
            self.write(field(self.word.rt(), index), op, &[source(index)]);
        }
    }

    fn set_quotient(&mut self, sources: &[Operand]) {
        self.compute(control(vu0::Q), sources);
        self.flags(status(4, 2), status(10, 2), sources);
    }

    /// Returns the mnemonic and the syntax.
    fn macro_instruction(&mut self, instruction: Macro) -> (&'static str, &'static str) {
        let (fs, ft, fd) = (self.word.rd(), self.word.rt(), self.word.sa());
        let (s, t) = (field(fs, self.word.rs() & 3), field(ft, self.word.rs() >> 2 & 3));
        let (is, it, random) = (integer(fs), integer(ft), control(vu0::R));
        let (same, low) = (|index| field(fs, index), self.word.function() as usize & 3);
        let one = Operand::Constant(1);
        let stepping = |down| if down { Op::Subtract } else { Op::Add };
        match instruction {
            Macro::Arithmetic { operation, operand, to_accumulator } => {
                self.arithmetic(operation, operand, to_accumulator);
                return arithmetic_text(operation, operand, to_accumulator);
            }
            Macro::FromFixed(_) | Macro::ToFixed(_) | Macro::Absolute => {
                self.set_fields(Op::Other, same);
            }
            Macro::Move => self.set_fields(Op::Copy, same),
            Macro::Rotate => self.set_fields(Op::Copy, |index| same((index + 1) % 4)),
            Macro::Clip => {
                let flags = control(vu0::CLIPPING);
                self.compute(flags, &[same(0), same(1), same(2), field(ft, 3), flags]);
            }
            Macro::Divide | Macro::ReciprocalRoot => self.set_quotient(&[s, t]),
            Macro::SquareRoot => self.set_quotient(&[t]),
            Macro::Nothing | Macro::StoreInteger | Macro::CallMicroprogram => {}
            Macro::IntegerAdd => self.write(integer(fd), Op::Add, &[is, it]),
            Macro::IntegerSubtract => self.write(integer(fd), Op::Subtract, &[is, it]),
            Macro::IntegerAnd => self.write(integer(fd), Op::And, &[is, it]),
            Macro::IntegerOr => self.write(integer(fd), Op::Or, &[is, it]),
            Macro::IntegerAddImmediate => {
                self.write(it, Op::Add, &[is, Operand::Constant(((fd as i32) << 27 >> 27) as u32)]);
            }
            Macro::ToInteger => self.copy(it, s),
            Macro::FromInteger => self.set_fields(Op::SignExtend, |_| is),
            Macro::Load { down } => {
                self.set_fields(Op::Other, |_| is);
                self.write(is, stepping(down), &[is, one]);
            }
            Macro::Store { down } => self.write(it, stepping(down), &[it, one]),
            Macro::LoadInteger if fields(self.word).next().is_none() => {}
            Macro::LoadInteger => self.compute(it, &[is]),
            Macro::RandomNext => {
                self.set_fields(Op::Other, |_| random);
                self.compute(random, &[random]);
            }
            Macro::RandomGet => self.set_fields(Op::Other, |_| random),
            Macro::RandomInit => self.compute(random, &[s]),
            Macro::RandomXor => self.compute(random, &[s, random]),
        }
        match instruction {
            Macro::FromFixed(_) => (["vitof0", "vitof4", "vitof12", "vitof15"][low], ". 2,1"),
            Macro::ToFixed(_) => (["vftoi0", "vftoi4", "vftoi12", "vftoi15"][low], ". 2,1"),
            Macro::Absolute => ("vabs", ". 2,1"),
            Macro::Move => ("vmove", ". 2,1"),
            Macro::Rotate => ("vmr32", ". 2,1"),
            Macro::Clip => ("vclipw", ". 1,2"),
            Macro::Divide => ("vdiv", " Q,1x,2y"),
            Macro::SquareRoot => ("vsqrt", " Q,2y"),
            Macro::ReciprocalRoot => ("vrsqrt", " Q,1x,2y"),
            Macro::IntegerAdd => ("viadd", " 6,4,5"),
            Macro::IntegerSubtract => ("visub", " 6,4,5"),
            Macro::IntegerAnd => ("viand", " 6,4,5"),
            Macro::IntegerOr => ("vior", " 6,4,5"),
            Macro::IntegerAddImmediate => ("viaddi", " 5,4,e"),
            Macro::ToInteger => ("vmtir", " 5,1x"),
            Macro::FromInteger => ("vmfir", ". 2,4"),
            Macro::Load { down: false } => ("vlqi", ". 2,(4++)"),
            Macro::Load { down: true } => ("vlqd", ". 2,(--4)"),
            Macro::Store { down: false } => ("vsqi", ". 1,(5++)"),
            Macro::Store { down: true } => ("vsqd", ". 1,(--5)"),
            Macro::LoadInteger => ("vilwr", ". 5,(4)"),
            Macro::StoreInteger => ("viswr", ". 5,(4)"),
            Macro::RandomNext => ("vrnext", ". 2,R"),
            Macro::RandomGet => ("vrget", ". 2,R"),
            Macro::RandomInit => ("vrinit", " R,1x"),
            Macro::RandomXor => ("vrxor", " R,1x"),
            Macro::CallMicroprogram if low == 0 => ("vcallms", " p"),
            Macro::CallMicroprogram => ("vcallmsr", ""),
            Macro::Nothing | Macro::Arithmetic { .. } => {
                (if fd == 11 { "vnop" } else { "vwaitq" }, "")
            }
        }
    }

    fn arithmetic(&mut self, operation: Arithmetic, second: Second, to_accumulator: bool) {
        let (fs, ft) = (self.word.rd(), self.word.rt());
        let accumulates =
            matches!(operation, Arithmetic::MultiplyAdd | Arithmetic::MultiplySubtract);
        let mut all = Vec::new();
        for index in fields(self.word) {
            let (s, accumulator) = (field(fs, index), part(VACC, 32 * index, 32));
            let (s, t) = match second {
                Second::Vector => (s, field(ft, index)),
                Second::Broadcast(from) => (s, field(ft, from)),
                Second::Q => (s, control(vu0::Q)),
                Second::I => (s, control(vu0::I)),
                Second::Crossed => (field(fs, [1, 2, 0, 3][index]), field(ft, [2, 0, 1, 3][index])),
            };
            let sources = &[s, t, accumulator][..2 + usize::from(accumulates)];
            let target = if to_accumulator { accumulator } else { field(self.word.sa(), index) };
            self.compute(target, sources);
            all.extend(sources);
        }
        if !matches!(operation, Arithmetic::Maximum | Arithmetic::Minimum) {
            self.compute(control(vu0::MAC), &all);
            self.flags(status(0, 4), status(6, 4), &all);
        }
    }
}

fn arithmetic_text(
    operation: Arithmetic,
    second: Second,
    to_accumulator: bool,
) -> (&'static str, &'static str) {
    let mnemonics = match operation {
        _ if second == Second::Crossed => ["vopmsub", "vopmula"],
        Arithmetic::Add => ["vadd", "vadda"],
        Arithmetic::Subtract => ["vsub", "vsuba"],
        Arithmetic::Multiply => ["vmul", "vmula"],
        Arithmetic::MultiplyAdd => ["vmadd", "vmadda"],
        Arithmetic::MultiplySubtract => ["vmsub", "vmsuba"],
        Arithmetic::Maximum => ["vmax"; 2],
        Arithmetic::Minimum => ["vmini"; 2],
    };
    let syntaxes = match second {
        Second::Vector | Second::Crossed => [". 3,1,2", ". A,1,2"],
        Second::Broadcast(_) => ["z. 3,1,2z", "z. A,1,2z"],
        Second::Q => ["Q. 3,1,Q", "Q. A,1,Q"],
        Second::I => ["I. 3,1,I", "I. A,1,I"],
    };
    (mnemonics[usize::from(to_accumulator)], syntaxes[usize::from(to_accumulator)])
}
