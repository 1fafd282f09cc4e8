//! `sameframe compare`.

use std::path::{Path, PathBuf};

use sameframe::{Error, ErrorKind, Result};
use sameframe_compare::{
    Comparison, GameSide, Lockstep, Side, TraceSide, report_page, scenario_of_trace,
};
use sameframe_formats::{Trace, write_atomically};
use sameframe_scenario::{Scenario, Session};

use super::core_host::Cores;
use super::gdb;
use crate::output::{Exit, Output};
use crate::suite::{Suite, Verdict};
use crate::target::{Overrides, Timeout, check_output};

/// Find the first tick and field in which a port differs, and the instruction that wrote it
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("against"),
    after_help = "Example:\n  sameframe compare run.toml --port ./my-port --report run.html\n  \
                  sameframe compare original.csv --trace port.csv"
)]
pub struct Args {
    /// Scenarios; or a trace of the original, to compare with no scenario and no game
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// The command that starts the port, on the pipe protocol
    #[arg(long, value_name = "CMD", group = "against")]
    port: Option<String>,
    /// A trace that the port wrote
    #[arg(long, value_name = "FILE", group = "against")]
    trace: Option<PathBuf>,
    /// Another build of the game, which runs by the same scenario in the port's place
    #[arg(long, value_name = "FILE", group = "against")]
    port_game: Option<PathBuf>,
    /// A trace that `run --trace` recorded, in the original's place: the game is not needed
    #[arg(long, value_name = "FILE")]
    original: Option<PathBuf>,
    /// Write a self-contained page with plots, the picture and the whole trace
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// At the first difference, wait for GDB just before the instruction that wrote the field
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = gdb::DEFAULT_PORT, conflicts_with = "original")]
    gdb: Option<u16>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    suite: Suite,
}

/// A run to compare, with the trace that stands for its original, if one does.
struct Job {
    name: String,
    scenario: Result<Scenario>,
    original: Option<PathBuf>,
}

impl Args {
    /// `--core` runs the original, unless nothing else stands for the port.
    fn core_is_the_port(&self) -> bool {
        self.port.is_none() && self.trace.is_none() && self.port_game.is_none()
    }
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    if args.core_is_the_port() && args.cores.core.is_none() {
        return Err(Error::bad_input(
            "say what to compare with: --port, --trace, --port-game or --core",
        ));
    }
    let jobs: Vec<_> = args.scenarios.iter().flat_map(|path| jobs_of(path, &args)).collect();
    if let Some(report) = &args.report {
        let named = args
            .scenarios
            .iter()
            .chain(&args.trace)
            .chain(&args.original)
            .chain(&args.port_game)
            .cloned();
        let read = jobs.iter().flat_map(|job| &job.scenario).flat_map(Scenario::files);
        check_output(report, &named.chain(read).collect::<Vec<_>>())?;
    }
    let (mut comparisons, mut to_debug) = (Vec::new(), None);
    let work = |job: &Job| match &job.scenario {
        Ok(scenario) => compare(scenario, job.original.as_deref(), &args, output),
        Err(error) => Err(Error::new(error.kind(), error.to_string())),
    };
    let exit = args.suite.run(&jobs, output, work, |job, outcome| {
        let (comparison, is_excused) = match outcome {
            Ok(comparison) => (comparison, false),
            Err(error) if error.is_skip() => (
                Comparison::skipped(job.name.clone(), error.to_string()),
                error.kind() == ErrorKind::Skipped,
            ),
            Err(error) => return Verdict::of_error(job.name.clone(), &error, output),
        };
        output.warn(&comparison.warnings);
        output.result(&comparison, &comparison);
        if let (None, Ok(scenario), Some(first)) = (&to_debug, &job.scenario, &comparison.first) {
            to_debug = Some((scenario.clone(), first.tick, first.field.clone()))
                .filter(|_| first.is_explained);
        }
        let (summary, details) = (comparison.headline(), comparison.to_string());
        let verdict = Verdict {
            name: job.name.clone(),
            exit: comparison.status.into(),
            is_excused,
            summary,
            details,
        };
        comparisons.extend(args.report.is_some().then_some(comparison));
        verdict
    })?;
    if let Some(path) = args.report.as_ref().filter(|_| !comparisons.is_empty()) {
        write_atomically(path, report_page(&comparisons.iter().collect::<Vec<_>>()))?;
    }
    match (args.gdb, to_debug) {
        (Some(port), Some((scenario, tick, field))) => {
            gdb::open(&scenario, port, tick, Some(&field), output)?
        }
        (Some(_), None) => {
            output.warn(["there is no difference that the oracle wrote, so GDB is not served"])
        }
        (None, _) => {}
    }
    Ok(exit)
}

fn jobs_of(path: &Path, args: &Args) -> Vec<Job> {
    let settings = args.overrides.settings();
    let job = |scenario: Result<Scenario>, original| {
        let name = scenario.as_ref().map_or_else(|_| path.display().to_string(), Scenario::name);
        Job { name, scenario, original }
    };
    match Scenario::load_all(path, &settings) {
        Ok(scenarios) if scenarios.iter().any(Scenario::is_bare_game) => {
            let not_a_scenario = |_| {
                Error::bad_input(format!(
                    "{} is neither a scenario nor a trace; `sameframe init` writes a scenario for a game",
                    path.display()
                ))
            };
            let trace = Trace::open(path).map_err(not_a_scenario);
            vec![job(
                trace.and_then(|trace| scenario_of_trace(&trace, &settings)),
                Some(path.into()),
            )]
        }
        Ok(scenarios) => {
            scenarios.into_iter().map(|scenario| job(Ok(scenario), args.original.clone())).collect()
        }
        Err(error) => vec![job(Err(error), None)],
    }
}

fn compare(
    scenario: &Scenario,
    recording: Option<&Path>,
    args: &Args,
    output: &Output,
) -> Result<Comparison> {
    let original: Box<dyn Side> = match recording {
        Some(path) => Box::new(TraceSide::open(path, scenario, false)?),
        None if args.core_is_the_port() => Box::new(GameSide::new(Session::start(scenario)?)),
        None => args.cores.side(scenario)?,
    };
    let port = match (&args.port, &args.trace, &args.port_game) {
        (Some(command_line), ..) => args.timeout.port_side(command_line, scenario)?,
        (_, Some(trace), _) => Box::new(TraceSide::open(trace, scenario, true)?),
        (.., Some(game)) => args.cores.side(&scenario.with_other_game(game))?,
        (None, None, None) => args.cores.side(scenario)?,
    };
    let lockstep = Lockstep::new(scenario, original, port, args.report.is_some())?;
    let mut progress = output.progress(scenario.name(), lockstep.length());
    lockstep.run(|tick| progress.set(tick))
}
