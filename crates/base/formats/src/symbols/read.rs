//! Choosing the reader for a symbol file, and what the readers share.

use super::{
    Symbol, as_listing, asm68k_listing, elf, ghidra, gnu_map, plain, psyq_map, psyq_sym, splat,
};
use crate::debug::Contents;
use crate::error::quoted;
use crate::{Error, Result, limits, packed, text};

/// What a reader has found so far.
pub(super) struct Found {
    pub symbols: Vec<Symbol>,
    pub warnings: Vec<Error>,
    pub address_mask: u32,
    /// The file, if it holds more than names.
    pub contents: Option<Contents>,
}

impl Found {
    pub const M68000_ADDRESS_BITS: u32 = 0xFF_FFFF;
    const MAX_WARNINGS: usize = 5;

    pub fn push(&mut self, mut symbol: Symbol) -> Result<()> {
        if self.symbols.len() >= limits::SYMBOLS {
            return Err(Error::new(format!("the file has more than {} symbols", limits::SYMBOLS)));
        }
        symbol.size = symbol.size.filter(|&size| size > 0);
        if (1..=limits::SYMBOL_NAME_BYTES).contains(&symbol.name.len())
            && !symbol.name.contains(char::is_control)
        {
            self.symbols.push(symbol);
        } else if !symbol.name.is_empty() {
            let name = quoted(&symbol.name);
            self.warn(Error::new(format!("skipped {name}, which is too long or not printable")));
        }
        Ok(())
    }

    /// Notes a line that is not a symbol. Lines above the first symbol are a title, unless they hold an address.
    pub fn skip(&mut self, line: usize, content: &str) {
        if !self.symbols.is_empty() || content.contains("0x") {
            let cause = format!("skipped {}, which is not a symbol", quoted(content));
            self.warn(Error::new(cause).at_line(line));
        }
    }

    pub fn warn(&mut self, warning: Error) {
        if self.warnings.len() < Self::MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }
}

pub(super) fn parse(bytes: Vec<u8>) -> Result<(&'static str, Found)> {
    type Format = (&'static str, fn(&str) -> bool, fn(&str, &mut Found) -> Result<()>);
    const TEXT_FORMATS: [Format; 8] = [
        ("as-listing", as_listing::detect, as_listing::read),
        ("gnu-ld-map", gnu_map::detect, gnu_map::read),
        ("psyq-map", psyq_map::detect, psyq_map::read),
        ("ghidra-csv", ghidra::detect, ghidra::read),
        ("asm68k-listing", asm68k_listing::detect, asm68k_listing::read),
        ("splat", splat::detect, splat::read),
        ("nm", plain::detect_nm, plain::read_nm),
        ("nocash-sym", plain::detect_nocash, plain::read_nocash),
    ];
    let bytes = packed::gunzip(bytes, limits::SYMBOL_BYTES)?;
    let mut found =
        Found { symbols: Vec::new(), warnings: Vec::new(), address_mask: u32::MAX, contents: None };
    if bytes.starts_with(elf::MAGIC) {
        elf::read(&bytes, &mut found)?;
        found.contents = elf::has_debug_information(&bytes).then_some(Contents::Elf(bytes));
        return Ok(("elf", found));
    }
    if bytes.starts_with(psyq_sym::MAGIC) {
        psyq_sym::read(&bytes, &mut found)?;
        found.contents = Some(Contents::PsyqSym(bytes));
        return Ok(("psyq-sym", found));
    }
    const KNOWN: &str = "sameframe reads ELF, splat, GNU ld maps, nm output, PsyQ .SYM and .MAP, \
        no$psx .sym, AS and asm68k listings, and Ghidra CSV";
    let unknown = || Error::new("no symbols were found in this file").with_hint(KNOWN);
    let mut text = text::decode(bytes, limits::SYMBOL_BYTES)
        .map_err(|cause| Error::new(format!("no symbols were found: {cause}")).with_hint(KNOWN))?;
    // Text that was copied from a web page has no-break spaces.
    if text.contains('\u{A0}') {
        text = text.replace('\u{A0}', " ");
    }
    if text.lines().all(|line| splat::is_blank_or_comment(line.trim())) {
        found.warnings.push(Error::new("the file has no symbols in it"));
        return Ok(("splat", found));
    }
    if as_listing::lacks_table(&text) {
        return Err(Error::new("this AS listing has no symbol table at its end")
            .with_hint("assemble it again, without errors and with the table switched on"));
    }
    let &(format, _, read) =
        TEXT_FORMATS.iter().find(|(_, detect, _)| detect(&text)).ok_or_else(unknown)?;
    read(&text, &mut found)?;
    found.contents = match format {
        "as-listing" => Some(Contents::AsListing(text)),
        "asm68k-listing" => Some(Contents::Asm68kListing(text)),
        _ => None,
    };
    if found.symbols.is_empty() && format != "splat" { Err(unknown()) } else { Ok((format, found)) }
}

/// Hexadecimal digits, with or without `0x` or `$`. A 64-bit value must be a 32-bit one, sign- or zero-extended.
pub(super) fn hex_address(text: &str) -> Option<u32> {
    let digits =
        text::strip_prefix_any_case(text, "0x").or_else(|| text.strip_prefix('$')).unwrap_or(text);
    let value = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    matches!(value >> 32, 0 | 0xFFFF_FFFF).then_some(value as u32)
}

pub(super) fn is_68000_ram(address: u32) -> bool {
    matches!(address, 0xFF_0000..=0xFF_FFFF | 0xFFFF_0000..)
}

/// Whether most of the first lines that say anything pass `test`.
pub(super) fn mostly(text: &str, test: impl Fn(&str) -> bool) -> bool {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !splat::is_blank_or_comment(line))
        .take(200)
        .collect();
    let passed = lines.iter().filter(|line| test(line)).count();
    passed > 0 && passed * 3 >= lines.len()
}
