//! The C library's conversions and random numbers, with the prefixes that psx-spx records.

use super::layout::RANDOM_SEED;
use super::{Flow, Kernel};

pub fn todigit(k: &mut Kernel) -> Flow {
    Flow::Return(char::from(k.argument(0) as u8).to_digit(36).unwrap_or(9_999_999))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Unsigned,
    Signed,
    /// Signed, and a leading zero rather than the letter `o` means octal.
    Atoi,
}

/// Returns the number at `address`, and the address after it.
fn parse(k: &mut Kernel, address: u32, base: u32, syntax: Syntax) -> (u32, u32) {
    let mut at = address;
    let mut take = |k: &mut Kernel, wanted: &dyn Fn(u8) -> bool| {
        let byte = k.byte(at).to_ascii_lowercase();
        wanted(byte).then(|| at = at.wrapping_add(1)).map(|()| byte)
    };
    while take(k, &|byte| matches!(byte, 9..=13 | b' ')).is_some() {}
    let is_negative = take(k, &|byte| byte == b'-' && syntax != Syntax::Unsigned).is_some();
    let mut base = if (2..=36).contains(&base) { base } else { 10 };
    if take(k, &|byte| byte == b'0').is_some() {
        base = match take(k, &|byte| matches!(byte, b'b' | b'x')) {
            Some(b'b') => 2,
            Some(_) => 16,
            None if syntax == Syntax::Atoi => 8,
            None => base,
        };
    } else if take(k, &|byte| byte == b'o' && syntax != Syntax::Atoi).is_some() {
        base = 8;
    }
    let mut value = 0u32;
    while let Some(digit) = take(k, &|byte| char::from(byte).is_digit(base)) {
        value =
            value.wrapping_mul(base).wrapping_add(char::from(digit).to_digit(base).unwrap_or(0));
    }
    (if is_negative { value.wrapping_neg() } else { value }, at)
}

/// `strtol` and `strtoul`.
pub fn convert(k: &mut Kernel, syntax: Syntax) -> Flow {
    let [address, end_pointer, base] = k.arguments();
    if address == 0 {
        return Flow::Return(0);
    }
    let (value, end) = parse(k, address, base, syntax);
    if end_pointer != 0 {
        k.set_word(end_pointer, end);
    }
    Flow::Return(value)
}

pub fn atoi(k: &mut Kernel) -> Flow {
    let address = k.argument(0);
    Flow::Return(if address == 0 { 0 } else { parse(k, address, 10, Syntax::Atoi).0 })
}

pub fn atob(k: &mut Kernel) -> Flow {
    let [address, result] = k.arguments();
    let (value, end) = parse(k, address, 10, Syntax::Signed);
    k.set_word(result, value);
    Flow::Return(end)
}

pub fn rand(k: &mut Kernel) -> Flow {
    let seed = k.word(RANDOM_SEED).wrapping_mul(0x41C6_4E6D).wrapping_add(0x3039);
    k.set_word(RANDOM_SEED, seed);
    Flow::Return(seed >> 16 & 0x7FFF)
}

pub fn srand(k: &mut Kernel) -> Flow {
    let seed = k.argument(0);
    k.set_word(RANDOM_SEED, seed);
    Flow::Proceed
}
