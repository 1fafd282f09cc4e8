//! Which registers an instruction reads and writes, decoded once.

use sameframe_machine::isa::{
    Flow, Instruction, MAX_LENGTH, MemoryOperand, Op, Operand, RegisterId, Span, Target,
};
use sameframe_machine::{Address, Machine};
use smallvec::SmallVec;

const SLOTS: usize = 1 << 14;

/// Registers, each with some of its bits.
type Parts = SmallVec<[(RegisterId, u128); 2]>;

#[derive(Clone, Default)]
pub(crate) struct Decoded {
    /// But for those that it only `pushes`.
    pub reads: Parts,
    pub writes: Parts,
    /// The registers that it copies to the stack, and where.
    pub pushes: Vec<(RegisterId, u128, MemoryOperand)>,
    /// Whether it is of the kind that only ever saves registers.
    pub is_save: bool,
    /// Whether all that it reads of memory is copied to registers.
    pub is_load: bool,
    pub reads_memory: bool,
    pub writes_memory: bool,
    /// The base register of what it writes in memory.
    pub store_base: Option<RegisterId>,
    /// What it copies to memory other than the stack, and from where.
    pub stores: SmallVec<[(MemoryOperand, Operand); 1]>,
    pub moves_stack: bool,
    pub is_return: bool,
}

impl Decoded {
    pub fn at(machine: &dyn Machine, pc: Address) -> Self {
        let (bytes, length) = code(machine, pc);
        Self::of(&machine.isa().describe(pc, &bytes[..length]), machine.isa().stack_pointer())
    }

    fn of(instruction: &Instruction, stack_pointer: RegisterId) -> Self {
        let mut decoded = Self {
            is_save: instruction.mnemonic == "movem",
            is_return: instruction.flow == Flow::Return,
            ..Self::default()
        };
        match &instruction.flow {
            Flow::Branch { tests, .. } => {
                tests.iter().for_each(|&test| decoded.read(test, u128::MAX))
            }
            Flow::Jump(Target::Computed(target)) | Flow::Call(Target::Computed(target)) => {
                decoded.read(*target, u128::MAX);
            }
            _ => {}
        }
        let is_on_stack = |memory: MemoryOperand| {
            memory.address.base.is_some_and(|base| base.id == stack_pointer)
        };
        let is_push = instruction.effects.iter().any(|effect| {
            matches!((effect.op, effect.target), (Op::Copy, Operand::Memory(to)) if is_on_stack(to))
        });
        for effect in &instruction.effects {
            match (effect.op, effect.target, &effect.sources[..]) {
                (Op::Copy, Operand::Memory(to), &[Operand::Register(from)])
                    if is_on_stack(to) && from.id != stack_pointer =>
                {
                    decoded.pushes.push((from.id, from.mask(), to));
                }
                // The flags that a push sets.
                (Op::Other, Operand::Register(_), &[Operand::Register(_)]) if is_push => {}
                (
                    Op::And,
                    _,
                    &[Operand::Register(part), Operand::Constant(kept)]
                    | &[Operand::Constant(kept), Operand::Register(part)],
                ) => {
                    decoded.read(Operand::Register(part), u128::from(kept) << part.low_bit);
                }
                (op, target, sources) => {
                    // Two half loads fill a register between them, whatever it held.
                    let is_half = |source: &Operand| matches!(source, Operand::Memory(own) if !matches!(own.span, Span::Whole | Span::Aligned));
                    let is_half_load = sources.iter().any(is_half);
                    for &source in sources {
                        let is_own = matches!((source, target), (Operand::Register(a), Operand::Register(b)) if a.id == b.id);
                        decoded.read(source, if is_half_load && is_own { 0 } else { u128::MAX });
                    }
                    decoded.is_load |= matches!(
                        (op, target, sources),
                        (Op::Copy | Op::SignExtend, Operand::Register(_), [Operand::Memory(_)])
                    );
                }
            }
            match effect.target {
                Operand::Register(part) => {
                    decoded.moves_stack |= part.id == stack_pointer;
                    add(&mut decoded.writes, part.id, part.mask());
                }
                Operand::Memory(memory) => {
                    decoded.read(Operand::AddressOf(memory.address), u128::MAX);
                    decoded.writes_memory = true;
                    if let (Op::Copy, &[source], false) =
                        (effect.op, &effect.sources[..], is_on_stack(memory))
                    {
                        decoded.stores.push((memory, source));
                    }
                    decoded.store_base = memory.address.base.map(|base| base.id);
                }
                Operand::Constant(_) | Operand::AddressOf(_) => {}
            }
        }
        decoded
    }

    fn read(&mut self, operand: Operand, bits: u128) {
        match operand {
            Operand::Register(part) => add(&mut self.reads, part.id, part.mask() & bits),
            Operand::Memory(MemoryOperand { address, .. }) | Operand::AddressOf(address) => {
                self.reads_memory |= matches!(operand, Operand::Memory(_));
                address.registers().for_each(|part| add(&mut self.reads, part.id, part.mask()));
            }
            Operand::Constant(_) => {}
        }
    }
}

fn add(parts: &mut Parts, id: RegisterId, mask: u128) {
    match parts.iter_mut().find(|(known, _)| *known == id) {
        Some((_, known)) => *known |= mask,
        None if mask != 0 => parts.push((id, mask)),
        None => {}
    }
}

fn code(machine: &dyn Machine, pc: Address) -> ([u8; MAX_LENGTH], usize) {
    let mut bytes = [0; MAX_LENGTH];
    let length =
        (1..=MAX_LENGTH).rev().find(|&length| machine.peek(pc, &mut bytes[..length]).is_ok());
    (bytes, length.unwrap_or(0))
}

struct Entry {
    pc: Address,
    bytes: [u8; MAX_LENGTH],
    /// The call during which its bytes were last looked at.
    call: u64,
    decoded: Decoded,
}

/// An overlay may replace code between calls, so each call looks at an instruction's bytes once.
pub(crate) struct Decoder {
    entries: Vec<Option<Box<Entry>>>,
    call: u64,
}

impl Decoder {
    pub fn new() -> Self {
        Self { entries: (0..SLOTS).map(|_| None).collect(), call: 0 }
    }

    pub fn begin_call(&mut self) {
        self.call += 1;
    }

    #[inline]
    pub fn find(&mut self, machine: &dyn Machine, pc: Address) -> &Decoded {
        let slot = &mut self.entries[(pc as usize >> 1) % SLOTS];
        if let Some(entry) = slot
            && entry.pc == pc
            && (entry.call == self.call || entry.bytes == code(machine, pc).0)
        {
            entry.call = self.call;
        } else {
            *slot = None;
        }
        let (call, decode) = (self.call, || Decoded::at(machine, pc));
        &slot
            .get_or_insert_with(|| {
                Box::new(Entry { pc, bytes: code(machine, pc).0, call, decoded: decode() })
            })
            .decoded
    }
}
