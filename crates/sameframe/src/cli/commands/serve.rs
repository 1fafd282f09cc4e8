//! `sameframe serve`: the Model Context Protocol, on standard input and output.
//!
//! It has only tools, so the few messages are written here. The tools and their options are the commands' own.

use std::io::{BufRead, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Command;
use sameframe::{Error, Result};
use sameframe_compare::{GameSide, Lockstep, Options, Side, TraceSide};
use sameframe_inspect::{Answer, Ask, Playback, Question, json_schema, parse_json};
use sameframe_scenario::Scenario;
use serde_json::{Value as Json, json};

use crate::against::Timeout;
use crate::output::{Exit, Output};
use crate::target::Overrides;

/// Newest first. They do not differ in anything that is used here. 2025-03-26 needs batches, which we lack.
const VERSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2024-11-05"];
/// More would flood an agent.
const MAX_JSON_BYTES: usize = 256 << 10;
const MAX_LINE_BYTES: u64 = 1 << 20;

// JSON-RPC's error codes.
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const PARSE_ERROR: i32 = -32700;

/// Keep one run warm, and answer a coding agent's questions by the Model Context Protocol
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe serve run.toml --port ./my-port")]
pub struct Args {
    /// A game or a scenario
    target: PathBuf,
    /// The command that starts the port, for the tool `compare`. A client cannot name one
    #[arg(long, value_name = "CMD")]
    port: Option<String>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    overrides: Overrides,
}

/// Show the original's picture
#[derive(clap::Args)]
struct PictureTool {
    /// The tick at whose end to look [default: the run's last]
    #[arg(long)]
    tick: Option<u64>,
}

/// Compare the port that the server was started with, a trace, or another build. The scenario is read again
#[derive(clap::Args)]
struct CompareTool {
    /// A trace that the port wrote
    #[arg(long)]
    trace: Option<PathBuf>,
    /// Another build of the game
    #[arg(long, conflicts_with = "trace")]
    port_game: Option<PathBuf>,
    /// How many ticks to run
    #[arg(long)]
    ticks: Option<u64>,
    /// Fields or parts to leave out
    #[arg(long)]
    ignore: Vec<String>,
    /// Compare only these
    #[arg(long)]
    only: Vec<String>,
}

struct Server<'a> {
    args: &'a Args,
    playback: Playback<'static>,
}

pub fn run(args: Args, _: &Output) -> Result<Exit> {
    let mut server =
        Server { playback: Playback::warm(&args.overrides.load(&args.target)?)?, args: &args };
    let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
    loop {
        line.clear();
        match input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(Error::other)? as u64
        {
            0 => return Ok(Exit::Done),
            MAX_LINE_BYTES => return Err(Error::bad_input("a message is longer than 1 MiB")),
            _ => {}
        }
        if let Some(reply) = server.reply(&line)
            && writeln!(std::io::stdout(), "{reply}").is_err()
        {
            return Ok(Exit::Done);
        }
    }
}

