//! `sameframe port`.

use sameframe::Result;

use crate::output::{Exit, Output};
use crate::ports;

/// Serve a bundled port on the pipe protocol
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe compare samples/tube/tube.toml --port \"sameframe port tube\""
)]
pub struct Args {
    #[command(subcommand)]
    port: Bundled,
}

#[derive(clap::Subcommand)]
enum Bundled {
    Tube(ports::tube::Options),
    Libgte(ports::libgte::Options),
    Playroom(ports::playroom::Options),
    Field(ports::field::Options),
    /// The glider, for samples/glider/glider.toml
    Glider,
}

pub fn run(args: Args, _: &Output) -> Result<Exit> {
    let mut port = match args.port {
        Bundled::Tube(options) => options.port()?,
        Bundled::Libgte(options) => options.port()?,
        Bundled::Playroom(options) => options.port()?,
        Bundled::Field(options) => options.port()?,
        Bundled::Glider => Box::new(ports::glider::GliderPort::default()),
    };
    sameframe::serve(port.as_mut())?;
    Ok(Exit::Done)
}
