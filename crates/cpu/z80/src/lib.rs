//! The NMOS Zilog Z80, counted in T-states, with its undocumented instructions and flags.
//!
//! Written from Zilog's user manual and Sean Young's "The Undocumented Z80 Documented", and checked
//! against the SingleStepTests cases. Time is counted per instruction, not per machine cycle. The
//! non-maskable interrupt is left out: the Mega Drive does not wire it.

mod alu;
mod bits;
mod decode;
mod describe;
mod execute;
mod extended;
pub mod internals;
mod registers;
pub mod vectors;

pub use describe::Z80Isa;
pub use registers::{Register, Z80};

/// What the Z80 is wired to.
pub trait Bus {
    /// Reads an opcode or operand byte.
    fn fetch(&mut self, address: u16) -> u8;
    /// Reads data.
    fn read(&mut self, address: u16) -> u8;
    /// Writes data.
    fn write(&mut self, address: u16, value: u8);
    /// Reads an I/O port.
    fn input(&mut self, port: u16) -> u8;
    /// Writes an I/O port.
    fn output(&mut self, port: u16, value: u8);

    /// T-states, from the start of the running instruction, in which nothing can interrupt the Z80
    /// and fetching this instruction again has no effect. A delay loop may use them in one step.
    fn spare_cycles(&self) -> u64 {
        0
    }

    /// The program read or set R, so states that differ only in R no longer behave alike.
    fn refresh_was_used(&mut self) {}
}
