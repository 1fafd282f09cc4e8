//! A copy of a machine that is stepped around its interrupts.

use sameframe_machine::isa::{Flow, Instruction, Operand, RegisterId};
use sameframe_machine::{Address, Machine, Moment, Step, Stop};
use sameframe_oracle::{Oracle, Tooling};

/// How long an interrupt's handler may take.
const HANDLER_FRAMES: usize = 30;

/// Why a program could not be followed further.
pub(super) enum Interruption {
    /// It does too much to be stuck, or it has ended.
    Busy,
    /// An interrupt came, and the code that it stopped did not go on.
    NeverResumed,
}

/// Where a value is, or comes from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// What a BIOS routine tests.
    Awaited(String),
    /// An address and a length.
    Memory(Address, u8),
    Register(RegisterId),
}

/// What an instruction reads.
#[derive(Default)]
pub(super) struct Reads {
    pub values: Vec<Place>,
    /// The registers that say where those values are.
    pub pointers: Vec<Place>,
}

/// One step of a program.
pub(super) struct Visit {
    pub instruction: Instruction,
    pub effects: Vec<(Place, Reads)>,
    /// What decides it, if it is a branch.
    pub tests: Reads,
    pub is_bios: bool,
    /// What it waits for, if it is a BIOS routine.
    pub awaited: Option<String>,
    pub stack_pointer: Address,
    /// How many calls and exceptions it is inside, and how many of them are exceptions.
    pub depth: usize,
    pub exceptions: usize,
    /// The innermost call, and where it returns to.
    pub caller: Option<Address>,
    pub return_to: Option<Address>,
}

pub(super) struct Probe {
    pub machine: Box<dyn Machine>,
}

impl Probe {
    pub fn frames(&self, count: usize) -> Moment {
        self.machine.info().cycles_per_frame() * count as u64
    }

    pub fn has_video(&self) -> bool {
        self.machine.info().has_video()
    }

    /// Runs for a time, and gives the stop that came sooner.
    pub fn run_for(&mut self, cycles: Moment) -> Option<Stop> {
        self.run_until(self.machine.now() + cycles, false)
    }

    pub fn run_until(&mut self, end: Moment, mut pass_trap: bool) -> Option<Stop> {
        while self.machine.now() < end {
            match self.machine.run(end, std::mem::take(&mut pass_trap)) {
                Stop::Paused => {}
                stop => return Some(stop),
            }
        }
        None
    }

    fn stop_at(&mut self, at: Address, frames: usize) -> Option<Stop> {
        self.machine.add_trap(at);
        let stop = self.run_for(self.frames(frames));
        self.machine.remove_trap(at);
        stop
    }

    /// Says whether it got there in time.
    pub fn run_to(&mut self, at: Address, frames: usize) -> bool {
        self.stop_at(at, frames) == Some(Stop::Trap)
    }

    pub fn pass_interrupts(&mut self) -> Result<(), Interruption> {
        if self.machine.next_step() != Step::Interrupt {
            return Ok(());
        }
        match self.stop_at(self.machine.pc(), HANDLER_FRAMES) {
            Some(Stop::Trap) => Ok(()),
            Some(_) => Err(Interruption::Busy),
            None => Err(Interruption::NeverResumed),
        }
    }

    pub fn exceptions(&self) -> usize {
        crate::interrupts_in_progress(&*self.machine).into()
    }

    /// Takes a step, and any interrupt that comes after it.
    pub fn step(&mut self) -> Result<Visit, Interruption> {
        let machine = self.machine.as_ref();
        let instruction =
            machine.isa().describe(machine.pc(), &Oracle::code_at(machine, machine.pc()));
        let frames = machine.call_stack().frames();
        let visit = Visit {
            effects: (instruction.effects.iter())
                .filter_map(|it| {
                    Some((self.reads(&[it.target]).values.pop()?, self.reads(&it.sources)))
                })
                .collect(),
            tests: match &instruction.flow {
                Flow::Branch { tests, .. } => self.reads(tests),
                _ => Reads::default(),
            },
            is_bios: matches!(machine.next_step(), Step::Bios(_)),
            awaited: machine.awaited(),
            stack_pointer: machine.stack_pointer(),
            depth: frames.len(),
            exceptions: self.exceptions(),
            caller: frames.last().map(|frame| frame.site),
            return_to: frames.last().map(|frame| frame.return_to),
            instruction,
        };
        if self.run_for(1).is_some() {
            return Err(Interruption::Busy);
        }
        self.pass_interrupts().map(|()| visit)
    }

    fn reads(&self, operands: &[Operand]) -> Reads {
        let mut reads = Reads::default();
        for operand in operands {
            match operand {
                Operand::Constant(_) => {}
                Operand::Register(part) => reads.values.push(Place::Register(part.id)),
                Operand::AddressOf(address) => {
                    reads.values.extend(address.registers().map(|it| Place::Register(it.id)));
                }
                Operand::Memory(memory) => {
                    let (at, length) = memory.resolve(|id| self.machine.register(id));
                    reads.values.push(Place::Memory(at, length));
                    let registers = memory.address.registers();
                    reads.pointers.extend(registers.map(|it| Place::Register(it.id)));
                }
            }
        }
        reads
    }

    /// `None` for a port, which cannot be read unnoticed, and for what the BIOS tests.
    pub fn value(&self, place: &Place) -> Option<u128> {
        match *place {
            Place::Awaited(_) => None,
            Place::Memory(at, length) => {
                self.machine.read_unsigned(at, length.min(8).into()).ok().map(u128::from)
            }
            Place::Register(id) => Some(self.machine.register(id)),
        }
    }
}
