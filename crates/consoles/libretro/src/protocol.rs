//! The messages between sameframe and the child that holds a core: a length, then postcard.
//! Both ends are the same binary, so there are no versions.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use sameframe_machine::Pads;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CoreInfo, Error, RamChanges, Settings};

/// Memory travels in aligned blocks of this many bytes.
pub const BLOCK: u32 = 64;
const MAX_MESSAGE_BYTES: usize = 256 << 20;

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

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = (bytes.len() as u32 - 4).to_le_bytes();
    bytes[..4].copy_from_slice(&length);
    to.write_all(&bytes).and_then(|()| to.flush())
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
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
