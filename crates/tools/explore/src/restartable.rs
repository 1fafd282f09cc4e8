//! A port that can always go back: by its own saves, or else by being started and played again.

use std::collections::HashMap;
use std::ops::Range;

use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Ability, Data, Hello, Input, Port, PortWrite};
use sameframe_types::Event;
use serde_json::{Value as Json, json};

use crate::StartPort;

/// Going back to a slot spoils the slots that were saved after it.
pub(crate) struct Restartable<'a> {
    start: StartPort<'a>,
    port: Box<dyn Port>,
    hello: Hello,
    /// Each step that led to the present, with what was given for it.
    steps: Vec<(Input, Vec<(String, Json)>)>,
    given: Vec<(String, Json)>,
    /// How many steps each slot stands after.
    slots: HashMap<u32, usize>,
    has_failed: bool,
}

impl<'a> Restartable<'a> {
    pub fn new(start: StartPort<'a>) -> Result<Self> {
        let (hello, steps, given, slots) = Default::default();
        Ok(Self { start, port: start()?, hello, steps, given, slots, has_failed: false })
    }

    fn play_again(&mut self) -> Result<()> {
        self.port = (self.start)()?;
        self.port.start(&self.hello)?;
        let can_save = self.port.can(Ability::Save);
        for done in 0..=self.steps.len() {
            for (&slot, _) in self.slots.iter().filter(|&(_, &steps)| can_save && steps == done) {
                self.port.save(slot)?;
            }
            let Some((input, given)) = self.steps.get(done) else { break };
            if !can_save {
                let pads_of = &mut |tick| Some(self.steps.get(tick as usize - 1)?.0.pads);
                self.port.foresee(input.tick, pads_of);
            }
            for (name, json) in given {
                let data = Data::from_json(json.clone())
                    .map_err(|cause| Error::new(ErrorKind::Other, cause))?;
                self.port.give(name, data)?;
            }
            self.port.step(input)?;
        }
        Ok(())
    }
}

impl Port for Restartable<'_> {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.hello = hello.clone();
        self.port.start(hello)
    }

    fn give(&mut self, name: &str, data: Data) -> Result<()> {
        self.given.push((name.into(), json!(data)));
        self.port.give(name, data)
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        self.steps.push((*input, std::mem::take(&mut self.given)));
        self.port.step(input).inspect_err(|_| self.has_failed = true)
    }

    fn can(&self, ability: Ability) -> bool {
        ability == Ability::Save
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        self.slots.insert(slot, self.steps.len());
        if self.port.can(Ability::Save) { self.port.save(slot) } else { Ok(()) }
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        let steps = self.slots.get(&slot).copied().unwrap_or(0);
        self.steps.truncate(steps);
        self.slots.retain(|_, own| *own <= steps);
        match !std::mem::take(&mut self.has_failed) && self.port.can(Ability::Save) {
            true => self.port.restore(slot),
            false => self.play_again().map_err(|error| {
                error.note("  it had answered the same requests before, so it is not deterministic")
            }),
        }
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.port.data(name)
    }

    fn events(&self) -> Vec<Event> {
        self.port.events()
    }

    fn announce(&mut self, input: &Input) -> Result<()> {
        self.port.announce(input)
    }

    fn foresee(&mut self, tick: u64, pads_of: &mut dyn FnMut(u64) -> Option<Pads>) {
        self.port.foresee(tick, pads_of);
    }

    fn changed_bytes(&self, name: &str) -> Option<&[Range<usize>]> {
        self.port.changed_bytes(name)
    }

    fn writes_of(&mut self, tick: u64, field: &str, path: &str) -> Result<Vec<PortWrite>, String> {
        self.port.writes_of(tick, field, path)
    }
}
