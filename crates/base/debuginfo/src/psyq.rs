//! The types and lines of a PsyQ `.SYM`. Source: psx-spx, "CDROM File PsyQ .SYM Files", and COFF's type codes.

use std::collections::HashMap;
use std::ops::Range;

use sameframe_formats::Result;
use sameframe_formats::debug::{Definition, Record, RecordKind, class, overlay_name, sym_records};

use crate::catalogue::{Catalogue, Field, Global, Id, Node, NumberKind, Position, type_key};
use crate::lines::LineTable;
use crate::printable;

const POINTER: u16 = 1;
const ARRAY: u16 = 3;

/// A record's id is its position. Its type's array and base type take the next two.
fn place(id: Id) -> String {
    format!("byte {:#x}", id / 4)
}

pub(crate) fn read_types(file: &[u8]) -> Catalogue {
    let mut reader =
        TypeReader { catalogue: Catalogue::new(place), tags: HashMap::new(), open: None };
    let outcome = sym_records(file).try_for_each(|record| match record? {
        Record { position, value, kind: RecordKind::Definition(definition) } => {
            reader.define(4 * position as Id, value, &definition)
        }
        _ => Ok(()),
    });
    reader.catalogue.damage = outcome.err();
    reader.catalogue
}

struct TypeReader {
    catalogue: Catalogue,
    /// The latest definition of each. Every source file counts its unnamed ones from `.0fake` again.
    tags: HashMap<String, Id>,
    /// The struct, union or enumeration whose members come next. It counts only once it has ended.
    open: Option<(Id, Node)>,
}

impl TypeReader {
    fn define(&mut self, id: Id, value: u32, definition: &Definition) -> Result<()> {
        self.catalogue.count(id)?;
        let (name, bytes) = (printable(&definition.name), definition.size.into());
        match definition.class {
            class::STRUCTURE => {
                self.open(id, "struct", &name, Node::Record { bytes, fields: Vec::new() })
            }
            class::UNION => {
                self.open(id, "union", &name, Node::Record { bytes, fields: Vec::new() })
            }
            class::ENUMERATION => {
                self.open(
                    id,
                    "enum",
                    &name,
                    Node::Enumeration { bytes, is_signed: false, names: Vec::new() },
                );
            }
            class::ENUMERATOR => {
                if let Some((_, Node::Enumeration { names, .. })) = &mut self.open {
                    names.push((value.cast_signed().into(), name));
                }
            }
            class::MEMBER | class::UNION_MEMBER | class::BIT_FIELD => {
                let position = match definition.class {
                    class::BIT_FIELD => Position::Bits { first: value.into(), count: bytes },
                    _ => Position::Byte(value.into()),
                };
                let ty = self.type_of(id, definition);
                if let Some((_, Node::Record { fields, .. })) = &mut self.open {
                    fields.push(Field {
                        name: Some(name).filter(|name| !name.is_empty()),
                        ty,
                        position,
                    });
                }
            }
            class::END_OF_STRUCTURE => self.catalogue.nodes.extend(self.open.take()),
            class::TYPEDEF => {
                let ty = self.type_of(id, definition);
                self.catalogue.name_type("", "", &name, ty);
            }
            class::EXTERNAL | class::STATIC if !definition.is_function() => {
                let (ty, address) =
                    (self.type_of(id, definition), Some(value).filter(|&at| at != 0));
                self.catalogue.add_global(Global { name, linkage_name: None, address, ty });
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, id: Id, keyword: &str, tag: &str, node: Node) {
        if !tag.starts_with('.') {
            self.catalogue.name_type(keyword, "", tag, id);
        }
        self.tags.insert(type_key(keyword, "", tag), id);
        self.open = Some((id, node));
    }

    /// Only the arrays outside the first pointer matter.
    fn type_of(&mut self, id: Id, definition: &Definition) -> Id {
        let derived =
            |level: usize| definition.c_type.checked_shr(4 + 2 * level as u32).unwrap_or(0) & 3;
        let arrays = (0..).take_while(|&level| derived(level) == ARRAY).count();
        let item = match derived(arrays) {
            0 => self.base_type(definition),
            POINTER => Node::Number { bytes: 4, kind: NumberKind::Pointer },
            _ => Node::NotData,
        };
        let length = |level| definition.dimensions.get(level).map(|&length| u64::from(length));
        let lengths = (0..arrays).map(length).collect();
        self.catalogue.nodes.insert(id + 1, Node::Array { item: id + 2, lengths });
        self.catalogue.nodes.insert(id + 2, item);
        if arrays == 0 { id + 2 } else { id + 1 }
    }

    fn base_type(&self, definition: &Definition) -> Node {
        let number = |bytes, kind| Node::Number { bytes, kind };
        let tagged = |keyword| {
            let key = type_key(keyword, "", &printable(&definition.tag));
            self.tags.get(&key).map_or(Node::Declared(key), |&id| Node::Alias(id))
        };
        match definition.c_type & 15 {
            2 => number(1, NumberKind::Signed),
            3 => number(2, NumberKind::Signed),
            4 | 5 => number(4, NumberKind::Signed),
            6 => number(4, NumberKind::Float),
            7 => number(8, NumberKind::Float),
            8 => tagged("struct"),
            9 => tagged("union"),
            10 if definition.tag.is_empty() => number(4, NumberKind::Signed),
            10 => tagged("enum"),
            12 => number(1, NumberKind::Unsigned),
            13 => number(2, NumberKind::Unsigned),
            14 | 15 => number(4, NumberKind::Unsigned),
            // COFF has no code for `long long` or `bool`, nor does it give their size.
            _ => Node::Number { bytes: 0, kind: NumberKind::Unsigned },
        }
    }
}

pub(crate) fn read_lines(file: &[u8]) -> LineTable {
    let mut table = LineTable::default();
    table.damage = add_lines(file, &mut table).err();
    table
}

fn add_lines(file: &[u8], table: &mut LineTable) -> Result<()> {
    let (mut overlay, mut overlays) = (0, HashMap::<u32, Range<u32>>::new());
    // The line whose code is being passed, and where that began.
    let mut open = None;
    for record in sym_records(file) {
        let Record { value, kind, position } = record?;
        let next = match (kind, open) {
            (RecordKind::SourceFile(name, line), _) => {
                let is_inside = overlay != 0
                    && overlays.get(&overlay).is_none_or(|range| range.contains(&value));
                open = Some((
                    value,
                    table.file(&name, is_inside.then(|| overlay_name(overlay))),
                    line,
                ));
                continue;
            }
            (RecordKind::Overlay(length, number), _) => {
                overlays.insert(number, value..value.saturating_add(length));
                continue;
            }
            (RecordKind::EnterOverlay, _) => {
                overlay = value;
                continue;
            }
            (RecordKind::LinesOn(count), Some((_, file, line))) => {
                Some((value, file, line.saturating_add(count)))
            }
            (RecordKind::Line(line), Some((_, file, _))) => Some((value, file, line)),
            (RecordKind::EndOfSource, _) => None,
            _ => continue,
        };
        if let Some((start, file, line)) = std::mem::replace(&mut open, next) {
            table
                .add(start..value, file, line)
                .map_err(|error| error.at(place(4 * position as Id)))?;
        }
    }
    Ok(())
}
