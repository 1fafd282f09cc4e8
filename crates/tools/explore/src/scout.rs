//! One trip: playing the original on from a place, and noting all that is new.

mod trial;

use std::collections::HashSet;
use std::sync::Arc;

use sameframe_coverage::{Goal, Probes, Stops};
use sameframe_machine::Pads;
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::expression::Expr;
use sameframe_scenario::random::Dice;
use sameframe_scenario::schema::Sample;
use sameframe_scenario::{Advance, Checkpoint, Sampler, Session};

pub(crate) use self::trial::Hearing;
use crate::archive::{Archive, Key, Place};
use crate::controls::{Controls, Effect, Style};
use crate::probing::{TickLimit, play_tick};
use crate::script::Script;
use crate::values::{Sighting, Values, whole};

/// The fields are looked at, and a place can be kept, once in so many ticks.
pub(crate) const STRIDE: u64 = 8;
/// A trip that finds new code, or rises above its ladder, goes on for so many ticks more if its input lasts.
const FOLLOW_TICKS: u64 = 48;
/// A tick that lasts longer is waiting for input, which cannot change until it ends.
const NEW_TICK: TickLimit = TickLimit { in_all: 300, with_no_new_code: 30 };
/// One that has ended before must do so again, though its code is no longer new.
pub(crate) const KNOWN_TICK: TickLimit =
    TickLimit { with_no_new_code: NEW_TICK.in_all, ..NEW_TICK };

/// What all trips of a round go by.
pub(crate) struct Round<'a> {
    pub archive: &'a Archive,
    pub values: &'a Values,
    pub probes: &'a Probes,
    pub controls: Controls<'a>,
    pub toward: Option<&'a Expr>,
    /// No script is longer.
    pub last_tick: u64,
}

pub(crate) struct Task {
    pub from: Key,
    pub seed: u64,
    pub ticks: u64,
    /// Each control is tried first.
    pub has_trial: bool,
    pub input: TaskInput,
    /// The trip ends if the `toward` value falls below this.
    pub floor: Option<i64>,
    pub max_stops: usize,
}

pub(crate) enum TaskInput {
    Random(Style),
    Recording(Script),
}

impl Task {
    pub fn is_recording(&self) -> bool {
        matches!(self.input, TaskInput::Recording(_))
    }

    fn is_walk(&self) -> bool {
        matches!(self.from, Key::Walker(_))
    }

    /// How long its input is. A walk need not follow new code, since it goes on in the next round.
    pub fn input_ticks(&self) -> u64 {
        match self.from {
            Key::Walker(_) => self.ticks,
            Key::Rung(_) if self.floor.is_none() => 4 * self.ticks,
            _ => 2 * self.ticks,
        }
    }

    /// The most ticks that it can take.
    pub fn max_ticks(&self, controls: usize) -> u64 {
        self.input_ticks() + trial::TICKS * if self.has_trial { controls as u64 + 1 } else { 2 }
    }
}

/// A tick of a trip by which something was new.
pub(crate) struct Stop {
    pub tick: u64,
    /// `None` where the run could not go on, or too many were made.
    pub checkpoint: Option<Arc<Checkpoint>>,
    pub goals: Vec<Goal>,
    pub sightings: Vec<Sighting>,
    pub toward: Option<i64>,
    pub is_in_unknown_code: bool,
}

#[derive(Default)]
pub(crate) struct Trip {
    /// From the scenario's start to the last tick that ended.
    pub script: Script,
    /// All that it cost.
    pub ticks: u64,
    pub stops: Vec<Stop>,
    pub end: Option<Arc<Checkpoint>>,
    /// The highest `toward` value, and its tick.
    pub peak: Option<(i64, u64)>,
    /// The value at its end, if that is below the task's floor.
    pub fall: Option<i64>,
    pub trap_stops: Stops,
    /// At its beginning.
    pub is_deaf: Option<bool>,
    /// At a walk's end.
    pub hearing: Option<Hearing>,
    /// How many bytes a tick changed, if a trial found a place where input matters.
    pub activity: Option<usize>,
    pub effects: Option<Vec<Effect>>,
    pub is_noise_free: bool,
    /// Why the next tick never ended, and what was held in it.
    pub failure: Option<(String, Pads)>,
}

