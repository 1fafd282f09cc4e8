//! Making one call of the original: placing its inputs, answering its stubs, reading its outputs.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterPart;
use sameframe_oracle::{Breakpoints, Call, Error, Observer, Oracle, Result, Tooling};
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::Session;
use sameframe_scenario::expression::Context;
use sameframe_types::{Event, Leaf, Primitive, Value};
use sameframe_why::{Explanation, Inquiry};

use crate::signature::{Case, Effects, Item, Passing, Signature, Slot};

/// What an output holds where the function did not write it.
const UNWRITTEN: u8 = 0x55;

/// A stub that is called in an endless loop takes no time, and so no budget.
pub(crate) const MAX_EVENTS: usize = 100_000;

/// Calls a function of the original, and undoes all that it did.
pub fn call(session: &mut Session, signature: &Signature, call: &PortCall) -> Result<PortReply> {
    let case = signature.case(call).map_err(Error::bad_input)?;
    let invoker = Invoker::new(signature);
    match invoker.isolated(session.oracle_mut(), &case, &mut ()) {
        Ok(effects) => Ok(signature.reply(&effects)),
        Err(error) => Err(invoker.explain_fault(session, &case, error)),
    }
}

/// Where an item is during one call.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Slot(Slot),
    Memory(Address),
}

fn stack_arguments(oracle: &Oracle) -> Address {
    let machine = oracle.machine();
    (machine.register(machine.isa().stack_pointer()) as Address)
        .wrapping_add(oracle.convention().stack_arguments_offset)
}

fn read_slot(oracle: &Oracle, slot: Slot) -> Result<u64> {
    let register = |id| oracle.machine().register(id) as u64;
    match slot {
        Slot::Register(id) => Ok(register(id)),
        Slot::StackWord(offset) => {
            oracle.read_unsigned(stack_arguments(oracle).wrapping_add(offset), 4)
        }
        Slot::Pair(high, low) => Ok(register(high) << 32 | register(low) & 0xFFFF_FFFF),
    }
}

fn read_word(oracle: &Oracle, location: Location, leaf: &Leaf) -> Result<u64> {
    match location {
        Location::Slot(slot) => read_slot(oracle, slot),
        Location::Memory(at) => {
            oracle.read_unsigned(at.wrapping_add(leaf.offset), leaf.number.primitive.width())
        }
    }
}

fn write_slot(oracle: &mut Oracle, slot: Slot, primitive: Primitive, bits: u64) -> Result<()> {
    let widened = oracle.convention().widen(primitive.extend(bits) as u32);
    match slot {
        Slot::Register(id) => oracle
            .set_register_by_id(id, if primitive.width() == 8 { bits.into() } else { widened }),
        Slot::StackWord(offset) => {
            oracle.write(stack_arguments(oracle).wrapping_add(offset), widened as u32)
        }
        Slot::Pair(high, low) => {
            oracle.set_register_by_id(high, (bits >> 32).into())?;
            oracle.set_register_by_id(low, (bits as u32).into())
        }
    }
}

impl Item {
    /// Where it is, at the function's first instruction. `None` behind a null pointer.
    pub fn locate(&self, oracle: &Oracle) -> Option<Location> {
        match &self.passing {
            Passing::Slot(slot) => Some(Location::Slot(*slot)),
            Passing::Stack(offset) => {
                Some(Location::Memory(stack_arguments(oracle).wrapping_add(*offset)))
            }
            Passing::Pointer(slot, _) => read_slot(oracle, *slot)
                .ok()
                .map(|at| at as Address)
                .filter(|&at| at != 0)
                .map(Location::Memory),
            Passing::Global(at) => at.address(Context::new(oracle, 0)).map(Location::Memory),
        }
    }

    pub fn read(&self, oracle: &Oracle, location: Location, values: &mut Vec<Value>) -> Result<()> {
        for leaf in &self.leaves {
            values.push(leaf.number.value(read_word(oracle, location, leaf)?));
        }
        Ok(())
    }

