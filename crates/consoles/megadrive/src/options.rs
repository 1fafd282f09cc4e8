//! What is chosen before the console is switched on.

use serde::{Deserialize, Serialize};

/// The market that a console was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Region {
    /// Domestic, NTSC.
    Japan,
    /// Overseas, NTSC.
    Americas,
    /// Overseas, PAL.
    Europe,
}

/// What is plugged into a controller port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Controller {
    /// Nothing.
    None,
    /// The original pad, which every game understands.
    #[default]
    ThreeButton,
    /// The later pad, with X, Y, Z and Mode.
    SixButton,
}

/// How a [`MegaDrive`](crate::MegaDrive) is set up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `None` takes the first of the Americas, Japan and Europe that the header allows.
    pub region: Option<Region>,
    /// The first and second port.
    pub controllers: [Controller; 2],
    /// Battery RAM at power-on: a byte per address, or only the bytes that the chip holds.
    pub sram: Option<Vec<u8>>,
    /// The cartridge has no battery RAM, whatever its header and size suggest.
    pub no_sram: bool,
    /// A later console, whose VDP stays locked until the game writes `SEGA` to `$A14000`.
    pub tmss: bool,
}

/// Why a console could not be set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// The image cannot hold the vectors that the 68000 starts from.
    #[error("the ROM has {0} bytes, too few for the 68000's start vectors")]
    RomTooSmall(usize),
    /// The image is beyond the Sega mapper's reach.
    #[error("the ROM has {0} bytes; a cartridge holds at most 32 MiB")]
    RomTooLarge(usize),
    /// The save is larger than any cartridge's RAM.
    #[error("the save has {0} bytes; a cartridge's RAM holds at most 64 KiB")]
    SramTooLarge(usize),
}
