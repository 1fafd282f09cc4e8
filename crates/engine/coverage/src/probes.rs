//! Traps on all of an [`Outline`] that has not been reached.
//!
//! A block needs one trap, once. So does a branch's way that is the only one into its block. Any
//! other way keeps traps on the branch and on both of its ends until it has been gone.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result};
use serde::{Deserialize, Serialize};

use crate::outline::Branch;
use crate::{Block, Never, Outline};

const BLOCK: u8 = 1;
/// Taken, and fallen through.
const WAYS: [u8; 2] = [2, 4];
/// A branch whose ways are no longer watched.
const GIVEN_UP: u8 = 8;
/// Interrupts can come between a branch and its end, so a few can be under way.
const MAX_UNDER_WAY: usize = 4;

/// A block, or a way of a branch, that a run can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Goal(Address, u8);

/// What [`Probes`] have seen, in a form that outlasts their outline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reached(Vec<(Address, u8)>);

/// How often a run stopped at each site.
#[derive(Default)]
pub struct Stops(Vec<u32>);

/// Traps stay planted while any copy of their plan lives, so a clone has a plan of its own.
#[derive(Default)]
struct Plan(Arc<Breakpoints>);

impl Clone for Plan {
    fn clone(&self) -> Self {
        Self(Arc::new(Breakpoints::clone(&self.0)))
    }
}

/// An [`Observer`] to run the original under.
#[derive(Clone)]
pub struct Probes {
    outline: Arc<Outline>,
    /// For each site.
    flags: Vec<u8>,
    stops: Vec<u32>,
    plan: Plan,
    under_way: Vec<(usize, Branch)>,
    fresh: Vec<Goal>,
}

