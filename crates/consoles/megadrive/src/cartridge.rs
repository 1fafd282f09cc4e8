//! The cartridge: ROM and its mirrors, battery RAM, lock-on and the Sega mapper.
//!
//! The board is inferred from the image's size and headers. Serial EEPROMs, the SVP and the
//! mappers of unlicensed games are left out.

use sameframe_machine::Ram;
use serde::{Deserialize, Serialize};

use crate::header::{Header, Lanes, SramLayout};
use crate::{Options, SetupError};

/// The addresses that every cartridge may decode. A larger image without a mapper runs on to the Z80's area.
const SLOT: u32 = 0x40_0000;
const SLOT_EXTENDED: u32 = 0xA0_0000;
const BANK: u32 = 0x8_0000;
const MAX_ROM: usize = 64 * BANK as usize;
const SRAM_SIZE: usize = 0x1_0000;
/// Where a lock-on cartridge shows the one on top of it.
const UPPER: u32 = 0x20_0000;
/// A lock-on cartridge's own second ROM, which an image has after a 1 MiB upper cartridge.
const PATCH_ROM: std::ops::Range<u32> = 0x30_0000..0x34_0000;

/// In a word written to `$A130F0`: the rest is for Krikzz's extended SSF mapper, which can move bank 0.
const EXTENDED: u16 = 1 << 15;
const EXTENDED_WRITABLE: u16 = 1 << 13;

/// The registers at `$A130F1` to `$A130FF`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Latches {
    /// Bit 0 shows battery RAM (or the patch ROM) in place of ROM; bit 1 protects it.
    control: u8,
    banks: [u8; 8],
}

/// The wiring, which never changes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wiring {
    /// The size of the image.
    pub rom_length: u32,
    /// The image's size rounded up to a power of two, less one.
    rom_mask: u32,
    /// The same for the cartridge on top, if this is a lock-on image.
    upper_mask: Option<u32>,
    has_mapper: bool,
    pub sram: Option<SramLayout>,
    /// Many games with battery RAM do not declare it, so small ROMs get some all the same.
    pub sram_is_guessed: bool,
}

pub(crate) struct Cartridge {
    pub rom: Ram,
    /// Indexed by the low 16 bits of the address.
    pub sram: Ram,
    pub wiring: Wiring,
    latches: Latches,
    /// Below this, an address is its own offset in the ROM.
    pub flat_end: u32,
}

impl Wiring {
    fn of(image: &[u8]) -> Self {
        let rom_length = image.len() as u32;
        let mask = |length: u32| length.next_power_of_two().max(0x1_0000) - 1;
        let header = Header::at(image, 0);
        let has_mapper = rom_length > SLOT || header.is_some_and(Header::asks_for_mapper);
        let upper =
            Header::at(image, UPPER as usize).filter(|upper| upper.is_signed() && !has_mapper);
        let upper_end = if rom_length == PATCH_ROM.end { PATCH_ROM.start } else { rom_length };
        let declared = header.and_then(Header::sram).or(upper.and_then(Header::sram));
        let sram_is_guessed = declared.is_none()
            && rom_length <= UPPER
            && !header.is_some_and(Header::declares_eeprom);
        let guessed = SramLayout { start: UPPER, length: SRAM_SIZE as u32, lanes: Lanes::Both };
        Self {
            rom_length,
            rom_mask: mask(rom_length),
            upper_mask: upper.map(|_| mask(upper_end - UPPER)),
            has_mapper,
            sram: declared.or(sram_is_guessed.then_some(guessed)),
            sram_is_guessed,
        }
    }

    /// The address that a mirror of the ROM repeats. Banked ROM is known by where it shows.
    #[inline]
    pub fn canonical(&self, address: u32) -> u32 {
        let is_mirror = address > self.rom_mask && address < SLOT && !self.has_mapper;
        if is_mirror && !self.sram.is_some_and(|sram| sram.contains(address)) {
            address & self.rom_mask
        } else {
            address
        }
    }
}

impl Cartridge {
    pub fn new(image: &[u8], options: &Options) -> Result<Self, SetupError> {
        let save = options.sram.as_deref();
        match (image.len(), save.map_or(0, <[u8]>::len)) {
            (length @ ..8, _) => return Err(SetupError::RomTooSmall(length)),
            (length, _) if length > MAX_ROM => return Err(SetupError::RomTooLarge(length)),
            (_, length) if length > SRAM_SIZE => return Err(SetupError::SramTooLarge(length)),
            _ => {}
        }
        let mut wiring = Wiring::of(image);
        if options.no_sram {
            wiring = Wiring { sram: None, sram_is_guessed: false, ..wiring };
        }
        let size = wiring.rom_mask as usize + 1;
        let mut rom = Ram::new(size);
        rom.unwatched_mut(0..image.len()).copy_from_slice(image);
        rom.unwatched_mut(image.len()..size).fill(0xFF);
        let mut sram = Ram::new(SRAM_SIZE);
        sram.unwatched_mut(0..SRAM_SIZE).fill(0xFF);
        if let (Some(layout), Some(save)) = (wiring.sram, save) {
            load_save(
                sram.unwatched_mut(usize::from(layout.start as u16)..SRAM_SIZE),
                layout,
                save,
            );
        }
        Ok(Self::assemble(
            rom,
            sram,
            wiring,
            Latches { control: 0, banks: [0, 1, 2, 3, 4, 5, 6, 7] },
        ))
    }

