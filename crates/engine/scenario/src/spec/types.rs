//! Types as fields, `[structs]` and `[functions]` write them.

use std::ops::RangeInclusive;

use sameframe_oracle::Result;
use sameframe_types::{Number, Primitive};

use crate::document::{Located, Node, Place};
use crate::expression::{Formula, Scope};

/// The keys that say how a number is read, matched and shown.
pub(super) const NUMBER_KEYS: &[&str] = &["mask", "shift", "fixed", "angle", "hex", "names"];

const MAX_STRIDE: u32 = 1 << 20;

/// `"i16[3]"`, `"*Vector"`, or a table with `type` and the keys that refine it.
#[derive(Clone, Debug)]
pub struct TypeSpec {
    pub place: Place,
    /// Whether the value lies behind a pointer.
    pub is_pointer: bool,
    /// A primitive's, or a struct's.
    pub(crate) name: String,
    /// The lengths of arrays, outermost first.
    pub(crate) counts: Vec<Formula>,
    pub(crate) stride: Option<u32>,
    pub(crate) number_keys: NumberKeys,
    pub(crate) domain: Option<DomainSpec>,
}

/// What generated calls may make of a value.
#[derive(Clone, Debug)]
pub(crate) enum DomainSpec {
    Range(RangeInclusive<i64>),
    Values(Vec<Formula>),
    Kept,
}

impl TypeSpec {
    /// `other_keys` are those that its table may have besides a type's.
    pub(crate) fn read(node: &Node, other_keys: &[&str]) -> Result<Self> {
        let text = if node.is_table() {
            let own = ["type", "stride", "range", "values", "vary"];
            node.expect_keys(&[&own, NUMBER_KEYS, other_keys].concat())?.require("type")?
        } else {
            node
        };
        let text = text.text()?.trim();
        let mut parts = text.trim_start_matches('*').split('[');
        let name = parts.next().unwrap_or_default().trim().into();
        let count = |part: &str| match part.trim().strip_suffix(']') {
            Some(count) => Formula::within(count, node),
            None => Err(node.error("write an array as `i16[9]`")),
        };
        Ok(Self {
            place: node.place(),
            is_pointer: text.starts_with('*'),
            name,
            counts: parts.map(count).collect::<Result<_>>()?,
            stride: node.optional("stride", |stride| stride.integer(1..=MAX_STRIDE))?,
            number_keys: NumberKeys::read(node)?,
            domain: DomainSpec::read(node)?,
        })
    }
}

impl DomainSpec {
    fn read(node: &Node) -> Result<Option<Self>> {
        let values = node.each("values", Formula::read)?;
        let range = node.optional("range", Node::range)?;
        Ok(match node.optional("vary", Node::flag)? {
            Some(false) => Some(Self::Kept),
            _ if !values.is_empty() => Some(Self::Values(values)),
            _ => range.map(Self::Range),
        })
    }
}

/// An entry of `[structs]`.
#[derive(Clone, Debug)]
pub(crate) struct StructSpec {
    pub name: String,
    pub members: Vec<MemberSpec>,
}

#[derive(Clone, Debug)]
pub(crate) struct MemberSpec {
    pub name: String,
    pub ty: TypeSpec,
    pub at: Option<Formula>,
}

impl StructSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let members = node.entries()?.iter().map(MemberSpec::read).collect::<Result<Vec<_>>>()?;
        if members.is_empty() {
            return Err(node.error("a struct needs a member"));
        }
        Ok(Self { name: node.key.clone(), members })
    }
}

impl MemberSpec {
    fn read(node: &Node) -> Result<Self> {
        let ty = TypeSpec::read(node, &["at"])?;
        if ty.is_pointer {
            return Err(node.error("a member that is a pointer is a u32; declare what it points at as an argument with `at`"));
        }
        Ok(Self { name: node.key.clone(), ty, at: node.optional("at", Formula::read)? })
    }
}

