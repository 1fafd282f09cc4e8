//! Questions about one run of an original. The commands, `serve` and the libraries all ask them here.
//!
//! Each question is a struct whose documentation is its help, and whose fields are its options.

pub mod disasm;
pub mod find;
mod listing;
pub mod log;
mod memory;
pub mod outline;
pub mod peek;
mod place;
mod playback;
mod pressing;
mod question;
pub mod survey;
pub mod why;
pub mod xrefs;

pub use playback::{DEFAULT_TICKS, Playback};
pub use question::{Answer, Ask, Question, about, json_schema, parse_json};
