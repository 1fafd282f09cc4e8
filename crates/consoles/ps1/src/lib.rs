//! The PlayStation, with a replacement BIOS, as a [`sameframe_machine::Machine`].
//!
//! This crate has the memory map, scheduler, DMA, timers, pads and memory cards, all from the psx-spx
//! documents. The processor is in `sameframe-mips`; the GPU, CD-ROM drive, SPU and MDEC are in
//! `sameframe-ps1-devices`.

mod bios;
mod board;
mod calls;
mod card;
mod device_log;
mod discs;
mod dma;
mod fast_path;
mod interrupts;
mod io;
mod machine;
mod memory;
mod multitap;
mod pace;
mod pad;
mod power_on;
mod registers;
mod run;
mod scheduler;
mod setup;
mod sio;
mod state;
mod timers;
mod tty;

pub use card::{CARD_BYTES, formatted_card};
pub use machine::PlayStation;
pub use pad::Controller;
pub use power_on::{BootError, CardSlot, Options, Region};
pub use setup::SETUP;

/// The CPU's clock rate.
pub const CYCLES_PER_SECOND: u64 = 33_868_800;
