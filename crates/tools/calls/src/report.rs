//! The outcome of `check`, as plain data and as text. Its serialised form is the JSON that users see.

use std::fmt;

use sameframe_compare::{Status, Verdict};
use sameframe_harness::Borrowed;
use sameframe_types::{AcceptedUse, plural};
use sameframe_why::{Explanation, Hex};
use serde::Serialize;
use serde_json::Value as Json;

const MAX_UNREACHED: usize = 6;
const MAX_GAPS: usize = 8;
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
    /// For a byte of memory: where it is in the original, and what the symbols call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Against another build: the calls that it was made within, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    pub original: Json,
    pub port: Json,
    /// What the port said, if it answered with an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// A sentence on an accepted difference that grew, or on the likely kind of mistake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Which output differs, if one does, and in which byte.
    #[serde(skip)]
    pub(crate) leaf: Option<(usize, u32)>,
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
    /// The original's functions that the port had run for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<Borrowed>,
    /// Against another build: the calls that differ only since a call inside them does. They are not cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs_within: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Unchecked>,
}

/// Something that a function's calls did, and that was not compared.
#[derive(Clone, Debug, Serialize)]
pub struct Unchecked {
    pub what: &'static str,
    pub calls: u64,
}

impl FunctionReport {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn add_borrowed(&mut self, more: Vec<Borrowed>) {
        for function in more {
            match self.borrowed.iter_mut().find(|known| known.name == function.name) {
                Some(known) => known.calls += function.calls,
                None => self.borrowed.push(function),
            }
        }
    }

