//! Putting one build's call to the other, and going down to the innermost call that differs.
//!
//! The other build is given what the call read, with its pointers moved. Nothing says which words are
//! pointers, so a call differs only if it does under every guess at that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use sameframe_formats::SymbolKind;
use sameframe_harness::{Footprint, RegisterValue, Run, Tracer};
use sameframe_machine::{Address, ReturnPoint};
use sameframe_oracle::{ErrorKind, Oracle, Result, Snapshot, Tooling};
use sameframe_scenario::Session;
use sameframe_types::{Event, Value};
use sameframe_why::{Hex, is_called};
use serde_json::{Value as Json, json};

use super::data::FileData;
use super::devices::{self, Agreement};
use super::mapping::Mapping;
use crate::Failure;
use crate::undeclared::{UNKNOWN_DEVICE_WRITES, bytes_of, describe_device_write};

/// A call that takes longer is taken never to return, unless the scenario has a `budget`.
const MAX_CYCLES: u64 = 8_000_000;
/// The calls inside one call that are looked at, and how deep.
const MAX_INNER_CALLS: usize = 4000;
const MAX_DEPTH: usize = 64;
/// How much of the caller's stack goes along with all of the variables.
const CALLERS_STACK_BYTES: u32 = 1024;

const UNNAMED_WRITES: &str = "its writes to variables that the two builds do not both name";
const DMA_ADDRESSES: &str = "the addresses that it gives for DMA, which differ between the builds";
const UNKNOWN_RESULT: &str = "what it returns to the scenario, which differs but may be only a leftover; declare the tick's function under [functions] to say whether it has a result";

#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// Every word that could be a pointer is one.
    All,
    /// The same, and one between two variables is the end of the first.
    Ends,
    /// Only those that point at something which the call touched.
    Followed,
    /// All, and those in a mirror that no symbol is in. Small negative numbers look like those.
    Mirrors,
    /// None into code or ROM, whose addresses in a cartridge look like small numbers.
    Variables,
}

/// How the other build is set up for a call.
#[derive(Clone, Copy)]
struct Setup {
    guess: Guess,
    /// It gets every variable, in case it reads more than this build does.
    is_whole: bool,
}

const QUICK: Setup = Setup { guess: Guess::All, is_whole: false };
const WHOLE: Setup = Setup { guess: Guess::All, is_whole: true };

pub(super) struct Build {
    pub tracer: Tracer,
    /// To the other build.
    pub mapping: Mapping,
    /// The other build's address and the name of each of its functions, and whether it is known to be one.
    pub entries: HashMap<Address, (Address, String, bool)>,
    /// Its state near the call, for all that the call does not bring along.
    pub base: Snapshot,
    pub file_data: FileData,
}

impl Build {
    pub fn new(own: &mut Session, other: &Session) -> Self {
        let (mapping, mut tracer) = (Mapping::between(own, other), Tracer::new(own));
        let second = own.oracle().machine().info().cycles_per_second;
        tracer.budget = own.oracle().budget().unwrap_or(MAX_CYCLES.min(second / 4));
        let entries = mapping.entries().into_iter().map(|(at, symbol)| {
            (at, (symbol.other.start, symbol.name.clone(), symbol.kind == SymbolKind::Function))
        });
        let file_data = FileData::compare(&mapping, own.oracle());
        Self {
            tracer,
            entries: entries.collect(),
            mapping,
            file_data,
            base: own.oracle_mut().snapshot(),
        }
    }
}

/// A call in one of the builds, at its first instruction.
#[derive(Clone)]
pub(super) struct Call {
    /// 0 in the original, and 1 in the other.
    pub side: usize,
    pub function: Address,
    pub entry: Snapshot,
}

