//! splat's `symbol_addrs.txt`: `name = 0x80010000; // type:func size:0x10 segment:main`.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Found, Symbol, SymbolKind, hex_address, mostly};
use crate::{Result, text};

/// A row with `rom:` and no `segment:` is in an overlay that is named after the offset.
const BY_ROM: &str = "rom_";
const MAX_FILENAME_BYTES: usize = 253;

pub(super) fn is_blank_or_comment(line: &str) -> bool {
    line.is_empty() || ["//", "/*", "#", ";"].iter().any(|start| line.starts_with(start))
}

pub(super) fn detect(text: &str) -> bool {
    // `ticks = 900` is a scenario's line, and `0x80010000 main size=8` is from a list that starts with addresses.
    let is_row = |line: &str| {
        (line.contains([';', '$']) || line.contains("0x") || line.contains("0X"))
            && !line.starts_with(|c: char| c.is_ascii_digit())
    };
    mostly(text, |line| is_row(line) && assignment(line).is_some())
}

pub(super) fn read(text: &str, found: &mut Found) -> Result<()> {
    let mut in_comment = false;
    for (number, line) in text::numbered_lines(text) {
        let line = line.trim();
        if in_comment || line.starts_with("/*") {
            in_comment = !line.contains("*/");
        } else if !is_blank_or_comment(line) {
            match assignment(line) {
                Some((name, address, rest)) => {
                    symbol(name, address, rest).map_or(Ok(()), |s| found.push(s))?
                }
                None => found.skip(number, line),
            }
        }
    }
    Ok(())
}

/// The name, the address and what follows. C++ names may hold `=`, so the last one before the `;` counts.
fn assignment(line: &str) -> Option<(&str, u32, &str)> {
    let (statement, rest) =
        line.split_once(';').or_else(|| line.split_once("//")).unwrap_or((line, ""));
    let (name, value) = statement.rsplit_once('=')?;
    Some((name.trim(), number(value.trim())?, rest))
}

pub(super) fn number(text: &str) -> Option<u32> {
    if text.starts_with('$') || text::strip_prefix_any_case(text, "0x").is_some() {
        hex_address(text)
    } else {
        text.parse().ok()
    }
}

/// `None` for a row marked `ignore:true`.
fn symbol(name: &str, address: u32, comment: &str) -> Option<Symbol> {
    let mut symbol = Symbol::new(name, address, SymbolKind::Label);
    let words = comment.split([' ', '\t', '/', ';']).map(|word| word.trim_end_matches(','));
    for (key, value) in words.filter_map(|word| word.split_once(':')) {
        let key = key.to_ascii_lowercase();
        match key.as_str() {
            "ignore" if truth(value) == Some(true) => return None,
            "size" => symbol.size = number(value),
            "rom" => symbol.rom_offset = number(value),
            "segment" if !value.is_empty() => symbol.overlay = Some(value.into()),
            "type" if !value.is_empty() => symbol.kind = kind_of(value),
            _ => {}
        }
        if is_kept(&key, value) {
            symbol.attributes.push(format!("{key}:{value}"));
        }
    }
    symbol.overlay = symbol.overlay.or(symbol.rom_offset.map(|rom| format!("{BY_ROM}{rom:x}")));
    Some(symbol)
}

fn kind_of(type_name: &str) -> SymbolKind {
    match type_name.to_ascii_lowercase().as_str() {
        "func" => SymbolKind::Function,
        "label" | "jtbl_label" | "alabel" => SymbolKind::Label,
        _ => SymbolKind::Data,
    }
}

fn truth(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "y" => Some(true),
        "false" | "off" | "no" | "n" => Some(false),
        _ => None,
    }
}

/// Whether splat takes this attribute and [`Symbol`] has no field for it. splat refuses other words with a colon.
fn is_kept(key: &str, value: &str) -> bool {
    match key {
        _ if value.is_empty() || value.contains(':') => false,
        "type" => kind_of(value) != SymbolKind::Function,
        "name_end" | "filename" | "visibility" | "function_owner" | "align" => true,
        "" | "ignore" | "allow_duplicated" => false,
        _ => truth(value).is_some(),
    }
}

pub(super) fn write(symbols: &[Symbol]) -> String {
    let placed = || symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Constant);
    let mut names = HashMap::<_, usize>::new();
    let mut addresses = HashMap::<_, usize>::new();
    for symbol in placed() {
        *names.entry(as_name(&symbol.name)).or_default() += 1;
        *addresses.entry(symbol.address).or_default() += 1;
    }
    let mut text = String::new();
    for symbol in placed() {
        let name = as_name(&symbol.name);
        let mut attributes = attributes(symbol);
        if names[&name] > 1 || addresses[&symbol.address] > 1 {
            attributes.push("allow_duplicated:True".into());
        }
        let marker = if attributes.is_empty() { "" } else { " // " };
        _ = writeln!(text, "{name} = {:#010X};{marker}{}", symbol.address, attributes.join(" "));
    }
    text
}

fn attributes(symbol: &Symbol) -> Vec<String> {
    let is_made_up = |overlay: &str| overlay.strip_prefix(BY_ROM).and_then(hex_address).is_some();
    let segment = symbol.overlay.as_deref().filter(|overlay| !is_made_up(overlay));
    // splat names a file after each symbol, unless it is told another name.
    let needs_filename = (symbol.name.len() > MAX_FILENAME_BYTES
        || symbol.name.contains(['<', '>', ':', '"', '/', '\\', '|', '?', '*']))
        && !symbol.attributes.iter().any(|attribute| attribute.starts_with("filename:"));
    let is_separator = |c: char| c.is_whitespace() || ":;".contains(c);
    let own = [
        (symbol.kind == SymbolKind::Function).then(|| "type:func".to_owned()),
        symbol.size.map(|size| format!("size:{size:#X}")),
        symbol.rom_offset.map(|rom| format!("rom:{rom:#X}")),
        segment.map(|segment| format!("segment:{}", segment.replace(is_separator, "_"))),
        needs_filename.then(|| format!("filename:sym_{:08X}", symbol.address)),
    ];
    symbol.attributes.iter().cloned().chain(own.into_iter().flatten()).collect()
}

/// splat splits a line at these, wherever they are.
fn as_name(name: &str) -> String {
    name.replace([';', '='], "_").replace("//", "_")
}
