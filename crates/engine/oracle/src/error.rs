//! The one error of the oracle and of everything built on it.

use std::fmt;

use sameframe_machine::{Fault, StateError, Unmapped};

/// The result of anything in sameframe that can fail.
///
/// Public, through `sameframe`.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The sorts of [`Error`].
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, name, address or argument is wrong.
    BadInput,
    /// The original cannot go on, or a call used up its budget.
    GuestFault,
    /// The port died, hung or broke the protocol.
    Port,
    /// Nothing could be checked: the game is not on this machine, say.
    NothingChecked,
    /// One of the scenario's `[[skip]]` conditions holds. The message is its reason.
    Skipped,
    /// A hook's own error; see [`Error::other`].
    Other,
}

/// What went wrong, where, and what to try.
///
/// Public, through `sameframe`.
pub struct Error(Box<Detail>);

struct Detail {
    kind: ErrorKind,
    message: String,
    fault: Option<Fault>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of this kind, with this text.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Detail { kind, message: message.into(), fault: None, source: None }))
    }

    /// An error of the kind [`ErrorKind::BadInput`].
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    /// Carries an error of your own out of a hook or port. [`Error::into_source`] gives it back.
    pub fn other(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let source = source.into();
        let mut error = Self::new(ErrorKind::Other, source.to_string());
        error.0.source = Some(source);
        error
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether it means only that nothing was checked, and not that anything failed.
    #[doc(hidden)]
    pub fn is_skip(&self) -> bool {
        matches!(self.kind(), ErrorKind::NothingChecked | ErrorKind::Skipped)
    }

    /// Puts `place: ` before the message.
    pub fn context(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Puts more lines after the message.
    pub fn note(mut self, lines: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{lines}", self.0.message);
        self
    }

    /// The address that the original went to, if that is what stopped it.
    pub fn bad_address(&self) -> Option<u32> {
        self.0.fault.as_ref()?.address
    }

    /// The error that was given to [`Error::other`], or else this one.
    pub fn into_source(mut self) -> Result<Box<dyn std::error::Error + Send + Sync>, Self> {
        self.0.source.take().ok_or(self)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// A test that returns an error, or unwraps one, shows this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let mut error = Self::new(ErrorKind::GuestFault, fault.to_string());
        error.0.fault = Some(fault);
        error
    }
}

impl From<Unmapped> for Error {
    fn from(error: Unmapped) -> Self {
        Self::bad_input(error.to_string())
    }
}

impl From<StateError> for Error {
    fn from(error: StateError) -> Self {
        Self::bad_input(error.to_string())
    }
}

impl From<sameframe_formats::Error> for Error {
    fn from(error: sameframe_formats::Error) -> Self {
        Self::bad_input(error.to_string())
    }
}
