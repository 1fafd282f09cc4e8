//! Writing a file so that it is either whole or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Component, Path, PathBuf, Prefix};

use super::{folder_of, guard, unnamed};
use crate::{Error, Result};

/// Replaces `path` with `bytes` in one step, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if is_stream(path) {
        return append(path, &mut bytes.as_ref());
    }
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(|e| cannot_write(path, &e))?;
    file.commit()
}

/// Removes an earlier run's HTML or XML report, so that it cannot pass for this run's.
///
/// It may be called before the inputs are open: any other kind of file is left alone, and no input is of these kinds.
pub fn remove_stale_report(path: &Path) -> Result<()> {
    const OPENINGS: [&[u8]; 2] = [b"<!DOCTYPE html>", b"<?xml "];
    if is_stream(path) {
        return Ok(());
    }
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(16).read_to_end(&mut head));
    if !OPENINGS.iter().any(|opening| head.starts_with(opening)) {
        return Ok(());
    }
    guard::unless_input(path, || fs::remove_file(path))
}

/// A long output that appears under its name only on [`commit`](Self::commit).
///
/// Until then it is a file with no name, so a run that fails or is killed leaves nothing behind.
#[derive(Debug)]
pub struct AtomicFile {
    path: PathBuf,
    unnamed: BufWriter<File>,
}

impl AtomicFile {
    /// Starts the file. An input, or a folder that cannot be written to, is reported before the work is done.
    pub fn create(path: &Path) -> Result<Self> {
        guard::check_not_input(path)?;
        let folder = folder_of(path);
        let unnamed = if path.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else if is_stream(path) {
            tempfile::tempfile()
        } else {
            fs::create_dir_all(folder).and_then(|()| unnamed::create_in(folder))
        };
        let unnamed =
            BufWriter::with_capacity(1 << 16, unnamed.map_err(|e| cannot_write(path, &e))?);
        Ok(Self { path: path.to_owned(), unnamed })
    }

    /// The name that the file will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the file its name, replacing any older one.
    pub fn commit(self) -> Result<()> {
        let path = &self.path;
        let mut file = self.unnamed.into_inner().map_err(|e| cannot_write(path, e.error()))?;
        if is_stream(path) {
            file.rewind().map_err(|e| cannot_write(path, &e))?;
            return append(path, &mut file);
        }
        guard::unless_input(path, || unnamed::give_name(&mut file, path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unnamed.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unnamed.flush()
    }
}

/// Pipes and devices are written to, never replaced. `/dev/stdout` counts even when it leads to a file.
pub(super) fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
        || (cfg!(windows) && is_windows_device(path))
        || fs::metadata(path).is_ok_and(|m| !m.is_file() && !m.is_dir())
}

/// Such as `NUL`, which is `\\.\NUL` in full, or a named pipe. They have no metadata to ask.
fn is_windows_device(path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_default();
    matches!(path.components().next(), Some(Component::Prefix(prefix))
        if matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":")))
}

fn append(stream: &Path, content: &mut impl Read) -> Result<()> {
    guard::check_not_input(stream)?;
    let opened = File::options().append(true).open(stream);
    let copied = opened.and_then(|mut file| io::copy(content, &mut file));
    copied.map(drop).map_err(|e| cannot_write(stream, &e))
}

pub(crate) fn cannot_write(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::new(format!("cannot be written: {error}")).in_file(path)
}
