//! VRAM and the CLUT cache, and the running of logged commands on them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::area::Area;
use super::command::{self, Clut, DrawState, TEXTURED, Triangle};
use super::paint::{Brush, Gradients, MASK_BIT, Shape};
use super::{plain, transfer, vector};
use crate::halfwords::{Halfwords, ROW, Saved};

/// The colours in the CLUT cache.
pub(super) type Palette = [u16; 256];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rasteriser {
    Plain,
    Vector,
    /// Vectorised, except for a primitive that may read its own pixels, where order matters.
    Careful,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedCanvas {
    vram: Saved<512>,
    palette: Arc<[u16]>,
}

pub(super) struct Canvas {
    vram: Halfwords<512>,
    pub palette: Palette,
    queue: Box<vector::Queue>,
}

impl Canvas {
    pub fn new() -> Self {
        Self { vram: Halfwords::new(), palette: [0; 256], queue: Box::default() }
    }

    pub fn pixels(&self) -> &[u16] {
        self.vram.cells()
    }

    /// All of VRAM, for writing within `area`.
    #[inline]
    fn edit(vram: &mut Halfwords<512>, area: Area) -> &mut [u16] {
        vram.edit(area.left as usize..area.right as usize, area.top as usize..area.bottom as usize)
    }

    pub fn load_clut(&mut self, clut: Clut) {
        let area = clut.area();
        let row = &self.vram.cells()[area.top as usize * ROW..][..ROW];
        let (used, unused) = self.palette.split_at_mut(area.width().min(256) as usize);
        let (direct, wrapped) = used.split_at_mut(used.len().min(ROW - area.left as usize));
        direct.copy_from_slice(&row[area.left as usize..][..direct.len()]);
        wrapped.copy_from_slice(&row[..wrapped.len()]);
        // Nothing can read the rest, but the hash would show which earlier loads were skipped.
        unused.fill(0);
    }

    /// Runs commands from `state` on. Primitives touch only `scissor`; transfers ignore it.
    pub fn draw(
        &mut self,
        mut state: DrawState,
        mut words: &[u32],
        scissor: Area,
        rasteriser: Rasteriser,
    ) {
        let scissor = scissor.intersection(Area::VRAM);
        while let Some(&first) = words.first()
            && let Some((command, rest)) = words.split_at_checked(command::length(first))
        {
            match first >> 24 {
                0x02 => {
                    let area = Area { rows: state.rows, ..transfer::fill_area(command) };
                    transfer::fill(Self::edit(&mut self.vram, area.wrapped()), area, first);
                }
                0x20..=0x3F => self.polygon(&mut state, command, scissor, rasteriser),
                0x40..=0x5F => self.line(&state, command, scissor),
                0x60..=0x7F => self.rectangle(&mut state, command, scissor, rasteriser),
                0x80..=0x9F => {
                    let [from, to] = [1, 2].map(|word| transfer::area(command[word], command[3]));
                    transfer::copy(Self::edit(&mut self.vram, to.wrapped()), &state, from, to);
                }
                0xA0..=0xBF => {
                    let to = transfer::area(command[1], command[2]);
                    return transfer::upload(
                        Self::edit(&mut self.vram, to.wrapped()),
                        &state,
                        to,
                        rest,
                    );
                }
                _ => state.apply(first),
            }
            words = rest;
        }
    }

    /// Whether a polygon, line or rectangle has any say in a pixel. It is tried on black and on
    /// white, since it may well paint the colour that is there. All is left as it was.
    pub fn would_change(&mut self, state: DrawState, words: &[u32], x: i32, y: i32) -> bool {
        let (area, index) = (Area::sized(x, y, 1, 1), y as usize * ROW + x as usize);
        let (pixel, palette) = (self.pixels()[index], self.palette);
        [pixel & MASK_BIT, pixel | !MASK_BIT].into_iter().any(|behind| {
            Self::edit(&mut self.vram, area)[index] = behind;
            self.draw(state, words, area, Rasteriser::Plain);
            self.palette = palette;
            std::mem::replace(&mut Self::edit(&mut self.vram, area)[index], pixel) != behind
        })
    }

    fn select_clut(&mut self, state: &mut DrawState, first: u32, place: u16) {
        if first & TEXTURED != 0
            && let Some(clut) = state.select_clut(place)
        {
            self.load_clut(clut);
        }
    }

    fn polygon(
        &mut self,
        state: &mut DrawState,
        words: &[u32],
        scissor: Area,
        rasteriser: Rasteriser,
    ) {
        let polygon = state.polygon(words[0], words);
        self.select_clut(state, words[0], polygon.clut);
        let (clip, brush) = (state.clip().intersection(scissor), Brush::new(state, words[0]));
        let mut draw = |triangle: &Triangle| {
            if let Some(area) = command::bounds(triangle).map(|area| area.intersection(clip))
                && !area.is_empty()
                && let Some(gradients) = Gradients::of_triangle(triangle, &brush)
            {
                let shape = Shape { triangle: Some(triangle), area, gradients };
                self.paint(&shape, &brush, rasteriser, || polygon.texels(&state.texture()));
            }
        };
        let (triangle, second) = polygon.triangles();
        draw(&triangle);
        if let Some(triangle) = &second {
            draw(triangle);
        }
    }

    fn rectangle(
        &mut self,
        state: &mut DrawState,
        words: &[u32],
        scissor: Area,
        rasteriser: Rasteriser,
    ) {
        let rectangle = state.rectangle(words);
        self.select_clut(state, words[0], rectangle.clut);
        let area = rectangle.area.intersection(state.clip()).intersection(scissor);
        if !area.is_empty() {
            let gradients = Gradients::of_rectangle(rectangle.corner, state.flips());
            let shape = Shape { triangle: None, area, gradients };
            self.paint(&shape, &Brush::new(state, words[0]), rasteriser, || {
                rectangle.texels(state)
            });
        }
    }

    fn line(&mut self, state: &DrawState, words: &[u32], scissor: Area) {
        if let Some((ends, bounds)) = state.line(words) {
            let area = bounds.intersection(state.clip()).intersection(scissor);
            if !area.is_empty() {
                plain::line(
                    Self::edit(&mut self.vram, area),
                    ends,
                    area,
                    &Brush::new(state, words[0]),
                );
            }
        }
    }

    fn paint(
        &mut self,
        shape: &Shape,
        brush: &Brush,
        rasteriser: Rasteriser,
        texels: impl Fn() -> Area,
    ) {
        let in_order = match rasteriser {
            Rasteriser::Plain => true,
            Rasteriser::Vector => false,
            Rasteriser::Careful => brush.texture.is_some() && texels().overlaps(shape.area),
        };
        let vram = Self::edit(&mut self.vram, shape.area);
        if in_order {
            plain::paint(vram, &self.palette, shape, brush);
        } else {
            vector::paint(vram, &self.palette, shape, brush, &mut self.queue);
        }
    }

    pub fn snapshot(&mut self) -> SavedCanvas {
        SavedCanvas { vram: self.vram.snapshot(), palette: self.palette.into() }
    }

    pub fn restore(&mut self, saved: &SavedCanvas) {
        self.vram.restore(&saved.vram);
        self.palette = saved.palette[..].try_into().unwrap_or([0; 256]);
    }

    pub fn hash(&mut self) -> u64 {
        crate::hash_state(&(self.vram.hash(), &self.palette[..]))
    }
}
