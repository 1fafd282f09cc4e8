//! Lazy drawing: commands wait in a log, and those whose pixels nothing can see are never drawn.
//!
//! The log is a list of batches, each of which knows what it writes, what it reads, and what it
//! covers (overwrites whatever was there). A pass from newest to oldest keeps the set of dead
//! pixels, those that are covered before a surviving batch reads them, and takes it from each batch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::area::{Area, subtract};
use super::canvas::{Canvas, Rasteriser, SavedCanvas};
use super::command::{Clut, DrawState};
use crate::CPU_HZ;

/// Beyond these limits the oldest batches are drawn, which bounds memory and the time of a pass.
const MAX_WORDS: usize = 512 * 1024;
const MAX_BATCHES: usize = 512;
const MAX_AGE: u64 = CPU_HZ;
const MAX_WORDS_IN_BATCH: usize = 64 * 1024;
/// A batch is drawn once for each of its live pieces, so it is not cut into more than this.
const MAX_PIECES: usize = 4;
const MAX_DEAD_AREAS: usize = 96;
/// What may be added to the survivors of one pass, beside as much again, before the next.
const SLACK_WORDS: usize = 16 * 1024;
const SLACK_BATCHES: usize = 16;

/// The part of a batch that never changes.
#[derive(Serialize, Deserialize)]
struct Commands {
    start: DrawState,
    words: Vec<u32>,
    reads: Vec<Area>,
    /// What the first command overwrites completely.
    cover: Option<Area>,
    /// Whether any of the batch has to be drawn in full: it is a transfer, or reads what it writes.
    indivisible: bool,
    /// Whether it uses the palette that an earlier batch left in the CLUT cache.
    inherits_clut: bool,
    last_clut: Option<Clut>,
    ended: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Batch {
    commands: Arc<Commands>,
    /// Disjoint areas that hold every written pixel that may yet be seen. When there are none, the
    /// batch is only kept for the palette that it leaves in the cache.
    live: Vec<Area>,
}

/// The batch being recorded.
struct Open {
    start: DrawState,
    words: Vec<u32>,
    writes: Area,
    /// What is read in each of the 32 texture pages as texels, then as palettes.
    reads: [Area; 64],
    reads_used: u64,
    cover: Option<Area>,
    inherits_clut: bool,
    last_clut: Option<Clut>,
}

impl Open {
    #[inline(always)]
    fn read(&mut self, first_slot: usize, area: Area) {
        let slot = first_slot + (area.left >> 6 & 15 | area.top >> 4 & 16) as usize;
        self.reads[slot] = self.reads[slot].hull(area);
        self.reads_used |= 1 << slot;
    }

    /// Empties the batch, and returns it if it has any effect.
    fn take(&mut self, now: u64) -> Option<Batch> {
        let mut reads = Vec::with_capacity(self.reads_used.count_ones() as usize);
        while self.reads_used != 0 {
            let slot = self.reads_used.trailing_zeros() as usize;
            reads.push(std::mem::replace(&mut self.reads[slot], Area::NOTHING));
            self.reads_used &= self.reads_used - 1;
        }
        let writes = std::mem::replace(&mut self.writes, Area::NOTHING);
        let commands = Commands {
            start: self.start,
            words: self.words.clone(),
            indivisible: reads.iter().any(|read| read.overlaps(writes)),
            reads,
            cover: self.cover.take(),
            inherits_clut: std::mem::take(&mut self.inherits_clut),
            last_clut: self.last_clut.take(),
            ended: now,
        };
        self.words.clear();
        let live = if writes.is_empty() { Vec::new() } else { vec![writes] };
        (!commands.words.is_empty()).then(|| Batch { commands: Arc::new(commands), live })
    }
}

/// VRAM as of some past command, and every command since that still matters.
pub(super) struct Log {
    canvas: Canvas,
    batches: Vec<Batch>,
    open: Open,
    lazy: bool,
    /// The time of the newest batch's end.
    now: u64,
    /// How much more may be logged before the next pass.
    words_to_pass: usize,
    batches_to_pass: usize,
}

impl Log {
    pub fn new() -> Self {
        let open = Open {
            start: DrawState::default(),
            words: Vec::new(),
            writes: Area::NOTHING,
            reads: [Area::NOTHING; 64],
            reads_used: 0,
            cover: None,
            inherits_clut: false,
            last_clut: None,
        };
        Self {
            canvas: Canvas::new(),
            batches: Vec::new(),
            open,
            lazy: true,
            now: 0,
            words_to_pass: SLACK_WORDS,
            batches_to_pass: SLACK_BATCHES,
        }
    }

