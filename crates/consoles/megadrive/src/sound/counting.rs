//! Proves that a byte which a wait loop changes is only counted, and decides nothing.
//!
//! Sound drivers count while they wait, to have a random number at hand. The proof follows the byte
//! through one lap by the instructions' descriptions. It fails if the byte reaches a branch, an
//! address or other memory, or is still in a register when the lap ends.

use sameframe_machine::isa::{
    Effect, Flow, Instruction, Isa, MemoryOperand, Op, Operand, RegisterPart, Target,
};
use sameframe_z80::{Z80, Z80Isa};

use super::RAM_SIZE;
use super::wait_loop::{STACK_SPAN, Visit};

const MAX_INSTRUCTION_BYTES: usize = 4;
const CACHE_SIZE: usize = 128;

type Code = [u8; MAX_INSTRUCTION_BYTES];

/// Descriptions by the low bits of their address, since the same laps are proved again and again.
#[derive(Default)]
pub(super) struct Counting(Vec<Option<(Code, Instruction)>>);

/// How a value depends on what the counter held when the lap began.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependence {
    None,
    /// It is that plus a constant.
    Plus(u8),
    Unknown,
}

struct Proof {
    counter: usize,
    /// What has been added to the counter so far.
    step: u8,
    /// The parts of registers that depend on it.
    dependents: Vec<(RegisterPart, Dependence)>,
    /// MEMPTR may hold it. A store of A leaves A there, and a jump overwrites it.
    is_in_memptr: bool,
}

impl Counting {
    /// What each lap adds to the byte at `counter`, if it has no other part in the lap.
    pub fn step_per_lap(
        &mut self,
        lap: &[Visit],
        ram: &[u8],
        counter: usize,
        stack: usize,
    ) -> Option<u8> {
        self.0.resize(CACHE_SIZE, None);
        let mut proof = Proof { counter, step: 0, dependents: Vec::new(), is_in_memptr: false };
        for Visit { z80, .. } in lap {
            let pc = usize::from(z80.pc());
            let mut code = *ram.get(pc..)?.first_chunk()?;
            if pc < stack + STACK_SPAN && stack < pc + MAX_INSTRUCTION_BYTES {
                return None;
            }
            let place = counter.wrapping_sub(pc);
            if place < MAX_INSTRUCTION_BYTES {
                code[place] = 0;
            }
            let instruction = self.describe(z80.pc(), code);
            proof.follow(instruction, z80, (place < instruction.length.into()).then_some(place))?;
        }
        (proof.dependents.is_empty() && !proof.is_in_memptr).then_some(proof.step)
    }

    fn describe(&mut self, pc: u16, code: Code) -> &Instruction {
        let entry = &mut self.0[usize::from(pc) % CACHE_SIZE];
        entry
            .take_if(|(known, instruction)| *known != code || instruction.address != u32::from(pc));
        &entry.get_or_insert_with(|| (code, Z80Isa.describe(pc.into(), &code))).1
    }
}

impl Proof {
    /// `place` says which of the instruction's own bytes is the counter, if one is.
    fn follow(&mut self, instruction: &Instruction, z80: &Z80, place: Option<usize>) -> Option<()> {
        let deciders = match &instruction.flow {
            Flow::Branch { tests, .. } => tests.as_slice(),
            Flow::Jump(Target::Computed(target)) => std::slice::from_ref(target),
            _ => &[],
        };
        if deciders.iter().any(|operand| self.of(operand, z80) != Some(Dependence::None))
            || self.is_in_memptr && instruction.mnemonic == "bit"
        {
            return None;
        }
        self.is_in_memptr &=
            !matches!(instruction.flow, Flow::Jump(Target::Direct(_)) | Flow::Return);
        if let Some(place) = place {
            // Self-modifying code keeps its counter in the operand of `ld r,n`.
            let is_load = place == 1 && instruction.length == 2 && instruction.mnemonic == "ld";
            return match &instruction.effects[..] {
                [Effect { target: target @ Operand::Register(_), sources, .. }]
                    if is_load && sources[..] == [Operand::Constant(0)] =>
                {
                    self.assign(target, Dependence::Plus(self.step), z80)
                }
                _ => None,
            };
        }
        // Every source is read before any target is written.
        let mut results = [Dependence::None; 8];
        for (result, effect) in results.iter_mut().zip(&instruction.effects) {
            *result = self.result_of(effect, z80)?;
        }
        instruction
            .effects
            .iter()
            .zip(results)
            .try_for_each(|(effect, result)| self.assign(&effect.target, result, z80))
    }

