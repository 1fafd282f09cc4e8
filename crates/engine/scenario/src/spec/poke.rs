//! `[[poke]]` and `[[patch]]`: what they write, and when.

use std::ops::RangeInclusive;

use sameframe_oracle::Result;
use sameframe_types::{Primitive, Value};

use super::{Fields, Location, Source};
use crate::document::{Content, Located, Node, Place};
use crate::expression::Formula;

const WRITE_KEYS: &[&str] = &["at", "field", "register", "type", "value", "bytes", "expect"];
pub(crate) const NOT_POKABLE: &str = "only a whole number in memory can be poked, with no mask, shift or `value`; use `at` and `type`";
const TRIGGER_KEYS: &[&str] = &["tick", "last_tick", "when", "on", "repeat", "send"];

#[derive(Clone, Debug)]
pub(crate) struct WriteSpec {
    pub place: Place,
    pub action: ActionSpec,
    /// It waits until memory holds these bytes.
    pub expect: Option<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub(crate) enum ActionSpec {
    Number {
        at: Formula,
        primitive: Primitive,
        value: Formula,
    },
    /// A number whose place and type only the game can tell, such as `objects[0].x`.
    Part {
        part: Formula,
        value: Formula,
    },
    Bytes {
        at: Formula,
        bytes: Vec<u8>,
    },
    Register {
        name: Located<String>,
        value: Formula,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct PokeSpec {
    pub write: WriteSpec,
    pub trigger: TriggerSpec,
    pub when: Option<Formula>,
    pub repeat: bool,
    /// The name under which it is also sent to the port.
    pub sent_as: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum TriggerSpec {
    PowerOn,
    Ticks(RangeInclusive<u64>),
    Arrival(Formula),
    KeptPatch(Formula),
}

impl WriteSpec {
    /// A write that has no trigger of its own.
    pub(super) fn read_plain(node: &Node, fields: &Fields) -> Result<Self> {
        Self::read(node.expect_keys(WRITE_KEYS)?, fields)
    }

    fn read(node: &Node, fields: &Fields) -> Result<Self> {
        let expect = node.optional("expect", Node::bytes)?;
        let (location, primitive) = match node.get("field") {
            Some(name) if let Some((location, primitive)) = declared_number(name, fields)? => {
                (location, Some(primitive))
            }
            Some(name) => {
                let (part, value) = (Formula::read(name)?, Formula::read(node.require("value")?)?);
                return Ok(Self {
                    place: node.place(),
                    action: ActionSpec::Part { part, value },
                    expect,
                });
            }
            None => (Location::read(node)?, None),
        };
        let action = match (location, node.get("bytes")) {
            (Location::Register(name), _) => {
                ActionSpec::Register { name, value: Formula::read(node.require("value")?)? }
            }
            (Location::Memory(at), Some(bytes)) => ActionSpec::Bytes { at, bytes: bytes.bytes()? },
            (Location::Memory(at), None) => {
                let primitive = primitive
                    .map_or_else(|| node.require("type")?.choice(&Primitive::NAMES), Ok)?;
                ActionSpec::Number {
                    at,
                    primitive,
                    value: number(node.require("value")?, primitive)?,
                }
            }
        };
        Ok(Self { place: node.place(), action, expect })
    }
}

/// The place of the field that `name` names, if the scenario says that it is one number.
fn declared_number(name: &Node, fields: &Fields) -> Result<Option<(Location, Primitive)>> {
    if fields.find(name.text()?).is_none() && name.text()?.contains(['[', '.']) {
        return Ok(None);
    }
    let field = &fields[fields.named_by(name)?];
    match (&field.source, field.number()) {
        (_, None) => Ok(None),
        (Source::Cpu(location), Some(number)) if !number.is_partial() => {
            Ok(Some((location.clone(), number.primitive)))
        }
        _ => Err(name.error(NOT_POKABLE)),
    }
}

/// A number written out must fit, and a float stands for its bits.
fn number(node: &Node, primitive: Primitive) -> Result<Formula> {
    let literal = match node.content {
        Content::Float(value) => Value::Float(value as f32),
        Content::Integer(value) if primitive.width() < 8 => value.into(),
        _ => return Formula::read(node),
    };
    match primitive.bits(literal) {
        Some(bits) => Ok(Formula::number(bits as i64, node)),
        None => Err(node.error(format_args!("{literal} does not fit {}", primitive.name()))),
    }
}

impl PokeSpec {
    pub(super) fn read(node: &Node, fields: &Fields, is_patch: bool) -> Result<Self> {
        node.expect_keys(&[WRITE_KEYS, TRIGGER_KEYS].concat())?;
        let write = WriteSpec::read(node, fields)?;
        let first = node.optional("tick", |tick| tick.integer(1..=u32::MAX.into()))?;
        let last = node.optional("last_tick", Node::count)?;
        let repeat = node.optional("repeat", Node::flag)?;
        let when = node.optional("when", Formula::read)?;
        let (trigger, repeats_by_default) = match node.get("on") {
            Some(on) if first.or(last).is_some() => {
                return Err(on.error(r#"with `on`, put the ticks in `when`: "tick >= 10""#));
            }
            Some(on) => (TriggerSpec::Arrival(Formula::read(on)?), true),
            None if first.or(last).is_some() || when.is_some() || repeat.is_some() => {
                let is_open = when.is_some() || repeat == Some(true);
                let last_tick = last.or(first.filter(|_| !is_open)).unwrap_or(u64::MAX);
                (TriggerSpec::Ticks(first.unwrap_or(1)..=last_tick), last.is_some())
            }
            None if is_patch => {
                node.require("bytes")?;
                (TriggerSpec::KeptPatch(Formula::read(node.require("at")?)?), true)
            }
            None => (TriggerSpec::PowerOn, false),
        };
        let is_sent = node.optional("send", Node::flag)?.unwrap_or(false);
        let is_of_a_number =
            matches!(write.action, ActionSpec::Number { .. } | ActionSpec::Part { .. });
        let sent_as = node
            .optional("field", Node::text)?
            .filter(|_| is_sent && is_of_a_number && matches!(trigger, TriggerSpec::Ticks(_)));
        if is_sent && sent_as.is_none() {
            return Err(node.error(
                "to be sent, a poke needs a `field`, a `value`, and `tick` or `when` with no `on`",
            ));
        }
        let sent_as =
            sent_as.map(|name| fields.find(name).map_or(name, |field| &fields[field].name).into());
        Ok(Self { write, trigger, when, repeat: repeat.unwrap_or(repeats_by_default), sent_as })
    }
}
