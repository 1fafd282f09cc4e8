//! Pokes and code patches, bound to a game.

use std::ops::RangeInclusive;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Emulator, RegionKind};
use sameframe_oracle::{Result, Tooling};
use sameframe_types::{Primitive, Value};

use crate::expression::{Context, Expr, Part, Scope};
use crate::spec::{ActionSpec, NOT_POKABLE, PokeSpec, TriggerSpec, WriteSpec};
use crate::{Place, Runner, Spot};

#[derive(Clone, Debug)]
enum Action {
    Number { at: Expr, primitive: Primitive, value: Expr },
    Bytes { at: Expr, bytes: Vec<u8> },
    Register { id: RegisterId, value: Expr },
}

/// One write to the machine.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub place: Place,
    action: Action,
    /// It waits until memory holds these bytes.
    expect: Option<Vec<u8>>,
}

impl Write {
    pub fn bind(spec: &WriteSpec, scope: &Scope) -> Result<Self> {
        let action = match &spec.action {
            ActionSpec::Number { at, primitive, value } => Action::Number {
                at: scope.address(at)?,
                primitive: *primitive,
                value: scope.value(value)?,
            },
            ActionSpec::Part { part, value } => {
                let Part { at, ty } = scope.part(part)?;
                let number = ty.as_number().filter(|number| !number.is_partial());
                let primitive = number.ok_or_else(|| spec.place.error(NOT_POKABLE))?.primitive;
                Action::Number { at, primitive, value: scope.value(value)? }
            }
            ActionSpec::Bytes { at, bytes } => {
                Action::Bytes { at: scope.address(at)?, bytes: bytes.clone() }
            }
            ActionSpec::Register { name, value } => {
                Action::Register { id: scope.register(name)?, value: scope.value(value)? }
            }
        };
        Ok(Self { place: spec.place.clone(), action, expect: spec.expect.clone() })
    }

    /// Returns false if it must wait: its object is missing, or the expected bytes are.
    pub fn apply(&self, runner: &mut impl Runner, tick: u64) -> Result<bool> {
        let written = self.try_to_write(runner, tick).transpose();
        Ok(written.map_err(|error| error.context(&self.place))?.is_some())
    }

    fn try_to_write(&self, runner: &mut impl Runner, tick: u64) -> Option<Result<()>> {
        let context = runner.context(tick);
        let is_expected =
            |&at: &u32| self.expect.as_ref().is_none_or(|old| context.emulator.holds(at, old));
        Some(match &self.action {
            Action::Bytes { at, bytes } => {
                runner.write_bytes(at.address(context).filter(is_expected)?, bytes)
            }
            Action::Number { at, primitive, value } => {
                let at = at.address(context).filter(is_expected)?;
                let big_endian = context.emulator.info().console.is_big_endian();
                let mut bytes = [0; 8];
                let bytes = &mut bytes[..primitive.width()];
                primitive.write(value.evaluate(context)? as u64, big_endian, bytes);
                runner.write_bytes(at, bytes)
            }
            Action::Register { id, value } => {
                let value = value.evaluate(context)? as u32;
                runner.as_oracle().and_then(|oracle| {
                    oracle.set_register_by_id(*id, oracle.convention().widen(value))
                })
            }
        })
    }

    /// The address and length of the memory that it would write now.
    pub fn span(&self, context: Context) -> Option<(u32, usize)> {
        match &self.action {
            Action::Number { at, primitive, .. } => Some((at.address(context)?, primitive.width())),
            Action::Bytes { at, bytes } => Some((at.address(context)?, bytes.len())),
            Action::Register { .. } => None,
        }
    }

    /// Whether memory holds its bytes already.
    fn is_in_place(&self, context: Context) -> bool {
        let Action::Bytes { at, bytes } = &self.action else { return false };
        at.address(context).is_some_and(|at| context.emulator.holds(at, bytes))
    }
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
    sent_as: Option<String>,
}

impl Poke {
    pub fn bind(spec: &PokeSpec, scope: &Scope) -> Result<Self> {
        Ok(Self {
            write: Write::bind(&spec.write, scope)?,
            trigger: match &spec.trigger {
                TriggerSpec::PowerOn => Trigger::PowerOn,
                TriggerSpec::Ticks(ticks) => Trigger::Ticks(ticks.clone()),
                TriggerSpec::Arrival(at) => Trigger::Arrival(Spot::bind(at, scope)?),
                TriggerSpec::KeptPatch(at) => Trigger::KeptPatch(Spot::bind(at, scope)?),
            },
            when: scope.optional_value(&spec.when)?,
            repeat: spec.repeat,
            sent_as: spec.sent_as.clone(),
        })
    }

    /// The code that sets it off, if any does.
    pub fn spot(&self) -> Option<&Spot> {
        match &self.trigger {
            Trigger::Arrival(spot) | Trigger::KeptPatch(spot) => Some(spot),
            Trigger::PowerOn | Trigger::Ticks(_) => None,
        }
    }

    /// The ticks before which it is made, if it goes by ticks.
    pub fn ticks(&self) -> Option<&RangeInclusive<u64>> {
        if let Trigger::Ticks(ticks) = &self.trigger { Some(ticks) } else { None }
    }

    /// Whether it will never be made again, having been made `hits` times.
    pub fn is_spent(&self, hits: u64) -> bool {
        hits > 0 && !self.repeat
    }

    /// Makes the write if its condition allows, and counts it in `hits`.
    pub fn fire(&self, runner: &mut impl Runner, tick: u64, hits: &mut u64) -> Result<()> {
        let context = runner.context(tick);
        let is_kept = *hits > 0
            && matches!(self.trigger, Trigger::KeptPatch(_))
            && self.write.is_in_place(context);
        if !self.is_spent(*hits)
            && !is_kept
            && self.when.as_ref().is_none_or(|when| when.holds(context))
        {
            *hits += u64::from(self.write.apply(runner, tick)?);
        }
        Ok(())
    }

    /// Once it has been made: what the port is to be sent, if anything.
    pub fn to_send(&self, context: Context) -> Option<(String, Value)> {
        let (name, Action::Number { at, primitive, .. }) =
            (self.sent_as.clone()?, &self.write.action)
        else {
            return None;
        };
        Some((name, primitive.value(context.read(at.address(context)?, *primitive)?)))
    }

    /// ROM never changes, so a patch that does not fit it at power-on never will.
    pub fn check_fits_rom(&self, emulator: &dyn Emulator) -> Result<()> {
        let (Trigger::KeptPatch(spot), Some(expected)) = (&self.trigger, &self.write.expect) else {
            return Ok(());
        };
        let at = emulator.canonical(spot.address);
        let in_rom = emulator.regions().iter().any(|r| r.kind == RegionKind::Rom && r.contains(at));
        let mut found = vec![0; expected.len()];
        if in_rom && emulator.peek(at, &mut found).is_ok() && found != *expected {
            let found: String = found.iter().map(|byte| format!("{byte:02X}")).collect();
            return Err(self.write.place.error(format_args!(
                "{at:#x} holds {found}, not the bytes expected; is this the right version of the game?"
            )));
        }
        Ok(())
    }
}
