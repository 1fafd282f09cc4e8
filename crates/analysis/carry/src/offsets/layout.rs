//! One struct's offsets and size in the new build, as the votes elect them.

use std::collections::BTreeMap;

use super::classes::{Layout, SURE, Votes};
use crate::Status;

/// One offset that the old build's code uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CarriedOffset {
    /// In the old build.
    pub old: u32,
    /// The widest access there, in bytes.
    pub width: u8,
    /// In the new build, unless it is ambiguous or missing.
    pub new: Option<u32>,
    /// `Same` if it has not moved, and `Changed` if it has.
    pub status: Status,
    /// The evidence, in words.
    pub evidence: String,
    /// The smallest of the items that it is indexed by, among those whose size has changed.
    resized_item: Option<u32>,
}

/// The distance between the items of an array that code indexes or steps through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct CarriedStride {
    /// In the old build.
    pub old: u32,
    /// In the new build, unless its uses disagree.
    pub new: Option<u32>,
}

/// What became of one struct.
#[derive(Clone, Debug, Default)]
pub struct Offsets {
    /// In rising order. Code that names a later item of an array uses an offset beyond the struct.
    pub used: Vec<CarriedOffset>,
    /// In rising order. The struct's size is among them if code indexes an array of it.
    pub strides: Vec<CarriedStride>,
}

impl Offsets {
    pub(super) fn elect(layout: &Layout) -> Self {
        let used: Vec<_> = layout.iter().map(|(&old, votes)| offset(old, votes, layout)).collect();
        let mut ballots = BTreeMap::<u32, Votes>::new();
        for (&offset, votes) in layout {
            // Any other is of an array inside the struct.
            for &([old, new], weight) in
                votes.strides.iter().filter(|own| (offset as u32) < own.0[0])
            {
                ballots.entry(old).or_default().cast(new as i32, weight);
            }
        }
        let stride = |(old, votes): (u32, Votes)| {
            let ends = used.iter().filter(|own| own.old < old);
            let end = ends.filter_map(|own| Some(own.new? + u32::from(own.width))).max();
            let new = votes.winner().map(|(new, _)| new as u32);
            CarriedStride { old, new: new.filter(|&new| end.is_none_or(|end| end <= new)) }
        };
        Self { strides: ballots.into_iter().map(stride).collect(), used }
    }

    /// The new size of a struct that had this one.
    pub fn size(&self, old: u32) -> Option<u32> {
        match self.strides.iter().find(|stride| stride.old == old) {
            Some(stride) => stride.new,
            None => self.size_by_items(old),
        }
    }

    /// One member of two items lies a whole number of sizes apart. At least two such pairs must say so.
    fn size_by_items(&self, old: u32) -> Option<u32> {
        let (mut earlier, mut sizes) = (BTreeMap::new(), Vec::new());
        for (from, to) in self.used.iter().filter_map(|own| Some((own.old, own.new?))) {
            if let Some((first, first_to)) = earlier.insert(from.checked_rem(old)?, (from, to)) {
                let (items, distance) = ((from - first) / old, to.checked_sub(first_to)?);
                sizes.push(distance.is_multiple_of(items).then_some(distance / items)?);
            }
        }
        (sizes.len() > 1 && sizes.iter().all(|&size| size == sizes[0])).then(|| sizes[0])
    }

    /// Takes the uses of an array's later items for uses of the first, once the struct's old size is known.
    pub fn of_one_item(mut self, old_size: u32) -> Self {
        let Some(new_size) = self.size(old_size) else { return self };
        if self.strides.iter().all(|stride| stride.old != old_size) {
            self.strides.push(CarriedStride { old: old_size, new: Some(new_size) });
            self.strides.sort_by_key(|stride| stride.old);
        }
        let later = self.used.split_off(self.used.partition_point(|own| own.old < old_size));
        let mut items = BTreeMap::<u32, Vec<CarriedOffset>>::new();
        for own in later {
            let before = (own.old / old_size).checked_mul(new_size);
            let new = own.new.zip(before).and_then(|(new, before)| new.checked_sub(before));
            if new.is_some_and(|new| new < new_size) {
                let old = own.old % old_size;
                let status = if new == Some(old) { Status::Same } else { Status::Changed };
                items.entry(old).or_default().push(CarriedOffset { old, new, status, ..own });
            }
        }
        for (old, mut uses) in items {
            let is_agreed = uses.iter().all(|own| own.new == uses[0].new);
            match self.used.binary_search_by_key(&old, |own| own.old) {
                Err(place) if is_agreed => self.used.insert(place, uses.remove(0)),
                Ok(place) if is_agreed && self.used[place].status == Status::Missing => {
                    self.used[place] = uses.remove(0);
                }
                _ => {}
            }
        }
        self
    }

    /// Where a member of `size` bytes went. One that no code uses is placed if what lies on both sides
    /// of it has moved by one distance. An array whose items have changed size is not placed.
    pub fn member(&self, offset: u32, size: u32) -> Option<u32> {
        let moved = |own: &CarriedOffset| Some(own.new?.wrapping_sub(own.old));
        let inside = || {
            self.used.iter().filter(|own| (offset..offset.saturating_add(size)).contains(&own.old))
        };
        if inside().any(|own| own.resized_item.is_some_and(|item| item < size)) {
            return None;
        }
        let mut distances = inside().filter_map(moved);
        let distance = match distances.next() {
            Some(first) => distances.all(|other| other == first).then_some(first),
            None => {
                let before = self.used.iter().rev().filter(|own| own.old < offset).find_map(moved);
                let after = self.used.iter().filter(|own| own.old > offset).find_map(moved);
                after.filter(|&after| after == before.unwrap_or(0))
            }
        };
        distance.map(|distance| offset.wrapping_add(distance))
    }
}

/// A winner that only edited code votes for must keep its place among the sure ones.
fn offset(old: i32, votes: &Votes, layout: &Layout) -> CarriedOffset {
    let sure = |(_, votes): (_, &Votes)| votes.sure_winner();
    let is_in_order = |new: i32| {
        layout.range(..old).rev().find_map(sure).is_none_or(|before| before < new)
            && layout.range(old..).skip(1).find_map(sure).is_none_or(|after| new < after)
    };
    let winner =
        votes.winner().filter(|&(new, weight)| new >= 0 && (weight >= SURE || is_in_order(new)));
    let uses = if votes.uses == 1 { "1 use".into() } else { format!("{} uses", votes.uses) };
    let (status, evidence) = match (winner, &votes.weights[..]) {
        (Some((new, _)), weights) => {
            let share = if weights.len() == 1 { "all" } else { "most" };
            let status = if new == old { Status::Same } else { Status::Changed };
            (status, format!("{uses}; {share} that are paired agree"))
        }
        (None, []) => (
            Status::Missing,
            format!("{uses}, in code that has no counterpart, or of a variable that was not found"),
        ),
        (None, weights) => {
            let places: Vec<_> =
                weights.iter().take(4).map(|(new, _)| format!("{new:#x}")).collect();
            (Status::Ambiguous, format!("{uses}, whose counterparts use {}", places.join(", ")))
        }
    };
    let resized = votes.strides.iter().filter(|([old, new], _)| old != new);
    CarriedOffset {
        old: old as u32,
        width: votes.width,
        new: winner.map(|(new, _)| new as u32),
        status,
        evidence,
        resized_item: resized.map(|&([old, _], _)| old).min(),
    }
}
