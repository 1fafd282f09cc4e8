//! Anything that wants to hear of stops: a user's hooks, a scenario, a recorder.

use std::sync::{Arc, Weak};

use sameframe_machine::{Access, Address, DeviceEvent, Devices, Machine, Watch};

use crate::lent::lend;
use crate::{Oracle, Result};

/// The traps, watches and device logs that one observer needs. They stay planted while it lives.
#[derive(Clone, Debug, Default)]
pub struct Breakpoints {
    pub traps: Vec<Address>,
    pub watches: Vec<Watch>,
    pub devices: Devices,
}

/// Hears of every stop, other observers' too, and picks out its own.
pub trait Observer {
    /// Gives each of its plans to `plant`. A changed plan must be a new allocation.
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>));

    /// The instruction at the canonical address `at` is about to run.
    fn arrived(&mut self, _oracle: &mut Oracle, _at: Address) -> Result<()> {
        Ok(())
    }

    /// Called after every observer's [`Observer::arrived`], to replace the function at `at`.
    fn replace(&mut self, _oracle: &mut Oracle, _at: Address) -> Result<()> {
        Ok(())
    }

    /// Whether it ever replaces one. If it is the first of a pair, its stubs then hold inside the
    /// calls that the second makes.
    fn has_stubs(&self) -> bool {
        false
    }

    /// Whether, as the first of a pair, it replaces only the functions that the second does not.
    fn gives_way(&self) -> bool {
        false
    }

    /// Whether its callbacks may call the game's functions.
    fn may_call(&self) -> bool {
        false
    }

    /// The function in which [`Tooling::await_return`](crate::Tooling::await_return) was given
    /// `tag` has just returned.
    fn returned(&mut self, _oracle: &mut Oracle, _tag: u64) -> Result<()> {
        Ok(())
    }

    /// The last step touched watched memory.
    fn accessed(&mut self, _oracle: &mut Oracle, _access: &Access) -> Result<()> {
        Ok(())
    }

    /// The last step reached a logged device.
    fn device_event(&mut self, _oracle: &mut Oracle, _event: &DeviceEvent) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {
    fn breakpoints(&self, _plant: &mut dyn FnMut(&Arc<Breakpoints>)) {}
}

impl<A: Observer + ?Sized, B: Observer + ?Sized> Observer for (&mut A, &mut B) {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        self.0.breakpoints(plant);
        self.1.breakpoints(plant);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.0.arrived(oracle, at)?;
        with_second(self, oracle, |second, oracle| second.arrived(oracle, at))
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let gives_way = self.0.gives_way();
        if !gives_way {
            self.0.replace(oracle, at)?;
        }
        if oracle.is_at(at) {
            with_second(self, oracle, |second, oracle| second.replace(oracle, at))?;
        }
        if gives_way && oracle.is_at(at) { self.0.replace(oracle, at) } else { Ok(()) }
    }

    fn has_stubs(&self) -> bool {
        self.0.has_stubs() || self.1.has_stubs()
    }

    fn may_call(&self) -> bool {
        self.0.may_call() || self.1.may_call()
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        self.0.returned(oracle, tag)?;
        with_second(self, oracle, |second, oracle| second.returned(oracle, tag))
    }

    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        self.0.accessed(oracle, access)?;
        with_second(self, oracle, |second, oracle| second.accessed(oracle, access))
    }

    fn device_event(&mut self, oracle: &mut Oracle, event: &DeviceEvent) -> Result<()> {
        self.0.device_event(oracle, event)?;
        self.1.device_event(oracle, event)
    }
}

/// Tells the second of a pair, with the first's stubs in force.
#[inline]
fn with_second<A: Observer + ?Sized, B: Observer + ?Sized>(
    (first, second): &mut (&mut A, &mut B),
    oracle: &mut Oracle,
    tell: impl FnOnce(&mut B, &mut Oracle) -> Result<()>,
) -> Result<()> {
    if !(second.may_call() && first.has_stubs()) {
        return tell(second, oracle);
    }
    lend(oracle, &mut |oracle, at| first.replace(oracle, at), |oracle| tell(second, oracle))
}

/// What is planted in the machine: the union of all living plans.
///
/// Moving a trap throws compiled code away, so a plan stays while its observer sits out a run.
#[derive(Default)]
pub(crate) struct Planted {
    plans: Vec<Weak<Breakpoints>>,
    /// Canonical and sorted, like `return_sites`.
    traps: Vec<Address>,
    return_sites: Vec<Address>,
}

impl Planted {
    #[inline]
    pub fn update(&mut self, machine: &mut dyn Machine, observer: &dyn Observer) {
        let known = self.plans.len();
        self.plans.retain(|plan| plan.strong_count() > 0);
        let mut changed = self.plans.len() != known;
        observer.breakpoints(&mut |plan| {
            if !self.plans.iter().any(|known| known.as_ptr() == Arc::as_ptr(plan)) {
                self.plans.push(Arc::downgrade(plan));
                changed = true;
            }
        });
        if changed {
            self.replant(machine);
        }
    }

    pub fn add_return_site(&mut self, machine: &mut dyn Machine, at: Address) {
        if let Err(index) = self.return_sites.binary_search(&at) {
            self.return_sites.insert(index, at);
            machine.add_trap(at);
        }
    }

    #[cold]
    fn replant(&mut self, machine: &mut dyn Machine) {
        let plans: Vec<_> = self.plans.iter().filter_map(Weak::upgrade).collect();
        let mut traps: Vec<_> =
            plans.iter().flat_map(|plan| &plan.traps).map(|&at| machine.canonical(at)).collect();
        // Plans of thousands of traps come sorted, which this sort notices, and differ in only a few.
        traps.sort();
        traps.dedup();
        for old in missing(&self.traps, &traps) {
            if self.return_sites.binary_search(&old).is_err() {
                machine.remove_trap(old);
            }
        }
        missing(&traps, &self.traps).for_each(|new| machine.add_trap(new));
        self.traps = traps;
        let watches: Vec<_> = plans.iter().flat_map(|plan| &plan.watches).copied().collect();
        machine.set_watches(&watches);
        let devices = plans.iter().map(|plan| plan.devices);
        machine.set_logged_devices(devices.fold(Devices::NONE, Devices::union));
    }
}

/// The addresses of one sorted list that another lacks.
fn missing(these: &[Address], others: &[Address]) -> impl Iterator<Item = Address> {
    let mut others = others.iter().copied().peekable();
    these.iter().copied().filter(move |&at| {
        while others.next_if(|&other| other < at).is_some() {}
        others.peek() != Some(&at)
    })
}
