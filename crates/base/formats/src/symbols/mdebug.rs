//! The `.mdebug` section of MIPS programs, where period compilers name the statics that the symbol table lacks.
//!
//! Source: the ECOFF symbol table in the "MIPS Assembly Language Programmer's Guide", chapter 10.
//! Types are read from GCC's stabs when they are wanted. ECOFF's own, lines and local variables are left out.

use std::collections::HashMap;

use super::{Symbol, SymbolKind};
use crate::cursor::word_at;
use crate::limits;

const MAGIC: [u8; 2] = [0x09, 0x70];
const HEADER_BYTES: usize = 0x60;

/// Where the header has a table's count, which its offset follows, and the size of an entry.
type Table = (usize, usize);
const LOCAL_SYMBOLS: Table = (0x20, 12);
const LOCAL_STRINGS: Table = (0x38, 1);
const EXTERNAL_STRINGS: Table = (0x40, 1);
const FILES: Table = (0x48, 72);
const EXTERNAL_SYMBOLS: Table = (0x58, 16);

// Symbol types.
const GLOBAL: u32 = 1;
const STATIC: u32 = 2;
const PROCEDURE: u32 = 6;
const END: u32 = 8;
const STATIC_PROCEDURE: u32 = 14;

const TEXT_CLASS: u32 = 1;
/// Data, bss, small data, small bss and read-only data.
const DATA_CLASSES: [u32; 5] = [2, 3, 13, 14, 15];

/// GCC keeps its stabs in the same table, with this added to their codes in the index.
const STAB: u32 = 0x8_F300;
const STAB_STATIC_DATA: u32 = STAB + 0x26;
const STAB_STATIC_BSS: u32 = STAB + 0x28;

/// One of GCC's stabs.
#[derive(Clone, Copy, Debug)]
pub struct Stab<'a> {
    /// Its kind, such as 0x80 for a type.
    pub code: u8,
    /// Its name and its type, up to a zero.
    pub text: &'a [u8],
    /// For a static variable, its address.
    pub value: u32,
}

struct Section<'a> {
    bytes: &'a [u8],
    /// The offset that the header gives its first table.
    first: usize,
}

impl<'a> Section<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = bytes.get(..HEADER_BYTES).filter(|header| header.starts_with(&MAGIC))?;
        // Offsets count from the file's start, and go stale when a tool moves the section. The first table follows the header.
        let used = (8..HEADER_BYTES).step_by(8).filter(|&count| word_at(header, count) != 0);
        let first = used.map(|count| word_at(header, count + 4) as usize).min().unwrap_or(0);
        Some(Self { bytes, first })
    }

    fn table(&self, (at, entry_bytes): Table) -> Option<&'a [u8]> {
        match word_at(self.bytes, at) as usize {
            0 => Some(&[]),
            count => (self.bytes)
                .get(HEADER_BYTES + (word_at(self.bytes, at + 4) as usize - self.first)..)?
                .get(..count.checked_mul(entry_bytes)?),
        }
    }

    /// Each source file's entries and strings.
    fn files(&self) -> Option<Vec<(&'a [u8], &'a [u8])>> {
        let mut unread = self.table(LOCAL_SYMBOLS)?.len();
        let file = |file: &[u8]| {
            let [strings, _, start, count] = [8, 12, 16, 20].map(|at| word_at(file, at) as usize);
            let entries = (self.table(LOCAL_SYMBOLS)?)
                .get(start.checked_mul(LOCAL_SYMBOLS.1)?..)?
                .get(..count.checked_mul(LOCAL_SYMBOLS.1)?)?;
            // Files do not share entries.
            unread = unread.checked_sub(entries.len())?;
            Some((entries, self.table(LOCAL_STRINGS)?.get(strings..)?))
        };
        self.table(FILES)?.chunks(FILES.1).map(file).collect()
    }
}

/// `None` if the section is damaged.
pub(super) fn read(section: &[u8]) -> Option<Vec<Symbol>> {
    let section = Section::parse(section)?;
    let files = section.files()?.into_iter();
    let mut symbols: Vec<_> =
        files.flat_map(|(entries, strings)| of_file(entries, strings)).collect();
    let strings = section.table(EXTERNAL_STRINGS)?;
    let externals = section.table(EXTERNAL_SYMBOLS)?.chunks(EXTERNAL_SYMBOLS.1);
    symbols.extend(externals.filter_map(|entry| Entry::parse(&entry[4..]).symbol(strings)));
    Some(symbols)
}

/// The stabs of an `.mdebug` section, in order. `None` if the section is damaged.
pub fn mdebug_stabs(section: &[u8]) -> Option<Vec<Stab<'_>>> {
    let mut stabs = Vec::new();
    for (entries, strings) in Section::parse(section)?.files()? {
        let entries = entries.chunks(LOCAL_SYMBOLS.1).map(Entry::parse);
        for entry in entries.filter(|entry| entry.index & !0xFF == STAB) {
            let text = strings.get(entry.name..).unwrap_or_default();
            stabs.push(Stab { code: entry.index as u8, text, value: entry.value });
        }
    }
    Some(stabs)
}

/// A procedure's size is in its end entry, whose index is that of its start.
fn of_file(entries: &[u8], strings: &[u8]) -> Vec<Symbol> {
    let entries = || entries.chunks(LOCAL_SYMBOLS.1).map(Entry::parse);
    let ends = entries().filter(|entry| entry.kind == END && entry.class == TEXT_CLASS);
    let sizes: HashMap<u32, u32> = ends.map(|end| (end.index, end.value)).collect();
    let sized = |(index, entry): (u32, Entry)| {
        let symbol = entry.symbol(strings)?;
        let size = sizes.get(&index).copied().filter(|_| symbol.kind == SymbolKind::Function);
        Some(Symbol { size, ..symbol })
    };
    (0..).zip(entries()).filter_map(sized).collect()
}

struct Entry {
    name: usize,
    value: u32,
    kind: u32,
    class: u32,
    index: u32,
}

impl Entry {
    fn parse(bytes: &[u8]) -> Self {
        let bits = word_at(bytes, 8);
        Self {
            name: word_at(bytes, 0) as usize,
            value: word_at(bytes, 4),
            kind: bits & 63,
            class: bits >> 6 & 31,
            index: bits >> 12,
        }
    }

    fn symbol(&self, strings: &[u8]) -> Option<Symbol> {
        let kind = match self.kind {
            _ if matches!(self.index, STAB_STATIC_DATA | STAB_STATIC_BSS) => SymbolKind::Data,
            _ if self.index & !0xFF == STAB => return None,
            PROCEDURE | STATIC_PROCEDURE if self.class == TEXT_CLASS => SymbolKind::Function,
            GLOBAL | STATIC if DATA_CLASSES.contains(&self.class) => SymbolKind::Data,
            GLOBAL if self.class == TEXT_CLASS => SymbolKind::Label,
            _ => return None,
        };
        let text = strings.get(self.name..)?;
        // A stab's type follows a colon.
        let end =
            text.iter().take(limits::SYMBOL_NAME_BYTES).position(|b| matches!(b, 0 | b':'))?;
        // The linker leaves what it discarded at 0.
        (self.value != 0).then_some(Symbol::new(
            str::from_utf8(&text[..end]).ok()?,
            self.value,
            kind,
        ))
    }
}
