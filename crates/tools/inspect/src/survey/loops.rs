//! The loops that a game goes round once a frame, or once every few.
//!
//! At several places in the run, a few frames are played a step at a time. The loop there is where a backward jump
//! lands again and again, never twice in a frame, in the outermost routine that is seen.

use std::collections::BTreeMap;
use std::fmt;

use sameframe_formats::PadScript;
use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, FrameKind, Machine, Step, Stop};
use sameframe_oracle::{Limit, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;

use crate::Playback;
use crate::pressing::{ATTEMPTS, press_on};

/// Long enough for most games to get from their logos to an attract mode.
const HANDS_OFF_TICKS: u64 = 1200;
const PLACES: u64 = 8;
const MAX_FRAMES: u64 = 16;
const LAPS: usize = 3;
const MAX_LAP_VSYNCS: u64 = 60;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Loop {
    pub address: Hex,
    pub symbol: Option<String>,
    /// The routine that it is in, if that was called.
    pub routine: Option<Hex>,
    pub vsyncs_per_lap: u64,
    /// A tick on which it was running.
    pub tick: u64,
    /// It was seen only after buttons that `survey` pressed by itself.
    pub needs_buttons: bool,
    /// How much code a lap runs. A game runs more than a logo, a menu or a fade does.
    #[serde(skip)]
    weight: u64,
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.address)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, " {symbol}"))?;
        self.routine.iter().try_for_each(|routine| write!(f, ", in the routine at {routine}"))?;
        let lap = sameframe_types::plural(self.vsyncs_per_lap, "VSync");
        let how = if self.needs_buttons { ", after pressing Start and the like" } else { "" };
        write!(f, ": a lap takes {lap}; seen on tick {}{how}", self.tick)
    }
}

/// A loop, with the game as it last was there.
pub(crate) struct Sighting {
    pub found: Loop,
    pub session: Session,
    /// What was pressed to get there.
    pub way: PadScript,
}

/// The loops, likeliest first. `visit` sees each place of the run itself that is looked at.
pub(crate) fn find(playback: &mut Playback, mut visit: impl FnMut(&Session)) -> Result<Vec<Sighting>> {
    playback.seek(0)?;
    let (mut pressed, mut sightings) = (playback.session.fork(), Vec::new());
    visit(&pressed);
    let length = playback.session.planned_ticks().unwrap_or(HANDS_OFF_TICKS);
    for place in 1..=PLACES {
        // A game that crashes late has still shown its loop.
        while playback.session.ticks() < length * place / PLACES
            && playback.step(&mut ()).or_else(|error| if sightings.is_empty() { Err(error) } else { Ok(false) })?
        {}
        if !playback.session.is_between_ticks() {
            break;
        }
        visit(&playback.session);
        let mut way = PadScript::default();
        way.push(playback.session.ticks(), Default::default());
        look(&mut playback.session, &way, false, &mut sightings);
    }
    if pressed.input().script().ticks() == 0 && pressed.original().console().description().has_video {
        let mut way = PadScript::default();
        for attempt in 0..ATTEMPTS {
            if !press_on(&mut pressed, attempt, &mut way) {
                break;
            }
            look(&mut pressed, &way, true, &mut sightings);
        }
    }
    sightings.sort_by_key(|own| std::cmp::Reverse(own.found.weight));
    Ok(sightings)
}

fn look(session: &mut Session, way: &PadScript, needs_buttons: bool, sightings: &mut Vec<Sighting>) {
    // Stepping is slow, and a loop that is known shows itself in a lap.
    let is_running = |own: &Sighting, session: &mut Session| {
        let (address, vsyncs) = (own.found.address.0, 2 * own.found.vsyncs_per_lap);
        session.oracle_mut().fork().run_to(address, Limit::VSyncs(vsyncs)).is_ok()
    };
    let known = sightings.iter().position(|own| is_running(own, session));
    let is_new_way = known.is_none_or(|index| needs_buttons && !sightings[index].way.ever_holds(0, sameframe_machine::Button::Start));
    if !is_new_way {
        return;
    }
    let Some(found) = loop_here(session) else { return };
    let mut sighting = Sighting { found: Loop { needs_buttons, ..found }, session: session.fork(), way: way.clone() };
    match sightings.iter_mut().find(|own| own.found.address == sighting.found.address) {
        // An attract mode runs the game's own loop, but does not read the pad as the game does.
        Some(earlier) => {
            sighting.found = Loop { weight: earlier.found.weight.max(sighting.found.weight), ..earlier.found.clone() };
            *earlier = sighting;
        }
        None => sightings.push(sighting),
    }
}

/// Plays on to the next arrival at a loop's address.
pub(crate) fn lap(session: &mut Session, main_loop: Address) -> Option<()> {
    let oracle = session.oracle_mut();
    oracle.run(Limit::Cycles(1)).ok()?;
    oracle.run_to(main_loop, Limit::VSyncs(MAX_LAP_VSYNCS)).ok()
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

pub(crate) fn loop_here(session: &mut Session) -> Option<Loop> {
    let mut past = session.oracle_mut().past();
    let machine = past.machine_mut();
    let kernel = &machine.info().console.description().kernel_ram;
    let frame = machine.info().cycles_per_second / 60;
    let (mut outermost, mut handlers, mut previous) =
        (Landings::default(), Landings::default(), None);
    let (end, mut code) = (machine.now() + MAX_FRAMES * frame, std::collections::HashSet::new());
    while machine.now() < end && outermost.head(LAPS).is_none() {
        let (frames, pc) = (machine.call_stack().frames(), machine.canonical(machine.pc()));
        if machine.next_step() == Step::Instruction {
            code.insert(pc >> 6);
            match frames.iter().find(|frame| frame.kind == FrameKind::Exception) {
                Some(handler) if machine.canonical(handler.entry) == pc && !kernel.contains(&pc) => {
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
                    let from = previous.replace(pc).filter(|&from| pc <= from);
                    from.filter(|&from| !is_after_a_call(machine, from))
                        .inspect(|_| outermost.note(pc, machine.vsyncs()));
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
    Some(Loop {
        address: Hex(address),
        symbol: session.name_of(address),
        routine: routine.map(Hex),
        vsyncs_per_lap,
        tick: session.ticks(),
        needs_buttons: false,
        weight: code.len() as u64,
    })
}

/// A call's delay slot runs after it, and a return may lead to before either.
fn is_after_a_call(machine: &dyn Machine, from: Address) -> bool {
    matches!(machine.isa().describe(from, &Oracle::code_at(machine, from)).flow, Flow::Call(_))
}
