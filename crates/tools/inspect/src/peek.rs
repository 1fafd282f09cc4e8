//! `peek`: a value, a dump, or the history of either.

use std::fmt::Write;
use std::path::PathBuf;

use sameframe_formats::write_atomically;
use sameframe_machine::Address;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::expression::Expr;
use sameframe_scenario::schema::Shape;
use sameframe_scenario::{Cell, Sampler, Session};
use sameframe_types::{Type, Value};
use sameframe_why::Hex;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::log::WriteLog;
use crate::place::{self, Named};
use crate::{Answer, Ask, Playback};

const DEFAULT_BYTES: u32 = 64;
const DUMP_WIDTH: usize = 16;
/// A history holds each value, so it is for small things.
const MAX_HISTORY_BYTES: u32 = 256;
const MAX_CHANGES: usize = 200_000;

/// Show a value or a range of memory, at a tick or as a history
#[derive(clap::Args)]
pub struct Peek {
    /// A field, an expression such as `u16(0xFFD008)`, an address, START..END, or a memory's name such as `ram` or `vram`
    expression: String,
    /// Read this type at the address: `i16`, `u8[4]`, or a struct
    #[arg(long = "type", value_name = "TYPE")]
    ty: Option<String>,
    /// Dump this many bytes from the address [default: the symbol's size, or 64]
    #[arg(long, value_name = "N", conflicts_with = "ty")]
    bytes: Option<String>,
    /// The address is an offset in this memory, such as `vram`
    #[arg(long, value_name = "NAME", conflicts_with_all = ["ty", "history"])]
    space: Option<String>,
    /// The tick at whose end to look [default: the run's last]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
    /// List each value that it has had up to that tick, with the instruction that wrote it
    #[arg(long)]
    history: bool,
    /// The first tick of the history
    #[arg(long, value_name = "N", default_value_t = 1, requires = "history")]
    from: u64,
    /// Save the bytes in a file
    #[arg(long, value_name = "FILE", conflicts_with = "history")]
    out: Option<PathBuf>,
    /// The most lines to print
    #[arg(long, value_name = "N", default_value_t = 64)]
    limit: usize,
}

/// What is looked at.
enum Subject {
    Field(usize),
    Value(Expr),
    Typed(Expr, Type),
    Bytes(Address, u32),
    /// From an offset in a memory that the CPU has no address for.
    Device(String, u32, Option<u32>),
}

#[derive(Serialize)]
struct Seen {
    tick: u64,
    /// A number, a struct or a list; or bytes, in hexadecimal.
    value: Json,
    address: Option<Hex>,
    #[serde(skip)]
    lines: Vec<String>,
}

/// A value, and the ticks for which it stayed.
#[derive(Serialize)]
struct Change {
    first_tick: u64,
    last_tick: u64,
    value: Json,
    writer: Option<Named>,
    #[serde(skip)]
    shown: String,
}

#[derive(Serialize)]
struct History {
    value: Json,
    history: Vec<Change>,
}

impl Ask for Peek {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        // A mistake is refused before any tick is played.
        if let (Err(error), None) = (
            playback.session.scope().parse(self.expression.split("..").next().unwrap_or_default()),
            self.memory(&playback.session),
        ) {
            playback.session.scenario().fields().position(&self.expression).ok_or(error)?;
        }
        if self.history {
            return self.ask_history(playback);
        }
        playback.seek_or_end(self.tick)?;
        let session = &mut playback.session;
        let subject = self.subject(session)?;
        if let Some(path) = &self.out {
            let bytes = subject.bytes(session)?;
            write_atomically(path, &bytes)?;
            let text = format!(
                "{} bytes of tick {}, written to {}",
                bytes.len(),
                session.ticks(),
                path.display()
            );
            return Ok(Answer::new(
                &Seen {
                    tick: session.ticks(),
                    value: Json::Null,
                    address: None,
                    lines: Vec::new(),
                },
                text,
            ));
        }
        let seen = subject.look(session)?;
        Ok(Answer::new(&seen, place::cut(seen.lines.iter().cloned(), self.limit).join("\n")))
    }
}

impl Peek {
    /// All of the memory that the expression names, if it is no more than such a name.
    fn memory(&self, session: &Session) -> Option<Subject> {
        let (machine, is_named) =
            (session.oracle().machine(), |name: &str| name.eq_ignore_ascii_case(&self.expression));
        let region = machine.regions().into_iter().find(|region| is_named(region.name));
        let device = || machine.device_memories().into_iter().find(|(name, _)| is_named(name));
        region
            .map(|region| Subject::Bytes(region.start, region.length))
            .or_else(|| Some(Subject::Device(device()?.0.into(), 0, None)))
    }

