//! `why`: who wrote a value.

use sameframe_oracle::{Error, Result};
use sameframe_scenario::expression::Part;
use sameframe_scenario::{Cell, FieldWatch, Seen, Session};
use sameframe_types::{Form, Value};
use sameframe_why::{Explanation, Hex};
use serde_json::json;

use crate::{Answer, Ask, Playback, place};

const MAX_BYTES: u32 = 1024;

/// Say who wrote a value, from what, and which branches decided it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Why {
    /// One of the scenario's fields, or a part of one such as `objects[3].x`
    #[arg(long, value_name = "NAME", group = "subject")]
    field: Option<String>,
    /// Any address, such as `player+0x10` or `toys[3].pos.x`
    #[arg(long, value_name = "ADDRESS", group = "subject")]
    at: Option<String>,
    /// What lies at --at [default: the variable's own type, or else u8]
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "field")]
    ty: Option<String>,
    /// The tick at whose end to look
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    tick: u64,
    /// The most values to show in the trace
    #[arg(long, value_name = "N", default_value_t = 16)]
    lines: usize,
}

#[derive(serde::Serialize)]
struct Reply<'a> {
    field: &'a str,
    tick: u64,
    #[serde(flatten)]
    found: &'a Found,
}

/// What was asked about, as the tick ended.
#[derive(Default, serde::Serialize)]
struct Found {
    value: serde_json::Value,
    #[serde(skip)]
    shown: String,
    address: Option<Hex>,
    #[serde(flatten)]
    explanation: Explanation,
}

impl Ask for Why {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        playback.wind_towards(self.tick)?;
        let session = &playback.session;
        let name = self.field.as_deref().or(self.at.as_deref()).unwrap_or_default();
        let part =
            self.at.as_ref().map(|at| part_at(session, at, self.ty.as_deref())).transpose()?;
        let mut watch = match &part {
            Some(part) => session.watch_cell(fixed_cell(session, part).as_ref()),
            None => watch_field(session, name)?,
        };
        while playback.session.ticks() < self.tick {
            playback.step_towards(self.tick, &mut watch)?;
            watch.end_of_tick(playback.session.oracle().cycles());
        }
        let session = &mut playback.session;
        let found = match &part {
            Some(part) => explain_part(session, part, watch.seen())?,
            None => explain_field(session, name, watch.seen())?,
        };
        let unsaid =
            found.address.filter(|address| !address.to_string().eq_ignore_ascii_case(name));
        let place = unsaid.map_or(String::new(), |address| format!(", at {address},"));
        let mut lines =
            vec![format!("{name}{place} is {} as tick {} ends.", found.shown, self.tick)];
        if !found.value.is_null() {
            lines.extend(found.explanation.lines(self.lines));
        }
        let answer =
            Answer::new(&Reply { field: name, tick: self.tick, found: &found }, lines.join("\n"));
        Ok(Answer { warnings: session.original().debug_warnings(), ..answer })
    }
}

/// It refuses an unknown name before any tick is played.
fn watch_field(session: &Session, name: &str) -> Result<FieldWatch> {
    session.value_of(name)?;
    let field = session.number_field(name);
    Ok(field.map_or_else(|| session.watch_cell(None), |field| session.watch_field(field)))
}

fn explain_field(session: &mut Session, name: &str, seen: Option<Seen>) -> Result<Found> {
    let field = session.number_field(name);
    let cell =
        field.map_or_else(|| session.cell_named(name), |field| Ok(session.cell(field, 0)))?;
    let (value, address) = (session.value_of(name)?, cell.as_ref().map(|cell| Hex(cell.at)));
    let number = field
        .map(|field| session.schema().fields[field].shape.number(0))
        .or(cell.map(|cell| cell.number));
    let shown = number.map_or_else(|| value.to_string(), |number| number.show(value));
    Ok(Found {
        value: json!(value),
        shown,
        address,
        explanation: session.explain_named(name, seen)?,
    })
}

fn part_at(session: &Session, at: &str, ty: Option<&str>) -> Result<Part> {
    let part = match (ty, session.scope().parse_part(at)) {
        (None, Ok(typed)) => typed,
        _ => Part {
            at: session.scope().parse(at)?,
            ty: session.types().of_option(ty.unwrap_or("u8"))?,
        },
    };
    if part.ty.size() > MAX_BYTES {
        return Err(Error::bad_input(format!(
            "`{at}` has {} bytes, and the limit is {MAX_BYTES}; name a part of it, or give a smaller --type",
            part.ty.size()
        )));
    }
    Ok(part)
}

fn cell_at(part: &Part, at: u32) -> Option<Cell> {
    let Form::Number(number) = part.ty.form() else { return None };
    Some(Cell { at, number: number.clone() })
}

fn fixed_cell(session: &Session, part: &Part) -> Option<Cell> {
    cell_at(part, session.context().emulator.canonical(part.at.fixed()? as u32))
}

fn explain_part(session: &mut Session, part: &Part, seen: Option<Seen>) -> Result<Found> {
    let emulator = session.context().emulator;
    let Some(at) = part.at.address(session.context()).map(|at| emulator.canonical(at)) else {
        return Ok(Found { shown: Value::Absent.to_string(), ..Found::default() });
    };
    let values = place::read_numbers(session, at, &part.ty)?;
    let value = part.ty.to_json(&mut values.iter().copied());
    let (shown, explanation) = match cell_at(part, at) {
        Some(cell) => (cell.number.show(values[0]), session.explain_cell(&cell, seen)),
        None => (value.to_string(), session.explain_bytes(at, part.ty.size(), None)),
    };
    Ok(Found { value, shown, address: Some(Hex(at)), explanation })
}
