//! A machine's state, held in memory.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// An immutable state. Clones share it.
#[derive(Clone)]
pub struct Snapshot(Arc<dyn Any + Send + Sync>);

impl Snapshot {
    pub fn new<T: Any + Send + Sync>(state: T) -> Self {
        Self(Arc::new(state))
    }

    /// The state that was given to [`Snapshot::new`], if it has this type.
    pub fn state<T: Any>(&self) -> Result<&T, StateError> {
        self.0.downcast_ref().ok_or(StateError::WrongMachine)
    }

    /// Whether the two are clones of one snapshot.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Snapshot")
    }
}

/// A state that a machine cannot take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("the state is of another console or game")]
    WrongMachine,
    #[error("the state is damaged: {0}")]
    Damaged(String),
    #[error("not a sameframe state; `run --save-state` makes one")]
    NotAState,
    #[error("the state was saved by a newer release ({0}); upgrade sameframe")]
    Newer(String),
}

impl StateError {
    pub fn newer_version(of: &str, found: u32, known: u32) -> Self {
        Self::Newer(format!("its {of} has version {found}, and this release knows up to {known}"))
    }
}
