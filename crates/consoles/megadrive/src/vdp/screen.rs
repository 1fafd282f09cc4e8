//! The picture: layers put in order, shadow and highlight, and colour. None of it is state.
//!
//! A line's layers are fetched as it begins, and coloured when the beam reaches its first pixel, so
//! a horizontal interrupt's handler can still change its colours or blank it. Changes further into
//! a line show from the next.

use sameframe_machine::{Drawing, Picture};

use super::State;
use super::memory::{CRAM, word};
use super::pixel::{FollowedPixel, Front};
use super::planes::{self, EMPTY_ROW, MARGIN, MAX_WIDTH, PRIORITY, Row};
use super::sprites::SpriteIndex;

/// The output's fifteen levels as measured on a console (Plutiedev). Normal colours use every second.
const LEVELS: [u32; 15] = [0, 29, 52, 70, 87, 101, 116, 130, 144, 158, 172, 187, 206, 228, 255];

// A shade is a CRAM index, where 0 stands for the backdrop, with one of these added.
pub(super) const SHADOW: u8 = 0x40;
pub(super) const HIGHLIGHT: u8 = 0x80;

type Shades = [u8; MAX_WIDTH];

#[derive(Default)]
pub(crate) struct Screen {
    /// Present while drawing is on.
    canvas: Option<Box<Canvas>>,
    palette_is_current: bool,
    has_open_line: bool,
    /// How many lines from the top of this frame are drawn.
    lines_drawn: u16,
    finished: Picture,
    finished_is_current: bool,
    followed: Option<Box<FollowedPixel>>,
}

struct Canvas {
    frame: Picture,
    palette: [u32; 256],
    /// The open line: two rows when lines are doubled, so that one frame shows both fields.
    rows: [Shades; 2],
    /// Whether the display was on when it began.
    is_composed: bool,
    planes: [Row; 2],
}

impl Screen {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.canvas.is_some()
    }

    pub fn set_on(&mut self, on: bool) {
        if on != self.is_on() {
            let canvas = || Canvas {
                frame: Picture::default(),
                palette: [0; _],
                rows: [[0; _]; 2],
                is_composed: false,
                planes: [EMPTY_ROW; 2],
            };
            self.canvas = on.then(|| Box::new(canvas()));
            (self.palette_is_current, self.has_open_line, self.lines_drawn) = (false, false, 0);
        }
    }

    /// Forgets what was drawn, since the machine has jumped to another moment.
    #[inline]
    pub fn discard(&mut self) {
        (self.finished_is_current, self.has_open_line, self.lines_drawn) = (false, false, 0);
    }

    pub fn picture(&self) -> Option<Picture> {
        self.finished_is_current.then(|| self.finished.clone())
    }

    pub fn follow_pixel(&mut self, pixel: Option<(u32, u32)>) {
        let on_screen = pixel.filter(|&(x, _)| (x as usize) < MAX_WIDTH);
        self.followed =
            on_screen.map(|(x, y)| Box::new(FollowedPixel::new(x as usize, y as usize)));
    }

    pub fn drawing(&self) -> Option<&Drawing> {
        self.followed.as_ref()?.in_finished_frame.as_ref().filter(|_| self.finished_is_current)
    }

    #[inline]
    pub(super) fn invalidate_palette(&mut self) {
        self.palette_is_current = false;
    }

    #[inline]
    pub(super) fn has_open_line(&self) -> bool {
        self.has_open_line
    }

    #[inline(never)]
    pub(super) fn compose_line(
        &mut self,
        state: &mut State,
        memory: &[u8],
        sprites: &mut SpriteIndex,
    ) {
        let Some(canvas) = &mut self.canvas else { return };
        let mut own_outcome = Default::default();
        canvas.is_composed = state.registers.display();
        for row in rows(state).filter(|_| state.registers.display()) {
            let mut sprite_row = EMPTY_ROW;
            let outcome = sprites.draw(state, memory, row, &mut sprite_row);
            if row == state.row() {
                own_outcome = outcome;
            }
            let mut followed = self.followed.as_deref_mut().filter(|pixel| pixel.row == row);
            if let Some(pixel) = &mut followed {
                pixel.find_sprite(state, memory, sprites);
            }
            canvas.compose(state, memory, row, &sprite_row, followed);
        }
        state.note_sprites(own_outcome);
        self.has_open_line = true;
    }

    #[inline(never)]
    pub(super) fn colour_line(&mut self, state: &State, memory: &[u8]) {
        self.has_open_line = false;
        let Some(canvas) = &mut self.canvas else { return };
        let registers = &state.registers;
        if state.line == 0 {
            let frame = &mut canvas.frame;
            (frame.width, frame.height) =
                (registers.width() as u32, u32::from(state.height) * rows(state).len() as u32);
            frame.pixels.resize((frame.width * frame.height) as usize, 0);
            self.lines_drawn = 0;
        }
        if state.line != self.lines_drawn {
            return;
        }
        self.lines_drawn += 1;
        if !std::mem::replace(&mut self.palette_is_current, true) {
            canvas.mix_palette(state, memory);
        }
        for row in rows(state) {
            let mut followed = self.followed.as_deref_mut().filter(|pixel| pixel.row == row);
            if !registers.display() {
                canvas.rows[row % 2].fill(0);
            } else if !canvas.is_composed {
                canvas.compose(state, memory, row, &EMPTY_ROW, followed.as_deref_mut());
            }
            if let Some(pixel) = followed {
                pixel.colour(state, memory, canvas.rows[row % 2][pixel.x]);
            }
            let width = canvas.frame.width as usize;
            for (pixel, &shade) in
                canvas.frame.pixels[row * width..][..width].iter_mut().zip(&canvas.rows[row % 2])
            {
                *pixel = canvas.palette[usize::from(shade)];
            }
        }
    }

    pub(super) fn finish_frame(&mut self, state: &State) {
        self.finished_is_current = std::mem::take(&mut self.lines_drawn) == state.height;
        if let Some(canvas) = self.canvas.as_mut().filter(|_| self.finished_is_current) {
            std::mem::swap(&mut self.finished, &mut canvas.frame);
        }
        if let Some(pixel) = &mut self.followed {
            pixel.finish_frame();
        }
    }
}

