//! The MDEC's arithmetic: run lengths, the inverse cosine transform and colour conversion.
//!
//! From psx-spx, "MDEC Decompression", which leaves the rounding open. The rounding here was fitted
//! to the console's output in ps1-tests' mdec folder, and reproduces it bit for bit.

use bytemuck::cast;
use serde::{Deserialize, Serialize};
use wide::{i16x8, i32x8};

use crate::sign_extend;

/// 8x8 samples of eight bits.
pub(super) type Block = [[i16; 8]; 8];

const PADDING: u16 = 0xFE00;

/// The row and column of each coefficient, in the order that they arrive.
const ZIGZAG: [(u8, u8); 64] = {
    let (mut order, mut count, mut diagonal) = ([(0, 0); 64], 0, 0);
    while diagonal < 15 {
        let mut step = 0;
        while step <= diagonal {
            let row = if diagonal % 2 == 1 { step } else { diagonal - step };
            if row < 8 && diagonal - row < 8 {
                order[count] = (row, diagonal - row);
                count += 1;
            }
            step += 1;
        }
        diagonal += 1;
    }
    order
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tables {
    /// Luminance, then colour, each in 16 words.
    quantisers: [[u8; 4]; 32],
    /// The top 13 bits of the cosines, by frequency and then position.
    scales: [[i16; 8]; 8],
}

impl Tables {
    pub fn set_quantisers(&mut self, word: usize, values: [u8; 4]) {
        self.quantisers[word % 32] = values;
    }

    pub fn set_scales(&mut self, word: usize, values: [u16; 2]) {
        self.scales.as_flattened_mut()[word % 32 * 2..][..2]
            .copy_from_slice(&values.map(|it| it as i16 >> 3));
    }
}

/// A block whose codes are arriving.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Coefficients {
    /// With four fraction bits, by row and column.
    values: [[i16; 8]; 8],
    /// The block's scale and the index of its last coefficient, once it has begun.
    progress: Option<(u8, u8)>,
}

impl Coefficients {
    /// Takes one halfword, and says whether that completes the block.
    #[inline(always)]
    pub fn add(&mut self, code: u16, tables: &Tables, is_chroma: bool) -> bool {
        let high = (code >> 10) as u8;
        let (scale, index) = match self.progress {
            None if code == PADDING => return false,
            None => (high, 0),
            Some((scale, last)) => (scale, last.saturating_add(high + 1)),
        };
        if let Some(&zigzag) = ZIGZAG.get(usize::from(index)) {
            let level = sign_extend(code.into(), 10);
            let quantiser =
                tables.quantisers.as_flattened()[usize::from(is_chroma) * 64 + usize::from(index)];
            let product = level * i32::from(quantiser);
            // A dequantised value is pulled half a unit towards zero.
            let value = match (scale, index) {
                (0, _) => level * 32,
                (_, 0) => product * 16 - product.signum() * 8,
                _ if product > 0 => ((product * i32::from(scale) + 4) >> 3) * 16 - 8,
                _ => ((product * i32::from(scale)) >> 3) * 16 - product.signum() * 8,
            };
            let (row, column) = if scale == 0 { (index / 8, index % 8) } else { zigzag };
            self.values[usize::from(row)][usize::from(column)] =
                value.clamp(-0x4000, 0x3FFF) as i16;
        }
        self.progress = Some((scale, index));
        index >= 63
    }

    /// Transforms a complete block, and makes way for the next.
    #[inline(never)]
    pub fn finish(&mut self, tables: &Tables) -> Block {
        let (mut scales, mut block): ([i16x8; 8], _) = (cast(tables.scales), [[0; 8]; 8]);
        for (row, sums) in block.iter_mut().zip(pass::<10>(&self.values, &scales)) {
            *row = i16x8::from_i32x8_saturate(sums >> 4u32).to_array();
        }
        // The second pass has one bit less of each cosine.
        scales.iter_mut().for_each(|row| *row &= i16x8::splat(!1));
        for (at, sums) in pass::<8>(&block, &scales).into_iter().enumerate() {
            block[at] =
                clip(i16x8::from_i32x8_saturate((sums + i32x8::splat(0x80)) >> 8u32)).to_array();
        }
        *self = Self::default();
        block
    }
}

