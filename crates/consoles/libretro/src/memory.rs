//! From the console's addresses to the core's own memory.

use sameframe_machine::{Console, Region, RegionKind};
use serde::{Deserialize, Serialize};

use crate::Settings;

/// A span of the core's memory and the addresses that reach it, as in libretro's memory descriptors.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Span {
    /// The host address of its first byte, or 0 for addresses that reach no memory.
    pub host: usize,
    pub start: usize,
    /// The address bits that must equal those of `start`; if 0, the span is simply `length` bytes from there.
    pub select: usize,
    /// Address bits that are not wired to the memory.
    pub disconnect: usize,
    /// A core may give 0 for as much as `select` and `disconnect` let through.
    pub length: usize,
    /// Flipped in an offset, where big-endian memory is kept as little-endian words.
    pub swizzle: usize,
    pub big_endian: bool,
    /// ROM, which may lie in the host's read-only memory.
    pub constant: bool,
}

impl Span {
    fn offset(&self, address: usize) -> Option<usize> {
        let selected = match self.select {
            0 => address.wrapping_sub(self.start) < self.length,
            select => (address ^ self.start) & select == 0,
        };
        if !selected || self.length == 0 {
            return None;
        }
        let mut offset = self.connected(address.wrapping_sub(self.start));
        // What is too large for the memory mirrors it.
        while offset >= self.length {
            offset &= !(1 << offset.ilog2());
        }
        Some(offset ^ self.swizzle).filter(|&offset| offset < self.length)
    }

    /// The bits of an address that are wired to the memory, moved together.
    fn connected(&self, address: usize) -> usize {
        let (mut offset, mut unwired) = (address & !self.select, self.disconnect);
        while let Some(bit) = unwired.checked_ilog2() {
            let below = (1 << bit) - 1;
            offset = offset & below | offset >> 1 & !below;
            unwired &= below;
        }
        offset
    }
}

/// The [`Span::swizzle`] of the memories that a core hands over whole.
pub fn swizzle(console: Option<Console>, settings: &Settings) -> usize {
    let word = settings.ram_word.unwrap_or(if console == Some(Console::MegaDrive) { 2 } else { 1 });
    if cfg!(target_endian = "little") { word as usize - 1 } else { 0 }
}

/// Gives a length to the spans that have none. The address space is as wide as all the spans together show.
fn close_open_ends(spans: &mut [Span]) {
    let highest = |span: &Span| match span.select {
        0 => span.start.wrapping_add(span.length.saturating_sub(1)),
        select => select,
    };
    let used_bits = spans.iter().fold(1, |bits, span| bits | highest(span) as u32);
    let last_address = (u32::MAX >> used_bits.leading_zeros()) as usize;
    for span in spans.iter_mut().filter(|span| span.length == 0 && span.select != 0) {
        span.length = span.connected(last_address).saturating_add(1);
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct AddressMap {
    spans: Vec<Span>,
}

impl AddressMap {
    /// `ram` is the core's system RAM, and `described` its memory map; either may be empty.
    pub fn new(
        console: Option<Console>,
        ram: Span,
        mut described: Vec<Span>,
        settings: &Settings,
    ) -> Self {
        close_open_ends(&mut described);
        described.retain(|span| span.host != 0);
        let ram = Span { swizzle: swizzle(console, settings), ..ram };
        let own = match (settings.ram_base, console) {
            (Some(base), _) => Some(Span { start: base as usize, ..ram }),
            (None, Some(Console::MegaDrive)) => {
                Some(Span { start: 0xFF_0000, select: 0xE0_0000, ..ram })
            }
            (None, Some(Console::PlayStation)) => {
                Some(Span { start: 0x8000_0000, select: 0x1F80_0000, ..ram })
            }
            (None, Some(Console::PlayStation2)) => Some(Span { select: 0x1E00_0000, ..ram }),
            (None, _) => described.is_empty().then_some(ram),
        };
        Self { spans: own.into_iter().chain(described).filter(|span| span.host != 0).collect() }
    }

    /// The host address of the byte at a console's address.
    pub fn host_address(&self, address: u32, to_write: bool) -> Option<usize> {
        self.spans
            .iter()
            .filter(|span| !(to_write && span.constant))
            .find_map(|span| Some(span.host + span.offset(address as usize)?))
    }

    pub fn is_big_endian(&self) -> bool {
        self.spans.iter().any(|span| span.big_endian || span.swizzle != 0)
    }

    /// The one address, of all the mirrors, by which a byte is known.
    pub fn canonical(&self, address: u32) -> u32 {
        let own = |span: &Span| Some(span.start + (span.offset(address as usize)? ^ span.swizzle));
        // Adding an offset to the start undoes nothing but plain mirroring.
        self.spans
            .iter()
            .filter(|span| span.disconnect == 0)
            .find_map(own)
            .map_or(address, |address| address as u32)
    }

    /// The addresses that can be read.
    pub fn regions(&self) -> Vec<Region> {
        let region = |span: &Span| {
            let length = span.length.saturating_mul(1 << span.disconnect.count_ones().min(16));
            let (name, kind) =
                if span.constant { ("ROM", RegionKind::Rom) } else { ("RAM", RegionKind::Ram) };
            Region {
                name,
                kind,
                start: span.start as u32,
                length: length.try_into().unwrap_or(u32::MAX),
            }
        };
        self.spans.iter().map(region).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Super Nintendo LoROM cartridge has 32 KiB in the top half of each bank, with A15 not wired.
    #[test]
    fn disconnected_bits_are_squeezed_out_and_the_rest_mirrors() {
        let rom = Span {
            start: 0x8000,
            select: 0x40_8000,
            disconnect: 0x8000,
            length: 0x8_0000,
            ..Span::default()
        };
        assert_eq!(rom.offset(0x00_8000), Some(0));
        assert_eq!(rom.offset(0x01_8001), Some(0x8001));
        assert_eq!(rom.offset(0x90_8002), Some(2));
        assert_eq!(rom.offset(0x01_7FFF), None);
    }

    /// libretro.h: a length of 0 is infinite, as limited by `select` and `disconnect`.
    #[test]
    fn a_span_with_no_length_reaches_as_far_as_its_wiring() {
        let lengths = |mut spans: Vec<Span>| {
            close_open_ends(&mut spans);
            spans.iter().map(|span| span.length).collect::<Vec<_>>()
        };
        let span =
            |start, select, disconnect| Span { start, select, disconnect, ..Span::default() };
        assert_eq!(lengths(vec![span(0xC000, 0xE000, 0)]), [0x2000]);
        // The second is how a core says that addresses have 24 bits.
        assert_eq!(
            lengths(vec![span(0x8000, 0x8000, 0x8000), span(0, 0xFF_FFFF, 0)])[0],
            0x80_0000
        );
    }
}
