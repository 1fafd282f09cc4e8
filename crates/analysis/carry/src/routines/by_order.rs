//! Pairs routines by their place among paired neighbours: linkers keep a file's routines in order.

use std::ops::Range;

use super::{Matcher, Reason};
use crate::body::Body;
use crate::likeness::Likeness;

/// A longer gap between paired routines says little about those in it.
const MAX_GAP: usize = 48;
const MIN_LIKENESS: f32 = 0.3;
const MARGIN: f32 = 0.1;

impl Matcher<'_> {
    /// The runs of unpaired routines that lie between the same two pairs in both builds.
    fn gaps(&self) -> Vec<(Range<usize>, Range<usize>)> {
        if !self.order_is_kept() {
            return Vec::new();
        }
        let paired =
            self.pairs.iter().enumerate().filter_map(|(old, pair)| Some((old, pair.as_ref()?.new)));
        let paired: Vec<_> = paired.collect();
        let gaps =
            paired.windows(2).map(|ends| (ends[0].0 + 1..ends[1].0, ends[0].1 + 1..ends[1].1));
        let is_gap = |(olds, news): &(Range<usize>, Range<usize>)| {
            [olds, news].iter().all(|side| (1..=MAX_GAP).contains(&side.len()))
                && news.clone().all(|new| !self.is_taken[new])
        };
        gaps.filter(is_gap).collect()
    }

    /// Whether most paired neighbours are neighbours in the new build too.
    fn order_is_kept(&self) -> bool {
        let neighbours = self
            .pairs
            .windows(2)
            .filter_map(|two| Some(two[0].as_ref()?.new + 1 == two[1].as_ref()?.new));
        neighbours.map(|kept| if kept { 1 } else { -1 }).sum::<i64>() > 0
    }

    pub(super) fn unchanged_by_order(&self) -> Vec<(usize, usize, Reason)> {
        let mut found = Vec::new();
        for (olds, news) in self.gaps() {
            let (a, b) = (&self.old.bodies[olds.clone()], &self.new.bodies[news.clone()]);
            let count =
                |bodies: &[Body], shape| bodies.iter().filter(|body| body.shape == shape).count();
            for (old, body) in olds.clone().zip(a) {
                // Twins are taken in order, provided that none has come or gone.
                if count(a, body.shape) == count(b, body.shape)
                    && (a.len() == b.len() || body.lines.len() > 2)
                {
                    let rank = count(&a[..old - olds.start], body.shape);
                    let new = news.clone().filter(|&new| self.have_one_shape(old, new)).nth(rank);
                    found.extend(new.map(|new| (old, new)));
                }
            }
        }
        let order_is_kept = self.order_is_kept();
        for (old, pair) in self.pairs.iter().enumerate() {
            let Some(pair) = pair.as_ref().filter(|_| order_is_kept) else { continue };
            found.extend(
                [-1, 1].into_iter().filter_map(|step| self.next_in_both(old, pair.new, step)),
            );
        }
        found.retain(|&(old, new)| self.weigh_uses(old, new).conflict == 0);
        found.into_iter().map(|(old, new)| (old, new, Reason::Order)).collect()
    }

    /// The routines one step on from a pair, if they have one shape and begin equal runs of twins.
    fn next_in_both(&self, old: usize, new: usize, step: isize) -> Option<(usize, usize)> {
        let (old, new) = (old.checked_add_signed(step)?, new.checked_add_signed(step)?);
        let body = self.old.bodies.get(old)?;
        let twins = |bodies: &[Body], from: usize| {
            let onwards =
                (0..MAX_GAP as isize).map_while(|n| bodies.get(from.checked_add_signed(n * step)?));
            onwards.take_while(|other| other.shape == body.shape).count()
        };
        let is_match = new < self.new.bodies.len()
            && self.are_free(old, new)
            && body.lines.len() > 2
            && twins(&self.old.bodies, old) == twins(&self.new.bodies, new);
        is_match.then_some((old, new))
    }

    pub(super) fn changed_by_order(&self, likeness: &Likeness) -> Vec<(usize, usize, Reason)> {
        let mut proposals = Vec::new();
        for (olds, news) in self.gaps() {
            for (old, new) in olds.clone().flat_map(|old| news.clone().map(move |new| (old, new))) {
                let score = likeness.between(old, new);
                let rows = olds
                    .clone()
                    .filter(|&other| other != old)
                    .map(|other| likeness.between(other, new));
                let columns = news
                    .clone()
                    .filter(|&other| other != new)
                    .map(|other| likeness.between(old, other));
                if score >= MIN_LIKENESS && rows.chain(columns).all(|other| other + MARGIN <= score)
                {
                    proposals.push((old, new, Reason::Order));
                }
            }
        }
        proposals
    }
}