/// The values of [`NUMBER_KEYS`]. On an array they are for each item.
#[derive(Clone, Debug, Default)]
pub(crate) struct NumberKeys {
    mask: Option<Located<u64>>,
    shift: Option<Located<u32>>,
    fraction_bits: Option<Located<u32>>,
    turn: Option<i128>,
    hex: Option<bool>,
    names: Vec<(i128, String)>,
    /// The first key given that only an integer can have.
    integer_key: Option<Located<String>>,
}

impl NumberKeys {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let bits = |node: &Node| Ok(Located { value: node.integer(0..=64)?, place: node.place() });
        let integer_key = ["mask", "shift", "fixed", "angle"].iter().find_map(|key| node.get(key));
        Ok(Self {
            mask: node
                .optional("mask", |node| Ok(Located { value: mask(node)?, place: node.place() }))?,
            shift: node.optional("shift", bits)?,
            fraction_bits: node.optional("fixed", bits)?,
            turn: node.optional("angle", |turn| turn.integer(2..=1i64 << 32))?.map(i128::from),
            hex: node.optional("hex", Node::flag)?,
            names: node.each_entry("names", name_of_value)?,
            integer_key: integer_key
                .map(|key| Located { value: key.key.clone(), place: key.place() }),
        })
    }

    /// Refuses keys that do not suit this primitive.
    pub fn check(&self, primitive: Primitive) -> Result<()> {
        if let (Some(key), Primitive::F32) = (&self.integer_key, primitive) {
            return Err(key.place.error(format_args!("`{}` is for integers, not f32", key.value)));
        }
        let bits = 8 * primitive.width() as u32;
        for (key, given, max) in
            [("shift", &self.shift, bits - 1), ("fixed", &self.fraction_bits, bits)]
        {
            if let Some(given) = given.as_ref().filter(|given| given.value > max) {
                return Err(given
                    .place
                    .error(format_args!("`{key}` must be a whole number from 0 to {max}")));
            }
        }
        let mut number = Number::new(primitive);
        self.apply(&mut number);
        match &self.mask {
            Some(mask) if number.kept_bits() == 0 => Err(mask.place.error(format_args!(
                "the mask {:#x}{} leaves no bits of this {}, so it could never differ",
                mask.value,
                if number.shift > 0 { ", with its shift," } else { "" },
                primitive.name()
            ))),
            _ => Ok(()),
        }
    }

    /// A struct's members have keys of their own.
    pub fn refuse_for_struct(&self, name: &str) -> Result<()> {
        match &self.integer_key {
            Some(key) => Err(key.place.error(format_args!(
                "`{}` is for numbers; put it on a member of `{name}`",
                key.value
            ))),
            None => Ok(()),
        }
    }

    pub fn apply(&self, number: &mut Number) {
        let or =
            |given: &Option<Located<u32>>, old| given.as_ref().map_or(old, |given| given.value);
        number.mask = self.mask.as_ref().map(|mask| mask.value).or(number.mask);
        number.shift = or(&self.shift, number.shift);
        number.fraction_bits = or(&self.fraction_bits, number.fraction_bits);
        number.turn = self.turn.or(number.turn);
        number.hex = self.hex.unwrap_or(number.hex);
        if !self.names.is_empty() {
            number.names.clone_from(&self.names);
        }
    }
}

fn mask(node: &Node) -> Result<u64> {
    let mask = Scope::default().constant(&Formula::read(node)?).ok().filter(|&mask| mask != 0);
    mask.map(|mask| mask as u64).ok_or_else(|| node.error("`mask` must be a number other than 0"))
}

fn name_of_value(entry: &Node) -> Result<(i128, String)> {
    let value = crate::expression::parse_number(&entry.key);
    let value = value.map_err(|_| entry.error("the keys of `names` must be numbers"))?;
    Ok((value.into(), entry.text()?.into()))
}
