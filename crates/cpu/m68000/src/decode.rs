//! From an opcode word to an operation and its operands. Execution, disassembly and the
//! descriptions of effects all start here.
//!
//! Source: the M68000 Family Programmer's Reference Manual, section 8. Instructions that later
//! processors added decode as illegal.

/// The width of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte = 1,
    Word = 2,
    Long = 4,
}

/// An operand as far as the opcode word gives it. Registers are numbered 0 to 7.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Absent,
    Data(u8),
    Address(u8),
    Indirect(u8),
    PostIncrement(u8),
    PreDecrement(u8),
    Displaced(u8),
    Indexed(u8),
    AbsoluteWord,
    AbsoluteLong,
    PcDisplaced,
    PcIndexed,
    Immediate,
    /// A constant inside the opcode word.
    Quick(i8),
    /// A branch displacement; zero means that a word follows.
    Relative(i8),
    RegisterList,
    Ccr,
    Sr,
    Usp,
}

/// Operations that combine a source with a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Cmp,
    And,
    Or,
    Eor,
}

impl Binary {
    pub const ALL: [Self; 6] = [Self::Add, Self::Sub, Self::Cmp, Self::And, Self::Or, Self::Eor];
}

/// Operations that rewrite one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Clr,
    Neg,
    Negx,
    Not,
    Nbcd,
}

impl Unary {
    pub const ALL: [Self; 5] = [Self::Clr, Self::Neg, Self::Negx, Self::Not, Self::Nbcd];
}

/// Operations that carry the X flag from one part of a long number to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extended {
    Addx,
    Subx,
    Abcd,
    Sbcd,
}

impl Extended {
    pub const ALL: [Self; 4] = [Self::Addx, Self::Subx, Self::Abcd, Self::Sbcd];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Asr,
    Asl,
    Lsr,
    Lsl,
    Roxr,
    Roxl,
    Ror,
    Rol,
}

impl Shift {
    pub const ALL: [Self; 8] =
        [Self::Asr, Self::Asl, Self::Lsr, Self::Lsl, Self::Roxr, Self::Roxl, Self::Ror, Self::Rol];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Btst,
    Bchg,
    Bclr,
    Bset,
}

impl Bit {
    pub const ALL: [Self; 4] = [Self::Btst, Self::Bchg, Self::Bclr, Self::Bset];
}

/// What an instruction does. Address, immediate and quick forms differ only in their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Move,
    Movem,
    Movep,
    Lea,
    Pea,
    Exg,
    Swap,
    Ext,
    Link,
    Unlk,
    Binary(Binary),
    Unary(Unary),
    Extended(Extended),
    Shift(Shift),
    Bit(Bit),
    Tst,
    Tas,
    Mulu,
    Muls,
    Divu,
    Divs,
    Chk,
    /// These three hold the condition field. `BRA` is `Bcc(0)`.
    Scc(u8),
    Bcc(u8),
    Dbcc(u8),
    Bsr,
    Jmp,
    Jsr,
    Rts,
    Rtr,
    Rte,
    Trap,
    Trapv,
    Reset,
    Stop,
    Nop,
    Illegal,
}

/// One opcode word, understood. An instruction with one operand has it as `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decoded {
    pub operation: Operation,
    pub size: Size,
    pub source: Mode,
    pub target: Mode,
}

/// The manual's categories of addressing modes, one bit for each mode in encoding order.
mod category {
    pub const ALL: u16 = 0b1111_1111_1111;
    pub const DATA: u16 = 0b1111_1111_1101;
    pub const ALTERABLE: u16 = 0b0001_1111_1111;
    pub const CONTROL: u16 = 0b0111_1110_0100;
    pub const DATA_ALTERABLE: u16 = DATA & ALTERABLE;
    pub const MEMORY_ALTERABLE: u16 = DATA_ALTERABLE & !1;
    pub const POST_INCREMENT: u16 = 1 << 3;
    pub const PRE_DECREMENT: u16 = 1 << 4;
    pub const IMMEDIATE: u16 = 1 << 11;
}

use Mode::*;
use Size::*;
use category::*;

