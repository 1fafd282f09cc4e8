//! Finds the code in a game's bytes: instructions, routines, calls and references to data.
//!
//! A [`Program`] is the bytes at their addresses. [`CodeMap::recover`] follows control flow from its
//! entry points and through jump tables, then tries the pointers that code and data hold, then the
//! gaps. It sees instructions only through [`Isa`](sameframe_machine::isa::Isa).
//!
//! Left out: code that a game unpacks or loads while it runs, unless the program is taken from a
//! running machine.

mod graph;
mod idioms;
mod index;
mod map;
mod plausible;
mod program;
mod recovery;
mod references;
mod routines;
mod tables;
mod values;

pub use map::{CodeMap, Coverage, Hints, Origin, Reference, ReferenceKind, Routine, Step};
pub use program::Program;
