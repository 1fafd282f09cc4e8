//! The names in PsyQ's binary `.SYM`. A structure's members become constants, such as `SVECTOR.vy`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::psyq_map::linker_made;
use super::psyq_records::class::{END_OF_STRUCTURE, EXTERNAL, MEMBER, STATIC, STRUCTURE, TYPEDEF};
use super::psyq_records::{Definition, Record, RecordKind, overlay_name, sym_records};
use super::{Found, Symbol, SymbolKind};
use crate::Result;

pub(super) const MAGIC: &[u8] = b"MND\x01";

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
    let mut reader = Reader::default();
    for record in sym_records(file) {
        match record {
            Ok(record) => reader.record(record),
            Err(warning) => found.warnings.push(warning),
        }
        if reader.described.len() + reader.linked.len() > crate::limits::SYMBOLS {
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
    fn record(&mut self, Record { value, kind, .. }: Record) {
        match kind {
            RecordKind::Name(name) => {
                let symbol = match linker_made(&name) {
                    Some(kind) => Symbol::new(name, value, kind),
                    None => self.placed(name, value, SymbolKind::Label),
                };
                self.linked.push(symbol);
            }
            RecordKind::Function(name) => {
                self.function = Some(self.placed(name, value, SymbolKind::Function));
            }
            RecordKind::EndOfFunction => {
                let ended = self
                    .function
                    .take()
                    .map(|f| Symbol { size: value.checked_sub(f.address), ..f });
                self.described.extend(ended);
            }
            RecordKind::Definition(definition) => self.definition(definition, value),
            RecordKind::Overlay(length, number) => {
                self.overlay_ranges.insert(number, value..value.saturating_add(length));
            }
            RecordKind::EnterOverlay => self.overlay = value,
            _ => {}
        }
    }

    fn definition(&mut self, definition: Definition, value: u32) {
        let is_function = definition.is_function();
        let Definition { class, c_type, size, tag, name, .. } = definition;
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
        let overlay = is_inside.then(|| overlay_name(self.overlay));
        Symbol { overlay, ..Symbol::new(name, address, kind) }
    }
}
