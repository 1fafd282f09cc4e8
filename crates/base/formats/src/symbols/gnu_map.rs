//! The map that GNU ld writes with `-Map`. It has no sizes, and names statics only by their own sections.

use super::{Found, Symbol, SymbolKind, hex_address};
use crate::Result;

const START: &str = "Linker script and memory map";

pub(super) fn detect(text: &str) -> bool {
    text.contains(START)
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    // Discarded sections are listed above this heading.
    let body = text.split_once(START).map_or(text, |(_, body)| body);
    let (mut section, mut overlay) = ("", None);
    let mut own_sections = Vec::new();
    for line in body.lines().take_while(|line| !line.starts_with("Cross Reference Table")) {
        let mut words: Vec<&str> = line.split_whitespace().take(64).collect();
        let Some(&first) = words.first() else { continue };
        if !first.starts_with("0x") && !first.contains(['(', '*']) {
            // A long name has its address and size on the next line.
            section = words.remove(0);
            if !line.starts_with([' ', '\t']) {
                overlay = None;
            }
        }
        let Some(address) =
            words.first().filter(|word| word.starts_with("0x")).and_then(|word| hex_address(word))
        else {
            continue;
        };
        let symbol = |name: &str, kind| Symbol {
            overlay: overlay.map(str::to_owned),
            ..Symbol::new(name, address, kind)
        };
        match words[1..] {
            [_, "load", "address", _] if kind_of(section) == SymbolKind::Label => {
                overlay = Some(section.trim_start_matches('.'));
            }
            [size, _, ..] if size.starts_with("0x") => {
                if let Some(name) = function_of(section) {
                    own_sections.push(Symbol {
                        size: hex_address(size),
                        ..symbol(name, SymbolKind::Function)
                    });
                }
            }
            [name, "=", ..] if name != "." => {
                found.push(Symbol::new(name, address, assigned_kind(name)))?
            }
            ["PROVIDE", name, "=", ..] => {
                let name = name.trim_start_matches('(');
                found.push(Symbol::new(name, address, assigned_kind(name)))?;
            }
            [name, ..]
                if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && name != "ASSERT" =>
            {
                found.push(symbol(&words[1..].join(" "), kind_of(section)))?;
            }
            _ => {}
        }
    }
    // These come first, so that their sizes outlive the plain rows of the same names.
    own_sections.retain(|symbol| symbol.size.is_some_and(|size| size > 0));
    let rows = std::mem::take(&mut found.symbols);
    own_sections.into_iter().chain(rows).try_for_each(|symbol| found.push(symbol))
}

/// `-ffunction-sections` puts `f` in `.text.f`.
fn function_of(section: &str) -> Option<&str> {
    let name = section.strip_prefix(".text.")?;
    let name = ["startup.", "unlikely.", "hot."]
        .iter()
        .find_map(|group| name.strip_prefix(group))
        .unwrap_or(name);
    (!matches!(name, "startup" | "unlikely" | "hot")).then_some(name)
}

fn kind_of(section: &str) -> SymbolKind {
    const DATA: [&str; 8] =
        [".data", ".rodata", ".rdata", ".sdata", ".bss", ".sbss", ".scommon", "COMMON"];
    if section.starts_with(".text") {
        SymbolKind::Function
    } else if DATA.iter().any(|name| section.starts_with(name)) {
        SymbolKind::Data
    } else {
        SymbolKind::Label
    }
}

/// A script assigns both addresses and lengths, and only the name tells which.
fn assigned_kind(name: &str) -> SymbolKind {
    let name = name.to_ascii_lowercase();
    if ["_size", "_len"].iter().any(|ending| name.ends_with(ending)) {
        SymbolKind::Constant
    } else {
        SymbolKind::Label
    }
}
