//! What was asked for, and what was compared. This alone decides a comparison's verdict.

mod activity;
mod matching;

use sameframe_oracle::{Error, Result};
use sameframe_types::plural;
use serde::Serialize;

pub(crate) use self::activity::Activity;
pub(crate) use self::matching::{Gap, Matching};
use crate::Verdict;

const MAX_NAMED: usize = 6;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Account {
    /// The length that the scenario, its input or a trace gives the run.
    pub ticks_asked: Option<u64>,
    pub ticks_compared: u64,
    /// Ticks for which a trace had no row.
    pub ticks_unmatched: u64,
    /// Rows of a trace that matched no tick.
    pub rows_unmatched: u64,
    /// Rows that matched under `align`, but not in the trace's order.
    pub rows_out_of_order: u64,
    pub fields_compared: usize,
    /// Fields, parts of fields, and `events`, that a trace has no column for.
    pub not_compared: Vec<String>,
    pub events_compared: u64,
    /// The tick at whose end the scenario's `stop` held.
    pub stopped_on_tick: Option<u64>,
    /// Fields that the original never had: a pointer stayed null, or no object was ever live.
    pub always_absent: Vec<String>,
    /// Fields that had one value throughout, and so show little of the port.
    pub never_changed: Vec<String>,
    /// Fields that were sent to the port. They are no evidence that it is right.
    pub given: Vec<String>,
    /// The original's functions that were run for the port, which are no evidence either.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<sameframe_harness::Borrowed>,
    /// Parts of the port that pokes were sent to.
    pub poked: Vec<String>,
    /// On how many ticks the port was set to the original's values.
    pub ticks_reset: u64,
    /// What was left out on purpose.
    pub left_out: Vec<String>,
    /// A sentence for each thing that was asked for and not compared.
    pub gaps: Vec<String>,
    /// Unmatched rows that lie past a `stop` or --ticks, which nobody asked for.
    #[serde(skip)]
    pub(crate) rows_excused: u64,
    /// A sentence on the side that ended before the run's length.
    #[serde(skip)]
    pub(crate) early_end: Option<String>,
    /// Whether any field or event could have differed.
    #[serde(skip)]
    pub(crate) can_differ: bool,
    /// Whether a trace stands for the original.
    #[serde(skip)]
    pub(crate) is_original_recorded: bool,
}

impl Account {
    /// The verdict, with the reason for a skip. If nothing differs, it is an error that a side ended
    /// early, or that a strict scenario has a gap.
    pub(crate) fn settle(
        &mut self,
        differs: bool,
        is_strict: bool,
    ) -> Result<(Verdict, Option<String>)> {
        self.gaps = self.list_gaps();
        if differs {
            return Ok((Verdict::Differs, None));
        }
        if let Some(reason) = self.reason_to_skip() {
            return Ok((Verdict::Skipped, Some(reason)));
        }
        if let Some(early_end) = &self.early_end {
            return Err(Error::bad_input(early_end));
        }
        match &self.gaps[..] {
            [] => Ok((Verdict::Same, None)),
            gaps if is_strict => Err(Error::bad_input(format!(
                "it is the same only in part, which `strict = true` does not allow. {}",
                gaps.join(" ")
            ))),
            _ => Ok((Verdict::SameInPart, None)),
        }
    }

    fn list_gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        if self.ticks_unmatched + self.rows_unmatched > self.rows_excused {
            let (ticks, rows) =
                (plural(self.ticks_unmatched, "tick"), plural(self.rows_unmatched, "row"));
            gaps.push(format!("Unmatched: {ticks} with no row, and {rows} with no tick."));
        }
        if self.rows_out_of_order > 0 {
            gaps.push(format!("{} matched out of order.", plural(self.rows_out_of_order, "row")));
        }
        if !self.not_compared.is_empty() {
            gaps.push(format!("Not compared, for want of a column: {}.", list(&self.not_compared)));
        }
        if !self.always_absent.is_empty() {
            gaps.push(format!("Absent on every tick: {}.", list(&self.always_absent)));
        }
        gaps
    }

    fn reason_to_skip(&self) -> Option<String> {
        let ticks = self.ticks_compared + self.ticks_unmatched;
        Some(match (self.can_differ, self.ticks_compared) {
            (false, _) if !self.not_compared.is_empty() => {
                format!("the trace has no column for {}", list(&self.not_compared))
            }
            (false, _) => "the scenario has no fields or events to compare".into(),
            (true, 0) if self.rows_unmatched > 0 && ticks > 0 => {
                format!(
                    "none of the trace's {} rows matched any of {ticks} ticks",
                    self.rows_unmatched
                )
            }
            (true, 0) if self.stopped_on_tick == Some(1) => {
                "the scenario's `stop` held on the first tick".into()
            }
            (true, 0) => "no tick was compared".into(),
            _ if self.always_absent.len() == self.fields_compared && self.events_compared == 0 => {
                "no field was ever present, and no event happened".into()
            }
            _ => return None,
        })
    }
}

/// The first few names, and how many more there are.
pub(crate) fn list(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMED) {
        Some((first, more)) if more.len() > 1 => {
            format!("{} and {} more", first.join(", "), more.len())
        }
        _ => names.join(", "),
    }
}
