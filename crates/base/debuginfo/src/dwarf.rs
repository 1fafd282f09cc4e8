//! The DWARF sections of an ELF file. Source: the DWARF 5 standard, and the ELF gABI for compression.

mod lines;
mod types;

use std::borrow::Cow;
use std::io::Read;

use gimli::{DwarfSections, EndianSlice, RunTimeEndian, SectionId, UnitHeader};
use object::read::elf::ElfFile32;
use object::{CompressionFormat, Endianness, Object, ObjectSection};
use sameframe_formats::{Error, Result, limits};

pub(crate) use lines::read_lines;
pub(crate) use types::read_types;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type Dwarf<'a> = gimli::Dwarf<Reader<'a>>;
type Unit<'a> = gimli::UnitRef<'a, Reader<'a>>;

/// Marks the offsets that are in `.debug_types`.
const IN_TYPES_SECTION: u64 = 1 << 32;

const WANTED: [SectionId; 8] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugTypes,
];

/// Shows `read` each unit, and gives the first damage. One damaged unit does not hide the others.
fn each_unit(elf: &[u8], mut read: impl FnMut(Unit, u64) -> Result<()>) -> Result<()> {
    let file = ElfFile32::<Endianness>::parse(elf).map_err(damaged)?;
    let order = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = DwarfSections::load(|id| section(&file, id).map_err(|e| e.at(id.name())))?;
    let dwarf: Dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, order));

    let (mut infos, mut types) = (dwarf.units(), dwarf.type_units());
    let mut headers = Vec::new();
    let mut outcome = list_units(|| infos.next(), 0, &mut headers).and(list_units(
        || types.next(),
        IN_TYPES_SECTION,
        &mut headers,
    ));
    for (header, start) in headers {
        let unit = dwarf.unit(header).map_err(|cause| damaged(cause).at(place(start)));
        outcome = outcome.and(unit.and_then(|unit| read(unit.unit_ref(&dwarf), start)));
    }
    outcome
}

/// Adds a section's units, each with where it starts.
fn list_units<'a>(
    mut next: impl FnMut() -> gimli::Result<Option<UnitHeader<Reader<'a>>>>,
    mut start: u64,
    headers: &mut Vec<(UnitHeader<Reader<'a>>, u64)>,
) -> Result<()> {
    const MAX_UNITS: usize = 100_000;
    while let Some(header) = next().map_err(|cause| damaged(cause).at(place(start)))? {
        if headers.len() == MAX_UNITS {
            let cause = format!("the file has more than {MAX_UNITS} units");
            return Err(Error::new(cause).at(place(start)));
        }
        headers.push((header, start));
        start += header.length_including_self() as u64;
    }
    Ok(())
}

fn section<'a>(file: &ElfFile32<'a, Endianness>, id: SectionId) -> Result<Cow<'a, [u8]>> {
    let old_style = || file.section_by_name(&id.name().replacen('.', ".z", 1));
    let found = file.section_by_name(id.name()).or_else(old_style);
    let Some(section) = found.filter(|_| WANTED.contains(&id)) else { return Ok(Cow::default()) };
    let packed = section.compressed_data().map_err(damaged)?;
    let size = packed.uncompressed_size;
    if size > limits::SYMBOL_BYTES {
        let limit = limits::SYMBOL_BYTES >> 20;
        return Err(Error::new(format!(
            "the section unpacks to more than the limit of {limit} MiB"
        )));
    }
    let decoder: Box<dyn Read> = match packed.format {
        CompressionFormat::None => return Ok(packed.data.into()),
        CompressionFormat::Zlib => Box::new(flate2::read::ZlibDecoder::new(packed.data)),
        CompressionFormat::Zstandard => {
            Box::new(zrip::FrameDecoder::with_limit(packed.data, size as usize))
        }
        _ => return Err(Error::new("the section is compressed in an unknown way")),
    };
    let mut bytes = Vec::new();
    decoder.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() as u64 != size {
        return Err(damaged("the section does not unpack to the size that it claims"));
    }
    Ok(bytes.into())
}

/// Offsets are those that `readelf --debug-dump=info` shows.
fn place(id: u64) -> String {
    match id >> 32 {
        0 => format!(".debug_info+{id:#x}"),
        1 => format!(".debug_types+{:#x}", id - IN_TYPES_SECTION),
        _ => format!("the type with the signature {id:#x}"),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the debug information is damaged ({cause})"))
        .with_hint("build it again, or get a fresh copy")
}

fn text<'a>(unit: Unit<'a>, value: gimli::AttributeValue<Reader<'a>>) -> gimli::Result<String> {
    const MAX_BYTES: usize = limits::SYMBOL_NAME_BYTES;
    let bytes = unit.attr_string(value)?.slice();
    Ok(crate::printable(&String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES)])))
}
