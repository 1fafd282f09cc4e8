//! Recording what a user's stubs do during a call, so that an experiment can repeat it without them.

use std::sync::Arc;

use sameframe_machine::{Access, Address, DeviceEvent};
use sameframe_oracle::{Breakpoints, Change, Observer, Oracle, Result, Tooling};

/// Each call's changes are found by reading the whole journal, so only so many are kept.
const MAX_STUB_CALLS: usize = 256;

/// Each call of a stub: its function, and what it wrote to registers and memory.
#[derive(Default)]
pub(crate) struct StubCalls(Vec<(Address, Vec<Change>)>);

impl StubCalls {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replay(&self) -> Replay<'_> {
        let traps = self.0.iter().map(|&(at, _)| at).collect();
        let breakpoints = Arc::new(Breakpoints { traps, ..Breakpoints::default() });
        Replay { calls: self, is_repeated: vec![false; self.0.len()], breakpoints }
    }
}

/// Stands in for an observer, and fills `calls` if it is given.
pub(crate) struct Recording<'a, O: ?Sized> {
    pub observer: &'a mut O,
    pub calls: Option<&'a mut StubCalls>,
}

impl<O: Observer + ?Sized> Observer for Recording<'_, O> {
    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let has_room = |calls: &&mut &mut StubCalls| calls.0.len() < MAX_STUB_CALLS;
        let Some(calls) =
            self.calls.as_mut().filter(has_room).filter(|_| self.observer.has_stubs())
        else {
            return self.observer.replace(oracle, at);
        };
        let earlier = oracle.journal().len();
        self.observer.replace(oracle, at)?;
        if oracle.machine().canonical(oracle.pc()) != at {
            let changes = oracle.journal().into_iter().skip(earlier).map(|entry| entry.change);
            calls.0.push((at, changes.collect()));
        }
        Ok(())
    }

    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        self.observer.breakpoints(plant);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.observer.arrived(oracle, at)
    }

    fn has_stubs(&self) -> bool {
        self.observer.has_stubs()
    }

    fn gives_way(&self) -> bool {
        self.observer.gives_way()
    }

    fn may_call(&self) -> bool {
        self.observer.may_call()
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        self.observer.returned(oracle, tag)
    }

    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        self.observer.accessed(oracle, access)
    }

    fn device_event(&mut self, oracle: &mut Oracle, event: &DeviceEvent) -> Result<()> {
        self.observer.device_event(oracle, event)
    }
}

/// Does what each stub did, call by call, and then what it did last.
pub(crate) struct Replay<'a> {
    calls: &'a StubCalls,
    is_repeated: Vec<bool>,
    breakpoints: Arc<Breakpoints>,
}

impl Observer for Replay<'_> {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let own = || (0..self.calls.0.len()).filter(|&index| self.calls.0[index].0 == at);
        let Some(index) =
            own().find(|&index| !self.is_repeated[index]).or_else(|| own().next_back())
        else {
            return Ok(());
        };
        self.is_repeated[index] = true;
        // The registers of a call that the stub made itself were put back as that call ended.
        let mut depth = 0;
        for change in &self.calls.0[index].1 {
            match change {
                Change::BeginCall(..) => depth += 1,
                Change::EndCall => depth -= 1,
                Change::Poke(at, bytes) => oracle.write_bytes(*at, bytes)?,
                Change::Register(id, value) if depth == 0 => {
                    oracle.set_register_by_id(*id, *value)?
                }
                _ => {}
            }
        }
        oracle.return_now()
    }

    fn has_stubs(&self) -> bool {
        !self.calls.is_empty()
    }
}
