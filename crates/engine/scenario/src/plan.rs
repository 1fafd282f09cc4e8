//! Everything that a scenario does to a running game, with its names resolved.

use std::sync::Arc;

use sameframe_machine::{Address, Console};
use sameframe_oracle::{Call, Oracle, Result, Tooling};

use crate::document::{Content, Node};
use crate::expression::{Context, Expr, Scope};
use crate::field::{Field, Home};
use crate::poke::Poke;
use crate::start::StartStep;
use crate::stub::{Logged, Stub};
use crate::{Original, Scenario};

/// The VSyncs to wait for something: ten emulated minutes, or on the slower PS2 ten seconds.
pub(crate) fn default_patience(scope: &Scope) -> u64 {
    if scope.original().is_some_and(|original| original.console() == Console::PlayStation2) {
        600
    } else {
        36_000
    }
}

/// A fixed address in code, perhaps of an overlay.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    /// Canonical.
    pub address: Address,
    residence: Expr,
}

impl Spot {
    pub fn read(node: &Node, scope: &Scope) -> Result<Self> {
        let (address, residence) = scope.fixed_address(node)?;
        Ok(Self { address: scope.canonical(address), residence })
    }

    #[inline]
    pub fn is_reached(&self, at: Address, context: Context) -> bool {
        at == self.address && self.residence.evaluate(context).is_some()
    }
}

/// A call that a scenario makes, whose changes to memory stay.
#[derive(Clone, Debug)]
pub(crate) struct ScriptedCall {
    function: Address,
    args: Vec<Expr>,
}

impl ScriptedCall {
    /// Reads the keys `call` and `args`.
    pub fn read(node: &Node, scope: &Scope) -> Result<Self> {
        let args = node.list("args").iter().map(|arg| scope.value(arg)).collect::<Result<_>>()?;
        Ok(Self { function: scope.fixed_address(node.require("call")?)?.0, args })
    }

    pub fn call(&self, context: Context) -> Call {
        // A null pointer is what has no value.
        let args: Vec<_> = self.args.iter().map(|arg| arg.address(context).unwrap_or(0)).collect();
        Call::new(self.function)
            .arguments(&args)
            .budget(10 * context.oracle.machine().info().cycles_per_second)
    }
}

/// What ends a tick.
#[derive(Clone, Debug)]
pub(crate) enum TickRule {
    VSyncs(u64),
    Arrival { spot: Spot, when: Option<Expr> },
    Call(ScriptedCall),
}

impl TickRule {
    fn read(node: &Node, scope: &Scope) -> Result<Self> {
        match node.content {
            Content::Integer(_) => node.integer(1..=600).map(Self::VSyncs).map_err(|_| {
                node.error("as a number, `tick` is the VSyncs in a tick, from 1 to 600; put an address in quotes")
            }),
            Content::Table(_) if node.get("call").is_some() => {
                ScriptedCall::read(node.expect_keys(&["call", "args"])?, scope).map(Self::Call)
            }
            Content::Table(_) => Ok(Self::Arrival {
                spot: Spot::read(node.expect_keys(&["at", "when", "call"])?.require("at")?, scope)?,
                when: node.optional("when", |when| scope.value(when))?,
            }),
            _ => Ok(Self::Arrival { spot: Spot::read(node, scope)?, when: None }),
        }
    }
}

/// A reason not to run a scenario, or some of its functions, on one version of a game.
#[derive(Clone, Debug)]
pub(crate) struct Skip {
    pub when: Expr,
    pub reason: String,
    pub functions: Vec<String>,
}

pub(crate) struct Plan {
    pub scope: Scope,
    pub fields: Vec<Field>,
    pub tick: TickRule,
    /// The VSyncs to wait for the end of one tick.
    pub patience: u64,
    pub pokes: Vec<Poke>,
    pub events: Vec<Logged>,
    pub stubs: Vec<Stub>,
    pub start: Vec<StartStep>,
    pub stop: Option<Expr>,
    pub skips: Vec<Skip>,
}

impl Plan {
    /// With no original, this only checks the scenario's form.
    pub fn bind(scenario: &Scenario, original: Option<Arc<Original>>) -> Result<Self> {
        let root = scenario.document();
        let mut scope = Scope::new(original, scenario.parameters());
        root.table("objects")?.iter().try_for_each(|object| scope.add_object(object))?;
        let fields = root
            .table("fields")?
            .iter()
            .map(|node| Field::bind(node, &scope))
            .collect::<Result<Vec<_>>>()?;
        fields.iter().for_each(|field| scope.add_field(&field.format.name, field.expression()));

        let mut pokes = Vec::new();
        for (key, is_patch) in [("patch", true), ("poke", false)] {
            for node in root.list(key) {
                pokes.push(Poke::read(node, root, &scope, is_patch)?);
            }
        }
        let skip = |node: &Node| {
            node.expect_keys(&["when", "reason", "functions"])?;
            Ok(Skip {
                when: scope.value(node.require("when")?)?,
                reason: node.require("reason")?.text()?.into(),
                functions: node
                    .list("functions")
                    .iter()
                    .map(|name| name.text().map(String::from))
                    .collect::<Result<_>>()?,
            })
        };
        Ok(Self {
            tick: root
                .optional("tick", |tick| TickRule::read(tick, &scope))?
                .unwrap_or(TickRule::VSyncs(1)),
            patience: root
                .optional("tick_within", Node::count)?
                .unwrap_or(default_patience(&scope)),
            events: root
                .table("events")?
                .iter()
                .map(|node| Logged::read_event(node, &scope))
                .collect::<Result<_>>()?,
            stubs: root
                .table("stubs")?
                .iter()
                .map(|node| Stub::read(node, &scope))
                .collect::<Result<_>>()?,
            start: root
                .list("start")
                .iter()
                .map(|node| StartStep::read(node, root, &scope))
                .collect::<Result<_>>()?,
            stop: root.optional("stop", |stop| scope.value(stop))?,
            skips: root.list("skip").iter().map(skip).collect::<Result<_>>()?,
            pokes,
            fields,
            scope,
        })
    }

    pub fn ticks_every_vsync(&self) -> bool {
        matches!(self.tick, TickRule::VSyncs(1))
    }

    /// A fixed address with no memory is a mistake, and not a field that is absent for now.
    pub fn check_fields(&self, oracle: &Oracle, scenario: &Scenario) -> Result<()> {
        let regions = oracle.machine().regions();
        for (field, node) in self.fields.iter().zip(scenario.document().table("fields")?) {
            if let Home::Memory(at) = &field.home
                && let Some(at) = at.fixed().map(|at| at as Address)
                && !regions.iter().any(|region| region.contains(oracle.machine().canonical(at)))
            {
                let known: Vec<_> =
                    regions.iter().map(|r| format!("{} at {:#x}", r.name, r.start)).collect();
                return Err(node.error(format_args!(
                    "`{}` is at {at:#x}, where there is no memory; there is {}",
                    node.key,
                    known.join(", ")
                )));
            }
        }
        Ok(())
    }
}
