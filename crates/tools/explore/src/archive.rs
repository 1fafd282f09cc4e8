//! The places from which the search can go on, and the choice among them.

use std::collections::BTreeMap;
use std::sync::Arc;

use sameframe_scenario::Checkpoint;
use sameframe_scenario::random::Dice;
use serde::{Deserialize, Serialize};

use crate::script::Script;

const MAX_RUNGS: usize = 192;
const MAX_WANDERERS: usize = 3;
/// A wanderer is dropped after this many trips in a row with nothing new, or with no control.
const MAX_IDLE_TRIPS: u32 = 16;
const MAX_DEAF_TRIPS: u32 = 3;
/// After this many fruitless trips, a rung is given to any other arrival.
const TIRED: u32 = 2;
/// A long trip is made from the top rung after it has stood for this many trips, and twice as many, and so on.
const FIRST_LONG_TRIP: u64 = 16;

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
    /// How many places in a row on the way here were deaf.
    pub deaf_trips: u32,
    /// The port is known to have differed on the way here, which may hide other mistakes.
    pub is_spoilt: bool,
}

impl Place {
    fn weight(&self) -> u64 {
        let handicap =
            if self.is_deaf == Some(true) { 4 } else { 1 } * if self.is_spoilt { 4 } else { 1 };
        1 + (self.worth << 16) / (u64::from(1 + self.fruitless).pow(2) * handicap)
    }
}

