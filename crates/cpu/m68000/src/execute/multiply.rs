//! Multiplication and division, whose time depends on the operands because the microcode works
//! through them a bit at a time.
//!
//! The manual gives only division's longest times. The exact ones were worked out by Jorge Cwik,
//! and the conformance cases check them.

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

/// The bits of a quotient that decide how long it takes: all but the lowest.
const TIMED_BITS: u16 = 0xFFFE;

/// The idle clocks of a signed division, by whether the dividend is negative and then the divisor.
const SIGNED_CLOCKS: [[u32; 2]; 2] = [[116, 118], [122, 120]];
/// Those of one whose magnitude overflows 16 bits, by whether the dividend is negative.
const SIGNED_OVERFLOW_CLOCKS: [u32; 2] = [12, 14];
const UNSIGNED_CLOCKS: u32 = 102;
const UNSIGNED_OVERFLOW_CLOCKS: u32 = 6;

/// What a quotient's zero bits add to those.
fn zero_bit_clocks(magnitude: u16) -> u32 {
    2 * (!magnitude & TIMED_BITS).count_ones()
}

/// What an unsigned division saves on the bits that follow a partial remainder of 0x8000 or more.
fn large_remainder_clocks(dividend: u32, divisor: u16, quotient: u16) -> u32 {
    // A remainder is less than its divisor.
    if divisor <= 0x8000 {
        return 0;
    }
    let remainder =
        |bit: u32| (dividend >> bit) - (u32::from(quotient) >> bit) * u32::from(divisor);
    2 * (2..=16).filter(|&bit| remainder(bit) >= 0x8000).count() as u32
}

fn divide_unsigned(dividend: u32, divisor: u16) -> Division {
    let Ok(quotient) = u16::try_from(dividend / u32::from(divisor)) else {
        return (UNSIGNED_OVERFLOW_CLOCKS, None);
    };
    let saved = large_remainder_clocks(dividend, divisor, quotient);
    let remainder = (dividend % u32::from(divisor)) as u16;
    (UNSIGNED_CLOCKS + zero_bit_clocks(quotient) - saved, Some((remainder, quotient)))
}

fn divide_signed(dividend: i32, divisor: i16) -> Division {
    let [dividend, divisor] = [i64::from(dividend), i64::from(divisor)];
    let [row, column] = [dividend, divisor].map(|operand| usize::from(operand < 0));
    let quotient = dividend / divisor;
    let clocks = match u16::try_from(quotient.abs()) {
        Ok(magnitude) => SIGNED_CLOCKS[row][column] + zero_bit_clocks(magnitude),
        Err(_) => SIGNED_OVERFLOW_CLOCKS[row],
    };
    let fits = i16::try_from(quotient).is_ok();
    (clocks, fits.then_some(((dividend % divisor) as u16, quotient as u16)))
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A digest of the clocks and results for every divisor, with dividends of 16 sizes.
    fn digest(divide: fn(u32, u32, u16) -> Division) -> u64 {
        let (mut seed, mut digest) = (1u64, 0u64);
        for divisor in 1..=u16::MAX {
            for shift in 0..16 {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let (clocks, result) = divide((seed >> 32) as u32, shift, divisor);
                let (remainder, quotient) = result.unwrap_or((0xFFFF, 0xFFFF));
                let all =
                    u64::from(clocks) << 32 | u64::from(remainder) << 16 | u64::from(quotient);
                digest = (digest.rotate_left(5) ^ all).wrapping_mul(0x100_0000_01B3);
            }
        }
        digest
    }

    /// The digests were recorded from release b6c5464, not from a console.
    #[test]
    fn every_divisor_gives_the_recorded_clocks_and_results() {
        let unsigned = |bits, shift, divisor| divide_unsigned(bits >> shift, divisor);
        let signed = |bits, shift, divisor| divide_signed(bits as i32 >> shift, divisor as i16);
        assert_eq!(digest(unsigned), 0x5B28_2234_87A8_799E);
        assert_eq!(digest(signed), 0x0709_F2D0_8EAF_2514);
    }
}
