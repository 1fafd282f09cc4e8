//! What has differed so far, and whether a shift would mend it.

use std::collections::VecDeque;

use sameframe_scenario::Scenario;
use sameframe_scenario::spec::FieldSpec;
use sameframe_types::{Event, Judge, Ruling, Value};
use sameframe_why::Explanation;
use serde_json::json;

use crate::comparison::{Rows, Tally};
use crate::{Comparison, Difference, Row};

/// The ticks kept on each side of the first difference.
const AROUND: usize = 5;

const SHIFTS: [i64; 4] = [1, -1, 2, -2];

/// A difference so near the end that a shift only hides it is not mended by that shift.
const MIN_SHIFT_EVIDENCE: u64 = 3;

/// What a first difference is in.
#[derive(Clone, Copy)]
pub(crate) enum Culprit {
    Field(usize),
    /// The original's event with this number, if it has one.
    Event(usize),
}

/// One field's record, or the events'.
#[derive(Clone, Default)]
struct Record {
    was_present: bool,
    first_tick: Option<u64>,
    ticks: u64,
    /// For each of [`SHIFTS`], whether it has failed.
    shift_failed: [bool; 4],
}

pub(crate) struct Findings {
    formats: Vec<FieldSpec>,
    compared: Vec<usize>,
    /// `None` if events are not compared. If empty, those of every name are.
    event_names: Option<Vec<String>>,
    judge: Judge,
    /// One per field, and last the events'.
    records: Vec<Record>,
    recent: VecDeque<(u64, Row, Row)>,
    around: Vec<Rows>,
    ticks: u64,
    ticks_since_first: u64,
    events: u64,
    pub first: Option<Difference>,
}

impl Findings {
    pub fn new(scenario: &Scenario, compared: Vec<usize>, compares_events: bool) -> Self {
        let formats = scenario.fields().to_vec();
        Self {
            judge: Judge::new(&scenario.spec().accepted),
            records: vec![Record::default(); formats.len() + 1],
            event_names: compares_events
                .then(|| scenario.spec().event_names().map(String::from).collect()),
            formats,
            compared,
            recent: VecDeque::new(),
            around: Vec::new(),
            ticks: 0,
            ticks_since_first: 0,
            events: 0,
            first: None,
        }
    }

    /// Findingss a tick. Returns what differs, if this is the first difference.
    pub fn judge(&mut self, tick: u64, original: &Row, port: &mut Row) -> Option<Culprit> {
        match &self.event_names {
            Some(names) => {
                port.events.retain(|event| names.is_empty() || names.contains(&event.name))
            }
            None => port.events.clear(),
        }
        self.ticks += 1;
        let had_first = self.first.is_some();
        let mut culprit = None;
        for index in 0..self.compared.len() {
            let field = self.compared[index];
            let (ours, theirs) = (original.fields[field], port.fields[field]);
            self.records[field].was_present |= ours != Value::Absent;
            if !self.formats[field].number.same(ours, theirs)
                && self.judge_field(tick, field, ours, theirs)
            {
                culprit = culprit.or(Some(Culprit::Field(field)));
            }
        }
        if self.event_names.is_some() {
            self.events += original.events.len() as u64;
            if let Some(index) = Event::first_difference(&original.events, &port.events) {
                culprit = culprit.or(Some(self.judge_events(
                    tick,
                    index,
                    &original.events,
                    &port.events,
                )));
            }
        }
        self.remember(tick, original, port);
        self.try_shifts();
        if self.first.is_some() {
            self.keep_surroundings(had_first);
        }
        culprit.filter(|_| !had_first)
    }

    /// Returns whether the difference counts.
    fn judge_field(&mut self, tick: u64, field: usize, original: Value, port: Value) -> bool {
        let format = &self.formats[field];
        let Ruling::Differs(note) =
            self.judge.rule(tick, (&format.name, ""), &format.number, [original, port])
        else {
            return false;
        };
        self.records[field].count(tick);
        self.first.get_or_insert_with(|| {
            let shown = [original, port].map(|value| format.number.show(value));
            difference(tick, &format.name, [json!(original), json!(port)], shown, note)
        });
        true
    }

