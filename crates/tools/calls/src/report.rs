//! The outcome of `check`, as plain data and as text. Its serialised form is the JSON that users see.

use std::fmt;

use sameframe_compare::Status;
use sameframe_types::{AcceptedUse, plural};
use sameframe_why::{Explanation, Hex};
use serde::Serialize;
use serde_json::Value as Json;

const MAX_UNREACHED: usize = 6;
const TRACE_LINES: usize = 10;
const MAX_JSON_CHARS: usize = 300;

/// A case that the port got wrong.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Failure {
    /// Where the case came from.
    pub source: String,
    /// The case, as a line of a file of captured calls.
    pub case: Json,
    /// Whether it is a smaller version of the case that first failed.
    pub shrunk: bool,
    /// The first part that differs, such as `result.out[2]`.
    pub path: String,
    pub original: Json,
    pub port: Json,
    /// What the port said, if it answered with an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// A sentence on an accepted difference that grew, or on the likely kind of mistake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Which number of the result differs, if one does.
    #[serde(skip)]
    pub(crate) leaf: Option<usize>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// A branch of the original that some way was never gone.
#[derive(Clone, Debug, Serialize)]
pub struct Unreached {
    pub pc: Hex,
    pub symbol: Option<String>,
    pub instruction: String,
    /// `reached`, `taken` or `fallen through`.
    pub never: &'static str,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct FunctionReport {
    #[serde(rename = "fn")]
    pub name: String,
    pub status: Status,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub cases: u64,
    pub failed: u64,
    /// Generated inputs on which the original itself faults or does not return. They are not cases.
    pub discarded: u64,
    pub first: Option<Failure>,
    /// How many branches the original has, where the game was at hand.
    pub branches: Option<usize>,
    pub unreached: Vec<Unreached>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<AcceptedUse>,
}

impl FunctionReport {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Counts a case. `source` says where it came from.
    pub(crate) fn count(&mut self, source: impl FnOnce() -> String, failure: Option<Failure>) {
        self.cases += 1;
        if let Some(failure) = failure {
            self.failed += 1;
            self.first.get_or_insert_with(|| Failure { source: source(), ..failure });
        }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The scenario, or else the files of calls.
    pub scenario: String,
    pub status: Status,
    /// Why the whole scenario was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub cases: u64,
    pub failed: u64,
    pub functions: Vec<FunctionReport>,
}

fn status(cases: u64, failed: u64) -> Status {
    match (cases, failed) {
        (0, _) => Status::Skipped,
        (_, 0) => Status::Same,
        _ => Status::Differs,
    }
}

impl Report {
    pub fn new(scenario: String, mut functions: Vec<FunctionReport>) -> Self {
        functions
            .iter_mut()
            .for_each(|function| function.status = status(function.cases, function.failed));
        let (cases, failed) = functions
            .iter()
            .fold((0, 0), |sum, function| (sum.0 + function.cases, sum.1 + function.failed));
        Self { scenario, status: status(cases, failed), reason: None, cases, failed, functions }
    }

    pub fn headline(&self) -> String {
        let skipped =
            self.functions.iter().filter(|function| function.status == Status::Skipped).count();
        let skipped = if skipped == 0 {
            String::new()
        } else {
            format!("; {skipped} of {} functions skipped", self.functions.len())
        };
        match self.cases {
            0 if let Some(reason) = &self.reason => format!("skipped: {reason}"),
            0 => format!("nothing was checked{skipped}"),
            cases => format!("{cases} cases, {} failed{skipped}", self.failed),
        }
    }
}

fn brief(json: &Json) -> String {
    let text = json.to_string();
    text.chars().take(MAX_JSON_CHARS).chain(text.chars().nth(MAX_JSON_CHARS).map(|_| '…')).collect()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "    {}{}:", self.source, if self.shrunk { ", shrunk" } else { "" })?;
        for key in ["args", "stubs"].into_iter().filter(|&key| !self.case[key].is_null()) {
            writeln!(f, "      {key} {}", brief(&self.case[key]))?;
        }
        match &self.error {
            Some(error) => write!(f, "    {error}")?,
            None => write!(
                f,
                "    {} is {} in the original and {} in the port",
                self.path,
                brief(&self.original),
                brief(&self.port)
            )?,
        }
        self.note.iter().try_for_each(|note| write!(f, "\n    {note}"))?;
        if let Some(writer) = &self.explanation.writer {
            write!(f, "\n    Written by {}: {}", writer.place(), writer.instruction)?;
            self.explanation
                .detail_lines(TRACE_LINES)
                .iter()
                .try_for_each(|line| write!(f, "\n    {line}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.scenario, self.headline())?;
        let width =
            self.functions.iter().map(|function| function.name.chars().count()).max().unwrap_or(0);
        self.functions
            .iter()
            .try_for_each(|function| write!(f, "\n  {:width$}  {function}", function.name))
    }
}

/// All that follows its name.
impl fmt::Display for FunctionReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.cases, self.failed) {
            (0, _) => {
                write!(f, "skipped: {}", self.reason.as_deref().unwrap_or("it has no cases"))?
            }
            (cases, 0) => write!(f, "passed {cases}")?,
            (cases, failed) => write!(f, "failed {failed} of {cases}")?,
        }
        if let Some(branches) = self.branches {
            write!(
                f,
                "; {} of {branches} branches went both ways",
                branches - self.unreached.len()
            )?;
        }
        if self.discarded > 0 {
            write!(f, "; {} inputs discarded, on which the original faults", self.discarded)?;
        }
        for used in self.accepted.iter().filter(|used| used.ticks > 0) {
            let AcceptedUse { field, largest, reason, .. } = used;
            write!(
                f,
                "\n    accepted: {field} in {}, by up to {largest} ({reason})",
                plural(used.ticks, "case")
            )?;
        }
        match &self.first {
            Some(failure) => write!(f, "\n{failure}"),
            None => self.write_unreached(f),
        }
    }
}

impl FunctionReport {
    fn write_unreached(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for branch in self.unreached.iter().take(MAX_UNREACHED) {
            let symbol =
                branch.symbol.as_ref().map_or(String::new(), |symbol| format!(" {symbol}"));
            write!(
                f,
                "\n    never {}: {}{symbol}: {}",
                branch.never, branch.pc, branch.instruction
            )?;
        }
        match self.unreached.len().saturating_sub(MAX_UNREACHED) {
            0 => Ok(()),
            more => write!(f, "\n    and {more} more; --json lists them"),
        }
    }
}
