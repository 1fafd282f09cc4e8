//! The first place in which a port's reply differs from the original's.

use sameframe_port::PortReply;
use sameframe_scenario::{Event, Value};
use serde_json::{Value as Json, json};

#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    /// `result.out[2]`, or `events[1]`.
    pub path: String,
    pub original: Json,
    pub port: Json,
    /// For a number of the result, how many come before it.
    pub number: Option<usize>,
}

/// Keys that the port adds to an object are ignored, as everywhere on the protocol.
pub(crate) fn find(
    original: &PortReply,
    port: &PortReply,
    compares_events: bool,
) -> Option<Mismatch> {
    in_json(&original.result, &port.result, &mut 0)
        .map(|found| Mismatch { path: format!("result{}", found.path), ..found })
        .or_else(|| {
            let (ours, theirs) = (&original.events, &port.events);
            let index = Event::first_difference(ours, theirs).filter(|_| compares_events)?;
            let [original, port] =
                [ours, theirs].map(|events| json!(events.get(index).map(ToString::to_string)));
            Some(Mismatch { path: format!("events[{index}]"), original, port, number: None })
        })
}

fn in_json(original: &Json, port: &Json, numbers: &mut usize) -> Option<Mismatch> {
    let inside = |step: String, found: Mismatch| Mismatch { path: step + &found.path, ..found };
    let is_same = match (original, port) {
        (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
            let mut pairs = ours.iter().zip(theirs).enumerate();
            return pairs.find_map(|(index, (ours, theirs))| {
                Some(inside(format!("[{index}]"), in_json(ours, theirs, numbers)?))
            });
        }
        (Json::Object(ours), Json::Object(_)) => {
            return ours.iter().find_map(|(key, ours)| {
                Some(inside(format!(".{key}"), in_json(ours, &port[key], numbers)?))
            });
        }
        _ => match (Value::from_json(original), Value::from_json(port)) {
            // The original's only floats are `f32`s, whole or not.
            (Some(ours), Some(theirs)) => match original.as_f64().filter(|_| original.is_f64()) {
                Some(float) if f64::from(float as f32) == float || float.fract() != 0.0 => {
                    Value::Float(float as f32).is_matched_by(theirs)
                }
                _ => ours == theirs,
            },
            _ => original == port,
        },
    };
    *numbers += 1;
    let number = original.is_number().then(|| *numbers - 1);
    (!is_same).then(|| Mismatch {
        path: String::new(),
        original: original.clone(),
        port: port.clone(),
        number,
    })
}
