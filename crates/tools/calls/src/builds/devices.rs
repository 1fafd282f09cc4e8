//! Comparing what two builds' calls write to devices.

use sameframe_harness::DeviceWrite;
use sameframe_machine::{Console, Model};

use super::mapping::Mapping;

pub(super) enum Agreement {
    Same,
    /// The same, but for values that may be addresses, which the builds need not share.
    ButForAddresses,
    /// With the index of the first write that does.
    Differs(usize),
}

pub(super) fn compare(
    console: Console,
    mapping: &Mapping,
    ours: &[DeviceWrite],
    theirs: &[DeviceWrite],
) -> Agreement {
    let mut agreement = Agreement::Same;
    for index in 0..ours.len().max(theirs.len()) {
        let pair = ours.get(index).zip(theirs.get(index));
        match pair.filter(|(a, b)| (a.at, a.width) == (b.at, b.width)) {
            Some((a, b)) if a.value == b.value => {}
            Some((a, b)) if a.width == 4 && mapping.is_same(a.value as u32, b.value as u32) => {}
            Some((a, b)) if is_dma_source(console, a) && is_dma_source(console, b) => {
                agreement = Agreement::ButForAddresses;
            }
            _ => return Agreement::Differs(index),
        }
    }
    agreement
}

/// A DMA controller takes an address cut short or in pieces, so it cannot be moved as a pointer is.
fn is_dma_source(console: Console, write: &DeviceWrite) -> bool {
    match console.description().model {
        // The VDP's registers 21 to 23, through its control port.
        Some(Model::MegaDrive) => {
            let sets_source = |word: u64| (0x95..=0x97).contains(&(word >> 8 & 0xFF));
            write.at & 0xFF_FFFC == 0xC0_0004
                && (sets_source(write.value) || sets_source(write.value >> 16))
        }
        // Each channel's MADR.
        Some(Model::PlayStation) => write.at & 0x1FFF_FF8F == 0x1F80_1080,
        // Its devices are not modelled, so a write to one faults.
        Some(Model::PlayStation2) | None => false,
    }
}
