//! Lending the original's functions to a port.
//!
//! The original that is being compared has already played the tick when the port does. So functions are
//! lent from a second run, which starts at the first request and then follows the port's input.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Hooks, Result, Tooling};
use sameframe_port::{Input, Lend, Lender, PortCall, PortReply};
use sameframe_scenario::{Advance, Checkpoint, Scenario, Session};
use serde::Serialize;

use crate::{Functions, NamedCall, Tracer};

/// A function that a port borrowed.
#[derive(Clone, Debug, Serialize)]
pub struct Borrowed {
    #[serde(rename = "fn")]
    pub name: String,
    pub calls: u64,
}

impl Borrowed {
    /// `rsin (12 calls)`.
    pub fn describe(&self) -> String {
        format!("{} ({})", self.name, sameframe_types::plural(self.calls, "call"))
    }
}

/// The host's side of a [`Lender`].
#[derive(Clone)]
pub struct Library(Arc<Mutex<Desk>>);

/// Each tick on which the pads changed, and to what.
type Presses = Vec<(u64, Pads)>;

struct Desk {
    scenario: Scenario,
    copy: Option<Follower>,
    presses: Presses,
    saved: HashMap<u32, Presses>,
    /// The first tick whose pads may no longer be those that the copy played.
    stale_from: u64,
    tick: u64,
    /// Ticks that are played again, to explain a difference, are not counted again.
    counted_through: u64,
    is_counting: bool,
    under_test: Vec<String>,
    calls: BTreeMap<String, u64>,
}

struct Follower {
    session: Session,
    start: Checkpoint,
    functions: Functions,
    tracer: Option<Tracer>,
}

impl Library {
    /// Until it is told otherwise, it lends after `ticks` of the scenario's own input.
    pub fn new(scenario: &Scenario, ticks: u64) -> Self {
        Self(Arc::new(Mutex::new(Desk {
            scenario: scenario.clone(),
            copy: None,
            presses: Vec::new(),
            saved: HashMap::new(),
            stale_from: u64::MAX,
            tick: ticks + 1,
            counted_through: 0,
            is_counting: true,
            under_test: Vec::new(),
            calls: BTreeMap::new(),
        })))
    }

    pub fn lender(&self) -> Lender {
        Lender::of(self.0.clone())
    }

    /// To be called before the port plays a tick.
    pub fn begin_tick(&self, &Input { tick, pads, .. }: &Input) {
        let desk = &mut *self.desk();
        if pads_at(&desk.presses, tick) != Some(pads) {
            desk.presses.truncate(desk.presses.partition_point(|&(from, _)| from < tick));
            desk.presses.push((tick, pads));
            desk.stale_from = desk.stale_from.min(tick);
        }
        (desk.tick, desk.is_counting) = (tick, tick > desk.counted_through);
        desk.counted_through = desk.counted_through.max(tick);
    }

    /// Ends the counting of the tick's calls, which a search for the port's line would make again.
    pub fn end_tick(&self) {
        self.desk().is_counting = false;
    }

    /// Keeps the input so far, along with a slot of the port's.
    pub fn save(&self, slot: u32) {
        let desk = &mut *self.desk();
        desk.saved.insert(slot, desk.presses.clone());
    }

    pub fn restore(&self, slot: u32) {
        let desk = &mut *self.desk();
        let saved = desk.saved.get(&slot).cloned().unwrap_or_default();
        let shared = saved.iter().zip(&desk.presses).take_while(|(a, b)| a == b).count();
        let parting = [&saved, &desk.presses].into_iter().filter_map(|own| own.get(shared));
        desk.stale_from = parting.map(|&(tick, _)| tick).fold(desk.stale_from, u64::min);
        desk.presses = saved;
    }

    /// Refuses these, since a function that is borrowed could not differ.
    pub fn set_under_test(&self, names: Vec<String>) {
        self.desk().under_test = names;
    }

