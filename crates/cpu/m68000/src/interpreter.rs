//! The loop that runs instructions, and the checks that come between them.

use crate::bus::Bus;
use crate::cpu::{Cpu, Status};
use crate::execute::{self, Core};

const OPCODES: usize = 1 << 16;

/// Clocks that one chain of handlers may run for. An optimised build makes each link a jump; this
/// bounds the stack of one that does not.
const MAX_CHAIN_CLOCKS: u64 = 512;

/// Runs an instruction and then calls the next one's handler. With an indirect jump of its own, each
/// handler gives the host a far better guess at what follows than one shared jump does.
pub(crate) struct Handler<B>(pub fn(Core<B>, u16, &Handlers<B>));

pub(crate) type Handlers<B> = [Handler<B>; OPCODES];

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
    handlers: Box<Handlers<B>>,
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
        let Ok(handlers) = handlers.try_into() else {
            unreachable!("one was made for each opcode")
        };
        Self { handlers }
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
        let exit = loop {
            if bus.stops_at(cpu.pc) {
                break Exit::Breakpoint;
            }
            // While tracing, a slice is one instruction.
            let chain_end =
                if cpu.tracing { 0 } else { until.min(cpu.clock.now + MAX_CHAIN_CLOCKS) };
            self.run_chain(cpu, bus, chain_end);
            if cpu.clock.until == 0 || cpu.clock.now >= until {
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
            self.run_chain(cpu, bus, 0);
            Step::Instruction
        } else {
            Step::Asleep
        }
    }

    /// Runs one instruction of a slice, and says whether the slice may go on. The CPU must be
    /// running, and not tracing.
    #[inline]
    pub fn step_in_slice(&self, cpu: &mut Cpu, bus: &mut B) -> bool {
        self.run_chain(cpu, bus, cpu.clock.now + 1);
        std::mem::take(&mut cpu.clock.until) != 0
    }

    /// Runs one instruction, and then those that begin before `until` and have no breakpoint.
    #[inline(always)]
    fn run_chain(&self, cpu: &mut Cpu, bus: &mut B, until: u64) {
        // Turning tracing on ends the slice, so this holds for the whole chain.
        cpu.trace_pending = cpu.tracing;
        cpu.clock.until = until;
        dispatch(Core { cpu, bus }, &self.handlers);
    }
}

/// The end of every handler.
#[inline(always)]
pub(crate) fn run_next<B: Bus>(core: Core<B>, handlers: &Handlers<B>) {
    if core.cpu.clock.now < core.cpu.clock.until && !core.bus.stops_at(core.cpu.pc) {
        dispatch(core, handlers);
    }
}

#[inline(always)]
fn dispatch<B: Bus>(core: Core<B>, handlers: &Handlers<B>) {
    let opcode = core.cpu.opcode;
    core.cpu.last_pc = core.cpu.pc;
    core.cpu.running_opcode = opcode;
    core.cpu.instructions += 1;
    handlers[usize::from(opcode)].0(core, opcode, handlers);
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
