//! The observer that carries a scenario out while the game runs: ticks, pokes, events and stubs.

mod called;
mod events;
mod poll;
#[cfg(test)]
mod tests;
mod timing;
mod triggers;

use std::sync::Arc;

use sameframe_formats::{PadScript, Retiming};
use sameframe_machine::{Address, DeviceEvent, Moment, Pads};
use sameframe_oracle::{Breakpoints, Error, ErrorKind, Observer, Oracle, Outcome, Result};
use sameframe_types::Value;
use serde::{Deserialize, Serialize};

use self::events::EventLog;
use self::poll::Polls;
use self::timing::Timing;
use self::triggers::Triggers;
use crate::Runner;
use crate::expression::Context;
use crate::plan::{Arrival, Plan, TickRule};
use crate::poke::Trigger;
use crate::schema::Shape;

/// How often each of a plan's parts has fired.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub pokes: Vec<u64>,
    /// Those of calls, then those of devices.
    pub events: Vec<u64>,
    pub stubs: Vec<u64>,
    pub ticks: u64,
    /// The stack pointer with which the tick's call began, while the machine is still inside it.
    pub open_call: Option<Address>,
}

#[derive(Clone)]
pub(crate) struct Script {
    pub plan: Arc<Plan>,
    triggers: Arc<Triggers>,
    pub hits: Hits,
    /// The tick under way, or the last to end; 0 during the start.
    pub tick: u64,
    /// While a tick is under way, the VSync at which it ends or is given up; for a thread, the moment.
    deadline: Option<u64>,
    /// The pokes whose ticks have begun, and that may yet be made, in the scenario's order.
    due_pokes: Vec<usize>,
    /// A step of the start is waiting for this arrival. It is taken away on arriving.
    pub goal: Option<Arrival>,
    /// Input that goes by VSync from power-on.
    pub movie: Option<Arc<PadScript>>,
    /// What the movie held last.
    pub held: Pads,
    /// Whether the movie has cues for this game, and the runner can play them.
    pub plays_cues: bool,
    pub timing: Timing,
    pub polls: Polls,
    pub row: Vec<Value>,
    /// The pokes of the last tick to begin that are for the port too.
    pub sent: Vec<(String, Value)>,
    pub finished: EventLog,
    pending: EventLog,
    /// When a thread last yielded. It stays there, stubbed or not, until the next tick.
    yielded: Option<Moment>,
}

impl Script {
    pub fn new(plan: Plan, movie: Option<Arc<PadScript>>) -> Self {
        Self {
            triggers: Arc::new(Triggers::of(&plan)),
            hits: Hits {
                pokes: vec![0; plan.pokes.len()],
                events: vec![0; plan.events.len() + plan.device_events.len()],
                stubs: vec![0; plan.stubs.len()],
                ticks: 0,
                open_call: None,
            },
            tick: 0,
            deadline: None,
            due_pokes: Vec::new(),
            goal: None,
            movie,
            held: Pads::default(),
            plays_cues: false,
            timing: Timing::default(),
            polls: Polls::default(),
            row: Vec::new(),
            sent: Vec::new(),
            finished: EventLog::default(),
            pending: EventLog::default(),
            yielded: None,
            plan: Arc::new(plan),
        }
    }

    pub fn power_on(&mut self, runner: &mut impl Runner) -> Result<()> {
        for (poke, hits) in self.plan.pokes.iter().zip(&mut self.hits.pokes) {
            if matches!(poke.trigger, Trigger::PowerOn | Trigger::KeptPatch(_)) {
                poke.check_fits_rom(runner.context(0).emulator)?;
                poke.fire(runner, 0, hits)?;
            }
        }
        self.sample(runner);
        Ok(())
    }

    pub fn is_mid_tick(&self) -> bool {
        self.deadline.is_some()
    }

