//! RTPT with `lm` = 0. A vertex has a lane in each half of a register, for two axes or two limits
//! at once. The fourth lane repeats the third.

use std::arch::x86_64::*;

use sameframe_math::gte::{Gte, control, data, flag};

use super::{CONTROL, HALFWORD, Lanes, Registers, Triples, offsets, registers, set_three, words};

type Halves = __m256i;

#[inline]
#[target_feature(enable = "avx2")]
fn halves(low: i32, high: i32) -> Halves {
    _mm256_setr_epi32(low, low, low, low, high, high, high, high)
}

#[inline]
#[target_feature(enable = "avx2")]
fn in_turn(even: u32, odd: u32) -> Halves {
    _mm256_set1_epi64x((u64::from(odd) << 32 | u64::from(even)) as i64)
}

/// One register of each vertex.
#[inline]
#[target_feature(enable = "avx2")]
fn gather(registers: &Registers, first: usize) -> Halves {
    // They have just been stored one at a time, so the wider load that the compiler would choose stalls.
    // SAFETY: the pointer comes from a reference.
    let read = |index: usize| unsafe { (&raw const registers[first + index]).read_volatile() };
    let [a, b, c] = [0, 2, 4].map(|index| _mm256_set1_epi32(read(index) as i32));
    _mm256_blend_epi32::<0x11>(_mm256_blend_epi32::<0x22>(c, b), a)
}

/// Each lane's flags.
struct Flags(Halves);

