//! Saving and loading an oracle's state. The file's format is `sameframe-state`'s.

use std::path::Path;

use sameframe_machine::StateError;
use sameframe_state::{MAX_STATE_BYTES, StateFile};

use crate::oracle::Progress;
use crate::timeline::Timeline;
use crate::{Entry, Error, Oracle, Result, Tooling};

impl Oracle {
    /// Saves the state to a file, atomically. It holds none of a cartridge's or disc's own bytes
    /// but those in RAM.
    pub fn save_state(&mut self, path: impl AsRef<Path>) -> Result<()> {
        Ok(sameframe_formats::write_atomically(path.as_ref(), self.encode_state(None)?)?)
    }

    /// Loads a file made by [`Oracle::save_state`]; history starts again there. A state of
    /// another game is refused, and the oracle is left as it was.
    pub fn load_state(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = sameframe_formats::read_bytes(path, MAX_STATE_BYTES as u64)?;
        self.decode_state(&bytes).map_err(|error| error.context(path.display()))
    }

    pub(crate) fn encode_state(&mut self, journal: Option<Vec<Entry>>) -> Result<Vec<u8>> {
        let handled =
            self.progress.handled_trap.filter(|&(moment, _)| moment == self.machine.now());
        let file = StateFile {
            console: self.console().name().into(),
            game_sha1: self.game_sha1()?,
            timing_version: self.machine.info().model_version,
            handled_trap: handled.map(|(_, at)| at),
            journal: journal
                .map(|entries| postcard::to_stdvec(&entries).expect("plain data always encodes")),
            machine: self.machine.save_state(),
        };
        Ok(file.into_bytes())
    }

    pub(crate) fn decode_state(&mut self, bytes: &[u8]) -> Result<()> {
        let file = StateFile::parse(bytes)?;
        self.check_origin(&file)?;
        let journal = file.journal.as_deref().map(postcard::from_bytes).transpose();
        let journal = journal.map_err(|error| StateError::Damaged(error.to_string()))?;

        let before = self.machine_snapshot();
        if let Err(error) = self.machine.load_state(&file.machine) {
            self.machine.restore(&before)?;
            return Err(match error {
                StateError::WrongMachine => Error::bad_input(
                    "this state is of the same game on a console that was set up another way; give the \
                     `region`, BIOS and disc that it was saved with",
                ),
                other => other.into(),
            });
        }
        self.unchanged = None;
        let handled_trap = file.handled_trap.map(|at| (self.machine.now(), at));
        self.progress = Progress { handled_trap, ..Progress::default() };
        self.resume_history(journal);
        Ok(())
    }

    /// Refuses another game's state, and one of a timing that this release does not know.
    fn check_origin(&self, file: &StateFile) -> Result<()> {
        let (console, game_sha1) = (self.console().name(), self.game_sha1()?);
        if file.console != console || file.game_sha1 != game_sha1 {
            return Err(Error::bad_input(format!(
                "this state is of another game ({}, SHA-1 {}), not of this one ({console}, SHA-1 \
                 {game_sha1})",
                file.console, file.game_sha1,
            )));
        }
        let timing = self.machine.info().model_version;
        if file.timing_version > timing {
            return Err(StateError::newer_version("timing", file.timing_version, timing).into());
        }
        Ok(())
    }

    /// Extends the history with the journal that led to a loaded state, or else starts it again.
    fn resume_history(&mut self, journal: Option<Vec<Entry>>) {
        match (&mut self.timeline, journal) {
            (Some(timeline), Some(journal)) if timeline.last_keyframe() <= self.machine.now() => {
                journal.into_iter().for_each(|entry| timeline.record(entry));
                timeline.add_keyframe(self.machine.as_mut());
            }
            (Some(timeline), _) => *timeline = Timeline::starting_now(self.machine.as_mut()),
            (None, _) => {}
        }
    }
}
