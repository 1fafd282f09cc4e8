//! Play, pause, step and rewind.
//!
//! Keys only ever edit the recording, and the stage is then brought to the recording's end. What is on
//! the screen is therefore always what the recording replays to.

use std::time::{Duration, Instant};

use sameframe_formats::PadScript;
use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{History, Result};
use winit::keyboard::KeyCode;

use crate::canvas::{Canvas, GOLD, GREY, LETTER, LINE, WHITE, text_width};
use crate::controls::{Command, Keyboard, Layout};
use crate::stage::{Outcome, Stage};
use crate::window::{Event, SIZE, Window};

/// The longest that the window goes unanswered while the stage catches up.
const SLICE: Duration = Duration::from_millis(100);
/// The most ticks that are played between two pictures, to keep the game's pace.
const MAX_SKIPPED: u32 = 4;
/// On closing, a cue with more ticks than this still to play is cut short.
const MAX_AWAITED: u64 = 256;
/// The ticks between recent states to rewind to.
const SAVE_SPACING: u64 = 8;
const MAX_SAVED_STATES: usize = 128;
/// How many times faster than play a held rewind goes.
const REWIND_RATE: u64 = 2;

/// Why [`Deck::play`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Closed,
    /// The user rewound a stage that cannot go back. Call it again with a new one.
    StartAgain,
}

pub struct Deck {
    recording: PadScript,
    /// It is played until it ends or the user takes over.
    script: Option<PadScript>,
    /// The ticks of the recording that have been played before, and so hold nothing new.
    seen: u64,
    /// The ticks that the stage has played.
    position: u64,
    /// The stage has played ticks that the recording no longer has.
    is_stale: bool,
    /// Why no more can be played.
    ended: Option<String>,
    paused: bool,
    is_closing: bool,
    overlay: bool,
    keyboard: Keyboard,
    gamepads: Pads,
}

impl Deck {
    pub fn new(script: PadScript, overlay: bool) -> Self {
        Self {
            recording: PadScript::default(),
            script: Some(script).filter(|script| script.ticks() > 0),
            seen: 0,
            position: 0,
            is_stale: false,
            ended: None,
            paused: false,
            is_closing: false,
            overlay,
            keyboard: Keyboard::default(),
            gamepads: Pads::default(),
        }
    }

    /// Begins with the script's first `ticks`, played at full speed, and pauses there.
    pub fn cue(&mut self, ticks: u64) {
        self.recording =
            self.script.as_ref().map(|script| first(script, ticks)).unwrap_or_default();
        self.recording.push(ticks - self.recording.ticks(), Pads::default());
        self.paused = true;
    }

    /// The input that leads to the present, without what was rewound.
    pub fn recording(&self) -> &PadScript {
        &self.recording
    }

    /// Plays what was cued with no window, and gives the picture that one would show.
    pub fn screenshot(&mut self, stage: &mut impl Stage) -> Result<Picture> {
        while self.position < self.recording.ticks() {
            self.advance(stage)?;
        }
        Ok(self.draw(stage, SIZE.0, SIZE.1).into_picture())
    }

    /// Plays a stage that is at its start.
    pub fn play<S: Stage>(&mut self, stage: &mut S, window: &mut Window) -> Result<Ending> {
        (self.position, self.is_stale) = (0, false);
        let mut history = History::new(MAX_SAVED_STATES);
        save_if_due(stage, 0, &mut history);
        let mut due = Instant::now();
        loop {
            let is_behind = self.is_behind();
            let timeout = match (is_behind, self.paused) {
                (true, _) => Duration::ZERO,
                (false, true) => SLICE,
                (false, false) => due.saturating_duration_since(Instant::now()),
            };
            let events = window.poll(timeout)?;
            self.gamepads = window.gamepads(stage.layout());
            let mut has_changed = is_behind || (self.paused && !events.is_empty());
            for event in events {
                self.handle(event, stage.layout());
            }
            if self.is_closing && self.recording.ticks() > self.seen + MAX_AWAITED {
                self.cut(self.seen);
            }
            if self.paused || is_behind {
                due = Instant::now();
            }
            for _ in 0..=MAX_SKIPPED {
                let is_due =
                    !self.paused && !self.is_closing && !is_behind && due <= Instant::now();
                if is_due {
                    self.run_on(stage.layout());
                }
                if self.is_stale && !self.go_back(stage, &mut history)? {
                    if !self.keyboard.holds(Command::Rewind) || self.is_closing {
                        self.paused = true;
                        return Ok(Ending::StartAgain);
                    }
                } else {
                    self.catch_up(stage, &mut history)?;
                }
                if !is_due {
                    break;
                }
                has_changed = true;
                due = (due + stage.tick_time()).max(Instant::now() - SLICE);
            }
            if self.is_closing && !self.is_behind() {
                return Ok(Ending::Closed);
            }
            if has_changed {
                let state = if self.paused && !self.is_stale && !self.is_behind() {
                    format!(", paused at tick {}", self.position)
                } else {
                    String::new()
                };
                let title = format!("sameframe: {}{state}", stage.name());
                window.show(title, |width, height| self.draw(stage, width, height))?;
            }
        }
    }

    fn is_behind(&self) -> bool {
        !self.is_stale && self.position < self.recording.ticks()
    }

