//! Multiplication and division, whose time depends on the operands because the microcode works
//! through them a bit at a time.

use super::exception::{ZERO_DIVIDE, trap_after};
use super::{Core, Outcome, high_register};
use crate::alu::sign_extend;
use crate::bus::Bus;

#[inline(always)]
pub(super) fn multiply<B: Bus, const SIGNED: bool, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let source = core.operand::<2, M>(opcode)? & 0xFFFF;
    let register = &mut core.cpu.registers[high_register(opcode)];
    // Unsigned, each one bit costs an addition; signed (Booth's method), each change of bit does.
    let (product, additions) = if SIGNED {
        (
            sign_extend::<2>(source).wrapping_mul(sign_extend::<2>(*register)),
            (source ^ source << 1) & 0xFFFF,
        )
    } else {
        (source * (*register & 0xFFFF), source)
    };
    *register = core.cpu.flags.test::<4>(product);
    core.prefetch();
    core.idle(34 + 2 * additions.count_ones());
    Ok(())
}

/// A division's idle clocks, and its remainder and quotient unless it overflows.
type Division = (u32, Option<(u16, u16)>);

fn divide_unsigned(dividend: u32, divisor: u16) -> Division {
    let divisor = u32::from(divisor);
    if dividend >> 16 >= divisor {
        return (6, None);
    }
    let (mut clocks, mut rest) = (72, dividend);
    for _ in 0..15 {
        let carried = rest >> 31 != 0;
        rest <<= 1;
        let fits = carried || rest >= divisor << 16;
        if fits {
            rest = rest.wrapping_sub(divisor << 16);
        }
        if !carried {
            clocks += if fits { 2 } else { 4 };
        }
    }
    (clocks, Some(((dividend % divisor) as u16, (dividend / divisor) as u16)))
}

fn divide_signed(dividend: i32, divisor: i16) -> Division {
    let start = if dividend < 0 { 14 } else { 12 };
    let magnitude = dividend.unsigned_abs() / u32::from(divisor.unsigned_abs());
    if magnitude > 0xFFFF {
        return (start, None);
    }
    let signs = match (dividend < 0, divisor < 0) {
        (false, false) => 0,
        (_, true) => 2,
        (true, false) => 4,
    };
    let clocks = start + 104 + signs + 2 * (!magnitude & 0xFFFE).count_ones();
    let (dividend, divisor) = (i64::from(dividend), i64::from(divisor));
    (
        clocks,
        i16::try_from(dividend / divisor)
            .ok()
            .map(|quotient| ((dividend % divisor) as u16, quotient as u16)),
    )
}

#[inline(always)]
pub(super) fn divide<B: Bus, const SIGNED: bool, const M: u8>(
    mut core: Core<B>,
    opcode: u16,
) -> Outcome {
    let divisor = core.operand::<2, M>(opcode)? as u16;
    let register = high_register(opcode);
    let dividend = core.cpu.registers[register];
    if divisor == 0 {
        // The manual leaves N and Z undefined; these are those of the test for overflow or zero.
        core.cpu.flags.test::<2>(if SIGNED { 0 } else { dividend >> 16 });
        core.idle(8);
        return trap_after(core, ZERO_DIVIDE);
    }
    let (clocks, result) = if SIGNED {
        divide_signed(dividend as i32, divisor as i16)
    } else {
        divide_unsigned(dividend, divisor)
    };
    match result {
        Some((remainder, quotient)) => {
            core.cpu.registers[register] =
                u32::from(remainder) << 16 | core.cpu.flags.test::<2>(quotient.into());
        }
        None => {
            core.cpu.flags.test::<2>(0x8000);
            core.cpu.flags.overflow = true;
        }
    }
    core.idle(clocks);
    core.prefetch();
    Ok(())
}
