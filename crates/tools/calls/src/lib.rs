//! Capturing and checking one function at a time.
//!
//! `sameframe-harness` makes the calls. This crate records them, puts them to a port or to another
//! build, and judges the answers.

mod builds;
mod capture;
mod case_file;
mod check;
mod examiner;
mod generate;
mod mismatch;
mod replay;
mod report;
mod sequence;
mod shrink;
#[cfg(test)]
mod tests;
mod undeclared;

pub use builds::check_builds;
pub use capture::Capture;
pub use case_file::{Recorded, read_cases};
pub use check::{CheckOptions, check};
pub use report::{Failure, FunctionReport, Report, Unchecked};
