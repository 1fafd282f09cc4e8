//! Recording a function's real calls while the game plays.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use sameframe_formats::AtomicFile;
use sameframe_harness::{Case, Frame, Functions, MAX_EVENTS, Signature, Tracer};
use sameframe_machine::{Address, Moment, ReturnPoint};
use sameframe_oracle::{Breakpoints, Error, ErrorKind, Observer, Oracle, Result, Tooling};
use sameframe_port::PortReply;
use sameframe_scenario::expression::{Context, Expr};
use sameframe_scenario::{Advance, Session};
use sameframe_types::plural;
use sameframe_why::interrupts_in_progress;

use crate::case_file::case_json;
use crate::undeclared;

/// Calls that never return must not pile up.
const MAX_OPEN_CALLS: usize = 64;

/// Following a call that does not return takes its whole budget, so a function is given up after this many.
const MAX_UNFINISHED: u32 = 3;

/// A function with no signature.
struct Undeclared {
    name: String,
    address: Address,
    /// It has a value while the function's overlay is resident.
    residence: Expr,
    /// The last call that was followed, and when it returned.
    last: Option<(ReturnPoint, Moment)>,
    unfinished: u32,
}

/// The calls that were left out, or that a port may be unable to repeat.
#[derive(Default)]
struct Doubts {
    unreadable: u64,
    unfinished: u64,
    disturbed: u64,
    reading_devices: u64,
    writing_devices: u64,
    empty: u64,
}

/// A call that has not returned.
struct Open {
    signature: usize,
    tag: u64,
    stack_pointer: u128,
    interrupts: u8,
    case: Case,
    frame: Frame,
    events: Vec<sameframe_types::Event>,
    /// A stubbed function that is really running: which, and the tag of its return.
    inside_stub: Option<(usize, u64)>,
}

/// An observer that writes each call to a file, which appears under its name when finished.
pub struct Capture {
    signatures: Vec<Arc<Signature>>,
    undeclared: Vec<Undeclared>,
    tracer: Option<Tracer>,
    has_events: bool,
    breakpoints: Arc<Breakpoints>,
    file: AtomicFile,
    open: Vec<Open>,
    /// Hashes of the lines written, if repeats are to be left out.
    seen: Option<HashSet<u64>>,
    max_cases: u64,
    cases: u64,
    doubts: Doubts,
}

impl Capture {
    /// How many calls are recorded unless the user says.
    pub const MAX_CASES: u64 = 1_000_000;

