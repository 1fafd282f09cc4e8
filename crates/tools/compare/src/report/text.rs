//! The terminal report, which fits a screen.

use std::fmt;

use sameframe_types::{AcceptedUse, plural};

use crate::account::list;
use crate::{Comparison, Difference, Verdict};

const TRACE_LINES: usize = 9;
const MAX_ACCEPTED: usize = 3;
const MAX_OTHERS: usize = 5;

impl Comparison {
    /// The verdict in a few words.
    pub fn headline(&self) -> String {
        let account = &self.account;
        let unnoticed = self.self_test.as_ref().map_or(0, |report| report.unnoticed.len());
        let words = match (&self.first, self.verdict) {
            (_, Verdict::Skipped) => {
                return format!("skipped: {}", self.reason.as_deref().unwrap_or_default());
            }
            (Some(first), _) => {
                return format!("differs on tick {}: {}", first.tick, first.sentence());
            }
            (None, Verdict::FailsSelfTest) => {
                return format!(
                    "the self-test failed: {} would go unnoticed",
                    plural(unnoticed as u64, "wrong value")
                );
            }
            (None, Verdict::SameInPart) => "same in part,",
            (None, _) => "same",
        };
        let mut counts = vec![plural(account.fields_compared as u64, "field")];
        counts.extend(
            (account.events_compared > 0).then(|| plural(account.events_compared, "event")),
        );
        let stop = account.stopped_on_tick.map_or(String::new(), |tick| {
            let length =
                account.ticks_asked.map_or(String::new(), |length| format!(" of {length}"));
            format!("; `stop` ended the run on tick {tick}{length}")
        });
        format!(
            "{words} on {} ({}){stop}",
            plural(account.ticks_compared, "tick"),
            counts.join(", ")
        )
    }

    /// What else a reader should know of the first difference, a sentence each.
    pub(super) fn first_remarks(&self) -> Vec<String> {
        let Some(first) = &self.first else { return Vec::new() };
        let shift = self.shift.map(|shift| {
            let (ticks, when) = (plural(shift.unsigned_abs(), "tick"), if shift > 0 { "early" } else { "late" });
            format!(
                "The port is {ticks} {when}: all that differs would match if it were shifted. If the cause is when \
                 input is read, add {shift} to `latency`."
            )
        });
        let other_input = self.account.is_original_recorded.then(|| {
            "The original is a trace. If it was recorded with other input or another scenario, the port may be \
             right: record it again."
                .to_owned()
        });
        first
            .note
            .clone()
            .into_iter()
            .chain(first.timing_lines())
            .chain(shift)
            .chain([first.extent(self.account.ticks_compared)])
            .chain(other_input)
            .collect()
    }

    /// What the verdict does and does not cover, a sentence each.
    pub(super) fn account_remarks(&self) -> Vec<String> {
        if self.verdict == Verdict::Skipped {
            return Vec::new();
        }
        let account = &self.account;
        let listed = |title: &str, names: &[String]| {
            (!names.is_empty()).then(|| format!("{title}: {}.", list(names)))
        };
        let mut remarks: Vec<_> = self.accepted.iter().take(MAX_ACCEPTED).map(accepted).collect();
        remarks.extend(self.accepted.get(MAX_ACCEPTED).map(|_| {
            format!("{} more accepted; --json lists them.", self.accepted.len() - MAX_ACCEPTED)
        }));
        remarks.extend_from_slice(&account.gaps);
        remarks.extend(listed("Left out", &account.left_out));
        remarks.extend(listed("Given to the port, and so not checked", &account.given));
        let borrowed: Vec<_> =
            account.borrowed.iter().map(|function| function.describe()).collect();
        remarks.extend(listed("Borrowed from the original, and so not checked", &borrowed));
        remarks.extend(listed("Poked on both sides", &account.poked));
        remarks.extend((account.ticks_reset > 0).then(|| {
            format!("The port was reset to the original's values after {}, so its later ticks started from those.", plural(account.ticks_reset, "tick"))
        }));
        remarks.extend(
            listed("Never changed, and so hardly checked", &account.never_changed)
                .filter(|_| self.first.is_none()),
        );
        if let Some(report) = &self.self_test {
            let noticed = report.planted - report.unnoticed.len();
            remarks.push(format!(
                "Self-test: {noticed} of {} planted values were noticed.",
                report.planted
            ));
            remarks.extend(
                report.unnoticed.iter().map(|own| {
                    format!("A wrong {} would go unnoticed: {}.", own.field, own.reason)
                }),
            );
        }
        remarks
    }

