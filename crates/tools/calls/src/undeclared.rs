//! Calls with no signature: a footprint as a line of a file, and judging a port's writes by that line.

use std::collections::BTreeMap;
use std::fmt::Write;

use sameframe_harness::{Footprint, RegisterValue, Run};
use sameframe_machine::Address;
use sameframe_machine::isa::Isa;
use sameframe_port::PortCall;
use sameframe_types::Blob;
use sameframe_why::Hex;
use serde_json::{Value as Json, json};

use crate::Failure;

/// Written by hand, since a run makes very many.
pub(crate) fn line(
    name: &str,
    at: Address,
    footprint: &Footprint,
    isa: &dyn Isa,
    has_events: bool,
) -> String {
    let mut line = format!(r#"{{"fn":{},"at":{at}"#, json!(name));
    let name_of = |own: &RegisterValue| isa.registers()[usize::from(own.id)].name;
    let values =
        |own: &[RegisterValue]| own.iter().map(|own| (name_of(own), own.value)).collect::<Vec<_>>();
    add_registers(&mut line, r#","registers":"#, &values(&footprint.inputs));
    add_runs(&mut line, r#","reads":"#, &footprint.reads);
    add_runs(&mut line, r#","overwritten":"#, &footprint.overwritten);
    if !footprint.stubs.is_empty() {
        _ = write!(line, r#","stubs":{}"#, footprint.stubs.iter().cloned().collect::<Json>());
    }
    add_registers(&mut line, r#","result":{"registers":"#, &values(&footprint.results));
    let masks: Vec<_> = footprint.results.iter().map(|own| (name_of(own), own.mask)).collect();
    add_registers(&mut line, r#","masks":"#, &masks);
    add_runs(&mut line, r#","writes":"#, &footprint.writes);
    line += "}";
    if has_events {
        _ = write!(line, r#","events":{}"#, json!(footprint.events));
    }
    line + "}"
}

fn add_registers(line: &mut String, key: &str, registers: &[(&str, u128)]) {
    line.extend([key, "{"]);
    for (index, &(name, bits)) in registers.iter().enumerate() {
        line.extend([if index == 0 { "\"" } else { ",\"" }, name, "\":"]);
        _ = match u64::try_from(bits) {
            Ok(bits) => write!(line, "{bits}"),
            Err(_) => write!(line, "\"{bits:#x}\""),
        };
    }
    *line += "}";
}

fn add_runs(line: &mut String, key: &str, runs: &[Run]) {
    line.extend([key, "["]);
    for (index, (at, bytes)) in runs.iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        _ = write!(line, r#"{comma}{{"at":{at},"bytes":"{}"}}"#, Blob::base64(bytes));
    }
    *line += "]";
}

pub(crate) fn bytes_of(runs: &[Run]) -> BTreeMap<Address, u8> {
    let each = |(at, bytes): &Run| {
        let at = *at;
        bytes
            .clone()
            .into_iter()
            .zip(0..)
            .map(move |(byte, offset)| (at.wrapping_add(offset), byte))
    };
    runs.iter().flat_map(each).collect()
}

/// The first thing that the port left otherwise than the original did. The error is of a result that
/// has another form.
pub(crate) fn judge(
    call: &PortCall,
    original: &Json,
    port: &Json,
) -> Result<Option<Failure>, String> {
    if !["writes", "registers", "ret"].iter().any(|key| port.get(key).is_some()) {
        return Err(
            r#"a call with no signature is answered with {"registers":{…},"writes":[…]}"#.into()
        );
    }
    let [ours, theirs] =
        [original, port].map(|result| PortCall::memory_from_json(&result["writes"]));
    let (given, ours, theirs) = (bytes_of(&call.memory), bytes_of(&ours?), bytes_of(&theirs?));
    // To leave a byte alone is to write what it held.
    let left = |writes: &BTreeMap<_, u8>, at: &Address| writes.get(at).or(given.get(at)).copied();
    let differing =
        ours.keys().chain(theirs.keys()).filter(|at| left(&ours, at) != left(&theirs, at));
    let Some(at) = differing.min() else { return judge_registers(original, port) };
    let note = match (ours.contains_key(at), theirs.contains_key(at)) {
        (true, false) => Some("The port did not write it.".into()),
        (false, true) => Some("The original does not write it.".into()),
        _ => None,
    };
    Ok(Some(Failure {
        path: format!("memory[{at:#x}]"),
        address: Some(Hex(*at)),
        original: json!(left(&ours, at)),
        port: json!(left(&theirs, at)),
        note,
        ..Failure::default()
    }))
}

fn judge_registers(original: &Json, port: &Json) -> Result<Option<Failure>, String> {
    let read = PortCall::registers_from_json;
    let (masks, mut theirs) = (read(&original["masks"])?, read(&port["registers"])?);
    let ours = read(&original["registers"])?;
    // A decompiled port has a result, and no registers.
    if let (Some(ret), Some((name, _))) = (port.get("ret"), ours.first()) {
        let bits =
            ret.as_f64().filter(|_| ret.is_f64()).map(|float| json!((float as f32).to_bits()));
        theirs.extend(read(&json!({name: bits.as_ref().unwrap_or(ret)}))?);
    }
    let named = |list: &[(String, u128)], name: &str| {
        list.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, bits)| bits)
    };
    let shown =
        |bits: u128| u64::try_from(bits).map_or_else(|_| json!(format!("{bits:#x}")), Json::from);
    for (name, value) in ours {
        let (mut mask, given) = (named(&masks, &name).unwrap_or(u128::MAX), named(&theirs, &name));
        // The PS2 keeps a 32-bit number sign-extended, which a port need not.
        if value == (value as i32 as u64).into() && given.is_some_and(|given| given >> 32 == 0) {
            mask &= u128::from(u32::MAX);
        }
        if given.is_none_or(|given| (given ^ value) & mask != 0) {
            return Ok(Some(Failure {
                path: format!("registers.{name}"),
                original: shown(value & mask),
                port: given.map(|given| shown(given & mask)).into(),
                note: given
                    .is_none()
                    .then(|| "The caller reads it, so the port must give it.".into()),
                ..Failure::default()
            }));
        }
    }
    Ok(None)
}
