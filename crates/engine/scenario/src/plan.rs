//! Everything that a scenario does to a running game, with its names looked up.

use std::sync::Arc;

use sameframe_machine::{Address, Emulator};
use sameframe_oracle::{Call, Oracle, Result, Tooling};

use crate::device_event::LoggedDevice;
use crate::expression::{Context, Expr, Formula, Scope};
use crate::field::{Storage, bind_fields};
use crate::poke::Poke;
use crate::schema::Schema;
use crate::spec::{CallSpec, Passed, SkipSpec, TickSpec, TimingSpec};
use crate::start::StartStep;
use crate::stub::{Logged, Stub};
use crate::{Original, Scenario};

/// A fixed address in code, perhaps of an overlay.
#[derive(Clone, Debug)]
pub struct Spot {
    /// Canonical.
    pub address: Address,
    /// It has a value while the overlay is resident.
    residence: Expr,
}

impl Spot {
    pub fn bind(at: &Formula, scope: &Scope) -> Result<Self> {
        let address = scope.canonical(scope.constant(at)? as Address);
        Ok(Self { address, residence: scope.address(at)? })
    }

    #[inline]
    pub fn is_resident(&self, context: Context) -> bool {
        self.residence.evaluate(context).is_some()
    }

    #[inline]
    pub fn is_reached(&self, at: Address, context: Context) -> bool {
        at == self.address && self.is_resident(context)
    }
}

/// An arrival at a spot while a condition holds.
#[derive(Clone, Debug)]
pub(crate) struct Arrival {
    pub spot: Spot,
    pub when: Option<Expr>,
}

impl Arrival {
    #[inline]
    pub fn happens(&self, at: Address, context: Context) -> bool {
        self.spot.is_reached(at, context)
            && self.when.as_ref().is_none_or(|when| when.holds(context))
    }
}

/// A call that a scenario makes, whose changes to memory stay.
#[derive(Clone, Debug)]
pub(crate) struct ScriptedCall {
    pub function: Address,
    args: Vec<Passed<Expr>>,
    budget: Option<u64>,
}

impl ScriptedCall {
    const BUDGET_SECONDS: u64 = 10;

    pub fn bind(spec: &CallSpec, scope: &Scope) -> Result<Self> {
        let args = bind_all(&spec.args, scope, |arg, scope| {
            Ok(match arg {
                Passed::Number(formula) => Passed::Number(scope.value(formula)?),
                Passed::Float(value) => Passed::Float(*value),
                Passed::Bytes(bytes) => Passed::Bytes(bytes.clone()),
            })
        })?;
        Ok(Self { function: scope.constant(&spec.function)? as Address, args, budget: spec.budget })
    }

    pub fn budget(&self, oracle: &Oracle) -> u64 {
        (self.budget.or(oracle.budget()))
            .unwrap_or_else(|| Self::BUDGET_SECONDS * oracle.machine().info().cycles_per_second)
    }

    pub fn call(&self, oracle: &Oracle, tick: u64) -> Call {
        let call = Call::new(self.function).budget(self.budget(oracle));
        self.args.iter().fold(call, |call, arg| match arg {
            // An argument that has no value went through a null pointer, so it is passed as one.
            Passed::Number(arg) => {
                call.integer(arg.address(Context::new(oracle, tick)).unwrap_or(0))
            }
            Passed::Float(value) => call.float(*value),
            Passed::Bytes(bytes) => call.bytes(bytes.clone()),
        })
    }
}

/// What ends a tick.
#[derive(Clone, Debug)]
pub(crate) enum TickRule {
    VSyncs(u64),
    Arrival(Arrival),
    Call(ScriptedCall),
    /// With where it yields.
    Thread(ScriptedCall, Vec<Spot>),
    Poll,
}

