//! Questions and answers, and a command's options as JSON.

use std::fmt::Display;

use clap::{ArgAction, Args, Command, FromArgMatches, Subcommand};
use sameframe_oracle::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::{Playback, disasm, find, log, peek, survey, why, xrefs};

pub trait Ask {
    fn ask(&self, playback: &mut Playback) -> Result<Answer>;
}

/// What a command prints.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// One object; or for `log`, one for each entry.
    pub json: Vec<Json>,
    pub text: String,
    pub warnings: Vec<String>,
}

impl Answer {
    pub(crate) fn new(json: &impl Serialize, text: impl Display) -> Self {
        Self { json: vec![json!(json)], text: text.to_string(), warnings: Vec::new() }
    }

    /// The JSON of an answer to this question as one object. A log's lines are its `entries`.
    pub fn into_object(mut self, question: &str) -> Json {
        if question == "log" {
            json!({"entries": self.json})
        } else {
            self.json.pop().unwrap_or_default()
        }
    }
}

#[derive(Subcommand)]
pub enum Question {
    Survey(survey::Survey),
    Find(find::Find),
    Peek(peek::Peek),
    Log(log::Log),
    Xrefs(xrefs::Xrefs),
    Why(why::Why),
    Disasm(disasm::Disasm),
}

impl Question {
    /// Each question's name, help and options.
    pub fn commands() -> Vec<Command> {
        Self::augment_subcommands(Command::new("sameframe")).get_subcommands().cloned().collect()
    }

    /// `options` is an object of a command's options, with `_` for `-`.
    pub fn from_json(name: &str, options: &Json) -> Result<Self> {
        let commands = Self::commands();
        let command =
            commands.iter().find(|command| command.get_name() == name).ok_or_else(|| {
                let hint =
                    sameframe_types::suggestion(name, commands.iter().map(Command::get_name));
                Error::bad_input(format!("unknown question `{name}`; {hint}"))
            })?;
        let words =
            [vec!["sameframe".into(), name.into()], command_line(command, options)?].concat();
        let matches =
            Self::augment_subcommands(Command::new("sameframe")).try_get_matches_from(words);
        matches.and_then(|matches| Self::from_arg_matches(&matches)).map_err(usage_error)
    }
}

impl Ask for Question {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        match self {
            Self::Survey(question) => question.ask(playback),
            Self::Find(question) => question.ask(playback),
            Self::Peek(question) => question.ask(playback),
            Self::Log(question) => question.ask(playback),
            Self::Xrefs(question) => question.ask(playback),
            Self::Why(question) => question.ask(playback),
            Self::Disasm(question) => question.ask(playback),
        }
    }
}

/// The first line of a question's help.
pub fn about<T: Args>() -> String {
    T::augment_args(Command::new("sameframe"))
        .get_about()
        .map_or(String::new(), ToString::to_string)
}

/// Reads any command's options from JSON, by way of its own parser.
pub fn parse_json<T: Args>(options: &Json) -> Result<T> {
    let command = T::augment_args(Command::new("sameframe"));
    let words = [vec!["sameframe".into()], command_line(&command, options)?].concat();
    command
        .try_get_matches_from(words)
        .and_then(|matches| T::from_arg_matches(&matches))
        .map_err(usage_error)
}

fn usage_error(error: clap::Error) -> Error {
    let text = error.render().to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::bad_input(cause.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn key_of(option: &clap::Arg) -> String {
    option.get_long().map_or_else(|| option.get_id().to_string(), |long| long.replace('-', "_"))
}

fn command_line(command: &Command, options: &Json) -> Result<Vec<String>> {
    let (mut words, mut positional) = (Vec::new(), vec!["--".into()]);
    let entries = match options {
        Json::Object(entries) => entries,
        Json::Null => &Map::new(),
        _ => return Err(Error::bad_input("the options must be an object")),
    };
    for (key, value) in entries {
        let option =
            command.get_arguments().find(|option| key_of(option) == *key).ok_or_else(|| {
                let known: Vec<_> = command.get_arguments().map(key_of).collect();
                Error::bad_input(format!(
                    "unknown option `{key}`; {}",
                    sameframe_types::suggestion(key, known.iter().map(String::as_str))
                ))
            })?;
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            match (option.get_long(), value) {
                (_, Json::Null | Json::Bool(false)) => {}
                (Some(long), Json::Bool(true)) => words.push(format!("--{long}")),
                (Some(long), _) => words.push(format!("--{long}={text}")),
                (None, _) => positional.push(text),
            }
        }
    }
    Ok([words, positional].concat())
}

/// The JSON Schema of a command's options.
pub fn json_schema(command: &Command) -> Json {
    let property = |option: &clap::Arg| {
        let id = option.get_value_parser().type_id();
        let is_number = [std::any::TypeId::of::<u64>(), std::any::TypeId::of::<usize>()]
            .iter()
            .any(|own| id == *own);
        let one = json!(if is_number { "integer" } else { "string" });
        let mut property = match option.get_action() {
            ArgAction::SetTrue => json!({"type": "boolean"}),
            ArgAction::Append => json!({"type": "array", "items": {"type": one}}),
            _ => json!({"type": one}),
        };
        property["description"] =
            json!(option.get_help().map_or(String::new(), ToString::to_string));
        (key_of(option), property)
    };
    let required: Vec<_> =
        command.get_arguments().filter(|option| option.is_required_set()).map(key_of).collect();
    json!({"type": "object", "properties": command.get_arguments().map(property).collect::<Map<_, _>>(), "required": required})
}
