//! Who wrote a value, from what, and why not.
//!
//! It replays an oracle's [`Past`](sameframe_oracle::Past) and sees code only through
//! [`Isa`](sameframe_machine::isa::Isa), so it works alike on every console. It follows data;
//! control is followed only by [`Inquiry::why_not`].

mod explanation;
mod inquiry;
mod tape;
mod text;
mod trace;
mod why_not;

pub use explanation::{Caller, Explanation, Hex, Origin, Site, TracedValue, WhyNot};
pub use inquiry::{Inquiry, Names};
pub use tape::interrupts_in_progress;
pub use text::{stack_line, trace_lines};
