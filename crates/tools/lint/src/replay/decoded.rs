//! Instructions as the run-time pass needs them, decoded once and kept until their bytes are written.

use std::collections::{BTreeSet, HashMap};

use sameframe_machine::isa::{
    Instruction, MAX_LENGTH, MemoryOperand, Op, Operand, RegisterId, RegisterPart,
};
use sameframe_machine::{Address, Machine};
use smallvec::SmallVec;

use crate::bytes::{accesses, deciding, describe, is_half_load, lowest, steering, width};

/// Registers with higher numbers (coprocessors', mostly) are not followed.
pub(super) const REGISTERS: usize = 34;
const RECENT: usize = 1 << 16;
/// A game that keeps making new code starts afresh after this many instructions.
const MAX_DECODED: usize = 1 << 20;

/// How an instruction gives a register a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Making {
    /// From its own old value.
    Updated,
    Popped,
    Loaded,
    /// From another register, perhaps plus a constant.
    From(RegisterId),
    Otherwise,
}

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub register: RegisterId,
    pub bytes: u8,
    pub making: Making,
}

pub(super) struct Decoded {
    pub instruction: Instruction,
    /// Its canonical address.
    pub at: Address,
    pub is_current: bool,
    /// One bit for each register that it reads or writes.
    pub touches: u64,
    /// The low four bytes of registers that it reads, other than to push them.
    pub reads: SmallVec<[(RegisterId, u8); 4]>,
    pub writes: SmallVec<[Write; 2]>,
    pub loads: SmallVec<[MemoryOperand; 1]>,
    /// Its loads and stores, with whether each is a store.
    pub accesses: SmallVec<[(MemoryOperand, bool); 1]>,
    /// It writes a register that can be the base of an address.
    pub moves_pointers: bool,
    /// How far it raises the stack pointer.
    pub releases: u32,
    /// Where it was seen to jump or call, if that is computed.
    pub destinations: BTreeSet<Address>,
}

impl Decoded {
    fn new(machine: &dyn Machine, pc: Address) -> Self {
        let instruction = describe(machine, pc);
        let pointers = &machine.isa().architecture().address_registers;
        let is_pointer = |to| matches!(to, Operand::Register(part) if pointers.contains(&part.id));
        let mut decoded = Self {
            instruction: Instruction::plain(pc, instruction.length, ""),
            at: machine.canonical(pc),
            is_current: true,
            touches: 0,
            reads: SmallVec::new(),
            writes: SmallVec::new(),
            loads: SmallVec::new(),
            accesses: accesses(&instruction).collect(),
            moves_pointers: instruction.effects.iter().any(|effect| is_pointer(effect.target)),
            releases: 0,
            destinations: BTreeSet::new(),
        };
        steering(&instruction).iter().for_each(|&operand| decoded.read(operand, u16::MAX));
        decoded.add_effects(&instruction, machine.isa().stack_pointer());
        Self { instruction, ..decoded }
    }

