//! The structures and lines of an AS listing. Source: the AS manual, "Structures" and "Listing".
//!
//! A member's length is the distance to the next, so no expression has to be worked out. Assembly
//! language has no signs, so every number is unsigned.

use std::collections::HashMap;

use sameframe_formats::Result;
use sameframe_formats::debug::{ListingLine, listing_lines};

use crate::catalogue::{Catalogue, Field, Global, Id, Node, NumberKind, Position};
use crate::lines::LineTable;
use crate::printable;

const MAX_NESTING: usize = 64;

/// A line's id is its number in the listing. A member's item and its array take the next two.
pub(crate) fn place(id: Id) -> String {
    format!("line {}", id / 4)
}

pub(crate) fn read_types(text: &str) -> Catalogue {
    let mut reader = TypeReader {
        catalogue: Catalogue::new(place),
        structures: HashMap::new(),
        open: Vec::new(),
    };
    let outcome = listing_lines(text).try_for_each(|line| reader.read(&line));
    let unended = reader
        .open
        .first()
        .map(|open| reader.catalogue.error(open.id, "this structure never ends"));
    reader.catalogue.damage = outcome.err().or(unended);
    reader.catalogue
}

struct TypeReader<'a> {
    catalogue: Catalogue,
    /// Each one's id and length, by its name in lower case.
    structures: HashMap<String, (Id, u64)>,
    open: Vec<Structure<'a>>,
}

/// A structure or union whose end has not come yet.
struct Structure<'a> {
    id: Id,
    name: Option<&'a str>,
    is_union: bool,
    /// The last label, which names the next space that is reserved.
    label: Option<&'a str>,
    slots: Vec<Slot<'a>>,
}

/// Space reserved for items of one type.
struct Slot<'a> {
    id: Id,
    name: Option<&'a str>,
    offset: u64,
    item: Id,
    item_bytes: u64,
    /// Where the line gives it as a plain number.
    count: Option<u64>,
}

impl<'a> TypeReader<'a> {
    fn read(&mut self, line: &ListingLine<'a>) -> Result<()> {
        let id = 4 * line.number as Id;
        if line.is_any(&["struct", "struc", "union"]) {
            if self.open.len() == MAX_NESTING {
                return Err(self
                    .catalogue
                    .error(id, format!("structures nest over {MAX_NESTING} deep")));
            }
            let (name, is_union) = (line.label, line.is_any(&["union"]));
            self.open.push(Structure { id, name, is_union, label: None, slots: Vec::new() });
        } else if line.is_any(&["endstruct", "endstruc", "ends", "endunion"]) {
            self.close(id, line)?;
        } else if !self.open.is_empty() {
            self.add_member(id, line)?;
        } else if let (Some(name), Some((item, _))) = (line.label, self.instance_of(line))
            && !line.is_z80
        {
            self.catalogue.count(id)?;
            let lengths = line.operands.split(['[', ']']).skip(1).step_by(2).map(literal).collect();
            self.catalogue.nodes.insert(id, Node::Array { item, lengths });
            // The Z80's RAM is laid out before its `cpu` line, at addresses that are the 68000's ROM.
            let address = Some(line.address).filter(|&address| address > 0xFFFF);
            self.catalogue.add_global(Global {
                name: printable(name),
                linkage_name: None,
                address,
                ty: id,
            });
        }
        Ok(())
    }

    fn instance_of(&self, line: &ListingLine) -> Option<(Id, u64)> {
        let is_instance = line.output == "(STRUCT)";
        is_instance.then(|| self.structures.get(&line.operation.to_ascii_lowercase()).copied())?
    }

    fn add_member(&mut self, id: Id, line: &ListingLine<'a>) -> Result<()> {
        let offset = u64::from(line.address);
        let item = match (self.instance_of(line), reserved_width(line.operation)) {
            (Some(structure), _) => Some(structure),
            (None, Some(bytes)) => {
                self.catalogue
                    .nodes
                    .insert(id + 1, Node::Number { bytes, kind: NumberKind::Unsigned });
                Some((id + 1, bytes))
            }
            (None, None) => None,
        };
        let Some(open) = self.open.last_mut() else { return Ok(()) };
        if !line.output.starts_with('=') {
            open.label = line.label.or(open.label);
        }
        // A macro that stands for `ds` is listed with its label, and then again as what it expands to.
        if let Some((item, item_bytes)) = item.filter(|_| line.output != "(MACRO)") {
            let count = if line.operands.is_empty() { Some(1) } else { literal(line.operands) };
            open.slots.push(Slot {
                id: id + 2,
                name: open.label.take(),
                offset,
                item,
                item_bytes,
                count,
            });
            self.catalogue.count(id)?;
        }
        Ok(())
    }

