//! DWARF 1, as Metrowerks' compilers write it in `.debug` and `.line`.
//!
//! Source: "DWARF Debugging Information Format", revision 1.1.0, by UNIX International. Metrowerks adds
//! a mangled name and some fundamental types. Left out: variables on the stack, and virtual bases.

use sameframe_formats::{Error, Result};

use crate::catalogue::{Catalogue, Field, Global, Id, Node, NumberKind, Position};
use crate::elf::OlderElf;
use crate::lines::LineTable;
use crate::printable;

mod tag {
    pub const ARRAY: u64 = 0x01;
    pub const CLASS: u64 = 0x02;
    pub const ENUMERATION: u64 = 0x04;
    pub const GLOBAL_VARIABLE: u64 = 0x07;
    pub const LOCAL_VARIABLE: u64 = 0x0C;
    pub const MEMBER: u64 = 0x0D;
    pub const POINTER: u64 = 0x0F;
    pub const REFERENCE: u64 = 0x10;
    pub const COMPILE_UNIT: u64 = 0x11;
    pub const STRUCTURE: u64 = 0x13;
    pub const SUBROUTINE_TYPE: u64 = 0x15;
    pub const TYPEDEF: u64 = 0x16;
    pub const UNION: u64 = 0x17;
    pub const INHERITANCE: u64 = 0x1C;
    pub const POINTER_TO_MEMBER: u64 = 0x1F;
}

/// Without their low four bits, which are the form.
mod attribute {
    pub const SIBLING: u64 = 0x01;
    pub const LOCATION: u64 = 0x02;
    pub const NAME: u64 = 0x03;
    pub const FUNDAMENTAL_TYPE: u64 = 0x05;
    pub const MODIFIED_FUNDAMENTAL_TYPE: u64 = 0x06;
    pub const USER_TYPE: u64 = 0x07;
    pub const MODIFIED_USER_TYPE: u64 = 0x08;
    pub const SUBSCRIPTS: u64 = 0x0A;
    pub const BYTE_SIZE: u64 = 0x0B;
    pub const BIT_OFFSET: u64 = 0x0C;
    pub const BIT_SIZE: u64 = 0x0D;
    pub const ELEMENTS: u64 = 0x0F;
    pub const STATEMENTS: u64 = 0x10;
    pub const MANGLED_NAME: u64 = 0x200;
}

// The atoms of a location.
const ADDRESS: u8 = 3;
const CONSTANT: u8 = 4;
const ADD: u8 = 7;

/// Ids past the section's offsets: one for each fundamental type's code.
const FUNDAMENTAL: Id = 1 << 32;
const POINTER_CODE: Id = 0x0D;

fn place(id: Id) -> String {
    format!(".debug, byte {:#x}", id as u32)
}

type Attribute<'a> = (u64, &'a [u8]);

struct Entry<'a> {
    offset: Id,
    tag: u64,
    attributes: Vec<Attribute<'a>>,
}

impl<'a> Entry<'a> {
    fn get(&self, name: u64) -> Option<&'a [u8]> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
    }

    fn text(&self, name: u64) -> Option<String> {
        self.get(name)
            .filter(|text| !text.is_empty())
            .map(|text| printable(&String::from_utf8_lossy(text)))
    }
}

/// Takes one attribute off the front of `rest`.
fn take_attribute<'a>(file: &OlderElf, rest: &mut &'a [u8]) -> Option<Attribute<'a>> {
    let code = file.number(rest.split_off(..2)?);
    let length = match code & 15 {
        1 | 2 | 6 => 4,
        3 => file.number(rest.split_off(..2)?) as usize,
        4 => file.number(rest.split_off(..4)?) as usize,
        5 => 2,
        7 => 8,
        8 => return Some((code >> 4, take_text(rest)?)),
        _ => return None,
    };
    Some((code >> 4, rest.split_off(..length)?))
}

fn take_text<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = rest.iter().position(|&byte| byte == 0)?;
    rest.split_off(..=length).map(|text| &text[..length])
}

