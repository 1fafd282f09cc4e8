//! The layout of GP0 commands, and the drawing state that they read and change.
//!
//! From psx-spx, "GPU Render Commands" and "GPU Rendering Attributes". A command is decoded twice:
//! when it arrives, for its time and extent, and again if it is ever drawn.

use serde::{Deserialize, Serialize};

use super::area::{ALL_ROWS, Area, HEIGHT, Rows};
use crate::sign_extend;

pub(super) const RAW_TEXTURE: u32 = 1 << 24;
pub(super) const SEMI_TRANSPARENT: u32 = 1 << 25;
pub(super) const TEXTURED: u32 = 1 << 26;
/// Four vertices in a polygon; any number in a line.
pub(super) const MORE_VERTICES: u32 = 1 << 27;
pub(super) const GOURAUD: u32 = 1 << 28;

/// The words in the longest command, not counting an upload's pixels.
pub(super) const MAX_COMMAND_WORDS: usize = 12;

/// The words in the command that starts with `first`: for a polyline its first segment, and for an
/// upload its header.
#[inline(always)]
pub(super) const fn length(first: u32) -> usize {
    let (textured, gouraud) = ((first & TEXTURED != 0) as usize, (first & GOURAUD != 0) as usize);
    match first >> 24 {
        0x02 | 0xA0..=0xDF => 3,
        0x20..=0x3F => {
            let vertices = if first & MORE_VERTICES != 0 { 4 } else { 3 };
            vertices * (1 + textured + gouraud) + 1 - gouraud
        }
        0x40..=0x5F => 3 + gouraud,
        0x60..=0x67 => 3 + textured,
        0x68..=0x7F => 2 + textured,
        0x80..=0x9F => 4,
        _ => 1,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Four,
    Eight,
    Fifteen,
}

/// Where a palette is and how long it is. The default is no palette.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Clut {
    place: u16,
    colours: u16,
}

impl Clut {
    /// The first 16 colours at a primitive's CLUT attribute.
    pub fn at(place: u16) -> Self {
        Self { place, colours: 16 }
    }

    /// Its pixels, before they wrap round the right edge.
    pub fn area(self) -> Area {
        let place = i32::from(self.place);
        Area::sized((place & 0x3F) * 16, place >> 6 & 0x1FF, self.colours.into(), 1)
    }
}

/// GP0(E1h) to GP0(E6h), and what else decides how a command draws.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct DrawState {
    pub mode: u32,
    pub window: u32,
    pub top_left: u32,
    pub bottom_right: u32,
    pub offset: u32,
    pub set_mask: bool,
    pub check_mask: bool,
    pub upper_vram_allowed: bool,
    /// The palette in the CLUT cache.
    pub clut: Clut,
    /// The rows that interlacing allows drawing on.
    pub rows: Rows,
}

impl Default for DrawState {
    fn default() -> Self {
        Self {
            mode: 0,
            window: 0,
            top_left: 0,
            bottom_right: 0,
            offset: 0,
            set_mask: false,
            check_mask: false,
            upper_vram_allowed: false,
            clut: Clut::default(),
            rows: ALL_ROWS,
        }
    }
}

impl DrawState {
    pub fn reset(&mut self) {
        *self = Self { upper_vram_allowed: self.upper_vram_allowed, ..Self::default() };
    }

    /// Runs a one-word command.
    #[inline]
    pub fn apply(&mut self, word: u32) {
        match word >> 24 {
            0x01 => self.clut = Clut::default(),
            0xE1 => self.set_mode(word, 0x3FFF),
            0xE2 => self.window = word & 0xF_FFFF,
            0xE3 => self.top_left = word & 0xF_FFFF,
            0xE4 => self.bottom_right = word & 0xF_FFFF,
            0xE5 => self.offset = word & 0x3F_FFFF,
            0xE6 => (self.set_mask, self.check_mask) = (word & 1 != 0, word & 2 != 0),
            _ => {}
        }
    }

    #[inline(always)]
    fn set_mode(&mut self, value: u32, bits: u32) {
        let value = if self.upper_vram_allowed { value } else { value & !0x800 };
        self.mode = self.mode & !bits | value & bits;
    }

    pub fn status_bits(&self) -> u32 {
        let masking = u32::from(self.set_mask) | u32::from(self.check_mask) << 1;
        self.mode & 0x7FF | masking << 11 | (self.mode & 0x800) << 4
    }