/// One pass of the inverse transform: works down each column, and returns the results as rows.
/// Each product loses its low `DROPPED` bits before it is added.
#[inline(always)]
fn pass<const DROPPED: u32>(input: &[[i16; 8]; 8], scales: &[i16x8; 8]) -> [i32x8; 8] {
    let mut sums = [i32x8::ZERO; 8];
    for (values, &scales) in input.iter().zip(scales).filter(|(values, _)| **values != [0; 8]) {
        for (sums, &value) in sums.iter_mut().zip(values) {
            *sums += i16x8::splat(value).widening_mul(scales) >> DROPPED;
        }
    }
    sums
}

/// Wraps to nine bits and saturates to eight.
#[inline(always)]
fn clip(values: i16x8) -> i16x8 {
    ((values << 7u32) >> 7u32).max(i16x8::splat(-128)).min(i16x8::splat(127))
}

/// What Cr and Cb add to red, green and blue. `half` is 128 to round, or 0. The factors are 359,
/// -88 and -183, and 454, in 256ths, taken apart so as to stay within 16 bits.
#[inline(always)]
fn colour_offsets(cr: i16x8, cb: i16x8, half: i16) -> [i16x8; 3] {
    let splat = i16x8::splat;
    let eighths = (((cb * splat(-88)) >> 5u32) << 2u32) + ((cr * splat(-183)) >> 3u32);
    let [red, blue] = [cr * splat(359 - 256) + splat(half), cb * splat(454 - 256) + splat(half)];
    [cr + (red >> 8u32), (eighths + splat(half / 8)) >> 5u32, cb + (blue >> 8u32)]
}

/// The output format that a decode command names.
#[derive(Clone, Copy)]
pub(super) struct Format(pub u32);

impl Format {
    pub fn is_colour(self) -> bool {
        self.0 >> 28 & 1 != 0
    }

    pub fn block_bytes(self) -> usize {
        [32, 64, 192, 128][self.0 as usize >> 27 & 3]
    }

    pub fn macroblock_bytes(self) -> usize {
        self.block_bytes() * if self.is_colour() { 4 } else { 1 }
    }

    /// Rounds samples to their top `bits` bits, signed or not as the command says.
    #[inline(always)]
    fn narrow(self, samples: i16x8, bits: u32) -> i16x8 {
        let unsigned = (samples + i16x8::splat(0x80 + (0x80 >> bits))).min(i16x8::splat(0xFF));
        (unsigned ^ i16x8::splat((self.0 >> 19 & 0x80) as i16)) >> (8 - bits)
    }

    pub fn write_monochrome(self, block: &Block, out: &mut Vec<u8>) {
        let bits = self.block_bytes() as u32 / 8;
        for &row in block {
            let row =
                self.narrow(i16x8::from_array(row), bits).to_array().map(|sample| sample as u8);
            match bits {
                8 => out.extend(row),
                _ => out.extend(row.as_chunks().0.iter().map(|[left, right]| left | right << 4)),
            }
        }
    }

    pub fn write_colour(self, [cr, cb, luma @ ..]: &[Block; 6], out: &mut Vec<u8>) {
        let is_true_colour = self.block_bytes() == 192;
        // 15-bit colour is rounded once, by `narrow`.
        let (half, bits) = if is_true_colour { (0x80, 8) } else { (0, 5) };
        for (y, right) in (0..32).map(|at| (at / 2, at % 2)) {
            let offsets = colour_offsets(cast(cr[y / 2]), cast(cb[y / 2]), half);
            let luma = i16x8::from_array(luma[y / 8 * 2 + right][y % 8]);
            let channel = |offsets: i16x8| {
                let doubled = if right == 0 {
                    offsets.interleave_low(offsets)
                } else {
                    offsets.interleave_high(offsets)
                };
                self.narrow(clip(luma + doubled), bits)
            };
            let (red, green, blue) =
                (channel(offsets[0]), channel(offsets[1]), channel(offsets[2]));
            if is_true_colour {
                let low = red | (green << 8u32);
                let pixels: [[u8; 4]; 8] =
                    cast([low.interleave_low(blue), low.interleave_high(blue)]);
                let mut bytes = [0; 25];
                for (at, pixel) in pixels.iter().enumerate() {
                    bytes[3 * at..][..4].copy_from_slice(pixel);
                }
                out.extend_from_slice(&bytes[..24]);
            } else {
                let top_bit = i16x8::splat((self.0 >> 10 & 0x8000) as i16);
                out.extend_from_slice(bytemuck::bytes_of(
                    &(red | (green << 5u32) | (blue << 10u32) | top_bit),
                ));
            }
        }
    }
}
