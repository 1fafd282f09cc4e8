//! The original's recent past, kept so that it can be played again with other timing.

use std::collections::VecDeque;

use sameframe_machine::Pads;
use sameframe_oracle::Tooling;
use sameframe_scenario::{Checkpoint, Session};

use super::Variable;

const CHECKPOINTS_APART: u64 = 50;
const MAX_CHECKPOINTS: usize = 7;

/// What it takes to play the original's last few hundred ticks again.
#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// Each with the ticks that had ended.
    pub(super) checkpoints: VecDeque<(u64, Checkpoint)>,
    /// Since the first of them: each tick's pads, and the VSyncs that it took.
    ticks: VecDeque<(Pads, u64)>,
    /// The count as the current tick began.
    vsyncs: u64,
    /// The VSyncs that experiments have played.
    pub(super) spent: u64,
    /// Counters that earlier differences were put down to.
    pub(super) blamed: Vec<Variable>,
}

impl Trail {
    pub fn before_tick(&mut self, session: &mut Session) {
        self.vsyncs = session.oracle().frames();
        if self
            .checkpoints
            .back()
            .is_some_and(|&(last, _)| session.ticks() < last + CHECKPOINTS_APART)
        {
            return;
        }
        self.checkpoints.push_back((session.ticks(), session.checkpoint()));
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            self.checkpoints.pop_front();
            self.ticks.drain(..CHECKPOINTS_APART as usize);
        }
    }

    pub fn after_tick(&mut self, session: &Session, pads: Pads) {
        self.ticks.push_back((pads, session.oracle().frames() - self.vsyncs));
    }

    pub(super) fn tick(&self, tick: u64) -> Option<&(Pads, u64)> {
        self.ticks.get(tick.checked_sub(self.checkpoints.front()?.0 + 1)? as usize)
    }

    /// The VSyncs that a tick took beyond what the quickest did.
    pub(super) fn lag(&self, tick: u64) -> u64 {
        let quickest =
            self.ticks.iter().map(|&(_, vsyncs)| vsyncs).min().filter(|_| self.ticks.len() > 1);
        self.tick(tick)
            .map_or(0, |&(_, vsyncs)| vsyncs.saturating_sub(quickest.unwrap_or(1).max(1)))
    }
}
