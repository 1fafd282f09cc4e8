//! The search as a whole: its state, its rounds, and its end.

mod plan;
mod resume;
mod round;
mod showing;

use std::sync::Arc;
use std::time::{Duration, Instant};

use sameframe_coverage::{Probes, Reached};
use sameframe_formats::PadScript;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_scenario::expression::Expr;
use sameframe_scenario::random::{Control, Dice};
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, Key, Place};
use crate::controls::{self, Controls, Lessons};
use crate::coverage::{Totals, outline_of};
use crate::folder::{COVER, Folder};
use crate::limits::{Limits, count_within};
use crate::referee::Example;
use crate::report::Peak;
use crate::scout::Scout;
use crate::script::Script;
use crate::values::Values;
use crate::{Exploration, Progress, Request, cover};

const SAVE_INTERVAL: Duration = Duration::from_secs(10);
/// A large state is saved less often, so that saving takes one part in so many of the time.
const SAVE_SHARES: u32 = 20;

/// All that a search has learnt. It is saved between rounds.
#[derive(Serialize, Deserialize)]
struct State {
    dice: Dice,
    ticks: u64,
    ticks_compared: u64,
    trips: u64,
    /// The count of trips at which each control is next tried.
    next_trial: u64,
    archive: Archive,
    values: Values,
    lessons: Lessons,
    /// Up to date only in a saved state.
    reached: Reached,
    goals: usize,
    /// Where code was met that the outline lacked.
    surveys: Vec<Script>,
    /// Between them, these reach all that was reached.
    witnesses: Vec<Script>,
    /// For lack of room, though they reached code that no other does.
    dropped_witnesses: u64,
    peak: Option<(i64, Script)>,
    /// Not yet shown to the port.
    pending: Vec<Script>,
    /// The count of ticks at which the port is next shown them.
    next_showing: u64,
    unshown: u64,
    /// The best example of each mistake.
    mistakes: Vec<Example>,
    /// How many ticks never ended, and the first reason.
    failures: Option<(u64, String)>,
    warnings: Vec<String>,
    /// The budget with which it came to its end, if it has.
    spent_budget: Option<u64>,
}

struct Search<'a> {
    request: &'a Request<'a>,
    state: State,
    /// The original at its start, with its past.
    start: Session,
    scouts: Vec<Scout>,
    probes: Probes,
    controls: Vec<Control>,
    toward: Option<Expr>,
    limits: Limits,
    folder: Folder<'a>,
}

/// Searches until the budget or the time is spent, and fills the folder.
pub fn explore(request: &Request, progress: &mut dyn FnMut(Progress)) -> Result<Exploration> {
    let mut search = Search::new(request)?;
    let identity = search.begin()?;
    let mut next_save = Instant::now() + SAVE_INTERVAL;
    while search.state.spent_budget.is_none() && !request.is_late() {
        search.advance()?;
        progress(search.progress());
        let now = Instant::now();
        if search.state.spent_budget.is_none() && now >= next_save {
            search.save(identity)?;
            next_save = now + SAVE_INTERVAL.max(SAVE_SHARES * now.elapsed());
        }
    }
    let exploration = search.finish()?;
    search.save(identity)?;
    Ok(exploration)
}

impl<'a> Search<'a> {
    fn new(request: &'a Request<'a>) -> Result<Self> {
        let mut start = Session::start(&request.scenario.with_script("", PadScript::default()))?;
        let toward = request.toward.map(|text| start.scope().parse_value(text)).transpose();
        let toward = toward.map_err(|error| error.context("--toward"))?;
        if toward.as_ref().is_some_and(|toward| toward.fixed().is_some()) {
            return Err(Error::bad_input(
                "--toward never changes; name a field, or read memory as in `i16(player_x)`",
            ));
        }
        let mut scouts: Vec<_> = (0..request.jobs.max(1)).map(|_| Scout::new(&mut start)).collect();
        let checkpoint = Some(Arc::new(scouts[0].session.checkpoint()));
        let state = State {
            dice: Dice::new(request.seed),
            ticks: 0,
            ticks_compared: 0,
            trips: 0,
            next_trial: 0,
            archive: Archive::new(Place { checkpoint, worth: 32, ..Place::default() }),
            values: Values::default(),
            lessons: Lessons::default(),
            reached: Reached::default(),
            goals: 0,
            surveys: Vec::new(),
            witnesses: Vec::new(),
            dropped_witnesses: 0,
            peak: None,
            pending: Vec::new(),
            next_showing: 0,
            unshown: 0,
            mistakes: Vec::new(),
            failures: None,
            warnings: Vec::new(),
            spent_budget: None,
        };
        Ok(Self {
            request,
            probes: Probes::new(Arc::new(outline_of(&start)), &state.reached),
            controls: controls::choose(&start, request.controls)?,
            limits: Limits::new(start.oracle().machine()),
            folder: Folder(request.out),
            state,
            start,
            scouts,
            toward,
        })
    }

