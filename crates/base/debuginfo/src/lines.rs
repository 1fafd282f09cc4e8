//! Which source line each stretch of code came from.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use sameframe_formats::{Error, Result};

const MAX_ROWS: usize = 8_000_000;
/// How many rows back to look for others that cover an address, as overlays' rows do.
const LOOK_BACK: usize = 256;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// As the debug information spells it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SourceFile {
    name: String,
    overlay: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId(u32);

struct Row {
    start: u32,
    length: u32,
    file: FileId,
    line: u32,
}

#[derive(Default)]
pub(crate) struct LineTable {
    /// The first part that could not be read.
    pub damage: Option<Error>,
    files: Vec<SourceFile>,
    ids: HashMap<SourceFile, FileId>,
    rows: Vec<Row>,
}

impl LineTable {
    pub fn file(&mut self, name: &str, overlay: Option<String>) -> FileId {
        let file = SourceFile { name: crate::printable(name), overlay };
        *self.ids.entry(file).or_insert_with_key(|file| {
            self.files.push(file.clone());
            FileId(self.files.len() as u32 - 1)
        })
    }

    /// Line 0 stands for code that is of no line.
    pub fn add(&mut self, code: Range<u32>, file: FileId, line: u32) -> Result<()> {
        if self.rows.len() == MAX_ROWS {
            return Err(Error::new(format!("the file has more than {MAX_ROWS} source lines")));
        }
        if !code.is_empty() && line != 0 {
            self.rows.push(Row { start: code.start, length: code.end - code.start, file, line });
        }
        Ok(())
    }

    /// Makes it ready to be looked up in.
    pub fn indexed(mut self, address_mask: u32) -> Self {
        self.rows.iter_mut().for_each(|row| row.start &= address_mask);
        self.rows.sort_by_key(|row| row.start);
        self
    }

    /// `None` also if several lines claim this masked address.
    pub fn at(&self, address: u32, overlay: Option<&str>) -> Option<SourceLine> {
        let file = |row: &Row| &self.files[row.file.0 as usize];
        let before = &self.rows[..self.rows.partition_point(|row| row.start <= address)];
        let mut covering = before.iter().rev().take(LOOK_BACK).filter(|row| {
            let own = file(row).overlay.as_deref();
            address - row.start < row.length && (own.is_none() || own == overlay)
        });
        let found = covering.next()?;
        covering
            .all(|other| (other.file, other.line) == (found.file, found.line))
            .then(|| SourceLine { file: file(found).name.clone(), line: found.line })
    }
}
