//! Writing a trace of a running original.

use std::fmt;
use std::path::Path;

use sameframe_formats::{Radix, TraceWriter};
use sameframe_oracle::Result;
use sameframe_scenario::schema::{Sample, Shape};
use sameframe_scenario::{Runner, Sampler, Session};
use sameframe_types::Value;

use super::{EVENTS, LAYOUT, blocks, events, layout_cell};
use crate::Row;

/// Structs and lists get a column for each number until there are this many. Spreadsheets hold 16,384.
const MAX_PART_COLUMNS: usize = 12_000;

/// The trace appears under its name only when finished.
pub struct TraceRecorder {
    writer: TraceWriter,
    sampler: Sampler,
    row: Row,
    /// For each field, an encoder if it goes as bytes.
    encoders: Vec<Option<blocks::Encoder>>,
    has_events: bool,
    radix: Radix,
    /// If there is such a column: the next row's cell in it.
    layout: Option<String>,
}

enum Cell {
    Value(Value, Radix),
    Text(String),
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(Value::Absent, _) => Ok(()),
            // With the prefix, it reads the same whatever `trace_radix` says.
            Self::Value(Value::Integer(value), Radix::Hexadecimal) => {
                write!(f, "{}{:#x}", if *value < 0 { "-" } else { "" }, value.unsigned_abs())
            }
            Self::Value(Value::Float(value), Radix::Hexadecimal) => {
                write!(f, "{:#x}", value.to_bits())
            }
            Self::Value(value, _) => value.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl TraceRecorder {
    pub fn create(path: &Path, session: &mut Session<impl Runner>) -> Result<Self> {
        let (schema, has_events) = (session.schema().clone(), session.scenario().has_events());
        let (mut columns, mut encoders) = (Vec::new(), Vec::new());
        for field in &schema.fields {
            let is_spread = match &field.shape {
                Shape::Number(_) | Shape::Picture(_) => true,
                Shape::Objects(_) => columns.len() + field.shape.parts() <= MAX_PART_COLUMNS,
                Shape::Block(_) => false,
            };
            match is_spread {
                true => columns.extend((0..field.shape.parts()).map(|part| field.part_name(part))),
                false => columns.push(field.name.clone()),
            }
            encoders.push((!is_spread).then(blocks::Encoder::default));
        }
        let layout = (!schema.layout.is_empty()).then(|| layout_cell(&schema.layout));
        columns.extend(has_events.then(|| EVENTS.into()));
        columns.extend(layout.as_ref().map(|_| LAYOUT.into()));
        let radix = session.scenario().spec().trace_radix;
        let (writer, sampler) =
            (TraceWriter::create(path, columns)?, Sampler::on_every_tick(session));
        Ok(Self { writer, sampler, row: Row::default(), encoders, has_events, radix, layout })
    }

    /// Adds the tick that has just ended.
    pub fn record(&mut self, session: &mut Session<impl Runner>) -> Result<()> {
        self.sampler.read(session, &mut self.row.fields);
        let (schema, tick, mut cells) = (session.schema().clone(), session.ticks(), Vec::new());
        for (index, (sample, encoder)) in self.row.fields.iter().zip(&mut self.encoders).enumerate()
        {
            match (&schema.fields[index].shape, sample, encoder) {
                (shape, Sample::Bytes(bytes), Some(encoder)) => {
                    let is_block = matches!(shape, Shape::Block(_));
                    let dead = |changed: &[u32]| {
                        if is_block {
                            self.sampler.dead_stack(session, index, changed)
                        } else {
                            0..0
                        }
                    };
                    cells.push(Cell::Text(encoder.cell(tick, bytes, dead)));
                }
                (Shape::Objects(objects), _, None) => {
                    let view = objects.view(sample);
                    for (slot, is_live) in
                        (0..objects.capacity).map(|slot| (slot, view.is_live(slot)))
                    {
                        let value =
                            |leaf| if is_live { view.value(slot, leaf) } else { Value::Absent };
                        cells.extend(
                            (0..objects.leaves.len())
                                .map(|leaf| Cell::Value(value(leaf), self.radix)),
                        );
                    }
                }
                (_, Sample::Picture(frame), _) => cells.push(Cell::Text(frame.digest())),
                _ => cells.push(Cell::Value(sample.number(), self.radix)),
            }
        }
        self.row.mark_seen();
        cells.extend(self.has_events.then(|| Cell::Text(events::write(session.events()))));
        cells.extend(self.layout.as_mut().map(|layout| Cell::Text(std::mem::take(layout))));
        Ok(self.writer.row(Cell::Value(tick.into(), self.radix), cells)?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?)
    }
}
