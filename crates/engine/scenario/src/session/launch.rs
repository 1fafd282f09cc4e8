//! Bringing a scenario's game from its files to where the first tick begins.

use std::sync::Arc;

use sameframe_formats::Game;
use sameframe_formats::setup::PoweredOn;
use sameframe_machine::{Address, FrameStepper};
use sameframe_oracle::{Call, Error, ErrorKind, Oracle, Result, Tooling};

use crate::cache::StartCache;
use crate::plan::Plan;
use crate::runner::needs_oracle;
use crate::script::Script;
use crate::tick_ends::TickEnds;
use crate::{Core, InputSource, Original, Runner, Scenario, Session, console};

/// A shorter start is quicker to play than to load.
const MIN_CACHED_FRAMES: u64 = 60;

impl Session {
    /// Loads the game, and brings it to where the first tick begins.
    pub fn start(scenario: &Scenario) -> Result<Self> {
        let game = Original::open_game(scenario, |path| Game::open(path))?;
        let input = scenario.input()?;
        let PoweredOn { mut machine, fingerprint, constructors } =
            console::power_on(scenario, &game, input.script())?;
        let original =
            Original::new(scenario, game.clone(), machine.info().console, Some(machine.fork()))?;
        let mut oracle = Oracle::new(machine, game);
        if let Some(state) = scenario.state_path() {
            oracle.load_state(state)?;
        }
        let mut session = Self::new(scenario, original, input, oracle)?;
        session.prepare_calls();
        session.prepare_cues()?;
        session.call_constructors(&constructors)?;
        session.play_or_load_start(&fingerprint)?;
        session.started()
    }

    fn prepare_calls(&mut self) {
        if let Some(cycles) = self.scenario.settings().budget.or(self.scenario.spec().budget) {
            self.runner.set_budget(cycles);
        }
        if let Some(heap) = self.script.plan.heap.clone() {
            self.runner.set_heap(heap);
        }
    }

    fn prepare_cues(&mut self) -> Result<()> {
        let retiming = self.input.script().retiming();
        self.script.plays_cues = retiming.is_some_and(|own| own.is_for(&self.original.game));
        match &self.script.plan.timing.place {
            Some(place) if self.script.plays_cues && !self.script.plan.timing.has_lag => {
                Err(place.error("a retimed movie needs its lag frames; leave `lag = false` out"))
            }
            _ => Ok(()),
        }
    }

    fn call_constructors(&mut self, constructors: &[Address]) -> Result<()> {
        for &constructor in constructors {
            let called = self.runner.commit_call(&Call::new(constructor), &mut self.script);
            called.map_err(|error| {
                self.explain_fault(error.context("an overlay's static constructor"))
            })?;
        }
        Ok(())
    }

    fn play_or_load_start(&mut self, setup: &str) -> Result<()> {
        let settings = self.scenario.settings();
        if settings.plain || settings.no_cache || self.script.plan.start.is_empty() {
            return self.play_start();
        }
        let setup = format!("{setup} {}", self.original.game.digest()?);
        let Some(cache) = StartCache::entry_for(&mut self.runner, &self.script, &setup)? else {
            return self.play_start();
        };
        if !cache.load(&mut self.runner, &mut self.script) {
            self.play_start()?;
            if Runner::frames(&self.runner) >= MIN_CACHED_FRAMES {
                cache.store(&mut self.runner, &self.script);
            }
        }
        Ok(())
    }
}

impl Session<Core> {
    /// As [`Session::start`], in another emulator, which `build` sets up for the game. That may be
    /// for any console.
    pub fn start_in_core(
        scenario: &Scenario,
        build: impl FnOnce(&Game) -> Result<Box<dyn FrameStepper>>,
    ) -> Result<Self> {
        if scenario.state_path().is_some() {
            return Err(needs_oracle());
        }
        let game = Original::open_game(scenario, |path| Game::open_any(path))?;
        let emulator = build(&game)?;
        let original = Original::new(scenario, game, emulator.info().console, None)?;
        let mut session = Self::new(scenario, original, scenario.input()?, Core(emulator))?;
        session.warnings.extend(console::unused_by_a_core(scenario));
        session.warnings.extend(
            session
                .input
                .script()
                .retiming()
                .map(|_| "a core plays only a retimed movie's rows".into()),
        );
        session.play_start()?;
        session.started()
    }
}

impl<R: Runner> Session<R> {
    fn new(
        scenario: &Scenario,
        original: Original,
        input: InputSource,
        mut runner: R,
    ) -> Result<Self> {
        console::load_dumps(scenario, &mut runner)?;
        let original = Arc::new(original);
        let plan = Plan::bind(scenario, original.clone(), runner.context(0).emulator)?;
        let mut script = Script::new(plan, input.is_movie().then(|| input.script().clone()));
        script.power_on(&mut runner)?;
        let mut warnings = input.script().warnings_for(&original.game);
        warnings.extend(original.game.warnings());
        warnings.extend_from_slice(original.symbols.warnings());
        warnings.extend(original.unplaced_members());
        let tick_ends = TickEnds::starting_at(runner.now());
        Ok(Self {
            scenario: scenario.clone(),
            original,
            runner,
            script,
            input,
            tick_ends,
            warnings,
        })
    }

    fn play_start(&mut self) -> Result<()> {
        for step in &self.script.plan.clone().start {
            if let Err(error) = step.play(&mut self.runner, &mut self.script) {
                let hang = R::debuggable(self).and_then(Session::explain_hang);
                let error = self.explained(error);
                return Err(hang
                    .into_iter()
                    .fold(error, |error, hang| error.note(format!("  {hang}"))));
            }
        }
        Ok(())
    }

    /// Begins to count ticks from now, unless the scenario is to be skipped.
    fn started(mut self) -> Result<Self> {
        self.tick_ends = TickEnds::starting_at(self.runner.now());
        self.script.sample(&self.runner);
        match self.skip_reason(None) {
            Some(reason) => Err(Error::new(ErrorKind::Skipped, reason)),
            None => Ok(self),
        }
    }
}
