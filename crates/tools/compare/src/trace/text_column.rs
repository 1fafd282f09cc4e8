//! Reading a field that a trace keeps in one column: as encoded bytes, JSON or a picture's hash.

use std::ops::Range;

use sameframe_port::Data;
use sameframe_scenario::schema::{Field, Sample, Screen, Shape};
use serde_json::json;

use super::blocks::{self, Start};
use crate::intake;

/// A field that is in one column of text.
pub(super) struct TextColumn {
    cells: Vec<String>,
    /// The row that the field's sample holds.
    loaded: Option<usize>,
    pub dead_stack: Range<u32>,
}

impl TextColumn {
    pub fn new(cells: Vec<String>) -> Self {
        Self { cells, loaded: None, dead_stack: 0..0 }
    }

    /// Puts a row into `sample`, first applying any earlier rows that it builds on. The error has
    /// the row at fault.
    pub fn load(
        &mut self,
        row: usize,
        field: &Field,
        tick_of: impl Fn(usize) -> Option<u64>,
        sample: &mut Sample,
    ) -> Result<(), (usize, String)> {
        let mut first = row;
        while first > 0
            && blocks::follows_another(&self.cells[first])
            && self.loaded != Some(first - 1)
        {
            first -= 1;
        }
        for own in first..=row {
            let base =
                own.checked_sub(1).filter(|&before| self.loaded == Some(before)).map(&tick_of);
            self.apply(own, field, base, sample).map_err(|cause| (own, cause))?;
            self.loaded = Some(own);
        }
        Ok(())
    }

    /// If the sample holds the row before, `base` has that row's tick where ticks are known.
    fn apply(
        &mut self,
        row: usize,
        field: &Field,
        base: Option<Option<u64>>,
        sample: &mut Sample,
    ) -> Result<(), String> {
        let cell = &self.cells[row];
        self.dead_stack = 0..0;
        if !blocks::is_encoded(cell) {
            return take_cell(cell, field, sample);
        }
        let decoded =
            blocks::decode(cell).ok_or("the bytes are damaged; record the trace again")?;
        let bytes = match (decoded.start, &mut *sample, base) {
            (Start::Zeros(length), ..) => {
                intake::check_length(field, length)?;
                *sample = Sample::default();
                sample.reuse_bytes(length).0
            }
            (Start::After(tick), Sample::Bytes(bytes), Some(base))
                if base.is_none_or(|base| base == tick) =>
            {
                bytes
            }
            (Start::After(tick), ..) => {
                return Err(format!(
                    "it holds only the changes since tick {tick}, whose row is missing"
                ));
            }
        };
        for (offset, run) in decoded.runs {
            let range = Some(offset..offset + run.len()).filter(|range| range.end <= bytes.len());
            bytes
                .change(range.ok_or("it has bytes past the end of the block")?)
                .copy_from_slice(&run);
        }
        self.dead_stack = decoded.dead_stack;
        Ok(())
    }
}

/// A cell that stands alone: JSON as on the pipe protocol, a picture's hash, or all the bytes in base64.
fn take_cell(cell: &str, field: &Field, sample: &mut Sample) -> Result<(), String> {
    let json = match &field.shape {
        _ if cell.is_empty() => json!(null),
        _ if cell.starts_with(['{', '[']) => {
            serde_json::from_str(cell).map_err(|error| format!("not JSON: {error}"))?
        }
        Shape::Picture(_) => {
            *sample = Sample::Picture(Screen::Digest(cell.into()));
            return Ok(());
        }
        _ => json!({"bytes": cell}),
    };
    intake::take(field, Data::from_json(json)?, None, sample)
}
