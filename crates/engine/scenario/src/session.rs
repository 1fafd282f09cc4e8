//! An original, running by a scenario a tick at a time.

mod launch;
mod parts;

use std::ops::Range;
use std::sync::Arc;

use sameframe_formats::Content;
use sameframe_machine::{Address, Moment, Pads};
use sameframe_oracle::{Error, Observer, Oracle, Outcome, Result, Snapshot, Tooling};
use sameframe_types::{Event, Value};

pub use self::parts::Cell;
use crate::expression::{Context, Scope};
use crate::schema::Schema;
use crate::script::Script;
use crate::stub::{Logged, Stub};
use crate::tick_ends::TickEnds;
use crate::{InputSource, Original, Runner, Scenario, Types};

/// How far [`Session::advance`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advance {
    TickEnded,
    /// An observer stopped it, or its cycles ran out, in the middle of a tick.
    Paused,
    /// The scenario's `stop` condition held at the end of this tick, which does not count.
    Stopped,
    /// The program ended with this status before the tick did.
    Exited(i32),
}

/// A [`Session`] at one moment, with all of its past. Checkpoints may branch: going back to one
/// spoils none of the others.
#[derive(Clone)]
pub struct Checkpoint {
    oracle: Snapshot,
    script: Script,
    input: InputSource,
    tick_ends: TickEnds,
}

/// In our own oracle unless `R` says otherwise.
pub struct Session<R: Runner = Oracle> {
    scenario: Scenario,
    original: Arc<Original>,
    pub(crate) runner: R,
    pub(crate) script: Script,
    input: InputSource,
    pub(crate) tick_ends: TickEnds,
    pub(crate) warnings: Vec<String>,
}

impl<R: Runner> Session<R> {
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub fn original(&self) -> &Original {
        &self.original
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.script.plan.schema
    }

    pub fn has_disc(&self) -> bool {
        matches!(self.original.game.content, Content::Disc(_))
            || self.scenario.spec().console.options.disc.is_some()
    }

    /// The names that the scenario's expressions can use.
    pub fn scope(&self) -> &Scope {
        &self.script.plan.scope
    }

