//! `sameframe capture`.

use std::path::PathBuf;

use sameframe::{Error, ErrorKind, Result};
use sameframe_calls::{Capture, Signature};
use sameframe_scenario::{Advance, Session};

use crate::output::{Exit, Output};
use crate::target::Overrides;

/// Record a function's real calls while a scenario plays
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe capture run.toml --fn VectorNormal --out calls.jsonl"
)]
pub struct Args {
    scenario: PathBuf,
    /// One of the scenario's [functions]
    #[arg(long = "fn", value_name = "NAME", required = true)]
    functions: Vec<String>,
    /// The file of calls to write
    #[arg(long, value_name = "CALLS.jsonl")]
    out: PathBuf,
    /// Stop after this many calls
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    most: u64,
    /// Leave out calls that are the same as an earlier one
    #[arg(long)]
    distinct: bool,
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
    let scenario = args.overrides.load(&args.scenario)?;
    let mut session = Session::start(&scenario)?;
    let signatures = args
        .functions
        .iter()
        .map(|name| Signature::named(&session, name))
        .collect::<Result<_>>()?;
    let no_length = || {
        Error::bad_input(format!(
            "{}: say how long to run, with `ticks` or --ticks",
            scenario.name()
        ))
    };
    let length = session.planned_ticks().ok_or_else(no_length)?;
    let mut capture = Capture::create(&args.out, signatures, args.most, args.distinct)?;
    let mut progress = output.progress(scenario.name(), Some(length));
    while session.ticks() < length
        && !capture.is_full()
        && session.advance(None, &mut capture, None)? == Advance::TickEnded
    {
        progress.set(session.ticks());
    }
    drop(progress);
    output.warn(session.take_warnings());
    let (cases, unreadable, ticks) = (capture.cases, capture.unreadable, session.ticks());
    output.warn((unreadable > 0).then(|| {
        format!("{unreadable} calls were left out: an argument was behind a null pointer")
    }));
    if cases == 0 {
        let cause = format!(
            "no call of {} was made and returned in {ticks} ticks",
            args.functions.join(" or ")
        );
        return Err(Error::new(ErrorKind::NothingChecked, cause));
    }
    capture.finish()?;
    output.result(
        &Captured { cases, ticks },
        format_args!("{cases} calls in {ticks} ticks, written to {}", args.out.display()),
    );
    Ok(Exit::Done)
}
