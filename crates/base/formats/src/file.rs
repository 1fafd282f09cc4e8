//! Reading a file up to a limit, and writing one so that it is either whole or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result, limits};

/// Reads all of `path`, refusing more than `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|e| Error::io(path, &e))?;
    let metadata = file.metadata().map_err(|e| Error::io(path, &e))?;
    // A pipe comes to an end, but a device need not.
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type()) {
        return Err(Error::new("this is a device, not a file").in_file(path));
    }
    let size = metadata.len();
    if size > limit {
        return Err(limits::too_large(limit).in_file(path));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|e| Error::io(path, &e))?;
    if bytes.len() as u64 > limit {
        return Err(limits::too_large(limit).in_file(path));
    }
    Ok(bytes)
}

/// Replaces `path` with `bytes` in one step, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, &mut bytes.as_ref()).map_err(|e| cannot_write(path, &e))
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
    /// Starts the file. A folder that cannot be written to is reported now, before the work is done.
    pub fn create(path: &Path) -> Result<Self> {
        let unnamed = if path.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else if is_stream(path) {
            tempfile::tempfile()
        } else {
            make_folder_of(path).and_then(tempfile::tempfile_in)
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
    pub fn commit(mut self) -> Result<()> {
        self.unnamed
            .rewind()
            .and_then(|()| replace(&self.path, self.unnamed.get_mut()))
            .map_err(|e| cannot_write(&self.path, &e))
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

fn replace(path: &Path, content: &mut impl Read) -> io::Result<()> {
    if is_stream(path) {
        return io::copy(content, &mut File::options().append(true).open(path)?).map(drop);
    }
    let mut builder = tempfile::Builder::new();
    // Temporary files are private by default; an output should follow the umask like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".sameframe-").tempfile_in(make_folder_of(path)?)?;
    io::copy(content, file.as_file_mut())?;
    file.persist(path).map(drop).map_err(|e| e.error)
}

/// Pipes and devices are written to, never replaced. `/dev/stdout` counts even when it leads to a file.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|m| !m.is_file() && !m.is_dir())
}

fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = folder_of(path);
    fs::create_dir_all(folder).map(|()| folder)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn cannot_write(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::new(format!("cannot be written: {error}")).in_file(path)
}
