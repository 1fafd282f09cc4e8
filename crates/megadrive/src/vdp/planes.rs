//! One row of the scrolling planes and the window.
//!
//! A pixel is a byte: priority in bit 6, the palette in bits 4 and 5, and the colour below. Eight
//! are handled at a time in a `u64`, leftmost in the low byte.

use std::ops::Range;

use super::State;
use super::memory::{VRAM_SIZE, VSRAM, word};

/// Room either side of a row for the cells that hang over its ends.
pub(super) const MARGIN: usize = 16;
pub(super) const MAX_WIDTH: usize = 320;
pub(super) const PRIORITY: u8 = 0x40;
pub(super) const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;

pub(super) type Row = [u8; MARGIN + MAX_WIDTH + MARGIN];
pub(super) const EMPTY_ROW: Row = [0; _];

/// Pattern memory, whose cells are 8 rows high, or 16 when lines are doubled.
#[derive(Clone, Copy)]
pub(super) struct Patterns<'a> {
    vram: &'a [u8],
    pub height_bits: usize,
}

impl<'a> Patterns<'a> {
    #[inline(always)]
    pub fn new(state: &State, memory: &'a [u8]) -> Self {
        Self { vram: &memory[..VRAM_SIZE], height_bits: 3 + usize::from(state.doubles_lines()) }
    }

    /// The colours of one row of the cell that `name` gives, flipped as it says.
    #[inline(always)]
    pub fn colours(self, name: u16, row: usize) -> u64 {
        let row = if name & 0x1000 != 0 { !row } else { row } & ((1 << self.height_bits) - 1);
        let at = ((usize::from(name) << self.height_bits | row) << 2) & 0xFFFC;
        let bytes = &self.vram[at..at + 4];
        let mut spread = u64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]));
        spread = (spread | spread << 16) & 0x0000_FFFF_0000_FFFF;
        spread = (spread | spread << 8) & 0x00FF_00FF_00FF_00FF;
        spread = (spread >> 4 | spread << 8) & (0x0F * EVERY_BYTE);
        if name & 0x0800 != 0 { spread.swap_bytes() } else { spread }
    }

    #[inline(always)]
    fn pixels(self, name_at: usize, row: usize) -> [u8; 8] {
        let name = word(self.vram, name_at & 0xFFFE);
        (self.colours(name, row) | attributes(name)).to_le_bytes()
    }
}

/// A name's priority and palette, in each of eight pixels.
#[inline(always)]
pub(super) fn attributes(name: u16) -> u64 {
    u64::from(name >> 9 & 0x70) * EVERY_BYTE
}

/// Draws plane A, with the window over it, and plane B. `row` counts doubled lines where there are any.
pub(super) fn draw(state: &State, memory: &[u8], row: usize, [a, b]: &mut [Row; 2]) {
    let registers = &state.registers;
    let width = registers.width();
    let ((edge_x, after_x), (edge_y, after_y)) = (registers.window_x(), registers.window_y());
    let edge_x = edge_x.min(width);
    let (window, plane) = match ((usize::from(state.line) >= edge_y) == after_y, after_x) {
        (true, _) => (0..width, 0..0),
        (false, true) => (edge_x..width, 0..edge_x),
        (false, false) => (0..edge_x, edge_x..width),
    };
    draw_plane(state, memory, 1, row, 0..width, b);
    if !plane.is_empty() {
        draw_plane(state, memory, 0, row, plane, a);
    }
    let patterns = Patterns::new(state, memory);
    let names =
        registers.window() + (row >> patterns.height_bits) * if registers.h40() { 128 } else { 64 };
    for x in window.step_by(8) {
        a[MARGIN + x..][..8].copy_from_slice(&patterns.pixels(names + x / 4, row));
    }
}

/// Draws plane 0 (A) or 1 (B) over `span`, whose ends are multiples of 16, and a little beyond.
fn draw_plane(
    state: &State,
    memory: &[u8],
    plane: usize,
    row: usize,
    span: Range<usize>,
    out: &mut Row,
) {
    let registers = &state.registers;
    let patterns = Patterns::new(state, memory);
    let base = if plane == 0 { registers.plane_a() } else { registers.plane_b() };
    let (width_code, height_code) = registers.plane_size();
    // The forbidden width shows one row of 32 cells all the way down.
    let (pair_mask, row_bytes) = [(15, 64), (31, 128), (15, 0), (63, 256)][width_code];
    let cell_row_mask = height_code << 5 | 31;
    let scroll_at = registers.scroll_table()
        + (usize::from(state.line) & registers.scroll_line_mask()) * 4
        + plane * 2;
    let scroll = usize::from(word(memory, scroll_at) & 0x3FF);
    let vertical = |column: usize| usize::from(word(memory, VSRAM + column * 4 + plane * 2));

    // Column `c` of the screen is drawn one column late and moved right by the fine scroll, so
    // that a partly hidden column can come first.
    let (first, last) = (span.start / 16, span.end / 16);
    for column in first + usize::from(scroll % 16 == 0)..=last {
        let y = row
            + match column.checked_sub(1) {
                _ if !registers.scrolls_columns() => vertical(0),
                Some(column) => vertical(column),
                None if registers.h40() => {
                    usize::from(word(memory, VSRAM + 76) & word(memory, VSRAM + 78))
                }
                None => 0,
            };
        // Just after the window, the partial column is given the next one's names.
        let fetched = column + usize::from(column == first && first != 0);
        let pair = fetched.wrapping_sub(1 + scroll / 16) & pair_mask;
        let names =
            base + (((y >> patterns.height_bits & cell_row_mask) * row_bytes + pair * 4) & 0x1FFF);
        let out = &mut out[column * 16 + scroll % 16..][..16];
        out[..8].copy_from_slice(&patterns.pixels(names, y));
        out[8..].copy_from_slice(&patterns.pixels(names + 2, y));
    }
}
