//! The GTE's busiest commands with AVX2, three components or three vertices at a time.
//!
//! They cover `sf` = 1 with offsets that cannot overflow the 44-bit accumulators, and so need only
//! 32-bit lanes. Anything else goes to [`Gte::execute`], which is the reference.
#![allow(unsafe_code)]

mod project;

use std::arch::x86_64::*;
use std::mem::transmute;

use sameframe_math::gte::{Gte, command, control, data, flag};

use super::CONTROL;

type Lanes = __m128i;
type Registers = [u32; 2 * CONTROL];
/// It may be called only if it came from [`executor`].
type Executor = unsafe extern "sysv64" fn(&mut Gte, u32);

/// The function for a command, if there is one and this processor can run it.
pub(super) fn executor(word: u32) -> Option<Executor> {
    let (matrix, offset) = (word >> 17 & 3, word >> 13 & 3);
    let executor: Executor = match word & command::NUMBER {
        command::RTPT if word & command::LM == 0 => project::three,
        command::MVMVA if matrix != 3 && offset != 2 => multiply_and_add,
        command::NCS => light::<1, false, false>,
        command::NCT => light::<3, false, false>,
        command::NCCS => light::<1, true, false>,
        command::NCCT => light::<3, true, false>,
        command::NCDS => light::<1, true, true>,
        command::NCDT => light::<3, true, true>,
        _ => return None,
    };
    (is_x86_feature_detected!("avx2") && word & command::SF != 0).then_some(executor)
}

#[inline(always)]
fn registers(gte: &mut Gte) -> &mut Registers {
    // SAFETY: `Gte` is documented to be these words, and any bits are valid in them.
    unsafe { &mut *(&raw mut *gte).cast() }
}

#[inline(always)]
fn lanes(words: [u32; 4]) -> Lanes {
    // SAFETY: both are 16 bytes of plain data.
    unsafe { transmute(words) }
}

#[inline(always)]
fn words(lanes: Lanes) -> [u32; 4] {
    // SAFETY: both are 16 bytes of plain data.
    unsafe { transmute(lanes) }
}

#[inline(always)]
fn four(registers: &Registers, first: usize) -> Lanes {
    lanes([0, 1, 2, 3].map(|index| registers[first + index]))
}

/// Three control registers and a zero, unless a sum that starts from one could overflow.
#[inline]
#[target_feature(enable = "avx2")]
fn offsets(registers: &Registers, first: usize) -> Option<Lanes> {
    let offsets = _mm_blend_epi32::<8>(four(registers, CONTROL + first), _mm_setzero_si128());
    let moved = _mm_add_epi32(offsets, _mm_set1_epi32(1 << 30));
    (_mm_movemask_ps(_mm_castsi128_ps(moved)) == 0).then_some(offsets)
}

/// Three halfwords in each lane: two in `xy`, and the third in the lower half of `z`.
#[derive(Clone, Copy)]
struct Triples {
    xy: Lanes,
    z: Lanes,
}

impl Triples {
    /// A matrix's rows, and zeros. The upper halves of `z` are zeros too.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn rows(registers: &Registers, first: usize) -> Self {
        let pairs = _mm_setr_epi8(0, 1, 2, 3, 6, 7, 8, 9, 12, 13, 14, 15, -1, -1, -1, -1);
        let thirds = _mm_setr_epi8(0, 1, -1, -1, 6, 7, -1, -1, 12, 13, -1, -1, -1, -1, -1, -1);
        Self {
            xy: _mm_shuffle_epi8(four(registers, CONTROL + first), pairs),
            z: _mm_shuffle_epi8(four(registers, CONTROL + first + 1), thirds),
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn vertex(registers: &Registers, number: usize) -> Self {
        let (xy, z) = (registers[2 * number] as i32, registers[2 * number + 1] as i32);
        Self { xy: _mm_set1_epi32(xy), z: _mm_set1_epi32(z) }
    }

    /// The first three lanes, which must fit in halfwords, in every lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn of(vector: Lanes) -> Self {
        let packed = _mm_packs_epi32(vector, vector);
        Self { xy: _mm_shuffle_epi32::<0>(packed), z: _mm_shuffle_epi32::<0x55>(packed) }
    }

