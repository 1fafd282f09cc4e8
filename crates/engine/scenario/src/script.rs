//! The observer that carries a scenario out while the game runs: ticks, pokes, events and stubs.

use std::sync::Arc;

use sameframe_formats::PadScript;
use sameframe_machine::{Address, Moment, Pads};
use sameframe_oracle::{Error, ErrorKind, Observer, Oracle, Outcome, Result, Tooling};
use serde::{Deserialize, Serialize};

use crate::expression::{Context, Expr};
use crate::plan::{Plan, Spot, TickRule};
use crate::poke::Trigger;
use crate::{Event, Value};

/// Far more than any game makes; an event on a wait loop would otherwise fill memory.
const MAX_EVENTS_PER_TICK: usize = 100_000;

/// How often each of a plan's parts has fired.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub pokes: Vec<u64>,
    pub events: Vec<u64>,
    pub stubs: Vec<u64>,
    pub ticks: u64,
}

/// A tick's events, and the moment of each.
#[derive(Clone, Default)]
pub(crate) struct EventLog {
    pub events: Vec<Event>,
    pub moments: Vec<Moment>,
}

#[derive(Clone)]
pub(crate) struct Script {
    pub plan: Arc<Plan>,
    traps: Arc<sameframe_oracle::Plan>,
    pub hits: Hits,
    /// The tick under way, or the last to end; 0 during the start.
    pub tick: u64,
    /// While a tick is under way, the VSync at which it ends or is given up.
    deadline: Option<u64>,
    /// A step of the start is waiting for this arrival. It is taken away on arriving.
    pub goal: Option<(Spot, Option<Expr>)>,
    /// Input that goes by VSync from power-on, and what it held last.
    pub movie: Option<Arc<PadScript>>,
    pub held: Pads,
    /// A hash of what the console was made from, beyond the game.
    pub setup: u64,
    pub row: Vec<Value>,
    pub finished: EventLog,
    pending: EventLog,
}

impl Script {
    pub fn new(plan: Arc<Plan>, movie: Option<Arc<PadScript>>, setup: u64) -> Self {
        let mut traps: Vec<_> = plan
            .events
            .iter()
            .chain(plan.stubs.iter().map(|stub| &stub.call))
            .map(|call| call.address())
            .collect();
        traps.extend(plan.start.iter().filter_map(|step| Some(step.reach.as_ref()?.address)));
        for poke in &plan.pokes {
            if let Trigger::Arrival(spot) | Trigger::KeptPatch(spot) = &poke.trigger {
                traps.push(spot.address);
            }
        }
        if let TickRule::Arrival { spot, .. } = &plan.tick {
            traps.push(spot.address);
        }
        let zeros = |count| vec![0; count];
        Self {
            traps: Arc::new(sameframe_oracle::Plan { traps, watches: Vec::new() }),
            hits: Hits {
                pokes: zeros(plan.pokes.len()),
                events: zeros(plan.events.len()),
                stubs: zeros(plan.stubs.len()),
                ticks: 0,
            },
            tick: 0,
            deadline: None,
            goal: None,
            movie,
            held: Pads::default(),
            setup,
            row: Vec::new(),
            finished: EventLog::default(),
            pending: EventLog::default(),
            plan,
        }
    }

    pub fn power_on(&mut self, oracle: &mut Oracle) -> Result<()> {
        for (poke, hits) in self.plan.pokes.iter().zip(&mut self.hits.pokes) {
            if matches!(poke.trigger, Trigger::PowerOn | Trigger::KeptPatch(_)) {
                poke.check_fits_rom(oracle)?;
                poke.fire(oracle, 0, hits)?;
            }
        }
        Ok(())
    }

    pub fn is_mid_tick(&self) -> bool {
        self.deadline.is_some()
    }

    /// Moves on to the next numbered tick, and makes its pokes.
    pub fn begin_tick(&mut self, oracle: &mut Oracle) -> Result<()> {
        self.tick += 1;
        for (poke, hits) in self.plan.pokes.iter().zip(&mut self.hits.pokes) {
            if matches!(&poke.trigger, Trigger::Ticks(ticks) if ticks.contains(&self.tick)) {
                poke.fire(oracle, self.tick, hits)?;
            }
        }
        Ok(())
    }

    /// Runs one tick of the start, which has no number.
    pub fn run_tick(&mut self, oracle: &mut Oracle) -> Result<Outcome> {
        let outcome = self.continue_tick(oracle, &mut (), None);
        self.deadline = None;
        outcome
    }

