//! What can be played.

use std::time::Duration;

use sameframe_formats::PadScript;
use sameframe_oracle::Result;

use crate::canvas::Canvas;
use crate::controls::Layout;

/// How a tick went.
pub enum Outcome {
    Played,
    /// It was played, and the user should stop and look.
    Notable,
    /// No more can be played after it, for this reason.
    Ended(String),
}

/// A game that goes a tick at a time. The same input always leads to the same state.
pub trait Stage {
    type Saved;

    fn name(&self) -> String;

    fn layout(&self) -> Layout;

    /// Plays `tick`, counted from 1, of `input`.
    fn advance(&mut self, input: &PadScript, tick: u64) -> Result<Outcome>;

    /// How long the last tick would have taken on the console.
    fn tick_time(&self) -> Duration;

    /// `None` if the only way back is to start again.
    fn save(&mut self) -> Option<Self::Saved>;

    fn restore(&mut self, saved: &Self::Saved) -> Result<()>;

    fn draw(&mut self, canvas: &mut Canvas, overlay: bool);
}
