//! One row of the scrolling planes and the window.
//!
//! A pixel is a byte: priority in bit 6, the palette in bits 4 and 5, and the colour below. A row's
//! cells are fetched first and unpacked afterwards, in a loop that becomes vector code.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::State;
use super::memory::{VRAM_SIZE, VSRAM, word};

/// Room either side of a row for the cells that hang over its ends.
pub(super) const MARGIN: usize = 16;
pub(super) const MAX_WIDTH: usize = 320;
pub(super) const PRIORITY: u8 = 0x40;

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

    /// One row of the cell that `name` gives, two pixels to a byte. Only a vertical flip is applied.
    #[inline(always)]
    pub fn packed(self, name: u16, row: usize) -> u32 {
        let flip = 0usize.wrapping_sub(usize::from(name >> 12 & 1));
        let row = (row ^ flip) & ((1 << self.height_bits) - 1);
        let at = ((usize::from(name) << self.height_bits | row) << 2) & 0xFFFC;
        let bytes = &self.vram[at..at + 4];
        u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
    }
}

/// A name's priority and palette, where a pixel has them.
#[inline(always)]
pub(super) fn attributes(name: u16) -> u8 {
    (name >> 9) as u8 & 0x70
}

/// Fetched cells, by pairs. For each byte of pattern there is one of attributes, with the horizontal flip in bit 7.
struct Cells {
    packed: [[u8; 8]; COLUMNS],
    attributes: [[u8; 8]; COLUMNS],
    /// Where each pair's names lie.
    entries: [u16; COLUMNS],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    A,
    B,
    Window,
}

/// Pairs of cells that have been drawn side by side.
pub(super) struct Strip<'a> {
    pub layer: Layer,
    /// Where the first begins in a [`Row`].
    pub start: usize,
    /// Where each pair's names lie in VRAM.
    pub entries: &'a [u16],
}

/// For each code of the planes' width, the mask of a pair's column and the bytes in a row of names.
/// The forbidden width shows one row of 32 cells all the way down.
pub(super) const WIDTHS: [(usize, usize); 4] = [(15, 64), (31, 128), (15, 0), (63, 256)];

const COLUMNS: usize = MAX_WIDTH / 16 + 1;

impl Cells {
    #[inline(always)]
    fn fetch_pair(&mut self, column: usize, patterns: Patterns, names_at: usize, row: usize) {
        self.entries[column] = names_at as u16 & 0xFFFC;
        for half in 0..2 {
            let name = word(patterns.vram, (names_at & 0xFFFC) + half * 2);
            let packed = patterns.packed(name, row);
            let packed = select_unpredictable(name & 0x0800 != 0, packed.swap_bytes(), packed);
            let attributes = attributes(name) | (name >> 4) as u8 & 0x80;
            self.packed[column][half * 4..][..4].copy_from_slice(&packed.to_le_bytes());
            self.attributes[column][half * 4..][..4].fill(attributes);
        }
    }

    fn unpack(&self, columns: Range<usize>, out: &mut [u8]) {
        let (packed, attributes) = (&self.packed[columns.clone()], &self.attributes[columns]);
        let bytes = packed.as_flattened().iter().zip(attributes.as_flattened());
        for (out, (&packed, &attributes)) in out.as_chunks_mut().0.iter_mut().zip(bytes) {
            let (high, low) = (packed >> 4 | attributes & 0x70, packed & 0x0F | attributes & 0x70);
            let (left, right) = if attributes & 0x80 == 0 { (high, low) } else { (low, high) };
            *out = [left, right];
        }
    }
}

/// Draws plane A, with the window over it, and plane B. `row` counts doubled lines where there are any.
/// `note` is told of each strip in the order of drawing.
pub(super) fn draw(
    state: &State,
    memory: &[u8],
    row: usize,
    [a, b]: &mut [Row; 2],
    mut note: impl FnMut(Strip),
) {
    let registers = &state.registers;
    let columns = registers.width() / 16;
    let ((edge_x, after_x), (edge_y, after_y)) = (registers.window_x(), registers.window_y());
    let edge = columns.min(edge_x / 16);
    let (window, plane) = match ((usize::from(state.line) >= edge_y) == after_y, after_x) {
        (true, _) => (0..columns, 0..0),
        (false, true) => (edge..columns, 0..edge),
        (false, false) => (0..edge, edge..columns),
    };
    let mut cells = Cells { packed: [[0; _]; _], attributes: [[0; _]; _], entries: [0; _] };
    for (layer, span, out) in [(Layer::A, plane, &mut *a), (Layer::B, 0..columns, b)] {
        if !span.is_empty() {
            let start =
                draw_plane(state, memory, layer as usize, row, span.clone(), &mut cells, out);
            note(Strip { layer, start, entries: &cells.entries[span.start..=span.end] });
        }
    }
    let patterns = Patterns::new(state, memory);
    let names = registers.window() + (row >> patterns.height_bits) * registers.window_row_bytes();
    window.clone().for_each(|column| cells.fetch_pair(column, patterns, names + column * 4, row));
    let start = MARGIN + window.start * 16;
    cells.unpack(window.clone(), &mut a[start..]);
    note(Strip { layer: Layer::Window, start, entries: &cells.entries[window] });
}

/// Draws plane 0 (A) or 1 (B) over some of the screen's 16-pixel columns, and a little beyond.
/// Returns where in `out` it began.
fn draw_plane(
    state: &State,
    memory: &[u8],
    plane: usize,
    row: usize,
    span: Range<usize>,
    cells: &mut Cells,
    out: &mut Row,
) -> usize {
    let registers = &state.registers;
    let patterns = Patterns::new(state, memory);
    let base = if plane == 0 { registers.plane_a() } else { registers.plane_b() };
    let (width_code, height_code) = registers.plane_size();
    let (pair_mask, row_bytes) = WIDTHS[width_code];
    let cell_row_mask = height_code << 5 | 31;
    let scroll_at = registers.scroll_table()
        + (usize::from(state.line) & registers.scroll_line_mask()) * 4
        + plane * 2;
    let scroll = usize::from(word(memory, scroll_at) & 0x3FF);
    let vertical = |column: usize| usize::from(word(memory, VSRAM + column * 4 + plane * 2));
    let names = |column: usize, y: usize| {
        let pair = column.wrapping_sub(1 + scroll / 16) & pair_mask;
        base + (((y >> patterns.height_bits & cell_row_mask) * row_bytes + pair * 4) & 0x1FFF)
    };

    // Columns are counted from the partly hidden one that the fine scroll brings in on the left.
    let y = row
        + match span.start {
            _ if !registers.scrolls_columns() => vertical(0),
            0 if registers.h40() => {
                usize::from(word(memory, VSRAM + 76) & word(memory, VSRAM + 78))
            }
            0 => 0,
            start => vertical(start - 1),
        };
    // Just after the window, it is given the next column's names.
    cells.fetch_pair(span.start, patterns, names(span.start + usize::from(span.start != 0), y), y);
    let whole = span.start + 1..COLUMNS.min(span.end + 1);
    if registers.scrolls_columns() || state.doubles_lines() {
        for column in whole {
            let y = if registers.scrolls_columns() { row + vertical(column - 1) } else { y };
            cells.fetch_pair(column, patterns, names(column, y), y);
        }
    } else {
        // The usual case has a loop of its own, in which all but the column is constant.
        let patterns = Patterns { height_bits: 3, ..patterns };
        for column in whole {
            cells.fetch_pair(column, patterns, names(column, y), y);
        }
    }
    let start = span.start * 16 + scroll % 16;
    cells.unpack(span.start..span.end + 1, &mut out[start..]);
    start
}