    /// The closing line gives the length, and the offset in the structure around this one.
    fn close(&mut self, id: Id, line: &ListingLine<'a>) -> Result<()> {
        let Some(structure) = self.open.pop() else { return Ok(()) };
        // A structure in a macro's definition, or in code that is switched off, is listed with none.
        let Some(bytes) = line.output.strip_prefix('=').and_then(literal) else { return Ok(()) };
        self.catalogue.count(id)?;
        let starts = structure.slots.iter().skip(1).map(|next| next.offset);
        let mut fields = Vec::new();
        for (slot, next) in structure.slots.iter().zip(starts.chain([bytes])) {
            let room = if structure.is_union { bytes } else { next.saturating_sub(slot.offset) };
            let count = slot.count.unwrap_or(u64::MAX).min(room / slot.item_bytes.max(1));
            let lengths = if count == 1 { Vec::new() } else { vec![Some(count)] };
            self.catalogue.nodes.insert(slot.id, Node::Array { item: slot.item, lengths });
            fields.push(Field {
                name: slot.name.map(printable),
                ty: slot.id,
                position: Position::Byte(slot.offset),
            });
        }
        self.catalogue.nodes.insert(structure.id, Node::Record { bytes, fields });
        if let Some(outer) = self.open.last_mut() {
            let (name, offset) = (structure.name, line.address.into());
            outer.slots.push(Slot {
                id,
                name,
                offset,
                item: structure.id,
                item_bytes: bytes,
                count: Some(1),
            });
        } else if let Some(name) = structure.name {
            let keyword = if structure.is_union { "union" } else { "struct" };
            self.catalogue.name_type(keyword, "", &printable(name), structure.id);
            self.structures.insert(name.to_ascii_lowercase(), (structure.id, bytes));
        }
        Ok(())
    }
}

/// The bytes of each item that an operation reserves.
fn reserved_width(operation: &str) -> Option<u64> {
    match operation.to_ascii_lowercase().as_str() {
        "ds.b" | "dc.b" | "db" => Some(1),
        "ds.w" | "dc.w" | "ds" | "dc" | "dw" => Some(2),
        "ds.l" | "dc.l" | "dd" => Some(4),
        _ => None,
    }
}

/// `12`, `$C` or `0CH`.
fn literal(text: &str) -> Option<u64> {
    let text = text.trim();
    match text.strip_prefix('$').or(text.strip_suffix(['H', 'h'])) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

pub(crate) fn read_lines(text: &str) -> LineTable {
    let mut table = LineTable::default();
    table.damage = add_lines(text, &mut table).err();
    table
}

/// A macro's code belongs to the line that used it.
fn add_lines(text: &str, table: &mut LineTable) -> Result<()> {
    let title = text
        .lines()
        .take(4)
        .find_map(|line| line.split_once("Source File ")?.1.rsplit_once(" - Page"));
    let Some((main_file, _)) = title else { return Ok(()) };
    let (mut files, mut included) = (vec![table.file(main_file, None)], "");
    let mut source_line = 0;
    for line in listing_lines(text) {
        // The bytes that did not fit on a line follow it, with no place of their own.
        if let Some((depth, number)) = line.source_place() {
            if depth >= files.len() {
                files.push(table.file(included, None));
            }
            files.truncate(depth + 1);
            source_line = number;
        }
        if line.is_any(&["include"]) {
            included = line.operands.trim_matches('"');
        }
        if let Some(&file) = files.last().filter(|_| !line.is_z80) {
            let code = line.address..line.address.saturating_add(line.assembled_bytes());
            table.add(code, file, source_line).map_err(|error| error.at_line(line.number))?;
        }
    }
    Ok(())
}
