//! Under `align`, a port that is wrong in an aligned field gives no mismatch: its row just matches no
//! tick. So ticks and rows that both go unmatched in the same stretch of the run are a difference.

use sameframe_scenario::Checkpoint;
use sameframe_scenario::schema::Sample;

use crate::TraceSide;

/// How many stretches of unmatched ticks are remembered, to report one.
const MAX_GAPS: usize = 256;

/// The start of a stretch of ticks with no row.
pub(crate) struct Gap {
    pub tick: u64,
    pub original: Vec<Sample>,
    /// The row after the last one that matched.
    pub next_row: usize,
    pub checkpoint: Option<Checkpoint>,
}

#[derive(Default)]
pub(crate) struct Matching {
    first_matched: Option<u64>,
    pub last_matched: u64,
    gaps: Vec<Gap>,
}

/// How many of `count` ticks or rows may go unmatched at the edges of a run.
fn allowance(count: u64) -> u64 {
    (count / 50).max((count / 4).clamp(1, 10))
}

impl Matching {
    pub fn matched(&mut self, tick: u64) {
        self.first_matched.get_or_insert(tick);
        self.last_matched = tick;
    }

    /// Notes a tick with no row. `gap` is asked if it begins a stretch.
    pub fn missed(&mut self, tick: u64, gap: impl FnOnce() -> Gap) {
        if tick == self.last_matched + 1 && self.gaps.len() < MAX_GAPS {
            self.gaps.push(gap());
        }
    }

    /// Whether the trace stops well short of a run of this length.
    pub fn ends_early(&self, length: u64, trace: &TraceSide) -> bool {
        let [_, _, trailing_rows] = trace.unplayed();
        length.saturating_sub(self.last_matched + trailing_rows) > allowance(length)
    }

    /// If too many ticks and rows missed each other: how many, and the gap to report.
    pub fn missed_each_other(
        self,
        ticks: u64,
        ticks_compared: u64,
        trace: &TraceSide,
    ) -> Option<(u64, Gap)> {
        let (leading, trailing) = (self.first_matched? - 1, ticks - self.last_matched);
        let unmatched_ticks = [leading, ticks - ticks_compared - leading - trailing, trailing];
        let missed: u64 = unmatched_ticks
            .into_iter()
            .zip(trace.unplayed())
            .map(|(ticks, rows)| ticks.min(rows))
            .sum();
        let gaps = self.gaps.into_iter().filter(|gap| gap.next_row < trace.rows());
        let worst = gaps.rev().max_by_key(|gap| trace.unplayed_from(gap.next_row))?;
        (missed > allowance(ticks.min(trace.rows() as u64))).then_some((missed, worst))
    }
}
