//! The fast rasteriser: it walks a shape's edges and colours eight pixels at a time.
//!
//! A textured shape goes through in stages, a queue of blocks at a time, so that the processor can
//! overlap the texel loads of many blocks. It gives the same pixels as the plain rasteriser for any
//! primitive that does not read its own output.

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

/// Eight pixels on their way to VRAM.
#[derive(Clone, Copy, Default)]
struct Block {
    at: usize,
    /// All ones in the lanes that are inside the shape.
    inside: i16x8,
    dither: i16x8,
    shade: Channels,
    u: i16x8,
    v: i16x8,
    /// Palette indices at first, and then colours.
    texels: i16x8,
}

/// Room for the blocks that are waiting for their texels.
#[derive(Default)]
pub(super) struct Queue([Block; 32]);

/// The colours of a 15-bit texture, or the palette indices of another.
#[inline(always)]
fn fetch<const DEPTH: u8>(vram: &[u16], texture: &Texture, u: i16x8, v: i16x8) -> i16x8 {
    let splat = |value: i32| i16x8::splat(value as i16);
    let u = u & splat(texture.u.0) | splat(texture.u.1);
    let rows = v & splat(texture.v.0) | splat(texture.v.1 | texture.y);
    // Addresses count halfwords for 15-bit texels, and otherwise bytes.
    let in_bytes = u32::from(DEPTH != FIFTEEN);
    let columns = ((u >> u32::from(DEPTH == FOUR)) + splat(texture.x << in_bytes))
        & splat((WIDTH << in_bytes) - 1);
    let (low, high) = (columns | (rows << (10 + in_bytes)), rows >> (6 - in_bytes));
    let addresses: [u32; LANES] = cast([low.interleave_low(high), low.interleave_high(high)]);
    if DEPTH == FIFTEEN {
        return gather(|lane| vram[addresses[lane] as usize % VRAM_PIXELS]);
    }
    let bytes: &[u8] = bytemuck::cast_slice(&vram[..VRAM_PIXELS]);
    let bytes = gather(|lane| bytes[addresses[lane] as usize % (2 * VRAM_PIXELS)].into());
    // SSE2 cannot shift each lane by its own amount, so a product lines the nibbles up.
    if DEPTH == FOUR {
        ((bytes * (splat(16) - (u & splat(1)) * splat(15))) >> 4u32) & splat(0xF)
    } else {
        bytes
    }
}

#[inline(always)]
fn gather(lane: impl Fn(usize) -> u16) -> i16x8 {
    cast([lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)])
}

/// What the last stage needs of a [`Brush`].
struct Finish {
    /// Whether the shade leaves texels as they are.
    is_raw: bool,
    blend: Option<Blend>,
    set_mask: i16x8,
    check_mask: i16x8,
}

impl Finish {
    #[inline(always)]
    fn store<const DEPTH: u8, const LOOKS_BEHIND: bool>(&self, vram: &mut [u16], block: &Block) {
        let (Block { dither, shade, texels, .. }, mut drawn) = (*block, block.inside);
        let (mut front, flag, blended) = if DEPTH == UNTEXTURED {
            (narrow(shade, dither), i16x8::ZERO, i16x8::splat(-1))
        } else {
            drawn &= !texels.simd_eq(i16x8::ZERO);
            let lit = combine(split(texels), shade, |texel, shade| (texel * shade) >> 4);
            let front = if self.is_raw { texels } else { narrow(lit, dither) };
            (front, texels & i16x8::splat(MASK_BIT as i16), texels >> 15u32)
        };
        let pixels: &mut [u16; LANES] =
            vram[block.at % VRAM_PIXELS..].first_chunk_mut().expect("VRAM is padded");
        let back: i16x8 = cast(*pixels);
        if LOOKS_BEHIND {
            drawn &= !((back & self.check_mask) >> 15u32);
            if let Some(mode) = self.blend {
                front = select(blended, blend(mode, back, front), front);
            }
        }
        *pixels = cast(select(drawn, front | flag | self.set_mask, back));
    }

    /// Textures and stores queued blocks.
    #[inline(never)]
    fn drain<const DEPTH: u8, const LOOKS_BEHIND: bool>(
        &self,
        vram: &mut [u16],
        palette: &Palette,
        brush: &Brush,
        blocks: &mut [Block],
    ) {
        let (Some(texture), vram) = (brush.texture, &mut vram[..VRAM_PIXELS + LANES]) else {
            return;
        };
        for block in &mut *blocks {
            block.texels = fetch::<DEPTH>(vram, &texture, block.u, block.v);
        }
        for block in blocks.iter_mut().filter(|_| DEPTH != FIFTEEN) {
            let indices: &[[u8; 2]; LANES] = bytemuck::cast_ref(&block.texels);
            block.texels = gather(|lane| palette[usize::from(indices[lane][0])]);
        }
        for block in blocks {
            self.store::<DEPTH, LOOKS_BEHIND>(vram, block);
        }
    }
}

