//! The values of fields, and events.

use std::fmt;

use sameframe_oracle::Result;
use serde::{Serialize, Serializer};

use crate::document::Node;

/// What a field holds on one tick.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// The field does not exist now: its pointer is null, or its object was not found.
    #[default]
    Absent,
    /// Any of the integer types.
    Integer(i128),
    /// An `f32`. All NaNs are equal, and so are the two zeros.
    Float(f32),
    /// A port's wider float. It is rounded only to be compared with an `f32`.
    Double(f64),
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Integer(a), Self::Float(b)) | (Self::Float(b), Self::Integer(a)) => {
                a as f64 == f64::from(b)
            }
            (Self::Double(a), other) | (other, Self::Double(a)) => other.to_f64() == Some(a),
            _ => false,
        }
    }
}

impl Value {
    /// Whether a port's value counts as this, the original's. Only an `f32` rounds the port's.
    #[doc(hidden)]
    #[inline]
    pub fn is_matched_by(self, port: Self) -> bool {
        match (self, port.to_f64()) {
            (Self::Float(_), Some(wide)) => self == Self::Float(wide as f32),
            _ => self == port,
        }
    }

    /// The nearest `f64`, unless it is absent.
    #[inline]
    pub fn to_f64(self) -> Option<f64> {
        match self {
            Self::Absent => None,
            // Converting 128 bits is a call into the runtime.
            Self::Integer(value) => {
                Some(i64::try_from(value).map_or_else(|_| value as f64, |value| value as f64))
            }
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
        }
    }

    /// The value that a port meant. Booleans are 0 and 1, and `null` is absent.
    #[doc(hidden)]
    pub fn from_json(json: &serde_json::Value) -> Option<Self> {
        use serde_json::Value as Json;
        match json {
            Json::Null => Some(Self::Absent),
            Json::Bool(flag) => Some((*flag).into()),
            Json::Number(number) => {
                number.as_i128().map(Self::Integer).or_else(|| number.as_f64().map(Self::from_f64))
            }
            Json::String(text) => {
                text.parse::<f32>().ok().filter(|value| !value.is_finite()).map(Self::Float)
            }
            _ => None,
        }
    }

    /// Whole numbers stay exact, as languages with only doubles need.
    #[doc(hidden)]
    pub fn from_f64(value: f64) -> Self {
        let is_whole = value.fract() == 0.0 && value.abs() <= (1u64 << 53) as f64;
        if is_whole { Self::Integer(value as i128) } else { Self::Double(value) }
    }
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Value {
            fn from(value: $integer) -> Self {
                Self::Integer(value.into())
            }
        }
    )*};
}

from_integers!(bool u8 i8 u16 i16 u32 i32 u64 i64);

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::Float(value)
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Absent => f.pad("absent"),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => f.pad(&format!("{value:?}")),
            Self::Double(value) => f.pad(&format!("{value:?}")),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Absent => serializer.serialize_none(),
            Self::Integer(value) => serializer.serialize_i128(value),
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value.into()),
            // JSON has no numbers for these.
            Self::Float(value) => serializer.collect_str(&value),
            Self::Double(value) => serializer.serialize_f64(value),
        }
    }
}

/// A call of a named function with its arguments, such as a sound or a draw of `rand`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Its name under the scenario's `[events]`.
    pub name: String,
    /// Its arguments, in the scenario's order.
    pub args: Vec<Value>,
}

impl Event {
    /// An event with these arguments.
    pub fn new<T: Into<Value>>(name: impl Into<String>, args: impl IntoIterator<Item = T>) -> Self {
        Self { name: name.into(), args: args.into_iter().map(Into::into).collect() }
    }
}

impl Event {
    /// Where a port's events first leave the original's, if they do.
    #[doc(hidden)]
    pub fn first_difference(original: &[Self], port: &[Self]) -> Option<usize> {
        let matches = |&(ours, theirs): &(&Self, &Self)| {
            let same_args = ours.args.iter().zip(&theirs.args).all(|(a, &b)| a.is_matched_by(b));
            ours.name == theirs.name && ours.args.len() == theirs.args.len() && same_args
        };
        Some(original.iter().zip(port).take_while(matches).count())
            .filter(|&same| same < original.len().max(port.len()))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let args: Vec<_> = self.args.iter().map(Value::to_string).collect();
        write!(f, "{}({})", self.name, args.join(" "))
    }
}

/// How bytes in memory make a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
}

impl Type {
    pub const NAMES: [(&str, Self); 9] = [
        ("u8", Self::U8),
        ("i8", Self::I8),
        ("u16", Self::U16),
        ("i16", Self::I16),
        ("u32", Self::U32),
        ("i32", Self::I32),
        ("u64", Self::U64),
        ("i64", Self::I64),
        ("f32", Self::F32),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, kind)| kind)
    }

    pub fn read(node: &Node) -> Result<Self> {
        node.choice(&Self::NAMES)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// In bytes.
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 => 8,
        }
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The low bytes of `bits`, sign- or zero-extended.
    #[inline]
    pub fn extend(self, bits: u64) -> i64 {
        let unused = 64 - 8 * self.width();
        if self.is_signed() {
            (bits << unused) as i64 >> unused
        } else {
            (bits << unused >> unused) as i64
        }
    }

    #[inline]
    pub fn value(self, bits: u64) -> Value {
        match self {
            Self::F32 => Value::Float(f32::from_bits(bits as u32)),
            Self::U64 => Value::Integer(bits.into()),
            _ => Value::Integer(self.extend(bits).into()),
        }
    }

    /// The bits that store `value`, if it fits the width as either a signed or an unsigned number.
    pub fn bits(self, value: Value) -> Option<u64> {
        let bits = 8 * self.width();
        match (self, value) {
            (Self::F32, Value::Float(value)) => Some(value.to_bits().into()),
            (Self::F32, _) => Some((value.to_f64()? as f32).to_bits().into()),
            (_, Value::Integer(value)) if (-1 << (bits - 1)..1 << bits).contains(&value) => {
                Some(value as u64 & (u64::MAX >> (64 - bits)))
            }
            _ => None,
        }
    }
}
