//! The places from which the search can go on, and the choice among them.

mod ladders;
mod walkers;

use std::sync::Arc;

use sameframe_scenario::Checkpoint;
use sameframe_scenario::random::Dice;
use serde::{Deserialize, Serialize};

pub(crate) use self::ladders::{Ladders, Rung};
pub(crate) use self::walkers::{Step, Walkers};
use crate::limits::{Limits, count_within};
use crate::script::Script;

const MAX_FINDS: usize = 2048;
/// So many ticks in vain halve a kind of trip's share.
const HALVING_TICKS: u64 = 1000;

/// A state of the original, and the way there.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    pub script: Script,
    /// Made again from the script when a search is resumed.
    #[serde(skip)]
    pub checkpoint: Option<Arc<Checkpoint>>,
    pub worth: u64,
    /// Trips from it since one last found anything.
    pub fruitless: u32,
    /// Whether input has no effect here, once that has been tried.
    pub is_deaf: Option<bool>,
    /// The port is known to have differed on the way here, which may hide other mistakes.
    pub is_spoilt: bool,
    /// The ladder to which trips from here add rungs.
    pub ladder: u32,
}

impl Place {
    fn weight(&self) -> u64 {
        let handicap =
            if self.is_deaf == Some(true) { 16 } else { 1 } * if self.is_spoilt { 4 } else { 1 };
        1 + (self.worth << 16) / (u64::from(1 + self.fruitless).pow(2) * handicap)
    }
}

/// Where in the archive a place is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Find(usize),
    Rung(Rung),
    Walker(usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Archive {
    /// The start, and then where new code or values were met.
    finds: Vec<Place>,
    pub ladders: Ladders,
    pub walkers: Walkers,
    finds_yield: Yield,
    walks_yield: Yield,
}

/// How well a kind of trip has paid lately: the ticks spent on it, which new code writes off.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Yield {
    vain_ticks: u64,
}

impl Yield {
    fn note(&mut self, ticks: u64, goals: usize) {
        self.vain_ticks = (self.vain_ticks + ticks) * 4 / (4 + goals as u64);
    }

    /// How much of its share it keeps while a ladder is rising, in percent.
    fn percent(self) -> u64 {
        (100 * HALVING_TICKS / (HALVING_TICKS + self.vain_ticks)).max(25)
    }
}

impl Archive {
    pub fn new(start: Place) -> Self {
        Self { finds: vec![start], ..Self::default() }
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.finds.iter_mut().chain(self.ladders.places_mut()).chain(self.walkers.places_mut())
    }

    pub fn place(&self, key: Key) -> &Place {
        match key {
            Key::Find(index) => &self.finds[index],
            Key::Rung(rung) => self.ladders.place(rung),
            Key::Walker(slot) => self.walkers.place(slot),
        }
    }

    /// A find or a rung, for a short trip.
    pub fn pick(&self, dice: &mut Dice) -> Key {
        let finds =
            if self.ladders.is_rising() { 35 * self.finds_yield.percent() / 100 } else { 75 };
        let climbs = !dice.chance(finds);
        if let Some(rung) = self.ladders.pick(dice).filter(|_| climbs) {
            return Key::Rung(rung);
        }
        Key::Find(pick_by_weight(dice, self.finds.iter().map(Place::weight)).unwrap_or(0))
    }

    /// How likely each walker is to take a step in a round, in percent.
    pub fn walk_chance(&self) -> u64 {
        if self.ladders.is_rising() { self.walks_yield.percent() } else { 100 }
    }

    pub fn note_yield(&mut self, key: Key, ticks: u64, goals: usize) {
        match key {
            Key::Find(_) => self.finds_yield.note(ticks, goals),
            Key::Walker(_) => self.walks_yield.note(ticks, goals),
            Key::Rung(_) => {}
        }
    }

    /// Notes how a trip from a place went. No place may have been added since it was picked.
    pub fn note_trip(&mut self, key: Key, is_fruitful: bool, is_deaf: Option<bool>) {
        let place = match key {
            Key::Find(index) => self.finds.get_mut(index),
            Key::Rung(rung) => self.ladders.note_trip(rung),
            Key::Walker(_) => None,
        };
        if let Some(place) = place {
            place.fruitless = if is_fruitful { place.fruitless / 2 } else { place.fruitless + 1 };
            place.is_deaf = is_deaf.or(place.is_deaf);
        }
    }

    pub fn add_find(&mut self, place: Place) {
        self.finds.push(place);
    }

    /// Drops the least promising places, until the rest are within the limit. The start always stays.
    pub fn prune(&mut self, limits: &Limits) {
        let bytes = |place: &Place| limits.bytes_of_place(&place.script);
        let taken = self.walkers.prune(limits.places / 4, bytes)
            + self.ladders.prune(limits.places / 2, bytes)
            + bytes(&self.finds[0]);
        let others = &mut self.finds[1..];
        if others.len() >= MAX_FINDS
            || taken + others.iter().map(bytes).sum::<u64>() > limits.places
        {
            others.sort_by_key(|place| std::cmp::Reverse(place.weight()));
            let kept = count_within(others.iter().map(bytes), limits.places.saturating_sub(taken));
            self.finds.truncate(MAX_FINDS.min(1 + kept));
        }
    }
}

/// The index of one of the weights, each as likely as it is large.
fn pick_by_weight(dice: &mut Dice, weights: impl Iterator<Item = u64> + Clone) -> Option<usize> {
    let total = weights.clone().sum::<u64>().checked_sub(1)?;
    Some(count_within(weights, dice.within(0..=total)))
}
