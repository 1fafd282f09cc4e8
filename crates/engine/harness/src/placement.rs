//! Where a call's items lie: putting its inputs there, and reading its inputs and outputs.

use sameframe_machine::Address;
use sameframe_oracle::{Error, ErrorKind, Oracle, Result, Tooling};
use sameframe_scenario::expression::Context;
use sameframe_scenario::spec::Extent;
use sameframe_types::{Leaf, Primitive, Value};
use serde_json::{Map, Value as Json};

use crate::signature::{Case, Item, Length, Passing, Signature, Slot, byte_count};

/// What an output holds where the function did not write it.
const UNWRITTEN: u8 = 0x55;

/// The room for a range of bytes whose length is known only afterwards.
const OPEN_ROOM: u32 = 4096;

/// Where each of a signature's items is during one call.
pub struct Frame(pub(crate) Vec<Location>);

/// Where an item is during one call.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Slot(Slot),
    Memory(Address),
}

fn stack_arguments(oracle: &Oracle) -> Address {
    let machine = oracle.machine();
    machine.stack_pointer().wrapping_add(oracle.convention().stack_arguments_offset)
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
    fn locate(&self, oracle: &Oracle) -> Option<Location> {
        match &self.passing {
            Passing::Slot(slot) | Passing::Returned(slot) => Some(Location::Slot(*slot)),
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

    fn read(&self, oracle: &Oracle, location: Location) -> Result<Vec<Value>> {
        let value = |leaf: &Leaf| Ok(leaf.number.value(read_word(oracle, location, leaf)?));
        self.leaves.iter().map(value).collect()
    }

    /// Where its string or bytes start. `None` if the function returned a null pointer.
    pub(crate) fn blob_address(&self, oracle: &Oracle, location: Location) -> Option<Address> {
        match location {
            Location::Memory(at) => Some(at),
            Location::Slot(slot) => {
                Some(read_slot(oracle, slot).ok()? as Address).filter(|&at| at != 0)
            }
        }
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
}

/// One item's share of a case.
#[derive(Clone, Copy, Default)]
struct Share<'a> {
    values: &'a [Value],
    blob: Option<&'a [u8]>,
    /// The bytes that it needs, if it is behind a pointer.
    room: u32,
}

impl Share<'_> {
    fn stack_bytes(&self, item: &Item) -> u32 {
        let is_on_stack = matches!(item.passing, Passing::Pointer(_, None));
        if is_on_stack { self.room.next_multiple_of(16) } else { 0 }
    }
}

impl Signature {
    /// At the first instruction of a real call: where its items are, and its inputs. `None` if any is
    /// behind a null pointer, or cannot be read.
    pub fn read_inputs(&self, oracle: &Oracle) -> Option<(Frame, Case)> {
        let frame =
            Frame(self.items.iter().map(|item| item.locate(oracle)).collect::<Option<_>>()?);
        let inputs = || self.items.iter().zip(&frame.0).filter(|(item, _)| item.is_input);
        let mut case = Case { stubs: vec![Vec::new(); self.stubs.len()], ..Case::default() };
        for (item, &location) in inputs() {
            case.values.extend(item.read(oracle, location).ok()?);
        }
        for (item, &location) in inputs().filter(|(item, _)| item.length.is_some()) {
            let blob = self.read_blob(oracle, &frame, &case, item, location).ok()??;
            case.blobs.push(blob);
        }
        Some((frame, case))
    }

    /// As the call returns: its one output, or an object of them.
    pub fn read_result(&self, oracle: &Oracle, frame: &Frame, case: &Case) -> Result<Json> {
        let mut outputs = Map::new();
        for (item, &location) in self.items.iter().zip(&frame.0).filter(|(item, _)| item.is_output)
        {
            let json = match item.length {
                Some(_) => (self.read_blob(oracle, frame, case, item, location))
                    .map(|blob| blob.map_or(Json::Null, |blob| item.blob_json(blob))),
                None => {
                    item.read(oracle, location).map(|own| item.ty.to_json(&mut own.into_iter()))
                }
            };
            let json = json.map_err(|error| error.context(format_args!("`{}`", item.name)))?;
            outputs.insert(item.name.clone(), json);
        }
        Ok(if outputs.len() > 1 { outputs.into() } else { outputs.into_values().next().into() })
    }

    fn read_blob(
        &self,
        oracle: &Oracle,
        frame: &Frame,
        case: &Case,
        item: &Item,
        location: Location,
    ) -> Result<Option<Vec<u8>>> {
        // It is the game's own pointer and length that are wrong.
        let fault = |error: Error| Error::new(ErrorKind::GuestFault, error.to_string());
        let Some(at) = item.blob_address(oracle, location) else { return Ok(None) };
        let length = match item.length {
            Some(Length::Item(index))
                if self.items[index].is_output || !self.items[index].is_input =>
            {
                let counter = &self.items[index];
                byte_count(counter.read(oracle, frame.0[index])?[0])
            }
            Some(length) if let Some(bytes) = self.length_in(case, length) => bytes,
            _ => return oracle.read_text(at).map(Some).map_err(fault),
        };
        let mut bytes = vec![0; within_limit(length)? as usize];
        oracle.read_bytes(at, &mut bytes).map(|()| Some(bytes)).map_err(fault)
    }

    fn shares<'a>(&self, case: &'a Case) -> Result<Vec<Share<'a>>> {
        let (mut values, mut blobs) = (case.values.as_slice(), case.blobs.iter());
        let share = |item: &Item| {
            let count = if item.is_input { item.leaves.len() } else { 0 };
            let blob = item.length.filter(|_| item.is_input).and_then(|_| blobs.next());
            let room = match item.length {
                None => item.ty.size(),
                Some(Length::Text(room)) => {
                    let own = blob.map_or(0, |blob| blob.len() as u32 + 1);
                    if item.is_output { own.max(room) } else { own }
                }
                Some(length) => within_limit(self.length_in(case, length).unwrap_or(OPEN_ROOM))?,
            };
            let values = values.split_off(..count).unwrap_or_default();
            Ok(Share { values, blob: blob.map(Vec::as_slice), room })
        };
        self.items.iter().map(share).collect()
    }

    /// Begins a call. Registers and the stack are filled first, since a global's address may depend on them.
    pub(crate) fn enter(&self, oracle: &mut Oracle, case: &Case) -> Result<Frame> {
        let shares = self.shares(case)?;
        let items = || self.items.iter().zip(&shares);
        let scratch: u32 = items().map(|(item, share)| share.stack_bytes(item)).sum();
        let room = self.stack_bytes + if scratch == 0 { 0 } else { scratch + 16 };
        (oracle.begin_call(self.spot.address, room as usize))
            .map_err(|error| error.context("the call's stack"))?;
        let mut free = stack_arguments(oracle).wrapping_add(self.stack_bytes + 15) & !15;
        let mut locations = vec![Location::Memory(0); self.items.len()];
        for globals in [false, true] {
            for ((item, share), location) in items().zip(&mut locations) {
                if matches!(item.passing, Passing::Global(_)) == globals {
                    *location = place(item, *share, oracle, &mut free)
                        .map_err(|error| error.context(format_args!("`{}`", item.name)))?;
                }
            }
        }
        Ok(Frame(locations))
    }
}

