//! `sameframe capture`.

use std::path::PathBuf;

use sameframe::Result;
use sameframe_calls::Capture;
use sameframe_scenario::{Scenario, Session};

use crate::output::{Exit, Output};
use crate::target::{Budget, Overrides};

/// Record a function's real calls while a scenario plays
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe capture run.toml --fn VectorNormal --out calls.jsonl"
)]
pub struct Args {
    scenario: PathBuf,
    /// One of the scenario's [functions]; or any other, to record the registers and bytes that it touches
    #[arg(long = "fn", value_name = "NAME", required = true)]
    functions: Vec<String>,
    /// The file of calls to write
    #[arg(long, value_name = "CALLS.jsonl")]
    out: PathBuf,
    /// Stop after this many calls
    #[arg(long, value_name = "N", default_value_t = Capture::MAX_CASES)]
    most: u64,
    /// Leave out calls that are the same as an earlier one
    #[arg(long)]
    distinct: bool,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(serde::Serialize)]
struct Captured {
    cases: u64,
    ticks: u64,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    sameframe_formats::declare_outputs([&args.out])?;
    let scenario = Scenario::load(&args.scenario, &args.budget.settings(&args.overrides))?;
    let mut session = Session::start(&scenario)?;
    let mut capture =
        Capture::create(&args.out, &mut session, &args.functions, args.most, args.distinct)?;
    let mut progress = output.progress(scenario.name(), session.planned_ticks());
    capture.play(&mut session, &mut |tick| progress.set(tick))?;
    drop(progress);
    output.warn(session.take_warnings());
    output.warn(capture.warnings());
    let (cases, ticks) = (capture.finish(&session)?, session.ticks());
    output.result(
        &Captured { cases, ticks },
        format_args!("{cases} calls in {ticks} ticks, written to {}", args.out.display()),
    );
    Ok(Exit::Done)
}
