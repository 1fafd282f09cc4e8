//! The instructions that the two processors share, and the R5900's 64-bit additions to them.

use sameframe_machine::isa::{Flow, Op, Operand, Span, Target};

use super::builder::{Builder, ZERO, general, part};
use super::names::{BAD_VADDR, CAUSE, EPC, HI, LO, SR};
use crate::r5900::registers as ee;

#[rustfmt::skip]
const PRIMARY: [&str; 64] = [
    "", "", "j", "jal", "beq", "bne", "blez", "bgtz",
    "addi", "addiu", "slti", "sltiu", "andi", "ori", "xori", "lui",
    "", "", "", "", "beql", "bnel", "blezl", "bgtzl",
    "daddi", "daddiu", "ldl", "ldr", "", "", "lq", "sq",
    "lb", "lh", "lwl", "lw", "lbu", "lhu", "lwr", "lwu",
    "sb", "sh", "swl", "sw", "sdl", "sdr", "swr", "cache",
    "", "lwc1", "", "pref", "", "", "lqc2", "ld",
    "", "swc1", "", "", "", "", "sqc2", "sd",
];

#[rustfmt::skip]
const SPECIAL: [&str; 64] = [
    "sll", "", "srl", "sra", "sllv", "", "srlv", "srav",
    "jr", "jalr", "movz", "movn", "syscall", "break", "", "sync",
    "mfhi", "mthi", "mflo", "mtlo", "dsllv", "", "dsrlv", "dsrav",
    "mult", "multu", "div", "divu", "", "", "", "",
    "add", "addu", "sub", "subu", "and", "or", "xor", "nor",
    "mfsa", "mtsa", "slt", "sltu", "dadd", "daddu", "dsub", "dsubu",
    "tge", "tgeu", "tlt", "tltu", "teq", "", "tne", "",
    "dsll", "", "dsrl", "dsra", "dsll32", "", "dsrl32", "dsra32",
];

#[rustfmt::skip]
const REGISTER_IMMEDIATE: [&str; 26] = [
    "bltz", "bgez", "bltzl", "bgezl", "", "", "", "",
    "tgei", "tgeiu", "tlti", "tltiu", "teqi", "", "tnei", "",
    "bltzal", "bgezal", "bltzall", "bgezall", "", "", "", "",
    "mtsab", "mtsah",
];

impl Builder {
    /// `None` for an encoding that the processor does not have.
    pub(super) fn primary(&mut self) -> Option<()> {
        let opcode = self.word.opcode();
        match (opcode, self.is_r5900) {
            (0x00, _) => self.special(),
            (0x01, _) => self.register_immediate(),
            (0x02..=0x07, _) | (0x14..=0x17, true) => self.jump_or_branch(),
            (0x08..=0x0f, _) | (0x18 | 0x19, true) => self.immediate(),
            (0x10, _) => self.system_control(),
            (0x11, true) => self.floating_point(),
            (0x12, true) => self.vector_unit(),
            (0x12 | 0x32 | 0x3a, false) => self.geometry(),
            (0x1c, true) => self.multimedia(),
            (0x20..=0x26 | 0x28..=0x2b | 0x2e, _) | (_, true) => self.load_or_store(),
            _ => None,
        }
    }

    fn link(&mut self, index: usize) {
        self.move_word(index, Operand::Constant(self.instruction.address.wrapping_add(8)));
    }

    fn jump_or_branch(&mut self) -> Option<()> {
        let opcode = self.word.opcode();
        let (s, t, likely) = (self.s(self.native()), self.t(self.native()), opcode >= 0x14);
        let far = Target::Direct(self.word.jump_target(self.instruction.address));
        match opcode & 7 {
            2 => self.transfer(Flow::Jump(far)),
            3 => {
                self.link(31);
                self.transfer(Flow::Call(far));
            }
            4 if s == t => self.transfer(Flow::Jump(Target::Direct(self.branch_target()))),
            4 | 5 => self.branch(&[s, t], likely),
            _ => self.branch(&[s], likely),
        }
        self.name(PRIMARY[opcode as usize], [" a", " s,t,b", " s,b"][(opcode as usize & 7) / 2 - 1])
    }

    fn register_immediate(&mut self) -> Option<()> {
        let (rt, s) = (self.word.rt(), self.s(self.native()));
        // The R3000A looks only at the condition bit, and links only for 16 and 17.
        let kind = if self.is_r5900 || rt & 0x1e == 0x10 { rt } else { rt & 1 };
        let mnemonic = REGISTER_IMMEDIATE.get(kind)?;
        let (target, always) = (Target::Direct(self.branch_target()), s == ZERO && kind & 1 != 0);
        match kind {
            0x08..=0x0f => return self.name(mnemonic, " s,j"),
            0x18.. => {
                let sources = [self.s(4), Operand::Constant(self.word.unsigned())];
                self.compute(part(ee::SA, 0, 32), &sources);
                return self.name(mnemonic, " s,j");
            }
            // A conditional call comes back to the same place either way.
            0x10.. => {
                self.link(31);
                self.transfer(Flow::Call(target));
                self.instruction.annuls_delay_slot = kind & 2 != 0;
            }
            _ if always => self.transfer(Flow::Jump(target)),
            _ => self.branch(&[s], kind & 2 != 0),
        }
        self.name(mnemonic, " s,b")
    }

