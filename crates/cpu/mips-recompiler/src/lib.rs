//! Runs the PlayStation's R3000A fast: hot code is recompiled to x86-64, and idle loops are
//! skipped. On other processors the stepper does the running, and idle loops are still skipped.
//!
//! Whatever it does, the state after [`Recompiler::run`] is the one that [`Cpu::step`] would
//! have reached, to the cycle. Generated code has only each instruction's common case, and hands
//! the rest (ports, watches, exceptions) to the stepper.
//!
//! [`Cpu::step`]: sameframe_mips::r3000::Cpu::step

mod dispatch;
mod idle;
mod instruction;
mod tables;
#[cfg(test)]
mod tests;

#[cfg(target_arch = "x86_64")]
mod x64;
#[cfg(target_arch = "x86_64")]
use x64 as native;
#[cfg(not(target_arch = "x86_64"))]
#[path = "no_native.rs"]
mod native;

use sameframe_machine::{CallStack, Ram};
use sameframe_mips::r3000::{Bus, InstructionCache};

pub use dispatch::Recompiler;

/// Main memory. It repeats over the first 8 MiB of KUSEG, KSEG0 and KSEG1.
pub const RAM_BYTES: usize = 2 << 20;
/// Where the scratchpad is.
pub const SCRATCHPAD: u32 = 0x1f80_0000;
/// Its size.
pub const SCRATCHPAD_BYTES: usize = 1 << 10;

/// The memories that the processor can address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// Main memory.
    Ram,
    /// The data cache, used as fast memory.
    Scratchpad,
    /// The BIOS.
    Rom,
}

/// The machine around the processor.
///
/// Its [`Bus`] must treat an access to unmarked RAM or scratchpad as nothing more than that, and
/// must not depend on hearing of [`Bus::fetch`] or [`Bus::jumped`]. RAM must have `RAM_WAIT` wait states
/// and the scratchpad none, and a fetch must go through [`Host::cache`]. [`Bus::called`] and [`Bus::returned`] must do
/// no more than tell [`Host::call_stack`].
///
/// # Safety
///
/// Generated code keeps raw pointers into RAM, the scratchpad and the cache while it calls the host. So
/// [`Host::memory`] must always give the same [`Ram`] for a bank, and no method of this trait or
/// of [`Bus`] may drop or replace one, or move the cache. They may read and write them.
/// [`Host::call_stack`] must always give the same stack, and no method of this trait may change it.
#[allow(unsafe_code)]
pub unsafe trait Host: Bus {
    fn set_clock(&mut self, clock: u64);
    /// No instruction starts once the clock is here. An access that needs attention lowers it.
    fn deadline(&self) -> u64;
    /// The bank that answers at an address, and the offset into it.
    fn locate(address: u32) -> Option<(Bank, usize)>;
    fn memory(&mut self, bank: Bank) -> &mut Ram;
    fn cache(&mut self) -> &mut InstructionCache;
    /// The cycle before which reading this port changes nothing and gives the same value, as long
    /// as no port is written.
    fn port_stable_until(&self, address: u32) -> Option<u64>;
    /// Whether any read may be watched, other than of RAM's first page.
    fn watches_reads(&self) -> bool;
    fn call_stack(&mut self) -> &mut CallStack;
}

/// The instruction at an aligned address, unless the cache holds another there than memory does.
fn coherent_code<H: Host>(host: &mut H, address: u32) -> Option<u32> {
    let word = host.peek_code(address)?;
    host.cache().peek(address).is_none_or(|cached| cached == word).then_some(word)
}

/// Why generated code came back.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
enum Exit {
    /// The next instruction is not compiled, or the stepper has just run one that changed things.
    Lost,
    /// The next stretch of instructions would pass the deadline.
    OutOfTime,
    /// A loop is about to start a round, and is due to be checked for idling.
    AtLoopHead,
}
