//! An original and a port in lockstep, and the reports of how they compare.
//!
//! On each tick `lockstep` gets a row from each `side`, `scan` finds the parts that differ, `findings`
//! judges and counts them, and `causes` sorts them into independent differences, which `diagnosis`
//! explains. At the end the `account` of what was compared decides the verdict.

mod account;
mod causes;
mod comparison;
mod diagnosis;
mod findings;
mod history;
mod intake;
mod lockstep;
mod picture;
mod report;
mod scan;
mod self_test;
mod side;
mod steering;
#[cfg(test)]
mod tests;
mod timing;
mod trace;

pub use comparison::{Comparison, Difference, Status, Verdict};
pub use intake::to_data;
pub use lockstep::{Lockstep, Mark, Options};
pub use report::{Section, report_page};
pub use side::{Answer, GameSide, PortSide, Row, Side};
pub use timing::{Source as TimingSource, Timing};
pub use trace::{TraceRecorder, TraceSide, scenario_of_trace};
