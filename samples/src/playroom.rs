//! The PlayStation sample.
