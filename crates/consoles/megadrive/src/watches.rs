//! The address space as tools see it: mirrors, peeks, pokes and watches.

use sameframe_machine::{
    Access, AccessKind, Address, PAGE_SIZE, Ram, Region, RegionKind, Source, Unmapped, Watch,
};

use crate::board::{Board, FIRST_RAM_MIRROR, WORK_RAM, WORK_RAM_SIZE};
use crate::bus::ADDRESS_MASK;
use crate::{sound, vdp};

/// Stands for the 68000's running instruction until the machine fills it in.
pub(crate) const RUNNING_PC: Address = Address::MAX;

/// The memories that have an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chip {
    Rom,
    Sram,
    Work,
    Z80,
    Vdp,
}

impl Chip {
    pub const ALL: [Self; 5] = [Self::Rom, Self::Sram, Self::Work, Self::Z80, Self::Vdp];
}

#[inline(always)]
pub(crate) fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[inline(always)]
pub(crate) fn access(
    kind: AccessKind,
    address: Address,
    old: &[u8],
    new: &[u8],
    source: Source,
) -> Access {
    Access {
        kind,
        address,
        width: new.len() as u8,
        old: big_endian(old),
        new: big_endian(new),
        pc: RUNNING_PC,
        source,
    }
}

/// Splits `length` bytes from `start` into runs that each lie in one memory, or in none.
fn runs(
    start: Address,
    length: usize,
    run_length: impl Fn(Address) -> usize,
) -> impl Iterator<Item = (Address, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = start.wrapping_add(done as Address) & ADDRESS_MASK;
        let range = done..length.min(done + run_length(at));
        done = range.end;
        (!range.is_empty()).then_some((at, range))
    })
}

impl Board {
    #[inline]
    pub fn memory(&self, chip: Chip) -> &Ram {
        match chip {
            Chip::Rom => &self.cartridge.rom,
            Chip::Sram => &self.cartridge.sram,
            Chip::Work => &self.ram,
            Chip::Z80 => &self.z80_ram,
            Chip::Vdp => &self.vdp.memory,
        }
    }

    #[inline]
    pub fn memory_mut(&mut self, chip: Chip) -> &mut Ram {
        match chip {
            Chip::Rom => &mut self.cartridge.rom,
            Chip::Sram => &mut self.cartridge.sram,
            Chip::Work => &mut self.ram,
            Chip::Z80 => &mut self.z80_ram,
            Chip::Vdp => &mut self.vdp.memory,
        }
    }

    pub fn regions(&self) -> Vec<Region> {
        let wiring = &self.cartridge.wiring;
        let ram = |name, start, length| Region { name, start, length, kind: RegionKind::Ram };
        let mut regions = vec![
            Region {
                name: "ROM",
                start: 0,
                length: wiring.rom_length.min(sound::AREA),
                kind: RegionKind::Rom,
            },
            ram("RAM", WORK_RAM, WORK_RAM_SIZE as u32),
            ram("Z80 RAM", sound::AREA, sound::RAM_SIZE as u32),
            ram("VDP memory", vdp::WINDOW, vdp::VISIBLE_LENGTH),
        ];
        regions.extend(
            wiring
                .sram
                .filter(|_| !wiring.sram_is_guessed)
                .map(|sram| ram("SRAM", sram.start, sram.length)),
        );
        regions
    }

    #[inline]
    pub fn canonical(&self, address: Address) -> Address {
        match address & ADDRESS_MASK {
            address @ FIRST_RAM_MIRROR.. => address | WORK_RAM,
            address @ ..sound::AREA => self.cartridge.wiring.canonical(address),
            address if address & 0xFF_4000 == sound::AREA => address & !0xE000,
            address => address,
        }
    }

    #[cold]
    #[inline(never)]
    pub fn is_trap(&self, pc: Address) -> bool {
        self.traps.contains(self.canonical(pc))
    }

    /// The memory that answers at a 24-bit address now, and the offset in it.
    #[inline]
    pub fn locate(&self, address: Address) -> Option<(Chip, usize)> {
        match address {
            FIRST_RAM_MIRROR.. => Some((Chip::Work, usize::from(address as u16))),
            _ if address < self.cartridge.flat_end => Some((Chip::Rom, address as usize)),
            ..sound::AREA => {
                (self.cartridge.sram_offset(address).map(|offset| (Chip::Sram, offset)))
                    .or_else(|| Some((Chip::Rom, self.cartridge.rom_offset(address)?)))
            }
            _ if address & 0xFF_4000 == sound::AREA => {
                Some((Chip::Z80, address as usize % sound::RAM_SIZE))
            }
            _ => address
                .checked_sub(vdp::WINDOW)
                .filter(|&offset| offset < vdp::VISIBLE_LENGTH)
                .map(|offset| (Chip::Vdp, offset as usize)),
        }
    }

