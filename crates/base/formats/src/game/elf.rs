//! Linked 32-bit ELF programs for the 68000, R3000A and R5900.
//!
//! Relocations are ignored: the Metrowerks linker leaves them in files where it has already applied them.

use std::ops::Range;
use std::sync::Arc;

use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::{Console, Error, Result, limits};

pub(super) const MAGIC: &[u8] = b"\x7FELF";
const HEADER: usize = 52;
const PROGRAM_HEADER: usize = 32;

/// A linked program.
#[derive(Debug, Clone)]
pub struct Elf {
    /// The console, from the processor that the file names and from where it loads.
    pub console: Console,
    /// The first instruction.
    pub entry: u32,
    /// `$gp`: the symbol `_gp`, or in a stripped file the value in `.reginfo`.
    pub gp: Option<u32>,
    /// What to load, in order.
    pub segments: Vec<Segment>,
    /// The address ranges of the sections that hold code. Empty if the file has no sections.
    pub code: Vec<Range<u32>>,
    /// The whole file, for [`Symbols::from_bytes`](crate::Symbols::from_bytes).
    pub bytes: Arc<[u8]>,
}

/// A part of a program that is loaded into memory.
#[derive(Debug, Clone)]
pub struct Segment {
    /// Where the program sees it.
    pub address: u32,
    /// Where it is stored. A cartridge keeps its initial data in ROM and copies it to `address` itself.
    pub load_address: u32,
    /// The bytes in the file.
    pub data: Arc<[u8]>,
    /// Its size in memory: zeros follow `data`.
    pub memory_size: u32,
    /// Whether it is marked as holding code.
    pub executable: bool,
}

impl Elf {
    /// Reads an ELF file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(MAGIC) || bytes.len() < HEADER {
            return Err(Error::new("this is not a whole ELF file"));
        }
        let file = Fields { bytes, big_endian: bytes[5] == 2 };
        let is_68000 = match (bytes[4], file.half(18), file.big_endian) {
            (1, 4, true) => true,
            (1, 8, false) => false,
            _ => {
                return Err(Error::new("this ELF file is for another processor").with_hint(
                    "sameframe runs 32-bit ELF files for the 68000 and for little-endian MIPS",
                ));
            }
        };
        if file.half(16) == 1 {
            return Err(
                Error::new("this is an object file").with_hint("link it into a program first")
            );
        }
        let (entry, segments) = (file.word(24), file.segments()?);
        let console =
            if is_68000 { Console::MegaDrive } else { mips_console(file.word(36), entry) };
        // A program runs without its sections, and packers do mangle them.
        let sections = ElfFile32::<Endianness>::parse(bytes).ok();
        let gp = sections.as_ref().and_then(global_pointer);
        let code = sections.as_ref().map(code_ranges).unwrap_or_default();
        Ok(Self { console, entry, gp, segments, code, bytes: bytes.into() })
    }
}

/// Early PS2 compilers mark their output only as MIPS III, which the R3000A is not. PS2 programs also start
/// in user memory above the kernel's megabyte, where PlayStation programs start in KSEG0.
fn mips_console(flags: u32, entry: u32) -> Console {
    let is_r5900 = flags >> 16 & 0xFF == 0x92;
    let is_64_bit = matches!(flags >> 28, 2 | 3);
    if is_r5900 || is_64_bit || (0x20_0000..0x200_0000).contains(&entry) {
        Console::PlayStation2
    } else {
        Console::PlayStation
    }
}

fn code_ranges(file: &ElfFile32<'_, Endianness>) -> Vec<Range<u32>> {
    let mut ranges = Vec::new();
    for section in file.sections() {
        let (start, size) = (section.address() as u32, section.size() as u32);
        if section.kind() == SectionKind::Text && size > 0 {
            ranges.push(start..start.saturating_add(size));
        }
    }
    ranges
}

fn global_pointer(file: &ElfFile32<'_, Endianness>) -> Option<u32> {
    let named = file.symbol_by_name("_gp").map(|symbol| symbol.address() as u32);
    let recorded =
        || crate::cursor::Cursor::new(file.section_by_name(".reginfo")?.data().ok()?, 20).u32();
    named.or_else(recorded).filter(|&gp| gp != 0)
}

struct Fields<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl Fields<'_> {
    fn half(&self, offset: usize) -> u16 {
        let value = u16::from_le_bytes([self.bytes[offset], self.bytes[offset + 1]]);
        if self.big_endian { value.swap_bytes() } else { value }
    }

    fn word(&self, offset: usize) -> u32 {
        let value = crate::cursor::word_at(self.bytes, offset);
        if self.big_endian { value.swap_bytes() } else { value }
    }

    fn segments(&self) -> Result<Vec<Segment>> {
        const LOAD: u32 = 1;
        let cut_short =
            || Error::new("this ELF file is damaged or cut short").with_hint("get a fresh copy");
        let (mut segments, mut total) = (Vec::new(), 0);
        for index in 0..usize::from(self.half(44)) {
            let at = self.word(28) as usize + index * usize::from(self.half(42));
            self.bytes.get(at..at + PROGRAM_HEADER).ok_or_else(cut_short)?;
            let [kind, offset, address, load_address, file_size, memory_size, flags] =
                std::array::from_fn(|field| self.word(at + 4 * field));
            let memory_size = memory_size.max(file_size);
            if kind != LOAD || memory_size == 0 {
                continue;
            }
            total += u64::from(memory_size);
            if total > limits::PROGRAM_BYTES {
                return Err(limits::too_large(limits::PROGRAM_BYTES));
            }
            let stored = if file_size == 0 {
                0..0
            } else {
                offset as usize..offset as usize + file_size as usize
            };
            address.checked_add(memory_size - 1).ok_or_else(cut_short)?;
            let data = self.bytes.get(stored).ok_or_else(cut_short)?.into();
            segments.push(Segment {
                address,
                load_address,
                data,
                memory_size,
                executable: flags & 1 != 0,
            });
        }
        if segments.is_empty() {
            return Err(Error::new("this ELF file has nothing to load"));
        }
        Ok(segments)
    }
}
