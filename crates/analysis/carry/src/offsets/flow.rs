//! Where the pointers that a routine uses came from, and at which offsets it uses them.

use rustc_hash::FxHashMap;
use sameframe_machine::Address;
use sameframe_machine::isa::{
    EffectiveAddress, Flow, Instruction, IsaKind, MemoryOperand, Op, Operand, RegisterId, Target,
};
use smallvec::{SmallVec, smallvec};

use super::multiples::{MAX_STRIDE, Multiples};
use crate::body::{Body, Line, UseKind};
use crate::build::Build;

const MAX_ORIGINS: usize = 4;
const MAX_SLOTS: usize = 256;
/// Each line is visited at most this often. Two or three visits settle real code.
const MAX_VISITS: u8 = 8;
/// How many of a call's words on the stack are taken for arguments.
const STACK_ARGUMENTS: i32 = 6;

/// How a routine is passed something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Slot {
    Register(RegisterId),
    /// This far above the stack pointer at its entry.
    Stack(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// Of the routine at this address.
    Argument(Address, Slot),
    /// What the call at this address returned.
    Call(Address),
    /// What the routine at this address returns.
    Result(Address),
    /// What the instruction at this address loaded.
    Load(Address),
    /// A variable. As a routine is read this is 0, and the offset is the whole address.
    Global(Address),
}

const ABSOLUTE: Origin = Origin::Global(0);

/// One of some pointers, plus an offset.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pointer {
    pub origins: SmallVec<[Origin; 2]>,
    pub offset: i32,
    /// The size of the items that it is indexed by or steps through, or 0.
    pub stride: u32,
}

impl Pointer {
    fn from(origin: Origin) -> Self {
        Self { origins: smallvec![origin], offset: 0, stride: 0 }
    }

    pub fn is_absolute(&self) -> bool {
        self.origins[0] == ABSOLUTE
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Value {
    #[default]
    Unknown,
    Pointer(Pointer),
    /// The stack pointer at the entry, plus this.
    Stack(i32),
    /// Paths that meet leave unrelated things here.
    Mixed,
}

impl Value {
    fn absolute(at: Address) -> Self {
        Self::Pointer(Pointer { origins: smallvec![ABSOLUTE], offset: at as i32, stride: 0 })
    }

    fn plus(self, more: i32) -> Self {
        match self {
            Self::Pointer(own) => {
                Self::Pointer(Pointer { offset: own.offset.wrapping_add(more), ..own })
            }
            Self::Stack(own) => Self::Stack(own.wrapping_add(more)),
            other => other,
        }
    }

    /// The outer of two indices has the larger stride.
    fn indexed(self, stride: u32) -> Self {
        match self {
            Self::Pointer(own) => Self::Pointer(Pointer { stride: own.stride.max(stride), ..own }),
            other => other,
        }
    }

    /// An index into an array of structs leaves the offset within one as it is.
    fn sum(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pointer(a), Self::Pointer(b)) if a.is_absolute() != b.is_absolute() => {
                Self::Pointer(if a.is_absolute() { a } else { b })
            }
            (own @ Self::Pointer(_), Self::Unknown | Self::Mixed)
            | (Self::Unknown | Self::Mixed, own @ Self::Pointer(_)) => own,
            _ => Self::Unknown,
        }
    }

    /// Returns whether it changed. A pointer that steps through an array keeps its first offset.
    fn merge(&mut self, other: &Self) -> bool {
        let merged = match (&*self, other) {
            (Self::Mixed | Self::Stack(_), _) | (_, Self::Unknown) => return false,
            (Self::Unknown, _) => other.clone(),
            (Self::Pointer(a), Self::Pointer(b))
                if b.origins.iter().all(|own| a.origins.contains(own)) =>
            {
                if b.stride <= a.stride {
                    return false;
                }
                self.clone().indexed(b.stride)
            }
            (Self::Pointer(a), Self::Pointer(b))
                if a.offset == b.offset && !a.is_absolute() && !b.is_absolute() =>
            {
                let mut all = a.clone();
                all.origins
                    .extend(b.origins.iter().filter(|own| !a.origins.contains(own)).copied());
                if all.origins.len() > MAX_ORIGINS { Self::Mixed } else { Self::Pointer(all) }
            }
            _ => Self::Mixed,
        };
        *self = merged;
        true
    }
}

