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

use crate::archive::{Archive, Key, Place};
use crate::controls::{Controls, Effect};
use crate::probing::play_tick;
use crate::script::Script;
use crate::values::{Sighting, Values, whole};

/// The fields are looked at, and a place can be kept, once in so many ticks.
pub(crate) const STRIDE: u64 = 8;
/// A trip that finds new code goes on for so many ticks more, up to twice its length.
const FOLLOW_TICKS: u64 = 48;
/// A tick that lasts longer, in emulated seconds, is waiting for input that cannot change until it ends.
const MAX_TICK_SECONDS: u64 = 30;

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
    /// Played in place of random input.
    pub recording: Option<Script>,
    pub max_stops: usize,
}

impl Task {
    /// The most ticks that it can take.
    pub fn max_ticks(&self, controls: usize) -> u64 {
        2 * self.ticks + trial::TICKS * if self.has_trial { controls as u64 + 1 } else { 2 }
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

pub(crate) struct Trip {
    /// From the scenario's start to the last tick that ended.
    pub script: Script,
    /// All that it cost.
    pub ticks: u64,
    pub stops: Vec<Stop>,
    pub end: Option<Arc<Checkpoint>>,
    /// The highest `toward` value, and its tick.
    pub peak: Option<(i64, u64)>,
    pub trap_stops: Stops,
    pub is_deaf: Option<bool>,
    pub effects: Option<Vec<Effect>>,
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

    pub fn tick(&mut self, pads: Pads) -> Result<(), End> {
        let second = self.session.oracle().machine().info().cycles_per_second;
        self.tick_by(pads, |session, max_seconds| {
            session.advance(None, &mut (), max_seconds.map(|seconds| seconds * second))
        })
    }

    pub fn probe_tick(
        &mut self,
        pads: Pads,
        probes: &mut Probes,
        goals: &mut Vec<Goal>,
    ) -> Result<(), End> {
        self.tick_by(pads, |session, max_seconds| play_tick(session, probes, goals, max_seconds))
    }

    fn tick_by(
        &mut self,
        pads: Pads,
        play: impl FnOnce(&mut Session, Option<u64>) -> Result<Advance>,
    ) -> Result<(), End> {
        // The first tick may hold all of the game's booting.
        let max_seconds = (self.session.ticks() > 0).then_some(MAX_TICK_SECONDS);
        self.session.press(pads);
        match play(&mut self.session, max_seconds) {
            Ok(Advance::TickEnded) => Ok(()),
            Ok(Advance::Stopped | Advance::Exited(_)) => Err(End::Over),
            Ok(Advance::Paused) => {
                Err(End::Failed(format!("a tick did not end in {MAX_TICK_SECONDS} seconds")))
            }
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
        let mut trip = Trip {
            script: Script::default(),
            ticks: 0,
            stops: Vec::new(),
            end: None,
            peak: None,
            trap_stops: Stops::default(),
            is_deaf: from.is_deaf,
            effects: None,
            failure: None,
        };
        if task.has_trial {
            self.try_each_control(round, from, &mut trip)?;
        } else if from.is_deaf.is_none()
            && (from.fruitless > 0 || matches!(task.from, Key::Wanderer(_)))
        {
            self.try_hearing(round, from, &mut trip)?;
        }
        let (climbs, is_deaf) = (matches!(task.from, Key::Rung(_)), trip.is_deaf == Some(true));
        let random = || round.controls.input(dice, 2 * task.ticks, climbs, is_deaf);
        let script = from
            .script
            .then(task.recording.clone().unwrap_or_else(random).runs())
            .first(round.last_tick);
        self.go_to(from)?;
        let mut probes = round.probes.succeeding(self.probes.take());
        let played = self.play(round, task, &script, &mut probes, &mut trip);
        trip.trap_stops = probes.stops();
        self.probes = Some(probes);
        trip.script = script.first(played);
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
        while tick < last.min(script.ticks()) {
            trip.ticks += 1;
            let pads = script.pads_at(tick + 1);
            let known = goals.len();
            if let Err(end) = self.probe_tick(pads, probes, &mut goals) {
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
            if let Some(value) =
                self.toward(round).filter(|&value| trip.peak.is_none_or(|peak| value > peak.0))
            {
                trip.peak = Some((value, tick));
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
        let (tick, is_spoilt) = (self.session.ticks(), round.archive.place(task.from).is_spoilt);
        Sampler::for_numbers().read(&mut self.session, &mut self.row);
        let mut sightings = round.values.unseen(self.session.schema(), &self.row);
        sightings.retain(|&sighting| seen.values.insert(sighting));
        let toward = self.toward(round).filter(|&value| {
            round.archive.wants_rung(value, tick, is_spoilt)
                && seen.rungs.insert(round.archive.rung_of(value))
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
