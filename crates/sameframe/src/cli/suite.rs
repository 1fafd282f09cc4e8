//! Running many checks: on all cores, a shard of them, with a summary and JUnit output.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use sameframe::{ErrorKind, Result};

use crate::junit;
use crate::output::{Exit, Output};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Running many")]
pub struct Suite {
    /// How many to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Run only the Ith of N equal shares, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "OUT.xml")]
    pub junit: Option<PathBuf>,
}

/// How many threads to use: as many as `--jobs` says, or else one for each core.
pub fn threads(jobs: Option<u16>) -> usize {
    jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parts
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or_else(|| "write I/N, with I from 1 to N".into())
}

/// How one check came out.
pub struct JobResult {
    pub name: String,
    pub exit: Exit,
    /// The scenario itself says to skip it, so it does not spoil a suite that checked others.
    pub is_excused: bool,
    /// It passed, though not all that was asked for was compared.
    pub is_partial: bool,
    /// One line.
    pub summary: String,
    pub details: String,
}

impl JobResult {
    /// Reports an error, and gives its result.
    pub fn of_error(name: String, error: &sameframe::Error, output: &Output) -> Self {
        let (exit, details) = (output.error(Some(&name), error), error.to_string());
        let summary = details.lines().next().unwrap_or_default().into();
        Self {
            name,
            exit,
            is_excused: error.kind() == ErrorKind::Skipped,
            is_partial: false,
            summary,
            details,
        }
    }

    fn word(&self) -> &'static str {
        match self.exit {
            Exit::Done => "passed",
            Exit::Differs => "failed",
            Exit::Failed => "error",
            Exit::NothingChecked => "skipped",
        }
    }
}

impl Suite {
    /// Does `work` on this shard's jobs in parallel, and shows `report` each outcome in the jobs' order.
    pub fn run<'a, J: Sync, T: Send>(
        &self,
        jobs: &'a [J],
        output: &Output,
        work: impl Fn(&J) -> T + Sync,
        mut report: impl FnMut(&'a J, T) -> JobResult,
    ) -> Result<Exit> {
        let (index, count) = self.shard.unwrap_or((1, 1));
        let jobs: Vec<_> = jobs.iter().skip(index - 1).step_by(count).collect();
        let (next, mut results) = (AtomicUsize::new(0), Vec::new());
        let (finished, outcomes) = mpsc::channel();
        std::thread::scope(|scope| {
            for _ in 0..threads(self.jobs).min(jobs.len()) {
                let (finished, next, jobs, work) = (finished.clone(), &next, &jobs, &work);
                scope.spawn(move || {
                    while let index = next.fetch_add(1, Ordering::Relaxed)
                        && index < jobs.len()
                    {
                        let started = Instant::now();
                        _ = finished.send((index, (work(jobs[index]), started.elapsed())));
                    }
                });
            }
            drop(finished);
            let mut early = BTreeMap::new();
            for (index, outcome) in outcomes {
                early.insert(index, outcome);
                while let Some((outcome, time)) = early.remove(&results.len()) {
                    results.push((report(jobs[results.len()], outcome), time));
                }
            }
        });
        if let Some(path) = &self.junit {
            sameframe_formats::write_atomically(path, junit::report(&results)?)?;
        }
        if results.is_empty() {
            output.warn([format!("shard {index}/{count} has nothing to run")]);
        } else if results.len() > 1 {
            output.text(table(&results));
        }
        let counted = results.iter().filter(|(result, _)| !result.is_excused);
        Ok(counted.map(|(result, _)| result.exit).reduce(Exit::and).unwrap_or(Exit::NothingChecked))
    }
}

fn count(results: &[(JobResult, Duration)], exit: Exit) -> usize {
    results.iter().filter(|(result, _)| result.exit == exit).count()
}

fn table(results: &[(JobResult, Duration)]) -> String {
    let width = results.iter().map(|(result, _)| result.name.chars().count()).max().unwrap_or(0);
    let mut text = String::from("\n");
    for (result, _) in results {
        let summary = result.summary.strip_prefix("skipped: ").unwrap_or(&result.summary);
        _ = writeln!(text, "{:7}  {:width$}  {summary}", result.word(), result.name);
    }
    let [passed, failed, errors, skipped] =
        [Exit::Done, Exit::Differs, Exit::Failed, Exit::NothingChecked]
            .map(|exit| count(results, exit));
    let partial = match results.iter().filter(|(result, _)| result.is_partial).count() {
        0 => String::new(),
        count => format!(" ({count} only in part)"),
    };
    text + &format!(
        "In all: {passed} passed{partial}, {} failed, {skipped} skipped.",
        failed + errors
    )
}
