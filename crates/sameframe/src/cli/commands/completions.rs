//! `sameframe completions`.

use std::io::Write;

use clap::CommandFactory;
use sameframe::Result;

use crate::output::{Exit, Output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe completions bash > ~/.local/share/bash-completion/completions/sameframe"
)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, _: &Output) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "sameframe", &mut script);
    _ = std::io::stdout().write_all(&script);
    Ok(Exit::Done)
}
