//! The list of consoles. Nothing above this crate depends on one of them.

use sameframe_formats::setup::Setup;
use sameframe_machine::{Console, Model};

/// How to switch a console on. `None` for one that only a libretro core can run.
pub fn setup(console: Console) -> Option<Setup> {
    Some(match console.description().model? {
        Model::MegaDrive => sameframe_megadrive::SETUP,
        Model::PlayStation => sameframe_ps1::SETUP,
        Model::PlayStation2 => sameframe_ps2::SETUP,
    })
}
