//! Scenario files, and runs of an original by them.
//!
//! A [`Scenario`] is what a file says, and needs no game. A [`Session`] binds it to the game and its
//! symbols, plays its start, and then goes a tick at a time.

mod accept;
mod cache;
mod console;
pub mod document;
mod explain;
pub mod expression;
mod field;
mod field_watch;
mod for_calls;
mod original;
mod plan;
mod poke;
mod scenario;
mod script;
mod session;
mod start;
pub mod stub;
mod value;

pub use accept::Accepted;
pub use field::FieldFormat;
pub use field_watch::{FieldWatch, Seen};
pub use original::Original;
pub use scenario::{Scenario, Settings};
pub use session::{Advance, Checkpoint, Session};
pub use value::{Event, Type, Value};
