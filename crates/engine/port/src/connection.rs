//! The host's end of the pipe protocol: one process, and what its answers mean.

use std::fmt::Display;
use std::process::Command;
use std::time::{Duration, Instant};

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::Event;
use serde_json::Value as Json;

use crate::fields::{Fields, StepAnswer};
use crate::process::{Message, Process, ReadError};
use crate::protocol::{self, MAX_LINE_BYTES, MAX_VALUES};
use crate::{Hello, Lender, PortCall};

/// Starting may take compiling, as with `cargo run`.
const HELLO_TIMEOUT_FACTOR: u32 = 3;

/// Each has its own time limit, so a port that borrowed for ever would never be given up.
const MAX_BORROWED_PER_ANSWER: u32 = 1_000_000;

pub(crate) struct Connection {
    pub command_line: String,
    pub process: Process,
    pub timeout: Duration,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub started: Instant,
    pub has_failed: bool,
    pub fields: Fields,
    pub events: Vec<Event>,
    /// If it is there, it gets each answer to a request to borrow.
    pub lent_lines: Option<String>,
    lender: Lender,
    abilities: Vec<String>,
    message: Message,
}

impl Connection {
    /// Starts `command`, which messages call `command_line`.
    pub fn open(command: Command, command_line: &str, timeout: Duration) -> Result<Self> {
        let process = Process::start(command).map_err(|error| {
            let message = format!("the port `{command_line}` could not be started: {error}");
            Error::new(ErrorKind::Port, message)
        })?;
        Ok(Self {
            command_line: command_line.into(),
            process,
            timeout,
            started: Instant::now(),
            has_failed: false,
            fields: Fields::default(),
            events: Vec::new(),
            lent_lines: None,
            lender: Lender::default(),
            abilities: Vec::new(),
            message: Message::default(),
        })
    }

    /// Says hello, and takes up bulk mode if the port offers it.
    pub fn greet(&mut self, hello: &Hello) -> Result<()> {
        self.fields = Fields::new(&hello.fields);
        self.lender = hello.lender.clone();
        self.process.send(&protocol::hello(hello));
        let answer = self.answer(self.timeout.saturating_mul(HELLO_TIMEOUT_FACTOR), &"hello")?;
        if answer["protocol"].as_f64() != Some(protocol::VERSION as f64) {
            let answer = excerpt(answer.to_string().as_bytes(), 120);
            return Err(self.failure(format_args!(
                "answered hello with {answer}, not {{\"protocol\":{}}}",
                protocol::VERSION
            )));
        }
        self.abilities = protocol::strings(&answer["can"]);
        if self.can("bulk") && !hello.fields.is_empty() {
            self.ask(protocol::BULK, &"the request for bulk mode")?;
        }
        Ok(())
    }

    /// Whether its answer to hello listed this.
    pub fn can(&self, ability: &str) -> bool {
        self.abilities.iter().any(|listed| listed == ability)
    }

    /// Sends a line and reads its answer. `request` names it for messages.
    pub fn ask(&mut self, line: &str, request: &dyn Display) -> Result<Json> {
        self.process.send(line);
        self.answer(self.timeout, request)
    }

    /// Reads the answer to a step that was sent, and gives a hash of its fields.
    pub fn read_step(&mut self, tick: u64) -> Result<u64> {
        let request = &format_args!("tick {tick}");
        self.lender.set_tick(tick);
        self.receive(self.timeout, request)?;
        if let Some(digest) = self.fields.update_by_pattern(&self.message.line, &self.message.raw) {
            self.events.clear();
            return Ok(digest);
        }
        let mut message = std::mem::take(&mut self.message);
        let digest = self.take_step(&mut message, request);
        self.message = message;
        digest
    }

    fn take_step(&mut self, message: &mut Message, request: &dyn Display) -> Result<u64> {
        let answer = match serde_json::from_slice::<StepAnswer>(&message.line) {
            Ok(answer) if message.line.trim_ascii_start().starts_with(b"{") => answer,
            _ => {
                message.line = self.parse(&message.line, request)?.to_string().into_bytes();
                serde_json::from_slice(&message.line).map_err(|cause| {
                    let cause = excerpt(cause.to_string().as_bytes(), 200);
                    self.failure(format_args!(
                        "on {request}: \"fields\" or \"bulk\" is wrong: {cause}"
                    ))
                })?
            }
        };
        refusal(&answer.error, request)?;
        self.fields.learn_pattern(&message.line, &answer);
        let digest = protocol::read_events(&answer.events).and_then(|events| {
            self.events = events;
            self.fields.update(answer, &message.raw)
        });
        digest.map_err(|cause| self.failure(format_args!("on {request}: {cause}")))
    }

