//! PsyQ's binary `.SYM`: records of a 32-bit value and a tag. Source: psx-spx, "CDROM File PsyQ .SYM Files".
//!
//! Records have no length, so an unknown tag ends the file. Line numbers and local variables are left out.
//! A structure's members become constants, such as `SVECTOR.vy`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::psyq_map::linker_made;
use super::{Found, Symbol, SymbolKind};
use crate::cursor::Cursor;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"MND\x01";
const FIRST_RECORD: usize = 8;

// Storage classes, as in COFF.
const EXTERNAL: u16 = 2;
const STATIC: u16 = 3;
const MEMBER: u16 = 8;
const STRUCTURE: u16 = 10;
const TYPEDEF: u16 = 13;
const END_OF_STRUCTURE: u16 = 102;

#[derive(Default)]
struct Reader {
    /// From debugging records, which know kinds and sizes.
    described: Vec<Symbol>,
    /// From the linker, which knows only names.
    linked: Vec<Symbol>,
    function: Option<Symbol>,
    /// The number of the overlay that the records are in, or 0.
    overlay: u32,
    overlay_ranges: HashMap<u32, Range<u32>>,
    /// The latest structure's tag and members.
    structure: (String, Vec<Symbol>),
}

pub(super) fn read(file: &[u8], found: &mut Found) -> Result<()> {
    let (mut records, mut reader) = (Cursor::new(file, FIRST_RECORD), Reader::default());
    while !records.at_end()
        && reader.described.len() + reader.linked.len() <= crate::limits::SYMBOLS
    {
        let start = records.position;
        if reader.record(&mut records).is_none() {
            let warning = Error::new(
                "a record is of an unknown kind or cut short, so only the symbols before it were read",
            );
            found.warnings.push(warning.at(format!("byte {start:#x}")));
            break;
        }
    }
    // A linker's name with no overlay repeats a described one in any overlay.
    let keys =
        |s: &Symbol| [None, s.overlay.clone()].map(|overlay| (s.name.clone(), s.address, overlay));
    let known: HashSet<_> = reader.described.iter().flat_map(keys).collect();
    reader.linked.retain(|s| !known.contains(&(s.name.clone(), s.address, s.overlay.clone())));
    reader.described.into_iter().chain(reader.linked).try_for_each(|symbol| found.push(symbol))
}

impl Reader {
    fn record(&mut self, records: &mut Cursor<'_>) -> Option<()> {
        let value = records.u32()?;
        match records.u8()? {
            1 | 2 | 5 | 6 => {
                let name = string(records)?;
                let symbol = match linker_made(&name) {
                    Some(kind) => Symbol::new(name, value, kind),
                    None => self.placed(name, value, SymbolKind::Label),
                };
                self.linked.push(symbol);
            }
            0x80 | 0x8A => {}
            0x82 => records.skip(1)?,
            0x84 => records.skip(2)?,
            0x86 | 0x90 | 0x92 => records.skip(4)?,
            0x88 => records.skip(4).and_then(|()| string(records)).map(drop)?,
            tag @ (0x8C | 0x9C) => {
                // The frame's layout and a line; the longer form adds a mask of float registers.
                records.skip(if tag == 0x8C { 20 } else { 28 })?;
                let (_source_file, name) = (string(records)?, string(records)?);
                self.function = Some(self.placed(name, value, SymbolKind::Function));
            }
            0x8E => {
                records.skip(4)?;
                let ended = self
                    .function
                    .take()
                    .map(|f| Symbol { size: value.checked_sub(f.address), ..f });
                self.described.extend(ended);
            }
            tag @ (0x94 | 0x96) => self.definition(records, value, tag == 0x96)?,
            0x98 => {
                let (length, number) = (records.u32()?, records.u32()?);
                self.overlay_ranges.insert(number, value..value.saturating_add(length));
            }
            0x9A => self.overlay = value,
            _ => return None,
        }
        Some(())
    }

    fn definition(&mut self, records: &mut Cursor<'_>, value: u32, has_tag: bool) -> Option<()> {
        let (class, c_type, size) = (records.u16()?, records.u16()?, records.u32()?);
        let mut tag = String::new();
        if has_tag {
            let dimensions = records.u16()?;
            records.skip(usize::from(dimensions) * 4)?;
            tag = string(records)?;
        }
        let name = string(records)?;
        let is_function = c_type & 0x30 == 0x20;
        match class {
            EXTERNAL | STATIC if !is_function && value != 0 => {
                self.described.push(Symbol {
                    size: Some(size),
                    ..self.placed(name, value, SymbolKind::Data)
                });
            }
            STRUCTURE => self.structure = (name, Vec::new()),
            MEMBER => self.structure.1.push(Symbol::new(name, value, SymbolKind::Constant)),
            // A structure with no tag gets one like `.3fake`, and its name from the typedef that follows.
            END_OF_STRUCTURE if !tag.starts_with('.') && tag == self.structure.0 => {
                self.name_members(&tag)
            }
            TYPEDEF if c_type & 0xF0 == 0 && tag == self.structure.0 => self.name_members(&name),
            _ => {}
        }
        Some(())
    }

    fn name_members(&mut self, owner: &str) {
        let members = self
            .structure
            .1
            .iter()
            .map(|m| Symbol { name: format!("{owner}.{}", m.name), ..m.clone() });
        self.described.extend(members);
    }

    /// No record ends an overlay, so what lies outside its range is not in it.
    fn placed(&self, name: String, address: u32, kind: SymbolKind) -> Symbol {
        let range = self.overlay_ranges.get(&self.overlay);
        let is_inside = self.overlay != 0 && range.is_none_or(|range| range.contains(&address));
        let overlay = is_inside.then(|| format!("overlay_{:x}", self.overlay));
        Symbol { overlay, ..Symbol::new(name, address, kind) }
    }
}

fn string(records: &mut Cursor<'_>) -> Option<String> {
    let length = records.u8()?;
    records.take(length.into()).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}
