//! Under `align`, a port that is wrong in an aligned field gives no mismatch: its row just matches no
//! tick. So ticks and rows that both go unmatched in the same stretch of the run are a difference.

use sameframe_scenario::Checkpoint;
use sameframe_scenario::schema::Sample;

use crate::TraceSide;

/// How many stretches of unmatched ticks are remembered, to report one.
const MAX_GAPS: usize = 256;

/// The start of a stretch of ticks with no row.
#[derive(Clone)]
pub(crate) struct Gap {
    pub tick: u64,
    pub original: Vec<Sample>,
    /// The row after the last one that matched.
    pub next_row: usize,
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Clone, Default)]
pub(crate) struct Matching {
    pub last_matched: u64,
    /// The original's ticks that matched no row: before the first that did, between those that did, and since the last.
    unmatched: [u64; 3],
    gaps: Vec<Gap>,
}

/// How many of `count` ticks or rows may go unmatched at the edges of a run.
fn allowance(count: u64) -> u64 {
    (count / 50).max((count / 4).clamp(1, 10))
}

impl Matching {
    pub fn matched(&mut self, tick: u64) {
        self.unmatched[usize::from(self.last_matched > 0)] +=
            std::mem::take(&mut self.unmatched[2]);
        self.last_matched = tick;
    }

    /// Notes a tick that the original has, and that has no row. `gap` is asked if it begins a stretch.
    pub fn missed(&mut self, gap: impl FnOnce() -> Gap) {
        self.unmatched[2] += 1;
        if self.unmatched[2] == 1 && self.gaps.len() < MAX_GAPS {
            self.gaps.push(gap());
        }
    }

    /// Whether the trace stops well short of a run of this length.
    pub fn ends_early(&self, length: u64, trace: &TraceSide) -> bool {
        let [_, _, trailing_rows] = trace.unplayed();
        length.saturating_sub(self.last_matched + trailing_rows) > allowance(length)
    }

    /// If too many ticks and rows missed each other: how many, and the gap to report.
    pub fn missed_each_other(self, matched: u64, trace: &TraceSide) -> Option<(u64, Gap)> {
        let in_one_stretch =
            self.unmatched.into_iter().zip(trace.unplayed()).map(|(ticks, rows)| ticks.min(rows));
        let (ticks, rows) = (self.unmatched.iter().sum::<u64>(), trace.rows_left());
        // A title screen and a trace that outlasts the run leave both, but not most of both.
        let missed = if ticks.min(rows) > matched { ticks.min(rows) } else { in_one_stretch.sum() };
        let gaps = self.gaps.into_iter().filter(|gap| gap.next_row < trace.rows());
        let worst = gaps.rev().max_by_key(|gap| trace.unplayed_from(gap.next_row))?;
        (matched > 0 && missed > allowance(matched + ticks.min(rows))).then_some((missed, worst))
    }
}
