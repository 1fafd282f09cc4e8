//! The lines of the pipe protocol, in both directions. Unknown keys are ignored.

use std::fmt::Write;

use sameframe_machine::{Button, Pad, Pads};
use sameframe_types::{Blob, Event};
use serde_json::{Value as Json, json};

use crate::{Data, Hello, Input, Lender, PortCall, PortReply};

pub(crate) const VERSION: u64 = 1;

/// Longer lines are refused, so that a runaway port cannot fill memory. All of a PS2's RAM takes 43 MiB.
pub(crate) const MAX_LINE_BYTES: u64 = 128 << 20;

/// A number that is read takes far more memory than its text.
pub(crate) const MAX_VALUES: usize = 8_000_000;

pub(crate) const BULK: &str = "{\"op\":\"bulk\"}\n";

pub(crate) fn has_too_many_values(line: &[u8]) -> bool {
    line.len() > 2 * MAX_VALUES && line.iter().filter(|&&byte| byte == b',').count() > MAX_VALUES
}

/// JSON, with the bare `NaN` and `Infinity` that Python prints too.
pub(crate) fn parse(line: &[u8]) -> serde_json::Result<Json> {
    serde_json::from_slice(line).or_else(|_| serde_json::from_slice(&quote_non_finite(line)))
}

fn quote_non_finite(mut rest: &[u8]) -> Vec<u8> {
    const TOKENS: [(&[u8], &[u8]); 3] =
        [(b"NaN", b"\"NaN\""), (b"Infinity", b"\"inf\""), (b"-Infinity", b"\"-inf\"")];
    let (mut line, mut is_in_string) = (Vec::with_capacity(rest.len()), false);
    while let Some(&first) = rest.first() {
        let token = || TOKENS.into_iter().find(|(bare, _)| rest.starts_with(bare));
        let (read, written) = match first {
            b'\\' if rest.len() > 1 => (&rest[..2], &rest[..2]),
            b'N' | b'I' | b'-' if !is_in_string => token().unwrap_or((&rest[..1], &rest[..1])),
            _ => (&rest[..1], &rest[..1]),
        };
        is_in_string ^= first == b'"';
        line.extend(written);
        rest = &rest[read.len()..];
    }
    line
}

pub(crate) fn hello(hello: &Hello) -> String {
    let mut line = json!({"op": "hello", "protocol": VERSION, "fields": hello.fields});
    if !hello.given.is_empty() {
        line["given"] = json!(hello.given);
    }
    if !hello.parameters.is_empty() {
        line["parameters"] = hello.parameters.iter().cloned().collect();
    }
    if let Some(version) = &hello.version {
        line["version"] = json!(version);
    }
    format!("{line}\n")
}

pub(crate) fn read_hello(line: &Json, lender: Lender) -> Hello {
    let parameter = |(name, value): (&String, &Json)| Some((name.clone(), value.as_i64()?));
    Hello {
        fields: strings(&line["fields"]),
        given: strings(&line["given"]),
        parameters: entries(&line["parameters"]).filter_map(parameter).collect(),
        version: line["version"].as_str().map(String::from),
        lender,
    }
}

