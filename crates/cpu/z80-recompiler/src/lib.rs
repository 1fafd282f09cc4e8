//! Runs a Z80 fast: hot code in its RAM is recompiled to x86-64. On other processors the
//! interpreter does the running.
//!
//! The state after [`Recompiler::run`] is the one that the interpreter would have reached, to the
//! cycle, with the undocumented flags and the internal registers.

#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x64;

use std::ops::Range;

use sameframe_machine::Ram;
use sameframe_z80::internals::count_fetches;
use sameframe_z80::{Bus, Register, Z80};

/// The size of the RAM at address 0, which is where code is compiled from.
pub const RAM_BYTES: usize = 0x2000;

/// The size of the window at the top of the address space.
pub const WINDOW_BYTES: usize = 0x8000;
/// Whether code is generated for this processor.
pub const IS_NATIVE: bool = cfg!(target_arch = "x86_64");

const HALTED_CYCLES: u64 = 4;

/// The machine around the processor.
///
/// Its [`Bus`] must treat a fetch from RAM, or an access to an unmarked byte of it, as nothing
/// more than that. Only a write may change RAM.
///
/// # Safety
///
/// Generated code keeps raw pointers into RAM and the window while it calls the host. So
/// [`Host::ram`] must always give the same [`Ram`], and no method of this trait or of [`Bus`] may
/// drop or replace it, or the memory that [`Host::window`] has shown.
#[allow(unsafe_code)]
pub unsafe trait Host: Bus {
    /// The wait states of a read through [`Host::window`].
    const WINDOW_WAIT: u64;

    /// When the running instruction began, plus its wait states so far.
    fn clock(&self) -> u64;
    /// Sets the clock, and the address of the instruction that makes the next accesses.
    fn set_position(&mut self, clock: u64, pc: u16);
    fn ram(&mut self) -> &mut Ram;
    /// Reads outside RAM. Also returns the cycle before which the same read would give the same
    /// value, take no time and change nothing, as long as no port is written.
    fn poll(&mut self, address: u16) -> (u8, u64);
    /// What the window shows until a port is written that is not among [`Host::posted_ports`], if
    /// reading it needs no more than [`Host::count_window_reads`].
    fn window(&self) -> Option<&[u8; WINDOW_BYTES]>;
    fn count_window_reads(&mut self, reads: u64);
    /// Ports whose writes take no time and change no memory. They are kept in order, and handed to
    /// [`Host::write_posted`] before the next call of [`Host::poll`] or [`Bus::write`].
    fn posted_ports(&self) -> Range<u16>;
    fn write_posted(&mut self, address: u16, value: u8, clock: u64);
    /// Has the interpreter run the instructions that begin before `end`.
    fn interpret(&mut self, z80: &mut Z80, end: u64);
}

/// A faster way to run a [`Z80`] on one [`Host`]. It holds no guest state.
#[derive(Default)]
pub struct Recompiler {
    #[cfg(target_arch = "x86_64")]
    blocks: x64::Blocks,
}

impl Recompiler {
    /// Runs the instructions that begin before `end`, and returns how many of the cycles were
    /// spent in a halt or a wait loop, and skipped.
    #[inline]
    pub fn run(&mut self, z80: &mut Z80, host: &mut impl Host, end: u64) -> u64 {
        self.run_to(z80, host, Limit { end, stops_when_enabled: false })
    }

    /// The same, but only for as long as interrupts are disabled.
    #[inline]
    pub fn run_while_disabled(&mut self, z80: &mut Z80, host: &mut impl Host, end: u64) {
        self.run_to(z80, host, Limit { end, stops_when_enabled: true });
    }

    fn run_to(&mut self, z80: &mut Z80, host: &mut impl Host, limit: Limit) -> u64 {
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
        let mut skipped = 0;
        while host.clock() < limit.end
            && !(limit.stops_when_enabled && z80.get(Register::Iff1) != 0)
        {
            if z80.is_halted() {
                return skipped + skip_halt(z80, host, limit.end);
            }
            #[cfg(target_arch = "x86_64")]
            {
                skipped += self.blocks.advance(z80, host, limit);
            }
            #[cfg(not(target_arch = "x86_64"))]
            host.interpret(z80, limit.for_interpreter(host.clock()));
        }
        skipped
    }
}

#[derive(Clone, Copy)]
struct Limit {
    end: u64,
    stops_when_enabled: bool,
}

impl Limit {
    /// How far the interpreter, which goes by time alone, may run from `clock`.
    #[inline]
    fn for_interpreter(self, clock: u64) -> u64 {
        if self.stops_when_enabled { clock + 1 } else { self.end }
    }
}

fn skip_halt(z80: &mut Z80, host: &mut impl Host, end: u64) -> u64 {
    host.interpret(z80, host.clock() + 1);
    let rounds = end.saturating_sub(host.clock()).div_ceil(HALTED_CYCLES);
    count_fetches(z80, rounds);
    host.set_position(host.clock() + rounds * HALTED_CYCLES, z80.pc());
    rounds * HALTED_CYCLES
}
