//! The branches after a write that kept the same bytes from being written again.
//!
//! The other side of each is run in thought, with the registers as they were at the branch, as far as
//! is needed to tell where its stores would go.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use sameframe_machine::isa::{Effect, EffectiveAddress, Flow, Instruction, Op, Operand, Target};
use sameframe_machine::{Address, Machine, Moment, overlap};

use crate::tape::{Action, Tape, interrupts_in_progress};
use crate::{Inquiry, Site, flow};

/// How far on from the write to look: 6 emulated milliseconds at most, and two callers.
const MAX_STRETCHES: u64 = 12;
const MAX_CALLS_OUT: usize = 2;
const MAX_BRANCHES: usize = 64;
/// The instructions that are thought through for one branch.
const MAX_SEARCHED: usize = 300;

/// A branch, and the store that lay on its other side.
pub(crate) struct Skip {
    pub moment: Moment,
    pub store: Address,
}

/// What a routine ran, each instruction with its moment.
type Run = Vec<(Moment, Rc<Instruction>)>;

/// The first branches that passed over a store to any of `length` bytes at the canonical address `at`.
pub(crate) fn find(inquiry: &mut Inquiry, write: &Site, at: Address, length: u32) -> Vec<Skip> {
    let (mut skips, mut branches) = (Vec::new(), HashSet::new());
    for run in rest_of_routines(inquiry, write) {
        for (index, (moment, branch)) in run.iter().enumerate() {
            let later = || run[index + 1..].iter().map(|(_, instruction)| instruction.address);
            let other = flow::went_to(branch, [later().next(), later().nth(1)])
                // What lies beyond a loop was only put off.
                .filter(|&went_to| went_to > branch.address)
                .and_then(|went_to| flow::other_side(branch, went_to));
            if let Some(other) = other
                && branches.len() < MAX_BRANCHES
                && branches.insert(branch.address)
            {
                inquiry.past.seek(*moment);
                let store = store_from(inquiry, branch, other, later().collect(), (at, length));
                skips.extend(store.map(|store| Skip { moment: *moment, store }));
            }
        }
    }
    skips
}

/// What the writing routine ran afterwards, and then each caller. It ends where one loops back for another object.
fn rest_of_routines(inquiry: &mut Inquiry, write: &Site) -> Vec<Run> {
    inquiry.past.seek(write.moment);
    let machine = inquiry.past.machine();
    let mut sites: Vec<_> = machine.call_stack().frames().iter().map(|frame| frame.site).collect();
    sites.push(machine.pc());
    let interrupts = interrupts_in_progress(machine);
    let (mut runs, mut run) = (Vec::new(), Run::new());
    let first = write.moment / Tape::stretch_length(&inquiry.past);
    'tape: for index in first..first + MAX_STRETCHES {
        for step in inquiry.tape.stretch(&mut inquiry.past, index).iter() {
            let (Action::Instruction(instruction), true) =
                (&step.action, step.start > write.moment)
            else {
                continue;
            };
            let open = usize::from(step.depth) + 1;
            if open < sites.len() {
                if runs.len() == MAX_CALLS_OUT || step.interrupts < interrupts {
                    break 'tape;
                }
                runs.push(std::mem::take(&mut run));
                sites.truncate(open);
            }
            if open == sites.len() {
                if sites.last() == Some(&step.pc) {
                    break 'tape;
                }
                run.push((step.start, instruction.clone()));
            }
        }
    }
    runs.push(run);
    runs
}

