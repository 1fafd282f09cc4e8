//! A cartridge made of a few hand-assembled words.

use std::sync::Arc;

use sameframe_formats::Game;
use sameframe_megadrive::{MegaDrive, Options};
use sameframe_oracle::{Oracle, Tooling};

/// A console that is about to run `code` at 0x200.
pub fn boot(code: &[u16]) -> Oracle {
    let mut rom = vec![0; 0x200];
    rom[..8].copy_from_slice(&[0, 0xFF, 0xFE, 0, 0, 0, 2, 0]);
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    rom.extend(code.iter().flat_map(|word| word.to_be_bytes()));
    rom.resize(0x1000, 0);
    let machine = MegaDrive::new(&rom, &Options::default()).unwrap();
    Oracle::new(Box::new(machine), Arc::new(Game::from_bytes("test.bin", rom).unwrap()))
}
