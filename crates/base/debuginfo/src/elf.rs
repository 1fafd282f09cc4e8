//! Which reader an ELF file's debug information needs.

use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSection};

use crate::catalogue::Catalogue;
use crate::lines::LineTable;
use crate::{dwarf, dwarf1, stabs};

/// An ELF file as the readers of DWARF 1 and stabs need it: its raw sections, and its byte order.
pub(crate) struct OlderElf<'a> {
    file: ElfFile32<'a, Endianness>,
    pub is_big_endian: bool,
    /// The PS2's compilers give a `long` 64 bits.
    pub long_bytes: u64,
}

impl<'a> OlderElf<'a> {
    fn of(bytes: &'a [u8]) -> Option<Self> {
        const R5900: u8 = 0x92;
        const MACHINE_FLAGS: usize = 0x26;
        let file = ElfFile32::<Endianness>::parse(bytes).ok()?;
        let is_r5900 = file.is_little_endian() && bytes.get(MACHINE_FLAGS) == Some(&R5900);
        Some(Self {
            is_big_endian: !file.is_little_endian(),
            long_bytes: if is_r5900 { 8 } else { 4 },
            file,
        })
    }

    /// It is empty if it is missing.
    pub fn section(&self, name: &str) -> &'a [u8] {
        self.file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default()
    }

    /// The number that these bytes make.
    pub fn number(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        }
    }
}

/// A game's libraries were often built by another compiler than its own code. Of stabs and later
/// DWARF, the one that declares more is taken.
pub(crate) fn read_types(bytes: &[u8]) -> Catalogue {
    let newer = dwarf::read_types(bytes);
    let Some(file) = OlderElf::of(bytes) else { return newer };
    // Metrowerks' linker keeps the stabs of Sony's libraries beside the game's own DWARF 1.
    if !file.section(".debug").is_empty() {
        return dwarf1::read_types(&file);
    }
    let older = stabs::read_types(&file);
    let is_damaged_alone =
        older.damage.is_some() && newer.nodes.is_empty() && newer.damage.is_none();
    if older.nodes.len() > newer.nodes.len() || is_damaged_alone { older } else { newer }
}

pub(crate) fn read_lines(bytes: &[u8]) -> LineTable {
    match OlderElf::of(bytes).filter(|file| !file.section(".debug").is_empty()) {
        Some(file) => dwarf1::read_lines(&file),
        None => dwarf::read_lines(bytes),
    }
}