    /// How many bytes from an address are sure to lie in a row.
    #[inline]
    fn run_length(&self) -> impl Fn(Address) -> usize + use<> {
        let flat_end = self.cartridge.flat_end;
        move |at| match at {
            FIRST_RAM_MIRROR.. => WORK_RAM_SIZE - usize::from(at as u16),
            _ if at < flat_end => (flat_end - at) as usize,
            _ => 1,
        }
    }

    #[inline]
    pub fn peek(&self, start: Address, out: &mut [u8]) -> Result<(), Unmapped> {
        for (at, range) in runs(start, out.len(), self.run_length()) {
            let (chip, offset) = self.locate(at).ok_or(Unmapped(at))?;
            out[range.clone()]
                .copy_from_slice(&self.memory(chip).bytes()[offset..offset + range.len()]);
        }
        Ok(())
    }

    /// Writes all of `bytes`, or none.
    pub fn poke(&mut self, start: Address, bytes: &[u8]) -> Result<(), Unmapped> {
        if let Some((at, _)) =
            runs(start, bytes.len(), self.run_length()).find(|&(at, _)| self.locate(at).is_none())
        {
            return Err(Unmapped(at));
        }
        for (at, range) in runs(start, bytes.len(), self.run_length()) {
            let (chip, offset) = self.locate(at).ok_or(Unmapped(at))?;
            self.memory_mut(chip)
                .unwatched_mut(offset..offset + range.len())
                .copy_from_slice(&bytes[range]);
            if chip == Chip::Vdp {
                self.vdp.forget_derived();
            }
        }
        Ok(())
    }

    /// Where a watch on an address is marked. The cartridge's are marked in its ROM by canonical
    /// address, whichever bank or chip shows there.
    #[inline]
    fn mark_of(&self, address: Address) -> Option<(Chip, usize)> {
        match self.canonical(address) {
            address @ ..sound::AREA => Some((Chip::Rom, address as usize))
                .filter(|&(_, at)| at < self.cartridge.rom.bytes().len()),
            address => self.locate(address),
        }
    }

    pub fn set_watches(&mut self, watches: &[Watch]) {
        Chip::ALL.into_iter().for_each(|chip| self.memory_mut(chip).clear_watches());
        self.device_watches.clear();
        self.has_watches = !watches.is_empty();
        self.has_read_watches = watches.iter().any(|watch| watch.kind == AccessKind::Read);
        for &Watch { start, length, kind } in watches {
            // Every mirror and memory begins on a page boundary.
            for (at, range) in runs(start, length.min(ADDRESS_MASK + 1) as usize, |at| {
                PAGE_SIZE - at as usize % PAGE_SIZE
            }) {
                let (start, mut length) = (self.canonical(at), range.len() as u32);
                match self.mark_of(at) {
                    Some((chip, offset)) => {
                        if chip == Chip::Vdp {
                            length = length.min(vdp::VISIBLE_LENGTH - offset as u32);
                        }
                        self.memory_mut(chip).watch(kind, offset..offset + length as usize);
                    }
                    None => self.device_watches.push(Watch { start, length, kind }),
                }
            }
        }
    }

    /// Whether a CPU's access to these bytes is watched.
    fn is_watched(&self, kind: AccessKind, start: Address, width: usize) -> bool {
        let is_vdp_port = start >> 21 == 6;
        if is_vdp_port && self.device_watches.is_empty() {
            return false;
        }
        (start..start + width as Address).any(|address| {
            match self.mark_of(address).filter(|_| !is_vdp_port) {
                Some((chip, offset)) => self.memory(chip).is_watched::<1>(kind, offset),
                None => self.device_watches.iter().any(|watch| {
                    watch.kind == kind
                        && self.canonical(address).wrapping_sub(watch.start) < watch.length
                }),
            }
        })
    }

    /// Reports a read that has been made, if it is watched.
    pub fn report_read(&mut self, address: Address, bytes: &[u8], source: Source) {
        if self.is_watched(AccessKind::Read, address, bytes.len()) {
            self.steady_until = 0;
            self.accesses.push(access(
                AccessKind::Read,
                self.canonical(address),
                bytes,
                bytes,
                source,
            ));
        }
    }

    /// The bytes that a write is about to replace, if it is watched. A device's register counts as zero.
    #[inline]
    pub fn before_write<const N: usize>(&self, address: Address) -> Option<[u8; N]> {
        (self.has_watches && self.is_watched(AccessKind::Write, address, N))
            .then(|| self.peek_or(address, [0; N]))
    }

    pub fn report_write<const N: usize>(
        &mut self,
        address: Address,
        old: [u8; N],
        written: [u8; N],
        source: Source,
    ) {
        self.accesses.push(access(
            AccessKind::Write,
            self.canonical(address),
            &old,
            &self.peek_or(address, written),
            source,
        ));
    }

    #[inline]
    pub fn peek_or<const N: usize>(&self, address: Address, otherwise: [u8; N]) -> [u8; N] {
        let mut bytes = [0; N];
        if self.peek(address, &mut bytes).is_ok() { bytes } else { otherwise }
    }
}
