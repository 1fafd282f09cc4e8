//! Disassembly in Motorola syntax, as Mega Drive programmers write it.

use sameframe_machine::Address;

use crate::alu::sign_extend;
use crate::cpu::REGISTER_NAMES;
use crate::decode::{Extended, Mode, Operation, Size, Unary};
use crate::execute::ADDRESS_MASK;
use crate::parse::{Argument, Parsed};

type Namer<'a> = &'a dyn Fn(Address) -> Option<String>;

pub(super) fn disassemble(parsed: &Parsed, name: Namer) -> String {
    let arguments = [parsed.source, parsed.target].into_iter().filter(|it| it.mode != Mode::Absent);
    let arguments: Vec<String> = arguments.map(|it| argument(parsed, it, name)).collect();
    let space = if arguments.is_empty() { "" } else { " " };
    format!("{}{}{space}{}", parsed.mnemonic, suffix(parsed), arguments.join(","))
}

fn suffix(parsed: &Parsed) -> &'static str {
    use Operation::*;
    match (parsed.operation, parsed.size) {
        (Move, _) if matches!(parsed.source.mode, Mode::Quick(_)) => "",
        (Unary(self::Unary::Nbcd) | Extended(self::Extended::Abcd | self::Extended::Sbcd), _) => "",
        (Bcc(_) | Bsr, Size::Byte) => ".s",
        (
            Move | Movem | Movep | Ext | Binary(_) | Unary(_) | Extended(_) | Shift(_) | Tst | Mulu
            | Muls | Divu | Divs | Chk | Bcc(_) | Bsr,
            size,
        ) => match size {
            Size::Byte => ".b",
            Size::Word => ".w",
            Size::Long => ".l",
        },
        _ => "",
    }
}

fn number(value: u32) -> String {
    if value < 10 { value.to_string() } else { format!("${value:X}") }
}

fn signed(value: u32) -> String {
    let sign = if (value as i32) < 0 { "-" } else { "" };
    format!("{sign}{}", number((value as i32).unsigned_abs()))
}

fn argument(parsed: &Parsed, Argument { mode, value, index }: Argument, name: Namer) -> String {
    let pointer =
        |register: u8| if register == 7 { "sp" } else { REGISTER_NAMES[8 + usize::from(register)] };
    let place = || {
        name(value).or_else(|| name(value & ADDRESS_MASK)).unwrap_or_else(|| format!("${value:X}"))
    };
    let index = index.map_or(String::new(), |part| {
        format!(
            ",{}.{}",
            REGISTER_NAMES[usize::from(part.id)],
            if part.bits == 16 { 'w' } else { 'l' }
        )
    });
    match mode {
        Mode::Absent => String::new(),
        Mode::Data(register) => REGISTER_NAMES[usize::from(register)].into(),
        Mode::Address(register) => pointer(register).into(),
        Mode::Indirect(register) => format!("({})", pointer(register)),
        Mode::PostIncrement(register) => format!("({})+", pointer(register)),
        Mode::PreDecrement(register) => format!("-({})", pointer(register)),
        Mode::Indexed(register) if value == 0 => format!("({}{index})", pointer(register)),
        Mode::Displaced(register) | Mode::Indexed(register) => {
            format!("{}({}{index})", signed(value), pointer(register))
        }
        Mode::AbsoluteWord => format!("({}).w", place()),
        Mode::AbsoluteLong => format!("({}).l", place()),
        Mode::PcDisplaced | Mode::PcIndexed => format!("{}(pc{index})", place()),
        Mode::Immediate if parsed.operation == Operation::Link => {
            format!("#{}", signed(sign_extend::<2>(value)))
        }
        Mode::Immediate => format!("#{}", number(value)),
        Mode::Quick(_) => format!("#{}", signed(value)),
        Mode::Relative(_) => place(),
        Mode::RegisterList => register_list(value),
        Mode::Ccr => "ccr".into(),
        Mode::Sr => "sr".into(),
        Mode::Usp => "usp".into(),
    }
}

fn register_list(mask: u32) -> String {
    let listed: Vec<usize> = (0..16).filter(|register| mask >> register & 1 != 0).collect();
    let runs = listed.chunk_by(|&a, &b| a + 1 == b && b != 8).map(|run| match *run {
        [first, .., last] => format!("{}-{}", REGISTER_NAMES[first], REGISTER_NAMES[last]),
        _ => REGISTER_NAMES[run[0]].into(),
    });
    if mask == 0 { "#0".into() } else { runs.collect::<Vec<_>>().join("/") }
}
