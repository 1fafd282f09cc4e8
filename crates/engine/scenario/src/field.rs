//! The fields that are compared: where each lies, and how it is matched and shown.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_oracle::{Result, Tooling};

use crate::document::Node;
use crate::expression::{Context, Expr, Operator, Scope};
use crate::{Type, Value};

const KEYS: [&str; 9] =
    ["at", "type", "mask", "shift", "fixed", "angle", "hex", "names", "register"];

/// All about a field that can be known without the game.
#[derive(Clone, Debug)]
pub struct FieldFormat {
    pub name: String,
    /// `None` for a trace's column that no scenario describes.
    pub kind: Option<Type>,
    mask: Option<u64>,
    shift: u32,
    /// The bits after the binary point, for display.
    fraction_bits: u32,
    /// A whole turn, for an angle.
    turn: Option<i128>,
    hex: bool,
    names: Vec<(i128, String)>,
}

impl FieldFormat {
    /// A field known only by name.
    pub fn untyped(name: &str) -> Self {
        Self {
            name: name.into(),
            kind: None,
            mask: None,
            shift: 0,
            fraction_bits: 0,
            turn: None,
            hex: false,
            names: Vec::new(),
        }
    }

    pub(crate) fn read(node: &Node) -> Result<Self> {
        if !node.is_table() {
            return Err(node.error(format_args!(
                "write a field as {} = {{ at = \"0x…\", type = \"i16\" }}",
                node.key
            )));
        }
        node.expect_keys(&KEYS)?;
        if ["tick", "events"].iter().any(|taken| taken.eq_ignore_ascii_case(&node.key)) {
            return Err(node.error(format_args!(
                "`{}` is a column of every trace; give the field another name",
                node.key
            )));
        }
        let kind = Type::read(node.require("type")?)?;
        if let Some(key) = ["mask", "shift", "fixed", "angle"].iter().find_map(|key| node.get(key))
            && kind == Type::F32
        {
            return Err(key.error(format_args!("`{}` is for integer fields, not f32", key.key)));
        }
        let name_of = |entry: &Node| {
            let value = Scope::default().parse(&entry.key).ok().and_then(|expr| expr.fixed());
            let value = value.ok_or_else(|| entry.error("the keys of `names` must be numbers"))?;
            Ok((value.into(), entry.text()?.to_owned()))
        };
        let mask = |node: &Node| {
            let mask = Scope::default().value(node)?.fixed().filter(|&mask| mask != 0);
            mask.map(|mask| mask as u64)
                .ok_or_else(|| node.error("`mask` must be a number other than 0"))
        };
        let bits = 8 * kind.width() as u32;
        Ok(Self {
            name: node.key.clone(),
            kind: Some(kind),
            mask: node.optional("mask", mask)?,
            shift: node.optional("shift", |n| n.integer(0..=bits - 1))?.unwrap_or(0),
            fraction_bits: node.optional("fixed", |n| n.integer(0..=bits))?.unwrap_or(0),
            turn: node.optional("angle", |n| n.integer(2..=1i64 << 32))?.map(i128::from),
            hex: node.optional("hex", Node::flag)?.unwrap_or(false),
            names: node.table("names")?.iter().map(name_of).collect::<Result<_>>()?,
        })
    }

    #[inline]
    fn value(&self, kind: Type, bits: u64) -> Value {
        match kind.value(bits & self.mask.unwrap_or(u64::MAX)) {
            Value::Integer(value) => Value::Integer(value >> self.shift),
            other => other,
        }
    }

    /// Of the field's `length` bytes at `at`, those that its mask leaves any bits of.
    pub(crate) fn significant_bytes(
        &self,
        at: Address,
        length: u32,
        big_endian: bool,
    ) -> (Address, u32) {
        let mask =
            self.mask.unwrap_or(u64::MAX) & u64::MAX >> (64 - 8 * length) & u64::MAX << self.shift;
        if mask == 0 {
            return (at, length);
        }
        let (lowest, highest) = (mask.trailing_zeros() / 8, mask.ilog2() / 8);
        (
            at.wrapping_add(if big_endian { length - 1 - highest } else { lowest }),
            highest - lowest + 1,
        )
    }

