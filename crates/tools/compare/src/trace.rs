//! Recorded traces: writing one, and playing one as a side.
//!
//! A number has a column. So has each number of a struct or a list, unless there are too many; those,
//! and blocks, go as bytes, of which a row holds only the changes.

mod blocks;
mod columns;
mod events;
mod record;
mod side;
mod text_column;

use base64::prelude::{BASE64_STANDARD, Engine};
use sameframe_formats::Trace;
use sameframe_oracle::{Error, Result};
use sameframe_scenario::schema::Layout;
use sameframe_scenario::{Scenario, Settings};

pub use self::record::TraceRecorder;
pub use self::side::TraceSide;

const TICK: &str = "tick";
const EVENTS: &str = "events";
/// Its first cell holds the [`Layout`].
const LAYOUT: &str = "(layout)";

/// For comparing a trace with no scenario: its columns are the fields.
pub fn scenario_of_trace(trace: &Trace, settings: &Settings) -> Result<Scenario> {
    let mut columns = trace.columns();
    columns.retain(|name| ![TICK, EVENTS, LAYOUT].iter().any(|own| own.eq_ignore_ascii_case(name)));
    let layout = layout_of(trace)?.unwrap_or_default();
    Scenario::of_trace(trace.path(), &columns, trace.has_column(EVENTS), &layout, settings)
}

/// JSON in base64, so that a script which splits rows at commas is not misled.
fn layout_cell(layout: &Layout) -> String {
    BASE64_STANDARD.encode(serde_json::json!(layout).to_string())
}

fn layout_of(trace: &Trace) -> Result<Option<Layout>> {
    if !trace.has_column(LAYOUT) {
        return Ok(None);
    }
    let cell = trace.read_text(LAYOUT)?.into_iter().find(|cell| !cell.is_empty());
    let read = |cell| serde_json::from_slice(&BASE64_STANDARD.decode(cell).ok()?).ok();
    let damaged = || cell_error(trace.path(), 0, LAYOUT, "it is damaged; record the trace again");
    cell.map(|cell: String| read(cell).ok_or_else(damaged)).transpose()
}

/// An error about one cell. Rows count from 0.
fn cell_error(
    trace: &std::path::Path,
    row: usize,
    column: &str,
    cause: impl std::fmt::Display,
) -> Error {
    Error::bad_input(format!("{}, row {}, column `{column}`: {cause}", trace.display(), row + 1))
}
