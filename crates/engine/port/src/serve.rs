//! The port's end of the pipe protocol.

use std::io::{BufRead, Read, Write};

use sameframe_oracle::{Error, Result};
use sameframe_types::Event;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};

use crate::{Port, PortCall, protocol};

/// Answers the pipe protocol on standard input and output until the input ends. Call it from
/// `main`, and the program can be given to `--port`.
///
/// Public, through `sameframe`.
pub fn serve(port: &mut dyn Port) -> Result<()> {
    let (mut input, mut output) = (std::io::stdin().lock(), std::io::stdout().lock());
    let (mut fields, mut line) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        let length = input.by_ref().take(protocol::MAX_LINE_BYTES).read_until(b'\n', &mut line);
        match length.map_err(Error::other)? as u64 {
            0 => return Ok(()),
            protocol::MAX_LINE_BYTES => {
                return Err(Error::bad_input("a request is longer than 16 MiB"));
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let reply = answer(port, &mut fields, &line)
            .unwrap_or_else(|error| json!({"error": error.to_string()}).to_string());
        if output.write_all((reply + "\n").as_bytes()).and_then(|()| output.flush()).is_err() {
            // The other end has all that it wants.
            return Ok(());
        }
    }
}

fn answer(port: &mut dyn Port, fields: &mut Vec<String>, line: &[u8]) -> Result<String> {
    let request: Json =
        serde_json::from_slice(line).map_err(|e| Error::bad_input(format!("not JSON: {e}")))?;
    match request["op"].as_str() {
        Some("hello") => {
            let hello = protocol::read_hello(&request);
            port.start(&hello)?;
            *fields = hello.fields;
            reply("protocol", protocol::VERSION, &[])
        }
        Some("step") => {
            port.step(&protocol::read_step(&request))?;
            reply("fields", Fields(port, fields), &port.events())
        }
        Some("call") => {
            let outcome = port.call(&PortCall::from_json(&request).map_err(Error::bad_input)?)?;
            reply("result", outcome.result, &outcome.events)
        }
        _ => Err(Error::bad_input(format!("unknown op {}", request["op"]))),
    }
}

fn reply(key: &str, value: impl Serialize, events: &[Event]) -> Result<String> {
    let mut line = Vec::with_capacity(1024);
    let mut write = || {
        let mut serializer = serde_json::Serializer::new(&mut line);
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry(key, &value)?;
        if !events.is_empty() {
            object.serialize_entry("events", events)?;
        }
        object.end()
    };
    write().map_err(Error::other)?;
    String::from_utf8(line).map_err(Error::other)
}

/// Those of the named fields that the port has.
struct Fields<'a>(&'a dyn Port, &'a [String]);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().filter_map(|name| Some((name, self.0.field(name)?))))
    }
}