impl Server<'_> {
    /// `None` for a notification, a response or a blank line, which get no reply.
    fn reply(&mut self, line: &[u8]) -> Option<Json> {
        let failure = |id: &Json, code: i32, message: String| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}});
        let request: Json = match serde_json::from_slice(line) {
            Ok(request) => request,
            Err(error) => {
                return (!line.trim_ascii().is_empty())
                    .then(|| failure(&Json::Null, PARSE_ERROR, error.to_string()));
            }
        };
        let is_response = ["result", "error"].iter().any(|key| request.get(key).is_some());
        if !request["method"].is_string() && !is_response {
            return Some(failure(
                &request["id"],
                INVALID_REQUEST,
                "a request is one object, whose `method` is a string".into(),
            ));
        }
        let (id, params) = (request.get("id")?, &request["params"]);
        let result = match request["method"].as_str()? {
            "initialize" => json!({
                "protocolVersion": VERSIONS.iter().find(|&&own| params["protocolVersion"] == own).unwrap_or(&VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "sameframe", "version": env!("CARGO_PKG_VERSION")},
                "instructions": format!("Questions about one run of the original game, {}, of {} ticks.", self.args.target.display(), self.playback.length()),
            }),
            "ping" => json!({}),
            "tools/list" => json!({"tools": tools()}),
            "tools/call" => self
                .call(params["name"].as_str().unwrap_or_default(), &params["arguments"])
                .unwrap_or_else(
                    |error| json!({"content": [text(&error.to_string())], "isError": true}),
                ),
            other => {
                return Some(failure(id, METHOD_NOT_FOUND, format!("unknown method `{other}`")));
            }
        };
        Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    }

    fn call(&mut self, tool: &str, arguments: &Json) -> Result<Json> {
        if let Some(out) = arguments.get("out").filter(|out| !out.is_null())
            && out.as_str().is_none_or(|path| Path::new(path).symlink_metadata().is_ok())
        {
            return Err(Error::bad_input(format!(
                "a client may write only new files, and {out} is not the name of one"
            )));
        }
        let answer = match tool {
            "picture" => return self.picture(&parse_json(arguments)?),
            "compare" => self.compare(parse_json(arguments)?)?,
            _ => Question::from_json(tool, arguments)?.ask(&mut self.playback)?,
        };
        let warnings = answer.warnings.iter().map(|warning| text(&format!("warning: {warning}")));
        let mut content: Vec<_> = std::iter::once(text(&answer.text)).chain(warnings).collect();
        let object = answer.into_object(tool);
        if object.to_string().len() > MAX_JSON_BYTES {
            content.push(text("The JSON is left out, since it is over 256 KiB; ask about less."));
            return Ok(json!({"content": content}));
        }
        Ok(json!({"content": content, "structuredContent": object}))
    }

    fn picture(&mut self, tool: &PictureTool) -> Result<Json> {
        self.playback.seek_or_end(tool.tick)?;
        let picture = self
            .playback
            .session
            .oracle_mut()
            .picture()
            .ok_or_else(|| Error::bad_input(super::run::NO_PICTURE))?;
        let data = BASE64_STANDARD.encode(sameframe_html::png(&picture));
        Ok(json!({"content": [{"type": "image", "mimeType": "image/png", "data": data}]}))
    }

    fn compare(&self, tool: CompareTool) -> Result<Answer> {
        let mut settings = self.args.overrides.settings();
        settings.ticks = tool.ticks.or(settings.ticks);
        settings.ignore = tool.ignore;
        settings.only = tool.only;
        let scenario = Scenario::load(&self.args.target, &settings)?;
        let original = GameSide::start(&scenario)?;
        let port: Box<dyn Side> = match (&tool.trace, &tool.port_game, &self.args.port) {
            (Some(trace), ..) => Box::new(TraceSide::port(trace, &scenario, original.schema())?),
            (_, Some(game), _) => GameSide::start(&scenario.with_other_game(game))?,
            (.., Some(command)) => {
                self.args.timeout.port_side(command, &scenario, original.schema())?
            }
            _ => {
                return Err(Error::bad_input(
                    "give `trace` or `port_game`, or start the server with --port",
                ));
            }
        };
        let comparison =
            Lockstep::new(&scenario, original, port, Options::default())?.run(|_| {})?;
        Ok(Answer {
            json: vec![json!(comparison)],
            text: comparison.to_string(),
            warnings: comparison.warnings,
        })
    }
}

fn text(text: &str) -> Json {
    json!({"type": "text", "text": text})
}

fn tools() -> Vec<Json> {
    use clap::Args;
    let own = [
        PictureTool::augment_args(Command::new("picture")),
        CompareTool::augment_args(Command::new("compare")),
    ];
    let tool = |command: Command| json!({"name": command.get_name(), "description": command.get_about().map(ToString::to_string), "inputSchema": json_schema(&command)});
    Question::commands().into_iter().chain(own).map(tool).collect()
}
