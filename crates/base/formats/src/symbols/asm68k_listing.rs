//! Listings of SN Systems' asm68k. They have no symbol table, so names come from the source lines.
//!
//! A line is an address, then the bytes assembled or `=` and a value, then the source from a fixed column.

use std::collections::HashMap;

use super::{Found, Symbol, SymbolKind, hex_address, is_68000_ram, mostly};
use crate::Result;

const ADDRESS_DIGITS: usize = 8;
const SOURCE_COLUMN: usize = 36;
const DATA_DIRECTIVES: [&str; 4] = ["dc", "ds", "dcb", "incbin"];
/// A name before one of these is not an address.
const NAMING_DIRECTIVES: [&str; 11] =
    ["macro", "macros", "equ", "equs", "equr", "reg", "set", "=", "rs", "substr", "group"];

struct Line<'a> {
    address: u32,
    /// The bytes, or `=` and a value.
    output: &'a str,
    label: Option<&'a str>,
    /// In lower case, without its size.
    operation: String,
}

pub(super) fn detect(text: &str) -> bool {
    mostly(text, |line| parse(line).is_some_and(|_| line.len() > SOURCE_COLUMN))
}

fn parse(line: &str) -> Option<Line<'_>> {
    let (margin, source) = line.split_at_checked(line.len().min(SOURCE_COLUMN))?;
    let (address, output) = margin.split_at_checked(ADDRESS_DIGITS)?;
    let is_listed = |word: &str| match word.strip_prefix('=') {
        Some(value) => hex_address(value).is_some(),
        None => {
            let bytes = word.trim_end_matches(['+', 'M']);
            bytes.len() <= 4 && bytes.bytes().all(|b| b.is_ascii_hexdigit())
        }
    };
    let has_gaps = output.starts_with(' ') && margin.ends_with(' ');
    if !output.split_whitespace().all(is_listed) || !(has_gaps || source.is_empty()) {
        return None;
    }
    let source = source.split(';').next().filter(|source| !source.starts_with('*')).unwrap_or("");
    let first = source.split_whitespace().next().unwrap_or_default();
    let has_label = !source.starts_with([' ', '\t']) || first.contains(':');
    let mut words = source.split([' ', '\t', ':']).filter(|word| !word.is_empty());
    let label = if has_label { words.next().and_then(|word| word.split('=').next()) } else { None };
    let operation = words.next().and_then(|word| word.split('.').next()).unwrap_or_default();
    Some(Line {
        address: hex_address(address)?,
        // `M` marks a macro's expansion.
        output: output.trim_matches([' ', 'M']),
        label: label.filter(|label| !label.is_empty() && !label.contains(['\\', '"', '\''])),
        operation: operation.to_ascii_lowercase(),
    })
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    found.address_mask = Found::M68000_ADDRESS_BITS;
    let mut reader = Reader::default();
    let mut in_macro = false;
    for line in text.lines().filter_map(parse) {
        match line.operation.as_str() {
            "macro" => in_macro = true,
            "endm" => in_macro = false,
            _ if in_macro => {}
            _ => reader.read(&line, found)?,
        }
    }
    Ok(())
}

#[derive(Default)]
struct Reader<'a> {
    /// The latest label that is not local.
    parent: &'a str,
    /// The labels since the latest bytes, whose kind the next bytes tell.
    pending: Vec<usize>,
    /// Where each assigned name is, since a variable keeps only its last value.
    assigned: HashMap<String, usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &Line<'a>, found: &mut Found) -> Result<()> {
        match (line.label, line.output.strip_prefix('=').and_then(hex_address)) {
            (Some(name), Some(value)) => return self.assign(name, value, found),
            (Some(name), None) if !NAMING_DIRECTIVES.contains(&line.operation.as_str()) => {
                self.label(name, line.address, found)?;
            }
            _ => {}
        }
        if DATA_DIRECTIVES.contains(&line.operation.as_str()) {
            for index in self.pending.drain(..) {
                found.symbols[index].kind = SymbolKind::Data;
            }
        } else if !line.output.is_empty() {
            self.pending.clear();
        }
        Ok(())
    }

    fn label(&mut self, name: &'a str, address: u32, found: &mut Found) -> Result<()> {
        let index = found.symbols.len();
        found.push(Symbol::new(self.full_name(name), address, SymbolKind::Label))?;
        self.pending.extend(index..found.symbols.len());
        if !is_local(name) {
            self.parent = name;
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, value: u32, found: &mut Found) -> Result<()> {
        let kind = if is_68000_ram(value) { SymbolKind::Label } else { SymbolKind::Constant };
        let symbol = Symbol::new(self.full_name(name), value, kind);
        if let Some(&index) = self.assigned.get(&symbol.name) {
            found.symbols[index] = symbol;
            return Ok(());
        }
        let index = found.symbols.len();
        found.push(symbol)?;
        self.assigned.extend(found.symbols.get(index).map(|symbol| (symbol.name.clone(), index)));
        Ok(())
    }

    /// A local label is `parent.name`, as in the listings of AS.
    fn full_name(&self, name: &str) -> String {
        if is_local(name) { format!("{}.{}", self.parent, &name[1..]) } else { name.into() }
    }
}

fn is_local(name: &str) -> bool {
    name.starts_with(['@', '.'])
}