    fn add_effects(&mut self, instruction: &Instruction, stack_pointer: RegisterId) {
        let is_stack = |operand| matches!(operand, Operand::Memory(it) if it.address.base.is_some_and(|base| base.id == stack_pointer));
        let is_push = instruction.effects.first().is_some_and(|effect| is_stack(effect.target));
        for effect in &instruction.effects {
            for &source in &effect.sources {
                let is_used = !(is_push || is_half_load(instruction))
                    || !matches!(source, Operand::Register(_));
                let bytes = (0..width(effect.target))
                    .fold(0, |all, byte| all | deciding(instruction, effect, source, byte));
                self.read(source, if is_used { bytes } else { 0 });
                match source {
                    Operand::Memory(memory) if !self.loads.contains(&memory) => {
                        self.loads.push(memory)
                    }
                    _ => {}
                }
            }
            let Operand::Register(target) = effect.target else {
                self.read(effect.target, 0);
                continue;
            };
            let making = match (effect.op, &effect.sources[..]) {
                (_, sources)
                    if sources.iter().any(
                        |it| matches!(it, Operand::Register(part) if part.id == target.id),
                    ) =>
                {
                    Making::Updated
                }
                (Op::Copy | Op::SignExtend, &[from @ Operand::Memory(_)]) if is_stack(from) => {
                    Making::Popped
                }
                (Op::Copy | Op::SignExtend, &[Operand::Memory(_)]) => Making::Loaded,
                (Op::Copy | Op::SignExtend, &[Operand::Register(from)])
                | (Op::Add, &[Operand::Register(from), Operand::Constant(_)]) => {
                    Making::From(from.id)
                }
                (Op::Copy, &[Operand::AddressOf(from)]) => {
                    from.base.map_or(Making::Otherwise, |base| Making::From(base.id))
                }
                _ => Making::Otherwise,
            };
            match (effect.op, &effect.sources[..]) {
                (Op::Add, &[_, Operand::Constant(by @ ..0x8000)])
                    if target.id == stack_pointer && making == Making::Updated =>
                {
                    self.releases = by;
                }
                _ if self.touch(target) && target.id != stack_pointer => {
                    self.writes.push(Write {
                        register: target.id,
                        bytes: low_bytes(target, u16::MAX),
                        making,
                    });
                }
                _ => {}
            }
        }
    }

    fn touch(&mut self, part: RegisterPart) -> bool {
        let is_followed = usize::from(part.id) < REGISTERS;
        self.touches |= u64::from(is_followed) << (part.id % 64);
        is_followed
    }

    fn read(&mut self, operand: Operand, bytes: u16) {
        match operand {
            Operand::Register(part) if self.touch(part) && bytes != 0 => {
                let read = (part.id, low_bytes(part, bytes));
                if !self.reads.contains(&read) {
                    self.reads.push(read);
                }
            }
            Operand::Memory(MemoryOperand { address, .. }) | Operand::AddressOf(address) => {
                address.registers().for_each(|part| self.read(Operand::Register(part), u16::MAX));
            }
            _ => {}
        }
    }
}

/// Which of a register's low four bytes are those `bytes` of `part`.
fn low_bytes(part: RegisterPart, bytes: u16) -> u8 {
    (u32::from(bytes & lowest(part.bits.div_ceil(8))) << (part.low_bit / 8) & 0xF) as u8
}

pub(super) struct Decoder {
    pub all: Vec<Decoded>,
    by_address: HashMap<Address, u32>,
    recent: Box<[u32]>,
}

impl Decoder {
    pub fn new() -> Self {
        Self { all: Vec::new(), by_address: HashMap::new(), recent: vec![u32::MAX; RECENT].into() }
    }

    /// The index of the instruction at `pc`, and whether it has only now been decoded.
    #[inline]
    pub fn find(&mut self, machine: &dyn Machine, pc: Address) -> (usize, bool) {
        let index = self.recent[(pc as usize >> 1) % RECENT] as usize;
        match self.all.get(index) {
            Some(decoded) if decoded.instruction.address == pc && decoded.is_current => {
                (index, false)
            }
            _ => self.find_slowly(machine, pc),
        }
    }

    #[inline(never)]
    fn find_slowly(&mut self, machine: &dyn Machine, pc: Address) -> (usize, bool) {
        if self.all.len() == MAX_DECODED {
            *self = Self::new();
        }
        let index = *self.by_address.entry(machine.canonical(pc)).or_insert(self.all.len() as u32);
        self.recent[(pc as usize >> 1) % RECENT] = index;
        let index = index as usize;
        match self.all.get_mut(index) {
            Some(decoded) if decoded.instruction.address == pc && decoded.is_current => {
                return (index, false);
            }
            Some(decoded) => *decoded = Decoded::new(machine, pc),
            None => self.all.push(Decoded::new(machine, pc)),
        }
        (index, true)
    }

    /// Forgets any instruction that covers the canonical address `at`.
    pub fn forget(&mut self, at: Address) {
        for back in 0..MAX_LENGTH as u32 {
            if let Some(&index) = self.by_address.get(&at.wrapping_sub(back)) {
                let decoded = &mut self.all[index as usize];
                decoded.is_current &= back >= decoded.instruction.length.into();
            }
        }
    }
}
