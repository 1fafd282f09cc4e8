//! What a port gives for one field.

use std::borrow::Cow;

use sameframe_machine::Picture;
use sameframe_types::Value;
use serde::Serialize;
use serde_json::Value as Json;

/// A field of any kind, as a port has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Data<'a> {
    /// One number, or [`Value::Absent`].
    Number(Value),
    /// Any field with an address, in the console's layout.
    Bytes(Cow<'a, [u8]>),
    /// A struct is an object and an array a list. An object that is not live may be null.
    Tree(Cow<'a, Json>),
    /// What the port has drawn.
    Picture(Cow<'a, Picture>),
}

impl Data<'_> {
    /// A number, a struct or a list, with the members' names that serde gives it.
    ///
    /// # Panics
    ///
    /// If the value has no form in JSON, such as a map whose keys are structs.
    pub fn of(value: &impl Serialize) -> Self {
        Self::from_json(serde_json::to_value(value).expect("a field must have a form in JSON"))
    }

    /// A block of bytes.
    pub fn bytes(bytes: &[u8]) -> Data<'_> {
        Data::Bytes(Cow::Borrowed(bytes))
    }

    fn from_json(json: Json) -> Self {
        Value::from_json(&json).map_or(Self::Tree(Cow::Owned(json)), Self::Number)
    }
}
