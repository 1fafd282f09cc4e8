//! Borrowing: a port has the oracle run a function that is not ported yet.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use sameframe_oracle::{Error, ErrorKind, Result};
use serde_json::Value as Json;

use crate::{PortCall, PortReply};

/// What runs the functions: the original, or the pipe that leads to it.
pub trait Lend: Send {
    fn lend(&mut self, call: &PortCall) -> Result<PortReply>;

    /// Says which tick the port is playing.
    fn set_tick(&mut self, _tick: u64) {}
}

/// Runs the original's functions for a port. Keep the one in [`Hello`](crate::Hello), and use it
/// during a step or a call. Reports list what was borrowed.
///
/// A function runs in the original as the tick began, and all that it does there is undone.
///
/// Public, through `sameframe`.
#[derive(Clone, Default)]
pub struct Lender(Option<Arc<Mutex<dyn Lend>>>);

impl Lender {
    #[doc(hidden)]
    pub fn of(source: Arc<Mutex<dyn Lend>>) -> Self {
        Self(Some(source))
    }

    /// The result of one of the scenario's `[functions]`, or of any other by its symbol.
    pub fn call(&self, function: &str, args: impl Into<Vec<Json>>) -> Result<Json> {
        Ok(self.call_with(&PortCall::new(function, args.into()))?.result)
    }

    /// The same, with stubs' results going in and events coming out.
    pub fn call_with(&self, call: &PortCall) -> Result<PortReply> {
        let source = self.0.as_ref().ok_or_else(|| {
            let cause =
                format!("`{}` cannot be borrowed without a scenario and its game", call.function);
            Error::new(ErrorKind::Port, cause)
        })?;
        source.lock().unwrap_or_else(PoisonError::into_inner).lend(call)
    }

    pub(crate) fn set_tick(&self, tick: u64) {
        if let Some(source) = &self.0 {
            source.lock().unwrap_or_else(PoisonError::into_inner).set_tick(tick);
        }
    }
}

impl fmt::Debug for Lender {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Lender")
    }
}