impl Flags {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn set_where(&mut self, mask: Halves, flags: Halves) {
        self.0 = _mm256_or_si256(self.0, _mm256_and_si256(mask, flags));
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn limit(&mut self, values: Halves, low: Halves, high: Halves, flags: Halves) -> Halves {
        let limited = _mm256_min_epi32(_mm256_max_epi32(values, low), high);
        let kept = _mm256_cmpeq_epi32(values, limited);
        self.0 = _mm256_or_si256(self.0, _mm256_andnot_si256(kept, flags));
        limited
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn all(self) -> u32 {
        let four = _mm_or_si128(low(self.0), high(self.0));
        let two = _mm_or_si128(four, _mm_shuffle_epi32::<0xee>(four));
        _mm_cvtsi128_si32(_mm_or_si128(two, _mm_shuffle_epi32::<0x55>(two))) as u32
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn low(both: Halves) -> Lanes {
    _mm256_castsi256_si128(both)
}

#[inline]
#[target_feature(enable = "avx2")]
fn high(both: Halves) -> Lanes {
    _mm256_extracti128_si256::<1>(both)
}

#[target_feature(enable = "avx2")]
pub(super) extern "sysv64" fn three(gte: &mut Gte, word: u32) {
    let registers = registers(gte);
    let Some(translation) = offsets(registers, control::TRX) else { return gte.execute(word) };
    let rows = Triples::rows(registers, control::RT11RT12);
    let (xy, z) = (gather(registers, data::VXY0), gather(registers, data::VZ0));
    // As `Triples::times` does, for the row that each lane names.
    let transform = |axes: Halves| {
        let pick = |lanes| _mm256_permutevar8x32_epi32(_mm256_zextsi128_si256(lanes), axes);
        let (pair, third) =
            (_mm256_madd_epi16(pick(rows.xy), xy), _mm256_madd_epi16(pick(rows.z), z));
        let one = _mm256_set1_epi32(1 << 12);
        let whole = _mm256_srai_epi32::<12>(_mm256_sub_epi32(pair, one));
        let fraction = _mm256_and_si256(pair, _mm256_set1_epi32(0xfff));
        let rest =
            _mm256_srai_epi32::<12>(_mm256_add_epi32(_mm256_add_epi32(fraction, one), third));
        _mm256_add_epi32(_mm256_add_epi32(whole, pick(translation)), rest)
    };
    let (across, away) = (transform(halves(0, 1)), transform(halves(2, 2)));

    let mut flags = Flags(_mm256_setzero_si256());
    let (least, most) = HALFWORD;
    let flag_pair = |low: u32, high: u32| halves(low as i32, high as i32);
    let ir_flags = flag_pair(flag::IR1, flag::IR1 >> 1);
    let ir = flags.limit(across, halves(least, least), halves(most, most), ir_flags);
    let depth_flags = flag_pair(flag::DEPTH, flag::IR1 >> 2);
    let depths = flags.limit(away, halves(0, least), halves(0xffff, most), depth_flags);

    // x and y in turn.
    let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 2, 6);
    let ir = _mm256_permutevar8x32_epi32(ir, order);
    let [x, y, ..] = words(high(_mm256_permutevar8x32_epi32(across, order)));
    registers[data::MAC1..=data::MAC3].copy_from_slice(&[x, y, words(low(away))[2]]);
    let [x, y, ..] = words(high(ir));
    registers[data::IR1..=data::IR3].copy_from_slice(&[x, y, words(high(depths))[2]]);
    registers[data::SZ0] = registers[data::SZ3];
    set_three(registers, data::SZ1, low(depths));

    let scales = divide(registers[CONTROL + control::H] & 0xffff, low(depths), &mut flags);
    place_on_screen(registers, scales, ir, &mut flags);
    let fog_flags = set_fog(registers, words(high(scales))[0]);
    gte.write_control(control::FLAG, flags.all() | fog_flags);
}

/// [`sameframe_math::gte::divide`] for each depth, in 64-bit lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn divide(h: u32, depths: Lanes, flags: &mut Flags) -> Halves {
    let splat = |value| _mm_set1_epi32(value);
    // A conversion to floating point normalises the divisor.
    let float = _mm_castps_si128(_mm_cvtepi32_ps(depths));
    let shift = _mm_sub_epi32(splat(127 + 15), _mm_srli_epi32::<23>(float));
    let divisor =
        _mm_or_si128(_mm_and_si128(_mm_srli_epi32::<8>(float), splat(0x7fff)), splat(0x8000));
    // The table's entry is worked out. No quotient is near enough to a whole number to be rounded up to it.
    let rounded = _mm_cvtepi32_ps(_mm_srli_epi32::<7>(_mm_add_epi32(divisor, splat(0x40))));
    let quotient = _mm_cvttps_epi32(_mm_div_ps(_mm_set1_ps(262_144.0), rounded));
    let guess = _mm_max_epi32(_mm_avg_epu16(quotient, _mm_setzero_si128()), splat(0x101));

    let wide = |lanes| _mm256_cvtepu32_epi64(lanes);
    let (guess, splat) = (wide(guess), |value| _mm256_set1_epi64x(value));
    let product = _mm256_mul_epu32(wide(divisor), guess);
    let correction = _mm256_srli_epi64::<8>(_mm256_sub_epi64(splat(0x200_0080), product));
    let reciprocal = _mm256_add_epi64(_mm256_mul_epu32(correction, guess), splat(0x80));
    let dividend = _mm256_sllv_epi64(splat(h.into()), wide(shift));
    let scales = _mm256_mul_epu32(dividend, _mm256_srli_epi64::<8>(reciprocal));
    let scales = _mm256_srli_epi64::<16>(_mm256_add_epi64(scales, splat(0x8000)));

    let overflows = _mm256_cmpgt_epi32(splat(i64::from(h / 2) + 1), wide(depths));
    flags.set_where(overflows, splat(flag::DIVIDE.into()));
    _mm256_min_epu32(_mm256_or_si256(scales, overflows), splat(0x1ffff))
}

/// Sets SXY0 to SXY2.
#[inline]
#[target_feature(enable = "avx2")]
fn place_on_screen(registers: &mut Registers, scales: Halves, ir: Halves, flags: &mut Flags) {
    let sums = |ir, offset: usize| {
        let offset = _mm256_set1_epi64x((registers[CONTROL + offset] as i32).into());
        _mm256_add_epi64(_mm256_mul_epi32(ir, scales), offset)
    };
    // Bits 16 to 47 of each sum, as x and y in turn.
    let places = _mm256_blend_epi32::<0xaa>(
        _mm256_srli_epi64::<16>(sums(ir, control::OFX)),
        _mm256_slli_epi64::<16>(sums(_mm256_srli_epi64::<32>(ir), control::OFY)),
    );
    let splat = |value| _mm256_set1_epi32(value);
    let limited = flags.limit(places, splat(-0x400), splat(0x3ff), in_turn(flag::SX, flag::SY));
    set_three(registers, data::SXY0, _mm_packs_epi32(low(limited), high(limited)));
    flags.set_where(
        _mm256_cmpgt_epi32(places, splat(HALFWORD.1)),
        splat(flag::MAC0_POSITIVE as i32),
    );
    flags.set_where(
        _mm256_cmpgt_epi32(splat(HALFWORD.0), places),
        splat(flag::MAC0_NEGATIVE as i32),
    );
}

/// Sets MAC0 and IR0, and gives the flags.
#[inline(always)]
fn set_fog(registers: &mut Registers, scale: u32) -> u32 {
    let signed = |register: usize| i64::from(registers[CONTROL + register] as i32);
    let sum = i64::from(scale) * signed(control::DQA) + signed(control::DQB);
    let fog = (sum >> 12).clamp(0, 0x1000);
    (registers[data::MAC0], registers[data::IR0]) = (sum as u32, fog as u32);
    let saturation = if fog == sum >> 12 { 0 } else { flag::IR0 };
    if i32::try_from(sum).is_ok() {
        return saturation;
    }
    std::hint::cold_path();
    saturation | if sum > 0 { flag::MAC0_POSITIVE } else { flag::MAC0_NEGATIVE }
}

#[cfg(test)]
mod tests {
    use sameframe_math::gte::command;

    use super::*;

    /// The expected values are `sameframe_math`'s. This unrotated vertex is at the depth TRZ.
    #[test]
    fn the_rtpt_that_this_processor_runs_divides_by_every_depth_as_the_reference_does() {
        let word = command::RTPT | command::SF;
        let execute = super::super::executor(word);
        assert_eq!(execute.is_some(), is_x86_feature_detected!("avx2"));
        let Some(execute) = execute else { return };
        for depth in 0..=0xffff {
            for h in [0, 1, 320, depth, (2 * depth).max(1) - 1, 2 * depth] {
                let mut fast = Gte::new();
                // MAC0 then shows the whole quotient.
                let settings =
                    [(control::TRZ, depth), (control::H, h.min(0xffff)), (control::DQA, 1)];
                settings
                    .into_iter()
                    .for_each(|(register, value)| fast.write_control(register, value));
                let mut plain = fast.clone();
                plain.execute(word);
                // SAFETY: it came from `executor`.
                unsafe { execute(&mut fast, word) };
                assert!(plain == fast, "{h} / {depth}");
            }
        }
    }
}
