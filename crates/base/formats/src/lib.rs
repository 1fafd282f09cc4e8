//! Readers of the files that porters bring: games, discs, symbols, input movies and traces.
//!
//! Formats are told apart by content. Every input has a [limit](limits), and every failure is an [`Error`]
//! that names the file, the place and the cause.

#![warn(missing_docs)]

mod cursor;
pub mod debug;
mod disc;
mod error;
mod file;
mod game;
mod input;
pub mod limits;
mod packed;
pub mod setup;
mod symbols;
pub mod text;
mod trace;

pub use disc::{Boot, DATA_BYTES, Disc, DiscFile, SECTOR_BYTES, Track, TrackKind};
pub use error::{Error, Result};
pub use file::{
    AtomicFile, declare_input, declare_outputs, protect_inputs, read_bytes, read_disposable,
    remove_stale_report, write_atomically,
};
pub use game::{
    Content, Elf, Game, MegaDriveHeader, MegaDriveRom, Overlay, PsExe, RomLayout, SaveRam, Segment,
    unpack_game,
};
pub use input::{
    Cue, MAX_IGNORED_RANGES, MAY_DRIFT, Milestone, Movie, MoviePad, PadScript, Retiming,
};
pub use sameframe_machine::Console;
pub use symbols::{Symbol, SymbolKind, Symbols};
pub use trace::{Cell, Radix, Table, Trace, TraceWriter};
