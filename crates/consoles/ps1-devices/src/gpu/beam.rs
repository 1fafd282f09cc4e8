//! Video timing: blanking, fields and the dot clock, as pure functions of time.
//!
//! From psx-spx, "GPU Timings". The video clock follows the mode, as on a console of that region.
//! A new dot clock applies at once. Other settings apply from the next field's first line (the chip
//! applies them at once too), which guarantees one VBlank a field whatever the guest writes. The half
//! line of an interlaced field is modelled as fields of alternating length.

use serde::{Deserialize, Serialize};

use crate::CPU_HZ;

/// A blanking signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blank {
    /// Between the displayed parts of two lines.
    Horizontal,
    /// Between the displayed parts of two fields.
    Vertical,
}

/// A signal that a timer can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VideoClock {
    /// One tick a pixel, blanking included.
    Dot,
    /// One tick as each horizontal blank starts.
    HBlank,
}

/// The video clocks are 715,909 (NTSC) and 709,379 (PAL) cycles in this many of the CPU's.
const CPU_CYCLES: u64 = 451_584;

/// What GP1(06h) to GP1(08h) say about timing.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Timing {
    pub pal: bool,
    pub interlaced: bool,
    pub cycles_per_dot: u8,
    /// The other standard has been chosen for the next field, and a line has its number of dots already.
    #[serde(default)]
    pub is_changing_standard: bool,
    /// The displayed video cycles of a line, and the displayed lines, both as start and end.
    pub columns: (u16, u16),
    pub lines: (u16, u16),
}

impl Timing {
    fn video_cycles(self) -> u64 {
        if self.pal { 709_379 } else { 715_909 }
    }

    fn line_length(self) -> u64 {
        line_length(self.pal)
    }

    fn dot_length(self) -> u64 {
        u64::from(self.cycles_per_dot).max(1)
    }

    /// Rounded down, except PAL's 425.75.
    fn dots_per_line(self) -> u64 {
        let pal = self.pal != self.is_changing_standard;
        line_length(pal) / self.dot_length() + u64::from(pal && self.cycles_per_dot == 8)
    }

    /// The lines of a first and a second field.
    fn field_lengths(self) -> (u64, u64) {
        match (self.pal, self.interlaced) {
            (false, false) => (263, 263),
            (false, true) => (263, 262),
            (true, false) => (314, 314),
            (true, true) => (313, 312),
        }
    }

    fn visible_columns(self) -> (u64, u64) {
        visible(self.columns, self.line_length())
    }

    fn visible_lines(self) -> (u64, u64) {
        visible(self.lines, self.field_lengths().1)
    }
}

fn line_length(pal: bool) -> u64 {
    if pal { 3406 } else { 3413 }
}

/// Makes a range start after 0, end before `length` and hold something.
fn visible((start, end): (u16, u16), length: u64) -> (u64, u64) {
    let end = u64::from(end).clamp(2, length - 1);
    (u64::from(start).clamp(1, end - 1), end)
}

/// A run of fields with one timing, and the counts at its start.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    timing: Timing,
    start: u64,
    fields: u64,
    hblanks: u64,
    dots: u64,
}

/// A moment in a [`Run`].
struct Spot {
    /// Whole lines and fields since the run started.
    lines: u64,
    fields: u64,
    /// The line within the field, and the video cycle within the line.
    line: u64,
    column: u64,
    field_length: u64,
}

impl Run {
    fn spot(&self, now: u64) -> Spot {
        let (elapsed, rate) = (now.saturating_sub(self.start), self.timing.video_cycles());
        let video = elapsed / CPU_CYCLES * rate + elapsed % CPU_CYCLES * rate / CPU_CYCLES;
        let (lines, column) =
            (video / self.timing.line_length(), video % self.timing.line_length());
        let (first, second) = self.timing.field_lengths();
        let (fields, line) = (lines / (first + second) * 2, lines % (first + second));
        if line < first {
            Spot { lines, fields, line, column, field_length: first }
        } else {
            Spot { lines, fields: fields + 1, line: line - first, column, field_length: second }
        }
    }

    /// The first CPU cycle at or after a column of one of the run's lines.
    fn time(&self, lines: u64, column: u64) -> u64 {
        let video = lines * self.timing.line_length() + column;
        let rate = self.timing.video_cycles();
        self.start + video / rate * CPU_CYCLES + (video % rate * CPU_CYCLES).div_ceil(rate)
    }

    /// What is left of it after whole fields, which have so many lines.
    fn after(&self, lines: u64, fields: u64) -> Self {
        Self {
            timing: self.timing,
            start: self.time(lines, 0),
            fields: self.fields + fields,
            hblanks: self.hblanks + lines,
            dots: self.dots + lines * self.timing.dots_per_line(),
        }
    }

    fn ticks_at_start(&self, clock: VideoClock) -> u64 {
        match clock {
            VideoClock::Dot => self.dots,
            VideoClock::HBlank => self.hblanks,
        }
    }
}

/// Where the beam is, for GPUSTAT and interlaced drawing.
pub(super) struct Position {
    /// How many VBlanks have started.
    pub field: u64,
    /// Lines since the first displayed one.
    pub line: u64,
    pub in_vblank: bool,
}

