//! The file system of a disc (ECMA-119). Only the primary volume is read: consoles know no other.

use std::collections::HashSet;

use super::{DATA_BYTES, Disc};
use crate::cursor::word_at;
use crate::text::from_padded;
use crate::{Error, Result, limits};

const VOLUME_DESCRIPTOR: u32 = 16;
const ROOT_RECORD: usize = 156;
const NAME: usize = 33;
/// Room for some 40,000 names.
const LARGEST_DIRECTORY: u32 = 2 << 20;

/// A file or folder on a disc.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiscFile {
    /// From the root, as in `DATA/LEVEL1.BIN`, without `;1`. The root's is empty.
    pub path: String,
    /// Its first sector.
    pub lba: u32,
    /// Its size in bytes, at 2048 a sector.
    pub size: u32,
    /// Whether it is a folder.
    pub is_directory: bool,
}

impl DiscFile {
    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn from_record(record: &[u8], path: String) -> Self {
        Self {
            path,
            lba: word_at(record, 2),
            size: word_at(record, 10),
            is_directory: record[25] & 2 != 0,
        }
    }

    fn sectors(&self) -> std::ops::Range<u32> {
        self.lba..self.lba.saturating_add(self.size.div_ceil(DATA_BYTES as u32))
    }
}

impl Disc {
    fn volume_descriptor(&self) -> Result<[u8; DATA_BYTES]> {
        let descriptor = self.read_data(VOLUME_DESCRIPTOR)?;
        if !descriptor.starts_with(b"\x01CD001") {
            return Err(self
                .error_at(VOLUME_DESCRIPTOR, Error::new("the disc has no ISO 9660 file system")));
        }
        Ok(descriptor)
    }

    /// The name of the volume.
    pub fn label(&self) -> Result<String> {
        Ok(from_padded(&self.volume_descriptor()?[40..72]))
    }

    /// The top folder.
    pub fn root(&self) -> Result<DiscFile> {
        Ok(DiscFile::from_record(&self.volume_descriptor()?[ROOT_RECORD..], String::new()))
    }

    /// What a folder holds, in the disc's order, without `.` and `..`.
    pub fn read_dir(&self, folder: &DiscFile) -> Result<Vec<DiscFile>> {
        if folder.size > LARGEST_DIRECTORY {
            return Err(
                self.error_at(folder.lba, Error::new("a folder's size is beyond any real one's"))
            );
        }
        let mut files = Vec::new();
        for lba in folder.sectors() {
            let sector = self.read_data(lba)?;
            let mut rest = &sector[..];
            // Records never cross a sector, and zeros follow the last.
            while let Some(&length @ 1..) = rest.first() {
                let damaged =
                    || self.error_at(lba, Error::new("a folder's list of files is damaged"));
                let (record, later) = rest.split_at_checked(length.into()).ok_or_else(damaged)?;
                let name = record
                    .get(NAME..)
                    .and_then(|name| name.get(..record[NAME - 1].into()))
                    .ok_or_else(damaged)?;
                if !matches!(name, [0] | [1]) {
                    let name = without_version(&from_padded(name)).replace(['/', '\\'], "_");
                    let path = if folder.path.is_empty() {
                        name
                    } else {
                        format!("{}/{name}", folder.path)
                    };
                    files.push(DiscFile::from_record(record, path));
                }
                rest = later;
            }
        }
        Ok(files)
    }

    /// Finds a file or folder, as in `cdrom:\DATA\A.BIN;1` or `data/a.bin`, in whatever letter case.
    pub fn find(&self, path: &str) -> Result<Option<DiscFile>> {
        let path = path.split_once(':').map_or(path, |(_device, path)| path);
        let mut current = self.root()?;
        for (depth, part) in path.split(['/', '\\']).filter(|part| !part.is_empty()).enumerate() {
            if !current.is_directory || depth > limits::DISC_DEPTH {
                return Ok(None);
            }
            match self
                .read_dir(&current)?
                .into_iter()
                .find(|f| f.name().eq_ignore_ascii_case(without_version(part)))
            {
                Some(file) => current = file,
                None => return Ok(None),
            }
        }
        Ok(Some(current))
    }

    /// Every file and folder, each folder before what it holds.
    pub fn files(&self) -> Result<Vec<DiscFile>> {
        let (mut files, mut pending, mut visited) =
            (Vec::new(), vec![(self.root()?, 0)], HashSet::new());
        while let Some((file, depth)) = pending.pop() {
            if depth > limits::DISC_DEPTH || files.len() + pending.len() > limits::DISC_FILES {
                let cause = format!(
                    "the disc has more than {} files or {} levels",
                    limits::DISC_FILES,
                    limits::DISC_DEPTH
                );
                return Err(self.error_at(file.lba, Error::new(cause)));
            }
            // A sector is listed once, so folders that hold each other come to an end.
            if file.is_directory && !visited.contains(&file.lba) {
                pending.extend(
                    self.read_dir(&file)?.into_iter().rev().map(|child| (child, depth + 1)),
                );
                visited.extend(file.sectors());
            }
            if depth > 0 {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// A file's bytes, at 2048 a sector. XA audio and video need [`read_raw`](Self::read_raw).
    pub fn read_file(&self, file: &DiscFile) -> Result<Vec<u8>> {
        if u64::from(file.size) > limits::DISC_FILE_BYTES {
            return Err(self.error_at(file.lba, limits::too_large(limits::DISC_FILE_BYTES)));
        }
        let mut bytes = Vec::new();
        for lba in file.sectors() {
            bytes.extend(self.read_data(lba)?);
        }
        bytes.truncate(file.size as usize);
        Ok(bytes)
    }

    /// A file for use outside the console. One with Form 2 sectors (XA audio and video) comes at 2336 bytes a
    /// sector, subheaders included, as disc-building tools take it; any other is as [`read_file`](Self::read_file).
    pub fn extract(&self, file: &DiscFile) -> Result<Vec<u8>> {
        let data = self.read_file(file)?;
        let mut has_form2 = false;
        for lba in file.sectors() {
            let raw = self.read_raw(lba)?;
            has_form2 |= raw[15] == 2 && raw[18] & 0x20 != 0;
        }
        if !has_form2 {
            return Ok(data);
        }
        file.sectors().try_fold(Vec::new(), |mut bytes, lba| {
            bytes.extend(&self.read_raw(lba)?[16..]);
            Ok(bytes)
        })
    }
}

/// `MAIN.EXE;1` is `MAIN.EXE`, and `README.;1` is `README`.
fn without_version(name: &str) -> &str {
    name.split(';').next().unwrap_or_default().trim_end_matches('.')
}