    /// Whether the port's value counts as the original's.
    #[inline]
    pub fn same(&self, original: Value, port: Value) -> bool {
        original == port || self.distance(original, port) == 0.0
    }

    /// How far apart two values are; for an angle, the short way round.
    pub fn distance(&self, original: Value, port: Value) -> f64 {
        match (original, port) {
            (Value::Integer(a), Value::Integer(mut b)) => {
                // A port may report the whole word that the mask picks from.
                if let (Some(mask), Some(kind), 0) = (self.mask, self.kind, self.shift)
                    && let Value::Integer(masked) = kind.value(b as u64 & mask)
                {
                    b = masked;
                }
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

    /// The raw value, and what it means where the scenario says: `6144 (1.5)`.
    pub fn show(&self, value: Value) -> String {
        let Value::Integer(raw) = value else { return value.to_string() };
        let meaning = if let Some((_, name)) = self.names.iter().find(|(known, _)| *known == raw) {
            name.clone()
        } else if let Some(turn) = self.turn {
            format!("{:.1}°", raw.rem_euclid(turn) as f64 * 360.0 / turn as f64)
        } else if self.fraction_bits > 0 {
            let digits = (self.fraction_bits as usize * 3).div_ceil(10) + 1;
            let text = format!("{:.digits$}", raw as f64 / 2f64.powi(self.fraction_bits as i32));
            text.trim_end_matches('0').trim_end_matches('.').into()
        } else if let Some(bits) = self.kind.filter(|_| self.hex).and_then(|kind| kind.bits(value))
        {
            format!("{bits:#x}")
        } else {
            return raw.to_string();
        };
        format!("{raw} ({meaning})")
    }
}

/// Where a field's bits lie.
#[derive(Clone, Debug)]
pub(crate) enum Home {
    Memory(Expr),
    Register(sameframe_machine::isa::RegisterId),
}

/// A field, bound to a game.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub format: FieldFormat,
    pub kind: Type,
    pub home: Home,
}

impl Field {
    pub fn bind(node: &Node, scope: &Scope) -> Result<Self> {
        let home = match node.get("register") {
            Some(register) => Home::Register(scope.register(register)?),
            None => Home::Memory(scope.address(node.require("at")?)?),
        };
        Ok(Self {
            format: FieldFormat::read(node)?,
            kind: Type::read(node.require("type")?)?,
            home,
        })
    }

    pub fn address(&self, context: Context) -> Option<Address> {
        match &self.home {
            Home::Memory(at) => at.address(context),
            Home::Register(_) => None,
        }
    }

    #[inline]
    pub fn sample(&self, context: Context) -> Value {
        let bits = match &self.home {
            Home::Memory(at) => at
                .address(context)
                .and_then(|at| context.oracle.read_unsigned(at, self.kind.width()).ok()),
            Home::Register(id) => Some(context.oracle.machine().register(*id) as u64),
        };
        bits.map_or(Value::Absent, |bits| self.format.value(self.kind, bits))
    }

    /// Its value, for conditions that name it.
    pub fn expression(&self) -> Expr {
        let mut expr = match &self.home {
            Home::Memory(at) => Expr::Read(self.kind, Arc::new(at.clone())),
            Home::Register(id) => Expr::Cast(self.kind, Arc::new(Expr::Register(*id))),
        };
        if let Some(mask) = self.format.mask {
            expr = Expr::Cast(
                self.kind,
                Arc::new(Expr::binary(Operator::BitAnd, expr, Expr::Constant(mask as i64))),
            );
        }
        match self.format.shift {
            0 => expr,
            shift => Expr::binary(Operator::ShiftRight, expr, Expr::Constant(shift.into())),
        }
    }
}
