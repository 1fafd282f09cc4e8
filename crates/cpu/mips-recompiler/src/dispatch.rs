//! Chooses, instruction by instruction, between generated code, the stepper and a skip.

use sameframe_mips::r3000::{Cop0, Cpu, Slot};

use crate::idle::Prover;
use crate::native::Blocks;
use crate::tables::{LOOPS, Tables};
use crate::{Exit, Host};

/// A loop is checked for idling after 2^n rounds. Each failure raises n, up to this.
const MAX_BACKOFF: u8 = 16;

/// A faster way to run a [`Cpu`] on one [`Host`]. It holds no guest state.
pub struct Recompiler<H> {
    tables: Tables,
    blocks: Blocks<H>,
    prover: Prover,
    backoff: Vec<u8>,
}

impl<H: Host> Default for Recompiler<H> {
    fn default() -> Self {
        Self {
            tables: Tables::new(),
            blocks: Blocks::new(),
            prover: Prover::default(),
            backoff: vec![0; LOOPS],
        }
    }
}

impl<H: Host> Recompiler<H> {
    /// How many cycles of idle loops have been skipped.
    pub fn skipped_cycles(&self) -> u64 {
        self.prover.skipped_cycles
    }

    /// Must be told of each address that `is_trap` comes to accept, and of each word of a restored
    /// cache that differs from memory.
    pub fn forget(&mut self, address: u32) {
        self.blocks.forget(address, &mut self.tables);
    }

    /// Runs the instruction at `pc`, and goes on while the clock is below the host's deadline and
    /// the next instruction is not at a trap.
    pub fn run(&mut self, cpu: &mut Cpu, host: &mut H, is_trap: impl Fn(u32) -> bool) {
        let may_go_on = |cpu: &Cpu, host: &H| host.clock() < host.deadline() && !is_trap(cpu.pc);
        // Blocks start only where control arrives, and after the instruction there, which may be
        // one that cannot be compiled.
        let mut since_arrival = 0;
        loop {
            let is_plain = cpu.slot == Slot::None
                && cpu.cop0.sr & Cop0::ISOLATE_CACHE == 0
                && host.clock() < host.deadline();
            let may_compile = (since_arrival < 2).then_some(&is_trap);
            let entry =
                is_plain.then(|| self.blocks.find(cpu, host, &mut self.tables, may_compile));
            let exit = match entry.flatten() {
                Some(entry) => Some(self.blocks.run(entry, cpu, host, &mut self.tables)),
                None => self.step(cpu, host),
            };
            since_arrival = if exit.is_some() { 0 } else { since_arrival + 1 };
            match exit {
                Some(Exit::AtLoopHead) => self.try_skipping(cpu, host, &may_go_on),
                Some(Exit::OutOfTime) => {
                    while may_go_on(cpu, host) {
                        step(cpu, host);
                    }
                }
                Some(Exit::Lost) | None => {}
            }
            if !may_go_on(cpu, host) {
                return;
            }
        }
    }

    /// Runs one instruction. If it completes a jump, says what generated code would have.
    fn step(&mut self, cpu: &mut Cpu, host: &mut H) -> Option<Exit> {
        let (from, slot) = (cpu.pc, cpu.slot);
        step(cpu, host);
        if slot == Slot::Jump && cpu.pc < from {
            let countdown = &mut self.tables.0[Tables::countdown(cpu.pc)];
            let Some(left) = countdown.checked_sub(1) else { return Some(Exit::AtLoopHead) };
            *countdown = left;
        }
        slot.is_taken().then_some(Exit::Lost)
    }

    #[inline(never)]
    fn try_skipping(&mut self, cpu: &mut Cpu, host: &mut H, may_go_on: &impl Fn(&Cpu, &H) -> bool) {
        let index = Tables::countdown(cpu.pc);
        let backoff = &mut self.backoff[index];
        let paid_off = self.prover.skip(cpu, host, may_go_on);
        *backoff = if paid_off { 0 } else { MAX_BACKOFF.min(*backoff + 1) };
        self.tables.0[index] = 1 << *backoff;
    }
}

/// The stepper is large, so this crate keeps one copy of it.
#[inline(never)]
pub(crate) fn step<H: Host>(cpu: &mut Cpu, host: &mut H) {
    cpu.step(host);
}
