//! Climbing the `toward` value. A ladder has a place, a rung, for each cell of the value.
//!
//! A top that has stood for long may be a level's end, where only waiting leads on and the value
//! then falls. So long trips are made from it, and where they fall the next ladder begins.

use std::collections::BTreeMap;

use sameframe_scenario::random::Dice;
use serde::{Deserialize, Serialize};

use super::{Place, pick_by_weight};

const MAX_LADDERS: usize = 8;
const MAX_RUNGS: usize = 192;
/// After this many fruitless trips, a rung is given to any other arrival.
const TIRED: u32 = 2;
/// A long trip is made from the top after it has stood for this many trips, and twice as many, and so on.
const FIRST_LONG_TRIP: u64 = 16;
/// One fall may be only a lost life.
const FALLS_AT_AN_END: u32 = 2;
/// A ladder whose top has stood for this many trips is no longer rising.
const STALLED: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rung {
    ladder: u32,
    cell: i64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Ladder {
    rungs: BTreeMap<i64, Place>,
    /// A cell is the values that are alike but for this many low bits.
    shift: u32,
    /// Trips from rungs since the top was reached.
    stall: u64,
    long_trips: u32,
    /// Those of them that fell.
    falls: u32,
    /// If the next ladder began here: a value above which this one had not ended after all.
    end: Option<i64>,
}

impl Ladder {
    fn top(&self) -> Option<i64> {
        self.rungs.keys().next_back().copied()
    }

    fn is_above_top(&self, value: i64) -> bool {
        self.top().is_none_or(|top| value >> self.shift > top)
    }

    /// The value at so many sixteenths of the way from the foot to the top.
    fn value_at(&self, sixteenths: i128) -> Option<i64> {
        let [foot, top] =
            [*self.rungs.keys().next()?, self.top()?].map(|cell| i128::from(cell) << self.shift);
        Some((foot + (top - foot) * sixteenths / 16).min(i64::MAX.into()) as i64)
    }

    fn wants(&self, value: i64, ticks: u64, is_spoilt: bool) -> bool {
        self.rungs.get(&(value >> self.shift)).is_none_or(|own| {
            own.fruitless >= TIRED || (is_spoilt, ticks) < (own.is_spoilt, own.script.ticks())
        })
    }

    /// One near the top. The longer the top has stood, the further back, since it may be a dead end.
    fn pick(&self, dice: &mut Dice) -> i64 {
        let wants_unspoilt = dice.chance(25) && self.rungs.values().any(|place| !place.is_spoilt);
        let rungs =
            self.rungs.iter().rev().filter(|(_, place)| !(wants_unspoilt && place.is_spoilt));
        let rungs: Vec<_> = rungs.take(4 + self.stall as usize / 2).collect();
        let mut draw = || {
            let reach = dice.within(0..=rungs.len() as u64 - 1);
            rungs[dice.within(0..=reach) as usize]
        };
        let (first, second) = (draw(), draw());
        *if first.1.is_deaf == Some(true) { second.0 } else { first.0 }
    }

    fn widen_cells(&mut self) {
        self.shift += 1;
        let rungs = std::mem::take(&mut self.rungs).into_iter().rev();
        self.rungs = rungs.map(|(cell, place)| (cell >> 1, place)).collect();
    }
}

/// By number, in the order in which they began.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ladders {
    all: BTreeMap<u32, Ladder>,
    last_number: u32,
}

impl Default for Ladders {
    fn default() -> Self {
        Self { all: [(0, Ladder::default())].into(), last_number: 0 }
    }
}

