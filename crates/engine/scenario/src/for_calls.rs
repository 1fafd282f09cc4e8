//! What a session lends to those who call its functions one at a time.

use sameframe_oracle::Result;

use crate::stub::{Logged, Stub};
use crate::{Advance, Session};

impl Session {
    /// Plays this many ticks, or until the run ends, to reach the state in which calls are made.
    pub fn play(&mut self, ticks: u64) -> Result<()> {
        while self.ticks() < ticks && self.tick()? == Advance::TickEnded {}
        Ok(())
    }

    /// The scenario's `[stubs]`.
    pub fn stubs(&self) -> &[Stub] {
        &self.script.plan.stubs
    }

    /// The scenario's `[events]`.
    pub fn logged_events(&self) -> &[Logged] {
        &self.script.plan.events
    }
}
