//! An original, running by a scenario a tick at a time.

use std::ops::Range;
use std::sync::Arc;

use sameframe_formats::{Game, PadScript};
use sameframe_machine::{Address, Machine, Moment, Pads};
use sameframe_oracle::{
    Call, Error, ErrorKind, Observer, Oracle, Outcome, Result, Snapshot, Tooling,
};

use crate::cache::StartCache;
use crate::expression::{Context, Scope};
use crate::plan::Plan;
use crate::script::Script;
use crate::{Event, Original, Scenario, Value, console};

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

/// A [`Session`] at one moment, for rewinding.
#[derive(Clone)]
pub struct Checkpoint {
    oracle: Snapshot,
    script: Script,
    ticks: usize,
}

pub struct Session {
    scenario: Scenario,
    original: Arc<Original>,
    pub(crate) oracle: Oracle,
    pub(crate) script: Script,
    input: PadScript,
    /// When the start ended, and then each tick.
    pub(crate) tick_ends: Vec<Moment>,
    warnings: Vec<String>,
    is_outside: bool,
}

impl Session {
    /// Loads the game and its symbols, and makes the pokes of power-on. The start is not played.
    pub fn power_on(scenario: &Scenario) -> Result<Self> {
        let game = Original::open_game(scenario, |path| Game::open(path))?;
        let input = scenario.input()?;
        let (machine, setup) = console::set_up(scenario, &game, &input)?;
        Self::new(scenario, game, input, machine, setup)
    }

    fn new(
        scenario: &Scenario,
        game: Arc<Game>,
        input: PadScript,
        mut machine: Box<dyn Machine>,
        setup: u64,
    ) -> Result<Self> {
        let original = Arc::new(Original::new(scenario, game.clone(), machine.fork())?);
        let mut oracle = Oracle::new(machine, game);
        console::load_memory(scenario, &mut oracle)?;
        let plan = Plan::bind(scenario, Some(original.clone()))?;
        plan.check_fields(&oracle, scenario)?;
        let mut warnings = input.warnings_for(&original.game);
        warnings.extend_from_slice(original.symbols.warnings());
        let movie = input.movie().is_some().then(|| Arc::new(input.clone()));
        let mut script = Script::new(Arc::new(plan), movie, setup);
        script.power_on(&mut oracle)?;
        script.sample(&oracle);
        let tick_ends = vec![oracle.cycles()];
        Ok(Self {
            scenario: scenario.clone(),
            original,
            oracle,
            script,
            input,
            tick_ends,
            warnings,
            is_outside: false,
        })
    }

    /// Loads the game, and brings it to where the first tick begins.
    pub fn start(scenario: &Scenario) -> Result<Self> {
        Self::power_on(scenario)?.started()
    }

    /// As [`Session::start`], in another emulator, which `build` sets up for the game. That may be
    /// for any console.
    pub fn start_outside(
        scenario: &Scenario,
        build: impl FnOnce(&Game) -> Result<Box<dyn Machine>>,
    ) -> Result<Self> {
        let game = Original::open_game(scenario, |path| Game::open_any(path))?;
        let machine = build(&game)?;
        let mut session = Self::new(scenario, game, scenario.input()?, machine, 0)?;
        session.is_outside = true;
        let setup = scenario.document().table("console")?.iter().filter(|key| key.key != "load");
        let unused = setup.map(|key| {
            format!("{}: `{}` is not passed on to a core; use --core-option", key.place(), key.key)
        });
        session.warnings.extend(unused);
        session.started()
    }

    /// Whether it runs in another emulator, which keeps no past and cannot be asked why.
    pub fn is_outside(&self) -> bool {
        self.is_outside
    }

    fn started(mut self) -> Result<Self> {
        self.play_start()?;
        match self.skip_reason(None) {
            Some(reason) => Err(Error::new(ErrorKind::Skipped, reason)),
            None => Ok(self),
        }
    }

