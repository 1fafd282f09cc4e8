//! The `.MAP` of PSYLINK and slink: a table of sections, then every name twice. Source: psx-spx.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::{Found, Symbol, SymbolKind, hex_address};
use crate::{Error, Result};

const MAX_SECTIONS: usize = 1000;

pub(super) fn detect(text: &str) -> bool {
    ["Names alphabetically", "Names in address order", "Program entry point"]
        .iter()
        .any(|heading| text.contains(heading))
}

struct Section<'a> {
    range: RangeInclusive<u32>,
    kind: SymbolKind,
    group: &'a str,
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    let rows = || {
        text.lines().filter_map(|line| {
            let mut words = line.split_whitespace().take(8);
            Some((hex_address(words.next()?)?, words.collect::<Vec<_>>()))
        })
    };
    let sections = rows().filter_map(|(start, words)| section(start, &words));
    let sections: Vec<Section> = sections.take(MAX_SECTIONS).collect();
    let overlays = overlay_groups(&sections);
    for (address, words) in rows() {
        let [name] = words[..] else { continue };
        found.push(match linker_made(name) {
            Some(kind) => Symbol::new(name, address, kind),
            None => placed(name, address, &sections, &overlays),
        })?;
    }
    if found.symbols.is_empty() {
        return Err(Error::new("this PsyQ map lists sections but no names")
            .with_hint("link with /m, or use the .SYM file"));
    }
    Ok(())
}

fn section<'a>(start: u32, words: &[&'a str]) -> Option<Section<'a>> {
    let (stop, length, group, name) = match *words {
        [stop, length, _, group, name] => (stop, length, group, name),
        [stop, length, .., name] => (stop, length, name, name),
        _ => return None,
    };
    let is_code = name.to_ascii_lowercase().ends_with("text");
    let kind = if is_code { SymbolKind::Function } else { SymbolKind::Data };
    let range = start..=hex_address(stop)?;
    (hex_address(length)? > 0).then_some(Section { range, kind, group })
}

/// The groups that share addresses with another.
fn overlay_groups<'a>(sections: &[Section<'a>]) -> HashSet<&'a str> {
    let overlaps = |a: &Section, b: &Section| {
        a.group != b.group && a.range.start() <= b.range.end() && b.range.start() <= a.range.end()
    };
    let shared = sections.iter().filter(|a| sections.iter().any(|b| overlaps(a, b)));
    shared.map(|section| section.group).collect()
}

/// The map does not say which section a name is in, so it gets only what all those at its address agree on.
fn placed(name: &str, address: u32, sections: &[Section], overlays: &HashSet<&str>) -> Symbol {
    let covering = || sections.iter().filter(|section| section.range.contains(&address));
    let kind = common(covering().map(|section| section.kind)).unwrap_or(SymbolKind::Label);
    let group = common(covering().map(|section| section.group));
    let overlay = group.filter(|group| overlays.contains(group)).map(str::to_owned);
    Symbol { overlay, ..Symbol::new(name, address, kind) }
}

fn common<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|value| value == *first))
}

/// The linker names the bounds of each section and group, as in `_text_org`: numbers, not things in the game.
pub(super) fn linker_made(name: &str) -> Option<SymbolKind> {
    let name = name.to_ascii_lowercase();
    let endings = ["_org", "_orgend", "_obj", "_objend", "_size"];
    (name.starts_with('_') && endings.iter().any(|ending| name.ends_with(ending)))
        .then_some(SymbolKind::Constant)
}
