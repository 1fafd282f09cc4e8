//! The consoles' exact arithmetic, for ports to ship.

#![no_std]

pub mod ee;
pub mod gte;