    pub fn failure(&mut self, cause: impl Display) -> Error {
        self.has_failed = true;
        Error::new(ErrorKind::Port, format!("the port `{}` {cause}", self.command_line))
    }

    fn answer(&mut self, timeout: Duration, request: &dyn Display) -> Result<Json> {
        self.receive(timeout, request)?;
        let line = std::mem::take(&mut self.message.line);
        self.parse(&line, request)
    }

    /// Reads an answer, and lends what the port asks for before it.
    fn receive(&mut self, timeout: Duration, request: &dyn Display) -> Result<()> {
        for _ in 0..=MAX_BORROWED_PER_ANSWER {
            self.receive_line(timeout, request)?;
            if !protocol::is_borrowing(&self.message.line) {
                return Ok(());
            }
            let line = std::mem::take(&mut self.message.line);
            let outcome = PortCall::from_json(&self.parse(&line, request)?["borrow"])
                .and_then(|call| self.lender.call_with(&call).map_err(|error| error.to_string()));
            let line = protocol::borrowed(outcome);
            self.process.send(&line);
            self.lent_lines.iter_mut().for_each(|lines| *lines += &line);
        }
        Err(self.failure(format_args!(
            "borrowed over {MAX_BORROWED_PER_ANSWER} calls without answering {request}"
        )))
    }

    fn receive_line(&mut self, timeout: Duration, request: &dyn Display) -> Result<()> {
        let cause = match self.process.receive(timeout, &mut self.message) {
            Ok(()) if !protocol::has_too_many_values(&self.message.line) => return Ok(()),
            Ok(()) => {
                format!("answered {request} with over {MAX_VALUES} values; give memory as bytes")
            }
            Err(ReadError::TimedOut) => format!(
                "hung: it did not answer {request} within {timeout:?}. It must flush its output after each \
                 line; if it is only slow, raise --timeout"
            ),
            Err(ReadError::TooLong) => {
                format!("answered {request} with over {} MiB", MAX_LINE_BYTES >> 20)
            }
            Err(ReadError::Closed(Some(status))) if sameframe_process::is_not_found(status) => {
                let code = status.code().unwrap_or_default();
                format!("was not found (exit status {code}); check the command")
            }
            Err(ReadError::Closed(Some(status))) => {
                format!("died ({status}) before it answered {request}")
            }
            Err(ReadError::Closed(None)) => {
                format!("closed its output before it answered {request}")
            }
        };
        Err(self.failure(cause))
    }

    fn parse(&mut self, line: &[u8], request: &dyn Display) -> Result<Json> {
        let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line);
        match protocol::parse(line) {
            Ok(answer) if answer.is_object() => refusal(&answer["error"], request).map(|()| answer),
            Err(error) if line.starts_with(b"{") => Err(self.failure(format_args!(
                "answered {request} with `{}`, which is not a JSON object: {error}",
                excerpt(line, 120)
            ))),
            _ => Err(self.failure(format_args!(
                "answered {request} with `{}`, which is not a JSON object. Its own messages belong on standard error",
                excerpt(line, 120)
            ))),
        }
    }
}

/// An answer's "error", if it has one.
fn refusal(error: &Json, request: &dyn Display) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    let error = error.as_str().map_or_else(|| error.to_string(), String::from);
    let error = excerpt(error.as_bytes(), 2000);
    Err(Error::new(ErrorKind::Port, format!("the port answered {request} with an error: {error}")))
}

/// The start of a port's text, safe to print.
fn excerpt(bytes: &[u8], longest: usize) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii());
    let shown =
        text.chars().take(longest).map(|c| if c.is_control() && c != '\n' { '?' } else { c });
    shown.chain(text.chars().nth(longest).map(|_| '…')).collect()
}
