//! What `peek` can look at, and how each kind is read and shown.

use std::fmt::Write;

use sameframe_machine::Address;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::expression::Expr;
use sameframe_scenario::schema::Shape;
use sameframe_scenario::{Sampler, Session};
use sameframe_types::{Type, Value};
use sameframe_why::Hex;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::place;

const DUMP_WIDTH: usize = 16;

/// What is looked at.
pub(super) enum Subject {
    Field(usize),
    Value(Expr),
    Typed(Expr, Type),
    Bytes(Address, u32),
    /// From an offset in a memory that the CPU has no address for.
    Device(String, u32, Option<u32>),
}

#[derive(Serialize)]
pub(super) struct Seen {
    pub tick: u64,
    /// A number, a struct or a list; or bytes, in hexadecimal.
    pub value: Json,
    pub address: Option<Hex>,
    #[serde(skip)]
    pub lines: Vec<String>,
}

impl Subject {
    /// The memory that decides it now.
    pub fn ranges(&self, session: &Session) -> Vec<(Address, u32)> {
        let canonical = |(at, length)| (session.oracle().machine().canonical(at), length);
        let ranges = match self {
            Self::Field(field) => place::field_ranges(session, *field),
            Self::Value(value) => value.reads(session.context()),
            Self::Typed(at, ty) => {
                Vec::from_iter(at.address(session.context()).map(|at| (at, ty.size())))
            }
            Self::Bytes(at, length) => vec![(*at, *length)],
            Self::Device(..) => Vec::new(),
        };
        ranges.into_iter().map(canonical).collect()
    }

    pub fn bytes(&self, session: &mut Session) -> Result<Vec<u8>> {
        let Self::Device(name, offset, length) = self else {
            let [(at, length)] = self.ranges(session)[..] else {
                return Err(Error::bad_input(
                    "only memory can be saved; give an address or a range",
                ));
            };
            return place::read(session, at, length);
        };
        let known = session.oracle().machine().device_memories();
        let memory = session.oracle_mut().device_memory(name).ok_or_else(|| {
            Error::bad_input(format!(
                "unknown space `{name}`; {}",
                sameframe_types::suggestion(name, known.iter().map(|&(name, _)| name))
            ))
        })?;
        let rest = memory.get(*offset as usize..).filter(|rest| !rest.is_empty());
        let rest = rest.ok_or_else(|| {
            Error::bad_input(format!("{name} has only {:#x} bytes", memory.len()))
        })?;
        Ok(rest[..length.map_or(rest.len(), |length| rest.len().min(length as usize))].to_vec())
    }

    pub fn look(&self, session: &mut Session) -> Result<Seen> {
        let address = if let [(at, _)] = self.ranges(session)[..] { Some(at) } else { None };
        let (value, lines) = match self {
            Self::Field(field) => match session.schema().clone().fields[*field].shape {
                Shape::Number(ref number) => {
                    (json!(session.row()[*field]), vec![number.show(session.row()[*field])])
                }
                Shape::Objects(ref objects) => {
                    let mut samples = Vec::new();
                    Sampler::without_pictures().read(session, &mut samples);
                    tree(objects.view(&samples[*field]).to_json())
                }
                _ => dump(address.unwrap_or(0), &self.bytes(session)?),
            },
            Self::Value(expr) => {
                let value = expr.value(session.context());
                if let (Value::Absent, Some(at)) = (value, address) {
                    place::read(session, at, 1)?;
                }
                let hex = if let Value::Integer(own @ 10..) = value {
                    format!(" ({own:#x})")
                } else {
                    String::new()
                };
                (json!(value), vec![format!("{value}{hex}")])
            }
            Self::Typed(_, ty) => address
                .map(|at| typed(session, at, ty))
                .transpose()?
                .unwrap_or((Json::Null, vec!["absent".into()])),
            Self::Bytes(at, _) | Self::Device(_, at, _) => dump(*at, &self.bytes(session)?),
        };
        Ok(Seen { tick: session.ticks(), value, address: address.map(Hex), lines })
    }
}

fn typed(session: &Session, at: Address, ty: &Type) -> Result<(Json, Vec<String>)> {
    let values = place::read_numbers(session, at, ty)?;
    Ok(match ty.as_number() {
        Some(number) => (json!(values[0]), vec![number.show(values[0])]),
        None => tree(ty.to_json(&mut values.into_iter())),
    })
}

/// A list of structs gets a line for each that is there.
fn tree(value: Json) -> (Json, Vec<String>) {
    let lines = match &value {
        Json::Array(items) if !items.iter().all(Json::is_number) => items
            .iter()
            .enumerate()
            .filter(|(_, item)| !item.is_null())
            .map(|(index, item)| format!("[{index}] {item}"))
            .collect(),
        _ => vec![value.to_string()],
    };
    (value, lines)
}

fn dump(start: Address, bytes: &[u8]) -> (Json, Vec<String>) {
    let hex = |bytes: &[u8], gap| {
        bytes.iter().fold(String::new(), |mut text, byte| {
            _ = write!(text, "{byte:02x}{gap}");
            text
        })
    };
    let line = |(row, bytes): (usize, &[u8])| {
        let letters: String = bytes
            .iter()
            .map(|&byte| if byte.is_ascii_graphic() || byte == b' ' { byte as char } else { '.' })
            .collect();
        format!(
            "{:>10}  {:48} {letters}",
            Hex(start.wrapping_add((row * DUMP_WIDTH) as u32)),
            hex(bytes, " ")
        )
    };
    (json!(hex(bytes, "")), bytes.chunks(DUMP_WIDTH).enumerate().map(line).collect())
}
