//! Writing a trace: `tick`, then one column for each field, in decimal.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use crate::file::cannot_write;
use crate::{AtomicFile, Result};

/// A trace that is written row by row, and appears under its name on [`finish`](Self::finish).
#[derive(Debug)]
pub struct TraceWriter(AtomicFile);

impl TraceWriter {
    /// Starts a trace of these fields.
    pub fn create(path: &Path, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut file = AtomicFile::create(path)?;
        let names: String =
            fields.into_iter().map(|name| format!(",{}", as_text(name.as_ref()))).collect();
        writeln!(file, "tick{names}").map_err(|e| cannot_write(path, &e))?;
        Ok(Self(file))
    }

    /// Adds a row. Each value must display as a number, or as nothing.
    pub fn row(&mut self, tick: u64, values: impl IntoIterator<Item = impl Display>) -> Result<()> {
        write!(self.0, "{tick}")
            .and_then(|()| values.into_iter().try_for_each(|value| write!(self.0, ",{value}")))
            .and_then(|()| writeln!(self.0))
            .map_err(|e| cannot_write(self.0.path(), &e))
    }

    /// Completes the file.
    pub fn finish(self) -> Result<()> {
        self.0.commit()
    }
}

/// A name as a cell that a spreadsheet shows, and never runs as a formula.
fn as_text(name: &str) -> String {
    let guard = if name.starts_with(|c: char| "=+-@'$.".contains(c) || c.is_ascii_digit()) {
        "'"
    } else {
        ""
    };
    let name = format!("{guard}{}", name.replace(char::is_control, " "));
    if name.contains([',', ';', '"', '|']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name
    }
}
