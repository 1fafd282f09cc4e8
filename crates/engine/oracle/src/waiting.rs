//! Telling, with no knowledge of the game, whether it has finished a frame's work.

use sameframe_machine::isa::Operand;
use sameframe_machine::{Address, Machine, Step, Stop};
use smallvec::SmallVec;

use crate::{Oracle, Tooling};

const MAX_LAP_STEPS: usize = 128;

/// What a step did, but for the values.
#[derive(PartialEq)]
struct Footprint {
    pc: Address,
    is_instruction: bool,
    /// But for those off the stack pointer, which are of a routine's own variables.
    reads: SmallVec<[Address; 2]>,
    writes: SmallVec<[Address; 2]>,
}

impl Oracle {
    /// Whether only a VSync can make the game go on: it goes round a short loop that looks at
    /// something which it does not change itself, and would still be there half a frame later.
    #[doc(hidden)]
    pub fn is_waiting_for_vsync(&mut self) -> bool {
        self.look_ahead(|machine| {
            let half_frame = machine.info().cycles_per_frame() / 2;
            machine.hold_vsync(4 * half_frame);
            let Some(lap) = waiting_lap(machine) else { return false };
            let until = machine.now() + half_frame;
            while machine.now() < until && machine.run(until, false) == Stop::Paused {}
            // An interrupt's handler may be running just then, and must be let finish.
            let give_up = until + half_frame / 2;
            while !lap.contains(&machine.pc()) && machine.now() < give_up && step(machine) {}
            lap.contains(&machine.pc())
        })
    }
}

fn step(machine: &mut dyn Machine) -> bool {
    machine.run(machine.now() + 1, false) == Stop::Paused
}

/// The addresses of the loop that the CPU is in, if that may be a wait.
fn waiting_lap(machine: &mut dyn Machine) -> Option<Vec<Address>> {
    let mut steps = Vec::new();
    // The registers before each step; a lap is told by the one after it.
    let mut states = Vec::new();
    while steps.len() < 2 * MAX_LAP_STEPS {
        states.push(registers(machine));
        steps.push(footprint(machine));
        step(machine).then_some(())?;
        let (lap, again) = steps.split_at(steps.len() / 2);
        if lap == again {
            let is_own = |at| lap.iter().any(|step| step.writes.contains(at));
            let looks_outside =
                lap.iter().any(|step| !step.is_instruction || !step.reads.iter().all(is_own));
            let changes_nothing = states[lap.len()] == registers(machine)
                && lap.iter().all(|step| step.writes.is_empty());
            return (looks_outside || changes_nothing)
                .then(|| lap.iter().map(|step| step.pc).collect());
        }
    }
    None
}

fn registers(machine: &dyn Machine) -> Vec<u128> {
    (0..machine.isa().architecture().general_registers).map(|id| machine.register(id)).collect()
}

fn footprint(machine: &dyn Machine) -> Footprint {
    let (pc, is_instruction) = (machine.pc(), machine.next_step() == Step::Instruction);
    let instruction = machine.isa().describe(pc, &Oracle::code_at(machine, pc));
    let effects = || instruction.effects.iter().filter(|_| is_instruction);
    let address = |operand: &Operand| match operand {
        Operand::Memory(memory) => Some(memory.resolve(|id| machine.register(id)).0),
        _ => None,
    };
    let is_local = |operand: &&Operand| {
        matches!(operand, Operand::Memory(memory)
            if memory.address.base.is_some_and(|base| base.id == machine.isa().stack_pointer()))
    };
    let sources = effects().flat_map(|effect| &effect.sources);
    Footprint {
        pc,
        is_instruction,
        reads: sources.filter(|operand| !is_local(operand)).filter_map(address).collect(),
        writes: effects().filter_map(|effect| address(&effect.target)).collect(),
    }
}