impl Probes {
    pub fn new(outline: Arc<Outline>, reached: &Reached) -> Self {
        let (flags, stops) = (vec![0; outline.sites.len()], vec![0; outline.sites.len()]);
        let (plan, under_way, fresh) = Default::default();
        let mut probes = Self { outline, flags, stops, plan, under_way, fresh };
        reached.0.iter().for_each(|&(at, flags)| _ = probes.add(Goal(at, flags)));
        probes.replant();
        probes
    }

    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }

    pub fn reached(&self) -> Reached {
        let all = self.outline.addresses.iter().copied().zip(self.flags.iter().copied());
        Reached(all.filter(|&(_, flags)| flags != 0).collect())
    }

    /// Probes that look only for what these have seen, and give up on the same branches.
    pub fn afresh(&self) -> Self {
        let all = self.outline.addresses.iter().zip(&self.flags);
        let rest = all.map(|(&at, flags)| (at, flags ^ (BLOCK | WAYS[0] | WAYS[1])));
        Self::new(self.outline.clone(), &Reached(rest.collect()))
    }

    /// A clone to run in place of `last`. If their traps are the same, none has to be planted again.
    pub fn succeeding(&self, last: Option<Self>) -> Self {
        let mut probes = self.clone();
        if let Some(last) = last.filter(|last| last.plan.0.traps == self.plan.0.traps) {
            probes.plan = last.plan;
        }
        probes
    }

    pub fn stops(&self) -> Stops {
        Stops(self.stops.clone())
    }

    /// What was first reached since this was last asked. Its traps go.
    pub fn take_fresh(&mut self) -> Vec<Goal> {
        if !self.fresh.is_empty() {
            self.replant();
        }
        std::mem::take(&mut self.fresh)
    }

    /// Notes what other probes saw, and returns whether it is new. [`Probes::replant`] must follow.
    pub fn add(&mut self, Goal(at, flag): Goal) -> bool {
        self.outline.index_of(at).is_some_and(|site| {
            let is_new = self.flags[site] & flag != flag;
            self.flags[site] |= flag;
            is_new
        })
    }

    /// Gives up on the branches that stopped `runs` most, until the rest stopped them at most `limit` times.
    /// The runs were under clones of these probes. [`Probes::replant`] must follow.
    pub fn limit_stops<'a>(&mut self, runs: impl Iterator<Item = &'a Stops>, limit: u64) {
        let mut stops = vec![0; self.stops.len()];
        runs.for_each(|run| {
            stops.iter_mut().zip(&run.0).for_each(|(all, &own)| *all += u64::from(own))
        });
        let cost = |site: usize| {
            let ends = self.watched(site)?.ways.map(|way| self.outline.index_of(way));
            Some((
                ends.into_iter().flatten().chain([site]).map(|site| stops[site]).sum::<u64>(),
                site,
            ))
        };
        let mut costs: Vec<_> = (0..stops.len()).filter_map(cost).collect();
        costs.sort_unstable();
        let mut total = 0;
        for (cost, site) in costs {
            total += cost;
            self.flags[site] |= if total > limit { GIVEN_UP } else { 0 };
        }
    }

    pub fn replant(&mut self) {
        let (mut traps, mut ends) = (Vec::new(), Vec::new());
        for (site, &at) in self.outline.addresses.iter().enumerate() {
            if let Some(branch) = self.watched(site) {
                traps.push(at);
                ends.extend(branch.ways);
            } else if self.outline.sites[site].starts_block && self.flags[site] & BLOCK == 0 {
                traps.push(at);
            }
        }
        // The sites are in order already, so this only has to merge the ends in.
        traps.extend(ends);
        traps.sort();
        traps.dedup();
        if traps != self.plan.0.traps {
            self.plan = Plan(Arc::new(Breakpoints { traps, ..Breakpoints::default() }));
        }
    }

    pub fn has_reached(&self, block: &Block) -> bool {
        self.has(block.instructions[0], BLOCK)
    }

    /// What the branch that ends a block has never been.
    pub fn never(&self, block: &Block) -> Option<Never> {
        let at = block.branch?;
        let branch = self.outline.sites[self.outline.index_of(at)?].branch?;
        let is_gone = |way: usize| {
            self.has(at, WAYS[way])
                || (branch.is_only_way[way] && self.has(branch.ways[way], BLOCK))
        };
        Never::of([0, 1].map(is_gone))
    }

    fn has(&self, at: Address, flag: u8) -> bool {
        self.outline.index_of(at).is_some_and(|site| self.flags[site] & flag != 0)
    }

    /// The site's branch, if it has a way that only its own traps can show.
    #[inline]
    fn watched(&self, site: usize) -> Option<Branch> {
        let flags = self.flags[site];
        self.outline.sites[site].branch.filter(|branch| {
            flags & GIVEN_UP == 0
                && (0..2).any(|way| !branch.is_only_way[way] && flags & WAYS[way] == 0)
        })
    }

    #[inline]
    fn see(&mut self, site: usize, flag: u8) {
        if self.flags[site] & flag == 0 {
            self.flags[site] |= flag;
            self.fresh.push(Goal(self.outline.addresses[site], flag));
        }
    }
}

impl Observer for Probes {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.plan.0);
    }

    fn arrived(&mut self, _: &mut Oracle, at: Address) -> Result<()> {
        let Some(site) = self.outline.index_of(at) else { return Ok(()) };
        self.stops[site] = self.stops[site].saturating_add(1);
        if let Some((from, branch)) = self.under_way.pop_if(|(_, branch)| branch.ways.contains(&at))
        {
            let way = usize::from(branch.ways[1] == at);
            if !branch.is_only_way[way] {
                self.see(from, WAYS[way]);
            }
        }
        if self.outline.sites[site].starts_block {
            self.see(site, BLOCK);
        }
        if let Some(branch) = self.watched(site) {
            self.under_way.drain(..self.under_way.len().saturating_sub(MAX_UNDER_WAY));
            self.under_way.push((site, branch));
        }
        Ok(())
    }
}
