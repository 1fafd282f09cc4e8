//! The port's end of the pipe protocol.

use std::io::{BufRead, Read, Write};

use sameframe_oracle::{Error, Result};
use serde_json::{Map, Value as Json, json};

use crate::{Port, PortCall, protocol};

/// Answers the pipe protocol on standard input and output until the input ends. Call it from
/// `main`, and the program can be given to `--port`.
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
            .unwrap_or_else(|error| json!({"error": error.to_string()}));
        if output.write_all(format!("{reply}\n").as_bytes()).and_then(|()| output.flush()).is_err()
        {
            // The other end has all that it wants.
            return Ok(());
        }
    }
}

fn answer(port: &mut dyn Port, fields: &mut Vec<String>, line: &[u8]) -> Result<Json> {
    let request: Json =
        serde_json::from_slice(line).map_err(|e| Error::bad_input(format!("not JSON: {e}")))?;
    let (mut reply, events) = match request["op"].as_str() {
        Some("hello") => {
            let hello = protocol::read_hello(&request);
            port.start(&hello)?;
            *fields = hello.fields;
            (json!({"protocol": protocol::VERSION}), Vec::new())
        }
        Some("step") => {
            port.step(&protocol::read_step(&request))?;
            let known =
                fields.iter().filter_map(|name| Some((name.clone(), json!(port.field(name)?))));
            (json!({"fields": known.collect::<Map<_, _>>()}), port.events())
        }
        Some("call") => {
            let reply = port.call(&PortCall::from_json(&request).map_err(Error::bad_input)?)?;
            (json!({"result": reply.result}), reply.events)
        }
        _ => return Err(Error::bad_input(format!("unknown op {}", request["op"]))),
    };
    if !events.is_empty() {
        reply["events"] = json!(events);
    }
    Ok(reply)
}
