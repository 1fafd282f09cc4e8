//! What every emulated console offers sameframe's tools, and the parts that consoles share.
//!
//! One promise decides the rest: the same start and the same inputs give the same state, whatever
//! is hooked, drawn, cached or compiled. [`contract::check`] holds a [`Machine`] to it.

mod access;
mod call_stack;
mod console;
pub mod contract;
mod convention;
mod device_log;
mod drawn;
mod emulator;
pub mod isa;
mod machine;
mod notice;
mod pace;
mod pads;
mod picture;
mod ram;
mod ram_image;
mod snapshot;
mod traps;

pub use access::{Access, AccessKind, Source, Watch, overlap};
pub use call_stack::{CallFrame, CallStack, FrameKind};
pub use console::{Clock, Console, Description, Model, PadFamily};
pub use convention::{ArgumentSlot, Convention, FloatRegisters};
pub use device_log::{Device, DeviceEvent, DeviceLog, Devices, Packet, Sender};
pub use drawn::{Drawing, DrawingCommand, Drawn, PaletteColour, TexturePage, Tile};
pub use emulator::{Emulator, FrameStepper, MachineInfo, Region, RegionKind, Unmapped};
pub use machine::{Fault, Machine, ReturnPoint, Save, Step, Stop};
pub use notice::{Notice, NoticeKind, Notices};
pub use pace::Pace;
pub use pads::{Button, Buttons, Pad, Pads};
pub use picture::Picture;
pub use ram::{PAGE_BITS, PAGE_SIZE, Ram, RawRam, flag};
pub use ram_image::{RamDelta, RamImage};
pub use snapshot::{Snapshot, StateError};
pub use traps::TrapSet;

/// An address as the main CPU sees it.
pub type Address = u32;

/// Clock cycles since power-on. Every step takes at least one, so a moment names one boundary
/// between steps.
pub type Moment = u64;