/// The video signal's timing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Beam {
    current: Run,
    next: Option<Run>,
}

impl Beam {
    pub(super) fn new(timing: Timing) -> Self {
        Self { current: Run { timing, start: 0, fields: 0, hblanks: 0, dots: 0 }, next: None }
    }

    pub(super) fn set_timing(&mut self, now: u64, timing: Timing) {
        let mut run = *self.run(now);
        run.timing.cycles_per_dot = timing.cycles_per_dot;
        run.timing.is_changing_standard = run.timing.pal != timing.pal;
        self.current = run;
        self.next = (timing != run.timing).then(|| {
            let spot = run.spot(now);
            Run { timing, ..run.after(spot.lines - spot.line + spot.field_length, spot.fields + 1) }
        });
    }

    pub(super) fn delay(&mut self, cycles: u64) {
        for run in std::iter::once(&mut self.current).chain(&mut self.next) {
            run.start += cycles;
        }
    }

    /// Moves the signal earlier, so that the next VBlank starts within a few cycles of `now`.
    pub(super) fn skip_to_vblank(&mut self, now: u64) {
        // A run that starts anew may round its times the other way.
        const SLACK: u64 = 4;
        let due = self.next_vblank(now);
        let run = self.run(due);
        let spot = run.spot(due);
        let mut field = run.after(spot.lines - spot.line, spot.fields);
        let skipped = due.saturating_sub(now + SLACK).min(field.start);
        if skipped > 0 {
            field.start -= skipped;
            self.current = field;
            self.next = self.next.filter(|next| next.start > due);
            self.next.iter_mut().for_each(|next| next.start -= skipped);
        }
    }

    fn run(&self, now: u64) -> &Run {
        self.next.as_ref().filter(|next| now >= next.start).unwrap_or(&self.current)
    }

    pub(super) fn position(&self, now: u64) -> Position {
        let run = self.run(now);
        let (spot, (top, bottom)) = (run.spot(now), run.timing.visible_lines());
        Position {
            field: run.fields + spot.fields + u64::from(spot.line >= bottom),
            line: spot.line.saturating_sub(top),
            in_vblank: !(top..bottom).contains(&spot.line),
        }
    }

    pub(super) fn next_line(&self, now: u64) -> u64 {
        let run = self.run(now);
        run.time(run.spot(now).lines + 1, 0)
    }

    /// The start of the first VBlank after `now`.
    pub fn next_vblank(&self, now: u64) -> u64 {
        match self.blanking(Blank::Vertical, now) {
            (false, start) => start,
            (true, end) => self.blanking(Blank::Vertical, end).1,
        }
    }

    /// Whether a blanking signal is active at `now`, and the cycle at which that next changes.
    pub fn blanking(&self, blank: Blank, now: u64) -> (bool, u64) {
        let run = self.run(now);
        let spot = run.spot(now);
        let (at, (start, end), length) = match blank {
            Blank::Horizontal => {
                (spot.column, run.timing.visible_columns(), run.timing.line_length())
            }
            Blank::Vertical => (spot.line, run.timing.visible_lines(), spot.field_length),
        };
        let time = |at| match blank {
            Blank::Horizontal => run.time(spot.lines, at),
            Blank::Vertical => run.time(spot.lines - spot.line + at, 0),
        };
        if at < start {
            (true, time(start))
        } else if at < end {
            (false, time(end))
        } else {
            // The next line or field may have another timing. Its first CPU cycle is usually blank.
            match self.blanking(blank, time(length)) {
                (false, _) => (true, time(length)),
                blanked => blanked,
            }
        }
    }

    /// A count of a clock's ticks at `now`. That of dots jumps when the dot clock is changed.
    pub fn ticks(&self, clock: VideoClock, now: u64) -> u64 {
        let run = self.run(now);
        let (Spot { lines, column, .. }, timing) = (run.spot(now), run.timing);
        let ticks = match clock {
            VideoClock::Dot => {
                let per_line = timing.dots_per_line();
                lines * per_line + per_line.min(column / timing.dot_length())
            }
            VideoClock::HBlank => lines + u64::from(column >= timing.visible_columns().1),
        };
        run.ticks_at_start(clock) + ticks
    }

    /// The first cycle at which [`Beam::ticks`] is at least `count`.
    pub fn time_of_tick(&self, clock: VideoClock, count: u64) -> u64 {
        let next = self.next.as_ref().filter(|next| count > next.ticks_at_start(clock));
        let run = next.unwrap_or(&self.current);
        let Some(before) = count.checked_sub(run.ticks_at_start(clock) + 1) else {
            return run.start;
        };
        let timing = run.timing;
        match clock {
            VideoClock::Dot => {
                let column = (before % timing.dots_per_line() + 1) * timing.dot_length();
                run.time(before / timing.dots_per_line(), column.min(timing.line_length()))
            }
            VideoClock::HBlank => run.time(before, timing.visible_columns().1),
        }
    }

    /// Fields a second under the newest settings, as a numerator and a denominator.
    pub fn field_rate(&self) -> (u64, u64) {
        let timing = self.next.unwrap_or(self.current).timing;
        let (first, second) = timing.field_lengths();
        (2 * timing.video_cycles() * (CPU_HZ / CPU_CYCLES), (first + second) * timing.line_length())
    }
}
