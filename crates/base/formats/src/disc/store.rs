//! The bytes behind a disc: a file, memory, or the hunks of a CHD.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::HEAD_BYTES;
use super::chd::Hunks;
use crate::file::open_input;
use crate::{Error, Result};

pub(super) enum Store {
    File { file: Mutex<File>, len: u64, path: PathBuf },
    Memory(Vec<u8>),
    Chd { hunks: Box<Mutex<Hunks>>, len: u64 },
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = std::fs::metadata(path).map_err(|e| Error::io(path, &e))?;
        // Opening a named pipe would wait for ever.
        if !metadata.is_file() {
            return Err(Error::new("a disc image must be an ordinary file").in_file(path));
        }
        let file = Mutex::new(open_input(path)?);
        Ok(Self::File { file, len: metadata.len(), path: path.to_owned() })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Memory(_) | Self::Chd { .. } => None,
        }
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::File { len, .. } | Self::Chd { len, .. } => *len,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        let mut head = vec![0; self.len().min(HEAD_BYTES as u64) as usize];
        self.read_at(0, &mut head).map(|()| head)
    }

    /// Bytes past the end read as zero, since the last sector of an image is often cut short.
    pub fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let available = self.len().saturating_sub(offset).min(out.len() as u64) as usize;
        let (out, padding) = out.split_at_mut(available);
        padding.fill(0);
        match self {
            _ if out.is_empty() => {}
            Self::File { file, .. } => {
                let mut file = lock(file);
                let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(out));
                read.map_err(|e| Error::new(format!("the image cannot be read: {e}")))?;
            }
            Self::Memory(bytes) => out.copy_from_slice(&bytes[offset as usize..][..available]),
            Self::Chd { hunks, .. } => lock(hunks).read_at(offset, out)?,
        }
        Ok(())
    }
}

/// Every read sets its own position, so a panic on another thread leaves nothing to distrust.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