/// A generated length that is too great is discarded, as an input that the original faults on is.
fn within_limit(length: u32) -> Result<u32> {
    if length > Extent::MAX_BYTES {
        let cause =
            format!("a range may have 64 KiB, not {length} bytes; give its length a `range`");
        return Err(Error::new(ErrorKind::GuestFault, cause));
    }
    Ok(length)
}

fn place(item: &Item, share: Share, oracle: &mut Oracle, free: &mut Address) -> Result<Location> {
    let nowhere = || {
        Error::bad_input(
            "its address or value goes through a null pointer, or an object that is not there",
        )
    };
    if let Passing::Pointer(slot, address) = &item.passing {
        let at = match address {
            Some(address) => address.address(Context::new(oracle, 0)).ok_or_else(nowhere)?,
            None => std::mem::replace(free, free.wrapping_add(share.stack_bytes(item))),
        };
        write_slot(oracle, *slot, Primitive::U32, at.into())?;
        if address.is_none() && !item.is_input {
            oracle.write_bytes(at, &vec![UNWRITTEN; share.room as usize])?;
        }
    }
    let location = item.locate(oracle).ok_or_else(nowhere)?;
    match (&item.fixed, share.blob, location) {
        (Some(value), ..) => {
            let bits = value.evaluate(Context::new(oracle, 0)).ok_or_else(nowhere)?;
            item.write(oracle, location, &[item.leaves[0].number.primitive.value(bits as u64)])?;
        }
        (None, Some(blob), Location::Memory(at)) => {
            let end: &[u8] = if matches!(item.length, Some(Length::Text(_))) { &[0] } else { &[] };
            oracle.write_bytes(at, &[blob, end].concat())?;
        }
        (None, ..) => item.write(oracle, location, share.values)?,
    }
    Ok(location)
}
