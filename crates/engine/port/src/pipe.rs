//! A port in another process, on the pipe protocol.

use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::time::{Duration, Instant};

use sameframe_formats::AtomicFile;
use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_process::shell;
use sameframe_types::{Event, Value};
use serde_json::Value as Json;

use crate::connection::Connection;
use crate::history::{History, Request};
use crate::process::{EXIT_TIMEOUT, Message};
use crate::{Ability, Data, Hello, Input, Port, PortCall, PortReply, protocol};

/// How far a port is let ahead. Steps go out when half of them have been answered, so the port is woken
/// once for many. The most still fit a pipe's 64 KiB.
const TICKS_AHEAD: RangeInclusive<u64> = 64..=768;
/// A run that ends early wastes what is ahead, so between those bounds it is this share of the ticks played.
const SHARE_AHEAD: u64 = 8;

/// The process ends when this is dropped.
pub struct PipePort {
    connection: Connection,
    hello: Hello,
    /// The members of the next step's "given".
    given: String,
    /// Steps that were sent, and whose answers have not been read.
    pending: VecDeque<Request>,
    history: History,
    saves: HashMap<u32, History>,
    /// In bulk mode the answer after a restore depends on the ticks that were undone.
    is_just_restored: bool,
    requests: Option<AtomicFile>,
    #[cfg(target_os = "linux")]
    watcher: crate::writes::Watcher,
}

impl PipePort {
    /// How long a port has for each answer, unless the user says.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    pub fn spawn(command_line: &str, timeout: Duration) -> Result<Self> {
        Ok(Self {
            connection: Connection::open(shell(command_line), command_line, timeout)?,
            hello: Hello::default(),
            given: String::new(),
            pending: VecDeque::new(),
            history: History::default(),
            saves: HashMap::new(),
            is_just_restored: false,
            requests: None,
            #[cfg(target_os = "linux")]
            watcher: Default::default(),
        })
    }

    /// From now on writes each request to a file, which `./port < FILE` replays. It appears on
    /// [`Port::finish`], or when this is dropped, so it is there after a crash of the port too.
    pub fn save_requests(&mut self, path: &Path) -> Result<()> {
        self.requests = Some(AtomicFile::create(path)?);
        self.connection.lent_lines = Some(String::new());
        Ok(())
    }

    fn save_request(&mut self, line: impl FnOnce() -> String) -> Result<()> {
        let Some(file) = &mut self.requests else { return Ok(()) };
        // What was lent since the last request comes before this one.
        let lent = self.connection.lent_lines.as_mut().map(std::mem::take).unwrap_or_default();
        let written = file.write_all((lent + &line()).as_bytes());
        let path = file.path().to_owned();
        written.map_err(|error| {
            self.requests = None;
            Error::bad_input(format!("{}: cannot be written: {error}", path.display()))
        })
    }

    /// Any request but a step.
    fn ask(&mut self, line: &str, request: &str) -> Result<Json> {
        if !self.pending.is_empty() {
            let message =
                format!("{request} cannot be sent: the port was told of later ticks already");
            return Err(Error::new(ErrorKind::Other, message));
        }
        self.save_request(|| line.into())?;
        self.connection.ask(line, &request)
    }

    fn require(&self, ability: Ability) -> Result<()> {
        if self.can(ability) {
            return Ok(());
        }
        let (port, name) = (&self.connection.command_line, ability.name());
        let message = format!(
            "the port `{port}` cannot {name}: its answer to hello has no \"can\":[\"{name}\"]"
        );
        Err(Error::new(ErrorKind::Port, message))
    }

    fn send_steps(&mut self, inputs: impl Iterator<Item = Input>) {
        let mut lines = String::with_capacity(256);
        for input in inputs {
            let request = Request::Step(input, std::mem::take(&mut self.given).into());
            request.add_to(&mut lines);
            self.pending.push_back(request);
        }
        self.connection.process.send(&lines);
    }

    /// Reads the answer to the oldest step that is pending.
    fn read_step(&mut self) -> Result<Option<Input>> {
        let Some(request @ Request::Step(input, _)) = self.pending.pop_front() else {
            return Ok(None);
        };
        self.save_request(|| request.line())?;
        let digest = self.connection.read_step(input.tick);
        let is_repeatable = !std::mem::take(&mut self.is_just_restored);
        self.history.push(request, digest.as_ref().ok().copied().filter(|_| is_repeatable));
        digest.map(|_| Some(input))
    }
}