    fn write(&self, oracle: &mut Oracle, location: Location, values: &[Value]) -> Result<()> {
        for (leaf, &value) in self.leaves.iter().zip(values) {
            let (number, primitive) = (&leaf.number, leaf.number.primitive);
            let old = if number.is_partial() { read_word(oracle, location, leaf)? } else { 0 };
            let word = number.store(value, old).unwrap_or_default();
            match location {
                Location::Slot(slot) => write_slot(oracle, slot, primitive, word)?,
                Location::Memory(at) => {
                    oracle.write_unsigned(at.wrapping_add(leaf.offset), primitive.width(), word)?
                }
            }
        }
        Ok(())
    }

    /// The room that a call must find for it on the stack.
    fn scratch_bytes(&self) -> u32 {
        if matches!(self.passing, Passing::Pointer(_, None)) {
            self.ty.size().next_multiple_of(16)
        } else {
            0
        }
    }
}

impl Signature {
    /// The traps that its stubs and events need.
    pub(crate) fn traps(&self) -> Vec<Address> {
        self.stubs
            .iter()
            .map(|stub| &stub.call)
            .chain(&self.events)
            .map(|call| call.address())
            .collect()
    }

    pub(crate) fn read_outputs(
        &self,
        oracle: &Oracle,
        locations: &[Location],
    ) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for (item, &location) in self.items.iter().zip(locations).filter(|(item, _)| item.is_output)
        {
            item.read(oracle, location, &mut values)
                .map_err(|error| error.context(format_args!("`{}`", item.name)))?;
        }
        Ok(values)
    }
}

pub(crate) struct Invoker<'a> {
    signature: &'a Signature,
    breakpoints: Arc<Breakpoints>,
}

impl<'a> Invoker<'a> {
    pub fn new(signature: &'a Signature) -> Self {
        Self {
            signature,
            breakpoints: Arc::new(Breakpoints {
                traps: signature.traps(),
                ..Breakpoints::default()
            }),
        }
    }

    pub fn isolated<O: Observer>(
        &self,
        oracle: &mut Oracle,
        case: &Case,
        observer: &mut O,
    ) -> Result<Effects> {
        oracle.isolated(|oracle| Ok(self.run(oracle, case, observer)?.0))
    }

    /// Runs a case again with its history kept, and adds to its fault where the pointer came from.
    pub fn explain_fault(&self, session: &mut Session, case: &Case, error: Error) -> Error {
        let before = session.oracle_mut().snapshot();
        let explained = self
            .run(session.oracle_mut(), case, &mut ())
            .err()
            .map(|error| session.explain_fault(error));
        session.oracle_mut().restore(&before).err().or(explained).unwrap_or(error)
    }

    /// Where the output number with this index came from.
    pub fn explain_output(
        &self,
        session: &mut Session,
        case: &Case,
        index: usize,
    ) -> Result<Explanation> {
        let before = session.oracle_mut().snapshot();
        let ran = self.run(session.oracle_mut(), case, &mut ());
        let (past, end) = (session.oracle_mut().past(), session.oracle().cycles());
        session.oracle_mut().restore(&before)?;
        let outputs = self.signature.items.iter().zip(ran?.1).filter(|(item, _)| item.is_output);
        let mut leaves = outputs
            .flat_map(|(item, location)| item.leaves.iter().map(move |leaf| (leaf, location)));
        let mut inquiry = Inquiry::new(past, session);
        Ok(match leaves.nth(index) {
            Some((leaf, Location::Memory(at))) => {
                inquiry.memory(at.wrapping_add(leaf.offset), leaf.number.primitive.width() as u32)
            }
            Some((leaf, Location::Slot(Slot::Register(id) | Slot::Pair(_, id)))) => inquiry
                .register(
                    RegisterPart::low(id, 8 * leaf.number.primitive.width().min(4) as u8),
                    end,
                ),
            _ => Explanation::default(),
        })
    }

