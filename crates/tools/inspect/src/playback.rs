//! One run of an original, which can be wound to any tick.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use sameframe_oracle::{Error, ErrorKind, Observer, Result};
use sameframe_scenario::{Advance, Checkpoint, Scenario, Session};

/// How long a game with no script is played: ten seconds.
pub const DEFAULT_TICKS: u64 = 600;
const FIRST_SPACING: u64 = 250;
const MAX_CHECKPOINTS: usize = 128;

pub struct Playback<'a> {
    pub session: Session,
    checkpoints: BTreeMap<u64, Checkpoint>,
    /// How many ticks apart checkpoints are kept, if any are but the first.
    spacing: Option<u64>,
    progress: Box<dyn FnMut(u64) + 'a>,
}

impl<'a> Playback<'a> {
    /// For one question. `progress` is told of each tick.
    pub fn new(scenario: &Scenario, progress: impl FnMut(u64) + 'a) -> Result<Self> {
        let mut session = Session::start(scenario)?;
        let checkpoints = BTreeMap::from([(0, session.checkpoint())]);
        Ok(Self { session, checkpoints, spacing: None, progress: Box::new(progress) })
    }

    /// For many questions: it keeps checkpoints, so that any tick that has been played is near.
    pub fn warm(scenario: &Scenario) -> Result<Self> {
        Ok(Self { spacing: Some(FIRST_SPACING), ..Self::new(scenario, |_| {})? })
    }

    /// How long the run is, unless a question says.
    pub fn length(&self) -> u64 {
        self.session.planned_ticks().unwrap_or(DEFAULT_TICKS)
    }

    /// The tick that a question names, or else --ticks.
    pub(crate) fn named_tick(&self, tick: Option<u64>) -> Option<u64> {
        tick.or(self.session.scenario().settings().ticks)
    }

    /// Goes to the nearest place from which `tick` can be reached by playing on.
    pub(crate) fn wind_towards(&mut self, tick: u64) -> Result<()> {
        let (&nearest, checkpoint) =
            self.checkpoints.range(..=tick).next_back().expect("the start is kept");
        // A question that failed may have left the run in the middle of a tick.
        if !(nearest..=tick).contains(&self.session.ticks()) || !self.session.is_between_ticks() {
            self.session.restore(checkpoint)?;
        }
        Ok(())
    }

    /// Goes to the end of a tick. It is an error if the run ends before then.
    pub fn seek(&mut self, tick: u64) -> Result<()> {
        self.wind_towards(tick)?;
        while self.session.ticks() < tick {
            self.step_towards(tick, &mut ())?;
        }
        Ok(())
    }

    /// Goes to the tick that a question names, or else as far as the run goes.
    pub fn seek_or_end(&mut self, tick: Option<u64>) -> Result<()> {
        if let Some(tick) = self.named_tick(tick) {
            return self.seek(tick);
        }
        self.wind_towards(self.length())?;
        while self.session.ticks() < self.length() && self.step(&mut ())? {}
        Ok(())
    }

    /// Plays one tick on the way to `tick`. It is an error if the run ends before then.
    pub(crate) fn step_towards(&mut self, tick: u64, observer: &mut dyn Observer) -> Result<()> {
        if self.step(observer)? || self.session.ticks() >= tick {
            return Ok(());
        }
        let cause = format!("the run ends after tick {}, before tick {tick}", self.session.ticks());
        Err(Error::new(ErrorKind::NothingChecked, cause))
    }

    /// Plays one tick, and returns false if the run has ended.
    pub(crate) fn step(&mut self, observer: &mut dyn Observer) -> Result<bool> {
        if self.session.advance(None, observer, None)? != Advance::TickEnded {
            return Ok(false);
        }
        let tick = self.session.ticks();
        (self.progress)(tick);
        if let Some(spacing) =
            self.spacing.as_mut().filter(|spacing| tick.is_multiple_of(**spacing))
        {
            self.checkpoints.entry(tick).or_insert_with(|| self.session.checkpoint());
            if self.checkpoints.len() > MAX_CHECKPOINTS {
                *spacing *= 2;
                self.checkpoints.retain(|tick, _| tick.is_multiple_of(*spacing));
            }
        }
        Ok(true)
    }

    /// Plays these ticks under an observer, and shows `after_tick` each. It stops early if the run does.
    pub(crate) fn observe<O: Observer>(
        &mut self,
        ticks: RangeInclusive<u64>,
        observer: &mut O,
        mut after_tick: impl FnMut(&mut O, &mut Session, u64),
    ) -> Result<()> {
        self.seek(ticks.start().saturating_sub(1))?;
        for tick in ticks {
            let goes_on = self.step(observer)?;
            after_tick(observer, &mut self.session, tick);
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}