impl Port for PipePort {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.hello = hello.clone();
        self.save_request(|| protocol::hello(hello))?;
        self.connection.greet(hello)
    }

    fn is_broken(&self) -> bool {
        self.connection.has_failed
    }

    fn restart(&mut self) -> Result<bool> {
        let hello = self.hello.clone();
        *self = Self::spawn(&self.connection.command_line, self.connection.timeout)?;
        self.start(&hello).map(|()| true)
    }

    fn foresee(&mut self, tick: u64, pads_of: &mut dyn FnMut(u64) -> Option<Pads>) {
        let sent = self.pending.len() as u64;
        let ahead = (tick / SHARE_AHEAD).clamp(*TICKS_AHEAD.start(), *TICKS_AHEAD.end());
        if sent <= ahead / 2 && self.hello.given.is_empty() && self.connection.can("ahead") {
            let ticks = tick + sent..tick + ahead;
            self.send_steps(ticks.map_while(|tick| Some(Input::new(tick, pads_of(tick)?))));
        }
    }

    fn announce(&mut self, input: &Input) -> Result<()> {
        // What is given is known only when the original's tick has ended.
        if self.pending.is_empty() && self.hello.given.is_empty() {
            self.send_steps([*input].into_iter());
        }
        Ok(())
    }

    fn give(&mut self, name: &str, data: Data) -> Result<()> {
        protocol::add_member(&mut self.given, name, &data);
        Ok(())
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        if self.pending.is_empty() {
            self.send_steps([*input].into_iter());
        }
        if self.read_step()? != Some(*input) {
            let message = format!("the port was told of other input for tick {}", input.tick);
            return Err(Error::new(ErrorKind::Other, message));
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        match self.data(name)? {
            Data::Number(value) => Some(value),
            _ => None,
        }
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.connection.fields.get(name)
    }

    fn changed_bytes(&self, name: &str) -> Option<&[Range<usize>]> {
        self.connection.fields.changed_bytes(name)
    }

    fn events(&self) -> Vec<Event> {
        self.connection.events.clone()
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        let request = format!("a call of `{}`", call.function);
        let answer = self.ask(&protocol::call(call), &request)?;
        PortReply::from_json(&answer).map_err(|cause| {
            self.connection.failure(format_args!("answered {request}, but {cause}"))
        })
    }

    fn can(&self, ability: Ability) -> bool {
        self.connection.can(ability.name())
    }

    fn set(&mut self, name: &str, data: Data) -> Result<()> {
        self.require(Ability::Set)?;
        let line = protocol::set(name, &data);
        self.ask(&line, &format!("the request to set `{name}`"))?;
        self.history.push(Request::Set(line.into()), None);
        Ok(())
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        self.require(Ability::Save)?;
        self.ask(&protocol::slot("save", slot), &format!("the request to save slot {slot}"))?;
        self.saves.insert(slot, self.history.branch());
        Ok(())
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        self.require(Ability::Save)?;
        while self.read_step()?.is_some() {}
        self.ask(&protocol::slot("restore", slot), &format!("the request to restore slot {slot}"))?;
        self.history = self.saves.get(&slot).cloned().unwrap_or_default();
        self.connection.fields.clear();
        self.is_just_restored = true;
        #[cfg(target_os = "linux")]
        drop(std::mem::take(&mut self.watcher));
        Ok(())
    }

    #[cfg(target_os = "linux")]
    fn writes_of(
        &mut self,
        tick: u64,
        field: &str,
        path: &str,
    ) -> Result<Vec<crate::PortWrite>, String> {
        let requests = self.history.through(tick).ok_or_else(|| {
            let limit = crate::history::MAX_BYTES >> 20;
            format!(
                "the port's requests are kept up to {limit} MiB, and tick {tick} is not among them"
            )
        })?;
        self.watcher.find(&self.connection, &self.hello, &requests, field, path)
    }

    #[cfg(not(target_os = "linux"))]
    fn writes_of(&mut self, _: u64, _: &str, _: &str) -> Result<Vec<crate::PortWrite>, String> {
        Err("a port is watched only on Linux; --save-requests lets you replay it in your own debugger".into())
    }

    fn finish(&mut self) -> Result<()> {
        self.save_request(String::new)?;
        Ok(self.requests.take().map_or(Ok(()), AtomicFile::commit)?)
    }
}

impl Drop for PipePort {
    fn drop(&mut self) {
        _ = self.finish();
        // A port that is ahead should end at the end of its input, and not on a broken pipe.
        let (deadline, mut message) = (Instant::now() + EXIT_TIMEOUT, Message::default());
        _ = self.pending.iter().try_for_each(|_| {
            let left = deadline.saturating_duration_since(Instant::now());
            self.connection.process.receive(left, &mut message)
        });
    }
}
