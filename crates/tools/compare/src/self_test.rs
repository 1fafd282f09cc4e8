//! `--self-test`: planting a wrong value in each field of the port's answers, to see that it would be noticed.
//!
//! Each plant goes through the same scan and judge as the real answer, on a copy.

use sameframe_scenario::schema::{Field, Role, Sample, Schema, Screen, Shape};
use sameframe_types::{Event, Number, Value};
use serde::Serialize;

use crate::Row;
use crate::findings::Findings;
use crate::scan::{Mismatch, Scanner};

#[derive(Clone, Debug, Serialize)]
pub struct SelfTestReport {
    /// Each member of a struct counts as one.
    pub planted: usize,
    pub unnoticed: Vec<Unnoticed>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unnoticed {
    pub field: String,
    pub reason: &'static str,
}

/// A field, or one member of all of its objects, in which no plant has been noticed yet.
struct Target {
    field: usize,
    leaf: usize,
    reason: &'static str,
}

pub(crate) struct SelfTest {
    targets: Vec<Target>,
    /// The fields in which a planted value could never be noticed.
    untestable: Vec<Unnoticed>,
    planted: usize,
}

const NEVER_THERE: &str = "it was never there to be compared";

impl SelfTest {
    /// `asked` is the scenario's schema, and the scanner's is what both sides have of it.
    pub fn new(asked: &Schema, scanner: &Scanner, aligned: &[usize], events: Option<bool>) -> Self {
        let mut own = Self { targets: Vec::new(), untestable: Vec::new(), planted: 0 };
        for (index, (asked, field)) in asked.fields.iter().zip(&scanner.schema.fields).enumerate() {
            let leaves =
                if let Shape::Objects(objects) = &field.shape { objects.leaves.len() } else { 1 };
            match (asked.role, field.role) {
                (Role::Given, _) => {}
                (Role::Ignored, _) => own.give_up(&field.name, "it is ignored"),
                (_, Role::Ignored) => own.give_up(&field.name, "the trace has no column for it"),
                _ if aligned.contains(&index) => own.give_up(
                    &field.name,
                    "rows are matched by it, so a wrong value only leaves its row unmatched",
                ),
                _ => own.targets.extend((0..leaves).map(|leaf| Target {
                    field: index,
                    leaf,
                    reason: NEVER_THERE,
                })),
            }
        }
        match events {
            Some(true) => {
                own.targets.push(Target { field: asked.fields.len(), leaf: 0, reason: NEVER_THERE })
            }
            Some(false) => {
                own.give_up("events", "they are ignored, or the trace has no column for them")
            }
            None => {}
        }
        Self { planted: own.targets.len() + own.untestable.len(), ..own }
    }

    fn give_up(&mut self, field: &str, reason: &'static str) {
        self.untestable.push(Unnoticed { field: field.into(), reason });
    }

    /// Tries the targets that are left, before the tick itself is judged.
    pub fn try_tick(&mut self, tick: u64, rows: &[Row; 2], scanner: &Scanner, findings: &Findings) {
        if self.targets.is_empty() {
            return;
        }
        let mut scratch = Scanner { sees_every_row: false, ..scanner.clone() };
        self.targets.retain_mut(|target| {
            let Some(field) = scanner.schema.fields.get(target.field) else {
                let planted = [&rows[1].events[..], &[Event::new("planted", [0])]].concat();
                return Event::first_difference(&rows[0].events, &planted).is_none();
            };
            let Some((index, planted)) = plant(field, &rows[1].fields[target.field], target.leaf)
            else {
                return true;
            };
            let samples = [&rows[0].fields[target.field], &planted];
            let Some(mismatch) =
                scan_planted(&mut scratch, scanner, tick, (target.field, index), samples)
            else {
                target.reason = "it is ignored, or has no column in the trace";
                return true;
            };
            target.reason = "an accepted difference covers it";
            !findings.would_count(tick, &mismatch)
        });
    }

