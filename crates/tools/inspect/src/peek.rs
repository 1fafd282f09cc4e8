//! `peek`: a value, a dump, or the history of either.

mod history;
mod subject;

use std::path::PathBuf;

use sameframe_formats::write_atomically;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::Session;
use serde_json::Value as Json;

use self::subject::{Seen, Subject};
use crate::{Answer, Ask, Playback, listing, place};

const DEFAULT_BYTES: u32 = 64;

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
        Ok(Answer::new(
            &seen,
            listing::first_lines(seen.lines.iter().cloned(), self.limit).join("\n"),
        ))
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
            return match session.address(bytes)? {
                0 => Err(Error::bad_input("--bytes must be at least 1")),
                length => Ok(Subject::Device(name, 0, Some(length))),
            };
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
}
