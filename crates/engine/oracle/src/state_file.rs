//! Saved states: a header that says whose they are, then the machine, compressed.
//!
//! Layout: the magic, a little-endian `u32` format version, the XXH3-64 of the rest, and then
//! [`Contents`] in postcard.

use std::path::Path;

use sameframe_machine::Address;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::oracle::Progress;
use crate::timeline::Timeline;
use crate::{Entry, Error, Oracle, Result};

const MAGIC: &[u8; 16] = b"sameframe state\0";
const FORMAT_VERSION: u32 = 1;

/// Four times the PS2's memory.
const MAX_STATE_BYTES: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Contents {
    console: String,
    game_sha1: String,
    model_version: u32,
    /// A trap at which the state was saved, and whose hooks have run.
    handled_trap: Option<Address>,
    journal: Option<Vec<Entry>>,
    machine_length: u64,
    machine: Vec<u8>,
}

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
        let machine = self.machine.save_state();
        let handled =
            self.progress.handled_trap.filter(|&(moment, _)| moment == self.machine.now());
        let contents = Contents {
            console: self.console().name().into(),
            game_sha1: self.game_sha1()?,
            model_version: self.machine.info().model_version,
            handled_trap: handled.map(|(_, at)| at),
            journal,
            machine_length: machine.len() as u64,
            machine: lz4_flex::compress(&machine),
        };
        let body = postcard::to_stdvec(&contents).expect("plain data serialises");
        Ok([MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes(), &xxh3_64(&body).to_le_bytes(), &body]
            .concat())
    }

    pub(crate) fn decode_state(&mut self, bytes: &[u8]) -> Result<()> {
        let contents = parse(bytes)?;
        if contents.console != self.console().name() || contents.game_sha1 != self.game_sha1()? {
            return Err(Error::bad_input(format!(
                "this state is of another game ({}, SHA-1 {}), not of this one ({}, SHA-1 {})",
                contents.console,
                contents.game_sha1,
                self.console().name(),
                self.game_sha1()?
            )));
        }
        let ours = self.machine.info().model_version;
        if contents.model_version != ours {
            return Err(Error::bad_input(format!(
                "this state was saved by version {} of the {} model, and this sameframe has \
                 version {ours}; upgrade sameframe",
                contents.model_version, contents.console
            )));
        }
        let length = contents.machine_length.min(MAX_STATE_BYTES as u64) as usize;
        let machine = lz4_flex::decompress(&contents.machine, length).map_err(|_| damaged())?;

        let before = self.machine_snapshot();
        if let Err(error) = self.machine.load_state(&machine) {
            self.machine.restore(&before)?;
            return Err(error.into());
        }
        self.unchanged = None;
        let handled_trap = contents.handled_trap.map(|at| (self.machine.now(), at));
        self.progress = Progress { handled_trap, ..Progress::default() };
        match (&mut self.timeline, contents.journal) {
            (Some(timeline), Some(journal)) if timeline.last_keyframe() <= self.machine.now() => {
                journal.into_iter().for_each(|entry| timeline.record(entry));
                timeline.add_keyframe(self.machine.as_mut());
            }
            (Some(timeline), _) => *timeline = Timeline::starting_now(self.machine.as_mut()),
            (None, _) => {}
        }
        Ok(())
    }
}

fn parse(bytes: &[u8]) -> Result<Contents> {
    let not_a_state = || Error::bad_input("not a sameframe state; `run --save-state` makes one");
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(not_a_state)?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if version != FORMAT_VERSION {
        return Err(Error::bad_input(format!(
            "this state has format {version}, and this sameframe reads {FORMAT_VERSION}; upgrade sameframe"
        )));
    }
    let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
    if u64::from_le_bytes(*checksum) != xxh3_64(body) {
        return Err(damaged());
    }
    postcard::from_bytes(body).map_err(|_| damaged())
}

fn damaged() -> Error {
    Error::bad_input("the state is cut short or damaged; save it again")
}
