//! Sprites: which are on a line, their limits and masking, and the two status flags that they set.
//!
//! The rules are those of Nemesis's sprite masking and overflow test. The flags are guest-visible,
//! so they are worked out even when nothing is drawn, but then only on lines that could set one.

use super::State;
use super::memory::{SPRITE_CACHE, word};
use super::planes::{EMPTY_ROW, MARGIN, Patterns, Row, attributes};

/// The coordinate of the picture's left and top edges.
pub(super) const ORIGIN: usize = 128;
const MAX_ROWS: usize = 480;
const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;

/// A set of sprites, by their places in the linked list.
type Members = u128;

/// A sprite's entry in the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Cached {
    pub number: u8,
    /// In cells.
    pub width: u8,
    pub height: u8,
    pub top: i16,
}

/// The linked list, sorted into rows. It is derived from the sprite cache, and not part of the state.
pub(super) struct SpriteIndex {
    /// The width and the line doubling that it was built for, while it is up to date.
    built_for: Option<(bool, bool)>,
    list: [Cached; 80],
    rows: Box<[Members; MAX_ROWS + 1]>,
    /// A set last found unable to change a flag, which holds until VRAM or the flags change.
    harmless: Members,
}

impl Default for SpriteIndex {
    fn default() -> Self {
        Self { built_for: None, list: [Cached::default(); 80], rows: Box::new([0; _]), harmless: 0 }
    }
}

/// What drawing a row's sprites came to.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    overflow: bool,
    collision: bool,
    ran_out: bool,
}

impl State {
    /// The row that the beam is on.
    #[inline]
    pub(super) fn row(&self) -> usize {
        let line = usize::from(self.line);
        if self.doubles_lines() { line * 2 + usize::from(self.odd_field) } else { line }
    }

    #[inline]
    pub(super) fn note_sprites(&mut self, outcome: Outcome) {
        self.sprite_overflow |= outcome.overflow;
        self.sprite_collision |= outcome.collision;
        self.sprites_ran_out = outcome.ran_out;
    }

    #[inline]
    pub(super) fn sprite_address(&self, sprite: Cached) -> usize {
        (self.registers.sprite_table() + usize::from(sprite.number) * 8) & 0xFFF8
    }

    /// The name and the X coordinate, which are not cached.
    #[inline]
    pub(super) fn sprite_entry(&self, memory: &[u8], sprite: Cached) -> (u16, usize) {
        let entry = self.sprite_address(sprite);
        (word(memory, entry + 4), usize::from(word(memory, entry + 6) & 0x1FF))
    }
}

impl SpriteIndex {
    #[inline]
    pub fn invalidate(&mut self) {
        self.built_for = None;
    }

    pub fn forget_verdict(&mut self) {
        self.harmless = 0;
    }

    #[inline(always)]
    fn members(&mut self, state: &State, memory: &[u8], row: usize) -> Members {
        if !state.registers.display() {
            return 0;
        }
        if self.built_for != Some((state.registers.h40(), state.doubles_lines())) {
            self.build(state, memory);
        }
        self.rows[row]
    }

    #[inline(never)]
    fn build(&mut self, state: &State, memory: &[u8]) {
        self.built_for = Some((state.registers.h40(), state.doubles_lines()));
        self.harmless = 0;
        let doubling = usize::from(state.doubles_lines());
        let rows = &mut self.rows[..=MAX_ROWS >> (1 - doubling)];
        rows.fill(0);
        let (count, end) = (state.registers.width() / 4, rows.len() as i16 - 1);
        let mut number = 0;
        for (place, sprite) in self.list[..count].iter_mut().enumerate() {
            let at = SPRITE_CACHE + usize::from(number) * 4;
            let top =
                (word(memory, at) & ((0x200 << doubling) - 1)) as i16 - (ORIGIN << doubling) as i16;
            let (size, link) = (memory[at + 2], memory[at + 3] & 0x7F);
            *sprite = Cached { number, width: (size >> 2 & 3) + 1, height: (size & 3) + 1, top };
            // Each sprite is marked where it begins and ends, and a running sum fills in between.
            for edge in [top, top + (i16::from(sprite.height) << (3 + doubling))] {
                rows[edge.clamp(0, end) as usize] ^= 1 << place;
            }
            number = link;
            if link == 0 || usize::from(link) >= count {
                break;
            }
        }
        let mut members = 0;
        for row in rows {
            members ^= *row;
            *row = members;
        }
    }

    #[inline(always)]
    fn sprites(&self, mut members: Members) -> impl Iterator<Item = Cached> {
        std::iter::from_fn(move || {
            let sprite = self.list.get(members.trailing_zeros() as usize)?;
            members &= members - 1;
            Some(*sprite)
        })
    }

    /// Sets the flags for the present line without keeping its pixels.
    #[inline(always)]
    pub fn observe_line(&mut self, state: &mut State, memory: &[u8], fast_paths: bool) {
        let members = self.members(state, memory, state.row());
        if fast_paths
            && (members == 0
                || members == self.harmless
                || self.is_harmless(state, memory, members))
        {
            state.sprites_ran_out = false;
        } else {
            let outcome = self.draw(state, memory, state.row(), &mut { EMPTY_ROW });
            state.note_sprites(outcome);
        }
    }