/// Shows `read` each entry in order, and gives the first damage. An entry's length leads past it.
fn each_entry(file: &OlderElf, mut read: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
    let (section, mut offset, mut outcome) = (file.section(".debug"), 0, Ok(()));
    while let Some(length) = section.get(offset..offset + 4) {
        let length = (file.number(length) as usize).max(4);
        let damaged = || Error::new("this entry of DWARF 1 is damaged").at(place(offset as Id));
        let Some(mut rest) = section[offset..].get(4..length) else {
            return outcome.and(Err(damaged()));
        };
        // Shorter ones end a list of siblings, or are padding.
        if length >= 8 {
            let tag = file.number(rest.split_off(..2).unwrap_or_default());
            let attributes = std::iter::from_fn(|| {
                (rest.len() > 1 && tag != 0).then(|| take_attribute(file, &mut rest))
            });
            match attributes.collect::<Option<_>>() {
                Some(attributes) => read(&Entry { offset: offset as Id, tag, attributes })?,
                None => outcome = outcome.and(Err(damaged())),
            }
        }
        offset += length;
    }
    outcome
}

pub(crate) fn read_types(file: &OlderElf) -> Catalogue {
    let mut reader = TypeReader { file, catalogue: Catalogue::new(place), open: Vec::new() };
    let outcome = each_entry(file, |entry| reader.define(entry));
    Catalogue::with_damage(reader.catalogue, outcome.err())
}

/// A record whose members come next.
struct Open {
    id: Id,
    /// Where its last descendant ends.
    end: Id,
    /// Whether its bit fields count from the lowest bit, once its first has shown that.
    counts_from_lowest: Option<bool>,
}

struct TypeReader<'a> {
    file: &'a OlderElf<'a>,
    catalogue: Catalogue,
    open: Vec<Open>,
}

