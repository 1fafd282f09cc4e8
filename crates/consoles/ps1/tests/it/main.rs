//! Tests of the whole console, on the programs in `samples/ps1-tests` and on a few instructions each.

mod cards;
mod device_log;
mod discs;
mod dma;
mod kernel;
mod observing;
mod pace;
mod rig;
mod starting;
mod streaming;
mod timing;
