//! Ghidra's exported symbol and function tables, and PS2Recomp's `Name,Start,End,Size`. Columns go by name.

use super::{Found, Symbol, SymbolKind, hex_address};
use crate::{Error, Result};

const NAME: &[&str] = &["name", "label", "symbol"];
const ADDRESS: &[&str] = &["location", "start", "address"];
/// Ghidra's own labels for the parts of a `switch`, which would hide the function around them.
const NOISE: [&str; 4] = ["caseD_", "switchD", "switchdataD_", "LAB_"];

pub(super) fn detect(text: &str) -> bool {
    header(text).is_some()
}

/// Where the header starts, its delimiter and its cells in lower case.
fn header(text: &str) -> Option<(usize, u8, Vec<String>)> {
    let mut offset = 0;
    for line in text.split_inclusive('\n').take(50).take_while(|line| line.len() < 4096) {
        for delimiter in [b',', b';', b'\t'] {
            let cells = line
                .split(char::from(delimiter))
                .map(|cell| cell.trim().trim_matches('"').trim().to_lowercase());
            let cells: Vec<String> = cells.collect();
            if column(&cells, NAME).is_some() && column(&cells, ADDRESS).is_some() {
                return Some((offset, delimiter, cells));
            }
        }
        offset += line.len();
    }
    None
}

fn column(header: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| cell == name))
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    let Some((offset, delimiter, header)) = header(text) else { return Ok(()) };
    let lines_above = text[..offset].lines().count();
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .flexible(true)
        .from_reader(&text.as_bytes()[offset..]);
    let lists_functions =
        column(&header, &["end", "function size", "function signature"]).is_some();
    for record in reader.records() {
        let record = record.map_err(|e| Error::new(e.to_string()))?;
        let cell = |names| {
            column(&header, names).and_then(|index| record.get(index)).map_or("", str::trim)
        };
        let (name, location) = (cell(NAME), cell(ADDRESS));
        let (space, digits) = location.rsplit_once(':').unwrap_or(("", location));
        let space = space.trim_end_matches(':');
        if name.is_empty() || NOISE.iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        let Some(address) = hex_address(digits) else {
            // Parameters, locals and imports are at `Stack[0x4]`, `a0` or `External[?]`.
            if location.starts_with(|c: char| c.is_ascii_digit()) {
                found.skip(
                    lines_above + record.position().map_or(0, |p| p.line() as usize),
                    location,
                );
            }
            continue;
        };
        let kind = match cell(&["type", "symbol type"]).to_lowercase() {
            kind if kind.contains("param") || kind.contains("var") => continue,
            kind if kind.contains("function") || lists_functions => SymbolKind::Function,
            kind if kind.contains("data") => SymbolKind::Data,
            _ => SymbolKind::Label,
        };
        let to_end = hex_address(cell(&["end"])).and_then(|end| end.checked_sub(address));
        let size = to_end.or_else(|| cell(&["function size", "size"]).parse().ok());
        let overlay = (!matches!(space, "" | "ram")).then(|| space.to_owned());
        found.push(Symbol { size, overlay, ..Symbol::new(name, address, kind) })?;
    }
    Ok(())
}