    /// The scenario's types, laid out for this console.
    pub fn types(&self) -> Types<'_> {
        let max_alignment = self.original.console().description().max_alignment;
        Types::new(self.scenario.spec(), self.scope(), max_alignment)
    }

    pub fn runner_mut(&mut self) -> &mut R {
        &mut self.runner
    }

    pub fn input(&self) -> &InputSource {
        &self.input
    }

    pub fn context(&self) -> Context<'_> {
        self.runner.context(self.script.tick)
    }

    /// An address as `name` or `name+0x10`.
    pub fn name_of(&self, at: Address) -> Option<String> {
        self.original.name(self.context().emulator, at)
    }

    /// The value of an expression now, as an address.
    pub fn address(&self, expression: &str) -> Result<Address> {
        let expr = self.scope().parse(expression)?;
        (expr.address(self.context()).or(expr.fixed().map(|at| at as Address)))
            .ok_or_else(|| Error::bad_input(format!("`{expression}` has no value now")))
    }

    /// Why the scenario, or else the named function, is not to be run on this game.
    pub fn skip_reason(&self, function: Option<&str>) -> Option<String> {
        let mut skips = self.scenario.spec().skips.iter().zip(&self.script.plan.skips);
        let (skip, _) = skips.find(|(skip, when)| {
            let applies = match function {
                Some(function) => skip.functions.iter().any(|name| name == function),
                None => skip.functions.is_empty(),
            };
            applies && when.holds(self.context())
        })?;
        Some(skip.reason.clone())
    }

    /// The ticks that have ended.
    pub fn ticks(&self) -> u64 {
        self.tick_ends.ticks()
    }

    /// False while a tick is under way, or was cut off by an error.
    pub fn is_between_ticks(&self) -> bool {
        self.script.tick == self.ticks()
    }

    /// The moments that a tick covers.
    pub fn tick_span(&self, tick: u64) -> Option<Range<Moment>> {
        self.tick_ends.span(tick)
    }

    /// How long the scenario says to run; failing that, the length of its pad script.
    pub fn planned_ticks(&self) -> Option<u64> {
        self.scenario.planned_ticks(&self.input)
    }

    /// The fields that are one number, as the last tick ended. The others are absent here.
    pub fn row(&self) -> &[Value] {
        &self.script.row
    }

    /// The last tick's events.
    pub fn events(&self) -> &[Event] {
        &self.script.finished.events
    }

    /// The pokes before the last tick that are to be sent to the port: each part, and its new value.
    pub fn sent_pokes(&self) -> &[(String, Value)] {
        &self.script.sent
    }

    /// What was held as the last tick ended.
    pub fn held_pads(&self) -> Pads {
        self.script.held
    }

    /// Says what the player holds on the next tick. The scenario's latency applies.
    pub fn press(&mut self, pads: Pads) {
        self.input.play(self.ticks() + 1, pads);
    }

    /// Runs one tick on the scenario's own input.
    pub fn tick(&mut self) -> Result<Advance> {
        self.advance(None, &mut (), None)
    }

    /// Plays until this many ticks have ended, or the run has.
    pub fn play(&mut self, ticks: u64) -> Result<()> {
        while self.ticks() < ticks && self.tick()? == Advance::TickEnded {}
        Ok(())
    }

    /// Runs to the end of a tick, or until `observer` stops it or `cycles` have passed. A tick that
    /// begins here holds just `pads`, or else the scenario's.
    pub fn advance(
        &mut self,
        pads: Option<&Pads>,
        observer: &mut dyn Observer,
        cycles: Option<u64>,
    ) -> Result<Advance> {
        if self.script.tick == self.ticks() {
            self.begin_tick(pads)?;
        }
        let outcome =
            self.script.continue_tick(&mut self.runner, observer, cycles.unwrap_or(u64::MAX));
        if let Outcome::Exited(status) = outcome.map_err(|error| self.explained(error))? {
            self.script.sample(&self.runner);
            return Ok(Advance::Exited(status));
        }
        if self.script.is_mid_tick() {
            return Ok(Advance::Paused);
        }
        self.tick_ends.push(self.runner.now());
        let stops = self.script.plan.stop.as_ref().is_some_and(|stop| stop.holds(self.context()));
        Ok(if stops { Advance::Stopped } else { Advance::TickEnded })
    }

    fn begin_tick(&mut self, pads: Option<&Pads>) -> Result<()> {
        let scripted =
            || (!self.input.is_movie()).then(|| self.input.for_original(self.ticks() + 1));
        if let Some(pads) = pads.copied().or_else(scripted) {
            self.script.movie = None;
            self.script.held = pads;
            self.runner.set_pads(&pads);
        }
        self.script.begin_tick(&mut self.runner)
    }

    /// With where a fault happened, if that can be known.
    fn explained(&mut self, error: Error) -> Error {
        match R::debuggable(self) {
            Some(session) => session.explain_fault(error),
            None => error,
        }
    }
}

impl Session {
    pub fn oracle(&self) -> &Oracle {
        &self.runner
    }

    pub fn oracle_mut(&mut self) -> &mut Oracle {
        &mut self.runner
    }

    pub fn into_oracle(self) -> Oracle {
        self.runner
    }

    /// The scenario's `[stubs]`.
    pub fn stubs(&self) -> &[Stub] {
        &self.script.plan.stubs
    }

    /// The function that each tick is a call of, if it is.
    pub fn tick_function(&self) -> Option<sameframe_machine::Address> {
        let crate::plan::TickRule::Call(call) = &self.script.plan.tick else { return None };
        Some(call.function)
    }

    /// How often each stub has been called.
    pub fn stub_calls(&self) -> &[u64] {
        &self.script.hits.stubs
    }

    /// The scenario's `[events]`.
    pub fn logged_events(&self) -> &[Logged] {
        &self.script.plan.events
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint {
            oracle: self.runner.snapshot(),
            script: self.script.clone(),
            input: self.input.clone(),
            tick_ends: self.tick_ends.clone(),
        }
    }

    /// Goes to any checkpoint of this session or of its forks, earlier or later.
    pub fn restore(&mut self, to: &Checkpoint) -> Result<()> {
        self.runner.restore(&to.oracle)?;
        self.script.clone_from(&to.script);
        self.input.clone_from(&to.input);
        self.tick_ends.clone_from(&to.tick_ends);
        Ok(())
    }

    /// A second session at the same moment, with the same past.
    pub fn fork(&mut self) -> Self {
        Self {
            scenario: self.scenario.clone(),
            original: self.original.clone(),
            runner: self.runner.fork(),
            script: self.script.clone(),
            input: self.input.clone(),
            tick_ends: self.tick_ends.clone(),
            warnings: Vec::new(),
        }
    }
}
