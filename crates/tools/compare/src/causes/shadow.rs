//! A second original, which is given the port's values after every tick. What still differs from the
//! port a tick later is a new mistake of the port's, and not the result of an earlier one.

use std::collections::HashMap;

use sameframe_port::Input;
use sameframe_scenario::schema::Shape;
use sameframe_scenario::{Advance, Sampler, Session};
use sameframe_types::{Event, Value};

use crate::Row;
use crate::diagnosis::Scene;
use crate::scan::{Mismatch, Presence, Scanner};

/// With more than this wrong after one tick, it is no longer playing the port's game.
const MAX_MISMATCHES: usize = 8192;

pub(super) struct Shadow {
    session: Session,
    sampler: Sampler,
    scanner: Scanner,
    row: Row,
    /// By their field and their place on the port's side.
    mismatches: HashMap<(usize, usize, bool), Mismatch>,
}

fn key(mismatch: &Mismatch) -> (usize, usize, bool) {
    (mismatch.part.field, mismatch.port_index, mismatch.presence == Presence::OnlyOriginal)
}

impl Shadow {
    pub fn start(scene: &mut Scene) -> Option<Self> {
        let session = scene.sides[0].session()?.fork();
        let mut scanner = Scanner::new(scene.scanner.schema.clone());
        scanner.sees_every_row = false;
        let (row, mismatches) = Default::default();
        let mut shadow =
            Self { session, sampler: Sampler::without_pictures(), scanner, row, mismatches };
        shadow.scan(scene);
        Some(shadow)
    }

    pub fn fork(&mut self) -> Self {
        Self {
            session: self.session.fork(),
            sampler: Sampler::without_pictures(),
            scanner: self.scanner.clone(),
            row: self.row.clone(),
            mismatches: self.mismatches.clone(),
        }
    }

    /// Whether it has the real original's value where that differs from the port.
    pub fn agrees(&self, scene: &Scene, real: &Mismatch) -> bool {
        match scene.scanner.schema.fields.get(real.part.field) {
            Some(_) => self.mismatch_like(real).is_some_and(|own| own.values[0] == real.values[0]),
            None => Event::first_difference(self.session.events(), &scene.rows[0].events).is_none(),
        }
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Returns false if the port's values have made it crash, or lose its way to the end of a tick.
    pub fn play(&mut self, input: &Input, cycles: u64) -> bool {
        let pads = (!self.session.input().is_movie()).then_some(&input.pads);
        matches!(self.session.advance(pads, &mut (), Some(cycles)), Ok(Advance::TickEnded))
    }

    pub fn scan(&mut self, scene: &Scene) {
        self.sampler.read(&mut self.session, &mut self.row.fields);
        self.mismatches.clear();
        let dead = &mut |field: usize, _: &[u32]| scene.scanner.states[field].dead_stack.clone();
        let mut found = |mismatch| {
            if self.mismatches.len() <= MAX_MISMATCHES {
                self.mismatches.insert(key(&mismatch), mismatch);
            }
        };
        self.scanner.scan(scene.tick, [&self.row, &scene.rows[1]], dead, &mut found);
        if Event::first_difference(self.session.events(), &scene.rows[1].events).is_some() {
            found(Mismatch::new(self.row.fields.len(), 0, Default::default()));
        }
    }

    /// Its own mismatch in the place of one of the real original's.
    pub fn mismatch_like(&self, real: &Mismatch) -> Option<Mismatch> {
        self.mismatches.get(&key(real)).copied()
    }

    /// Takes on the port's values. Returns false if too many differ.
    pub fn follow_port(&mut self, scene: &Scene) -> bool {
        let mut mismatches: Vec<_> = self.mismatches.values().copied().collect();
        mismatches.sort_by_key(key);
        for mismatch in &mismatches {
            for (index, value) in port_values(scene, mismatch) {
                self.set(mismatch.part.field, index, value);
            }
        }
        mismatches.len() <= MAX_MISMATCHES
    }

    fn set(&mut self, field: usize, index: usize, value: Value) {
        if let Some(cell) = self.session.cell(field, index) {
            _ = self.session.set_cell(&cell, value);
        }
    }
}

/// The parts to set, and their values, to be like the port where it differs.
fn port_values(scene: &Scene, mismatch: &Mismatch) -> Vec<(usize, Value)> {
    let (field, index) = (mismatch.part.field, mismatch.part.index);
    match (
        scene.scanner.schema.fields.get(field).map(|field| &field.shape),
        mismatch.presence,
        mismatch.values[1],
    ) {
        (None, ..) => Vec::new(),
        (Some(Shape::Objects(objects)), Presence::OnlyPort, _) if objects.has_key() => Vec::new(),
        (Some(Shape::Objects(objects)), Presence::OnlyPort, _) => {
            let (view, leaves) = (objects.view(&scene.rows[1].fields[field]), objects.leaves.len());
            let parts =
                (index - index % leaves..).take(leaves).filter(|&part| !objects.ignored[part]);
            parts.map(|part| (part, view.value(part / leaves, part % leaves))).collect()
        }
        // Most games mark an empty slot with a zero.
        (_, Presence::OnlyOriginal, Value::Absent) => vec![(index, 0.into())],
        (.., value) => vec![(index, value)],
    }
}