type Painter = fn(&mut [u16], &Palette, &Shape, &Brush, &mut Queue);

pub(super) fn paint(
    vram: &mut [u16],
    palette: &Palette,
    shape: &Shape,
    brush: &Brush,
    queue: &mut Queue,
) {
    let painter = match brush.texture.map(|texture| texture.depth) {
        Some(Depth::Four) => painter::<FOUR>(brush),
        Some(Depth::Eight) => painter::<EIGHT>(brush),
        Some(Depth::Fifteen) => painter::<FIFTEEN>(brush),
        None => painter::<UNTEXTURED>(brush),
    };
    painter(vram, palette, shape, brush, queue);
}

fn painter<const DEPTH: u8>(brush: &Brush) -> Painter {
    match (brush.gouraud, brush.blend.is_some() || brush.check_mask) {
        (false, false) => spans::<DEPTH, false, false>,
        (false, true) => spans::<DEPTH, false, true>,
        (true, false) => spans::<DEPTH, true, false>,
        (true, true) => spans::<DEPTH, true, true>,
    }
}

fn spans<const DEPTH: u8, const GOURAUD: bool, const LOOKS_BEHIND: bool>(
    vram: &mut [u16],
    palette: &Palette,
    shape: &Shape,
    brush: &Brush,
    Queue(queue): &mut Queue,
) {
    let vram = &mut vram[..VRAM_PIXELS + LANES];
    let [red, green, blue] = shape.gradients.colour;
    let flat = [red.sample(0, 0) as i16, green.sample(0, 0) as i16, blue.sample(0, 0) as i16];
    let mask_bit = |enabled| i16x8::splat(if enabled { MASK_BIT as i16 } else { 0 });
    let finish = Finish {
        is_raw: !GOURAUD && (brush.raw || (flat == [0x80; 3] && !brush.dither)),
        blend: brush.blend,
        set_mask: mask_bit(brush.set_mask),
        check_mask: mask_bit(brush.check_mask),
    };
    let flat = [i16x8::splat(flat[0]), i16x8::splat(flat[1]), i16x8::splat(flat[2])];
    let (red, green, blue) = (Ramp::new(red), Ramp::new(green), Ramp::new(blue));
    let (across, down) = (Ramp::new(shape.gradients.u), Ramp::new(shape.gradients.v));
    let dithers = i16x8::splat(-i16::from(brush.dither && (GOURAUD || DEPTH != UNTEXTURED)));
    let mut queued = 0;

    Outline::new(shape.triangle, shape.area).for_each_span(shape.area, |y, x, length| {
        let dither = i16x8::from_array(DITHER_LANES[y as usize % 4][x as usize % 4]) & dithers;
        let [mut r, mut g, mut b] = [red.at(x, y), green.at(x, y), blue.at(x, y)];
        let (mut u, mut v) = (across.at(x, y), down.at(x, y));
        // Negative in the lanes that are inside the span.
        let mut beyond = i16x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]) - i16x8::splat(length as i16);
        let mut at = (y * WIDTH + x) as usize;
        for _ in 0..length.div_ceil(LANES) {
            let block = Block {
                at,
                inside: beyond >> 15u32,
                dither,
                shade: if GOURAUD {
                    [red.take(&mut r), green.take(&mut g), blue.take(&mut b)]
                } else {
                    flat
                },
                u: across.take(&mut u),
                v: down.take(&mut v),
                texels: i16x8::ZERO,
            };
            (at, beyond) = (at + LANES, beyond + i16x8::splat(LANES as i16));
            if DEPTH == UNTEXTURED {
                finish.store::<DEPTH, LOOKS_BEHIND>(vram, &block);
                continue;
            }
            queue[queued % queue.len()] = block;
            queued += 1;
            if queued == queue.len() {
                finish.drain::<DEPTH, LOOKS_BEHIND>(vram, palette, brush, queue);
                queued = 0;
            }
        }
    });
    if queued > 0 {
        finish.drain::<DEPTH, LOOKS_BEHIND>(vram, palette, brush, &mut queue[..queued]);
    }
}