pub(super) enum Verdict {
    /// With what was not compared.
    Same(Vec<&'static str>),
    /// With why it could not be checked.
    Unsure(&'static str),
    /// It did not return within the budget.
    Endless,
    Differs(Box<Failure>),
}

/// What differs, in terms of the build that made the call.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Byte(Address),
    Register(u8),
    Event(usize),
    DeviceWrite(usize),
}

/// How one call came out in the two builds.
#[derive(Default)]
struct Differences {
    /// Each with its value in the calling build, and in the other.
    parts: BTreeMap<Part, [Json; 2]>,
    /// What could not be compared.
    unchecked: Vec<&'static str>,
}

pub(super) struct Pair(pub [Build; 2]);

impl Pair {
    pub fn name(&self, call: &Call) -> &str {
        &self.0[call.side].entries[&call.function].1
    }

    pub fn examine(&mut self, call: &Call) -> Result<Verdict> {
        let Some(ours) = self.trace_own(call, None)? else { return Ok(Verdict::Endless) };
        self.0[call.side].file_data.note_reads(&ours.reads);
        if ours.is_disturbed {
            return Ok(Verdict::Unsure(
                "all that it does, since an interrupt changes what it reads",
            ));
        }
        let mut first = None;
        for setup in [
            QUICK,
            WHOLE,
            Setup { guess: Guess::Followed, ..WHOLE },
            Setup { guess: Guess::Ends, ..WHOLE },
            Setup { guess: Guess::Mirrors, ..WHOLE },
            Setup { guess: Guess::Variables, ..WHOLE },
        ] {
            let outcome = self.differences(call, &ours, setup, None)?;
            match outcome {
                Ok(found) if found.parts.is_empty() => return Ok(Verdict::Same(found.unchecked)),
                Ok(_) if ours.reads_devices => {
                    return Ok(Verdict::Unsure(
                        "what it leaves, which differs after it has read a device",
                    ));
                }
                _ if setup.is_whole && first.is_none() => first = Some(outcome),
                _ => {}
            }
        }
        let mapping = &self.0[call.side].mapping;
        let is_unknown = |(&at, &value): (&Address, &u8)| {
            mapping.place(at).is_none() && !mapping.is_constant(at, value)
        };
        if ours.reads_devices || bytes_of(&ours.reads).iter().any(is_unknown) {
            return Ok(Verdict::Unsure(
                "what it leaves, which differs after it has read a device, or a variable that the other build does not name",
            ));
        }
        let mut failure = match first {
            Some(Ok(found)) => {
                let mut found = self.without_leftovers(call, &ours, found)?;
                let Some((part, values)) = found.parts.pop_first() else {
                    return Ok(Verdict::Same(found.unchecked));
                };
                self.failure(call, part, values)
            }
            Some(Err(fault)) => {
                let whose = if call.side == 0 { "the other build" } else { "the original" };
                Failure {
                    path: "result".into(),
                    error: Some(format!("in {whose}, {fault}")),
                    ..Failure::default()
                }
            }
            None => unreachable!("some setups are whole"),
        };
        let isa = self.0[call.side].tracer.oracle_mut().machine().isa();
        let line = crate::undeclared::line(
            self.name(call),
            call.function,
            &ours,
            isa,
            !ours.events.is_empty(),
        );
        failure.case = serde_json::from_str(&line).unwrap_or_default();
        Ok(Verdict::Differs(Box::new(failure)))
    }

    /// The first call inside this one that differs though none inside it does, with the names of those
    /// that lead to it. A function that one build inlines is found among the other's calls.
    pub fn innermost_within(
        &mut self,
        call: &Call,
        depth: usize,
        is_differing: bool,
    ) -> Result<Option<(String, Failure)>> {
        if depth == MAX_DEPTH {
            return Ok(None);
        }
        let mut found = self.first_differing(call, depth)?;
        if found.is_none()
            && is_differing
            && let Some(ours) = self.trace_own(call, None)?
        {
            let other = 1 - call.side;
            self.enter_other(call, &ours, WHOLE)?;
            let (function, tracer) =
                (self.0[call.side].entries[&call.function].0, &mut self.0[other].tracer);
            let twin = Call { side: other, function, entry: tracer.oracle_mut().snapshot() };
            let outer = tracer.final_results.replace(ours.results);
            found = self.first_differing(&twin, depth)?;
            self.0[other].tracer.final_results = outer;
        }
        Ok(found.map(|(name, mut failure)| {
            failure.callers.insert(0, self.name(call).into());
            (name, failure)
        }))
    }

