//! The GTE's perspective division: a table look-up refined by Newton-Raphson (psx-spx, "GTE Division
//! Inaccuracy").

static FIRST_GUESS: [u8; 257] = {
    let mut table = [0; 257];
    let mut i = 0;
    while i < table.len() {
        table[i] = (0x40000 / (i + 0x100)).div_ceil(2).saturating_sub(0x101) as u8;
        i += 1;
    }
    table
};

/// `h / depth` with 16 fraction bits, with the error that RTPS has.
///
/// Gives `None` where the quotient is 2 or more; RTPS then uses `0x1FFFF` and sets
/// [`flag::DIVIDE`](super::flag::DIVIDE).
#[inline]
pub fn divide(h: u16, depth: u16) -> Option<u32> {
    if u32::from(h) >= 2 * u32::from(depth) {
        return None;
    }
    let shift = depth.leading_zeros();
    let divisor = u32::from(depth) << shift;
    let guess = u32::from(FIRST_GUESS[(divisor as usize - 0x7FC0) >> 7]) + 0x101;
    let correction = (0x200_0080 - divisor * guess) >> 8;
    let reciprocal = (0x80 + correction * guess) >> 8;
    let quotient = ((u64::from(h) << shift) * u64::from(reciprocal) + 0x8000) >> 16;
    Some(quotient.min(0x1FFFF) as u32)
}
