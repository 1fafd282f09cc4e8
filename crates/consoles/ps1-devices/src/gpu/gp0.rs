//! The GP0 port: gathers words into commands, charges their time, and logs what they read and write.
//!
//! This is all that runs for a frame that nobody looks at, so it touches no pixels.

use serde::{Deserialize, Serialize};

use super::Gpu;
use super::area::{ALL_ROWS, Area, Rows};
use super::command::{
    self, Clut, Depth, DrawState, GOURAUD, MAX_COMMAND_WORDS, MORE_VERTICES, SEMI_TRANSPARENT,
    TEXTURED, Triangle,
};
use super::cost::{self, Rate};
use super::transfer::{self, Download};

/// An opaque primitive of at least this many pixels is taken for a screen being cleared.
const MIN_COVER_PIXELS: i32 = 64 * 32;

/// A command that has not arrived in full.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Input {
    words: Vec<u32>,
    /// How long `words` has to be before it is looked at again.
    wanted: u32,
    /// Whether `words` starts with the last vertex of a polyline.
    in_polyline: bool,
}

impl Input {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}

/// A word as it is handed to the port.
trait Word: Copy {
    fn get(self) -> u32;
}

impl Word for u32 {
    #[inline(always)]
    fn get(self) -> u32 {
        self
    }
}

impl Word for [u8; 4] {
    #[inline(always)]
    fn get(self) -> u32 {
        u32::from_le_bytes(self)
    }
}

/// The first `N` of `words`, padded with zeros.
#[inline(always)]
fn copy_words<const N: usize>(words: &[impl Word]) -> [u32; N] {
    let mut copy = [0; N];
    for (at, slot) in copy.iter_mut().enumerate() {
        *slot = words.get(at).map_or(0, |word| word.get());
    }
    copy
}

#[inline(always)]
fn pixels(area: Area) -> i32 {
    (area.width() * area.height()) >> u32::from(area.rows != ALL_ROWS)
}

/// What one of a polygon's triangles may write, and the cycles that its pixels take.
#[inline(always)]
fn measure(triangle: &Triangle, first: u32, draw: &DrawState) -> (Area, u32) {
    let Some(bounds) = command::bounds(triangle) else { return (Area::NOTHING, 0) };
    let area = bounds.intersection(draw.clip());
    if area.is_empty() {
        return (Area::NOTHING, 0);
    }
    let size = command::doubled_area(triangle).abs() >> (1 + u32::from(area.rows != ALL_ROWS));
    // Of a clipped triangle's bounds, a quad's half covers about half.
    let max_pixels = pixels(area) >> u32::from(first & MORE_VERTICES != 0);
    (area, Rate::of(first, draw.check_mask).cycles(size.min(max_pixels)))
}

impl Gpu {
    /// Writes one word to GP0.
    pub fn write_gp0(&mut self, now: u64, word: u32) {
        self.feed(now, &[word]);
    }

    /// Writes words to GP0, all at the same moment.
    pub fn write_gp0_words(&mut self, now: u64, words: &[u32]) {
        self.feed(now, words);
    }

    /// Writes little-endian words to GP0, all at the same moment.
    pub fn write_gp0_bytes(&mut self, now: u64, bytes: &[u8]) {
        self.feed(now, bytes.as_chunks::<4>().0);
    }

    fn feed<W: Word>(&mut self, now: u64, mut words: &[W]) {
        while let Some(first) = words.first() {
            let used = if self.registers.input.is_empty() {
                if self.tap.is_on() {
                    self.tap_first_command(now, words, Some(words.len()));
                }
                self.run_whole(now, first.get(), words)
            } else {
                None
            };
            words = &words[used.unwrap_or_else(|| self.gather(now, words))..];
        }
    }

    #[cold]
    fn tap_first_command<W: Word>(&mut self, now: u64, words: &[W], words_left: Option<usize>) {
        let (length, command) =
            (command::length(words[0].get()), copy_words::<MAX_COMMAND_WORDS>(words));
        if length <= words.len() {
            self.tap_command(now, &command[..length], words_left);
        }
    }

