//! Pairs routines that paired code calls, or paired data points to, at the same place.
//!
//! An edit can change which routine is called, so the two must also be alike.

use super::{Matcher, Reason};
use crate::likeness::{Likeness, NEW, OLD};
use crate::links::{Trust, Votes};

impl Matcher<'_> {
    fn elected(&self) -> impl Iterator<Item = (usize, usize, Votes)> {
        self.unpaired_old().filter_map(|(old, body)| {
            let votes = self.tally.winner(body.entry)?;
            let new = self.new.entered_at(votes.answer)?;
            self.are_free(old, new).then_some((old, new, votes))
        })
    }

    pub(super) fn unchanged_by_use(&self) -> Vec<(usize, usize, Reason)> {
        let is_valid = |&(old, new, votes): &(usize, usize, Votes)| {
            self.have_one_shape(old, new)
                && votes.weight >= Trust::Firm as u32
                && self.weigh_uses(old, new).conflict == 0
        };
        self.elected().filter(is_valid).map(proposal).collect()
    }

    pub(super) fn changed_by_use(&self, likeness: &Likeness) -> Vec<(usize, usize, Reason)> {
        let is_valid = |&(old, new, votes): &(usize, usize, Votes)| {
            let least = match (votes.weight, votes.sources) {
                (1, _) => 0.4,
                _ if self.neighbours_kept(old, new) == 2 => 0.0,
                (..6, 1) => 0.25,
                (..12, _) => 0.15,
                _ => 0.08,
            };
            let score = likeness.between(old, new);
            let beats_it = |&(_, other): &(usize, f32)| other > score + 0.1;
            score >= least
                && !likeness
                    .nearest(OLD, old)
                    .iter()
                    .filter(|it| !self.is_taken[it.0])
                    .any(beats_it)
                && !likeness
                    .nearest(NEW, new)
                    .iter()
                    .filter(|it| self.pairs[it.0].is_none())
                    .any(beats_it)
        };
        self.elected().filter(is_valid).map(proposal).collect()
    }
}

fn proposal((old, new, votes): (usize, usize, Votes)) -> (usize, usize, Reason) {
    (old, new, Reason::UsedBy(votes.sources, votes.source))
}
