//! Listening to GP0: each command as plain numbers, and those that write one pixel. None of it is state.

use sameframe_machine::{DrawingCommand, TexturePage};

use super::Gpu;
use super::area::{Area, HEIGHT, WIDTH};
use super::command::{
    self, Depth, DrawState, GOURAUD, MORE_VERTICES, SEMI_TRANSPARENT, TEXTURED, Vertex,
};
use super::paint::MASK_BIT;
use super::transfer;
use crate::sign_extend;

/// A command that was listened for.
pub struct TappedCommand {
    /// Its code, and then its packet's members in order, without the padding.
    pub args: Vec<i32>,
    /// If it came in one write: how many words of that were left when it began, and its own length.
    pub place: Option<(usize, usize)>,
    /// If it wrote the followed pixel.
    pub drawing: Option<DrawingCommand>,
}

#[derive(Default)]
pub(super) struct Tap {
    wants_all: bool,
    /// In VRAM.
    pixel: Option<[i32; 2]>,
    commands: Vec<TappedCommand>,
}

impl Tap {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.wants_all || self.pixel.is_some()
    }
}

impl Gpu {
    /// Whether [`Gpu::take_tapped`] gives every command.
    pub fn tap_commands(&mut self, on: bool) {
        self.tap.wants_all = on;
    }

    /// Makes [`Gpu::take_tapped`] give the commands that write the halfword which this pixel of
    /// the picture shows now. Returns false if it shows none.
    pub fn follow_pixel(&mut self, pixel: Option<(u32, u32)>) -> bool {
        self.tap.pixel = pixel.and_then(|(x, y)| self.registers.display.halfword_at(x, y));
        self.tap.pixel.is_some()
    }

    #[inline(always)]
    pub fn has_tapped(&self) -> bool {
        !self.tap.commands.is_empty()
    }

    pub fn take_tapped(&mut self) -> Vec<TappedCommand> {
        std::mem::take(&mut self.tap.commands)
    }

    /// Looks at a command that is about to run.
    #[cold]
    pub(super) fn tap_command(&mut self, now: u64, words: &[u32], words_left: Option<usize>) {
        let drawing = self.tap.pixel.and_then(|pixel| self.drawing_at(now, words, pixel));
        let args = arguments(words);
        if drawing.is_some() || self.tap.wants_all && !args.is_empty() {
            let place = words_left.map(|left| (left, words.len()));
            self.tap.commands.push(TappedCommand { args, place, drawing });
        }
    }

    fn drawing_at(&mut self, now: u64, words: &[u32], pixel: [i32; 2]) -> Option<DrawingCommand> {
        let code = words[0] >> 24;
        if matches!(code, 0x02 | 0x20..=0x7F) {
            // The command is about to do this itself.
            self.update_rows(now);
        }
        let (before, [x, y]) = (self.registers.draw, pixel);
        let Outline { vertices, texture } = outline(before, words)?;
        let is_written = match code {
            0x02 => holds(Area { rows: before.rows, ..transfer::fill_area(words) }, pixel),
            0x20..=0x7F => {
                surround(&vertices, pixel) && self.log.flush().would_change(before, words, x, y)
            }
            _ => {
                holds(destination(words), pixel)
                    && !(before.check_mask && self.vram()[(y * WIDTH + x) as usize] & MASK_BIT != 0)
            }
        };
        let command = || DrawingCommand {
            name: name(words[0]),
            args: arguments(words),
            pixel,
            vertices,
            texture,
        };
        is_written.then(command)
    }
}

/// Whether a transfer's area, which may wrap round VRAM's edges, holds a pixel.
fn holds(area: Area, [x, y]: [i32; 2]) -> bool {
    [x, x + WIDTH].into_iter().any(|x| area.contains(x, y) || area.contains(x, y + HEIGHT))
}

fn surround(vertices: &[[i32; 2]], pixel: [i32; 2]) -> bool {
    (0..2).all(|axis| {
        let along = || vertices.iter().map(|vertex| vertex[axis]);
        along().any(|at| at <= pixel[axis]) && along().any(|at| at >= pixel[axis])
    })
}

/// Of a copy or an upload.
fn destination(words: &[u32]) -> Area {
    transfer::area(words[words.len() - 2], words[words.len() - 1])
}

struct Outline {
    vertices: Vec<[i32; 2]>,
    texture: Option<TexturePage>,
}

