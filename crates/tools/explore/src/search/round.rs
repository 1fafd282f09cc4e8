//! One round: choosing its trips, and taking in what they found.

use std::sync::Arc;

use sameframe_coverage::Probes;
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::Checkpoint;
use sameframe_scenario::random::Control;

use super::Search;
use crate::archive::{Key, Place};
use crate::cover::TAIL_TICKS;
use crate::scout::{Round, STRIDE, Stop, Task, Trip};
use crate::script::Script;
use crate::{parallel, tours};

/// Small rounds build on each other sooner, and large ones keep many cores busy. So they grow.
const TRIPS: [u64; 2] = [8, 256];
const TICKS_PER_MORE_TRIPS: u64 = 16_000;
const MAX_STOPS: usize = 8;
/// One trip in so many tries each control. Early on, more do.
const TRIAL_INTERVAL: u64 = 64;
/// One in so many is shown to the port though it found nothing, since a mistake may need no new code.
const SHOWN_INTERVAL: u64 = 8;
/// Traps on branches may stop the original this often in a tick, on average.
const MAX_TRAPS_PER_TICK: u64 = 40;
/// No trip goes on from a later tick, unless `--ticks` says.
const MAX_SCRIPT_TICKS: u64 = 1_000_000;

impl Search<'_> {
    /// Returns false if the budget has no room for another trip.
    pub(super) fn play_round(&mut self) -> Result<bool> {
        let tasks = self.plan();
        self.carry_out(&tasks)?;
        Ok(!tasks.is_empty())
    }

    /// Recordings are played whole, whatever the budget.
    pub(super) fn play_recordings(&mut self, scripts: Vec<Script>) -> Result<()> {
        let max_stops = (self.capacity / 2 / scripts.len().max(1)).max(MAX_STOPS);
        let task = |script: Script| Task {
            from: Key::Find(0),
            seed: 0,
            ticks: script.ticks(),
            has_trial: false,
            recording: Some(script),
            max_stops,
        };
        let tasks: Vec<_> = scripts.into_iter().map(task).collect();
        for tasks in tasks.chunks(TRIPS[0] as usize) {
            let surveys = self.state.surveys.len();
            self.carry_out(tasks)?;
            if self.state.surveys.len() > surveys {
                self.carry_out(tasks)?;
            }
        }
        Ok(())
    }

    fn plan(&mut self) -> Vec<Task> {
        let (state, has_port) = (&mut self.state, self.request.subject.is_some());
        let owed: u64 = tours::tours(&state.pending).iter().map(|tour| tours::ticks_of(tour)).sum();
        let mut left = self.request.budget.saturating_sub(state.ticks + owed);
        let longest = self.request.scenario.settings().ticks.unwrap_or(MAX_SCRIPT_TICKS);
        let count = (TRIPS[0] + state.ticks / TICKS_PER_MORE_TRIPS)
            .min(TRIPS[1])
            .min(self.capacity as u64 / 4);
        let (mut tasks, mut taken) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let top = state.archive.take_long_trip();
            let has_room = |key: &Key| state.archive.place(*key).script.ticks() < longest;
            let from = top
                .or_else(|| Some(state.archive.pick(&mut state.dice, &taken)))
                .filter(has_room)
                .unwrap_or(Key::Find(0));
            let (depth, trip) =
                (state.archive.place(from).script.ticks(), state.trips + tasks.len() as u64);
            let strides = match from {
                Key::Rung(_) if top.is_some() => 100..=200,
                Key::Rung(_) => 5..=18,
                Key::Find(_) => 6..=24,
                Key::Wanderer(_) => 32..=64,
            };
            let ticks = (STRIDE * state.dice.within(strides)).min(left / 6);
            let has_trial =
                left > 2000 && (trip % TRIAL_INTERVAL == 0 || [8, 16, 32].contains(&trip));
            let task = Task {
                from,
                seed: state.dice.roll(),
                ticks,
                has_trial,
                recording: None,
                max_stops: MAX_STOPS,
            };
            let cost =
                task.max_ticks(self.controls.len()) + if has_port { depth + 2 * ticks } else { 0 };
            if ticks > 0 && cost <= left {
                left -= cost;
                taken.push(from);
                tasks.push(task);
            }
        }
        tasks
    }

    fn carry_out(&mut self, tasks: &[Task]) -> Result<()> {
        let mut scouts = std::mem::take(&mut self.scouts);
        let round = Round {
            archive: &self.state.archive,
            values: &self.state.values,
            probes: &self.probes,
            controls: self.controls(),
            toward: self.toward.as_ref(),
            last_tick: self.request.scenario.settings().ticks.unwrap_or(MAX_SCRIPT_TICKS),
        };
        let trips = parallel::map(&mut scouts, tasks, |scout, task| scout.travel(&round, task));
        self.scouts = scouts;
        self.merge(tasks, trips?)
    }

    fn merge(&mut self, tasks: &[Task], mut trips: Vec<Trip>) -> Result<()> {
        let spoilt: Vec<_> =
            tasks.iter().map(|task| self.state.archive.place(task.from).is_spoilt).collect();
        tasks.iter().zip(&mut trips).for_each(|(task, trip)| self.take_news(task, trip));
        for ((task, trip), is_spoilt) in tasks.iter().zip(&trips).zip(spoilt) {
            self.keep_places(task, trip, is_spoilt);
        }
        self.state.archive.prune(self.capacity);
        let ticks: u64 = trips.iter().map(|trip| trip.ticks).sum();
        self.state.ticks += ticks;
        if tasks.iter().all(|task| task.recording.is_none()) {
            self.probes
                .limit_stops(trips.iter().map(|trip| &trip.trap_stops), ticks * MAX_TRAPS_PER_TICK);
        }
        self.probes.replant();
        for trip in &trips {
            for stop in trip.stops.iter().filter(|stop| stop.is_in_unknown_code) {
                if stop.checkpoint.as_ref().map(|checkpoint| self.survey(checkpoint)).transpose()?
                    == Some(true)
                {
                    self.state.surveys.push(trip.script.first(stop.tick));
                }
            }
        }
        Ok(())
    }

    /// Adds the code that runs at a checkpoint to the outline. Returns false if that has it already.
    pub(super) fn survey(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        self.scouts[0].session.restore(checkpoint)?;
        let (outline, machine) = (self.probes.outline(), self.scouts[0].session.oracle().machine());
        let is_lacking = outline.lacks_running_code(machine);
        if is_lacking {
            self.probes = Probes::new(Arc::new(outline.extended(machine)), &self.probes.reached());
        }
        Ok(is_lacking)
    }

    /// Leaves in a trip's stops only what no earlier trip found, and notes all but the places.
    fn take_news(&mut self, task: &Task, trip: &mut Trip) {
        let tapped = self.controls().tapped();
        let state = &mut self.state;
        for stop in &mut trip.stops {
            stop.goals.retain(|&goal| self.probes.add(goal));
            stop.sightings.retain(|&sighting| state.values.add(sighting));
            state.goals += stop.goals.len();
        }
        let last_new_code =
            trip.stops.iter().rfind(|stop| !stop.goals.is_empty()).map(|stop| stop.tick);
        state.witnesses.extend(last_new_code.map(|tick| trip.script.first(tick + TAIL_TICKS)));
        let peak =
            trip.peak.filter(|&(value, _)| state.peak.as_ref().is_none_or(|best| value > best.0));
        state.peak =
            peak.map(|(value, tick)| (value, trip.script.first(tick))).or(state.peak.take());

        let has_new_values = trip.stops.iter().any(|stop| !stop.sightings.is_empty());
        let is_fruitful = last_new_code.is_some() || peak.is_some();
        state.archive.note_trip(task.from, is_fruitful, trip.is_deaf);
        state.trips += 1;
        let is_shown = is_fruitful
            || has_new_values
            || task.recording.is_some()
            || state.trips.is_multiple_of(SHOWN_INTERVAL);
        state
            .pending
            .extend((is_shown && self.request.subject.is_some()).then(|| trip.script.clone()));
        trip.effects.iter().for_each(|effects| state.lessons.learn(effects));
        match &trip.failure {
            Some((_, pads)) if Control::held_in(*pads).any(|own| tapped.contains(&own)) => {
                state.lessons.lost_taps += 1
            }
            Some((why, _)) => state.failures.get_or_insert_with(|| (0, why.clone())).0 += 1,
            None => {}
        }
    }

    fn keep_places(&mut self, task: &Task, trip: &Trip, is_spoilt: bool) {
        let archive = &mut self.state.archive;
        let place = |tick, checkpoint: &Option<_>, worth| {
            let script = trip.script.first(tick);
            Place { script, checkpoint: checkpoint.clone(), worth, is_spoilt, ..Place::default() }
        };
        for stop in trip.stops.iter().filter(|stop| stop.checkpoint.is_some()) {
            if worth(stop) > 0 {
                archive.add_find(place(stop.tick, &stop.checkpoint, worth(stop)));
            }
            if let Some(value) = stop.toward {
                archive.add_rung(value, place(stop.tick, &stop.checkpoint, 0), self.capacity);
            }
        }
        let end = trip.end.is_some().then(|| place(trip.script.ticks(), &trip.end, 0));
        match (task.from, end) {
            (Key::Wanderer(index), end) => archive.move_wanderer(index, end),
            (_, Some(end))
                if trip.is_deaf != Some(true) || trip.stops.iter().any(|stop| worth(stop) > 0) =>
            {
                archive.offer_wanderer(end)
            }
            _ => {}
        }
    }
}

/// New code counts for far more than a new value.
fn worth(stop: &Stop) -> u64 {
    match stop.goals.len() {
        0 => u64::from(!stop.sightings.is_empty()),
        goals => 8 + 4 * u64::from(goals.ilog2()),
    }
}
