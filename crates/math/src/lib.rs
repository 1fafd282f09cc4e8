//! The consoles' exact arithmetic, for ports to ship.

pub mod ee;
