//! The MDEC's arithmetic: run lengths, the inverse cosine transform and colour conversion.
//!
//! From psx-spx, "MDEC Decompression", which leaves the rounding open. The rounding here was fitted
//! to the console's output in ps1-tests' mdec folder, and reproduces it bit for bit.

use serde::{Deserialize, Serialize};

use crate::sign_extend;

/// 8x8 samples.
pub(super) type Block = [[i8; 8]; 8];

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
    /// Takes one halfword, and returns the block if that completes it.
    #[inline]
    pub fn add(&mut self, code: u16, tables: &Tables, is_chroma: bool) -> Option<Block> {
        let high = (code >> 10) as u8;
        let (scale, index) = match self.progress {
            None if code == PADDING => return None,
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
        (index >= 63).then(|| transform(&std::mem::take(self).values, &tables.scales))
    }
}

/// One pass of the inverse transform: works down each column, and returns the results as rows.
/// Each product loses its low `DROPPED` bits before it is added.
#[inline]
fn pass<const DROPPED: u32>(input: &[[i16; 8]; 8], scales: &[[i16; 8]; 8]) -> [[i32; 8]; 8] {
    let mut sums = [[0; 8]; 8];
    for (values, scales) in input.iter().zip(scales).filter(|(values, _)| **values != [0; 8]) {
        for (sums, &value) in sums.iter_mut().zip(values) {
            for (sum, &scale) in sums.iter_mut().zip(scales) {
                *sum += (i32::from(value) * i32::from(scale)) >> DROPPED;
            }
        }
    }
    sums
}

fn transform(values: &[[i16; 8]; 8], scales: &[[i16; 8]; 8]) -> Block {
    let halfway = pass::<10>(values, scales).map(|row| row.map(|sum| (sum >> 4) as i16));
    let coarser = scales.map(|row| row.map(|scale| scale & !1));
    pass::<8>(&halfway, &coarser).map(|row| row.map(|sum| clip((sum + 0x80) >> 8)))
}

/// Wraps to nine bits and saturates to eight.
#[inline(always)]
fn clip(value: i32) -> i8 {
    ((value as i16) << 7 >> 7).clamp(-128, 127) as i8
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

    /// Rounds a sample to its top `bits` bits, signed or not as the command says.
    #[inline(always)]
    fn narrow(self, sample: i8, bits: u32) -> u8 {
        let half = (0x80u16 >> bits) as u8;
        let unsigned = (sample as u8 ^ 0x80).saturating_add(half);
        (unsigned ^ (self.0 >> 19 & 0x80) as u8) >> (8 - bits)
    }

    pub fn write_monochrome(self, block: &Block, out: &mut Vec<u8>) {
        let samples = block.as_flattened();
        if self.block_bytes() == 64 {
            out.extend(samples.iter().map(|&sample| self.narrow(sample, 8)));
        } else {
            let pairs = samples.as_chunks().0.iter();
            out.extend(
                pairs.map(|&[left, right]| self.narrow(left, 4) | self.narrow(right, 4) << 4),
            );
        }
    }

    pub fn write_colour(self, [cr, cb, luma @ ..]: &[Block; 6], out: &mut Vec<u8>) {
        let is_true_colour = self.block_bytes() == 192;
        // 15-bit colour is rounded once, by `narrow`.
        let half = if is_true_colour { 0x80 } else { 0 };
        for y in 0..16 {
            let mut rgb = [[0; 16]; 3];
            for x in 0..16 {
                let (cr, cb) = (i32::from(cr[y / 2][x / 2]), i32::from(cb[y / 2][x / 2]));
                let luma = i32::from(luma[y / 8 * 2 + x / 8][y % 8][x % 8]);
                let offsets = [359 * cr, ((-88 * cb) & !0x1F) + ((-183 * cr) & !7), 454 * cb];
                for (channel, offset) in rgb.iter_mut().zip(offsets) {
                    channel[x] = clip(luma + ((offset + half) >> 8));
                }
            }
            if is_true_colour {
                let row: [_; 16] =
                    std::array::from_fn(|x| [0, 1, 2].map(|at| self.narrow(rgb[at][x], 8)));
                out.extend_from_slice(row.as_flattened());
            } else {
                let row: [_; 16] = std::array::from_fn(|x| {
                    let [red, green, blue] =
                        [0, 1, 2].map(|at| u16::from(self.narrow(rgb[at][x], 5)));
                    (red | green << 5 | blue << 10 | (self.0 >> 10) as u16 & 0x8000).to_le_bytes()
                });
                out.extend_from_slice(row.as_flattened());
            }
        }
    }
}
