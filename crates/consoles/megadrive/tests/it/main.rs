//! The console, driven by small programs of our own.

mod cartridge;
mod chips;
mod device_log;
mod observation;
mod pace;
mod picture;
mod program;
mod vdp;
