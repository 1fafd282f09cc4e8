//! A block of bytes, and the ranges of it that are left out.

use std::ops::Range;

use sameframe_machine::Address;
use sameframe_oracle::Result;

use crate::expression::{Formula, Scope};
use crate::spec::BlockSpec;

#[derive(Clone, Debug)]
pub struct Block {
    pub length: u32,
    pub skips_dead_stack: bool,
    /// The offsets that are compared, in order.
    compared: Vec<Range<usize>>,
}

impl Block {
    /// All of a PS2's memory.
    pub(crate) const MAX_BYTES: u32 = 32 << 20;

    pub(super) fn new(
        spec: &BlockSpec,
        start: Address,
        length: u32,
        address_mask: Address,
        scope: &Scope,
    ) -> Result<Self> {
        let length = length.min(Self::MAX_BYTES);
        let whole = std::iter::once(0..length as usize).collect();
        let mut block =
            Self { length, skips_dead_stack: !spec.compares_dead_stack, compared: whole };
        let offset = |at: &Formula| {
            let address = scope.constant(at)? as Address;
            // The address just past a block may be the first of a mirror, or of nothing.
            let offsets = [address, scope.canonical(address)]
                .map(|own| own.wrapping_sub(start) & address_mask);
            offsets.into_iter().find(|&offset| offset <= length).ok_or_else(|| {
                let end = u64::from(start) + u64::from(length);
                at.place.error(format_args!(
                    "{address:#x} is outside the block, which is from {start:#x} to {end:#x}"
                ))
            })
        };
        for [from, to] in &spec.except {
            let range = offset(from)? as usize..offset(to)? as usize;
            if range.is_empty() {
                return Err(to
                    .place
                    .error("a range of `except` must end after it starts; its end is excluded"));
            }
            block.leave_out(range);
        }
        Ok(block)
    }

    pub(super) fn leave_out(&mut self, gap: Range<usize>) {
        let sides = |kept: &Range<usize>| {
            [kept.start..kept.end.min(gap.start), kept.start.max(gap.end)..kept.end]
        };
        self.compared =
            self.compared.iter().flat_map(sides).filter(|side| !side.is_empty()).collect();
    }

    /// The pieces of `within` that are compared.
    pub fn compared(&self, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.compared.partition_point(|range| range.end <= within.start);
        (self.compared[first..].iter().take_while(move |range| range.start < within.end))
            .map(move |range| range.start.max(within.start)..range.end.min(within.end))
    }
}
