//! Reaching a clobber with no recording: its routine is called, and the inputs are changed one at a
//! time until the call takes the finding's path.
//!
//! No branch is ever forced, so a path that the code rules out is never taken.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use sameframe_machine::isa::{Instruction, RegisterId};
use sameframe_machine::{Address, Machine, Region, Snapshot, Step, Stop};
use sameframe_oracle::main_ram;

use super::experiment::{Repair, effect, set_word};
use super::steering::{Dependence, Dependences, Variable};
use super::{Input, Proof};
use crate::bytes::describe;
use crate::finding::{Clobber, Confidence, Detail, Finding};
use crate::flow::code::Code;

/// The steps of one call, of all calls for one finding, and for all findings.
const MAX_CALL_STEPS: u64 = 4000;
const MAX_FINDING_STEPS: u64 = 250_000;
const MAX_STEPS: u64 = 12_000_000;
/// What setting up a call and an experiment count for, in steps.
const CALL_COST: u64 = 30;
const EXPERIMENT_COST: u64 = 1500;
/// The latest branches that are tried when the call goes astray, and the first after the read.
const BRANCHES_TRIED: usize = 6;
/// How far the call is followed after the register is read.
const STEPS_AFTER_READ: u64 = 60;
/// How far from a waypoint its distance is known, in steps.
const MAX_DISTANCE: u32 = 300;
/// The pointers that the routine is given are this far apart.
const RECORD_BYTES: u32 = 0x100;

type Inputs = BTreeMap<Variable, u32>;

/// The waypoints, in order.
const SET: usize = 0;
const CALL: usize = 1;
const RETURN: usize = 3;
const READ: usize = 4;

/// One call, and how near it came.
struct Attempt {
    /// The waypoints passed, and how near the next it got; more is better.
    progress: (usize, std::cmp::Reverse<u32>),
    /// The branches most worth turning, best last.
    branches: VecDeque<Dependence>,
    /// The state as the guilty call returned, if it had spoiled the register.
    spoiled: Option<(Snapshot, Repair)>,
}

struct Bench<'a> {
    machine: &'a mut dyn Machine,
    code: &'a Code<'a>,
    start: Snapshot,
    ram: Region,
    instructions: HashMap<Address, Instruction>,
    steps: u64,
}

struct Route<'a> {
    clobber: &'a Clobber,
    routine: Address,
    /// Each waypoint, with the distance to it from each step nearby.
    waypoints: Vec<(Address, HashMap<Address, u32>)>,
}

/// Tries the clobbers that have no proof, likeliest first, starting from the machine's state.
pub(crate) fn prove(machine: &mut dyn Machine, code: &Code, findings: &mut [Finding]) {
    let Some(ram) = main_ram(machine) else { return };
    let start = machine.snapshot();
    let mut bench = Bench { machine, code, start, ram, instructions: HashMap::new(), steps: 0 };
    let is_open = |it: &&mut Finding| it.proof.is_none() && it.confidence > Confidence::Weak;
    let mut open: Vec<_> = findings.iter_mut().filter(is_open).collect();
    open.sort_by_key(|finding| {
        (std::cmp::Reverse(finding.score), finding.at(), finding.register())
    });
    for finding in open {
        if let Detail::Clobber(clobber) = &finding.detail
            && bench.steps < MAX_STEPS
            && let Some(route) = route(code, clobber)
        {
            finding.proof = bench.search(&route, &mut finding.trials);
        }
    }
}

fn route<'a>(code: &Code, clobber: &'a Clobber) -> Option<Route<'a>> {
    let step = |at| code.step_holding(at);
    let call = step(clobber.call)?;
    let steps =
        [step(clobber.set)?, call, step(clobber.write)?, code.next(call)?, step(clobber.read)?];
    let waypoints = steps.map(|goal| (code.step(goal).address(), distances(code, goal))).into();
    Some(Route { clobber, routine: code.map.routine_containing(clobber.set)?.entry, waypoints })
}

