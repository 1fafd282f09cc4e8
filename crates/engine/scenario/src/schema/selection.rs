//! `ignore`, `--ignore` and `--only`. A pattern that picks nothing is a mistake, and is refused.

use std::ops::Range;

use sameframe_oracle::Result;
use sameframe_types::Pattern;

use super::{Field, Role, Schema, Shape};
use crate::{Located, Place, Scenario};

pub(super) fn apply(schema: &mut Schema, scenario: &Scenario) -> Result<()> {
    let given = |option: &str, texts: &[String]| -> Vec<_> {
        let pattern = |text: &String| match scenario.fields().position(text) {
            Some(_) => Pattern::exact(text),
            None => Pattern::new(text),
        };
        texts
            .iter()
            .map(|text| Located { value: pattern(text), place: Place::whole(option) })
            .collect()
    };
    let settings = scenario.settings();
    let ignored = [scenario.spec().ignored.clone(), given("--ignore", &settings.ignore)].concat();
    let only = given("--only", &settings.only);
    let accepted =
        scenario.spec().accepted.iter().map(|entry| (&entry.value.pattern, &entry.place));
    for (pattern, place) in
        ignored.iter().chain(&only).map(|entry| (&entry.value, &entry.place)).chain(accepted)
    {
        check(pattern, place, schema, scenario)?;
    }
    for field in schema.fields.iter_mut().filter(|field| field.role == Role::Compared) {
        let mut gaps: Vec<_> =
            ignored.iter().flat_map(|entry| picked(&entry.value, field)).collect();
        if !only.is_empty() {
            let kept = only.iter().flat_map(|entry| picked(&entry.value, field)).collect();
            gaps.extend(complement(kept, field.shape.parts()));
        }
        leave_out(field, gaps);
    }
    let picks_events = |entry: &Located<Pattern>| entry.value.matches("events", "");
    schema.ignores_events =
        ignored.iter().any(picks_events) || !(only.is_empty() || only.iter().any(picks_events));
    let listed = |word: &str, entries: &[Located<Pattern>]| -> Vec<_> {
        entries.iter().map(|entry| format!("{word}{}", entry.value)).collect()
    };
    schema.selections = [listed("", &ignored), listed("all but ", &only)].concat();
    Ok(())
}

fn check(pattern: &Pattern, place: &Place, schema: &Schema, scenario: &Scenario) -> Result<()> {
    let text = pattern.to_string();
    if scenario.fields().position(&text).is_some()
        || (scenario.has_events() && text == "events")
        || schema.fields.iter().any(|field| !picked(pattern, field).is_empty())
    {
        return Ok(());
    }
    let root = text.split(['[', '.']).next().unwrap_or_default();
    let hint = match scenario.fields().position(root).map(|field| &schema.fields[field]) {
        Some(Field { name, shape, .. }) => {
            format!("its parts are named like `{name}{}`", shape.path(0))
        }
        None => scenario.fields().suggestion(root),
    };
    Err(place.error(format_args!("`{text}` matches no field, and no part of one; {hint}")))
}

/// The parts of a field that a pattern covers.
fn picked(pattern: &Pattern, field: &Field) -> Vec<Range<usize>> {
    let parts = field.shape.parts();
    let within = |range: Range<u64>| {
        range.start.min(parts as u64) as usize..range.end.min(parts as u64) as usize
    };
    let mut ranges: Vec<_> = match &field.shape {
        _ if pattern.matches(&field.name, "") => std::iter::once(0..parts).collect(),
        Shape::Block(_) => pattern.indices_in(&field.name).map(within).into_iter().collect(),
        Shape::Objects(objects) => (0..parts)
            .filter(|&part| pattern.matches(&field.name, &objects.path(part)))
            .map(|part| part..part + 1)
            .collect(),
        Shape::Number(_) | Shape::Picture(_) => Vec::new(),
    };
    ranges.retain(|range| !range.is_empty());
    ranges
}

fn complement(mut ranges: Vec<Range<usize>>, length: usize) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let (mut gaps, mut next) = (Vec::new(), 0);
    for range in ranges {
        gaps.push(next..range.start);
        next = next.max(range.end);
    }
    gaps.push(next..length);
    gaps.retain(|gap| !gap.is_empty());
    gaps
}

fn leave_out(field: &mut Field, gaps: Vec<Range<usize>>) {
    let mut is_whole = complement(gaps.clone(), field.shape.parts()).is_empty();
    match &mut field.shape {
        Shape::Objects(objects) => gaps.into_iter().for_each(|gap| objects.ignored[gap].fill(true)),
        Shape::Block(block) => {
            gaps.into_iter().for_each(|gap| block.leave_out(gap));
            is_whole = block.compared(0..block.length as usize).next().is_none();
        }
        Shape::Number(_) | Shape::Picture(_) => {}
    }
    if is_whole {
        field.role = Role::Ignored;
    }
}