    pub fn set_lazy(&mut self, lazy: bool) {
        self.flush();
        self.open.take(self.now);
        self.lazy = lazy;
    }

    /// Logs a primitive that writes within `writes`, given the state before it.
    #[inline(always)]
    pub fn record(&mut self, now: u64, state: &DrawState, words: &[u32], writes: Area) {
        if !(1..MAX_WORDS_IN_BATCH).contains(&self.open.words.len()) {
            if !self.lazy {
                return self.canvas.draw(*state, words, Area::VRAM, Rasteriser::Plain);
            }
            self.end_batch(now);
            self.open.start = *state;
        }
        self.open.words.extend_from_slice(words);
        self.open.writes = self.open.writes.hull(writes);
    }

    /// Logs a one-word change to the drawing state. A new batch starts from the whole state.
    #[inline]
    pub fn record_setting(&mut self, word: u32) {
        if (1..MAX_WORDS_IN_BATCH).contains(&self.open.words.len()) {
            self.open.words.push(word);
        }
    }

    /// Announces that the next primitive overwrites all of `area`.
    pub fn start_cover(&mut self, now: u64, area: Area) {
        self.end_batch(now);
        self.open.cover = Some(area);
    }

    /// Notes where the last primitive takes its texels from.
    #[inline(always)]
    pub fn read_texels(&mut self, area: Area) {
        self.open.read(0, area);
    }

    /// Notes that the last primitive loaded the CLUT cache.
    #[inline]
    pub fn load_clut(&mut self, clut: Clut) {
        self.open.read(32, clut.area().wrapped());
        self.open.last_clut = Some(clut);
    }

    /// Notes that the last primitive found its palette in the cache.
    #[inline(always)]
    pub fn use_cached_clut(&mut self) {
        self.open.inherits_clut |= self.open.last_clut.is_none();
    }

    /// Logs a fill, copy or upload as a batch of its own. Its areas may wrap.
    pub fn transfer(
        &mut self,
        now: u64,
        state: &DrawState,
        words: Vec<u32>,
        to: Area,
        covers: bool,
        from: Option<Area>,
    ) {
        if !self.lazy {
            return self.canvas.draw(*state, &words, Area::VRAM, Rasteriser::Plain);
        }
        self.end_batch(now);
        let commands = Commands {
            start: *state,
            words,
            reads: from.map(Area::wrapped).into_iter().collect(),
            cover: covers.then(|| to.intersection(Area::VRAM)),
            indivisible: true,
            inherits_clut: false,
            last_clut: None,
            ended: now,
        };
        self.push(Batch { commands: Arc::new(commands), live: vec![to.wrapped()] });
    }

    pub fn end_batch(&mut self, now: u64) {
        if !self.open.words.is_empty()
            && let Some(batch) = self.open.take(now)
        {
            self.push(batch);
        }
    }

    fn push(&mut self, batch: Batch) {
        self.now = batch.commands.ended;
        self.words_to_pass = self.words_to_pass.saturating_sub(batch.commands.words.len());
        self.batches_to_pass = self.batches_to_pass.saturating_sub(1);
        self.batches.push(batch);
        if self.words_to_pass == 0 || self.batches_to_pass == 0 {
            self.drop_unseen();
            self.enforce_limits();
        }
    }

