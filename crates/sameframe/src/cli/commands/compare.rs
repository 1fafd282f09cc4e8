//! `sameframe compare`.

use std::path::{Path, PathBuf};

use sameframe::{Error, ErrorKind, Port, Result, Settings};
use sameframe_compare::{
    Comparison, GameSide, Lockstep, Options, PortSide, Section, Side, TraceSide, Verdict,
    report_page, scenario_of_trace,
};
use sameframe_formats::{Trace, declare_input, declare_outputs, write_atomically};
use sameframe_scenario::Scenario;

use super::core_host::CoreOptions;
use super::gdb;
use crate::against::Timeout;
use crate::files::{command_words, declare_port, declare_reports};
use crate::output::{Exit, Output};
use crate::suite::{JobResult, Suite};
use crate::target::{Overrides, load_runs};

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
    /// If pictures differ, save the original's, the port's and their difference, side by side
    #[arg(long, value_name = "OUT.png")]
    picture: Option<PathBuf>,
    /// Leave out a field, or parts of one: `x`, `objects[*].render`, `ram[0xd000..0xd040]`
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Compare only these fields or parts
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    only: Vec<String>,
    /// After each tick, set what differs in the port to the original's values, to find the next difference
    #[arg(long)]
    reset: bool,
    /// Also plant a wrong value in each field of the port's answers, and fail if one would go unnoticed
    #[arg(long)]
    self_test: bool,
    /// Save all that the port is sent, so that `./port < FILE` plays it again in your own debugger
    #[arg(long, value_name = "FILE", requires = "port")]
    save_requests: Option<PathBuf>,
    /// At the first difference, wait for GDB just before the instruction that wrote the field
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = gdb::DEFAULT_PORT, conflicts_with = "original")]
    gdb: Option<u16>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    libretro: CoreOptions,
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

    fn settings(&self) -> Settings {
        let mut settings = self.overrides.settings();
        settings.ignore.clone_from(&self.ignore);
        settings.only.clone_from(&self.only);
        settings
    }

    fn declare_files(&self) -> Result<()> {
        declare_reports(self.report.iter().chain(&self.suite.junit))?;
        declare_outputs(
            [&self.report, &self.suite.junit, &self.picture, &self.save_requests]
                .into_iter()
                .flatten(),
        )?;
        let inputs = [&self.trace, &self.original, &self.port_game, &self.libretro.core];
        inputs.into_iter().flatten().try_for_each(|path| declare_input(path))?;
        self.port.as_deref().map_or(Ok(()), declare_port)
    }
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    args.declare_files()?;
    if args.core_is_the_port() && args.libretro.core.is_none() {
        return Err(Error::bad_input(
            "say what to compare with: --port, --trace, --port-game or --core",
        ));
    }
    let jobs: Vec<_> = args.scenarios.iter().flat_map(|path| jobs_of(path, &args)).collect();
    if args.save_requests.is_some() && jobs.len() > 1 {
        return Err(Error::bad_input(
            "--save-requests is for one run; give one scenario, version and value of each parameter",
        ));
    }
    let work = |job: &Job| match &job.scenario {
        Ok(scenario) => compare(scenario, job.original.as_deref(), &args, output),
        Err(error) => Err(Error::new(error.kind(), error.to_string())),
    };
    let mut outcomes = Vec::new();
    let exit = args.suite.run(&jobs, output, work, |job, outcome| {
        let is_excused = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Skipped);
        let outcome = outcome.or_else(|error| match error.is_skip() {
            true => Ok(Comparison::skipped(job.name.clone(), error.to_string())),
            false => Err(error),
        });
        let result = match &outcome {
            Ok(comparison) => JobResult { is_excused, ..job_result(job, comparison, output) },
            Err(error) => JobResult::of_error(job.name.clone(), error, output),
        };
        let is_kept = args.report.is_some() || args.picture.is_some() || args.gdb.is_some();
        outcomes.extend(is_kept.then(|| (job, outcome.map_err(|error| error.to_string()))));
        result
    })?;
    write_reports(&outcomes, &args, output)?;
    if let Some(port) = args.gdb {
        debug(&outcomes, port, output)?;
    }
    Ok(exit)
}

type Outcome<'a> = (&'a Job, Result<Comparison, String>);

/// Prints a comparison, and gives its result.
fn job_result(job: &Job, comparison: &Comparison, output: &Output) -> JobResult {
    output.warn(&comparison.warnings);
    output.result(comparison, comparison);
    JobResult {
        name: job.name.clone(),
        exit: comparison.status.into(),
        is_excused: false,
        is_partial: comparison.verdict == Verdict::SameInPart,
        summary: comparison.headline(),
        details: comparison.to_string(),
    }
}