    /// What has been borrowed since this was last asked, by name.
    pub fn take_borrowed(&self) -> Vec<Borrowed> {
        let calls = std::mem::take(&mut self.desk().calls);
        calls.into_iter().map(|(name, calls)| Borrowed { name, calls }).collect()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.desk().copy.as_ref().map(|copy| copy.functions.take_warnings()).unwrap_or_default()
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn pads_at(presses: &Presses, tick: u64) -> Option<Pads> {
    presses[..presses.partition_point(|&(from, _)| from <= tick)].last().map(|&(_, pads)| pads)
}

impl Desk {
    /// The copy, as the port's tick began.
    fn catch_up(&mut self) -> Result<&mut Follower> {
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => {
                let mut session = Session::start(&self.scenario)?;
                let (start, functions) = (session.checkpoint(), Functions::of(&session));
                Follower { session, start, functions, tracer: None }
            }
        };
        let copy = self.copy.insert(copy);
        let stale_from = std::mem::replace(&mut self.stale_from, u64::MAX);
        if copy.session.ticks() >= self.tick.min(stale_from) {
            copy.session.restore(&copy.start)?;
        }
        while let tick = copy.session.ticks() + 1
            && tick < self.tick
        {
            let input = copy.session.input();
            let own = pads_at(&self.presses, tick);
            let own = own.filter(|&pads| !input.is_movie() && pads != input.for_port(tick));
            if copy.session.advance(own.as_ref(), &mut (), None)? != Advance::TickEnded {
                break;
            }
        }
        Ok(copy)
    }
}

impl Follower {
    /// Whether it is at the address of one of these, as another name or a number may be.
    fn is_one_of(&self, function: &str, others: &[String]) -> bool {
        let address = |name: &str| {
            Some(self.session.oracle().machine().canonical(self.session.address(name).ok()?))
        };
        others.iter().filter_map(|other| address(other)).any(|at| address(function) == Some(at))
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        if call.address.is_none() {
            let call = NamedCall::of(call.clone());
            return self.functions.call_with(self.session.oracle_mut(), &call, &mut Hooks::new());
        }
        let at = self.functions.address(self.session.oracle(), &call.function)?;
        let tracer = self.tracer.get_or_insert_with(|| Tracer::new(&mut self.session));
        tracer.tick = self.session.ticks() + 1;
        tracer.go_to(self.session.oracle_mut())?;
        let oracle = tracer.oracle_mut();
        let stack_pointer = |name: &String| {
            oracle.machine().isa().register_named(name)
                == Some(oracle.machine().isa().stack_pointer())
        };
        let (stack, others): (Vec<_>, Vec<_>) =
            call.registers.iter().partition(|(name, _)| stack_pointer(name));
        let memory: Vec<_> = call.memory.iter().map(|(at, bytes)| (*at, &bytes[..])).collect();
        tracer.enter(at, stack.first().map(|(_, value)| *value as u32), &memory)?;
        let isa = tracer.oracle_mut().machine().isa();
        for (name, value) in others {
            // The call has a return address of its own.
            if isa
                .register_named(name)
                .is_none_or(|id| Some(id) != isa.architecture().return_address)
            {
                tracer.oracle_mut().set_register(name, *value)?;
            }
        }
        let footprint = tracer.trace(false, &mut |_, _| {})?;
        let name = |id: u8| isa.registers()[usize::from(id)].name;
        let registers: Vec<_> =
            footprint.written.iter().map(|own| (name(own.id), own.value)).collect();
        Ok(PortReply::of_writes(&registers, &footprint.writes).with_events(footprint.events))
    }
}

impl Lend for Desk {
    fn lend(&mut self, call: &PortCall) -> Result<PortReply> {
        let name = &call.function;
        let refusal = || {
            let cause =
                format!("`{name}` is the function that is being checked, so it cannot be borrowed");
            Error::new(ErrorKind::Port, cause)
        };
        let failure = |error: Error| {
            Error::new(ErrorKind::Port, format!("`{name}` could not be borrowed: {error}"))
        };
        if self.under_test.contains(name) {
            return Err(refusal());
        }
        let under_test = self.under_test.clone();
        let copy = self.catch_up().map_err(failure)?;
        if copy.is_one_of(name, &under_test) {
            return Err(refusal());
        }
        let reply = copy.call(call).map_err(failure)?;
        *self.calls.entry(name.clone()).or_default() += u64::from(self.is_counting);
        Ok(reply)
    }

    fn set_tick(&mut self, tick: u64) {
        self.tick = tick;
    }
}
