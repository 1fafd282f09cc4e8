//! Playing a game for the user, to find the inputs on which a port is wrong.
//!
//! The `search` goes in rounds. Each picks places from the `archive`, and a `scout` plays on from each
//! with the `controls` that matter, on the original alone. What reached new code or new `values` is kept.
//! Now and then those scripts are shown to the port by a `referee`, in `tours` that share their
//! beginnings, and each new mistake is `shrunk`. At the end the `cover` is chosen. All that is kept
//! stays within the `limits`.
//!
//! A round's trips depend only on the state before it, and are merged in order. So the result does not
//! depend on the number of cores, or on whether the search was stopped and resumed.

mod archive;
mod controls;
mod cover;
pub mod coverage;
mod findings;
mod folder;
mod limits;
mod parallel;
mod probing;
mod recordings;
mod referee;
mod report;
mod request;
mod restartable;
mod scout;
mod script;
mod search;
mod shrink;
#[cfg(test)]
mod tests;
mod tours;
mod values;

pub use report::{Exploration, Finding};
pub use request::{Progress, Request, StartPort, Subject};
pub use search::explore;
