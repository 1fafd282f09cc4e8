//! Choosing the few scripts that reach all that many did.

use std::collections::HashSet;

use sameframe_coverage::{Goal, Probes};
use sameframe_oracle::Result;

use crate::archive::Place;
use crate::parallel;
use crate::scout::{KNOWN_TICK, Scout};
use crate::script::Script;
use crate::tours::{Leg, Trail, tours};

/// A script goes on for so long after the last thing that it is there for, so that a mistake in that can show.
pub(crate) const TAIL_TICKS: u64 = 30;

/// A script, and the tick on which it first reaches each goal.
type Measured = (Script, Vec<(u64, Goal)>);

/// What a script takes while the cover is chosen, if it reaches so many goals.
pub(crate) fn bytes_to_measure(script: &Script, goals: usize) -> u64 {
    script.bytes() + (goals * size_of::<(u64, Goal)>()) as u64
}

/// Those that add most come first. `required` is among them, whole. `probes` have seen nothing.
pub(crate) fn choose(
    scouts: &mut [Scout],
    start: &Place,
    probes: &Probes,
    scripts: &[Script],
    required: Option<&Script>,
) -> Result<Vec<Script>> {
    let tours = tours(&scripts.iter().chain(required).cloned().collect::<Vec<_>>());
    let mut measured =
        parallel::map(scouts, &tours, |scout, tour| measure(scout, start, probes, tour))?.concat();
    let mut chosen = Vec::new();
    loop {
        let is_required = |script: &Script| {
            chosen.is_empty() && required.is_some_and(|own| script.begins_with(own))
        };
        let worth = |(script, goals): &&Measured| {
            (is_required(script), goals.len(), std::cmp::Reverse(script.ticks()))
        };
        let Some((script, goals)) = measured.iter().max_by_key(worth) else { return Ok(chosen) };
        let whole = required.filter(|_| is_required(script)).map_or(0, |required| required.ticks());
        let ticks = whole.max(goals.last().map_or(0, |&(tick, _)| tick + TAIL_TICKS));
        let covered: HashSet<_> = goals.iter().map(|&(_, goal)| goal).collect();
        chosen.push(script.first(ticks));
        measured.retain_mut(|(_, goals)| {
            goals.retain(|(_, goal)| !covered.contains(goal));
            !goals.is_empty()
        });
    }
}

fn measure(
    scout: &mut Scout,
    start: &Place,
    probes: &Probes,
    tour: &[Leg],
) -> Result<Vec<Measured>> {
    scout.go_to(start)?;
    scout.probes = None;
    let mut trail = Trail::new((scout.session.checkpoint(), probes.clone()));
    let (mut goals, mut measured) = (Vec::<(u64, Goal)>::new(), Vec::new());
    for leg in tour {
        let (from, (checkpoint, probes)) = trail.turn_to(&leg.script);
        scout.session.restore(checkpoint)?;
        let mut probes = probes.clone();
        goals.retain(|&(tick, _)| tick <= from);
        for tick in from + 1..=leg.script.ticks() {
            let mut fresh = Vec::new();
            if scout
                .probe_tick(leg.script.pads_at(tick), KNOWN_TICK, &mut probes, &mut fresh)
                .is_err()
            {
                break;
            }
            goals.extend(fresh.into_iter().map(|goal| (tick, goal)));
            if leg.marks.contains(&tick) {
                trail.push(tick, (scout.session.checkpoint(), probes.clone()));
            }
        }
        measured.push((leg.script.clone(), goals.clone()));
    }
    Ok(measured)
}
