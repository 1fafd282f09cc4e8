//! The display registers, GP1(03h) and GP1(05h) to GP1(08h), and the picture that they select.
//!
//! From psx-spx, "GPU Display Control Commands". The picture is the displayed rectangle alone:
//! borders, and its position on a television, are left out.

use serde::{Deserialize, Serialize};
use wide::u32x4;

use super::area::HEIGHT;
use super::beam::Timing;
use crate::halfwords::ROW;

/// A picture as the console sends it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Pixels in a row; never zero.
    pub width: usize,
    /// Rows; never zero.
    pub height: usize,
    /// Red, green and blue bytes, row by row.
    pub rgb: Vec<u8>,
}

const TALL: u8 = 1 << 2;
const PAL: u8 = 1 << 3;
const TRUE_COLOUR: u8 = 1 << 4;
const INTERLACED: u8 = 1 << 5;
const WIDTH_368: u8 = 1 << 6;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Display {
    pub disabled: bool,
    pub start: u32,
    pub horizontal: u32,
    pub vertical: u32,
    pub mode: u8,
}

impl Display {
    pub fn new(pal: bool) -> Self {
        let mode = if pal { PAL } else { 0 };
        Self { disabled: true, start: 0, horizontal: 0xC0_0200, vertical: 0x4_0010, mode }
    }

    pub fn is_interlaced(&self) -> bool {
        self.mode & INTERLACED != 0
    }

    #[inline]
    pub fn is_480_lines(&self) -> bool {
        self.mode & (TALL | INTERLACED) == TALL | INTERLACED
    }

    /// The first displayed row of VRAM.
    pub fn top(&self) -> usize {
        self.start as usize >> 10
    }

    pub fn status_bits(&self) -> u32 {
        let mode = u32::from(self.mode);
        (mode >> 7) << 14
            | (mode >> 6 & 1) << 16
            | (mode & 0x3F) << 17
            | u32::from(self.disabled) << 23
    }

    pub fn timing(&self) -> Timing {
        let cycles_per_dot = match self.mode & WIDTH_368 {
            0 => [10, 8, 5, 4][usize::from(self.mode & 3)],
            _ => 7,
        };
        Timing {
            pal: self.mode & PAL != 0,
            interlaced: self.is_interlaced(),
            cycles_per_dot,
            columns: (self.horizontal as u16 & 0xFFF, (self.horizontal >> 12) as u16),
            lines: (self.vertical as u16 & 0x3FF, (self.vertical >> 10) as u16),
        }
    }

    /// The picture's width and height, or nothing if a range is empty.
    fn size(&self) -> Option<(usize, usize)> {
        let Timing { pal, cycles_per_dot, columns, lines, .. } = self.timing();
        let cycles = columns.1.saturating_sub(columns.0).min(2816);
        let width = (usize::from(cycles) / usize::from(cycles_per_dot) + 2) & !3;
        let lines = lines.1.saturating_sub(lines.0).min(if pal { 288 } else { 240 });
        let height = usize::from(lines) << u32::from(self.is_480_lines());
        (width > 0 && height > 0).then_some((width, height))
    }

    pub fn frame(&self, vram: &[u16]) -> Frame {
        let size = self.size();
        let (width, height) = size.unwrap_or((256, 240));
        let mut rgb = vec![0; width * height * 3];
        if self.disabled || size.is_none() {
            return Frame { width, height, rgb };
        }
        let true_colour = self.mode & TRUE_COLOUR != 0;
        let left = self.start as usize % ROW;
        let right = left + if true_colour { width * 3 / 2 } else { width };
        let mut wrapped = Vec::new();
        for (y, out) in rgb.chunks_exact_mut(width * 3).enumerate() {
            let row = &vram[(self.top() + y) % HEIGHT as usize * ROW..][..ROW];
            let pixels = row.get(left..right).unwrap_or_else(|| {
                wrapped.clear();
                wrapped.extend((left..right).map(|x| row[x % ROW]));
                &wrapped
            });
            if true_colour {
                for (bytes, halfword) in out.as_chunks_mut().0.iter_mut().zip(pixels) {
                    *bytes = halfword.to_le_bytes();
                }
            } else {
                widen(pixels, out);
            }
        }
        Frame { width, height, rgb }
    }
}

/// Turns 15-bit pixels into bytes, four at a time, repeating each channel's top bits below it.
fn widen(pixels: &[u16], rgb: &mut [u8]) {
    let bits = |value: u32x4, mask: u32| value & u32x4::splat(mask);
    for (four, out) in pixels.as_chunks::<4>().0.iter().zip(rgb.as_chunks_mut::<12>().0) {
        let four = u32x4::from_array(four.map(u32::from));
        let high = bits(four << 3, 0xF8) | bits(four << 6, 0xF800) | bits(four << 9, 0xF8_0000);
        let [a, b, c, d] = (high | bits(high >> 5, 0x07_0707)).to_array();
        out[0..4].copy_from_slice(&a.to_le_bytes());
        out[3..7].copy_from_slice(&b.to_le_bytes());
        out[6..10].copy_from_slice(&c.to_le_bytes());
        out[8..12].copy_from_slice(&(d << 8 | c >> 16).to_le_bytes());
    }
}