    /// Moves on to the next numbered tick, and makes its pokes.
    pub fn begin_tick(&mut self, runner: &mut impl Runner) -> Result<()> {
        self.tick += 1;
        self.due_pokes.extend(self.triggers.pokes_from_tick.get(self.tick));
        self.due_pokes.sort();
        self.due_pokes.retain(|&index| {
            let poke = &self.plan.pokes[index];
            poke.ticks().is_some_and(|ticks| ticks.contains(&self.tick))
                && !poke.is_spent(self.hits.pokes[index])
        });
        self.sent.clear();
        for &index in &self.due_pokes {
            let (poke, hits) = (&self.plan.pokes[index], &mut self.hits.pokes[index]);
            let before = *hits;
            poke.fire(runner, self.tick, hits)?;
            self.sent.extend(
                (*hits > before).then(|| poke.to_send(runner.context(self.tick))).flatten(),
            );
        }
        Ok(())
    }

    /// Runs one tick of the start, which has no number.
    pub fn run_tick(&mut self, runner: &mut impl Runner) -> Result<Outcome> {
        let outcome = self.continue_tick(runner, &mut (), u64::MAX);
        self.deadline = None;
        outcome
    }

    /// Runs until the tick ends, `observer` stops it, or `cycles` have passed.
    pub fn continue_tick(
        &mut self,
        runner: &mut impl Runner,
        observer: &mut dyn Observer,
        cycles: u64,
    ) -> Result<Outcome> {
        let plan = self.plan.clone();
        let length = match &plan.tick {
            TickRule::VSyncs(count) => *count,
            TickRule::Arrival(_) | TickRule::Poll => plan.tick_timeout,
            TickRule::Call(call) => return self.tick_by_call(runner.as_oracle()?, observer, call),
            TickRule::Thread(call, yields) => {
                return self.tick_thread(runner.as_oracle()?, observer, call, yields, cycles);
            }
        };
        let deadline = *self.deadline.get_or_insert(runner.frames() + length);
        let outcome =
            self.run(runner, observer, deadline.saturating_sub(runner.frames()), cycles)?;
        if self.is_mid_tick()
            && runner.frames() >= deadline
            && !matches!(outcome, Outcome::Exited(_))
        {
            match &plan.tick {
                TickRule::Arrival(arrival) => {
                    let what = format!("the tick address {:#x}", arrival.spot.address);
                    return Err(self.never_reached(
                        &what,
                        "the address and the input",
                        runner.as_oracle()?,
                    ));
                }
                TickRule::Poll => {
                    return Err(self.never_reached(
                        "a read of the first pad",
                        "the input",
                        runner.as_oracle()?,
                    ));
                }
                TickRule::VSyncs(_) | TickRule::Call(_) | TickRule::Thread(..) => {
                    self.end_tick(runner)
                }
            }
        }
        Ok(outcome)
    }

