//! Overlays from the Metrowerks linker for the PS2: a 64-byte `MWo3` header, then code and data.

use std::sync::Arc;

use crate::cursor::word_at;
use crate::text::from_padded;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"MWo3";

/// Code that a PS2 game loads over other code.
#[derive(Debug, Clone)]
pub struct Overlay {
    /// The name that the linker gave it.
    pub name: String,
    /// Its number within the game.
    pub id: u32,
    /// Where the whole file goes, header included.
    pub load_address: u32,
    /// Bytes of code, after the header.
    pub text_size: u32,
    /// Bytes of data, after the code.
    pub data_size: u32,
    /// Bytes to clear, after the data.
    pub bss_size: u32,
    /// The whole file.
    pub bytes: Arc<[u8]>,
}

impl Overlay {
    /// The size of the header, which is loaded with the rest.
    pub const HEADER_BYTES: u32 = 64;

    pub(super) fn parse(file: &[u8]) -> Result<Self> {
        let cut_short =
            || Error::new("this Metrowerks overlay is cut short").with_hint("get a fresh copy");
        let header = file.get(..Self::HEADER_BYTES as usize).ok_or_else(cut_short)?;
        let [id, load_address, text_size, data_size, bss_size] =
            std::array::from_fn(|i| word_at(header, 4 + 4 * i));
        if u64::from(text_size) + u64::from(data_size) > file.len() as u64 {
            return Err(cut_short());
        }
        if u64::from(load_address & 0x0FFF_FFFF) + file.len() as u64 + u64::from(bss_size)
            > 128 << 20
        {
            return Err(Error::new(format!(
                "this Metrowerks overlay does not fit in memory at {load_address:#010x}"
            )));
        }
        let name = from_padded(&header[32..]);
        Ok(Self { name, id, load_address, text_size, data_size, bss_size, bytes: file.into() })
    }
}
