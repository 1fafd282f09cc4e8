//! What the recompilers share. None of it knows a guest processor.
//!
//! A block is known by a key of the recompiler's choice, such as its guest address. [`Sources`]
//! says when it is worth compiling and when it must go, and a [`Linker`] holds its code.

mod linker;
mod memory;
mod sources;

pub use linker::Linker;
pub use memory::CodeCache;
pub use sources::Sources;
