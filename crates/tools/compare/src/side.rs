//! Anything that gives fields tick by tick: the original, a port, a trace, a libretro core.

mod game;
mod port;

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{Error, Result};
use sameframe_port::{Input, Port};
use sameframe_scenario::Session;
use sameframe_scenario::schema::{Sample, Schema};
use sameframe_types::Event;

pub use game::GameSide;
pub use port::PortSide;

use crate::TraceSide;

/// One side's fields and events as a tick ended.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// In the scenario's order.
    pub fields: Vec<Sample>,
    pub events: Vec<Event>,
}

impl Row {
    /// Says that its bytes have been looked at as they are now.
    pub(crate) fn mark_seen(&mut self) {
        for sample in &mut self.fields {
            if let Sample::Bytes(bytes) = sample {
                bytes.mark_seen();
            }
        }
    }
}

/// What a side had for a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Row,
    /// It has nothing for this tick, but may for a later one.
    Gap,
    /// A trace has no more rows.
    Ended,
    /// It gave a row, at which the scenario's `stop` condition holds.
    Stopped,
    /// The program ended with this status.
    Exited(i32),
}

pub trait Side {
    /// What it is, for reports.
    fn name(&self) -> String;

    /// How its rows are laid out.
    fn schema(&self) -> &Arc<Schema>;

    /// Plays a tick into `row`, which is the same one each time. `original` is the other side's.
    fn play(&mut self, input: &Input, original: Option<&Row>, row: &mut Row) -> Result<Answer>;

    /// For a game that plays a movie by VSync, whatever input it is given: what that held last.
    fn movie_pads(&self) -> Option<Pads> {
        None
    }

    /// The offsets in a block that are dead stack now. `suspects` are those that matter.
    fn dead_stack(&mut self, _field: usize, _suspects: &[u32]) -> Range<u32> {
        0..0
    }

    /// Keeps its state in a slot, in place of what was there.
    fn save(&mut self, _slot: u32) -> Result<()> {
        Err(cannot_go_back(&self.name()))
    }

    fn restore(&mut self, _slot: u32) -> Result<()> {
        Err(cannot_go_back(&self.name()))
    }

    /// For a game in our own oracle, which can be asked why.
    fn session(&mut self) -> Option<&mut Session> {
        None
    }

    fn port(&mut self) -> Option<&mut dyn Port> {
        None
    }

    fn trace(&self) -> Option<&TraceSide> {
        None
    }

    fn picture(&mut self) -> Option<Picture> {
        None
    }

    /// The original's functions that a port has had run for it.
    fn take_borrowed(&mut self) -> Vec<sameframe_harness::Borrowed> {
        Vec::new()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }
}

fn cannot_go_back(side: &str) -> Error {
    Error::bad_input(format!("{side} cannot go back to an earlier tick"))
}
