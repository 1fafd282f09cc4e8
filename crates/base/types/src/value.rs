//! One number, as the original holds it or a port reports it.

use std::fmt;

use serde::{Serialize, Serializer};

/// What a field holds on one tick.
///
/// Public, through `sameframe`.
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