    fn play_start(&mut self) -> Result<()> {
        let plan = self.script.plan.clone();
        for constructor in console::constructors(&self.scenario)? {
            let called = self.oracle.commit_call(&Call::new(constructor), &mut self.script);
            called.map_err(|error| {
                self.explain_fault(error.context("an overlay's static constructor"))
            })?;
        }
        self.tick_ends = vec![self.oracle.cycles()];
        let settings = self.scenario.settings();
        if plan.start.is_empty() {
            return Ok(());
        }
        let cache = match settings.plain || settings.no_cache || self.is_outside {
            true => None,
            false => StartCache::entry_for(&mut self.oracle, &self.script)?,
        };
        if !cache.as_ref().is_some_and(|cache| cache.load(&mut self.oracle, &mut self.script)) {
            for step in &plan.start {
                step.play(&mut self.oracle, &mut self.script)
                    .map_err(|error| self.explain_fault(error))?;
            }
            // A short start is quicker to play than to load.
            if let Some(cache) = cache.filter(|_| self.oracle.frames() >= 60) {
                cache.store(&mut self.oracle, &self.script);
            }
        }
        self.tick_ends = vec![self.oracle.cycles()];
        self.script.sample(&self.oracle);
        Ok(())
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    pub fn original(&self) -> &Original {
        &self.original
    }

    /// The names that the scenario's expressions can use.
    pub fn scope(&self) -> &Scope {
        &self.script.plan.scope
    }

    pub fn oracle(&self) -> &Oracle {
        &self.oracle
    }

    pub fn oracle_mut(&mut self) -> &mut Oracle {
        &mut self.oracle
    }

    pub fn into_oracle(self) -> Oracle {
        self.oracle
    }

    /// An address as `name` or `name+0x10`.
    pub fn name_of(&self, at: Address) -> Option<String> {
        self.original.name(self.oracle.machine(), at)
    }

    pub fn input(&self) -> &PadScript {
        &self.input
    }

    /// The value of an expression now, as an address.
    pub fn address(&self, expression: &str) -> Result<Address> {
        let expr = self.scope().parse(expression)?;
        (expr.address(self.context()).or(expr.fixed().map(|at| at as Address)))
            .ok_or_else(|| Error::bad_input(format!("`{expression}` has no value now")))
    }

    pub fn context(&self) -> Context<'_> {
        Context::new(&self.oracle, self.script.tick)
    }

    /// Why the scenario, or else the named function, is not to be run on this game.
    pub fn skip_reason(&self, function: Option<&str>) -> Option<String> {
        let skips = self.script.plan.skips.iter().filter(|skip| match function {
            Some(function) => skip.functions.iter().any(|name| name == function),
            None => skip.functions.is_empty(),
        });
        skips
            .into_iter()
            .find(|skip| skip.when.holds(self.context()))
            .map(|skip| skip.reason.clone())
    }

    /// The ticks that have ended.
    pub fn ticks(&self) -> u64 {
        self.tick_ends.len() as u64 - 1
    }

    /// How long the scenario says to run; failing that, the length of its pad script.
    pub fn planned_ticks(&self) -> Option<u64> {
        let rows_are_ticks = self.input.movie().is_none() || self.script.plan.ticks_every_vsync();
        self.scenario
            .ticks()
            .or(Some(self.input.ticks()).filter(|&ticks| ticks > 0 && rows_are_ticks))
    }

    /// The moments that a tick covers.
    pub fn tick_span(&self, tick: u64) -> Option<Range<Moment>> {
        Some(
            *self.tick_ends.get((tick as usize).checked_sub(1)?)?
                ..*self.tick_ends.get(tick as usize)?,
        )
    }

    /// The fields as the last tick ended.
    pub fn row(&self) -> &[Value] {
        &self.script.row
    }

    /// The last tick's events.
    pub fn events(&self) -> &[Event] {
        &self.script.finished.events
    }

    /// The pads that the input holds for the next tick. A movie's go by VSync, and are known only
    /// afterwards, from [`Session::held_pads`].
    pub fn next_pads(&self) -> Option<Pads> {
        let delay = self.scenario.latency().min(0);
        self.input
            .movie()
            .is_none()
            .then(|| self.input.pads_at((self.ticks() + 1).saturating_add_signed(delay)))
    }

