//! Writing the original's values into the port: pokes that are sent, and `--reset` after a difference.
//!
//! None of it is evidence that the port is right, so all of it goes into the account.

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Ability, Data};
use sameframe_scenario::Session;
use sameframe_scenario::schema::{Role, Sample, Schema, Shape};
use sameframe_types::Value;

use crate::scan::{Mismatch, Presence};
use crate::{Row, Side};

/// Refuses a side whose fields cannot be written. `option` is what asks for that.
pub(crate) fn require_settable(side: &mut dyn Side, option: &str) -> Result<()> {
    if side.session().is_some() || side.port().is_some_and(|port| port.can(Ability::Set)) {
        return Ok(());
    }
    let cause = format!(
        "{option} needs a port that can be set, and {} cannot; see `set` in the pipe protocol",
        side.name()
    );
    Err(Error::new(ErrorKind::Port, cause))
}

/// Another build is given a value by having it written in as the tick ends.
pub(crate) fn give_to_build(build: &mut Session, schema: &Schema, original: &Row) -> Result<()> {
    let fields = schema.fields.iter().zip(&original.fields).enumerate();
    for (index, (field, sample)) in fields.filter(|(_, (field, _))| field.role == Role::Given) {
        for (part, value) in parts_to_give(&field.shape, sample) {
            if let Some(cell) = build.cell(index, part) {
                build.set_cell(&cell, value)?;
            }
        }
    }
    Ok(())
}

fn parts_to_give(shape: &Shape, sample: &Sample) -> Vec<(usize, Value)> {
    match (shape, sample) {
        (Shape::Block(_), Sample::Bytes(bytes)) => {
            let offsets = (0..bytes.len()).filter(|&offset| shape.is_compared(offset));
            offsets.map(|offset| (offset, bytes[offset].into())).collect()
        }
        (Shape::Objects(objects), _) if !sample.is_absent() => {
            let (view, leaves) = (objects.view(sample), objects.leaves.len());
            let parts = (0..objects.capacity * leaves).filter(|part| view.is_live(part / leaves));
            parts.map(|part| (part, view.value(part / leaves, part % leaves))).collect()
        }
        _ => vec![(0, sample.number())],
    }
}

/// Gives the port the original's values of the parts that differ.
pub(crate) fn reset(
    port: &mut dyn Side,
    schema: &Schema,
    original: &Row,
    mismatches: &[Mismatch],
) -> Result<()> {
    for mismatch in mismatches {
        let Some(field) = schema.fields.get(mismatch.part.field) else { continue };
        for (index, value) in parts_to_set(&field.shape, original, mismatch) {
            let name = field.part_name(index);
            match (&field.shape, value) {
                (_, Value::Absent) | (Shape::Picture(_), _) => {}
                (Shape::Block(_), Value::Integer(byte)) if let Some(port) = port.port() => {
                    port.set(&name, Data::bytes(&[byte as u8]))?
                }
                _ => set(port, &name, value)?,
            }
        }
    }
    Ok(())
}

/// By their places on the port's side.
fn parts_to_set(shape: &Shape, original: &Row, mismatch: &Mismatch) -> Vec<(usize, Value)> {
    match (shape, mismatch.presence) {
        (_, Presence::Both) => vec![(mismatch.port_index, mismatch.values[0])],
        (Shape::Objects(objects), _) if !objects.has_key() => {
            let (view, leaves) =
                (objects.view(&original.fields[mismatch.part.field]), objects.leaves.len());
            let parts = (mismatch.part.index / leaves * leaves..)
                .take(leaves)
                .filter(|&part| !objects.ignored[part]);
            parts.map(|part| (part, view.value(part / leaves, part % leaves))).collect()
        }
        // Which slot an object should have in the port is the port's own affair.
        _ => Vec::new(),
    }
}

/// Sets one number, which is named like `objects[3].x`.
pub(crate) fn set(side: &mut dyn Side, name: &str, value: Value) -> Result<()> {
    if let Some(port) = side.port() {
        return port.set(name, Data::Number(value));
    }
    let Some(session) = side.session() else { return Ok(()) };
    match session.cell_named(name) {
        Ok(Some(cell)) => session.set_cell(&cell, value),
        // A computed value follows from the others.
        Ok(None) | Err(_) => Ok(()),
    }
}
