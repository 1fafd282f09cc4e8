//! Which registers hold a multiple of some number, as an index into an array of structs does.
//!
//! Compilers multiply by a struct's size with shifts and additions, so those are followed.

use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, Instruction, Op, Operand, RegisterId};

/// No struct is taken to be larger.
pub(super) const MAX_STRIDE: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Multiple {
    Constant(i32),
    /// The unknown number that the instruction at this address left in this register, times a factor.
    Of((Address, RegisterId), i32),
}

/// By register, along one path through a routine.
#[derive(Clone)]
pub(super) struct Multiples(Vec<Multiple>);

impl Multiples {
    pub fn at_entry(registers: usize) -> Self {
        Self((0..registers).map(|id| Multiple::Of((0, id as RegisterId), 1)).collect())
    }

    /// What a register has been multiplied by, or 0 if by nothing.
    pub fn stride(&self, operand: Operand) -> u32 {
        match self.of(operand) {
            Some(Multiple::Of(_, factor)) if (2..MAX_STRIDE as i32).contains(&factor) => {
                factor as u32
            }
            _ => 0,
        }
    }

    pub fn forget(&mut self, at: Address, id: RegisterId) {
        self.0[usize::from(id)] = Multiple::Of((at, id), 1);
    }

    pub fn apply(&mut self, instruction: &Instruction) {
        let is_product = instruction.mnemonic.starts_with("mul");
        let result = |effect: &Effect| match effect.target {
            Operand::Register(part) => Some((part.id, self.result(effect, is_product))),
            _ => None,
        };
        let results: smallvec::SmallVec<[_; 4]> =
            instruction.effects.iter().filter_map(result).collect();
        for (id, result) in results {
            match result {
                Some(result) => self.0[usize::from(id)] = result,
                None => self.forget(instruction.address, id),
            }
        }
    }

    fn of(&self, operand: Operand) -> Option<Multiple> {
        match operand {
            Operand::Constant(value) => Some(Multiple::Constant(value as i32)),
            Operand::Register(part) if part.low_bit == 0 => Some(self.0[usize::from(part.id)]),
            _ => None,
        }
    }

    fn result(&self, effect: &Effect, is_product: bool) -> Option<Multiple> {
        use Multiple::{Constant, Of};
        match (effect.op, &effect.sources[..]) {
            (Op::Copy | Op::SignExtend, &[source]) => self.of(source),
            (op, &[a, b]) => match (op, self.of(a)?, self.of(b)?) {
                (Op::ShiftLeft, Of(number, factor), Constant(bits @ 0..31)) => {
                    Some(Of(number, factor.checked_mul(1 << bits)?))
                }
                (Op::Add, Of(a, x), Of(b, y)) if a == b => Some(Of(a, x.checked_add(y)?)),
                (Op::Subtract, Of(a, x), Of(b, y)) if a == b => Some(Of(a, x.checked_sub(y)?)),
                (Op::Other, Of(number, factor), Constant(by))
                | (Op::Other, Constant(by), Of(number, factor))
                    if is_product =>
                {
                    Some(Of(number, factor.checked_mul(by)?))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
