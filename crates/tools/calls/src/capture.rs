//! Recording a function's real calls while the game plays.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use sameframe_formats::AtomicFile;
use sameframe_machine::Address;
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Tooling};
use sameframe_scenario::expression::Context;
use sameframe_why::interrupts_in_progress;

use crate::case_file::case_json;
use crate::invoke::{Location, MAX_EVENTS};
use crate::signature::{Case, Effects, Signature};

/// Calls that never return must not pile up.
const MAX_OPEN_CALLS: usize = 64;

/// A call that has not returned.
struct Open {
    signature: usize,
    tag: u64,
    stack_pointer: u128,
    interrupts: u8,
    case: Case,
    locations: Vec<Location>,
    events: Vec<sameframe_types::Event>,
    /// A stubbed function that is really running: which, and the tag of its return.
    inside_stub: Option<(usize, u64)>,
}

/// An observer that writes each call to a file, which appears under its name when finished.
pub struct Capture {
    signatures: Vec<Signature>,
    breakpoints: Arc<Breakpoints>,
    file: AtomicFile,
    open: Vec<Open>,
    /// Hashes of the lines written, if repeats are to be left out.
    seen: Option<HashSet<u64>>,
    max_cases: u64,
    pub cases: u64,
    /// Calls left out because an argument was behind a null pointer.
    pub unreadable: u64,
}

impl Capture {
    pub fn create(
        path: &Path,
        signatures: Vec<Signature>,
        max_cases: u64,
        distinct: bool,
    ) -> Result<Self> {
        let traps = signatures
            .iter()
            .flat_map(|signature| signature.traps().into_iter().chain([signature.spot.address]))
            .collect();
        let (breakpoints, file) =
            (Arc::new(Breakpoints { traps, ..Breakpoints::default() }), AtomicFile::create(path)?);
        Ok(Self {
            signatures,
            breakpoints,
            file,
            open: Vec::new(),
            seen: distinct.then(HashSet::new),
            max_cases,
            cases: 0,
            unreadable: 0,
        })
    }

    pub fn is_full(&self) -> bool {
        self.cases >= self.max_cases
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.file.commit()?)
    }

    /// Begins to record each function that starts at `at`.
    fn open_calls(&mut self, oracle: &mut Oracle, at: Address) {
        for index in 0..self.signatures.len() {
            let signature = &self.signatures[index];
            if !signature.spot.is_reached(at, Context::new(oracle, 0)) {
                continue;
            }
            let Some(call) = self.open_call(index, oracle) else {
                self.unreadable += 1;
                continue;
            };
            // A loop may lead back to the function's first instruction.
            if self
                .open
                .iter()
                .all(|open| (open.signature, open.stack_pointer) != (index, call.stack_pointer))
            {
                oracle.await_return(call.tag);
                self.open.drain(..self.open.len().saturating_sub(MAX_OPEN_CALLS));
                self.open.push(call);
            }
        }
    }

    /// Adds an event or a stub at `at` to the open calls. What an interrupt or a stubbed function
    /// does is no part of a call.
    fn log_calls(&mut self, oracle: &mut Oracle, at: Address) {
        let depth = interrupts_in_progress(oracle.machine());
        for call in self.open.iter_mut().filter(|call| {
            call.interrupts == depth && call.inside_stub.is_none() && call.events.len() < MAX_EVENTS
        }) {
            let signature = &self.signatures[call.signature];
            call.events.extend(
                signature
                    .events
                    .iter()
                    .filter(|event| event.matches(at, oracle, 0))
                    .map(|event| event.event(oracle, 0)),
            );
            if let Some(stub) = signature
                .stubs
                .iter()
                .position(|stub| at != signature.spot.address && stub.call.matches(at, oracle, 0))
            {
                call.events.push(signature.stubs[stub].call.event(oracle, 0));
                oracle.await_return(call.inside_stub.insert((stub, Oracle::new_tag())).1);
            }
        }
    }

    fn open_call(&self, index: usize, oracle: &Oracle) -> Option<Open> {
        let (signature, machine) = (&self.signatures[index], oracle.machine());
        let locations =
            signature.items.iter().map(|item| item.locate(oracle)).collect::<Option<Vec<_>>>()?;
        let mut case = Case { values: Vec::new(), stubs: vec![Vec::new(); signature.stubs.len()] };
        for (item, &location) in
            signature.items.iter().zip(&locations).filter(|(item, _)| item.is_input)
        {
            item.read(oracle, location, &mut case.values).ok()?;
        }
        let (stack_pointer, interrupts) = (
            machine.register(machine.isa().stack_pointer()),
            interrupts_in_progress(oracle.machine()),
        );
        Some(Open {
            signature: index,
            tag: Oracle::new_tag(),
            stack_pointer,
            interrupts,
            case,
            locations,
            events: Vec::new(),
            inside_stub: None,
        })
    }

    fn close_call(&mut self, call: Open, oracle: &Oracle) -> Result<()> {
        let signature = &self.signatures[call.signature];
        let effects = Effects {
            values: signature.read_outputs(oracle, &call.locations)?,
            events: call.events,
        };
        let has_events = signature.event_names().next().is_some();
        let line =
            case_json(&signature.port_call(&call.case), &signature.reply(&effects), has_events)
                .to_string();
        let hash = std::hash::BuildHasher::hash_one(
            &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
            &line,
        );
        if !self.is_full() && self.seen.as_mut().is_none_or(|seen| seen.insert(hash)) {
            self.cases += 1;
            writeln!(self.file, "{line}")
                .map_err(|error| sameframe_formats::Error::io(self.file.path(), &error))?;
        }
        Ok(())
    }
}

impl Observer for Capture {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.open_calls(oracle, at);
        self.log_calls(oracle, at);
        Ok(())
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        for call in &mut self.open {
            if let Some((index, _)) = call.inside_stub.take_if(|&mut (_, awaited)| awaited == tag) {
                let stub = &self.signatures[call.signature].stubs[index];
                if !stub.returns.is_empty() || stub.range.is_some() {
                    call.case.stubs[index]
                        .push(oracle.machine().register(stub.result_register(oracle)) as u32);
                }
            }
        }
        match self.open.iter().position(|call| call.tag == tag) {
            Some(index) => {
                let call = self.open.remove(index);
                self.close_call(call, oracle)
            }
            None => Ok(()),
        }
    }
}
