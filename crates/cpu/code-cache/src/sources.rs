//! The guest's code: how often it runs, and which blocks were made from which of its bytes.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use sameframe_machine::{PAGE_BITS, Ram};

/// Arrivals at an address before it is compiled. Most code runs only a few times.
const COMPILE_THRESHOLD: u16 = 16;
const HEAT_SLOTS: usize = 1 << 16;
/// Each time that a page's code changes, its threshold doubles, up to this many times.
const MAX_INVALIDATIONS: u8 = 8;

struct Page<K> {
    /// Each block made from the page, with the offsets of its source in the bank.
    blocks: Vec<(K, Range<usize>)>,
    invalidations: u8,
}

impl<K> Default for Page<K> {
    fn default() -> Self {
        Self { blocks: Vec::new(), invalidations: 0 }
    }
}

/// Blocks with keys `K`, made from memories that are named by `B`.
pub struct Sources<K, B> {
    pages: HashMap<(B, usize), Page<K>>,
    heat: Vec<u16>,
    threshold: u16,
}

impl<K, B> Default for Sources<K, B> {
    fn default() -> Self {
        Self::with_threshold(COMPILE_THRESHOLD)
    }
}

impl<K, B> Sources<K, B> {
    /// For a recompiler whose blocks are worth making after another number of arrivals: a power of two, up to 128.
    pub fn with_threshold(threshold: u16) -> Self {
        assert!(threshold.is_power_of_two() && threshold <= u16::MAX >> MAX_INVALIDATIONS);
        Self { pages: HashMap::new(), heat: vec![0; HEAT_SLOTS], threshold }
    }
}

impl<K: Copy + Eq, B: Copy + Eq + Hash> Sources<K, B> {
    /// Counts an arrival at an instruction, given as its address over the instructions' alignment.
    /// If this is true, [`Sources::is_due`] may be too.
    #[inline]
    pub fn arrive(&mut self, instruction: u32) -> bool {
        let heat = &mut self.heat[instruction as usize % HEAT_SLOTS];
        *heat = heat.wrapping_add(1);
        *heat & (self.threshold - 1) == 0
    }

    /// Whether to compile that instruction, which lies at `offset` in a bank.
    pub fn is_due(&self, instruction: u32, bank: B, offset: usize) -> bool {
        let page = self.pages.get(&(bank, offset >> PAGE_BITS));
        let threshold = self.threshold << page.map_or(0, |page| page.invalidations);
        self.heat[instruction as usize % HEAT_SLOTS].is_multiple_of(threshold)
    }

    /// Notes what a block was made from, and marks those bytes in the bank's `memory`.
    pub fn add(&mut self, block: K, bank: B, memory: &mut Ram, source: Range<usize>) {
        memory.mark_code(source.clone());
        for page in source.start >> PAGE_BITS..=(source.end - 1) >> PAGE_BITS {
            let blocks = &mut self.pages.entry((bank, page)).or_default().blocks;
            blocks.retain(|listed| listed.0 != block);
            blocks.push((block, source.clone()));
        }
    }

    /// Gives up the blocks of the pages in which compiled bytes have changed.
    pub fn take_stale(&mut self, bank: B, memory: &mut Ram) -> Vec<K> {
        let mut stale = Vec::new();
        for number in memory.take_stale_code() {
            let page = self.pages.entry((bank, number as usize)).or_default();
            page.invalidations = MAX_INVALIDATIONS.min(page.invalidations + 1);
            stale.extend(page.blocks.drain(..).map(|(block, _)| block));
        }
        stale
    }

    /// Gives up the blocks that were made from one byte.
    pub fn take_holding(&mut self, bank: B, offset: usize) -> Vec<K> {
        let Some(page) = self.pages.get_mut(&(bank, offset >> PAGE_BITS)) else {
            return Vec::new();
        };
        let holding = page.blocks.extract_if(.., |(_, source)| source.contains(&offset));
        holding.map(|(block, _)| block).collect()
    }

    /// Forgets every block.
    pub fn clear(&mut self) {
        self.pages.clear();
    }
}
