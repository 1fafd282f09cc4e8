//! The arrays that generated code indexes by guest address. They share one allocation, so one
//! host register reaches them all; it starts as zeros, so only the parts in use cost anything.

use crate::RAM_BYTES;

pub(crate) const WORDS: usize = RAM_BYTES / 4;
pub(crate) const LOOPS: usize = 1 << 14;

pub(crate) struct Tables(pub(crate) Vec<u32>);

impl Tables {
    pub(crate) fn new() -> Self {
        Self(vec![0; LOOPS + 2 * WORDS])
    }

    /// Holds the rounds left until the loop that starts at `head` is checked for idling.
    #[inline]
    pub(crate) fn countdown(head: u32) -> usize {
        head as usize / 4 % LOOPS
    }

    /// Holds the place in the code cache of a block that starts at `pc` or an alias of it, or 0.
    /// Blocks that start with a load in flight have entries of their own.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub(crate) fn entry(pc: u32, is_loading: bool) -> usize {
        LOOPS + usize::from(is_loading) * WORDS + pc as usize / 4 % WORDS
    }
}
