//! Reads an instruction's extension words, and names it.

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterPart;

use crate::alu::sign_extend;
use crate::decode::{Binary, Decoded, Mode, Operation, Size, decode};

/// An addressing mode with what its extension words say.
#[derive(Clone, Copy)]
pub struct Argument {
    pub mode: Mode,
    /// The constant, displacement or mask; for absolute and PC-relative modes, the address.
    pub value: u32,
    pub index: Option<RegisterPart>,
}

pub struct Parsed {
    pub address: Address,
    pub length: u8,
    pub mnemonic: &'static str,
    pub operation: Operation,
    pub size: Size,
    pub source: Argument,
    pub target: Argument,
}

struct Words<'a> {
    address: Address,
    bytes: &'a [u8],
    taken: u8,
}

impl Words<'_> {
    fn word(&mut self) -> Option<u32> {
        let pair = self.bytes.get(usize::from(self.taken)..)?.first_chunk()?;
        self.taken += 2;
        Some(u16::from_be_bytes(*pair).into())
    }

    fn long(&mut self) -> Option<u32> {
        Some(self.word()? << 16 | self.word()?)
    }

    fn argument(&mut self, mode: Mode, size: Size) -> Option<Argument> {
        let here = self.address.wrapping_add(self.taken.into());
        let mut index = None;
        let value = match (mode, size) {
            (Mode::Displaced(_) | Mode::AbsoluteWord, _) => sign_extend::<2>(self.word()?),
            (Mode::PcDisplaced | Mode::Relative(0), _) => {
                here.wrapping_add(sign_extend::<2>(self.word()?))
            }
            (Mode::Indexed(_) | Mode::PcIndexed, _) => {
                let word = self.word()?;
                index = Some(RegisterPart::low(
                    (word >> 12) as u8,
                    if word & 0x800 == 0 { 16 } else { 32 },
                ));
                sign_extend::<1>(word).wrapping_add(if mode == Mode::PcIndexed { here } else { 0 })
            }
            (Mode::AbsoluteLong, _) | (Mode::Immediate, Size::Long) => self.long()?,
            (Mode::Immediate, Size::Byte) => self.word()? & 0xFF,
            (Mode::Immediate | Mode::RegisterList, _) => self.word()?,
            (Mode::Quick(value), _) => value as u32,
            (Mode::Relative(displacement), _) => here.wrapping_add(displacement as u32),
            _ => 0,
        };
        Some(Argument { mode, value, index })
    }
}

/// `None` for an illegal opcode or too few bytes.
pub fn parse(address: Address, bytes: &[u8]) -> Option<Parsed> {
    let mut words = Words { address, bytes, taken: 0 };
    let opcode = words.word()? as u16;
    let decoded @ Decoded { operation, size, .. } = decode(opcode);
    let mnemonic = mnemonic(opcode, decoded)?;
    let (mut source, target);
    if decoded.target == Mode::RegisterList {
        target = words.argument(decoded.target, size)?;
        source = words.argument(decoded.source, size)?;
    } else {
        let is_bit_number = matches!(operation, Operation::Bit(_));
        source = words.argument(decoded.source, if is_bit_number { Size::Byte } else { size })?;
        target = words.argument(decoded.target, size)?;
    }
    if let (Mode::RegisterList, Mode::PreDecrement(_)) = (source.mode, target.mode) {
        source.value = (source.value as u16).reverse_bits().into();
    }
    Some(Parsed { address, length: words.taken, mnemonic, operation, size, source, target })
}

macro_rules! conditional {
    ($prefix:literal, $always:literal) => {
        conditional!($prefix; $always "f" "hi" "ls" "cc" "cs" "ne" "eq" "vc" "vs" "pl" "mi" "ge" "lt" "gt" "le")
    };
    ($prefix:literal; $($condition:literal)*) => { [$(concat!($prefix, $condition)),*] };
}

fn mnemonic(
    opcode: u16,
    Decoded { operation, source, target, .. }: Decoded,
) -> Option<&'static str> {
    Some(match operation {
        Operation::Move => match (source, target) {
            (Mode::Quick(_), _) => "moveq",
            (Mode::Usp, _) => "move",
            (_, Mode::Address(_)) => "movea",
            _ => "move",
        },
        Operation::Binary(binary) => match (source, target) {
            (Mode::Quick(_), _) => ["addq", "subq"][binary as usize],
            (_, Mode::Address(_)) => ["adda", "suba", "cmpa"][binary as usize],
            _ if opcode >> 12 == 0 => {
                ["addi", "subi", "cmpi", "andi", "ori", "eori"][binary as usize]
            }
            (_, Mode::PostIncrement(_)) if binary == Binary::Cmp => "cmpm",
            _ => ["add", "sub", "cmp", "and", "or", "eor"][binary as usize],
        },
        Operation::Unary(unary) => ["clr", "neg", "negx", "not", "nbcd"][unary as usize],
        Operation::Extended(extended) => ["addx", "subx", "abcd", "sbcd"][extended as usize],
        Operation::Shift(shift) => {
            ["asr", "asl", "lsr", "lsl", "roxr", "roxl", "ror", "rol"][shift as usize]
        }
        Operation::Bit(bit) => ["btst", "bchg", "bclr", "bset"][bit as usize],
        Operation::Scc(condition) => conditional!("s", "t")[usize::from(condition)],
        Operation::Bcc(condition) => conditional!("b", "ra")[usize::from(condition)],
        Operation::Dbcc(condition) => conditional!("db", "t")[usize::from(condition)],
        Operation::Movem => "movem",
        Operation::Movep => "movep",
        Operation::Lea => "lea",
        Operation::Pea => "pea",
        Operation::Exg => "exg",
        Operation::Swap => "swap",
        Operation::Ext => "ext",
        Operation::Link => "link",
        Operation::Unlk => "unlk",
        Operation::Tst => "tst",
        Operation::Tas => "tas",
        Operation::Mulu => "mulu",
        Operation::Muls => "muls",
        Operation::Divu => "divu",
        Operation::Divs => "divs",
        Operation::Chk => "chk",
        Operation::Bsr => "bsr",
        Operation::Jmp => "jmp",
        Operation::Jsr => "jsr",
        Operation::Rts => "rts",
        Operation::Rtr => "rtr",
        Operation::Rte => "rte",
        Operation::Trap => "trap",
        Operation::Trapv => "trapv",
        Operation::Reset => "reset",
        Operation::Stop => "stop",
        Operation::Nop => "nop",
        Operation::Illegal => return None,
    })
}
