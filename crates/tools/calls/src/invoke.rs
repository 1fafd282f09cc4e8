//! Making one call of the original: placing its inputs, answering its stubs, reading its outputs.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterPart;
use sameframe_oracle::{Call, Convention, Error, Observer, Oracle, Plan, Result, Tooling};
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::expression::Context;
use sameframe_scenario::{Event, Session, Type, Value};
use sameframe_why::{Explanation, Inquiry};

use crate::signature::{Case, Effects, Home, Item, Signature, Slot};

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
        .wrapping_add(Convention(oracle.console()).stack_arguments_offset())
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

fn write_slot(oracle: &mut Oracle, slot: Slot, kind: Type, bits: u64) -> Result<()> {
    let widened = Convention(oracle.console()).widen(kind.extend(bits) as u32);
    match slot {
        Slot::Register(id) => {
            oracle.set_register_by_id(id, if kind.width() == 8 { bits.into() } else { widened })
        }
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
        match &self.home {
            Home::Slot(slot) => Some(Location::Slot(*slot)),
            Home::Stack(offset) => {
                Some(Location::Memory(stack_arguments(oracle).wrapping_add(*offset)))
            }
            Home::Pointer(slot, _) => read_slot(oracle, *slot)
                .ok()
                .map(|at| at as Address)
                .filter(|&at| at != 0)
                .map(Location::Memory),
            Home::Global(at) => at.address(Context::new(oracle, 0)).map(Location::Memory),
        }
    }

    pub fn read(&self, oracle: &Oracle, location: Location, values: &mut Vec<Value>) -> Result<()> {
        for leaf in &self.shape.leaves {
            values.push(leaf.kind.value(match location {
                Location::Slot(slot) => read_slot(oracle, slot)?,
                Location::Memory(at) => {
                    oracle.read_unsigned(at.wrapping_add(leaf.offset), leaf.kind.width())?
                }
            }));
        }
        Ok(())
    }

    fn write(
        &self,
        oracle: &mut Oracle,
        location: Location,
        values: &mut dyn Iterator<Item = Value>,
    ) -> Result<()> {
        for (leaf, value) in self.shape.leaves.iter().zip(values) {
            let bits = leaf.kind.bits(value).unwrap_or_default();
            match location {
                Location::Slot(slot) => write_slot(oracle, slot, leaf.kind, bits)?,
                Location::Memory(at) => {
                    oracle.write_unsigned(at.wrapping_add(leaf.offset), leaf.kind.width(), bits)?
                }
            }
        }
        Ok(())
    }

    /// The room that a call must find for it on the stack.
    fn scratch_bytes(&self) -> u32 {
        if matches!(self.home, Home::Pointer(_, None)) {
            self.shape.size.next_multiple_of(16)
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
    plan: Arc<Plan>,
}

impl<'a> Invoker<'a> {
    pub fn new(signature: &'a Signature) -> Self {
        Self { signature, plan: Arc::new(Plan { traps: signature.traps(), watches: Vec::new() }) }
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
        let mut leaves = outputs.flat_map(|(item, location)| {
            item.shape.leaves.iter().map(move |leaf| (leaf, location))
        });
        let mut inquiry = Inquiry::new(past, session);
        Ok(match leaves.nth(index) {
            Some((leaf, Location::Memory(at))) => {
                inquiry.memory(at.wrapping_add(leaf.offset), leaf.kind.width() as u32)
            }
            Some((leaf, Location::Slot(Slot::Register(id) | Slot::Pair(_, id)))) => {
                inquiry.register(RegisterPart::low(id, 8 * leaf.kind.width().min(4) as u8), end)
            }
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
        if signature.residence.evaluate(Context::new(oracle, 0)).is_none() {
            return Err(Error::bad_input(format!(
                "the overlay of `{}` is not resident; let the scenario's start run until it is",
                signature.name
            )));
        }
        let locations = self.enter(oracle, case)?;
        let mut stubs = Stubs {
            signature,
            plan: &self.plan,
            case,
            calls: vec![0; case.stubs.len()],
            events: Vec::new(),
        };
        let call = signature.budget.into_iter().fold(Call::new(signature.address), Call::budget);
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
            .begin_call(signature.address, room as usize)
            .map_err(|error| error.context("the call's stack"))?;
        let mut free = stack_arguments(oracle).wrapping_add(signature.stack_bytes + 15) & !15;
        let mut locations = vec![Location::Memory(0); signature.items.len()];
        for globals in [false, true] {
            let mut values = case.values.as_slice();
            for (item, location) in signature.items.iter().zip(&mut locations) {
                let own = values
                    .split_off(..if item.is_input { item.shape.leaves.len() } else { 0 })
                    .unwrap_or_default();
                if matches!(item.home, Home::Global(_)) == globals {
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
    if let Home::Pointer(slot, address) = &item.home {
        let at = match address {
            Some(address) => address.address(Context::new(oracle, 0)).ok_or_else(nowhere)?,
            None => std::mem::replace(free, free.wrapping_add(item.scratch_bytes())),
        };
        write_slot(oracle, *slot, Type::U32, at.into())?;
        if address.is_none() && !item.is_input {
            oracle.write_bytes(at, &vec![UNWRITTEN; item.shape.size as usize])?;
        }
    }
    let location = item.locate(oracle).ok_or_else(nowhere)?;
    match &item.fixed {
        Some(value) => {
            let bits = value.evaluate(Context::new(oracle, 0)).ok_or_else(nowhere)?;
            item.write(
                oracle,
                location,
                &mut std::iter::once(item.shape.leaves[0].kind.value(bits as u64)),
            )?;
        }
        None => item.write(oracle, location, &mut values.iter().copied())?,
    }
    Ok(location)
}

struct Stubs<'a> {
    signature: &'a Signature,
    plan: &'a Arc<Plan>,
    case: &'a Case,
    calls: Vec<usize>,
    events: Vec<Event>,
}

impl Observer for Stubs<'_> {
    fn plans(&self, plant: &mut dyn FnMut(&Arc<Plan>)) {
        plant(self.plan);
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let context = Context::new(oracle, 0);
        self.events.extend(
            self.signature
                .events
                .iter()
                .filter(|event| event.matches(at, context))
                .map(|event| event.event(context)),
        );
        if self.events.len() > MAX_EVENTS {
            let cause = format!(
                "the call made over {MAX_EVENTS} calls of stubs and events; is it waiting for a stub's result to change?"
            );
            return Err(Error::new(sameframe_oracle::ErrorKind::GuestFault, cause));
        }
        // The function under test may be one of the scenario's stubs itself.
        let stubs =
            self.signature.stubs.iter().enumerate().filter(|_| at != self.signature.address);
        let Some((index, stub)) =
            stubs.into_iter().find(|(_, stub)| stub.call.matches(at, context))
        else {
            return Ok(());
        };
        self.events.push(stub.call.event(context));
        self.calls[index] += 1;
        stub.answer(oracle, &self.case.stubs[index], self.calls[index] - 1)
    }
}
