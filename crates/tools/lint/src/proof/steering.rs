//! Which inputs decide each branch of an isolated call, and what values might turn it.

use std::collections::HashMap;

use sameframe_machine::isa::{Instruction, Operand, RegisterId};
use sameframe_machine::{Address, Machine, Region};
use smallvec::SmallVec;

use crate::bytes::{steering, width};

/// The inputs remembered for one value.
const MAX_VARIABLES: usize = 3;

/// Something that can be set before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Variable {
    Register(RegisterId),
    /// An address in RAM, and a width of up to 4.
    Memory(Address, u8),
}

/// The inputs that a value was made from.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Dependence {
    pub variables: SmallVec<[Variable; MAX_VARIABLES]>,
    /// How far apart the last two things were that were compared or combined to make it.
    gap: u32,
}

impl Dependence {
    fn add(&mut self, other: &Self) {
        for &variable in &other.variables {
            if self.variables.len() < MAX_VARIABLES && !self.variables.contains(&variable) {
                self.variables.push(variable);
            }
        }
        self.gap = if other.gap == 0 { self.gap } else { other.gap };
    }

    /// Values to try in a variable that now holds `value`: those that close the gap, the common
    /// ones, and each low bit turned over.
    pub fn candidates(&self, value: u32) -> impl Iterator<Item = u32> + use<> {
        let closing = [value.wrapping_add(self.gap), value.wrapping_sub(self.gap)];
        let near = closing.into_iter().flat_map(|it| [it, it.wrapping_add(1), it.wrapping_sub(1)]);
        let bits = (0..8).map(move |bit| value ^ 1 << bit);
        [1, 0, u32::MAX].into_iter().chain(near).chain(bits).chain([6, 0x400, 0xFFFF_F800])
    }
}

/// What each register and each written byte depends on.
pub(super) struct Dependences {
    ram: Region,
    registers: Vec<Dependence>,
    written: HashMap<Address, Dependence>,
}

impl Dependences {
    /// The `free` registers are inputs too.
    pub fn new(machine: &dyn Machine, ram: Region, free: impl Iterator<Item = RegisterId>) -> Self {
        let mut registers = vec![Dependence::default(); machine.isa().registers().len()];
        free.for_each(|id| registers[usize::from(id)].variables.push(Variable::Register(id)));
        Self { ram, registers, written: HashMap::new() }
    }

    pub fn of_register(&self, id: RegisterId) -> Dependence {
        self.registers[usize::from(id)].clone()
    }

    fn of(&self, machine: &dyn Machine, operand: Operand) -> Dependence {
        match operand {
            Operand::Constant(_) => Dependence::default(),
            Operand::Register(part) => self.of_register(part.id),
            Operand::AddressOf(address) => {
                let parts: SmallVec<[_; 2]> = address.registers().map(Operand::Register).collect();
                self.of_all(machine, &parts)
            }
            Operand::Memory(memory) => {
                let (at, length) = memory.resolve(|id| machine.register(id));
                let at = machine.canonical(at);
                let is_stack =
                    memory.address.base.is_some_and(|it| it.id == machine.isa().stack_pointer());
                match self.written.get(&at) {
                    Some(known) => known.clone(),
                    None if self.ram.contains(at) && length <= 4 && !is_stack => Dependence {
                        variables: [Variable::Memory(at, length)].into_iter().collect(),
                        gap: 0,
                    },
                    // An entry of a table depends on its index.
                    None => self.of(machine, Operand::AddressOf(memory.address)),
                }
            }
        }
    }

    fn of_all(&self, machine: &dyn Machine, operands: &[Operand]) -> Dependence {
        let mut all = Dependence::default();
        operands.iter().rev().for_each(|&operand| all.add(&self.of(machine, operand)));
        let is_flag = |operand| matches!(operand, Operand::Register(part) if part.bits < 8);
        if let &[a, b] = operands
            && !is_flag(a)
        {
            all.gap = value(machine, b).wrapping_sub(value(machine, a));
        }
        all
    }

    /// Looks at the instruction that is about to run. Gives what decides where it goes.
    pub fn before(&mut self, machine: &dyn Machine, instruction: &Instruction) -> Dependence {
        let decision = self.of_all(machine, steering(instruction));
        let results: SmallVec<[_; 2]> = instruction
            .effects
            .iter()
            .map(|effect| self.of_all(machine, &effect.sources))
            .collect();
        for (effect, result) in instruction.effects.iter().zip(results) {
            match effect.target {
                Operand::Register(part) => self.registers[usize::from(part.id)] = result,
                Operand::Memory(memory) => {
                    let (at, length) = memory.resolve(|id| machine.register(id));
                    for offset in 0..length {
                        self.written.insert(
                            machine.canonical(at.wrapping_add(offset.into())),
                            result.clone(),
                        );
                    }
                }
                _ => {}
            }
        }
        decision
    }
}

fn value(machine: &dyn Machine, operand: Operand) -> u32 {
    let register = |id| machine.register(id);
    match operand {
        Operand::Constant(value) => value,
        Operand::Register(part) => part.extract(register(part.id)) as u32,
        Operand::AddressOf(address) => address.resolve(register),
        Operand::Memory(memory) => {
            let at = memory.address.resolve(register);
            machine.read_unsigned(at, width(operand).min(4).into()).unwrap_or(0) as u32
        }
    }
}
