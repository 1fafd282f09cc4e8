//! Logging a tick's events: the calls that a scenario lists, and what the game tells its devices.

use sameframe_machine::{Address, DeviceEvent, Moment, Sender};
use sameframe_oracle::{Oracle, Result};
use sameframe_types::Event;

use super::Script;
use crate::Place;
use crate::expression::Context;

/// Far more than any game makes; an event on a wait loop would otherwise fill memory.
const MAX_EVENTS_PER_TICK: usize = 100_000;

/// A tick's events, and the moment of each.
#[derive(Clone, Default)]
pub(crate) struct EventLog {
    pub events: Vec<Event>,
    pub moments: Vec<Moment>,
    /// For a device's event, how it got there.
    pub senders: Vec<Option<Sender>>,
}

impl EventLog {
    fn check_room(&self, place: &Place, name: &str, tick: u64) -> Result<()> {
        if self.events.len() < MAX_EVENTS_PER_TICK {
            return Ok(());
        }
        Err(place.error(format_args!(
            "over {MAX_EVENTS_PER_TICK} events on tick {tick}; narrow `{name}` with `when`"
        )))
    }

    fn push(&mut self, event: Event, moment: Moment, sender: Option<Sender>) {
        self.events.push(event);
        self.moments.push(moment);
        self.senders.push(sender);
    }

    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.moments.clear();
        self.senders.clear();
    }
}

impl Script {
    pub(super) fn log_calls(&mut self, oracle: &Oracle, at: Address) -> Result<()> {
        for index in self.triggers.events.get(at) {
            let event = &self.plan.events[index];
            if !event.matches(at, oracle, self.tick) {
                continue;
            }
            self.pending.check_room(&event.place, &event.name, self.tick)?;
            self.hits.events[index] += 1;
            self.pending.push(event.event(oracle, self.tick), oracle.cycles(), None);
        }
        Ok(())
    }

    pub(super) fn log_device_event(&mut self, oracle: &Oracle, event: &DeviceEvent) -> Result<()> {
        let hits = &mut self.hits.events[self.plan.events.len()..];
        for (logged, hits) in self.plan.device_events.iter().zip(hits) {
            if self.tick > 0 && logged.matches(event, Context::new(oracle, self.tick)) {
                self.pending.check_room(&logged.place, &logged.name, self.tick)?;
                *hits += 1;
                let named = Event::new(&logged.name, event.args.iter().copied());
                self.pending.push(named, oracle.cycles(), Some(event.sender));
            }
        }
        Ok(())
    }
}
