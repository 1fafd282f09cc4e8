//! Anything that gives fields tick by tick: a port, a trace, a second original, a libretro core.

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_scenario::{Advance, Event, Scenario, Session, Value};

use sameframe_port::{Hello, Input, Port};

/// One side's fields and events as a tick ended.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// In the scenario's order.
    pub row: Vec<Value>,
    pub events: Vec<Event>,
}

impl Frame {
    pub(crate) fn copy_session(&mut self, session: &Session) {
        session.row().clone_into(&mut self.row);
        session.events().clone_into(&mut self.events);
    }
}

/// What a side had for a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Frame,
    /// It has nothing for this tick, but may for a later one.
    Gap,
    Ended,
}

pub trait Side {
    /// What it is, for reports.
    fn name(&self) -> String;

    /// Whether it gives the scenario's field with this number.
    fn has_field(&self, _field: usize) -> bool {
        true
    }

    fn has_events(&self) -> bool {
        true
    }

    /// Lets it start on a tick while the other side plays it.
    fn announce(&mut self, _input: &Input) -> Result<()> {
        Ok(())
    }

    /// Plays a tick into `frame`. `original` is the other side's row, by which a trace aligns.
    fn play(
        &mut self,
        input: &Input,
        original: Option<&[Value]>,
        frame: &mut Frame,
    ) -> Result<Answer>;

    /// For a recording: how many rows it has that were not played.
    fn rows_left(&self) -> Option<u64> {
        None
    }
}

/// A [`Port`] as a side.
pub struct PortSide<'a> {
    port: &'a mut dyn Port,
    name: String,
    fields: Vec<String>,
}

impl<'a> PortSide<'a> {
    /// Greets the port.
    pub fn start(port: &'a mut dyn Port, name: &str, scenario: &Scenario) -> Result<Self> {
        let hello = Hello::of(scenario);
        port.start(&hello)?;
        Ok(Self { port, name: name.into(), fields: hello.fields })
    }
}

impl Side for PortSide<'_> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn announce(&mut self, input: &Input) -> Result<()> {
        self.port.announce(input)
    }

    fn play(&mut self, input: &Input, _: Option<&[Value]>, frame: &mut Frame) -> Result<Answer> {
        self.port.step(input)?;
        frame.row.clear();
        for name in &self.fields {
            frame.row.push(self.port.field(name).ok_or_else(|| {
                let message = format!(
                    "the port gave no number for the field `{name}` on tick {}; it must give every field of \
                     the scenario, or null for one that is absent",
                    input.tick
                );
                Error::new(ErrorKind::Port, message)
            })?);
        }
        frame.events = self.port.events();
        Ok(Answer::Frame)
    }
}

/// Another build of the game stands in for the port.
impl Side for Session {
    fn name(&self) -> String {
        let place = if self.is_outside() { " in the core" } else { "" };
        format!("{}{place}", self.original().game.path().display())
    }

    fn play(&mut self, input: &Input, _: Option<&[Value]>, frame: &mut Frame) -> Result<Answer> {
        let pads = self.next_pads().map(|_| &input.pads);
        // The scenario's `stop` is for the original to decide.
        if let Advance::Exited(status) = self.advance(pads, &mut (), None)? {
            let message = format!(
                "{} ended with status {status} during tick {}",
                Side::name(self),
                input.tick
            );
            return Err(Error::new(ErrorKind::Port, message));
        }
        frame.copy_session(self);
        Ok(Answer::Frame)
    }
}
