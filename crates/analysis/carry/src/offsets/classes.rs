//! Sets of pointers that point at one kind of struct, each with the votes on where its offsets went.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::flow::Origin;

/// The weight of a vote from a routine that is the same but for its offsets.
pub(super) const SURE: u32 = 4;

/// The votes on one old offset.
#[derive(Clone, Debug, Default)]
pub(super) struct Votes {
    pub width: u8,
    /// Each new offset, with its weight. There are none if only code with no counterpart uses it.
    pub weights: Vec<(i32, u32)>,
    pub uses: u32,
    /// The old and new sizes of the items that it is indexed by, with their weights.
    pub strides: Vec<([u32; 2], u32)>,
}

impl Votes {
    pub fn add(&mut self, other: &Self) {
        self.width = self.width.max(other.width);
        self.uses += other.uses;
        other.weights.iter().for_each(|&(new, weight)| self.cast(new, weight));
        self.strides.extend(&other.strides);
    }

    pub fn cast(&mut self, new: i32, weight: u32) {
        match self.weights.iter_mut().find(|(own, _)| *own == new) {
            Some((_, total)) => *total += weight,
            None => self.weights.push((new, weight)),
        }
    }

    /// The offset that has three quarters of the weight, and that weight.
    pub fn winner(&self) -> Option<(i32, u32)> {
        let total: u32 = self.weights.iter().map(|&(_, weight)| weight).sum();
        self.weights.iter().copied().find(|&(_, weight)| 4 * weight >= 3 * total)
    }

    pub fn sure_winner(&self) -> Option<i32> {
        self.winner().filter(|&(_, weight)| weight >= SURE).map(|(new, _)| new)
    }
}

pub(super) type Layout = BTreeMap<i32, Votes>;

#[derive(Default)]
pub(super) struct Classes {
    ids: FxHashMap<Origin, usize>,
    parents: Vec<usize>,
    /// Only a root's is used.
    layouts: Vec<Layout>,
}

impl Classes {
    pub fn find(&self, origin: Origin) -> Option<usize> {
        let mut id = *self.ids.get(&origin)?;
        while self.parents[id] != id {
            id = self.parents[id];
        }
        Some(id)
    }

    pub fn class_of(&mut self, origin: Origin) -> usize {
        let class = self.find(origin).unwrap_or_else(|| {
            self.parents.push(self.parents.len());
            self.layouts.push(Layout::new());
            self.parents.len() - 1
        });
        self.ids.insert(origin, class);
        class
    }

    pub fn layout(&self, class: usize) -> &Layout {
        &self.layouts[class]
    }

    pub fn votes(&mut self, origin: Origin, offset: i32) -> &mut Votes {
        let class = self.class_of(origin);
        self.layouts[class].entry(offset).or_default()
    }

    /// Whether anything is read or written through it, past its first word. A routine that looks only
    /// at the start of what it is given may be one for any memory, as `memcpy` is.
    pub fn is_struct(&self, origin: Origin) -> bool {
        self.find(origin).is_some_and(|class| self.layouts[class].keys().any(|&offset| offset > 0))
    }

    /// Joins two classes unless their offsets went different ways, and returns whether it did.
    pub fn join(&mut self, a: Origin, b: Origin) -> bool {
        let (mut a, mut b) = (self.class_of(a), self.class_of(b));
        if self.layouts[a].len() < self.layouts[b].len() {
            std::mem::swap(&mut a, &mut b);
        }
        let contradicts = |(offset, votes): (&i32, &Votes)| {
            let winners =
                votes.sure_winner().zip(self.layouts[a].get(offset).and_then(Votes::sure_winner));
            winners.is_some_and(|(ours, theirs)| ours != theirs)
        };
        if a == b || self.layouts[b].iter().any(contradicts) {
            return false;
        }
        self.parents[b] = a;
        for (offset, votes) in std::mem::take(&mut self.layouts[b]) {
            self.layouts[a].entry(offset).or_default().add(&votes);
        }
        true
    }
}
