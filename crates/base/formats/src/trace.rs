//! Recorded traces: CSV as people and spreadsheets save it, or one JSON object a line.
//!
//! A trace is opened first and read second, so that only the columns that are compared have to be numbers.

mod cell;
mod columns;
mod header;
mod json_lines;
mod table;
mod writer;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use cell::{Cell, Radix};
use columns::ColumnIndex;
use header::{Delimiter, Header, Rows};
pub use table::Table;
pub use writer::TraceWriter;

use crate::error::quoted;
use crate::{Error, Result, limits, read_bytes, text};
use sameframe_types::nearest_name;

/// A trace whose columns are known and whose values have not been read yet.
#[derive(Debug, Clone)]
pub struct Trace {
    path: PathBuf,
    text: String,
    columns: Vec<String>,
    index: ColumnIndex,
    /// `None` for JSON lines.
    header: Option<Header>,
}

impl Trace {
    /// Opens a trace and finds its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path, read_bytes(path.as_ref(), limits::TRACE_BYTES)?)
    }

    /// Opens a trace that is already in memory. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let open = || {
            let text = text::decode(bytes.into(), limits::TRACE_BYTES)?;
            if let Some((line, _)) =
                text::numbered_lines(&text).find(|(_, line)| line.len() > limits::TRACE_LINE_BYTES)
            {
                return Err(Error::new(format!(
                    "longer than the limit of {} bytes",
                    limits::TRACE_LINE_BYTES
                ))
                .at_line(line));
            }
            let (columns, header) = if json_lines::detect(&text)? {
                (json_lines::columns(&text)?, None)
            } else {
                header::find(&text).map(|(columns, header)| (columns, Some(header)))?
            };
            if columns.len() > limits::TRACE_COLUMNS {
                return Err(Error::new(format!(
                    "the trace has more than {} columns",
                    limits::TRACE_COLUMNS
                )));
            }
            let index = ColumnIndex::new(&columns);
            Ok(Self { path: name.as_ref().to_owned(), text, columns, index, header })
        };
        open().map_err(|e| e.in_file(&name))
    }

    /// The path or name that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of its columns, in order. Columns with no name are left out.
    pub fn columns(&self) -> Vec<&str> {
        self.columns.iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }

    /// Those that hold lists or objects, as only JSON lines can.
    pub fn nested_columns(&self) -> HashSet<String> {
        if self.header.is_none() { json_lines::nested_columns(&self.text) } else { HashSet::new() }
    }

    /// The columns that none of `names` stands for.
    pub fn columns_besides<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<&str> {
        let named: HashSet<_> =
            names.into_iter().flat_map(|name| self.index.matching(name)).collect();
        let others = self.columns.iter().enumerate().filter(|(index, _)| !named.contains(index));
        others.map(|(_, name)| name.as_str()).filter(|name| !name.is_empty()).collect()
    }

    /// Whether it has a column of this name, in whatever letter case.
    pub fn has_column(&self, name: &str) -> bool {
        !self.index.matching(name).is_empty()
    }

    fn position(&self, name: &str) -> Result<usize> {
        match *self.index.matching(name) {
            [index] => Ok(index),
            [] => {
                let hint = match nearest_name(name, self.columns()) {
                    Some(nearest) => format!("did you mean {}?", quoted(nearest)),
                    None => format!("it has {}", quoted(&self.columns().join(", "))),
                };
                Err(Error::new(format!("the trace has no column {}", quoted(name))).with_hint(hint))
            }
            _ => Err(Error::new(format!("the trace has several columns called {}", quoted(name)))
                .with_hint("rename all but one")),
        }
    }

    /// Reads the named columns of every row, in the order asked for. Blank rows are skipped.
    pub fn read(&self, names: &[impl AsRef<str>], radix: Radix) -> Result<Table> {
        let read = || {
            let wanted = names
                .iter()
                .map(|name| self.position(name.as_ref()))
                .collect::<Result<Vec<_>>>()?;
            let mut table = Table::new(
                &self.path,
                wanted.iter().map(|&index| self.columns[index].clone()).collect(),
            );
            let Some(header) = &self.header else {
                return json_lines::read(&self.text, radix, &mut table).map(|()| table);
            };
            let decimal_comma = header.delimiter == Delimiter::Byte(b';');
            self.for_each_row(header, &wanted, |line, row| {
                table.push_row(
                    line,
                    wanted
                        .iter()
                        .map(|&index| cell::parse(row[index].trim(), radix, decimal_comma)),
                )
            })?;
            Ok(table)
        };
        read().map_err(|e: Error| e.in_file(&self.path))
    }

    /// One column as text, for the same rows as [`read`](Self::read) gives. A row may end before it.
    pub fn read_text(&self, name: &str) -> Result<Vec<String>> {
        let read = || {
            let (index, mut cells) = (self.position(name)?, Vec::new());
            let Some(header) = &self.header else {
                return json_lines::read_text(&self.text, &self.columns[index]);
            };
            self.for_each_row(header, &[], |_, row| {
                cells.push(row.get(index).unwrap_or_default().trim().to_owned());
                Ok(())
            })?;
            Ok(cells)
        };
        read().map_err(|e: Error| e.in_file(&self.path))
    }

    /// Shows `visit` each row and its line, having checked that it has the `wanted` columns.
    fn for_each_row(
        &self,
        header: &Header,
        wanted: &[usize],
        mut visit: impl FnMut(usize, &csv::StringRecord) -> Result<()>,
    ) -> Result<()> {
        let body = &self.text[header.end..];
        let mut rows = Rows::new(body, header.delimiter);
        let mut record = csv::StringRecord::new();
        let needed = wanted.iter().max().map_or(0, |last| last + 1);
        let (mut line, mut counted) = (header.line + 1, 0);
        while rows.read(&mut record)? {
            // The reader's own count of lines stops short of the blank ones before a record.
            let start = record.position().map_or(counted, |position| position.byte() as usize);
            let start =
                start + body.as_bytes()[start..].iter().take_while(|&&b| b == b'\n').count();
            line += body.as_bytes()[counted..start].iter().filter(|&&b| b == b'\n').count();
            counted = start;

            let cells = || record.iter().map(str::trim);
            // A spreadsheet's `#N/A` starts a row of data, which must be refused and not passed over.
            let is_data = || {
                record.len() == self.columns.len()
                    && cells().skip(1).any(|cell| cell.parse::<f64>().is_ok())
            };
            let is_comment = record.get(0).is_some_and(|cell| cell.starts_with('#')) && !is_data();
            // Joined files repeat the header.
            if cells().all(str::is_empty) || is_comment || cells().eq(&self.columns) {
                continue;
            }
            self.check_width(&record, header.delimiter, needed).map_err(|e| e.at_line(line))?;
            visit(line, &record)?;
        }
        Ok(())
    }

    fn check_width(
        &self,
        row: &csv::StringRecord,
        delimiter: Delimiter,
        needed: usize,
    ) -> Result<()> {
        let width = self.columns.len();
        let hint = if delimiter == Delimiter::Padding
            && !delimiter.allows_width(row.len(), &self.columns)
        {
            "with spaces between columns, no cell can be empty or hold a space; use commas"
        } else if row.len() < needed {
            "the file may be cut short"
        } else if row.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            "a number may have a comma in it"
        } else {
            return Ok(());
        };
        let cause = format!("the row has {} cells, but the header has {width}", row.len());
        Err(Error::new(cause).with_hint(hint))
    }
}
