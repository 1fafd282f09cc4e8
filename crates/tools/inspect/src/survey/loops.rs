//! The loops that a game goes round once a frame, or once every few.
//!
//! At several places in the run, a few frames are played a step at a time. The loop there is where a backward jump
//! lands again and again, never twice in a frame, in the outermost routine that is seen.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use sameframe_formats::PadScript;
use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, FrameKind, Machine, Step, Stop};
use sameframe_oracle::{Limit, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::{Hex, interrupts_in_progress};
use serde::Serialize;

use crate::Playback;
use crate::pressing::{ATTEMPTS, press_on};

/// Long enough for most games to get from their logos to an attract mode.
const HANDS_OFF_TICKS: u64 = 1200;
const PLACES: u64 = 8;
const MAX_FRAMES: u64 = 16;
const LAPS: usize = 3;
const MAX_LAP_VSYNCS: u64 = 60;
const BLOCK_BYTES: u32 = 64;
/// Main code that only waits is no larger than this.
const MAX_WAITING_BLOCKS: usize = 2;
/// A routine that has run so long without a call is run to its end at full speed.
const MAX_STEPS_IN_A_CALL: u32 = 2000;
/// A game that is still in its only loop after so many attempts has just the one.
const ATTEMPTS_IN_ONE_LOOP: usize = 4;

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
    /// It is an interrupt's handler, which runs beside any other loop.
    #[serde(skip)]
    is_handler: bool,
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
pub(crate) fn find(
    playback: &mut Playback,
    mut visit: impl FnMut(&Session),
) -> Result<Vec<Sighting>> {
    playback.seek(0)?;
    let (mut pressed, mut sightings) = (playback.session.fork(), Vec::new());
    visit(&pressed);
    let length = playback.session.planned_ticks().unwrap_or(HANDS_OFF_TICKS);
    for place in 1..=PLACES {
        // A game that crashes late has still shown its loop.
        while playback.session.ticks() < length * place / PLACES
            && playback
                .step(&mut ())
                .or_else(|error| if sightings.is_empty() { Err(error) } else { Ok(false) })?
        {
        }
        if !playback.session.is_between_ticks() {
            break;
        }
        visit(&playback.session);
        let mut way = PadScript::default();
        way.push(playback.session.ticks(), Default::default());
        look(&mut playback.session, &way, false, &mut sightings);
    }
    if pressed.input().script().ticks() == 0 && pressed.original().console().description().has_video
    {
        let mut way = PadScript::default();
        for attempt in 0..ATTEMPTS {
            if !press_on(&mut pressed, attempt, &mut way) {
                break;
            }
            look(&mut pressed, &way, true, &mut sightings);
            if attempt == ATTEMPTS_IN_ONE_LOOP
                && matches!(&sightings[..], [only] if only.way == way)
            {
                break;
            }
        }
    }
    sightings.sort_by_key(|own| std::cmp::Reverse((!own.found.is_handler, own.found.weight)));
    Ok(sightings)
}

fn look(
    session: &mut Session,
    way: &PadScript,
    needs_buttons: bool,
    sightings: &mut Vec<Sighting>,
) {
    // Stepping is slow, and a loop that is known shows itself in a lap.
    let mut is_running = |own: &Loop| {
        let limit = Limit::VSyncs(2 * own.vsyncs_per_lap);
        !own.is_handler && session.oracle_mut().fork().run_to(own.address.0, limit).is_ok()
    };
    let known = sightings.iter().map(|own| &own.found).find(|own| is_running(own)).cloned();
    let Some(found) = known.or_else(|| Some(Loop { needs_buttons, ..loop_here(session)? })) else {
        return;
    };
    // The last sighting is kept, since an attract mode runs the game's own loop but does not read the pad.
    sightings.retain(|own| own.found.address != found.address);
    sightings.push(Sighting { found, session: session.fork(), way: way.clone() });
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
    // Laps are told apart by their VSyncs, so without any, stepping could find nothing.
    if !session.original().console().description().has_video {
        return None;
    }
    let mut past = session.oracle_mut().past();
    let mut walk = Walk::default();
    walk.follow(past.machine_mut());
    // Some games do all their work in the interrupt, while their main code only waits.
    let in_handler =
        || walk.handlers.head(LAPS).filter(|_| walk.main_code.len() <= MAX_WAITING_BLOCKS);
    let in_main_code = walk.outermost.head(2);
    let (address, vsyncs_per_lap) = in_main_code.or_else(in_handler)?;
    Some(Loop {
        address: Hex(address),
        symbol: session.name_of(address),
        routine: in_main_code.and(walk.outermost.routine).map(Hex),
        vsyncs_per_lap,
        tick: session.ticks(),
        needs_buttons: false,
        weight: (walk.main_code.len() + walk.handler_code.len()) as u64,
        is_handler: in_main_code.is_none(),
    })
}

/// What is seen of a few frames, a step at a time.
#[derive(Default)]
struct Walk {
    outermost: Landings,
    handlers: Landings,
    /// The last instruction of the outermost routine.
    previous: Option<Address>,
    /// The blocks of code that have run.
    main_code: BTreeSet<Address>,
    handler_code: BTreeSet<Address>,
}

impl Walk {
    fn follow(&mut self, machine: &mut dyn Machine) {
        let frame = machine.info().cycles_per_frame();
        let (end, mut last_call, mut steps_at_depth) =
            (machine.now() + MAX_FRAMES * frame, machine.now(), (0, 0));
        while machine.now() < end && self.outermost.head(LAPS).is_none() {
            let depth = machine.call_stack().frames().len();
            if machine.next_step() == Step::Instruction {
                self.note(machine);
            }
            let is_outermost = self.outermost.depth == Some(depth);
            if !is_outermost && interrupts_in_progress(machine) == 0 {
                last_call = machine.now();
            } else if machine.now() - last_call > (LAPS as u64 + 1) * frame {
                // It goes round by itself, and has had time to show any laps.
                break;
            }
            steps_at_depth =
                (depth, if steps_at_depth.0 == depth { steps_at_depth.1 + 1 } else { 0 });
            let stop = match machine.call_stack().frames().last() {
                // Most of a frame is spent in a routine that waits for the next.
                Some(innermost) if !is_outermost && steps_at_depth.1 > MAX_STEPS_IN_A_CALL => {
                    let back = innermost.return_to;
                    machine.add_trap(back);
                    let stop = machine.run(end, true);
                    machine.remove_trap(back);
                    stop
                }
                _ => machine.run(machine.now() + 1, true),
            };
            if !matches!(stop, Stop::Paused | Stop::Trap) {
                break;
            }
        }
    }

    fn note(&mut self, machine: &dyn Machine) {
        let (frames, pc) = (machine.call_stack().frames(), machine.canonical(machine.pc()));
        if let Some(handler) = frames.iter().find(|frame| frame.kind == FrameKind::Exception) {
            self.handler_code.insert(pc / BLOCK_BYTES);
            let kernel = &machine.info().console.description().kernel_ram;
            if machine.canonical(handler.entry) == pc && !kernel.contains(&pc) {
                self.handlers.note(pc, machine.vsyncs());
            }
            return;
        }
        self.main_code.insert(pc / BLOCK_BYTES);
        if self.outermost.depth.is_none_or(|depth| frames.len() < depth) {
            let routine = frames.last().map(|frame| machine.canonical(frame.entry));
            self.outermost = Landings { depth: Some(frames.len()), routine, at: BTreeMap::new() };
            self.previous = Some(pc);
        } else if self.outermost.depth == Some(frames.len())
            && self
                .previous
                .replace(pc)
                .is_some_and(|from| pc <= from && !is_after_a_call(machine, from))
        {
            self.outermost.note(pc, machine.vsyncs());
        }
    }
}

/// A call's delay slot runs after it, and a return may lead to before either.
fn is_after_a_call(machine: &dyn Machine, from: Address) -> bool {
    matches!(machine.isa().describe(from, &Oracle::code_at(machine, from)).flow, Flow::Call(_))
}
