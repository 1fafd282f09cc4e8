//! The `MOVE` family, and the other instructions that only carry data or addresses about.

use super::operand::*;
use super::{Core, Outcome, high_register, low_register};
use crate::alu::sign_extend;
use crate::bus::Bus;
use crate::bus::WordOrder::{HighFirst, LowFirst};
use crate::cpu::{A0, SP};
use crate::decode::move_target_field;

/// `MOVE` from class `M` to class `T`.
#[inline(always)]
pub(super) fn move_data<B: Bus, const S: u32, const M: u8, const T: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let value = core.operand::<S, M>(opcode)?;
    core.cpu.flags.test::<S>(value);
    let field = move_target_field(opcode);
    if T == REGISTER {
        core.set_register::<S>(high_register(opcode), value);
    } else if T == PRE_DECREMENT {
        let address = core.pre_decrement(A0 + high_register(opcode), S);
        core.prefetch();
        return core.write::<S>(address, value, LowFirst);
    } else if T == OTHER && field == 0o71 && M != REGISTER && M != IMMEDIATE {
        // After a read from memory, the write goes ahead of the fetch that follows the address.
        let address = u32::from(core.extension()) << 16 | u32::from(core.take_word());
        core.write::<S>(address, value, HighFirst)?;
        core.refill();
    } else {
        let address = core.address::<T>(field, S);
        core.write::<S>(address, value, HighFirst)?;
    }
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn movea<B: Bus, const S: u32, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.cpu.registers[A0 + high_register(opcode)] =
        sign_extend::<S>(core.operand::<S, M>(opcode)?);
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn moveq<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.cpu.registers[high_register(opcode)] =
        core.cpu.flags.test::<4>(sign_extend::<1>(opcode.into()));
    core.prefetch();
    Ok(())
}

/// The numbers of the bits set in a `MOVEM` mask, lowest first.
#[inline(always)]
fn listed(mut mask: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize & 15);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

#[inline(always)]
pub(super) fn movem_store<B: Bus, const S: u32>(mut core: Core<B>, opcode: u16) -> Outcome {
    let mask = core.extension();
    if opcode & 0o70 == 0o40 {
        let pointer = A0 + low_register(opcode);
        let mut address = core.cpu.registers[pointer];
        for bit in listed(mask) {
            address = address.wrapping_sub(S);
            core.write::<S>(address, core.cpu.registers[15 - bit], LowFirst)?;
        }
        core.cpu.registers[pointer] = address;
    } else {
        let mut address = core.address::<OTHER>(opcode, S);
        for register in listed(mask) {
            core.write::<S>(address, core.cpu.registers[register], HighFirst)?;
            address = address.wrapping_add(S);
        }
    }
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn movem_load<B: Bus, const S: u32>(mut core: Core<B>, opcode: u16) -> Outcome {
    let mask = core.extension();
    let mut address = core.address::<OTHER>(opcode, 0);
    for register in listed(mask) {
        core.cpu.registers[register] = sign_extend::<S>(core.read::<S>(address)?);
        address = address.wrapping_add(S);
    }
    // The chip reads one word too many and drops it. Devices see that read, but it is no more a
    // use of the data than a prefetch is.
    core.require_even(address, crate::bus::Purpose::Read)?;
    core.fetch(address);
    if opcode & 0o70 == 0o30 {
        core.cpu.registers[A0 + low_register(opcode)] = address;
    }
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn movep<B: Bus, const S: u32>(mut core: Core<B>, opcode: u16) -> Outcome {
    let start = core.address::<DISPLACED>(opcode, S);
    let register = high_register(opcode);
    let mut loaded = 0;
    for byte in 0..S {
        let address = start.wrapping_add(2 * byte);
        if opcode & 0x80 == 0 {
            loaded = loaded << 8 | core.read::<1>(address)?;
        } else {
            core.write::<1>(
                address,
                core.cpu.registers[register] >> (8 * (S - 1 - byte)),
                HighFirst,
            )?;
        }
    }
    if opcode & 0x80 == 0 {
        core.set_register::<S>(register, loaded);
    }
    core.prefetch();
    Ok(())
}

/// The address that `LEA` and `PEA` take. With no read to hide it behind, indexing costs more.
#[inline(always)]
fn bare_address<B: Bus, const M: u8>(core: &mut Core<B>, opcode: u16) -> u32 {
    let address = core.address::<M>(opcode, 4);
    if M == OTHER && is_indexed(opcode) {
        core.idle(2);
    }
    address
}

#[inline(always)]
pub(super) fn lea<B: Bus, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.cpu.registers[A0 + high_register(opcode)] = bare_address::<B, M>(&mut core, opcode);
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn pea<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let address = bare_address::<B, OTHER>(&mut core, opcode);
    let absolute = opcode & 0o76 == 0o70;
    if !absolute {
        core.prefetch();
    }
    core.push(address)?;
    if absolute {
        core.prefetch();
    }
    Ok(())
}

#[inline(always)]
pub(super) fn exg<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let first = high_register(opcode) + if opcode & 0xF8 == 0x48 { A0 } else { 0 };
    core.cpu.registers.swap(first, usize::from(opcode & 15));
    core.prefetch();
    core.idle(2);
    Ok(())
}

#[inline(always)]
pub(super) fn swap<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.modify::<4, REGISTER>(opcode, 0, |flags, value| flags.test::<4>(value.rotate_left(16)))
}

#[inline(always)]
pub(super) fn ext<B: Bus, const S: u32>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.modify::<S, REGISTER>(opcode, 0, |flags, value| {
        flags.test::<S>(if S == 4 { sign_extend::<2>(value) } else { sign_extend::<1>(value) })
    })
}

#[inline(always)]
pub(super) fn link<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let frame = A0 + low_register(opcode);
    let displacement = core.signed_extension();
    core.push(core.cpu.registers[frame])?;
    core.cpu.registers[frame] = core.cpu.registers[SP];
    core.cpu.registers[SP] = core.cpu.registers[SP].wrapping_add(displacement);
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn unlk<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let frame = A0 + low_register(opcode);
    let saved = core.read::<4>(core.cpu.registers[frame])?;
    core.cpu.registers[SP] = core.cpu.registers[frame].wrapping_add(4);
    core.cpu.registers[frame] = saved;
    core.prefetch();
    Ok(())
}
