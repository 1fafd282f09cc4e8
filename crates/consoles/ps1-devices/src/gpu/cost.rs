//! How many CPU cycles the GPU spends on a command, from its geometry alone.
//!
//! The rates are those in the console's log for ps1-tests' gpu/bandwidth. The setup times are guesses.

use super::area::Area;
use super::command::{GOURAUD, SEMI_TRANSPARENT, TEXTURED};

/// Cycles for 256 pixels.
#[derive(Clone, Copy)]
pub(super) struct Rate(u32);

pub(super) const FILL: Rate = Rate(22);
pub(super) const COPY: Rate = Rate(343);
/// Cycles for one word of an upload. The rest of the log's 1.7 is the DMA controller's.
pub(super) const UPLOAD_WORD: u32 = 1;
pub(super) const LINE: Rate = Rate(256);

/// The setup of anything but a triangle.
pub(super) const SETUP: u32 = 12;

impl Rate {
    /// The rate of the polygon or rectangle whose command starts with `first`.
    #[inline(always)]
    pub fn of(first: u32, checks_mask: bool) -> Self {
        let is_shaded_polygon = first >> 29 == 1 && first & GOURAUD != 0;
        if first & TEXTURED != 0 || is_shaded_polygon {
            Self(272)
        } else if first & SEMI_TRANSPARENT != 0 || checks_mask {
            Self(207)
        } else {
            Self(137)
        }
    }

    #[inline(always)]
    pub fn cycles(self, pixels: i32) -> u32 {
        (pixels as u32 * self.0) >> 8
    }
}

/// The texture cache has this many entries of four halfwords.
const CACHE_ENTRIES: u32 = 256;
/// Fitted to the log's large 15-bit quad.
const CYCLES_PER_ENTRY: u32 = 13;

/// How long a primitive takes that draws for `drawing` cycles, about one a pixel, from a `1 / share` of `texels`.
///
/// A texture that fits in the cache is taken to be there, and a larger one to be fetched once, while drawing goes on.
#[inline(always)]
pub(super) fn with_texture(drawing: u32, texels: Area, share: u32) -> u32 {
    let entries = (texels.width() as u32).div_ceil(4) * texels.height() as u32;
    if entries <= CACHE_ENTRIES {
        return drawing;
    }
    drawing.max(CYCLES_PER_ENTRY * (entries / share).min(drawing / 2))
}

/// The setup of one triangle.
#[inline(always)]
pub(super) const fn triangle_setup(first: u32) -> u32 {
    32 * (1 + (first & TEXTURED != 0) as u32 + (first & GOURAUD != 0) as u32)
}
