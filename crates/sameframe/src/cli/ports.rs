//! The bundled ports, each behind the [`Port`](sameframe::Port) trait.

pub mod field;
pub mod glider;
pub mod libgte;
pub mod playroom;
pub mod tube;

use sameframe::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

/// A call's arguments, as a tuple of the types that `function` takes.
fn arguments<T: DeserializeOwned>(function: &str, args: &[Json]) -> Result<T> {
    serde_json::from_value(args.into())
        .map_err(|error| Error::bad_input(format!("the arguments of `{function}`: {error}")))
}
