//! VU0's macro instructions, decoded once for both execution and description.

use crate::word::Word;

/// An operation of the four multiply-add units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    MultiplySubtract,
    Maximum,
    Minimum,
}

/// The second operand of an [`Arithmetic`] operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Vector,
    /// One field of `ft`, in every lane.
    Broadcast(usize),
    Q,
    I,
    /// The outer product's pairing: `fs.yzx` with `ft.zxy`.
    Crossed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Macro {
    Arithmetic {
        operation: Arithmetic,
        operand: Operand,
        to_accumulator: bool,
    },
    /// With this many fraction bits.
    FromFixed(u8),
    ToFixed(u8),
    Absolute,
    Move,
    Rotate,
    Clip,
    Divide,
    SquareRoot,
    ReciprocalRoot,
    /// `VNOP` and `VWAITQ`.
    Nothing,
    IntegerAdd,
    IntegerSubtract,
    IntegerAddImmediate,
    IntegerAnd,
    IntegerOr,
    ToInteger,
    FromInteger,
    /// A pointer that steps down does so before the access; one that steps up, after it.
    Load {
        down: bool,
    },
    Store {
        down: bool,
    },
    LoadInteger,
    StoreInteger,
    RandomNext,
    RandomGet,
    RandomInit,
    RandomXor,
    CallMicroprogram,
}

impl Macro {
    pub(crate) fn decode(word: Word) -> Option<Self> {
        let second_table = word.function() >= 60;
        let low = word.function() as usize & 3;
        let index = if second_table { word.sa() << 2 | low } else { word.function() as usize };
        let fraction_bits = [0, 4, 12, 15][low];
        Some(match (second_table, index) {
            (true, 16..=19) => Self::FromFixed(fraction_bits),
            (true, 20..=23) => Self::ToFixed(fraction_bits),
            (true, 29) => Self::Absolute,
            (true, 31) => Self::Clip,
            (true, 43) => return None,
            (true, 47 | 59) => Self::Nothing,
            (to_accumulator, ..=47) => {
                let (operation, operand) = arithmetic(index, to_accumulator);
                Self::Arithmetic { operation, operand, to_accumulator }
            }
            (false, 48) => Self::IntegerAdd,
            (false, 49) => Self::IntegerSubtract,
            (false, 50) => Self::IntegerAddImmediate,
            (false, 52) => Self::IntegerAnd,
            (false, 53) => Self::IntegerOr,
            (false, 56 | 57) => Self::CallMicroprogram,
            (true, 48) => Self::Move,
            (true, 49) => Self::Rotate,
            (true, 52 | 54) => Self::Load { down: index == 54 },
            (true, 53 | 55) => Self::Store { down: index == 55 },
            (true, 56) => Self::Divide,
            (true, 57) => Self::SquareRoot,
            (true, 58) => Self::ReciprocalRoot,
            (true, 60) => Self::ToInteger,
            (true, 61) => Self::FromInteger,
            (true, 62) => Self::LoadInteger,
            (true, 63) => Self::StoreInteger,
            (true, 64) => Self::RandomNext,
            (true, 65) => Self::RandomGet,
            (true, 66) => Self::RandomInit,
            (true, 67) => Self::RandomXor,
            _ => return None,
        })
    }
}

/// Both tables keep their arithmetic in the same places.
fn arithmetic(index: usize, to_accumulator: bool) -> (Arithmetic, Operand) {
    use Arithmetic::{Add, Maximum, Minimum, Multiply, MultiplyAdd, MultiplySubtract, Subtract};
    match index {
        ..=27 => {
            let rows = [Add, Subtract, MultiplyAdd, MultiplySubtract, Maximum, Minimum, Multiply];
            (rows[index / 4], Operand::Broadcast(index % 4))
        }
        28 => (Multiply, Operand::Q),
        29..=31 => ([Maximum, Multiply, Minimum][index - 29], Operand::I),
        32..=39 => {
            let operations = [[Add, MultiplyAdd], [Subtract, MultiplySubtract]];
            let operand = if index & 2 == 0 { Operand::Q } else { Operand::I };
            (operations[index >> 2 & 1][index & 1], operand)
        }
        46 => (if to_accumulator { Multiply } else { MultiplySubtract }, Operand::Crossed),
        47 => (Minimum, Operand::Vector),
        _ => {
            let row = [Add, MultiplyAdd, Multiply, Maximum, Subtract, MultiplySubtract];
            (row[index - 40], Operand::Vector)
        }
    }
}
