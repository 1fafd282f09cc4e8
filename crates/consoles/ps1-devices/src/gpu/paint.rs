//! What both rasterisers start from: a primitive's shape, its gradients, and how it colours pixels.
//!
//! From psx-spx, "GPU (MISC)". The documents do not give the interpolator's precision; this one
//! reproduces the pictures of ps1-tests' gpu/triangle and gpu/uv-interpolation.

use std::cmp::Reverse;

use super::area::Area;
use super::command::{
    DrawState, GOURAUD, RAW_TEXTURE, SEMI_TRANSPARENT, TEXTURED, Texture, Triangle, Vertex,
    doubled_area,
};

pub(super) const MASK_BIT: u16 = 0x8000;

/// Added to 8-bit channels, by row and column modulo 4.
pub(super) const DITHER: [[i16; 4]; 4] =
    [[-4, 0, -3, 1], [2, -2, 3, -1], [-3, 1, -4, 0], [3, -1, 2, -2]];

/// Fraction bits in a [`Gradient`].
pub(super) const FRACTION: u32 = 12;

/// How a semi-transparent pixel is combined with the one behind it.
#[derive(Clone, Copy)]
pub(super) enum Blend {
    Average,
    Add,
    Subtract,
    AddQuarter,
}

/// How a primitive colours the pixels that it covers.
pub(super) struct Brush {
    pub texture: Option<Texture>,
    /// Whether texels are drawn as they are, whatever the colour.
    pub raw: bool,
    pub gouraud: bool,
    pub dither: bool,
    pub blend: Option<Blend>,
    pub set_mask: bool,
    pub check_mask: bool,
}

impl Brush {
    /// The brush for the polygon, line or rectangle whose command starts with `first`.
    #[inline]
    pub fn new(state: &DrawState, first: u32) -> Self {
        let (is_line, is_rectangle) = (first >> 29 == 2, first >> 29 == 3);
        let textured = first & TEXTURED != 0 && !is_line;
        let raw = textured && first & RAW_TEXTURE != 0;
        let gouraud = first & GOURAUD != 0 && !is_rectangle && !raw;
        let blends = [Blend::Average, Blend::Add, Blend::Subtract, Blend::AddQuarter];
        Self {
            texture: textured.then(|| state.texture()),
            raw,
            gouraud,
            dither: state.dithers() && !is_rectangle && (is_line || gouraud || (textured && !raw)),
            blend: (first & SEMI_TRANSPARENT != 0).then_some(blends[state.mode as usize >> 5 & 3]),
            set_mask: state.set_mask,
            check_mask: state.check_mask,
        }
    }
}

/// A value that changes linearly over VRAM, in wrapping fixed point.
#[derive(Clone, Copy)]
pub(super) struct Gradient {
    origin: i32,
    pub across: i32,
    pub down: i32,
}

impl Gradient {
    /// The gradient that is half a unit above `value` at `anchor`.
    #[inline(always)]
    fn through(anchor: Vertex, value: u8, across: i32, down: i32) -> Self {
        let value = (i32::from(value) << FRACTION) + (1 << (FRACTION - 1));
        Self { origin: Self { origin: value, across, down }.at(-anchor.x, -anchor.y), across, down }
    }

    #[inline(always)]
    pub fn at(self, x: i32, y: i32) -> i32 {
        self.origin
            .wrapping_add(self.across.wrapping_mul(x))
            .wrapping_add(self.down.wrapping_mul(y))
    }

    /// The 8-bit value at a pixel.
    #[inline(always)]
    pub fn sample(self, x: i32, y: i32) -> i32 {
        self.at(x, y) >> FRACTION & 0xFF
    }
}

pub(super) struct Gradients {
    pub colour: [Gradient; 3],
    pub u: Gradient,
    pub v: Gradient,
}

impl Gradients {
    /// Nothing for a triangle without area.
    #[inline]
    pub fn of_triangle(triangle: &Triangle, brush: &Brush) -> Option<Self> {
        let area = i64::from(doubled_area(triangle));
        if area == 0 {
            return None;
        }
        let [a, b, c] = *triangle;
        // The slopes are rounded, so it matters where values are counted from.
        let anchor = leftmost(triangle);
        let gradient = |varies: bool, value: &dyn Fn(Vertex) -> u8| {
            if !varies {
                return Gradient::through(a, value(a), 0, 0);
            }
            let rise = |vertex| i32::from(value(vertex)) - i32::from(value(a));
            let (to_b, to_c) = (rise(b), rise(c));
            let slope = |rise: i32| ((i64::from(rise) << FRACTION) / area) as i32;
            let across = slope(to_b * (c.y - a.y) - to_c * (b.y - a.y));
            Gradient::through(
                anchor,
                value(anchor),
                across,
                slope(to_c * (b.x - a.x) - to_b * (c.x - a.x)),
            )
        };
        let channel =
            |shift: u32| gradient(brush.gouraud, &|vertex| (vertex.colour >> shift) as u8);
        let textured = brush.texture.is_some();
        Some(Self {
            colour: [channel(0), channel(8), channel(16)],
            u: gradient(textured, &|vertex| vertex.u),
            v: gradient(textured, &|vertex| vertex.v),
        })
    }

    #[inline]
    pub fn of_rectangle(corner: Vertex, (across, down): (i32, i32)) -> Self {
        Self {
            colour: [0, 8, 16]
                .map(|shift| Gradient::through(corner, (corner.colour >> shift) as u8, 0, 0)),
            u: Gradient::through(corner, corner.u, across << FRACTION, 0),
            v: Gradient::through(corner, corner.v, 0, down << FRACTION),
        }
    }
}

/// Of two vertices that are equally far left, it is the one that follows the other round the triangle.
#[inline(always)]
fn leftmost(triangle: &Triangle) -> Vertex {
    let rank = |&index: &usize| (triangle[index].x, Reverse(triangle[(index + 1) % 3].x));
    triangle[(0..3).min_by_key(rank).unwrap_or(0)]
}

/// The pixels of `area`, or those of them that a triangle covers.
pub(super) struct Shape<'a> {
    pub triangle: Option<&'a Triangle>,
    pub area: Area,
    pub gradients: Gradients,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every order of three columns that leaves a triangle some area, with release b6c5464's choice.
    #[test]
    fn values_are_counted_from_the_leftmost_vertex() {
        let choices = [
            [[0, 1, 2], [0, 2, 1], [0, 1, 1], [0, 1, 0]],
            [[1, 0, 2], [2, 0, 1], [1, 0, 1], [0, 0, 1]],
            [[1, 2, 0], [2, 1, 0], [1, 1, 0], [1, 0, 0]],
        ];
        for (chosen, orders) in (0..).zip(choices) {
            for columns in orders {
                let vertex = |y: i32| Vertex { x: columns[y as usize], y, colour: 0, u: 0, v: 0 };
                assert_eq!(leftmost(&[0, 1, 2].map(vertex)).y, chosen, "{columns:?}");
            }
        }
    }
}
