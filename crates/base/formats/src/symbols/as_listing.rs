//! Listings of the AS macro assembler. Values come from the symbol table at the end.
//!
//! The table does not say which processor a label belongs to, nor whether code or data follows it,
//! so the body is read for that: a sound driver's Z80 labels must not describe 68000 addresses.

use std::collections::HashMap;

use super::{Found, Symbol, SymbolKind, hex_address, is_68000_ram};
use crate::Result;

const TABLE: &str = "Symbol Table (* = unused)";
/// The column, after the address's colon, where the source text starts.
const SOURCE_COLUMN: usize = 21;

pub(super) fn detect(text: &str) -> bool {
    text.contains(TABLE)
}

pub(super) fn lacks_table(text: &str) -> bool {
    text.trim_start().starts_with("AS V") && !detect(text)
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    let (body, table) = text.rsplit_once(TABLE).unwrap_or(("", text));
    let labels = classify_labels(body);
    found.address_mask = Found::M68000_ADDRESS_BITS;
    for entry in table.lines().flat_map(|line| line.split('|')) {
        let Some((name, rest)) = entry.split_once(" :") else { continue };
        let mut words = rest.split_whitespace();
        let (Some(value), Some(segment), None) =
            (words.next().and_then(hex_address), words.next(), words.next())
        else {
            continue;
        };
        let name = name.trim().trim_start_matches('*');
        // The labels `+`, `-` and `/` are listed under made-up names, which tell a reader nothing.
        if ["__forw", "__back"].iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        let in_ram = is_68000_ram(value);
        // A local label is `parent.name`, and belongs to its parent's processor.
        let of_z80 =
            || labels.get(name.split('.').next()?).filter(|&&kind| kind == SymbolKind::Constant);
        let kind = match (of_z80().or(labels.get(name)), segment) {
            (Some(SymbolKind::Constant), _) => SymbolKind::Constant,
            // `-` marks whatever was assigned with `=`: mostly numbers, but in some projects all of RAM.
            (_, "-") if in_ram => SymbolKind::Label,
            (_, "-") => SymbolKind::Constant,
            _ if in_ram => SymbolKind::Data,
            (kind, _) => kind.copied().unwrap_or(SymbolKind::Label),
        };
        found.push(Symbol::new(name, value, kind))?;
    }
    Ok(())
}

/// The labels that data follows, and as constants those of the Z80.
fn classify_labels(body: &str) -> HashMap<&str, SymbolKind> {
    let mut kinds = HashMap::new();
    let (mut in_z80, mut saved, mut pending) = (false, Vec::new(), Vec::new());
    // Each line is `(depth) line/ address : bytes    source`.
    for (place, rest) in body.lines().filter_map(|line| line.split_once(" :")) {
        let Some((bytes, source)) = rest.split_at_checked(SOURCE_COLUMN) else { continue };
        let source = source.split(';').next().unwrap_or_default();
        let mut words = source
            .split(|c: char| c.is_ascii_whitespace() || c == ':')
            .filter(|word| !word.is_empty());
        let has_colon = source.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        if has_colon || !source.starts_with([' ', '\t']) {
            match words.next() {
                Some(label) if in_z80 => drop(kinds.insert(label, SymbolKind::Constant)),
                label => pending.extend(label),
            }
        }
        let Some(operation) = words.next() else { continue };
        let is = |name: &str| {
            operation.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case(name))
        };
        if is("cpu") {
            in_z80 = words.next().is_some_and(|cpu| cpu.starts_with(['z', 'Z']));
        } else if is("save") {
            saved.push(in_z80);
        } else if is("restore") {
            in_z80 = saved.pop().unwrap_or(false);
        } else if (is("ds") || bytes.contains("(STRUCT)")) && is_below_64_kib(place) {
            // Space reserved this low is the Z80's RAM, which is laid out before its `cpu` line.
            kinds.extend(pending.drain(..).map(|label| (label, SymbolKind::Constant)));
        } else if ["dc", "ds", "dcb", "binclude", "incbin"].into_iter().any(is) {
            kinds.extend(pending.drain(..).map(|label| (label, SymbolKind::Data)));
        } else if bytes.trim_start().starts_with(|c: char| c.is_ascii_hexdigit()) {
            pending.clear();
        }
    }
    kinds
}

fn is_below_64_kib(place: &str) -> bool {
    place.rsplit([' ', '/']).next().and_then(hex_address).is_some_and(|address| address < 0x1_0000)
}
