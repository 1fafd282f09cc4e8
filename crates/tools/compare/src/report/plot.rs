//! One part over time, in bounded memory, and its picture as SVG.

use std::fmt::Write;

use maud::{Markup, html};
use sameframe_types::Value;

/// About two to a pixel. Past this, neighbours merge, and keep their extremes.
const MAX_BUCKETS: usize = 1024;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 132.0;
const LEFT: f64 = 70.0;
const TOP: f64 = 8.0;
const RIGHT: f64 = WIDTH - 8.0;
const BOTTOM: f64 = HEIGHT - 20.0;

/// The least and greatest value of a few ticks, in the order in which they came.
#[derive(Clone, Copy, Debug)]
struct Extremes(Option<[f64; 2]>);

impl Extremes {
    fn then(self, later: Self) -> Self {
        let (Some([a, b]), Some([c, d])) = (self.0, later.0) else {
            return Self(self.0.or(later.0));
        };
        let (low, high) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
        Self(Some(if a <= d { [low, high] } else { [high, low] }))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    /// The first tick of each bucket.
    ticks: Vec<u64>,
    last_tick: u64,
    /// The original's and the port's.
    buckets: Vec<[Extremes; 2]>,
    /// How many times neighbours have merged.
    merges: u32,
    samples: u64,
}

impl Series {
    pub fn add(&mut self, tick: u64, values: [Value; 2]) {
        let join = |a: [Extremes; 2], b: [Extremes; 2]| [a[0].then(b[0]), a[1].then(b[1])];
        let opens_bucket = self.samples.is_multiple_of(1 << self.merges);
        if opens_bucket && self.ticks.len() == MAX_BUCKETS {
            self.merges += 1;
            self.ticks = self.ticks.iter().copied().step_by(2).collect();
            self.buckets = self.buckets.chunks(2).map(|pair| join(pair[0], pair[1])).collect();
        }
        self.ticks.extend(opens_bucket.then_some(tick));
        let sample =
            values.map(|value| Extremes(value.to_f64().filter(|v| v.is_finite()).map(|v| [v, v])));
        match self.buckets.last_mut() {
            Some(last) if !opens_bucket => *last = join(*last, sample),
            _ => self.buckets.push(sample),
        }
        self.last_tick = tick;
        self.samples += 1;
    }

    /// Its plot, with a line at the tick `marked`.
    pub fn svg(&self, marked: Option<u64>) -> Markup {
        let buckets = &self.buckets;
        let values = || buckets.iter().flatten().filter_map(|extremes| extremes.0).flatten();
        let (Some(low), Some(high)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
            return html! { p.quiet { "Absent on every tick." } };
        };
        let scale = Scale { first: self.ticks[0], last: self.last_tick, low, high };
        let line = |side: usize| {
            scale.path(self.ticks.iter().copied().zip(buckets.iter().map(|bucket| bucket[side])))
        };
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="the field over time" {
                path.axis d={ "M" (LEFT) " " (TOP) "V" (BOTTOM) "H" (RIGHT) } {}
                @for value in [low, high] {
                    (label(LEFT - 6.0, scale.y(value) + 4.0, "end", &short_number(value)))
                }
                (label(LEFT, HEIGHT - 4.0, "start", &format!("tick {}", scale.first)))
                (label(RIGHT, HEIGHT - 4.0, "end", &scale.last.to_string()))
                path.original d=(line(0)) {}
                path.port d=(line(1)) {}
                @if let Some(tick) = marked.filter(|&tick| tick >= scale.first) {
                    path.mark d=(format!("M{:.1} 0V{BOTTOM}", scale.x(tick))) {}
                }
            }
        }
    }
}

/// The ticks and values at the edges of a plot.
struct Scale {
    first: u64,
    last: u64,
    low: f64,
    high: f64,
}

impl Scale {
    fn x(&self, tick: u64) -> f64 {
        LEFT + (RIGHT - LEFT) * (tick - self.first) as f64 / (self.last - self.first).max(1) as f64
    }

    fn y(&self, value: f64) -> f64 {
        if self.high == self.low {
            return (TOP + BOTTOM) / 2.0;
        }
        BOTTOM - (BOTTOM - TOP) * (value - self.low) / (self.high - self.low)
    }

    /// SVG path data, with a gap wherever the field is absent.
    fn path(&self, buckets: impl Iterator<Item = (u64, Extremes)>) -> String {
        let mut path = String::new();
        let mut pen = 'M';
        for (tick, Extremes(extremes)) in buckets {
            let Some([from, to]) = extremes else {
                pen = 'M';
                continue;
            };
            _ = write!(path, "{pen}{:.1} {:.1}", self.x(tick), self.y(from));
            if from != to || pen == 'M' {
                _ = write!(path, "V{:.1}", self.y(to));
            }
            pen = 'L';
        }
        path
    }
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> Markup {
    html! { text x=(x.round()) y=(y.round()) text-anchor=(anchor) { (text) } }
}

fn short_number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e10 {
        value.to_string()
    } else {
        format!("{value:.3e}")
    }
}
