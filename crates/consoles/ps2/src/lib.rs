//! The PlayStation 2's Emotion Engine as a [`Machine`](sameframe_machine::Machine): its memory,
//! and a stand-in for its kernel. There is no GS and no IOP.
//!
//! It is made for calling one function of a game at a time, so it is strict where a harness
//! usually is not: a read through NULL, or of memory that nothing loaded or wrote, is a fault.

mod bus;
mod devices;
mod fast_path;
mod fault;
mod kernel;
mod load;
mod machine;
mod memory;
mod setup;
mod state;

pub use load::{overlay_image, static_constructors};
pub use machine::Ps2;
pub use setup::SETUP;
