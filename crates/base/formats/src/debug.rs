//! Symbol files that hold more than names, kept whole so that their types and lines can be read
//! when they are first wanted.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use crate::symbols::as_lines::{ListingLine, listing_lines};
pub use crate::symbols::mdebug::{Stab, mdebug_stabs};
pub use crate::symbols::psyq_records::{
    Definition, Record, RecordKind, class, overlay_name, sym_records,
};

/// One such file.
#[derive(Clone)]
pub struct DebugFile {
    /// Its name, for messages.
    pub path: PathBuf,
    /// The overlay that the user said all of it is about.
    pub overlay: Option<String>,
    /// What it holds, unpacked.
    pub contents: Arc<Contents>,
}

/// A file's bytes or text, by format.
pub enum Contents {
    /// An ELF file with DWARF or stabs.
    Elf(Vec<u8>),
    /// A PsyQ `.SYM`.
    PsyqSym(Vec<u8>),
    /// An AS listing.
    AsListing(String),
    /// An asm68k listing.
    Asm68kListing(String),
}

impl DebugFile {
    pub(crate) fn listing(&self) -> Option<&str> {
        match &*self.contents {
            Contents::AsListing(text) | Contents::Asm68kListing(text) => Some(text),
            Contents::Elf(_) | Contents::PsyqSym(_) => None,
        }
    }
}

impl fmt::Debug for DebugFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(f)
    }
}
