//! Things that happen during a tick or a call, and are compared in order.

use std::fmt;

use serde::Serialize;

use crate::Value;

/// A call of a named function with its arguments, such as a sound or a draw of `rand`.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// Its name under the scenario's `[events]`.
    pub name: String,
    /// Its arguments, in the scenario's order.
    pub args: Vec<Value>,
}

impl Event {
    /// An event with these arguments.
    pub fn new<T: Into<Value>>(name: impl Into<String>, args: impl IntoIterator<Item = T>) -> Self {
        Self { name: name.into(), args: args.into_iter().map(Into::into).collect() }
    }

    /// Where a port's events first leave the original's, if they do.
    #[doc(hidden)]
    pub fn first_difference(original: &[Self], port: &[Self]) -> Option<usize> {
        let matches = |&(ours, theirs): &(&Self, &Self)| {
            let same_args = ours.args.iter().zip(&theirs.args).all(|(a, &b)| a.is_matched_by(b));
            ours.name == theirs.name && ours.args.len() == theirs.args.len() && same_args
        };
        Some(original.iter().zip(port).take_while(matches).count())
            .filter(|&same| same < original.len().max(port.len()))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let args: Vec<_> = self.args.iter().map(Value::to_string).collect();
        write!(f, "{}({})", self.name, args.join(" "))
    }
}
