//! An original that is running by a scenario.

use sameframe_scenario::{Advance, Session};

use serde_json::Value as Json;

use crate::{
    Event, Explanation, Functions, Hooks, NamedCall, Oracle, Pads, PortReply, Result, Value,
};

/// An original, running a tick at a time with its scenario's input, pokes, events and stubs.
pub struct Run(Session, Functions);

impl Run {
    pub(crate) fn new(session: Session) -> Self {
        let functions = Functions::of(&session);
        Self(session, functions)
    }

    /// Plays one tick. Returns false if there was none to play: the program has ended, or the
    /// scenario's `stop` condition holds.
    pub fn tick(&mut self) -> Result<bool> {
        Ok(self.0.tick()? == Advance::TickEnded)
    }

    /// Plays one tick under `hooks`, holding `pads` if given and else the scenario's input. Also
    /// returns false if a hook called [`Oracle::stop`]; the next call then finishes that tick.
    pub fn tick_with(&mut self, pads: Option<&Pads>, hooks: &mut Hooks) -> Result<bool> {
        Ok(self.0.advance(pads, hooks, None)? == Advance::TickEnded)
    }

    /// The ticks that have ended.
    pub fn ticks(&self) -> u64 {
        self.0.ticks()
    }

    /// A field as the last tick ended, or one number of it such as `objects[3].x`.
    pub fn field(&self, name: &str) -> Result<Value> {
        self.0.value_of(name)
    }

    /// The last tick's events.
    pub fn events(&self) -> &[Event] {
        self.0.events()
    }

    /// The address that an expression such as `Player_1 + 0x10` or `[player] + 4` has now.
    pub fn address(&self, expression: &str) -> Result<u32> {
        self.0.address(expression)
    }

    /// An address as `name` or `name+0x10`, if a symbol is near.
    pub fn name_of(&self, address: u32) -> Option<String> {
        self.0.name_of(address)
    }

    /// Who wrote the present value of a field, or of one number of it, and from what.
    pub fn why(&mut self, field: &str) -> Result<Explanation> {
        self.0.explain_named(field, None).map(Explanation)
    }

    /// Calls one of the scenario's `[functions]`, or any other by its symbol, with the scenario's stubs
    /// in force. It gives the result, and undoes all that the call did.
    pub fn call(&mut self, function: &str, args: impl Into<Vec<Json>>) -> Result<Json> {
        Ok(self.call_with(&NamedCall::new(function, args), &mut Hooks::new())?.result)
    }

    /// Makes a call under `hooks`, and gives its result and the events and stubs that it called.
    pub fn call_with(&mut self, call: &NamedCall, hooks: &mut Hooks) -> Result<PortReply> {
        self.1.call_in(&mut self.0, call, hooks)
    }

    /// The scenario's functions and symbols, for a hook to keep.
    pub fn functions(&self) -> Functions {
        self.1.clone()
    }

    /// The oracle, to read, write, call or snapshot. Running it directly passes the scenario by.
    pub fn oracle(&mut self) -> &mut Oracle {
        self.0.oracle_mut()
    }

    /// The oracle alone.
    pub fn into_oracle(self) -> Oracle {
        self.0.into_oracle()
    }

    /// Doubts about the scenario's files, its parts that have not fired, its calls, and the machine's notices.
    pub fn take_warnings(&mut self) -> Vec<String> {
        [self.0.take_warnings(), self.1.take_warnings()].concat()
    }
}
