//! Where a struct or an array starts, when its layout may have changed.
//!
//! A use of a member does not say where its variable starts, since something may have been added before
//! that member, or to each earlier item. So the start must be shown in another way: by code that passes
//! the whole variable, or by there being no room for it to start any earlier.

use rustc_hash::{FxHashMap, FxHashSet};
use sameframe_machine::Address;

use super::classes::Votes;
use super::flow::Origin;
use super::{Paired, Purpose};
use crate::Carry;
use crate::contents::{Comparison, Contents};
use crate::data::{Ground, Object};

/// What the code shows of one object.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variable {
    /// In the new build.
    pub start: Option<Address>,
    /// Its members have moved within it, or its items have changed size.
    pub is_reshaped: bool,
    /// Unless it is reshaped, this many of its first bytes are known to be laid out as they were.
    pub kept_bytes: u32,
}

/// One object, and the paired pointers into it.
struct Evidence<'a> {
    object: Object,
    uses: Vec<&'a Paired>,
    /// The old and new sizes of its items, if it is an array that code indexes.
    strides: Option<[u32; 2]>,
}

impl Evidence<'_> {
    fn elect_strides(&mut self) {
        let mut ballots = std::collections::BTreeMap::<u32, Votes>::new();
        for own in self.uses.iter().filter(|own| !own.strides.contains(&0)) {
            let [old, new] = own.strides;
            if (own.offset as u32) < old && self.object.extent.is_multiple_of(old) {
                ballots.entry(old).or_default().cast(new as i32, own.weight);
            }
        }
        self.strides =
            ballots.pop_last().and_then(|(old, votes)| Some([old, votes.winner()?.0 as u32]));
    }

    /// What each item has gained, and how many items lie wholly before this offset.
    fn growth_before(&self, offset: u32) -> (u32, u32) {
        self.strides.map_or((0, 0), |[old, new]| (new.wrapping_sub(old), offset / old))
    }

    /// Where each use says that it starts, if that member has not moved within its item.
    fn latest_starts(&self) -> impl Iterator<Item = Address> {
        self.uses.iter().map(|own| {
            let (growth, items) = self.growth_before(own.offset as u32);
            (own.new_offset.wrapping_sub(own.offset) as u32)
                .wrapping_sub(growth.wrapping_mul(items))
        })
    }

    /// Where it ends, if it starts there and its items are all that has grown.
    fn end(&self, start: Address) -> Address {
        let (growth, items) = self.growth_before(self.object.extent);
        start.wrapping_add(self.object.extent).wrapping_add(growth.wrapping_mul(items))
    }

    /// The start that functions are given, if they agree on one.
    fn start_passed(&self) -> Option<Address> {
        let mut votes = Votes::default();
        for own in self.uses.iter().filter(|own| own.offset == 0) {
            if let Purpose::Passed(_) = own.purpose {
                votes.cast(own.new_offset, own.weight);
            }
        }
        votes.winner().map(|(start, _)| start as Address)
    }

    /// The start, if one member has moved by all that an item has gained and another not at all.
    fn start_by_growth(&self) -> Option<Address> {
        let (first, last) = (self.latest_starts().min()?, self.latest_starts().max()?);
        let (growth, _) = self.growth_before(0);
        (growth != 0 && last - first == growth).then_some(first)
    }

    fn is_reshaped(&self, start: Option<Address>) -> bool {
        let shift = |own: &&Paired| own.new_offset.wrapping_sub(own.offset) as Address;
        let start = start.or(self.uses.first().map(shift));
        self.uses.iter().any(|own| {
            let [old, new] = own.strides;
            Some(shift(own)) != start || old != new && old.min(new) > 0
        })
    }

    fn kept_bytes(&self) -> u32 {
        let end = |own: &&Paired| match own.purpose {
            Purpose::Access(width) => own.offset as u32 + u32::from(width),
            Purpose::Passed(_) => own.offset as u32 + 1,
        };
        let used = self.uses.iter().map(end).max().unwrap_or(1);
        self.strides.map_or(used, |_| self.object.extent)
    }
}

