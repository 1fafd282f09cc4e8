//! A tick's events in one cell: `sound(14) hint(29 3)`, or a JSON list as on the pipe protocol.

use sameframe_port::PortReply;
use sameframe_types::{Event, Value};
use serde_json::{Value as Json, json};

pub(super) fn write(events: &[Event]) -> String {
    // A string may hold brackets and spaces of its own.
    if !events.iter().all(Event::is_plain) {
        return json!(events).to_string();
    }
    events.iter().map(Event::to_string).collect::<Vec<_>>().join(" ")
}

pub(super) fn read(cell: &str) -> Result<Vec<Event>, String> {
    if cell.starts_with('[') {
        let events: Json = serde_json::from_str(cell).map_err(|error| error.to_string())?;
        return PortReply::from_json(&json!({"result": null, "events": events}))
            .map(|reply| reply.events);
    }
    let value = |text: &str| match text {
        "absent" => Some(Value::Absent),
        _ => text.parse().map(Value::Integer).ok().or_else(|| text.parse().map(Value::Float).ok()),
    };
    let event = |text: &str| {
        let (name, args) = text.split_once('(')?;
        Some(Event::new(
            name.trim(),
            args.split_whitespace().map(value).collect::<Option<Vec<_>>>()?,
        ))
    };
    let events = cell.trim().split_terminator(')').map(event).collect::<Option<_>>();
    events.ok_or_else(|| "write events like `sound(14) hint(29 3)`".into())
}
