//! Who wrote a value, from what, and why not.
//!
//! It replays an oracle's [`Past`](sameframe_oracle::Past) and sees code only through
//! [`Isa`](sameframe_machine::isa::Isa), so it works alike on every console. It follows data
//! backwards, and then the branches that led to the write or passed over another.

mod copies;
mod decisions;
mod disc;
mod explanation;
mod flow;
mod guards;
mod hang;
mod inquiry;
mod question;
mod skipped;
mod tape;
mod text;
mod trace;
mod why_not;

pub use explanation::{Caller, Decision, Explanation, Hex, Origin, Site, TracedValue, WhyNot};
pub use hang::explain_hang;
pub use inquiry::{Inquiry, Names};
pub use tape::{interrupts_in_progress, is_called};
pub use text::{stack_line, trace_lines, when};
