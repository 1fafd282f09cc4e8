//! The lines of the pipe protocol, in both directions. Unknown keys are ignored.

use sameframe_machine::{Button, Pad, Pads};
use sameframe_types::{Event, Value};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value as Json, json};

use crate::{Hello, Input, PortCall};

pub(crate) const VERSION: u64 = 1;

/// Longer lines are refused, so that a runaway port cannot fill memory.
pub(crate) const MAX_LINE_BYTES: u64 = 16 << 20;

pub(crate) fn hello(hello: &Hello) -> Json {
    let mut line = json!({"op": "hello", "protocol": VERSION, "fields": hello.fields});
    if !hello.parameters.is_empty() {
        line["parameters"] = hello.parameters.iter().cloned().collect();
    }
    if let Some(version) = &hello.version {
        line["version"] = json!(version);
    }
    line
}

pub(crate) fn read_hello(line: &Json) -> Hello {
    let parameter = |(name, value): (&String, &Json)| Some((name.clone(), value.as_i64()?));
    Hello {
        fields: items(&line["fields"]).filter_map(Json::as_str).map(String::from).collect(),
        parameters: entries(&line["parameters"]).filter_map(parameter).collect(),
        version: line["version"].as_str().map(String::from),
    }
}

/// Written by hand, since it goes out on every tick and holds nothing that needs escaping.
pub(crate) fn step(input: &Input) -> String {
    let mut line = format!(r#"{{"op":"step","tick":{},"pads":["#, input.tick);
    for (pad, after) in input.pads.iter().zip(["},", "}]}"]) {
        line += r#"{"buttons":["#;
        for (index, button) in pad.buttons.iter().enumerate() {
            line.extend([if index == 0 { "\"" } else { ",\"" }, button.name(), "\""]);
        }
        line += "]";
        if pad.sticks != Pad::default().sticks {
            line.extend(
                Pad::STICK_NAMES
                    .iter()
                    .zip(pad.sticks)
                    .map(|(name, axis)| format!(r#","{name}":{axis}"#)),
            );
        }
        line += after;
    }
    line
}

/// The usual answer to a step, read without building a tree. Any other goes the long way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlainAnswer<'a> {
    #[serde(borrow, deserialize_with = "pairs")]
    pub fields: Vec<(&'a str, i64)>,
}

fn pairs<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<(&'a str, i64)>, D::Error> {
    struct Pairs;

    impl<'a> Visitor<'a> for Pairs {
        type Value = Vec<(&'a str, i64)>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object of whole numbers")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut pairs = Vec::with_capacity(64);
            while let Some(pair) = map.next_entry()? {
                pairs.push(pair);
            }
            Ok(pairs)
        }
    }

    deserializer.deserialize_map(Pairs)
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

pub(crate) fn call(call: &PortCall) -> Json {
    let mut line = json!({"op": "call", "fn": call.function, "args": call.args});
    if !call.stubs.is_empty() {
        line["stubs"] = call.stubs.iter().cloned().collect();
    }
    line
}

impl PortCall {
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
        Ok(Self {
            function: line["fn"].as_str().ok_or("\"fn\" must name a function")?.into(),
            args: match &line["args"] {
                Json::Null => Vec::new(),
                args => args.as_array().ok_or("\"args\" must be a list")?.clone(),
            },
            stubs: entries(&line["stubs"]).map(stub).collect::<Result<_, String>>()?,
        })
    }
}

impl crate::PortReply {
    /// The outcome in an answer, or in a line of a file of captured calls.
    #[doc(hidden)]
    pub fn from_json(line: &Json) -> Result<Self, String> {
        Ok(Self {
            result: line.get("result").ok_or("it has no \"result\"")?.clone(),
            events: read_events(line)?,
        })
    }
}

pub(crate) fn read_events(line: &Json) -> Result<Vec<Event>, String> {
    let event = |event: &Json| {
        let args: Option<Vec<_>> = match &event["args"] {
            Json::Null => Some(Vec::new()),
            args => args.as_array()?.iter().map(Value::from_json).collect(),
        };
        Some(Event::new(event["name"].as_str()?, args?))
    };
    match &line["events"] {
        Json::Null => Some(Vec::new()),
        events => events.as_array().and_then(|events| events.iter().map(event).collect()),
    }
    .ok_or_else(|| r#""events" must be a list like [{"name":"sound","args":[14]}]"#.into())
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}
