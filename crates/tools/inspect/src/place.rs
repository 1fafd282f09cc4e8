//! Addresses and ranges as questions take and show them, and reading what is there.

use std::fmt::Display;

use sameframe_machine::Address;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::schema::Shape;
use sameframe_scenario::{Cell, Session};
use sameframe_types::{Type, Value};
use sameframe_why::Hex;
use serde::Serialize;

const MAX_RANGE_BYTES: u32 = 32 << 20;

/// An address, with its name if it has one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Named {
    pub address: Hex,
    pub symbol: Option<String>,
}

impl Named {
    pub fn new(session: &Session, at: Address) -> Self {
        Self { address: Hex(at), symbol: session.name_of(at) }
    }
}

impl Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(
            &self
                .symbol
                .as_ref()
                .map_or(self.address.to_string(), |symbol| format!("{} {symbol}", self.address)),
        )
    }
}

/// The memory that decides a field now, as starts and lengths.
pub(crate) fn field_ranges(session: &Session, field: usize) -> Vec<(Address, u32)> {
    let own = &session.schema().fields[field];
    let length = match &own.shape {
        Shape::Number(_) => {
            let value = session.scope().parse_value(&format!("`{}`", own.name));
            return value.map_or(Vec::new(), |value| value.reads(session.context()));
        }
        Shape::Objects(objects) => objects.item.size() * objects.capacity as u32,
        shape => shape.parts() as u32,
    };
    Vec::from_iter(session.field_address(field).map(|at| (at, length)))
}

/// The canonical start and the length of `START..END`, of `bytes` from an address, or of a field, memory or symbol.
pub(crate) fn range(
    session: &Session,
    text: &str,
    bytes: Option<&str>,
) -> Result<(Address, Option<u32>)> {
    let (start, end) =
        text.split_once("..").map_or((text, None), |(start, end)| (start, Some(end)));
    let field = session.scenario().fields().position(start).map(|field| {
        let cause =
            format!("the field `{start}` has no one address on tick {}; give one", session.ticks());
        <[_; 1]>::try_from(field_ranges(session, field))
            .map(|[only]| only)
            .map_err(|_| Error::bad_input(cause))
    });
    let region = || {
        let mut regions = session.oracle().machine().regions().into_iter();
        let named = regions.find(|own| own.name.eq_ignore_ascii_case(start))?;
        session.scope().parse(start).is_err().then_some((named.start, named.length))
    };
    let field = field.transpose()?.or_else(region);
    let at = field.map_or_else(|| session.address(start), |(at, _)| Ok(at))?;
    let length = match (end, bytes) {
        (Some(end), _) => Some(session.address(end)?.wrapping_sub(at)),
        (None, Some(bytes)) => Some(session.address(bytes)?),
        (None, None) if field.is_some() => field.map(|(_, length)| length),
        (None, None) => session
            .scope()
            .parse_part(start)
            .map(|part| part.ty.size())
            .ok()
            .or_else(|| session.original().symbols.lookup(start).ok()?.size)
            .filter(|&size| size > 0),
    };
    if length.is_some_and(|length| !(1..=MAX_RANGE_BYTES).contains(&length)) {
        return Err(Error::bad_input(format!(
            "`{text}` must end after it starts, and within 32 MiB"
        )));
    }
    Ok((session.oracle().machine().canonical(at), length))
}

pub(crate) fn read(session: &Session, at: Address, length: u32) -> Result<Vec<u8>> {
    let (machine, mut bytes) = (session.oracle().machine(), vec![0; length as usize]);
    machine.peek(at, &mut bytes).map_err(|error| {
        let known: Vec<_> = machine
            .regions()
            .iter()
            .map(|own| format!("{} at {:#x} ({:#x} bytes)", own.name, own.start, own.length))
            .collect();
        Error::bad_input(format!(
            "{error}; there is {}. For a chip, use `peek --space` or `log --device`",
            known.join(", ")
        ))
    })?;
    Ok(bytes)
}

/// Each number of a value of this type, in order.
pub(crate) fn read_numbers(session: &Session, at: Address, ty: &Type) -> Result<Vec<Value>> {
    read(session, at, ty.size())?;
    let leaves = ty.leaves().into_iter();
    let cells = leaves.map(|leaf| Cell { at: at.wrapping_add(leaf.offset), number: leaf.number });
    Ok(cells.map(|cell| cell.read(session.context().emulator)).collect())
}
