//! `sameframe why`.

use std::path::PathBuf;

use sameframe::{Error, ErrorKind, Result, Value};
use sameframe_scenario::{Advance, Session};
use sameframe_why::{Explanation, Hex};

use crate::output::{Exit, Output};
use crate::target::Overrides;

/// Say who wrote a field's value, and from what
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe why run.toml --field x --tick 48")]
pub struct Args {
    scenario: PathBuf,
    /// One of the scenario's fields, or a part of one such as `objects[3].x`
    #[arg(long, value_name = "NAME")]
    field: String,
    /// The tick at whose end to look
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    tick: u64,
    /// The most values to show in the trace
    #[arg(long, value_name = "N", default_value_t = 16)]
    lines: usize,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(serde::Serialize)]
struct Answer<'a> {
    field: &'a str,
    tick: u64,
    value: Value,
    address: Option<Hex>,
    #[serde(flatten)]
    explanation: &'a Explanation,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let scenario = args.overrides.load(&args.scenario)?;
    let mut session = Session::start(&scenario)?;
    let field = session.number_field(&args.field);
    session.value_of(&args.field)?;
    let mut watch =
        field.map_or_else(|| session.watch_cell(None), |field| session.watch_field(field));
    let mut progress = output.progress(scenario.name(), Some(args.tick));
    while session.ticks() < args.tick {
        if session.advance(None, &mut watch, None)? != Advance::TickEnded
            && session.ticks() < args.tick
        {
            let cause =
                format!("the run ends after tick {}, before tick {}", session.ticks(), args.tick);
            return Err(Error::new(ErrorKind::NothingChecked, cause));
        }
        watch.end_of_tick(session.oracle().cycles());
        progress.set(session.ticks());
    }
    drop(progress);
    let cell = field
        .map_or_else(|| session.cell_named(&args.field), |field| Ok(session.cell(field, 0)))?;
    let (value, address) = (session.value_of(&args.field)?, cell.as_ref().map(|cell| Hex(cell.at)));
    let number = field
        .map(|field| session.schema().fields[field].shape.number(0))
        .or(cell.map(|cell| cell.number));
    let explanation = session.explain_named(&args.field, watch.seen())?;
    let place = address.map_or(String::new(), |address| format!(", at {address},"));
    let mut lines = vec![format!(
        "{}{place} is {} as tick {} ends.",
        args.field,
        number.map_or_else(|| value.to_string(), |number| number.show(value)),
        args.tick
    )];
    if value != Value::Absent {
        lines.extend(explanation.lines(args.lines));
    }
    output.result(
        &Answer { field: &args.field, tick: args.tick, value, address, explanation: &explanation },
        lines.join("\n"),
    );
    Ok(Exit::Done)
}