impl TickRule {
    fn bind(spec: &TickSpec, scope: &Scope) -> Result<Self> {
        Ok(match spec {
            TickSpec::VSyncs(count) => Self::VSyncs(*count),
            TickSpec::Arrival { at, when } => Self::Arrival(Arrival {
                spot: Spot::bind(at, scope)?,
                when: scope.optional_value(when)?,
            }),
            TickSpec::Poll(name) => match Spot::bind(name, scope) {
                Ok(spot) => Self::Arrival(Arrival { spot, when: None }),
                Err(_) if scope.original().is_some_and(has_own_pads) => Self::Poll,
                Err(_) => return Err(name.place.error("this console's pads are not modelled")),
            },
            TickSpec::Call(call) => Self::Call(ScriptedCall::bind(call, scope)?),
            TickSpec::Thread(call, yields) => {
                Self::Thread(ScriptedCall::bind(call, scope)?, bind_all(yields, scope, Spot::bind)?)
            }
        })
    }
}

fn has_own_pads(original: &Original) -> bool {
    original.console().description().has_video
}

pub(crate) struct Plan {
    pub scope: Scope,
    pub schema: Arc<Schema>,
    /// Where each field is.
    pub storages: Vec<Storage>,
    pub tick: TickRule,
    /// The VSyncs to wait for the end of one tick.
    pub tick_timeout: u64,
    pub timing: TimingSpec,
    pub pokes: Vec<Poke>,
    pub events: Vec<Logged>,
    pub device_events: Vec<LoggedDevice>,
    pub stubs: Vec<Stub>,
    pub heap: Option<std::ops::Range<Address>>,
    pub start: Vec<StartStep>,
    pub stop: Option<Expr>,
    /// The condition of each of the scenario's skips.
    pub skips: Vec<Expr>,
}

impl Plan {
    pub fn bind(
        scenario: &Scenario,
        original: Arc<Original>,
        emulator: &dyn Emulator,
    ) -> Result<Self> {
        let spec = scenario.spec();
        // Ten emulated minutes. A machine with no video never idles, so there it is ten seconds.
        let timeout = if original.console().description().has_video { 36_000 } else { 600 };
        let mut scope = Scope::new(Some(original), &scenario.parameters());
        for (name, object) in &spec.objects {
            scope.add_object(name, object)?;
        }
        let (schema, storages) = bind_fields(scenario, &mut scope, emulator)?;
        Ok(Self {
            tick: TickRule::bind(&spec.tick, &scope)?,
            tick_timeout: spec.tick_within.unwrap_or(timeout),
            timing: spec.console.timing.clone(),
            pokes: bind_all(&spec.pokes, &scope, Poke::bind)?,
            events: bind_all(&spec.events, &scope, Logged::bind)?,
            device_events: bind_all(&spec.device_events, &scope, LoggedDevice::bind)?,
            stubs: bind_all(&spec.stubs, &scope, Stub::bind)?,
            heap: spec.heap.as_ref().map(|ends| heap(ends, &scope)).transpose()?,
            start: bind_all(&spec.start, &scope, |step, scope| {
                StartStep::bind(step, scope, timeout)
            })?,
            stop: scope.optional_value(&spec.stop)?,
            skips: bind_all(&spec.skips, &scope, |skip: &SkipSpec, scope| scope.value(&skip.when))?,
            schema: Arc::new(schema),
            storages,
            scope,
        })
    }
}

fn heap([start, end]: &[Formula; 2], scope: &Scope) -> Result<std::ops::Range<Address>> {
    let heap = scope.constant(start)? as Address..scope.constant(end)? as Address;
    if heap.is_empty() {
        return Err(end.place.error("`heap` must end after it starts"));
    }
    Ok(heap)
}

pub(crate) fn bind_all<S, T>(
    specs: &[S],
    scope: &Scope,
    bind: impl Fn(&S, &Scope) -> Result<T>,
) -> Result<Vec<T>> {
    specs.iter().map(|spec| bind(spec, scope)).collect()
}
