//! An original and a port in lockstep, and the reports of how they compare.
//!
//! The port runs freely: it is given the input and nothing else.

mod comparison;
mod html;
mod judge;
mod lockstep;
mod plot;
mod side;
mod text;
mod trace;

pub use comparison::{Comparison, Difference, Status};
pub use html::report_page;
pub use lockstep::{Lockstep, Reference};
pub use side::{Answer, Frame, PortSide, Side};
pub use trace::{TraceRecorder, TraceSide, untyped_fields};
