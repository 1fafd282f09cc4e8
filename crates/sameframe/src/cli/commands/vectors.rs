//! `sameframe vectors`.

use std::path::PathBuf;

use sameframe::{Error, ErrorKind, Result};
use sameframe_conformance::{Case, run_file};
use serde_json::json;

use crate::output::{Exit, Output};

const MAX_SHOWN: usize = 10;

/// Run CPU conformance cases, gzip'd or plain
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe vectors m68000.jsonl.gz z80.jsonl.gz")]
pub struct Args {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

type Cpu = fn(&Case) -> Result<(), String>;

const CPUS: [(&str, Cpu); 4] = [
    ("m68000", sameframe_m68000::vectors::run),
    ("z80", sameframe_z80::vectors::run),
    ("r3000a", sameframe_mips::r3000::vectors::run),
    ("r5900", sameframe_mips::r5900::vectors::run),
];

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let (mut cases, mut failed) = (0, Vec::new());
    for file in &args.files {
        let mut unknown = None;
        let mut progress = output.progress(file.display().to_string(), None);
        let outcome = run_file(file, |case| {
            cases += 1;
            progress.set(cases);
            let cpu = CPUS.iter().find(|(name, _)| *name == case.cpu);
            cpu.ok_or_else(|| unknown.insert(case.cpu.clone()).clone())?.1(case)
        });
        let outcome = outcome.map_err(Error::bad_input)?;
        if let Some(cpu) = unknown {
            let hint = sameframe_types::suggestion(&cpu, CPUS.map(|(name, _)| name));
            return Err(Error::bad_input(format!(
                "{}: unknown cpu `{cpu}`; {hint}",
                file.display()
            )));
        }
        output.text(format_args!(
            "{}: {} cases, {} failed",
            file.display(),
            outcome.cases,
            outcome.failed.len()
        ));
        outcome
            .failed
            .iter()
            .take(MAX_SHOWN)
            .for_each(|(name, wrong)| output.text(format_args!("  {name}: {wrong}")));
        failed.extend(outcome.failed.into_iter().map(|(name, _)| name));
    }
    if cases == 0 {
        return Err(Error::new(ErrorKind::NothingChecked, "the files hold no cases"));
    }
    output.result(
        &json!({"cases": cases, "failed": failed}),
        format_args!("In all: {cases} cases, {} failed.", failed.len()),
    );
    Ok(if failed.is_empty() { Exit::Done } else { Exit::Differs })
}
