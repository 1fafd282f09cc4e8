//! Where paired code or data names an address in each build, the two addresses are likely one thing.

use rustc_hash::{FxHashMap, FxHashSet};
use sameframe_machine::Address;
use smallvec::SmallVec;

use crate::body::UseKind;

/// How far a link is trusted. The numbers are its votes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    /// From a part of a changed routine that was itself changed.
    Weak = 1,
    /// From an unchanged part of a changed routine or table.
    Firm = 2,
    /// From an unchanged routine or table.
    Exact = 6,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub old: Address,
    pub new: Address,
    pub kind: UseKind,
    pub trust: Trust,
    /// The old routine or table that names it.
    pub source: Address,
}

impl Link {
    pub fn shift(&self) -> u32 {
        self.new.wrapping_sub(self.old)
    }
}

/// The votes for one answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Votes {
    pub answer: Address,
    pub weight: u32,
    /// How many routines and tables gave them, and one of those.
    pub sources: u32,
    pub source: Address,
}

/// The votes on one question.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ballot(pub SmallVec<[Votes; 1]>);

impl Ballot {
    /// Each source's votes must come together, the most trusted first: only that one counts.
    pub fn cast(&mut self, answer: Address, trust: Trust, source: Address) {
        match self.0.iter_mut().find(|votes| votes.answer == answer) {
            Some(votes) if votes.source == source => {}
            Some(votes) => {
                *votes = Votes {
                    answer,
                    weight: votes.weight + trust as u32,
                    sources: votes.sources + 1,
                    source,
                };
            }
            None => self.0.push(Votes { answer, weight: trust as u32, sources: 1, source }),
        }
    }

    /// The answer with at least twice the votes of all the others together.
    pub fn winner(&self) -> Option<Votes> {
        let total: u32 = self.0.iter().map(|votes| votes.weight).sum();
        self.0.iter().copied().find(|votes| 3 * votes.weight >= 2 * total)
    }
}

/// All links, counted in both directions.
#[derive(Default)]
pub(crate) struct Tally {
    pub by_old: FxHashMap<Address, Ballot>,
    pub by_new: FxHashMap<Address, Ballot>,
}

impl Tally {
    pub fn new<'a>(links: impl Iterator<Item = &'a Link>) -> Self {
        let mut tally = Self::default();
        for link in links {
            tally.by_old.entry(link.old).or_default().cast(link.new, link.trust, link.source);
            tally.by_new.entry(link.new).or_default().cast(link.old, link.trust, link.source);
        }
        tally
    }

    /// The new address that wins `old`'s ballot, if `old` also wins its.
    pub fn winner(&self, old: Address) -> Option<Votes> {
        let votes = self.by_old.get(&old)?.winner()?;
        (self.by_new.get(&votes.answer)?.winner()?.answer == old).then_some(votes)
    }
}

/// The addresses that are taken to be one thing, so far.
#[derive(Default)]
pub(crate) struct Places {
    forwards: FxHashMap<Address, Address>,
    backwards: FxHashMap<Address, Address>,
    /// The low halves of the distances that things have moved.
    shifts: FxHashSet<u16>,
}

impl Places {
    /// Does nothing if either is placed already.
    pub fn insert(&mut self, old: Address, new: Address) {
        if !self.forwards.contains_key(&old) && !self.backwards.contains_key(&new) {
            self.forwards.insert(old, new);
            self.backwards.insert(new, old);
            self.shifts.insert(new.wrapping_sub(old) as u16);
        }
    }

    /// Whether these could be the low halves of one thing's two addresses.
    pub fn explains(&self, old: u16, new: u16) -> bool {
        self.shifts.contains(&new.wrapping_sub(old))
    }

    pub fn in_new(&self, old: Address) -> Option<Address> {
        self.forwards.get(&old).copied()
    }

    pub fn in_old(&self, new: Address) -> Option<Address> {
        self.backwards.get(&new).copied()
    }

    /// Whether the two are one thing; `None` if neither is placed.
    pub fn agree(&self, old: Address, new: Address) -> Option<bool> {
        self.in_new(old).map(|placed| placed == new).or(self.in_old(new).map(|_| false))
    }
}
