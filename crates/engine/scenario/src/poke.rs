//! Pokes and code patches: what they write, and when.

use std::ops::RangeInclusive;

use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Convention, Error, Oracle, Result, Tooling};

use crate::document::{Content, Node};
use crate::expression::{Context, Expr, Scope};
use crate::plan::Spot;
use crate::{Type, Value};

const WRITE_KEYS: [&str; 7] = ["at", "field", "register", "type", "value", "bytes", "expect"];
const TRIGGER_KEYS: [&str; 5] = ["tick", "last_tick", "when", "on", "repeat"];

#[derive(Clone, Debug)]
enum Action {
    Number { at: Expr, kind: Type, value: Expr },
    Bytes { at: Expr, bytes: Vec<u8> },
    Register { id: RegisterId, value: Expr },
}

/// One write to the machine.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    /// Where the scenario says it, for messages.
    pub place: String,
    action: Action,
    /// It waits until memory holds these bytes.
    expect: Option<Vec<u8>>,
}

impl Write {
    /// A write that has no trigger of its own.
    pub fn read_plain(node: &Node, root: &Node, scope: &Scope) -> Result<Self> {
        Self::read(node.expect_keys(&WRITE_KEYS)?, root, scope)
    }

    fn read(node: &Node, root: &Node, scope: &Scope) -> Result<Self> {
        let located = match node.get("field") {
            Some(name) => {
                let fields = root.table("fields")?;
                let formats =
                    fields.iter().map(crate::FieldFormat::read).collect::<Result<Vec<_>>>()?;
                let field = &fields[crate::accept::field_index(name, &formats)?];
                if field.get("mask").or(field.get("shift")).is_some() {
                    return Err(name.error(
                        "a field with a mask or shift cannot be poked; use `at` and `type`",
                    ));
                }
                field
            }
            None => node,
        };
        let action = if let Some(register) = located.get("register") {
            Action::Register {
                id: scope.register(register)?,
                value: scope.value(node.require("value")?)?,
            }
        } else if let Some(bytes) = node.get("bytes") {
            Action::Bytes { at: scope.address(located.require("at")?)?, bytes: bytes.bytes()? }
        } else {
            let (at, kind) =
                (scope.address(located.require("at")?)?, Type::read(located.require("type")?)?);
            Action::Number { at, kind, value: number(node.require("value")?, kind, scope)? }
        };
        Ok(Self { place: node.place(), action, expect: node.optional("expect", Node::bytes)? })
    }

    /// Returns false if it must wait: its object is missing, or the expected bytes are.
    pub fn apply(&self, oracle: &mut Oracle, tick: u64) -> Result<bool> {
        let context = Context::new(oracle, tick);
        let target = |at: &Expr| {
            at.address(context)
                .filter(|&at| self.expect.as_ref().is_none_or(|old| context.oracle.holds(at, old)))
        };
        let written = match &self.action {
            Action::Bytes { at, bytes } => target(at).map(|at| oracle.write_bytes(at, bytes)),
            Action::Number { at, kind, value } => (target(at).zip(value.evaluate(context)))
                .map(|(at, value)| oracle.write_unsigned(at, kind.width(), value as u64)),
            Action::Register { id, value } => value.evaluate(context).map(|value| {
                oracle.set_register_by_id(*id, Convention(oracle.console()).widen(value as u32))
            }),
        };
        Ok(written.transpose().map_err(|error| error.context(&self.place))?.is_some())
    }

    /// Whether memory holds its bytes already.
    fn is_in_place(&self, oracle: &Oracle) -> bool {
        matches!(&self.action, Action::Bytes { at, bytes }
            if at.address(Context::new(oracle, 0)).is_some_and(|at| oracle.holds(at, bytes)))
    }
}

