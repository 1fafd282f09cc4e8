//! The R3000A and R5900.

pub mod describe;
pub mod r3000;
pub mod r5900;
pub mod word;
