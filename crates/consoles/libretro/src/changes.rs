//! Following a core's system RAM from frame to frame by what changes in it.

use serde::{Deserialize, Serialize};

const BLOCK: usize = 32;

/// What one frame changed in system RAM, in the console's byte order. Before the first, all is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RamChanges {
    offsets: Vec<u32>,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl RamChanges {
    /// Brings `known` up to date with `now`, and says how. Both are in host words of `word` bytes.
    pub fn between(known: &mut Vec<u8>, now: &[u8], word: usize) -> Self {
        const PAGE: usize = 1024;
        known.resize(now.len(), 0);
        let mut changes = Self::default();
        let pages = known.chunks_mut(PAGE).zip(now.chunks(PAGE)).enumerate();
        for (page, (known, now)) in pages.filter(|(_, (known, now))| known != now) {
            let blocks = known.chunks_exact(BLOCK).zip(now.chunks_exact(BLOCK)).enumerate();
            for (block, (_, now)) in blocks.filter(|(_, (known, now))| known != now) {
                changes.offsets.push((page * PAGE + block * BLOCK) as u32);
                changes.bytes.extend_from_slice(now);
            }
            known.copy_from_slice(now);
        }
        if word > 1 {
            changes.bytes.chunks_mut(word).for_each(<[u8]>::reverse);
        }
        changes
    }

    /// Each run of bytes of which some changed, with its offset.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.offsets.iter().map(|&offset| offset as usize).zip(self.bytes.chunks(BLOCK))
    }
}
