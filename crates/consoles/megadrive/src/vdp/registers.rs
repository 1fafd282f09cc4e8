//! The VDP's 24 registers, by the names of what they do.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Registers(pub [u8; 24]);

/// The kinds of DMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DmaMode {
    Transfer,
    Fill,
    Copy,
}

#[rustfmt::skip]
impl Registers {
    pub fn latches_counter(&self) -> bool { self.0[0] & 0x02 != 0 }
    pub fn horizontal_interrupt(&self) -> bool { self.0[0] & 0x10 != 0 }
    pub fn blanks_first_column(&self) -> bool { self.0[0] & 0x20 != 0 }
    pub fn full_colour(&self) -> bool { self.0[0] & 0x04 != 0 }
    pub fn mode_5(&self) -> bool { self.0[1] & 0x04 != 0 }
    pub fn height(&self) -> u16 { if self.0[1] & 0x08 != 0 { 240 } else { 224 } }
    pub fn dma_enabled(&self) -> bool { self.0[1] & 0x10 != 0 }
    pub fn vertical_interrupt(&self) -> bool { self.0[1] & 0x20 != 0 }
    pub fn display(&self) -> bool { self.0[1] & 0x40 != 0 }
    pub fn vram_128k(&self) -> bool { self.0[1] & 0x80 != 0 }
    pub fn plane_a(&self) -> usize { usize::from(self.0[2] & 0x38) << 10 }
    pub fn window(&self) -> usize { usize::from(self.0[3] & if self.h40() { 0x3C } else { 0x3E }) << 10 }
    pub fn window_row_bytes(&self) -> usize { if self.h40() { 128 } else { 64 } }
    pub fn plane_b(&self) -> usize { usize::from(self.0[4] & 0x07) << 13 }
    pub fn sprite_table(&self) -> usize { usize::from(self.0[5] & if self.h40() { 0x7E } else { 0x7F }) << 9 }
    pub fn backdrop(&self) -> usize { usize::from(self.0[7] & 0x3F) }
    pub fn lines_between_interrupts(&self) -> u8 { self.0[10] }
    /// The bits of a line's number that choose its entry in the horizontal scroll table.
    pub fn scroll_line_mask(&self) -> usize { [0, 0x07, 0xF8, 0xFF][usize::from(self.0[11] & 3)] }
    pub fn scrolls_columns(&self) -> bool { self.0[11] & 0x04 != 0 }
    pub fn h40(&self) -> bool { self.0[12] & 0x01 != 0 }
    pub fn width(&self) -> usize { if self.h40() { 320 } else { 256 } }
    /// 0 for none, 1 for the same picture in both fields, 3 for twice the lines.
    pub fn interlace(&self) -> u8 { if self.0[12] & 2 != 0 { self.0[12] >> 1 & 3 } else { 0 } }
    pub fn shadow_and_highlight(&self) -> bool { self.0[12] & 0x08 != 0 }
    pub fn scroll_table(&self) -> usize { usize::from(self.0[13] & 0x3F) << 10 }
    pub fn increment(&self) -> u32 { self.0[15].into() }
    /// The two-bit codes for the planes' width and height.
    pub fn plane_size(&self) -> (usize, usize) { (usize::from(self.0[16] & 3), usize::from(self.0[16] >> 4 & 3)) }
    /// The window's edge in pixels, and whether the window lies after it.
    pub fn window_x(&self) -> (usize, bool) { (usize::from(self.0[17] & 0x1F) * 16, self.0[17] & 0x80 != 0) }
    pub fn window_y(&self) -> (usize, bool) { (usize::from(self.0[18] & 0x1F) * 8, self.0[18] & 0x80 != 0) }
}

impl Registers {
    /// Zero stands for 65,536.
    pub fn dma_length(&self) -> usize {
        usize::from(u16::from_le_bytes([self.0[19], self.0[20]]).wrapping_sub(1)) + 1
    }

    /// The part of the source that counts: a word of the 68000's memory, or a byte of VRAM.
    pub fn dma_source(&self) -> u16 {
        u16::from_le_bytes([self.0[21], self.0[22]])
    }

    /// The 128 KiB of the 68000's memory that a transfer stays within.
    pub fn dma_bank(&self) -> u32 {
        u32::from(self.0[23] & 0x7F) << 17
    }

    pub fn dma_mode(&self) -> DmaMode {
        match self.0[23] >> 6 {
            2 => DmaMode::Fill,
            3 => DmaMode::Copy,
            _ => DmaMode::Transfer,
        }
    }

    /// Every kind of DMA counts its length down and its source up.
    pub fn count_dma(&mut self, units: usize) {
        [self.0[19], self.0[20]] = ((self.dma_length() - units) as u16).to_le_bytes();
        [self.0[21], self.0[22]] = self.dma_source().wrapping_add(units as u16).to_le_bytes();
    }
}
