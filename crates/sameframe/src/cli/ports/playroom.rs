//! The `playroom` port.

use sameframe::{Error, Port, Result};

#[derive(clap::Args)]
pub struct Options {}

impl Options {
    pub fn port(self) -> Result<Box<dyn Port>> {
        Err(Error::bad_input("this build has no `playroom` port"))
    }
}
