//! A value that is to be explained, and how it is named.

use sameframe_machine::isa::{Effect, Instruction, Isa, Operand, RegisterPart};
use sameframe_machine::{Address, Machine, Moment};

use crate::tape::interrupts_in_progress;
use crate::{Hex, Inquiry, Origin, TracedValue, disc};

/// A routine's variables are this near the stack pointer.
const MAX_STACK_BYTES: u32 = 0x4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Register(RegisterPart),
    Memory(Address, u8),
    Disc { sector: u32, offset: u16, width: u8 },
}

/// A value to be explained: what `place` held as the step at `moment` began.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub place: Place,
    pub moment: Moment,
    pub value: Option<u128>,
    pub interrupts: u8,
    pub is_pointer: bool,
    /// It is memory outside the stack.
    pub is_variable: bool,
    /// The registers that chose a memory place.
    pub pointers: Vec<Question>,
}

impl Question {
    pub fn about(machine: &dyn Machine, place: Place, is_pointer: bool) -> Self {
        let value = match place {
            Place::Register(part) => Some(part.extract(machine.register(part.id))),
            Place::Memory(at, width) => {
                let mut bytes = vec![0; width.into()];
                machine.peek(at, &mut bytes).ok().map(|()| number(machine, &bytes))
            }
            Place::Disc { .. } => None,
        };
        Self {
            place,
            moment: machine.now(),
            value,
            interrupts: interrupts_in_progress(machine),
            is_pointer,
            is_variable: matches!(place, Place::Memory(at, _) if !is_on_stack(machine, at)),
            pointers: Vec::new(),
        }
    }

    /// For a place that the machine cannot read.
    pub fn holding(machine: &dyn Machine, place: Place, bytes: &[u8]) -> Self {
        Self { value: Some(number(machine, bytes)), ..Self::about(machine, place, false) }
    }

    /// The questions that reading `operand` raises. A constant raises none.
    pub fn about_operand(machine: &dyn Machine, operand: &Operand) -> Vec<Self> {
        let register = |part, is_pointer| Self::about(machine, Place::Register(part), is_pointer);
        let cpu = machine.isa().architecture();
        let is_fixed = |part: &RegisterPart| {
            part.id == cpu.stack_pointer || Some(part.id) == cpu.global_pointer
        };
        match operand {
            Operand::Constant(_) => Vec::new(),
            Operand::Register(part) => vec![register(*part, false)],
            Operand::AddressOf(address) => {
                address.registers().map(|part| register(part, false)).collect()
            }
            Operand::Memory(memory) => {
                let (at, width) = memory.resolve(|id| machine.register(id));
                let pointers = memory.address.registers().filter(|part| !is_fixed(part));
                let is_by_stack_pointer =
                    memory.address.base.is_some_and(|base| base.id == cpu.stack_pointer);
                let plain =
                    Self::about(machine, Place::Memory(machine.canonical(at), width), false);
                vec![Self {
                    pointers: pointers.map(|part| register(part, true)).collect(),
                    is_variable: plain.is_variable && !is_by_stack_pointer,
                    ..plain
                }]
            }
        }
    }
}

impl Inquiry<'_> {
    /// A question as a trace shows it before it is answered.
    pub(crate) fn unanswered(&self, question: &Question) -> TracedValue {
        let machine = self.past.machine();
        let (name, register, address, bits) = match question.place {
            Place::Register(part) => {
                let whole = machine.isa().registers()[usize::from(part.id)].name;
                (part_name(machine.isa(), part), Some(whole), None, part.bits)
            }
            Place::Memory(at, width) => {
                let name = self.names.name_of_bytes(machine, at, width.into());
                let port = machine.port_name(at).filter(|_| question.value.is_none());
                let name = (name.or_else(|| port.map(|port| format!("{} {port}", Hex(at)))))
                    .unwrap_or_else(|| Hex(at).to_string());
                (format!("[{name}]"), None, Some(Hex(at)), width * 8)
            }
            Place::Disc { sector, offset, width } => {
                let name = self.names.disc().map(|disc| disc::name(disc, sector, offset));
                (name.unwrap_or_default(), None, None, width * 8)
            }
        };
        TracedValue {
            name,
            register,
            address,
            bits,
            value: question.value.map(|value| value as u64),
            is_pointer: question.is_pointer,
            origin: Origin::NotFollowed,
            writer: None,
            inputs: Vec::new(),
            is_variable: question.is_variable,
            rank: 0,
        }
    }
}

fn number(machine: &dyn Machine, bytes: &[u8]) -> u128 {
    let append = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
    match machine.isa().architecture().is_big_endian {
        true => bytes.iter().fold(0, append),
        false => bytes.iter().rev().fold(0, append),
    }
}

/// Whether a canonical address is in the frame of a call that is in progress.
fn is_on_stack(machine: &dyn Machine, at: Address) -> bool {
    let top = machine.canonical(machine.stack_pointer());
    let frames = machine.call_stack().frames().iter();
    let mut depths = frames.map(|frame| machine.canonical(frame.stack_pointer).wrapping_sub(top));
    depths.any(|depth| depth < MAX_STACK_BYTES && at.wrapping_sub(top) < depth)
}

/// The sources of the chosen effects of the instruction that `machine` stands before.
pub(crate) fn sources(
    machine: &dyn Machine,
    instruction: &Instruction,
    chosen: impl Fn(&Effect) -> bool,
) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    for operand in instruction
        .effects
        .iter()
        .filter(|effect| chosen(effect))
        .flat_map(|effect| &effect.sources)
    {
        for question in Question::about_operand(machine, operand) {
            if questions.iter().all(|known| known.place != question.place) {
                questions.push(question);
            }
        }
    }
    questions
}

/// `d0.w`, `ZV`, `sr bits 8-10`.
fn part_name(isa: &dyn Isa, part: RegisterPart) -> String {
    let cpu = isa.architecture();
    let bits = usize::from(part.low_bit)..usize::from(part.low_bit) + usize::from(part.bits);
    let flags = cpu.flags.filter(|flags| flags.register == part.id);
    if let Some(letters) = flags.and_then(|flags| flags.letters.get(bits.clone())) {
        return letters.chars().rev().collect();
    }
    let whole = isa.registers()[usize::from(part.id)].name;
    if part.low_bit != 0 {
        return format!("{whole} bits {}-{}", bits.start, bits.end - 1);
    }
    let suffix = cpu.size_suffixes.iter().find(|&&(bits, _)| bits == part.bits);
    format!("{whole}{}", suffix.map_or("", |&(_, suffix)| suffix))
}