    fn first_differing(&mut self, call: &Call, depth: usize) -> Result<Option<(String, Failure)>> {
        for inner in self.inner_calls(call)? {
            let found = match self.examine(&inner)? {
                Verdict::Same(_) => None,
                Verdict::Unsure(_) | Verdict::Endless => {
                    self.innermost_within(&inner, depth + 1, false)?
                }
                Verdict::Differs(failure) => self
                    .innermost_within(&inner, depth + 1, true)?
                    .or(Some((self.name(&inner).into(), *failure))),
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The calls of shared functions that it makes itself, or through functions that are not shared.
    fn inner_calls(&mut self, call: &Call) -> Result<Vec<Call>> {
        let Build { tracer, entries, .. } = &mut self.0[call.side];
        tracer.restore(&call.entry)?;
        let own = tracer.oracle_mut().machine().return_point();
        let stubs: Vec<_> = tracer.stub_addresses().collect();
        let (mut calls, mut inside) = (Vec::new(), None::<ReturnPoint>);
        // One that faults has made its calls all the same.
        _ = tracer.trace(false, &mut |oracle, pc| {
            let machine = oracle.machine();
            let (at, stack) = (machine.canonical(pc), machine.stack_pointer());
            inside.take_if(|point| {
                machine.canonical(point.address) == at && point.stack_pointer == stack
            });
            let Some(&(.., is_function)) =
                entries.get(&at).filter(|_| inside.is_none() && calls.len() < MAX_INNER_CALLS)
            else {
                return;
            };
            let is_itself = at == call.function && machine.return_point() == own;
            if !is_itself && !stubs.contains(&at) && (is_function || is_called(machine, at)) {
                inside = Some(machine.return_point());
                calls.push(Call { side: call.side, function: at, entry: oracle.snapshot() });
            }
        });
        Ok(calls)
    }

    /// `None` if it faults or does not return. `filling` is put in the stack below it first.
    fn trace_own(
        &mut self,
        call: &Call,
        filling: Option<(Address, u8)>,
    ) -> Result<Option<Footprint>> {
        let tracer = &mut self.0[call.side].tracer;
        tracer.restore(&call.entry)?;
        filling.map(|(floor, byte)| fill_stack(tracer.oracle_mut(), floor, byte)).transpose()?;
        match tracer.trace(true, &mut |_, _| {}) {
            Err(error) if error.kind() == ErrorKind::GuestFault => Ok(None),
            traced => traced.map(Some),
        }
    }

    /// Leaves the calling build at the call's entry, and the other at its own.
    fn enter_other(&mut self, call: &Call, ours: &Footprint, setup: Setup) -> Result<()> {
        let (own, other) = self.sides(call);
        own.tracer.restore(&call.entry)?;
        let (mapping, oracle) = (&own.mapping, &*own.tracer.oracle_mut());
        let (machine, cpu) = (oracle.machine(), oracle.machine().isa().architecture());
        let touched = || ours.reads.iter().chain(&ours.writes);
        let is_followed = |at: Address| match mapping.symbol_at(at) {
            Some(symbol) if symbol.kind == SymbolKind::Function => true,
            Some(symbol) => touched().any(|(start, bytes)| {
                *start < symbol.own.end && symbol.own.start < start + bytes.len() as u32
            }),
            None => touched().any(|(start, bytes)| at.wrapping_sub(*start) < bytes.len() as u32),
        };
        let moved = |word: u32| match setup.guess {
            Guess::Followed if !is_followed(mapping.address_in(word)) => word,
            Guess::Variables if mapping.place(mapping.address_in(word)).is_none() => word,
            guess if guess != Guess::Mirrors && mapping.is_in_unused_mirror(word) => word,
            guess => mapping.pointer(word, guess == Guess::Ends),
        };
        let stack = machine.register(cpu.stack_pointer) as Address;
        let mut runs = if setup.is_whole {
            all_state(oracle, mapping, machine.canonical(stack))
        } else {
            Vec::new()
        };
        runs.extend(ours.reads.iter().chain(&ours.overwritten).cloned());
        let memory: Vec<Run> =
            runs.iter().flat_map(|run| transplanted(run, oracle, mapping, &moved)).collect();
        let memory: Vec<_> = memory.iter().map(|(at, bytes)| (*at, &bytes[..])).collect();

        other.tracer.restore(&other.base)?;
        other.tracer.enter(
            own.entries[&call.function].0,
            Some(mapping.pointer(stack, false)),
            &memory,
        )?;
        let floats = oracle.convention().float_registers.iter().flat_map(|floats| floats.arguments);
        let floats = floats.filter_map(|name| machine.isa().register_named(name));
        for id in
            (0..cpu.general_registers).chain(floats).chain(ours.inputs.iter().map(|own| own.id))
        {
            let (to, mut value) = (other.tracer.oracle_mut(), machine.register(id));
            if [Some(cpu.stack_pointer), cpu.return_address, cpu.global_pointer].contains(&Some(id))
            {
                continue;
            } else if let Some(flags) = cpu.flags.filter(|flags| flags.register == id) {
                // The rest of that register keeps interrupts masked.
                let mask = (1 << flags.letters.len()) - 1;
                value = value & mask | to.machine().register(id) & !mask;
            } else if id < cpu.general_registers && moved(value as u32) != value as u32 {
                value = to.convention().widen(moved(value as u32));
            }
            to.set_register_by_id(id, value)?;
        }
        other.tracer.stub_calls.clone_from(&own.tracer.stub_calls);
        Ok(())
    }

    /// The inner error is the other build's fault. `filling` is put in its stack first.
    fn differences(
        &mut self,
        call: &Call,
        ours: &Footprint,
        setup: Setup,
        filling: Option<u8>,
    ) -> Result<Result<Differences, String>> {
        self.enter_other(call, ours, setup)?;
        let (own, other) = self.sides(call);
        if let Some(byte) = filling {
            let entry = other.tracer.oracle_mut().snapshot();
            let floor =
                other.tracer.trace(false, &mut |_, _| {}).map(|footprint| footprint.stack_floor);
            other.tracer.restore(&entry)?;
            floor.map_or(Ok(()), |floor| fill_stack(other.tracer.oracle_mut(), floor, byte))?;
        }
        let theirs = match other.tracer.trace(false, &mut |_, _| {}) {
            Err(error) if error.kind() == ErrorKind::GuestFault => {
                return Ok(Err(error.to_string()));
            }
            traced => traced?,
        };
        let (mapping, at_entry) = (&own.mapping, &*own.tracer.oracle_mut());
        let mut found = Differences::default();
        let mut writes = [bytes_of(&ours.writes), BTreeMap::new()];
        if writes[0].keys().any(|&at| mapping.is_ram(at) && mapping.place(at).is_none()) {
            found.unchecked.push(UNNAMED_WRITES);
        }
        writes[0].retain(|&at, _| mapping.place(at).is_some());
        writes[1].extend(
            bytes_of(&theirs.writes)
                .into_iter()
                .filter_map(|(at, byte)| Some((other.mapping.place(at)?, byte))),
        );
        let left = |side: usize, at: Address| {
            writes[side].get(&at).copied().unwrap_or_else(|| at_entry.read(at).unwrap_or(0))
        };
        for &at in
            writes[0].keys().chain(writes[1].keys()).filter(|&&at| left(0, at) != left(1, at))
        {
            let word = |side, start: Address| {
                word_of(at_entry, [0, 1, 2, 3].map(|offset| left(side, start.wrapping_add(offset))))
            };
            if !words_over(at_entry, at)
                .any(|start| mapping.is_same(word(0, start), word(1, start)))
            {
                found.parts.insert(Part::Byte(at), [0, 1].map(|side| json!(left(side, at))));
            }
        }
        let returned = other.tracer.oracle_mut().machine();
        let differing = |result: &RegisterValue| {
            let values = [result.value, returned.register(result.id)].map(|own| own & result.mask);
            let [a, b] = values.map(|own| own as u32);
            let differs = values[0] != values[1] && (a == b || !mapping.is_same(a, b));
            differs.then(|| (Part::Register(result.id), values.map(|own| json!(own as u64))))
        };
        found.parts.extend(ours.results.iter().filter_map(differing));
        if ours.possible_results.iter().any(|own| differing(own).is_some()) {
            found.unchecked.push(UNKNOWN_RESULT);
        }
        let written = [&ours.device_writes, &theirs.device_writes];
        match devices::compare(at_entry.console(), mapping, written[0], written[1]) {
            _ if ours.has_unknown_device_writes || theirs.has_unknown_device_writes => {
                found.unchecked.push(UNKNOWN_DEVICE_WRITES);
            }
            Agreement::Same => {}
            Agreement::ButForAddresses => found.unchecked.push(DMA_ADDRESSES),
            Agreement::Differs(index) => {
                let values = written.map(|own| describe_device_write(own.get(index)));
                found.parts.insert(Part::DeviceWrite(index), values);
            }
        }
        let count = ours.events.len().max(theirs.events.len());
        let is_same = |index| {
            ours.events
                .get(index)
                .zip(theirs.events.get(index))
                .is_some_and(|(a, b)| is_same_event(a, b, mapping))
        };
        if let Some(index) = (0..count).find(|&index| !is_same(index)) {
            found.parts.insert(
                Part::Event(index),
                [ours, &theirs].map(|own| json!(own.events.get(index).map(Event::to_string))),
            );
        }
        Ok(Ok(found))
    }

    /// Takes out what depends on the stack's old contents, as the padding of a copied struct does.
    fn without_leftovers(
        &mut self,
        call: &Call,
        ours: &Footprint,
        mut found: Differences,
    ) -> Result<Differences> {
        let mut unsteady = BTreeSet::new();
        for byte in [0x00, 0xFF] {
            let Some(again) = self.trace_own(call, Some((ours.stack_floor, byte)))? else {
                continue;
            };
            let Ok(changed) = self.differences(call, &again, WHOLE, Some(byte))? else { continue };
            unsteady.extend(
                found
                    .parts
                    .iter()
                    .filter(|(part, values)| changed.parts.get(part) != Some(values))
                    .map(|(part, _)| part.clone()),
            );
        }
        found.parts.retain(|part, _| !unsteady.contains(part));
        Ok(found)
    }

    fn failure(&mut self, call: &Call, part: Part, mut values: [Json; 2]) -> Failure {
        let own = &mut self.0[call.side];
        let isa = own.tracer.oracle_mut().machine().isa();
        let (path, address) = match part {
            Part::Byte(at) => {
                let at = if call.side == 0 { at } else { own.mapping.place(at).unwrap_or(at) };
                (format!("memory[{at:#x}]"), Some(Hex(at)))
            }
            Part::Register(id) => {
                (format!("registers.{}", isa.registers()[usize::from(id)].name), None)
            }
            Part::DeviceWrite(index) => (format!("device_writes[{index}]"), None),
            Part::Event(index) => (format!("events[{index}]"), None),
        };
        values.rotate_left(call.side);
        let [original, port] = values;
        Failure { path, address, original, port, ..Failure::default() }
    }

    /// The build that made the call, and the other.
    fn sides(&mut self, call: &Call) -> (&mut Build, &mut Build) {
        let [first, second] = &mut self.0;
        if call.side == 0 { (first, second) } else { (second, first) }
    }
}

fn fill_stack(oracle: &mut Oracle, floor: Address, byte: u8) -> Result<()> {
    let machine = oracle.machine();
    let top = machine.canonical(machine.stack_pointer());
    oracle.write_bytes(floor, &vec![byte; top.saturating_sub(floor) as usize])
}

/// Every shared variable, the heap's count, and the caller's stack.
fn all_state(oracle: &Oracle, mapping: &Mapping, stack: Address) -> Vec<Run> {
    let variables = mapping.shared.iter().filter(|own| mapping.place(own.own.start).is_some());
    let above = (0..CALLERS_STACK_BYTES)
        .take_while(|&offset| mapping.is_ram(stack.wrapping_add(offset)))
        .count();
    let ranges = variables.map(|symbol| symbol.own.clone()).chain(oracle.heap_header());
    let read = |range: Range<Address>| {
        let mut bytes = vec![0; range.len()];
        oracle.read_bytes(range.start, &mut bytes).ok().map(|()| (range.start, bytes))
    };
    ranges
        .chain(std::iter::once(stack..stack.saturating_add(above as u32)))
        .filter_map(read)
        .collect()
}

fn pointer_alignment(oracle: &Oracle) -> u32 {
    oracle.console().description().max_alignment.min(4)
}

pub(super) fn word_of(oracle: &Oracle, bytes: [u8; 4]) -> u32 {
    if oracle.console().is_big_endian() {
        u32::from_be_bytes(bytes)
    } else {
        u32::from_le_bytes(bytes)
    }
}

/// Where the pointers that hold this byte could start.
pub(super) fn words_over(oracle: &Oracle, at: Address) -> impl Iterator<Item = Address> + use<> {
    let alignment = pointer_alignment(oracle);
    (0..4)
        .map(move |back| at.wrapping_sub(back))
        .filter(move |start| start.is_multiple_of(alignment))
}

/// A run's bytes where the other build keeps them, with its pointers moved.
fn transplanted(
    (start, bytes): &Run,
    oracle: &Oracle,
    mapping: &Mapping,
    moved: &dyn Fn(u32) -> u32,
) -> Vec<Run> {
    let (mut bytes, alignment) = (bytes.clone(), pointer_alignment(oracle));
    let mut offset = (start.wrapping_neg() % alignment) as usize;
    while let Some(own) = bytes.get_mut(offset..).and_then(|rest| rest.first_chunk_mut::<4>()) {
        let (word, old) = (word_of(oracle, *own), *own);
        let word = if word == 0 { 0 } else { moved(word) };
        *own =
            if oracle.console().is_big_endian() { word.to_be_bytes() } else { word.to_le_bytes() };
        offset += if *own == old { alignment as usize } else { 4 };
    }
    let mut runs: Vec<Run> = Vec::new();
    for (offset, byte) in (0..).zip(bytes) {
        match (mapping.place(start.wrapping_add(offset)), runs.last_mut()) {
            (Some(at), Some((first, run))) if first.wrapping_add(run.len() as u32) == at => {
                run.push(byte)
            }
            (Some(at), _) => runs.push((at, vec![byte])),
            (None, _) => {}
        }
    }
    runs
}

fn is_same_event(ours: &Event, theirs: &Event, mapping: &Mapping) -> bool {
    let is_same = |(index, (a, b)): (usize, (&Value, &Value))| match (*a, *b) {
        (Value::Integer(a), Value::Integer(b)) => {
            a == b || a as u32 != b as u32 && mapping.is_same(a as u32, b as u32)
        }
        (a, b) => a == b && ours.bytes(index) == theirs.bytes(index),
    };
    ours.name == theirs.name && ours.args.iter().zip(&theirs.args).enumerate().all(is_same)
}
