//! Variables that a button moves. The game is played on with and without it, and the two are compared.

use std::collections::BTreeSet;

use sameframe_formats::PadScript;
use sameframe_machine::{Address, Button};
use sameframe_oracle::{Error, Result};
use sameframe_scenario::Session;
use sameframe_types::Primitive;

use super::{Found, Match, ranking};
use crate::Playback;
use crate::memory::Memory;
use crate::pressing::{ATTEMPTS, hold, press_on};

const SAMPLES: usize = 8;
const TICKS_PER_SAMPLE: u64 = 4;
/// A match that moves on fewer samples is more likely a menu's cursor than the player.
const CONVINCING_STEPS: u32 = 4;

const PRIMITIVES: [Primitive; 4] = [Primitive::I32, Primitive::I16, Primitive::I8, Primitive::F32];

/// The buttons under which a value rises and falls.
pub(crate) type Buttons = [Option<Button>; 2];

/// The place in a game at which buttons moved something best.
pub(crate) struct Best {
    pub found: Found,
    /// The game there, and what was pressed to get there.
    pub session: Session,
    pub way: PadScript,
}

/// With no `tick`, later places are tried too, in case the game is on its title screen.
pub(crate) fn search(
    playback: &mut Playback,
    buttons: Buttons,
    tick: Option<u64>,
) -> Result<Option<Best>> {
    let pad = playback.session.original().console().description().pad;
    if let Some(button) = buttons.into_iter().flatten().find(|own| !pad.buttons().contains(own)) {
        return Err(Error::bad_input(format!("this console's pad has no `{}`", button.name())));
    }
    playback.seek(tick.unwrap_or(0))?;
    let (mut session, mut way) = (playback.session.fork(), PadScript::default());
    // The player's position keeps a value that is written into it, has copies, and moves steadily.
    let merit = |found: &Found| {
        let first = found.candidates.first()?;
        let is_steady = first.score >= CONVINCING_STEPS * buttons.iter().flatten().count() as u32;
        Some((first.keeps_its_value, first.copies > 0, is_steady, first.score))
    };
    let mut best = None::<Best>;
    for attempt in 0..=if tick.is_some() { 0 } else { ATTEMPTS } {
        let found = try_at(&mut session, buttons)?;
        let own = merit(&found);
        if own > best.as_ref().and_then(|best| merit(&best.found)) {
            best = Some(Best { found, session: session.fork(), way: way.clone() });
        }
        if matches!(own, Some((true, true, true, _))) || !press_on(&mut session, attempt, &mut way)
        {
            break;
        }
    }
    Ok(best)
}

/// What the buttons move from here. The game is left as it was.
pub(crate) fn try_at(session: &mut Session, buttons: Buttons) -> Result<Found> {
    let start = session.checkpoint();
    let matches = matches_from_here(session, buttons)?;
    session.restore(&start)?;
    // Variables are tried while the player is under way, since some are written only then.
    if !matches.is_empty() {
        hold(session, buttons[0].or(buttons[1]), SAMPLES as u64 * TICKS_PER_SAMPLE * 3 / 4);
    }
    let found = ranking::rank(session, matches)?;
    session.restore(&start)?;
    Ok(found)
}

/// Memory with a button held, and with none, at the same ticks from one start.
struct Trial {
    held: Vec<Memory>,
    idle: Vec<Memory>,
    sign: i64,
}

/// The second button is held from where the first has led, since a wall may be in its way at the start.
fn matches_from_here(session: &mut Session, buttons: Buttons) -> Result<Vec<Match>> {
    let mut trials = Vec::new();
    for (button, sign) in buttons.into_iter().zip([1, -1]).filter(|(button, _)| button.is_some()) {
        let start = session.checkpoint();
        let idle = samples(session, None)?;
        session.restore(&start)?;
        trials.push(Trial { held: samples(session, button)?, idle, sign });
    }
    if trials.iter().any(|trial| trial.held.len() < SAMPLES || trial.idle.len() < SAMPLES) {
        return Ok(Vec::new());
    }
    let changed: BTreeSet<_> =
        trials[0].held[SAMPLES - 1].differing(&trials[0].idle[SAMPLES - 1]).collect();
    let places = |primitive: Primitive| {
        // The 68000's longs are on any even address.
        let alignment = (primitive.width() as u32)
            .min(session.original().console().description().max_alignment);
        let starts = changed
            .iter()
            .flat_map(|&at| (0..primitive.width() as u32).map(move |back| at.wrapping_sub(back)));
        starts
            .filter(|at| at.is_multiple_of(alignment))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(move |at| (at, primitive))
    };
    let scored = |(at, primitive)| {
        Some(Match {
            at,
            primitive,
            score: trials.iter().map(|trial| trial.steps(at, primitive)).sum::<Option<u32>>()?,
        })
    };
    Ok(PRIMITIVES.into_iter().flat_map(places).filter_map(scored).collect())
}

fn samples(session: &mut Session, button: Option<Button>) -> Result<Vec<Memory>> {
    (0..SAMPLES)
        .map_while(|_| hold(session, button, TICKS_PER_SAMPLE).then(|| Memory::of(session)))
        .collect()
}

impl Trial {
    /// On how many samples the button took a variable further its way. `None` if it never did, or took it back.
    fn steps(&self, at: Address, primitive: Primitive) -> Option<u32> {
        let (mut lead, mut forward, mut back) = (0.0, 0, 0);
        for (held, idle) in self.held.iter().zip(&self.idle) {
            let [held, idle] = [held.word(at, primitive)?, idle.word(at, primitive)?];
            let now = self.sign as f64 * difference(primitive, held, idle)?;
            forward += u32::from(now > lead);
            back += u32::from(now < lead);
            lead = now;
        }
        // One step back is allowed, as when a wall stops the player in the run that holds the button.
        (lead > 0.0 && back * 4 < forward).then(|| forward - back)
    }
}

/// `held - idle`, wrapping for integers. `None` for a float if either is implausible as one.
fn difference(primitive: Primitive, held: u64, idle: u64) -> Option<f64> {
    if primitive != Primitive::F32 {
        return Some(primitive.extend(held.wrapping_sub(idle)) as f64);
    }
    let [held, idle] = [held, idle].map(|bits| f32::from_bits(bits as u32));
    [held, idle]
        .iter()
        .all(|value| *value == 0.0 || (1e-4..1e7).contains(&value.abs()))
        .then_some(f64::from(held - idle))
}
