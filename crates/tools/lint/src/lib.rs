//! Finds the places where an original game relies on an accident, which a faithful port must copy.
//!
//! [`lint_game`] needs only the game's bytes, and finds registers that do not survive a call.
//! [`lint_scenario`] also replays a run, to see those happen and to catch reads through null
//! pointers, reads of unwritten memory and bad accesses. `docs/lint.md` is the manual.

mod accepted;
mod bytes;
mod clobbers;
mod finding;
mod passes;
mod replay;
mod report;

pub use finding::{
    BadAccess, Breach, Clobber, Condition, Confidence, Decision, Detail, Finding, Kind, Occurrence,
    PointerSource, Sighting, StrayRead,
};
pub use passes::{lint_game, lint_program, lint_scenario};
pub use report::{Report, Run};
