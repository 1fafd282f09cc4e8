//! An ELF file's symbol table. Names stay as the compiler mangled them.

use object::read::elf::ElfFile32;
use object::{Architecture, Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex};

use super::{Found, Symbol, SymbolKind};
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"\x7FELF";

pub(super) fn read(bytes: &[u8], found: &mut Found) -> Result<()> {
    let file = ElfFile32::<Endianness>::parse(bytes)
        .map_err(|e| Error::new(format!("the symbols of this ELF file cannot be read ({e})")))?;
    if file.architecture() == Architecture::M68k {
        found.address_mask = Found::M68000_ADDRESS_BITS;
    }
    let overlays = overlay_sections(&file);
    for symbol in file.symbols() {
        let Ok(name) = symbol.name() else { continue };
        let is_noise = name.starts_with(".L")
            || name.starts_with("$L")
            || name.contains("gnu_compiled")
            || name == "gcc2_compiled.";
        if is_noise || symbol.is_undefined() {
            continue;
        }
        let (address, size) = (symbol.address() as u32, Some(symbol.size() as u32));
        // The type itself, since the `object` crate's kinds fold untyped labels into data.
        let kind = match symbol.elf_symbol().st_info.0 & 15 {
            // Assemblers export `equ` values as absolute symbols, and no console has its game this low.
            0 if symbol.section_index().is_none() && address < 0x1_0000 => SymbolKind::Constant,
            0 => SymbolKind::Label,
            1 | 5 => SymbolKind::Data,
            2 => SymbolKind::Function,
            _ => continue,
        };
        let overlay = overlays.iter().find(|(index, _)| Some(*index) == symbol.section_index());
        found.push(Symbol {
            size,
            overlay: overlay.map(|(_, name)| name.clone()),
            ..Symbol::new(name, address, kind)
        })?;
    }
    Ok(())
}

/// The sections that share their address with another.
fn overlay_sections(file: &ElfFile32<'_, Endianness>) -> Vec<(SectionIndex, String)> {
    const MAX_SECTIONS: usize = 2000;
    let mut placed = Vec::new();
    for section in file.sections().take(MAX_SECTIONS) {
        if section.address() != 0 && section.size() != 0 {
            let name = section
                .name()
                .unwrap_or_default()
                .trim_start_matches('.')
                .chars()
                .take(256)
                .collect::<String>();
            placed.push((section.address(), section.index(), name));
        }
    }
    let is_shared = |address| placed.iter().filter(|other| other.0 == address).count() > 1;
    placed
        .iter()
        .filter(|section| is_shared(section.0))
        .map(|(_, index, name)| (*index, name.clone()))
        .collect()
}
