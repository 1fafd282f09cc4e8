//! What a search is asked to do.

use std::path::{Path, PathBuf};
use std::time::Instant;

use sameframe_compare::{GameSide, Lockstep, Options, PortSide, Side};
use sameframe_oracle::Result;
use sameframe_port::Port;
use sameframe_scenario::random::Control;
use sameframe_scenario::{Scenario, Session};

use crate::restartable::Restartable;

pub struct Request<'a> {
    pub scenario: &'a Scenario,
    pub subject: Option<Subject<'a>>,
    /// The original's ticks, shrinking apart.
    pub budget: u64,
    pub seed: u64,
    /// An expression to make as large as possible.
    pub toward: Option<&'a str>,
    /// If there are none, those that matter are learnt.
    pub controls: &'a [Control],
    /// Scripts, movies and folders to search on from, besides the scenario's own input.
    pub recordings: &'a [PathBuf],
    pub out: &'a Path,
    pub jobs: usize,
    /// When to stop, whatever is left of the budget.
    pub deadline: Option<Instant>,
    /// Stops the search once it has found a mistake, and reports only that.
    pub stops_at_first: bool,
}

impl Request<'_> {
    pub(crate) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Starts a new copy of a port.
pub type StartPort<'a> = &'a (dyn Fn() -> Result<Box<dyn Port>> + Sync);

/// What the original is compared with.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Port {
        name: &'a str,
        start: StartPort<'a>,
    },
    /// Another build of the game.
    Game(&'a Path),
}

impl<'a> Subject<'a> {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Port { name, .. } => name.to_string(),
            Self::Game(path) => path.display().to_string(),
        }
    }

    /// A comparison with `original`, which stands at its start. It can always go back to a mark.
    pub(crate) fn beside(self, original: Session, options: Options) -> Result<Lockstep<'a>> {
        let scenario = original.scenario().clone();
        let port: Box<dyn Side + 'a> = match self {
            Self::Port { name, start } => {
                let port: Box<dyn Port + 'a> = Box::new(Restartable::new(start)?);
                Box::new(PortSide::start(port, name, &scenario, original.schema())?)
            }
            Self::Game(path) => {
                Box::new(GameSide::new(Session::start(&scenario.with_other_game(path))?))
            }
        };
        Lockstep::new(&scenario, Box::new(GameSide::new(original)), port, options)
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub ticks: u64,
    /// Blocks and ways of branches.
    pub reached: usize,
    pub toward: Option<i64>,
    pub findings: usize,
}
