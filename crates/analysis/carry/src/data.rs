//! Places named data: by the code and tables that use it, by its contents, and by its neighbours.

use rustc_hash::FxHashMap;
use sameframe_machine::Address;

use crate::body::UseKind;
use crate::build::Build;
use crate::contents::{Comparison, Contents};
use crate::links::{Ballot, Link, Places, Trust};

/// A loop's pointer can start or stop this far outside its array.
const OVERSHOOT: u32 = 32;

/// Something named in the old build that is not its code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    pub address: Address,
    /// Its size, or else the distance to the next thing known.
    pub extent: u32,
    pub is_sized: bool,
}

/// Why an object was placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ground {
    /// Paired routines or tables use it at the same place: how many, and one of those.
    UsedBy(u32, Address),
    /// Its bytes occur once in each build.
    Contents,
    /// It lies in the same place among its placed neighbours.
    Neighbours,
}

/// What is known of one object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    pub found: Option<(Address, Ground)>,
    /// Where else, or where without enough evidence, it was seen to be.
    pub candidates: Vec<Address>,
    /// Its votes came from uses of its inside, and not of its start.
    pub is_by_inside: bool,
}

pub(crate) struct Placer<'a> {
    pub old: &'a Build,
    pub new: &'a Build,
    /// By address.
    pub objects: &'a [Object],
    /// Where each object's bytes were found, if in just one place.
    pub sightings: &'a [Option<Address>],
    pub places: &'a Places,
}

