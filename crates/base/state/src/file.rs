//! The file around a machine's state: the magic, a little-endian `u32` format, the XXH3-64 of the
//! rest, and then a [`StateFile`] in CBOR, with its machine compressed.

use sameframe_machine::{Address, StateError};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use crate::layout::POSITIONAL;
use crate::{cut_short, damaged};

const MAGIC: &[u8; 16] = b"sameframe state\0";
const FORMAT: u32 = 2;

/// The limit on a file, and on the machine in it once unpacked: four times the largest memory.
pub const MAX_STATE_BYTES: usize = 128 << 20;

/// A machine's state, and whose it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StateFile {
    pub console: String,
    pub game_sha1: String,
    /// The version of the console's timing that ran up to this state.
    pub timing_version: u32,
    /// A trap at which the state was saved, and whose hooks have run.
    pub handled_trap: Option<Address>,
    /// How the state was reached. Only the start cache keeps this, for the build that wrote it.
    #[serde(with = "serde_bytes")]
    pub journal: Option<Vec<u8>>,
    /// What [`Layout::encode`](crate::Layout::encode) made.
    #[serde(with = "serde_bytes")]
    pub machine: Vec<u8>,
}

impl StateFile {
    pub fn into_bytes(self) -> Vec<u8> {
        let packed = Self { machine: lz4_flex::compress_prepend_size(&self.machine), ..self };
        let mut body = Vec::new();
        ciborium::into_writer(&packed, &mut body).expect("plain data always encodes");
        [MAGIC.as_slice(), &FORMAT.to_le_bytes(), &xxh3_64(&body).to_le_bytes(), &body].concat()
    }

    /// Reads a file of this release or any earlier one.
    pub fn parse(bytes: &[u8]) -> Result<Self, StateError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(StateError::NotAState)?;
        let (format, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let format = u32::from_le_bytes(*format);
        if format > FORMAT {
            return Err(StateError::newer_version("file format", format, FORMAT));
        }
        let (checksum, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
        if u64::from_le_bytes(*checksum) != xxh3_64(body) {
            return Err(cut_short());
        }
        match format {
            1 => Self::parse_format_1(body),
            FORMAT => Self::parse_format_2(body),
            _ => Err(cut_short()),
        }
    }

    fn parse_format_2(body: &[u8]) -> Result<Self, StateError> {
        let packed: Self = ciborium::from_reader(body).map_err(|_| cut_short())?;
        let (length, machine) = packed.machine.split_first_chunk().ok_or_else(cut_short)?;
        Ok(Self { machine: unpack(machine, u32::from_le_bytes(*length).into())?, ..packed })
    }

    fn parse_format_1(body: &[u8]) -> Result<Self, StateError> {
        // The `Option<()>` is the journal, which no file that a user saved has.
        type Body<'a> = (String, String, u32, Option<Address>, Option<()>, u64, &'a Bytes);
        let (console, game_sha1, timing_version, handled_trap, None, length, machine) =
            postcard::from_bytes::<Body>(body).map_err(damaged)?
        else {
            return Err(cut_short());
        };
        let machine = [&POSITIONAL.to_le_bytes(), unpack(machine, length)?.as_slice()].concat();
        Ok(Self { console, game_sha1, timing_version, handled_trap, journal: None, machine })
    }
}

fn unpack(packed: &[u8], length: u64) -> Result<Vec<u8>, StateError> {
    if length > MAX_STATE_BYTES as u64 {
        return Err(damaged(format!("it unpacks to more than {} MiB", MAX_STATE_BYTES >> 20)));
    }
    lz4_flex::decompress(packed, length as usize).map_err(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RELEASED: &[u8] = include_bytes!("../../../../samples/states/tube-1.state");
    const HEADER_BYTES: usize = 28;

    #[test]
    fn a_released_file_reads_the_same_once_saved_again() {
        let file = StateFile::parse(RELEASED).unwrap();
        assert_eq!(StateFile::parse(&file.clone().into_bytes()), Ok(file));
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let mut bytes = RELEASED.to_vec();
        bytes[MAGIC.len()] = FORMAT as u8 + 1;
        assert!(StateFile::parse(&bytes).unwrap_err().to_string().contains("upgrade sameframe"));
    }

    #[test]
    fn any_changed_or_missing_byte_is_refused() {
        for bytes in [RELEASED.to_vec(), StateFile::parse(RELEASED).unwrap().into_bytes()] {
            for at in 0..bytes.len() {
                assert!(StateFile::parse(&bytes[..at]).is_err(), "cut at {at}");
                let mut changed = bytes.clone();
                changed[at] ^= 1;
                assert!(StateFile::parse(&changed).is_err(), "changed at {at}");

                // Under a mended checksum the damage may pass, but must not panic.
                let checksum = xxh3_64(&changed[HEADER_BYTES..]).to_le_bytes();
                changed[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&checksum);
                _ = StateFile::parse(&changed);
            }
        }
    }
}
