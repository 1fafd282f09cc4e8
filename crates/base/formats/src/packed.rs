//! Gzip and zip, unpacked into memory up to a limit. No name in an archive is ever used as a path.

use std::io::{self, Cursor, Read};

use crate::{Error, Result, limits};

pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1F, 0x8B, 8])
}

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Unpacks `bytes` if they are gzipped, and otherwise hands them back.
pub(crate) fn gunzip(bytes: Vec<u8>, limit: u64) -> Result<Vec<u8>> {
    if !is_gzip(&bytes) {
        return Ok(bytes);
    }
    // Measuring first costs a second pass, but a bomb is then refused without taking any memory.
    let decoder = || flate2::read::MultiGzDecoder::new(bytes.as_slice());
    let size =
        io::copy(&mut decoder().take(limit.saturating_add(1)), &mut io::sink()).map_err(damaged)?;
    read_sized(decoder(), size, limit)
}

fn read_sized(reader: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    if size > limit {
        return Err(limits::too_large(limit));
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size as usize + 1)
        .map_err(|_| Error::new("there is not enough memory to unpack it"))?;
    reader.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() as u64 != size {
        return Err(damaged("an entry is not the size that it claims"));
    }
    Ok(bytes)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the archive cannot be unpacked ({cause})"))
        .with_hint("unpack it yourself, or get a fresh copy")
}

pub(crate) struct Zip<'a>(zip::ZipArchive<Cursor<&'a [u8]>>);

pub(crate) struct ZipEntry {
    index: usize,
    /// Without its folders.
    pub name: String,
    pub size: u64,
}

impl<'a> Zip<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        zip::ZipArchive::new(Cursor::new(bytes)).map(Self).map_err(damaged)
    }

    /// The files, without the resource forks that macOS adds.
    pub fn entries(&mut self) -> Vec<ZipEntry> {
        (0..self.0.len())
            .filter_map(|index| {
                let file = self.0.by_index_raw(index).ok()?;
                let name =
                    String::from_utf8_lossy(file.name_raw()).rsplit(['/', '\\']).next()?.to_owned();
                (!name.is_empty() && !name.starts_with("._")).then(|| ZipEntry {
                    index,
                    name,
                    size: file.size(),
                })
            })
            .collect()
    }

    pub fn find(&mut self, name: &str) -> Option<ZipEntry> {
        self.entries().into_iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    pub fn read(&mut self, entry: &ZipEntry, limit: u64) -> Result<Vec<u8>> {
        let raw = self.0.by_index_raw(entry.index).map_err(damaged)?;
        if raw.compression() == zip::CompressionMethod::ZSTD {
            // The `zip` crate's own support for this needs a C compiler.
            let expected = raw.crc32();
            let decoder = zrip::FrameDecoder::with_limit(raw, entry.size.min(limit) as usize);
            let mut checked = flate2::CrcReader::new(decoder);
            let bytes = read_sized(&mut checked, entry.size, limit)?;
            let is_intact = checked.crc().sum() == expected;
            return is_intact
                .then_some(bytes)
                .ok_or_else(|| damaged("an entry's checksum is wrong"));
        }
        drop(raw);
        read_sized(self.0.by_index(entry.index).map_err(damaged)?, entry.size, limit)
    }
}
