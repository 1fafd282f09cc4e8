//! The console, driven by small programs of our own.

mod cartridge;
mod chips;
mod observation;
mod picture;
mod program;
mod vdp;