/// The nearest store to `bytes` from a branch's `other` side, short of what `ran` anyway.
fn store_from(
    inquiry: &mut Inquiry,
    branch: &Instruction,
    other: Address,
    ran: HashSet<Address>,
    bytes: (Address, u32),
) -> Option<Address> {
    let mut known = Known::of(inquiry.past.machine());
    known.apply(inquiry.past.machine(), branch);
    if branch.has_delay_slot && !(branch.annuls_delay_slot && other == branch.fall_through()) {
        let slot = inquiry.instruction_at(branch.end());
        known.apply(inquiry.past.machine(), &slot);
    }
    let (mut waiting, mut searched) = (VecDeque::from([(other, known)]), HashSet::new());
    while let Some((at, mut known)) = waiting.pop_front().filter(|_| searched.len() < MAX_SEARCHED)
    {
        if at == branch.address || ran.contains(&at) || !searched.insert(at) {
            continue;
        }
        let instruction = inquiry.instruction_at(at);
        let slot = instruction.has_delay_slot.then(|| inquiry.instruction_at(instruction.end()));
        let machine = inquiry.past.machine();
        for step in [&instruction].into_iter().chain(&slot) {
            if known.stores_to(machine, step, bytes) {
                return Some(step.address);
            }
            known.apply(machine, step);
        }
        if let Flow::Call(target) = instruction.flow {
            if let Target::Direct(entry) = target {
                waiting.push_back((entry, known.clone()));
            }
            known.return_from_call(machine);
        }
        waiting
            .extend(flow::successors(&instruction).into_iter().map(|next| (next, known.clone())));
    }
    None
}

/// The general registers whose values can be told.
#[derive(Clone)]
struct Known(Vec<Option<u32>>);

impl Known {
    fn of(machine: &dyn Machine) -> Self {
        let general = 0..machine.isa().architecture().general_registers;
        Self(general.map(|id| Some(machine.register(id) as u32)).collect())
    }

    fn register(&self, id: u8) -> Option<u32> {
        *self.0.get(usize::from(id))?
    }

    fn address(&self, address: &EffectiveAddress) -> Option<Address> {
        let is_known = address.registers().all(|part| self.register(part.id).is_some());
        is_known.then(|| address.resolve(|id| self.register(id).unwrap_or(0).into()))
    }

    fn value(&self, machine: &dyn Machine, operand: &Operand) -> Option<u32> {
        match operand {
            Operand::Constant(value) => Some(*value),
            Operand::Register(part) => Some(part.extract(self.register(part.id)?.into()) as u32),
            Operand::AddressOf(address) => self.address(address),
            Operand::Memory(memory) if memory.width == 4 => {
                Some(machine.read_unsigned(self.address(&memory.address)?, 4).ok()? as u32)
            }
            Operand::Memory(_) => None,
        }
    }

    /// Only what makes pointers is worked out.
    fn result(&self, machine: &dyn Machine, effect: &Effect) -> Option<u32> {
        let source = |index: usize| self.value(machine, effect.sources.get(index)?);
        match (effect.op, effect.sources.len()) {
            (Op::Copy, 1) => source(0),
            (Op::SignExtend, 1) if matches!(effect.sources[0], Operand::Memory(_)) => source(0),
            (Op::Add, 2) => Some(source(0)?.wrapping_add(source(1)?)),
            (Op::Or, 2) => Some(source(0)? | source(1)?),
            _ => None,
        }
    }

    fn apply(&mut self, machine: &dyn Machine, instruction: &Instruction) {
        let before = self.clone();
        for effect in &instruction.effects {
            if let Operand::Register(part) = effect.target
                && let Some(register) = self.0.get_mut(usize::from(part.id))
            {
                *register =
                    before.result(machine, effect).filter(|_| part.low_bit == 0 && part.bits >= 32);
            }
        }
    }

    /// Hand-written routines are taken to keep the pointers that their callers go on to use.
    fn return_from_call(&mut self, machine: &dyn Machine) {
        let cpu = machine.isa().architecture();
        for (id, register) in (0..).zip(&mut self.0) {
            let is_kept = match cpu.is_usually_compiled {
                true => {
                    cpu.is_callee_saved(id)
                        || id == cpu.stack_pointer
                        || Some(id) == cpu.global_pointer
                }
                false => cpu.address_registers.contains(&id) && id != cpu.stack_pointer,
            };
            *register = register.filter(|_| is_kept);
        }
    }

    fn stores_to(
        &self,
        machine: &dyn Machine,
        instruction: &Instruction,
        (at, length): (Address, u32),
    ) -> bool {
        instruction.effects.iter().any(|effect| {
            let Operand::Memory(memory) = effect.target else { return false };
            self.address(&memory.address).is_some() && {
                let (start, width) = memory.resolve(|id| self.register(id).unwrap_or(0).into());
                overlap((machine.canonical(start), width.into()), (at, length))
            }
        })
    }
}
