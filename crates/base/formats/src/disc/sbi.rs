//! `.sbi` files, which list the sectors whose subchannel Q LibCrypt damaged. Source: psx-spx.

use std::path::{Path, PathBuf};

use super::sector::{FIRST_PREGAP, SECTORS_PER_SECOND};
use crate::cursor::Cursor;
use crate::{Error, Result, limits, read_bytes};

pub(super) const MAGIC: &[u8] = b"SBI\0";

/// The file named after `image`, if there is one.
pub(super) fn beside(image: &Path) -> Option<PathBuf> {
    let names = ["sbi", "SBI"].map(|extension| image.with_extension(extension));
    names.into_iter().find(|path| path.is_file())
}

pub(super) fn open(path: &Path) -> Result<Vec<u32>> {
    parse(&read_bytes(path, limits::CUE_BYTES)?).map_err(|e| e.in_file(path))
}

/// The sorted LBAs.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<u32>> {
    sectors(bytes).ok_or_else(|| {
        Error::new("this .sbi file is damaged").with_hint("get a fresh copy, or remove it")
    })
}

fn sectors(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut entries = Cursor::new(bytes.strip_prefix(MAGIC)?, 0);
    let mut sectors = Vec::new();
    while !entries.at_end() {
        let mut bcd = || entries.u8().map(|byte| u32::from(byte >> 4) * 10 + u32::from(byte & 15));
        sectors.push(
            ((bcd()? * 60 + bcd()?) * SECTORS_PER_SECOND + bcd()?).checked_sub(FIRST_PREGAP)?,
        );
        match entries.u8()? {
            1 => entries.skip(10)?,
            2 | 3 => entries.skip(3)?,
            _ => return None,
        }
    }
    sectors.sort_unstable();
    Some(sectors)
}
