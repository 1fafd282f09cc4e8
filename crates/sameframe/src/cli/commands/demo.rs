//! `sameframe demo`.

use std::path::PathBuf;

use sameframe::Result;
use serde_json::json;

use crate::demos::{self, Stage};
use crate::files::create_folder;
use crate::output::{Exit, Output};

/// Compare our own sample games with their ports, and write the reports
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe demo playroom --out reports")]
pub struct Args {
    #[arg(value_enum, default_value_t = Demo::Tube)]
    name: Demo,
    /// The folder for the reports, and for the sample's own files
    #[arg(long, value_name = "DIR", default_value = "sameframe-demo")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Demo {
    /// Mega Drive: a register that a call overwrites
    Tube,
    /// PlayStation: three real porting mistakes, and a search for a fourth
    Playroom,
    /// PS2: one function at a time, across two versions
    Field,
    /// Mega Drive: lag that changes a game, diagnosed and given to the port
    Glider,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    create_folder(&args.out)?;
    let mut stage = Stage { folder: args.out, output, acts: Vec::new() };
    match args.name {
        Demo::Tube => {
            demos::tube::run(&mut stage)?;
            demos::lint::run(&mut stage)?;
            demos::tube::run_whole_state(&mut stage)?;
        }
        Demo::Playroom => {
            demos::playroom::run(&mut stage)?;
            demos::explore::run(&mut stage)?;
        }
        Demo::Field => demos::field::run(&mut stage)?,
        Demo::Glider => demos::glider::run(&mut stage)?,
    }
    let as_expected = stage.acts.iter().all(|act| act.as_expected);
    let closing = if as_expected {
        "\nEach came out as it should."
    } else {
        "\nSomething did not come out as it should."
    };
    output.result(&json!({"as_expected": as_expected, "acts": stage.acts}), closing);
    Ok(if as_expected { Exit::Done } else { Exit::Differs })
}
