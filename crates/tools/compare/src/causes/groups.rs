//! Which of the parts that begin to differ on one tick follow from which.
//!
//! The tick is replayed with the port's value put into one part, just after the original's last write
//! to it. The others that then come out as the port has them are its followers.

use sameframe_machine::{Address, Moment};
use sameframe_scenario::{Cell, Session};
use sameframe_types::Value;

use super::object_of;
use crate::scan::Mismatch;

const MAX_SUSPECTS: usize = 4096;
const MAX_GROUPS: usize = 4;
/// Besides the part that was written first, so many that the original did not write are tried.
const MAX_UNWRITTEN_TRIED: usize = 3;

type Poke = (Moment, Address, Vec<u8>);

struct Suspect {
    index: usize,
    cell: Cell,
    port_value: Value,
    written: Option<Moment>,
    object: Option<(usize, usize)>,
}

impl Suspect {
    /// Whether the two were stored at once, or are bytes of what may be one variable.
    fn goes_with(&self, other: &Self) -> bool {
        let are_bytes = [self, other]
            .iter()
            .all(|own| own.cell.number.primitive.width() == 1 && own.object.is_none());
        self.written == other.written
            && (self.written.is_some()
                || (are_bytes && self.cell.at / 2 == other.cell.at / 2)
                || self.index == other.index)
    }
}

/// Indices of `mismatches`, each group's cause first. The likeliest cause's group comes first.
pub(super) fn by_experiment(session: &mut Session, mismatches: &[Mismatch]) -> Vec<Vec<usize>> {
    let mut pending = if mismatches.len() > 1 { suspects(session, mismatches) } else { Vec::new() };
    let (mut groups, mut pokes) = (Vec::new(), Vec::new());
    while !pending.is_empty() && groups.len() < MAX_GROUPS {
        let unwritten = (1..pending.len()).filter(|&index| pending[index].written.is_none());
        let heads = std::iter::once(0).chain(unwritten.take(MAX_UNWRITTEN_TRIED));
        let trials: Vec<_> = heads.map(|head| try_head(session, &pending, head, &pokes)).collect();
        let Some((group, all_pokes)) =
            trials.into_iter().rev().max_by_key(|(group, _)| group.len())
        else {
            break;
        };
        pending.retain(|suspect| !group.contains(&suspect.index));
        groups.push(group);
        pokes = all_pokes;
    }
    // What is not in memory cannot be tried, and most often follows from what is.
    let placed: std::collections::HashSet<_> = groups.iter().flatten().copied().collect();
    groups.resize_with(groups.len().max(1), Vec::new);
    groups[0].extend((0..mismatches.len()).filter(|index| !placed.contains(index)));
    groups
}

/// Those in memory, in the order of the original's writes, and then those that it did not write.
fn suspects(session: &mut Session, mismatches: &[Mismatch]) -> Vec<Suspect> {
    let schema = session.schema().clone();
    let suspect = |(index, mismatch): (usize, &Mismatch)| {
        schema.fields.get(mismatch.part.field)?;
        let cell = session.cell(mismatch.part.field, mismatch.part.index)?;
        Some(Suspect {
            index,
            cell,
            port_value: mismatch.values[1],
            written: None,
            object: object_of(&schema, mismatch.part),
        })
    };
    let mut suspects: Vec<_> =
        mismatches.iter().enumerate().filter_map(suspect).take(MAX_SUSPECTS).collect();
    let moments = session.last_write_moments(&cells(&suspects));
    suspects.iter_mut().zip(moments).for_each(|(suspect, moment)| suspect.written = moment);
    suspects.sort_by_key(|suspect| suspect.written.unwrap_or(Moment::MAX));
    suspects
}

fn cells(suspects: &[Suspect]) -> Vec<Cell> {
    suspects.iter().map(|suspect| suspect.cell.clone()).collect()
}

/// The group that `head` would have, and the pokes so far with its own.
fn try_head(
    session: &mut Session,
    pending: &[Suspect],
    head: usize,
    earlier: &[Poke],
) -> (Vec<usize>, Vec<Poke>) {
    let head = &pending[head];
    let tick_start = session.tick_span(session.ticks()).map_or(0, |span| span.start);
    let poke = |own: &Suspect| {
        let bytes = own.cell.with_value(session.context().emulator, own.port_value)?;
        Some((own.written.unwrap_or(tick_start), own.cell.at, bytes))
    };
    let mut pokes = earlier.to_vec();
    pokes.extend(pending.iter().filter(|own| own.goes_with(head)).filter_map(poke));
    pokes.sort();
    let values =
        if pending.len() > 1 { session.what_if(&pokes, &cells(pending)) } else { Vec::new() };
    let follows = |(own, value): &(&Suspect, Value)| {
        let is_in_same_object = own.object.is_some() && own.object == head.object;
        own.index != head.index
            && (own.goes_with(head)
                || is_in_same_object
                || own.cell.number.same(*value, own.port_value))
    };
    let followers = pending.iter().zip(values).filter(follows).map(|(own, _)| own.index);
    (std::iter::once(head.index).chain(followers).collect(), pokes)
}
