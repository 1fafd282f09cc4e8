//! Hooks, watches, calls, history and replay on any [`Machine`](sameframe_machine::Machine).
//!
//! The [`Oracle`] owns a machine. Callbacks run only after the machine has stopped, so they can
//! borrow it, call a guest function or take a snapshot. What they change goes into a journal, and
//! [`Past`] replays that journal without running them again.

mod call;
mod cue;
mod error;
mod heap;
mod history;
mod hooks;
mod lent;
mod memory;
mod observer;
mod oracle;
mod overflow;
mod pace;
mod past;
mod run;
mod state_file;
mod timeline;
mod tooling;
mod waiting;

pub use call::Call;
pub use cue::{Countdown, CuePlayer, checkpoint_hash, main_ram};
pub use error::{Error, ErrorKind, Result};
pub use history::History;
pub use hooks::{HookId, Hooks};
pub use memory::Scalar;
pub use observer::{Breakpoints, Observer};
pub use oracle::{Oracle, Snapshot, StackFrame};
pub use past::{Past, Write, Writer};
pub use run::{Limit, Outcome};
pub use timeline::{Change, Entry};
pub use tooling::Tooling;
