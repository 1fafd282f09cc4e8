//! Which of a port's lines wrote a value: it is played again, and GDB watches the last tick.

mod gdb;
mod mi;
mod programs;
mod replay;
mod stack;
mod target;

use std::time::Duration;

use self::gdb::Gdb;
use self::replay::Replay;
use crate::connection::Connection;
use crate::history::Entry;
use crate::{Hello, PortWrite};

/// Questions about one tick each start the port anew. In all, it may be sent this many times the
/// requests that led there, and some more so that a short run is never refused.
const REPLAYS: usize = 3;
const SPARE_REQUESTS: usize = 10_000;

/// Keeps the second run between questions, since the next is mostly about a later tick.
#[derive(Default)]
pub(crate) struct Watcher {
    replay: Option<Replay>,
    requests_sent: usize,
    /// What would go wrong again, and perhaps slowly.
    failure: Option<String>,
}

impl Watcher {
    /// The writes during the last of `requests`, which `live` has answered before.
    pub fn find(
        &mut self,
        live: &Connection,
        hello: &Hello,
        requests: &[&Entry],
        field: &str,
        path: &str,
    ) -> Result<Vec<PortWrite>, String> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (last, before) = requests.split_last().ok_or("no tick was played")?;
        let kept = self.replay.take().filter(|replay| replay.played <= before.len());
        if kept.is_none()
            && self.requests_sent + before.len() > REPLAYS * before.len() + SPARE_REQUESTS
        {
            return Err(format!(
                "the port has been played again several times already; try --only '{field}'"
            ));
        }
        self.requests_sent += requests.len() - kept.as_ref().map_or(0, |replay| replay.played);
        let mut replay = catch_up(kept, live, hello, before)
            .inspect_err(|cause| self.failure = Some(cause.clone()))?;
        let writes = replay.writes(last, field, path);
        self.failure = replay.gdb.time_left().err();
        self.replay = replay.released();
        writes
    }
}

fn catch_up(
    kept: Option<Replay>,
    live: &Connection,
    hello: &Hello,
    requests: &[&Entry],
) -> Result<Replay, String> {
    // Twice what the run has taken, and six answers' time for starting and for GDB.
    let limit = 2 * live.started.elapsed() + 6 * live.timeout.min(Duration::from_secs(1 << 24));
    let mut replay = match kept {
        Some(replay) => replay,
        None => {
            // Starting a port may have effects of its own, so it is not done in vain.
            programs::debuggable(live.process.tree.id())?;
            if !Gdb::is_installed() {
                return Err("gdb is not on PATH; install it".into());
            }
            Replay::start(live, hello, limit)?
        }
    };
    replay.gdb.allow(limit);
    replay.play(&requests[replay.played..])?;
    Ok(replay)
}
