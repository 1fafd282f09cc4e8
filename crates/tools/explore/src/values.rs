//! Which values the fields have had. A number's values are put into cells, which widen as they grow in
//! number, so a state is told apart exactly and a position by its area, whatever its unit.

use std::collections::BTreeSet;

use sameframe_scenario::schema::{Role, Sample, Schema, Shape};
use sameframe_types::Value;
use serde::{Deserialize, Serialize};

const MAX_CELLS: usize = 32;
/// Of a field's struct; the rest do not guide the search.
const MAX_MEMBERS: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Cells {
    /// A cell is the values that are alike but for this many low bits.
    shift: u32,
    seen: BTreeSet<i64>,
}

/// For each number among the fields. All of a list's objects count as one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Values(Vec<Cells>);

/// Which number, and the first value of its cell.
pub(crate) type Sighting = (usize, i64);

impl Values {
    /// Those of a row that are in cells which have not been seen.
    pub fn unseen(&self, schema: &Schema, row: &[Sample]) -> Vec<Sighting> {
        let (mut unseen, mut first) = (Vec::new(), 0);
        let mut look = |number: usize, value: Value| {
            let (Some(value), cells) = (whole(value), self.0.get(number)) else { return };
            let shift = cells.map_or(0, |cells| cells.shift);
            if cells.is_none_or(|cells| !cells.seen.contains(&(value >> shift))) {
                unseen.push((number, value >> shift << shift));
            }
        };
        for (field, sample) in
            schema.fields.iter().zip(row).filter(|(field, _)| field.role == Role::Compared)
        {
            match &field.shape {
                Shape::Number(_) => {
                    look(first, sample.number());
                    first += 1;
                }
                Shape::Objects(objects) => {
                    let (view, members) =
                        (objects.view(sample), objects.leaves.len().min(MAX_MEMBERS));
                    for slot in (0..view.slots()).filter(|&slot| view.is_live(slot)) {
                        (0..members).for_each(|leaf| look(first + leaf, view.value(slot, leaf)));
                    }
                    first += members;
                }
                Shape::Block(_) | Shape::Picture(_) => {}
            }
        }
        unseen
    }

    /// Returns whether its cell is new.
    pub fn add(&mut self, (number, value): Sighting) -> bool {
        self.0.resize_with(self.0.len().max(number + 1), Cells::default);
        let cells = &mut self.0[number];
        let is_new = cells.seen.insert(value >> cells.shift);
        while cells.seen.len() > MAX_CELLS {
            cells.shift += 1;
            cells.seen = cells.seen.iter().map(|cell| cell >> 1).collect();
        }
        is_new
    }
}

/// A float counts in 256ths.
pub(crate) fn whole(value: Value) -> Option<i64> {
    match value {
        Value::Integer(value) => Some(value as i64),
        Value::Float(value) => Some((value * 256.0) as i64),
        _ => None,
    }
}