/// A worker's own original.
pub(crate) struct Scout {
    pub session: Session,
    row: Vec<Sample>,
    /// Those of its last trip, whose traps stay planted for the next.
    pub probes: Option<Probes>,
}

/// Why a tick did not count.
pub(crate) enum End {
    /// By the scenario's `stop`, or the program's exit.
    Over,
    Failed(String),
}

impl Scout {
    pub fn new(start: &mut Session) -> Self {
        let mut session = start.fork();
        session.oracle_mut().keep_no_history();
        session.oracle_mut().set_fast_paths(!start.scenario().settings().plain);
        Self { session, row: Vec::new(), probes: None }
    }

    /// Plays a tick that has ended before.
    pub fn tick(&mut self, pads: Pads) -> Result<(), End> {
        self.plain_tick(pads, KNOWN_TICK)
    }

    fn plain_tick(&mut self, pads: Pads, limit: TickLimit) -> Result<(), End> {
        let second = self.session.oracle().machine().info().cycles_per_second;
        self.tick_by(pads, limit, |session, limit| {
            session.advance(None, &mut (), limit.map(|limit| limit.with_no_new_code * second))
        })
    }

    pub fn probe_tick(
        &mut self,
        pads: Pads,
        limit: TickLimit,
        probes: &mut Probes,
        goals: &mut Vec<Goal>,
    ) -> Result<(), End> {
        self.tick_by(pads, limit, |session, limit| play_tick(session, probes, goals, limit))
    }

    fn tick_by(
        &mut self,
        pads: Pads,
        limit: TickLimit,
        play: impl FnOnce(&mut Session, Option<TickLimit>) -> Result<Advance>,
    ) -> Result<(), End> {
        // The first tick may hold all of the game's booting.
        let is_limited = self.session.ticks() > 0;
        self.session.press(pads);
        match play(&mut self.session, is_limited.then_some(limit)) {
            Ok(Advance::TickEnded) => Ok(()),
            Ok(Advance::Stopped | Advance::Exited(_)) => Err(End::Over),
            Ok(Advance::Paused) => Err(End::Failed(format!(
                "a tick did not end in {} seconds",
                limit.with_no_new_code
            ))),
            Err(error) => {
                Err(End::Failed(error.to_string().lines().next().unwrap_or_default().into()))
            }
        }
    }

    pub fn go_to(&mut self, place: &Place) -> Result<()> {
        place.checkpoint.as_ref().map_or(Ok(()), |checkpoint| self.session.restore(checkpoint))
    }

    fn toward(&self, round: &Round) -> Option<i64> {
        whole(round.toward?.value(self.session.context()))
    }

    pub fn travel(&mut self, round: &Round, task: &Task) -> Result<Trip> {
        let (from, dice) = (round.archive.place(task.from), &mut Dice::new(task.seed));
        let mut trip = Trip { is_deaf: from.is_deaf, ..Trip::default() };
        if task.has_trial {
            self.try_each_control(round, from, &mut trip)?;
        } else if from.is_deaf.is_none() && from.fruitless > 0 {
            trip.is_deaf = Some(self.try_hearing(round, from, &mut trip)?.is_deaf);
        }
        let input = match &task.input {
            TaskInput::Random(style) => {
                round.controls.input(dice, task.input_ticks(), *style, trip.is_deaf == Some(true))
            }
            TaskInput::Recording(script) => script.clone(),
        };
        let script = from.script.then(input.runs()).first(round.last_tick);
        self.go_to(from)?;
        let mut probes = round.probes.succeeding(self.probes.take());
        let played = self.play(round, task, &script, &mut probes, &mut trip);
        trip.trap_stops = probes.stops();
        self.probes = Some(probes);
        trip.script = script.first(played);
        if task.is_walk() && trip.end.is_some() {
            let end = Place { checkpoint: trip.end.clone(), ..Place::default() };
            trip.hearing = Some(self.try_hearing(round, &end, &mut trip)?);
        }
        Ok(trip)
    }

