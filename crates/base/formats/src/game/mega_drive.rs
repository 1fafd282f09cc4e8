//! Mega Drive cartridges and their header, which Sega's Genesis Software Manual describes.
//!
//! Dumps come plain, byte-swapped, or interleaved as the Super Magic Drive copier wrote them.

use std::sync::Arc;

use crate::text::from_padded;
use crate::{Error, Result};

const HEADER_END: usize = 0x200;
const COPIER_HEADER: usize = 512;
const SMD_BLOCK: usize = 0x4000;
/// Where Sonic & Knuckles maps the cartridge that is plugged into it.
const LOCK_ON_BASE: usize = 0x20_0000;
/// The Sega mapper reaches 64 banks of 512 KiB.
const LARGEST: usize = 32 << 20;

/// How a dump was stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RomLayout {
    /// As the 68000 sees it.
    Plain,
    /// With the two bytes of each word exchanged.
    ByteSwapped,
    /// In 16 KiB blocks, each holding its odd bytes and then its even bytes.
    Interleaved,
}

/// A cartridge.
#[derive(Debug, Clone)]
pub struct MegaDriveRom {
    /// The image as the 68000 sees it: at least 512 bytes.
    pub bytes: Arc<[u8]>,
    /// How the file stored it.
    pub layout: RomLayout,
}

/// What a cartridge says about itself. The console checks none of it but `SEGA`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MegaDriveHeader {
    /// `SEGA MEGA DRIVE`, `SEGA GENESIS`, or `SEGA SSF` for the mapper.
    pub system: String,
    /// The overseas title, or failing that the domestic one.
    pub title: String,
    /// Product code and revision.
    pub serial: String,
    /// The stated sum of the words from 0x200 on.
    pub checksum: u16,
    /// Letters such as `JUE`, or one hexadecimal digit.
    pub regions: String,
    /// Save memory, if any is declared.
    pub save_ram: Option<SaveRam>,
}

/// The addresses of a cartridge's save memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SaveRam {
    /// The first address.
    pub start: u32,
    /// The last address.
    pub end: u32,
}

impl MegaDriveRom {
    /// `None` if the bytes are no cartridge at all.
    pub(super) fn recognise(file: &[u8]) -> Option<Result<Self>> {
        let after_copier_header =
            file.get(COPIER_HEADER..).filter(|rest| rest.len() % SMD_BLOCK == 0);
        let candidates = [RomLayout::Plain, RomLayout::ByteSwapped, RomLayout::Interleaved]
            .into_iter()
            .flat_map(|layout| {
                [Some(file), after_copier_header]
                    .into_iter()
                    .flatten()
                    .map(move |body| (layout, body))
            });
        let mut named = candidates.filter(|&(layout, body)| {
            let start = straighten(layout, &body[..body.len().min(SMD_BLOCK)]);
            start.len() >= HEADER_END && names_sega(&start)
        });
        let (layout, body) =
            named.next().or_else(|| has_vector_table(file).then_some((RomLayout::Plain, file)))?;
        if body.len() > LARGEST {
            return Some(Err(crate::limits::too_large(LARGEST as u64)));
        }
        if layout == RomLayout::Interleaved && body.len() % SMD_BLOCK != 0 {
            return Some(Err(Error::new(
                "this interleaved ROM ends in the middle of a 16 KiB block",
            )));
        }
        Some(Ok(Self { bytes: straighten(layout, body).into(), layout }))
    }

    /// The cartridge's header.
    pub fn header(&self) -> MegaDriveHeader {
        MegaDriveHeader::parse(&self.bytes)
    }

    /// The header of a second cartridge that is locked on at 0x200000.
    pub fn locked_on_header(&self) -> Option<MegaDriveHeader> {
        let second = self.bytes.get(LOCK_ON_BASE..)?;
        (second.len() >= HEADER_END && names_sega(second)).then(|| MegaDriveHeader::parse(second))
    }

    /// The true sum of the words from 0x200 to the end that the header states.
    pub fn checksum(&self) -> u16 {
        let end = (long_at(&self.bytes, 0x1A4) as usize)
            .saturating_add(1)
            .clamp(HEADER_END, self.bytes.len());
        let words = self.bytes[HEADER_END..end].as_chunks().0;
        words.iter().fold(0, |sum: u16, &word| sum.wrapping_add(u16::from_be_bytes(word)))
    }
}

impl MegaDriveHeader {
    fn parse(rom: &[u8]) -> Self {
        let overseas = from_padded(&rom[0x150..0x180]);
        Self {
            system: from_padded(&rom[0x100..0x110]),
            title: if overseas.is_empty() { from_padded(&rom[0x120..0x150]) } else { overseas },
            serial: from_padded(&rom[0x180..0x18E]),
            checksum: u16::from_be_bytes([rom[0x18E], rom[0x18F]]),
            regions: from_padded(&rom[0x1F0..0x1F3]),
            save_ram: (&rom[0x1B0..0x1B2] == b"RA")
                .then(|| SaveRam { start: long_at(rom, 0x1B4), end: long_at(rom, 0x1B8) }),
        }
    }
}

fn straighten(layout: RomLayout, body: &[u8]) -> Vec<u8> {
    match layout {
        RomLayout::Plain => body.to_vec(),
        RomLayout::ByteSwapped => {
            body.chunks(2).flat_map(|word| word.iter().rev().copied()).collect()
        }
        RomLayout::Interleaved => body
            .chunks_exact(SMD_BLOCK)
            .flat_map(|block| {
                block[SMD_BLOCK / 2..].iter().zip(block).flat_map(|(&even, &odd)| [even, odd])
            })
            .collect(),
    }
}

/// The console's own check accepts the name one byte late too.
fn names_sega(rom: &[u8]) -> bool {
    &rom[0x100..0x104] == b"SEGA" || &rom[0x100..0x105] == b" SEGA"
}

/// Early consoles ran cartridges with no header: these have a stack in RAM and start inside themselves.
fn has_vector_table(rom: &[u8]) -> bool {
    if rom.len() < HEADER_END {
        return false;
    }
    let (stack, start) = (long_at(rom, 0), long_at(rom, 4) as usize);
    let stack_in_ram =
        matches!(stack >> 24, 0 | 1 | 0xFF) && stack.wrapping_sub(2) & 0xE0_0001 == 0xE0_0000;
    stack_in_ram && start % 2 == 0 && (8..rom.len()).contains(&start)
}

fn long_at(rom: &[u8], offset: usize) -> u32 {
    crate::cursor::word_at(rom, offset).swap_bytes()
}