/// The six-bit effective address field, if it names a mode in `allowed`.
fn effective(field: u16, allowed: u16) -> Option<Mode> {
    let register = (field & 7) as u8;
    let number = match field >> 3 & 7 {
        7 => 7 + (field & 7),
        mode => mode,
    };
    (allowed >> number & 1 != 0).then_some(match number {
        0 => Data(register),
        1 => Address(register),
        2 => Indirect(register),
        3 => PostIncrement(register),
        4 => PreDecrement(register),
        5 => Displaced(register),
        6 => Indexed(register),
        7 => AbsoluteWord,
        8 => AbsoluteLong,
        9 => PcDisplaced,
        10 => PcIndexed,
        _ => Immediate,
    })
}

/// `MOVE`'s target field, turned to the usual order of mode then register.
#[inline(always)]
pub(crate) fn move_target_field(opcode: u16) -> u16 {
    opcode >> 3 & 0o70 | opcode >> 9 & 7
}

/// Address registers cannot be used a byte at a time.
fn for_size(size: Size, allowed: u16) -> u16 {
    if size == Byte { allowed & DATA } else { allowed }
}

fn size_field(opcode: u16) -> Option<Size> {
    [Some(Byte), Some(Word), Some(Long), None][usize::from(opcode >> 6 & 3)]
}

fn low_register(opcode: u16) -> u8 {
    (opcode & 7) as u8
}

fn high_register(opcode: u16) -> u8 {
    (opcode >> 9 & 7) as u8
}

/// The three-bit constant of quick arithmetic and shifts, in which 0 means 8.
#[inline(always)]
pub(crate) fn quick_count(opcode: u16) -> u32 {
    (u32::from(opcode >> 9) + 7) % 8 + 1
}

fn two(operation: Operation, size: Size, source: Mode, target: Mode) -> Option<Decoded> {
    Some(Decoded { operation, size, source, target })
}

fn one(operation: Operation, size: Size, target: Mode) -> Option<Decoded> {
    two(operation, size, Absent, target)
}

fn bare(operation: Operation) -> Option<Decoded> {
    one(operation, Word, Absent)
}

/// Decodes any word.
pub(crate) fn decode(opcode: u16) -> Decoded {
    let decoded = match opcode >> 12 {
        0x0 => immediates_and_bits(opcode),
        0x1 => moves(opcode, Byte),
        0x2 => moves(opcode, Long),
        0x3 => moves(opcode, Word),
        0x4 => miscellaneous(opcode),
        0x5 => quick_and_conditional(opcode),
        0x6 => {
            let condition = (opcode >> 8 & 15) as u8;
            let operation = if condition == 1 { Operation::Bsr } else { Operation::Bcc(condition) };
            one(operation, if opcode as u8 == 0 { Word } else { Byte }, Relative(opcode as i8))
        }
        0x7 if opcode & 0x100 == 0 => {
            two(Operation::Move, Long, Quick(opcode as i8), Data(high_register(opcode)))
        }
        0x8 => logic(opcode, Binary::Or, Extended::Sbcd, [Operation::Divu, Operation::Divs]),
        0x9 => arithmetic(opcode, Binary::Sub, Extended::Subx),
        0xB => compares(opcode),
        0xC => exchanges(opcode).or_else(|| {
            logic(opcode, Binary::And, Extended::Abcd, [Operation::Mulu, Operation::Muls])
        }),
        0xD => arithmetic(opcode, Binary::Add, Extended::Addx),
        0xE => shifts(opcode),
        _ => None,
    };
    decoded.unwrap_or(Decoded {
        operation: Operation::Illegal,
        size: Word,
        source: Absent,
        target: Absent,
    })
}

fn immediates_and_bits(opcode: u16) -> Option<Decoded> {
    if opcode & 0x138 == 0x108 {
        let size = if opcode & 0x40 == 0 { Word } else { Long };
        let (register, memory) = (Data(high_register(opcode)), Displaced(low_register(opcode)));
        let (source, target) =
            if opcode & 0x80 == 0 { (memory, register) } else { (register, memory) };
        return two(Operation::Movep, size, source, target);
    }
    if opcode & 0x100 != 0 || opcode >> 8 == 8 {
        let bit = Bit::ALL[usize::from(opcode >> 6 & 3)];
        let number = if opcode & 0x100 != 0 { Data(high_register(opcode)) } else { Immediate };
        let allowed = match (bit, number) {
            (Bit::Btst, Immediate) => DATA & !IMMEDIATE,
            (Bit::Btst, _) => DATA,
            _ => DATA_ALTERABLE,
        };
        let target = effective(opcode, allowed)?;
        return two(
            Operation::Bit(bit),
            if matches!(target, Data(_)) { Long } else { Byte },
            number,
            target,
        );
    }
    let binary = match opcode >> 9 {
        0 => Binary::Or,
        1 => Binary::And,
        2 => Binary::Sub,
        3 => Binary::Add,
        5 => Binary::Eor,
        6 => Binary::Cmp,
        _ => return None,
    };
    let logical = matches!(binary, Binary::Or | Binary::And | Binary::Eor);
    let target = match opcode & 0xFF {
        0x3C if logical => Ccr,
        0x7C if logical => Sr,
        _ => effective(opcode, DATA_ALTERABLE)?,
    };
    two(Operation::Binary(binary), size_field(opcode)?, Immediate, target)
}

