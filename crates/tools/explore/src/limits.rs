//! How much memory a search may keep. A snapshot counts as if it shared no memory with another.

use sameframe_machine::{Machine, Moment, RegionKind};

use crate::script::Script;

const MIB: u64 = 1 << 20;

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The archive.
    pub places: u64,
    /// The places that one round's trips bring back.
    pub round: u64,
    /// The scripts from which the cover is chosen.
    pub witnesses: u64,
    /// The scripts that wait to be shown to the port.
    pub pending: u64,
    /// What one snapshot counts as.
    pub snapshot: u64,
}

impl Limits {
    pub fn new(machine: &dyn Machine) -> Self {
        let rams = machine.regions().into_iter().filter(|region| region.kind == RegionKind::Ram);
        let devices = machine.device_memories().into_iter().map(|(_, length)| length);
        Self {
            places: 768 * MIB,
            round: 512 * MIB,
            witnesses: 128 * MIB,
            pending: 128 * MIB,
            snapshot: rams.map(|ram| ram.length).chain(devices).map(u64::from).sum(),
        }
    }

    /// Besides the machine, a checkpoint holds the moment at which each tick ended.
    pub fn bytes_of_place(&self, script: &Script) -> u64 {
        self.snapshot + script.bytes() + script.ticks() * size_of::<Moment>() as u64
    }
}

/// How many of the first amounts add up to no more than `limit`.
pub(crate) fn count_within(amounts: impl Iterator<Item = u64>, limit: u64) -> usize {
    let left = amounts.scan(limit, |left, amount| {
        *left = left.checked_sub(amount)?;
        Some(())
    });
    left.count()
}
