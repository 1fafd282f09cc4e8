//! An original and a port in lockstep, and the reports of how they compare.
//!
//! The port runs freely: it is given the input and nothing else.

mod comparison;
mod findings;
mod html;
mod lockstep;
mod plot;
mod side;
#[cfg(test)]
mod tests;
mod text;
mod trace;

pub use comparison::{Comparison, Difference, Status};
pub use html::report_page;
pub use lockstep::Lockstep;
pub use side::{Answer, GameSide, PortSide, Row, Side};
pub use trace::{TraceRecorder, TraceSide, scenario_of_trace};
