//! The display registers, GP1(03h) and GP1(05h) to GP1(08h), and the picture that they select.
//!
//! From psx-spx, "GPU Display Control Commands". The picture is the displayed rectangle alone:
//! borders, and its position on a television, are left out.

use sameframe_machine::Picture;
use serde::{Deserialize, Serialize};

use super::area::HEIGHT;
use super::beam::Timing;
use crate::halfwords::ROW;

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

    pub fn picture(&self, vram: &[u16]) -> Picture {
        let size = self.size();
        let (width, height) = size.unwrap_or((256, 240));
        let mut pixels = Vec::with_capacity(width * height);
        let true_colour = self.mode & TRUE_COLOUR != 0;
        let left = self.start as usize % ROW;
        let right = left + if true_colour { width * 3 / 2 } else { width };
        let mut wrapped = Vec::new();
        for y in 0..if self.disabled || size.is_none() { 0 } else { height } {
            let row = &vram[(self.top() + y) % HEIGHT as usize * ROW..][..ROW];
            let shown = row.get(left..right).unwrap_or_else(|| {
                wrapped.clear();
                wrapped.extend((left..right).map(|x| row[x % ROW]));
                &wrapped
            });
            if true_colour {
                pixels.extend(shown.as_chunks().0.iter().flat_map(unpack));
            } else {
                pixels.extend(shown.iter().map(|&pixel| widen(pixel)));
            }
        }
        pixels.resize(width * height, 0);
        Picture { width: width as u32, height: height as u32, pixels }
    }
}

/// The two 24-bit pixels in three halfwords.
fn unpack(halfwords: &[u16; 3]) -> [u32; 2] {
    let [[r0, g0], [b0, r1], [g1, b1]] = halfwords.map(u16::to_le_bytes);
    [u32::from_be_bytes([0, r0, g0, b0]), u32::from_be_bytes([0, r1, g1, b1])]
}

/// Turns a 15-bit pixel into `0xRRGGBB`, repeating each channel's top bits below it. The halves
/// are worked out in 16 bits so that the compiler does eight pixels at a time.
#[inline(always)]
fn widen(pixel: u16) -> u32 {
    let red = ((pixel & 0x1F) * 33) >> 2;
    let green_blue = (pixel & 0x3E0) << 6 | (pixel & 0x380) << 1 | ((pixel >> 10 & 0x1F) * 33) >> 2;
    u32::from(red) << 16 | u32::from(green_blue)
}
