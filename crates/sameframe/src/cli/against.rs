//! The options of commands that start a port.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sameframe::{Port, Result};
use sameframe_compare::{PortSide, Side};
use sameframe_explore::Subject;
use sameframe_port::PipePort;
use sameframe_scenario::Scenario;
use sameframe_scenario::schema::Schema;

use crate::files::declare_port;
use crate::suite::threads;
use crate::values::seconds;

/// How long a port may take.
#[derive(clap::Args, Clone, Default)]
pub struct Timeout {
    /// The seconds that the port has for each answer, and three times as many to start [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Timeout {
    /// Starts a port, and greets it for this scenario.
    pub fn port_side(
        &self,
        command_line: &str,
        scenario: &Scenario,
        schema: &Arc<Schema>,
    ) -> Result<Box<dyn Side>> {
        let port: Box<dyn Port> = Box::new(self.spawn(command_line)?);
        Ok(Box::new(PortSide::start(port, command_line, scenario, schema)?))
    }

    pub fn spawn(&self, command_line: &str) -> Result<PipePort> {
        declare_port(command_line)?;
        PipePort::spawn(command_line, self.timeout.unwrap_or(PipePort::DEFAULT_TIMEOUT))
    }
}

/// For commands that may start a port many times, on many cores.
#[derive(clap::Args)]
pub struct Against {
    /// The command that starts the port, on the pipe protocol
    #[arg(long, value_name = "CMD", conflicts_with = "port_game")]
    port: Option<String>,
    /// Another build of the game, which runs by the same scenario in the port's place
    #[arg(long, value_name = "FILE")]
    port_game: Option<PathBuf>,
    #[command(flatten)]
    timeout: Timeout,
    /// How many cores to use; the result is the same with any [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Against {
    pub fn jobs(&self) -> usize {
        threads(self.jobs)
    }

    pub fn with_subject<T>(&self, work: impl FnOnce(Option<Subject>) -> T) -> T {
        let Some(name) = &self.port else {
            return work(self.port_game.as_deref().map(Subject::Game));
        };
        let start = || Ok(Box::new(self.timeout.spawn(name)?) as Box<dyn Port>);
        work(Some(Subject::Port { name, start: &start }))
    }
}
