//! `sameframe call`.

use std::path::PathBuf;

use sameframe::{Event, Functions, NamedCall, Result};
use sameframe_scenario::{Scenario, Session};
use serde_json::{Value as Json, json};

use crate::output::{Exit, Output};
use crate::target::{Budget, Overrides};
use crate::values::named_values;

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
    /// Numbers or expressions; JSON for strings, structs and arrays; REGISTER=VALUE for an undeclared function
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    args: Vec<String>,
    /// What a stub returns, call by call
    #[arg(long, value_name = "NAME=VALUES", value_parser = named_values)]
    stub: Vec<(String, Vec<i64>)>,
    /// The type of an undeclared function's result, such as f32, u16 or string [default: i32]
    #[arg(long, value_name = "TYPE")]
    returns: Option<String>,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(serde::Serialize)]
struct Called<'a> {
    result: &'a Json,
    events: &'a [Event],
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let mut session =
        Session::start(&Scenario::load(&args.target, &args.budget.settings(&args.overrides))?)?;
    session.play(args.overrides.ticks.unwrap_or(0))?;
    let functions = Functions::of(&session);
    let is_declared = functions.is_declared(&args.function) && args.returns.is_none();
    let in_register = |arg: &'_ String| {
        let (register, value) = arg.split_once('=')?;
        let is_name = register.trim().chars().all(|c| c.is_alphanumeric() || c == '$');
        (!is_declared && is_name && !value.starts_with('='))
            .then(|| (register.trim().to_owned(), argument(value)))
    };
    let passed: Vec<_> = args
        .args
        .iter()
        .filter(|arg| in_register(arg).is_none())
        .map(|arg| argument(arg))
        .collect();
    let mut call = NamedCall::new(&args.function, passed);
    call = args
        .args
        .iter()
        .filter_map(in_register)
        .fold(call, |call, (name, value)| call.register(&name, value));
    call = args.stub.into_iter().fold(call, |call, (name, results)| call.stub(&name, results));
    call = args.returns.iter().fold(call, |call, type_name| call.returns(type_name));
    let reply = functions.call_in(&mut session, &call, &mut ())?;
    output.warn(functions.take_warnings());
    let notices = session.oracle_mut().take_notices();
    output.warn(notices.iter().map(|notice| format!("{} (at {:#x})", notice.message, notice.pc)));
    let result = match reply.result.as_i64().filter(|_| !is_declared) {
        Some(value) => format!("{value} ({:#x})", value as u32),
        None => reply.result.to_string(),
    };
    let lines: Vec<_> =
        reply.events.iter().map(|event| format!("calls {event}")).chain([result]).collect();
    output.result(&Called { result: &reply.result, events: &reply.events }, lines.join("\n"));
    Ok(Exit::Done)
}

fn argument(text: &str) -> Json {
    serde_json::from_str(text).unwrap_or_else(|_| json!({"expression": text}))
}
