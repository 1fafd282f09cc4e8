//! The instruction cache: 256 lines of four words (psx-spx, "i-Cache").
//!
//! A store does not reach it, so code that is overwritten runs on until its line is refilled. Left
//! out: caching of the ROM, refills of two words, and switching the cache off.

use serde::{Deserialize, Serialize};

pub const LINES: usize = 256;
pub const LINE_BYTES: usize = 16;
/// RAM's wait for the first word. The others arrive as fast as they run.
pub const MISS_CYCLES: u32 = 6;
/// The bits of an address that a tag holds.
pub const PHYSICAL: u32 = 0x1FFF_FFFF;

const EMPTY: u32 = u32::MAX;
const WITHIN_LINE: u32 = LINE_BYTES as u32 - 1;

type Line = [u8; LINE_BYTES];

/// Whether code at `address` is in RAM, and reached through the cache.
#[inline(always)]
pub fn is_cached(address: u32) -> bool {
    address & 0x7F80_0000 == 0
}

#[inline(always)]
pub fn line_index(address: u32) -> usize {
    address as usize / LINE_BYTES % LINES
}

/// The fields are public for generated code.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<(u32, Line)>", into = "Vec<(u32, Line)>")]
#[repr(C)]
pub struct InstructionCache {
    /// The physical address of each line's first valid word. The rest of the line is valid too.
    pub tags: [u32; LINES],
    pub lines: [Line; LINES],
    pub last_fill: Fill,
}

/// What it takes to undo a refill. It is not part of the state.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fill {
    /// The clock just after it.
    pub ended: u64,
    pub address: u32,
    pub old_tag: u32,
    pub old_line: Line,
}

impl Default for InstructionCache {
    fn default() -> Self {
        let last_fill =
            Fill { ended: u64::MAX, address: 0, old_tag: EMPTY, old_line: [0; LINE_BYTES] };
        Self { tags: [EMPTY; LINES], lines: [[0; LINE_BYTES]; LINES], last_fill }
    }
}

impl InstructionCache {
    /// The word at an aligned address, if the cache holds it.
    #[inline(always)]
    pub fn peek(&self, address: u32) -> Option<u32> {
        let (index, within) = (line_index(address), address & WITHIN_LINE);
        let is_hit =
            is_cached(address) && (address & PHYSICAL).wrapping_sub(self.tags[index]) <= within;
        is_hit.then(|| u32::from_le_bytes(self.lines[index].as_chunks().0[within as usize / 4]))
    }

    /// Handles a miss at a cached address.
    pub fn fill(&mut self, address: u32, ram: &[u8], clock: &mut u64) {
        let (address, index) = (address & PHYSICAL, line_index(address));
        let (old_tag, old_line) = (self.tags[index], self.lines[index]);
        *clock += u64::from(MISS_CYCLES);
        self.last_fill = Fill { ended: *clock, address, old_tag, old_line };
        // A miss in a line that is partly there fetches all of it.
        self.tags[index] =
            if old_tag ^ address <= WITHIN_LINE { address & !WITHIN_LINE } else { address };
        self.lines[index] = line_of(ram, address);
    }

    /// Takes back a refill that has only just ended, for an instruction that is not to run after all.
    pub fn undo_fill(&mut self, clock: &mut u64) {
        let Fill { ended, address, old_tag, old_line } = self.last_fill;
        if ended == *clock {
            self.tags[line_index(address)] = old_tag;
            self.lines[line_index(address)] = old_line;
            self.last_fill.ended = u64::MAX;
            *clock -= u64::from(MISS_CYCLES);
        }
    }

    pub fn flush(&mut self) {
        self.tags = [EMPTY; LINES];
    }

    /// Empties the line that `address` would use.
    pub fn invalidate(&mut self, address: u32) {
        self.tags[line_index(address)] = EMPTY;
    }

    /// Whether it holds any of the line around an offset into a RAM of `ram_bytes`.
    pub fn holds_line(&self, offset: usize, ram_bytes: usize) -> bool {
        let tag = self.tags[line_index(offset as u32)];
        tag != EMPTY && tag as usize % ram_bytes / LINE_BYTES == offset / LINE_BYTES
    }

    /// Takes over a change that a tool has made to RAM, at no cost in time.
    pub fn refresh(&mut self, ram: &[u8], changed: std::ops::Range<usize>) {
        for start in (changed.start & !(LINE_BYTES - 1)..changed.end).step_by(LINE_BYTES) {
            if self.holds_line(start, ram.len()) {
                let part = start.max(changed.start)..changed.end.min(start + LINE_BYTES);
                self.lines[line_index(start as u32)][part.start - start..part.end - start]
                    .copy_from_slice(&ram[part]);
            }
        }
    }

    /// The addresses of the words in lines that RAM no longer agrees with.
    pub fn stale_words(&self, ram: &[u8]) -> Vec<u32> {
        let stale = self.valid_lines().filter(|(tag, line)| *line != line_of(ram, *tag));
        stale.flat_map(|(tag, _)| (tag..=tag | WITHIN_LINE).step_by(4)).collect()
    }

    fn valid_lines(&self) -> impl Iterator<Item = (u32, Line)> {
        self.tags.iter().copied().zip(self.lines.iter().copied()).filter(|&(tag, _)| tag != EMPTY)
    }
}

/// RAM's size is a power of two, and it repeats.
#[inline]
fn line_of(ram: &[u8], address: u32) -> Line {
    ram.as_chunks().0[(address as usize & (ram.len() - 1)) / LINE_BYTES]
}

impl PartialEq for InstructionCache {
    fn eq(&self, other: &Self) -> bool {
        self.valid_lines().eq(other.valid_lines())
    }
}

impl From<InstructionCache> for Vec<(u32, Line)> {
    fn from(cache: InstructionCache) -> Self {
        cache.valid_lines().collect()
    }
}

impl From<Vec<(u32, Line)>> for InstructionCache {
    fn from(lines: Vec<(u32, Line)>) -> Self {
        let mut cache = Self::default();
        for (tag, line) in lines {
            cache.tags[line_index(tag)] = tag & PHYSICAL & !3;
            cache.lines[line_index(tag)] = line;
        }
        cache
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// psx-spx, "Fill behavior".
    #[test]
    fn a_miss_fills_to_the_end_of_the_line_and_a_second_fills_all_of_it() {
        let (mut cache, ram) = (InstructionCache::default(), vec![7; 0x2000]);
        let valid = |cache: &InstructionCache| {
            [0, 4, 8, 12].map(|at| cache.peek(0x8000_0100 + at).is_some())
        };
        cache.fill(0x108, &ram, &mut 0);
        assert_eq!(valid(&cache), [false, false, true, true]);
        cache.fill(0x8000_0104, &ram, &mut 0);
        assert_eq!(valid(&cache), [true; 4]);
        assert_eq!(cache.peek(0xA000_0100), None);
        cache.fill(0x1100, &ram, &mut 0);
        assert_eq!(valid(&cache), [false; 4]);
    }
}
