//! `peek --history`: each value that something has had, with the instruction that wrote it.

use sameframe_oracle::{Error, Result};
use serde::Serialize;
use serde_json::Value as Json;

use super::Peek;
use super::subject::Subject;
use crate::log::WriteLog;
use crate::place::Named;
use crate::{Answer, Playback, listing};

/// A history holds each value, so it is for small things.
const MAX_HISTORY_BYTES: u32 = 256;
const MAX_CHANGES: usize = 200_000;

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

impl Peek {
    pub(super) fn ask_history(&self, playback: &mut Playback) -> Result<Answer> {
        let last = playback.named_tick(self.tick).unwrap_or(playback.length());
        let ticks = listing::ticks(self.from, last)?;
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
        let text = listing::first_lines(history.iter().map(Change::line), self.limit).join("\n");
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
