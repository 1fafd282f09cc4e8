//! The console's clocks. Devices count in master clocks; the 68000 counts the cycles that it gets.
//!
//! The 68000 is fed every seventh master clock, but memory refresh takes two cycles in every 130
//! from it (Kabuto's hardware notes). That loss is spread evenly here, so an instruction always
//! costs what Motorola's manual says, and a line holds 481 cycles.

use sameframe_machine::Moment;

/// Master clocks since power-on.
pub(crate) type Master = u64;

pub(crate) const NTSC_HZ: Master = 53_693_175;
pub(crate) const PAL_HZ: Master = 53_203_424;
pub(crate) const LINE: Master = 3420;
pub(crate) const Z80_CYCLE: Master = 15;

/// Master clocks in which the 68000 gets 64 cycles.
const PER_64_CYCLES: Master = 7 * 65;

#[inline]
pub(crate) fn master(moment: Moment) -> Master {
    moment * PER_64_CYCLES / 64
}

/// The first moment that is not before `time`.
#[inline]
pub(crate) fn moment(time: Master) -> Moment {
    (time * 64).div_ceil(PER_64_CYCLES)
}
