//! Names for addresses, from whichever tool the user has, looked up in both directions.

mod as_listing;
mod asm68k_listing;
mod elf;
mod ghidra;
mod gnu_map;
mod mdebug;
mod plain;
mod psyq_map;
mod psyq_sym;
mod splat;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use crate::error::quoted;
use crate::{Error, Result, limits, packed, read_bytes, text};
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

    /// Which of several names for one address reads best; less is better.
    fn rank(&self) -> impl Ord {
        const MADE_UP: [&str; 11] =
            ["__", ".", "$", "@", "FUN_", "DAT_", "LAB_", "D_", "func_", "sub_", "loc"];
        let made_up = MADE_UP.iter().any(|prefix| self.name.starts_with(prefix));
        let marks_an_end = self.name.ends_with("_end") || self.name.ends_with("_End");
        (
            self.overlay.is_some(),
            self.size.is_none(),
            marks_an_end,
            made_up,
            self.kind,
            self.name.contains('.'),
        )
    }
}

/// The symbols of one game, from any number of files.
#[derive(Debug, Clone)]
pub struct Symbols {
    symbols: Vec<Symbol>,
    format: &'static str,
    warnings: Vec<String>,
    address_mask: u32,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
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
            by_name: OnceLock::new(),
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
        Ok(Self { format, warnings, address_mask: found.address_mask, ..distinct.collect() })
    }

    /// Adds the symbols of another file.
    pub fn merge(&mut self, other: Self) {
        self.symbols.extend(other.symbols);
        self.warnings.extend(other.warnings);
        self.format = other.format;
        self.by_name.take();
        self.set_address_mask(self.address_mask & other.address_mask);
    }

    /// Makes mirrors share names: only these bits of an address count when it is described.
    pub fn set_address_mask(&mut self, mask: u32) {
        self.address_mask = mask;
        self.by_address.take();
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

    /// Every symbol of this name; failing that, of this name in another letter case, since some linkers change it.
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
        }
        found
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
            *found.iter().min_by_key(|symbol| symbol.rank()).ok_or_else(|| self.unknown(name))?;
        let Some(other) =
            found.iter().find(|symbol| (symbol.address ^ best.address) & self.address_mask != 0)
        else {
            return Ok(best);
        };
        let hint = match best.overlay.as_ref().or(other.overlay.as_ref()) {
            Some(overlay) => {
                format!("name its overlay, as in {}", quoted(&format!("{overlay}::{}", best.name)))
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
        match nearest_name(name, self.iter().map(|symbol| symbol.name.as_str())) {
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
            let placed =
                self.iter().enumerate().filter(|(_, symbol)| symbol.kind != SymbolKind::Constant);
            let mut sorted: Vec<_> =
                placed.map(|(index, symbol)| (symbol.address & self.address_mask, index)).collect();
            sorted.sort_by_cached_key(|&(address, index)| {
                (address, std::cmp::Reverse((self.symbols[index].rank(), index)))
            });
            sorted
        })
    }

    /// The best name for exactly this address.
    pub fn at(&self, address: u32) -> Option<&Symbol> {
        self.locate(address).and_then(|(symbol, offset)| (offset == 0).then_some(symbol))
    }

    /// An address as `name` or `name+0x1c`.
    pub fn describe(&self, address: u32) -> Option<String> {
        self.locate(address).map(|(symbol, offset)| match offset {
            0 => symbol.name.clone(),
            _ => format!("{}+{offset:#x}", symbol.name),
        })
    }

    /// The symbols as splat's `symbol_addrs.txt`, without the constants.
    pub fn to_splat(&self) -> String {
        splat::write(&self.symbols)
    }
}

/// What a reader has found so far.
struct Found {
    symbols: Vec<Symbol>,
    warnings: Vec<Error>,
    address_mask: u32,
}

impl Found {
    const M68000_ADDRESS_BITS: u32 = 0xFF_FFFF;
    const MAX_WARNINGS: usize = 5;

    fn push(&mut self, mut symbol: Symbol) -> Result<()> {
        if self.symbols.len() >= limits::SYMBOLS {
            return Err(Error::new(format!("the file has more than {} symbols", limits::SYMBOLS)));
        }
        symbol.size = symbol.size.filter(|&size| size > 0);
        if (1..=limits::SYMBOL_NAME_BYTES).contains(&symbol.name.len())
            && !symbol.name.contains(char::is_control)
        {
            self.symbols.push(symbol);
        } else if !symbol.name.is_empty() {
            let name = quoted(&symbol.name);
            self.warn(Error::new(format!("skipped {name}, which is too long or not printable")));
        }
        Ok(())
    }

