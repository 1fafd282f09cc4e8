//! An original in the oracle, alone or in lockstep with its port.

use std::time::Duration;

use sameframe_compare::{Comparison, Lockstep};
use sameframe_formats::PadScript;
use sameframe_machine::{Button, Console, PadFamily, Picture};
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::schema::{Role, Sample, Schema, Shape};
use sameframe_scenario::{Advance, Checkpoint, Scenario, Session};
use sameframe_types::Value;

use crate::canvas::{Canvas, GOLD, GREEN, GREY, LETTER, LINE, RED, Rect, WHITE, wrap};
use crate::controls::Layout;
use crate::stage::{Outcome, Stage};

pub const SIX_ONLY: [Button; 4] = [Button::X, Button::Y, Button::Z, Button::Mode];

/// The widths, in letters, of the columns of fields.
const NAME: usize = 22;
const VALUE: usize = 12;

pub struct OriginalStage {
    session: Session,
    layout: Layout,
    tick_time: Duration,
}

impl OriginalStage {
    pub fn new(session: Session) -> Self {
        Self { layout: layout_of(&session), tick_time: last_tick_time(&session), session }
    }

    pub fn into_session(self) -> Session {
        self.session
    }
}

impl Stage for OriginalStage {
    type Saved = Checkpoint;

    fn name(&self) -> String {
        self.session.scenario().name()
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    fn advance(&mut self, input: &PadScript, tick: u64) -> Result<Outcome> {
        if self.layout != Layout::Watching {
            self.session.press(input.pads_at(tick));
        }
        let advance = self.session.tick()?;
        self.tick_time = last_tick_time(&self.session);
        Ok(match advance {
            Advance::TickEnded => Outcome::Played,
            Advance::Exited(status) => Outcome::Ended(format!("exited with status {status}")),
            Advance::Paused | Advance::Stopped => Outcome::Ended("the scenario has stopped".into()),
        })
    }

    fn tick_time(&self) -> Duration {
        self.tick_time
    }

    fn save(&mut self) -> Option<Checkpoint> {
        Some(self.session.checkpoint())
    }

    fn restore(&mut self, saved: &Checkpoint) -> Result<()> {
        self.session.restore(saved)
    }

    fn draw(&mut self, canvas: &mut Canvas, overlay: bool) {
        let picture = self.session.oracle_mut().picture();
        let schema = self.session.schema();
        let has_table = !schema.fields.is_empty() && !overlay;
        let left = canvas.width - if has_table { table_width(1) } else { 0 };
        draw_screen(canvas, left, picture, self.session.oracle().console());
        if has_table {
            draw_table(canvas, left, 8, schema, &[("original", self.session.row())]);
        }
    }
}

/// A port keeps no saved states, so this stage rewinds by starting again.
pub struct PairStage {
    lockstep: Lockstep<'static>,
    scenario: Scenario,
    layout: Layout,
    tick_time: Duration,
}

impl PairStage {
    pub fn new(scenario: &Scenario, mut lockstep: Lockstep<'static>) -> Self {
        let (layout, tick_time) = (lockstep.session())
            .map_or((Layout::Watching, VSYNC), |session| {
                (layout_of(session), last_tick_time(session))
            });
        Self { lockstep, scenario: scenario.clone(), layout, tick_time }
    }

    pub fn finish(self) -> Result<Comparison> {
        self.lockstep.finish()
    }
}

impl Stage for PairStage {
    type Saved = std::convert::Infallible;