fn number(node: &Node, kind: Type, scope: &Scope) -> Result<Expr> {
    let literal = match node.content {
        Content::Float(value) => Value::Float(value as f32),
        Content::Integer(value) if kind.width() < 8 => value.into(),
        _ => return scope.value(node),
    };
    let bits = kind
        .bits(literal)
        .ok_or_else(|| node.error(format_args!("{literal} does not fit {}", kind.name())))?;
    Ok(Expr::Constant(bits as i64))
}

#[derive(Clone, Debug)]
pub(crate) enum Trigger {
    PowerOn,
    /// Before each of these ticks.
    Ticks(RangeInclusive<u64>),
    /// Before the instruction there.
    Arrival(Spot),
    /// At power-on, and again whenever the code is about to run and has been loaded over.
    KeptPatch(Spot),
}

#[derive(Clone, Debug)]
pub(crate) struct Poke {
    pub write: Write,
    pub trigger: Trigger,
    when: Option<Expr>,
    repeat: bool,
}

impl Poke {
    pub fn read(node: &Node, root: &Node, scope: &Scope, is_patch: bool) -> Result<Self> {
        node.expect_keys(&[WRITE_KEYS.as_slice(), &TRIGGER_KEYS].concat())?;
        let write = Write::read(node, root, scope)?;
        let first = node.optional("tick", |tick| tick.integer(1..=u32::MAX.into()))?;
        let last = node.optional("last_tick", Node::count)?;
        let repeat = node.optional("repeat", Node::flag)?;
        let when = node.optional("when", |when| scope.value(when))?;
        let (trigger, repeats_by_default) = match node.get("on") {
            Some(on) if first.or(last).is_some() => {
                return Err(on.error("with `on`, put the ticks in `when`: \"tick >= 10\""));
            }
            Some(on) => (Trigger::Arrival(Spot::read(on, scope)?), true),
            None if first.or(last).is_some() || when.is_some() || repeat.is_some() => {
                let is_open = when.is_some() || repeat == Some(true);
                let last_tick = last.or(first.filter(|_| !is_open)).unwrap_or(u64::MAX);
                (Trigger::Ticks(first.unwrap_or(1)..=last_tick), last.is_some())
            }
            None if is_patch => {
                node.require("bytes")?;
                (Trigger::KeptPatch(Spot::read(node.require("at")?, scope)?), true)
            }
            None => (Trigger::PowerOn, false),
        };
        Ok(Self { write, trigger, when, repeat: repeat.unwrap_or(repeats_by_default) })
    }

    /// Makes the write if its condition allows, and counts it in `hits`.
    pub fn fire(&self, oracle: &mut Oracle, tick: u64, hits: &mut u64) -> Result<()> {
        let is_done = *hits > 0
            && (!self.repeat
                || matches!(self.trigger, Trigger::KeptPatch(_)) && self.write.is_in_place(oracle));
        if !is_done && self.when.as_ref().is_none_or(|when| when.holds(Context::new(oracle, tick)))
        {
            *hits += u64::from(self.write.apply(oracle, tick)?);
        }
        Ok(())
    }

    /// ROM never changes, so a patch that does not fit it at power-on never will.
    pub fn check_fits_rom(&self, oracle: &Oracle) -> Result<()> {
        let (Trigger::KeptPatch(spot), Some(expected)) = (&self.trigger, &self.write.expect) else {
            return Ok(());
        };
        let machine = oracle.machine();
        let at = machine.canonical(spot.address);
        let in_rom = machine
            .regions()
            .iter()
            .any(|r| r.kind == sameframe_machine::RegionKind::Rom && r.contains(at));
        let mut found = vec![0; expected.len()];
        if in_rom && oracle.read_bytes(at, &mut found).is_ok() && found != *expected {
            let found: String = found.iter().map(|byte| format!("{byte:02X}")).collect();
            let cause = format!(
                "{at:#x} holds {found}, not the bytes expected; is this the right version of the game?"
            );
            return Err(Error::bad_input(cause).context(&self.write.place));
        }
        Ok(())
    }
}
