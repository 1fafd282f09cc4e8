//! The steps of the past, recorded a short stretch at a time and only where someone looks.

use std::collections::HashMap;
use std::rc::Rc;

use sameframe_machine::isa::{Instruction, MAX_LENGTH, RegisterId};
use sameframe_machine::{Address, FrameKind, Machine, Moment, Step, Stop};
use sameframe_oracle::{Oracle, Past, Tooling};

/// About 40 MB.
const MAX_KEPT_STEPS: usize = 1_000_000;

#[derive(Clone)]
pub(crate) enum Action {
    Instruction(Rc<Instruction>),
    /// No description says what these do, so the registers that changed are listed.
    Other {
        step: Step,
        changed: Rc<[RegisterId]>,
    },
}

#[derive(Clone)]
pub(crate) struct Recorded {
    pub start: Moment,
    pub pc: Address,
    /// How many interrupts were in progress.
    pub interrupts: u8,
    /// How many calls and interrupts were.
    pub depth: u16,
    pub action: Action,
}

#[derive(Default)]
pub(crate) struct Tape {
    stretches: HashMap<u64, Rc<[Recorded]>>,
    kept_steps: usize,
    decoded: HashMap<(Address, [u8; MAX_LENGTH]), Rc<Instruction>>,
}

impl Tape {
    /// The cycles in one stretch: some thousands of instructions at most.
    pub fn stretch_length(past: &Past) -> u64 {
        (past.machine().info().cycles_per_second / 2000).min(20_000)
    }

    /// The steps that start in the stretch numbered `index`.
    pub fn stretch(&mut self, past: &mut Past, index: u64) -> Rc<[Recorded]> {
        if let Some(known) = self.stretches.get(&index) {
            return known.clone();
        }
        let length = Self::stretch_length(past);
        past.seek(index * length);
        let mut steps = Vec::new();
        while past.machine().now() < (index + 1) * length
            && let Some(step) = self.step(past)
        {
            steps.push(step);
        }
        if self.kept_steps > MAX_KEPT_STEPS {
            (self.stretches, self.kept_steps) = Default::default();
        }
        self.kept_steps += steps.len();
        self.stretches.entry(index).or_insert(steps.into()).clone()
    }

    /// The last step that starts before `moment`.
    pub fn step_before(&mut self, past: &mut Past, moment: Moment) -> Option<Recorded> {
        let length = Self::stretch_length(past);
        (past.span().start / length..=moment.checked_sub(1)? / length).rev().find_map(|index| {
            self.stretch(past, index).iter().rev().find(|step| step.start < moment).cloned()
        })
    }

    /// Takes one step. `None` at the end of the past.
    pub fn step(&mut self, past: &mut Past) -> Option<Recorded> {
        let machine = past.machine();
        let (start, pc, step) = (machine.now(), machine.pc(), machine.next_step());
        let interrupts = interrupts_in_progress(machine);
        let depth = machine.call_stack().frames().len() as u16;
        let instruction = (step == Step::Instruction).then(|| self.next_instruction(machine));
        let before = if matches!(step, Step::Bios(_) | Step::Interrupt) {
            registers(machine)
        } else {
            Vec::new()
        };
        if matches!(past.run(start + 1, true), Stop::Fault(_)) || past.machine().now() == start {
            return None;
        }
        let action = instruction.map(Action::Instruction).unwrap_or_else(|| {
            // A load in flight lands as an interrupt is taken, and is still the load's doing.
            let cpu = past.machine().isa().architecture();
            let lands_loads = step == Step::Interrupt && cpu.has_load_delay;
            let ids =
                (0..).zip(before).skip(if lands_loads { cpu.general_registers.into() } else { 0 });
            let ids = ids.filter(|&(id, old)| past.machine().register(id) != old);
            Action::Other { step, changed: ids.map(|(id, _)| id).collect() }
        });
        Some(Recorded { start, pc, interrupts, depth, action })
    }

    pub fn next_instruction(&mut self, machine: &dyn Machine) -> Rc<Instruction> {
        self.instruction_at(machine, machine.pc())
    }

    pub fn instruction_at(&mut self, machine: &dyn Machine, pc: Address) -> Rc<Instruction> {
        let mut bytes = [0; MAX_LENGTH];
        if machine.peek(pc, &mut bytes).is_err() {
            return Rc::new(machine.isa().describe(pc, &Oracle::code_at(machine, pc)));
        }
        let describe = || Rc::new(machine.isa().describe(pc, &bytes));
        self.decoded.entry((pc, bytes)).or_insert_with(describe).clone()
    }
}

/// How many interrupts and exceptions have been entered and not left.
pub fn interrupts_in_progress(machine: &dyn Machine) -> u8 {
    let frames = machine.call_stack().frames().iter();
    frames.filter(|frame| frame.kind == FrameKind::Exception).count() as u8
}

/// Whether the innermost call is of the routine at this canonical address, which a jump to it is not.
pub fn is_called(machine: &dyn Machine, at: Address) -> bool {
    machine.call_stack().frames().last().is_some_and(|frame| machine.canonical(frame.entry) == at)
}

fn registers(machine: &dyn Machine) -> Vec<u128> {
    (0..machine.isa().registers().len()).map(|id| machine.register(id as RegisterId)).collect()
}
