//! What a set of runs reached of the original's code, and how much of that a port was held to.

mod listing;
mod report;

use std::sync::Arc;

use sameframe_codemap::Hints;
use sameframe_compare::Options;
use sameframe_coverage::{Goal, Outline, Probes, Reached};
use sameframe_oracle::{Error, ErrorKind, Result, Tooling};
use sameframe_scenario::{Advance, Scenario, Session};

pub use self::listing::Listing;
pub use self::report::{Count, Coverage, Totals};
use crate::probing::play_tick;
use crate::{Subject, parallel};

pub(crate) fn outline_of(session: &Session) -> Outline {
    Outline::new(session.oracle().machine(), Hints::from_symbols(&session.original().symbols))
}

/// What one run reached, with the tick on which it first did.
struct Run {
    goals: Vec<(u64, Goal)>,
    ticks: u64,
    /// An outline that has the code which it met and the given one lacked.
    wider: Option<Outline>,
}

/// Plays each of `runs`, which must be of one game. `progress` hears of each that ends.
pub fn measure(
    runs: &[Scenario],
    subject: Option<Subject>,
    jobs: usize,
    progress: &(dyn Fn() + Sync),
) -> Result<(Coverage, Listing)> {
    let first = runs
        .first()
        .ok_or_else(|| Error::new(ErrorKind::NothingChecked, "there is nothing to run"))?;
    let (session, workers) = (Session::start(first)?, &mut vec![(); jobs.max(1)]);
    let (game, mut outline) = (session.original().game.digest()?, Arc::new(outline_of(&session)));
    let played = loop {
        let probes = Probes::new(outline.clone(), &Reached::default());
        let mut played = parallel::map(workers, runs, |(), run| {
            play(run, game, probes.clone()).inspect(|_| progress())
        })?;
        match played.iter_mut().find_map(|run| run.wider.take()) {
            Some(wider) => outline = Arc::new(wider),
            None => break played,
        }
    };
    let union = |last_ticks: &[u64]| {
        let mut probes = Probes::new(outline.clone(), &Reached::default());
        for (run, &last) in played.iter().zip(last_ticks) {
            run.goals
                .iter()
                .filter(|&&(tick, _)| tick <= last)
                .for_each(|&(_, goal)| _ = probes.add(goal));
        }
        probes
    };
    let ticks: Vec<_> = played.iter().map(|run| run.ticks).collect();
    let agreed = subject
        .map(|subject| parallel::map(workers, runs, |(), run| ticks_agreed(run, subject)))
        .transpose()?;
    let (reached, held) = (union(&ticks), agreed.as_deref().map(union));
    let listing = Listing::new(&session, &reached, held.as_ref());
    let differing = runs
        .iter()
        .zip(&ticks)
        .zip(agreed.iter().flatten())
        .filter(|((_, ticks), agreed)| agreed < ticks);
    let coverage = Coverage {
        game: session.original().game.path().display().to_string(),
        runs: runs.len(),
        ticks: ticks.iter().sum(),
        reached: Totals::of(&reached),
        port: subject.map(|subject| subject.name()),
        held: held.as_ref().map(Totals::of),
        differing: differing
            .map(|((run, _), agreed)| report::Differing { scenario: run.name(), tick: agreed + 1 })
            .collect(),
        functions: listing.summaries(),
    };
    Ok((coverage, listing))
}

fn length_of(session: &Session) -> Result<u64> {
    let cause = "say how long to run: set `ticks`, or give a pad script as `input`";
    session
        .planned_ticks()
        .ok_or_else(|| Error::bad_input(cause).context(session.scenario().name()))
}

fn play(scenario: &Scenario, game: u128, mut probes: Probes) -> Result<Run> {
    let mut session = Session::start(scenario)?;
    if session.original().game.digest()? != game {
        return Err(Error::bad_input(
            "this run is of another game than the first; measure each game by itself",
        )
        .context(scenario.name()));
    }
    let (mut run, length) =
        (Run { goals: Vec::new(), ticks: 0, wider: None }, length_of(&session)?);
    let mut fresh = Vec::new();
    while run.ticks < length
        && play_tick(&mut session, &mut probes, &mut fresh, None)
            .map_err(|error| error.context(scenario.name()))?
            == Advance::TickEnded
    {
        run.ticks += 1;
        run.goals.extend(fresh.drain(..).map(|goal| (run.ticks, goal)));
        let (outline, machine) =
            (run.wider.as_ref().unwrap_or(probes.outline()), session.oracle().machine());
        if outline.lacks_running_code(machine) {
            run.wider = Some(outline.extended(machine));
        }
    }
    Ok(run)
}

/// The ticks before the first that differs.
fn ticks_agreed(scenario: &Scenario, subject: Subject) -> Result<u64> {
    let session = Session::start(scenario)?;
    let length = length_of(&session)?;
    let mut lockstep = subject
        .beside(session, Options { explains: false, separates: false, ..Options::default() })?;
    while lockstep.tick() < length
        && lockstep.step().map_err(|error| error.context(scenario.name()))?
    {
        if let Some(first) = lockstep.first() {
            return Ok(first.tick - 1);
        }
    }
    let ticks = lockstep.tick();
    match lockstep.finish()?.reason {
        Some(reason) => Err(Error::new(ErrorKind::NothingChecked, reason).context(scenario.name())),
        None => Ok(ticks),
    }
}
