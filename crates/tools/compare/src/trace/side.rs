//! A trace, played as a side.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sameframe_formats::{Cell, Table, Trace};
use sameframe_oracle::{Error, Result};
use sameframe_port::Input;
use sameframe_scenario::schema::{Sample, Schema, Shape};
use sameframe_scenario::{Scenario, Session};
use sameframe_types::{Event, Primitive, Value};

use super::columns::{self, Columns};
use super::text_column::TextColumn;
use super::{EVENTS, TICK, cell_error, events, layout_of};
use crate::{Answer, Row, Side};

/// The unplayed rows that have each combination of the `align` fields, in order.
struct Alignment {
    fields: Vec<usize>,
    rows: HashMap<Vec<i128>, VecDeque<usize>>,
}

pub struct TraceSide {
    path: PathBuf,
    schema: Arc<Schema>,
    columns: Vec<Columns>,
    table: Table,
    /// For each of the table's columns, its type if that is known.
    primitives: Vec<Option<Primitive>>,
    texts: HashMap<usize, TextColumn>,
    events: Option<Vec<Vec<Event>>>,
    /// Each row's tick, if rows go by tick.
    ticks: Vec<u64>,
    alignment: Option<Alignment>,
    is_played: Vec<bool>,
    played: u64,
    last_played: Option<usize>,
    rows_out_of_order: u64,
}

impl TraceSide {
    /// In the original's place. The game is opened only if the trace does not say how its fields are laid out.
    pub fn original(path: &Path, scenario: &Scenario) -> Result<Self> {
        let trace = Trace::open(path)?;
        let layout = layout_of(&trace)?;
        let has_layout = layout.is_some();
        let schema = Schema::without_game(scenario, layout.unwrap_or_default())
            .map(Arc::new)
            .or_else(|error| {
                let session = (!has_layout).then(|| Session::start(scenario).ok()).flatten();
                session.map(|session| session.schema().clone()).ok_or(error)
            })?;
        Self::new(&trace, scenario, schema, &[])
    }

    /// In the port's place. Rows are matched by the scenario's `align` fields, if it has any.
    pub fn port(path: &Path, scenario: &Scenario, schema: &Arc<Schema>) -> Result<Self> {
        Self::new(&Trace::open(path)?, scenario, schema.clone(), &scenario.spec().align)
    }

    fn new(
        trace: &Trace,
        scenario: &Scenario,
        schema: Arc<Schema>,
        align: &[usize],
    ) -> Result<Self> {
        let wants_events = scenario.has_events() && !schema.ignores_events;
        let given = (0..schema.fields.len()).filter(|&field| scenario.fields()[field].is_given);
        let needed: Vec<_> = given
            .filter(|&field| trace.has_column(&schema.fields[field].name))
            .chain(align.iter().copied())
            .collect();
        let (columns, names) = columns::find(trace, &schema, &needed, wants_events)?;
        let radix = scenario.spec().trace_radix;
        let table = trace.read(&names, radix)?;
        let mut side = Self {
            path: trace.path().into(),
            primitives: vec![None; names.len()],
            texts: HashMap::new(),
            events: (wants_events && trace.has_column(EVENTS))
                .then(|| read_events(trace))
                .transpose()?,
            ticks: match trace.has_column(TICK) && align.is_empty() {
                true => trace.read(&[TICK], radix)?.ticks(0)?,
                false => (1..=table.rows() as u64).collect(),
            },
            alignment: None,
            is_played: vec![false; table.rows()],
            played: 0,
            last_played: None,
            rows_out_of_order: 0,
            schema,
            columns,
            table,
        };
        side.read_columns(trace)?;
        side.check_numbers()?;
        side.alignment = (!align.is_empty()).then(|| side.align(align)).transpose()?;
        Ok(side)
    }

    fn read_columns(&mut self, trace: &Trace) -> Result<()> {
        for (index, (field, columns)) in self.schema.fields.iter().zip(&self.columns).enumerate() {
            match columns {
                Columns::None => {}
                Columns::Numbers(places) => {
                    for (part, place) in places
                        .iter()
                        .enumerate()
                        .filter_map(|(part, place)| Some((part, (*place)?)))
                    {
                        let number = field.shape.number(part);
                        self.primitives[place] = number.is_declared.then_some(number.primitive);
                    }
                }
                Columns::Text => {
                    self.texts.insert(index, TextColumn::new(trace.read_text(&field.name)?));
                }
            }
        }
        Ok(())
    }

