//! What a port implements, and both ends of the pipe protocol.

mod data;
mod pipe;
mod port;
mod process;
mod protocol;
mod serve;

pub use data::Data;
pub use pipe::PipePort;
pub use port::{Hello, Input, Port, PortCall, PortReply, PortWrite};
pub use serve::serve;
