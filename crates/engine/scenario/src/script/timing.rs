//! What a scenario does to the original's timing as it runs: the CPU's speed, doing away with lag,
//! and a retimed movie's cues. All of it goes through the oracle's journal.

use std::sync::Arc;

use sameframe_formats::{Cue, Retiming};
use sameframe_machine::{Address, Moment};
use sameframe_oracle::{
    Breakpoints, CuePlayer, Observer, Oracle, Result, Tooling, checkpoint_hash,
};
use serde::{Deserialize, Serialize};

use crate::spec::TimingSpec;

/// With `lag = false`, a game that never waits gets a VSync after this many all the same.
const MAX_HELD_FRAMES: u64 = 30;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Timing {
    /// The frame under way, from 1, once it has been prepared for.
    frame: u64,
    /// When the CPU next gains or loses time.
    next_speed_change: Moment,
    stalled_until: Moment,
    /// While the VSync is being held for the game to finish: when to look next, and when to give up.
    held: Option<(Moment, Moment)>,
    frames_that_lagged: u64,
    cue: CuePlayer,
    cue_ends_frame: bool,
    /// The frame in which a cue's instruction never came. No cue is played after it.
    missed_cue: Option<u64>,
    last_good_checkpoint: u64,
    /// The first of those that have failed since.
    first_bad_checkpoint: Option<u64>,
}

impl Timing {
    /// Does what is due, and says by when it must be called again. So it must after every VSync.
    pub fn take_turn(
        &mut self,
        oracle: &mut Oracle,
        spec: &TimingSpec,
        retiming: Option<&Retiming>,
    ) -> Result<Moment> {
        if self.frame != oracle.vsyncs() + 1 {
            self.begin_frame(oracle, spec, retiming)?;
        }
        let next_look = self.release_if_waiting(oracle)?;
        Ok(next_look.min(self.keep_speed(oracle, spec.cpu_percent)?))
    }

    fn begin_frame(
        &mut self,
        oracle: &mut Oracle,
        spec: &TimingSpec,
        retiming: Option<&Retiming>,
    ) -> Result<()> {
        if self.cue.is_waiting() {
            self.missed_cue = Some(self.frame);
        }
        self.frame = oracle.vsyncs() + 1;
        let cue =
            retiming.filter(|_| self.missed_cue.is_none()).and_then(|own| own.cue(self.frame));
        self.cue = CuePlayer::begin(oracle, cue)?;
        self.cue_ends_frame = matches!(cue, Some(Cue::Lag(_) | Cue::Stall));
        if !spec.has_lag {
            let (now, frame) = (oracle.cycles(), frame_cycles(oracle));
            oracle.hold_vsync(2 * MAX_HELD_FRAMES * frame)?;
            let first_look =
                oracle.machine().next_vsync().unwrap_or(now).saturating_sub(frame / 16);
            self.held = Some((first_look, now + MAX_HELD_FRAMES * frame));
        }
        Ok(())
    }

    /// Gives or takes the CPU's time a millisecond at a time.
    fn keep_speed(&mut self, oracle: &mut Oracle, percent: u32) -> Result<Moment> {
        // Time that is lent to a CPU which a cue has stopped would let it go on before the VSync.
        if percent == 100 || (self.cue_ends_frame && !self.cue.is_waiting()) {
            return Ok(Moment::MAX);
        }
        if oracle.cycles() >= self.next_speed_change {
            let period = oracle.machine().info().cycles_per_second / 1000;
            let share = period * u64::from(percent) / 100;
            match share.checked_sub(period) {
                Some(extra) => oracle.lend(extra)?,
                None => oracle.stall(period - share)?,
            }
            self.stalled_until = oracle.cycles() + period.saturating_sub(share);
            self.next_speed_change = oracle.cycles() + period.max(share);
        }
        Ok(self.next_speed_change)
    }

    fn release_if_waiting(&mut self, oracle: &mut Oracle) -> Result<Moment> {
        let Some((next_look, last_look)) = &mut self.held else { return Ok(Moment::MAX) };
        let now = oracle.cycles();
        // A CPU that is stalled looks as if it were waiting.
        *next_look = self.stalled_until.max(*next_look);
        if now < *next_look {
            return Ok(*next_look);
        }
        let is_waiting = oracle.is_waiting_for_vsync();
        if !is_waiting && now < *last_look {
            *next_look = now + frame_cycles(oracle) / 16;
            return Ok(*next_look);
        }
        self.frames_that_lagged += u64::from(!is_waiting);
        self.held = None;
        oracle.hold_vsync(0)?;
        Ok(Moment::MAX)
    }

    /// To be called as a frame ends, before anything is poked.
    pub fn check_frame(&mut self, oracle: &Oracle, retiming: &Retiming) {
        let frame = oracle.vsyncs();
        let Some(expected) = retiming.checkpoint(frame) else { return };
        if checkpoint_hash(oracle.machine(), retiming.ignored_at(frame)) == Some(expected) {
            (self.last_good_checkpoint, self.first_bad_checkpoint) = (frame, None);
        } else {
            self.first_bad_checkpoint.get_or_insert(frame);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let left = self.first_bad_checkpoint.into_iter().chain(self.missed_cue).min();
        let drift = left.map(|frame| {
            format!(
                "the run has left the retimed movie: it was in step at VSync {}, and not at {frame}. \
                 Pokes, stubs and other [console] settings do that; if there are none, retime it again",
                self.last_good_checkpoint.min(frame - 1)
            )
        });
        let lag = (self.frames_that_lagged > 0).then(|| {
            format!(
                "despite `lag = false`, {} VSyncs came before the game was seen to wait for one, each \
                 after {MAX_HELD_FRAMES} frames' time",
                self.frames_that_lagged
            )
        });
        drift.into_iter().chain(lag).collect()
    }
}

pub(super) fn frame_cycles(oracle: &Oracle) -> u64 {
    oracle.machine().info().cycles_per_frame()
}

impl Observer for Timing {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        self.cue.breakpoints(plant);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.cue.arrived(oracle, at)
    }
}