    /// The dot products of rows and vectors, shifted right by 12. The whole sum would need 33 bits.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn times(self, vectors: Self) -> Lanes {
        let (pair, third) =
            (_mm_madd_epi16(self.xy, vectors.xy), _mm_madd_epi16(self.z, vectors.z));
        // The pair's sum can be 2^31, but is never within 4096 of -2^31.
        let one = _mm_set1_epi32(1 << 12);
        let whole = _mm_srai_epi32::<12>(_mm_sub_epi32(pair, one));
        let fraction = _mm_and_si128(pair, _mm_set1_epi32(0xfff));
        let rest = _mm_add_epi32(_mm_add_epi32(fraction, one), third);
        _mm_add_epi32(whole, _mm_srai_epi32::<12>(rest))
    }
}

/// Saturates lanes, and remembers which of them it has changed.
struct Limiter {
    changes: Lanes,
}

impl Limiter {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new() -> Self {
        Self { changes: _mm_setzero_si128() }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn limit(&mut self, values: Lanes, (low, high): (i32, i32)) -> Lanes {
        let limited =
            _mm_min_epi32(_mm_max_epi32(values, _mm_set1_epi32(low)), _mm_set1_epi32(high));
        self.changes = _mm_or_si128(self.changes, _mm_xor_si128(values, limited));
        limited
    }

    /// `first` for a change in lane 0, and the next lower bits for lanes 1 and 2.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn flags(&self, first: u32) -> u32 {
        let kept = _mm_cmpeq_epi32(_mm_shuffle_epi32::<0xc6>(self.changes), _mm_setzero_si128());
        (!_mm_movemask_ps(_mm_castsi128_ps(kept)) as u32 & 7) * (first >> 2)
    }
}

const HALFWORD: (i32, i32) = (-0x8000, 0x7fff);

/// The range of IR1 to IR3.
#[inline(always)]
fn ir_range(word: u32) -> (i32, i32) {
    if word & command::LM == 0 { HALFWORD } else { (0, HALFWORD.1) }
}

#[inline(always)]
fn set_three(registers: &mut Registers, first: usize, values: Lanes) {
    registers[first..first + 3].copy_from_slice(&words(values)[..3]);
}

#[target_feature(enable = "avx2")]
extern "sysv64" fn multiply_and_add(gte: &mut Gte, word: u32) {
    let (registers, field) = (registers(gte), |lowest: u32| (word >> lowest & 3) as usize);
    let offsets = match field(13) {
        3 => Some(_mm_setzero_si128()),
        number => offsets(registers, control::TRX + 8 * number),
    };
    let Some(offsets) = offsets else { return gte.execute(word) };
    let vector = match field(15) {
        3 => {
            let [x, y, z] = [0, 1, 2].map(|index| registers[data::IR1 + index] as i32);
            Triples { xy: _mm_set1_epi32(x & 0xffff | y << 16), z: _mm_set1_epi32(z) }
        }
        number => Triples::vertex(registers, number),
    };
    let sums = _mm_add_epi32(Triples::rows(registers, 8 * field(17)).times(vector), offsets);
    let mut limiter = Limiter::new();
    set_three(registers, data::MAC1, sums);
    set_three(registers, data::IR1, limiter.limit(sums, ir_range(word)));
    gte.write_control(control::FLAG, limiter.flags(flag::IR1));
}

