//! Fills, copies, uploads and downloads: rectangles of VRAM that wrap round its edges.
//!
//! From psx-spx, "GPU Memory Transfer Commands".

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::area::{Area, HEIGHT, WIDTH};
use super::command::DrawState;
use super::paint::MASK_BIT;
use crate::halfwords::ROW;

/// The area of a copy, upload or download, before wrapping. A size of zero means the largest.
pub(super) fn area(position: u32, size: u32) -> Area {
    let (position, size) = (position as i32, size as i32);
    let (width, height) = ((size.wrapping_sub(1) & 0x3FF) + 1, (((size >> 16) - 1) & 0x1FF) + 1);
    Area::sized(position & 0x3FF, position >> 16 & 0x1FF, width, height)
}

/// The area of a fill, before wrapping.
pub(super) fn fill_area(words: &[u32]) -> Area {
    let (position, size) = (words[1] as i32, words[2] as i32);
    Area::sized(
        position & 0x3F0,
        position >> 16 & 0x1FF,
        ((size & 0x3FF) + 15) & !15,
        size >> 16 & 0x1FF,
    )
}

/// Where one row of an area lies in VRAM: up to the right edge, and then from the left one.
fn runs(area: Area, y: i32) -> [Range<usize>; 2] {
    let row = (y % HEIGHT) as usize * ROW;
    let beyond = (area.right - WIDTH).max(0) as usize;
    [row + area.left as usize..row + area.right as usize - beyond, row..row + beyond]
}

pub(super) fn fill(vram: &mut [u16], area: Area, colour: u32) {
    let pixel = (colour >> 3 & 0x1F | colour >> 6 & 0x3E0 | colour >> 9 & 0x7C00) as u16;
    for y in (area.top..area.bottom).filter(|&y| area.has_row(y)) {
        for run in runs(area, y) {
            vram[run].fill(pixel);
        }
    }
}

/// Writes as much of row `y` of `area` as there are `pixels`, obeying the mask settings.
fn write_row(vram: &mut [u16], state: &DrawState, area: Area, y: i32, mut pixels: &[u16]) {
    let mask = |enabled| if enabled { MASK_BIT } else { 0 };
    let (set, check) = (mask(state.set_mask), mask(state.check_mask));
    for run in runs(area, y) {
        let (now, later) = pixels.split_at(run.len().min(pixels.len()));
        for (old, &new) in vram[run].iter_mut().zip(now) {
            *old = if *old & check == 0 { new | set } else { *old };
        }
        pixels = later;
    }
}

/// Copies from the top row down, reading each row before writing it (ps1-tests,
/// gpu/vram-to-vram-overlap).
pub(super) fn copy(vram: &mut [u16], state: &DrawState, from: Area, to: Area) {
    let mut row = Vec::with_capacity(from.width() as usize);
    for line in 0..to.height() {
        row.clear();
        for run in runs(from, from.top + line) {
            row.extend_from_slice(&vram[run]);
        }
        write_row(vram, state, to, to.top + line, &row);
    }
}

pub(super) fn upload(vram: &mut [u16], state: &DrawState, to: Area, words: &[u32]) {
    let pixels: &[u16] = bytemuck::cast_slice(words);
    for (y, row) in (to.top..to.bottom).zip(pixels.chunks(to.width() as usize)) {
        write_row(vram, state, to, y, row);
    }
}

/// GP0(C0h) in progress.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Download {
    position: u32,
    size: u32,
    pixels_read: i32,
}

impl Download {
    pub fn new(position: u32, size: u32) -> Self {
        Self { position, size, pixels_read: 0 }
    }

    pub fn next_word(&mut self, vram: &[u16]) -> u32 {
        let area = area(self.position, self.size);
        let pixel = |index: i32| {
            let (x, y) = (area.left + index % area.width(), area.top + index / area.width());
            u32::from(vram[((y & (HEIGHT - 1)) * WIDTH + (x & (WIDTH - 1))) as usize])
        };
        self.pixels_read += 2;
        pixel(self.pixels_read - 2) | pixel(self.pixels_read - 1) << 16
    }

    pub fn is_finished(&self) -> bool {
        let area = area(self.position, self.size);
        self.pixels_read >= area.width() * area.height()
    }
}