impl Placer<'_> {
    pub fn contents(&self) -> Contents<'_> {
        Contents { old: self.old, new: self.new, places: self.places }
    }

    pub fn place(&self, links: &[Link]) -> Vec<Placement> {
        let (ballots, by_inside): (Vec<_>, Vec<_>) = self.ballots(links).into_iter().unzip();
        let elect = |(index, ballot)| self.elect(index, ballot, by_inside[index]);
        let mut placements: Vec<_> = ballots.iter().enumerate().map(elect).collect();
        self.settle_collisions(&ballots, &mut placements);
        self.spread(&ballots, &mut placements);
        self.settle_collisions(&ballots, &mut placements);
        placements
    }

    /// The object that `at` is the start of or, if its size is known, is inside.
    fn object_at(&self, at: Address) -> Option<usize> {
        let index = self.objects.partition_point(|object| object.address <= at).checked_sub(1)?;
        let object = self.objects[index];
        (at == object.address || object.is_sized && at - object.address < object.extent)
            .then_some(index)
    }

    /// Links to an object's start decide. Those to its inside, whose layout may have changed, only
    /// stand in for them, and each ballot comes with whether they do.
    fn ballots(&self, links: &[Link]) -> Vec<(Ballot, bool)> {
        let mut ballots = vec![[Ballot::default(), Ballot::default()]; self.objects.len()];
        for from_one_source in links.chunk_by(|a, b| a.source == b.source) {
            let targets: Vec<_> = from_one_source
                .iter()
                .filter_map(|link| Some((self.object_at(link.old)?, link)))
                .collect();
            let mut shifts: Vec<_> =
                targets.iter().map(|&(index, link)| (index, link.shift())).collect();
            shifts.sort_unstable();
            for &(index, link) in &targets {
                let object = self.objects[index];
                let offset = link.old - object.address;
                let moves_with =
                    |neighbour: usize| shifts.binary_search(&(neighbour, link.shift())).is_ok();
                let may_overshoot = link.kind == UseKind::Pointer
                    && (offset < OVERSHOOT && moves_with(index.wrapping_sub(1))
                        || offset > 0 && object.extent - offset <= OVERSHOOT);
                let trust = if may_overshoot { Trust::Weak } else { link.trust };
                ballots[index][usize::from(offset > 0)].cast(
                    link.new.wrapping_sub(offset),
                    trust,
                    link.source,
                );
            }
        }
        let choose = |[start, inside]: [Ballot; 2]| {
            let is_firm =
                |ballot: &Ballot| ballot.0.iter().any(|votes| votes.weight > votes.sources);
            if start.0.is_empty() || !is_firm(&start) && is_firm(&inside) {
                (inside, true)
            } else {
                (start, false)
            }
        };
        ballots.into_iter().map(choose).collect()
    }

    fn compare(&self, index: usize, new: Address) -> Comparison {
        self.contents().compare(self.objects[index], new)
    }

    fn elect(&self, index: usize, ballot: &Ballot, is_by_inside: bool) -> Placement {
        let sighting =
            self.sightings[index].filter(|&at| self.compare(index, at) == Comparison::Same);
        let elected = ballot.winner().filter(|votes| {
            let only_weak = votes.weight == votes.sources;
            match self.compare(index, votes.answer) {
                Comparison::Same => true,
                Comparison::Blank => !only_weak || votes.sources > 2,
                // The one use may have been edited to name something else.
                Comparison::Edited => sighting.is_none() && (!only_weak || votes.sources > 1),
                Comparison::Unlike => {
                    sighting.is_none()
                        && !only_weak
                        && (votes.sources > 1 || votes.weight >= Trust::Exact as u32)
                }
            }
        });
        let by_use =
            elected.map(|votes| (votes.answer, Ground::UsedBy(votes.sources, votes.source)));
        let is_outvoted = |at| {
            ballot
                .winner()
                .is_some_and(|votes| votes.answer != at && votes.weight > Trust::Exact as u32)
        };
        let by_contents = sighting.filter(|&at| !is_outvoted(at)).map(|at| (at, Ground::Contents));
        let candidates = ballot.0.iter().map(|votes| votes.answer).chain(sighting).collect();
        Placement { found: by_use.or(by_contents), candidates, is_by_inside }
    }

    /// Two objects cannot start at one place: one needs twice the other's votes to keep it.
    fn settle_collisions(&self, ballots: &[Ballot], placements: &mut [Placement]) {
        let mut claims = FxHashMap::<Address, Vec<(usize, u32)>>::default();
        for (index, placement) in placements.iter().enumerate() {
            let Some((at, ground)) = placement.found else { continue };
            let votes = ballots[index]
                .0
                .iter()
                .find(|votes| votes.answer == at)
                .map_or(0, |votes| votes.weight);
            let is_seen = ground == Ground::Contents || self.sightings[index] == Some(at);
            claims
                .entry(at)
                .or_default()
                .push((index, votes + if is_seen { 2 * Trust::Exact as u32 } else { 0 }));
        }
        for claims in claims.values().filter(|claims| claims.len() > 1) {
            let total: u32 = claims.iter().map(|claim| claim.1).sum();
            for &(index, _) in claims.iter().filter(|claim| claim.1 == 0 || 3 * claim.1 < 2 * total)
            {
                placements[index].found = None;
            }
        }
    }

    /// Places what has moved by the same distance as its neighbours.
    fn spread(&self, ballots: &[Ballot], placements: &mut [Placement]) {
        let shift = |placements: &[Placement], index: usize| {
            Some(placements.get(index)?.found?.0.wrapping_sub(self.objects[index].address))
        };
        let is_voted = |index: usize, at| ballots[index].0.iter().any(|votes| votes.answer == at);
        let is_voted_elsewhere = |index: usize, at| {
            ballots[index].winner().is_some_and(|votes| votes.answer != at && votes.weight > 1)
        };

        let placed: Vec<_> = (0..placements.len())
            .filter_map(|index| Some((index, shift(placements, index)?)))
            .collect();
        let kept = placed.windows(2).filter(|ends| ends[0].1 == ends[1].1);
        let order_is_kept = 2 * kept.clone().count() >= placed.len().saturating_sub(1);
        for ends in kept {
            for (index, placement) in
                (ends[0].0 + 1..).zip(&mut placements[ends[0].0 + 1..ends[1].0])
            {
                let at = self.objects[index].address.wrapping_add(ends[0].1);
                let fits = match self.compare(index, at) {
                    Comparison::Same | Comparison::Edited => true,
                    Comparison::Blank => order_is_kept || is_voted(index, at),
                    Comparison::Unlike => is_voted(index, at),
                };
                if fits
                    && !is_voted_elsewhere(index, at)
                    && self.places.in_old(at).is_none_or(|old| old == self.objects[index].address)
                {
                    placement.found = Some((at, Ground::Neighbours));
                }
            }
        }

        // One neighbour is enough for an object whose bytes are there too.
        let forwards = (1..placements.len()).map(|index| (index, index - 1));
        for (index, neighbour) in forwards.clone().chain(forwards.rev().map(|(a, b)| (b, a))) {
            let Some(shift) =
                shift(placements, neighbour).filter(|_| placements[index].found.is_none())
            else {
                continue;
            };
            let at = self.objects[index].address.wrapping_add(shift);
            if self.compare(index, at) == Comparison::Same && !is_voted_elsewhere(index, at) {
                placements[index].found = Some((at, Ground::Neighbours));
            }
        }
    }
}
