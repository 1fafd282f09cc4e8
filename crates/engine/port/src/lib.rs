//! What a port implements, and both ends of the pipe protocol.

mod bulk;
mod channel;
mod connection;
mod data;
mod fields;
mod history;
mod lender;
mod location;
mod path;
mod pattern;
mod pipe;
mod port;
mod process;
mod protocol;
mod saveable;
mod serve;
#[cfg(target_os = "linux")]
mod writes;

pub use data::Data;
pub use lender::{Lend, Lender};
pub use location::Location;
pub use pipe::PipePort;
pub use port::{Ability, Hello, Input, Port, PortCall, PortReply, PortWrite, StubWrite};
pub use saveable::Saveable;
pub use serve::serve;
