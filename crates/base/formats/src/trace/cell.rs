//! One value of a trace. The radix is never guessed, and neither is what a separator in a number means.

use std::fmt;

use crate::error::quoted;
use crate::{Error, Result, text};

/// How a trace writes numbers that have no prefix. `0x1F` and `$1F` are hexadecimal in either.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Radix {
    /// `-373`, `0.5`.
    #[default]
    Decimal,
    /// `FE8B`.
    Hexadecimal,
}

/// A value as the trace has it. Only its field's type can say whether it is in range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    /// Nothing was recorded.
    Empty,
    /// A whole number in decimal, between `i64::MIN` and `u64::MAX`.
    Integer(i128),
    /// A number in hexadecimal: the field's bits, so `FE8B` is -373 in an `i16`.
    Bits(u64),
    /// A number with a point or exponent, `-0`, an infinity or a NaN.
    Float(f64),
}

impl Cell {
    /// The value if it is a whole number, as spreadsheets write `5.0` for 5. Bits count as unsigned.
    pub fn as_integer(self) -> Option<i128> {
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match self {
            Self::Integer(value) => Some(value),
            Self::Bits(bits) => Some(bits.into()),
            Self::Float(value) if value.fract() == 0.0 && value.abs() <= EXACT => {
                Some(value as i128)
            }
            Self::Float(_) | Self::Empty => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
            Self::Float(value) => write!(f, "{value}"),
        }
    }
}

/// `decimal_comma` is for files with semicolons, which come from countries that write 1.234,5.
pub(super) fn parse(text: &str, radix: Radix, decimal_comma: bool) -> Result<Cell> {
    if radix == Radix::Decimal
        && let Ok(value) = text.parse::<i64>()
    {
        return Ok(if value == 0 && text.starts_with('-') {
            Cell::Float(-0.0)
        } else {
            Cell::Integer(value.into())
        });
    }
    let plain = text.trim_matches(['"', '\'']).replace('−', "-");
    let unsigned = plain.trim_start_matches(['-', '+']);
    let prefixed =
        text::strip_prefix_any_case(unsigned, "0x").or_else(|| unsigned.strip_prefix('$'));
    let cell = match (prefixed, radix) {
        _ if plain.is_empty() => Some(Cell::Empty),
        _ if plain.len() > unsigned.len() + 1 => None,
        _ if plain.eq_ignore_ascii_case("true") => Some(Cell::Integer(1)),
        _ if plain.eq_ignore_ascii_case("false") => Some(Cell::Integer(0)),
        (Some(digits), _) => hexadecimal(digits, plain.starts_with('-')),
        (None, Radix::Hexadecimal) => hexadecimal(unsigned, plain.starts_with('-')),
        (None, Radix::Decimal) if may_be_grouped(unsigned, decimal_comma) => {
            let error = Error::new(format!(
                "{} could have a decimal point or a thousands separator",
                quoted(text)
            ));
            return Err(error.with_hint(
                "save the trace with commas between columns, points in fractions and no separators",
            ));
        }
        (None, Radix::Decimal) if decimal_comma => decimal(&plain.replace(',', ".")),
        (None, Radix::Decimal) => decimal(&plain),
    };
    cell.ok_or_else(|| not_a_number(text, radix))
}

fn hexadecimal(digits: &str, negative: bool) -> Option<Cell> {
    let bits = u64::from_str_radix(digits, 16).ok()?;
    if negative { in_range(-i128::from(bits)) } else { Some(Cell::Bits(bits)) }
}

fn decimal(text: &str) -> Option<Cell> {
    if let Ok(value) = text.parse::<i128>() {
        // Beyond 64 bits it can only be a float that was printed in full.
        return in_range(value).or(Some(Cell::Float(value as f64)));
    }
    // `1E05` is far likelier to be hexadecimal than a float: printers give the exponent a sign.
    let could_be_hexadecimal =
        text.contains(['e', 'E']) && text.bytes().all(|b| b.is_ascii_hexdigit());
    text.parse().ok().filter(|_| !could_be_hexadecimal).map(Cell::Float)
}

fn in_range(value: i128) -> Option<Cell> {
    (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&value).then_some(Cell::Integer(value))
}

/// `1,234` anywhere, or `1.234` where the comma may be the decimal point.
fn may_be_grouped(text: &str, decimal_comma: bool) -> bool {
    let separators: &[char] = if decimal_comma { &[',', '.'] } else { &[','] };
    text.split_once(separators).is_some_and(|(before, after)| {
        let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit());
        (1..=3).contains(&before.len())
            && !before.starts_with('0')
            && after.len() == 3
            && digits(before)
            && digits(after)
    })
}

fn not_a_number(text: &str, radix: Radix) -> Error {
    match radix {
        Radix::Hexadecimal => Error::new(format!("{} is not a hexadecimal number", quoted(text))),
        Radix::Decimal if text.bytes().all(|b| b.is_ascii_hexdigit()) => {
            Error::new(format!("{} is not a decimal number", quoted(text)))
                .with_hint("if the trace is in hexadecimal, set `trace_radix = 16` in the scenario")
        }
        Radix::Decimal => Error::new(format!("{} is not a number", quoted(text))),
    }
}