/// Adds a step to `lines`. It is written by hand, since it goes out on every tick. `given` is made
/// by [`add_member`].
pub(crate) fn add_step(lines: &mut String, input: &Input, given: &str) {
    _ = write!(lines, r#"{{"op":"step","tick":{},"pads":["#, input.tick);
    for (pad, after) in input.pads.iter().zip(["},", "}]"]) {
        *lines += r#"{"buttons":["#;
        if pad.buttons != Pad::default().buttons {
            for (index, button) in pad.buttons.iter().enumerate() {
                lines.extend([if index == 0 { "\"" } else { ",\"" }, button.name(), "\""]);
            }
        }
        *lines += "]";
        if pad.sticks != Pad::default().sticks {
            for (name, axis) in Pad::STICK_NAMES.iter().zip(pad.sticks) {
                _ = write!(lines, r#","{name}":{axis}"#);
            }
        }
        *lines += after;
    }
    if !given.is_empty() {
        lines.extend([r#","given":{"#, given, "}"]);
    }
    *lines += "}\n";
}

/// Adds to the text between an object's braces.
pub(crate) fn add_member(members: &mut String, name: &str, data: &Data) {
    let comma = if members.is_empty() { "" } else { "," };
    *members += &format!("{comma}{}:{}", json!(name), json!(data));
}

pub(crate) fn set(name: &str, data: &Data) -> String {
    format!("{}\n", json!({"op": "set", "fields": {name: data}}))
}

pub(crate) fn slot(op: &str, slot: u32) -> String {
    format!("{}\n", json!({"op": op, "slot": slot}))
}

#[cfg(target_os = "linux")]
pub(crate) fn locate(field: &str, path: &str) -> String {
    format!("{}\n", json!({"op": "locate", "field": field, "path": path}))
}

pub(crate) fn read_step(line: &Json) -> Input {
    let mut pads = Pads::default();
    for (pad, keys) in pads.iter_mut().zip(items(&line["pads"])) {
        pad.buttons =
            items(&keys["buttons"]).filter_map(|name| Button::from_name(name.as_str()?)).collect();
        pad.sticks = Pad::STICK_NAMES
            .map(|name| keys[name].as_u64().map_or(Pad::CENTRE, |axis| axis.min(255) as u8));
    }
    Input { tick: line["tick"].as_u64().unwrap_or(0), pads }
}

pub(crate) fn call(call: &PortCall) -> String {
    format!("{}\n", call.added_to(json!({"op": "call"})))
}

/// Whether a port's line asks to borrow a function, in place of answering.
pub(crate) fn is_borrowing(line: &[u8]) -> bool {
    let inside = line.trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| inside.trim_ascii_start().starts_with(b"\"borrow\""))
}

pub(crate) fn borrowed(outcome: Result<PortReply, String>) -> String {
    let line = match outcome {
        Ok(reply) => json!({"op": "borrowed", "result": reply.result, "events": reply.events}),
        Err(error) => json!({"op": "borrowed", "error": error}),
    };
    format!("{line}\n")
}

/// JSON has no numbers of over 64 bits, so those are text in hex.
pub(crate) fn registers_json<'a>(registers: impl Iterator<Item = (&'a str, u128)>) -> Json {
    let value =
        |value| u64::try_from(value).map_or_else(|_| json!(format!("{value:#x}")), Json::from);
    registers.map(|(name, bits)| (name, value(bits))).collect()
}

pub(crate) fn memory_json(runs: &[(u32, Vec<u8>)]) -> Json {
    runs.iter().map(|(at, bytes)| json!({"at": at, "bytes": Blob::base64(bytes)})).collect()
}

impl PortCall {
    /// `line`, with the call's keys after its own.
    #[doc(hidden)]
    pub fn added_to(&self, mut line: Json) -> Json {
        line["fn"] = json!(self.function);
        line["args"] = json!(self.args);
        if !self.stubs.is_empty() {
            line["stubs"] = self.stubs.iter().cloned().collect();
        }
        if let Some(address) = self.address {
            line["at"] = json!(address);
            line["registers"] =
                registers_json(self.registers.iter().map(|(name, value)| (name.as_str(), *value)));
            line["memory"] = memory_json(&self.memory);
        }
        if !self.stub_writes.is_empty() {
            line["stub_writes"] = self.stub_writes.iter().map(crate::StubWrite::to_json).collect();
        }
        if let Some(returns) = &self.returns {
            line["returns"] = json!(returns);
        }
        line
    }

    /// From `{"a0":5}`. A negative number stands for its 64 bits.
    #[doc(hidden)]
    pub fn registers_from_json(registers: &Json) -> Result<Vec<(String, u128)>, String> {
        let register = |(name, value): (&String, &Json)| {
            let wide = || u128::from_str_radix(value.as_str()?.strip_prefix("0x")?, 16).ok();
            let bits = value.as_u64().or(value.as_i64().map(i64::cast_unsigned));
            let bits = bits.map(u128::from).or_else(wide);
            Ok((
                name.clone(),
                bits.ok_or_else(|| format!("the register `{name}` needs a whole number"))?,
            ))
        };
        entries(registers).map(register).collect()
    }

    /// From `[{"at":4096,"bytes":"AAEC"}]`.
    #[doc(hidden)]
    pub fn memory_from_json(runs: &Json) -> Result<Vec<(u32, Vec<u8>)>, String> {
        let run = |run: &Json| {
            let (at, bytes) =
                (u32::try_from(run["at"].as_u64()?).ok()?, Blob::from_json(run)?.bytes);
            at.checked_add(u32::try_from(bytes.len().saturating_sub(1)).ok()?).map(|_| (at, bytes))
        };
        let is_list = runs.is_null() || runs.is_array();
        (items(runs).map(run).collect::<Option<_>>().filter(|_| is_list))
            .ok_or_else(|| r#"memory must be a list like [{"at":4096,"bytes":"AAEC"}]"#.into())
    }

    /// The call in a request, or in a line of a file of captured calls.
    #[doc(hidden)]
    pub fn from_json(line: &Json) -> Result<Self, String> {
        let stub = |(name, values): (&String, &Json)| {
            let values: Option<_> =
                values.as_array().and_then(|values| values.iter().map(Json::as_i64).collect());
            Ok((
                name.clone(),
                values.ok_or_else(|| format!("the stub `{name}` needs a list of whole numbers"))?,
            ))
        };
        let memory = |key| Self::memory_from_json(&line[key]);
        Ok(Self {
            function: line["fn"].as_str().ok_or("\"fn\" must name a function")?.into(),
            args: match &line["args"] {
                Json::Null => Vec::new(),
                args => args.as_array().ok_or("\"args\" must be a list")?.clone(),
            },
            stubs: entries(&line["stubs"]).map(stub).collect::<Result<_, String>>()?,
            address: line.get("registers").map(|_| line["at"].as_u64().unwrap_or(0) as u32),
            registers: Self::registers_from_json(&line["registers"])?,
            memory: [memory("memory")?, memory("reads")?, memory("overwritten")?].concat(),
            stub_writes: (items(&line["stub_writes"]).map(crate::StubWrite::from_json).collect::<Option<_>>())
                .ok_or(r#""stub_writes" must be a list like [{"stub":"read","call":0,"at":4096,"bytes":"AAEC"}]"#)?,
            returns: line["returns"].as_str().map(String::from),
        })
    }
}

impl crate::StubWrite {
    #[doc(hidden)]
    pub fn new(stub: &str, call: usize, at: u32, bytes: Vec<u8>) -> Self {
        Self { stub: stub.into(), call, at, bytes }
    }

    #[doc(hidden)]
    pub fn to_json(&self) -> Json {
        json!({"stub": self.stub, "call": self.call, "at": self.at, "bytes": Blob::base64(&self.bytes)})
    }

    fn from_json(write: &Json) -> Option<Self> {
        let (call, at) =
            (write["call"].as_u64()?.try_into().ok()?, write["at"].as_u64()?.try_into().ok()?);
        Some(Self::new(write["stub"].as_str()?, call, at, Blob::from_json(write)?.bytes))
    }
}

impl PortReply {
    /// The outcome in an answer, or in a line of a file of captured calls.
    #[doc(hidden)]
    pub fn from_json(line: &Json) -> Result<Self, String> {
        Ok(Self {
            result: line.get("result").ok_or("it has no \"result\"")?.clone(),
            events: read_events(&line["events"])?,
        })
    }
}

pub(crate) fn read_events(events: &Json) -> Result<Vec<Event>, String> {
    match events {
        Json::Null => Some(Vec::new()),
        events => {
            events.as_array().and_then(|events| events.iter().map(Event::from_json).collect())
        }
    }
    .ok_or_else(|| r#""events" must be a list like [{"name":"sound","args":[14]}]"#.into())
}

pub(crate) fn strings(list: &Json) -> Vec<String> {
    items(list).filter_map(Json::as_str).map(String::from).collect()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

pub(crate) fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
