//! Tests of the whole console, on the programs in `samples/ps1-tests` and on a few instructions each.

mod cards;
mod kernel;
mod observing;
mod rig;
mod starting;
mod streaming;
