//! The fast rasteriser: it walks a shape's edges and colours eight pixels at a time.
//!
//! It gives the same pixels as the plain one for any primitive that does not read its own output.

use bytemuck::cast;
use wide::{i16x8, i32x4, i32x8};

use super::area::{Area, WIDTH};
use super::canvas::Palette;
use super::command::{Depth, Texture, Triangle, Vertex};
use super::paint::{Blend, Brush, DITHER, FRACTION, Gradient, MASK_BIT, Shape};

const LANES: usize = 8;
const VRAM_PIXELS: usize = 1024 * 512;

/// Values of `DEPTH`: those of [`Depth`], and one for no texture.
const FOUR: u8 = Depth::Four as u8;
const EIGHT: u8 = Depth::Eight as u8;
const FIFTEEN: u8 = Depth::Fifteen as u8;
const UNTEXTURED: u8 = 3;

/// The dither offsets of eight pixels, by the row and the first column modulo 4.
const DITHER_LANES: [[[i16; LANES]; 4]; 4] = {
    let mut table = [[[0; LANES]; 4]; 4];
    let mut index = 0;
    while index < 4 * 4 * LANES {
        let (row, column, lane) = (index / 32, index / 8 % 4, index % 8);
        table[row][column][lane] = DITHER[row][(column + lane) % 4];
        index += 1;
    }
    table
};

/// A side of a shape, as the first pixel to its right in each row, in 32.32 fixed point.
#[derive(Clone, Copy)]
struct Edge {
    at_row_zero: i64,
    slope: i64,
}

impl Edge {
    /// The slope is rounded down, by too little in 511 rows to move any pixel.
    #[inline(always)]
    fn between(top: &Vertex, bottom: &Vertex) -> Self {
        let slope =
            (i64::from(bottom.x - top.x) << 32).div_euclid(i64::from(bottom.y - top.y).max(1));
        Self { at_row_zero: (i64::from(top.x + 1) << 32) - 1 - slope * i64::from(top.y), slope }
    }

    #[inline(always)]
    fn upright(x: i32) -> Self {
        Self { at_row_zero: i64::from(x) << 32, slope: 0 }
    }

    #[inline(always)]
    fn at(self, y: i32) -> i32 {
        ((self.at_row_zero + self.slope * i64::from(y)) >> 32) as i32
    }
}

/// A shape as two trapezoids, one above `middle` and one from there down.
struct Outline {
    middle: i32,
    upper: [Edge; 2],
    lower: [Edge; 2],
}

impl Outline {
    #[inline(always)]
    fn new(triangle: Option<&Triangle>, area: Area) -> Self {
        let Some([a, b, c]) = triangle else {
            let sides = [Edge::upright(area.left), Edge::upright(area.right)];
            return Self { middle: 0, upper: sides, lower: sides };
        };
        let (a, b) = if a.y <= b.y { (a, b) } else { (b, a) };
        let (b, bottom) = if b.y <= c.y { (b, c) } else { (c, b) };
        let (top, middle) = if a.y <= b.y { (a, b) } else { (b, a) };
        let long = Edge::between(top, bottom);
        let bulges_right =
            (middle.x - top.x) * (bottom.y - top.y) > (bottom.x - top.x) * (middle.y - top.y);
        let sides = |short| if bulges_right { [long, short] } else { [short, long] };
        let (upper, lower) =
            (sides(Edge::between(top, middle)), sides(Edge::between(middle, bottom)));
        Self { middle: middle.y, upper, lower }
    }

    /// Calls `span` with the row, the first column and the length of each run of covered pixels.
    #[inline(always)]
    fn for_each_span(&self, area: Area, mut span: impl FnMut(i32, i32, usize)) {
        for y in area.top..area.bottom {
            let [left, right] = if y < self.middle { &self.upper } else { &self.lower };
            let (start, end) = (left.at(y).max(area.left), right.at(y).min(area.right));
            if start < end && area.has_row(y) {
                span(y, start, (end - start) as usize);
            }
        }
    }
}

/// A [`Gradient`] at eight neighbouring pixels.
#[derive(Clone, Copy)]
struct Ramp {
    gradient: Gradient,
    lanes: i32x8,
    step: i32x8,
}

