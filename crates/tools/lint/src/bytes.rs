//! What an instruction touches, and which bytes of an effect's sources decide each byte of its result.
//!
//! Both passes follow values a byte at a time. That is what keeps `move.b` then `andi.w #$F` from
//! looking like a read of the byte above, and lets a stale upper half be seen.

use sameframe_machine::isa::{Effect, Flow, Instruction, MemoryOperand, Op, Operand, Target};
use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Oracle, Tooling};
use smallvec::SmallVec;

/// The instruction at `pc`, as memory holds it now.
pub(crate) fn describe(machine: &dyn Machine, pc: Address) -> Instruction {
    machine.isa().describe(pc, &Oracle::code_at(machine, pc))
}

/// The memory that an instruction reads or writes, each operand once, with whether it is written.
pub(crate) fn accesses(
    instruction: &Instruction,
) -> impl Iterator<Item = (MemoryOperand, bool)> + use<> {
    let mut found = SmallVec::<[(MemoryOperand, bool); 2]>::new();
    for effect in &instruction.effects {
        let reads = effect.sources.iter().map(|&source| (source, false));
        for (operand, is_write) in reads.chain([(effect.target, true)]) {
            let Operand::Memory(memory) = operand else { continue };
            match found.iter_mut().find(|known| known.0 == memory) {
                Some(known) => known.1 |= is_write,
                None => found.push((memory, is_write)),
            }
        }
    }
    found.into_iter()
}

/// The width of an operand in bytes.
pub(crate) fn width(operand: Operand) -> u8 {
    match operand {
        Operand::Register(part) => part.bits.div_ceil(8),
        Operand::Memory(memory) => memory.width,
        Operand::Constant(_) | Operand::AddressOf(_) => 4,
    }
}

/// A mask of the lowest `count` bytes.
pub(crate) fn lowest(count: u8) -> u16 {
    ((1u32 << count.min(16)) - 1) as u16
}

/// The bytes of `source` that decide byte number `byte` of the target. Byte 0 is the least significant.
pub(crate) fn deciding(
    instruction: &Instruction,
    effect: &Effect,
    source: Operand,
    byte: u8,
) -> u16 {
    let all = lowest(width(source));
    let same = 1 << byte.min(15);
    let constant = match effect.sources[..] {
        [_, Operand::Constant(value)] => Some(u64::from(value)),
        _ => None,
    };
    let constant_byte = constant.filter(|_| byte < 4).map(|value| (value >> (8 * byte)) as u8);
    let is_flags = matches!(effect.target, Operand::Register(part) if part.bits < 8);
    let bits_at = |low: i64| {
        (low..low + 8)
            .filter(|bit| (0..128).contains(bit))
            .fold(0, |mask, bit| mask | 1 << (bit / 8))
    };
    all & match (effect.op, instruction.mnemonic, constant) {
        (_, "andi" | "and", Some(mask)) if is_flags => (0..4)
            .filter(|byte| mask >> (8 * byte) & 0xFF != 0)
            .fold(0, |kept, byte| kept | 1 << byte),
        // The bit is nearly always in the part of the register that was last loaded, which starts here.
        (_, "btst" | "bset" | "bclr" | "bchg", _) if is_flags => 1,
        (_, "bset" | "bclr" | "bchg", _) if source == effect.target => same,
        _ if is_flags => all,
        (Op::Copy, ..) if matches!(source, Operand::AddressOf(_)) => all,
        (Op::And, ..) if constant_byte == Some(0) => 0,
        (Op::Or, ..) if constant_byte == Some(0xFF) => 0,
        (Op::Copy | Op::And | Op::Or, ..) | (_, "eor" | "eori" | "not" | "xor" | "xori", _) => same,
        (Op::SignExtend, ..) => 1 << byte.min(width(source) - 1),
        (Op::ShiftLeft, _, Some(count)) => bits_at(8 * i64::from(byte) - count as i64),
        (_, "lsr" | "srl", Some(count)) => bits_at(8 * i64::from(byte) + count as i64),
        (Op::Add | Op::Subtract | Op::ShiftLeft, ..) => lowest(byte + 1),
        _ => all,
    }
}

/// Whether the effect loads half of an unaligned value. Such loads come in pairs that replace the
/// whole register, so neither depends on what it held.
pub(crate) fn is_half_load(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic, "lwl" | "lwr" | "ldl" | "ldr")
}

/// The operands that decide where control goes.
pub(crate) fn steering(instruction: &Instruction) -> &[Operand] {
    match &instruction.flow {
        Flow::Branch { tests, .. } => tests,
        Flow::Jump(Target::Computed(target)) | Flow::Call(Target::Computed(target)) => {
            std::slice::from_ref(target)
        }
        _ => &[],
    }
}