    /// Runs the command at the start of `words` if it is all there, and returns its length.
    #[inline(always)]
    fn run_whole<W: Word>(&mut self, now: u64, first: u32, words: &[W]) -> Option<usize> {
        match first >> 26 {
            0x08 => self.polygon::<0x20, 4, W>(now, words),
            0x09 => self.polygon::<0x24, 7, W>(now, words),
            0x0A => self.polygon::<0x28, 5, W>(now, words),
            0x0B => self.polygon::<0x2C, 9, W>(now, words),
            0x0C => self.polygon::<0x30, 6, W>(now, words),
            0x0D => self.polygon::<0x34, 9, W>(now, words),
            0x0E => self.polygon::<0x38, 8, W>(now, words),
            0x0F => self.polygon::<0x3C, 12, W>(now, words),
            _ => {
                let words = words.get(..command::length(first))?;
                self.run_short(now, &copy_words::<4>(words)[..words.len()]);
                Some(words.len())
            }
        }
    }

    /// Adds some of `words` to an unfinished command, and returns how many.
    fn gather<W: Word>(&mut self, now: u64, words: &[W]) -> usize {
        let (input, next) = (&mut self.registers.input, words[0].get());
        if input.is_empty() {
            input.wanted = command::length(next) as u32;
        } else if input.in_polyline && input.words.len() == 2 && next & 0xF000_F000 == 0x5000_5000 {
            *input = Input::default();
            return 1;
        }
        let missing = (input.wanted as usize).saturating_sub(input.words.len());
        let count = missing.min(words.len());
        input.words.extend(words[..count].iter().map(|word| word.get()));
        if input.words[0] >> 29 == 5 && input.words.len() > 3 {
            if count == missing {
                self.finish_upload(now);
            }
            self.charge(now, cost::UPLOAD_WORD * count as u32);
        } else if count == missing {
            let command: [u32; MAX_COMMAND_WORDS] = copy_words(&input.words);
            input.words.clear();
            (input.wanted, input.in_polyline) = (0, false);
            if self.tap.is_on() {
                self.tap_first_command(now, &command, None);
            }
            self.run_whole(now, command[0], &command);
        }
        count
    }

    /// GP1(01h). The pixels of an upload that have arrived stay in VRAM.
    pub(super) fn abort_command(&mut self, now: u64) {
        if self.registers.input.words.len() > 3 && self.registers.input.words[0] >> 29 == 5 {
            self.finish_upload(now);
        }
        self.log.end_batch(now);
        self.registers.input = Input::default();
        self.registers.download = None;
        self.registers.draw.clut = Clut::default();
        self.registers.busy_until = self.registers.busy_until.min(now);
    }

    #[inline(always)]
    fn charge(&mut self, now: u64, cycles: u32) {
        self.registers.busy_until = self.registers.busy_until.max(now) + u64::from(cycles);
    }

    /// In 480-line mode, drawing can be kept off the field that is being shown.
    #[inline(always)]
    pub(super) fn update_rows(&mut self, now: u64) {
        let registers = &self.registers;
        let rows: Rows =
            if registers.display.is_480_lines() && !registers.draw.may_draw_on_display() {
                2 >> ((registers.beam.position(now).field + registers.display.top() as u64) & 1)
            } else {
                ALL_ROWS
            };
        if rows != registers.draw.rows {
            self.log.end_batch(now);
            self.registers.draw.rows = rows;
        }
    }

    fn polygon<const KIND: u32, const LENGTH: usize, W: Word>(
        &mut self,
        now: u64,
        words: &[W],
    ) -> Option<usize> {
        let words: [u32; LENGTH] = copy_words(words.first_chunk::<LENGTH>()?);
        let first = KIND << 24 | words[0] & SEMI_TRANSPARENT;
        self.update_rows(now);
        let mut draw = self.registers.draw;
        let polygon = draw.polygon(first, &words);
        let (triangle, second) = polygon.triangles();
        let (mut extent, mut cycles) = measure(&triangle, first, &draw);
        if let Some(triangle) = &second {
            let (more, longer) = measure(triangle, first, &draw);
            (extent, cycles) = (extent.hull(more), cycles + longer);
        }
        if self.covers(first, extent) && polygon.is_upright() {
            self.log.start_cover(now, extent);
        }
        self.log.record(now, &self.registers.draw, &words, extent);
        let triangles = 1 + u32::from(second.is_some());
        if first & TEXTURED != 0 {
            self.registers.draw.mode = draw.mode;
            let texels = polygon.texels(&draw.texture());
            self.use_texture(polygon.clut, texels);
            cycles = cost::with_texture(cycles, texels, 2 / triangles);
        }
        self.charge(now, triangles * cost::triangle_setup(first) + cycles);
        Some(LENGTH)
    }

    /// Whether a primitive that fills `area` hides a useful amount of what was there.
    #[inline(always)]
    fn covers(&self, first: u32, area: Area) -> bool {
        first & (TEXTURED | SEMI_TRANSPARENT) == 0
            && !area.is_empty()
            && area.width() * area.height() >= MIN_COVER_PIXELS
            && !self.registers.draw.check_mask
    }