    fn drop_unseen(&mut self) {
        let (mut dead, mut pieces) = (Vec::new(), Vec::new());
        // The guest may use the cached palette later.
        let mut clut_needed = true;
        self.batches.reverse();
        self.batches.retain_mut(|Batch { commands, live }| {
            pieces.clone_from(live);
            for &area in &dead {
                subtract(&mut pieces, area);
                if pieces.is_empty() || pieces.len() > 4 * MAX_PIECES {
                    break;
                }
            }
            let leaves_clut = commands.last_clut.filter(|_| clut_needed);
            let fate_is_whole =
                commands.indivisible && (!pieces.is_empty() || leaves_clut.is_some());
            if !fate_is_whole && pieces.len() <= MAX_PIECES {
                live.clone_from(&pieces);
            }
            clut_needed &= commands.last_clut.is_none();
            if !live.is_empty() {
                clut_needed |= commands.inherits_clut;
                commands.reads.iter().for_each(|&read| subtract(&mut dead, read));
                dead.truncate(MAX_DEAD_AREAS - 1);
                dead.extend(commands.cover);
            } else if let Some(clut) = leaves_clut {
                subtract(&mut dead, clut.area().wrapped());
            }
            !live.is_empty() || leaves_clut.is_some()
        });
        self.batches.reverse();
    }

    fn enforce_limits(&mut self) {
        let mut words: usize = self.batches.iter().map(|batch| batch.commands.words.len()).sum();
        let mut drawn = 0;
        while let Some(Batch { commands, .. }) = self.batches.get(drawn)
            && (words > MAX_WORDS
                || self.batches.len() - drawn > MAX_BATCHES
                || self.now.saturating_sub(commands.ended) > MAX_AGE)
        {
            words -= commands.words.len();
            drawn += 1;
        }
        self.draw_oldest(drawn);
        self.words_to_pass = words + SLACK_WORDS;
        self.batches_to_pass = self.batches.len() + SLACK_BATCHES;
    }

    fn draw_oldest(&mut self, count: usize) {
        for Batch { commands, live } in self.batches.drain(..count) {
            let rasteriser =
                if commands.indivisible { Rasteriser::Careful } else { Rasteriser::Vector };
            let palette = self.canvas.palette;
            for &scissor in &live {
                self.canvas.palette = palette;
                self.canvas.draw(commands.start, &commands.words, scissor, rasteriser);
            }
            if let Some(clut) = commands.last_clut.filter(|_| live.is_empty()) {
                self.canvas.load_clut(clut);
            }
        }
    }

    /// Brings VRAM and the CLUT cache up to date.
    pub fn flush(&mut self) -> &mut Canvas {
        self.flush_through(|_| true)
    }

    /// Brings `area` up to date. The buffer that a game is drawing next stays undrawn.
    pub fn flush_area(&mut self, area: Area) -> &mut Canvas {
        self.flush_through(|batch| batch.live.iter().any(|live| live.overlaps(area)))
    }

    /// Draws up to the last batch that is `needed`.
    fn flush_through(&mut self, needed: impl Fn(&Batch) -> bool) -> &mut Canvas {
        self.end_batch(self.now);
        if self.batches.iter().any(&needed) {
            self.drop_unseen();
            self.draw_oldest(self.batches.iter().rposition(needed).map_or(0, |last| last + 1));
            self.enforce_limits();
        }
        &mut self.canvas
    }

    pub fn snapshot(&mut self) -> (SavedCanvas, Vec<Batch>) {
        self.end_batch(self.now);
        self.drop_unseen();
        (self.canvas.snapshot(), self.batches.clone())
    }

    pub fn restore(&mut self, canvas: &SavedCanvas, batches: &[Batch]) {
        self.open.words.clear();
        self.open.take(self.now);
        self.canvas.restore(canvas);
        self.batches.clear();
        self.batches.extend_from_slice(batches);
        self.now = batches.last().map_or(0, |batch| batch.commands.ended);
        if !self.lazy {
            self.flush();
        }
    }
}
