//! Places in a scenario, for messages.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use sameframe_oracle::Error;

/// Where a scenario says something. It displays as `file, line N`.
#[derive(Clone, Debug)]
pub struct Place {
    file: Arc<Path>,
    /// 0 for the file as a whole.
    line: usize,
}

impl Place {
    /// `line` counts from 1.
    pub(crate) fn new(file: Arc<Path>, line: usize) -> Self {
        Self { file, line }
    }

    /// A file as a whole, or some other source such as the command line.
    pub fn whole(file: impl AsRef<Path>) -> Self {
        Self { file: file.as_ref().into(), line: 0 }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::bad_input(format!("{self}: {cause}"))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => self.file.display().fmt(f),
            line => write!(f, "{}, line {line}", self.file.display()),
        }
    }
}

/// A value that can be checked only later, when the game is at hand.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
}