    fn name(&self) -> String {
        self.scenario.name()
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    fn advance(&mut self, input: &PadScript, tick: u64) -> Result<Outcome> {
        let was_same = self.lockstep.first().is_none();
        if self.layout != Layout::Watching {
            self.lockstep.press(input.pads_at(tick));
        }
        if !self.lockstep.step()? {
            return Ok(Outcome::Ended("a side has ended".into()));
        }
        self.tick_time = self.lockstep.session().map_or(VSYNC, |session| last_tick_time(session));
        Ok(if was_same && self.lockstep.first().is_some() {
            Outcome::Notable
        } else {
            Outcome::Played
        })
    }

    fn tick_time(&self) -> Duration {
        self.tick_time
    }

    fn save(&mut self) -> Option<Self::Saved> {
        None
    }

    fn restore(&mut self, saved: &Self::Saved) -> Result<()> {
        match *saved {}
    }

    fn draw(&mut self, canvas: &mut Canvas, overlay: bool) {
        let left = canvas.width - if overlay { 0 } else { table_width(2) };
        if let Some(session) = self.lockstep.session() {
            draw_screen(canvas, left, session.oracle_mut().picture(), session.oracle().console());
        }
        let (verdict, colour) = match self.lockstep.first() {
            Some(first) => {
                (format!("First difference, on tick {}: {}", first.tick, first.sentence()), RED)
            }
            None if self.lockstep.tick() == 0 => ("Nothing has been compared yet".into(), GREY),
            None => (format!("The same for {} ticks", self.lockstep.tick()), GREEN),
        };
        if overlay {
            return canvas.banner(left, canvas.height - 8, &verdict, colour);
        }
        let mut y = 8;
        for line in wrap(&verdict, table_width(2) - 16) {
            canvas.text(left + 8, y, &line, colour);
            y += LINE;
        }
        let [original, port] = self
            .lockstep
            .rows()
            .each_ref()
            .map(|row| row.fields.iter().map(Sample::number).collect::<Vec<_>>());
        draw_table(
            canvas,
            left,
            y + 8,
            self.lockstep.schema(),
            &[("original", &original), ("port", &port)],
        );
    }
}

const VSYNC: Duration = Duration::from_micros(16_667);

fn last_tick_time(session: &Session) -> Duration {
    let rate = session.oracle().machine().info().cycles_per_second as f64;
    session.tick_span(session.ticks()).map_or(VSYNC, |span| {
        Duration::from_secs_f64(((span.end - span.start) as f64 / rate).clamp(0.001, 1.0))
    })
}

fn layout_of(session: &Session) -> Layout {
    let input = session.input().script();
    // Input that holds one of these buttons plugs in a six-button pad, so a recording made on a
    // three-button pad must hold none.
    let has_six = session.scenario().spec().console.options.pads[0].is_some()
        || input
            .runs()
            .any(|(_, [pad, _])| SIX_ONLY.iter().any(|&button| pad.buttons.contains(button)));
    match session.oracle().console().description().pad {
        _ if input.movie().is_some() => Layout::Watching,
        PadFamily::ThreeOrSixButtons if has_six => Layout::SixButton,
        PadFamily::ThreeOrSixButtons => Layout::ThreeButton,
        PadFamily::ShapesAndSticks => Layout::PlayStation,
    }
}

/// The picture at a television's 4:3, in the canvas's first `width` columns.
fn draw_screen(canvas: &mut Canvas, width: i32, picture: Option<Picture>, console: Console) {
    let Some(picture) = picture else {
        let why = match console.description().has_video {
            true => "No frame has been finished yet",
            false => "No picture: this console's video is not modelled",
        };
        return canvas.banner(width, canvas.height / 2, why, GREY);
    };
    let shown = width.min(canvas.height * 4 / 3);
    let height = shown * 3 / 4;
    canvas.stretch(
        &picture,
        Rect::new((width - shown) / 2, (canvas.height - height) / 2, shown, height),
    );
}

fn table_width(sides: usize) -> i32 {
    (NAME + sides * VALUE) as i32 * LETTER + 16
}

/// Each side's fields that are one number. Where they do not all fit, those that differ come first.
fn draw_table(
    canvas: &mut Canvas,
    left: i32,
    top: i32,
    schema: &Schema,
    sides: &[(&str, &[Value])],
) {
    let headings: String = sides.iter().map(|(name, _)| format!("{name:>VALUE$}")).collect();
    canvas.text(left + 8, top, &format!("{:NAME$}{headings}", "field"), GOLD);
    let mut rows: Vec<_> = (schema.fields.iter().enumerate())
        .filter_map(|(index, field)| {
            let (Shape::Number(number), Role::Compared) = (&field.shape, field.role) else {
                return None;
            };
            let values: Vec<_> =
                sides.iter().filter_map(|(_, row)| row.get(index).copied()).collect();
            let differs = matches!(values[..], [original, port] if !number.same(original, port));
            let shown: String = values
                .iter()
                .map(|&value| format!(" {:>1$}", number.show(value), VALUE - 1))
                .collect();
            Some((format!("{:NAME$.NAME$}{shown}", field.name), differs))
        })
        .collect();
    let pitch = LINE - 2;
    let room = ((canvas.height - top - LINE) / pitch).max(1) as usize;
    if rows.len() > room {
        rows.sort_by_key(|&(_, differs)| !differs);
        let hidden = rows.len() - (room - 1);
        rows.truncate(room - 1);
        rows.push((format!("and {hidden} more"), false));
    }
    for ((text, differs), y) in rows.iter().zip((top + LINE..).step_by(pitch as usize)) {
        canvas.text(left + 8, y, text, if *differs { RED } else { WHITE });
    }
}
