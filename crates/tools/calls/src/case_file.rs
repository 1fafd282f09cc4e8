//! Files of captured calls: one JSON object a line.

use std::path::Path;

use sameframe_formats::text;
use sameframe_oracle::{Error, Result};
use sameframe_port::{PortCall, PortReply};
use serde_json::{Value as Json, json};

const MAX_BYTES: u64 = 512 << 20;

/// A call, and what the original made of it.
#[derive(Clone, Debug)]
pub struct Recorded {
    /// `file, line N`.
    pub place: String,
    pub call: PortCall,
    pub reply: PortReply,
    /// Whether the original's calls were logged, so that the port's are to be compared.
    pub has_events: bool,
}

/// Shows `each` every case of a file, in order, without holding them all.
pub fn read_cases(path: &Path, mut each: impl FnMut(Recorded) -> Result<()>) -> Result<()> {
    let text = text::read(path, MAX_BYTES)?;
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let place = format!("{}, line {number}", path.display());
        let parse = || {
            let json: Json =
                serde_json::from_str(line).map_err(|error| format!("not JSON: {error}"))?;
            Ok((
                PortCall::from_json(&json)?,
                PortReply::from_json(&json)?,
                json.get("events").is_some(),
            ))
        };
        let bad = |cause: String| {
            Error::bad_input(format!(
                r#"{place}: {cause}; a line is like {{"fn":"rsin","args":[1430],"result":3327}}"#
            ))
        };
        let (call, reply, has_events) = parse().map_err(bad)?;
        each(Recorded { place, call, reply, has_events })?;
    }
    Ok(())
}

/// A case as a line of such a file holds it.
pub(crate) fn case_json(call: &PortCall, reply: &PortReply, has_events: bool) -> Json {
    let mut line = call.added_to(json!({}));
    line["result"] = reply.result.clone();
    if has_events {
        line["events"] = json!(reply.events);
    }
    line
}
