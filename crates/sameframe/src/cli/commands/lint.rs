//! `sameframe lint`.

use std::path::PathBuf;

use sameframe::{Error, Result};
use sameframe_formats::write_atomically;
use sameframe_lint::{Confidence, Report, has_run, lint};

use crate::files::declare_reports;
use crate::output::{Exit, Output};
use crate::target::Overrides;

/// Find the original's own bugs, proved ones first
///
/// Given a game, it reads the code for registers that do not survive a call, objects used after they
/// are deleted, loops that overrun and other slips, and proves what it can by calling routines. Given a
/// scenario, or --ticks or --input, it also replays the run for those, for reads through null pointers,
/// of unwritten memory or outside tables, and for bad accesses.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sameframe lint game.bin\n  sameframe lint run.toml --report lint.html\n  sameframe lint run.toml --input search/cover"
)]
pub struct Args {
    /// A game or a scenario
    target: PathBuf,
    /// Write every finding, step by step, to one HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Include possible and weak findings, many of which are results or impossible paths
    #[arg(long, conflicts_with = "seen")]
    all: bool,
    /// Report only what happened in the run
    #[arg(long)]
    seen: bool,
    /// How many causes to show step by step; the rest get a line each
    #[arg(long, value_name = "N", default_value_t = 3)]
    detail: usize,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_reports(&args.report)?;
    let mut report = examine(&args, output)?;
    report.keep(match (args.all, args.seen) {
        (true, _) => Confidence::Weak,
        (_, true) => Confidence::Seen,
        _ => Confidence::Likely,
    });
    if let Some(page) = &args.report {
        write_atomically(page, report.html())?;
    }
    output.warn(&report.warnings);
    output.result(&report.json(), report.text(args.detail).trim_end());
    let checked = match report.run {
        Some(run) if args.seen => run.instructions,
        _ => report.coverage.instructions as u64,
    };
    Ok(if report.open().next().is_some() {
        Exit::Differs
    } else if checked == 0 {
        Exit::NothingChecked
    } else {
        Exit::Done
    })
}

fn examine(args: &Args, output: &Output) -> Result<Report> {
    let scenario = args.overrides.load(&args.target)?;
    if args.seen && !has_run(&scenario) {
        return Err(Error::bad_input("--seen needs a run: give a scenario, --ticks or --input"));
    }
    let mut progress = output.progress(scenario.name(), None);
    lint(&scenario, &mut |tick, _| progress.set(tick))
}
