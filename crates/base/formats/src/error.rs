//! The one error of this crate: which file, where in it, what is wrong and what to try.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A file that could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Details {
    file: Option<PathBuf>,
    place: Option<String>,
    cause: String,
    hint: Option<String>,
    not_found: bool,
    unknown_format: bool,
}

impl Error {
    /// An error that so far has only its cause.
    pub fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Details { cause: cause.into(), ..Details::default() }))
    }

    /// The operating system's refusal to read or write `path`.
    pub fn io(path: &Path, error: &io::Error) -> Self {
        let not_found = error.kind() == io::ErrorKind::NotFound;
        let mut result = match error.kind() {
            io::ErrorKind::NotFound => Self::new("no such file"),
            io::ErrorKind::IsADirectory => Self::new("this is a folder, not a file"),
            _ => Self::new(error.to_string()),
        };
        result.0.not_found = not_found;
        result.in_file(path)
    }

    /// A file that no reader claims, as opposed to one of a known format that is damaged.
    pub(crate) fn unknown_format(cause: &str) -> Self {
        Self(Box::new(Details { cause: cause.into(), unknown_format: true, ..Details::default() }))
    }

    /// Whether the file is of none of the formats that were tried.
    pub fn is_unknown_format(&self) -> bool {
        self.0.unknown_format
    }

    /// Names the file, unless one is named already: the innermost is the most exact.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the place in the file, such as `sector 16`.
    #[must_use]
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place = Some(place.into());
        self
    }

    /// Names the line, counted from 1.
    #[must_use]
    pub fn at_line(self, line: usize) -> Self {
        self.at(format!("line {line}"))
    }

    /// Says what to try.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Whether the file that was asked for does not exist. A cue sheet's missing track is not such a case.
    pub fn is_not_found(&self) -> bool {
        self.0.not_found
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.file, &self.0.place) {
            (Some(file), Some(place)) => write!(f, "{}, {place}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(place)) => write!(f, "{place}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.cause)?;
        self.0.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {}

/// A piece of the user's text for a message: quoted, short and safe to print on a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    let shown: String =
        text.chars().take(MAX_CHARS).map(|c| if c.is_control() { '?' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(MAX_CHARS).is_some() { "…" } else { "" })
}
