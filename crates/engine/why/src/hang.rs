//! Whether a machine is stuck, and on what. It is found out by playing a copy on.
//!
//! A loop counts only if a round of it changes nothing, and it tests something. A loop that counts
//! may be a timeout or the game itself, and one that tests nothing is how programs end.

use std::collections::{BTreeSet, HashMap};

use sameframe_machine::isa::{Flow, Instruction, Operand};
use sameframe_machine::{Address, Button, Machine, Moment, Pad, Step, Stop};
use sameframe_oracle::{Oracle, Tooling};

use crate::Names;

/// How many steps are searched for a loop.
const MAX_STEPS: usize = 1000;
/// How many steps a handler may take and still count as entered again at once.
const MAX_HANDLER_STEPS: usize = 5000;
/// While the loop is given time to end, each button is held and released for this many frames.
const FRAMES_PER_PRESS: usize = 6;
/// A read this near the stack pointer is of a local variable.
const FRAME_BYTES: u32 = 0x200;
const MAX_NAMED: usize = 3;

/// A sentence on why `machine`, which is a copy to be used up, will never get further.
pub fn explain_hang(machine: Box<dyn Machine>, names: &dyn Names) -> Option<String> {
    let mut probe = Probe { machine, names };
    let round = match probe.find_round() {
        Err(NoRound::NeverResumed) => match probe.endless_interrupt() {
            Some(sentence) => return Some(sentence),
            None => probe.find_round(),
        },
        round => round,
    };
    probe.endless_wait(&round.ok()?)
}

enum NoRound {
    Busy,
    /// An interrupt came, and the code that it stopped did not go on.
    NeverResumed,
}

/// One step of a loop.
struct Visit {
    instruction: Instruction,
    /// Addresses and lengths.
    reads: Vec<(Address, u8)>,
    writes: Vec<(Address, u8)>,
    /// What it waits for, if it is a BIOS routine.
    awaited: Option<String>,
}

struct Probe<'a> {
    machine: Box<dyn Machine>,
    names: &'a dyn Names,
}