    fn judge_events(
        &mut self,
        tick: u64,
        index: usize,
        original: &[Event],
        port: &[Event],
    ) -> Culprit {
        self.records[self.formats.len()].count(tick);

        let pair = [original.get(index), port.get(index)];
        let shown = pair.map(|event| event.map_or_else(|| "no event".into(), Event::to_string));
        let note = (index > 0).then(|| {
            format!("This is event {} of the tick; those before it are the same.", index + 1)
        });
        self.first.get_or_insert_with(|| {
            difference(tick, "events", pair.map(|event| json!(event)), shown, note)
        });
        Culprit::Event(index)
    }

    fn remember(&mut self, tick: u64, original: &Row, port: &Row) {
        let mut slot = if self.recent.len() > AROUND { self.recent.pop_front() } else { None }
            .unwrap_or_default();
        slot.0 = tick;
        for (kept, row) in [(&mut slot.1, original), (&mut slot.2, port)] {
            kept.fields.clone_from(&row.fields);
            kept.events.clone_from(&row.events);
        }
        self.recent.push_back(slot);
    }

    fn try_shifts(&mut self) {
        let newest = self.recent.len() - 1;
        for (index, shift) in SHIFTS.into_iter().enumerate() {
            let Some(older) = newest.checked_sub(shift.unsigned_abs() as usize) else { continue };
            let (older, newer) = (&self.recent[older], &self.recent[newest]);
            if newer.0 - older.0 != shift.unsigned_abs() {
                continue;
            }
            let (original, port) =
                if shift > 0 { (&newer.1, &older.2) } else { (&older.1, &newer.2) };
            for &field in &self.compared {
                let failed = &mut self.records[field].shift_failed[index];
                *failed = *failed
                    || !self.formats[field].number.same(original.fields[field], port.fields[field]);
            }
            self.records[self.formats.len()].shift_failed[index] |=
                Event::first_difference(&original.events, &port.events).is_some();
        }
    }

    fn keep_surroundings(&mut self, had_first: bool) {
        self.ticks_since_first += 1;
        if self.ticks_since_first <= AROUND as u64 + 1 {
            let fresh = self.recent.iter().skip(if had_first { self.recent.len() - 1 } else { 0 });
            let rows = |(tick, original, port): &(u64, Row, Row)| Rows {
                tick: *tick,
                original: original.fields.clone(),
                port: port.fields.clone(),
            };
            self.around.extend(fresh.map(rows));
        }
    }

    fn shift(&self) -> Option<i64> {
        let differing = || self.records.iter().filter(|record| record.first_tick.is_some());
        let mends =
            |&(index, _): &(usize, i64)| differing().all(|record| !record.shift_failed[index]);
        let has_evidence = self.ticks_since_first >= MIN_SHIFT_EVIDENCE;
        SHIFTS.into_iter().enumerate().find(mends).filter(|_| has_evidence).map(|(_, shift)| shift)
    }

    /// The compared fields that the original never had.
    pub fn always_absent(&self) -> Vec<&str> {
        let absent = self
            .compared
            .iter()
            .filter(|&&field| self.ticks > 0 && !self.records[field].was_present);
        absent.map(|&field| self.formats[field].name.as_str()).collect()
    }

    pub fn verdict(self) -> Comparison {
        let names = self.formats.iter().map(|format| format.name.as_str()).chain(["events"]);
        let tally = |(name, record): (&str, &Record)| {
            Some(Tally { field: name.into(), first_tick: record.first_tick?, ticks: record.ticks })
        };
        let mut differing: Vec<_> = names.zip(&self.records).filter_map(tally).collect();
        differing.sort_by_key(|tally| tally.first_tick);
        Comparison {
            shift: self.shift(),
            ticks_compared: self.ticks,
            fields_compared: self.compared.len(),
            events_compared: self.events,
            first: self.first,
            differing,
            accepted: self.judge.uses(),
            formats: self.formats,
            around: self.around,
            ..Comparison::default()
        }
    }
}

impl Record {
    fn count(&mut self, tick: u64) {
        self.first_tick.get_or_insert(tick);
        self.ticks += 1;
    }
}

fn difference(
    tick: u64,
    field: &str,
    [original, port]: [serde_json::Value; 2],
    shown: [String; 2],
    note: Option<String>,
) -> Difference {
    let explanation = Explanation::default();
    Difference {
        tick,
        field: field.into(),
        original,
        port,
        address: None,
        note,
        explanation,
        is_explained: false,
        shown,
    }
}
