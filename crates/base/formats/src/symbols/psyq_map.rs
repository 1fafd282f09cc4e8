//! The `.MAP` of PSYLINK and slink: a table of sections, then every name twice. Source: psx-spx.

use std::ops::RangeInclusive;

use super::{Found, Symbol, SymbolKind, hex_address};
use crate::{Error, Result};

const MAX_SECTIONS: usize = 1000;

pub(super) fn detect(text: &str) -> bool {
    ["Names alphabetically", "Names in address order", "Program entry point"]
        .iter()
        .any(|heading| text.contains(heading))
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    let mut sections: Vec<(RangeInclusive<u32>, SymbolKind)> = Vec::new();
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().take(8).collect();
        let Some(address) = words.first().and_then(|word| hex_address(word)) else { continue };
        match words[1..] {
            [name] => {
                let section = sections.iter().find(|(range, _)| range.contains(&address));
                let kind = linker_made(name)
                    .or(section.map(|&(_, kind)| kind))
                    .unwrap_or(SymbolKind::Label);
                found.push(Symbol::new(name, address, kind))?;
            }
            [stop, length, .., name]
                if hex_address(length) > Some(0) && sections.len() < MAX_SECTIONS =>
            {
                let kind = if name.to_ascii_lowercase().ends_with("text") {
                    SymbolKind::Function
                } else {
                    SymbolKind::Data
                };
                sections.extend(hex_address(stop).map(|stop| (address..=stop, kind)));
            }
            _ => {}
        }
    }
    if found.symbols.is_empty() {
        return Err(Error::new("this PsyQ map lists sections but no names")
            .with_hint("link with /m, or use the .SYM file"));
    }
    Ok(())
}

/// The linker names the bounds of each section and group, as in `_text_org`: numbers, not things in the game.
pub(super) fn linker_made(name: &str) -> Option<SymbolKind> {
    let name = name.to_ascii_lowercase();
    let endings = ["_org", "_orgend", "_obj", "_objend", "_size"];
    (name.starts_with('_') && endings.iter().any(|ending| name.ends_with(ending)))
        .then_some(SymbolKind::Constant)
}