impl Ladders {
    pub(super) fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.all.values_mut().flat_map(|ladder| ladder.rungs.values_mut())
    }

    pub(super) fn place(&self, rung: Rung) -> &Place {
        &self.all[&rung.ladder].rungs[&rung.cell]
    }

    pub fn is_rising(&self) -> bool {
        self.all.values().any(|ladder| !ladder.rungs.is_empty() && ladder.stall < STALLED)
    }

    pub(super) fn pick(&self, dice: &mut Dice) -> Option<Rung> {
        let weight = |ladder: &Ladder| match (ladder.top(), ladder.end) {
            (None, _) => 0,
            (_, end) => 1 + (1 << 20) / (32 + ladder.stall) / if end.is_some() { 4 } else { 1 },
        };
        let index = pick_by_weight(dice, self.all.values().map(weight))?;
        let (&number, ladder) = self.all.iter().nth(index)?;
        Some(Rung { ladder: number, cell: ladder.pick(dice) })
    }

    /// The last ladder's top, if a long trip from it is due, and the value below which that has fallen.
    pub fn take_long_trip(&mut self) -> Option<(Rung, i64)> {
        let (&number, ladder) = self.all.iter_mut().next_back()?;
        let trip = (Rung { ladder: number, cell: ladder.top()? }, ladder.value_at(4)?);
        (ladder.stall >> ladder.long_trips >= FIRST_LONG_TRIP).then(|| {
            ladder.long_trips += 1;
            trip
        })
    }

    pub(super) fn note_trip(&mut self, rung: Rung) -> Option<&mut Place> {
        let ladder = self.all.get_mut(&rung.ladder)?;
        ladder.stall += 1;
        ladder.rungs.get_mut(&rung.cell)
    }

    /// The cell of a value, if an arrival from `from` on this tick is better than the place that has its rung.
    pub fn wanted_cell(&self, from: &Place, value: i64, tick: u64) -> Option<i64> {
        let ladder = self.all.get(&from.ladder)?;
        ladder.wants(value, tick, from.is_spoilt).then_some(value >> ladder.shift)
    }

    pub fn is_above_top(&self, from: &Place, value: i64) -> bool {
        self.all.get(&from.ladder).is_some_and(|ladder| ladder.is_above_top(value))
    }

    pub fn add(&mut self, value: i64, place: Place) {
        let number = place.ladder;
        let Some(ladder) = self.all.get_mut(&number) else { return };
        if ladder.is_above_top(value) {
            ladder.stall = 0;
            ladder.long_trips = 0;
            ladder.falls = 0;
        }
        if ladder.wants(value, place.script.ticks(), place.is_spoilt) {
            ladder.rungs.insert(value >> ladder.shift, place);
        }
        while ladder.rungs.len() > MAX_RUNGS {
            ladder.widen_cells();
        }
        // What was taken for its end was only an obstacle, and the fall a lost life.
        if ladder.end.take_if(|end| value > *end).is_some() {
            self.all.retain(|&other, _| other <= number);
        }
    }

    /// Notes where a long trip fell, and begins a ladder there if the top that it left seems to be an end.
    pub fn note_fall(&mut self, value: i64, mut foot: Place) {
        let last = self.all.iter_mut().next_back();
        let Some((_, ladder)) = last
            .filter(|(number, ladder)| **number == foot.ladder && ladder.stall >= FIRST_LONG_TRIP)
        else {
            return;
        };
        ladder.falls += 1;
        if ladder.falls < FALLS_AT_AN_END {
            // Another is due at once.
            ladder.long_trips = ladder.long_trips.saturating_sub(1);
            return;
        }
        ladder.end = ladder.value_at(17);
        self.last_number += 1;
        foot.ladder = self.last_number;
        let next = Ladder { shift: ladder.shift, ..Ladder::default() };
        self.all.insert(foot.ladder, next);
        self.add(value, foot);
        if self.all.len() > MAX_LADDERS {
            self.all.pop_first();
        }
    }

    /// Thins them until they are within `limit`, or one short ladder is left. Returns their bytes.
    pub(super) fn prune(&mut self, limit: u64, bytes: impl Fn(&Place) -> u64) -> u64 {
        loop {
            let total = self.places_mut().map(|place| bytes(place)).sum();
            let count = self.all.len();
            match self.all.values_mut().max_by_key(|ladder| ladder.rungs.len()) {
                _ if total <= limit => return total,
                Some(longest) if longest.rungs.len() > 2 => longest.widen_cells(),
                _ if count > 1 => _ = self.all.pop_first(),
                _ => return total,
            }
        }
    }
}

// The expected ladders follow from the rule at the top of this file.
#[cfg(test)]
mod tests {
    use super::*;

    /// Makes fruitless trips until a long one is due, and returns the value below which that has fallen.
    fn stall(ladders: &mut Ladders) -> i64 {
        loop {
            let rung = ladders.pick(&mut Dice::new(0)).unwrap();
            ladders.note_trip(rung);
            if let Some((_, floor)) = ladders.take_long_trip() {
                return floor;
            }
        }
    }

    #[test]
    fn two_falls_from_a_standing_top_begin_a_ladder_which_goes_if_that_top_is_passed() {
        let mut ladders = Ladders::default();
        (0..=16).for_each(|step| ladders.add(100 * step, Place::default()));
        ladders.note_fall(5, Place::default());
        assert_eq!(ladders.all.len(), 1);

        assert_eq!(stall(&mut ladders), 400);
        ladders.note_fall(5, Place::default());
        assert!(ladders.all.len() == 1 && ladders.take_long_trip().is_some());
        ladders.note_fall(5, Place::default());
        let on_second = Place { ladder: 1, ..Place::default() };
        assert_eq!(ladders.wanted_cell(&on_second, 300, 9), Some(300));
        assert_eq!(ladders.wanted_cell(&Place::default(), 300, 9), None);

        ladders.add(1650, Place::default());
        assert_eq!(ladders.all.len(), 2);
        ladders.add(1750, Place::default());
        assert_eq!(ladders.wanted_cell(&on_second, 300, 9), None);
    }
}
