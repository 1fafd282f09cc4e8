//! Addition, subtraction, comparison and logic, in all their forms.

use super::operand::*;
use super::{Core, Outcome, high_register, low_register};
use crate::alu::sign_extend;
use crate::bus::{Bus, WordOrder};
use crate::cpu::A0;
use crate::decode::{Binary, Extended, Unary, quick_count};

/// Clocks that a long operation takes to work on a register's upper half. Half of them hide behind
/// a read from memory, and a comparison saves half by storing nothing.
#[inline(always)]
fn upper_half_clocks(operation: Binary, source_class: u8) -> u32 {
    if operation != Binary::Cmp && (source_class == REGISTER || source_class == IMMEDIATE) {
        4
    } else {
        2
    }
}

/// `<ea>,Dn`.
#[inline(always)]
pub(super) fn into_data<B: Bus, const O: usize, const S: u32, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let source = core.operand::<S, M>(opcode)?;
    let register = high_register(opcode);
    let result = core.cpu.flags.binary::<S>(Binary::ALL[O], core.cpu.registers[register], source);
    if Binary::ALL[O] != Binary::Cmp {
        core.set_register::<S>(register, result);
    }
    core.prefetch();
    if S == 4 {
        core.idle(upper_half_clocks(Binary::ALL[O], M));
    }
    Ok(())
}

/// `ADDA`, `SUBA` and `CMPA`.
#[inline(always)]
pub(super) fn into_address<B: Bus, const O: usize, const S: u32, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let source = sign_extend::<S>(core.operand::<S, M>(opcode)?);
    let register = &mut core.cpu.registers[A0 + high_register(opcode)];
    match Binary::ALL[O] {
        Binary::Add => *register = register.wrapping_add(source),
        Binary::Sub => *register = register.wrapping_sub(source),
        _ => _ = core.cpu.flags.binary::<4>(Binary::Cmp, *register, source),
    }
    core.prefetch();
    core.idle(upper_half_clocks(Binary::ALL[O], if S == 2 { REGISTER } else { M }));
    Ok(())
}

#[inline(always)]
fn into_operand<B: Bus, const O: usize, const S: u32, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
    source: u32,
) -> Outcome {
    let clocks =
        if S == 4 && M == REGISTER { upper_half_clocks(Binary::ALL[O], REGISTER) } else { 0 };
    if Binary::ALL[O] != Binary::Cmp {
        return core.modify::<S, M>(opcode, clocks, |flags, target| {
            flags.binary::<S>(Binary::ALL[O], target, source)
        });
    }
    let target = core.operand::<S, M>(opcode)?;
    core.cpu.flags.binary::<S>(Binary::Cmp, target, source);
    core.prefetch();
    core.idle(clocks);
    Ok(())
}

/// `Dn,<ea>`.
#[inline(always)]
pub(super) fn from_data<B: Bus, const O: usize, const S: u32, const M: u8>(
    core: Core<B>,
    opcode: u16,
) -> Outcome {
    let source = core.cpu.registers[high_register(opcode)];
    into_operand::<B, O, S, M>(core, opcode, source)
}

/// `#<data>,<ea>`.
#[inline(always)]
pub(super) fn from_immediate<B: Bus, const O: usize, const S: u32, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let source = core.immediate::<S>();
    into_operand::<B, O, S, M>(core, opcode, source)
}

/// `ADDQ` and `SUBQ`, but for address registers.
#[inline(always)]
pub(super) fn from_quick<B: Bus, const O: usize, const S: u32, const M: u8>(
    core: Core<B>,
    opcode: u16,
) -> Outcome {
    into_operand::<B, O, S, M>(core, opcode, quick_count(opcode))
}

#[inline(always)]
pub(super) fn quick_into_address<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let amount =
        if opcode & 0x100 == 0 { quick_count(opcode) } else { quick_count(opcode).wrapping_neg() };
    let register = &mut core.cpu.registers[A0 + low_register(opcode)];
    *register = register.wrapping_add(amount);
    core.prefetch();
    core.idle(4);
    Ok(())
}

#[inline(always)]
pub(super) fn cmpm<B: Bus, const S: u32>(mut core: Core<B>, opcode: u16) -> Outcome {
    let source = core.operand::<S, POST_INCREMENT>(opcode)?;
    into_operand::<B, { Binary::Cmp as usize }, S, POST_INCREMENT>(core, opcode >> 9, source)
}

#[inline(always)]
pub(super) fn unary<B: Bus, const O: usize, const S: u32, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let clocks = if S == 4 || Unary::ALL[O] == Unary::Nbcd { 2 } else { 0 };
    core.modify::<S, M>(opcode, clocks, |flags, value| flags.unary::<S>(Unary::ALL[O], value))
}

#[inline(always)]
pub(super) fn tst<B: Bus, const S: u32, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let value = core.operand::<S, M>(opcode)?;
    core.cpu.flags.test::<S>(value);
    core.prefetch();
    Ok(())
}

/// `ADDX`, `SUBX`, `ABCD` and `SBCD`.
#[inline(always)]
pub(super) fn extended<B: Bus, const O: usize, const S: u32>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let operation = Extended::ALL[O];
    if opcode & 0o10 == 0 {
        let source = core.cpu.registers[low_register(opcode)];
        let clocks = match operation {
            Extended::Abcd | Extended::Sbcd => 2,
            _ if S == 4 => 4,
            _ => 0,
        };
        return core.modify::<S, REGISTER>(opcode >> 9, clocks, |flags, target| {
            flags.extended::<S>(operation, target, source)
        });
    }
    core.idle(2);
    let (_, source) = read_downwards::<B, S>(&mut core, A0 + low_register(opcode))?;
    let (address, target) = read_downwards::<B, S>(&mut core, A0 + high_register(opcode))?;
    let result = core.cpu.flags.extended::<S>(operation, target, source);
    if S == 4 {
        core.write::<2>(address.wrapping_add(2), result, WordOrder::LowFirst)?;
        core.prefetch();
        return core.write::<2>(address, result >> 16, WordOrder::LowFirst);
    }
    core.prefetch();
    core.write::<S>(address, result, WordOrder::LowFirst)
}

/// Reads `-(An)`, low word first, and gives its address and value.
fn read_downwards<B: Bus, const S: u32>(
    core: &mut Core<B>,
    register: usize,
) -> Outcome<(u32, u32)> {
    if S == 4 {
        let low = core.read::<2>(core.cpu.registers[register].wrapping_sub(2))?;
        let address = core.pre_decrement(register, S);
        return Ok((address, core.read::<2>(address)? << 16 | low));
    }
    let address = core.pre_decrement(register, S);
    Ok((address, core.read::<S>(address)?))
}
