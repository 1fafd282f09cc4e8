//! One round: making its trips, and taking in what they found.

use std::sync::Arc;

use sameframe_coverage::Probes;
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::Checkpoint;
use sameframe_scenario::random::Control;

use super::Search;
use crate::archive::{Key, Place};
use crate::cover::TAIL_TICKS;
use crate::parallel;
use crate::scout::{Round, Stop, Task, Trip};
use crate::script::Script;

/// One in so many is shown to the port though it found nothing, since a mistake may need no new code.
const SHOWN_INTERVAL: u64 = 8;
/// Traps on branches may stop the original this often in a tick, on average.
const MAX_TRAPS_PER_TICK: u64 = 40;

impl Search<'_> {
    /// Returns false if the budget has no room for another trip.
    pub(super) fn play_round(&mut self) -> Result<bool> {
        let tasks = self.plan();
        self.carry_out(&tasks)?;
        Ok(!tasks.is_empty())
    }

    /// Recordings are played whole, whatever the budget.
    pub(super) fn play_recordings(&mut self, scripts: Vec<Script>) -> Result<()> {
        for tasks in self.plan_recordings(scripts) {
            let surveys = self.state.surveys.len();
            self.carry_out(&tasks)?;
            if self.state.surveys.len() > surveys {
                self.carry_out(&tasks)?;
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, tasks: &[Task]) -> Result<()> {
        let mut scouts = std::mem::take(&mut self.scouts);
        let round = Round {
            archive: &self.state.archive,
            values: &self.state.values,
            probes: &self.probes,
            controls: self.controls(),
            toward: self.toward.as_ref(),
            last_tick: self.last_tick(),
        };
        let trips = parallel::map(&mut scouts, tasks, |scout, task| scout.travel(&round, task));
        self.scouts = scouts;
        self.merge(tasks, trips?)?;
        self.limit_witnesses()
    }

    fn merge(&mut self, tasks: &[Task], mut trips: Vec<Trip>) -> Result<()> {
        let origins: Vec<_> =
            tasks.iter().map(|task| self.state.archive.place(task.from).clone()).collect();
        tasks.iter().zip(&mut trips).for_each(|(task, trip)| self.take_news(task, trip));
        for ((task, trip), origin) in tasks.iter().zip(&trips).zip(&origins) {
            self.keep_places(task, trip, origin);
        }
        self.recruit_walkers(tasks, &trips, &origins);
        self.state.archive.prune(&self.limits);
        let ticks: u64 = trips.iter().map(|trip| trip.ticks).sum();
        self.state.ticks += ticks;
        if !tasks.iter().any(Task::is_recording) {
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
        let rises = trip.peak.is_some_and(|(value, _)| {
            state.archive.ladders.is_above_top(state.archive.place(task.from), value)
        });
        let is_fruitful = last_new_code.is_some() || peak.is_some() || rises;
        state.archive.note_trip(task.from, is_fruitful, trip.is_deaf);
        state.archive.note_yield(task.from, trip.ticks, new_goals(trip));
        state.trips += 1;
        let is_shown = is_fruitful
            || has_new_values
            || task.is_recording()
            || state.trips.is_multiple_of(SHOWN_INTERVAL);
        state
            .pending
            .extend((is_shown && self.request.subject.is_some()).then(|| trip.script.clone()));
        trip.activity.inspect(|&bytes| state.lessons.note_activity(bytes));
        state.lessons.is_noise_free |= trip.is_noise_free;
        trip.effects.iter().for_each(|effects| state.lessons.learn(effects));
        match &trip.failure {
            Some((_, pads)) if Control::held_in(*pads).any(|own| tapped.contains(&own)) => {
                state.lessons.lost_taps += 1
            }
            Some((why, _)) => state.failures.get_or_insert_with(|| (0, why.clone())).0 += 1,
            None => {}
        }
    }

    fn keep_places(&mut self, task: &Task, trip: &Trip, origin: &Place) {
        let archive = &mut self.state.archive;
        for stop in trip.stops.iter().filter(|stop| stop.checkpoint.is_some()) {
            let place = || place_after(origin, trip.script.first(stop.tick), &stop.checkpoint);
            if worth(stop) > 0 {
                archive.add_find(Place { worth: worth(stop), ..place() });
            }
            stop.toward.inspect(|&value| archive.ladders.add(value, place()));
        }
        if let Some((value, end)) = trip.fall.zip(end_of(trip, origin)) {
            archive.ladders.note_fall(value, end);
        }
        if let Key::Walker(slot) = task.from {
            let end = end_of(trip, origin).zip(trip.hearing);
            archive.walkers.advance(slot, end, new_goals(trip) > 0);
        }
    }

    /// Walks begin at the ends of the trips that found most.
    fn recruit_walkers(&mut self, tasks: &[Task], trips: &[Trip], origins: &[Place]) {
        let mut ends: Vec<_> = (tasks.iter().zip(trips).zip(origins))
            .filter(|((task, _), _)| !matches!(task.from, Key::Walker(_)))
            .filter(|((_, trip), _)| trip.is_deaf != Some(true) || new_goals(trip) > 0)
            .filter_map(|((_, trip), origin)| Some((new_goals(trip), end_of(trip, origin)?)))
            .collect();
        ends.sort_by_key(|(goals, end)| (end.is_spoilt, std::cmp::Reverse(*goals)));
        self.state.archive.walkers.recruit(ends.into_iter().map(|(_, end)| end));
    }
}

fn place_after(origin: &Place, script: Script, checkpoint: &Option<Arc<Checkpoint>>) -> Place {
    let Place { is_spoilt, ladder, .. } = *origin;
    Place { script, checkpoint: checkpoint.clone(), is_spoilt, ladder, ..Place::default() }
}

fn end_of(trip: &Trip, origin: &Place) -> Option<Place> {
    trip.end.is_some().then(|| place_after(origin, trip.script.clone(), &trip.end))
}

fn new_goals(trip: &Trip) -> usize {
    trip.stops.iter().map(|stop| stop.goals.len()).sum()
}

/// New code counts for far more than a new value.
fn worth(stop: &Stop) -> u64 {
    match stop.goals.len() {
        0 => u64::from(!stop.sightings.is_empty()),
        goals => 8 + 4 * u64::from(goals.ilog2()),
    }
}
