//! Runs the Mega Drive's 68000 fast, by recompiling hot code to x86-64. On other processors the
//! interpreter does the running.
//!
//! The state after [`Recompiler::run`] is one that [`Interpreter::run`] reaches too, to the cycle.
//! Generated code has only each instruction's common case. It checks an instruction's addresses
//! before it changes anything, and hands the rest (devices, watches, exceptions) to the interpreter.
//!
//! [`Interpreter::run`]: sameframe_m68000::Interpreter::run

#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

#[cfg(target_arch = "x86_64")]
mod x64;
#[cfg(target_arch = "x86_64")]
pub use x64::Recompiler;
#[cfg(not(target_arch = "x86_64"))]
mod no_native;
#[cfg(not(target_arch = "x86_64"))]
pub use no_native::Recompiler;

use sameframe_m68000::Bus;
use sameframe_machine::{CallStack, Ram};

/// Work RAM repeats from here to the top of the address space.
pub const FIRST_RAM_MIRROR: u32 = 0xE0_0000;
/// Its size.
pub const RAM_BYTES: usize = 0x1_0000;

/// The memories that generated code reaches by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Ram,
    Rom,
}

/// The machine around the processor.
///
/// Its [`Bus`] must treat an access to unmarked RAM, or a read below [`Host::rom_end`], as nothing
/// more than that, with no wait states. [`Bus::transferred`] must keep [`Host::call_stack`]; it is
/// told late, and not at all of a call that has returned by then. [`Bus::branched_back`] is not called.
///
/// # Safety
///
/// Generated code keeps raw pointers into both banks while it calls the host. So [`Host::memory`]
/// must always give the same [`Ram`] for a bank, and no method of this trait or of [`Bus`] may drop
/// or replace one. They may read and write them.
#[allow(unsafe_code)]
pub unsafe trait Host: Bus {
    fn memory(&mut self, bank: Bank) -> &mut Ram;
    /// Below this, an address is its own offset in the ROM.
    fn rom_end(&self) -> u32;
    /// Whether any read is watched. It may change only between runs.
    fn watches_reads(&self) -> bool;
    /// Stands for the fetches that were left out, with the word of the last.
    fn fetched(&mut self, word: u16);
    fn call_stack(&self) -> &CallStack;
}

/// The times that bound a run.
#[derive(Clone, Copy)]
pub struct Slice {
    /// No instruction begins once the clock is here.
    pub until: u64,
    /// From this time on, the run ends if the CPU may be in a wait loop.
    pub look_at: u64,
}