    /// Runs until either bound is met or something stops it, feeding a movie in as it goes.
    pub fn run(
        &mut self,
        runner: &mut impl Runner,
        observer: &mut dyn Observer,
        vsyncs: u64,
        cycles: u64,
    ) -> Result<Outcome> {
        let movie = self.movie.clone();
        if movie.is_none() && !self.needs_turns() {
            return runner.run_for(&mut (self, observer), vsyncs, cycles);
        }
        let retiming = movie.as_deref().and_then(PadScript::retiming).filter(|_| self.plays_cues);
        let last_vsync = runner.frames() + vsyncs;
        let until = runner.now().saturating_add(cycles);
        while runner.frames() < last_vsync && runner.now() < until {
            let frame = runner.frames() + 1;
            if let Some(movie) = &movie {
                self.held = movie.pads_at(frame);
                runner.set_pads(&self.held);
            }
            let cycles = until.min(self.take_turn(runner, retiming)?) - runner.now();
            let outcome = runner.run_for(&mut (&mut *self, &mut *observer), 1, cycles)?;
            if let Some(retiming) = retiming.filter(|_| runner.frames() >= frame) {
                self.timing.check_frame(runner.as_oracle()?, retiming);
            }
            if outcome != Outcome::Limit {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Limit)
    }

    /// Whether it has more to do between stops than to feed a movie in.
    fn needs_turns(&self) -> bool {
        self.plays_cues
            || !self.plan.timing.is_the_consoles()
            || matches!(self.plan.tick, TickRule::Poll)
    }

    /// Says by when it wants its next turn, if no VSync comes first.
    fn take_turn(
        &mut self,
        runner: &mut impl Runner,
        retiming: Option<&Retiming>,
    ) -> Result<Moment> {
        if !self.needs_turns() {
            return Ok(Moment::MAX);
        }
        let oracle = runner.as_oracle()?;
        let next = self.timing.take_turn(oracle, &self.plan.timing, retiming)?;
        if matches!(self.plan.tick, TickRule::Poll) && self.is_mid_tick() {
            self.polls.look_into_frame(oracle);
        }
        Ok(next)
    }

    fn never_reached(&self, what: &str, to_check: &str, oracle: &Oracle) -> Error {
        let (kind, when) = match self.hits.ticks {
            0 => (ErrorKind::NothingChecked, "was never reached".into()),
            _ => (ErrorKind::GuestFault, format!("was not reached again for tick {}", self.tick)),
        };
        let message = format!(
            "{what} {when} in {} VSyncs; the game is at {:#x}. Check {to_check}, or raise `tick_within`",
            self.plan.tick_timeout,
            oracle.pc()
        );
        Error::new(kind, message)
    }

    fn end_tick(&mut self, runner: &impl Runner) {
        self.deadline = None;
        self.hits.ticks += 1;
        self.sample(runner);
        std::mem::swap(&mut self.finished, &mut self.pending);
        self.pending.clear();
    }

    pub fn sample(&mut self, runner: &impl Runner) {
        let context = runner.context(self.tick);
        self.row.clear();
        let fields = self.plan.schema.fields.iter().zip(&self.plan.storages);
        self.row.extend(fields.map(|(field, storage)| match &field.shape {
            Shape::Number(number) => storage.sample(number, context),
            _ => Value::Absent,
        }));
    }

    fn stop_at_ends(&mut self, oracle: &mut Oracle, at: Address) {
        let ends_tick = self.is_mid_tick()
            && match &self.plan.tick {
                TickRule::Arrival(arrival) => arrival.happens(at, Context::new(oracle, self.tick)),
                TickRule::Poll => self.polls.arrive(oracle, at),
                TickRule::VSyncs(_) | TickRule::Call(_) | TickRule::Thread(..) => false,
            };
        if ends_tick {
            self.end_tick(oracle);
            oracle.stop();
        }
        if self.goal.take_if(|goal| goal.happens(at, Context::new(oracle, self.tick))).is_some() {
            oracle.stop();
        }
    }

    fn make_pokes(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        for index in self.triggers.pokes.get(at) {
            let poke = &self.plan.pokes[index];
            if poke.spot().is_some_and(|spot| spot.is_resident(Context::new(oracle, self.tick))) {
                poke.fire(oracle, self.tick, &mut self.hits.pokes[index])?;
            }
        }
        Ok(())
    }

    /// Returns whether the function at `at` is a stub.
    fn answer_stub(&mut self, oracle: &mut Oracle, at: Address) -> Result<bool> {
        let is_called = |&index: &usize| self.plan.stubs[index].call.matches(at, oracle, self.tick);
        let Some(index) = self.triggers.stubs.get(at).find(is_called) else { return Ok(false) };
        let stub = &self.plan.stubs[index];
        self.hits.stubs[index] += 1;
        stub.answer(oracle, &stub.returns, self.hits.stubs[index] as usize - 1, self.tick)?;
        Ok(true)
    }
}

impl Observer for Script {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.triggers.breakpoints);
        self.timing.breakpoints(plant);
        self.polls.next.iter().for_each(|countdown| plant(countdown.breakpoints()));
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.timing.arrived(oracle, at)?;
        self.stop_at_ends(oracle, at);
        self.make_pokes(oracle, at)?;
        if self.tick > 0 {
            self.log_calls(oracle, at)?;
        }
        self.stop_at_yield(oracle, at);
        Ok(())
    }

    fn device_event(&mut self, oracle: &mut Oracle, event: &DeviceEvent) -> Result<()> {
        self.log_device_event(oracle, event)
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        if self.yielded == Some(oracle.cycles()) && self.is_yield(oracle, at) {
            return Ok(());
        }
        self.answer_stub(oracle, at).map(drop)
    }

    fn has_stubs(&self) -> bool {
        !self.plan.stubs.is_empty()
    }
}
