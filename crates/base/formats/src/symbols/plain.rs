//! One symbol a line: the output of `nm`, and the `.sym` files of no$psx and armips.

use super::splat::{is_blank_or_comment, number};
use super::{Found, Symbol, SymbolKind, hex_address, mostly};
use crate::error::quoted;
use crate::{Error, Result, text};

pub(super) fn detect_nm(text: &str) -> bool {
    mostly(text, |line| nm(line).is_some())
}

pub(super) fn read_nm(text: &str, found: &mut Found) -> Result<()> {
    let is_undefined =
        |line: &str| line.split_whitespace().take(2).any(|word| matches!(word, "U" | "w" | "v"));
    read_lines(text, found, |line| Some((nm(line)?, Vec::new())), is_undefined)
}

pub(super) fn detect_nocash(text: &str) -> bool {
    mostly(text, |line| nocash(line).is_some())
}

pub(super) fn read_nocash(text: &str, found: &mut Found) -> Result<()> {
    // armips starts with `00000000 0`, and marks data with rows such as `80010000 .byt:0010`.
    let is_marker = |line: &str| {
        line.split_whitespace().nth(1).is_some_and(|name| name == "0" || name.starts_with('.'))
    };
    read_lines(text, found, |line| nocash(line).filter(|_| !is_marker(line)), is_marker)
}

/// `parse` gives a symbol, and the words of its line that it did not understand.
fn read_lines(
    text: &str,
    found: &mut Found,
    parse: impl Fn(&str) -> Option<(Symbol, Vec<&str>)>,
    is_expected: impl Fn(&str) -> bool,
) -> Result<()> {
    for (number, line) in text::numbered_lines(text) {
        let line = line.trim();
        match parse(line) {
            Some((symbol, unread)) => {
                if !unread.is_empty() {
                    let (unread, name) = (quoted(&unread.join(" ")), quoted(&symbol.name));
                    let cause = format!("ignored {unread} after the name {name}");
                    found.warn(Error::new(cause).at_line(number));
                }
                found.push(symbol)?;
            }
            None if is_blank_or_comment(line) || is_expected(line) => {}
            None => found.skip(number, line),
        }
    }
    Ok(())
}

/// `main T 80010000 3b0`, or `80010000 000003b0 T main`; the size may be absent from either.
fn nm(line: &str) -> Option<Symbol> {
    let kind = |letter: &str| match letter {
        "T" | "t" | "W" => Some(SymbolKind::Function),
        "D" | "d" | "B" | "b" | "R" | "r" | "S" | "s" | "G" | "g" | "V" | "C" => {
            Some(SymbolKind::Data)
        }
        "A" | "a" | "N" | "n" => Some(SymbolKind::Label),
        _ => None,
    };
    let address = |word: &str| hex_address(word).filter(|_| word.len() >= 8);
    let words: Vec<&str> = line.split_whitespace().take(64).collect();
    // A demangled name has spaces in it, and `nm -l` puts a tab before the source file.
    let name_from = |first: usize| {
        let own: Vec<&str> = line
            .split('\t')
            .next()
            .unwrap_or(line)
            .split_whitespace()
            .skip(first)
            .take(64)
            .collect();
        if own.is_empty() {
            words.get(first).map(|&name| name.to_owned())
        } else {
            Some(own.join(" "))
        }
    };
    let (name, address, size, kind) = match (address(words.first()?), kind(words.get(1)?)) {
        (Some(address), Some(kind)) => (name_from(2)?, address, None, kind),
        (Some(address), None) => {
            (name_from(3)?, address, Some(hex_address(words[1])?), kind(words.get(2)?)?)
        }
        (None, kind) => (
            words[0].to_owned(),
            hex_address(words.get(2)?)?,
            words.get(3).and_then(|w| hex_address(w)),
            kind?,
        ),
    };
    Some(Symbol { size, ..Symbol::new(name, address, kind) })
}

/// `80010000 main` or `80010000 main,000003B0`; in people's own lists, `80010000 main func size=944 # a note`.
fn nocash(line: &str) -> Option<(Symbol, Vec<&str>)> {
    let is_separator = |c: char| matches!(c, ' ' | '\t' | ',' | ';');
    let (address, rest) = line.split_once(is_separator)?;
    let address = hex_address(address).filter(|_| address.len() >= 6)?;
    let rest = rest.trim_start_matches(is_separator);
    let (name, rest) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
    if name != "0" && !name.starts_with(|c: char| c.is_alphabetic() || "_.@$?~".contains(c)) {
        return None;
    }
    let before_comment = rest.split(['#', ';']).next()?.split("//").next()?;
    let mut words = before_comment.split(is_separator).filter(|word| !word.is_empty()).peekable();
    let mut symbol = Symbol::new(name.trim_end_matches(':'), address, SymbolKind::Label);
    if let Some(size) = words.next_if(|word| rest.starts_with(',') && hex_address(word).is_some()) {
        symbol.size = hex_address(size);
        symbol.kind = SymbolKind::Function;
    }
    let unread: Vec<&str> = words.take(64).filter(|word| !describe(&mut symbol, word)).collect();
    // A hex dump or a listing has bytes where the name would be.
    let is_bytes = !unread.is_empty() && name.len() % 2 == 0 && hex_address(name).is_some();
    (!is_bytes).then_some((symbol, unread))
}

/// Applies a word that gives a kind or a size. False if it gives neither.
fn describe(symbol: &mut Symbol, word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    match word.split_once(['=', ':']).unwrap_or(("type", &word)) {
        ("type", "func" | "function" | "code") => symbol.kind = SymbolKind::Function,
        ("type", "data" | "object") => symbol.kind = SymbolKind::Data,
        ("type", "label") => symbol.kind = SymbolKind::Label,
        ("size", size) if number(size).is_some() => symbol.size = number(size),
        _ => return false,
    }
    true
}
