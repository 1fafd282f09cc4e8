//! Each field over time, in bounded memory, and its picture as SVG.

use std::fmt::Write;

use sameframe_scenario::Value;

/// About two to a pixel. Past this, neighbours merge, and keep their extremes.
const MOST_BUCKETS: usize = 1024;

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

#[derive(Clone, Debug)]
pub(crate) struct Plots {
    /// The first tick of each bucket.
    ticks: Vec<u64>,
    last_tick: u64,
    /// For each field that is plotted, the original's and the port's buckets.
    series: Vec<(usize, Vec<[Extremes; 2]>)>,
    bucket_size: u64,
    samples: u64,
}

impl Plots {
    pub fn new(fields: &[usize]) -> Self {
        let series = fields.iter().map(|&field| (field, Vec::new())).collect();
        Self { ticks: Vec::new(), last_tick: 0, series, bucket_size: 1, samples: 0 }
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.series.iter().map(|&(field, _)| field)
    }

    pub fn add(&mut self, tick: u64, original: &[Value], port: &[Value]) {
        let join = |a: [Extremes; 2], b: [Extremes; 2]| [a[0].then(b[0]), a[1].then(b[1])];
        let opens_bucket = self.samples.is_multiple_of(self.bucket_size);
        if opens_bucket && self.ticks.len() == MOST_BUCKETS {
            self.bucket_size *= 2;
            self.ticks = self.ticks.iter().copied().step_by(2).collect();
            for (_, buckets) in &mut self.series {
                *buckets = buckets.chunks(2).map(|pair| join(pair[0], pair[1])).collect();
            }
        }
        self.ticks.extend(opens_bucket.then_some(tick));
        for (field, buckets) in &mut self.series {
            let sample = [original, port].map(|row| {
                Extremes(row[*field].to_f64().filter(|v| v.is_finite()).map(|v| [v, v]))
            });
            match buckets.last_mut() {
                Some(last) if !opens_bucket => *last = join(*last, sample),
                _ => buckets.push(sample),
            }
        }
        (self.last_tick, self.samples) = (tick, self.samples + 1);
    }

    /// One field's plot, with a line at the tick `marked`.
    pub fn svg(&self, field: usize, marked: Option<u64>) -> String {
        let buckets = self
            .series
            .iter()
            .find(|(own, _)| *own == field)
            .map_or(&[][..], |(_, buckets)| buckets);
        let values = || buckets.iter().flatten().filter_map(|extremes| extremes.0).flatten();
        let (Some(low), Some(high)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
            return "<p class=\"quiet\">Absent on every tick.</p>".into();
        };
        let (first, last) = (self.ticks[0], self.last_tick);
        let x = |tick: u64| {
            LEFT + (RIGHT - LEFT) * (tick - first) as f64 / (last - first).max(1) as f64
        };
        let y = |value: f64| {
            if high == low {
                (TOP + BOTTOM) / 2.0
            } else {
                BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low)
            }
        };
        let label = |x: f64, y: f64, anchor: &str, text: String| {
            format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\">{text}</text>")
        };

        let mut svg = format!(
            "<svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"the field over time\">"
        );
        _ = write!(svg, "<path class=\"axis\" d=\"M{LEFT} {TOP}V{BOTTOM}H{RIGHT}\"/>");
        for value in [low, high] {
            let text = if value.fract() == 0.0 && value.abs() < 1e10 {
                value.to_string()
            } else {
                format!("{value:.3e}")
            };
            svg += &label(LEFT - 6.0, y(value) + 4.0, "end", text);
        }
        svg += &label(LEFT, HEIGHT - 4.0, "start", format!("tick {first}"));
        svg += &label(RIGHT, HEIGHT - 4.0, "end", last.to_string());
        for (side, class) in ["original", "port"].into_iter().enumerate() {
            let (mut path, mut pen) = (String::new(), 'M');
            for (&tick, bucket) in self.ticks.iter().zip(buckets) {
                match bucket[side].0 {
                    Some([from, to]) if from == to && pen == 'L' => {
                        _ = write!(path, "L{:.1} {:.1}", x(tick), y(from))
                    }
                    Some([from, to]) => {
                        _ = write!(path, "{pen}{:.1} {:.1}V{:.1}", x(tick), y(from), y(to))
                    }
                    None => {}
                }
                pen = if bucket[side].0.is_some() { 'L' } else { 'M' };
            }
            _ = write!(svg, "<path class=\"{class}\" d=\"{path}\"/>");
        }
        if let Some(tick) = marked {
            _ = write!(svg, "<path class=\"mark\" d=\"M{:.1} 0V{BOTTOM}\"/>", x(tick));
        }
        svg + "</svg>"
    }
}
