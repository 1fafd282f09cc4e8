//! Playing a tick under probes.

use sameframe_coverage::{Goal, Probes};
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::{Advance, Session};

/// A long tick is paused this often in an emulated second to take away the traps that it has met, since
/// a loop that loads a level would stop at them a million times.
const PAUSES_PER_SECOND: u64 = 20;

/// The emulated seconds after which a tick is paused.
#[derive(Clone, Copy)]
pub(crate) struct TickLimit {
    pub in_all: u64,
    pub with_no_new_code: u64,
}

/// Adds what was reached for the first time to `goals`.
pub(crate) fn play_tick(
    session: &mut Session,
    probes: &mut Probes,
    goals: &mut Vec<Goal>,
    limit: Option<TickLimit>,
) -> Result<Advance> {
    let cycles = session.oracle().machine().info().cycles_per_second / PAUSES_PER_SECOND;
    let [max_pauses, max_quiet_pauses] = limit.map_or([u64::MAX; 2], |limit| {
        [limit.in_all, limit.with_no_new_code].map(|seconds| seconds * PAUSES_PER_SECOND)
    });
    let mut quiet_pauses = 0;
    for _ in 0..max_pauses {
        let advance = session.advance(None, probes, Some(cycles))?;
        let fresh = probes.take_fresh();
        quiet_pauses = if fresh.is_empty() { quiet_pauses + 1 } else { 0 };
        goals.extend(fresh);
        if advance != Advance::Paused || quiet_pauses >= max_quiet_pauses {
            return Ok(advance);
        }
    }
    Ok(Advance::Paused)
}