    fn subject(&self, session: &Session) -> Result<Subject> {
        let (text, scope) = (self.expression.as_str(), session.scope());
        let is_range = self.bytes.is_some() || text.contains("..");
        if let Some(space) = &self.space {
            let (offset, length) = place::range(session, text, self.bytes.as_deref())?;
            let offset = if text.contains("..") {
                session.address(text.split("..").next().unwrap_or_default())?
            } else {
                session.address(text).unwrap_or(offset)
            };
            return Ok(Subject::Device(
                space.to_lowercase(),
                offset,
                length.or(Some(DEFAULT_BYTES)),
            ));
        }
        if let Some(ty) = &self.ty {
            // A field's name alone stands for its value.
            let is_field = session.scenario().fields().position(text).is_some();
            let at =
                if is_field { &place::range(session, text, None)?.0.to_string() } else { text };
            return Ok(Subject::Typed(scope.parse(at)?, session.types().of_option(ty)?));
        }
        if let (Some(bytes), Err(_), Some(Subject::Device(name, ..))) =
            (&self.bytes, scope.parse(text), self.memory(session))
        {
            return Ok(Subject::Device(name, 0, Some(session.address(bytes)?)));
        }
        if !is_range {
            if let Some(field) = session.scenario().fields().position(text) {
                return Ok(Subject::Field(field));
            }
            if let Ok(part) = scope.parse_part(text) {
                return Ok(Subject::Typed(part.at, part.ty));
            }
            match (scope.parse_value(text), self.memory(session)) {
                (Err(_), Some(memory)) => return Ok(memory),
                (Ok(value), _) if value.fixed().is_none() => return Ok(Subject::Value(value)),
                _ => {}
            }
        }
        let (at, length) = place::range(session, text, self.bytes.as_deref())?;
        let room = || {
            session
                .oracle()
                .machine()
                .regions()
                .iter()
                .find(|own| own.contains(at))
                .map(|own| own.length - (at - own.start))
        };
        Ok(Subject::Bytes(at, length.unwrap_or_else(|| room().unwrap_or(1).min(DEFAULT_BYTES))))
    }

    fn ask_history(&self, playback: &mut Playback) -> Result<Answer> {
        let last = playback.named_tick(self.tick).unwrap_or(playback.length());
        let ticks = place::ticks(self.from, last)?;
        playback.seek(ticks.start() - 1)?;
        let subject = self.subject(&playback.session)?;
        let mut watched = subject.ranges(&playback.session);
        if matches!(subject, Subject::Device(..))
            || watched.iter().any(|&(_, length)| length > MAX_HISTORY_BYTES)
        {
            return Err(Error::bad_input(format!(
                "a history is for at most {MAX_HISTORY_BYTES} bytes; for more, use `log --writes`"
            )));
        }
        let (mut history, mut failure) = (Vec::<Change>::new(), None);
        playback.observe(ticks, &mut WriteLog::changes_of(&watched), |log, session, tick| {
            let writer = log.take_last_change().map(|pc| Named::new(session, pc));
            let has_room = history.len() < MAX_CHANGES;
            match (subject.look(session), history.last_mut()) {
                (Err(error), _) => failure = Some(error),
                (Ok(seen), Some(last)) if last.value == seen.value => last.last_tick = tick,
                (Ok(seen), _) if has_room => {
                    let shown = if matches!(subject, Subject::Bytes(..)) {
                        seen.value.as_str().unwrap_or_default().into()
                    } else {
                        seen.lines.join(" ")
                    };
                    history.push(Change {
                        first_tick: tick,
                        last_tick: tick,
                        value: seen.value,
                        writer,
                        shown,
                    });
                }
                (Ok(_), _) => {
                    failure = Some(Error::bad_input(format!(
                        "it has over {MAX_CHANGES} changes; narrow it with --from and --tick"
                    )))
                }
            }
            // What lies behind a pointer may have moved.
            if let ranges = subject.ranges(session)
                && ranges != watched
            {
                *log = WriteLog::changes_of(&ranges);
                watched = ranges;
            }
        })?;
        failure.map_or(Ok(()), Err)?;
        let text = place::cut(history.iter().map(Change::line), self.limit).join("\n");
        Ok(Answer::new(
            &History {
                value: history.last().map_or(Json::Null, |last| last.value.clone()),
                history,
            },
            text,
        ))
    }
}

impl Change {
    fn line(&self) -> String {
        let ticks = if self.first_tick == self.last_tick {
            self.first_tick.to_string()
        } else {
            format!("{}-{}", self.first_tick, self.last_tick)
        };
        let writer = self.writer.as_ref().map_or(String::new(), |writer| format!("  by {writer}"));
        format!("{ticks:>13}  {:12}{writer}", self.shown).trim_end().into()
    }
}

impl Subject {
    /// The memory that decides it now.
    fn ranges(&self, session: &Session) -> Vec<(Address, u32)> {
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

    fn bytes(&self, session: &mut Session) -> Result<Vec<u8>> {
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

    fn look(&self, session: &mut Session) -> Result<Seen> {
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
    place::read(session, at, ty.size())?;
    let leaves = ty.leaves().into_iter();
    let values: Vec<_> = leaves
        .map(|leaf| {
            Cell { at: at.wrapping_add(leaf.offset), number: leaf.number }
                .read(session.context().emulator)
        })
        .collect();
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
