//! `sameframe play`, in a build that left the window out.

use sameframe::{Error, Result};

use crate::output::{Exit, Output};

/// Play in a window (left out of this build)
#[derive(clap::Args)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    _ignored: Vec<String>,
}

pub fn run(_: Args, _: &Output) -> Result<Exit> {
    Err(Error::bad_input(
        "this sameframe was built without its window; build it with --features window",
    ))
}
