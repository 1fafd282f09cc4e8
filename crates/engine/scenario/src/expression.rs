//! Expressions for addresses, values and conditions, with their names already resolved.
//!
//! Arithmetic is on 64-bit integers and wraps. An expression has no value when it goes through a
//! null pointer, unmapped memory, an object that was not found or an overlay that is not resident.

mod members;
mod parse;
mod path;
mod scope;

use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Emulator};
use sameframe_oracle::{Oracle, Tooling};
use sameframe_types::{Number, Primitive, Value};

pub use members::MemberRule;
pub use parse::Formula;
pub use path::Part;
pub(crate) use path::Root;
pub use scope::Scope;

/// A whole number in decimal, or in hex after `0x` or `$`; or arithmetic on such numbers.
pub fn parse_number(text: &str) -> Result<i64, String> {
    let expr = Scope::default().parse(text).ok();
    expr.and_then(|expr| expr.fixed()).ok_or_else(|| format!("`{text}` is not a number"))
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(i64),
    Register(RegisterId),
    /// The C argument with this number, at a function's first instruction.
    Argument(usize),
    /// The candidate in a [`Search`].
    It,
    Tick,
    VSyncs,
    Read(Primitive, Arc<Expr>),
    /// `[a]`, which has no value when null.
    Pointer(Arc<Expr>),
    Cast(Primitive, Arc<Expr>),
    Exists(Arc<Expr>),
    Binary(Operator, Arc<Expr>, Arc<Expr>),
    Search(Arc<Search>),
    /// The record of a linked list that has this index.
    Nth(Arc<Links>, Arc<Expr>),
    /// Has a value only while the overlay is resident.
    Resident(Arc<OverlayMark>, Arc<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Records that lead from one to the next.
#[derive(Debug)]
pub struct Links {
    pub first: Expr,
    /// The record after `it`.
    pub next: Expr,
    /// The most that there are.
    pub count: u32,
}

impl Links {
    /// Their addresses. A circular list ends when it comes round.
    pub fn walk<'a>(&'a self, context: Context<'a>) -> impl Iterator<Item = i64> + 'a {
        let first = self.first.evaluate(context);
        let next = move |&it: &i64| {
            self.next.evaluate(Context { it, ..context }).filter(|&next| Some(next) != first)
        };
        std::iter::successors(first, next).take(self.count as usize)
    }
}

/// The first record of an array or list for which a condition holds.
#[derive(Debug)]
pub struct Search {
    pub records: Links,
    pub condition: Expr,
}

/// Bytes that are in memory only while one overlay is.
#[derive(Debug)]
pub struct OverlayMark {
    pub at: Address,
    pub bytes: Vec<u8>,
}

impl OverlayMark {
    pub fn is_present(&self, emulator: &dyn Emulator) -> bool {
        emulator.holds(self.at, &self.bytes)
    }
}

/// What an expression is evaluated against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub emulator: &'a dyn Emulator,
    /// In a core there is none, and registers have no value.
    oracle: Option<&'a Oracle>,
    pub tick: u64,
    it: i64,
}

impl<'a> Context<'a> {
    pub fn new(oracle: &'a Oracle, tick: u64) -> Self {
        Self { emulator: oracle.machine(), oracle: Some(oracle), tick, it: 0 }
    }

    pub(crate) fn without_cpu(emulator: &'a dyn Emulator, tick: u64) -> Self {
        Self { emulator, oracle: None, tick, it: 0 }
    }

    #[inline]
    pub(crate) fn read(self, at: Address, primitive: Primitive) -> Option<u64> {
        self.emulator.read_unsigned(at, primitive.width()).ok()
    }

    pub(crate) fn register(self, id: RegisterId) -> Option<u64> {
        Some(self.oracle?.machine().register(id) as u64)
    }
}

impl Operator {
    fn apply(self, a: i64, b: i64) -> Option<i64> {
        Some(match self {
            Self::Or => (a != 0 || b != 0).into(),
            Self::And => (a != 0 && b != 0).into(),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Greater => (a > b).into(),
            Self::GreaterOrEqual => (a >= b).into(),
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::BitAnd => a & b,
            Self::ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
            Self::ShiftRight => a.checked_shr(b.try_into().ok()?)?,
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b)?,
            Self::Remainder => a.checked_rem(b)?,
        })
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        match (&left, &right) {
            (&Self::Constant(a), &Self::Constant(b)) if let Some(value) = operator.apply(a, b) => {
                Self::Constant(value)
            }
            _ => Self::Binary(operator, Arc::new(left), Arc::new(right)),
        }
    }

    /// A number's value, from an expression of the word that holds it.
    pub(crate) fn of_word(number: &Number, word: Self) -> Self {
        let masked = match number.mask {
            Some(mask) => {
                let masked = Self::binary(Operator::BitAnd, word, Self::Constant(mask as i64));
                Self::Cast(number.primitive, Arc::new(masked))
            }
            None => word,
        };
        let masked = match i64::from(number.kept_bits().leading_zeros()) {
            unused if number.extends_sign => {
                let at_top = Self::binary(Operator::ShiftLeft, masked, Self::Constant(unused));
                Self::binary(Operator::ShiftRight, at_top, Self::Constant(unused))
            }
            _ => masked,
        };
        match number.shift {
            0 => masked,
            shift => Self::binary(Operator::ShiftRight, masked, Self::Constant(shift.into())),
        }
    }

    /// The expressions that it is made of.
    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Read(_, a)
            | Self::Pointer(a)
            | Self::Cast(_, a)
            | Self::Exists(a)
            | Self::Resident(_, a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Search(search) => {
                vec![&search.records.first, &search.records.next, &search.condition]
            }
            Self::Nth(links, index) => vec![&links.first, &links.next, index],
            Self::Constant(_)
            | Self::Register(_)
            | Self::Argument(_)
            | Self::It
            | Self::Tick
            | Self::VSyncs => Vec::new(),
        }
    }

    pub(crate) fn reads_registers(&self) -> bool {
        matches!(self, Self::Register(_)) || self.parts().into_iter().any(Self::reads_registers)
    }

    /// The address and width of each number that it reads now, pointers apart.
    pub fn reads(&self, context: Context) -> Vec<(Address, u32)> {
        match self {
            Self::Read(primitive, at) => {
                at.address(context).map(|at| (at, primitive.width() as u32)).into_iter().collect()
            }
            Self::Cast(_, inner) | Self::Resident(_, inner) => inner.reads(context),
            Self::Binary(_, left, right) => [left.reads(context), right.reads(context)].concat(),
            _ => Vec::new(),
        }
    }

    #[inline]
    pub fn evaluate(&self, context: Context) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => self.evaluate_varying(context),
        }
    }

    fn evaluate_varying(&self, context: Context) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Register(id) => Some(i64::from(context.register(*id)? as u32)),
            Self::Argument(index) => context.oracle?.argument(*index).ok().map(i64::from),
            Self::It => Some(context.it),
            Self::Tick => Some(context.tick as i64),
            Self::VSyncs => Some(context.emulator.vsyncs() as i64),
            Self::Read(primitive, at) => {
                Some(primitive.extend(context.read(at.address(context)?, *primitive)?))
            }
            Self::Pointer(at) => {
                let pointer = context.read(at.address(context)?, Primitive::U32)?;
                (pointer != 0).then_some(pointer as i64)
            }
            Self::Cast(primitive, value) => Some(primitive.extend(value.evaluate(context)? as u64)),
            Self::Exists(value) => Some(value.evaluate(context).is_some().into()),
            Self::Binary(Operator::Or, a, b) => Some((a.holds(context) || b.holds(context)).into()),
            Self::Binary(Operator::And, a, b) => {
                Some((a.holds(context) && b.holds(context)).into())
            }
            Self::Binary(operator, a, b) => {
                operator.apply(a.evaluate(context)?, b.evaluate(context)?)
            }
            Self::Search(search) => search
                .records
                .walk(context)
                .find(|&it| search.condition.holds(Context { it, ..context })),
            Self::Nth(links, index) => {
                links.walk(context).nth(index.evaluate(context)?.try_into().ok()?)
            }
            Self::Resident(mark, value) => {
                mark.is_present(context.emulator).then(|| value.evaluate(context))?
            }
        }
    }

    #[inline]
    pub fn address(&self, context: Context) -> Option<Address> {
        self.evaluate(context).map(|value| value as Address)
    }

    /// Whether it has a value other than zero.
    pub fn holds(&self, context: Context) -> bool {
        self.evaluate(context).is_some_and(|value| value != 0)
    }

    /// Its value, typed by its outermost read or cast.
    pub fn value(&self, context: Context) -> Value {
        let primitive = match self {
            Self::Read(primitive, _) | Self::Cast(primitive, _) => *primitive,
            _ => Primitive::I64,
        };
        self.evaluate(context).map_or(Value::Absent, |bits| primitive.value(bits as u64))
    }

    /// Its value, if that does not depend on the machine. Overlays count as resident.
    pub fn fixed(&self) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Resident(_, value) => value.fixed(),
            Self::Cast(primitive, value) => Some(primitive.extend(value.fixed()? as u64)),
            Self::Binary(operator, a, b) => operator.apply(a.fixed()?, b.fixed()?),
            _ => None,
        }
    }

    /// Its parts with all names written out, and the most steps that evaluating it can take.
    fn size_and_cost(&self) -> (u64, u64) {
        let times = match self {
            Self::Search(search) => search.records.count,
            Self::Nth(links, _) => links.count,
            _ => 1,
        };
        let parts = self.parts().into_iter().map(Self::size_and_cost);
        parts.fold((1, 1), |(size, cost), (own_size, own_cost)| {
            (size + own_size, cost.saturating_add(own_cost.saturating_mul(times.into())))
        })
    }
}