fn write_reports(outcomes: &[Outcome], args: &Args, output: &Output) -> Result<()> {
    if let Some(path) = &args.report {
        let sections = outcomes.iter().map(|(job, outcome)| match outcome {
            Ok(comparison) => Section::Compared(comparison),
            Err(error) => Section::Failed { scenario: &job.name, error },
        });
        write_atomically(path, report_page(&sections.collect::<Vec<_>>()))?;
    }
    if let Some(path) = &args.picture {
        match outcomes.iter().find_map(|(_, outcome)| outcome.as_ref().ok()?.picture_difference()) {
            Some(picture) => write_atomically(path, sameframe_html::png(&picture))?,
            None => output.warn([format!(
                "{} was not written, since no picture is among the independent differences; compare one alone with --only",
                path.display()
            )]),
        }
    }
    Ok(())
}

/// Serves GDB at the first difference that the oracle wrote.
fn debug(outcomes: &[Outcome], port: u16, output: &Output) -> Result<()> {
    let first = outcomes.iter().find_map(|(job, outcome)| {
        Some((
            job.scenario.as_ref().ok()?,
            outcome.as_ref().ok()?.first.as_ref().filter(|first| first.is_explained)?,
        ))
    });
    match first {
        Some((scenario, first)) => {
            gdb::open(scenario, port, first.tick, first.cell.as_ref(), output)?
        }
        None => output.warn(["there is no difference that the oracle wrote, so GDB is not served"]),
    }
    Ok(())
}

fn jobs_of(path: &Path, args: &Args) -> Vec<Job> {
    let settings = args.settings();
    let job = |scenario: Result<Scenario>, original| {
        let name = scenario.as_ref().map_or_else(|_| path.display().to_string(), Scenario::name);
        Job { name, scenario, original }
    };
    match load_runs(path, &settings) {
        Ok(scenarios) if scenarios.iter().any(Scenario::is_bare_game) => {
            let not_a_scenario = |_| {
                Error::bad_input(format!(
                    "{} is neither a scenario nor a trace; `sameframe init` writes a scenario for a game",
                    path.display()
                ))
            };
            let trace = Trace::open(path).map_err(not_a_scenario).and_then(|trace| {
                let cause =
                    "it is itself a trace of the original; give --original only with a scenario";
                match args.original {
                    Some(_) => Err(Error::bad_input(cause).context(path.display())),
                    None => Ok(trace),
                }
            });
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
    let is_port_a_game = args.port.is_none() && args.trace.is_none();
    let original: Box<dyn Side> = match recording {
        Some(_) if args.libretro.core.is_some() && !is_port_a_game => {
            return Err(Error::bad_input(
                "a trace stands for the original, so --core has no game to run; leave one of them out",
            ));
        }
        Some(path) => Box::new(TraceSide::original(path, scenario)?),
        None if args.core_is_the_port() => GameSide::start(scenario)?,
        None => args.libretro.side(scenario)?,
    };
    let schema = original.schema();
    let port: Box<dyn Side> = match (&args.port, &args.trace, &args.port_game) {
        (Some(command_line), ..) => {
            let mut port = args.timeout.spawn(command_line)?;
            args.save_requests.as_deref().map(|path| port.save_requests(path)).transpose()?;
            Box::new(PortSide::start(
                Box::new(port) as Box<dyn Port>,
                command_line,
                scenario,
                schema,
            )?)
        }
        (_, Some(trace), _) => Box::new(TraceSide::port(trace, scenario, schema)?),
        (.., Some(game)) => args.libretro.side(&scenario.with_other_game(game))?,
        (None, None, None) => args.libretro.side(scenario)?,
    };
    let options = Options {
        illustrates: args.report.is_some(),
        self_test: args.self_test,
        resets: args.reset,
        ..Options::default()
    };
    let lockstep = Lockstep::new(scenario, original, port, options)?;
    let mut progress = output.progress(scenario.name(), lockstep.length());
    let mut comparison = lockstep.run(|tick| progress.set(tick))?;
    if let Some(command_line) = &args.port {
        excuse_bundled_port(&mut comparison, command_line);
    }
    Ok(comparison)
}

/// The usual advice, to build the port with debug information, is not for a user of
/// `sameframe port NAME` to follow.
pub(super) fn excuse_bundled_port(comparison: &mut Comparison, command_line: &str) {
    let mut words = command_words(command_line);
    let program = words.next().and_then(|word| Path::new(word).file_stem());
    if program.is_some_and(|name| name == "sameframe") && words.next() == Some("port") {
        comparison.replace_port_writer_reason(Some("the port is built into sameframe"));
    }
}
