//! Names for addresses, from whichever tool the user has, looked up in both directions.

pub(crate) mod as_lines;
mod as_listing;
mod asm68k_listing;
mod demangle;
mod elf;
mod ghidra;
mod gnu_map;
pub(crate) mod mdebug;
mod plain;
mod preference;
mod psyq_map;
pub(crate) mod psyq_records;
mod psyq_sym;
mod read;
mod splat;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::debug::DebugFile;
use crate::error::quoted;
use crate::{Error, Result, limits, read_bytes};
use demangle::demangle;
use read::{Found, hex_address, is_68000_ram, mostly, parse};
use sameframe_types::nearest_name;

/// How far past a symbol of unknown size an address is still described by it.
const UNSIZED_REACH: u32 = 0x1_0000;
/// How many symbols back to look for one that encloses an address.
const LOOK_BACK: usize = 256;

/// What a symbol names, as far as its file says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SymbolKind {
    /// The start of a function.
    Function,
    /// A variable or table.
    Data,
    /// An address, with no more known. Assembler listings give these for all code.
    Label,
    /// A number, such as a field's offset. It has a value, but never describes an address.
    Constant,
}

/// A name and its address.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// As its file spells it.
    pub name: String,
    /// Its address, or a constant's value.
    pub address: u32,
    /// Its size in bytes, if the file gives one.
    pub size: Option<u32>,
    /// What it names.
    pub kind: SymbolKind,
    /// The overlay, segment or address space that it is in, if the file names one.
    pub overlay: Option<String>,
    /// Its offset in the game's file, if splat's `rom:` gives one.
    pub rom_offset: Option<u32>,
    /// Its other splat attributes, such as `type:s32`, which are kept for writing.
    pub attributes: Vec<String>,
}

impl Symbol {
    /// A symbol of unknown size, in no overlay.
    pub fn new(name: impl Into<String>, address: u32, kind: SymbolKind) -> Self {
        Self {
            name: name.into(),
            address,
            size: None,
            kind,
            overlay: None,
            rom_offset: None,
            attributes: Vec::new(),
        }
    }

    /// Its name as its source spells it: `Toy::update`, for a mangled one.
    pub fn display_name(&self) -> Cow<'_, str> {
        demangle(&self.name).map_or(self.name.as_str().into(), |cpp| cpp.name.into())
    }

    /// `name`, or `name+0x1c`.
    pub fn describe(&self, offset: u32) -> String {
        match offset {
            0 => self.display_name().into(),
            _ => format!("{}+{offset:#x}", self.display_name()),
        }
    }
}

/// The symbols of one game, from any number of files.
#[derive(Debug, Clone)]
pub struct Symbols {
    symbols: Vec<Symbol>,
    format: &'static str,
    warnings: Vec<String>,
    address_mask: u32,
    debug_files: Vec<DebugFile>,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
    /// Each with and without its parameters.
    by_demangled_name: OnceLock<HashMap<String, Vec<usize>>>,
    /// Masked addresses with their symbols, sorted, the best name for an address last.
    by_address: OnceLock<Vec<(u32, usize)>>,
}

impl Default for Symbols {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl FromIterator<Symbol> for Symbols {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Self {
        Self {
            symbols: symbols.into_iter().collect(),
            format: "none",
            warnings: Vec::new(),
            address_mask: u32::MAX,
            debug_files: Vec::new(),
            by_name: OnceLock::new(),
            by_demangled_name: OnceLock::new(),
            by_address: OnceLock::new(),
        }
    }
}

impl Symbols {
    /// Reads a symbol file of any known format, gzipped or not.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path, read_bytes(path.as_ref(), limits::SYMBOL_BYTES)?)
    }