    #[inline(always)]
    fn use_texture(&mut self, clut: u16, texels: Area) {
        self.log.read_texels(texels);
        if let Some(clut) = self.registers.draw.select_clut(clut) {
            self.log.load_clut(clut);
        } else if self.registers.draw.texture().depth != Depth::Fifteen {
            self.log.use_cached_clut();
        }
    }

    /// Runs any command but a polygon.
    fn run_short(&mut self, now: u64, words: &[u32]) {
        match words[0] >> 24 {
            0x01 | 0xE1..=0xE6 => {
                let before = self.registers.draw.clip();
                self.log.record_setting(words[0]);
                self.registers.draw.apply(words[0]);
                if self.registers.draw.clip() != before {
                    self.log.end_batch(now);
                }
            }
            0x02 => self.fill(now, words),
            0x1F => {
                self.registers.irq_raised |= !std::mem::replace(&mut self.registers.irq_flag, true)
            }
            0x40..=0x5F => self.line(now, words),
            0x60..=0x7F => self.rectangle(now, words),
            0x80..=0x9F => self.copy(now, words),
            0xA0..=0xBF => {
                let area = transfer::area(words[1], words[2]);
                self.registers.input.wanted = 3 + (pixels(area) as u32).div_ceil(2);
                self.registers.input.words.extend(words);
            }
            0xC0..=0xDF => self.registers.download = Some(Download::new(words[1], words[2])),
            _ => {}
        }
    }

    fn rectangle(&mut self, now: u64, words: &[u32]) {
        self.update_rows(now);
        let draw = self.registers.draw;
        let rectangle = draw.rectangle(words);
        let area = Some(rectangle.area.intersection(draw.clip())).filter(|area| !area.is_empty());
        let extent = area.unwrap_or(Area::NOTHING);
        if self.covers(words[0], extent) {
            self.log.start_cover(now, extent);
        }
        self.log.record(now, &draw, words, extent);
        let mut cycles = Rate::of(words[0], draw.check_mask).cycles(area.map_or(0, pixels));
        if words[0] & TEXTURED != 0 {
            let texels = rectangle.texels(&draw);
            self.use_texture(rectangle.clut, texels);
            cycles = cost::with_texture(cycles, texels, 1);
        }
        self.charge(now, cost::SETUP + cycles);
    }

    /// Runs one segment. The log holds a polyline as separate lines.
    fn line(&mut self, now: u64, words: &[u32]) {
        self.update_rows(now);
        let draw = self.registers.draw;
        let area = draw.line(words).map(|(_, area)| area.intersection(draw.clip()));
        let mut length = 0;
        if let Some(area) = area.filter(|area| !area.is_empty()) {
            self.log.record(now, &draw, words, area);
            length = area.width().max(area.height());
        }
        self.charge(now, cost::SETUP + cost::LINE.cycles(length));
        if words[0] & MORE_VERTICES != 0 {
            let colour = words[if words[0] & GOURAUD != 0 { 2 } else { 0 }] & 0xFF_FFFF;
            let input = &mut self.registers.input;
            input.words.extend([words[0] & 0xFF00_0000 | colour, words[words.len() - 1]]);
            (input.wanted, input.in_polyline) = (words.len() as u32, true);
        }
    }

    fn fill(&mut self, now: u64, words: &[u32]) {
        self.update_rows(now);
        let area = Area { rows: self.registers.draw.rows, ..transfer::fill_area(words) };
        if !area.is_empty() {
            self.log.transfer(now, &self.registers.draw, words.to_vec(), area, true, None);
        }
        self.charge(now, cost::SETUP + cost::FILL.cycles(pixels(area)));
    }

    fn copy(&mut self, now: u64, words: &[u32]) {
        let (from, to) = (transfer::area(words[1], words[3]), transfer::area(words[2], words[3]));
        let covers = !self.registers.draw.check_mask && !from.wrapped().overlaps(to.wrapped());
        self.log.transfer(now, &self.registers.draw, words.to_vec(), to, covers, Some(from));
        self.charge(now, cost::SETUP + cost::COPY.cycles(pixels(to)));
    }

    fn finish_upload(&mut self, now: u64) {
        let Input { words, wanted, .. } = std::mem::take(&mut self.registers.input);
        let covers = !self.registers.draw.check_mask && words.len() == wanted as usize;
        let area = transfer::area(words[1], words[2]);
        self.log.transfer(now, &self.registers.draw, words, area, covers, None);
    }
}
