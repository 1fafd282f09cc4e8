//! The outcome of a search, as plain data. Its serialised form is the JSON that users see.

use std::fmt;
use std::path::PathBuf;

use sameframe_compare::Difference;
use sameframe_types::plural;
use serde::Serialize;

use crate::coverage::Totals;

/// The rest get one line each.
const MAX_EXPLAINED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Difference,
    /// A difference in a value that depends on lag, a timer or the disc.
    Timing,
    Crash,
    Hang,
}

/// One mistake of the port's.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub script: PathBuf,
    /// The script's length. The mistake shows on its last tick.
    pub ticks: u64,
    pub presses: u64,
    pub message: String,
    /// How many other differences come before it in its script.
    pub after: usize,
    #[serde(flatten)]
    pub difference: Option<Difference>,
    /// Other differences that the same line of the port wrote.
    pub also: Vec<String>,
    #[serde(skip)]
    pub(crate) report: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Peak {
    pub value: i64,
    /// A script of the cover, and its tick, that reach it.
    pub script: PathBuf,
    pub tick: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Exploration {
    pub scenario: String,
    pub port: Option<String>,
    pub seed: u64,
    /// The original's, shrinking apart.
    pub ticks: u64,
    /// Those of them that were played beside the port.
    pub ticks_compared: u64,
    /// False if time ran out before the budget did.
    pub finished: bool,
    /// Differences of timing come last.
    pub findings: Vec<Finding>,
    pub cover: Vec<PathBuf>,
    pub cover_ticks: u64,
    pub reached: Totals,
    pub toward: Option<Peak>,
    /// The controls that were seen to matter.
    pub buttons: Vec<String>,
    pub warnings: Vec<String>,
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let found = match (&self.port, self.findings.len()) {
            (None, _) => String::new(),
            (_, 0) => "no difference in ".into(),
            (_, count) => plural(count as u64, "finding") + " in ",
        };
        write!(f, "{}: {found}a search of {}", self.scenario, plural(self.ticks, "tick"))?;
        if self.port.is_some() {
            write!(f, ", {} of them beside the port", self.ticks_compared)?;
        }
        let first_of_timing = self.findings.iter().position(|finding| finding.kind == Kind::Timing);
        for (index, finding) in self.findings.iter().enumerate() {
            if Some(index) == first_of_timing {
                write!(f, "\n\nThese depend on the console's timing, which a port may not have:")?;
            }
            finding.write(f, index + 1, index < MAX_EXPLAINED && finding.kind != Kind::Timing)?;
        }
        write!(
            f,
            "{}Reached {}.",
            if self.findings.is_empty() { "\n" } else { "\n\n" },
            self.reached
        )?;
        if let Some(folder) = self.cover.first().and_then(|script| script.parent()) {
            let scripts = plural(self.cover.len() as u64, "script");
            write!(
                f,
                "\n{} has {scripts} of {} in all, which reach the same.",
                folder.display(),
                plural(self.cover_ticks, "tick")
            )?;
        }
        if let Some(Peak { value, script, tick }) = &self.toward {
            write!(f, "\nThe highest value was {value}, on tick {tick} of {}.", script.display())?;
        }
        if !self.buttons.is_empty() {
            write!(f, "\nInput that had an effect: {}.", self.buttons.join(", "))?;
        }
        if !self.finished {
            write!(f, "\nTime ran out. The same command goes on from here.")?;
        }
        Ok(())
    }
}

impl Finding {
    fn write(&self, f: &mut fmt::Formatter, number: usize, is_explained: bool) -> fmt::Result {
        let presses =
            if self.presses == 1 { "1 press".into() } else { format!("{} presses", self.presses) };
        write!(
            f,
            "\n\n{number}. {}\n   {}: {}, {presses}",
            self.message,
            self.script.display(),
            plural(self.ticks, "tick")
        )?;
        if self.after > 0 {
            write!(f, ", after {}", plural(self.after as u64, "other difference"))?;
        }
        self.also.iter().try_for_each(|other| write!(f, "\n   The same line: {other}"))?;
        if let Some(timing) = self.difference.as_ref().and_then(|own| own.timing.as_ref()) {
            write!(
                f,
                "\n   To give the port what it depends on, add to [fields]: {}",
                timing.scenario_line
            )?;
        }
        if is_explained && !self.report.is_empty() {
            writeln!(f)?;
            self.report
                .lines()
                .try_for_each(|line| write!(f, "\n{}", format!("   {line}").trim_end()))?;
        }
        Ok(())
    }
}