    /// How many of the `most` lines after one that has just been observed cannot change a flag.
    #[inline(always)]
    pub fn quiet_lines(&self, state: &State, most: u16) -> u16 {
        if !state.registers.display() {
            return most;
        }
        let rows = self.rows[state.row()..].iter().step_by(1 + usize::from(state.doubles_lines()));
        let is_quiet = |&&members: &&Members| members == 0 || members == self.harmless;
        rows.skip(1).take(most.into()).take_while(is_quiet).count() as u16
    }

    /// Whether these sprites stay within the limits, and cannot be the first to collide.
    #[inline(never)]
    fn is_harmless(&mut self, state: &State, memory: &[u8], members: Members) -> bool {
        let width = state.registers.width();
        let mut spans = [(0, 0); 20];
        let mut cells = 0;
        for (count, sprite) in self.sprites(members).enumerate() {
            cells += usize::from(sprite.width);
            if count == width / 16 || cells >= width / 8 {
                return false;
            }
            if !state.sprite_collision {
                let left = state.sprite_entry(memory, sprite).1 as u16;
                let right = left + u16::from(sprite.width) * 8;
                if spans[..count].iter().any(|&(from, to)| left < to && from < right) {
                    return false;
                }
                spans[count] = (left, right);
            }
        }
        self.harmless = members;
        true
    }

    /// Draws a row's sprites into `out`, which must be empty.
    #[inline(never)]
    pub fn draw(&mut self, state: &State, memory: &[u8], row: usize, out: &mut Row) -> Outcome {
        self.draw_noting(state, memory, row, out, |_, _, _| {})
    }

    /// After each cell, `note` is given the sprite, that cell's name and the row so far.
    #[inline(always)]
    pub fn draw_noting(
        &mut self,
        state: &State,
        memory: &[u8],
        row: usize,
        out: &mut Row,
        mut note: impl FnMut(Cached, u16, &Row),
    ) -> Outcome {
        let members = self.members(state, memory, row);
        let (patterns, width) = (Patterns::new(state, memory), state.registers.width());
        let mut outcome = Outcome::default();
        let mut cells_left = width / 8;
        let (mut can_mask, mut masked) = (state.sprites_ran_out, false);
        for (count, sprite) in self.sprites(members).enumerate() {
            if count == width / 16 || cells_left == 0 {
                outcome.overflow = true;
                break;
            }
            let (name, left) = state.sprite_entry(memory, sprite);
            masked |= left == 0 && can_mask;
            can_mask |= left != 0;
            let (columns, height) = (usize::from(sprite.width), usize::from(sprite.height));
            let shown = columns.min(cells_left);
            cells_left -= shown;
            outcome.overflow |= shown < columns;
            if masked {
                continue;
            }
            let y = (row as i16 - sprite.top) as usize;
            let cell_row = if name & 0x1000 != 0 {
                height - 1 - (y >> patterns.height_bits)
            } else {
                y >> patterns.height_bits
            };
            for column in 0..shown {
                let x = left + column * 8;
                if x + 8 > ORIGIN && x < ORIGIN + width {
                    let cell = if name & 0x0800 != 0 { columns - 1 - column } else { column }
                        * height
                        + cell_row;
                    let name = name & 0xF800 | name.wrapping_add(cell as u16) & 0x07FF;
                    let packed = patterns.packed(name, y);
                    outcome.collision |= draw_behind(&mut out[MARGIN + x - ORIGIN..], packed, name);
                    note(sprite, name, out);
                }
            }
        }
        outcome.ran_out = cells_left == 0;
        outcome
    }
}

/// Fills those of eight pixels that no earlier sprite took. Returns whether two sprites met.
#[inline(always)]
fn draw_behind(out: &mut [u8], packed: u32, name: u16) -> bool {
    // The eight pixels are spread over a `u64`, leftmost in the low byte.
    let mut spread = u64::from(packed);
    spread = (spread | spread << 16) & 0x0000_FFFF_0000_FFFF;
    spread = (spread | spread << 8) & 0x00FF_00FF_00FF_00FF;
    spread = (spread >> 4 | spread << 8) & (0x0F * EVERY_BYTE);
    let colours = if name & 0x0800 != 0 { spread.swap_bytes() } else { spread };
    let attributes = u64::from(attributes(name)) * EVERY_BYTE;
    let Some(out) = out.first_chunk_mut() else { return false };
    let opaque = |pixels: u64| {
        (((pixels & (0x0F * EVERY_BYTE)) + 0x0F * EVERY_BYTE) >> 4 & EVERY_BYTE) * 0xFF
    };
    let earlier = u64::from_le_bytes(*out);
    let (taken, wanted) = (opaque(earlier), opaque(colours));
    *out = (earlier | (colours | attributes) & wanted & !taken).to_le_bytes();
    taken & wanted != 0
}
