//! `sameframe call`.

use sameframe::{Error, Result};

use crate::output::{Exit, Output};

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> Result<Exit> {
    Err(Error::bad_input("this build has no `call`"))
}
