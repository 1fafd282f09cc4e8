//! `log`: calls, writes, and what the game tells its chips, by tick.

mod calls;
mod devices;
mod writes;

use std::ops::RangeInclusive;

use sameframe_oracle::{Observer, Result};
use sameframe_scenario::Session;
use serde_json::Value as Json;

use self::calls::CallLog;
use self::devices::DeviceLog;
pub(crate) use self::writes::WriteLog;
use crate::{Answer, Ask, Playback, listing, place};

const MAX_ENTRIES: usize = 100_000;

/// List a function's calls, the writes to a range, or the commands sent to a chip
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Log {
    /// Each call of this function, with its caller, arguments and result
    #[arg(long, alias = "fn", value_name = "FUNCTION", group = "subject")]
    calls: Option<String>,
    /// Each write to this field, symbol, address or START..END
    #[arg(long, value_name = "RANGE", group = "subject")]
    writes: Option<String>,
    /// Each command or write to a chip: `gpu`, `spu`, `vdp`, `psg`, `ym2612`, or `sound` for all that make it
    #[arg(long, value_name = "NAME", group = "subject")]
    device: Option<String>,
    /// How many of a function's C arguments to show
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u64).range(..=32))]
    args: u64,
    /// The first tick [default: 1; for the GPU, the last]
    #[arg(long, value_name = "N")]
    from: Option<u64>,
    /// The last tick [default: the run's last]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
    /// The most lines to print
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

/// One line of a log.
struct Entry {
    json: Json,
    text: String,
}

/// An observer that makes entries.
trait Logger: Observer {
    /// How many ticks it must see before its first.
    const LEAD_TICKS: u64 = 0;

    /// Adds the entries of a tick that has ended, as far as there is `room`. It gives how many there were.
    fn end_tick(
        &mut self,
        session: &Session,
        tick: u64,
        room: usize,
        entries: &mut Vec<Entry>,
    ) -> usize;
}

impl Ask for Log {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let last = playback.named_tick(self.tick).unwrap_or(playback.length());
        let is_drawing =
            self.device.as_deref().is_some_and(|device| device.eq_ignore_ascii_case("gpu"));
        let ticks = listing::ticks(self.from.unwrap_or(if is_drawing { last } else { 1 }), last)?;
        playback.wind_towards(ticks.start() - 1)?;
        let session = &playback.session;
        match (&self.calls, &self.writes, &self.device) {
            (Some(function), ..) => {
                self.collect(CallLog::new(session, function, self.args as usize)?, ticks, playback)
            }
            (_, Some(range), _) => {
                let (at, length) = place::range(session, range, None)?;
                place::read(session, at, length.unwrap_or(1))?;
                self.collect(WriteLog::of(&[(at, length.unwrap_or(1))]), ticks, playback)
            }
            (.., device) => self.collect(
                DeviceLog::new(session, device.as_deref().unwrap_or_default())?,
                ticks,
                playback,
            ),
        }
    }
}

impl Log {
    fn collect<L: Logger>(
        &self,
        mut logger: L,
        ticks: RangeInclusive<u64>,
        playback: &mut Playback,
    ) -> Result<Answer> {
        let (mut entries, mut count) = (Vec::new(), 0);
        let played = ticks.start().saturating_sub(L::LEAD_TICKS).max(1)..=*ticks.end();
        playback.observe(played, &mut logger, |logger, session, tick| {
            let room = if ticks.contains(&tick) { MAX_ENTRIES - entries.len() } else { 0 };
            let made = logger.end_tick(session, tick, room, &mut entries);
            count += if ticks.contains(&tick) { made } else { 0 };
        })?;
        if count == 0 {
            let (first, last) = ticks.into_inner();
            return Err(listing::nothing_found(format!(
                "nothing of the kind happened on ticks {first} to {last}; try other ticks with --from and --tick, or other input"
            )));
        }
        let mut lines: Vec<_> =
            entries.iter().take(self.limit).map(|entry| entry.text.clone()).collect();
        lines.extend(listing::rest(count - lines.len()));
        let warning = (count > entries.len()).then(|| {
            format!(
                "only the first {MAX_ENTRIES} of {count} are kept; narrow it with --from and --tick"
            )
        });
        Ok(Answer {
            json: entries.into_iter().map(|entry| entry.json).collect(),
            text: lines.join("\n"),
            warnings: Vec::from_iter(warning),
        })
    }
}
