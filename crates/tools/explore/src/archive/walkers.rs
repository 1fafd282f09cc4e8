//! Long walks, which reach what takes time and shows nothing new on the way: a timer's end, a
//! game's last life, an attract mode. A walker goes one step further in a round.

use sameframe_scenario::random::Dice;
use serde::{Deserialize, Serialize};

use super::Place;
use crate::controls::Taps;
use crate::limits::count_within;
use crate::scout::Hearing;

/// The ticks for which a walker goes on with no new code, by its slot.
const MAX_QUIET_TICKS: [u64; 4] = [16_000, 600, 2400, 1200];
/// Where input does nothing, a walker may wait this long for new code: on a still screen, and on a busy one.
const WAIT_TICKS: [u64; 2] = [600, 2400];
/// A walker is dropped after so many steps in a row that failed, or that tapped a button in vain.
const MAX_STUCK_STEPS: u32 = 4;
/// A longer script takes too long to play again to be of use.
const MAX_WALK_TICKS: u64 = 60_000;

/// What a walker does in one round.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub ticks: u64,
    pub taps: Taps,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Walker {
    place: Place,
    step: Step,
    walked_ticks: u64,
    /// Since it last met new code.
    quiet_ticks: u64,
    hearing: Hearing,
    /// While it waits where input does nothing: for how long it has, with no new code.
    waited_ticks: Option<u64>,
    stuck_steps: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Walkers {
    slots: Vec<Option<Walker>>,
    /// Waits that led to nothing. Each makes the next less likely.
    vain_waits: u64,
}

impl Walkers {
    pub(super) fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.slots.iter_mut().flatten().map(|walker| &mut walker.place)
    }

    pub(super) fn place(&self, slot: usize) -> &Place {
        &self.slots[slot].as_ref().expect("a key is made only for a slot that is filled").place
    }

    /// The slots and steps of those that walk now, each by a `chance`. There is room for `count` from now on.
    pub fn plan(&mut self, count: usize, chance: u64, dice: &mut Dice) -> Vec<(usize, Step)> {
        self.slots.resize(count, None);
        let mut steps = Vec::new();
        // One at a time, since others would most often wait on the same screen.
        let mut may_wait = self.slots.iter().flatten().all(|own| own.waited_ticks.is_none());
        for (slot, walker) in self.slots.iter_mut().enumerate() {
            let chance = if slot == 0 { 2 * chance } else { chance };
            let Some(walker) = walker.as_mut().filter(|_| dice.chance(chance)) else { continue };
            let Hearing { is_deaf, is_still } = walker.hearing;
            let was_tapped = walker.step.taps != Taps::Never;
            let is_paused = was_tapped && is_still;
            if is_deaf && !was_tapped && may_wait && dice.chance(100 / (1 + self.vain_waits)) {
                walker.waited_ticks = Some(0);
                may_wait = false;
            }
            let max_wait = WAIT_TICKS[usize::from(!is_still)];
            if walker.waited_ticks.take_if(|waited| *waited >= max_wait).is_some() {
                self.vain_waits += 1;
            }
            let (ticks, taps) = match walker.waited_ticks {
                Some(_) => (200..=400, Taps::Never),
                None if is_deaf || is_paused => (48..=128, Taps::AtStart),
                None => (
                    if slot == 0 { 300..=700 } else { 150..=450 },
                    // At the end, so that if it pauses the game little is lost.
                    if dice.chance(30) { Taps::AtEnd } else { Taps::Never },
                ),
            };
            walker.step = Step { ticks: dice.within(ticks), taps };
            steps.push((slot, walker.step));
        }
        steps
    }

    /// Moves a walker to where its step ended. After a step that did not end, it tries again.
    pub fn advance(&mut self, slot: usize, end: Option<(Place, Hearing)>, has_new_code: bool) {
        let Some(walker) = &mut self.slots[slot] else { return };
        let is_stuck = end.as_ref().is_none_or(|(_, hearing)| {
            walker.step.taps == Taps::AtStart && (hearing.is_deaf || hearing.is_still)
        });
        walker.stuck_steps = if is_stuck && !has_new_code { walker.stuck_steps + 1 } else { 0 };
        if let Some((place, hearing)) = end {
            let ticks = place.script.ticks() - walker.place.script.ticks();
            let quiet = |before: u64| if has_new_code { 0 } else { before + ticks };
            walker.walked_ticks += ticks;
            walker.quiet_ticks = quiet(walker.quiet_ticks);
            walker.waited_ticks = walker.waited_ticks.filter(|_| hearing.is_deaf).map(quiet);
            walker.hearing = hearing;
            walker.place = place;
        }
        // What follows a difference is seldom of use, so such a walk is not a long one.
        let kind = if walker.place.is_spoilt { 1 } else { slot % MAX_QUIET_TICKS.len() };
        if walker.stuck_steps >= MAX_STUCK_STEPS
            || walker.walked_ticks >= MAX_WALK_TICKS
            || (walker.quiet_ticks >= MAX_QUIET_TICKS[kind] && walker.waited_ticks.is_none())
        {
            self.retire(slot);
        }
    }

    pub fn retire(&mut self, slot: usize) {
        self.slots[slot] = None;
    }

    /// Fills the empty slots from the first of `places`.
    pub fn recruit(&mut self, places: impl Iterator<Item = Place>) {
        for (slot, place) in self.slots.iter_mut().filter(|slot| slot.is_none()).zip(places) {
            *slot = Some(Walker { place, ..Walker::default() });
        }
    }

    /// Drops the last of them until the rest are within `limit`, and returns their bytes.
    pub(super) fn prune(&mut self, limit: u64, bytes: impl Fn(&Place) -> u64) -> u64 {
        let each = self.slots.iter().map(|slot| slot.as_ref().map_or(0, |own| bytes(&own.place)));
        let kept = count_within(each, limit);
        self.slots.truncate(kept);
        self.places_mut().map(|place| bytes(place)).sum()
    }
}