    pub fn fork(&mut self) -> Self {
        Self::assemble(self.rom.fork(), self.sram.fork(), self.wiring, self.latches)
    }

    fn assemble(rom: Ram, sram: Ram, wiring: Wiring, latches: Latches) -> Self {
        let mut cartridge = Self { rom, sram, wiring, latches, flat_end: 0 };
        cartridge.remap();
        cartridge
    }

    pub fn latches(&self) -> Latches {
        self.latches
    }

    #[inline]
    pub fn set_latches(&mut self, latches: Latches) {
        if latches != self.latches {
            self.latches = latches;
            self.remap();
        }
    }

    /// A write to the `$A130xx` page, by the address's low byte. Returns what it asks for that is not modelled.
    pub fn write_register(&mut self, register: u8, word: u16) -> Option<&'static str> {
        let mut latches = self.latches;
        let is_extended = register == 0xF0 && word & EXTENDED != 0 && self.wiring.has_mapper;
        match register | 1 {
            0xF1 if is_extended => latches.banks[0] = word as u8 & 31,
            0xF1 => latches.control = word as u8 & 3,
            0xF3.. if self.wiring.has_mapper => {
                latches.banks[usize::from(register >> 1 & 7)] = word as u8 & 63
            }
            _ => {}
        }
        self.set_latches(latches);
        (is_extended && word & EXTENDED_WRITABLE != 0)
            .then_some("the extended SSF mapper's writable ROM is not modelled")
    }

    fn remap(&mut self) {
        let moved = (0..).zip(self.latches.banks).find(|&(slot, bank)| u32::from(bank) != slot);
        let ends = [
            Some(self.wiring.rom_length.min(SLOT_EXTENDED)),
            moved.map(|(slot, _)| slot * BANK),
            self.mapped_sram().map(|sram| sram.start),
            self.wiring.upper_mask.map(|mask| UPPER + mask + 1),
        ];
        self.flat_end = ends.into_iter().flatten().min().unwrap_or(0) & !3;
    }

    /// RAM beyond the ROM needs no switch.
    fn mapped_sram(&self) -> Option<SramLayout> {
        self.wiring
            .sram
            .filter(|sram| self.latches.control & 1 != 0 || sram.start >= self.wiring.rom_length)
    }

    /// Where `address` lies in [`Self::sram`], if that answers there now.
    #[inline]
    pub fn sram_offset(&self, address: u32) -> Option<usize> {
        self.mapped_sram()
            .filter(|sram| sram.contains(address))
            .map(|_| usize::from(address as u16))
    }

    /// Whether a write to `address`, which is in battery RAM, would be kept.
    pub fn keeps_write(&self, address: u32) -> bool {
        self.latches.control & 2 == 0 && self.wiring.sram.is_some_and(|sram| sram.is_wired(address))
    }

    /// Where `address` lies in [`Self::rom`], battery RAM aside.
    #[inline]
    pub fn rom_offset(&self, address: u32) -> Option<usize> {
        let wiring = &self.wiring;
        let shows_patch_rom = wiring.rom_length == PATCH_ROM.end && self.latches.control & 1 != 0;
        let offset = match wiring.upper_mask {
            _ if address >= SLOT => {
                (address < wiring.rom_length.min(SLOT_EXTENDED)).then_some(address)?
            }
            Some(_) if address >= PATCH_ROM.start && shows_patch_rom => {
                PATCH_ROM.start + address % PATCH_ROM.len() as u32
            }
            Some(mask) if address >= UPPER => UPPER + (address & mask),
            _ => u32::from(self.latches.banks[(address / BANK) as usize]) * BANK + address % BANK,
        };
        Some((offset & wiring.rom_mask) as usize)
    }

    /// Battery RAM with a byte per address, unless it is a guess that the game never used.
    pub fn save(&self) -> Option<Vec<u8>> {
        let layout = self.wiring.sram?;
        let bytes =
            &self.sram.bytes()[usize::from(layout.start as u16)..][..layout.length as usize];
        (!self.wiring.sram_is_guessed || bytes.iter().any(|&byte| byte != 0xFF))
            .then(|| bytes.to_vec())
    }
}

/// Emulators save a byte-wide chip either packed, or with filler at the addresses that it skips.
fn load_save(sram: &mut [u8], layout: SramLayout, save: &[u8]) {
    let wired = usize::from(layout.lanes == Lanes::Odd);
    let is_filler = |word: &[u8; 2]| matches!(word[1 - wired], 0 | 0xFF) || word[0] == word[1];
    let is_packed = layout.lanes != Lanes::Both && !save.as_chunks().0.iter().all(is_filler);
    for (index, &byte) in save.iter().enumerate() {
        let at = if is_packed { index * 2 + wired } else { index };
        if at < layout.length as usize && layout.is_wired(at as u32) {
            sram[at] = byte;
        }
    }
}
