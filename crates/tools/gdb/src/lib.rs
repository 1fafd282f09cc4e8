//! A GDB server for a running scenario, with breakpoints, watchpoints, and reverse step and continue.
//!
//! Going back replays the oracle's history on a scratch machine, so it costs nothing while going forward.

#![warn(missing_docs)]

mod debugger;
mod monitor;
mod registers;
mod target;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use gdbstub::stub::GdbStub;
use sameframe_machine::{Console, Moment};
use sameframe_oracle::{Error, Result};
use sameframe_scenario::Session;

use crate::debugger::Debugger;
use crate::target::{EventLoop, Game};

/// A socket that waits for one debugger. It is on loopback, since the protocol has no authentication.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Listens on this TCP port, or with 0 on any free one.
    pub fn listen(port: u16) -> Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .and_then(|listener| Ok(Self { address: listener.local_addr()?, listener }));
        bound.map_err(|error| {
            Error::bad_input(format!("cannot listen on port {port}: {error}; choose another"))
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The shell command that connects. GDB learns the processor from the server, but not its byte order.
    pub fn gdb_command(&self, console: Console) -> String {
        let order = if console.is_big_endian() { "big" } else { "little" };
        format!("gdb-multiarch -ex 'set endian {order}' -ex 'target remote {}'", self.address)
    }

    /// Serves one debugger until it leaves. It finds the game where it stands, or with `before`, about to run
    /// the last instruction before that moment. `warn` hears of the game's faults.
    pub fn serve(
        self,
        session: Session,
        before: Option<Moment>,
        warn: &dyn Fn(&str),
    ) -> Result<()> {
        let mut debugger = Debugger::new(session);
        if let Some(moment) = before {
            debugger.go_before(moment);
        }
        let mut game = Game::new(debugger, warn)?;
        let (stream, _) = self.listener.accept().map_err(Error::other)?;
        match GdbStub::new(stream).run_blocking::<EventLoop>(&mut game) {
            // A debugger that is killed just hangs up.
            Err(error) if !error.is_connection_error() => {
                Err(Error::bad_input(format!("the debugger's session failed: {error}")))
            }
            _ => Ok(()),
        }
    }
}
