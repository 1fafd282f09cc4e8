//! What a game tells its graphics and sound chips.

use smallvec::SmallVec;

use crate::{Address, Source};

/// Something whose commands or writes can be logged. `docs/pictures-and-sound.md` gives each one's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The PlayStation's drawing commands, GP0.
    Gpu,
    /// Its display commands, GP1.
    Display,
    Spu,
    /// The Mega Drive's VDP registers.
    Vdp,
    Psg,
    /// All of the YM2612's registers but the next.
    Ym2612,
    /// The YM2612's sample register.
    Dac,
    /// The first pad is being read. It has no arguments.
    Pad,
}

impl Device {
    /// Its name in scenarios.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Display => "display",
            Self::Spu => "spu",
            Self::Vdp => "vdp",
            Self::Psg => "psg",
            Self::Ym2612 => "ym2612",
            Self::Dac => "dac",
            Self::Pad => "pad",
        }
    }
}

/// A set of devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Devices(u16);

impl Devices {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);

    #[inline]
    pub fn contains(self, device: Device) -> bool {
        self.0 >> device as u16 & 1 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Device> for Devices {
    fn from_iter<I: IntoIterator<Item = Device>>(devices: I) -> Self {
        Self(devices.into_iter().fold(0, |bits, device| bits | 1 << device as u16))
    }
}

/// One command, or one write to a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceEvent {
    pub device: Device,
    pub args: SmallVec<[i32; 4]>,
    pub sender: Sender,
}

/// How something reached a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sender {
    /// The instruction responsible, as in an [`Access`](crate::Access).
    pub pc: Address,
    pub source: Source,
    /// The address of the port's byte that took the value, or the lowest of several.
    pub port: Address,
    /// Where DMA found it.
    pub packet: Option<Packet>,
}

/// A command in RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    /// In a linked list, the word that leads from this packet to the next.
    pub header: Option<Address>,
    /// The command's own words.
    pub start: Address,
    /// In bytes.
    pub length: u32,
}

/// Which devices are logged, and the events of the step under way. None of it is state.
#[derive(Debug, Default)]
pub struct DeviceLog {
    pub devices: Devices,
    pub events: Vec<DeviceEvent>,
}

impl DeviceLog {
    #[cold]
    pub fn push(&mut self, device: Device, args: &[i32], sender: Sender) {
        self.events.push(DeviceEvent { device, args: args.into(), sender });
    }
}
