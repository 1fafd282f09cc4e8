//! Shifts, rotations, single-bit operations, `Scc` and `TAS`.

use super::operand::*;
use super::{ADDRESS_MASK, Core, Outcome, high_register, low_register};
use crate::bus::{BUS_CYCLE, Bus};
use crate::decode::{Bit, Shift, quick_count};

#[inline(always)]
pub(super) fn shift_register<B: Bus, const O: usize, const S: u32, const QUICK: bool>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let count =
        if QUICK { quick_count(opcode) } else { core.cpu.registers[high_register(opcode)] % 64 };
    let clocks = 2 * count + if S == 4 { 4 } else { 2 };
    core.modify::<S, REGISTER>(opcode, clocks, |flags, value| {
        flags.shift::<S>(Shift::ALL[O], value, count)
    })
}

#[inline(always)]
pub(super) fn shift_memory<B: Bus, const O: usize>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.modify::<2, OTHER>(opcode, 0, |flags, value| flags.shift::<2>(Shift::ALL[O], value, 1))
}

#[inline(always)]
pub(super) fn bit<B: Bus, const O: usize, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let operation = Bit::ALL[O];
    let number = if opcode & 0x100 == 0 {
        core.immediate::<1>()
    } else {
        core.cpu.registers[high_register(opcode)]
    };
    let mask = 1u32 << (number % if M == REGISTER { 32 } else { 8 });
    if operation == Bit::Btst {
        core.cpu.flags.zero = core.operand::<1, M>(opcode)? & mask == 0;
        core.prefetch();
        core.idle(if M == REGISTER || M == IMMEDIATE { 2 } else { 0 });
        return Ok(());
    }
    let change = |flags: &mut crate::cpu::Flags, value: u32| {
        flags.zero = value & mask == 0;
        match operation {
            Bit::Bchg => value ^ mask,
            Bit::Bclr => value & !mask,
            _ => value | mask,
        }
    };
    if M != REGISTER {
        return core.modify::<1, M>(opcode, 0, change);
    }
    let clocks = if operation == Bit::Bclr { 4 } else { 2 } + if mask > 0xFFFF { 2 } else { 0 };
    core.modify::<4, M>(opcode, clocks, change)
}

#[inline(always)]
pub(super) fn scc<B: Bus, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let (value, clocks) = if core.cpu.flags.hold((opcode >> 8) as u8) { (0xFF, 2) } else { (0, 0) };
    core.modify::<1, M>(opcode, clocks, |_, _| value)
}

#[inline(always)]
pub(super) fn tas<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    if opcode & 0o70 == 0 {
        let register = &mut core.cpu.registers[low_register(opcode)];
        *register = core.cpu.flags.test::<1>(*register) | 0x80;
    } else {
        let address = core.address::<OTHER>(opcode, 1);
        let value = core.read::<1>(address)?;
        core.cpu.flags.test::<1>(value);
        core.idle(2);
        core.bus.write_back_tas(&mut core.cpu.clock, address & ADDRESS_MASK, value as u8 | 0x80);
        core.cpu.clock.now += BUS_CYCLE;
    }
    core.prefetch();
    Ok(())
}
