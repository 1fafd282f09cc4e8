//! What a port written in Rust implements.

use std::ops::Range;

use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::{Event, Value};
use serde::Serialize;
use serde_json::Value as Json;

use crate::{Data, Lender, Location};

/// A rewrite of a game, or of some of its functions. Each method is one part of the pipe protocol.
///
/// Public, through `sameframe`.
pub trait Port {
    /// Called once, before anything else.
    fn start(&mut self, _hello: &Hello) -> Result<()> {
        Ok(())
    }

    /// Takes one of the values that [`Hello::given`] names, before each [`Port::step`]. It is the
    /// original's as that tick ended.
    fn give(&mut self, _name: &str, _data: Data) -> Result<()> {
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

    /// Whether it has the methods of an ability. It is asked after [`Port::start`].
    fn can(&self, _ability: Ability) -> bool {
        false
    }

    /// Writes a field between two ticks, or a part of one: `objects[3].x`, or the bytes from
    /// `ram[0xd008]` on.
    fn set(&mut self, name: &str, _data: Data) -> Result<()> {
        Err(Error::new(ErrorKind::Port, format!("this port cannot set `{name}`")))
    }

    /// Keeps all of its state in a slot, in place of what was there.
    /// [`Saveable`](crate::Saveable) does this for a port that is `Clone`.
    fn save(&mut self, _slot: u32) -> Result<()> {
        Err(Error::new(ErrorKind::Port, "this port cannot save"))
    }

    /// Goes back to the state in a slot, which keeps it. Fields are not read until the next tick.
    fn restore(&mut self, _slot: u32) -> Result<()> {
        Err(Error::new(ErrorKind::Port, "this port cannot restore"))
    }

    /// Where it keeps a field. Under [`serve`](crate::serve), reports then name the line that wrote it.
    fn locate(&self, _name: &str) -> Option<Location> {
        None
    }

    /// Whether it died or broke the protocol, as opposed to answering a call with an error.
    #[doc(hidden)]
    fn is_broken(&self) -> bool {
        false
    }

    /// Starts it afresh, if it is a program of its own, and returns whether it is.
    #[doc(hidden)]
    fn restart(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Lets a port in another process begin its [`Port::step`] while the original plays the tick.
    #[doc(hidden)]
    fn announce(&mut self, _input: &Input) -> Result<()> {
        Ok(())
    }

    /// Lets a port in another process play ahead. Call it before `tick` is announced; `pads_of` gives
    /// the input of that tick and later ones, or `None` from the first that is not certain.
    ///
    /// While it is ahead, only [`Port::step`] with that input and [`Port::restore`] may change it.
    #[doc(hidden)]
    fn foresee(&mut self, _tick: u64, _pads_of: &mut dyn FnMut(u64) -> Option<Pads>) {}

    /// Completes any file that it was asked to write.
    #[doc(hidden)]
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// For bytes: the only ranges that can differ from the last tick's. `None` if that is unknown.
    #[doc(hidden)]
    fn changed_bytes(&self, _name: &str) -> Option<&[Range<usize>]> {
        None
    }

    /// The port's writes on `tick`, in order, to a part of a field: `path` is like `[33].x`, or
    /// empty for all of it. In a field that the port gave as bytes it is an offset, `[0xd008]` or
    /// `[0xd008..0xd00a]`. The error is the reason why they cannot be found.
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

/// Something that not every port can do.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ability {
    /// [`Port::save`] and [`Port::restore`].
    Save,
    /// [`Port::set`].
    Set,
}

impl Ability {
    pub(crate) const ALL: [Self; 2] = [Self::Save, Self::Set];

    /// Its name in the protocol.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Set => "set",
        }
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
    /// The values that it will be given.
    pub given: Vec<String>,
    /// The scenario's `[parameters]`.
    pub parameters: Vec<(String, i64)>,
    /// Which of the scenario's `[versions]` this is.
    pub version: Option<String>,
    /// For the functions that the port does not have yet.
    pub lender: Lender,
}

impl Hello {
    #[doc(hidden)]
    pub fn of(scenario: &sameframe_scenario::Scenario) -> Self {
        Self {
            fields: scenario.fields().iter().map(|field| field.name.clone()).collect(),
            given: Vec::new(),
            parameters: scenario.parameters(),
            version: scenario.version().map(String::from),
            lender: Lender::default(),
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
    /// Numbers, strings, lists for arrays, and objects for structs. Bytes are `{"bytes":BASE64}`.
    pub args: Vec<Json>,
    /// What each stubbed function returns, call by call. The last value is repeated.
    pub stubs: Vec<(String, Vec<i64>)>,
    /// For a call with no signature: where the function is in the original.
    pub address: Option<u32>,
    /// For such a call, the registers that it reads.
    pub registers: Vec<(String, u128)>,
    /// For such a call, what memory holds wherever it reads or writes, as addresses and bytes.
    pub memory: Vec<(u32, Vec<u8>)>,
    /// For such a call, what the scenario's stubs write through pointers, in order.
    pub stub_writes: Vec<StubWrite>,
    /// For borrowing a function that is not declared: the type of its result, if that is not `i32`.
    pub returns: Option<String>,
}

/// Bytes that a stub wrote during a [`PortCall`].
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StubWrite {
    /// The stub's name.
    pub stub: String,
    /// How many times it had been called before, within this call.
    pub call: usize,
    /// Where in the original. It may be a local variable, on the original's stack.
    pub at: u32,
    /// What it wrote.
    pub bytes: Vec<u8>,
}

impl PortCall {
    /// A call with no stubs.
    pub fn new(function: impl Into<String>, args: Vec<Json>) -> Self {
        Self { function: function.into(), args, ..Self::default() }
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

    /// The result of a call with no signature: the registers that it leaves, and its writes to memory.
    pub fn of_writes(registers: &[(&str, u128)], writes: &[(u32, Vec<u8>)]) -> Self {
        let registers = crate::protocol::registers_json(registers.iter().copied());
        let writes = crate::protocol::memory_json(writes);
        Self::new(serde_json::json!({"registers": registers, "writes": writes}))
    }

    /// The same, with events.
    pub fn with_events(self, events: Vec<Event>) -> Self {
        Self { events, ..self }
    }
}