/// The picture's rows that the present line makes.
fn rows(state: &State) -> std::ops::Range<usize> {
    let (line, count) = (usize::from(state.line), 1 + usize::from(state.doubles_lines()));
    line * count..(line + 1) * count
}

impl Canvas {
    fn compose(
        &mut self,
        state: &State,
        memory: &[u8],
        row: usize,
        sprites: &Row,
        mut followed: Option<&mut FollowedPixel>,
    ) {
        planes::draw(state, memory, row, &mut self.planes, |strip| {
            if let Some(pixel) = &mut followed {
                pixel.note_strip(state, memory, &strip);
            }
        });
        let [a, b, sprites] = [&self.planes[0], &self.planes[1], sprites]
            .map(|layer| &layer[MARGIN..MARGIN + MAX_WIDTH]);
        if let Some(pixel) = followed {
            pixel.set_front(front_layer(state, sprites[pixel.x], a[pixel.x], b[pixel.x]));
        }
        let out = &mut self.rows[row % 2];
        // These loops have no branches, so that they become vector code.
        if state.registers.shadow_and_highlight() {
            (0..MAX_WIDTH).for_each(|x| out[x] = shade(sprites[x], a[x], b[x]));
        } else {
            (0..MAX_WIDTH)
                .for_each(|x| out[x] = front(sprites[x], front(a[x], visible(b[x]))) & 0x3F);
        }
        out[state.registers.width()..].fill(0);
        if state.registers.blanks_first_column() {
            out[..8].fill(0);
        }
    }

    fn mix_palette(&mut self, state: &State, memory: &[u8]) {
        let bits = if state.registers.full_colour() { 7 } else { 1 };
        for index in 0..64 {
            let colour = word(
                memory,
                CRAM + 2 * if index == 0 { state.registers.backdrop() } else { index },
            );
            let channels = [1, 5, 9].map(|shift| usize::from(colour >> shift & bits));
            for (effect, scale, lift) in [(0, 2, 0), (SHADOW, 1, 0), (HIGHLIGHT, 1, 7)] {
                self.palette[index + usize::from(effect)] = channels
                    .iter()
                    .fold(0, |rgb, channel| rgb << 8 | LEVELS[channel * scale + lift]);
            }
        }
    }
}

/// The pixel, or zero if it is transparent.
#[inline(always)]
fn visible(pixel: u8) -> u8 {
    if pixel & 0x0F == 0 { 0 } else { pixel }
}

/// Whether `upper` hides `lower`, which has been through [`visible`].
#[inline(always)]
fn covers(upper: u8, lower: u8) -> bool {
    (upper & 0x0F != 0) & (lower & !upper & PRIORITY == 0)
}

#[inline(always)]
fn front(upper: u8, lower: u8) -> u8 {
    if covers(upper, lower) { upper } else { lower }
}

/// The layer whose colour shows, if any does. A sprite that only lightens or darkens has none.
fn front_layer(state: &State, sprite: u8, a: u8, b: u8) -> Front {
    let is_effect = state.registers.shadow_and_highlight() && sprite & 0x3E == 0x3E;
    if covers(sprite, front(a, visible(b))) && !is_effect {
        Front::Sprite
    } else if covers(a, visible(b)) {
        Front::PlaneA
    } else {
        Front::PlaneB
    }
}

/// Planes are in shadow unless either has priority. Two sprite colours only lighten or darken what
/// is behind them, and colour 14 of the other palettes is never shadowed.
#[inline(always)]
fn shade(sprite: u8, a: u8, b: u8) -> u8 {
    let plane = front(a, visible(b));
    let effect = if (a | b) & PRIORITY == 0 { SHADOW } else { 0 };
    let lightened = if effect == 0 { HIGHLIGHT } else { 0 };
    let is_lit = (sprite & PRIORITY != 0) | (sprite & 0x0F == 0x0E);
    let own = sprite & 0x3F | if is_lit { 0 } else { effect };
    let darkened_or_own = if sprite & 0x3F == 0x3F { plane & 0x3F | SHADOW } else { own };
    let with_sprite =
        if sprite & 0x3F == 0x3E { plane & 0x3F | lightened } else { darkened_or_own };
    if covers(sprite, plane) { with_sprite } else { plane & 0x3F | effect }
}
