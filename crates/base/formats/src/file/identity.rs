//! Telling whether two names lead to one file, and whether a file has changed.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::open_input;
use crate::{Error, Result};

/// Hashing a whole disc would cost more than a cached start saves.
const MAX_HASHED_BYTES: u64 = 64 << 20;

/// The same for every name of a file, through hard and symbolic links.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct FileId {
    #[cfg(unix)]
    device_and_inode: (u64, u64),
    /// Elsewhere Rust does not give a file's number. Replacing one hard link spares the others anyway.
    #[cfg(not(unix))]
    real_path: Option<PathBuf>,
    /// A new file may get the number of a deleted one.
    created: Option<std::time::SystemTime>,
}

impl FileId {
    /// `None` unless `path` leads to an ordinary file.
    pub fn of_file(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(Metadata::is_file).map(|metadata| Self::new(path, &metadata))
    }

    pub fn new(_path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            #[cfg(unix)]
            device_and_inode: (metadata.dev(), metadata.ino()),
            #[cfg(not(unix))]
            real_path: _path.canonicalize().ok(),
            created: metadata.created().ok(),
        }
    }
}

/// A digest that changes when any of the files does. A large file counts by its identity, size and times.
pub(crate) fn digest_of_files(paths: &[PathBuf]) -> Result<u128> {
    let mut hasher = Xxh3::new();
    for path in paths {
        let digest = digest_of_file(path, open_input(path)?).map_err(|e| Error::io(path, &e))?;
        hasher.update(&digest.to_le_bytes());
    }
    Ok(hasher.digest128())
}

fn digest_of_file(path: &Path, file: fs::File) -> io::Result<u128> {
    let metadata = file.metadata()?;
    let mut hasher = Xxh3::new();
    if metadata.len() <= MAX_HASHED_BYTES {
        io::copy(&mut file.take(MAX_HASHED_BYTES), &mut hasher)?;
    } else {
        let stamp = (FileId::new(path, &metadata), metadata.len(), metadata.modified()?);
        hasher.update(format!("{stamp:?}").as_bytes());
        // Patchers may put the time of modification back, but cannot set this one.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            hasher.update(format!("{} {}", metadata.ctime(), metadata.ctime_nsec()).as_bytes());
        }
    }
    Ok(hasher.digest128())
}
