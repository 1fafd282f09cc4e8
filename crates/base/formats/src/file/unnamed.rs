//! Files that have no name until they are whole, so that a killed process leaves nothing behind.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use tempfile::TempPath;

use super::folder_of;

const PREFIX: &str = ".sameframe-";

pub(super) fn create_in(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) = linux::create_in(folder) {
        return Ok(file);
    }
    tempfile::tempfile_in(folder)
}

/// Gives `file` the name `path`, in place of any file that has it.
pub(super) fn give_name(file: &mut File, path: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if linux::link(file, path).is_ok() {
        return Ok(());
    }
    Ok(name_beside(file, path)?.persist(path)?)
}

/// Only renaming replaces a file in one step, so the new one first needs a name of its own.
fn name_beside(file: &mut File, path: &Path) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX);
    #[cfg(target_os = "linux")]
    if let Ok(linked) = builder.make_in(folder_of(path), |name| linux::link(file, name)) {
        return Ok(linked.into_temp_path());
    }
    // Temporary files are private by default; an output should follow the umask like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut copy = builder.tempfile_in(folder_of(path))?;
    file.rewind()?;
    io::copy(file, copy.as_file_mut())?;
    Ok(copy.into_temp_path())
}

/// Linux can name an open file, on most file systems. Elsewhere it has to be copied.
#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub fn create_in(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, open_file, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}
