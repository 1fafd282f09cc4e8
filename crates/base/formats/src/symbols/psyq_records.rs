//! The records of PsyQ's binary `.SYM`, each a 32-bit value and a tag.
//!
//! Source: psx-spx, "CDROM File PsyQ .SYM Files". Records have no length, so an unknown tag ends the file.

use crate::cursor::Cursor;
use crate::{Error, Result};

const FIRST_RECORD: usize = 8;

/// Storage classes, as in COFF.
#[allow(missing_docs)]
pub mod class {
    pub const EXTERNAL: u16 = 2;
    pub const STATIC: u16 = 3;
    pub const MEMBER: u16 = 8;
    pub const STRUCTURE: u16 = 10;
    pub const UNION_MEMBER: u16 = 11;
    pub const UNION: u16 = 12;
    pub const TYPEDEF: u16 = 13;
    pub const ENUMERATION: u16 = 15;
    pub const ENUMERATOR: u16 = 16;
    pub const BIT_FIELD: u16 = 18;
    pub const END_OF_STRUCTURE: u16 = 102;
}

/// One record of a `.SYM`.
pub struct Record {
    /// Where in the file it starts.
    pub position: usize,
    /// An address, unless its kind says otherwise.
    pub value: u32,
    /// The rest of it.
    pub kind: RecordKind,
}

/// What a record says of its value.
pub enum RecordKind {
    /// The linker's name for it.
    Name(String),
    /// The code of a source file starts here, at this line.
    SourceFile(String, u32),
    /// The code of the line so many further on starts here.
    LinesOn(u32),
    /// The code of this line starts here.
    Line(u32),
    /// The source file's code ends here.
    EndOfSource,
    /// This function starts here.
    Function(String),
    /// The function ends here.
    EndOfFunction,
    /// A block starts or ends here.
    Block,
    /// A variable, a type or a part of one. The value is an address, an offset or a constant.
    Definition(Definition),
    /// An overlay of this length and number is loaded here.
    Overlay(u32, u32),
    /// The value is the number of the overlay that the next records are in, or 0.
    EnterOverlay,
}

/// A declaration, as in COFF.
pub struct Definition {
    /// One of [`class`].
    pub class: u16,
    /// A base type in four bits. Then two bits for each pointer, function or array, outermost first.
    pub c_type: u16,
    /// In bytes; for a bit field, in bits. It is 0 for a plain number.
    pub size: u32,
    /// The lengths of its arrays, outermost first.
    pub dimensions: Vec<u32>,
    /// The structure, union or enumeration that is its base type.
    pub tag: String,
    /// What is declared.
    pub name: String,
}

impl Definition {
    /// Whether it declares a function.
    pub fn is_function(&self) -> bool {
        self.c_type & 0x30 == 0x20
    }
}

/// What the overlay with this number is called.
pub fn overlay_name(number: u32) -> String {
    format!("overlay_{number:x}")
}

/// The records of a `.SYM`, up to and including the first that cannot be read.
pub fn sym_records(file: &[u8]) -> impl Iterator<Item = Result<Record>> {
    let mut cursor = Some(Cursor::new(file, FIRST_RECORD));
    std::iter::from_fn(move || {
        let records = cursor.as_mut().filter(|records| !records.at_end())?;
        let start = records.position;
        Some(record(records).ok_or_else(|| {
            cursor = None;
            Error::new("a record is of an unknown kind or cut short, so only the symbols before it were read")
                .at(format!("byte {start:#x}"))
        }))
    })
}

fn record(records: &mut Cursor<'_>) -> Option<Record> {
    let (position, value) = (records.position, records.u32()?);
    let kind = match records.u8()? {
        1 | 2 | 5 | 6 => RecordKind::Name(string(records)?),
        0x80 => RecordKind::LinesOn(1),
        0x82 => RecordKind::LinesOn(records.u8()?.into()),
        0x84 => RecordKind::LinesOn(records.u16()?.into()),
        0x86 => RecordKind::Line(records.u32()?),
        0x88 => {
            let line = records.u32()?;
            RecordKind::SourceFile(string(records)?, line)
        }
        0x8A => RecordKind::EndOfSource,
        tag @ (0x8C | 0x9C) => {
            // The frame's layout and a line; the longer form adds a mask of float registers.
            records.skip(if tag == 0x8C { 20 } else { 28 })?;
            let _source_file = string(records)?;
            RecordKind::Function(string(records)?)
        }
        0x8E => records.skip(4).map(|()| RecordKind::EndOfFunction)?,
        0x90 | 0x92 => records.skip(4).map(|()| RecordKind::Block)?,
        tag @ (0x94 | 0x96) => RecordKind::Definition(definition(records, tag == 0x96)?),
        0x98 => RecordKind::Overlay(records.u32()?, records.u32()?),
        0x9A => RecordKind::EnterOverlay,
        _ => return None,
    };
    Some(Record { position, value, kind })
}

fn definition(records: &mut Cursor<'_>, has_tag: bool) -> Option<Definition> {
    let (class, c_type, size) = (records.u16()?, records.u16()?, records.u32()?);
    let (mut dimensions, mut tag) = (Vec::new(), String::new());
    if has_tag {
        dimensions = (0..records.u16()?).map(|_| records.u32()).collect::<Option<_>>()?;
        tag = string(records)?;
    }
    Some(Definition { class, c_type, size, dimensions, tag, name: string(records)? })
}

fn string(records: &mut Cursor<'_>) -> Option<String> {
    let length = records.u8()?;
    records.take(length.into()).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}
