//! `sameframe call`.

use std::path::PathBuf;

use sameframe::{Error, Event, PortCall, Result};
use sameframe_calls::Signature;
use sameframe_scenario::Session;
use serde_json::{Value as Json, json};

use crate::output::{Exit, Output};
use crate::target::{Overrides, named_values};

/// Call one function of the original
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe call game.exe rsin 1430 --symbols game.map\n  \
    sameframe call game.bin 0x1526 d1=0x100000 d2=0xD000 d3=16\n  sameframe call run.toml VectorNormal '[3,4,0]'")]
pub struct Args {
    /// A game or a scenario. With --ticks, the call is made after so many
    target: PathBuf,
    /// One of the scenario's [functions], or else a symbol or address
    #[arg(value_name = "FN")]
    function: String,
    /// Numbers or expressions; JSON for structs and arrays; REGISTER=VALUE for an undeclared function
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    args: Vec<String>,
    /// What a stub returns, call by call
    #[arg(long, value_name = "NAME=VALUES", value_parser = named_values)]
    stub: Vec<(String, Vec<i64>)>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(serde::Serialize)]
struct Called<'a> {
    result: &'a Json,
    events: &'a [Event],
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let mut session = args.overrides.start_and_play(&args.target)?;
    let is_declared = Signature::names(&session).contains(&args.function);
    let split = |arg: &'_ String| match arg.split_once('=') {
        Some((register, value)) if !is_declared && !value.starts_with('=') => {
            (Some(register.trim().to_owned()), value.to_owned())
        }
        _ => (None, arg.clone()),
    };
    let (registers, values): (Vec<_>, Vec<_>) = args.args.iter().map(split).unzip();
    if let Some(float) =
        values.iter().find(|text| !is_declared && text.contains('.') && text.parse::<f64>().is_ok())
    {
        return Err(Error::bad_input(format!(
            "to pass {float}, declare the function in a scenario with an `f32` argument"
        )));
    }
    let signature = match is_declared {
        true => Signature::named(&session, &args.function)?,
        false => Signature::plain(
            &session,
            &args.function,
            &registers.iter().map(Option::as_deref).collect::<Vec<_>>(),
        )?,
    };
    let values = values.iter().map(|text| argument(&session, text)).collect::<Result<_>>()?;
    let mut call = PortCall::new(&args.function, values);
    call.stubs = args.stub;
    let reply = sameframe_calls::call(&mut session, &signature, &call)?;
    output.warn(
        session
            .oracle_mut()
            .take_notices()
            .iter()
            .map(|notice| format!("{} (at {:#x})", notice.message, notice.pc)),
    );
    let result = match reply.result.as_i64().filter(|_| !is_declared) {
        Some(value) => format!("{value} ({:#x})", value as u32),
        None => reply.result.to_string(),
    };
    let lines: Vec<_> =
        reply.events.iter().map(|event| format!("calls {event}")).chain([result]).collect();
    output.result(&Called { result: &reply.result, events: &reply.events }, lines.join("\n"));
    Ok(Exit::Done)
}

fn argument(session: &Session, text: &str) -> Result<Json> {
    serde_json::from_str(text).or_else(|_| match session.scope().parse(text)?.fixed() {
        Some(value) => Ok(json!(value)),
        None => Ok(json!(session.address(text)?)),
    })
}
