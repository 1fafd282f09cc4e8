//! Closing a run's account, and gathering what it found into a [`Comparison`].

use std::collections::HashSet;

use sameframe_oracle::Result;
use sameframe_scenario::schema::{Sample, Shape};
use sameframe_types::plural;

use super::Lockstep;
use crate::diagnosis::Scene;
use crate::findings::Fresh;
use crate::scan::Mismatch;
use crate::{Comparison, Difference, Row, Status, Verdict};

impl Lockstep<'_> {
    /// The error is for a side that ended early, or for a gap that `strict` does not allow.
    pub fn finish(mut self) -> Result<Comparison> {
        if self.first().is_none() {
            self.take_picture();
        }
        if let Some(port) = self.sides[1].port() {
            port.finish()?;
        }
        self.account.borrowed = self.sides[1].take_borrowed();
        self.count_rows();
        self.list_fields();
        let mut warnings = self.warnings();
        let missed = self.missed_rows();
        let differing: HashSet<_> = self.findings.differing().map(|record| record.part).collect();
        let events_differ =
            differing.iter().any(|part| part.field == self.terms.schema.fields.len());
        let unsorted_from_tick = self.causes.unsorted_from.filter(|&from| {
            self.findings.differing().any(|record| record.first_tick >= Some(from))
        });

        let mut differences = self.causes.into_differences(&mut self.findings);
        differences.extend(missed);
        differences.sort_by_key(|difference| difference.tick);
        let settled = self.account.settle(!differences.is_empty(), self.scenario.spec().is_strict);
        let (verdict, reason) = settled.map_err(|error| error.context(self.scenario.name()))?;
        warnings.extend(self.account.early_end.clone());
        let self_test = self.self_test.map(|self_test| self_test.report(&self.terms.schema));
        let fails_self_test = self_test.as_ref().is_some_and(|report| !report.unnoticed.is_empty());
        let verdict = if fails_self_test && Status::from(verdict) == Status::Same {
            Verdict::FailsSelfTest
        } else {
            verdict
        };

        let fields = &self.terms.schema.fields;
        let noted: HashSet<_> = self.findings.records.iter().map(|record| record.part).collect();
        let noted_fields: HashSet<_> = noted.iter().map(|part| part.field).collect();
        let same_fields =
            self.scanner.compared.iter().filter(|field| !noted_fields.contains(field));
        Ok(Comparison {
            scenario: self.scenario.name(),
            port: self.sides[1].name(),
            status: verdict.into(),
            verdict,
            reason,
            account: self.account,
            first: differences.first().cloned(),
            differences,
            unsorted_from_tick,
            differing: self.findings.tallies(),
            differing_count: self.findings.count(),
            shift: self.history.shift(&differing, events_differ).filter(|_| !differing.is_empty()),
            accepted: self.findings.judge.uses(),
            self_test,
            warnings,
            same_fields: same_fields.map(|&field| fields[field].name.clone()).collect(),
            tracks: self
                .history
                .tracks
                .into_iter()
                .filter(|track| noted.contains(&track.part))
                .collect(),
            picture: self.picture,
        })
    }

    fn count_rows(&mut self) {
        let is_cut_short =
            self.account.stopped_on_tick.is_some() || self.scenario.settings().ticks.is_some();
        for trace in self.sides.iter().filter_map(|side| side.trace()) {
            self.account.rows_unmatched += trace.rows_left();
            self.account.rows_out_of_order += trace.rows_out_of_order();
            self.account.rows_excused += if is_cut_short { trace.rows_after(self.tick) } else { 0 };
        }
        let ends_early = |trace: &&crate::TraceSide| {
            let length = self.length().filter(|_| self.account.stopped_on_tick.is_none());
            !self.terms.aligned.is_empty()
                && length.is_some_and(|length| self.matching.ends_early(length, trace))
        };
        if self.account.early_end.is_none() && self.sides[1].trace().filter(ends_early).is_some() {
            let ending =
                format!("{} ends after tick {}", self.sides[1].name(), self.matching.last_matched);
            self.note_early_end(&ending);
        }
    }

    fn list_fields(&mut self) {
        if self.account.ticks_compared == 0 {
            return;
        }
        let (fields, states) = (&self.terms.schema.fields, &self.scanner.states);
        let name = |field: usize| fields[field].name.clone();
        let absent =
            self.scanner.compared.iter().copied().filter(|&field| !states[field].was_present);
        self.account.always_absent = absent.map(name).collect();
        let still = self
            .activity
            .never_changed()
            .filter(|&field| states[field].was_present && self.account.ticks_compared > 1);
        self.account.never_changed = still.map(name).collect();
        for (field, state) in fields.iter().zip(states) {
            if let (Shape::Objects(objects), false) =
                (&field.shape, state.unported_kinds.is_empty())
            {
                let kinds: Vec<_> =
                    state.unported_kinds.iter().map(|&kind| objects.show_label(kind)).collect();
                self.account.left_out.push(format!(
                    "the unported kinds of {} ({})",
                    field.name,
                    crate::account::list(&kinds)
                ));
            }
            if let Some(dead) = state.dead_stack.iter().find(|dead| !dead.is_empty()) {
                self.account.left_out.push(format!(
                    "the dead stack, last at {}[{:#x}..{:#x}]",
                    field.name, dead.start, dead.end
                ));
            }
        }
    }

    fn warnings(&mut self) -> Vec<String> {
        let mut warnings = if self.tick > 0 { self.sides[0].take_warnings() } else { Vec::new() };
        // Another build's warnings would only repeat the original's.
        if self.sides[1].port().is_some() {
            warnings.extend(self.sides[1].take_warnings());
        }
        warnings.append(&mut self.activity.warnings);
        warnings.extend(
            self.account
                .always_absent
                .iter()
                .map(|name| format!("the field `{name}` was absent on every tick")),
        );
        warnings
    }

    /// Under `align`: the difference in an aligned field that left many ticks and rows unmatched.
    fn missed_rows(&mut self) -> Option<Difference> {
        let trace = self.sides[1].trace().filter(|_| !self.terms.aligned.is_empty())?;
        let (missed, gap) = std::mem::take(&mut self.matching)
            .missed_each_other(self.account.ticks_compared, trace)?;
        let pair = |field: usize| [gap.original[field].number(), trace.number(gap.next_row, field)];
        let differs = |&field: &usize| pair(field)[0] != pair(field)[1];
        let field =
            self.terms.aligned.iter().copied().find(differs).unwrap_or(self.terms.aligned[0]);
        let note = format!(
            "Under `align`, {} and as many rows matched nothing. The port's value is from row {}, the next after the last match.",
            plural(missed, "tick"),
            gap.next_row + 1
        );
        let fresh =
            Fresh { mismatch: Mismatch::new(field, 0, pair(field)), record: 0, note: Some(note) };
        let session = self.sides[0].session();
        let is_restored = gap
            .checkpoint
            .zip(session)
            .is_some_and(|(checkpoint, session)| session.restore(&checkpoint).is_ok());
        let rows = [
            Row { fields: gap.original, events: Vec::new() },
            Row { fields: vec![Sample::default(); field + 1], events: Vec::new() },
        ];
        let mut scene =
            Scene { tick: gap.tick, sides: &mut self.sides, rows: &rows, scanner: &self.scanner };
        let mut difference = Difference { ticks: missed, ..scene.describe(&fresh) };
        if is_restored {
            scene.identify(&fresh.mismatch, &mut difference);
            scene.ask_original(&fresh.mismatch, &mut difference);
        }
        Some(difference)
    }
}
