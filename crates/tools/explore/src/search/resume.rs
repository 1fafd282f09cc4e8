//! Beginning a search: afresh, or from the state that an earlier run left in its folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use sameframe_coverage::Probes;
use sameframe_oracle::{Error, Result};
use sameframe_scenario::{Checkpoint, Scenario};
use xxhash_rust::xxh3::xxh3_64;

use super::{Search, State};
use crate::scout::Scout;
use crate::script::Script;
use crate::tours::{Leg, Trail, tours};
use crate::{parallel, recordings};

/// Raised when [`State`] changes. A search goes on from the scripts in a folder whose state it cannot read.
const STATE_LAYOUT: u32 = 2;

impl Search<'_> {
    /// Returns the identity to save the state under.
    pub(super) fn begin(&mut self) -> Result<u64> {
        let runs = recordings::runs(self.request.scenario, self.request.recordings)?;
        self.check_port()?;
        self.check_original()?;
        self.folder.create()?;
        let identity = self.identity(&runs)?;
        match self.folder.load::<State>(identity) {
            // The same command again is most often a check of a port that has been mended.
            Some(state) if state.spent_budget.is_some_and(|spent| spent >= self.request.budget) => {
                // A search that takes another course must not lose what the last one found.
                self.state.pending = state.mistakes.into_iter().map(|own| own.script).collect();
                self.begin_afresh(&runs, Vec::new())?
            }
            Some(state) => self.resume(state)?,
            None => self.begin_afresh(&runs, self.folder.scripts())?,
        }
        Ok(identity)
    }

    /// Refuses a scenario that cannot play its first tick.
    fn check_original(&mut self) -> Result<()> {
        self.start.fork().tick().map(drop)
    }

    fn identity(&mut self, runs: &[Scenario]) -> Result<u64> {
        let request = self.request;
        let inputs: Vec<_> =
            runs.iter().map(|run| Ok(run.input()?.script().to_string())).collect::<Result<_>>()?;
        let setup = (
            (env!("CARGO_PKG_VERSION"), STATE_LAYOUT),
            self.start.original().game.digest()?,
            self.start.oracle_mut().state_hash(),
            (request.scenario.spec(), request.scenario.parameters(), request.scenario.settings()),
            (
                request.seed,
                request.toward,
                request.controls,
                request.subject.map(|subject| subject.name()),
            ),
            inputs,
        );
        Ok(xxh3_64(format!("{setup:?}").as_bytes()))
    }

    fn begin_afresh(&mut self, runs: &[Scenario], mut scripts: Vec<Script>) -> Result<()> {
        if !scripts.is_empty() {
            let folder = self.request.out.display();
            self.state.warnings.push(format!(
                "{folder} held another search's scripts, and this one went on from them"
            ));
        }
        let start = self.start_place();
        for run in runs {
            self.scouts[0].go_to(&start)?;
            scripts.push(recordings::script_of(
                run,
                &mut self.scouts[0],
                &mut self.state.warnings,
            )?);
        }
        self.play_recordings(scripts)
    }

    pub(super) fn save(&mut self, identity: u64) -> Result<()> {
        self.state.reached = self.probes.reached();
        self.folder.save(identity, &self.state)
    }

    fn resume(&mut self, mut state: State) -> Result<()> {
        let places = state.archive.places_mut().map(|place| place.script.clone());
        let mut scripts: Vec<_> = places.chain(state.surveys.iter().cloned()).collect();
        scripts.sort();
        self.scouts[0].session.restore(&self.start.checkpoint())?;
        let start = self.scouts[0].session.checkpoint();
        let replayed = parallel::map(&mut self.scouts, &tours(&scripts), |scout, tour| {
            replay(scout, &start, tour, &scripts)
        })?;
        let checkpoints: BTreeMap<_, _> =
            replayed.into_iter().flatten().chain([(Script::default(), Arc::new(start))]).collect();
        let checkpoint = |script: &Script| {
            let cause = "the game no longer plays as it did in this search; remove `search.state` to begin again";
            checkpoints
                .get(script)
                .ok_or_else(|| Error::bad_input(cause).context(self.request.out.display()))
        };
        for place in state.archive.places_mut() {
            place.checkpoint = Some(checkpoint(&place.script)?.clone());
        }
        let surveys: Vec<_> = state.surveys.iter().map(checkpoint).collect::<Result<_>>()?;
        surveys.into_iter().try_for_each(|checkpoint| self.survey(checkpoint).map(drop))?;
        self.probes = Probes::new(self.probes.outline().clone(), &state.reached);
        self.state = State { spent_budget: None, ..state };
        Ok(())
    }
}

/// A checkpoint for each of the `wanted` scripts that the tour passes through.
fn replay(
    scout: &mut Scout,
    start: &Checkpoint,
    tour: &[Leg],
    wanted: &[Script],
) -> Result<Vec<(Script, Arc<Checkpoint>)>> {
    let (mut trail, mut found) = (Trail::new(start.clone()), Vec::new());
    for leg in tour {
        let (from, checkpoint) = trail.turn_to(&leg.script);
        scout.session.restore(checkpoint)?;
        let on_the_way =
            wanted.iter().filter(|own| own.ticks() > from && leg.script.begins_with(own));
        let on_the_way: BTreeMap<_, _> = on_the_way.map(|own| (own.ticks(), own)).collect();
        for tick in from + 1..=leg.script.ticks() {
            if scout.tick(leg.script.pads_at(tick)).is_err() {
                break;
            }
            found.extend(
                on_the_way
                    .get(&tick)
                    .map(|&own| (own.clone(), Arc::new(scout.session.checkpoint()))),
            );
            if leg.marks.contains(&tick) {
                trail.push(tick, scout.session.checkpoint());
            }
        }
    }
    Ok(found)
}