#[derive(Clone)]
struct State {
    registers: Vec<Value>,
    /// The stack's words that have been written.
    slots: Vec<(i32, Value)>,
    /// Those of the first path that came here.
    multiples: Multiples,
}

impl State {
    /// Of two operands, one that has been multiplied is the index.
    fn sum(&self, (a, first): (Operand, Value), (b, second): (Operand, Value)) -> Value {
        match [a, b].map(|operand| self.multiples.stride(operand)) {
            [0, 0] => first.sum(second),
            [0, stride] => first.sum(Value::Unknown).indexed(stride),
            [stride, 0] => second.sum(Value::Unknown).indexed(stride),
            _ => Value::Unknown,
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let pairs = self.registers.iter_mut().zip(&other.registers);
        let mut has_changed = pairs.fold(false, |changed, (own, other)| own.merge(other) | changed);
        for (at, value) in &other.slots {
            match self.slots.iter_mut().find(|(own, _)| own == at) {
                Some((_, own)) => has_changed |= own.merge(value),
                None => self.slots.push((*at, value.clone())),
            }
        }
        has_changed
    }
}

/// A read or a write through a pointer.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub at: Pointer,
    pub width: u8,
    pub is_write: bool,
}

/// What one routine does with pointers.
#[derive(Default)]
pub(crate) struct Uses {
    /// By line.
    pub accesses: FxHashMap<usize, SmallVec<[Access; 1]>>,
    /// Each pointer that was loaded or stored, and where from or to.
    pub held: Vec<(Pointer, Pointer)>,
    /// Each that was passed or returned, and what it becomes.
    pub passed: Vec<(Pointer, Origin)>,
    /// By the line of a call: each whole address among its arguments, and which argument it becomes.
    pub addresses_passed: FxHashMap<usize, Vec<(Pointer, Origin)>>,
    /// Each call's result, and its callee's.
    pub results: Vec<(Origin, Origin)>,
}

/// The slot of a C argument, counted from 0.
pub(crate) fn argument_slot(kind: IsaKind, index: u8) -> Slot {
    let (registers, first_on_stack, size) = match kind {
        IsaKind::M68000 | IsaKind::Z80 => (0, 4, 4),
        IsaKind::R3000 => (4, 16, 4),
        IsaKind::R5900 => (8, 0, 8),
    };
    match index.checked_sub(registers) {
        None => Slot::Register(4 + index),
        Some(beyond) => Slot::Stack(first_on_stack + size * i32::from(beyond)),
    }
}

struct Reader<'a> {
    build: &'a Build,
    body: &'a Body,
    instructions: Vec<Instruction>,
    /// It is filled only in the last pass.
    uses: Option<Uses>,
}

pub(crate) fn instruction(build: &Build, line: &Line) -> Instruction {
    build.program.isa().describe(line.address, build.program.bytes(line.address))
}

pub(crate) fn uses_of(build: &Build, body: &Body) -> Uses {
    let instructions = body.lines.iter().map(|line| instruction(build, line)).collect();
    let mut reader = Reader { build, body, instructions, uses: None };
    let cpu = build.program.cpu();
    let at_entry = |id| match id == cpu.stack_pointer {
        true => Value::Stack(0),
        false => Value::Pointer(Pointer::from(Origin::Argument(body.entry, Slot::Register(id)))),
    };
    let mut states = vec![None::<State>; body.lines.len()];
    states[0] = Some(State {
        registers: (0..cpu.general_registers).map(at_entry).collect(),
        slots: Vec::new(),
        multiples: Multiples::at_entry(build.program.isa().registers().len()),
    });
    let (mut visits, mut pending) = (vec![0; states.len()], std::collections::BTreeSet::from([0]));
    while let Some(line) = pending.pop_first() {
        visits[line] += 1;
        let Some(state) = states[line].clone() else { continue };
        for (next, state) in reader.step(line, state) {
            let has_changed = match &mut states[next] {
                Some(known) => known.merge(&state),
                none => none.replace(state).is_none(),
            };
            if has_changed && visits[next] < MAX_VISITS {
                pending.insert(next);
            }
        }
    }
    reader.uses = Some(Uses::default());
    for (line, state) in states.into_iter().enumerate() {
        state.map(|state| reader.step(line, state));
    }
    reader.uses.unwrap_or_default()
}

