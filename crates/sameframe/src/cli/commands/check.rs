//! `sameframe check`.

use std::collections::HashSet;
use std::path::PathBuf;

use sameframe::{CheckOptions, Error, ErrorKind, Result, Status};
use sameframe_calls::Report;
use sameframe_formats::declare_input;
use sameframe_scenario::Scenario;

use crate::against::Timeout;
use crate::files::{declare_port, declare_reports};
use crate::output::{Exit, Output};
use crate::suite::{JobResult, Suite};
use crate::target::{Budget, Overrides};

/// Replay calls against a port; given the game, also generate inputs, shrink and explain failures
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe check calls.jsonl --port ./my-port\n  \
    sameframe check calls.jsonl run.toml --port ./my-port --generate 10000\n  \
    sameframe check run.toml --port-game rebuilt.elf")]
pub struct Args {
    /// Files of captured calls, and scenarios (.toml) that declare the functions and name the game
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The command that starts the port, on the pipe protocol
    #[arg(long, value_name = "CMD", required_unless_present = "port_game")]
    port: Option<String>,
    /// Another build of the game, all of whose functions are checked on the original's own calls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["port", "generate"])]
    port_game: Option<PathBuf>,
    /// That build's symbols, in place of the scenario's
    #[arg(long, value_name = "FILE", requires = "port_game")]
    port_symbols: Vec<PathBuf>,
    /// Check only this function or sequence
    #[arg(long = "fn", value_name = "NAME")]
    functions: Vec<String>,
    /// Also make this many inputs for each function, and ask the original for their results
    #[arg(long, value_name = "N", default_value_t = 0)]
    generate: u64,
    /// The seed of the generated inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    suite: Suite,
}

/// A scenario to check by, or none for files of calls alone.
struct Job {
    name: String,
    scenario: Option<Result<Scenario>>,
}

impl Job {
    fn version(&self) -> Option<&str> {
        self.scenario.as_ref()?.as_ref().ok()?.version()
    }
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_reports(&args.suite.junit)?;
    let inputs = args.files.iter().chain(&args.port_game).chain(&args.port_symbols);
    inputs.into_iter().try_for_each(|path| declare_input(path))?;
    args.port.as_deref().map_or(Ok(()), declare_port)?;
    // Against another build there are no files of calls, so a bare game will do.
    let is_scenario = |path: &PathBuf| {
        args.port_game.is_some()
            || path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".toml")
    };
    let (scenarios, files): (Vec<_>, Vec<_>) = args.files.iter().cloned().partition(is_scenario);
    let jobs = jobs(&scenarios, &files, &args)?;
    if args.port_game.is_some()
        && jobs.iter().filter_map(Job::version).collect::<HashSet<_>>().len() > 1
    {
        output.warn(["the one --port-game is held to each of the scenario's versions; choose the one that it is a build of with --game-version"]);
    }
    let work = |job: &Job| match job.scenario.as_ref().map(Result::as_ref).transpose() {
        Ok(scenario) => check(scenario, &job.name, &files, &args, output),
        Err(error) => Err(Error::new(error.kind(), error.to_string())),
    };
    args.suite.run(&jobs, output, work, |job, outcome| match outcome {
        Ok(report) => job_result(&report, output),
        Err(error) if error.is_skip() => {
            let report = Report::skipped(job.name.clone(), &error);
            JobResult {
                is_excused: error.kind() == ErrorKind::Skipped,
                ..job_result(&report, output)
            }
        }
        Err(error) => JobResult::of_error(job.name.clone(), &error, output),
    })
}

fn jobs(scenarios: &[PathBuf], files: &[PathBuf], args: &Args) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for path in scenarios {
        match Scenario::load_all(path, &args.budget.settings(&args.overrides)) {
            Ok(runs) => jobs.extend(
                runs.into_iter().map(|run| Job { name: run.name(), scenario: Some(Ok(run)) }),
            ),
            Err(error) => {
                jobs.push(Job { name: path.display().to_string(), scenario: Some(Err(error)) })
            }
        }
    }
    if jobs.is_empty() {
        if args.generate > 0 {
            return Err(Error::bad_input("--generate needs the game: give a scenario too"));
        }
        let name = if let [only] = files {
            only.display().to_string()
        } else {
            format!("{} files", files.len())
        };
        jobs.push(Job { name, scenario: None });
    }
    Ok(jobs)
}

fn check(
    scenario: Option<&Scenario>,
    name: &str,
    files: &[PathBuf],
    args: &Args,
    output: &Output,
) -> Result<Report> {
    let mut options = CheckOptions::generating(args.generate);
    (options.files, options.functions, options.seed) =
        (files.into(), args.functions.clone(), args.seed);
    let (mut bar, mut cases) = (output.progress(name, None), 0);
    if let (Some(scenario), Some(game)) = (scenario, &args.port_game) {
        let other = scenario.with_other_build(game, &args.port_symbols);
        return sameframe_calls::check_builds(scenario, &other, &options, &mut |tick| {
            bar.set(tick)
        });
    }
    let mut port = args.timeout.spawn(args.port.as_deref().unwrap_or_default())?;
    sameframe_calls::check(scenario, name, &mut port, &options, &mut || {
        cases += 1;
        bar.set(cases);
    })
}

/// Prints a report, and gives its result.
fn job_result(report: &Report, output: &Output) -> JobResult {
    output.warn(&report.warnings);
    output.result(report, report);
    let (summary, details) = (report.headline(), report.to_string());
    JobResult {
        name: report.scenario.clone(),
        exit: report.status.into(),
        is_excused: false,
        is_partial: report.status == Status::Same && !report.gaps.is_empty(),
        summary,
        details,
    }
}
