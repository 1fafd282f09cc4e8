//! `sameframe coverage`.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use sameframe::Result;
use sameframe_explore::coverage::measure;
use sameframe_formats::{declare_outputs, write_atomically};

use crate::against::Against;
use crate::files::declare_reports;
use crate::output::{Exit, Output};
use crate::target::{Overrides, load_runs};

/// Say which of the original's functions and branches a set of runs never reached
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe coverage run.toml --input found/cover --port ./my-port --report coverage.html"
)]
pub struct Args {
    /// Scenarios of one game
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// List every gap, and not only the largest
    #[arg(long)]
    all: bool,
    /// Write a page with the disassembly marked
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Write an lcov tracefile. Code with no source lines is disassembled into FILE.s
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let disassembly = args.lcov.as_ref().map(|path| path.with_added_extension("s"));
    declare_reports(&args.report)?;
    declare_outputs(args.report.iter().chain(&args.lcov).chain(&disassembly))?;
    let settings = args.overrides.settings();
    let runs = args
        .scenarios
        .iter()
        .map(|path| load_runs(path, &settings))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let bar = Mutex::new((output.progress("", None), 0));
    let count_run = || {
        let (bar, done) = &mut *bar.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        bar.tell(*done, "runs played".into());
    };
    let (coverage, listing) = args
        .against
        .with_subject(|subject| measure(&runs, subject, args.against.jobs(), &count_run))?;
    drop(bar);
    if let Some(path) = &args.report {
        write_atomically(path, listing.page(&coverage))?;
    }
    if let Some((path, disassembly)) = args.lcov.as_ref().zip(disassembly) {
        let (tracefile, text) = listing.lcov(&disassembly);
        text.map(|text| write_atomically(&disassembly, text)).transpose()?;
        write_atomically(path, tracefile)?;
    }
    output.result(&coverage, coverage.text(args.all));
    Ok(match coverage.differing.is_empty() {
        false => Exit::Differs,
        true if coverage.ticks == 0 => Exit::NothingChecked,
        true => Exit::Done,
    })
}
