//! `sameframe demo field`.

use sameframe::{Error, Result};

use super::Stage;

pub fn run(_: &mut Stage) -> Result<()> {
    Err(Error::bad_input("this build has no `field` demo"))
}
