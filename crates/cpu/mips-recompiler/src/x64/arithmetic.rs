//! Arithmetic, logic, shifts, and the multiplier.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_mips::r3000::{Cpu, timing};
use sameframe_mips::word::Word;

use super::block::{Compiler, EAX, ECX};
use super::waits::Unit;

const HI: i32 = offset_of!(Cpu, hi) as i32;
const LO: i32 = offset_of!(Cpu, lo) as i32;

impl Compiler<'_> {
    fn trap_overflow(&mut self) {
        let stepper = self.stepper();
        asm!(self.code; jo =>stepper);
    }

    /// Turns the flags of a comparison into 0 or 1 in `eax`.
    fn set_if_less(&mut self, signed: bool) {
        if signed {
            asm!(self.code; setl al; movzx eax, al);
        } else {
            asm!(self.code; setb al; movzx eax, al);
        }
    }

    pub(super) fn immediate(&mut self, word: Word) -> Option<()> {
        let (signed, unsigned) = (word.signed(), word.unsigned() as i32);
        let folded = match (word.opcode(), self.facts.constants[word.rs()]) {
            (0x0f, _) => Some(word.unsigned() << 16),
            (0x09, Some(known)) => Some(known.wrapping_add_signed(signed)),
            (0x0d, Some(known)) => Some(known | word.unsigned()),
            _ => None,
        };
        if let Some(value) = folded {
            self.write_constant(word.rt(), value);
            return Some(());
        }
        self.read(EAX, word.rs());
        match word.opcode() {
            0x08 | 0x09 => asm!(self.code; add eax, signed),
            0x0a | 0x0b => asm!(self.code; cmp eax, signed),
            0x0c => asm!(self.code; and eax, unsigned),
            0x0d => asm!(self.code; or eax, unsigned),
            _ => asm!(self.code; xor eax, unsigned),
        }
        match word.opcode() {
            0x08 => self.trap_overflow(),
            0x0a | 0x0b => self.set_if_less(word.opcode() == 0x0a),
            _ => {}
        }
        self.write(word.rt());
        Some(())
    }

    /// `None` for an instruction that is left to the stepper.
    pub(super) fn special(&mut self, word: Word) -> Option<()> {
        let function = word.function();
        match function {
            0x00 if word.rd() == 0 => {}
            0x00 | 0x02 | 0x03 => {
                self.read(EAX, word.rt());
                let amount = word.sa() as i8;
                match function {
                    0x00 => asm!(self.code; shl eax, amount),
                    0x02 => asm!(self.code; shr eax, amount),
                    _ => asm!(self.code; sar eax, amount),
                }
            }
            0x04 | 0x06 | 0x07 => {
                self.read(EAX, word.rt());
                self.read(ECX, word.rs());
                match function {
                    0x04 => asm!(self.code; shl eax, cl),
                    0x06 => asm!(self.code; shr eax, cl),
                    _ => asm!(self.code; sar eax, cl),
                }
            }
            0x10 | 0x12 => {
                let source = if function == 0x10 { HI } else { LO };
                self.wait_for(Unit::Multiplier);
                asm!(self.code; mov eax, [cpu + source]);
            }
            0x11 | 0x13 | 0x18..=0x1b => {
                self.multiplier(word);
                self.land(0);
                return Some(());
            }
            0x21 | 0x25 if word.rt() == 0 => self.read(EAX, word.rs()),
            0x20..=0x27 | 0x2a | 0x2b => self.three_registers(word),
            _ => return None,
        }
        self.write(word.rd());
        Some(())
    }

    fn three_registers(&mut self, word: Word) {
        self.read(EAX, word.rs());
        let t = self.source(ECX, word.rt());
        match word.function() {
            0x20 | 0x21 => asm!(self.code; add eax, Rd(t)),
            0x22 | 0x23 => asm!(self.code; sub eax, Rd(t)),
            0x24 => asm!(self.code; and eax, Rd(t)),
            0x25 => asm!(self.code; or eax, Rd(t)),
            0x26 => asm!(self.code; xor eax, Rd(t)),
            0x27 => asm!(self.code; or eax, Rd(t); not eax),
            _ => asm!(self.code; cmp eax, Rd(t)),
        }
        match word.function() {
            0x20 | 0x22 => self.trap_overflow(),
            0x2a | 0x2b => self.set_if_less(word.function() == 0x2a),
            _ => {}
        }
    }

    fn multiplier(&mut self, word: Word) {
        self.read(EAX, word.rs());
        self.read(ECX, word.rt());
        match word.function() {
            0x11 => return asm!(self.code; mov [cpu + HI], eax),
            0x13 => return asm!(self.code; mov [cpu + LO], eax),
            0x18 => {
                self.occupy_multiplier(true);
                asm!(self.code; imul ecx);
            }
            0x19 => {
                self.occupy_multiplier(false);
                asm!(self.code; mul ecx);
            }
            function => {
                // The host would trap on some divisions by 0 and by -1.
                let stepper = self.stepper();
                asm!(self.code; lea edx, [rcx + 1]; cmp edx, 1; jbe =>stepper);
                self.occupy(Unit::Multiplier, timing::DIVIDE);
                if function == 0x1a {
                    asm!(self.code; cdq; idiv ecx);
                } else {
                    asm!(self.code; xor edx, edx; div ecx);
                }
            }
        }
        asm!(self.code; mov [cpu + LO], eax; mov [cpu + HI], edx);
    }
}
