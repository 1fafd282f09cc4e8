//! Recorded traces: writing one, and playing one as a side.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::path::Path;

use sameframe_formats::{Cell, Table, Trace, TraceWriter};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_scenario::spec::FieldSpec;
use sameframe_scenario::{Scenario, Settings};
use sameframe_types::{Event, Primitive, Value};

use crate::{Answer, Row, Side};
use sameframe_port::Input;

const TICK: &str = "tick";
const EVENTS: &str = "events";

/// Writes a trace, which appears under its name only when finished.
pub struct TraceRecorder {
    writer: TraceWriter,
    has_events: bool,
}

enum Written<'a> {
    Value(Value),
    Events(&'a [Event]),
}

impl fmt::Display for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(Value::Absent) => Ok(()),
            Self::Value(value) => value.fmt(f),
            Self::Events(events) => {
                f.write_str(&events.iter().map(Event::to_string).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

impl TraceRecorder {
    pub fn create(path: &Path, scenario: &Scenario) -> Result<Self> {
        let has_events = scenario.has_events();
        let columns = scenario
            .fields()
            .iter()
            .map(|field| field.name.as_str())
            .chain(has_events.then_some(EVENTS));
        Ok(Self { writer: TraceWriter::create(path, columns)?, has_events })
    }

    pub fn record(&mut self, tick: u64, row: &[Value], events: &[Event]) -> Result<()> {
        let cells = row
            .iter()
            .map(|&value| Written::Value(value))
            .chain(self.has_events.then_some(Written::Events(events)));
        Ok(self.writer.row(tick, cells)?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?)
    }
}

/// For comparing a trace with no scenario: its columns are the fields.
pub fn scenario_of_trace(trace: &Trace, settings: &Settings) -> Result<Scenario> {
    let mut columns = trace.columns();
    columns.retain(|name| ![TICK, EVENTS].iter().any(|own| own.eq_ignore_ascii_case(name)));
    Scenario::of_trace(trace.path(), &columns, trace.has_column(EVENTS), settings)
}

/// How rows are matched with ticks.
enum Matching {
    /// Each row's tick.
    ByTick(Vec<u64>),
    /// The unplayed rows that have each combination of the `align` fields, in order.
    ByFields(Vec<usize>, HashMap<Vec<i128>, VecDeque<usize>>),
}

pub struct TraceSide {
    name: String,
    table: Table,
    /// For each of the scenario's fields, its column and type.
    columns: Vec<(Option<usize>, Option<Primitive>)>,
    events: Option<Vec<Vec<Event>>>,
    matching: Matching,
    next_row: usize,
    played: u64,
}

impl TraceSide {
    /// With `aligned`, rows are matched by the scenario's `align` fields, if it has any.
    pub fn open(path: &Path, scenario: &Scenario, aligned: bool) -> Result<Self> {
        let trace = Trace::open(path)?;
        let fields = scenario.fields();
        let names: Vec<_> =
            fields.iter().map(|f| f.name.as_str()).filter(|name| trace.has_column(name)).collect();
        let table = trace.read(&names, scenario.spec().trace_radix)?;
        let column = |field: &FieldSpec| {
            (
                names.iter().position(|&name| name == field.name),
                field.number.is_declared.then_some(field.number.primitive),
            )
        };
        let mut side = Self {
            name: path.display().to_string(),
            columns: fields.iter().map(column).collect(),
            events: (scenario.has_events() && trace.has_column(EVENTS))
                .then(|| read_events(&trace))
                .transpose()?,
            matching: Matching::ByTick((1..=table.rows() as u64).collect()),
            table,
            next_row: 0,
            played: 0,
        };
        side.check_cells()?;
        if aligned && !scenario.spec().align.is_empty() {
            side.align(scenario)?;
        } else if trace.has_column(TICK) {
            side.matching =
                Matching::ByTick(trace.read(&[TICK], scenario.spec().trace_radix)?.ticks(0)?);
        }
        Ok(side)
    }

    fn align(&mut self, scenario: &Scenario) -> Result<()> {
        let by = scenario.spec().align.to_vec();
        if let Some(&field) = by.iter().find(|&&field| !self.has_field(field)) {
            let name = &scenario.fields()[field].name;
            return Err(Error::bad_input(format!(
                "{} has no column `{name}`, which `align` needs",
                self.name
            )));
        }
        let mut rows = HashMap::<_, VecDeque<_>>::new();
        for row in 0..self.table.rows() {
            rows.entry(key(&by, |field| self.value(row, field).unwrap_or_default()))
                .or_default()
                .push_back(row);
        }
        self.matching = Matching::ByFields(by, rows);
        Ok(())
    }

    fn check_cells(&self) -> Result<()> {
        for (field, &(column, kind)) in self.columns.iter().enumerate() {
            if let (Some(column), Some(kind)) = (column, kind)
                && let Some(row) =
                    (0..self.table.rows()).find(|&row| self.value(row, field).is_none())
            {
                let cause = format!(
                    "`{}` is not a value of the type {}",
                    self.table.cell(row, column),
                    kind.name()
                );
                return Err(self
                    .table
                    .locate(sameframe_formats::Error::new(cause), row, column)
                    .into());
            }
        }
        Ok(())
    }

    /// A decimal number outside its type's range stands: a port that fails to wrap must differ.
    fn value(&self, row: usize, field: usize) -> Option<Value> {
        let (Some(column), kind) = self.columns[field] else { return Some(Value::Absent) };
        match (self.table.cell(row, column), kind) {
            (Cell::Empty, _) => Some(Value::Absent),
            (Cell::Bits(bits), Some(kind)) => {
                let is_sign_extended = [Primitive::I32, Primitive::I64]
                    .iter()
                    .any(|wide| wide.extend(bits) == kind.extend(bits));
                (kind.bits(bits.into()).is_some() || is_sign_extended).then(|| kind.value(bits))
            }
            (Cell::Float(value), Some(Primitive::F32)) => Some(Value::Float(value as f32)),
            (Cell::Float(value), None) => Some(Value::from_f64(value)),
            (cell, _) => cell.as_integer().map(Value::Integer),
        }
    }

    fn find_row(&mut self, tick: u64, original: Option<&[Value]>) -> Option<usize> {
        match &mut self.matching {
            Matching::ByTick(ticks) => {
                self.next_row +=
                    ticks[self.next_row..].iter().take_while(|&&own| own < tick).count();
                (ticks.get(self.next_row) == Some(&tick)).then_some(self.next_row)
            }
            Matching::ByFields(by, rows) => rows
                .get_mut(&key(by, |field| original.map_or(Value::Absent, |row| row[field])))?
                .pop_front(),
        }
    }
}

fn key(by: &[usize], value: impl Fn(usize) -> Value) -> Vec<i128> {
    let part = |&field| match value(field) {
        Value::Integer(value) => value,
        Value::Float(value) if value.fract() == 0.0 => value as i128,
        Value::Double(value) => i128::MAX - i128::from((value as f32).to_bits()),
        Value::Float(value) => i128::MAX - i128::from(value.to_bits()),
        _ => i128::MIN,
    };
    by.iter().map(part).collect()
}

fn read_events(trace: &Trace) -> Result<Vec<Vec<Event>>> {
    let value = |text: &str| match text {
        "absent" => Some(Value::Absent),
        _ => text.parse().map(Value::Integer).ok().or_else(|| text.parse().map(Value::Float).ok()),
    };
    let event = |text: &str| {
        let (name, args) = text.split_once('(')?;
        Some(Event::new(
            name.trim(),
            args.split_whitespace().map(value).collect::<Option<Vec<_>>>()?,
        ))
    };
    let row = |(index, cell): (usize, &String)| {
        cell.trim().split_terminator(')').map(event).collect::<Option<Vec<_>>>().ok_or_else(|| {
            let cause = format!(
                "{}, row {}: write events like `sound(14) hint(29 3)`",
                trace.path().display(),
                index + 1
            );
            Error::new(ErrorKind::BadInput, cause)
        })
    };
    trace.read_text(EVENTS)?.iter().enumerate().map(row).collect()
}

impl Side for TraceSide {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn has_field(&self, field: usize) -> bool {
        self.columns[field].0.is_some()
    }

    fn has_events(&self) -> bool {
        self.events.is_some()
    }

    fn play(&mut self, input: &Input, original: Option<&Row>, out: &mut Row) -> Result<Answer> {
        let Some(row) = self.find_row(input.tick, original.map(|row| &row.fields[..])) else {
            let has_more = self.next_row < self.table.rows() && self.rows_left() != Some(0);
            return Ok(if has_more { Answer::Gap } else { Answer::Ended });
        };
        self.played += 1;
        out.fields.clear();
        out.fields.extend(
            (0..self.columns.len()).map(|field| self.value(row, field).unwrap_or_default()),
        );
        out.events =
            self.events.as_ref().and_then(|events| events.get(row).cloned()).unwrap_or_default();
        Ok(Answer::Row)
    }

    fn rows_left(&self) -> Option<u64> {
        Some(self.table.rows() as u64 - self.played)
    }
}