    fn result_of(&self, effect: &Effect, z80: &Z80) -> Option<Dependence> {
        let mut result = Dependence::None;
        for source in &effect.sources {
            result = match (self.of(source, z80)?, effect.op, &effect.sources[..]) {
                (Dependence::None, ..) => result,
                (same, Op::Copy, _) => same,
                (Dependence::Plus(sum), Op::Add, &[_, Operand::Constant(by)]) => {
                    Dependence::Plus(sum.wrapping_add(by as u8))
                }
                (Dependence::Plus(sum), Op::Subtract, &[_, Operand::Constant(by)]) => {
                    Dependence::Plus(sum.wrapping_sub(by as u8))
                }
                _ => Dependence::Unknown,
            };
        }
        Some(result)
    }

    fn of_register(&self, part: RegisterPart) -> Dependence {
        match self
            .dependents
            .iter()
            .find(|(other, _)| other.id == part.id && other.mask() & part.mask() != 0)
        {
            None => Dependence::None,
            Some(&(other, dependence)) if other == part => dependence,
            Some(_) => Dependence::Unknown,
        }
    }

    /// Whether a memory operand is the counter. `None` if it is more than that, or if its address depends on it.
    fn is_counter(&self, memory: &MemoryOperand, z80: &Z80) -> Option<bool> {
        let (start, width) = memory.resolve(|id| z80.register(id).into());
        let is_counter =
            |offset: u8| (start as usize + usize::from(offset)) % RAM_SIZE == self.counter;
        let is_fixed =
            memory.address.registers().all(|part| self.of_register(part) == Dependence::None);
        let is_exactly = width == 1 && start as usize == self.counter;
        (is_fixed && (is_exactly || !(0..width).any(is_counter))).then_some(is_exactly)
    }

    fn of(&self, operand: &Operand, z80: &Z80) -> Option<Dependence> {
        match operand {
            Operand::Constant(_) => Some(Dependence::None),
            Operand::Register(part) => Some(self.of_register(*part)),
            Operand::Memory(memory) => Some(if self.is_counter(memory, z80)? {
                Dependence::Plus(self.step)
            } else {
                Dependence::None
            }),
            Operand::AddressOf(address) => address
                .registers()
                .all(|part| self.of_register(part) == Dependence::None)
                .then_some(Dependence::None),
        }
    }

    fn assign(&mut self, target: &Operand, value: Dependence, z80: &Z80) -> Option<()> {
        match (target, value) {
            (Operand::Register(part), Dependence::None) => self.forget(*part),
            // Only plain bytes may depend on it: pairs are addresses, and leave traces in MEMPTR.
            (Operand::Register(part), _) if part.bits == 8 => {
                self.forget(*part);
                self.dependents.push((*part, value));
            }
            (Operand::Memory(memory), Dependence::None) if !self.is_counter(memory, z80)? => {}
            (Operand::Memory(memory), Dependence::Plus(step))
                if self.is_counter(memory, z80)? =>
            {
                (self.step, self.is_in_memptr) = (step, true)
            }
            _ => return None,
        }
        Some(())
    }

    fn forget(&mut self, written: RegisterPart) {
        self.dependents
            .retain(|(part, _)| part.id != written.id || part.mask() & !written.mask() != 0);
    }
}
