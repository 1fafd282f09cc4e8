//! Judging the parts that differ, and counting them over the run.

use std::sync::Arc;

use sameframe_scenario::Scenario;
use sameframe_scenario::schema::Schema;
use sameframe_types::{Accepted, Judge, Ruling};

use crate::comparison::Tally;
use crate::scan::{Mismatch, Part};

/// Past this, a part that differs is only counted, since all memory may come to differ.
const MAX_RECORDS: usize = 100_000;
const MAX_LISTED: usize = 5000;

const UNSEEN: u32 = 0;
const UNRECORDED: u32 = u32::MAX;

/// A part that has differed, or has been accepted.
#[derive(Clone)]
pub(crate) struct Record {
    pub part: Part,
    pub name: String,
    /// Whether an accepted difference applies to it, so that the judge must see each value.
    is_covered: bool,
    pub first_tick: Option<u64>,
    last_tick: u64,
    pub ticks: u64,
    /// The name of the part that it follows from.
    pub follows: Option<String>,
}

/// A part on the first tick on which it counts as differing.
#[derive(Clone, Debug)]
pub(crate) struct Fresh {
    pub mismatch: Mismatch,
    pub record: usize,
    pub note: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Findings {
    schema: Arc<Schema>,
    accepted: Vec<Accepted>,
    pub judge: Judge,
    pub records: Vec<Record>,
    /// For each part of each field that has differed, one more than the index of its record.
    numbers: Vec<Vec<u32>>,
    unrecorded: usize,
}

impl Findings {
    pub fn new(scenario: &Scenario, schema: Arc<Schema>) -> Self {
        let accepted: Vec<_> =
            scenario.spec().accepted.iter().map(|entry| entry.value.clone()).collect();
        let numbers = vec![Vec::new(); schema.fields.len() + 1];
        Self {
            judge: Judge::new(&accepted),
            accepted,
            records: Vec::new(),
            numbers,
            unrecorded: 0,
            schema,
        }
    }

    /// Counts a mismatch, unless it is accepted.
    pub fn note(&mut self, tick: u64, mismatch: Mismatch) -> Option<Fresh> {
        let index = self.record_of(mismatch.part)?;
        let record = &mut self.records[index];
        let mut note = None;
        if record.is_covered || record.first_tick.is_none() {
            let Ruling::Differs(own) = rule(&mut self.judge, &self.schema, tick, &mismatch) else {
                return None;
            };
            note = own;
        }
        record.ticks += u64::from(std::mem::replace(&mut record.last_tick, tick) != tick);
        let is_fresh = record.first_tick.is_none();
        record.first_tick.get_or_insert(tick);
        is_fresh.then_some(Fresh { mismatch, record: index, note })
    }

    /// Whether a mismatch would count, with no effect on any allowance.
    pub fn would_count(&self, tick: u64, mismatch: &Mismatch) -> bool {
        matches!(rule(&mut self.judge.clone(), &self.schema, tick, mismatch), Ruling::Differs(_))
    }

    fn record_of(&mut self, part: Part) -> Option<usize> {
        let field = self.schema.fields.get(part.field);
        let numbers = &mut self.numbers[part.field];
        if numbers.is_empty() {
            *numbers = vec![UNSEEN; field.map_or(1, |field| field.shape.parts())];
        }
        if numbers[part.index] == UNSEEN {
            let (name, path) = field.map_or(("events", String::new()), |field| {
                (&field.name, field.shape.path(part.index))
            });
            let is_covered = field.is_some()
                && self.accepted.iter().any(|entry| entry.pattern.matches(name, &path));
            let is_full = self.records.len() >= MAX_RECORDS
                && self.records.last().is_some_and(|last| last.first_tick.is_some());
            if is_full && !is_covered {
                self.unrecorded += 1;
                numbers[part.index] = UNRECORDED;
            } else {
                let name = [name, &path].concat();
                self.records.push(Record {
                    part,
                    name,
                    is_covered,
                    first_tick: None,
                    last_tick: 0,
                    ticks: 0,
                    follows: None,
                });
                numbers[part.index] = self.records.len() as u32;
            }
        }
        Some(numbers[part.index])
            .filter(|&number| number != UNRECORDED)
            .map(|number| number as usize - 1)
    }

    pub fn differing(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| record.first_tick.is_some())
    }

    /// How many parts have differed.
    pub fn count(&self) -> usize {
        self.differing().count() + self.unrecorded
    }

    /// The earliest of them.
    pub fn tallies(&self) -> Vec<Tally> {
        let mut records: Vec<_> = self.differing().collect();
        records.sort_by_key(|record| record.first_tick);
        records.into_iter().take(MAX_LISTED).map(Record::tally).collect()
    }
}

impl Record {
    pub fn tally(&self) -> Tally {
        Tally {
            field: self.name.clone(),
            first_tick: self.first_tick.unwrap_or(0),
            ticks: self.ticks,
            follows: self.follows.clone(),
        }
    }
}

fn rule(judge: &mut Judge, schema: &Schema, tick: u64, mismatch: &Mismatch) -> Ruling {
    let Part { field, index } = mismatch.part;
    schema.fields.get(field).map_or(Ruling::Differs(None), |field| {
        judge.rule(
            tick,
            (&field.name, &field.shape.path(index)),
            &field.shape.number(index),
            mismatch.values,
        )
    })
}
