//! The loop that runs instructions, and the checks that come between them.

use crate::bus::Bus;
use crate::cpu::{Cpu, Status};
use crate::execute::{self, Core, Handler};

const OPCODES: usize = 1 << 16;

/// Why [`Interpreter::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Time ran out, or something happened that deserves a look at interrupts and events.
    SliceEnded,
    /// [`Bus::stops_at`] said so. The instruction at the program counter has not run.
    Breakpoint,
}

/// What [`Interpreter::step`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It ran one instruction, and any exception that this raised.
    Instruction,
    /// It entered the handler of an interrupt or of the trace exception.
    Exception,
    /// Nothing, and no time passed: the CPU is stopped or halted.
    Asleep,
}

/// A handler for every opcode on bus `B`. It holds no state, so one serves any number of CPUs.
pub struct Interpreter<B> {
    handlers: Box<[Handler<B>; OPCODES]>,
}

impl<B: Bus> Default for Interpreter<B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<B: Bus> Interpreter<B> {
    /// Builds the table.
    pub fn new() -> Self {
        let handlers: Box<[Handler<B>]> = (0..=u16::MAX).map(execute::handler::<B>).collect();
        Self { handlers: handlers.try_into().expect("there is a handler for each opcode") }
    }

    /// Runs instructions that begin before the clock reads `until`. It may return sooner, for
    /// instance after taking an interrupt or changing the status register: call it in a loop.
    pub fn run(&self, cpu: &mut Cpu, bus: &mut B, until: u64) -> Exit {
        if cpu.clock.now >= until || take_pending_exception(cpu, bus) {
            return Exit::SliceEnded;
        }
        if cpu.status != Status::Running {
            cpu.clock.now = until;
            return Exit::SliceEnded;
        }
        // While tracing, a slice is one instruction.
        cpu.clock.until = if cpu.tracing { 0 } else { until };
        let exit = loop {
            if bus.stops_at(cpu.pc) {
                break Exit::Breakpoint;
            }
            self.execute(cpu, bus);
            if cpu.clock.now >= cpu.clock.until {
                break Exit::SliceEnded;
            }
        };
        cpu.clock.end_slice();
        exit
    }

    /// Takes a pending exception or else runs one instruction, without asking [`Bus::stops_at`].
    pub fn step(&self, cpu: &mut Cpu, bus: &mut B) -> Step {
        if take_pending_exception(cpu, bus) {
            Step::Exception
        } else if cpu.status == Status::Running {
            self.execute(cpu, bus);
            Step::Instruction
        } else {
            Step::Asleep
        }
    }

    #[inline(always)]
    fn execute(&self, cpu: &mut Cpu, bus: &mut B) {
        let opcode = cpu.opcode;
        cpu.last_pc = cpu.pc;
        cpu.running_opcode = opcode;
        cpu.trace_pending = cpu.tracing;
        cpu.instructions += 1;
        _ = self.handlers[usize::from(opcode)](Core { cpu, bus }, opcode);
    }
}

impl Cpu {
    /// Whether the next step enters an interrupt or trace handler, with `level` on the interrupt lines.
    pub fn exception_is_pending(&self, level: u8) -> bool {
        let interrupted = level > self.interrupt_mask || level == 7 && !self.level_7_taken;
        self.status != Status::Halted && (self.trace_pending || interrupted)
    }
}

#[inline(always)]
fn take_pending_exception<B: Bus>(cpu: &mut Cpu, bus: &mut B) -> bool {
    let level = bus.interrupt_level() & 7;
    cpu.level_7_taken &= level == 7;
    if !cpu.exception_is_pending(level) {
        return false;
    }
    if cpu.trace_pending {
        execute::trace(Core { cpu, bus });
    } else {
        cpu.level_7_taken = level == 7;
        execute::interrupt(Core { cpu, bus }, level);
    }
    true
}