    /// Each name is one of the scenario's `[functions]`, or else a symbol or an address.
    pub fn create(
        path: &Path,
        session: &mut Session,
        names: &[String],
        max_cases: u64,
        distinct: bool,
    ) -> Result<Self> {
        let functions = Functions::of(session);
        let (mut signatures, mut undeclared, mut traps) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            if functions.is_declared(name) {
                let signature = functions.declared(name)?.signature;
                traps.extend(signature.traps().into_iter().chain([signature.spot.address]));
                signatures.push(signature);
            } else {
                let address = session.oracle().machine().canonical(session.address(name)?);
                let residence = session.scope().parse(name)?;
                traps.push(address);
                undeclared.push(Undeclared {
                    name: name.clone(),
                    address,
                    residence,
                    last: None,
                    unfinished: 0,
                });
            }
        }
        let tracer = (!undeclared.is_empty()).then(|| Tracer::new(session));
        traps.extend(tracer.iter().flat_map(Tracer::stub_addresses));
        Ok(Self {
            signatures,
            undeclared,
            tracer,
            has_events: !session.stubs().is_empty() || !session.logged_events().is_empty(),
            breakpoints: Arc::new(Breakpoints { traps, ..Breakpoints::default() }),
            file: AtomicFile::create(path)?,
            open: Vec::new(),
            seen: distinct.then(HashSet::new),
            max_cases,
            cases: 0,
            doubts: Doubts::default(),
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        let Doubts { unreadable, unfinished, disturbed, reading_devices, writing_devices, empty } =
            self.doubts;
        let doubts = [
            (unreadable, "left out, with an argument behind a null pointer"),
            (unfinished, "left out, which faulted or did not return within the `budget`"),
            (disturbed, "left out, during which an interrupt or DMA changed what was being read"),
            (reading_devices, "read a device, whose values are not recorded"),
            (
                writing_devices,
                "wrote to a device in a way that could not be recorded, so a port is not held to it",
            ),
            (
                empty,
                "left nothing that the game uses, so any port passes; declare the function to check its result",
            ),
        ];
        let told = doubts.into_iter().filter(|&(calls, _)| calls > 0);
        told.map(|(calls, what)| format!("{} {what}", plural(calls, "call"))).collect()
    }

    /// Follows the call of each undeclared function that starts at `at`, ahead of the real machine.
    fn trace_calls(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        for index in 0..self.undeclared.len() {
            let (is_full, function) = (self.is_full(), &mut self.undeclared[index]);
            let Some(tracer) = self.tracer.as_mut().filter(|_| function.address == at && !is_full)
            else {
                continue;
            };
            let point = oracle.machine().return_point();
            // A loop may lead back to the function's first instruction.
            let is_loop =
                function.last.is_some_and(|(last, end)| last == point && oracle.cycles() < end);
            if is_loop || function.residence.evaluate(Context::new(oracle, 0)).is_none() {
                continue;
            }
            if function.unfinished == MAX_UNFINISHED {
                self.doubts.unfinished += 1;
                continue;
            }
            tracer.go_to(oracle)?;
            let footprint = match tracer.trace(true, &mut |_, _| {}) {
                Err(error) if error.kind() == ErrorKind::GuestFault => {
                    function.unfinished += 1;
                    self.doubts.unfinished += 1;
                    continue;
                }
                traced => traced?,
            };
            (function.last, function.unfinished) = (Some((point, footprint.end)), 0);
            if footprint.is_disturbed {
                self.doubts.disturbed += 1;
                continue;
            }
            self.doubts.reading_devices += u64::from(footprint.reads_devices);
            self.doubts.writing_devices += u64::from(footprint.has_unknown_device_writes);
            self.doubts.empty += u64::from(
                footprint.writes.is_empty()
                    && footprint.results.is_empty()
                    && footprint.device_writes.is_empty()
                    && footprint.events.is_empty(),
            );
            let line = undeclared::line(
                &function.name,
                at,
                &footprint,
                oracle.machine().isa(),
                self.has_events,
            );
            self.write(&line)?;
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.count_stub(oracle, at);
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.cases >= self.max_cases
    }

    fn play_tick(&mut self, session: &mut Session) -> Result<Advance> {
        self.tracer.iter_mut().for_each(|tracer| tracer.tick = session.ticks() + 1);
        session.advance(None, self, None)
    }

    /// Plays the scenario to its end, or until there are enough calls.
    pub fn play(&mut self, session: &mut Session, progress: &mut dyn FnMut(u64)) -> Result<()> {
        let length = session.planned_ticks().ok_or_else(|| {
            Error::bad_input(format!(
                "{}: say how long to run, with `ticks` or --ticks",
                session.scenario().name()
            ))
        })?;
        while session.ticks() < length
            && !self.is_full()
            && self.play_tick(session)? == Advance::TickEnded
        {
            progress(session.ticks());
        }
        Ok(())
    }

    /// Completes the file, and gives how many calls it has. It is an error to have none.
    pub fn finish(self, session: &Session) -> Result<u64> {
        if self.cases == 0 {
            let declared = self.signatures.iter().map(|signature| signature.name.as_str());
            let names: Vec<_> =
                declared.chain(self.undeclared.iter().map(|own| own.name.as_str())).collect();
            let cause = format!(
                "no call of {} was made and returned in {} ticks",
                names.join(" or "),
                session.ticks()
            );
            return Err(Error::new(ErrorKind::NothingChecked, cause));
        }
        self.file.commit()?;
        Ok(self.cases)
    }

    /// Begins to record each function that starts at `at`.
    fn open_calls(&mut self, oracle: &mut Oracle, at: Address) {
        for index in 0..self.signatures.len() {
            let signature = &self.signatures[index];
            if !signature.spot.is_reached(at, Context::new(oracle, 0)) {
                continue;
            }
            let Some(call) = self.open_call(index, oracle) else {
                self.doubts.unreadable += 1;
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
        let (frame, case) = signature.read_inputs(oracle)?;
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
            frame,
            events: Vec::new(),
            inside_stub: None,
        })
    }

    fn close_call(&mut self, call: Open, oracle: &Oracle) -> Result<()> {
        let signature = &self.signatures[call.signature];
        let result = signature.read_result(oracle, &call.frame, &call.case)?;
        let reply = PortReply::new(result).with_events(call.events);
        let has_events = signature.event_names().next().is_some();
        self.write(
            &case_json(&signature.port_call(&call.case, &[]), &reply, has_events).to_string(),
        )
    }

    fn write(&mut self, line: &str) -> Result<()> {
        let hash = || {
            std::hash::BuildHasher::hash_one(
                &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
                line,
            )
        };
        if !self.is_full() && self.seen.as_mut().is_none_or(|seen| seen.insert(hash())) {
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
        self.trace_calls(oracle, at)
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        for call in &mut self.open {
            if let Some((index, _)) = call.inside_stub.take_if(|&mut (_, awaited)| awaited == tag) {
                let stub = &self.signatures[call.signature].stubs[index];
                if !stub.returns.is_empty() || stub.range.is_some() || stub.works_out_results() {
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
