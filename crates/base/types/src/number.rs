//! A number in a game's data: how its bits are read, matched, shown and generated.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Primitive, Value};

/// The values that generated calls give a number.
#[derive(Clone, Debug, Default)]
pub enum Domain {
    #[default]
    Any,
    Range(RangeInclusive<i64>),
    Values(Arc<[i64]>),
    /// Whatever the case that it is derived from had.
    Kept,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default = "Number::undeclared")]
pub struct Number {
    pub primitive: Primitive,
    /// False for a trace's column or a recorded result that nothing describes. Its primitive is
    /// then only a guess, by which no value is refused.
    pub is_declared: bool,
    pub mask: Option<u64>,
    pub shift: u32,
    /// The mask's top bit is the sign, as in C's signed bit fields.
    pub extends_sign: bool,
    /// The bits after the binary point, for display.
    pub fraction_bits: u32,
    /// A whole turn, for an angle.
    pub turn: Option<i128>,
    pub hex: bool,
    pub names: Vec<(i128, String)>,
    #[serde(skip)]
    pub domain: Domain,
}

impl Number {
    pub fn new(primitive: Primitive) -> Self {
        Self {
            primitive,
            is_declared: true,
            mask: None,
            shift: 0,
            extends_sign: false,
            fraction_bits: 0,
            turn: None,
            hex: false,
            names: Vec::new(),
            domain: Domain::Any,
        }
    }

    /// A number of which nothing is known but its values.
    pub fn undeclared() -> Self {
        Self { is_declared: false, ..Self::new(Primitive::I64) }
    }

    /// The bits of its word that decide its value.
    pub fn kept_bits(&self) -> u64 {
        self.mask.unwrap_or(u64::MAX) & self.primitive.mask() & u64::MAX << self.shift
    }

    /// Whether it is only some bits of its word.
    pub fn is_partial(&self) -> bool {
        self.kept_bits() != self.primitive.mask()
    }

    /// Its value, from the word that holds it.
    #[inline]
    pub fn value(&self, word: u64) -> Value {
        match self.primitive.value(word & self.mask.unwrap_or(u64::MAX)) {
            Value::Integer(value) if self.extends_sign => {
                let unused = 64 + self.kept_bits().max(1).leading_zeros();
                Value::Integer(value << unused >> unused >> self.shift)
            }
            Value::Integer(value) => Value::Integer(value >> self.shift),
            other => other,
        }
    }

    /// `word` with this number set to `value`, if that fits its primitive.
    pub fn store(&self, value: Value, word: u64) -> Option<u64> {
        let bits = self.primitive.bits(value)? << self.shift;
        Some(word & !self.kept_bits() | bits & self.kept_bits())
    }

    /// The bytes of its word, in memory order, that hold any of its bits.
    pub fn kept_bytes(&self, big_endian: bool) -> Range<u32> {
        let (width, kept) = (self.primitive.width() as u32, self.kept_bits().max(1));
        let (low, high) = (kept.trailing_zeros() / 8, kept.ilog2() / 8 + 1);
        if big_endian { width - high..width - low } else { low..high }
    }

    /// Whether the port's value counts as the original's.
    #[inline]
    pub fn same(&self, original: Value, port: Value) -> bool {
        original == port || self.distance(original, port) == 0.0
    }

    /// How far apart two values are; for an angle, the short way round.
    pub fn distance(&self, original: Value, port: Value) -> f64 {
        match (original, self.masked(port)) {
            (Value::Integer(a), Value::Integer(b)) => {
                let apart = a.wrapping_sub(b);
                self.turn.map_or(apart.unsigned_abs() as f64, |turn| {
                    apart.rem_euclid(turn).min(apart.wrapping_neg().rem_euclid(turn)) as f64
                })
            }
            _ if original.is_matched_by(port) => 0.0,
            _ => match (original.to_f64(), port.to_f64()) {
                (Some(a), Some(b)) if !(a - b).is_nan() => (a - b).abs(),
                _ => f64::INFINITY,
            },
        }
    }

    /// A port may report the whole word that the mask picks from, unless there is a shift.
    pub fn masked(&self, port: Value) -> Value {
        match (port, self.mask, self.shift) {
            (Value::Integer(word), Some(_), 0) => self.value(word as u64),
            _ => port,
        }
    }

    /// The raw value, and what it means where the scenario says: `6144 (1.5)`.
    pub fn show(&self, value: Value) -> String {
        match self.meaning(value) {
            Some(meaning) => format!("{value} ({meaning})"),
            None => value.to_string(),
        }
    }

    fn meaning(&self, value: Value) -> Option<String> {
        let Value::Integer(raw) = value else { return None };
        if let Some((_, name)) = self.names.iter().find(|(known, _)| *known == raw) {
            Some(name.clone())
        } else if let Some(turn) = self.turn {
            Some(format!("{:.1}°", raw.rem_euclid(turn) as f64 * 360.0 / turn as f64))
        } else if self.fraction_bits > 0 {
            let digits = (self.fraction_bits as usize * 3).div_ceil(10) + 1;
            let text = format!("{:.digits$}", raw as f64 / 2f64.powi(self.fraction_bits as i32));
            Some(text.trim_end_matches('0').trim_end_matches('.').into())
        } else {
            self.primitive.bits(value).filter(|_| self.hex).map(|bits| format!("{bits:#x}"))
        }
    }
}

#[cfg(test)]
mod tests {
    //! Expected values are worked by hand from the manual's rules for masks, shifts and angles.

    use super::*;

    fn bits_4_to_11() -> Number {
        Number { mask: Some(0x0FF0), shift: 4, ..Number::new(Primitive::U32) }
    }

    #[test]
    fn storing_a_masked_number_keeps_the_rest_of_its_word() {
        let word = bits_4_to_11().store(0xAB.into(), 0x1234_5678).unwrap();
        assert_eq!(word, 0x1234_5AB8);
        assert_eq!(bits_4_to_11().value(word), 0xAB.into());
    }

    #[test]
    fn a_mask_keeps_bytes_by_the_consoles_order() {
        assert_eq!(bits_4_to_11().kept_bytes(false), 0..2);
        assert_eq!(bits_4_to_11().kept_bytes(true), 2..4);
    }

    #[test]
    fn angles_are_apart_by_the_short_way_round() {
        let angle = Number { turn: Some(4096), ..Number::new(Primitive::I16) };
        assert_eq!(angle.distance(4090.into(), 2.into()), 8.0);
        assert!(angle.same((-1).into(), 4095.into()));
        assert_eq!(angle.show(1024.into()), "1024 (90.0°)");
    }

    #[test]
    fn a_missing_wrap_is_a_difference() {
        assert!(!Number::new(Primitive::I16).same((-1).into(), 65535.into()));
    }
}