    fn check_numbers(&self) -> Result<()> {
        for row in 0..self.rows() {
            let mut kinds = self
                .primitives
                .iter()
                .enumerate()
                .filter_map(|(column, kind)| Some((column, (*kind)?)));
            if let Some((column, kind)) =
                kinds.find(|&(column, _)| self.value(row, column).is_none())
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

    fn align(&self, fields: &[usize]) -> Result<Alignment> {
        if let Some(&field) = fields.iter().find(|&&field| !self.has_field(field)) {
            let name = &self.schema.fields[field].name;
            return Err(Error::bad_input(format!(
                "{} has no column `{name}`, which `align` needs",
                self.name()
            )));
        }
        let mut rows = HashMap::<_, VecDeque<_>>::new();
        for row in 0..self.rows() {
            rows.entry(key(fields, |field| self.number(row, field))).or_default().push_back(row);
        }
        Ok(Alignment { fields: fields.to_vec(), rows })
    }

    /// A decimal number outside its type's range stands: a port that fails to wrap must differ.
    fn value(&self, row: usize, column: usize) -> Option<Value> {
        match (self.table.cell(row, column), self.primitives[column]) {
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

    fn value_at(&self, row: usize, place: Option<usize>) -> Value {
        place.and_then(|column| self.value(row, column)).unwrap_or_default()
    }

    /// A row's value of a field that is one number.
    pub(crate) fn number(&self, row: usize, field: usize) -> Value {
        if let Columns::Numbers(places) = &self.columns[field] {
            self.value_at(row, places[0])
        } else {
            Value::Absent
        }
    }

    fn find_row(&mut self, tick: u64, original: Option<&Row>) -> Option<usize> {
        match &mut self.alignment {
            None => self.ticks.binary_search(&tick).ok(),
            Some(Alignment { fields, rows }) => {
                let value =
                    |field: usize| original.map_or(Value::Absent, |row| row.fields[field].number());
                rows.get_mut(&key(fields, value))?.pop_front()
            }
        }
    }

    fn load(&mut self, row: usize, field: usize, sample: &mut Sample) -> Result<()> {
        let own = &self.schema.fields[field];
        match (&self.columns[field], &own.shape, self.texts.get_mut(&field)) {
            (_, _, Some(column)) => {
                let tick_of = |row: usize| self.alignment.is_none().then(|| self.ticks[row]);
                column
                    .load(row, own, tick_of, sample)
                    .map_err(|(row, cause)| cell_error(&self.path, row, &own.name, cause))?;
            }
            (Columns::Numbers(places), Shape::Objects(_), _) => {
                *sample =
                    Sample::Values(places.iter().map(|&place| self.value_at(row, place)).collect());
            }
            _ => *sample = Sample::Number(self.number(row, field)),
        }
        Ok(())
    }

    pub(crate) fn has_field(&self, field: usize) -> bool {
        !matches!(self.columns[field], Columns::None)
    }

    /// The parts that have no column, of a field that has some.
    pub(crate) fn missing_parts(&self, field: usize) -> impl Iterator<Item = usize> {
        let places =
            if let Columns::Numbers(places) = &self.columns[field] { &places[..] } else { &[] };
        places.iter().enumerate().filter(|(_, place)| place.is_none()).map(|(part, _)| part)
    }

    pub(crate) fn has_events(&self) -> bool {
        self.events.is_some()
    }

    pub(crate) fn rows(&self) -> usize {
        self.table.rows()
    }

    pub(crate) fn rows_left(&self) -> u64 {
        self.rows() as u64 - self.played
    }

    /// The tick of its last row, if rows go by tick.
    pub(crate) fn last_tick(&self) -> Option<u64> {
        self.ticks.last().copied().filter(|_| self.alignment.is_none())
    }

    /// How many rows lie past a run that ended after this tick.
    pub(crate) fn rows_after(&self, tick: u64) -> u64 {
        match self.alignment {
            Some(_) => self.unplayed()[2],
            None => (self.rows() - self.ticks.partition_point(|&own| own <= tick)) as u64,
        }
    }

    /// How many rows matched no tick: before the first that did, between those that did, and after the last.
    pub(crate) fn unplayed(&self) -> [u64; 3] {
        let leading = self.unplayed_from(0) as u64;
        let trailing =
            self.is_played.iter().rev().take_while(|&&is_played| !is_played).count() as u64;
        if self.played == 0 {
            [0, 0, trailing]
        } else {
            [leading, self.rows_left() - leading - trailing, trailing]
        }
    }

    /// How many consecutive rows matched no tick, from this one on.
    pub(crate) fn unplayed_from(&self, row: usize) -> usize {
        self.is_played[row..].iter().take_while(|&&is_played| !is_played).count()
    }

    /// How many rows matched a later tick than a row below them did.
    pub(crate) fn rows_out_of_order(&self) -> u64 {
        self.rows_out_of_order
    }

    pub(crate) fn row_after_last_played(&self) -> usize {
        self.last_played.map_or(0, |row| row + 1)
    }
}

fn key(fields: &[usize], value: impl Fn(usize) -> Value) -> Vec<i128> {
    let part = |&field| match value(field) {
        Value::Integer(value) => value,
        Value::Float(value) if value.fract() == 0.0 => value as i128,
        Value::Double(value) => i128::MAX - i128::from((value as f32).to_bits()),
        Value::Float(value) => i128::MAX - i128::from(value.to_bits()),
        _ => i128::MIN,
    };
    fields.iter().map(part).collect()
}

fn read_events(trace: &Trace) -> Result<Vec<Vec<Event>>> {
    let read = |(row, cell): (usize, &String)| {
        events::read(cell).map_err(|cause| cell_error(trace.path(), row, EVENTS, cause))
    };
    trace.read_text(EVENTS)?.iter().enumerate().map(read).collect()
}

impl Side for TraceSide {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn play(&mut self, input: &Input, original: Option<&Row>, out: &mut Row) -> Result<Answer> {
        let Some(row) = self.find_row(input.tick, original) else {
            let has_more =
                self.rows_left() > 0 && self.last_tick().is_none_or(|last| last > input.tick);
            return Ok(if has_more { Answer::Gap } else { Answer::Ended });
        };
        self.is_played[row] = true;
        self.played += 1;
        self.rows_out_of_order += u64::from(self.last_played > Some(row));
        self.last_played = Some(row);
        out.fields.resize_with(self.columns.len(), Sample::default);
        out.fields
            .iter_mut()
            .enumerate()
            .try_for_each(|(field, sample)| self.load(row, field, sample))?;
        out.events =
            self.events.as_ref().and_then(|events| events.get(row).cloned()).unwrap_or_default();
        Ok(Answer::Row)
    }

    fn dead_stack(&mut self, field: usize, _: &[u32]) -> Range<u32> {
        self.texts.get(&field).map_or(0..0, |column| column.dead_stack.clone())
    }

    fn trace(&self) -> Option<&TraceSide> {
        Some(self)
    }
}
