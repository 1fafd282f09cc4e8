//! What a cartridge's header says about the hardware that it needs (Sega's software manual).

use crate::Region;

/// The 256 bytes at `$100` of a ROM.
#[derive(Clone, Copy)]
pub(crate) struct Header<'a>(&'a [u8]);

/// The bytes of each word that a RAM chip is wired to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lanes {
    Both,
    Even,
    Odd,
}

/// Where battery RAM answers. It lies within one 64 KiB page.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SramLayout {
    pub start: u32,
    pub length: u32,
    pub lanes: Lanes,
}

impl SramLayout {
    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.start) < self.length
    }

    pub fn is_wired(&self, address: u32) -> bool {
        self.lanes != if address & 1 == 0 { Lanes::Odd } else { Lanes::Even }
    }
}

impl<'a> Header<'a> {
    /// The header of the ROM that starts at `base` in `image`.
    pub fn at(image: &'a [u8], base: usize) -> Option<Self> {
        image.get(base + 0x100..base + 0x200).map(Self)
    }

    fn system_mentions(self, word: &[u8]) -> bool {
        self.0[..16].windows(word.len()).any(|text| text == word)
    }

    pub fn is_signed(self) -> bool {
        self.system_mentions(b"SEGA")
    }

    pub fn asks_for_mapper(self) -> bool {
        self.system_mentions(b"SSF")
    }

    /// Early headers list letters; later ones have one hexadecimal digit of flags.
    pub fn region(self) -> Region {
        let field = &self.0[0xF0..0xF3];
        let flags = field.iter().fold(0, |flags, letter| match letter.to_ascii_uppercase() {
            b'J' => flags | 1,
            b'U' => flags | 4,
            b'E' => flags | 8,
            other => flags | char::from(other).to_digit(16).unwrap_or(0),
        });
        match flags {
            _ if field.eq_ignore_ascii_case(b"EUR") => Region::Europe,
            _ if flags == 0 || flags & 4 != 0 => Region::Americas,
            _ if flags & 1 != 0 => Region::Japan,
            _ => Region::Europe,
        }
    }

    fn long(self, at: usize) -> u32 {
        self.0[at..at + 4].iter().fold(0, |value, &byte| value << 8 | u32::from(byte))
    }

    fn declares_memory(self) -> bool {
        self.0[0xB0..].starts_with(b"RA")
    }

    /// A serial chip has its own type byte, or shows as a RAM of one word.
    pub fn declares_eeprom(self) -> bool {
        self.declares_memory()
            && (self.0[0xB3] == 0x40 || self.long(0xB8).wrapping_sub(self.long(0xB4)) < 2)
    }

    pub fn sram(self) -> Option<SramLayout> {
        if !self.declares_memory() || self.declares_eeprom() {
            return None;
        }
        let (first, last) = (self.long(0xB4), self.long(0xB8));
        if !(0x1_0000..0x80_0000).contains(&first) {
            return None;
        }
        let lanes = match self.0[0xB2] >> 3 & 3 {
            3 if first & 1 == 1 => Lanes::Odd,
            2 if first & 1 == 0 => Lanes::Even,
            _ => Lanes::Both,
        };
        let page_end = first | 0xFFFF;
        let last = if (first..page_end).contains(&last) { last | 1 } else { page_end };
        Some(SramLayout { start: first & !1, length: last + 1 - (first & !1), lanes })
    }

    /// Hardware that the game needs and that is not modelled.
    pub fn missing_hardware(self) -> Option<&'static str> {
        if self.system_mentions(b"32X") {
            Some("the 32X")
        } else if self.system_mentions(b"PICO") {
            Some("the Pico")
        } else if self.0[0xC8..].starts_with(b"SV") {
            Some("the SVP chip")
        } else {
            self.declares_eeprom().then_some("a serial EEPROM for saves")
        }
    }
}