impl Ramp {
    #[inline(always)]
    fn new(gradient: Gradient) -> Self {
        let [one, two, four] = [gradient.across, gradient.across << 1, gradient.across << 2];
        let low = i32x4::from_array([0, one, two, one.wrapping_add(two)]);
        let lanes = cast([low, low + i32x4::splat(four)]);
        Self { gradient, lanes, step: i32x8::splat(gradient.across.wrapping_mul(LANES as i32)) }
    }

    #[inline(always)]
    fn at(&self, x: i32, y: i32) -> i32x8 {
        i32x8::splat(self.gradient.at(x, y)) + self.lanes
    }

    /// The whole parts of `values`, which then move on eight pixels. They are 8-bit within a shape.
    #[inline(always)]
    fn take(&self, values: &mut i32x8) -> i16x8 {
        let whole = i16x8::from_i32x8_saturate(*values >> FRACTION);
        *values += self.step;
        whole
    }
}

#[inline(always)]
fn select(mask: i16x8, set: i16x8, clear: i16x8) -> i16x8 {
    clear ^ (mask & (set ^ clear))
}

type Channels = [i16x8; 3];

#[inline(always)]
fn split(pixels: i16x8) -> Channels {
    let low = i16x8::splat(0x1F);
    [pixels & low, (pixels >> 5) & low, (pixels >> 10) & low]
}

#[inline(always)]
fn join([red, green, blue]: Channels) -> i16x8 {
    red | (green << 5) | (blue << 10)
}

#[inline(always)]
fn combine(a: Channels, b: Channels, mix: impl Fn(i16x8, i16x8) -> i16x8) -> Channels {
    [mix(a[0], b[0]), mix(a[1], b[1]), mix(a[2], b[2])]
}

#[inline(always)]
fn blend(mode: Blend, back: i16x8, front: i16x8) -> i16x8 {
    let (back, front, most) = (split(back), split(front), i16x8::splat(31));
    join(match mode {
        Blend::Average => combine(back, front, |back, front| (back + front) >> 1),
        Blend::Add => combine(back, front, |back, front| (back + front).min(most)),
        Blend::Subtract => combine(back, front, |back, front| (back - front).max(i16x8::ZERO)),
        Blend::AddQuarter => combine(back, front, |back, front| (back + (front >> 2u32)).min(most)),
    })
}

/// Dithers 8-bit channels, which may be too bright, into pixels.
#[inline(always)]
fn narrow(channels: Channels, dither: i16x8) -> i16x8 {
    join(combine(channels, [dither; 3], |bright, dither| {
        ((bright + dither) >> 3u32).max(i16x8::ZERO).min(i16x8::splat(31))
    }))
}

#[inline(always)]
fn texels<const DEPTH: u8>(
    vram: &[u16],
    palette: &Palette,
    texture: &Texture,
    u: i16x8,
    v: i16x8,
) -> i16x8 {
    let window = |value, (keep, set): (i32, i32)| {
        value & i16x8::splat(keep as i16) | i16x8::splat(set as i16)
    };
    let (u, v) = (window(u, texture.u), window(v, texture.v));
    let columns =
        ((u >> (2 - DEPTH)) + i16x8::splat(texture.x as i16)) & i16x8::splat(WIDTH as i16 - 1);
    let rows = v + i16x8::splat(texture.y as i16);
    let (low, high) = (columns | (rows << 10u32), rows >> 6u32);
    let addresses: [u32; LANES] = cast([low.interleave_low(high), low.interleave_high(high)]);
    let mut halfwords = gather(|lane| vram[addresses[lane] as usize % VRAM_PIXELS]);
    if DEPTH == FIFTEEN {
        return halfwords;
    }
    // The low bits of u choose a byte, and then a nibble.
    halfwords = select((u << (14 + DEPTH)) >> 15u32, halfwords >> 8u32, halfwords);
    if DEPTH == FOUR {
        halfwords = select((u << 15u32) >> 15u32, halfwords >> 4u32, halfwords) & i16x8::splat(0xF);
    }
    let indices: [[u8; 2]; LANES] = cast(halfwords);
    gather(|lane| palette[usize::from(indices[lane][0])])
}

#[inline(always)]
fn gather(lane: impl Fn(usize) -> u16) -> i16x8 {
    cast([lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)])
}

