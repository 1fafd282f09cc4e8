//! An original and a port in lockstep, and the reports of how they compare.
//!
//! The port runs freely: it is given the input and nothing else.

mod comparison;
mod html;
mod judge;
mod lockstep;
mod pipe;
mod plot;
mod port;
mod process;
mod protocol;
mod serve;
mod side;
mod text;
mod trace;

pub use comparison::{Comparison, Difference, Status};
pub use html::report_page;
pub use lockstep::{Lockstep, Reference};
pub use pipe::PipePort;
pub use port::{Hello, Input, Port, PortCall, PortReply};
pub use serve::serve;
pub use side::{Answer, Frame, PortSide, Side};
pub use trace::{TraceRecorder, TraceSide, untyped_fields};
