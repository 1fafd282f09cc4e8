//! Which of a trace's columns holds each field, and columns that look like a mistake.

use std::collections::HashMap;

use sameframe_formats::Trace;
use sameframe_oracle::{Error, Result};
use sameframe_scenario::schema::{Role, Schema, Shape};
use sameframe_types::nearest_name;

use super::{EVENTS, LAYOUT, TICK};

/// Bounds the search for near names, which tries every pair.
const MAX_PAIRS: usize = 1_000_000;

/// Where a trace has a field.
pub(super) enum Columns {
    None,
    /// For each part, its place among the columns of numbers.
    Numbers(Vec<Option<usize>>),
    /// In one column of its own name, as bytes, JSON or a picture's hash.
    Text,
}

/// Each field's columns, and the names of those that hold numbers. `needed` are read even if they are ignored.
pub(super) fn find(
    trace: &Trace,
    schema: &Schema,
    needed: &[usize],
    wants_events: bool,
) -> Result<(Vec<Columns>, Vec<String>)> {
    let (mut numbers, mut known, mut missing) = (Vec::new(), Vec::new(), Vec::new());
    let mut all = Vec::new();
    let nested = if schema.fields.iter().any(|field| !field.shape.number(0).is_declared) {
        trace.nested_columns()
    } else {
        Default::default()
    };
    for (index, field) in schema.fields.iter().enumerate() {
        let is_number = matches!(field.shape, Shape::Number(_));
        let is_wanted = (field.role == Role::Compared || needed.contains(&index))
            && !(is_number && nested.contains(&field.name));
        let is_text = !is_number && trace.has_column(&field.name);
        let has_parts = !is_text && matches!(field.shape, Shape::Number(_) | Shape::Objects(_));
        let mut place_of = |part| {
            let name = field.part_name(part);
            let place = (is_wanted && trace.has_column(&name)).then_some(numbers.len());
            numbers.extend(place.map(|_| name.clone()));
            missing.extend((is_wanted && place.is_none()).then(|| name.clone()));
            known.push(name);
            place
        };
        let places: Vec<_> =
            (0..if has_parts { field.shape.parts() } else { 0 }).map(&mut place_of).collect();
        known.push(field.name.clone());
        all.push(match places.iter().any(Option::is_some) {
            true => Columns::Numbers(places),
            false if is_wanted && is_text => Columns::Text,
            false => {
                missing.extend((is_wanted && !is_number).then(|| field.name.clone()));
                Columns::None
            }
        });
    }
    missing.extend((wants_events && !trace.has_column(EVENTS)).then(|| EVENTS.into()));
    let known = known.iter().map(String::as_str).chain([TICK, EVENTS, LAYOUT]);
    match misspelling(&trace.columns_besides(known), &missing) {
        Some((column, field)) => Err(Error::bad_input(format!(
            "{}: the column `{column}` is no field, and `{field}` has no column. If that is a misspelling, \
             rename the column; if not, add `{field}` to the scenario's `ignore`",
            trace.path().display()
        ))),
        None => Ok((all, numbers)),
    }
}

/// A column that is no field's, and the field with no column that it was probably meant for.
fn misspelling<'a>(columns: &[&'a str], fields: &'a [String]) -> Option<(&'a str, &'a str)> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let by_letters: HashMap<_, _> =
        fields.iter().rev().map(|field| (letters(field), field.as_str())).collect();
    let same_letters =
        columns.iter().find_map(|&column| Some((column, *by_letters.get(&letters(column))?)));
    same_letters.or_else(|| {
        columns.iter().take(MAX_PAIRS / fields.len().max(1)).find_map(|&column| {
            let family = family_of(column);
            let candidates = fields.iter().map(String::as_str).filter(|field| {
                field.len().abs_diff(column.len()) < 8 && family_of(field) != family
            });
            Some((column, nearest_name(column, candidates)?))
        })
    })
}

/// Names that differ only in a number or an axis, as `p1_x` and `p2_y` do, mean different things.
fn family_of(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_ascii_digit(), "").replace(['y', 'z'], "x")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_name_is_a_misspelling_unless_it_is_another_axis_or_player() {
        let is_misspelt = |column, field: &str| misspelling(&[column], &[field.into()]).is_some();
        assert!(
            is_misspelt("p1xspeed", "p1_x_speed")
                && is_misspelt("haeding", "heading")
                && is_misspelt("event", "events")
        );
        assert!(
            !is_misspelt("p2_x", "p1_x")
                && !is_misspelt("camera_y", "camera_x")
                && !is_misspelt("rings", "speed")
        );
    }
}
