//! Anything that gives fields tick by tick: the original, a port, a trace, a libretro core.

use std::ops::DerefMut;

use sameframe_machine::{Address, Pads, Picture};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Hello, Input, Port};
use sameframe_scenario::{Advance, Runner, Scenario, Session};
use sameframe_types::{Event, Value};

/// One side's fields and events as a tick ended.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// In the scenario's order.
    pub fields: Vec<Value>,
    pub events: Vec<Event>,
}

/// What a side had for a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Row,
    /// It has nothing for this tick, but may for a later one.
    Gap,
    /// A trace has no more rows.
    Ended,
    /// It gave a row, at which the scenario's `stop` condition holds.
    Stopped,
    /// The program ended with this status.
    Exited(i32),
}

pub trait Side {
    /// What it is, for reports.
    fn name(&self) -> String;

    /// Plays a tick into `row`. `original` is the other side's row, by which a trace aligns.
    fn play(&mut self, input: &Input, original: Option<&Row>, row: &mut Row) -> Result<Answer>;

    /// Lets it start on a tick while the other side plays it.
    fn announce(&mut self, _input: &Input) -> Result<()> {
        Ok(())
    }

    /// Whether it gives the scenario's field with this number.
    fn has_field(&self, _field: usize) -> bool {
        true
    }

    fn has_events(&self) -> bool {
        true
    }

    /// For a recording: how many rows it has that were not played.
    fn rows_left(&self) -> Option<u64> {
        None
    }

    /// For a game that plays a movie by VSync, whatever input it is given: what that held last.
    fn movie_pads(&self) -> Option<Pads> {
        None
    }

    /// For a game: where a field lies now.
    fn field_address(&self, _field: usize) -> Option<Address> {
        None
    }

    /// For a game in our own oracle, which can be asked why.
    fn session(&mut self) -> Option<&mut Session> {
        None
    }

    fn picture(&mut self) -> Option<Picture> {
        None
    }

    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// A [`Port`] as a side. `P` is a box or a reference.
pub struct PortSide<P> {
    port: P,
    name: String,
    fields: Vec<String>,
}

impl<'a, P: DerefMut<Target = dyn Port + 'a>> PortSide<P> {
    /// Greets the port.
    pub fn start(mut port: P, name: &str, scenario: &Scenario) -> Result<Self> {
        let hello = Hello::of(scenario);
        port.start(&hello)?;
        Ok(Self { port, name: name.into(), fields: hello.fields })
    }
}

impl<'a, P: DerefMut<Target = dyn Port + 'a>> Side for PortSide<P> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn announce(&mut self, input: &Input) -> Result<()> {
        self.port.announce(input)
    }

    fn play(&mut self, input: &Input, _: Option<&Row>, row: &mut Row) -> Result<Answer> {
        self.port.step(input)?;
        row.fields.clear();
        for name in &self.fields {
            row.fields.push(self.port.field(name).ok_or_else(|| no_value(name, input.tick))?);
        }
        row.events = self.port.events();
        Ok(Answer::Row)
    }
}

fn no_value(field: &str, tick: u64) -> Error {
    let message = format!(
        "the port gave no number for the field `{field}` on tick {tick}; it must give every field of \
         the scenario, or null for one that is absent"
    );
    Error::new(ErrorKind::Port, message)
}

/// A game in our oracle or in a core: the original, or another build that stands in for the port.
pub struct GameSide<R: Runner> {
    session: Session<R>,
    name: String,
}

impl<R: Runner> GameSide<R> {
    pub fn new(mut session: Session<R>) -> Self {
        let place = if R::debuggable(&mut session).is_some() { "" } else { " in the core" };
        Self { name: format!("{}{place}", session.original().game.path().display()), session }
    }
}

impl<R: Runner> Side for GameSide<R> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn play(&mut self, input: &Input, _: Option<&Row>, row: &mut Row) -> Result<Answer> {
        let pads = self.movie_pads().is_none().then_some(&input.pads);
        let answer = match self.session.advance(pads, &mut (), None)? {
            Advance::Exited(status) => return Ok(Answer::Exited(status)),
            Advance::Stopped | Advance::Paused => Answer::Stopped,
            Advance::TickEnded => Answer::Row,
        };
        self.session.row().clone_into(&mut row.fields);
        self.session.events().clone_into(&mut row.events);
        Ok(answer)
    }

    fn movie_pads(&self) -> Option<Pads> {
        self.session.input().is_movie().then(|| self.session.held_pads())
    }

    fn field_address(&self, field: usize) -> Option<Address> {
        self.session.field_address(field)
    }

    fn session(&mut self) -> Option<&mut Session> {
        R::debuggable(&mut self.session)
    }

    fn picture(&mut self) -> Option<Picture> {
        self.session.runner_mut().picture()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.session.take_warnings()
    }
}
