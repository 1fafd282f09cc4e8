//! `find`: where a value lives, by experiment.

mod by_button;
mod by_value;
mod ranking;

use std::str::FromStr;

use sameframe_machine::{Address, Button, Pad, Pads, RegionKind};
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::{Advance, Session};
use sameframe_types::{Primitive, Value};
use sameframe_why::Hex;
use serde::Serialize;

use crate::place::{self, Named};
use crate::{Answer, Ask, Playback};

/// Find where a value lives: by how buttons move it, by what it equals, or by when it changes
#[derive(clap::Args, Default)]
#[command(group = clap::ArgGroup::new("test").required(true).multiple(true))]
pub struct Find {
    /// It rises while this button is held
    #[arg(long, value_name = "BUTTON", group = "test", value_parser = button)]
    pub rises: Option<Button>,
    /// It falls while this button is held
    #[arg(long, value_name = "BUTTON", group = "test", value_parser = button)]
    pub falls: Option<Button>,
    /// It is this number as --tick ends; or NUMBER@TICK, which may be given several times
    #[arg(long, value_name = "NUMBER", group = "test", allow_hyphen_values = true, conflicts_with_all = ["rises", "falls"])]
    equals: Vec<Reading>,
    /// It changes on just the ticks on which this expression does, up to --tick
    #[arg(long, value_name = "EXPR", group = "test", conflicts_with_all = ["rises", "falls", "equals"])]
    changes_with: Option<String>,
    /// The tick from which buttons are held [default: the start, and then later ticks until something is found]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
    /// The most lines to print
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

fn button(name: &str) -> Result<Button, String> {
    let hint = || sameframe_types::suggestion(name, Button::ALL.iter().map(|button| button.name()));
    Button::from_name(name).ok_or_else(|| format!("no button is called that; {}", hint()))
}

/// A number, and the tick on which it was seen.
#[derive(Clone, Copy)]
struct Reading(i64, Option<u64>);

impl FromStr for Reading {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number =
            |text: &str| sameframe_scenario::expression::Scope::default().parse(text).ok()?.fixed();
        let read = || match text.split_once('@') {
            Some((value, tick)) => Some(Self(number(value)?, Some(tick.parse().ok()?))),
            None => Some(Self(number(text)?, None)),
        };
        read().ok_or_else(|| "write a whole number, or NUMBER@TICK".into())
    }
}

/// A variable that passes a test.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub at: Address,
    pub primitive: Primitive,
    /// How well it fits; more is better.
    score: u32,
}

#[derive(Serialize)]
struct Candidate {
    #[serde(flatten)]
    place: Named,
    #[serde(rename = "type")]
    ty: &'static str,
    value: Value,
    writer: Option<Hex>,
    /// Whether a value that is written into it stays, as it does not in a copy.
    keeps_its_value: bool,
    /// How many of the others changed when it was changed.
    copies: usize,
}

#[derive(Serialize)]
struct Found {
    tick: u64,
    candidates: Vec<Candidate>,
}

impl Ask for Find {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let (mut session, matches) = self.search(playback)?;
        let found =
            Found { tick: session.ticks(), candidates: ranking::rank(&mut session, matches)? };
        let line = |own: &Candidate| {
            let role = match (own.keeps_its_value, own.copies) {
                (false, _) => "set anew on each tick".into(),
                (true, 0) => "keeps its value".into(),
                (true, copies) => format!("keeps its value, and moves {copies} of the others"),
            };
            format!("{:28}  {:3}  {:>11}  {role}", own.place, own.ty, own.value)
        };
        let lines = place::cut(found.candidates.iter().map(line), self.limit);
        Ok(Answer::new(&found, format!("As tick {} ends:\n{}", found.tick, lines.join("\n"))))
    }
}