    /// Notes a line that is not a symbol. Lines above the first symbol are a title, unless they hold an address.
    fn skip(&mut self, line: usize, content: &str) {
        if !self.symbols.is_empty() || content.contains("0x") {
            let cause = format!("skipped {}, which is not a symbol", quoted(content));
            self.warn(Error::new(cause).at_line(line));
        }
    }

    fn warn(&mut self, warning: Error) {
        if self.warnings.len() < Self::MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }
}

fn parse(bytes: Vec<u8>) -> Result<(&'static str, Found)> {
    type Format = (&'static str, fn(&str) -> bool, fn(&str, &mut Found) -> Result<()>);
    const TEXT_FORMATS: [Format; 8] = [
        ("as-listing", as_listing::detect, as_listing::read),
        ("gnu-ld-map", gnu_map::detect, gnu_map::read),
        ("psyq-map", psyq_map::detect, psyq_map::read),
        ("ghidra-csv", ghidra::detect, ghidra::read),
        ("asm68k-listing", asm68k_listing::detect, asm68k_listing::read),
        ("splat", splat::detect, splat::read),
        ("nm", plain::detect_nm, plain::read_nm),
        ("nocash-sym", plain::detect_nocash, plain::read_nocash),
    ];
    let bytes = packed::gunzip(bytes, limits::SYMBOL_BYTES)?;
    let mut found = Found { symbols: Vec::new(), warnings: Vec::new(), address_mask: u32::MAX };
    if bytes.starts_with(elf::MAGIC) {
        return elf::read(&bytes, &mut found).map(|()| ("elf", found));
    }
    if bytes.starts_with(psyq_sym::MAGIC) {
        return psyq_sym::read(&bytes, &mut found).map(|()| ("psyq-sym", found));
    }
    const KNOWN: &str = "sameframe reads ELF, splat, GNU ld maps, nm output, PsyQ .SYM and .MAP, \
        no$psx .sym, AS and asm68k listings, and Ghidra CSV";
    let unknown = || Error::new("no symbols were found in this file").with_hint(KNOWN);
    let mut text = text::decode(bytes, limits::SYMBOL_BYTES)
        .map_err(|cause| Error::new(format!("no symbols were found: {cause}")).with_hint(KNOWN))?;
    // Text that was copied from a web page has no-break spaces.
    if text.contains('\u{A0}') {
        text = text.replace('\u{A0}', " ");
    }
    if text.lines().all(|line| splat::is_blank_or_comment(line.trim())) {
        found.warnings.push(Error::new("the file has no symbols in it"));
        return Ok(("splat", found));
    }
    if as_listing::lacks_table(&text) {
        return Err(Error::new("this AS listing has no symbol table at its end")
            .with_hint("assemble it again, without errors and with the table switched on"));
    }
    let &(format, _, read) =
        TEXT_FORMATS.iter().find(|(_, detect, _)| detect(&text)).ok_or_else(unknown)?;
    read(&text, &mut found)?;
    if found.symbols.is_empty() && format != "splat" { Err(unknown()) } else { Ok((format, found)) }
}

/// Hexadecimal digits, with or without `0x` or `$`. A 64-bit value must be a 32-bit one, sign- or zero-extended.
fn hex_address(text: &str) -> Option<u32> {
    let digits =
        text::strip_prefix_any_case(text, "0x").or_else(|| text.strip_prefix('$')).unwrap_or(text);
    let value = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    matches!(value >> 32, 0 | 0xFFFF_FFFF).then_some(value as u32)
}

fn is_68000_ram(address: u32) -> bool {
    matches!(address, 0xFF_0000..=0xFF_FFFF | 0xFFFF_0000..)
}

/// Whether most of the first lines that say anything pass `test`.
fn mostly(text: &str, test: impl Fn(&str) -> bool) -> bool {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !splat::is_blank_or_comment(line))
        .take(200)
        .collect();
    let passed = lines.iter().filter(|line| test(line)).count();
    passed > 0 && passed * 3 >= lines.len()
}
