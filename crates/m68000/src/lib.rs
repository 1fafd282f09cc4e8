//! The Motorola 68000.

mod bus;

pub use bus::{AddressError, BUS_CYCLE, Bus, Clock, Purpose, Transfer, WordOrder};
