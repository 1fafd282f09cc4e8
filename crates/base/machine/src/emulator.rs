//! What can be asked of any emulator, ours or another's: its memory and its picture, between frames.

use smallvec::SmallVec;

use crate::{Address, Console, Notice, Pads, Picture};

/// Facts about a machine that never change while it runs.
#[derive(Clone, Copy, Debug)]
pub struct MachineInfo {
    pub console: Console,
    /// [`Moment`](crate::Moment)s in one emulated second.
    pub cycles_per_second: u64,
    /// 60 or 50, rounded; 0 on a machine with no video.
    pub vsyncs_per_second: u32,
    /// Raised when the timing changes. Older states then play on in the new timing.
    pub model_version: u32,
}

impl MachineInfo {
    /// The cycles in one frame, at the rounded rate. With no video, a frame is a sixtieth of a second.
    pub fn cycles_per_frame(&self) -> u64 {
        let frames_per_second = if self.has_video() { self.vsyncs_per_second } else { 60 };
        self.cycles_per_second / u64::from(frames_per_second)
    }

    pub fn has_video(&self) -> bool {
        self.vsyncs_per_second > 0
    }
}

/// A span of memory that can be peeked, by its canonical address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: &'static str,
    pub start: Address,
    pub length: u32,
    pub kind: RegionKind,
}

impl Region {
    /// Whether the canonical address `at` lies inside.
    pub fn contains(&self, at: Address) -> bool {
        at.wrapping_sub(self.start) < self.length
    }
}

/// Whether the guest can change a [`Region`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Ram,
    Rom,
}

/// No memory answers at an address. Device registers count as unmapped for peeks and pokes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no memory at {0:#x}")]
pub struct Unmapped(pub Address);

/// A console as it stands. A [`Machine`](crate::Machine) or a [`FrameStepper`] makes it go on.
pub trait Emulator: Send {
    fn info(&self) -> MachineInfo;

    /// Vertical blanks begun since power-on.
    fn vsyncs(&self) -> u64;

    /// The one address, of all that reach the same byte, that users know it by: `0xFFxxxx` for
    /// Mega Drive RAM, `0x80xxxxxx` for PlayStation RAM, `0x0xxxxxxx` for PS2 RAM.
    fn canonical(&self, at: Address) -> Address;

    fn regions(&self) -> Vec<Region>;

    /// Reads memory with no side effects.
    fn peek(&self, at: Address, out: &mut [u8]) -> Result<(), Unmapped>;

    /// Writes memory, ROM included, without firing watches. The change is part of the state.
    fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped>;

    /// Holds these buttons from now on. They are part of the state.
    fn set_pads(&mut self, pads: &Pads);

    /// A hash of all that the guest can observe, the same on every host.
    fn state_hash(&mut self) -> u64;

    /// Draws every frame as it goes. Off by default.
    fn set_drawing(&mut self, _on: bool) {}

    /// The last finished frame. `None` if that takes drawing to have been on throughout the
    /// frame, and it was not; or if the machine has no video.
    fn picture(&mut self) -> Option<Picture> {
        None
    }

    /// The name and length of each memory that the main CPU has no address for, such as `vram`.
    fn device_memories(&self) -> Vec<(&'static str, u32)> {
        Vec::new()
    }

    /// All of one of those, in the console's byte order. It may finish drawing that was put off.
    fn device_memory(&mut self, _name: &str) -> Option<Vec<u8>> {
        None
    }

    /// What the guest has printed. Part of snapshots (share it; keep at most 16 MiB).
    fn tty(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Oddities met since the last time this was asked. They are not part of the state.
    fn take_notices(&mut self) -> Vec<Notice>;

    /// Reads 1 to 8 bytes as an unsigned number, in the console's byte order.
    #[inline]
    fn read_unsigned(&self, at: Address, width: usize) -> Result<u64, Unmapped> {
        let mut bytes = [0; 8];
        if self.info().console.is_big_endian() {
            self.peek(at, &mut bytes[8 - width..])?;
            Ok(u64::from_be_bytes(bytes))
        } else {
            self.peek(at, &mut bytes[..width])?;
            Ok(u64::from_le_bytes(bytes))
        }
    }

    /// Whether memory at `at` holds just these bytes.
    fn holds(&self, at: Address, bytes: &[u8]) -> bool {
        let mut found = SmallVec::<[u8; 64]>::from_elem(0, bytes.len());
        self.peek(at, &mut found).is_ok() && *found == *bytes
    }
}

/// An emulator whose only step is a whole frame, and whose CPU cannot be seen.
pub trait FrameStepper: Emulator {
    /// The error says why it cannot go on.
    fn run_frame(&mut self) -> Result<(), String>;
}
