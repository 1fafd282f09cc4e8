//! splat's `symbol_addrs.txt`: `name = 0x80010000; // type:func size:0x10 segment:main`.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Found, Symbol, SymbolKind, hex_address, mostly};
use crate::{Result, text};

pub(super) fn is_blank_or_comment(line: &str) -> bool {
    line.is_empty() || ["//", "/*", "#", ";"].iter().any(|start| line.starts_with(start))
}

pub(super) fn detect(text: &str) -> bool {
    mostly(text, |line| assignment(line).is_some())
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

fn number(text: &str) -> Option<u32> {
    if text.starts_with('$') || text::strip_prefix_any_case(text, "0x").is_some() {
        hex_address(text)
    } else {
        text.parse().ok()
    }
}

/// `None` for a row marked `ignore:true`.
fn symbol(name: &str, address: u32, comment: &str) -> Option<Symbol> {
    let attribute = |key: &str| {
        let mut words = comment.split([' ', '\t', '/']);
        words.find_map(|word| text::strip_prefix_any_case(word, key)?.strip_prefix(':'))
    };
    if attribute("ignore").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return None;
    }
    let size = attribute("size").and_then(number);
    let kind = match attribute("type").map(str::to_ascii_lowercase).as_deref() {
        Some("func") => SymbolKind::Function,
        Some("label" | "jtbl_label") | None => SymbolKind::Label,
        Some(_) => SymbolKind::Data,
    };
    let by_rom = || Some(format!("rom_{:x}", number(attribute("rom")?)?));
    let overlay = attribute("segment").map(str::to_owned).or_else(by_rom);
    Some(Symbol { size, overlay, ..Symbol::new(name, address, kind) })
}

pub(super) fn write(symbols: &[Symbol]) -> String {
    let placed = || symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Constant);
    let (mut names, mut addresses) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    for symbol in placed() {
        *names.entry(&symbol.name).or_default() += 1;
        *addresses.entry(symbol.address).or_default() += 1;
    }
    let mut text = String::new();
    for symbol in placed() {
        let attributes = [
            (symbol.kind == SymbolKind::Function).then(|| "type:func".to_owned()),
            symbol.size.map(|size| format!("size:{size:#X}")),
            symbol
                .overlay
                .as_ref()
                .map(|overlay| format!("segment:{}", overlay.replace(char::is_whitespace, "_"))),
            (names[&symbol.name] > 1 || addresses[&symbol.address] > 1)
                .then(|| "allow_duplicated:True".to_owned()),
        ];
        let attributes = attributes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let marker = if attributes.is_empty() { "" } else { " // " };
        let _ = writeln!(
            text,
            "{} = {:#010X};{marker}{attributes}",
            symbol.name.replace(';', "_"),
            symbol.address
        );
    }
    text
}
