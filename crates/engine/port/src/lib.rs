//! What a port implements, and both ends of the pipe protocol.

mod pipe;
mod port;
mod process;
mod protocol;
mod serve;

pub use pipe::PipePort;
pub use port::{Hello, Input, Port, PortCall, PortReply};
pub use serve::serve;
