//! The terminal report, which fits a screen.

use std::fmt;

use sameframe_types::plural;

use crate::comparison::Rows;
use crate::{Comparison, Difference, Status};

const TRACE_LINES: usize = 9;
const MAX_FOLLOW_ONS: usize = 4;
const MAX_ACCEPTED: usize = 3;

impl Difference {
    /// `x is 171 in the original and 170 in the port`.
    pub fn sentence(&self) -> String {
        let [original, port] = &self.shown;
        match self.field.as_str() {
            "events" => format!("the original has {original} where the port has {port}"),
            field => format!("{field} is {original} in the original and {port} in the port"),
        }
    }

    /// Where the original's value came from, with at most `max_lines` lines of trace.
    pub(crate) fn explanation_lines(&self, max_lines: usize) -> Vec<String> {
        match &self.explanation.writer {
            _ if !self.is_explained => Vec::new(),
            Some(site) if self.field == "events" => {
                [format!("The original entered {}", site.place())]
                    .into_iter()
                    .chain(self.explanation.detail_lines(max_lines))
                    .collect()
            }
            _ => self.explanation.lines(max_lines),
        }
    }
}

impl Comparison {
    /// The verdict in a few words.
    pub fn headline(&self) -> String {
        match (&self.first, self.status) {
            (_, Status::Skipped) => {
                format!("skipped: {}", self.reason.as_deref().unwrap_or_default())
            }
            (Some(first), _) => format!("differs on tick {}: {}", first.tick, first.sentence()),
            (None, _) => {
                let events = if self.events_compared > 0 {
                    format!(", {}", plural(self.events_compared, "event"))
                } else {
                    String::new()
                };
                let fields = plural(self.fields_compared as u64, "field");
                format!("same on {} ({fields}{events})", plural(self.ticks_compared, "tick"))
            }
        }
    }

    /// What else a reader should know, a sentence each.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        remarks.extend(self.first.as_ref().and_then(|first| first.note.clone()));
        if let Some(shift) = self.shift {
            let (ticks, when) =
                (plural(shift.unsigned_abs(), "tick"), if shift > 0 { "early" } else { "late" });
            remarks.push(format!(
                "The port is {ticks} {when}: all that differs would match if it were shifted. If the cause is when \
                 input is read, add {shift} to `latency`."
            ));
        }
        if let [own, follow_ons @ ..] = &self.differing[..] {
            let mut remark = format!(
                "{} differed on {} of {}.",
                own.field,
                own.ticks,
                plural(self.ticks_compared, "tick")
            );
            let mut listed: Vec<_> = follow_ons
                .iter()
                .take(MAX_FOLLOW_ONS)
                .map(|tally| format!("{} ({})", tally.field, tally.first_tick))
                .collect();
            listed.extend(
                follow_ons
                    .get(MAX_FOLLOW_ONS)
                    .map(|_| format!("{} more", follow_ons.len() - MAX_FOLLOW_ONS)),
            );
            if !listed.is_empty() {
                remark += &format!(" Followed by {}.", listed.join(", "));
            }
            remarks.push(remark);
        }
        for used in self.accepted.iter().take(MAX_ACCEPTED) {
            remarks.push(match used.ticks {
                0 => format!("Accepted, but did not happen: {} ({}).", used.field, used.reason),
                ticks => format!(
                    "Accepted: {} on {}, by up to {} ({}).",
                    used.field,
                    plural(ticks, "tick"),
                    used.largest,
                    used.reason
                ),
            });
        }
        remarks.extend(self.accepted.get(MAX_ACCEPTED).map(|_| {
            format!("{} more accepted; --json lists them.", self.accepted.len() - MAX_ACCEPTED)
        }));
        if self.ticks_unmatched + self.rows_unmatched > 0 && self.status != Status::Skipped {
            let (ticks, rows) =
                (plural(self.ticks_unmatched, "tick"), plural(self.rows_unmatched, "row"));
            remarks.push(format!("Unmatched: {ticks} with no row, and {rows} with no tick."));
        }
        if !self.not_compared.is_empty() && self.status != Status::Skipped {
            remarks.push(format!(
                "Not compared, for want of a column: {}.",
                self.not_compared.join(", ")
            ));
        }
        remarks
    }

    /// The first differing field on the ticks around its difference, a column for each.
    fn history_lines(&self, first: &Difference) -> Vec<String> {
        let Some(field) = self.formats.iter().position(|format| format.name == first.field) else {
            return Vec::new();
        };
        let at = self.around.iter().position(|rows| rows.tick == first.tick).unwrap_or(0);
        let near = &self.around[at.saturating_sub(2)..self.around.len().min(at + 3)];
        let column = |rows: &Rows| {
            let mark = if rows.tick == first.tick { "*" } else { "" };
            [
                format!("{mark}{}", rows.tick),
                rows.original[field].to_string(),
                rows.port[field].to_string(),
            ]
        };
        let columns: Vec<_> = near.iter().map(column).collect();
        let width = columns.iter().flatten().map(String::len).max().unwrap_or(0) + 2;
        let line = |(index, title): (usize, &str)| {
            columns.iter().fold(format!("  {title:8}"), |line, column| {
                format!("{line}{:>width$}", column[index])
            })
        };
        ["tick", "original", "port"].into_iter().enumerate().map(line).collect()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.scenario, self.headline())?;
        let mut paragraphs = Vec::new();
        if let Some(first) = &self.first {
            paragraphs.extend([self.history_lines(first), first.explanation_lines(TRACE_LINES)]);
        }
        paragraphs.push(self.remarks());
        let gap = if self.first.is_some() { "\n\n" } else { "\n" };
        paragraphs
            .iter()
            .filter(|lines| !lines.is_empty())
            .try_for_each(|lines| write!(f, "{gap}{}", lines.join("\n")))
    }
}