    /// Runs until the tick ends, `observer` stops it, or `cycles` have passed.
    pub fn continue_tick<O: Observer + ?Sized>(
        &mut self,
        oracle: &mut Oracle,
        observer: &mut O,
        cycles: Option<u64>,
    ) -> Result<Outcome> {
        let plan = self.plan.clone();
        let length = match &plan.tick {
            TickRule::VSyncs(count) => *count,
            TickRule::Arrival { .. } => plan.patience,
            TickRule::Call(call) => {
                oracle.commit_call(
                    &call.call(Context::new(oracle, self.tick)),
                    &mut (&mut *self, observer),
                )?;
                self.end_tick(oracle);
                return Ok(Outcome::Limit);
            }
        };
        let vsyncs = oracle.frames();
        let deadline = *self.deadline.get_or_insert(vsyncs + length);
        let (left, cycles) = (deadline.saturating_sub(vsyncs), cycles.unwrap_or(u64::MAX));
        let outcome = self.run(oracle, observer, left, cycles)?;
        if self.is_mid_tick()
            && oracle.frames() >= deadline
            && !matches!(outcome, Outcome::Exited(_))
        {
            match &plan.tick {
                TickRule::Arrival { spot, .. } => return Err(self.never_reached(spot, oracle)),
                _ => self.end_tick(oracle),
            }
        }
        Ok(outcome)
    }

    /// Runs until either bound is met or something stops it, feeding a movie in as it goes.
    pub fn run<O: Observer + ?Sized>(
        &mut self,
        oracle: &mut Oracle,
        observer: &mut O,
        vsyncs: u64,
        cycles: u64,
    ) -> Result<Outcome> {
        let Some(movie) = self.movie.clone() else {
            return oracle.observe_within(&mut (self, observer), vsyncs, cycles);
        };
        let (last_vsync, until) =
            (oracle.frames() + vsyncs, oracle.cycles().saturating_add(cycles));
        while oracle.frames() < last_vsync && oracle.cycles() < until {
            self.held = movie.pads_at(oracle.frames() + 1);
            oracle.set_pads(&self.held);
            match oracle.observe_within(
                &mut (&mut *self, &mut *observer),
                1,
                until - oracle.cycles(),
            )? {
                Outcome::Limit => {}
                other => return Ok(other),
            }
        }
        Ok(Outcome::Limit)
    }

    fn never_reached(&self, spot: &Spot, oracle: &Oracle) -> Error {
        let (kind, when) = match self.hits.ticks {
            0 => (ErrorKind::NothingChecked, "was never reached".into()),
            _ => (ErrorKind::GuestFault, format!("was not reached again for tick {}", self.tick)),
        };
        let message = format!(
            "the tick address {:#x} {when} in {} VSyncs; the game is at {:#x}. Check the address and the \
             input, or raise `tick_within`",
            spot.address,
            self.plan.patience,
            oracle.pc()
        );
        Error::new(kind, message)
    }

    fn end_tick(&mut self, oracle: &Oracle) {
        self.deadline = None;
        self.hits.ticks += 1;
        self.sample(oracle);
        std::mem::swap(&mut self.finished, &mut self.pending);
        self.pending.events.clear();
        self.pending.moments.clear();
    }

    pub fn sample(&mut self, oracle: &Oracle) {
        let context = Context::new(oracle, self.tick);
        self.row.clear();
        self.row.extend(self.plan.fields.iter().map(|field| field.sample(context)));
    }
}

impl Observer for Script {
    fn plans(&self, plant: &mut dyn FnMut(&Arc<sameframe_oracle::Plan>)) {
        plant(&self.traps);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let tick = self.tick;
        let meets = |spot: &Spot, when: &Option<Expr>, oracle: &Oracle| {
            let context = Context::new(oracle, tick);
            spot.is_reached(at, context) && when.as_ref().is_none_or(|when| when.holds(context))
        };
        if self.is_mid_tick()
            && matches!(&self.plan.tick, TickRule::Arrival { spot, when } if meets(spot, when, oracle))
        {
            self.end_tick(oracle);
            oracle.stop();
        }
        if self.goal.take_if(|(spot, when)| meets(spot, when, oracle)).is_some() {
            oracle.stop();
        }
        for (poke, hits) in self.plan.pokes.iter().zip(&mut self.hits.pokes) {
            if matches!(&poke.trigger, Trigger::Arrival(spot) | Trigger::KeptPatch(spot) if meets(spot, &None, oracle))
            {
                poke.fire(oracle, tick, hits)?;
            }
        }
        let context = Context::new(oracle, tick);
        for (event, hits) in self.plan.events.iter().zip(&mut self.hits.events) {
            if tick > 0 && event.matches(at, context) {
                if self.pending.events.len() == MAX_EVENTS_PER_TICK {
                    let cause = format!(
                        "over {MAX_EVENTS_PER_TICK} events on tick {tick}; narrow `{}` with `when`",
                        event.name
                    );
                    return Err(Error::bad_input(cause).context(&event.place));
                }
                *hits += 1;
                self.pending.events.push(event.event(context));
                self.pending.moments.push(oracle.cycles());
            }
        }
        Ok(())
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        for (stub, hits) in self.plan.stubs.iter().zip(&mut self.hits.stubs) {
            if stub.call.matches(at, Context::new(oracle, self.tick)) {
                *hits += 1;
                return stub.answer(oracle, &stub.returns, (*hits - 1) as usize);
            }
        }
        Ok(())
    }
}