    /// An operation on `bits` bits of each source, seen as a move where one operand does nothing.
    fn binary(&mut self, index: usize, op: Op, bits: usize, [a, b]: [Operand; 2]) {
        let target = general(index, self.native());
        let moved = match op {
            Op::Add | Op::Or if a == ZERO => Some(b),
            Op::Add | Op::Or | Op::Subtract | Op::ShiftLeft if b == ZERO => Some(a),
            Op::And if a == ZERO || b == ZERO => Some(ZERO),
            Op::Subtract if a == b => Some(ZERO),
            _ => None,
        };
        match moved {
            Some(source @ Operand::Register(_)) if bits == 64 => self.copy(target, source),
            Some(source) => self.move_word(index, source),
            None => self.write(target, op, &[a, b]),
        }
    }

    fn immediate(&mut self) -> Option<()> {
        let (opcode, rt, native) = (self.word.opcode(), self.word.rt(), self.native());
        let signed = Operand::Constant(self.word.signed() as u32);
        let unsigned = Operand::Constant(self.word.unsigned());
        let (op, bits, constant) = match opcode {
            0x08 | 0x09 => (Op::Add, 32, signed),
            0x0a | 0x0b => (Op::Other, native, signed),
            0x0c => (Op::And, 32, unsigned),
            0x0d => (Op::Or, native, unsigned),
            0x0e => (Op::Other, native, unsigned),
            0x0f => {
                self.move_word(rt, Operand::Constant(self.word.unsigned() << 16));
                return self.name("lui", " t,u");
            }
            _ => (Op::Add, 64, signed),
        };
        self.binary(rt, op, bits, [self.s(bits), constant]);
        let is_logical = (0x0c..=0x0e).contains(&opcode);
        self.name(PRIMARY[opcode as usize], if is_logical { " t,s,u" } else { " t,s,j" })
    }

    fn special(&mut self) -> Option<()> {
        let (function, rd, native) = (self.word.function(), self.word.rd(), self.native());
        let on_r3000 = matches!(
            function,
            0x00..=0x09 | 0x0c | 0x0d | 0x10..=0x13 | 0x18..=0x1b | 0x20..=0x27 | 0x2a | 0x2b
        );
        if !on_r3000 && !self.is_r5900 {
            return None;
        }
        let shift = if function & 3 == 0 { Op::ShiftLeft } else { Op::Other };
        let syntax = match function {
            0x00..=0x03 | 0x38..=0x3f => {
                let bits = if function < 4 { 32 } else { 64 };
                let amount = Operand::Constant(self.word.sa() as u32 + (function & 4) * 8);
                self.binary(rd, shift, bits, [self.t(bits), amount]);
                " d,t,h"
            }
            0x04..=0x07 | 0x14..=0x17 => {
                let (bits, amount) = if function < 8 { (32, 5) } else { (64, 6) };
                self.binary(rd, shift, bits, [self.t(bits), self.s(amount)]);
                " d,t,s"
            }
            0x08 | 0x09 => self.jump_register(function == 0x09),
            0x0a | 0x0b => {
                self.compute(self.d(64), &[self.s(64), self.t(64), self.d(64)]);
                " d,s,t"
            }
            0x0c | 0x0d => {
                self.instruction.flow = Flow::Trap;
                " c"
            }
            0x10..=0x13 | 0x18..=0x1b => self.multiplier(0),
            0x20..=0x27 | 0x2a..=0x2f => {
                let (op, bits) = match function {
                    0x20 | 0x21 => (Op::Add, 32),
                    0x22 | 0x23 => (Op::Subtract, 32),
                    0x24 => (Op::And, native),
                    0x25 => (Op::Or, native),
                    0x2c | 0x2d => (Op::Add, 64),
                    0x2e | 0x2f => (Op::Subtract, 64),
                    _ => (Op::Other, native),
                };
                self.binary(rd, op, bits, [self.s(bits), self.t(bits)]);
                " d,s,t"
            }
            0x28 => {
                self.copy(self.d(64), part(ee::SA, 0, 32));
                " d"
            }
            0x29 => {
                self.copy(part(ee::SA, 0, 32), self.s(4));
                " s"
            }
            0x30..=0x37 => " s,t",
            _ => "",
        };
        self.name(SPECIAL[function as usize], syntax)
    }

