//! Watches on memory, and the accesses that they catch.

use crate::Address;

/// Bytes whose accesses stop the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch {
    /// Any mirror will do.
    pub start: Address,
    pub length: u32,
    pub kind: AccessKind,
}

/// Which way the data went.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// From memory.
    Read,
    /// To memory.
    Write,
}

/// Who made an access.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// An instruction of the main CPU.
    Cpu,
    /// The main CPU, stacking its state for an interrupt or exception.
    Exception,
    /// A second processor, such as `"Z80"`.
    Coprocessor(&'static str),
    /// A DMA channel, such as `"CD-ROM"` or `"VDP"`.
    Dma(&'static str),
    /// A routine of the replacement BIOS or kernel, such as `"memcpy"`.
    Bios(&'static str),
}

/// One access that touched a watched byte.
///
/// An operand is one access even where the bus splits it, as it does a 68000 long. Anything
/// wider than 8 bytes comes as several.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Read or write.
    pub kind: AccessKind,
    /// The canonical address of the first byte.
    pub address: Address,
    /// In bytes, 1 to 8.
    pub width: u8,
    /// The value before, in the console's byte order.
    pub old: u64,
    /// The value after. For a read, the same as `old`.
    pub new: u64,
    /// The instruction responsible: for the BIOS its caller, for DMA the one that started it.
    pub pc: Address,
    /// Who made it.
    pub source: Source,
}

impl Access {
    /// Whether it touched any of the `length` bytes from the canonical address `start`.
    pub fn overlaps(&self, start: Address, length: u32) -> bool {
        overlap((self.address, self.width.into()), (start, length))
    }
}

/// Whether two spans of memory, each a start and a length, share a byte.
#[inline]
pub fn overlap(a: (Address, u32), b: (Address, u32)) -> bool {
    let end = |(start, length): (Address, u32)| u64::from(start) + u64::from(length);
    u64::from(a.0.max(b.0)) < end(a).min(end(b))
}
