//! Saved states that every later release can open.
//!
//! Three things have versions of their own: the file around a state ([`StateFile`]), the names
//! and meanings of a console's fields ([`Layout`]), and that console's timing.

mod file;
pub mod format_1;
mod layout;

pub use ciborium::Value;
pub use file::{MAX_STATE_BYTES, StateFile};
pub use layout::{Layout, Migration, field_mut, take_field};

use sameframe_machine::StateError;

fn damaged(reason: impl ToString) -> StateError {
    StateError::Damaged(reason.to_string())
}

fn cut_short() -> StateError {
    damaged("it is cut short or has been changed; save it again")
}
