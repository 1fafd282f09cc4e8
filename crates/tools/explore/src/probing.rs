//! Playing a tick under probes.

use sameframe_coverage::{Goal, Probes};
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::{Advance, Session};

/// A long tick is paused this often in an emulated second to take away the traps that it has met, since
/// a loop that loads a level would stop at them a million times.
const PAUSES_PER_SECOND: u64 = 20;

/// Adds what was reached for the first time to `goals`. It pauses only after `max_seconds` of emulated time.
pub(crate) fn play_tick(
    session: &mut Session,
    probes: &mut Probes,
    goals: &mut Vec<Goal>,
    max_seconds: Option<u64>,
) -> Result<Advance> {
    let cycles = session.oracle().machine().info().cycles_per_second / PAUSES_PER_SECOND;
    for _ in 0..max_seconds.map_or(u64::MAX, |seconds| seconds * PAUSES_PER_SECOND) {
        let advance = session.advance(None, probes, Some(cycles))?;
        goals.extend(probes.take_fresh());
        if advance != Advance::Paused {
            return Ok(advance);
        }
    }
    Ok(Advance::Paused)
}
