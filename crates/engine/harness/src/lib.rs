//! Calling the original's functions by their names and signatures, and tracing what a call touches.
//!
//! A [`Signature`] says where a function's inputs and outputs lie. Inputs are handled as a flat
//! [`Case`], and take their shape as JSON only at the edges: in files, and on the way to a port. For a
//! function with no signature, the [`Tracer`] finds a call's [`Footprint`] by following it.

mod doubts;
mod footprint;
mod functions;
mod invoke;
mod library;
mod placement;
mod signature;
mod slots;
mod tracer;

pub use footprint::{DeviceWrite, Footprint, RegisterValue, Run};
pub use functions::{Functions, NamedCall};
pub use invoke::{Invoker, MAX_EVENTS};
pub use library::{Borrowed, Library};
pub use placement::Frame;
pub use signature::{Case, Effects, Item, Length, Signature};
pub use tracer::Tracer;