    fn run<O: Observer>(
        &self,
        oracle: &mut Oracle,
        case: &Case,
        observer: &mut O,
    ) -> Result<(Effects, Vec<Location>)> {
        let signature = self.signature;
        if !signature.spot.is_resident(Context::new(oracle, 0)) {
            return Err(Error::bad_input(format!(
                "the overlay of `{}` is not resident; let the scenario's start run until it is",
                signature.name
            )));
        }
        let locations = self.enter(oracle, case)?;
        let mut stubs = Stubs {
            signature,
            breakpoints: &self.breakpoints,
            case,
            calls: vec![0; case.stubs.len()],
            events: Vec::new(),
        };
        let call =
            signature.budget.into_iter().fold(Call::new(signature.spot.address), Call::budget);
        oracle.run_call(&call, &mut (&mut stubs, observer))?;
        Ok((
            Effects { values: signature.read_outputs(oracle, &locations)?, events: stubs.events },
            locations,
        ))
    }

    /// Registers and the stack are filled first, since a global's address may depend on them.
    fn enter(&self, oracle: &mut Oracle, case: &Case) -> Result<Vec<Location>> {
        let signature = self.signature;
        let scratch: u32 = signature.items.iter().map(Item::scratch_bytes).sum();
        let room = signature.stack_bytes + if scratch == 0 { 0 } else { scratch + 16 };
        oracle
            .begin_call(signature.spot.address, room as usize)
            .map_err(|error| error.context("the call's stack"))?;
        let mut free = stack_arguments(oracle).wrapping_add(signature.stack_bytes + 15) & !15;
        let mut locations = vec![Location::Memory(0); signature.items.len()];
        for globals in [false, true] {
            let mut values = case.values.as_slice();
            for (item, location) in signature.items.iter().zip(&mut locations) {
                let own = values
                    .split_off(..if item.is_input { item.leaves.len() } else { 0 })
                    .unwrap_or_default();
                if matches!(item.passing, Passing::Global(_)) == globals {
                    *location = place(item, own, oracle, &mut free)
                        .map_err(|error| error.context(format_args!("`{}`", item.name)))?;
                }
            }
        }
        Ok(locations)
    }
}

fn place(
    item: &Item,
    values: &[Value],
    oracle: &mut Oracle,
    free: &mut Address,
) -> Result<Location> {
    let nowhere = || {
        Error::bad_input(
            "its address or value goes through a null pointer, or an object that is not there",
        )
    };
    if let Passing::Pointer(slot, address) = &item.passing {
        let at = match address {
            Some(address) => address.address(Context::new(oracle, 0)).ok_or_else(nowhere)?,
            None => std::mem::replace(free, free.wrapping_add(item.scratch_bytes())),
        };
        write_slot(oracle, *slot, Primitive::U32, at.into())?;
        if address.is_none() && !item.is_input {
            oracle.write_bytes(at, &vec![UNWRITTEN; item.ty.size() as usize])?;
        }
    }
    let location = item.locate(oracle).ok_or_else(nowhere)?;
    match &item.fixed {
        Some(value) => {
            let bits = value.evaluate(Context::new(oracle, 0)).ok_or_else(nowhere)?;
            item.write(oracle, location, &[item.leaves[0].number.primitive.value(bits as u64)])?;
        }
        None => item.write(oracle, location, values)?,
    }
    Ok(location)
}

struct Stubs<'a> {
    signature: &'a Signature,
    breakpoints: &'a Arc<Breakpoints>,
    case: &'a Case,
    calls: Vec<usize>,
    events: Vec<Event>,
}

impl Observer for Stubs<'_> {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(self.breakpoints);
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        self.events.extend(
            self.signature
                .events
                .iter()
                .filter(|event| event.matches(at, oracle, 0))
                .map(|event| event.event(oracle, 0)),
        );
        if self.events.len() > MAX_EVENTS {
            let cause = format!(
                "the call made over {MAX_EVENTS} calls of stubs and events; is it waiting for a stub's result to change?"
            );
            return Err(Error::new(sameframe_oracle::ErrorKind::GuestFault, cause));
        }
        // The function under test may be one of the scenario's stubs itself.
        let stubs =
            self.signature.stubs.iter().enumerate().filter(|_| at != self.signature.spot.address);
        let Some((index, stub)) =
            stubs.into_iter().find(|(_, stub)| stub.call.matches(at, oracle, 0))
        else {
            return Ok(());
        };
        self.events.push(stub.call.event(oracle, 0));
        self.calls[index] += 1;
        stub.answer(oracle, &self.case.stubs[index], self.calls[index] - 1)
    }
}
