//! Runs the Emotion Engine fast: hot integer code is recompiled to x86-64. On other processors the
//! interpreter does the running.
//!
//! The state after [`Recompiler::run`] is the one that [`Cpu::step`] would have reached. Generated
//! code has only each integer instruction's common case, and calls the interpreter for the rest.
//! The tests are the PS2's, since the only host is its bus.

#[cfg(target_arch = "x86_64")]
mod x64;

use std::ops::Range;

use sameframe_machine::Ram;
use sameframe_mips::r5900::{Bus, Cpu, Exception};

/// Where a host keeps what generated code reaches without it.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The addresses that are their own offsets in the [`Ram`]. Code is compiled only from these.
    pub direct: Range<u32>,
    /// One more range of addresses, and its offset.
    pub scratchpad: (Range<u32>, u32),
    /// The offset of one bit for each byte, which says whether it has been written. A load or a
    /// fetched zero needs one of its bits, and a store sets them.
    pub seeded_bits: u32,
}

/// The machine around the processor, in which each instruction takes one cycle.
///
/// Its [`Bus`] must treat an aligned access to unmarked bytes of the [`Layout`] as nothing more
/// than that, and must not depend on hearing of [`Bus::fetch`].
///
/// # Safety
///
/// Generated code keeps raw pointers into memory while it calls the host. So [`Host::ram`] must
/// always give the same [`Ram`], and no method of this trait or of [`Bus`] may drop or replace it.
#[allow(unsafe_code)]
pub unsafe trait Host: Bus {
    const LAYOUT: Layout;

    fn set_cycles(&mut self, cycles: u64);
    /// No instruction starts once the clock is here. An access that needs attention lowers it.
    fn deadline(&self) -> u64;
    fn is_trap(&self, pc: u32) -> bool;
    fn ram(&mut self) -> &mut Ram;
}

type Outcome<H> = Result<(), Exception<<H as Bus>::Error>>;

/// A faster way to run a [`Cpu`] on one [`Host`]. It holds no guest state.
#[derive(Default)]
pub struct Recompiler {
    #[cfg(target_arch = "x86_64")]
    blocks: x64::Blocks,
}

#[cfg(target_arch = "x86_64")]
impl Recompiler {
    /// Runs instructions until the deadline, a trap or an exception.
    #[inline]
    pub fn run<H: Host>(&mut self, cpu: &mut Cpu, host: &mut H) -> Outcome<H> {
        self.blocks.run(cpu, host)
    }

    /// Must be told of each address that [`Host::is_trap`] comes to accept.
    pub fn forget(&mut self, address: u32) {
        self.blocks.forget(address);
    }

    /// How many cycles have been run in generated code and its calls to the interpreter.
    pub fn compiled_cycles(&self) -> u64 {
        self.blocks.compiled_cycles
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Recompiler {
    #[inline]
    pub fn run<H: Host>(&mut self, cpu: &mut Cpu, host: &mut H) -> Outcome<H> {
        interpret(cpu, host, u64::MAX, false)
    }

    pub fn forget(&mut self, _address: u32) {}

    pub fn compiled_cycles(&self) -> u64 {
        0
    }
}

/// Steps until `end`, the deadline or a trap; and if asked, only as far as the end of a delay slot.
/// The interpreter is large, so this crate keeps one copy of it.
#[inline(never)]
fn interpret<H: Host>(cpu: &mut Cpu, host: &mut H, end: u64, stops_on_arrival: bool) -> Outcome<H> {
    while host.cycles() < end.min(host.deadline()) && !host.is_trap(cpu.pc()) {
        let arrives = cpu.in_delay_slot();
        cpu.step(host)?;
        host.set_cycles(host.cycles() + 1);
        if arrives && stops_on_arrival {
            break;
        }
    }
    Ok(())
}
