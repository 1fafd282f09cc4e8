//! Calls with no signature: a footprint as a line of a file, and judging a port's writes by that line.

use std::collections::BTreeMap;
use std::fmt::Write;

use sameframe_harness::{DeviceWrite, Footprint, RegisterValue, Run};
use sameframe_machine::Address;
use sameframe_machine::isa::Isa;
use sameframe_port::{PortCall, PortReply, StubWrite};
use sameframe_types::Blob;
use sameframe_why::Hex;
use serde_json::{Value as Json, json};

use crate::Failure;

const UNREPORTED_DEVICE_WRITES: &str =
    "writes to devices, since the port's answer has no `device_writes`";
pub(crate) const UNKNOWN_DEVICE_WRITES: &str =
    "writes to devices whose values could not be recorded";
const UNKNOWN_RESULT: &str = "what it returns to the scenario, which may be a result or a leftover; declare the function to say which";
const UNUSED_RESULT: &str = "its result, since it writes nothing and its caller reads nothing; declare the function to check it";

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
    if !footprint.stub_writes.is_empty() {
        let writes: Json = footprint.stub_writes.iter().map(StubWrite::to_json).collect();
        _ = write!(line, r#","stub_writes":{writes}"#);
    }
    add_registers(&mut line, r#","result":{"registers":"#, &values(&footprint.results));
    let masks: Vec<_> = footprint.results.iter().map(|own| (name_of(own), own.mask)).collect();
    add_registers(&mut line, r#","masks":"#, &masks);
    add_runs(&mut line, r#","writes":"#, &footprint.writes);
    if !footprint.possible_results.is_empty() {
        let masked = |own: &RegisterValue| (name_of(own), own.value & own.mask);
        let possible: Vec<_> = footprint.possible_results.iter().map(masked).collect();
        add_registers(&mut line, r#","possible_registers":"#, &possible);
    }
    if footprint.has_unknown_device_writes {
        line += r#","device_writes":null"#;
    } else if !footprint.device_writes.is_empty() {
        line += r#","device_writes":["#;
        for (index, DeviceWrite { at, width, value }) in footprint.device_writes.iter().enumerate()
        {
            let comma = if index == 0 { "" } else { "," };
            _ = write!(line, r#"{comma}{{"at":{at},"width":{width},"value":{value}}}"#);
        }
        line += "]";
    }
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
    if !["writes", "registers", "ret", "device_writes"].iter().any(|key| port.get(key).is_some()) {
        return Err(
            r#"a call with no signature is answered with {"registers":{…},"writes":[…]}"#.into()
        );
    }
    let [ours, theirs] =
        [original, port].map(|result| PortCall::memory_from_json(&result["writes"]));
    let (given, ours, theirs) = (bytes_of(&call.memory), bytes_of(&ours?), bytes_of(&theirs?));
    // To leave a byte alone is to write what it held.
    let left = |writes: &BTreeMap<_, u8>, at: &Address| writes.get(at).or(given.get(at)).copied();
    // A stub's write to a local variable is gone once the call returns.
    let is_local = |at: &Address| {
        !ours.contains_key(at)
            && call
                .stub_writes
                .iter()
                .any(|own| (at.wrapping_sub(own.at) as usize) < own.bytes.len())
    };
    let differing = ours
        .keys()
        .chain(theirs.keys())
        .filter(|at| left(&ours, at) != left(&theirs, at) && !is_local(at));
    let Some(at) = differing.min() else {
        let failure = judge_registers(&original["registers"], &original["masks"], port)?;
        return Ok(failure.or(judge_device_writes(original, port)?));
    };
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

/// What a port that passed a case was not held to.
pub(crate) fn unchecked(
    original: &PortReply,
    port: &Json,
) -> impl Iterator<Item = &'static str> + use<> {
    let result = &original.result;
    let devices = match result.get("device_writes") {
        Some(Json::Null) => Some(UNKNOWN_DEVICE_WRITES),
        Some(_) => port["device_writes"].is_null().then_some(UNREPORTED_DEVICE_WRITES),
        None => None,
    };
    let is_empty = |key| result[key] == json!([]) || result[key] == json!({});
    let returned = match result.get("possible_registers") {
        Some(registers) => (!matches!(judge_registers(registers, &Json::Null, port), Ok(None)))
            .then_some(UNKNOWN_RESULT),
        None => (is_empty("writes")
            && is_empty("registers")
            && result.get("device_writes").is_none()
            && original.events.is_empty())
        .then_some(UNUSED_RESULT),
    };
    devices.into_iter().chain(returned)
}

pub(crate) fn describe_device_write(write: Option<&DeviceWrite>) -> Json {
    json!(write.map(|DeviceWrite { at, width, value }| format!(
        "{value:#x} to {at:#x}, in {} bits",
        8 * u32::from(*width)
    )))
}

/// They are compared only if the port gives them.
fn judge_device_writes(original: &Json, port: &Json) -> Result<Option<Failure>, String> {
    if port["device_writes"].is_null() || original.get("device_writes").is_some_and(Json::is_null) {
        return Ok(None);
    }
    let write = |own: &Json| {
        let (at, width) =
            (own["at"].as_u64()?.try_into().ok()?, own["width"].as_u64()?.try_into().ok()?);
        Some(DeviceWrite { at, width, value: own["value"].as_u64()? })
    };
    let list = |result: &Json| match &result["device_writes"] {
        Json::Null => Some(Vec::new()),
        writes => writes.as_array()?.iter().map(write).collect(),
    };
    let (ours, theirs) = list(original).zip(list(port)).ok_or(
        r#""device_writes" must be a list like [{"at":12582916,"width":2,"value":33140}]"#,
    )?;
    let first =
        (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index));
    Ok(first.map(|index| Failure {
        path: format!("device_writes[{index}]"),
        original: describe_device_write(ours.get(index)),
        port: describe_device_write(theirs.get(index)),
        ..Failure::default()
    }))
}

fn judge_registers(registers: &Json, masks: &Json, port: &Json) -> Result<Option<Failure>, String> {
    let read = PortCall::registers_from_json;
    let (masks, mut theirs) = (read(masks)?, read(&port["registers"])?);
    let ours = read(registers)?;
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
