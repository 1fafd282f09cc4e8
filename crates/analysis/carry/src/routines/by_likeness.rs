//! Pairs changed routines that are each much more like the other than like anything else.
//!
//! Routines that are paired already count as rivals. One that resembles them as well is of a family,
//! and its nearest relative may not be its own new version.

use super::{Matcher, Reason};
use crate::likeness::{Likeness, NEW, OLD};

/// Shorter routines share too little for their likeness to mean much.
const MIN_LINES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub least: f32,
    /// Over the next best.
    margin: f32,
    /// Whether routines that are paired already count as rivals.
    minds_paired: bool,
}

pub(super) const STRONG: Bar = Bar { least: 0.65, margin: 0.2, minds_paired: true };
pub(super) const FAIR: Bar = Bar { least: 0.4, margin: 0.15, minds_paired: true };
pub(super) const LAST_OF_A_FAMILY: Bar = Bar { least: 0.55, margin: 0.25, minds_paired: false };

impl Matcher<'_> {
    pub(super) fn by_likeness(&self, likeness: &Likeness, bar: Bar) -> Vec<(usize, usize, Reason)> {
        let best = |side, body| {
            let mut nearest = likeness.nearest(side, body).clone();
            let top = nearest.first()?.1;
            let is_free = |other: usize| {
                if side == OLD { !self.is_taken[other] } else { self.pairs[other].is_none() }
            };
            nearest.retain(|&(other, _)| bar.minds_paired || is_free(other));
            let (&(other, score), rival) =
                (nearest.first()?, nearest.get(1).map_or(0.0, |it| it.1));
            (score >= bar.least.max(top) && score >= rival + bar.margin)
                .then_some((other, score, rival))
        };
        let candidates = self.unpaired_old().filter(|(_, body)| body.lines.len() >= MIN_LINES);
        let propose = |(old, _)| {
            let (new, score, rival) = best(OLD, old)?;
            let (back, _, other_rival) = best(NEW, new)?;
            (back == old).then_some((old, new, Reason::Likeness(score, rival.max(other_rival))))
        };
        candidates.filter_map(propose).collect()
    }
}
