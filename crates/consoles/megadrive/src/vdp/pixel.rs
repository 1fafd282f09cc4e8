//! Following one pixel of the picture to the sprite or cell that it came from.
//!
//! It listens to the code that draws the picture, so the two cannot disagree.

use sameframe_machine::{Drawing, Drawn, PaletteColour, Tile};

use super::State;
use super::memory::{CRAM, word};
use super::planes::{EMPTY_ROW, Layer, MARGIN, Patterns, Strip, WIDTHS};
use super::screen::{HIGHLIGHT, SHADOW};
use super::sprites::{ORIGIN, SpriteIndex};

/// The layers as they lie in [`FollowedPixel::layers`].
#[derive(Clone, Copy)]
pub(super) enum Front {
    Sprite,
    PlaneA,
    PlaneB,
}

#[derive(Default)]
pub(super) struct FollowedPixel {
    pub x: usize,
    pub row: usize,
    /// What each layer has there on the open line, with its colour still to come.
    layers: [Option<Drawn>; 3],
    front: Option<Front>,
    in_this_frame: Option<Drawn>,
    pub in_finished_frame: Option<Drawing>,
}

impl FollowedPixel {
    pub fn new(x: usize, row: usize) -> Self {
        Self { x, row, ..Self::default() }
    }

    pub fn find_sprite(&mut self, state: &State, memory: &[u8], sprites: &mut SpriteIndex) {
        let mut first = None;
        sprites.draw_noting(state, memory, self.row, &mut { EMPTY_ROW }, |sprite, name, row| {
            if row[MARGIN + self.x] & 0x0F != 0 {
                first.get_or_insert((sprite, name));
            }
        });
        self.layers[Front::Sprite as usize] = first.map(|(sprite, name)| Drawn::Sprite {
            number: sprite.number,
            position: [
                state.sprite_entry(memory, sprite).1 as i32 - ORIGIN as i32,
                sprite.top.into(),
            ],
            size: [
                u16::from(sprite.width) * 8,
                u16::from(sprite.height) << Patterns::new(state, memory).height_bits,
            ],
            entry: state.sprite_address(sprite) as u32,
            tile: tile(state, memory, name),
            colour: PaletteColour::default(),
        });
    }

    pub fn note_strip(&mut self, state: &State, memory: &[u8], strip: &Strip) {
        let Some(offset) = (MARGIN + self.x).checked_sub(strip.start) else { return };
        let Some(&pair) = strip.entries.get(offset / 16) else { return };
        let (entry, registers) = (usize::from(pair) + offset % 16 / 8 * 2, &state.registers);
        let plane_row_bytes = WIDTHS[registers.plane_size().0].1.max(64);
        let (layer, front, table, row_bytes) = match strip.layer {
            Layer::A => ("plane A", Front::PlaneA, registers.plane_a(), plane_row_bytes),
            Layer::B => ("plane B", Front::PlaneB, registers.plane_b(), plane_row_bytes),
            Layer::Window => {
                ("window", Front::PlaneA, registers.window(), registers.window_row_bytes())
            }
        };
        let within = entry.wrapping_sub(table) & 0xFFFF;
        self.layers[front as usize] = Some(Drawn::Cell {
            layer,
            column: (within % row_bytes / 2) as u16,
            row: (within / row_bytes) as u16,
            entry: entry as u32,
            tile: tile(state, memory, word(memory, entry)),
            colour: PaletteColour::default(),
        });
    }

    pub fn set_front(&mut self, front: Front) {
        self.front = Some(front);
    }

    /// The beam has reached the line, and gives the pixel this shade.
    pub fn colour(&mut self, state: &State, memory: &[u8], shade: u8) {
        let index = usize::from(shade & 0x3F);
        let shown = if index == 0 { state.registers.backdrop() } else { index };
        let effects = [(SHADOW, "shadow"), (HIGHLIGHT, "highlight")];
        let now = PaletteColour {
            line: shown as u8 / 16,
            index: shown as u8 % 16,
            value: word(memory, CRAM + 2 * shown).into(),
            effect: effects.into_iter().find(|(bit, _)| shade & bit != 0).map(|(_, name)| name),
        };
        let front = self.front.take().filter(|_| index != 0);
        let mut drawn = front.and_then(|front| self.layers[front as usize].take());
        if let Some(Drawn::Cell { colour, .. } | Drawn::Sprite { colour, .. }) = &mut drawn {
            *colour = now;
        }
        self.in_this_frame = drawn.or(Some(Drawn::Backdrop { colour: now }));
    }

    pub fn finish_frame(&mut self) {
        self.in_finished_frame =
            self.in_this_frame.take().map(|drawn| Drawing { drawn, sender: None });
    }
}

fn tile(state: &State, memory: &[u8], name: u16) -> Tile {
    let number = name & 0x07FF;
    Tile {
        number,
        address: u32::from(number) << (Patterns::new(state, memory).height_bits + 2) & 0xFFFF,
        priority: name & 0x8000 != 0,
        flip_x: name & 0x0800 != 0,
        flip_y: name & 0x1000 != 0,
    }
}