impl Carry {
    /// By object.
    pub(super) fn find_variables(&self, paired: &[Paired]) -> Vec<Variable> {
        let evidence = self.evidence(paired);
        let mut variables: Vec<_> =
            (0..).zip(&evidence).map(|(index, own)| self.settled(index, own)).collect();
        // Each variable that is settled may show where the next starts.
        let mut ends = FxHashSet::default();
        for (index, own) in evidence.iter().enumerate() {
            let starts = variables[index].start.into_iter();
            let latest = own.latest_starts().max().filter(|_| own.strides.is_none());
            ends.extend(
                starts.chain(latest).flat_map(|start| self.starts_after(index, own.end(start))),
            );
        }
        let mut taken: FxHashSet<_> = variables.iter().filter_map(|own| own.start).collect();
        let mut open: Vec<_> = (0..evidence.len())
            .filter(|&index| variables[index].start.is_none() && self.objects[index].is_sized)
            .filter_map(|index| {
                let by_uses = evidence[index].latest_starts().min();
                Some((by_uses.into_iter().chain(self.placed_at(index)).min()?, index))
            })
            .filter(|&(_, index)| variables[index].is_reshaped || self.placed_at(index).is_some())
            .collect();
        open.sort_unstable();
        for (start, index) in open {
            let follows = [None, Some(index)].iter().any(|&next| ends.contains(&(start, next)));
            if follows && taken.insert(start) {
                variables[index].start = Some(start);
                ends.extend(self.starts_after(index, evidence[index].end(start)));
            }
        }
        for (index, variable) in variables.iter_mut().enumerate() {
            let end = variable.start.map(|start| start.wrapping_add(self.objects[index].extent));
            let mut next = end.into_iter().flat_map(|end| self.starts_after(index, end));
            if next.any(|(start, _)| taken.contains(&start)) {
                variable.kept_bytes = self.objects[index].extent;
            }
        }
        variables
    }

    fn placed_at(&self, index: usize) -> Option<Address> {
        self.findings.placements[index].found.map(|(at, _)| at)
    }

    /// Where something may start with nothing between it and this object's end. The old neighbour, which is
    /// named, may also keep its padding.
    fn starts_after(
        &self,
        index: usize,
        end: Address,
    ) -> impl Iterator<Item = (Address, Option<usize>)> + use<> {
        let Object { address, extent, .. } = self.objects[index];
        let padded = self.objects.get(index + 1).map(|next| {
            (end.wrapping_add(next.address - address).wrapping_sub(extent), Some(index + 1))
        });
        let aligned = end.checked_next_multiple_of(self.new.program.alignment()).unwrap_or(end);
        [(end, None), (aligned, None)].into_iter().chain(padded)
    }

    /// All that needs no neighbour.
    fn settled(&self, index: usize, evidence: &Evidence) -> Variable {
        let (object, placement) = (evidence.object, &self.findings.placements[index]);
        let contents = Contents { old: &self.old, new: &self.new, places: &self.findings.places };
        let placed = self.placed_at(index);
        if placed.is_some_and(|at| contents.compare(object, at) == Comparison::Same) {
            return Variable { start: placed, is_reshaped: false, kept_bytes: object.extent };
        }
        // A lone number has no layout, so a use that disagrees is of code that was edited.
        let has_parts = evidence.uses.iter().any(|own| own.offset > 0 || own.strides[0] > 0);
        let is_reshaped = has_parts && evidence.is_reshaped(placed);
        let is_guess =
            matches!(placement.found, Some((_, Ground::UsedBy(..)))) && placement.is_by_inside;
        // With no size, what seem to be its members may be other variables.
        let start = match object.is_sized && (is_reshaped || is_guess) {
            true => evidence.start_passed().or_else(|| evidence.start_by_growth()),
            false => placed,
        };
        Variable { start, is_reshaped, kept_bytes: evidence.kept_bytes() }
    }

    fn evidence<'a>(&self, paired: &'a [Paired]) -> Vec<Evidence<'a>> {
        // Edited code may use another variable in the same place.
        let by_start =
            (0..self.objects.len()).filter(|&index| !self.findings.placements[index].is_by_inside);
        let owners: FxHashMap<_, _> =
            by_start.filter_map(|index| Some((self.placed_at(index)?, index))).collect();
        let mut all: Vec<_> = self
            .objects
            .iter()
            .map(|&object| Evidence { object, uses: Vec::new(), strides: None })
            .collect();
        for own in paired {
            if let Origin::Global(at) = own.origin
                && let Some(index) = self.object_holding(at)
                && owners.get(&(own.new_offset as Address)).is_none_or(|&owner| owner == index)
            {
                all[index].uses.push(own);
            }
        }
        all.iter_mut().for_each(Evidence::elect_strides);
        all
    }
}