    /// Reads a symbol file that is already in memory. `name` is for messages. A stripped ELF gives no symbols.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let (format, found) = parse(bytes.into()).map_err(|e| e.in_file(&name))?;
        let mut seen = HashSet::new();
        let distinct =
            found.symbols.iter().filter(|s| seen.insert((&s.name, s.address, &s.overlay))).cloned();
        let warnings =
            found.warnings.into_iter().map(|warning| warning.in_file(&name).to_string()).collect();
        let kept = |contents| DebugFile {
            path: name.as_ref().into(),
            overlay: None,
            contents: Arc::new(contents),
        };
        let debug_files = found.contents.map(kept).into_iter().collect();
        Ok(Self {
            format,
            warnings,
            debug_files,
            address_mask: found.address_mask,
            ..distinct.collect()
        })
    }

    /// The same symbols, all in one overlay.
    #[must_use]
    pub fn in_overlay(mut self, overlay: &str) -> Self {
        self.symbols.iter_mut().for_each(|symbol| symbol.overlay = Some(overlay.into()));
        self.debug_files.iter_mut().for_each(|file| file.overlay = Some(overlay.into()));
        self.by_address.take();
        self
    }

    /// Adds the symbols of another file.
    pub fn merge(&mut self, other: Self) {
        self.symbols.extend(other.symbols);
        self.warnings.extend(other.warnings);
        self.format = other.format;
        self.debug_files.extend(other.debug_files);
        self.by_name.take();
        self.by_demangled_name.take();
        self.set_address_mask(self.address_mask & other.address_mask);
    }

    /// Makes mirrors share names: only these bits of an address count when it is described.
    pub fn set_address_mask(&mut self, mask: u32) {
        self.address_mask = mask;
        self.by_address.take();
    }

    /// The bits of an address that count when it is described.
    pub fn address_mask(&self) -> u32 {
        self.address_mask
    }

    /// The files that may also hold types and source lines.
    pub fn debug_files(&self) -> &[DebugFile] {
        &self.debug_files
    }

    /// The format of the file read last, such as `splat` or `as-listing`.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// What could not be read, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every symbol, in the order of the files.
    pub fn iter(&self) -> std::slice::Iter<'_, Symbol> {
        self.symbols.iter()
    }

    /// How many symbols there are.
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    /// Every symbol of this name; failing that, of this name in another letter case, since some linkers change it;
    /// failing that, whose demangled name it is.
    pub fn all_named(&self, name: &str) -> Vec<&Symbol> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (index, symbol) in self.symbols.iter().enumerate() {
                by_name.entry(symbol.name.to_ascii_lowercase()).or_default().push(index);
            }
            by_name
        });
        let indexes = by_name.get(&name.to_ascii_lowercase()).into_iter().flatten();
        let mut found: Vec<&Symbol> = indexes.map(|&index| &self.symbols[index]).collect();
        if found.iter().any(|symbol| symbol.name == name) {
            found.retain(|symbol| symbol.name == name);
        } else if found.is_empty() {
            let indexes = self.by_demangled_name().get(name).into_iter().flatten();
            found.extend(indexes.map(|&index| &self.symbols[index]));
        }
        found
    }

    fn by_demangled_name(&self) -> &HashMap<String, Vec<usize>> {
        self.by_demangled_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (index, symbol) in self.symbols.iter().enumerate() {
                let Some(cpp) = demangle(&symbol.name) else { continue };
                if cpp.signature != cpp.name {
                    by_name.entry(cpp.signature).or_default().push(index);
                }
                by_name.entry(cpp.name).or_default().push(index);
            }
            by_name
        })
    }

    /// The symbol called `name` or `overlay::name`. It is an error if there is none, or several that disagree.
    pub fn lookup(&self, name: &str) -> Result<&Symbol> {
        let mut found = self.all_named(name);
        if let (true, Some((overlay, name))) = (found.is_empty(), name.split_once("::")) {
            found = self.all_named(name);
            found.retain(|symbol| {
                symbol.overlay.as_ref().is_some_and(|o| o.eq_ignore_ascii_case(overlay))
            });
        }
        let best =
            *found.iter().min_by_key(|symbol| symbol.rank(0)).ok_or_else(|| self.unknown(name))?;
        let Some(other) =
            found.iter().find(|symbol| (symbol.address ^ best.address) & self.address_mask != 0)
        else {
            return Ok(best);
        };
        let hint = match best.overlay.as_ref().or(other.overlay.as_ref()) {
            Some(overlay) => {
                format!("name its overlay, as in {}", quoted(&format!("{overlay}::{}", best.name)))
            }
            None if !best.name.eq_ignore_ascii_case(&other.name) => {
                format!(
                    "give its mangled name, such as {} or {}",
                    quoted(&best.name),
                    quoted(&other.name)
                )
            }
            None => "give the address instead".into(),
        };
        let places = format!("{:#x} and {:#x}", best.address, other.address);
        Err(Error::new(format!(
            "the symbol {} is at several addresses, such as {places}",
            quoted(name)
        ))
        .with_hint(hint))
    }

    fn unknown(&self, name: &str) -> Error {
        let error = Error::new(format!("unknown symbol {}", quoted(name)));
        let mut demangled: Vec<_> = self.by_demangled_name().keys().map(String::as_str).collect();
        // The hint must not depend on the map's order.
        demangled.sort_unstable();
        match nearest_name(name, self.iter().map(|symbol| symbol.name.as_str()).chain(demangled)) {
            Some(nearest) => error.with_hint(format!("did you mean {}?", quoted(nearest))),
            None if self.is_empty() => error.with_hint("no symbols are loaded"),
            None => error,
        }
    }

    /// The symbol that an address lies in, and the offset from its start.
    pub fn locate(&self, address: u32) -> Option<(&Symbol, u32)> {
        self.locate_where(address, |_| true)
    }

    /// As [`locate`](Self::locate), among the symbols that pass a test: functions, or those of resident overlays.
    pub fn locate_where(
        &self,
        address: u32,
        mut wanted: impl FnMut(&Symbol) -> bool,
    ) -> Option<(&Symbol, u32)> {
        let (sorted, address) = (self.sorted(), address & self.address_mask);
        let before = &sorted[..sorted.partition_point(|&(start, _)| start <= address)];
        let candidates =
            before.iter().rev().map(|&(start, index)| (&self.symbols[index], address - start));
        let mut passed_an_end = false;
        for (symbol, offset) in candidates.filter(|(symbol, _)| wanted(symbol)).take(LOOK_BACK) {
            match symbol.size {
                Some(size) if offset < size => return Some((symbol, offset)),
                Some(_) => passed_an_end = true,
                None if !passed_an_end && offset < UNSIZED_REACH => return Some((symbol, offset)),
                None => {}
            }
        }
        None
    }

    fn sorted(&self) -> &[(u32, usize)] {
        self.by_address.get_or_init(|| {
            let listings = self.debug_files.iter().filter_map(DebugFile::listing);
            preference::by_address(&self.symbols, self.address_mask, listings)
        })
    }

    /// The best name for exactly this address.
    pub fn at(&self, address: u32) -> Option<&Symbol> {
        self.locate(address).and_then(|(symbol, offset)| (offset == 0).then_some(symbol))
    }

    /// An address as `name` or `name+0x1c`.
    pub fn describe(&self, address: u32) -> Option<String> {
        self.locate(address).map(|(symbol, offset)| symbol.describe(offset))
    }

    /// The symbols as splat's `symbol_addrs.txt`, without the constants.
    pub fn to_splat(&self) -> String {
        splat::write(&self.symbols)
    }
}