fn moves(opcode: u16, size: Size) -> Option<Decoded> {
    let source = effective(opcode, for_size(size, ALL))?;
    two(
        Operation::Move,
        size,
        source,
        effective(move_target_field(opcode), for_size(size, ALTERABLE))?,
    )
}

fn miscellaneous(opcode: u16) -> Option<Decoded> {
    let (low, high) = (low_register(opcode), high_register(opcode));
    let alterable = || effective(opcode, DATA_ALTERABLE);
    let unary = |unary| one(Operation::Unary(unary), size_field(opcode)?, alterable()?);
    let word_or_long = if opcode & 0x40 == 0 { Word } else { Long };
    match opcode {
        _ if opcode & 0x1C0 == 0x1C0 => {
            two(Operation::Lea, Long, effective(opcode, CONTROL)?, Address(high))
        }
        _ if opcode & 0x1C0 == 0x180 => {
            two(Operation::Chk, Word, effective(opcode, DATA)?, Data(high))
        }
        0x4000..0x40C0 => unary(Unary::Negx),
        0x40C0..0x4100 => two(Operation::Move, Word, Sr, alterable()?),
        0x4200..0x42C0 => unary(Unary::Clr),
        0x4400..0x44C0 => unary(Unary::Neg),
        0x44C0..0x4500 => two(Operation::Move, Word, effective(opcode, DATA)?, Ccr),
        0x4600..0x46C0 => unary(Unary::Not),
        0x46C0..0x4700 => two(Operation::Move, Word, effective(opcode, DATA)?, Sr),
        0x4800..0x4840 => unary(Unary::Nbcd),
        0x4840..0x4848 => one(Operation::Swap, Long, Data(low)),
        0x4848..0x4880 => one(Operation::Pea, Long, effective(opcode, CONTROL)?),
        0x4880..0x4888 | 0x48C0..0x48C8 => one(Operation::Ext, word_or_long, Data(low)),
        0x4880..0x4900 => {
            let memory = effective(opcode, CONTROL & ALTERABLE | PRE_DECREMENT)?;
            two(Operation::Movem, word_or_long, RegisterList, memory)
        }
        0x4A00..0x4AC0 => one(Operation::Tst, size_field(opcode)?, alterable()?),
        0x4AC0..0x4B00 => one(Operation::Tas, Byte, alterable()?),
        0x4C80..0x4D00 => two(
            Operation::Movem,
            word_or_long,
            effective(opcode, CONTROL | POST_INCREMENT)?,
            RegisterList,
        ),
        0x4E40..0x4E50 => one(Operation::Trap, Word, Quick((opcode & 15) as i8)),
        0x4E50..0x4E58 => two(Operation::Link, Word, Address(low), Immediate),
        0x4E58..0x4E60 => one(Operation::Unlk, Long, Address(low)),
        0x4E60..0x4E68 => two(Operation::Move, Long, Address(low), Usp),
        0x4E68..0x4E70 => two(Operation::Move, Long, Usp, Address(low)),
        0x4E70 => bare(Operation::Reset),
        0x4E71 => bare(Operation::Nop),
        0x4E72 => one(Operation::Stop, Word, Immediate),
        0x4E73 => bare(Operation::Rte),
        0x4E75 => bare(Operation::Rts),
        0x4E76 => bare(Operation::Trapv),
        0x4E77 => bare(Operation::Rtr),
        0x4E80..0x4EC0 => one(Operation::Jsr, Long, effective(opcode, CONTROL)?),
        0x4EC0..0x4F00 => one(Operation::Jmp, Long, effective(opcode, CONTROL)?),
        _ => None,
    }
}