/// The NC commands.
#[target_feature(enable = "avx2")]
extern "sysv64" fn light<const NORMALS: usize, const TINTS: bool, const FOGS: bool>(
    gte: &mut Gte,
    word: u32,
) {
    let registers = registers(gte);
    let far = if FOGS { offsets(registers, control::RFC) } else { Some(_mm_setzero_si128()) };
    let (Some(ambient), Some(far)) = (offsets(registers, control::RBK), far) else {
        return gte.execute(word);
    };
    let directions = Triples::rows(registers, control::L11L12);
    let colours = Triples::rows(registers, control::LR1LR2);
    let surface = _mm_cvtepu8_epi32(_mm_cvtsi32_si128(registers[data::RGBC] as i32));
    let (mut ir, mut channels, range) = (Limiter::new(), Limiter::new(), ir_range(word));
    for normal in 0..NORMALS {
        let intensities = ir.limit(directions.times(Triples::vertex(registers, normal)), range);
        let mut sums = _mm_add_epi32(colours.times(Triples::of(intensities)), ambient);
        if TINTS {
            let mut near = _mm_slli_epi32::<4>(_mm_madd_epi16(ir.limit(sums, range), surface));
            if FOGS {
                let negated = _mm_srai_epi32::<12>(_mm_sub_epi32(_mm_setzero_si128(), near));
                let gap = ir.limit(_mm_add_epi32(far, negated), HALFWORD);
                let factor = _mm_set1_epi32(registers[data::IR0] as i32 & 0xffff);
                near = _mm_add_epi32(near, _mm_madd_epi16(gap, factor));
            }
            sums = _mm_srai_epi32::<12>(near);
        }
        set_three(registers, data::MAC1, sums);
        set_three(registers, data::IR1, ir.limit(sums, range));
        let colour = channels.limit(_mm_srai_epi32::<4>(sums), (0, 0xff));
        let colour = _mm_cvtsi128_si32(_mm_shuffle_epi8(colour, _mm_cvtsi32_si128(0x0c08_0400)));
        registers[data::RGB0] = registers[data::RGB1];
        registers[data::RGB1] = registers[data::RGB2];
        registers[data::RGB2] = colour as u32 | registers[data::RGBC] & 0xff00_0000;
    }
    gte.write_control(control::FLAG, ir.flags(flag::IR1) | channels.flags(flag::RED));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are `sameframe_math`'s, which is checked against PCSX-Redux's GTE tests.
    /// A processor without AVX2 must be offered none of them.
    #[test]
    fn every_vector_command_on_offer_matches_the_reference() {
        let (mut random, mut compared, mut flags) = (fastrand::Rng::with_seed(1), 0, 0);
        for _ in 0..300_000 {
            let word = random.u32(..1 << 25) | command::SF;
            let Some(execute) = executor(word) else { continue };
            let (bits, extremes) = (random.u32(4..17), [0, 1, 8, 15][random.usize(..4)]);
            let mut halfword = || match random.u8(..16) < extremes {
                true => [0x8000, 0x8000, 0x7fff, 0, 0xffff][random.usize(..5)],
                false => (random.i32(..) >> (32 - bits)) as u32 & 0xffff,
            };
            let mut words = [(); 64].map(|()| halfword() << 16 | halfword());
            for first in [control::TRX, control::RBK, control::RFC] {
                for offset in &mut words[CONTROL + first..][..3] {
                    *offset = (*offset as i32 >> random.u32(..24)) as u32;
                }
            }
            let [mut plain, mut fast] = [(); 2].map(|()| Gte::from_words(&words));
            plain.execute(word);
            // SAFETY: it came from `executor`.
            unsafe { execute(&mut fast, word) };
            assert!(plain == fast, "{word:#x} on {words:x?}:\n{plain:x?}\n{fast:x?}");
            (compared, flags) = (compared + 1, flags | fast.read_control(control::FLAG));
        }
        let is_covered = compared > 30_000 && flags & 0x01ff_f000 == 0x01ff_f000;
        assert!(if is_x86_feature_detected!("avx2") { is_covered } else { compared == 0 });
    }
}