    fn jump_register(&mut self, links: bool) -> &'static str {
        let (target, rd) = (Target::Computed(self.s(32)), self.word.rd());
        if links && rd != 0 {
            self.link(rd);
            self.transfer(Flow::Call(target));
        } else {
            let returns = !links && self.word.rs() == 31;
            self.transfer(if returns { Flow::Return } else { Flow::Jump(target) });
        }
        if links && rd != 31 { " d,s" } else { " s" }
    }

    /// `MFHI` to `DIVU` and `MADD`, on either pipe. Returns the syntax.
    pub(super) fn multiplier(&mut self, pipe: usize) -> &'static str {
        let (function, native) = (self.word.function(), self.native());
        let [hi, lo] = [HI, LO].map(|id| part(id, 64 * pipe, native));
        let moved = if function & 2 == 0 { hi } else { lo };
        let sources = [self.s(32), self.t(32), part(LO, 64 * pipe, 32), part(HI, 64 * pipe, 32)];
        match function {
            0x10 | 0x12 => self.copy(self.d(native), moved),
            0x11 | 0x13 => self.copy(moved, self.s(native)),
            _ => {
                let (low, high) = if function & 0x18 == 0x18 { (2, 2) } else { (3, 4) };
                self.compute(lo, &sources[..low]);
                self.compute(hi, &sources[..high]);
                if !self.is_r5900 || function & 2 != 0 || self.word.rd() == 0 {
                    return " s,t";
                }
                self.compute(self.d(64), &sources[..low]);
                return " d,s,t";
            }
        }
        if function & 1 == 0 { " d" } else { " s" }
    }

    fn load_or_store(&mut self) -> Option<()> {
        let opcode = self.word.opcode();
        let (width, span) = match opcode {
            0x20 | 0x24 | 0x28 => (1, Span::Whole),
            0x21 | 0x25 | 0x29 => (2, Span::Whole),
            0x22 | 0x2a => (4, Span::UpToAddress),
            0x26 | 0x2e => (4, Span::FromAddress),
            0x1a | 0x2c => (8, Span::UpToAddress),
            0x1b | 0x2d => (8, Span::FromAddress),
            0x37 | 0x3f => (8, Span::Whole),
            0x1e | 0x1f | 0x36 | 0x3e => (16, Span::Aligned),
            _ => (4, Span::Whole),
        };
        let (memory, bits) = (self.memory(width, span), 8 * usize::from(width));
        let (t, rt) = (self.t(self.native().max(bits)), self.word.rt());
        let float = part(ee::F0 + rt as u8, 0, 32);
        match opcode {
            0x23 => self.move_word(rt, memory),
            0x20 | 0x21 => self.write(t, Op::SignExtend, &[memory]),
            0x1e | 0x24 | 0x25 | 0x27 | 0x37 => self.copy(t, memory),
            0x1a | 0x1b | 0x22 | 0x26 => self.compute(t, &[memory, t]),
            0x1f | 0x28 | 0x29 | 0x2b | 0x2d | 0x2e | 0x3f => self.copy(memory, self.t(bits)),
            0x2a | 0x2c => self.compute(memory, &[self.t(bits)]),
            0x31 => self.copy(float, memory),
            0x39 => self.copy(memory, float),
            0x36 => self.set_vector(rt, memory),
            0x3e => self.copy(memory, part(ee::VF0 + rt as u8, 0, 128)),
            _ => {}
        }
        if opcode < 0x28 {
            self.delay_load();
        }
        let syntax = match opcode {
            0x2f | 0x33 => " k,m",
            0x31 | 0x39 => " T,m",
            0x36 | 0x3e => " 2,m",
            _ => " t,m",
        };
        self.name(PRIMARY[opcode as usize], syntax)
    }

    fn system_control(&mut self) -> Option<()> {
        let status = part(if self.is_r5900 { ee::SR } else { SR }, 0, 32);
        let register = match (self.word.rd(), self.is_r5900) {
            (12, _) => Some(status),
            (8, false) => Some(part(BAD_VADDR, 0, 32)),
            (13, false) => Some(part(CAUSE, 0, 32)),
            (14, false) => Some(part(EPC, 0, 32)),
            _ => None,
        };
        let mnemonic = match (self.word.rs(), self.word.function(), self.is_r5900) {
            (0x00, ..) => {
                match register {
                    Some(register) => self.move_word(self.word.rt(), register),
                    None => self.compute(self.t(self.native()), &[]),
                }
                self.delay_load();
                return self.name("mfc0", " t,n");
            }
            (0x04, ..) => {
                match (self.word.rd(), register) {
                    (12, _) => self.compute(status, &[self.t(32)]),
                    (13, Some(_)) => self.copy(part(CAUSE, 8, 2), part(self.word.rt() as u8, 8, 2)),
                    _ => {}
                }
                return self.name("mtc0", " t,n");
            }
            (0x08, ..) => {
                return self.branch_on_coprocessor(["bc0f", "bc0t", "bc0fl", "bc0tl"], &[]);
            }
            (0x10, 0x01, true) => return self.name("tlbr", ""),
            (0x10, 0x02, true) => return self.name("tlbwi", ""),
            (0x10, 0x06, true) => return self.name("tlbwr", ""),
            (0x10, 0x08, true) => return self.name("tlbp", ""),
            (0x10.., 0x10, false) => "rfe",
            (0x10, 0x18, true) => {
                self.instruction.flow = Flow::ReturnFromException;
                "eret"
            }
            (0x10, 0x38, true) => "ei",
            (0x10, 0x39, true) => "di",
            _ => return None,
        };
        self.compute(status, &[status]);
        self.name(mnemonic, "")
    }
}
