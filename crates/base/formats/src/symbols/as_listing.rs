//! Listings of the AS macro assembler. Values come from the symbol table at the end.
//!
//! The table does not say which processor a label belongs to, nor whether code or data follows it,
//! so the body is read for that: a sound driver's Z80 labels must not describe 68000 addresses.

use std::collections::HashMap;

use super::as_lines::listing_lines;
use super::{Found, Symbol, SymbolKind, hex_address, is_68000_ram};
use crate::Result;

const TABLE: &str = "Symbol Table (* = unused)";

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
    let mut pending = Vec::new();
    for line in listing_lines(body) {
        match line.label {
            Some(label) if line.is_z80 => drop(kinds.insert(label, SymbolKind::Constant)),
            _ if line.output.starts_with('=') && !line.is_any(&["label"]) => {}
            label => pending.extend(label),
        }
        if (line.is_any(&["ds"]) || line.output == "(STRUCT)") && line.address < 0x1_0000 {
            // Space reserved this low is the Z80's RAM, which is laid out before its `cpu` line.
            kinds.extend(pending.drain(..).map(|label| (label, SymbolKind::Constant)));
        } else if line.is_any(&["dc", "ds", "dcb", "binclude", "incbin"]) {
            kinds.extend(pending.drain(..).map(|label| (label, SymbolKind::Data)));
        } else if !line.operation.is_empty() && line.assembled_bytes() > 0 {
            pending.clear();
        }
    }
    kinds
}
