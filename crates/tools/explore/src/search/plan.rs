//! Choosing a round's trips, within the budget and the room for what they bring back.

use super::Search;
use crate::archive::{Key, Step};
use crate::controls::{Style, Taps};
use crate::scout::{STRIDE, Task, TaskInput};
use crate::script::Script;
use crate::tours;

/// Small rounds build on each other sooner, and large ones keep many cores busy. So they grow.
const TRIPS: [u64; 2] = [8, 256];
const TICKS_PER_MORE_TRIPS: u64 = 16_000;
/// One trip in so many is a walker's. Those are longer, and take up to half of the ticks.
const TRIPS_PER_WALKER: u64 = 4;
const MAX_STOPS: u64 = 8;
const MAX_RECORDING_STOPS: u64 = 1024;
/// One trip in so many tries each control: at first, and in the end.
const TRIAL_INTERVAL: [u64; 2] = [8, 128];
/// No trip goes on from a later tick, unless `--ticks` says.
const MAX_SCRIPT_TICKS: u64 = 1_000_000;

impl Search<'_> {
    pub(super) fn last_tick(&self) -> u64 {
        self.request.scenario.settings().ticks.unwrap_or(MAX_SCRIPT_TICKS)
    }

    /// None are left once the budget has no room for another.
    pub(super) fn plan(&mut self) -> Vec<Task> {
        let owed =
            tours::tours(&self.state.pending).iter().map(|tour| tours::ticks_of(tour)).sum::<u64>();
        let mut ticks_left = self.request.budget.saturating_sub(self.state.ticks + owed);
        let mut bytes_left = self.limits.round;
        let count = (TRIPS[0] + self.state.ticks / TICKS_PER_MORE_TRIPS).min(TRIPS[1]);
        let mut steps = self.plan_walks(count / TRIPS_PER_WALKER).into_iter();
        let mut tasks = Vec::new();
        for index in 0..count {
            // Walks are spread through the round, so that one which is cut short has some of each kind.
            let step = index.is_multiple_of(TRIPS_PER_WALKER).then(|| steps.next()).flatten();
            let mut task = match step {
                Some((slot, step)) => self.walk(slot, step),
                None => self.long_trip().unwrap_or_else(|| self.short_trip()),
            };
            let trip = self.state.trips + tasks.len() as u64;
            task.has_trial = step.is_none()
                && ticks_left > 2000
                && trip >= self.state.next_trial
                && self.state.archive.place(task.from).is_deaf.is_none();
            task.ticks = task.ticks.min(ticks_left / 10);
            let script = &self.state.archive.place(task.from).script;
            let showing = self.request.subject.map_or(0, |_| script.ticks() + task.input_ticks());
            let ticks = task.max_ticks(self.controls.len()) + showing;
            let place_bytes = self.limits.bytes_of_place(script);
            task.max_stops = stops_within(self.limits.round / TRIPS[0], place_bytes, MAX_STOPS);
            let bytes = (task.max_stops as u64 + 1) * place_bytes;
            if task.ticks > 0 && ticks <= ticks_left && (bytes <= bytes_left || tasks.is_empty()) {
                ticks_left -= ticks;
                bytes_left = bytes_left.saturating_sub(bytes);
                if task.has_trial {
                    self.state.next_trial = trip + trip.clamp(TRIAL_INTERVAL[0], TRIAL_INTERVAL[1]);
                }
                tasks.push(task);
            }
        }
        tasks
    }

    /// Rounds that play each recording whole.
    pub(super) fn plan_recordings(&self, scripts: Vec<Script>) -> Vec<Vec<Task>> {
        let most = (MAX_RECORDING_STOPS / scripts.len().max(1) as u64).max(MAX_STOPS);
        let trips = scripts.len().min(TRIPS[0] as usize) as u64;
        let task = |script: &Script| {
            let place_bytes = self.limits.bytes_of_place(script);
            Task {
                from: Key::Find(0),
                seed: 0,
                ticks: script.ticks(),
                has_trial: false,
                input: TaskInput::Recording(script.clone()),
                floor: None,
                max_stops: stops_within(self.limits.round / trips, place_bytes, most),
            }
        };
        scripts
            .chunks(TRIPS[0] as usize)
            .map(|scripts| scripts.iter().map(task).collect())
            .collect()
    }

    fn plan_walks(&mut self, walkers: u64) -> Vec<(usize, Step)> {
        let (last_tick, state) = (self.last_tick(), &mut self.state);
        let chance = state.archive.walk_chance();
        let mut steps = state.archive.walkers.plan(walkers as usize, chance, &mut state.dice);
        steps.retain(|&(slot, _)| {
            let has_room = state.archive.place(Key::Walker(slot)).script.ticks() < last_tick;
            if !has_room {
                state.archive.walkers.retire(slot);
            }
            has_room
        });
        steps
    }

    fn walk(&mut self, slot: usize, step: Step) -> Task {
        let climbs = self.toward.is_some() && self.state.dice.chance(50);
        self.task(Key::Walker(slot), step.ticks, Style { climbs, taps: step.taps })
    }

    fn long_trip(&mut self) -> Option<Task> {
        let (top, floor) = self.state.archive.ladders.take_long_trip()?;
        let ticks = STRIDE * self.state.dice.within(100..=200);
        let task = self.task(Key::Rung(top), ticks, Style { climbs: true, taps: Taps::AtRandom });
        self.has_room(task.from).then_some(Task { floor: Some(floor), ..task })
    }

    fn short_trip(&mut self) -> Task {
        let from = self.state.archive.pick(&mut self.state.dice);
        let from = if self.has_room(from) { from } else { Key::Find(0) };
        let climbs = matches!(from, Key::Rung(_));
        let ticks = STRIDE * self.state.dice.within(if climbs { 5..=18 } else { 6..=24 });
        self.task(from, ticks, Style { climbs, taps: Taps::AtRandom })
    }

    fn has_room(&self, from: Key) -> bool {
        self.state.archive.place(from).script.ticks() < self.last_tick()
    }

    fn task(&mut self, from: Key, ticks: u64, style: Style) -> Task {
        let (seed, input) = (self.state.dice.roll(), TaskInput::Random(style));
        Task { from, seed, ticks, has_trial: false, input, floor: None, max_stops: 0 }
    }
}

/// How many places a trip may bring back besides its end.
fn stops_within(bytes: u64, place_bytes: u64, most: u64) -> usize {
    (bytes / place_bytes).saturating_sub(1).clamp(1, most) as usize
}