    /// The drawing area.
    #[inline(always)]
    pub fn clip(&self) -> Area {
        let (first, last) = (self.top_left as i32, self.bottom_right as i32);
        let (right, bottom) = ((last & 0x3FF) + 1, ((last >> 10) + 1).min(HEIGHT));
        Area { left: first & 0x3FF, top: first >> 10 & 0x3FF, right, bottom, rows: self.rows }
    }

    pub fn dithers(&self) -> bool {
        self.mode & 1 << 9 != 0
    }

    #[inline(always)]
    pub fn may_draw_on_display(&self) -> bool {
        self.mode & 1 << 10 != 0
    }

    /// How u and v step across and down a rectangle.
    #[inline(always)]
    pub fn flips(&self) -> (i32, i32) {
        (1 - (self.mode >> 11 & 2) as i32, 1 - (self.mode >> 12 & 2) as i32)
    }

    #[inline(always)]
    pub fn texture(&self) -> Texture {
        let (mode, window) = (self.mode as i32, self.window as i32);
        let axis =
            |window: i32| (0xFF & !((window & 0x1F) << 3), (window & window >> 10 & 0x1F) << 3);
        let depth = match mode >> 7 & 3 {
            0 => Depth::Four,
            1 => Depth::Eight,
            _ => Depth::Fifteen,
        };
        Texture {
            x: (mode & 0xF) * 64,
            y: (mode & 0x10) * 16,
            depth,
            u: axis(window),
            v: axis(window >> 5),
        }
    }

    /// Selects a primitive's palette, and returns it if the cache has to load it. A cached palette
    /// of 256 colours also serves for 16 (ps1-tests, gpu/clut-cache).
    #[inline(always)]
    pub fn select_clut(&mut self, place: u16) -> Option<Clut> {
        let colours = [16, 256, 0, 0][self.mode as usize >> 7 & 3];
        let place = place & 0x7FFF;
        if colours == 0 || (self.clut.place == place && self.clut.colours >= colours) {
            return None;
        }
        self.clut = Clut { place, colours };
        Some(self.clut)
    }

    #[inline(always)]
    fn vertex(&self, position: u32, colour: u32, texel: u32) -> Vertex {
        Vertex {
            x: sign_extend(position, 11) + sign_extend(self.offset, 11),
            y: sign_extend(position >> 16, 11) + sign_extend(self.offset >> 11, 11),
            colour: colour & 0xFF_FFFF,
            u: texel as u8,
            v: (texel >> 8) as u8,
        }
    }

    #[inline(always)]
    fn polygon_vertex(&self, first: u32, words: &[u32], at: usize) -> Vertex {
        let colour = words[if first & GOURAUD != 0 { at } else { 0 }];
        self.vertex(words[at + 1], colour, if first & TEXTURED != 0 { words[at + 2] } else { 0 })
    }

    /// Decodes a polygon, and takes on its texture page. Only the kind bits of `first` are used.
    #[inline(always)]
    pub fn polygon(&mut self, first: u32, words: &[u32]) -> Polygon {
        let (textured, gouraud) = (first & TEXTURED != 0, first & GOURAUD != 0);
        let stride = 1 + usize::from(textured) + usize::from(gouraud);
        let is_quad = first & MORE_VERTICES != 0;
        let vertex = |index| self.polygon_vertex(first, words, index * stride);
        let vertices = [vertex(0), vertex(1), vertex(2), vertex(if is_quad { 3 } else { 2 })];
        if textured {
            self.set_mode(words[stride + 2] >> 16, 0x9FF);
        }
        Polygon { vertices, is_quad, clut: (words[2] >> 16) as u16 }
    }

    /// Decodes a rectangle.
    #[inline(always)]
    pub fn rectangle(&self, words: &[u32]) -> Rectangle {
        let textured = words[0] & TEXTURED != 0;
        let texel = if textured { words[2] } else { 0 };
        let mut corner = self.vertex(words[1], words[0], texel);
        (corner.x, corner.y) = (sign_extend(corner.x as u32, 11), sign_extend(corner.y as u32, 11));
        // A mirrored sprite starts on an odd texel (ps1-tests, gpu/texture-flip).
        corner.u |= u8::from(self.flips().0 < 0);
        let size = match words[0] >> 27 & 3 {
            0 => words[2 + usize::from(textured)] as i32,
            side => [1, 8, 16][side as usize - 1] * 0x1_0001,
        };
        let area = Area::sized(corner.x, corner.y, size & 0x3FF, size >> 16 & 0x1FF);
        Rectangle { corner, area, clut: (texel >> 16) as u16 }
    }

