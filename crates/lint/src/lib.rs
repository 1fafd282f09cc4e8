//! Bugs in the original.
