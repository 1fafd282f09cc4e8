//! Branches, calls and returns, and the instructions that work on the status register.

use super::exception::{self, CHK, TRAP_0, TRAPV, require_supervisor, trap_after};
use super::{Core, Outcome, high_register, low_register};
use crate::alu::sign_extend;
use crate::bus::{Bus, Transfer};
use crate::cpu::{A0, Flags, SP, Status};
use crate::decode::Binary;

/// Where a branch leads. The displacement is a byte of the opcode or, if `WIDE`, the next word.
#[inline(always)]
fn branch_target<B: Bus, const WIDE: bool>(core: &Core<B>, opcode: u16) -> u32 {
    let displacement = if WIDE {
        sign_extend::<2>(core.cpu.next_word.into())
    } else {
        sign_extend::<1>(opcode.into())
    };
    core.cpu.pc.wrapping_add(2).wrapping_add(displacement)
}

#[inline(always)]
pub(super) fn bcc<B: Bus, const CONDITION: u8, const WIDE: bool>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    if core.cpu.flags.hold(CONDITION) {
        let (from, to) = (core.cpu.pc, branch_target::<B, WIDE>(&core, opcode));
        core.idle(2);
        core.jump(to)?;
        if to <= from {
            core.bus.branched_back(&mut core.cpu.clock, from, to);
        }
        return Ok(());
    }
    core.idle(4);
    if WIDE {
        core.extension();
    }
    core.prefetch();
    Ok(())
}

/// `DBcc`. `COUNT_ONLY` is `DBF`, by far the commonest.
#[inline(always)]
pub(super) fn dbcc<B: Bus, const COUNT_ONLY: bool>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.idle(2);
    if !COUNT_ONLY && core.cpu.flags.hold((opcode >> 8) as u8) {
        core.idle(2);
    } else {
        let (register, target) = (low_register(opcode), branch_target::<B, true>(&core, opcode));
        let count = core.cpu.registers[register] as u16;
        // The chip fetches from the target before it knows whether the count ran out.
        let pc = core.cpu.pc;
        core.begin_jump(target)?;
        core.set_register::<2>(register, count.wrapping_sub(1).into());
        if count != 0 {
            core.refill();
            return Ok(());
        }
        core.cpu.pc = pc;
    }
    core.extension();
    core.prefetch();
    Ok(())
}

#[inline(always)]
fn announce_call<B: Bus>(core: &mut Core<B>, returns_to: u32) {
    let (from, to, sp) = (core.cpu.last_pc, core.cpu.pc, core.cpu.registers[SP]);
    core.announce(Transfer::Call { from, to, returns_to, sp });
}

#[inline(always)]
pub(super) fn bsr<B: Bus, const WIDE: bool>(mut core: Core<B>, opcode: u16) -> Outcome {
    let target = branch_target::<B, WIDE>(&core, opcode);
    let returns_to = core.cpu.pc.wrapping_add(if WIDE { 4 } else { 2 });
    core.idle(2);
    core.push(returns_to)?;
    core.jump(target)?;
    announce_call(&mut core, returns_to);
    Ok(())
}

/// The address of `JMP` or `JSR`, which do not refill a queue that they are about to empty.
#[inline(always)]
fn jump_target<B: Bus>(core: &mut Core<B>, opcode: u16) -> u32 {
    let base = match opcode & 0o77 {
        ..0o30 => return core.cpu.registers[A0 + low_register(opcode)],
        0o71 => return u32::from(core.extension()) << 16 | u32::from(core.take_word()),
        0o30..0o70 => core.cpu.registers[A0 + low_register(opcode)],
        0o70 => 0,
        _ => core.cpu.pc.wrapping_add(2),
    };
    let word = core.take_word();
    if super::operand::is_indexed(opcode) {
        core.idle(6);
        return core.indexed(base, word);
    }
    core.idle(2);
    base.wrapping_add(sign_extend::<2>(word.into()))
}

#[inline(always)]
pub(super) fn jmp<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let target = jump_target(&mut core, opcode);
    core.jump(target)
}

#[inline(always)]
pub(super) fn jsr<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    let target = jump_target(&mut core, opcode);
    let returns_to = core.cpu.pc.wrapping_add(2);
    core.begin_jump(target)?;
    core.push(returns_to)?;
    core.refill();
    announce_call(&mut core, returns_to);
    Ok(())
}

