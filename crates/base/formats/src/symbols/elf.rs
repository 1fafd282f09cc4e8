//! An ELF file's symbol table, and its `.mdebug` section. Names stay as the compiler mangled them.

use std::collections::{HashMap, HashSet};

use object::read::elf::ElfFile32;
use object::{Architecture, Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex};

use super::{Found, Symbol, SymbolKind, mdebug};
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"\x7FELF";
const FUNCTION_TYPE: u8 = 2;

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
            FUNCTION_TYPE => SymbolKind::Function,
            _ => continue,
        };
        let overlay = symbol.section_index().and_then(|index| overlays.get(&index)).cloned();
        found.push(Symbol { size, overlay, ..Symbol::new(name, address, kind) })?;
    }
    add_mdebug(&file, found)
}

pub(super) fn has_debug_information(bytes: &[u8]) -> bool {
    ElfFile32::<Endianness>::parse(bytes).is_ok_and(|file| {
        [".debug_info", ".zdebug_info", ".debug", ".mdebug", ".stab"]
            .iter()
            .any(|name| file.section_by_name(name).is_some())
    })
}

fn add_mdebug(file: &ElfFile32<'_, Endianness>, found: &mut Found) -> Result<()> {
    let Some(section) = file.section_by_name(".mdebug") else { return Ok(()) };
    let Some(mut symbols) = section.data().ok().and_then(mdebug::read) else {
        found.warnings.push(Error::new("the .mdebug section is damaged, so its names are missing"));
        return Ok(());
    };
    let known: HashSet<_> = found.symbols.iter().map(|s| (&s.name, s.address)).collect();
    symbols.retain(|symbol| !known.contains(&(&symbol.name, symbol.address)));
    symbols.into_iter().try_for_each(|symbol| found.push(symbol))
}

/// The sections that share their address with another, and those whose contents are in a file of their own.
fn overlay_sections(file: &ElfFile32<'_, Endianness>) -> HashMap<SectionIndex, String> {
    const MAX_NAME_CHARS: usize = 256;
    // An ordinary empty section holds only the linker's marks, such as `_fbss`, which have no size.
    let contents = file
        .symbols()
        .filter(|symbol| symbol.size() != 0 || symbol.elf_symbol().st_info.0 & 15 == FUNCTION_TYPE);
    let with_contents: HashSet<_> = contents.filter_map(|symbol| symbol.section_index()).collect();
    let placed = || {
        file.sections().filter(|section| {
            section.address() != 0
                && (section.size() != 0 || with_contents.contains(&section.index()))
        })
    };
    let mut sections_at = HashMap::<u64, usize>::new();
    placed().for_each(|section| *sections_at.entry(section.address()).or_default() += 1);
    placed()
        .filter(|section| section.size() == 0 || sections_at[&section.address()] > 1)
        .map(|section| {
            let name = section.name().unwrap_or_default().trim_start_matches('.');
            (section.index(), name.chars().take(MAX_NAME_CHARS).collect())
        })
        .collect()
}
