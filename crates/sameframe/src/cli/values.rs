//! Parsers for the values of options.

use std::time::Duration;

use sameframe_scenario::expression::parse_number;

pub fn cycles(text: &str) -> Result<u64, String> {
    let cycles =
        u64::try_from(parse_number(text)?).ok().filter(|cycles| (1..=1 << 40).contains(cycles));
    cycles.ok_or_else(|| "give a number of cycles, from 1 to 2^40".into())
}

/// `NAME=1,2,5..9`.
pub fn named_values(text: &str) -> Result<(String, Vec<i64>), String> {
    const MAX_VALUES: usize = 10_000;
    let (name, list) = text.split_once('=').ok_or("write NAME=VALUE")?;
    let mut values = Vec::new();
    for item in list.split(',') {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        let range = parse_number(first)?..=parse_number(last)?;
        if range.is_empty() {
            return Err(format!("`{item}` ends before it starts"));
        }
        values.extend(range.take(MAX_VALUES + 1));
        if values.len() > MAX_VALUES {
            return Err(format!("a sweep may have at most {MAX_VALUES} values"));
        }
    }
    Ok((name.trim().into(), values))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a number of seconds, above 0 and up to 1000000".into())
}
