//! Tube Runners, our Mega Drive sample, and its native port.
//!
//! Two players run through a mesh tube whose code keeps a bit number in `d6` across a call that
//! sometimes overwrites it. The source is in `samples/tube`.

mod game;

pub use game::{Buttons, Game};

/// The cartridge, with the fault.
pub const CARTRIDGE: &[u8] = include_bytes!("../tube/tube.bin");
/// The cartridge with the faulty instruction replaced.
pub const FIXED_CARTRIDGE: &[u8] = include_bytes!("../tube/tube-fixed.bin");
/// The symbols of both, in splat's format.
pub const SYMBOLS: &str = include_str!("../tube/tube.sym");
/// A scenario for [`CARTRIDGE`], which expects the other [`FILES`] beside it.
pub const SCENARIO: &str = include_str!("../tube/tube.toml");
/// The scenario's pad script.
pub const PAD_SCRIPT: &str = include_str!("../tube/tube.pad");

/// Its scenarios and everything that they name, by file name.
pub const FILES: [(&str, &[u8]); 7] = [
    ("tube.toml", SCENARIO.as_bytes()),
    ("tube.bin", CARTRIDGE),
    ("tube-fixed.bin", FIXED_CARTRIDGE),
    ("whole.toml", include_bytes!("../tube/whole.toml")),
    ("memory.toml", include_bytes!("../tube/memory.toml")),
    ("tube.sym", SYMBOLS.as_bytes()),
    ("tube.pad", PAD_SCRIPT.as_bytes()),
];
