//! What commands print, and the status that they end with.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use sameframe::{Error, ErrorKind, Status};
use serde::Serialize;
use serde_json::json;

/// Runs shorter than this show no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(400);
/// Reading the clock on every tick would slow a fast run.
const POSITIONS_PER_UPDATE: u64 = 32;

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Differs = 1,
    Failed = 2,
    NothingChecked = 3,
}

impl Exit {
    /// The one to end with when both have happened.
    pub fn and(self, other: Self) -> Self {
        [Self::Failed, Self::Differs, Self::NothingChecked]
            .into_iter()
            .find(|&exit| self == exit || other == exit)
            .unwrap_or(Self::Done)
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Same => Self::Done,
            Status::Differs => Self::Differs,
            _ => Self::NothingChecked,
        }
    }
}

/// Results go to standard output, and all else to standard error. A closed pipe is no error.
pub struct Output {
    pub json: bool,
    bars: MultiProgress,
    /// Why a result could not be printed, if one could not.
    failure: OnceLock<std::io::Error>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, bars: MultiProgress::new(), failure: OnceLock::new() }
    }

    /// Prints a command's result in the form asked for.
    pub fn result(&self, json: &impl Serialize, text: impl Display) {
        match serde_json::to_string(json) {
            Ok(json) if self.json => self.print(json),
            _ => self.print(text),
        }
    }

    /// Prints text that has no place in JSON.
    pub fn text(&self, text: impl Display) {
        if !self.json {
            self.print(text);
        }
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = impl Display>) {
        for warning in warnings {
            self.bars.suspend(|| _ = writeln!(std::io::stderr(), "warning: {warning}"));
        }
    }

    /// Reports an error, of one scenario or of the whole command.
    pub fn error(&self, scenario: Option<&str>, error: &Error) -> Exit {
        let (exit, status, key) = match error.kind() {
            ErrorKind::NothingChecked | ErrorKind::Skipped => {
                (Exit::NothingChecked, "skipped", "reason")
            }
            _ => (Exit::Failed, "error", "error"),
        };
        let message = error.to_string();
        let prefix = scenario
            .filter(|name| !message.starts_with(name))
            .map_or(String::new(), |name| format!("{name}: "));
        self.bars.suspend(|| _ = writeln!(std::io::stderr(), "{status}: {prefix}{message}"));
        if self.json {
            let mut object = json!({"status": status, key: message});
            if let Some(scenario) = scenario {
                object["scenario"] = json!(scenario);
            }
            self.print(object);
        }
        exit
    }

    /// A bar that appears on a terminal once the work has proved long.
    pub fn progress(&self, label: impl Into<String>, length: Option<u64>) -> Progress<'_> {
        Progress {
            bars: &self.bars,
            label: label.into(),
            length,
            started: Instant::now(),
            bar: None,
        }
    }

    fn print(&self, text: impl Display) {
        let printed = self.bars.suspend(|| writeln!(std::io::stdout(), "{text}"));
        if let Some(error) =
            printed.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe)
        {
            _ = self.failure.set(error);
        }
    }

    /// The status to end with: a command whose result was lost has failed.
    pub fn finish(&self, exit: Exit) -> Exit {
        let Some(error) = self.failure.get() else { return exit };
        _ = writeln!(std::io::stderr(), "error: standard output cannot be written: {error}");
        Exit::Failed
    }
}

pub struct Progress<'a> {
    bars: &'a MultiProgress,
    label: String,
    length: Option<u64>,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress<'_> {
    pub fn set(&mut self, position: u64) {
        if position.is_multiple_of(POSITIONS_PER_UPDATE) {
            self.show(position);
        }
    }

    fn show(&mut self, position: u64) {
        if self.started.elapsed() < QUIET_TIME {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let (bar, template) = match self.length {
                Some(length) => (
                    ProgressBar::new(length),
                    "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
                ),
                None => (ProgressBar::no_length(), "{msg} {spinner} {human_pos}"),
            };
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            self.bars.add(bar.with_style(style).with_message(self.label.clone()))
        });
        bar.set_position(position);
    }

    /// Like `set`, for a position that jumps, and with a new label.
    pub fn tell(&mut self, position: u64, label: String) {
        self.show(position);
        if let Some(bar) = &self.bar {
            bar.set_message(label);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            self.bars.remove(bar);
        }
    }
}