    /// Plays a round, and shows the port what is new if that is due.
    fn advance(&mut self) -> Result<()> {
        let has_budget = self.play_round()?;
        let is_full =
            self.state.pending.iter().map(Script::bytes).sum::<u64>() > self.limits.pending;
        if !has_budget || is_full || self.state.ticks >= self.state.next_showing {
            self.show_pending()?;
        }
        let is_done = (!has_budget && self.state.pending.is_empty())
            || (self.request.stops_at_first && !self.state.mistakes.is_empty());
        self.state.spent_budget = is_done.then_some(self.request.budget);
        Ok(())
    }

    /// Too many witnesses are replaced by their cover. If that is not much smaller, its least scripts go.
    fn limit_witnesses(&mut self) -> Result<()> {
        let goals = self.state.goals;
        let bytes = |script: &Script| cover::bytes_to_measure(script, goals);
        if self.state.witnesses.iter().map(bytes).sum::<u64>() <= self.limits.witnesses {
            return Ok(());
        }
        let mut cover = self.choose_cover(None)?;
        let kept = count_within(cover.iter().map(bytes), self.limits.witnesses / 2).max(1);
        self.state.dropped_witnesses += cover.len().saturating_sub(kept) as u64;
        cover.truncate(kept);
        self.state.witnesses = cover;
        Ok(())
    }

    fn choose_cover(&mut self, required: Option<&Script>) -> Result<Vec<Script>> {
        let (start, probes) = (self.start_place(), self.probes.afresh());
        cover::choose(&mut self.scouts, &start, &probes, &self.state.witnesses, required)
    }

    fn start_place(&self) -> Place {
        self.state.archive.place(Key::Find(0)).clone()
    }

    fn controls(&self) -> Controls<'_> {
        Controls {
            all: &self.controls,
            lessons: &self.state.lessons,
            are_named: !self.request.controls.is_empty(),
        }
    }

    fn progress(&self) -> Progress {
        let State { ticks, goals, peak, mistakes, .. } = &self.state;
        Progress {
            ticks: *ticks,
            reached: *goals,
            toward: peak.as_ref().map(|peak| peak.0),
            findings: mistakes.len(),
        }
    }

    fn finish(&mut self) -> Result<Exploration> {
        let peak = self.state.peak.clone();
        let scripts = self.choose_cover(peak.as_ref().map(|peak| &peak.1))?;
        let commented: Vec<_> = scripts.iter().map(|script| (script, "part of a cover")).collect();
        let cover = self.folder.replace(COVER, &commented)?;
        let toward = peak.and_then(|(value, own)| {
            let index = scripts.iter().position(|script| script.begins_with(&own))?;
            Some(Peak { value, script: cover[index].clone(), tick: own.ticks() })
        });
        let mut warnings = self.warnings();
        Ok(Exploration {
            scenario: self.request.scenario.name(),
            port: self.request.subject.map(|subject| subject.name()),
            seed: self.request.seed,
            ticks: self.state.ticks,
            ticks_compared: self.state.ticks_compared,
            finished: self.state.spent_budget.is_some(),
            findings: self.explain_mistakes(&mut warnings)?,
            cover_ticks: scripts.iter().map(|script| script.ticks()).sum(),
            cover,
            reached: Totals::of(&self.probes),
            toward,
            buttons: self.controls().mattering().iter().map(Control::to_string).collect(),
            warnings,
        })
    }

    fn warnings(&self) -> Vec<String> {
        let failures = self.state.failures.as_ref().map(|(count, first)| {
            format!(
                "the original could not go on in {}; the first time, {first}",
                sameframe_types::plural(*count, "run")
            )
        });
        let unshown = self.state.unshown + self.state.pending.len() as u64;
        let unshown = (unshown > 0).then(|| {
            format!(
                "{unshown} of the scripts were not shown to the port, since it hung or time ran out"
            )
        });
        let dropped = self.state.dropped_witnesses;
        let dropped = (dropped > 0).then(|| {
            format!("the cover lacks some of what was reached, since there was no room for {dropped} of its scripts")
        });
        self.state.warnings.iter().cloned().chain(failures).chain(unshown).chain(dropped).collect()
    }
}

#[cfg(test)]
mod tests;
