//! The R5900's floating-point instructions.

use sameframe_machine::isa::Operand;

use super::builder::{Builder, part};
use crate::r5900::registers::{ACC, F0, FCR31};

fn float(index: usize) -> Operand {
    part(F0 + index as u8, 0, 32)
}

impl Builder {
    pub(super) fn floating_point(&mut self) -> Option<()> {
        let (rt, fs) = (self.word.rt(), self.word.rd());
        let status = part(FCR31, 0, 32);
        match self.word.rs() {
            0x00 => {
                self.move_word(rt, float(fs));
                self.name("mfc1", " t,S")
            }
            0x02 => {
                self.move_word(rt, if fs < 16 { Operand::Constant(0x2e30) } else { status });
                self.name("cfc1", " t,n")
            }
            0x04 => {
                self.copy(float(fs), self.t(32));
                self.name("mtc1", " t,S")
            }
            0x06 => {
                if fs == 31 {
                    self.compute(status, &[self.t(32)]);
                }
                self.name("ctc1", " t,n")
            }
            0x08 => self
                .branch_on_coprocessor(["bc1f", "bc1t", "bc1fl", "bc1tl"], &[part(FCR31, 23, 1)]),
            0x10 => self.single(),
            0x14 if self.word.function() == 0x20 => {
                self.compute(float(self.word.sa()), &[float(fs)]);
                self.name("cvt.s.w", " D,S")
            }
            _ => None,
        }
    }

    fn single(&mut self) -> Option<()> {
        let [d, s, t] = [self.word.sa(), self.word.rd(), self.word.rt()].map(float);
        let (accumulator, condition) = (part(ACC, 0, 32), part(FCR31, 23, 1));
        // The lowest bit of the pair of flags that the instruction sets.
        let (range, division) = (Some(14), Some(16));
        let (mnemonic, syntax, target, sources, flags): (_, _, _, &[_], _) =
            match self.word.function() {
                0x00 => ("add.s", " D,S,T", d, &[s, t], range),
                0x01 => ("sub.s", " D,S,T", d, &[s, t], range),
                0x02 => ("mul.s", " D,S,T", d, &[s, t], range),
                0x03 => ("div.s", " D,S,T", d, &[s, t], division),
                0x04 => ("sqrt.s", " D,T", d, &[t], division),
                0x05 => ("abs.s", " D,S", d, &[s], range),
                0x06 => {
                    self.copy(d, s);
                    return self.name("mov.s", " D,S");
                }
                0x07 => ("neg.s", " D,S", d, &[s], range),
                0x16 => ("rsqrt.s", " D,S,T", d, &[s, t], division),
                0x18 => ("adda.s", " S,T", accumulator, &[s, t], range),
                0x19 => ("suba.s", " S,T", accumulator, &[s, t], range),
                0x1a => ("mula.s", " S,T", accumulator, &[s, t], range),
                0x1c => ("madd.s", " D,S,T", d, &[accumulator, s, t], range),
                0x1d => ("msub.s", " D,S,T", d, &[accumulator, s, t], range),
                0x1e => ("madda.s", " S,T", accumulator, &[accumulator, s, t], range),
                0x1f => ("msuba.s", " S,T", accumulator, &[accumulator, s, t], range),
                0x24 => ("cvt.w.s", " D,S", d, &[s], None),
                0x28 => ("max.s", " D,S,T", d, &[s, t], range),
                0x29 => ("min.s", " D,S,T", d, &[s, t], range),
                0x30 => ("c.f.s", " S,T", condition, &[], None),
                0x32 => ("c.eq.s", " S,T", condition, &[s, t], None),
                0x34 => ("c.lt.s", " S,T", condition, &[s, t], None),
                0x36 => ("c.le.s", " S,T", condition, &[s, t], None),
                _ => return None,
            };
        self.compute(target, sources);
        if let Some(bit) = flags {
            self.flags(part(FCR31, bit, 2), part(FCR31, bit - 11, 2), sources);
        }
        self.name(mnemonic, syntax)
    }

    /// Flags that `sources` decide, and their sticky copies.
    pub(super) fn flags(&mut self, fresh: Operand, sticky: Operand, sources: &[Operand]) {
        self.compute(fresh, sources);
        self.compute(sticky, &[sources, &[sticky]].concat());
    }
}
