//! The states in which scenarios' starts end, kept on disk so that a second run starts at once.
//!
//! A key covers the emulator's source, the game, the machine before the start, and every resolved
//! step, poke, stub and input that leads on from there. An entry that does not load is a miss.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use sameframe_oracle::{Oracle, Result, Tooling};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::script::{Hits, Script};

const MAX_ENTRIES: usize = 200;
const MAX_ENTRY_BYTES: u64 = 128 << 20;

pub(crate) struct StartCache {
    path: PathBuf,
}

impl StartCache {
    /// `None` if there is nowhere to keep states. `setup` stands for the console's options and the game's files.
    pub fn entry_for(oracle: &mut Oracle, script: &Script, setup: &str) -> Result<Option<Self>> {
        let Some(folder) = folder() else { return Ok(None) };
        let plan = &script.plan;
        let mut key = Xxh3::new();
        key.update(&oracle.state_with_history()?);
        let recipe = (
            env!("SAMEFRAME_SOURCE_HASH"),
            setup,
            &script.movie,
            &plan.start,
            &plan.pokes,
            (&plan.stubs, &plan.heap),
            &plan.tick,
            plan.tick_timeout,
            &plan.timing,
        );
        key.update(format!("{recipe:?}").as_bytes());
        Ok(Some(Self { path: folder.join(format!("{:032x}.start", key.digest128())) }))
    }

    /// Returns whether the state was there.
    pub fn load(&self, oracle: &mut Oracle, script: &mut Script) -> bool {
        let mut load = || {
            let bytes = sameframe_formats::read_disposable(&self.path, MAX_ENTRY_BYTES).ok()?;
            let (checksum, body) = bytes.split_first_chunk()?;
            (u64::from_le_bytes(*checksum) == xxh3_64(body)).then_some(())?;
            let ((hits, timing, polls), state) =
                postcard::take_from_bytes::<(Hits, _, _)>(body).ok()?;
            oracle.load_state_bytes(state).ok()?;
            script.hits = Hits { events: std::mem::take(&mut script.hits.events), ..hits };
            (script.timing, script.polls) = (timing, polls);
            Some(())
        };
        load().is_some()
    }

    /// A cache that cannot be written costs only time, so failures pass in silence.
    pub fn store(&self, oracle: &mut Oracle, script: &Script) {
        // Part of a journal, replayed from power-on, would give a false past.
        if !oracle.is_history_whole() {
            return;
        }
        let (Ok(mut body), Ok(state), Some(folder)) = (
            postcard::to_stdvec(&(&script.hits, &script.timing, &script.polls)),
            oracle.state_with_history(),
            self.path.parent(),
        ) else {
            return;
        };
        body.extend(state);
        _ = std::fs::create_dir_all(folder);
        _ = sameframe_formats::write_atomically(
            &self.path,
            [&xxh3_64(&body).to_le_bytes(), body.as_slice()].concat(),
        );
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries
            .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "start"))
            .filter_map(|entry| {
                Some((std::cmp::Reverse(entry.metadata().ok()?.modified().ok()?), entry.path()))
            })
            .collect();
        entries.sort();
        entries.iter().skip(MAX_ENTRIES).for_each(|(_, oldest)| _ = std::fs::remove_file(oldest));
    }
}

fn folder() -> Option<PathBuf> {
    match std::env::var_os("SAMEFRAME_CACHE").filter(|value| !value.is_empty()) {
        Some(chosen) => Some(chosen.into()),
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("sameframe")),
    }
}
