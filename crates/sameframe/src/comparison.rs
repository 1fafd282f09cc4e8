//! How a port compared with its original.

use std::fmt;
use std::path::Path;

use crate::{Explanation, Result, Status};

/// The outcome of a comparison. It displays as `sameframe compare` prints it.
#[derive(Clone, Debug)]
#[must_use = "a comparison that is not looked at checks nothing; call `assert_same`"]
pub struct Comparison(pub(crate) sameframe_compare::Comparison);

/// The first tick and field that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Counted from 1.
    pub tick: u64,
    /// A field's name, a part's such as `objects[3].x`, or `events`.
    pub field: String,
    /// The original's number or event; null if it has none.
    pub original: serde_json::Value,
    /// The port's.
    pub port: serde_json::Value,
    /// Where the original's came from.
    pub explanation: Explanation,
}

impl Comparison {
    /// Same, differs or skipped.
    pub fn status(&self) -> Status {
        self.0.status
    }

    /// What was asked for and not compared, a sentence each. With any, "same" is only the same in part.
    pub fn gaps(&self) -> &[String] {
        &self.0.account.gaps
    }

    /// How many ticks were compared.
    pub fn ticks_compared(&self) -> u64 {
        self.0.account.ticks_compared
    }

    /// The first difference, if there is one.
    pub fn first(&self) -> Option<Difference> {
        self.differences().into_iter().next()
    }

    /// Each difference that no other wrong value explains, earliest first.
    pub fn differences(&self) -> Vec<Difference> {
        let public = |own: sameframe_compare::Difference| Difference {
            tick: own.tick,
            field: own.field,
            original: own.original,
            port: own.port,
            explanation: Explanation(own.explanation),
        };
        self.0.differences.iter().cloned().map(public).collect()
    }

    /// Panics with the report unless the status is [`Status::Same`]. A skipped comparison fails too.
    #[track_caller]
    pub fn assert_same(&self) {
        assert!(self.status() == Status::Same, "{self}");
    }

    /// All of it, as `sameframe compare --json` gives it.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }

    /// Writes the HTML report, atomically.
    pub fn write_report(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(sameframe_formats::write_atomically(
            path.as_ref(),
            sameframe_compare::report_page(&[sameframe_compare::Section::Compared(&self.0)]),
        )?)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
