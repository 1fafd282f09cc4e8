//! The one way in and out for files: reads have a limit, and a write is whole or absent and spares the inputs.

mod guard;
mod identity;
mod read;
mod unnamed;
mod write;

use std::path::Path;

pub use guard::{declare_input, declare_outputs, protect_inputs};
pub(crate) use identity::digest_of_files;
pub(crate) use read::{is_pipe, open_input, read_head};
pub use read::{read_bytes, read_disposable};
pub(crate) use write::cannot_write;
pub use write::{AtomicFile, remove_stale_report, write_atomically};

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
