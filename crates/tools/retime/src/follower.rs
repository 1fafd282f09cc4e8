//! Following the recorder a frame at a time, and writing down what it takes.

use std::ops::Range;

use sameframe_formats::{Cue, MAX_IGNORED_RANGES, Retiming};
use sameframe_libretro::RamChanges;
use sameframe_machine::{Moment, Pads};
use sameframe_oracle::{
    CuePlayer, Error, ErrorKind, Limit, Oracle, Outcome, Result, Snapshot, Tooling,
    checkpoint_hash, main_ram,
};

use crate::probe::Probe;
use crate::ram::RamComparison;
use crate::report::{Lost, Report, Tally};

const FRAMES_PER_CHECKPOINT: u64 = 60;

/// Where a frame began, with its pads held.
#[derive(Clone)]
struct Start {
    oracle: Snapshot,
    machine: sameframe_machine::Snapshot,
}

/// A frame that has been played.
#[derive(Clone)]
struct Played {
    start: Start,
    cue: Option<Cue>,
    /// The moments between which the recorder's frame seems to have ended.
    end: Range<Moment>,
    distance: usize,
}

/// Our oracle, kept in step with a recorder.
pub struct Follower {
    oracle: Oracle,
    comparison: RamComparison,
    probe: Probe,
    previous: Option<Played>,
    retiming: Retiming,
    tally: Tally,
}

impl Follower {
    /// `oracle` has just been switched on, and the recorder shows this much system RAM.
    pub fn new(mut oracle: Oracle, recorders_ram_bytes: u32) -> Result<Self> {
        oracle.keep_no_history();
        let console = oracle.console();
        let ram = main_ram(oracle.machine()).filter(|_| console.description().has_video);
        let ram = ram.ok_or_else(|| {
            Error::bad_input(format!("the {} has no frames to retime", console.name()))
        })?;
        if recorders_ram_bytes < ram.length {
            return Err(Error::bad_input(format!(
                "the core shows {recorders_ram_bytes} bytes of RAM, and a {} has {}; try another core",
                console.name(),
                ram.length
            )));
        }
        Ok(Self {
            comparison: RamComparison::new(ram, console.description().kernel_ram.clone()),
            probe: oracle.look_ahead(Probe::new),
            previous: None,
            retiming: Retiming { game_sha1: oracle.game_sha1()?, ..Retiming::default() },
            tally: Tally::default(),
            oracle,
        })
    }

    /// Plays the next frame, in which the recorder held `pads` and made `changes`.
    pub fn follow(&mut self, pads: &Pads, changes: &RamChanges) -> Result<()> {
        self.comparison.begin_frame(changes);
        self.probe.begin_frame();
        let mut played = self.play_nearest(pads, true)?;
        if played.distance > 0 {
            played = self.reconsider_previous(pads, played)?;
        }
        let frame = self.oracle.vsyncs();
        self.retiming.cues.extend(played.cue.map(|cue| (frame, cue)));
        self.tally.count(frame, self.comparison.end_frame(self.oracle.machine()));
        let last_checkpoint = self.retiming.checkpoints.last().map_or(0, |&(frame, _)| frame);
        // In the middle of its work, what a game's RAM holds depends on finer timing.
        let is_at_rest = matches!(played.cue, None | Some(Cue::Done(_)));
        if frame - last_checkpoint >= FRAMES_PER_CHECKPOINT * if is_at_rest { 1 } else { 2 } {
            self.add_checkpoint(frame);
        }
        self.previous = Some(played);
        Ok(())
    }

    /// Where it could follow no further, once that is sure.
    pub fn lost(&self) -> Option<Lost> {
        self.tally.lost()
    }

    pub fn finish(mut self) -> (Retiming, Report) {
        let frame = self.oracle.vsyncs();
        if self.retiming.checkpoint(frame).is_none() && frame > 0 {
            self.add_checkpoint(frame);
        }
        let differing = self.comparison.differing_variables(self.oracle.machine());
        let report = self.tally.report(frame, &self.retiming, &differing);
        (self.retiming, report)
    }

    fn add_checkpoint(&mut self, frame: u64) {
        let (machine, retiming) = (self.oracle.machine(), &mut self.retiming);
        let ignored = self.comparison.take_ignored(machine);
        retiming.ignored.extend(ignored.into_iter().map(|range| (frame, range)));
        if retiming.ignored.len() > MAX_IGNORED_RANGES {
            return retiming.ignored.truncate(MAX_IGNORED_RANGES);
        }
        let hash = checkpoint_hash(machine, retiming.ignored_at(frame));
        retiming.checkpoints.extend(hash.map(|hash| (frame, hash)));
    }

