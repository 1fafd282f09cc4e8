//! Traces with one JSON object a line. The columns are all the keys on any line.
//! The keys under `fields` count as the line's own, so a port's answers on the pipe protocol are a trace.
//!
//! A JSON number is always decimal; the radix applies to strings.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::header::LINES_SEARCHED;
use super::{Cell, Radix, Table, cell};
use crate::{Error, Result, limits, text};

/// A line that is an object makes it JSON, even if others are not: as CSV it would give senseless columns.
pub(super) fn detect(text: &str) -> Result<bool> {
    let first_lines = || content_lines(text).map(|(_, line)| line).take(LINES_SEARCHED);
    let is_array = first_lines().next().is_some_and(|line| line == "[" || line.starts_with("[{"));
    if is_array {
        return Err(Error::new("this is a JSON array")
            .with_hint("a trace has one object on each line, as `jq -c '.[]'` writes them"));
    }
    let starts_with_object = first_lines().next().is_some_and(|line| line.starts_with('{'));
    Ok(starts_with_object || first_lines().any(|line| line.starts_with("{\"")))
}

fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text::numbered_lines(text).map(|(number, line)| (number, line.trim()));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"))
}

fn objects(text: &str) -> impl Iterator<Item = Result<(usize, Map<String, Value>)>> {
    content_lines(text).map(|(number, line)| {
        let not_json = |e: serde_json::Error| {
            Error::new(format!("not a JSON object, at character {}", e.column())).at_line(number)
        };
        let mut object: Map<_, _> = serde_json::from_str(line).map_err(not_json)?;
        if let Some(Value::Object(fields)) = object.get_mut("fields") {
            let fields = std::mem::take(fields);
            object.shift_remove("fields");
            object.extend(fields);
        }
        Ok((number, object))
    })
}

pub(super) fn columns(text: &str) -> Result<Vec<String>> {
    let (mut columns, mut seen) = (Vec::new(), HashSet::new());
    for object in objects(text) {
        let keys = object?.1.into_iter().map(|(key, _)| key);
        columns.extend(keys.filter(|key| seen.insert(key.clone())));
        if columns.len() > limits::TRACE_COLUMNS {
            break;
        }
    }
    Ok(columns)
}

/// The columns that hold a list or an object on any line.
pub(super) fn nested_columns(text: &str) -> HashSet<String> {
    let entries = objects(text).flatten().flat_map(|(_, object)| object);
    entries.filter(|(_, value)| value.is_object() || value.is_array()).map(|(key, _)| key).collect()
}

pub(super) fn read(text: &str, radix: Radix, table: &mut Table) -> Result<()> {
    let names = table.names().to_vec();
    for object in objects(text) {
        let (line, object) = object?;
        let cells = names.iter().map(|name| match object.get(name) {
            None | Some(Value::Null) => Ok(Cell::Empty),
            Some(Value::String(text)) => cell::parse(text.trim(), radix, false),
            Some(Value::Number(number)) if number.is_f64() => {
                Ok(number.as_f64().map_or(Cell::Empty, Cell::Float))
            }
            Some(other) => cell::parse(&other.to_string(), Radix::Decimal, false),
        });
        table.push_row(line, cells)?;
    }
    Ok(())
}

pub(super) fn read_text(text: &str, name: &str) -> Result<Vec<String>> {
    let text_of = |(_, mut object): (_, Map<String, Value>)| match object.remove(name) {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text,
        Some(other) => other.to_string(),
    };
    objects(text).map(|object| object.map(text_of)).collect()
}
