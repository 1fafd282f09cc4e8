//! What a port written in Rust implements.

use std::ops::Range;

use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::{Event, Value};
use serde::Serialize;
use serde_json::Value as Json;

use crate::Data;

/// A rewrite of a game, or of some of its functions. Each method is one part of the pipe protocol.
///
/// Public, through `sameframe`.
pub trait Port {
    /// Called once, before anything else.
    fn start(&mut self, _hello: &Hello) -> Result<()> {
        Ok(())
    }

    /// Plays one tick.
    fn step(&mut self, _input: &Input) -> Result<()> {
        Err(Error::new(ErrorKind::Port, "this port answers calls, and does not play ticks"))
    }

    /// A field as the last tick ended. `None` means that the port has no such field.
    fn field(&self, _name: &str) -> Option<Value> {
        None
    }

    /// The same for a field of any kind: a struct, a list, a block of bytes or a picture too.
    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.field(name).map(Data::Number)
    }

    /// The last tick's events, in order.
    fn events(&self) -> Vec<Event> {
        Vec::new()
    }

    /// Runs one function, for `check`.
    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        Err(Error::new(ErrorKind::Port, format!("this port has no function `{}`", call.function)))
    }

    /// Whether it died or broke the protocol, as opposed to answering a call with an error.
    #[doc(hidden)]
    fn is_broken(&self) -> bool {
        false
    }

    /// Lets a port in another process begin its [`Port::step`] while the original plays the tick.
    #[doc(hidden)]
    fn announce(&mut self, _input: &Input) -> Result<()> {
        Ok(())
    }

    /// For bytes: the only ranges that can differ from the last tick's. `None` if that is unknown.
    #[doc(hidden)]
    fn changed_bytes(&self, _name: &str) -> Option<&[Range<usize>]> {
        None
    }

    /// The port's writes on `tick`, in order, to a part of a field: `path` is like `[33].x` or
    /// `[0xd008]`, or empty for all of it. The error is the reason why they cannot be found.
    #[doc(hidden)]
    fn writes_of(
        &mut self,
        _tick: u64,
        _field: &str,
        _path: &str,
    ) -> Result<Vec<PortWrite>, String> {
        Err("the port is not a program of its own, so it cannot be played again".into())
    }
}

/// One write by the port's own code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PortWrite {
    /// The function that wrote.
    pub function: Option<String>,
    /// Its source file.
    pub file: Option<String>,
    /// The line of the write.
    pub line: Option<u32>,
    /// What the part held afterwards, if it is a whole number.
    pub value: Option<i64>,
    /// The function's callers, nearest first.
    pub callers: Vec<String>,
}

/// What a port is told as it starts.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hello {
    /// The fields that it will be asked for.
    pub fields: Vec<String>,
    /// The scenario's `[parameters]`.
    pub parameters: Vec<(String, i64)>,
    /// Which of the scenario's `[versions]` this is.
    pub version: Option<String>,
}

impl Hello {
    #[doc(hidden)]
    pub fn of(scenario: &sameframe_scenario::Scenario) -> Self {
        Self {
            fields: scenario.fields().iter().map(|field| field.name.clone()).collect(),
            parameters: scenario.parameters(),
            version: scenario.version().map(String::from),
        }
    }
}

/// What a port is given for one tick.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// Counted from 1.
    pub tick: u64,
    /// What each player holds.
    pub pads: Pads,
}

impl Input {
    /// The input of one tick.
    pub fn new(tick: u64, pads: Pads) -> Self {
        Self { tick, pads }
    }
}

/// A call of one of the port's functions.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PortCall {
    /// Its name.
    pub function: String,
    /// Numbers, lists for arrays, and objects for structs.
    pub args: Vec<Json>,
    /// What each stubbed function returns, call by call. The last value is repeated.
    pub stubs: Vec<(String, Vec<i64>)>,
}

impl PortCall {
    /// A call with no stubs.
    pub fn new(function: impl Into<String>, args: Vec<Json>) -> Self {
        Self { function: function.into(), args, stubs: Vec::new() }
    }
}

/// What came of a [`PortCall`].
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PortReply {
    /// The function's one output, or an object of its outputs by name.
    pub result: Json,
    /// The calls that it made of stubbed functions, in order.
    pub events: Vec<Event>,
}

impl PortReply {
    /// A result, with no events.
    pub fn new(result: impl Into<Json>) -> Self {
        Self { result: result.into(), events: Vec::new() }
    }

    /// The same, with events.
    pub fn with_events(self, events: Vec<Event>) -> Self {
        Self { events, ..self }
    }
}