    /// Returns the last tick that ended.
    fn play(
        &mut self,
        round: &Round,
        task: &Task,
        script: &Script,
        probes: &mut Probes,
        trip: &mut Trip,
    ) -> u64 {
        let (first, mut goals) = (self.session.ticks(), Vec::new());
        let (mut tick, mut last, mut seen) = (first, first + task.ticks, Seen::default());
        let from = round.archive.place(task.from);
        let limit = if task.is_recording() { KNOWN_TICK } else { NEW_TICK };
        while tick < last.min(script.ticks()) {
            trip.ticks += 1;
            let pads = script.pads_at(tick + 1);
            let known = goals.len();
            if let Err(end) = self.probe_tick(pads, limit, probes, &mut goals) {
                // No script can hold a tick that never ends, so what only that tick reached does not count.
                goals.truncate(known);
                trip.failure = if let End::Failed(why) = end { Some((why, pads)) } else { None };
                let (sightings, toward, checkpoint) = Default::default();
                trip.stops.push(Stop {
                    tick,
                    checkpoint,
                    goals,
                    sightings,
                    toward,
                    is_in_unknown_code: false,
                });
                return tick;
            }
            tick += 1;
            last = if goals.is_empty() { last } else { last.max(tick + FOLLOW_TICKS) };
            if let Some(value) = self.toward(round) {
                if trip.peak.is_none_or(|peak| value > peak.0) {
                    trip.peak = Some((value, tick));
                    let rises = round.archive.ladders.is_above_top(from, value);
                    last = if rises { last.max(tick + FOLLOW_TICKS) } else { last };
                }
                if task.floor.is_some_and(|floor| value < floor) {
                    trip.fall = Some(value);
                    last = tick;
                }
            }
            if (tick - first).is_multiple_of(STRIDE) || tick == last.min(script.ticks()) {
                trip.stops.extend(self.look(round, task, std::mem::take(&mut goals), &mut seen));
                thin(&mut trip.stops, task.max_stops);
            }
        }
        trip.end = Some(Arc::new(self.session.checkpoint()));
        tick
    }

    fn look(
        &mut self,
        round: &Round,
        task: &Task,
        goals: Vec<Goal>,
        seen: &mut Seen,
    ) -> Option<Stop> {
        let (tick, from) = (self.session.ticks(), round.archive.place(task.from));
        Sampler::for_numbers().read(&mut self.session, &mut self.row);
        let mut sightings = round.values.unseen(self.session.schema(), &self.row);
        sightings.retain(|&sighting| seen.values.insert(sighting));
        let toward = self.toward(round).filter(|&value| {
            let cell = round.archive.ladders.wanted_cell(from, value, tick);
            cell.is_some_and(|cell| seen.rungs.insert(cell))
        });
        let is_in_unknown_code = !seen.has_unknown_code
            && round.probes.outline().lacks_running_code(self.session.oracle().machine());
        seen.has_unknown_code |= is_in_unknown_code;
        let is_new =
            !goals.is_empty() || !sightings.is_empty() || toward.is_some() || is_in_unknown_code;
        let checkpoint = is_new.then(|| Arc::new(self.session.checkpoint()));
        is_new.then_some(Stop { tick, checkpoint, goals, sightings, toward, is_in_unknown_code })
    }
}

/// What a trip has reported already.
#[derive(Default)]
struct Seen {
    values: HashSet<Sighting>,
    rungs: HashSet<i64>,
    has_unknown_code: bool,
}

/// Drops a checkpoint if there are too many: of those with no new code, the nearest to the one after it.
fn thin(stops: &mut [Stop], max: usize) {
    let kept: Vec<_> =
        (0..stops.len()).filter(|&index| stops[index].checkpoint.is_some()).collect();
    let value = |pair: &&[usize]| {
        let (own, next) = (&stops[pair[0]], &stops[pair[1]]);
        (own.is_in_unknown_code, !own.goals.is_empty(), next.tick - own.tick)
    };
    if let Some(&[least, _]) = kept.windows(2).filter(|_| kept.len() > max).min_by_key(value) {
        stops[least].checkpoint = None;
    }
}
