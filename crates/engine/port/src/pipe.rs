//! A port in another process, on the pipe protocol.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::{Event, Value};
use serde_json::Value as Json;

use crate::process::{Process, ReadError};
use crate::{Hello, Input, Port, PortCall, PortReply, protocol};

/// Starting may take compiling, as with `cargo run`.
const HELLO_TIMEOUT_FACTOR: u32 = 3;

/// The process ends when this is dropped.
pub struct PipePort {
    command_line: String,
    process: Process,
    timeout: Duration,
    announced: bool,
    has_failed: bool,
    /// The fields asked for, and the last tick's values.
    fields: Vec<(String, Option<Value>)>,
    /// Fields are asked for in order, so the search for one starts after the last.
    next_field: Cell<usize>,
    events: Vec<Event>,
}

impl PipePort {
    /// How long a port has for each answer, unless the user says.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    pub fn spawn(command_line: &str, timeout: Duration) -> Result<Self> {
        let process = Process::start(command_line).map_err(|error| {
            Error::new(
                ErrorKind::Port,
                format!("the port `{command_line}` could not be started: {error}"),
            )
        })?;
        let (fields, next_field, events) = Default::default();
        Ok(Self {
            command_line: command_line.into(),
            process,
            timeout,
            announced: false,
            has_failed: false,
            fields,
            next_field,
            events,
        })
    }

    /// From now on writes each request to a file, which `./port < FILE` replays.
    pub fn save_requests(&mut self, path: &Path) -> Result<()> {
        let file = std::fs::File::create(path).map_err(|error| {
            Error::bad_input(format!("{}: cannot be written: {error}", path.display()))
        })?;
        self.process.copy_requests_to(file);
        Ok(())
    }

    fn failure(&mut self, cause: impl std::fmt::Display) -> Error {
        self.has_failed = true;
        Error::new(ErrorKind::Port, format!("the port `{}` {cause}", self.command_line))
    }

    /// The answer to the last request, which `request` names for messages.
    fn answer(&mut self, timeout: Duration, request: &dyn Fn() -> String) -> Result<Json> {
        let line = self.line(timeout, request)?;
        self.parse(&line, request)
    }

    fn field_index(&self, name: &str) -> Option<usize> {
        let next = self.next_field.get().min(self.fields.len());
        let index =
            (next..self.fields.len()).chain(0..next).find(|&index| self.fields[index].0 == name)?;
        self.next_field.set(index + 1);
        Some(index)
    }

    fn set_field(&mut self, name: &str, value: Option<Value>) {
        if let Some(index) = self.field_index(name) {
            self.fields[index].1 = value;
        }
    }

    fn line(&mut self, timeout: Duration, request: &dyn Fn() -> String) -> Result<Vec<u8>> {
        self.process.receive(timeout).map_err(|error| {
            self.failure(match error {
                ReadError::TimedOut => format!(
                    "hung: it did not answer {} within {timeout:?}. It must flush its output after each \
                     line; if it is only slow, raise --timeout",
                    request()
                ),
                ReadError::TooLong => format!("answered {} with a line of over 16 MiB", request()),
                ReadError::Closed(Some(status)) if status.code() == Some(127) => {
                    "was not found (exit status 127); check the command".into()
                }
                ReadError::Closed(Some(status)) => format!("died ({status}) before it answered {}", request()),
                ReadError::Closed(None) => format!("closed its output before it answered {}", request()),
            })
        })
    }

    fn parse(&mut self, line: &[u8], request: &dyn Fn() -> String) -> Result<Json> {
        let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line);
        match serde_json::from_slice::<Json>(line) {
            Ok(answer) if answer.is_object() => match &answer["error"] {
                Json::Null => Ok(answer),
                error => {
                    let error = error.as_str().map_or_else(|| error.to_string(), String::from);
                    let message = format!("the port answered {} with an error: {}", request(), excerpt(error.as_bytes(), 2000));
                    Err(Error::new(ErrorKind::Port, message))
                }
            },
            _ => Err(self.failure(format_args!(
                "answered {} with `{}`, which is not a JSON object. Its own messages belong on standard error",
                request(),
                excerpt(line, 120)
            ))),
        }
    }
}

/// The start of a port's text, safe to print.
fn excerpt(bytes: &[u8], longest: usize) -> String {
    let text = String::from_utf8_lossy(bytes.trim_ascii());
    let shown =
        text.chars().take(longest).map(|c| if c.is_control() && c != '\n' { '?' } else { c });
    shown.chain(text.chars().nth(longest).map(|_| '…')).collect()
}

impl Port for PipePort {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.fields = hello.fields.iter().map(|name| (name.clone(), None)).collect();
        self.process.send(protocol::hello(hello).to_string());
        let answer =
            self.answer(self.timeout.saturating_mul(HELLO_TIMEOUT_FACTOR), &|| "hello".into())?;
        if answer["protocol"].as_f64() != Some(protocol::VERSION as f64) {
            let answer = excerpt(answer.to_string().as_bytes(), 120);
            return Err(self.failure(format_args!(
                "answered hello with {answer}, not {{\"protocol\":{}}}",
                protocol::VERSION
            )));
        }
        Ok(())
    }

    fn is_broken(&self) -> bool {
        self.has_failed
    }

    fn announce(&mut self, input: &Input) -> Result<()> {
        self.process.send(protocol::step(input));
        self.announced = true;
        Ok(())
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        if !self.announced {
            self.announce(input)?;
        }
        self.announced = false;
        let tick = input.tick;
        let request = || format!("tick {tick}");
        let line = self.line(self.timeout, &request)?;
        self.fields.iter_mut().for_each(|(_, value)| *value = None);
        if let Ok(plain) = serde_json::from_slice::<protocol::PlainAnswer>(&line)
            && line.trim_ascii().starts_with(b"{")
        {
            plain
                .fields
                .into_iter()
                .for_each(|(name, value)| self.set_field(name, Some(value.into())));
            self.events.clear();
            return Ok(());
        }
        let answer = self.parse(&line, &request)?;
        self.events = protocol::read_events(&answer)
            .map_err(|cause| self.failure(format_args!("on tick {tick}: {cause}")))?;
        match &answer["fields"] {
            Json::Object(fields) => fields
                .iter()
                .for_each(|(name, value)| self.set_field(name, Value::from_json(value))),
            Json::Null => {}
            _ => {
                return Err(
                    self.failure(format_args!("on tick {tick}: \"fields\" must be an object"))
                );
            }
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.fields[self.field_index(name)?].1
    }

    fn events(&self) -> Vec<Event> {
        self.events.clone()
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        self.process.send(protocol::call(call).to_string());
        let request = || format!("a call of `{}`", call.function);
        let answer = self.answer(self.timeout, &request)?;
        PortReply::from_json(&answer)
            .map_err(|cause| self.failure(format_args!("answered {}, but {cause}", request())))
    }
}
