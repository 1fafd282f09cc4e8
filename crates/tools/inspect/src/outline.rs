//! What a first scenario needs to know of a game: the way into it, its tick, and a few of its variables.

use sameframe_formats::PadScript;
use sameframe_machine::{Address, Button};
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::Session;
use sameframe_types::Primitive;

use crate::Playback;
use crate::find::{Candidate, Found, by_button};
use crate::memory::{Memory, last_write};
use crate::pressing::hold;
use crate::survey::{loops, pad};

/// How long a game that has just been started is given to reach its loop.
const SETTLING_TICKS: u64 = 30;
const MARK: u64 = 0x100;
const COUNTED_LAPS: u64 = 20;
const MAX_COUNTERS_TRIED: usize = 32;

#[derive(Default)]
pub struct Outline {
    /// What to press, by VSyncs from power-on, to get into the game.
    pub way_in: PadScript,
    pub main_loop: Option<Address>,
    pub latency: u64,
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub name: &'static str,
    pub at: Address,
    pub ty: &'static str,
    /// What was seen of it.
    pub evidence: &'static str,
}

impl Variable {
    /// For a game in which nothing was found.
    pub fn placeholder(session: &Session) -> Result<Self> {
        let evidence = "This is only the start of the game's RAM: nothing was found. Look with `sameframe find`.";
        Ok(Self { name: "frames", at: Memory::of(session)?.start, ty: "u16", evidence })
    }
}

impl Outline {
    pub fn of(playback: &mut Playback) -> Result<Self> {
        const ACROSS: by_button::Buttons = [Some(Button::Right), Some(Button::Left)];
        let mut outline = Self::default();
        let mut session = if let Some(mut best) = by_button::search(playback, ACROSS, None)? {
            outline.add("x", &best.found, "It rises while Right is held, and falls with Left.");
            let down =
                by_button::try_at(&mut best.session, [Some(Button::Down), Some(Button::Up)])?;
            let up = by_button::try_at(&mut best.session, [Some(Button::Up), Some(Button::Down)])?;
            let copies = |found: &Found| found.candidates.first().map(|own| own.copies);
            if copies(&up) > copies(&down) {
                outline.add("y", &up, "It rises while Up is held, and falls with Down.");
            } else {
                outline.add("y", &down, "It rises while Down is held, and falls with Up.");
            }
            outline.way_in = best.way;
            hold(&mut best.session, None, SETTLING_TICKS);
            best.session
        } else if let Some(main) = loops::find(playback, |_| {})?.into_iter().next() {
            outline.way_in = main.way;
            main.session
        } else {
            return Ok(outline);
        };
        outline.main_loop = loops::loop_here(&mut session).map(|own| own.address.0);
        if let Some(main_loop) = outline.main_loop {
            outline.latency =
                pad::find(&mut session, main_loop).and_then(|pad| pad.latency).unwrap_or(0);
            let evidence = "It grows by one in every tick.";
            let frames = counter(&mut session, main_loop).map(|at| Variable {
                name: "frames",
                at,
                ty: "u16",
                evidence,
            });
            outline.variables.splice(..0, frames);
        }
        Ok(outline)
    }

    fn add(&mut self, name: &'static str, found: &Found, evidence: &'static str) {
        // After the first variable, only a source will do: a value that is set anew may be graphics.
        let is_real = |own: &&Candidate| {
            self.variables.iter().all(|known| known.at != own.place.address.0)
                && (self.variables.is_empty() || (own.keeps_its_value && own.copies > 0))
        };
        let first = found.candidates.iter().find(is_real);
        let variable =
            first.map(|own| Variable { name, at: own.place.address.0, ty: own.ty, evidence });
        self.variables.extend(variable);
    }
}

/// A halfword that the game's own code raises by one in every lap. One that an interrupt raises would count lag too.
fn counter(session: &mut Session, main_loop: Address) -> Option<Address> {
    let mut next = || loops::lap(session, main_loop).and_then(|()| Memory::of(session).ok());
    let (first, second) = (next()?, next()?);
    let has_risen = |now: &Memory, at, by: u64| {
        now.word(at, Primitive::U16)
            == first.word(at, Primitive::U16).map(|then| (then + by) & 0xFFFF)
    };
    let mut counters: Vec<_> = second
        .differing(&first)
        .map(|at| at & !1)
        .filter(|&at| has_risen(&second, at, 1))
        .collect();
    for laps in 2..COUNTED_LAPS {
        let now = next()?;
        counters.retain(|&at| has_risen(&now, at, laps));
    }
    counters.truncate(MAX_COUNTERS_TRIED);
    // A copy of a count is set anew, and does not keep a change.
    let mut keeps_a_change = |at| {
        let mut changed = session.fork();
        let count = changed.oracle().read_unsigned(at, 2).ok()? ^ MARK;
        changed.oracle_mut().write_unsigned(at, 2, count).ok()?;
        loops::lap(&mut changed, main_loop)?;
        Some(changed.oracle().read_unsigned(at, 2).ok()? == (count + 1) & 0xFFFF)
    };
    counters.retain(|&at| keeps_a_change(at) == Some(true));
    // The game's count of frames is kept nearer its loop than a cloud's or a library's.
    let writes = counters.into_iter().filter_map(|at| Some((last_write(session, at)?, at)));
    writes
        .filter(|(write, _)| write.is_by_main_code)
        .min_by_key(|(write, _)| write.depth)
        .map(|(_, at)| at)
}
