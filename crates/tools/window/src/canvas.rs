//! Flat drawing: panels, text and scaled pictures. Everything is clipped to the canvas.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use sameframe_machine::Picture;

/// `0x00RRGGBB`.
pub type Colour = u32;

pub const INK: Colour = 0x14_18_22;
pub const WHITE: Colour = 0xFF_FF_FF;
pub const GREY: Colour = 0xB4_BC_C8;
pub const GOLD: Colour = 0xFF_D2_3C;
pub const RED: Colour = 0xFF_5A_50;
pub const GREEN: Colour = 0x5A_E6_78;

pub const LETTER: i32 = get_raster_width(FontWeight::Regular, RasterHeight::Size16) as i32;
pub const LINE: i32 = 16;

pub fn rgb([red, green, blue]: [u8; 3]) -> Colour {
    u32::from_be_bytes([0, red, green, blue])
}

/// `share` 256ths of the way from one colour to another.
pub fn mix(from: Colour, to: Colour, share: u32) -> Colour {
    let part = |mask: u32| (((from & mask) * (256 - share) + (to & mask) * share) >> 8) & mask;
    part(0xFF_00_FF) | part(0x00_FF_00)
}

pub fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * LETTER
}

/// Breaks text at spaces into lines of at most `width` pixels. A longer word gets a line to itself.
pub fn wrap(text: &str, width: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if text_width(line) + LETTER + text_width(word) <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.x + other.width
            && other.x < self.x + self.width
            && self.y < other.y + other.height
            && other.y < self.y + self.height
    }
}

pub struct Canvas {
    pub width: i32,
    pub height: i32,
    pub pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: i32, height: i32) -> Self {
        Self { width, height, pixels: vec![INK; (width * height) as usize] }
    }

    /// Adds rows at the bottom.
    pub fn extend(&mut self, rows: i32) {
        self.height += rows;
        self.pixels.resize((self.width * self.height) as usize, INK);
    }

    pub fn into_picture(self) -> Picture {
        Picture { width: self.width as u32, height: self.height as u32, pixels: self.pixels }
    }

    /// `opacity` is in 256ths.
    pub fn blend(&mut self, x: i32, y: i32, colour: Colour, opacity: u32) {
        if (0..self.width).contains(&x) && (0..self.height).contains(&y) {
            let pixel = &mut self.pixels[(y * self.width + x) as usize];
            *pixel = mix(*pixel, colour, opacity);
        }
    }

    fn row(&mut self, y: i32, area: Rect) -> &mut [Colour] {
        if !(0..self.height).contains(&y) {
            return &mut [];
        }
        let [left, right] = [area.x, area.x + area.width.max(0)]
            .map(|x| (y * self.width + x.clamp(0, self.width)) as usize);
        &mut self.pixels[left..right]
    }

    pub fn fill(&mut self, area: Rect, colour: Colour) {
        for y in area.y..area.y + area.height {
            self.row(y, area).fill(colour);
        }
    }

    /// Darkens an area, so that text can be read on it.
    pub fn panel(&mut self, area: Rect) {
        for y in area.y..area.y + area.height {
            for pixel in self.row(y, area) {
                *pixel = mix(*pixel, INK, 208);
            }
        }
    }

    /// Returns the x at which the text ends.
    pub fn text(&mut self, mut x: i32, y: i32, text: &str, colour: Colour) -> i32 {
        let glyph = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for glyph in text.chars().filter_map(|letter| glyph(letter).or_else(|| glyph('?'))) {
            for (y, row) in (y..).zip(glyph.raster()) {
                for (x, &ink) in (x..).zip(*row).filter(|&(_, &ink)| ink > 0) {
                    // The face is thin at this size.
                    self.blend(x, y, colour, (u32::from(ink) * 3 / 2).min(256));
                }
            }
            x += LETTER;
        }
        x
    }

    /// Centred lines on a panel whose bottom is at `bottom`.
    pub fn banner(&mut self, area_width: i32, bottom: i32, text: &str, colour: Colour) {
        let lines = wrap(text, area_width - 48);
        let width = lines.iter().map(|line| text_width(line)).max().unwrap_or(0) + 24;
        let height = lines.len() as i32 * LINE + 16;
        self.panel(Rect::new((area_width - width) / 2, bottom - height, width, height));
        for (line, y) in lines.iter().zip((bottom - height + 8..).step_by(LINE as usize)) {
            self.text((area_width - text_width(line)) / 2, y, line, colour);
        }
    }

    /// Stretches a picture over an area.
    pub fn stretch(&mut self, picture: &Picture, area: Rect) {
        if picture.pixels.is_empty() || area.width <= 0 {
            return;
        }
        let width = picture.width as usize;
        let columns: Vec<_> =
            (0..area.width as usize).map(|x| x * width / area.width as usize).collect();
        for y in 0..area.height {
            let source =
                &picture.pixels[(y * picture.height as i32 / area.height) as usize * width..];
            for (pixel, &x) in self.row(area.y + y, area).iter_mut().zip(&columns) {
                *pixel = source[x];
            }
        }
    }
}
