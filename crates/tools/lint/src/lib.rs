//! Finds the places where an original game relies on an accident, which a faithful port must copy.
//!
//! [`lint_game`] needs only the game's bytes. It reads their `flow` for `clobbers` and other
//! `mistakes`, and seeks a `proof` of each clobber by calling its routine. [`lint_scenario`] also
//! makes a `replay` of a run, to see those happen and to catch reads through null pointers, of
//! unwritten memory and outside tables. `docs/lint.md` is the manual.

mod accepted;
mod bounds;
mod bytes;
mod clobbers;
mod finding;
mod flow;
mod mistakes;
mod passes;
mod proof;
mod replay;
mod report;
mod run;
mod score;

pub use finding::{
    BadAccess, Breach, Clobber, Condition, Confidence, Decision, Detail, Finding, Kind, Mistake,
    Occurrence, PointerSource, Sighting, StrayRead, Touched,
};
pub use passes::{has_run, lint, lint_game, lint_program, lint_scenario};
pub use proof::{Difference, Input, Outcome, Proof};
pub use report::{Report, Run};