impl TypeReader<'_> {
    fn define(&mut self, entry: &Entry) -> Result<()> {
        let id = entry.offset;
        self.catalogue.count(id)?;
        while self.open.pop_if(|open| open.end <= id).is_some() {}
        let bytes = self.number(entry, attribute::BYTE_SIZE);
        let (keyword, node) = match entry.tag {
            tag::STRUCTURE | tag::CLASS => ("struct", self.record(entry, "struct", bytes)),
            tag::UNION => ("union", self.record(entry, "union", bytes)),
            tag::ENUMERATION => ("enum", self.enumeration(entry, bytes.unwrap_or(4))),
            tag::TYPEDEF => ("", Node::Alias(self.type_of(&entry.attributes))),
            tag::ARRAY if let Some(array) = self.array(entry) => ("", array),
            tag::POINTER | tag::REFERENCE | tag::POINTER_TO_MEMBER => {
                ("", Node::Number { bytes: bytes.unwrap_or(4), kind: NumberKind::Pointer })
            }
            tag::SUBROUTINE_TYPE => ("", Node::NotData),
            tag::MEMBER | tag::INHERITANCE => {
                self.add_member(entry);
                return Ok(());
            }
            tag::GLOBAL_VARIABLE | tag::LOCAL_VARIABLE => {
                self.add_variable(entry);
                return Ok(());
            }
            _ => return Ok(()),
        };
        // Metrowerks makes up names with `@` for types that have none.
        let name = entry.text(attribute::NAME).filter(|name| !name.starts_with('@'));
        if let Some(name) = name.filter(|_| !matches!(node, Node::Declared(_))) {
            self.catalogue.name_type(keyword, "", &name, id);
        }
        self.catalogue.nodes.insert(id, node);
        Ok(())
    }

    fn number(&self, entry: &Entry, name: u64) -> Option<u64> {
        entry.get(name).map(|bytes| self.file.number(bytes))
    }

    /// One with no size is only declared.
    fn record(&mut self, entry: &Entry, keyword: &str, bytes: Option<u64>) -> Node {
        let Some(bytes) = bytes.filter(|&bytes| bytes > 0) else {
            return Node::Declared(format!(
                "{keyword} {}",
                entry.text(attribute::NAME).unwrap_or_default()
            ));
        };
        let end = self.number(entry, attribute::SIBLING).unwrap_or(0);
        self.open.push(Open { id: entry.offset, end, counts_from_lowest: None });
        Node::Record { bytes, fields: Vec::new() }
    }

    /// Values have four bytes, or else the enumeration's own size.
    fn enumeration(&self, entry: &Entry, bytes: u64) -> Node {
        let names = |width: usize| {
            let (mut rest, mut names) = (entry.get(attribute::ELEMENTS)?, Vec::new());
            while !rest.is_empty() {
                let value = self.file.number(rest.split_off(..width)?);
                let name =
                    take_text(&mut rest).filter(|name| name.first().is_some_and(|&c| c >= b'A'))?;
                let value = if width == 4 { (value as i32).into() } else { value.into() };
                names.push((value, printable(&String::from_utf8_lossy(name))));
            }
            Some(names)
        };
        let own = (bytes < 4).then(|| names(bytes as usize)).flatten();
        Node::Enumeration {
            bytes,
            is_signed: false,
            names: own.or_else(|| names(4)).unwrap_or_default(),
        }
    }

    /// Each subscript has a format, a type and two bounds. The items' type comes last.
    fn array(&mut self, entry: &Entry) -> Option<Node> {
        const ITEM_TYPE: u8 = 8;
        let (file, mut rest, mut lengths) =
            (self.file, entry.get(attribute::SUBSCRIPTS)?, Vec::new());
        loop {
            let format = *rest.split_off_first()?;
            if format == ITEM_TYPE {
                return Some(Node::Array {
                    item: self.type_of(&[take_attribute(file, &mut rest)?]),
                    lengths,
                });
            }
            rest.split_off(..if format & 4 == 0 { 2 } else { 4 })?;
            // A bound that is a location is worked out as the program runs, or was left open.
            let mut bound = |is_location: bool| match is_location {
                true => rest
                    .split_off(..2)
                    .and_then(|length| rest.split_off(..file.number(length) as usize))
                    .map(|_| None),
                false => {
                    rest.split_off(..4).map(|bound| Some(i64::from(file.number(bound) as i32)))
                }
            };
            let (low, high) = (bound(format & 2 != 0)?, bound(format & 1 != 0)?);
            lengths.push(low.zip(high).and_then(|(low, high)| u64::try_from(high - low + 1).ok()));
        }
    }

    fn add_member(&mut self, entry: &Entry) {
        let Some(&[CONSTANT, a, b, c, d, ADD]) = entry.get(attribute::LOCATION) else { return };
        let (offset, ty) = (self.file.number(&[a, b, c, d]), self.type_of(&entry.attributes));
        let bits =
            self.number(entry, attribute::BIT_OFFSET).zip(self.number(entry, attribute::BIT_SIZE));
        let unit = 8 * self
            .number(entry, attribute::BYTE_SIZE)
            .or_else(|| self.size_of(ty))
            .unwrap_or(4)
            .min(16);
        let Some(open) = self.open.last_mut() else { return };
        let position = match bits {
            None => Position::Byte(offset),
            // The standard counts from a word's highest bit, wherever that lies. A record's first bit field
            // lies first in memory, which shows whether the compiler did.
            Some((before, count)) => {
                let is_direct =
                    self.file.is_big_endian || *open.counts_from_lowest.get_or_insert(before == 0);
                let first = if is_direct {
                    before
                } else {
                    unit.saturating_sub(before.saturating_add(count))
                };
                Position::Bits { first: (8 * offset).saturating_add(first), count }
            }
        };
        if let Some(Node::Record { fields, .. }) = self.catalogue.nodes.get_mut(&open.id) {
            let name = entry
                .text(attribute::NAME)
                .filter(|name| entry.tag == tag::MEMBER && !name.starts_with('@'));
            fields.push(Field { name, ty, position });
        }
    }

    fn add_variable(&mut self, entry: &Entry) {
        let address = match entry.get(attribute::LOCATION) {
            Some(&[ADDRESS, a, b, c, d]) => {
                Some(self.file.number(&[a, b, c, d]) as u32).filter(|&at| at != 0)
            }
            None | Some([]) if entry.tag == tag::GLOBAL_VARIABLE => None,
            _ => return,
        };
        if let Some(name) = entry.text(attribute::NAME) {
            let (ty, linkage_name) =
                (self.type_of(&entry.attributes), entry.text(attribute::MANGLED_NAME));
            self.catalogue.add_global(Global { name, linkage_name, address, ty });
        }
    }

    fn size_of(&self, id: Id) -> Option<u64> {
        match self.catalogue.nodes.get(&id)? {
            Node::Number { bytes, .. } | Node::Enumeration { bytes, .. } => Some(*bytes),
            _ => None,
        }
    }

    /// Modifiers come before the type's own code or offset. Only those that make pointers matter.
    fn type_of(&mut self, attributes: &[Attribute]) -> Id {
        let found = attributes.iter().find_map(|&(name, value)| {
            let width = match name {
                attribute::FUNDAMENTAL_TYPE | attribute::MODIFIED_FUNDAMENTAL_TYPE => 2,
                attribute::USER_TYPE | attribute::MODIFIED_USER_TYPE => 4,
                _ => return None,
            };
            let (modifiers, base) = value.split_at(value.len().checked_sub(width)?);
            Some(match modifiers.iter().any(|modifier| matches!(modifier, 1 | 2)) {
                true => FUNDAMENTAL + POINTER_CODE,
                false => self.file.number(base) + if width == 2 { FUNDAMENTAL } else { 0 },
            })
        });
        let id = found.unwrap_or(FUNDAMENTAL);
        if let Some(code) = id.checked_sub(FUNDAMENTAL) {
            self.catalogue.nodes.insert(id, fundamental(code, self.file.long_bytes));
        }
        id
    }
}