    fn handle(&mut self, event: Event, layout: Layout) {
        match event {
            Event::Pressed(key) => self.press(key, false, layout),
            Event::Repeated(key) => self.press(key, true, layout),
            Event::Released(key) => self.keyboard.release(key),
            Event::Unfocused => self.keyboard = Keyboard::default(),
            Event::Exposed => {}
            Event::Closed => self.is_closing = true,
        }
    }

    fn press(&mut self, key: KeyCode, is_repeat: bool, layout: Layout) {
        self.keyboard.press(key);
        match Command::of(key) {
            Some(Command::Pause) if !is_repeat => {
                self.paused = !self.paused || self.ended.is_some()
            }
            Some(Command::Overlay) if !is_repeat => self.overlay = !self.overlay,
            Some(Command::Step) => {
                self.paused = true;
                self.record(layout);
            }
            Some(Command::Rewind) if self.paused || !is_repeat => self.rewind(1),
            Some(Command::Quit) => self.is_closing = true,
            _ => {}
        }
    }

    /// What a tick's time does while the game is not paused.
    fn run_on(&mut self, layout: Layout) {
        match self.keyboard.holds(Command::Rewind) {
            true => self.rewind(REWIND_RATE),
            false => self.record(layout),
        }
    }

    fn record(&mut self, layout: Layout) {
        if self.ended.is_some() {
            return;
        }
        let mut pads = self.gamepads;
        for button in self.keyboard.take().into_iter().filter_map(|key| layout.button(key)) {
            pads[0].buttons.insert(button);
        }
        if pads != Pads::default() {
            self.script = None;
        }
        let tick = self.recording.ticks() + 1;
        if let Some(script) = &self.script {
            pads = script.pads_at(tick);
            self.paused |= tick == script.ticks();
        }
        self.recording.push(1, pads);
    }

    fn rewind(&mut self, ticks: u64) {
        self.cut(self.recording.ticks().saturating_sub(ticks));
        self.ended = None;
    }

    fn cut(&mut self, ticks: u64) {
        self.recording = first(&self.recording, ticks);
        self.seen = self.seen.min(ticks);
        self.is_stale |= self.position > ticks;
    }

    /// Returns false if the stage cannot.
    fn go_back<S: Stage>(
        &mut self,
        stage: &mut S,
        history: &mut History<S::Saved>,
    ) -> Result<bool> {
        let Some((tick, saved)) = history.back_to(self.seen) else { return Ok(false) };
        stage.restore(saved)?;
        (self.position, self.is_stale) = (*tick, false);
        Ok(true)
    }

    fn catch_up<S: Stage>(&mut self, stage: &mut S, history: &mut History<S::Saved>) -> Result<()> {
        let started = Instant::now();
        while self.is_behind() && started.elapsed() < SLICE {
            self.advance(stage)?;
            if self.ended.is_none() {
                save_if_due(stage, self.position, history);
            }
        }
        Ok(())
    }

    fn advance(&mut self, stage: &mut impl Stage) -> Result<()> {
        let tick = self.position + 1;
        // A tick that fails or ends the game stays in the recording, which then reproduces that.
        match stage.advance(&self.recording, tick).inspect_err(|_| self.cut(tick))? {
            Outcome::Ended(reason) => {
                self.cut(tick);
                (self.ended, self.paused) = (Some(reason), true);
            }
            Outcome::Notable if tick > self.seen => {
                self.cut(tick);
                self.paused = true;
            }
            Outcome::Notable | Outcome::Played => {}
        }
        (self.position, self.seen) = (tick, self.seen.max(tick));
        Ok(())
    }

    fn status(&self) -> String {
        let ticks = self.recording.ticks();
        let follows_script = self.script.as_ref().is_some_and(|script| ticks < script.ticks());
        let state = match &self.ended {
            _ if self.is_stale => "let go to replay to here",
            _ if self.is_behind() => return format!("tick {} of {ticks}", self.position),
            Some(reason) => reason,
            None if self.paused => "PAUSED",
            None if follows_script => "playing the script",
            None => "",
        };
        format!("{state}  tick {ticks}")
    }

    fn draw(&self, stage: &mut impl Stage, width: i32, height: i32) -> Canvas {
        let bar = (2 * LINE + 10).min(height - 1);
        let mut canvas = Canvas::new(width, height - bar);
        stage.draw(&mut canvas, self.overlay);
        canvas.extend(bar);
        let (upper, lower) = (height - bar + 4, height - LINE - 4);
        for (y, keys) in [(upper, stage.layout().help()), (lower, Command::HELP)] {
            keys.iter().fold(8, |x, (key, job)| {
                let x = canvas.text(x, y, key, GOLD) + LETTER;
                canvas.text(x, y, job, GREY) + 2 * LETTER
            });
        }
        let status = self.status();
        canvas.text(width - 8 - text_width(&status), lower, &status, WHITE);
        canvas
    }
}

/// The first `ticks` of a script, or all of a shorter one.
fn first(script: &PadScript, ticks: u64) -> PadScript {
    let mut part = PadScript::default();
    for (length, pads) in script.runs() {
        part.push(length.min(ticks - part.ticks()), pads);
    }
    part
}

fn save_if_due<S: Stage>(stage: &mut S, tick: u64, history: &mut History<S::Saved>) {
    if history.states().last().is_none_or(|&(last, _)| tick >= last + SAVE_SPACING)
        && let Some(saved) = stage.save()
    {
        history.insert(tick, saved);
    }
}
