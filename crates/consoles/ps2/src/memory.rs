//! The EE's memories, and which of their bytes anything has loaded or written.
//!
//! The TLB is the one that the kernel sets up for every program, and never changes.

use std::ops::Range;

use sameframe_machine::{Address, Ram, Region, RegionKind, Unmapped};

pub(crate) const RAM_SIZE: u32 = 32 << 20;
/// The kernel maps nothing below this for a program, so that null pointers fault.
pub(crate) const FIRST_MAPPED: Address = 0x8_0000;

const fn region(name: &'static str, start: Address, length: u32) -> Region {
    Region { name, start, length, kind: RegionKind::Ram }
}

/// They lie end to end in one [`Ram`].
pub(crate) const REGIONS: [Region; 5] = [
    region("RAM", 0, RAM_SIZE),
    region("scratchpad", 0x7000_0000, 0x4000),
    region("VU0 code", 0x1100_0000, 0x1000),
    region("VU0 data", 0x1100_4000, 0x1000),
    region("VU1 code and data", 0x1100_8000, 0x8000),
];

/// After them comes one bit for each of their bytes, so that snapshots carry it too.
pub(crate) const SEEDED_BITS: usize = RAM_SIZE as usize + 0xe000;

pub(crate) fn canonical(at: Address) -> Address {
    match at >> 28 {
        // Uncached, uncached and accelerated, KSEG0 and KSEG1.
        0x2 | 0x3 | 0x8 | 0xa if at & 0x0fff_ffff < RAM_SIZE => at & 0x0fff_ffff,
        0x9 | 0xb => at & 0x1fff_ffff,
        _ => at,
    }
}

/// Where `length` bytes from `at` are kept, if one region holds them all.
pub(crate) fn locate(at: Address, length: usize) -> Result<Range<usize>, Unmapped> {
    let (address, mut base) = (canonical(at), 0);
    for region in &REGIONS {
        if region.contains(address) {
            let within = address - region.start;
            let (start, room) = (base + within as usize, region.length - within);
            let fits = length <= room as usize;
            return if fits { Ok(start..start + length) } else { Err(Unmapped(at + room)) };
        }
        base += region.length as usize;
    }
    Err(Unmapped(at))
}

/// The bytes from `at` to the end of its region.
pub(crate) fn room(at: Address) -> usize {
    locate(at, usize::MAX)
        .map_or_else(|Unmapped(end)| end.wrapping_sub(at) as usize, |all| all.len())
}

pub(crate) struct Memory {
    pub(crate) ram: Ram,
}

/// For 1 to 16 bytes inside one quadword: where its sixteen bits are, and which are theirs.
#[inline(always)]
fn seeded_bits(range: &Range<usize>) -> (usize, u16) {
    (SEEDED_BITS + range.start / 16 * 2, u16::MAX >> (16 - range.len()) << (range.start % 16))
}

impl Memory {
    pub(crate) fn new() -> Self {
        Self { ram: Ram::new(SEEDED_BITS + SEEDED_BITS / 8) }
    }

    /// Whether anything loaded or wrote any of these bytes, which lie in one quadword.
    ///
    /// One is enough: compiled code copies structures with their padding, and scans strings a
    /// word at a time.
    #[inline(always)]
    pub(crate) fn is_seeded(&self, range: &Range<usize>) -> bool {
        let (at, bits) = seeded_bits(range);
        u16::from_le_bytes(self.ram.read(at)) & bits != 0
    }

    /// Writes within one quadword. Watches are the caller's business.
    #[inline(always)]
    pub(crate) fn write_small(&mut self, range: Range<usize>, bytes: &[u8]) {
        self.seed_small(&range);
        self.ram.unwatched_mut(range).copy_from_slice(bytes);
    }

    #[inline(always)]
    fn seed_small(&mut self, range: &Range<usize>) {
        let (at, bits) = seeded_bits(range);
        let old = u16::from_le_bytes(self.ram.read(at));
        if old & bits != bits {
            self.ram.unwatched_mut(at..at + 2).copy_from_slice(&(old | bits).to_le_bytes());
        }
    }

    /// Lets the program read a range as it stands.
    pub(crate) fn seed(&mut self, range: Range<usize>) {
        let middle_start = range.start.next_multiple_of(16).min(range.end);
        let middle_end = (range.end & !15).max(middle_start);
        for edge in [range.start..middle_start, middle_end..range.end] {
            if !edge.is_empty() {
                self.seed_small(&edge);
            }
        }
        let bits = SEEDED_BITS + middle_start / 8..SEEDED_BITS + middle_end / 8;
        if self.ram.bytes()[bits.clone()].iter().any(|&bits| bits != 0xff) {
            self.ram.unwatched_mut(bits).fill(0xff);
        }
    }

    pub(crate) fn peek(&self, at: Address, length: usize) -> Result<&[u8], Unmapped> {
        Ok(&self.ram.bytes()[locate(at, length)?])
    }

    pub(crate) fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped> {
        let range = locate(at, bytes.len())?;
        self.seed(range.clone());
        self.ram.unwatched_mut(range).copy_from_slice(bytes);
        Ok(())
    }
}