fn fundamental(code: u64, long_bytes: u64) -> Node {
    use NumberKind::{Float, Pointer, Signed, Unsigned};
    let (bytes, kind) = match code {
        0x01 | 0x02 => (1, Signed),
        0x03 | 0x15 => (1, Unsigned),
        0x04 | 0x05 => (2, Signed),
        0x06 => (2, Unsigned),
        0x07 | 0x08 => (4, Signed),
        0x09 => (4, Unsigned),
        0x0A | 0x0B => (long_bytes, Signed),
        0x0C => (long_bytes, Unsigned),
        POINTER_CODE => (4, Pointer),
        0x0E => (4, Float),
        0x0F | 0x10 => (8, Float),
        0x8008 | 0x8108 => (8, Signed),
        0x8208 => (8, Unsigned),
        0xA510 => (16, Unsigned),
        0x00 | 0x14 => return Node::NotData,
        // A member of a type that is not known is left out.
        _ => (0, Unsigned),
    };
    Node::Number { bytes, kind }
}

pub(crate) fn read_lines(file: &OlderElf) -> LineTable {
    let mut table = LineTable::default();
    let outcome = each_entry(file, |entry| {
        let Some(start) =
            entry.get(attribute::STATEMENTS).filter(|_| entry.tag == tag::COMPILE_UNIT)
        else {
            return Ok(());
        };
        let (section, start) = (file.section(".line"), file.number(start) as usize);
        // A length and a base address; then each row has a line, a column, and a distance from the base.
        let unit =
            section.get(start..).and_then(|rest| rest.get(..file.number(rest.get(..4)?) as usize));
        let (header, rows) = (unit.and_then(|unit| unit.split_at_checked(8))).ok_or_else(|| {
            Error::new("these lines of DWARF 1 are damaged").at(format!(".line, byte {start:#x}"))
        })?;
        let source = table.file(&entry.text(attribute::NAME).unwrap_or_default(), None);
        let address = |row: &[u8]| (file.number(&header[4..]) + file.number(&row[6..])) as u32;
        let rows = rows.as_chunks::<10>().0;
        rows.windows(2).try_for_each(|pair| {
            table.add(
                address(&pair[0])..address(&pair[1]),
                source,
                file.number(&pair[0][..4]) as u32,
            )
        })
    });
    table.damage = outcome.err();
    table
}