    /// What a movie held as the last tick ended.
    pub fn held_pads(&self) -> Pads {
        self.script.held
    }

    /// Runs one tick on the scenario's own input.
    pub fn tick(&mut self) -> Result<Advance> {
        self.advance(None, &mut (), None)
    }

    /// Runs to the end of a tick, or until `observer` stops it or `cycles` have passed. A tick that
    /// begins here holds `pads`, or else the scenario's.
    pub fn advance<O: Observer + ?Sized>(
        &mut self,
        pads: Option<&Pads>,
        observer: &mut O,
        cycles: Option<u64>,
    ) -> Result<Advance> {
        if self.script.tick == self.ticks() {
            if let Some(pads) = pads.copied().or_else(|| self.next_pads()) {
                self.script.movie = None;
                self.oracle.set_pads(&pads);
            }
            self.script.begin_tick(&mut self.oracle)?;
        }
        let outcome = self
            .script
            .continue_tick(&mut self.oracle, observer, cycles)
            .map_err(|error| self.explain_fault(error))?;
        if let Outcome::Exited(status) = outcome {
            self.script.sample(&self.oracle);
            return Ok(Advance::Exited(status));
        }
        if self.script.is_mid_tick() {
            return Ok(Advance::Paused);
        }
        self.tick_ends.push(self.oracle.cycles());
        let stops = self.script.plan.stop.as_ref().is_some_and(|stop| stop.holds(self.context()));
        Ok(if stops { Advance::Stopped } else { Advance::TickEnded })
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint {
            oracle: self.oracle.snapshot(),
            script: self.script.clone(),
            ticks: self.tick_ends.len(),
        }
    }

    /// Goes back to an earlier checkpoint of this session.
    pub fn rewind(&mut self, to: &Checkpoint) -> Result<()> {
        if to.ticks > self.tick_ends.len() {
            return Err(Error::bad_input("that checkpoint lies in a future that was rewound"));
        }
        self.oracle.restore(&to.oracle)?;
        self.script = to.script.clone();
        self.tick_ends.truncate(to.ticks);
        Ok(())
    }

    /// What the user should hear after a run: doubts about its files, parts of the scenario that
    /// never fired, and the machine's notices.
    pub fn take_warnings(&mut self) -> Vec<String> {
        const MOST_NOTICES: usize = 8;
        let mut warnings = std::mem::take(&mut self.warnings);
        let (plan, hits) = (&self.script.plan, &self.script.hits);
        let pokes = plan
            .pokes
            .iter()
            .map(|poke| (&poke.write.place, "this poke or patch was never made".to_owned()));
        let events = plan
            .events
            .iter()
            .map(|event| (&event.place, format!("the event `{}` never happened", event.name)));
        let stubs = plan.stubs.iter().map(|stub| {
            (&stub.call.place, format!("the stub `{}` was never called", stub.call.name))
        });
        let parts =
            pokes.zip(&hits.pokes).chain(events.zip(&hits.events)).chain(stubs.zip(&hits.stubs));
        warnings.extend(
            parts
                .filter(|&(_, &hits)| hits == 0)
                .map(|((place, what), _)| format!("{place}: {what}")),
        );
        let mut notices = self.oracle.take_notices();
        notices.sort_by_key(|notice| std::cmp::Reverse(notice.kind));
        for notice in notices.iter().take(MOST_NOTICES) {
            let name = self.name_of(notice.pc).map_or(String::new(), |name| format!(" {name}"));
            let times =
                if notice.count > 1 { format!(", {} times", notice.count) } else { String::new() };
            warnings.push(format!("{} (at {:#x}{name}{times})", notice.message, notice.pc));
        }
        if notices.len() > MOST_NOTICES {
            warnings.push(format!(
                "{} more such places; `sameframe lint` lists them",
                notices.len() - MOST_NOTICES
            ));
        }
        warnings
    }
}