fn distances(code: &Code, goal: usize) -> HashMap<Address, u32> {
    let (mut known, mut pending) = (HashMap::new(), VecDeque::from([(goal, 0)]));
    let mut seen = HashSet::from([goal]);
    while let Some((step, distance)) =
        pending.pop_front().filter(|it| it.1 < MAX_DISTANCE && known.len() < 20_000)
    {
        known.insert(code.step(step).address(), distance);
        let earlier = code.nodes[step].predecessors.iter().chain(&code.nodes[step].callers);
        pending.extend(earlier.filter(|&&it| seen.insert(it)).map(|&it| (it, distance + 1)));
    }
    known
}

impl Bench<'_> {
    fn search(&mut self, route: &Route, trials: &mut u32) -> Option<Proof> {
        let limit = self.steps + MAX_FINDING_STEPS;
        let mut inputs = Inputs::new();
        let mut best = self.attempt(route, &inputs)?;
        if let Some(proof) = self.try_repair(route, &inputs, &best, trials) {
            return Some(proof);
        }
        'better: loop {
            for (variable, value) in self.changes(&best, &inputs) {
                (self.steps < limit).then_some(())?;
                let mut changed = inputs.clone();
                changed.insert(variable, value);
                let attempt = self.attempt(route, &changed)?;
                if let Some(proof) = self.try_repair(route, &changed, &attempt, trials) {
                    return Some(proof);
                }
                if attempt.progress > best.progress {
                    (inputs, best) = (changed, attempt);
                    continue 'better;
                }
            }
            return None;
        }
    }

    /// The single changes of input that might turn one of an attempt's branches.
    fn changes(&mut self, attempt: &Attempt, inputs: &Inputs) -> Vec<(Variable, u32)> {
        _ = self.machine.restore(&self.start);
        let (mut changes, mut seen) = (Vec::new(), HashSet::new());
        for branch in attempt.branches.iter().rev() {
            for &variable in &branch.variables {
                let (first, mask) = match variable {
                    Variable::Register(_) => (0, u32::MAX),
                    Variable::Memory(at, width) => (
                        self.machine.read_unsigned(at, width.into()).unwrap_or(0) as u32,
                        u32::MAX >> (32 - 8 * width),
                    ),
                };
                let now = inputs.get(&variable).copied().unwrap_or(first);
                let values = branch.candidates(now).map(|value| (variable, value & mask));
                changes.extend(values.filter(|&change| change.1 != now && seen.insert(change)));
            }
        }
        changes
    }

    fn try_repair(
        &mut self,
        route: &Route,
        inputs: &Inputs,
        attempt: &Attempt,
        trials: &mut u32,
    ) -> Option<Proof> {
        let (state, repair) = attempt.spoiled.as_ref().filter(|_| attempt.progress.0 > READ)?;
        self.machine.restore(state).ok()?;
        self.steps += EXPERIMENT_COST;
        *trials += 1;
        let (expected, (found, _)) = (repair.value, repair.values(self.machine)?);
        let effect = effect(self.machine, *repair, route.clobber.set)?;
        let (registers, memory) = self.settings(inputs);
        let registers = registers.into_iter().filter(|it| it.1 != 0).collect();
        Some(Proof {
            input: Input::Call { routine: route.routine, registers, memory },
            expected,
            found,
            effect,
        })
    }

    /// The registers that a routine may be given: pointers, and numbers.
    fn parameters(&self) -> (Vec<RegisterId>, Vec<RegisterId>) {
        let cpu = self.code.layout.cpu;
        if cpu.is_usually_compiled {
            let arguments =
                self.machine.info().console.description().convention.argument_registers.clone();
            return (arguments.clone().collect(), arguments.collect());
        }
        let general = (0..cpu.general_registers).filter(|&id| id != cpu.stack_pointer);
        general.partition(|id| cpu.address_registers.contains(id))
    }

    /// What is set before the call.
    #[expect(clippy::type_complexity, reason = "these are the two fields of `Input::Call`")]
    fn settings(&self, inputs: &Inputs) -> (Vec<(RegisterId, u32)>, Vec<(Address, Vec<u8>)>) {
        let (pointers, numbers) = self.parameters();
        // High enough that a 68000 can keep one in a word, and well below the usual stack.
        let first = self.ram.start + self.ram.length / 8 * 5;
        let mut registers: BTreeMap<_, _> = numbers.into_iter().map(|id| (id, 0)).collect();
        registers.extend((0..).zip(pointers).map(|(n, id)| (id, first + n * RECORD_BYTES)));
        let mut memory = Vec::new();
        for (&variable, &value) in inputs {
            match variable {
                Variable::Register(id) => _ = registers.insert(id, value),
                Variable::Memory(at, width) => {
                    let mut bytes = value.to_le_bytes()[..width.into()].to_vec();
                    if self.code.layout.cpu.is_big_endian {
                        bytes.reverse();
                    }
                    memory.push((at, bytes));
                }
            }
        }
        (registers.into_iter().collect(), memory)
    }

    fn begin(&mut self, routine: Address, inputs: &Inputs) -> Option<()> {
        self.steps += CALL_COST;
        self.machine.restore(&self.start).ok()?;
        self.machine.begin_call(routine, &[]).ok()?;
        let (registers, memory) = self.settings(inputs);
        registers.into_iter().for_each(|(id, value)| set_word(self.machine, id, value));
        memory.iter().try_for_each(|(at, bytes)| self.machine.poke(*at, bytes).ok())
    }

    fn attempt(&mut self, route: &Route, inputs: &Inputs) -> Option<Attempt> {
        self.begin(route.routine, inputs)?;
        let mut dependences =
            Dependences::new(self.machine, self.ram, self.parameters().1.into_iter());
        let Clobber { register, bytes, .. } = *route.clobber;
        let far = std::cmp::Reverse(u32::MAX);
        let mut attempt =
            Attempt { progress: (SET, far), branches: VecDeque::new(), spoiled: None };
        let (mut passed, mut recent, mut value) = (SET, VecDeque::new(), 0);
        let (mut end, mut entered_at) = (self.steps + MAX_CALL_STEPS, None);
        while self.steps < end {
            self.steps += 1;
            let machine = &mut *self.machine;
            let pc = self.code.map.program().canonical(machine.pc());
            if entered_at == Some(self.steps) {
                value = machine.register(register) as u32;
            }
            // A call that comes back without the write has to be made again.
            if passed == CALL + 1 && pc == route.waypoints[RETURN].0 {
                passed = CALL;
            }
            while route.waypoints.get(passed).is_some_and(|waypoint| waypoint.0 == pc) {
                let repair = Repair { register, bytes, value };
                match passed {
                    CALL => {
                        entered_at =
                            Some(self.steps + 1 + u64::from(self.code.layout.cpu.has_delay_slots))
                    }
                    // The write happened to store the same value, so try for another.
                    RETURN if repair.values(machine).is_none() => {
                        recent.push_back(dependences.of_register(register));
                        break;
                    }
                    RETURN => attempt.spoiled = Some((machine.snapshot(), repair)),
                    READ => (end, recent) = (self.steps + STEPS_AFTER_READ, VecDeque::new()),
                    _ => {}
                }
                passed += 1;
            }
            if machine.next_step() == Step::Instruction {
                let instruction =
                    self.instructions.entry(pc).or_insert_with(|| describe(machine, pc));
                let decision = dependences.before(machine, instruction);
                if !decision.variables.is_empty() && !recent.contains(&decision) {
                    if passed <= READ {
                        recent.push_back(decision);
                        recent.drain(..recent.len().saturating_sub(BRANCHES_TRIED));
                    } else if recent.len() < BRANCHES_TRIED {
                        recent.push_front(decision);
                    }
                }
            }
            let distance = route.waypoints.get(passed).map_or(Some(&0), |it| it.1.get(&pc));
            let progress = (passed, distance.map_or(far, |&it| std::cmp::Reverse(it)));
            if progress > attempt.progress || passed > READ {
                attempt.progress = progress;
                attempt.branches.clone_from(&recent);
            }
            if machine.run(machine.now() + 1, true) != Stop::Paused {
                break;
            }
        }
        Some(attempt)
    }
}
