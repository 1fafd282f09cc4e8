//! The `sameframe` program.

mod against;
mod commands;
mod demos;
mod files;
mod junit;
mod output;
mod ports;
mod suite;
mod target;
mod values;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::output::Output;

/// Runs an old console game beside its port, and finds the first tick and field that differ and the
/// instruction that wrote it. For the Mega Drive, PlayStation and PlayStation 2.
#[derive(Parser)]
#[command(name = "sameframe", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Print JSON on standard output: one object, or one line for each scenario
    #[arg(long, global = true, display_order = 900)]
    json: bool,
}

const AFTER_HELP: &str = "Example:\n  sameframe demo\n\n\
    Exit status: 0 done or the same, 1 a difference or finding, 2 bad input or a failed run, 3 nothing checked.";

fn main() -> ExitCode {
    // On Windows the shell leaves `*.toml` for the program to expand.
    let arguments: Vec<_> = wild::args_os().collect();
    let matches = commands::group_help(Cli::command()).try_get_matches_from(&arguments);
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|error| {
        if error.use_stderr() {
            files::remove_reports_named(&arguments);
        }
        error.exit()
    });
    sameframe_formats::protect_inputs();
    let output = Output::new(cli.json);
    let exit = cli.command.run(&output).unwrap_or_else(|error| output.error(None, &error));
    ExitCode::from(output.finish(exit) as u8)
}