    /// Decodes a line's two ends and its bounds, unless it is too long to be drawn.
    pub fn line(&self, words: &[u32]) -> Option<([Vertex; 2], Area)> {
        let (colour, position) = if words[0] & GOURAUD != 0 { (2, 3) } else { (0, 2) };
        let (a, b) =
            (self.vertex(words[1], words[0], 0), self.vertex(words[position], words[colour], 0));
        let between = bounds(&[a, b, b])?;
        Some(([a, b], Area { right: between.right + 1, bottom: between.bottom + 1, ..between }))
    }
}

/// A texture page seen through the texture window.
#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub x: i32,
    pub y: i32,
    pub depth: Depth,
    /// For each coordinate, the bits that the window keeps and the bits that it sets.
    pub u: (i32, i32),
    pub v: (i32, i32),
}

/// The least and greatest texture coordinate that a primitive uses on one axis.
pub(super) type Extent = (i32, i32);

impl Texture {
    /// An area that holds every texel within the given extents, which may leave 0..=255.
    #[inline(always)]
    pub fn area(&self, u: Extent, v: Extent) -> Area {
        let through = |(low, high): Extent, (keep, set): (i32, i32)| {
            if keep == 0xFF && low >= 0 && high <= 0xFF { (low, high) } else { (set, set | keep) }
        };
        let (u, v, shift) = (through(u, self.u), through(v, self.v), 2 - self.depth as i32);
        let (left, right) = (self.x + (u.0 >> shift), self.x + (u.1 >> shift) + 1);
        Area { left, right, top: self.y + v.0, bottom: self.y + v.1 + 1, rows: ALL_ROWS }.wrapped()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub x: i32,
    pub y: i32,
    pub colour: u32,
    pub u: u8,
    pub v: u8,
}

pub(super) type Triangle = [Vertex; 3];

/// What a triangle can cover, unless it is too large to be drawn.
#[inline(always)]
pub(super) fn bounds([a, b, c]: &Triangle) -> Option<Area> {
    let (left, right) = (a.x.min(b.x).min(c.x), a.x.max(b.x).max(c.x));
    let (top, bottom) = (a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y));
    (right - left < 1024 && bottom - top < 512).then_some(Area {
        left,
        top,
        right,
        bottom,
        rows: ALL_ROWS,
    })
}

/// Twice the signed area of a triangle.
#[inline(always)]
pub(super) fn doubled_area([a, b, c]: &Triangle) -> i32 {
    (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y)
}

pub(super) struct Polygon {
    /// A triangle repeats its last vertex.
    pub vertices: [Vertex; 4],
    pub is_quad: bool,
    pub clut: u16,
}

impl Polygon {
    /// The first triangle, and a quad's second.
    #[inline(always)]
    pub fn triangles(&self) -> (Triangle, Option<Triangle>) {
        let [a, b, c, d] = self.vertices;
        ([a, b, c], self.is_quad.then_some([b, c, d]))
    }

    #[inline(always)]
    pub fn texels(&self, texture: &Texture) -> Area {
        let extent =
            |a: u8, b, c, d| (a.min(b).min(c).min(d).into(), a.max(b).max(c).max(d).into());
        let [a, b, c, d] = self.vertices;
        texture.area(extent(a.u, b.u, c.u, d.u), extent(a.v, b.v, c.v, d.v))
    }

    /// Whether this is a quad that covers exactly an upright rectangle.
    #[inline(always)]
    pub fn is_upright(&self) -> bool {
        let [a, b, c, d] = self.vertices;
        let in_rows = a.y == b.y && c.y == d.y && a.x == c.x && b.x == d.x;
        let in_columns = a.x == b.x && c.x == d.x && a.y == c.y && b.y == d.y;
        self.is_quad && (in_rows || in_columns)
    }
}

pub(super) struct Rectangle {
    pub corner: Vertex,
    pub area: Area,
    pub clut: u16,
}

impl Rectangle {
    #[inline(always)]
    pub fn texels(&self, state: &DrawState) -> Area {
        let extent = |first: u8, step: i32, length: i32| {
            let (first, last) = (i32::from(first), i32::from(first) + step * (length - 1));
            (first.min(last), first.max(last))
        };
        let (across, down) = state.flips();
        let u = extent(self.corner.u, across, self.area.width());
        state.texture().area(u, extent(self.corner.v, down, self.area.height()))
    }
}
