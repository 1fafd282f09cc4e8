//! `sameframe gdb`, and `compare --gdb`.

use std::path::PathBuf;

use sameframe::{Error, Result};
use sameframe_gdb::Server;
use sameframe_oracle::Tooling;
use sameframe_scenario::{Advance, Cell, Scenario, Session};
use serde_json::json;

use crate::output::{Exit, Output};
use crate::target::Overrides;

pub const DEFAULT_PORT: &str = "3333";

/// Debug the original with GDB, forwards and backwards, through a server on loopback
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe gdb run.toml --tick 300")]
pub struct Args {
    /// A game or a scenario
    target: PathBuf,
    /// The TCP port; 0 takes any free one
    #[arg(long, default_value = DEFAULT_PORT)]
    port: u16,
    /// Play this many ticks first
    #[arg(long, value_name = "N", default_value_t = 0)]
    tick: u64,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    open(&args.overrides.load(&args.target)?, args.port, args.tick, None, output)
        .map(|()| Exit::Done)
}

/// Serves a debugger at the end of `tick`, or with `cell`, just before the instruction that last wrote it.
pub fn open(
    scenario: &Scenario,
    port: u16,
    tick: u64,
    cell: Option<&Cell>,
    output: &Output,
) -> Result<()> {
    let (server, mut session) = (Server::listen(port)?, Session::start(scenario)?);
    let mut progress = output.progress(scenario.name(), Some(tick));
    while session.ticks() < tick {
        if let Advance::Exited(status) = session.tick()? {
            return Err(Error::bad_input(format!(
                "the program ended with status {status} after {} ticks",
                session.ticks()
            )));
        }
        progress.set(session.ticks());
    }
    drop(progress);
    let write = cell.and_then(|cell| {
        let (at, length) = cell.bytes(session.original().console().is_big_endian());
        let mut past = session.oracle_mut().past();
        past.last_write(at, length, past.span())
    });
    output.warn(
        session.input().script().warnings().iter().chain(session.original().symbols.warnings()),
    );
    let command = server.gdb_command(session.oracle().console());
    let listening = json!({"address": server.address().to_string(), "command": command});
    output.result(&listening, format!("Waiting for GDB. In another terminal:\n  {command}"));
    server.serve(session, write.map(|write| write.moment), &|message| output.warn([message]))
}
