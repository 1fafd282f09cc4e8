//! The loops that a game goes round once a frame, or once every few.
//!
//! At several places in the run, a few frames are played a step at a time. The loop there is where a backward jump
//! lands again and again, never twice in a frame, in the outermost routine that is seen.

use std::collections::BTreeMap;
use std::fmt;

use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, FrameKind, Machine, Step, Stop};
use sameframe_oracle::{Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;

use crate::Playback;

/// Long enough for most games to get from their logos to an attract mode.
const BARE_GAME_TICKS: u64 = 2400;
const PLACES: u64 = 12;
const MAX_FRAMES: u64 = 16;
const LAPS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    pub address: Hex,
    pub symbol: Option<String>,
    /// The routine that it is in, if that was called.
    pub routine: Option<Hex>,
    pub vsyncs_per_lap: u64,
    /// The first and last of the places at which it was running.
    pub first_tick: u64,
    pub last_tick: u64,
    #[serde(skip)]
    weight: u64,
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.address)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, " {symbol}"))?;
        self.routine.iter().try_for_each(|routine| write!(f, ", in the routine at {routine}"))?;
        let lap = sameframe_types::plural(self.vsyncs_per_lap, "VSync");
        write!(f, ": every {lap}, seen from tick {} to {}", self.first_tick, self.last_tick)
    }
}

/// The loops, likeliest first, and the game as it last was in that one. `visit` sees each place that is looked at.
pub fn find(
    playback: &mut Playback,
    mut visit: impl FnMut(&Session),
) -> Result<(Vec<Loop>, Option<Session>)> {
    let length = playback.session.planned_ticks().unwrap_or(BARE_GAME_TICKS);
    let mut found = BTreeMap::<Address, (Loop, sameframe_scenario::Checkpoint)>::new();
    playback.seek(0)?;
    for place in 1..=PLACES {
        // A game that crashes late has still shown its loop.
        while playback.session.ticks() < length * place / PLACES
            && playback
                .step(&mut ())
                .or_else(|error| if found.is_empty() { Err(error) } else { Ok(false) })?
        {}
        let session = &mut playback.session;
        if !session.is_between_ticks() {
            break;
        }
        visit(session);
        let Some(own) = loop_here(session) else { continue };
        let (known, checkpoint) = found
            .entry(own.address.0)
            .or_insert_with(|| (Loop { weight: 0, ..own.clone() }, session.checkpoint()));
        known.last_tick = own.last_tick;
        known.weight += own.weight;
        *checkpoint = session.checkpoint();
    }
    let mut found: Vec<_> = found.into_values().collect();
    found.sort_by_key(|(own, _)| std::cmp::Reverse((own.weight, own.last_tick)));
    let in_main_loop = found.first().map(|(_, checkpoint)| {
        let mut session = playback.session.fork();
        session.restore(checkpoint).map(|()| session)
    });
    Ok((found.into_iter().map(|(own, _)| own).collect(), in_main_loop.transpose()?))
}

/// Where control has landed at one depth of calls.
#[derive(Default)]
struct Landings {
    depth: Option<usize>,
    routine: Option<Address>,
    /// The VSync of each landing, or `None` if there were two in one frame.
    at: BTreeMap<Address, Option<Vec<u64>>>,
}

impl Landings {
    fn note(&mut self, at: Address, vsync: u64) {
        let laps = self.at.entry(at).or_insert(Some(Vec::new()));
        match laps {
            Some(earlier) if earlier.last() != Some(&vsync) => earlier.push(vsync),
            _ => *laps = None,
        }
    }

    /// The lowest address that has had so many laps, and the VSyncs in one.
    fn head(&self, laps: usize) -> Option<(Address, u64)> {
        self.at.iter().find_map(|(&at, seen)| {
            let seen = seen.as_ref().filter(|seen| seen.len() >= laps)?;
            Some((at, (seen[seen.len() - 1] - seen[0]).div_ceil(seen.len() as u64 - 1)))
        })
    }
}

fn loop_here(session: &mut Session) -> Option<Loop> {
    let mut past = session.oracle_mut().past();
    let machine = past.machine_mut();
    let frame = machine.info().cycles_per_second / 60;
    let (mut outermost, mut handlers, mut previous) =
        (Landings::default(), Landings::default(), None);
    let (end, mut code) = (machine.now() + MAX_FRAMES * frame, std::collections::HashSet::new());
    while machine.now() < end && outermost.head(LAPS).is_none() {
        let (frames, pc) = (machine.call_stack().frames(), machine.canonical(machine.pc()));
        if machine.next_step() == Step::Instruction {
            code.insert(pc >> 6);
            match frames.iter().find(|frame| frame.kind == FrameKind::Exception) {
                Some(handler) if machine.canonical(handler.entry) == pc => {
                    handlers.note(pc, machine.vsyncs())
                }
                Some(_) => {}
                None if outermost.depth.is_none_or(|depth| frames.len() < depth) => {
                    let routine = frames.last().map(|frame| machine.canonical(frame.entry));
                    outermost =
                        Landings { depth: Some(frames.len()), routine, at: BTreeMap::new() };
                    previous = Some(pc);
                }
                None if outermost.depth == Some(frames.len()) => {
                    if previous
                        .replace(pc)
                        .is_some_and(|from| pc <= from && !is_after_a_call(machine, from))
                    {
                        outermost.note(pc, machine.vsyncs());
                    }
                }
                None => {}
            }
        }
        if machine.run(machine.now() + 1, false) != Stop::Paused {
            break;
        }
    }
    // Some games do all their work in the interrupt.
    let ((address, vsyncs_per_lap), routine) = outermost
        .head(2)
        .map(|head| (head, outermost.routine))
        .or_else(|| Some((handlers.head(LAPS)?, None)))?;
    let tick = session.ticks();
    // A game runs more code in a frame than a logo or a fade does.
    let weight = code.len() as u64;
    Some(Loop {
        address: Hex(address),
        symbol: session.name_of(address),
        routine: routine.map(Hex),
        vsyncs_per_lap,
        first_tick: tick,
        last_tick: tick,
        weight,
    })
}

/// A call's delay slot runs after it, and a return may lead to before either.
fn is_after_a_call(machine: &dyn Machine, from: Address) -> bool {
    matches!(machine.isa().describe(from, &Oracle::code_at(machine, from)).flow, Flow::Call(_))
}
