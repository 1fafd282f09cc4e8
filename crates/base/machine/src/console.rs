//! The consoles, and one description of each. Tools ask the description, and never which console it is.

use std::ops::Range;

use crate::{Address, Button, Convention, Device, FloatRegisters};

/// The consoles that sameframe models.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Console {
    /// Sega's Mega Drive, or Genesis.
    MegaDrive,
    /// Sony's PlayStation.
    PlayStation,
    /// The PlayStation 2's Emotion Engine, without GS or IOP.
    PlayStation2,
    /// Any other, which only a libretro core can run.
    Other {
        /// Whether its CPU stores the most significant byte first.
        big_endian: bool,
    },
}

/// The consoles that have a machine. Unlike the public [`Console`] it is closed, so a `match` that
/// has not been told of a new one fails to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    MegaDrive,
    PlayStation,
    PlayStation2,
}

/// The kinds of pad, as far as a keyboard must tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PadFamily {
    /// A, B and C, or those and X, Y and Z.
    ThreeOrSixButtons,
    /// Four shapes, shoulder buttons and sticks.
    ShapesAndSticks,
}

impl PadFamily {
    /// All that its largest pad has: the directions, Start, and the others with the most used first.
    pub fn buttons(self) -> &'static [Button] {
        use Button::*;
        match self {
            Self::ThreeOrSixButtons => &[Up, Down, Left, Right, Start, A, B, C, X, Y, Z, Mode],
            Self::ShapesAndSticks => &[
                Up, Down, Left, Right, Start, Cross, Circle, Square, Triangle, L1, R1, L2, R2,
                Select, L3, R3, Analog,
            ],
        }
    }

    pub fn sticks(self) -> usize {
        match self {
            Self::ThreeOrSixButtons => 0,
            Self::ShapesAndSticks => 2,
        }
    }
}

/// What is true of a console whatever game it runs.
#[derive(Clone, Debug)]
pub struct Description {
    pub model: Option<Model>,
    /// The name shown to users. Saved states hold it.
    pub name: &'static str,
    pub is_big_endian: bool,
    /// The bits of an address that are the same in all of its mirrors' symbols.
    pub address_mask: Address,
    /// The RAM that its BIOS or kernel fills, where a game may look.
    pub kernel_ram: Range<Address>,
    /// Whether our machine for it has pictures and VSyncs.
    pub has_video: bool,
    /// The chips whose commands or writes can be events.
    pub devices: &'static [Device],
    pub pad: PadFamily,
    /// Its C compilers align a number to its size, up to this.
    pub max_alignment: u32,
    /// The ports, under the address mask, from which a game can read the time.
    pub clocks: &'static [(Range<Address>, Clock)],
    pub convention: Convention,
}

/// What tells a game the time within a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Timer,
    Beam,
}

const MEGA_DRIVE: Description = Description {
    model: Some(Model::MegaDrive),
    name: "Mega Drive",
    is_big_endian: true,
    address_mask: 0xFF_FFFF,
    kernel_ram: 0..0,
    has_video: true,
    devices: &[Device::Vdp, Device::Psg, Device::Ym2612, Device::Dac],
    pad: PadFamily::ThreeOrSixButtons,
    max_alignment: 2,
    clocks: &[(0xC0_0008..0xC0_0010, Clock::Beam)],
    // All on the stack, above the return address; the result in d0, or d0 and d1.
    convention: Convention {
        argument_registers: 0..0,
        slot_bytes: 4,
        home_bytes: 0,
        stack_arguments_offset: 4,
        aligns_pairs: false,
        result_register: 0,
        high_word_first: true,
        float_registers: None,
    },
};

/// a0 to a3, then the stack; the result in v0, or v0 and v1.
const O32: Convention = Convention {
    argument_registers: 4..8,
    slot_bytes: 4,
    home_bytes: 16,
    stack_arguments_offset: 0,
    aligns_pairs: true,
    result_register: 2,
    high_word_first: false,
    float_registers: None,
};

const PLAYSTATION: Description = Description {
    model: Some(Model::PlayStation),
    name: "PlayStation",
    is_big_endian: false,
    address_mask: 0x1FFF_FFFF,
    kernel_ram: 0x8000_0000..0x8001_0000,
    has_video: true,
    devices: &[Device::Gpu, Device::Display, Device::Spu],
    pad: PadFamily::ShapesAndSticks,
    max_alignment: 8,
    clocks: &[(0x1F80_1100..0x1F80_1130, Clock::Timer)],
    convention: O32,
};

const PLAYSTATION_2: Description = Description {
    model: Some(Model::PlayStation2),
    name: "PlayStation 2",
    kernel_ram: 0..0x10_0000,
    has_video: false,
    devices: &[],
    // The EABI that both GCC and Metrowerks use.
    convention: Convention {
        argument_registers: 4..12,
        slot_bytes: 8,
        home_bytes: 0,
        float_registers: Some(FloatRegisters {
            arguments: &["f12", "f13", "f14", "f15", "f16", "f17", "f18", "f19"],
            result: "f0",
        }),
        ..O32
    },
    ..PLAYSTATION
};

/// A core shows no CPU, so nothing is ever called by this convention.
const LITTLE_ENDIAN_CORE: Description = Description {
    model: None,
    name: "core's console",
    kernel_ram: 0..0,
    devices: &[],
    ..PLAYSTATION
};
const BIG_ENDIAN_CORE: Description = Description { is_big_endian: true, ..LITTLE_ENDIAN_CORE };

impl Console {
    #[doc(hidden)]
    #[inline]
    pub fn description(self) -> &'static Description {
        match self {
            Self::MegaDrive => &MEGA_DRIVE,
            Self::PlayStation => &PLAYSTATION,
            Self::PlayStation2 => &PLAYSTATION_2,
            Self::Other { big_endian: false } => &LITTLE_ENDIAN_CORE,
            Self::Other { big_endian: true } => &BIG_ENDIAN_CORE,
        }
    }

    /// The name shown to users.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// Whether the main CPU stores the most significant byte first.
    #[inline]
    pub fn is_big_endian(self) -> bool {
        self.description().is_big_endian
    }
}