/// `RTS`, or `RTR` if `WITH_FLAGS`.
#[inline(always)]
pub(super) fn rts<B: Bus, const WITH_FLAGS: bool>(mut core: Core<B>, _: u16) -> Outcome {
    if WITH_FLAGS {
        core.cpu.flags = Flags::from_bits(core.pop::<2>()? as u16);
    }
    let (from, sp) = (core.cpu.last_pc, core.cpu.registers[SP]);
    let to = core.pop::<4>()?;
    core.jump(to)?;
    core.announce(Transfer::Return { from, to, sp });
    Ok(())
}

#[inline(always)]
pub(super) fn rte<B: Bus>(mut core: Core<B>, _: u16) -> Outcome {
    require_supervisor(&mut core)?;
    let (from, sp) = (core.cpu.last_pc, core.cpu.registers[SP]);
    let sr = core.pop::<2>()?;
    let to = core.pop::<4>()?;
    core.cpu.set_sr(sr as u16);
    core.jump(to)?;
    core.announce(Transfer::ReturnFromException { from, to, sp });
    Ok(())
}

#[inline(always)]
pub(super) fn nop<B: Bus>(mut core: Core<B>, _: u16) -> Outcome {
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn trap<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    core.idle(4);
    trap_after(core, TRAP_0 + (opcode & 15) as u8)
}

#[inline(always)]
pub(super) fn trapv<B: Bus>(mut core: Core<B>, _: u16) -> Outcome {
    core.prefetch();
    if core.cpu.flags.overflow {
        let (from, returns_to) = (core.cpu.last_pc, core.cpu.pc);
        return exception::take(core, TRAPV, from, returns_to);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn chk<B: Bus, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let bound = core.operand::<2, M>(opcode)? as i16;
    let value = core.cpu.flags.test::<2>(core.cpu.registers[high_register(opcode)]) as i16;
    if (0..=bound).contains(&value) {
        core.idle(6);
        core.prefetch();
        return Ok(());
    }
    // The upper bound is tested first, and an overflow in that subtraction also counts as failure.
    core.idle(if bound.checked_sub(value).is_none_or(|room| room < 0) { 8 } else { 10 });
    trap_after(core, CHK)
}

#[inline(always)]
pub(super) fn reset<B: Bus>(mut core: Core<B>, _: u16) -> Outcome {
    require_supervisor(&mut core)?;
    core.idle(4);
    core.bus.reset_devices(&mut core.cpu.clock);
    core.idle(124);
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn stop<B: Bus>(mut core: Core<B>, _: u16) -> Outcome {
    require_supervisor(&mut core)?;
    core.cpu.set_sr(core.cpu.next_word);
    // The queue stays stale: only an exception leads on from here.
    core.cpu.pc = core.cpu.pc.wrapping_add(4);
    core.cpu.status = Status::Stopped;
    core.idle(4);
    Ok(())
}

#[inline(always)]
pub(super) fn move_usp<B: Bus>(mut core: Core<B>, opcode: u16) -> Outcome {
    require_supervisor(&mut core)?;
    let register = &mut core.cpu.registers[A0 + low_register(opcode)];
    if opcode & 8 == 0 {
        core.cpu.inactive_sp = *register;
    } else {
        *register = core.cpu.inactive_sp;
    }
    core.prefetch();
    Ok(())
}

#[inline(always)]
pub(super) fn move_from_sr<B: Bus, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let sr = core.cpu.sr();
    core.modify::<2, M>(opcode, 2, |_, _| sr.into())
}

/// Ends an instruction that sets the status register, or only its low byte. The queue is fetched
/// afresh, since the mode may have changed.
fn set_status<B: Bus>(mut core: Core<B>, whole: bool, value: u16) -> Outcome {
    if whole {
        core.cpu.set_sr(value);
    } else {
        core.cpu.flags = Flags::from_bits(value);
    }
    core.jump(core.cpu.pc.wrapping_add(2))
}

#[inline(always)]
pub(super) fn move_to_status<B: Bus, const M: u8>(mut core: Core<B>, opcode: u16) -> Outcome {
    let whole = opcode & 0x200 != 0;
    if whole {
        require_supervisor(&mut core)?;
    }
    let value = core.operand::<2, M>(opcode)?;
    core.idle(4);
    set_status(core, whole, value as u16)
}

#[inline(always)]
pub(super) fn logic_on_status<B: Bus, const O: usize>(mut core: Core<B>, opcode: u16) -> Outcome {
    let whole = opcode & 0x40 != 0;
    if whole {
        require_supervisor(&mut core)?;
    }
    let source = core.immediate::<2>();
    let value = Flags::default().binary::<2>(Binary::ALL[O], core.cpu.sr().into(), source);
    core.idle(8);
    set_status(core, whole, value as u16)
}
