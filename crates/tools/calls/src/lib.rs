//! Calling, capturing and checking one function at a time.
//!
//! A [`Signature`] says where a function's inputs and outputs lie. Both are handled as flat lists
//! of numbers, and take their shape as JSON only at the edges: in files, and on the way to a port.

mod capture;
mod case_file;
mod check;
mod examiner;
mod generate;
mod invoke;
mod mismatch;
mod replay;
mod report;
mod shrink;
mod signature;
mod slots;
#[cfg(test)]
mod tests;

pub use capture::Capture;
pub use case_file::{Recorded, read_cases};
pub use check::{Checker, Generation};
pub use invoke::call;
pub use replay::replay;
pub use report::{Failure, FunctionReport, Report};
pub use signature::Signature;
