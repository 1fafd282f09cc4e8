//! Two versions of a game, matched.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use sameframe_carry::report::json::{CarryJson, StructJson};
use sameframe_carry::report::{carry_place, offsets_text, show_function, symbols_text};
use sameframe_formats::{Content, Game, SymbolKind, Symbols, write_atomically};
use sameframe_scenario::expression::parse_number;
use serde_json::Value as Json;

use crate::{Error, Result};

/// One version's functions, data and struct offsets, found in another. It displays as `sameframe carry`
/// prints it. What the evidence does not single out is `None`.
pub struct Carry {
    matched: sameframe_carry::Carry,
    warnings: Vec<String>,
}

impl Carry {
    /// Matches two games. `symbols` are files of `old`'s, and an ELF's own are used too.
    pub fn between(
        old: impl AsRef<Path>,
        symbols: &[PathBuf],
        new: impl AsRef<Path>,
    ) -> Result<Self> {
        let (old, new) = (Game::open(old.as_ref())?, Game::open(new.as_ref())?);
        let mut all = match &old.content {
            Content::Elf(elf) => Symbols::from_bytes(old.path(), elf.bytes.to_vec())?,
            _ => Symbols::default(),
        };
        for file in symbols {
            all.merge(Symbols::open(file)?);
        }
        // Several files may name the same thing.
        let mut seen = HashSet::new();
        let symbols = all
            .iter()
            .filter(|&symbol| seen.insert((&symbol.name, symbol.address)))
            .cloned()
            .collect();
        let matched = sameframe_scenario::carry_between(&old, &symbols, &new)?;
        Ok(Self { matched, warnings: all.warnings().iter().map(ToString::to_string).collect() })
    }

    /// Where a place in the old version now is: a number, a symbol, or one like `Update+0x40`.
    pub fn address(&self, old: &str) -> Result<Option<u32>> {
        Ok(self.matched.address(address(self.matched.old_symbols(), old)?).new)
    }

    /// Where a block of code inside one function now is.
    pub fn range(&self, start: &str, end: &str) -> Result<Option<Range<u32>>> {
        let (start, end) = place(self.matched.old_symbols(), &format!("{start}..{end}"))?;
        let answer = self.matched.range(start..end.unwrap_or(start));
        Ok(answer.new.zip(answer.size).map(|(start, size)| start..start.wrapping_add(size)))
    }

    /// Each offset of a struct that the old code uses, and what it now is. `pointers` lead to that struct
    /// in the old version, as `player`, `[menu]`, `Update(0)` or `NewMenu()` do.
    pub fn offsets(&self, pointers: &[impl AsRef<str>]) -> Result<Vec<(u32, Option<u32>)>> {
        Ok(self.matched.offsets(pointers)?.used.iter().map(|own| (own.old, own.new)).collect())
    }

    /// The new size of that struct, given its old one. It is known only if code uses an array of it.
    pub fn size(&self, pointers: &[impl AsRef<str>], old_size: u32) -> Result<Option<u32>> {
        Ok(self.matched.offsets(pointers)?.size(old_size))
    }

    /// Writes the symbols that were found, in splat's format.
    pub fn write_symbols(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(write_atomically(path.as_ref(), self.matched.new_symbols().to_splat())?)
    }

    /// Doubts about the symbol files.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The answer for every symbol, as `sameframe carry --json` gives it.
    pub fn to_json(&self) -> Json {
        serde_json::json!(CarryJson::of(&self.matched.symbols()))
    }

    #[doc(hidden)]
    pub fn has_symbols(&self) -> bool {
        self.matched.old_symbols().iter().any(|symbol| symbol.kind != SymbolKind::Constant)
    }

    /// The answers to the command's `--at`, `--show`, `--offsets` and `--all`.
    #[doc(hidden)]
    pub fn report(
        &self,
        [at, show, structs]: [&[String]; 3],
        all: bool,
    ) -> Result<(CarryJson, String)> {
        let (carry, carried) = (&self.matched, self.matched.symbols());
        let (mut object, mut sections) = (CarryJson::of(&carried), Vec::new());
        if all || at.len() + show.len() + structs.len() == 0 {
            sections.push(symbols_text(&carried, all));
        }
        for name in at {
            let (start, end) = place(carry.old_symbols(), name)?;
            let (json, text) = carry_place(carry, name, start, end);
            object.addresses.push(json);
            sections.push(text);
        }
        for name in show {
            let (json, text) = show_function(carry, name, address(carry.old_symbols(), name)?);
            object.functions.push(json);
            sections.push(text);
        }
        for name in structs {
            let offsets = carry.offsets(&name.split(',').map(str::trim).collect::<Vec<_>>())?;
            object.structs.push(StructJson::of(name, &offsets));
            sections.push(offsets_text(name, &offsets));
        }
        Ok((object, sections.join("\n")))
    }
}

impl fmt::Display for Carry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&symbols_text(&self.matched.symbols(), false))
    }
}

/// A number, a symbol, or a symbol plus or minus a number.
fn address(symbols: &Symbols, text: &str) -> Result<u32> {
    let text = text.trim();
    let unknown = match (symbols.lookup(text), parse_number(text)) {
        (Ok(symbol), _) => return Ok(symbol.address),
        (_, Ok(value)) => {
            return u32::try_from(value)
                .map_err(|_| Error::bad_input(format!("`{text}` is not an address")));
        }
        (Err(error), _) => error,
    };
    let (name, offset) = text.split_at(text.rfind(['+', '-']).ok_or(unknown)?);
    let offset = parse_number(&format!("0{offset}")).map_err(Error::bad_input)?;
    Ok(symbols.lookup(name.trim())?.address.wrapping_add(offset as u32))
}

/// An address, and the end if it is a range.
fn place(symbols: &Symbols, text: &str) -> Result<(u32, Option<u32>)> {
    let Some((start, end)) = text.split_once("..") else {
        return Ok((address(symbols, text)?, None));
    };
    let (start, end) = (address(symbols, start)?, address(symbols, end)?);
    if start >= end {
        return Err(Error::bad_input(format!("the range `{text}` does not end after it starts")));
    }
    Ok((start, Some(end)))
}
