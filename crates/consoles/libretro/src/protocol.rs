//! The messages between sameframe and the child that holds a core: a marker, a length, then postcard.
//! Both ends are the same binary, so there are no versions.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use sameframe_machine::Pads;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CoreInfo, Error, RamChanges, Settings};

/// Memory travels in aligned blocks of this many bytes.
pub const BLOCK: u32 = 64;
const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// Tells a message from what a core prints on the same stream. No text in UTF-8 has the first byte.
const MARKER: [u8; 8] = *b"\xFFsframe\0";

/// A block's address, and each of its bytes that the core shows.
pub type Block = (u32, Vec<Option<u8>>);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Load {
        settings: Settings,
        scratch: PathBuf,
    },
    /// Runs a frame if there are pads, and then reads blocks.
    Advance {
        pads: Option<Pads>,
        blocks: Vec<u32>,
    },
    Poke {
        address: u32,
        bytes: Vec<u8>,
    },
    Picture,
    /// Runs a frame with each.
    Record(Vec<Pads>),
    VideoRam,
    MemoryHash,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Loaded(CoreInfo),
    Blocks(Vec<Block>),
    Recorded(Vec<RamChanges>),
    Poked(bool),
    Picture(Option<(u32, u32, Vec<u32>)>),
    VideoRam(Vec<u8>),
    MemoryHash(u64),
    Failed(Error),
}

/// A message is one write, so that a core's other threads cannot print into the middle of it.
pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let head = [&MARKER[..], &[0; 4]].concat();
    let start = head.len();
    let mut bytes = postcard::to_extend(message, head).map_err(io::Error::other)?;
    let length = ((bytes.len() - start) as u32).to_le_bytes();
    bytes[MARKER.len()..start].copy_from_slice(&length);
    to.write_all(&bytes).and_then(|()| to.flush())
}

/// Whatever comes before the message goes to `printed`.
pub fn receive<T: DeserializeOwned>(
    from: &mut impl BufRead,
    printed: &mut impl Write,
) -> io::Result<T> {
    find_marker(from, printed)?;
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_MESSAGE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length];
    from.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

fn find_marker(from: &mut impl BufRead, printed: &mut impl Write) -> io::Result<()> {
    let (mut matched, mut byte) = (0, [0]);
    while matched < MARKER.len() {
        from.read_exact(&mut byte)?;
        if byte[0] != MARKER[matched] {
            printed.write_all(&MARKER[..matched])?;
            matched = 0;
        }
        if byte[0] == MARKER[matched] {
            matched += 1;
        } else {
            printed.write_all(&byte)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_found_among_what_a_core_prints() {
        let texts: [&[u8]; 4] = [b"", b"loading\n", b"\xFF", b"\xFFsfr\xFFsframe!"];
        let mut stream = Vec::new();
        for (number, text) in texts.iter().enumerate() {
            stream.extend(*text);
            send(&mut stream, &(number, MARKER)).unwrap();
        }
        let mut stream = stream.as_slice();
        for (number, text) in texts.iter().enumerate() {
            let mut printed = Vec::new();
            assert_eq!(receive(&mut stream, &mut printed).ok(), Some((number, MARKER)));
            assert_eq!(printed, *text);
        }
        assert!(receive::<u8>(&mut stream, &mut io::sink()).is_err());
    }
}