    /// Counts a call of which this was not compared.
    pub(crate) fn count_unchecked(&mut self, what: &'static str) {
        match self.unchecked.iter_mut().find(|known| known.what == what) {
            Some(known) => known.calls += 1,
            None => self.unchecked.push(Unchecked { what, calls: 1 }),
        }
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
    /// The status, told apart by whether any function was skipped or there are gaps.
    pub verdict: Verdict,
    /// What was not compared, besides the functions that were skipped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    /// Why the whole scenario was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub cases: u64,
    pub failed: u64,
    pub functions: Vec<FunctionReport>,
    /// Against another build.
    #[serde(flatten)]
    pub builds: Option<BuildsReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct BuildsReport {
    /// The first tick on which the scenario's fields or events differ, or with none, a variable does.
    pub tick: Option<u64>,
    pub field: Option<String>,
    /// The function whose call on that tick differs, though none inside it does.
    pub innermost: Option<String>,
    /// The variables and tables that the two files give other values, and that a checked call reads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differing_data: Vec<String>,
    /// When and why the other build stopped, if the original did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
}

impl BuildsReport {
    pub(crate) fn differs(&self) -> bool {
        self.tick.is_some() || !self.differing_data.is_empty() || self.stopped.is_some()
    }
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
        let gaps = functions.iter().flat_map(|function| {
            let gap = |own: &Unchecked| {
                format!("{}, in {}: {}", function.name, plural(own.calls, "call"), own.what)
            };
            function.unchecked.iter().map(gap)
        });
        let gaps = gaps.collect();
        Self {
            scenario,
            status: status(cases, failed),
            gaps,
            cases,
            failed,
            functions,
            ..Self::default()
        }
        .judged()
    }

    pub(crate) fn with_builds(mut self, builds: BuildsReport, gaps: Vec<String>) -> Self {
        if builds.differs() {
            self.status = Status::Differs;
        }
        self.gaps.splice(..0, gaps);
        Self { builds: Some(builds), ..self }.judged()
    }

    fn judged(self) -> Self {
        let is_whole =
            self.gaps.is_empty() && self.functions.iter().all(|own| own.status != Status::Skipped);
        let verdict = match self.status {
            Status::Same if is_whole => Verdict::Same,
            Status::Same => Verdict::SameInPart,
            Status::Differs => Verdict::Differs,
            _ => Verdict::Skipped,
        };
        Self { verdict, ..self }
    }

    pub fn skipped(scenario: String, reason: &dyn fmt::Display) -> Self {
        Self { scenario, reason: Some(reason.to_string()), ..Self::default() }
    }

    pub fn headline(&self) -> String {
        let skipped =
            self.functions.iter().filter(|function| function.status == Status::Skipped).count();
        let skipped = if skipped == 0 {
            String::new()
        } else {
            format!("; {skipped} of {} functions skipped", self.functions.len())
        };
        let verdict = match self.verdict {
            Verdict::Differs if self.failed == 0 => "; but the builds differ".into(),
            Verdict::SameInPart if !self.gaps.is_empty() => {
                format!("; the same only in part, with {}", plural(self.gaps.len() as u64, "gap"))
            }
            _ => String::new(),
        };
        match self.cases {
            0 if let Some(reason) = &self.reason => format!("skipped: {reason}"),
            0 => format!("nothing was checked{skipped}{verdict}"),
            cases => format!("{}, {} failed{skipped}{verdict}", plural(cases, "case"), self.failed),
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
        if !self.callers.is_empty() {
            writeln!(f, "      within {}", self.callers.join(" > "))?;
        }
        for call in self.case["calls"].as_array().into_iter().flatten() {
            let stubs = call.get("stubs").map(|stubs| format!(" stubs {}", brief(stubs)));
            let name = call["fn"].as_str().unwrap_or_default();
            writeln!(f, "      {name} {}{}", brief(&call["args"]), stubs.unwrap_or_default())?;
        }
        let inputs = if self.case["registers"].is_null() { "args" } else { "registers" };
        for key in [inputs, "stubs"].into_iter().filter(|&key| !self.case[key].is_null()) {
            writeln!(f, "      {key} {}", brief(&self.case[key]))?;
        }
        match &self.error {
            Some(error) => write!(f, "    {error}")?,
            None => write!(
                f,
                "    {} is {} in the original and {} in the port",
                self.symbol
                    .as_ref()
                    .map_or(self.path.clone(), |symbol| format!("{} ({symbol})", self.path)),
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
        // Two builds share far too many functions to list.
        let is_listed = |function: &&FunctionReport| self.builds.is_none() || function.failed > 0;
        let listed = || self.functions.iter().filter(is_listed);
        let width = listed().map(|function| function.name.chars().count()).max().unwrap_or(0);
        listed().try_for_each(|function| write!(f, "\n  {:width$}  {function}", function.name))?;
        self.gaps.iter().take(MAX_GAPS).try_for_each(|gap| write!(f, "\n  Not checked: {gap}."))?;
        if self.gaps.len() > MAX_GAPS {
            write!(f, "\n  --json lists {} more gaps.", self.gaps.len() - MAX_GAPS)?;
        }
        let Some(builds) = &self.builds else { return Ok(()) };
        if !builds.differing_data.is_empty() {
            write!(
                f,
                "\n  The builds' files hold different data, which the calls read: {}.",
                builds.differing_data.join(", ")
            )?;
        }
        builds
            .stopped
            .iter()
            .try_for_each(|stopped| write!(f, "\n  The other build stopped {stopped}"))?;
        if let (Some(tick), Some(field)) = (builds.tick, &builds.field) {
            write!(f, "\n  The builds first differ on tick {tick}, in {field}. ")?;
            match &builds.innermost {
                Some(name) => write!(f, "The innermost call that differs there is of {name}.")?,
                None => write!(
                    f,
                    "No call that could be checked differs there: look at code that never returns, at the data, and at timing."
                )?,
            }
        }
        let passed =
            self.functions.iter().filter(|function| function.status == Status::Same).count();
        write!(
            f,
            "\n  {} passed; --json lists them, and why others were skipped.",
            plural(passed as u64, "function")
        )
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
        if !self.borrowed.is_empty() {
            let names: Vec<_> = self.borrowed.iter().map(Borrowed::describe).collect();
            write!(f, "\n    borrowed from the original: {}", names.join(", "))?;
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