impl Probe<'_> {
    fn frames(&self, count: usize) -> Moment {
        self.machine.info().cycles_per_second / 60 * count as u64
    }

    /// Runs for a time, and gives the stop that came sooner.
    fn run_for(&mut self, cycles: Moment) -> Option<Stop> {
        let end = self.machine.now() + cycles;
        while self.machine.now() < end {
            match self.machine.run(end, false) {
                Stop::Paused => {}
                stop => return Some(stop),
            }
        }
        None
    }

    fn pass_interrupts(&mut self) -> Result<(), NoRound> {
        if self.machine.next_step() != Step::Interrupt {
            return Ok(());
        }
        let pc = self.machine.pc();
        self.machine.add_trap(pc);
        let stop = self.run_for(self.frames(30));
        self.machine.remove_trap(pc);
        match stop {
            Some(Stop::Trap) => Ok(()),
            Some(_) => Err(NoRound::Busy),
            None => Err(NoRound::NeverResumed),
        }
    }

    /// Takes the next step that is not part of an interrupt.
    fn step(&mut self) -> Result<Visit, NoRound> {
        let machine = self.machine.as_ref();
        let instruction =
            machine.isa().describe(machine.pc(), &Oracle::code_at(machine, machine.pc()));
        let place = |operand: &Operand| match operand {
            Operand::Memory(memory) => Some(memory.resolve(|id| machine.register(id))),
            _ => None,
        };
        let visit = Visit {
            reads: instruction
                .effects
                .iter()
                .flat_map(|it| &it.sources)
                .filter_map(place)
                .collect(),
            writes: instruction.effects.iter().filter_map(|it| place(&it.target)).collect(),
            awaited: machine.awaited(),
            instruction,
        };
        if self.run_for(1).is_some() {
            return Err(NoRound::Busy);
        }
        self.pass_interrupts().map(|()| visit)
    }

    /// Steps until the registers repeat, and gives the steps in between if they come again and change no memory.
    fn find_round(&mut self) -> Result<Vec<Visit>, NoRound> {
        self.pass_interrupts()?;
        let (mut visits, mut seen) = (Vec::new(), HashMap::new());
        for _ in 0..MAX_STEPS {
            let registers = 0..self.machine.isa().architecture().general_registers;
            let registers: Vec<_> = registers.map(|id| self.machine.register(id)).collect();
            if let Some(start) = seen.insert((self.machine.pc(), registers), visits.len()) {
                let round: Vec<Visit> = visits.split_off(start);
                let written: Vec<_> = round.iter().flat_map(|visit| visit.writes.clone()).collect();
                let before = self.values(&written);
                if self.repeats(&round)? {
                    return (self.values(&written) == before).then_some(round).ok_or(NoRound::Busy);
                }
                visits.clear();
                seen.clear();
                continue;
            }
            visits.push(self.step()?);
        }
        Err(NoRound::Busy)
    }

    fn repeats(&mut self, round: &[Visit]) -> Result<bool, NoRound> {
        for visit in round {
            if self.step()?.instruction.address != visit.instruction.address {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `None` for a port.
    fn values(&self, places: &[(Address, u8)]) -> Vec<Option<u64>> {
        let value = |&(at, length): &(Address, u8)| {
            self.machine.read_unsigned(at, length.min(8).into()).ok()
        };
        places.iter().map(value).collect()
    }

    fn endless_interrupt(&mut self) -> Option<String> {
        let mut entries = Vec::new();
        for _ in 0..4 {
            (0..MAX_HANDLER_STEPS).find(|_| {
                self.run_for(1).is_none() && self.machine.next_step() == Step::Interrupt
            })?;
            entries.push((self.machine.pc(), self.machine.awaited()));
        }
        let pc = entries[0].0;
        entries.iter().all(|entry| entry.0 == pc).then_some(())?;
        // Other interrupts come and go meanwhile.
        let which = entries.into_iter().filter_map(|entry| entry.1).min_by_key(String::len);
        Some(format!(
            "the game is stuck at {}: an interrupt{} is never acknowledged, so its handler is entered again and again",
            self.place(pc),
            which.map_or(String::new(), |which| format!(" ({which})"))
        ))
    }

    fn endless_wait(&mut self, round: &[Visit]) -> Option<String> {
        let awaited = round.iter().find_map(|visit| visit.awaited.clone());
        let tested = self.tested(round);
        let branch =
            round.iter().find(|visit| matches!(visit.instruction.flow, Flow::Branch { .. }));
        let (at, what) = match (branch, awaited) {
            (Some(branch), Some(awaited)) => (branch.instruction.address, awaited),
            (None, Some(awaited)) if round.len() == 1 => (self.caller(), awaited),
            (Some(branch), None) if !tested.is_empty() => {
                let names: Vec<_> =
                    tested.iter().take(MAX_NAMED).map(|&place| self.describe(place)).collect();
                (branch.instruction.address, names.join(" or "))
            }
            _ => return None,
        };
        let place = self.place(at);
        self.never_leaves(round, &tested).then(|| {
            format!("the game is stuck in a loop at {place}: it waits for {what}, and neither time nor any button ends the wait")
        })
    }

    fn caller(&self) -> Address {
        self.machine.call_stack().frames().last().map_or(self.machine.pc(), |frame| frame.site)
    }

    /// The ports and variables that a round reads, the last read first.
    fn tested(&self, round: &[Visit]) -> Vec<(Address, u8)> {
        let machine = self.machine.as_ref();
        let stack = machine.canonical(machine.register(machine.isa().stack_pointer()) as Address);
        let is_own = |place: &(Address, u8)| {
            let is_memory = self.values(&[*place])[0].is_some();
            let is_written = round.iter().any(|visit| visit.writes.contains(place));
            is_memory && (is_written || machine.canonical(place.0).abs_diff(stack) < FRAME_BYTES)
        };
        let mut seen = BTreeSet::new();
        let reads = round.iter().rev().flat_map(|visit| visit.reads.iter().copied());
        reads.filter(|place| !is_own(place) && seen.insert(*place)).collect()
    }

    /// Whether the loop goes on, with its variables unchanged, while each button is pressed in turn.
    fn never_leaves(&mut self, round: &[Visit], tested: &[(Address, u8)]) -> bool {
        let inside: BTreeSet<_> = round.iter().map(|visit| visit.instruction.address).collect();
        for Visit { instruction, .. } in round {
            let target = match instruction.flow {
                Flow::Branch { target, .. } => Some(target),
                _ => None,
            };
            let exits = target.into_iter().chain([instruction.end()]);
            exits.filter(|at| !inside.contains(at)).for_each(|at| self.machine.add_trap(at));
        }
        let before = self.values(tested);
        // Without video there is no pad either, and nothing that takes its time.
        let (buttons, hold) = match self.machine.info().vsyncs_per_second {
            0 => (&Button::ALL[..1], self.frames(1)),
            _ => (Button::ALL, self.frames(FRAMES_PER_PRESS)),
        };
        let mut presses =
            buttons.iter().flat_map(|&button| [Pad::default(), Pad::holding(&[button])]);
        presses.all(|pad| {
            self.machine.set_pads(&[pad; 2]);
            self.run_for(hold).is_none() && self.values(tested) == before
        })
    }

    fn place(&self, at: Address) -> String {
        let name = self.names.name(self.machine.as_ref(), at);
        name.map_or(format!("{at:#x}"), |name| format!("{at:#x} {name}"))
    }

    fn describe(&self, (at, length): (Address, u8)) -> String {
        match (self.values(&[(at, length)])[0], self.machine.port_name(at)) {
            (Some(value), _) => format!(
                "the variable at {} (now {value:#x})",
                self.place(self.machine.canonical(at))
            ),
            (None, Some(name)) => format!("the port at {at:#x} ({name})"),
            (None, None) => format!("the port at {}", self.place(self.machine.canonical(at))),
        }
    }
}
