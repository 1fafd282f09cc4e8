//! Turns bytes into a mnemonic and operands, in Zilog's syntax. Execution does not go through this.

use sameframe_machine::isa::RegisterPart;

use crate::describe::{A, AF, AF2, BC, DE, HL, I, IX, IY, R, SP};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Register(RegisterPart),
    /// Memory at a pair, with a displacement after IX and IY.
    Indirect(RegisterPart, Option<i8>),
    Absolute(u16),
    Byte(u8),
    Word(u16),
    /// Where a jump or call goes.
    Target(u16),
    /// A bit's number, or an interrupt mode.
    Number(u8),
    /// NZ, Z, NC, C, PO, PE, P or M.
    Condition(u8),
    /// `(n)`, or `(c)` if there is no number.
    Port(Option<u8>),
}

use Argument::*;

#[derive(Clone, Debug)]
pub struct Decoded {
    pub mnemonic: &'static str,
    pub arguments: Vec<Argument>,
    pub length: u8,
}

type Form = (&'static str, Vec<Argument>);

pub(crate) const fn high(pair: RegisterPart) -> RegisterPart {
    RegisterPart { id: pair.id, low_bit: 8, bits: 8 }
}

pub(crate) const fn low(pair: RegisterPart) -> RegisterPart {
    RegisterPart::low(pair.id, 8)
}

/// `None` if the bytes end before the instruction does.
pub fn decode(address: u16, bytes: &[u8]) -> Option<Decoded> {
    let mut reader = Reader { address, bytes, used: 0, index: HL };
    let (mnemonic, arguments) = match bytes {
        [0xDD | 0xFD, 0xDD | 0xFD, ..] => reader.byte().map(|_| ("nop", vec![]))?,
        [prefix @ (0xDD | 0xFD), ..] => {
            (reader.used, reader.index) = (1, if *prefix == 0xDD { IX } else { IY });
            reader.instruction()?
        }
        _ => reader.instruction()?,
    };
    Some(Decoded { mnemonic, arguments, length: reader.used })
}

struct Reader<'a> {
    address: u16,
    bytes: &'a [u8],
    used: u8,
    /// The pair that stands for HL.
    index: RegisterPart,
}

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.used += 1;
        self.bytes.get(usize::from(self.used) - 1).copied()
    }

    fn word(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes([self.byte()?, self.byte()?]))
    }

    fn relative(&mut self) -> Option<Argument> {
        let offset = self.byte()? as i8;
        Some(Target(self.address.wrapping_add(self.used.into()).wrapping_add_signed(offset.into())))
    }

    /// The byte operand with this number, where H and L are the halves of `pair`.
    fn operand_with(&mut self, code: u8, pair: RegisterPart) -> Option<Argument> {
        Some(match code {
            6 if self.index == HL => Indirect(HL, None),
            6 => Indirect(self.index, Some(self.byte()? as i8)),
            7 => Register(A),
            _ => {
                Register([high, low][usize::from(code % 2)]([BC, DE, pair][usize::from(code / 2)]))
            }
        })
    }

    fn operand(&mut self, code: u8) -> Option<Argument> {
        self.operand_with(code, self.index)
    }

    fn pair(&self, row: u8, fourth: RegisterPart) -> Argument {
        Register([BC, DE, self.index, fourth][usize::from(row / 2)])
    }

    fn instruction(&mut self) -> Option<Form> {
        let opcode = self.byte()?;
        let (row, column) = (opcode >> 3 & 7, opcode & 7);
        Some(match opcode {
            0x76 => ("halt", vec![]),
            0x00..0x40 => self.first_quarter(row, column)?,
            0x40..0x80 => {
                let pair = if row == 6 || column == 6 { HL } else { self.index };
                ("ld", vec![self.operand_with(row, pair)?, self.operand_with(column, pair)?])
            }
            0x80..0xC0 => arithmetic(row, self.operand(column)?),
            0xCB => self.bit_instruction()?,
            0xED => self.extended()?,
            _ => self.last_quarter(row, column)?,
        })
    }

    fn first_quarter(&mut self, row: u8, column: u8) -> Option<Form> {
        let is_odd = row % 2 == 1;
        Some(match (column, row) {
            (0, 0) => ("nop", vec![]),
            (0, 1) => ("ex", vec![Register(AF), Register(AF2)]),
            (0, 2) => ("djnz", vec![self.relative()?]),
            (0, 3) => ("jr", vec![self.relative()?]),
            (0, _) => ("jr", vec![Condition(row - 4), self.relative()?]),
            (1, _) if is_odd => ("add", vec![Register(self.index), self.pair(row, SP)]),
            (1, _) => ("ld", vec![self.pair(row, SP), Word(self.word()?)]),
            (2, 0..4) => load(is_odd, Register(A), Indirect(if row < 2 { BC } else { DE }, None)),
            (2, _) => {
                load(is_odd, Register(if row < 6 { self.index } else { A }), Absolute(self.word()?))
            }
            (3, _) => (if is_odd { "dec" } else { "inc" }, vec![self.pair(row, SP)]),
            (4, _) => ("inc", vec![self.operand(row)?]),
            (5, _) => ("dec", vec![self.operand(row)?]),
            (6, _) => ("ld", vec![self.operand(row)?, Byte(self.byte()?)]),
            _ => (
                ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"][usize::from(row)],
                vec![],
            ),
        })
    }

    fn last_quarter(&mut self, row: u8, column: u8) -> Option<Form> {
        Some(match (column, row) {
            (0, _) => ("ret", vec![Condition(row)]),
            (1, 1) => ("ret", vec![]),
            (1, 3) => ("exx", vec![]),
            (1, 5) => ("jp", vec![Indirect(self.index, None)]),
            (1, 7) => ("ld", vec![Register(SP), Register(self.index)]),
            (1, _) => ("pop", vec![self.pair(row, AF)]),
            (2, _) => ("jp", vec![Condition(row), Target(self.word()?)]),
            (3, 0) => ("jp", vec![Target(self.word()?)]),
            (3, 2) => ("out", vec![Port(Some(self.byte()?)), Register(A)]),
            (3, 3) => ("in", vec![Register(A), Port(Some(self.byte()?))]),
            (3, 4) => ("ex", vec![Indirect(SP, None), Register(self.index)]),
            (3, 5) => ("ex", vec![Register(DE), Register(HL)]),
            (3, 6) => ("di", vec![]),
            (3, _) => ("ei", vec![]),
            (4, _) => ("call", vec![Condition(row), Target(self.word()?)]),
            (5, 1) => ("call", vec![Target(self.word()?)]),
            (5, _) => ("push", vec![self.pair(row, AF)]),
            (6, _) => arithmetic(row, Byte(self.byte()?)),
            _ => ("rst", vec![Target(u16::from(row) * 8)]),
        })
    }

    fn bit_instruction(&mut self) -> Option<Form> {
        let indexed = if self.index == HL { None } else { Some(self.operand(6)?) };
        let opcode = self.byte()?;
        let (group, row, column) = (usize::from(opcode >> 6), opcode >> 3 & 7, opcode & 7);
        let shift = ["rlc", "rrc", "rl", "rr", "sla", "sra", "sll", "srl"][usize::from(row)];
        let mut arguments = Vec::from_iter((group != 0).then_some(Number(row)));
        arguments.extend(indexed);
        // An indexed form that names a register also leaves its result there.
        if indexed.is_none() || column != 6 && group != 1 {
            arguments.push(self.operand_with(column, HL)?);
        }
        Some(([shift, "bit", "res", "set"][group], arguments))
    }

    fn extended(&mut self) -> Option<Form> {
        const BLOCK: [[&str; 4]; 4] = [
            ["ldi", "cpi", "ini", "outi"],
            ["ldd", "cpd", "ind", "outd"],
            ["ldir", "cpir", "inir", "otir"],
            ["lddr", "cpdr", "indr", "otdr"],
        ];
        self.index = HL;
        let opcode = self.byte()?;
        let (row, column) = (opcode >> 3 & 7, opcode & 7);
        let is_odd = row % 2 == 1;
        Some(match (opcode >> 6, column, row) {
            (1, 0, 6) => ("in", vec![Port(None)]),
            (1, 0, _) => ("in", vec![self.operand(row)?, Port(None)]),
            (1, 1, 6) => ("out", vec![Port(None), Number(0)]),
            (1, 1, _) => ("out", vec![Port(None), self.operand(row)?]),
            (1, 2, _) => {
                (if is_odd { "adc" } else { "sbc" }, vec![Register(HL), self.pair(row, SP)])
            }
            (1, 3, _) => load(is_odd, self.pair(row, SP), Absolute(self.word()?)),
            (1, 4, _) => ("neg", vec![]),
            (1, 5, _) => (if row == 1 { "reti" } else { "retn" }, vec![]),
            (1, 6, _) => ("im", vec![Number([0, 0, 1, 2][usize::from(row % 4)])]),
            (1, 7, 0..4) => load(row >= 2, Register(A), Register(if is_odd { R } else { I })),
            (1, 7, 4) => ("rrd", vec![]),
            (1, 7, 5) => ("rld", vec![]),
            (2, 0..4, 4..) => (BLOCK[usize::from(row - 4)][usize::from(column)], vec![]),
            _ => ("nop", vec![]),
        })
    }
}

fn load(into_register: bool, register: Argument, other: Argument) -> Form {
    ("ld", if into_register { vec![register, other] } else { vec![other, register] })
}

/// Zilog writes the accumulator only where there is a 16-bit form too.
fn arithmetic(row: u8, operand: Argument) -> Form {
    let mnemonic = ["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"][usize::from(row)];
    (mnemonic, if matches!(row, 0 | 1 | 3) { vec![Register(A), operand] } else { vec![operand] })
}
