//! Reading a file or a pipe, up to a limit.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::guard::{self, declare_input};
use super::identity::FileId;
use crate::{Error, Result, limits};

/// A pipe gives its bytes once, but a file is tried as one kind after another, and by each scenario of a suite.
static PIPES: LazyLock<Mutex<HashMap<FileId, Arc<Mutex<Pipe>>>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Pipe {
    file: Option<File>,
    bytes: Vec<u8>,
    has_ended: bool,
}

/// Reads all of `path`, refusing more than `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    declare_input(path)?;
    read_disposable(path, limit)
}

/// As [`read_bytes`], for a file that is ours to replace, such as a cache's entry.
pub fn read_disposable(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || limits::too_large(limit).in_file(path);
    if fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.len() > limit) {
        return Err(too_large());
    }
    let bytes = head(path, limit.saturating_add(1)).map_err(|e| Error::io(path, &e))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// The first `count` bytes of a file, or all if it has fewer.
pub(crate) fn read_head(path: &Path, count: u64) -> Result<Vec<u8>> {
    declare_input(path)?;
    head(path, count).map_err(|e| Error::io(path, &e))
}

/// Opens a file that is read a part at a time.
pub(crate) fn open_input(path: &Path) -> Result<File> {
    declare_input(path)?;
    File::open(path).map_err(|e| Error::io(path, &e))
}

pub(crate) fn is_pipe(_path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(_path)
        .is_ok_and(|metadata| std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type()));
    #[cfg(not(unix))]
    false
}

fn head(path: &Path, count: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // A pipe comes to an end, but a device need not.
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type()) {
        return Err(io::Error::other("this is a device, not a file"));
    }
    if guard::is_on() && is_pipe(path) {
        let mut pipes = PIPES.lock().unwrap_or_else(PoisonError::into_inner);
        let pipe = pipes.entry(FileId::new(path, &metadata)).or_default().clone();
        // Reading may wait, which must not hold up other pipes.
        drop(pipes);
        return pipe.lock().unwrap_or_else(PoisonError::into_inner).head(path, count);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len().min(count) as usize + 1)?;
    File::open(path)?.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Pipe {
    fn head(&mut self, path: &Path, count: u64) -> io::Result<Vec<u8>> {
        let missing = count.saturating_sub(self.bytes.len() as u64);
        if !self.has_ended {
            let file = match &self.file {
                Some(file) => file,
                None => self.file.insert(File::open(path)?),
            };
            self.has_ended = (file.take(missing).read_to_end(&mut self.bytes)? as u64) < missing;
        }
        Ok(self.bytes[..count.min(self.bytes.len() as u64) as usize].to_vec())
    }
}