    /// Plays a frame so that it ends as much like the recorder's as it can.
    fn play_nearest(&mut self, pads: &Pads, may_look_far: bool) -> Result<Played> {
        self.oracle.set_pads(pads);
        let start =
            Start { oracle: self.oracle.snapshot(), machine: self.oracle.machine_snapshot() };
        let (frame, margin) = (self.oracle.vsyncs() + 1, CuePlayer::margin(self.oracle.machine()));
        let vsync = self.oracle.machine().next_vsync().unwrap_or_default();
        let own_end = vsync.saturating_sub(margin)..vsync;
        let early = own_end.start.saturating_sub(self.oracle.cycles());
        self.oracle.observe_within(&mut (), 1, early)?;
        if self.comparison.has_caught_up(self.oracle.machine()) {
            self.run_to_end_of(frame, &mut CuePlayer::default())?;
            if self.comparison.distance(self.oracle.machine()) == 0 {
                return Ok(Played { start, cue: None, end: own_end, distance: 0 });
            }
        }
        let stretch =
            self.probe.nearest_stretch(&start.machine, vsync, may_look_far, &mut self.comparison);
        let cue = match stretch.until {
            Some(until) if until <= vsync.max(stretch.from) + 2 * margin => {
                Some(self.lag(&start, until - 1))
            }
            _ if stretch.from + margin > vsync => {
                self.probe.milestone_after(&start.machine, stretch.from).map(Cue::Done)
            }
            _ => None,
        };
        self.play(&start, cue)?;
        let distance = self.comparison.distance(self.oracle.machine());
        let end = if cue.is_some() {
            stretch.from..stretch.until.unwrap_or(stretch.from)
        } else {
            own_end
        };
        Ok(Played { start, cue, end, distance })
    }

    /// RAM does not show how far the recorder's CPU had got within a stretch, nor what it did
    /// between the frame's end and the interrupt. The next frame does, so other ends are tried.
    fn reconsider_previous(&mut self, pads: &Pads, mut best: Played) -> Result<Played> {
        let previous = self.previous.take().filter(|_| self.probe.can_try_again());
        let Some(Played { start, cue: first_cue, end, .. }) = previous else { return Ok(best) };
        let delay = CuePlayer::interrupt_delay(self.oracle.machine());
        let later = [0, 1, 2, 3, 4, 6, 10].map(|quarters| end.end + quarters * delay / 4);
        let ends = later.into_iter().chain([end.start, end.start.midpoint(end.end)]);
        let (mut tried, mut best_cue) = (vec![first_cue], first_cue);
        let mut best_end = self.oracle.snapshot();
        for end in ends.map(Some).chain([None]) {
            if best.distance == 0 || !self.probe.can_try_again() {
                break;
            }
            let cue = end.map(|end| self.lag(&start, end));
            if tried.contains(&cue) {
                continue;
            }
            tried.push(cue);
            self.play(&start, cue)?;
            let played = self.play_nearest(pads, false)?;
            if played.distance < best.distance {
                (best, best_cue, best_end) = (played, cue, self.oracle.snapshot());
            }
        }
        self.oracle.restore(&best_end)?;
        if best_cue != first_cue {
            let frame = self.oracle.vsyncs() - 1;
            self.retiming.cues.pop_if(|(own, _)| *own == frame);
            self.retiming.cues.extend(best_cue.map(|cue| (frame, cue)));
            self.retiming.checkpoints.pop_if(|(own, _)| *own == frame);
        }
        Ok(best)
    }

    /// The cue that stops the CPU at `end`.
    fn lag(&mut self, start: &Start, end: Moment) -> Cue {
        self.probe.milestone(&start.machine, end).map_or(Cue::Stall, Cue::Lag)
    }

    /// Plays a frame just as the finished movie will.
    fn play(&mut self, start: &Start, cue: Option<Cue>) -> Result<()> {
        self.oracle.restore(&start.oracle)?;
        let mut player = CuePlayer::begin(&mut self.oracle, cue)?;
        self.run_to_end_of(self.oracle.vsyncs() + 1, &mut player)
    }

    fn run_to_end_of(&mut self, frame: u64, player: &mut CuePlayer) -> Result<()> {
        while self.oracle.vsyncs() < frame {
            let outcome = self.oracle.observe(player, Limit::VSyncs(1));
            if outcome.map_err(|error| error.context(format_args!("in frame {frame}")))?
                != Outcome::Limit
            {
                return Err(Error::new(
                    ErrorKind::GuestFault,
                    format!("the program ended in frame {frame}"),
                ));
            }
        }
        Ok(())
    }
}
