//! Writing a trace: `tick`, then one column for each field.

use std::fmt::{Display, Write};
use std::path::Path;

use crate::file::cannot_write;
use crate::{AtomicFile, Result};

/// A trace that is written row by row, and appears under its name on [`finish`](Self::finish).
#[derive(Debug)]
pub struct TraceWriter {
    csv: csv::Writer<AtomicFile>,
    /// Reused, so that a cell costs no allocation.
    cell: String,
}

impl TraceWriter {
    /// Starts a trace of these fields.
    pub fn create(path: &Path, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(AtomicFile::create(path)?);
        let names = fields.into_iter().map(|name| as_text(name.as_ref()));
        csv.write_record(std::iter::once("tick".to_owned()).chain(names))
            .map_err(|e| cannot_write(path, &e))?;
        Ok(Self { csv, cell: String::new() })
    }

    /// Adds a row, with one value for each field.
    pub fn row(
        &mut self,
        tick: impl Display,
        values: impl IntoIterator<Item = impl Display>,
    ) -> Result<()> {
        self.write_cell(tick)
            .and_then(|()| values.into_iter().try_for_each(|value| self.write_cell(value)))
            .and_then(|()| self.csv.write_record(None::<&[u8]>))
            .map_err(|e| cannot_write(self.csv.get_ref().path(), &e))
    }

    fn write_cell(&mut self, value: impl Display) -> csv::Result<()> {
        self.cell.clear();
        _ = write!(self.cell, "{value}");
        self.csv.write_field(&self.cell)
    }

    /// Completes the file.
    pub fn finish(self) -> Result<()> {
        let path = self.csv.get_ref().path().to_owned();
        self.csv.into_inner().map_err(|e| cannot_write(&path, e.error()))?.commit()
    }
}

/// A name as a cell that a spreadsheet shows, and never runs as a formula.
fn as_text(name: &str) -> String {
    let is_evaluated = name.starts_with(|c: char| "=+-@'$.".contains(c) || c.is_ascii_digit());
    let guard = if is_evaluated { "'" } else { "" };
    format!("{guard}{}", name.replace(char::is_control, " "))
}
