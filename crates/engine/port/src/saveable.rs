//! Saving and restoring a port by cloning it.

use std::collections::HashMap;

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::{Event, Value};

use crate::{Ability, Data, Hello, Input, Location, Port, PortCall, PortReply};

/// Lets a port that is `Clone` save and restore: `serve(&mut Saveable::new(game))`.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default)]
pub struct Saveable<P> {
    port: P,
    slots: HashMap<u32, P>,
}

impl<P> Saveable<P> {
    /// The port, with every slot empty.
    pub fn new(port: P) -> Self {
        Self { port, slots: HashMap::new() }
    }
}

impl<P: Port + Clone> Port for Saveable<P> {
    fn can(&self, ability: Ability) -> bool {
        ability == Ability::Save || self.port.can(ability)
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        self.slots.insert(slot, self.port.clone());
        Ok(())
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        let empty = || Error::new(ErrorKind::Port, "nothing was saved in that slot");
        self.port.clone_from(self.slots.get(&slot).ok_or_else(empty)?);
        Ok(())
    }

    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.port.start(hello)
    }

    fn give(&mut self, name: &str, data: Data) -> Result<()> {
        self.port.give(name, data)
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        self.port.step(input)
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.port.field(name)
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.port.data(name)
    }

    fn events(&self) -> Vec<Event> {
        self.port.events()
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        self.port.call(call)
    }

    fn set(&mut self, name: &str, data: Data) -> Result<()> {
        self.port.set(name, data)
    }

    fn locate(&self, name: &str) -> Option<Location> {
        self.port.locate(name)
    }
}
