//! The C header as a crate, since a published crate cannot include a file from outside its folder.

/// The text of `sameframe.h`.
pub const HEADER: &str = include_str!("sameframe.h");
