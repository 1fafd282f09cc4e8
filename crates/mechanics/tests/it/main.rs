//! The native ports' tests.

#[cfg(feature = "level-files")]
mod playroom;
