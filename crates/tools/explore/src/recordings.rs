//! The input that a search is given to go on from, as scripts by tick.

use std::path::PathBuf;

use sameframe_formats::PadScript;
use sameframe_oracle::Result;
use sameframe_scenario::{Advance, Scenario, Session};

use crate::scout::Scout;
use crate::script::Script;

/// A longer one is cut short.
const MAX_TICKS: u64 = 1_000_000;

/// The scenario on its own input, and on each that is named. Those with no input are left out.
pub(crate) fn runs(scenario: &Scenario, paths: &[PathBuf]) -> Result<Vec<Scenario>> {
    let mut runs = Vec::new();
    for run in scenario.clone().for_each_script()? {
        runs.extend((run.input()?.script().ticks() > 0).then_some(run));
    }
    for path in paths {
        for file in if path.is_dir() { PadScript::files_in(path)? } else { vec![path.clone()] } {
            runs.push(scenario.with_script(&file.display().to_string(), PadScript::open(&file)?));
        }
    }
    Ok(runs)
}

/// A run's input by tick. `scout` stands at the start, and a warning says if a movie does not fit that.
pub(crate) fn script_of(
    run: &Scenario,
    scout: &mut Scout,
    warnings: &mut Vec<String>,
) -> Result<Script> {
    let input = run.input()?;
    let ticks = run.planned_ticks(&input).unwrap_or(MAX_TICKS).min(MAX_TICKS);
    if !input.is_movie() {
        return Ok(input.script().runs().collect::<Script>().first(ticks));
    }
    let (mut session, mut rows) = (Session::start(run)?, Vec::new());
    while session.ticks() < ticks
        && session.oracle().vsyncs() < input.script().ticks()
        && session.tick()? == Advance::TickEnded
    {
        rows.push((1, session.held_pads()));
    }
    let is_played = rows.iter().all(|&(_, pads)| scout.tick(pads).is_ok());
    if !is_played || scout.session.row() != session.row() {
        warnings.push(format!(
            "{}: the movie plays differently as a script of ticks from the scenario's start, so the search may gain \
             little from it; the `start` must reach the movie's first tick by itself",
            run.name()
        ));
    }
    Ok(rows.into())
}