    pub(super) fn unsorted_remark(&self) -> Option<String> {
        let tick = self
            .unsorted_from_tick
            .filter(|_| self.first.as_ref().is_some_and(|first| first.is_explained))?;
        Some(format!(
            "From tick {tick} on, causes were no longer told apart, and all that differs counts as a follower."
        ))
    }

    /// The first differing part on the ticks around its difference, a column for each.
    fn history_lines(&self, first: &Difference) -> Vec<String> {
        let track =
            self.tracks.iter().find(|track| track.name == first.field && first.pixels.is_none());
        let Some((around, at)) = track.and_then(|track| {
            Some((&track.around, track.around.iter().position(|&(tick, _)| tick == first.tick)?))
        }) else {
            return Vec::new();
        };
        let columns: Vec<_> = (around[at.saturating_sub(2)..around.len().min(at + 3)].iter())
            .map(|(tick, [original, port])| {
                let mark = if *tick == first.tick { "*" } else { "" };
                [format!("{mark}{tick}"), original.to_string(), port.to_string()]
            })
            .collect();
        let width = columns.iter().flatten().map(String::len).max().unwrap_or(0) + 2;
        let line = |(index, title): (usize, &str)| {
            columns.iter().fold(format!("  {title:8}"), |line, column| {
                format!("{line}{:>width$}", column[index])
            })
        };
        ["tick", "original", "port"].into_iter().enumerate().map(line).collect()
    }

    fn other_lines(&self) -> Vec<String> {
        let others = self.differences.get(1..).unwrap_or_default();
        let mut lines = Vec::from_iter((!others.is_empty()).then(|| {
            let count = plural(others.len() as u64, "more difference");
            format!(
                "{count} that no earlier wrong value explains, though the mistake may be the same:"
            )
        }));
        for other in others.iter().take(MAX_OTHERS) {
            lines.push(format!("  tick {}: {}", other.tick, other.sentence()));
            let followers =
                (other.follower_count > 0).then(|| plural(other.follower_count as u64, "follower"));
            let details: Vec<_> = other
                .timing
                .as_ref()
                .map(|timing| timing.clause())
                .into_iter()
                .chain(other.writers())
                .chain(followers)
                .collect();
            lines.extend((!details.is_empty()).then(|| format!("    {}", details.join("; "))));
        }
        lines.extend(others.get(MAX_OTHERS).map(|_| "  --json and --report have the rest.".into()));
        lines.extend(self.unsorted_remark());
        lines
    }
}

fn accepted(used: &AcceptedUse) -> String {
    match used.ticks {
        0 => format!("Accepted, but did not happen: {} ({}).", used.field, used.reason),
        ticks => format!(
            "Accepted: {} on {}, by up to {} ({}).",
            used.field,
            plural(ticks, "tick"),
            used.largest,
            used.reason
        ),
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.scenario, self.headline())?;
        let mut paragraphs = Vec::new();
        if let Some(first) = &self.first {
            paragraphs.extend([
                self.history_lines(first),
                first.explanation_lines(TRACE_LINES),
                first.write_lines(),
            ]);
        }
        paragraphs
            .extend([[self.first_remarks(), self.account_remarks()].concat(), self.other_lines()]);
        let gap = if self.first.is_some() { "\n\n" } else { "\n" };
        paragraphs
            .iter()
            .filter(|lines| !lines.is_empty())
            .try_for_each(|lines| write!(f, "{gap}{}", lines.join("\n")))
    }
}
