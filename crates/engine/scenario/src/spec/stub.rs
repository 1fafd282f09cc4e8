//! `[events]` and `[stubs]`: functions of the original that are logged or replaced.

use std::ops::RangeInclusive;

use sameframe_oracle::Result;
use sameframe_types::Primitive;

use super::{Fields, WriteSpec};
use crate::document::{Content, Located, Node, Place};
use crate::expression::Formula;

const KEYS: &[&str] = &["at", "args", "when", "from"];

/// The calls of one function that a scenario cares about.
#[derive(Clone, Debug)]
pub(crate) struct LoggedSpec {
    pub name: String,
    pub place: Place,
    pub at: Formula,
    pub args: Vec<ArgumentSpec>,
    pub when: Option<Formula>,
    pub callers: Option<Callers>,
}

/// One argument of an event.
#[derive(Clone, Debug)]
pub(crate) struct ArgumentSpec {
    pub reading: Reading,
    /// The number, or where the string or bytes are. Without it, that is the next C argument.
    pub value: Option<Formula>,
}

#[derive(Clone, Debug)]
pub(crate) enum Reading {
    /// Without a type, it has the expression's own.
    Number(Option<Primitive>),
    Text,
    /// With their length.
    Bytes(Formula),
}

impl ArgumentSpec {
    fn read(node: &Node) -> Result<Self> {
        let of_type = |name: &str| match name {
            "string" => Some(Reading::Text),
            _ => Primitive::named(name).map(|primitive| Reading::Number(Some(primitive))),
        };
        if !node.is_table() {
            return Ok(match node.text().ok().and_then(of_type) {
                Some(reading) => Self { reading, value: None },
                None => Self { reading: Reading::Number(None), value: Some(Formula::read(node)?) },
            });
        }
        let ty = node.expect_keys(&["type", "at", "length"])?.require("type")?;
        let reading = match ty.text()? {
            "bytes" => Reading::Bytes(Formula::read(node.require("length")?)?),
            "string" => Reading::Text,
            _ => {
                let cause = r#"in a table, `type` is "string" or "bytes"; a number is like "f32", or "d0 as i16""#;
                return Err(ty.error(cause));
            }
        };
        Ok(Self { reading, value: node.optional("at", Formula::read)? })
    }
}

/// Only calls made from here count.
#[derive(Clone, Debug)]
pub(crate) enum Callers {
    Function(Formula),
    Between(Formula, Formula),
}

#[derive(Clone, Debug)]
pub struct StubSpec {
    pub(crate) call: LoggedSpec,
    pub(crate) returns: Vec<Formula>,
    /// One of `returns` is a float, and so all of its plain numbers are. They stand there as their bits.
    pub(crate) returns_floats: bool,
    /// It returns so many bytes of new memory.
    pub(crate) allocate: Option<Formula>,
    pub(crate) writes: Vec<WriteSpec>,
    pub(crate) range: Option<RangeInclusive<i64>>,
    pub(crate) register: Option<Located<String>>,
}

/// It starts a cell of a trace, which a spreadsheet must not take for a formula.
pub(super) fn check_event_name(node: &Node) -> Result<()> {
    let starts_well = node.key.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if !starts_well || !node.key.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)) {
        return Err(
            node.error("an event's name starts with a letter, and may hold digits and _-.:")
        );
    }
    Ok(())
}

impl LoggedSpec {
    pub(super) fn read_event(node: &Node) -> Result<Self> {
        check_event_name(node)?;
        Self::read(node, &[])
    }

    fn read(node: &Node, other_keys: &[&str]) -> Result<Self> {
        let at = match node.is_table() {
            true => {
                node.expect_keys(&[KEYS, other_keys].concat())?.optional("at", Formula::read)?
            }
            false => Some(Formula::read(node)?),
        };
        let args = match node.get("args") {
            Some(count) if matches!(count.content, Content::Integer(_)) => {
                let reading = Reading::Number(Some(Primitive::I32));
                vec![ArgumentSpec { reading, value: None }; count.integer(0..=16)?]
            }
            _ => node.each("args", ArgumentSpec::read)?,
        };
        Ok(Self {
            name: node.key.clone(),
            place: node.place(),
            at: at.unwrap_or_else(|| Formula::key_of(node)),
            args,
            when: node.optional("when", Formula::read)?,
            callers: node.optional("from", Callers::read)?,
        })
    }
}

impl Callers {
    fn read(node: &Node) -> Result<Self> {
        match node.items() {
            [function] => Ok(Self::Function(Formula::read(function)?)),
            [start, end] => Ok(Self::Between(Formula::read(start)?, Formula::read(end)?)),
            _ => Err(node.error("`from` is a function, or [START, END]")),
        }
    }
}

impl StubSpec {
    pub(super) fn read(node: &Node, fields: &Fields) -> Result<Self> {
        let call = LoggedSpec::read(node, &["returns", "register", "range", "allocate", "write"])?;
        if let (Some(allocate), Some(_)) =
            (node.get("allocate"), node.get("returns").or(node.get("range")))
        {
            return Err(
                allocate.error("a stub that allocates returns the address, and nothing else")
            );
        }
        let is_float = |node: &Node| matches!(node.content, Content::Float(_));
        let returns_floats = node.list("returns").iter().any(is_float);
        let bits = |value: f32, node: &Node| Ok(Formula::number(value.to_bits().into(), node));
        let result = |node: &Node| match node.content {
            Content::Float(value) => bits(value as f32, node),
            Content::Integer(value) if returns_floats => bits(value as f32, node),
            _ => Formula::read(node),
        };
        Ok(Self {
            call,
            returns: node.list("returns").iter().map(result).collect::<Result<_>>()?,
            returns_floats,
            allocate: node.optional("allocate", Formula::read)?,
            writes: node.each("write", |write| WriteSpec::read_plain(write, fields))?,
            range: node.optional("range", Node::range)?,
            register: node.optional("register", Node::located_text)?,
        })
    }
}