pub(super) fn paint(vram: &mut [u16], palette: &Palette, shape: &Shape, brush: &Brush) {
    let by_depth = match brush.texture.map(|texture| texture.depth) {
        Some(Depth::Four) => paint_depth::<FOUR>,
        Some(Depth::Eight) => paint_depth::<EIGHT>,
        Some(Depth::Fifteen) => paint_depth::<FIFTEEN>,
        None => paint_depth::<UNTEXTURED>,
    };
    by_depth(vram, palette, shape, brush);
}

fn paint_depth<const DEPTH: u8>(vram: &mut [u16], palette: &Palette, shape: &Shape, brush: &Brush) {
    let spans = match (brush.gouraud, brush.blend.is_some() || brush.check_mask) {
        (false, false) => spans::<DEPTH, false, false>,
        (false, true) => spans::<DEPTH, false, true>,
        (true, false) => spans::<DEPTH, true, false>,
        (true, true) => spans::<DEPTH, true, true>,
    };
    spans(vram, palette, shape, brush);
}

fn spans<const DEPTH: u8, const GOURAUD: bool, const LOOKS_BEHIND: bool>(
    vram: &mut [u16],
    palette: &Palette,
    shape: &Shape,
    brush: &Brush,
) {
    let vram = &mut vram[..VRAM_PIXELS + LANES];
    let gradients = &shape.gradients;
    let texture = brush.texture.unwrap_or(Texture {
        x: 0,
        y: 0,
        depth: Depth::Fifteen,
        u: (0, 0),
        v: (0, 0),
    });
    let [red, green, blue] = gradients.colour;
    let flat = [red.sample(0, 0) as i16, green.sample(0, 0) as i16, blue.sample(0, 0) as i16];
    let is_raw = !GOURAUD && (brush.raw || (flat == [0x80; 3] && !brush.dither));
    let flat = [i16x8::splat(flat[0]), i16x8::splat(flat[1]), i16x8::splat(flat[2])];
    let solid = narrow(flat, i16x8::ZERO);
    let (red, green, blue) = (Ramp::new(red), Ramp::new(green), Ramp::new(blue));
    let (across, down) = (Ramp::new(gradients.u), Ramp::new(gradients.v));
    let mask_bit = |enabled| i16x8::splat(if enabled { MASK_BIT as i16 } else { 0 });
    let (top_bit, set_mask, check_mask) =
        (mask_bit(true), mask_bit(brush.set_mask), mask_bit(brush.check_mask));
    let dithers = i16x8::splat(-i16::from(brush.dither));

    Outline::new(shape.triangle, shape.area).for_each_span(shape.area, |y, x, length| {
        let dither = i16x8::from_array(DITHER_LANES[y as usize % 4][x as usize % 4]) & dithers;
        let [mut r, mut g, mut b] = [red.at(x, y), green.at(x, y), blue.at(x, y)];
        let (mut u, mut v) = (across.at(x, y), down.at(x, y));
        // Negative in the lanes that are inside the span.
        let mut beyond = i16x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]) - i16x8::splat(length as i16);
        let start = (y * WIDTH + x) as usize;
        for chunk in 0..length.div_ceil(LANES) {
            let shade = if GOURAUD {
                [red.take(&mut r), green.take(&mut g), blue.take(&mut b)]
            } else {
                flat
            };
            let mut drawn = beyond >> 15u32;
            beyond += i16x8::splat(LANES as i16);
            let (mut front, flag, blended) = if DEPTH == UNTEXTURED {
                (if GOURAUD { narrow(shade, dither) } else { solid }, i16x8::ZERO, i16x8::splat(-1))
            } else {
                let texels = texels::<DEPTH>(
                    vram,
                    palette,
                    &texture,
                    across.take(&mut u),
                    down.take(&mut v),
                );
                drawn &= !texels.simd_eq(i16x8::ZERO);
                let lit = || {
                    narrow(
                        combine(split(texels), shade, |texel, shade| (texel * shade) >> 4),
                        dither,
                    )
                };
                (if is_raw { texels } else { lit() }, texels & top_bit, texels >> 15u32)
            };
            let at = (start + chunk * LANES) % VRAM_PIXELS;
            let pixels: &mut [u16; LANES] = vram[at..].first_chunk_mut().expect("VRAM is padded");
            let back: i16x8 = cast(*pixels);
            if LOOKS_BEHIND {
                drawn &= !((back & check_mask) >> 15u32);
                if let Some(mode) = brush.blend {
                    front = select(blended, blend(mode, back, front), front);
                }
            }
            *pixels = cast(select(drawn, front | flag | set_mask, back));
        }
    });
}
