//! One difference in words.

use sameframe_port::PortWrite;
use sameframe_scenario::GameWrite;
use sameframe_types::plural;

use crate::{Difference, Timing, TimingSource};

const MAX_FOLLOWERS: usize = 4;
const MAX_WRITES: usize = 4;
const MAX_CALLERS: usize = 2;

impl Difference {
    /// `x is 171 in the original and 170 in the port`.
    pub fn sentence(&self) -> String {
        let [original, port] = &self.shown;
        match (&self.pixels, self.field.as_str(), self.symbol.as_ref().or(self.label.as_ref())) {
            (Some(pixels), field, _) => pixels.sentence(field, &self.shown),
            (_, "events", _) => format!("the original has {original} where the port has {port}"),
            (_, field, Some(name)) => {
                format!("{field} ({name}) is {original} in the original and {port} in the port")
            }
            (_, field, None) => {
                format!("{field} is {original} in the original and {port} in the port")
            }
        }
    }

    /// Where the original's value came from, with at most `max_lines` lines of trace.
    pub(super) fn explanation_lines(&self, max_lines: usize) -> Vec<String> {
        match &self.explanation.writer {
            _ if let Some(text) =
                self.pixels.as_ref().and_then(|pixels| pixels.drawn_by_text.as_ref()) =>
            {
                text.lines().map(String::from).collect()
            }
            _ if !self.is_explained => Vec::new(),
            Some(site) if self.field == "events" => {
                [format!("The original's event was made at {}", site.place())]
                    .into_iter()
                    .chain(self.explanation.detail_lines(max_lines))
                    .chain(self.explanation.decision_lines(max_lines / 3))
                    .collect()
            }
            _ => self.explanation.lines(max_lines),
        }
    }

    /// Both sides' writes side by side, the original's next, and the code in which two builds differ.
    pub(super) fn write_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.writes.port.is_some() || self.writes.original.len() > 1 {
            lines.extend(self.write_table());
        }
        lines.extend(self.next_write.as_ref().map(|write| {
            format!(
                "The original next changes it on tick {}, to {}, at {}: {}",
                write.tick,
                write.value,
                place(write),
                write.instruction
            )
        }));
        lines.extend(self.changed_code.iter().map(|code| {
            let symbol = code.symbol.as_ref().map_or(String::new(), |symbol| format!(" {symbol}"));
            format!(
                "The builds differ at {}{symbol}, which has just run: `{}` is `{}` in the port",
                code.pc, code.original, code.port
            )
        }));
        lines.extend(
            self.port_writer_reason
                .as_ref()
                .map(|reason| format!("The port's line is not known: {reason}.")),
        );
        lines
    }

    fn write_table(&self) -> Vec<String> {
        let original = self
            .writes
            .original
            .iter()
            .map(|write| format!("{}  {}: {}", write.value, place(write), write.instruction));
        let original = column(
            format!("The original's writes on tick {}", self.tick),
            original.collect(),
            None,
        );
        let Some(writes) = &self.writes.port else { return original };
        let blamed = writes.iter().position(|write| Some(write) == self.port_writer.as_ref());
        let port = writes.iter().map(|write| {
            format!(
                "{}  {}",
                write.value.map_or("?".into(), |value| value.to_string()),
                port_place(write)
            )
        });
        let title = self
            .port_field
            .as_ref()
            .map_or("The port's".into(), |field| format!("The port's, to {field}"));
        let port = column(title, port.collect(), blamed);
        let width = original.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let cell = |column: &[String], row: usize| column.get(row).cloned().unwrap_or_default();
        let line = |row| {
            format!("{:width$}   {}", cell(&original, row), cell(&port, row)).trim_end().to_owned()
        };
        (0..original.len().max(port.len())).map(line).collect()
    }

    pub(super) fn timing_lines(&self) -> Vec<String> {
        match &self.timing {
            Some(timing) => vec![
                format!("This is {}. To give that to the port, add to [fields]:", timing.clause()),
                format!("  {}", timing.scenario_line),
            ],
            None if self.is_timing_known => vec![
                "No sign of timing: lag, timers, the beam and the disc do not account for it."
                    .into(),
            ],
            None => Vec::new(),
        }
    }

    /// `x differed on 5 of 10 ticks. Followed by y (7).`
    pub(super) fn extent(&self, ticks_compared: u64) -> String {
        let mut text = match self.ticks <= ticks_compared {
            true => format!(
                "{} differed on {} of {}.",
                self.field,
                self.ticks,
                plural(ticks_compared, "tick")
            ),
            false => format!("{} differed on {}.", self.field, plural(self.ticks, "tick")),
        };
        let listed = self
            .followers
            .iter()
            .take(MAX_FOLLOWERS)
            .map(|tally| format!("{} ({})", tally.field, tally.first_tick));
        let more = self.follower_count.checked_sub(MAX_FOLLOWERS).filter(|&more| more > 0);
        let listed: Vec<_> = listed.chain(more.map(|more| format!("{more} more"))).collect();
        if !listed.is_empty() {
            text += &format!(" Followed by {}.", listed.join(", "));
        }
        text
    }

    /// Who wrote it on each side, in a few words.
    pub(super) fn writers(&self) -> Option<String> {
        let original = match (self.writes.original.last(), &self.next_write) {
            (Some(write), _) => Some(format!("the original wrote it at {}", place(write))),
            (None, Some(next)) => Some(format!(
                "the original changes it only on tick {}, at {}",
                next.tick,
                place(next)
            )),
            (None, None) => self.cell.as_ref().map(|_| "the original did not write it".into()),
        };
        let port = self
            .port_writer
            .as_ref()
            .map(|write| format!("the port wrote it in {}", port_place(write)));
        Some(original.into_iter().chain(port).collect::<Vec<_>>().join("; "))
            .filter(|text| !text.is_empty())
    }
}