impl Find {
    /// The matches, and the game at a tick on which they can be tried.
    fn search(&self, playback: &mut Playback) -> Result<(Session, Vec<Match>)> {
        let (found, hint) = match &self.changes_with {
            Some(expression) => (
                by_value::changing_with(playback, expression, self.tick)?,
                "try fewer ticks, or another expression",
            ),
            None if !self.equals.is_empty() => (
                by_value::equal_to(playback, &self.equals, self.tick)?,
                "a game may keep it scaled, one less, or as decimal digits; try --changes-with or --rises",
            ),
            None => (
                by_button::moved_by(playback, self.rises, self.falls, self.tick)?,
                "start where the player can move, with --tick and --input or a scenario's `start`, and check the picture with `run --screenshot`",
            ),
        };
        Some(found)
            .filter(|(_, matches)| !matches.is_empty())
            .ok_or_else(|| place::nothing_found(format!("no variable passes the test; {hint}")))
    }
}

/// All RAM that is the game's own, as one tick ended.
#[derive(Clone)]
pub(crate) struct Memory {
    /// Each region's start and bytes.
    pub regions: Vec<(Address, Vec<u8>)>,
    is_big_endian: bool,
}

impl Memory {
    pub fn of(session: &Session) -> Result<Self> {
        let console = session.original().console().description();
        let regions = session
            .oracle()
            .machine()
            .regions()
            .into_iter()
            .filter(|region| region.kind == RegionKind::Ram);
        let own = |region: sameframe_machine::Region| {
            let start = if console.kernel_ram.contains(&region.start) {
                console.kernel_ram.end
            } else {
                region.start
            };
            Ok((start, place::read(session, start, region.length - (start - region.start))?))
        };
        let regions: Vec<_> = regions.map(own).collect::<Result<_>>()?;
        if regions.is_empty() {
            return Err(Error::bad_input("this machine has no RAM to search"));
        }
        Ok(Self { regions, is_big_endian: console.is_big_endian })
    }

    pub fn word(&self, at: Address, primitive: Primitive) -> Option<u64> {
        let bytes = self.regions.iter().find_map(|(start, bytes)| {
            bytes.get(at.checked_sub(*start)? as usize..)?.get(..primitive.width())
        })?;
        Some(primitive.read(bytes, self.is_big_endian))
    }

    /// The addresses of the bytes that differ, in order.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Address> + 'a {
        const CHUNK: usize = 64;
        self.regions.iter().zip(&other.regions).flat_map(|((start, ours), (_, theirs))| {
            let chunks = ours
                .chunks(CHUNK)
                .zip(theirs.chunks(CHUNK))
                .enumerate()
                .filter(|(_, (ours, theirs))| ours != theirs);
            chunks.flat_map(move |(chunk, (ours, theirs))| {
                (0..ours.len())
                    .filter(|&at| ours[at] != theirs[at])
                    .map(move |at| start + (chunk * CHUNK + at) as u32)
            })
        })
    }
}

/// Plays ticks with a button held on the first pad. Returns false if the game ends, crashes or leaves its loop.
pub(crate) fn hold(session: &mut Session, button: Option<Button>, ticks: u64) -> bool {
    /// A tick that takes longer is a load or another screen.
    const MAX_TICK_SECONDS: u64 = 10;
    let pads: Pads = [Pad::holding(button.as_slice()), Pad::default()];
    let limit = MAX_TICK_SECONDS * session.oracle().machine().info().cycles_per_second;
    (0..ticks).all(|_| {
        matches!(
            session.advance(Some(&pads), &mut (), Some(limit)),
            Ok(Advance::TickEnded | Advance::Stopped)
        )
    })
}

/// Presses the buttons that most games leave a title screen by, and waits.
pub(crate) fn press_on(session: &mut Session, attempt: usize) -> bool {
    let buttons = [[Button::Start; 2], [Button::Cross, Button::A]][attempt % 2];
    buttons.iter().all(|&button| hold(session, Some(button), 4)) && hold(session, None, 180)
}