/// `None` for a command that writes no pixels.
fn outline(mut state: DrawState, words: &[u32]) -> Option<Outline> {
    let point = |vertex: &Vertex| [vertex.x, vertex.y];
    let corners = |area: Area| vec![[area.left, area.top], [area.right - 1, area.bottom - 1]];
    let (vertices, clut) = match words[0] >> 24 {
        0x02 => (corners(transfer::fill_area(words)), None),
        0x20..=0x3F => {
            let polygon = state.polygon(words[0], words);
            let own = &polygon.vertices[..3 + usize::from(polygon.is_quad)];
            (own.iter().map(point).collect(), Some(polygon.clut))
        }
        0x40..=0x5F => (state.line(words)?.0.iter().map(point).collect(), None),
        0x60..=0x7F => {
            let rectangle = state.rectangle(words);
            (corners(rectangle.area), Some(rectangle.clut))
        }
        0x80..=0xBF => (corners(destination(words)), None),
        _ => return None,
    };
    let texture = clut.filter(|_| words[0] & TEXTURED != 0).map(|clut| {
        let texture = state.texture();
        let bits = match texture.depth {
            Depth::Four => 4,
            Depth::Eight => 8,
            Depth::Fifteen => 15,
        };
        let place = command::Clut::at(clut).area();
        TexturePage {
            page: [texture.x, texture.y],
            bits,
            clut: (texture.depth != Depth::Fifteen).then_some([place.left, place.top]),
        }
    });
    Some(Outline { vertices, texture })
}

fn name(first: u32) -> String {
    let (shape, may_be) = match first >> 24 {
        0x02 => ("fill", 0),
        0x20..=0x3F if first & MORE_VERTICES != 0 => {
            ("quad", SEMI_TRANSPARENT | GOURAUD | TEXTURED)
        }
        0x20..=0x3F => ("triangle", SEMI_TRANSPARENT | GOURAUD | TEXTURED),
        0x40..=0x5F => ("line", SEMI_TRANSPARENT | GOURAUD),
        0x60..=0x7F => ("rectangle", SEMI_TRANSPARENT | TEXTURED),
        0x80..=0x9F => ("copy", 0),
        _ => ("upload", 0),
    };
    let traits =
        [(SEMI_TRANSPARENT, "semi-transparent "), (GOURAUD, "shaded "), (TEXTURED, "textured ")];
    let own = traits.into_iter().filter(|(bit, _)| first & may_be & bit != 0);
    own.map(|(_, word)| word).chain([shape]).collect()
}

/// Games leave rubbish in a packet's unused bits, so those are dropped. A command that does nothing has no arguments.
fn arguments(words: &[u32]) -> Vec<i32> {
    let first = words[0];
    let colour = |word: u32| [0, 8, 16].map(|shift| (word >> shift & 0xFF) as i32);
    let point = |word: u32| [sign_extend(word, 16), sign_extend(word >> 16, 16)];
    let texel = |word: u32| [word & 0xFF, word >> 8 & 0xFF, word >> 16].map(|part| part as i32);
    let mut args = vec![(first >> 24) as i32];
    match first >> 24 {
        0x01 | 0x1F => {}
        0x02 => {
            args.extend(colour(first).into_iter().chain(words[1..].iter().flat_map(|&w| point(w))))
        }
        0x20..=0x5F => {
            let is_textured = first >> 29 == 1 && first & TEXTURED != 0;
            let stride = 1 + usize::from(is_textured) + usize::from(first & GOURAUD != 0);
            for (vertex, at) in (0..words.len() - 1).step_by(stride).enumerate() {
                if vertex == 0 || first & GOURAUD != 0 {
                    args.extend(colour(words[at]));
                }
                args.extend(point(words[at + 1]));
                if is_textured {
                    // The first two are followed by the CLUT and the texture page.
                    args.extend(&texel(words[at + 2])[..if vertex < 2 { 3 } else { 2 }]);
                }
            }
        }
        0x60..=0x7F => {
            let (texture, size) = words[2..].split_at(usize::from(first & TEXTURED != 0));
            args.extend(colour(first).into_iter().chain(point(words[1])));
            args.extend(texture.iter().flat_map(|&word| texel(word)));
            args.extend(size.iter().flat_map(|&word| point(word)));
        }
        0x80..=0xDF => args.extend(words[1..].iter().flat_map(|&word| point(word))),
        0xE1..=0xE6 => args.push((first & 0xFF_FFFF) as i32),
        _ => args.clear(),
    }
    args
}
