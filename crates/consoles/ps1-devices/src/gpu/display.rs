//! The display registers, GP1(03h) and GP1(05h) to GP1(08h), and the picture that they select.
//!
//! From psx-spx, "GPU Display Control Commands". The picture is the displayed rectangle alone:
//! borders, and its position on a television, are left out.

use sameframe_machine::Picture;
use serde::{Deserialize, Serialize};
use wide::u16x8;

use super::area::{Area, HEIGHT, WIDTH};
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
            is_changing_standard: false,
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
        // Some programs ask for 480 lines by the range alone, which works in other emulators.
        let fields = 1 + u16::from(self.mode & (TALL | INTERLACED) == TALL);
        let lines = lines.1.saturating_sub(lines.0).min(fields * if pal { 288 } else { 240 });
        let height = usize::from(lines) << u32::from(self.is_480_lines());
        (width > 0 && height > 0).then_some((width, height))
    }

    /// The halfwords on show, before they wrap round the edges of VRAM.
    pub fn area(&self) -> Area {
        let (width, height) = self.size().filter(|_| !self.disabled).unwrap_or((0, 0));
        let halfwords = if self.mode & TRUE_COLOUR != 0 { width * 3 / 2 } else { width };
        Area::sized(self.start as i32 & 0x3FF, self.top() as i32, halfwords as i32, height as i32)
    }

    /// Where in VRAM a pixel of the picture comes from. In 24 bits, that is where its green lies.
    pub fn halfword_at(&self, x: u32, y: u32) -> Option<[i32; 2]> {
        let (area, x, y) =
            (self.area(), i32::from(u16::try_from(x).ok()?), i32::from(u16::try_from(y).ok()?));
        let across = if self.mode & TRUE_COLOUR != 0 { (x * 3 + 1) / 2 } else { x };
        let (x, y) = (area.left + across, area.top + y);
        area.contains(x, y).then_some([x % WIDTH, y % HEIGHT])
    }

    pub fn picture(&self, vram: &[u16]) -> Picture {
        let ((width, height), area) = (self.size().unwrap_or((256, 240)), self.area());
        let (left, right) = (area.left as usize, area.right as usize);
        // Widths are multiples of four, but pixels are widened eight at a time.
        let mut fours: Vec<[u32; 4]> = Vec::with_capacity(width * height / 4);
        let (mut wrapped, mut row_of_eights) = (Vec::new(), Vec::new());
        for y in area.top..area.bottom {
            let row = &vram[(y % HEIGHT) as usize * ROW..][..ROW];
            let shown = row.get(left..right).unwrap_or_else(|| {
                wrapped.clear();
                wrapped.extend((left..right).map(|x| row[x % ROW]));
                &wrapped
            });
            if self.mode & TRUE_COLOUR != 0 {
                fours.extend(shown.as_chunks().0.iter().map(unpack));
            } else {
                let (eights, rest) = shown.as_chunks();
                row_of_eights.clear();
                row_of_eights.extend(eights.iter().map(|&eight| widen(eight)));
                fours.extend_from_slice(row_of_eights.as_flattened());
                fours.extend(
                    rest.first_chunk::<4>().map(|&four| widen(bytemuck::cast([four; 2]))[0]),
                );
            }
        }
        fours.resize(width * height / 4, [0; 4]);
        Picture { width: width as u32, height: height as u32, pixels: fours.into_flattened() }
    }
}

/// The four 24-bit pixels in six halfwords.
#[inline(always)]
fn unpack(halfwords: &[u16; 6]) -> [u32; 4] {
    let [a, b, c, d]: [[u8; 3]; 4] = bytemuck::cast(*halfwords);
    let pixel = |[red, green, blue]: [u8; 3]| u32::from_be_bytes([0, red, green, blue]);
    [pixel(a), pixel(b), pixel(c), pixel(d)]
}

/// Turns 15-bit pixels into `0xRRGGBB`, repeating each channel's top bits below it.
#[inline(always)]
fn widen(pixels: [u16; 8]) -> [[u32; 4]; 2] {
    let (pixels, splat) = (u16x8::from_array(pixels), u16x8::splat);
    let low_byte = |channel: u16x8| ((channel & splat(0x1F)) * splat(33)) >> 2u32;
    let green = ((pixels & splat(0x3E0)) * splat(66)) & splat(0xFF00);
    let (red, green_blue) = (low_byte(pixels), green | low_byte(pixels >> 10u32));
    bytemuck::cast([green_blue.interleave_low(red), green_blue.interleave_high(red)])
}
