//! The reference rasteriser, one pixel at a time, which also draws all lines.
//!
//! From psx-spx, "GPU (MISC)". How lines round is taken from the picture of ps1-tests' gpu/lines.

use super::area::{Area, WIDTH};
use super::canvas::Palette;
use super::command::{Depth, Texture, Triangle, Vertex, doubled_area};
use super::paint::{Blend, Brush, DITHER, FRACTION, MASK_BIT, Shape};

pub(super) fn paint(vram: &mut [u16], palette: &Palette, shape: &Shape, brush: &Brush) {
    let Shape { triangle, area, gradients } = shape;
    for y in (area.top..area.bottom).filter(|&y| area.has_row(y)) {
        for x in (area.left..area.right).filter(|&x| triangle.is_none_or(|it| covers(it, x, y))) {
            let [red, green, blue] = gradients.colour;
            let colour = [red.sample(x, y), green.sample(x, y), blue.sample(x, y)];
            let (u, v) = (gradients.u.sample(x, y), gradients.v.sample(x, y));
            let texel = brush.texture.as_ref().map(|texture| texel(vram, palette, texture, u, v));
            plot(vram, x, y, colour, texel, brush);
        }
    }
}

/// A triangle holds the points inside it, and those on its top and left edges.
fn covers(triangle: &Triangle, x: i32, y: i32) -> bool {
    let [a, b, c] = triangle;
    let (b, c) = if doubled_area(triangle) > 0 { (b, c) } else { (c, b) };
    let inside = |from: &Vertex, to: &Vertex| {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let side = dx * (y - from.y) - dy * (x - from.x);
        side > 0 || (side == 0 && (dy < 0 || (dy == 0 && dx > 0)))
    };
    inside(a, b) && inside(b, c) && inside(c, a)
}

fn texel(vram: &[u16], palette: &Palette, texture: &Texture, u: i32, v: i32) -> u16 {
    let (u, v) = (u & texture.u.0 | texture.u.1, v & texture.v.0 | texture.v.1);
    let halfword = |x: i32| vram[((texture.y + v) * WIDTH + (texture.x + x) % WIDTH) as usize];
    match texture.depth {
        Depth::Four => palette[usize::from(halfword(u / 4) >> (u % 4 * 4) & 0xF)],
        Depth::Eight => palette[usize::from(halfword(u / 2) >> (u % 2 * 8) & 0xFF)],
        Depth::Fifteen => halfword(u),
    }
}

fn plot(vram: &mut [u16], x: i32, y: i32, colour: [i32; 3], texel: Option<u16>, brush: &Brush) {
    let pixel = &mut vram[(y * WIDTH + x) as usize];
    if texel == Some(0) || (brush.check_mask && *pixel & MASK_BIT != 0) {
        return;
    }
    let dither = if brush.dither { DITHER[y as usize % 4][x as usize % 4] } else { 0 };
    let blend = brush.blend.filter(|_| texel.is_none_or(|texel| texel & MASK_BIT != 0));
    let mut result = if brush.set_mask { MASK_BIT } else { texel.unwrap_or(0) & MASK_BIT };
    for (shift, shade) in [0, 5, 10].into_iter().zip(colour) {
        let channel = |pixel: u16| i32::from(pixel >> shift & 0x1F);
        let bright = match texel {
            None => shade,
            Some(texel) if brush.raw => channel(texel) * 8,
            Some(texel) => channel(texel) * shade / 16,
        };
        let (front, back) = ((bright + i32::from(dither)).clamp(0, 255) / 8, channel(*pixel));
        let value = match blend {
            None => front,
            Some(Blend::Average) => (back + front) / 2,
            Some(Blend::Add) => back + front,
            Some(Blend::Subtract) => back - front,
            Some(Blend::AddQuarter) => back + front / 4,
        };
        result |= (value.clamp(0, 31) as u16) << shift;
    }
    *pixel = result;
}

/// Draws the part of a line that is within `area`, both ends included, from left to right.
pub(super) fn line(vram: &mut [u16], [a, b]: [Vertex; 2], area: Area, brush: &Brush) {
    let steps = (b.x - a.x).abs().max((b.y - a.y).abs());
    let (from, to) = if a.x >= b.x && steps > 0 { (b, a) } else { (a, b) };
    let divisor = steps.max(1);
    let shades = [0, 8, 16].map(|shift| {
        let [first, last] = [from, to].map(|end| (end.colour >> shift & 0xFF) as i32);
        ((first << FRACTION) + (1 << (FRACTION - 1)), ((last - first) << FRACTION) / divisor)
    });
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    for step in 0..=steps {
        // Half way between two pixels, x stays behind and y goes ahead.
        let x = from.x + (2 * dx * step + divisor - 1) / (2 * divisor);
        let y = from.y + dy.signum() * ((2 * dy.abs() * step + divisor) / (2 * divisor));
        if area.contains(x, y) {
            plot(
                vram,
                x,
                y,
                shades.map(|(first, slope)| (first + slope * step) >> FRACTION),
                None,
                brush,
            );
        }
    }
}
