//! `sameframe check`.

use std::path::PathBuf;

use sameframe::{Error, ErrorKind, Hello, Port, Result};
use sameframe_calls::{Checker, Generation, Report, replay};
use sameframe_formats::declare_input;
use sameframe_scenario::{Scenario, Session};

use crate::output::{Exit, Output};
use crate::suite::{Suite, Verdict};
use crate::target::{Overrides, Timeout, declare_port, declare_reports};

/// Replay calls against a port; given the game, also generate inputs, shrink and explain failures
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe check calls.jsonl --port ./my-port\n  \
    sameframe check calls.jsonl run.toml --port ./my-port --generate 10000")]
pub struct Args {
    /// Files of captured calls, and scenarios (.toml) that declare the functions and name the game
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The command that starts the port, on the pipe protocol
    #[arg(long, value_name = "CMD")]
    port: String,
    /// Check only this function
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
    overrides: Overrides,
    #[command(flatten)]
    suite: Suite,
}

/// A scenario to check by, or none for files of calls alone.
struct Job {
    name: String,
    scenario: Option<Result<Scenario>>,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_reports(&args.suite.junit)?;
    args.files.iter().try_for_each(|path| declare_input(path))?;
    declare_port(&args.port)?;
    let is_scenario = |path: &PathBuf| {
        path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".toml")
    };
    let (scenarios, files): (Vec<_>, Vec<_>) = args.files.iter().cloned().partition(is_scenario);
    let jobs = jobs(&scenarios, &files, &args)?;
    let work = |job: &Job| match job.scenario.as_ref().map(Result::as_ref).transpose() {
        Ok(scenario) => check(scenario, &job.name, &files, &args, output),
        Err(error) => Err(Error::new(error.kind(), error.to_string())),
    };
    args.suite.run(&jobs, output, work, |job, outcome| match outcome {
        Ok(report) => verdict(&report, output),
        Err(error) if error.is_skip() => {
            let report = Report {
                reason: Some(error.to_string()),
                ..Report::new(job.name.clone(), Vec::new())
            };
            Verdict { is_excused: error.kind() == ErrorKind::Skipped, ..verdict(&report, output) }
        }
        Err(error) => Verdict::of_error(job.name.clone(), &error, output),
    })
}

fn jobs(scenarios: &[PathBuf], files: &[PathBuf], args: &Args) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for path in scenarios {
        match Scenario::load_all(path, &args.overrides.settings()) {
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
    let (session, missing_game) = match scenario.map(Session::start).transpose() {
        // Recorded calls need no game, and one that fails must not go unseen for want of it.
        Err(error) if error.kind() == ErrorKind::NothingChecked && !files.is_empty() => {
            (None, Some(error))
        }
        started => (started?, None),
    };
    let mut port = args.timeout.spawn(&args.port)?;
    let mut hello = scenario.map(Hello::of).unwrap_or_default();
    hello.fields.clear();
    port.start(&hello)?;
    let (mut bar, mut cases) = (output.progress(name, None), 0);
    let progress = &mut || {
        cases += 1;
        bar.set(cases);
    };
    let Some(mut session) = session else {
        let is_wanted = |name: &str| {
            args.functions.is_empty() || args.functions.iter().any(|wanted| wanted == name)
        };
        let reports = replay(files, &mut port, &is_wanted, progress)?;
        return match args
            .functions
            .iter()
            .find(|&wanted| reports.iter().all(|report| report.name != *wanted))
        {
            _ if let Some(error) =
                missing_game.filter(|_| reports.iter().all(|report| report.failed == 0)) =>
            {
                Err(error)
            }
            Some(unknown) => Err(Error::bad_input(format!("{name} has no call of `{unknown}`"))),
            None => Ok(Report::new(name.into(), reports)),
        };
    };
    session.play(args.overrides.ticks.unwrap_or(0))?;
    let generation = Generation { cases: args.generate, seed: args.seed };
    Checker {
        session: &mut session,
        port: &mut port,
        files,
        functions: &args.functions,
        generation,
        progress,
    }
    .run()
}

/// Prints a report, and gives its verdict.
fn verdict(report: &Report, output: &Output) -> Verdict {
    output.result(report, report);
    let (summary, details) = (report.headline(), report.to_string());
    Verdict {
        name: report.scenario.clone(),
        exit: report.status.into(),
        is_excused: false,
        is_partial: false,
        summary,
        details,
    }
}
