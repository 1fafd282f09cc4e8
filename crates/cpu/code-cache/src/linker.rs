//! Places blocks in the cache, and keeps the jumps between them aimed.

use std::collections::HashMap;
use std::hash::Hash;

use crate::CodeCache;

const MAX_BLOCK_BYTES: usize = 64 << 10;
const ALIGNMENT: usize = 16;

/// The jumps and calls to one block.
#[derive(Default)]
struct Links {
    /// Where they go; until there is a block, to the routine at 0.
    target: u32,
    /// The end of each, which is the end of its 32-bit relative displacement.
    ends: Vec<u32>,
}

/// Shared routines, and after them blocks. All places are offsets into the cache.
pub struct Linker<K> {
    cache: CodeCache,
    size: usize,
    routines_end: usize,
    used: usize,
    links: HashMap<K, Links>,
}

impl<K: Eq + Hash> Linker<K> {
    /// `routines` must begin with the one for a jump to a block that does not exist. `None` if the
    /// system refuses to run generated code.
    pub fn new(size: usize, routines: &[u8]) -> Option<Self> {
        let mut cache = CodeCache::new(size)?;
        cache.write(0, routines);
        let used = routines.len();
        Some(Self { cache, size, routines_end: used, used, links: HashMap::new() })
    }

    pub fn is_full(&self) -> bool {
        self.used + MAX_BLOCK_BYTES > self.size
    }

    /// Drops every block. Nothing may enter one afterwards.
    pub fn clear(&mut self) {
        self.used = self.routines_end;
        self.links.clear();
    }

    /// Where the next block's code will begin.
    pub fn origin(&self) -> u32 {
        (self.used + size_of::<u64>()).next_multiple_of(ALIGNMENT) as u32
    }

    /// Puts a block at [`Linker::origin`], behind a label by which it can be recognised. `jumps`
    /// has the destination and the end of each of its jumps to blocks. `None` if it does not fit.
    pub fn add(&mut self, label: u64, code: &[u8], jumps: Vec<(K, u32)>) -> Option<()> {
        let origin = self.origin() as usize;
        self.used = Some(origin + code.len()).filter(|&end| end <= self.size)?;
        self.cache.write(origin - size_of::<u64>(), &label.to_le_bytes());
        self.cache.write(origin, code);
        for (to, end) in jumps {
            let links = self.links.entry(to).or_default();
            links.ends.push(end);
            aim(&mut self.cache, end, links.target);
        }
        Some(())
    }

    /// Sends every jump to a block, present or future, to some code or else to the routine at 0.
    pub fn link(&mut self, block: K, code: Option<u32>) {
        let links = self.links.entry(block).or_default();
        links.target = code.unwrap_or(0);
        links.ends.iter().for_each(|&end| aim(&mut self.cache, end, links.target));
    }

    #[inline]
    pub fn has_label(&self, origin: u32, label: u64) -> bool {
        self.cache.bytes()[..origin as usize].last_chunk() == Some(&label.to_le_bytes())
    }

    /// See [`CodeCache::executable`].
    #[inline]
    pub fn executable(&mut self) -> *const u8 {
        self.cache.executable()
    }
}

fn aim(cache: &mut CodeCache, end: u32, target: u32) {
    let displacement = target.wrapping_sub(end).to_le_bytes();
    cache.write(end as usize - displacement.len(), &displacement);
}
