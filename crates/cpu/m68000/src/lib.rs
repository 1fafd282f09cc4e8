//! The Motorola 68000: a cycle-counted interpreter, and descriptions of its instructions.
//!
//! A [`Cpu`] is plain data. An [`Interpreter`] runs it against any [`Bus`], one bus cycle at a time
//! in the hardware's order, prefetch included.

mod alu;
mod bus;
mod cpu;
mod decode;
mod describe;
mod execute;
mod interpreter;
pub mod vectors;

pub use bus::{AddressError, BUS_CYCLE, Bus, Clock, Purpose, Transfer, WordOrder};
pub use cpu::{Cpu, REGISTER_NAMES, Status};
pub use describe::M68000;
pub use interpreter::{Exit, Interpreter, Step};