impl Reader<'_> {
    /// Runs a line and its delay slot, and gives the lines that may follow.
    fn step(&mut self, line: usize, mut state: State) -> SmallVec<[(usize, State); 2]> {
        let instruction = self.instructions[line].clone();
        let (program, mut end) = (&self.build.program, instruction.end());
        if instruction.flow == Flow::Next {
            self.apply(line, &mut state);
            return self.body.line_at(end).map(|next| (next, state)).into_iter().collect();
        }
        let annulled = instruction.annuls_delay_slot.then(|| state.clone());
        let stack = state.registers[usize::from(program.cpu().stack_pointer)].clone();
        self.apply(line, &mut state);
        if let Some(slot) = self.body.line_at(end).filter(|_| instruction.has_delay_slot) {
            self.apply(slot, &mut state);
            end = self.instructions[slot].end();
        }
        let own = |at: Address| self.body.line_at(program.canonical(at));
        let mut next = SmallVec::new();
        match instruction.flow {
            Flow::Call(target) => {
                self.call(line, target, &mut state);
                if program.cpu().return_address.is_none() {
                    state.registers[usize::from(program.cpu().stack_pointer)] = stack;
                }
                next.extend(self.body.line_at(end).map(|line| (line, state)));
            }
            Flow::Branch { target, .. } => {
                next.extend(own(end).map(|line| (line, annulled.unwrap_or_else(|| state.clone()))));
                next.extend(own(target).map(|line| (line, state)));
            }
            Flow::Jump(Target::Direct(target)) => match own(target) {
                Some(line) => next.push((line, state)),
                None => {
                    self.call(line, Target::Direct(target), &mut state);
                    self.leave(&state);
                }
            },
            // A table's cases are among the lines that nothing runs into or branches to.
            Flow::Jump(Target::Computed(_)) => {
                let lines = &self.body.lines;
                let is_target = |at| {
                    lines
                        .iter()
                        .flat_map(|line| &line.uses)
                        .any(|it| it.kind == UseKind::Local && it.to == at)
                };
                let follows_flow = |index: usize| {
                    let before = index.checked_sub(1 + usize::from(program.cpu().has_delay_slots));
                    before.is_some_and(|before| {
                        matches!(self.instructions[before].flow, Flow::Jump(_) | Flow::Return)
                    })
                };
                let cases = (1..lines.len())
                    .filter(|&index| follows_flow(index) && !is_target(lines[index].address));
                next.extend(cases.map(|line| (line, state.clone())));
            }
            Flow::Return => self.leave(&state),
            Flow::Next | Flow::Trap => next.extend(own(end).map(|line| (line, state))),
            Flow::ReturnFromException | Flow::Illegal => {}
        }
        next
    }

    fn leave(&mut self, state: &State) {
        if let (Some(uses), Value::Pointer(result)) =
            (&mut self.uses, &state.registers[usize::from(self.build.program.cpu().result)])
        {
            uses.passed.push((result.clone(), Origin::Result(self.body.entry)));
        }
    }

    /// Code never reads what a call has spoiled, so all but the result is taken to survive.
    fn call(&mut self, line: usize, target: Target, state: &mut State) {
        let site = self.body.lines[line].address;
        let (program, cpu) = (&self.build.program, self.build.program.cpu());
        let callee = match target {
            Target::Direct(at) => Some(program.canonical(at)),
            Target::Computed(Operand::Register(part)) => self.fixed(&state.registers, part.id),
            Target::Computed(Operand::AddressOf(EffectiveAddress {
                base: Some(part),
                index: None,
                offset: 0,
            })) => self.fixed(&state.registers, part.id),
            Target::Computed(_) => None,
        };
        if let (Some(uses), Some(callee)) = (&mut self.uses, callee) {
            let top = if let Value::Stack(top) = state.registers[usize::from(cpu.stack_pointer)] {
                top
            } else {
                i32::MIN
            };
            let in_registers =
                (0..).zip(&state.registers).map(|(id, value)| (Slot::Register(id), value));
            let on_stack = state.slots.iter().map(|(at, value)| (at.wrapping_sub(top), value));
            let on_stack =
                on_stack.filter(|(above, _)| (0..=16 + 4 * STACK_ARGUMENTS).contains(above));
            for (slot, value) in
                in_registers.chain(on_stack.map(|(above, value)| (Slot::Stack(above), value)))
            {
                if let Value::Pointer(pointer) = value {
                    let passed = (pointer.clone(), Origin::Argument(callee, slot));
                    if pointer.is_absolute() {
                        uses.addresses_passed.entry(line).or_default().push(passed.clone());
                    }
                    uses.passed.push(passed);
                }
            }
            uses.results.push((Origin::Call(site), Origin::Result(callee)));
        }
        // Some of the 68000's compilers return a pointer in the first address register.
        let second = Some(cpu.address_registers.start).filter(|&id| id != 0);
        let body =
            callee.and_then(|at| self.build.entered_at(at)).map(|index| &self.build.bodies[index]);
        let writes = |id| {
            let mut effects = body
                .iter()
                .flat_map(|body| &body.lines)
                .flat_map(|line| instruction(self.build, line).effects);
            effects.any(|effect| matches!(effect.target, Operand::Register(part) if part.id == id))
        };
        for id in second.filter(|&id| writes(id)).into_iter().chain([cpu.result]) {
            state.registers[usize::from(id)] = Value::Pointer(Pointer::from(Origin::Call(site)));
            state.multiples.forget(site, id);
        }
    }

    fn fixed(&self, registers: &[Value], id: RegisterId) -> Option<Address> {
        match registers.get(usize::from(id))? {
            Value::Pointer(own) if own.is_absolute() => Some(own.offset as Address),
            _ => None,
        }
    }

    /// The step of a line that adds a constant to a register, if it is in a loop that changes that
    /// register nowhere else. Otherwise 0.
    fn loop_step(&self, line: usize, (target, source): (Operand, Operand), step: i32) -> u32 {
        let (Operand::Register(own), Operand::Register(source)) = (target, source) else {
            return 0;
        };
        let delay = usize::from(self.build.program.cpu().has_delay_slots);
        let back_to = |(end, instruction): (usize, &Instruction)| match instruction.flow {
            Flow::Branch { target, .. } | Flow::Jump(Target::Direct(target)) => {
                let start = self.body.line_at(self.build.program.canonical(target))?;
                self.instructions.get(start..=end + delay).filter(|_| start <= line.min(end))
            }
            _ => None,
        };
        let is_only_change = |body: &[Instruction]| {
            let effects = body.iter().flat_map(|instruction| &instruction.effects);
            let changes = effects.filter(
                |effect| matches!(effect.target, Operand::Register(part) if part.id == own.id),
            );
            changes.count() == 1
        };
        let mut ends = self.instructions.iter().enumerate().skip(line.saturating_sub(delay));
        let is_step = own.id == source.id
            && step.unsigned_abs() < MAX_STRIDE
            && ends.find_map(back_to).is_some_and(is_only_change);
        if is_step { step.unsigned_abs() } else { 0 }
    }

    /// All operands are read before any effect is applied.
    fn apply(&mut self, line: usize, state: &mut State) {
        let (instruction, stack_pointer) =
            (self.instructions[line].clone(), self.build.program.cpu().stack_pointer);
        let named = self.body.lines[line]
            .uses
            .iter()
            .find(|it| it.kind == UseKind::Pointer)
            .map(|it| it.to);
        let (mut results, mut seen) = (SmallVec::<[_; 2]>::new(), SmallVec::<[_; 2]>::new());
        for effect in &instruction.effects {
            let reads = effect.sources.iter().map(|&source| (source, false));
            for (operand, is_write) in reads.chain([(effect.target, true)]) {
                if let Operand::Memory(memory) = operand
                    && !seen.contains(&(memory, is_write))
                {
                    seen.push((memory, is_write));
                    self.note(line, memory, is_write, state);
                }
            }
            let stride = match (effect.op, &effect.sources[..]) {
                (Op::Add | Op::Subtract, &[base, Operand::Constant(step)]) => {
                    self.loop_step(line, (effect.target, base), step as i32)
                }
                (
                    Op::Copy,
                    &[
                        Operand::AddressOf(EffectiveAddress {
                            base: Some(base),
                            index: None,
                            offset,
                        }),
                    ],
                ) => self.loop_step(line, (effect.target, Operand::Register(base)), offset as i32),
                _ => 0,
            };
            let mut value = |operand| self.value(line, operand, state);
            let result = match (effect.op, &effect.sources[..], named) {
                (
                    Op::Copy | Op::Add | Op::Or,
                    [.., Operand::Constant(_)] | [Operand::Constant(_), _],
                    Some(at),
                ) if !matches!(effect.target, Operand::Register(part) if part.id == stack_pointer) =>
                {
                    let index = effect.sources.iter().map(|&own| state.multiples.stride(own));
                    Value::absolute(at).indexed(index.max().unwrap_or(0))
                }
                (Op::Copy | Op::SignExtend, &[source], _) => value(source),
                (
                    Op::Add,
                    &[base, Operand::Constant(more)] | &[Operand::Constant(more), base],
                    _,
                ) => value(base).plus(more as i32),
                (Op::Subtract, &[base, Operand::Constant(less)], _) => {
                    value(base).plus((less as i32).wrapping_neg())
                }
                (Op::Add, &[a, b], _) => state.sum((a, value(a)), (b, value(b))),
                _ => Value::Unknown,
            };
            let result = result.indexed(stride);
            results.push(match effect.target {
                Operand::Memory(memory) => {
                    (Err((self.place(line, memory.address, state), memory.width)), result)
                }
                Operand::Register(part) if part.bits < 32 => (Ok(part.id), Value::Unknown),
                Operand::Register(part) => (Ok(part.id), result),
                Operand::Constant(_) | Operand::AddressOf(_) => continue,
            });
        }
        state.multiples.apply(&instruction);
        for (target, value) in results {
            match (target, value) {
                (Ok(id), value) => {
                    if let Some(own) = state.registers.get_mut(usize::from(id)) {
                        *own = value;
                    }
                }
                (Err((Value::Stack(at), width)), value) => {
                    state.slots.retain(|(own, _)| *own != at);
                    if state.slots.len() < MAX_SLOTS {
                        state.slots.push((at, if width >= 4 { value } else { Value::Unknown }));
                    }
                }
                (Err((Value::Pointer(at), 4)), Value::Pointer(stored)) => {
                    self.uses
                        .iter_mut()
                        .for_each(|uses| uses.held.push((stored.clone(), at.clone())));
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, line: usize, memory: MemoryOperand, is_write: bool, state: &State) {
        if let (Value::Pointer(at), Some(uses)) =
            (self.place(line, memory.address, state), &mut self.uses)
        {
            uses.accesses.entry(line).or_default().push(Access {
                at,
                width: memory.width,
                is_write,
            });
        }
    }

    fn place(&self, line: usize, address: EffectiveAddress, state: &State) -> Value {
        let program = &self.build.program;
        let named = self.body.lines[line].uses.iter().find(|it| it.kind == UseKind::Access);
        let register =
            |id: RegisterId| state.registers.get(usize::from(id)).cloned().unwrap_or_default();
        match (address.base, address.index, named) {
            (Some(base), _, Some(named)) if program.cpu().splits_addresses => {
                let stride = match register(base.id) {
                    Value::Pointer(own) => own.stride,
                    _ => 0,
                };
                Value::absolute(named.to).indexed(stride)
            }
            (None, index, _) => Value::absolute(program.canonical(address.offset))
                .indexed(index.map_or(0, |index| state.multiples.stride(Operand::Register(index)))),
            (Some(base), None, _) => register(base.id).plus(address.offset as i32),
            (Some(base), Some(index), _) => {
                let value = if index.bits < 32 { Value::Unknown } else { register(index.id) };
                let [base_register, index] = [base, index].map(Operand::Register);
                state
                    .sum((base_register, register(base.id)), (index, value))
                    .plus(address.offset as i32)
            }
        }
    }

    fn value(&mut self, line: usize, operand: Operand, state: &State) -> Value {
        match operand {
            Operand::Register(part) if part.bits >= 32 => {
                state.registers.get(usize::from(part.id)).cloned().unwrap_or_default()
            }
            Operand::AddressOf(address) => self.place(line, address, state),
            Operand::Memory(memory) if memory.width >= 4 => {
                match self.place(line, memory.address, state) {
                    Value::Stack(at) => match state.slots.iter().find(|(own, _)| *own == at) {
                        Some((_, value)) => value.clone(),
                        None if at >= 0 => Value::Pointer(Pointer::from(Origin::Argument(
                            self.body.entry,
                            Slot::Stack(at),
                        ))),
                        None => Value::Unknown,
                    },
                    Value::Pointer(at) if memory.width == 4 => {
                        let loaded = Pointer::from(Origin::Load(self.body.lines[line].address));
                        self.uses
                            .iter_mut()
                            .for_each(|uses| uses.held.push((loaded.clone(), at.clone())));
                        Value::Pointer(loaded)
                    }
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        }
    }
}
