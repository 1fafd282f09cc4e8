//! Scenario files, and runs of an original by them.
//!
//! A file is read once into a [`spec::Spec`]. A [`Scenario`] is one run of that, and needs no game.
//! A [`Session`] binds it to the game and its symbols, plays its start, and then goes a tick at a time.

mod cache;
mod carried;
mod changed_code;
mod console;
mod dead_stack;
mod device_event;
mod document;
mod explain;
pub mod expression;
mod field;
mod field_watch;
mod input;
mod original;
mod pixel;
mod plan;
mod poke;
pub mod random;
mod runner;
mod sampler;
mod scenario;
pub mod schema;
mod script;
mod session;
mod settings;
pub mod spec;
mod start;
pub mod stub;
mod sweep;
#[cfg(test)]
mod tests;
mod tick_ends;
mod types;
mod unpacking;
mod warnings;
mod writes;

pub use changed_code::ChangedCode;
pub use document::{Located, Place};
pub use field_watch::{FieldWatch, Seen};
pub use input::InputSource;
pub use original::Original;
pub use pixel::{CommandHistory, PixelSource, Routine};
pub use plan::Spot;
pub use runner::{Core, Runner};
pub use sampler::Sampler;
pub use scenario::Scenario;
pub use session::{Advance, Cell, Checkpoint, Session};
pub use settings::Settings;
pub use types::Types;
pub use unpacking::{carry_between, unpacked_program};
pub use writes::GameWrite;
