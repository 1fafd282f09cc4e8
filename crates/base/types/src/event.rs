//! Things that happen during a tick or a call, and are compared in order.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::Value as Json;

use crate::{Blob, Value};

/// A call of a named function with its arguments, such as a sound or a draw of `rand`.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Its name under the scenario's `[events]`.
    pub name: String,
    /// Its arguments, in the scenario's order. A string or a range of bytes is absent here, and is
    /// given by [`Event::bytes`].
    pub args: Vec<Value>,
    /// Each with its place among the arguments.
    blobs: Vec<(usize, Blob)>,
}

impl Event {
    /// An event with these arguments.
    pub fn new<T: Into<Value>>(name: impl Into<String>, args: impl IntoIterator<Item = T>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { name: name.into(), args, blobs: Vec::new() }
    }

    /// An event with no arguments yet.
    pub fn named(name: impl Into<String>) -> Self {
        Self::new(name, [Value::Absent; 0])
    }

    /// The same, with one more number.
    pub fn with_number(mut self, number: impl Into<Value>) -> Self {
        self.args.push(number.into());
        self
    }

    /// The same, with one more string. It has no terminator, and is in the game's own encoding.
    pub fn with_text(self, text: impl Into<Vec<u8>>) -> Self {
        self.with_blob(Blob::text(text))
    }

    /// The same, with one more range of bytes.
    pub fn with_bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with_blob(Blob::raw(bytes))
    }

    fn with_blob(mut self, blob: Blob) -> Self {
        self.blobs.push((self.args.len(), blob));
        self.with_number(Value::Absent)
    }

    /// The argument with this number, from 0, if it is a string or a range of bytes.
    pub fn bytes(&self, index: usize) -> Option<&[u8]> {
        self.blob(index).map(|blob| &blob.bytes[..])
    }

    fn blob(&self, index: usize) -> Option<&Blob> {
        self.blobs.iter().find(|(own, _)| *own == index).map(|(_, blob)| blob)
    }

    /// Whether all of its arguments are numbers.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.blobs.is_empty()
    }

    /// From `{"name":"say","args":[1,"hi"]}`.
    #[doc(hidden)]
    pub fn from_json(json: &Json) -> Option<Self> {
        let args = if json["args"].is_null() { &[][..] } else { json["args"].as_array()? };
        args.iter().try_fold(Self::named(json["name"].as_str()?), |event, arg| {
            match (Value::from_json(arg), Blob::from_json(arg)) {
                (Some(number), None) => Some(event.with_number(number)),
                // "NaN" and "inf" may be either, and the other side's argument decides.
                (number, blob) => {
                    let mut event = event.with_blob(blob?);
                    *event.args.last_mut()? = number.unwrap_or_default();
                    Some(event)
                }
            }
        })
    }

    fn is_matched_by(&self, port: &Self) -> bool {
        let is_same = |(index, (ours, &theirs)): (usize, (&Value, &Value))| match (
            self.blob(index),
            port.blob(index),
        ) {
            (Some(ours), Some(theirs)) if ours == theirs => true,
            (None, None) => ours.is_matched_by(theirs),
            _ => *ours != Value::Absent && ours.is_matched_by(theirs),
        };
        self.name == port.name
            && self.args.len() == port.args.len()
            && self.args.iter().zip(&port.args).enumerate().all(is_same)
    }

    /// Where a port's events first leave the original's, if they do.
    #[doc(hidden)]
    pub fn first_difference(original: &[Self], port: &[Self]) -> Option<usize> {
        let pairs = original.iter().zip(port);
        Some(pairs.take_while(|(ours, theirs)| ours.is_matched_by(theirs)).count())
            .filter(|&same| same < original.len().max(port.len()))
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut event = serializer.serialize_struct("Event", 2)?;
        event.serialize_field("name", &self.name)?;
        if self.is_plain() {
            event.serialize_field("args", &self.args)?;
        } else {
            let arg = |(index, number)| match self.blob(index) {
                Some(blob) => blob.to_json(),
                None => serde_json::to_value(number).unwrap_or_default(),
            };
            let args: Vec<_> = self.args.iter().enumerate().map(arg).collect();
            event.serialize_field("args", &args)?;
        }
        event.end()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arg = |(index, number): (usize, &Value)| {
            self.blob(index).map_or_else(|| number.to_string(), Blob::to_string)
        };
        let args: Vec<_> = self.args.iter().enumerate().map(arg).collect();
        write!(f, "{}({})", self.name, args.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn strings_bytes_and_floats_come_back_from_json_and_are_told_apart() {
        let event = |text: &[u8]| Event::named("say").with_text(text).with_number(f32::INFINITY);
        let matches = |ours: Event, port: Json| {
            let port = Event::from_json(&json!({"name": "say", "args": port})).unwrap();
            Event::first_difference(&[ours], &[port]).is_none()
        };
        assert_eq!(json!(event(b"hi"))["args"], json!(["hi", "inf"]));
        assert_eq!(json!(event(b"\x82\xa0"))["args"][0], json!({"bytes": "gqA="}));
        assert_eq!(event(b"hi").with_bytes([0, 255]).to_string(), r#"say("hi" inf <00ff>)"#);
        assert!(matches(event(b"inf"), json!(["inf", "inf"])));
        assert!(matches(event(b"hi"), json!([{"bytes": "aGk="}, "inf"])));
        for wrong in [json!(["ho", "inf"]), json!([null, "inf"]), json!(["hi", "hi"])] {
            assert!(!matches(event(b"hi"), wrong));
        }
        assert!(!matches(Event::new("say", [Value::Absent]), json!([""])));
    }
}
