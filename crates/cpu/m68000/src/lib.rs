//! The Motorola 68000: a cycle-counted interpreter, and descriptions of its instructions.
//!
//! A [`Cpu`] is plain data. An [`Interpreter`] runs it against any [`Bus`], one bus cycle at a time
//! in the hardware's order, prefetch included.

mod alu;
mod bus;
mod cpu;
pub mod decode;
mod describe;
mod execute;
mod interpreter;
pub mod parse;
pub mod vectors;

pub use bus::{AddressError, BUS_CYCLE, Bus, Clock, Purpose, Transfer, WordOrder};
pub use cpu::{A0, Cpu, Flags, REGISTER_NAMES, SP, Status};
pub use describe::M68000;
pub use execute::ADDRESS_MASK;
pub use interpreter::{Exit, Interpreter, Step};
