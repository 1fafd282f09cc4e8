//! The values read from a trace, at nine bytes each.

use std::path::{Path, PathBuf};

use super::Cell;
use crate::error::quoted;
use crate::{Error, Result, limits};

#[derive(Debug, Clone, Copy)]
enum Tag {
    Empty,
    Unsigned,
    Negative,
    Bits,
    Float,
}

/// Rows of the columns that were asked for. Rows and columns count from 0.
#[derive(Debug, Clone)]
pub struct Table {
    path: PathBuf,
    names: Vec<String>,
    lines: Vec<u32>,
    tags: Vec<Tag>,
    bits: Vec<u64>,
}

impl Table {
    pub(super) fn new(path: &Path, names: Vec<String>) -> Self {
        Self { path: path.to_owned(), names, lines: Vec::new(), tags: Vec::new(), bits: Vec::new() }
    }

    pub(super) fn push_row(
        &mut self,
        line: usize,
        cells: impl Iterator<Item = Result<Cell>>,
    ) -> Result<()> {
        if self.bits.len().max(self.lines.len()) >= limits::TRACE_CELLS {
            return Err(Error::new(format!(
                "the trace has more than {} values",
                limits::TRACE_CELLS
            ))
            .at_line(line));
        }
        let row = self.lines.len();
        self.lines.push(line as u32);
        for (column, cell) in cells.enumerate() {
            let (tag, bits) = match cell.map_err(|e| self.locate(e, row, column))? {
                Cell::Empty => (Tag::Empty, 0),
                Cell::Integer(value) => {
                    (if value < 0 { Tag::Negative } else { Tag::Unsigned }, value as u64)
                }
                Cell::Bits(bits) => (Tag::Bits, bits),
                Cell::Float(value) => (Tag::Float, value.to_bits()),
            };
            self.tags.push(tag);
            self.bits.push(bits);
        }
        Ok(())
    }

    /// The columns' names, as the trace spells them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// One value. Panics if there is no such row or column.
    pub fn cell(&self, row: usize, column: usize) -> Cell {
        assert!(column < self.names.len(), "column {column} was not read");
        let index = row * self.names.len() + column;
        let bits = self.bits[index];
        match self.tags[index] {
            Tag::Empty => Cell::Empty,
            Tag::Unsigned => Cell::Integer(bits.into()),
            Tag::Negative => Cell::Integer((bits as i64).into()),
            Tag::Bits => Cell::Bits(bits),
            Tag::Float => Cell::Float(f64::from_bits(bits)),
        }
    }

    /// The line of the file that a row came from.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    /// Gives an error, such as a value being out of its field's range, the file, line and column of a cell.
    pub fn locate(&self, error: Error, row: usize, column: usize) -> Error {
        error
            .at(format!("line {}, column {}", self.line(row), quoted(&self.names[column])))
            .in_file(&self.path)
    }

    /// A column of ticks, which must be whole numbers that rise.
    pub fn ticks(&self, column: usize) -> Result<Vec<u64>> {
        let mut ticks: Vec<u64> = Vec::with_capacity(self.rows());
        for row in 0..self.rows() {
            let cell = self.cell(row, column);
            let error =
                match (cell.as_integer().and_then(|tick| u64::try_from(tick).ok()), ticks.last()) {
                    (None, _) => Error::new(format!("`{cell}` is not a tick")),
                    (Some(tick), Some(&last)) if tick <= last => {
                        Error::new(format!("tick {tick} comes after tick {last}"))
                            .with_hint("ticks must rise from row to row")
                    }
                    (Some(tick), _) => {
                        ticks.push(tick);
                        continue;
                    }
                };
            return Err(self.locate(error, row, column));
        }
        Ok(ticks)
    }
}