    pub fn report(self, schema: &Schema) -> SelfTestReport {
        let name = |target: &Target| match schema.fields.get(target.field) {
            Some(Field { name, shape: Shape::Objects(objects), .. }) => {
                format!(
                    "{name}{}{}",
                    if objects.is_list { "[*]" } else { "" },
                    objects.item.path_of(target.leaf)
                )
            }
            field => field.map_or("events", |field| &field.name).into(),
        };
        let unnoticed = self
            .targets
            .iter()
            .map(|target| Unnoticed { field: name(target), reason: target.reason });
        SelfTestReport {
            planted: self.planted,
            unnoticed: self.untestable.iter().cloned().chain(unnoticed).collect(),
        }
    }
}

/// The mismatch that a plant in the part `index` gives, if any.
fn scan_planted(
    scratch: &mut Scanner,
    real: &Scanner,
    tick: u64,
    (field, index): (usize, usize),
    samples: [&Sample; 2],
) -> Option<Mismatch> {
    let (shape, mut found) = (&real.schema.fields[field].shape, None);
    // A picture is compared only once its delay has passed.
    let last_tick = tick + if let Shape::Picture(rule) = shape { rule.delay as u64 } else { 0 };
    let slot = |index: usize| {
        if let Shape::Objects(objects) = shape { index / objects.leaves.len() } else { index }
    };
    scratch.states[field] = real.states[field].clone();
    for tick in tick..=last_tick {
        found = None;
        let dead = &mut |field: usize, _: &[u32]| real.states[field].dead_stack.clone();
        scratch.scan_field(tick, field, samples, dead, &mut |mismatch| {
            let is_lost_object = mismatch.presence != crate::scan::Presence::Both
                && slot(mismatch.port_index) == slot(index);
            found = found.or((mismatch.port_index == index || is_lost_object).then_some(mismatch));
        });
    }
    found
}

/// A copy of a sample with the least change to one part, and that part's index.
fn plant(field: &Field, sample: &Sample, leaf: usize) -> Option<(usize, Sample)> {
    let mut planted = sample.clone();
    let index = match (&field.shape, &mut planted) {
        (Shape::Number(number), Sample::Number(value)) => {
            *value = changed(number, *value);
            0
        }
        (Shape::Objects(objects), _) => {
            let (view, leaves) = (objects.view(sample), objects.leaves.len());
            let slots = (0..view.slots())
                .filter(|&slot| view.is_live(slot) && view.unported_kind(slot).is_none());
            let index = slots
                .map(|slot| slot * leaves + leaf)
                .min_by_key(|&index| objects.ignored[index])?;
            let mut values: Vec<_> = (0..view.slots() * leaves)
                .map(|part| view.value(part / leaves, part % leaves))
                .collect();
            values[index] = changed(&objects.leaves[leaf].number, values[index]);
            planted = Sample::Values(values);
            index
        }
        (Shape::Block(block), Sample::Bytes(bytes)) => {
            let index = block.compared(0..bytes.len()).next()?.start;
            bytes.change(index..index + 1)[0] ^= 1;
            index
        }
        (Shape::Picture(rule), Sample::Picture(Screen::Pixels(picture))) => {
            let pixels = std::sync::Arc::make_mut(picture).pixels.iter_mut();
            pixels
                .take(rule.pixels as usize + 1)
                .for_each(|pixel| *pixel = if *pixel & 0x80 == 0 { !0 >> 8 } else { 0 });
            0
        }
        (_, Sample::Picture(Screen::Digest(digest))) => {
            digest.push('0');
            0
        }
        _ => return None,
    };
    Some((index, planted))
}

fn changed(number: &Number, value: Value) -> Value {
    match value {
        Value::Integer(value) => {
            Value::Integer(value ^ 1 << (number.kept_bits() >> number.shift).trailing_zeros())
        }
        other => other
            .to_f64()
            .map(|value| value as f32)
            .filter(|value| value.is_finite())
            .map_or(0.into(), |value| value.next_up().into()),
    }
}
