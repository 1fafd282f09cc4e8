//! The options of commands that may start a port many times, on many cores.

use std::path::PathBuf;

use sameframe::Port;
use sameframe_explore::Subject;

use crate::target::Timeout;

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
        self.jobs.map_or_else(
            || std::thread::available_parallelism().map_or(1, usize::from),
            usize::from,
        )
    }

    pub fn with_subject<T>(&self, work: impl FnOnce(Option<Subject>) -> T) -> T {
        let Some(name) = &self.port else {
            return work(self.port_game.as_deref().map(Subject::Game));
        };
        let start = || Ok(Box::new(self.timeout.spawn(name)?) as Box<dyn Port>);
        work(Some(Subject::Port { name, start: &start }))
    }
}