impl Timing {
    pub(super) fn clause(&self) -> String {
        let source = match self.source {
            TimingSource::Lag => "lag",
            TimingSource::Timer => "a timer",
            TimingSource::Beam => "the beam's position",
            TimingSource::Disc => "the disc's speed",
        };
        let variable = self
            .symbol
            .as_ref()
            .map_or(self.address.to_string(), |symbol| format!("{symbol} ({})", self.address));
        format!("timing: the original's value depends on {source}, through {variable}")
    }
}

/// A title over the last few lines, or over those from the `marked` one on.
fn column(title: String, lines: Vec<String>, marked: Option<usize>) -> Vec<String> {
    let first = lines.len().saturating_sub(MAX_WRITES).min(marked.unwrap_or(usize::MAX));
    let count = if lines.len() > MAX_WRITES {
        format!(" ({MAX_WRITES} of {})", lines.len())
    } else {
        String::new()
    };
    let mut column = vec![format!("{title}{count}:")];
    let mark = |index| if Some(index) == marked && lines.len() > 1 { "*" } else { " " };
    column.extend(
        lines
            .iter()
            .enumerate()
            .skip(first)
            .take(MAX_WRITES)
            .map(|(index, line)| format!("{} {line}", mark(index))),
    );
    column.extend(lines.is_empty().then(|| "  none".into()));
    column
}

fn place(write: &GameWrite) -> String {
    write.symbol.as_ref().map_or(write.pc.to_string(), |symbol| format!("{} {symbol}", write.pc))
}

/// `step, game.c:40 < main`.
fn port_place(write: &PortWrite) -> String {
    let mut text = write.function.clone().unwrap_or_else(|| "an unnamed function".into());
    if let (Some(file), Some(line)) = (&write.file, write.line) {
        text += &format!(", {}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file));
    }
    text.extend(write.callers.iter().take(MAX_CALLERS).flat_map(|caller| [" < ", caller]));
    text
}