/// Where in the archive a place is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Find(usize),
    Rung(i64),
    Wanderer(usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Archive {
    /// The start, and then where new code or values were met.
    finds: Vec<Place>,
    /// A place for each cell of the `toward` value.
    rungs: BTreeMap<i64, Place>,
    rung_shift: u32,
    /// Trips from rungs since the highest was reached.
    stall: u64,
    /// Long trips from the highest.
    long_trips: u32,
    /// The ends of long walks, which reach what takes time and shows nothing new on the way.
    wanderers: Vec<Place>,
}

impl Archive {
    pub fn new(start: Place) -> Self {
        Self { finds: vec![start], ..Self::default() }
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.finds.iter_mut().chain(self.rungs.values_mut()).chain(&mut self.wanderers)
    }

    pub fn place(&self, key: Key) -> &Place {
        match key {
            Key::Find(index) => &self.finds[index],
            Key::Rung(cell) => &self.rungs[&cell],
            Key::Wanderer(index) => &self.wanderers[index],
        }
    }

    /// A wanderer can make only one trip in a round, so those in `taken` are passed over.
    pub fn pick(&self, dice: &mut Dice, taken: &[Key]) -> Key {
        if !self.rungs.is_empty() && dice.chance(if self.stall < 300 { 55 } else { 20 }) {
            return self.pick_rung(dice);
        }
        let free: Vec<_> = (0..self.wanderers.len())
            .map(Key::Wanderer)
            .filter(|key| !taken.contains(key))
            .collect();
        if let Some(&key) = dice.pick(&free).filter(|_| dice.chance(15)) {
            return key;
        }
        let mut left = dice.within(1..=self.finds.iter().map(Place::weight).sum());
        let is_hit = |place: &Place| {
            left = left.saturating_sub(place.weight());
            left == 0
        };
        Key::Find(self.finds.iter().position(is_hit).unwrap_or(0))
    }

    /// The top rung, if a long trip from it is due. It may be a level's end, where only waiting leads on.
    pub fn take_long_trip(&mut self) -> Option<Key> {
        let (&top, _) = self.rungs.last_key_value()?;
        (self.stall >> self.long_trips >= FIRST_LONG_TRIP).then(|| {
            self.long_trips += 1;
            Key::Rung(top)
        })
    }

    /// One near the top. The longer the top has stood, the further back, since it may be a dead end.
    fn pick_rung(&self, dice: &mut Dice) -> Key {
        let wants_unspoilt = dice.chance(25) && self.rungs.values().any(|place| !place.is_spoilt);
        let rungs =
            self.rungs.iter().rev().filter(|(_, place)| !(wants_unspoilt && place.is_spoilt));
        let rungs: Vec<_> = rungs.take(4 + self.stall as usize / 2).collect();
        let mut draw = || {
            let reach = dice.within(0..=rungs.len() as u64 - 1);
            rungs[dice.within(0..=reach) as usize]
        };
        let (first, second) = (draw(), draw());
        Key::Rung(*if first.1.is_deaf == Some(true) { second.0 } else { first.0 })
    }

    /// Notes how a trip from a place went. No place may have been added since it was picked.
    pub fn note_trip(&mut self, key: Key, is_fruitful: bool, is_deaf: Option<bool>) {
        let place = match key {
            Key::Find(index) => self.finds.get_mut(index),
            Key::Rung(cell) => self.rungs.get_mut(&cell),
            Key::Wanderer(index) => self.wanderers.get_mut(index),
        };
        if let Some(place) = place {
            place.fruitless = if is_fruitful { place.fruitless / 2 } else { place.fruitless + 1 };
            place.is_deaf = is_deaf.or(place.is_deaf);
        }
        self.stall += u64::from(matches!(key, Key::Rung(_)));
    }

    pub fn add_find(&mut self, place: Place) {
        self.finds.push(place);
    }

    pub fn rung_of(&self, value: i64) -> i64 {
        value >> self.rung_shift
    }

    pub fn is_above_top(&self, value: i64) -> bool {
        self.rungs.last_key_value().is_none_or(|(&top, _)| self.rung_of(value) > top)
    }

    /// Whether an arrival after so many ticks is better than the place that has this value's rung.
    pub fn wants_rung(&self, value: i64, ticks: u64, is_spoilt: bool) -> bool {
        self.rungs.get(&self.rung_of(value)).is_none_or(|own| {
            own.fruitless >= TIRED || (is_spoilt, ticks) < (own.is_spoilt, own.script.ticks())
        })
    }

    pub fn add_rung(&mut self, value: i64, place: Place, capacity: usize) {
        if self.is_above_top(value) {
            self.stall = 0;
            self.long_trips = 0;
        }
        if self.wants_rung(value, place.script.ticks(), place.is_spoilt) {
            self.rungs.insert(self.rung_of(value), place);
        }
        while self.rungs.len() > MAX_RUNGS.min(capacity / 2) {
            self.rung_shift += 1;
            let rungs = std::mem::take(&mut self.rungs).into_iter().rev();
            self.rungs = rungs.map(|(cell, place)| (cell >> 1, place)).collect();
        }
    }

    /// Moves a wanderer to where its trip ended, if that was anywhere.
    pub fn move_wanderer(&mut self, index: usize, end: Option<Place>) {
        let old = &self.wanderers[index];
        let deaf_trips = if old.is_deaf == Some(true) { old.deaf_trips + 1 } else { 0 };
        let fruitless = if end.is_some() { old.fruitless } else { MAX_IDLE_TRIPS };
        self.wanderers[index] = Place { deaf_trips, fruitless, ..end.unwrap_or_default() };
    }

    pub fn offer_wanderer(&mut self, place: Place) {
        if self.wanderers.len() < MAX_WANDERERS {
            self.wanderers.push(place);
        }
    }

    /// Drops the least promising places, so that at most `capacity` are left.
    pub fn prune(&mut self, capacity: usize) {
        self.wanderers
            .retain(|place| place.fruitless < MAX_IDLE_TRIPS && place.deaf_trips < MAX_DEAF_TRIPS);
        let room = capacity.saturating_sub(self.rungs.len() + self.wanderers.len()).max(1);
        if self.finds.len() > room {
            self.finds[1..].sort_by_key(|place| std::cmp::Reverse(place.weight()));
            self.finds.truncate(room);
        }
    }
}