fn quick_and_conditional(opcode: u16) -> Option<Decoded> {
    let condition = (opcode >> 8 & 15) as u8;
    match size_field(opcode) {
        None if opcode & 0o70 == 0o10 => {
            two(Operation::Dbcc(condition), Word, Data(low_register(opcode)), Relative(0))
        }
        None => one(Operation::Scc(condition), Byte, effective(opcode, DATA_ALTERABLE)?),
        Some(size) => {
            let binary = if opcode & 0x100 == 0 { Binary::Add } else { Binary::Sub };
            let target = effective(opcode, for_size(size, ALTERABLE))?;
            two(Operation::Binary(binary), size, Quick(quick_count(opcode) as i8), target)
        }
    }
}

/// The forms that lines 8, 9, C and D share: into a data register, into memory, and extended.
fn with_data_register(
    opcode: u16,
    binary: Binary,
    extended: Extended,
    sources: u16,
) -> Option<Decoded> {
    let (size, low, high) = (size_field(opcode)?, low_register(opcode), high_register(opcode));
    let decimal = matches!(extended, Extended::Abcd | Extended::Sbcd);
    if opcode & 0x100 == 0 {
        return two(
            Operation::Binary(binary),
            size,
            effective(opcode, for_size(size, sources))?,
            Data(high),
        );
    }
    match opcode & 0o70 {
        0o00 | 0o10 if decimal && size != Byte => None,
        0o00 => two(Operation::Extended(extended), size, Data(low), Data(high)),
        0o10 => two(Operation::Extended(extended), size, PreDecrement(low), PreDecrement(high)),
        _ => two(Operation::Binary(binary), size, Data(high), effective(opcode, MEMORY_ALTERABLE)?),
    }
}

fn with_address_register(opcode: u16, binary: Binary) -> Option<Decoded> {
    let size = if opcode & 0x100 == 0 { Word } else { Long };
    two(Operation::Binary(binary), size, effective(opcode, ALL)?, Address(high_register(opcode)))
}

fn logic(
    opcode: u16,
    binary: Binary,
    decimal: Extended,
    by_sign: [Operation; 2],
) -> Option<Decoded> {
    if size_field(opcode).is_some() {
        return with_data_register(opcode, binary, decimal, DATA);
    }
    two(
        by_sign[usize::from(opcode >> 8 & 1)],
        Word,
        effective(opcode, DATA)?,
        Data(high_register(opcode)),
    )
}

fn arithmetic(opcode: u16, binary: Binary, extended: Extended) -> Option<Decoded> {
    match size_field(opcode) {
        Some(_) => with_data_register(opcode, binary, extended, ALL),
        None => with_address_register(opcode, binary),
    }
}

fn compares(opcode: u16) -> Option<Decoded> {
    let Some(size) = size_field(opcode) else { return with_address_register(opcode, Binary::Cmp) };
    let (low, high) = (low_register(opcode), high_register(opcode));
    if opcode & 0x100 == 0 {
        two(
            Operation::Binary(Binary::Cmp),
            size,
            effective(opcode, for_size(size, ALL))?,
            Data(high),
        )
    } else if opcode & 0o70 == 0o10 {
        two(Operation::Binary(Binary::Cmp), size, PostIncrement(low), PostIncrement(high))
    } else {
        two(Operation::Binary(Binary::Eor), size, Data(high), effective(opcode, DATA_ALTERABLE)?)
    }
}

fn exchanges(opcode: u16) -> Option<Decoded> {
    let (low, high) = (low_register(opcode), high_register(opcode));
    match opcode & 0x1F8 {
        0x140 => two(Operation::Exg, Long, Data(high), Data(low)),
        0x148 => two(Operation::Exg, Long, Address(high), Address(low)),
        0x188 => two(Operation::Exg, Long, Data(high), Address(low)),
        _ => None,
    }
}

fn shifts(opcode: u16) -> Option<Decoded> {
    let shift = |kind: u16| {
        let number = usize::from((kind & 3) * 2 + (opcode >> 8 & 1));
        Operation::Shift(Shift::ALL[number])
    };
    match size_field(opcode) {
        None if opcode & 0x800 != 0 => None,
        None => one(shift(opcode >> 9), Word, effective(opcode, MEMORY_ALTERABLE)?),
        Some(size) => {
            let count = if opcode & 0x20 == 0 {
                Quick(quick_count(opcode) as i8)
            } else {
                Data(high_register(opcode))
            };
            two(shift(opcode >> 3), size, count, Data(low_register(opcode)))
        }
    }
}
