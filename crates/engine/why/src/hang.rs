//! Whether a machine is stuck, and on what. It is found out by playing a copy on.
//!
//! A loop is stuck if it could end, and all that decides whether it does stays the same. So a loop that
//! tests a counter may be a timeout, and one that tests nothing is how programs end.

mod origins;
mod probe;
mod search;

use std::collections::BTreeSet;

use sameframe_machine::{Address, Button, Machine, Pad, Step};

use crate::Names;
use origins::Origin;
use probe::{Interruption, Place, Probe};
use search::Search;

/// How many steps a handler may take and still count as entered again at once.
const MAX_HANDLER_STEPS: usize = 5000;
/// The longest that one round of a loop may take.
const ROUND_FRAMES: usize = 8;
/// While the loop is given time to end, each button is held and released for this many frames.
const FRAMES_PER_PRESS: usize = 6;
/// The time that it gets after that: enough for a jingle or a line of speech.
const QUIET_FRAMES: usize = 25 * 60;
/// A loop that waits for frames and does more than this in each is taken to be the game itself.
const MAX_IDLE_STEPS: usize = 400;
const MAX_IDLE_WRITES: usize = 8;
/// An access this near the stack pointer is of a local variable.
const FRAME_BYTES: u32 = 0x200;
const MAX_NAMED: usize = 3;

/// A sentence on why `machine`, which is a copy to be used up, will never get further.
pub fn explain_hang(machine: Box<dyn Machine>, names: &dyn Names) -> Option<String> {
    let mut probe = Probe { machine };
    let mut search = match Search::start(&mut probe) {
        Err(Interruption::NeverResumed) => match endless_interrupt(&mut probe, names) {
            Some(sentence) => return Some(sentence),
            None => Search::start(&mut probe),
        },
        search => search,
    }
    .ok()?;
    // Without video there are no frames for a loop to wait for.
    let frames = if probe.has_video() { ROUND_FRAMES } else { 0 };
    search.play(&mut probe, frames).ok()?;
    let wait = Wait::of(&search, &probe)?;
    let what: Vec<_> = wait.named.iter().map(|place| describe(place, &probe, names)).collect();
    let place = named_place(wait.shown_at, &probe, names);
    wait.never_ends(&mut search, &mut probe)?.then(|| {
        format!(
            "the game is stuck in a loop at {place}: it waits for {}, and neither time nor any button ends the wait",
            what.join(" or ")
        )
    })
}

fn endless_interrupt(probe: &mut Probe, names: &dyn Names) -> Option<String> {
    let mut entries = Vec::new();
    for _ in 0..4 {
        (0..MAX_HANDLER_STEPS)
            .find(|_| probe.run_for(1).is_none() && probe.machine.next_step() == Step::Interrupt)?;
        entries.push((probe.machine.pc(), probe.machine.awaited()));
    }
    let pc = entries[0].0;
    entries.iter().all(|entry| entry.0 == pc).then_some(())?;
    // Other interrupts come and go meanwhile.
    let which = entries.into_iter().filter_map(|entry| entry.1).min_by_key(String::len);
    Some(format!(
        "the game is stuck at {}: an interrupt{} is never acknowledged, so its handler is entered again and again",
        named_place(pc, probe, names),
        which.map_or(String::new(), |which| format!(" ({which})"))
    ))
}

/// What keeps a loop going.
struct Wait {
    /// An instruction that every round passes.
    anchor: Address,
    shown_at: Address,
    /// All that its ways out depend on, and those of them that are worth a name.
    inputs: Vec<Place>,
    named: Vec<Place>,
}

impl Wait {
    fn of(search: &Search, probe: &Probe) -> Option<Self> {
        let (round, machine) = (search.round(), probe.machine.as_ref());
        if let [only] = round {
            let named = vec![Place::Awaited(only.awaited.clone()?)];
            let anchor = only.instruction.address;
            return Some(Wait { anchor, shown_at: only.caller?, inputs: Vec::new(), named });
        }
        let is_local = |place: &Place| {
            let is_near =
                |at, stack| machine.canonical(at).abs_diff(machine.canonical(stack)) < FRAME_BYTES;
            matches!(*place, Place::Memory(at, _) if is_near(at, round[0].stack_pointer))
        };
        let written = round.iter().flat_map(|visit| &visit.effects).map(|(target, _)| target);
        let written: BTreeSet<_> =
            written.filter(|&it| matches!(it, Place::Memory(..)) && !is_local(it)).collect();
        if search.is_nested() && (round.len() > MAX_IDLE_STEPS || written.len() > MAX_IDLE_WRITES) {
            return None;
        }

        let ways_out = search.ways_out();
        let anchor = round[*ways_out.first()?].instruction.address;
        let origins = origins::of_tests(search, &ways_out, machine.isa().architecture().result);
        let is_named = |origin: &&Origin| {
            !origin.is_pointer
                && !matches!(origin.place, Place::Register(_))
                && !is_local(&origin.place)
        };
        let place = |origin: &Origin| origin.place.clone();
        let named: Vec<_> = origins.iter().filter(is_named).take(MAX_NAMED).map(place).collect();
        let inputs = origins.iter().map(place).collect();
        (!named.is_empty()).then_some(Wait { anchor, shown_at: anchor, inputs, named })
    }

    /// Whether the loop goes on, with its inputs unchanged, while each button is pressed in turn and for a time after.
    fn never_ends(&self, search: &mut Search, probe: &mut Probe) -> Option<bool> {
        let inputs = |probe: &mut Probe| {
            let has_arrived = probe.run_to(self.anchor, ROUND_FRAMES);
            has_arrived.then(|| Vec::from_iter(self.inputs.iter().map(|it| probe.value(it))))
        };
        // Without video there is no pad either, and nothing that takes its time.
        let (buttons, quiet) =
            if probe.has_video() { (Button::ALL, QUIET_FRAMES) } else { (&[][..], 2) };
        let presses = buttons.iter().flat_map(|&button| [Pad::default(), Pad::holding(&[button])]);
        let before = inputs(probe)?;
        for (pad, frames) in
            presses.map(|pad| (pad, FRAMES_PER_PRESS)).chain([(Pad::default(), quiet)])
        {
            probe.machine.set_pads(&[pad; 2]);
            search.play(probe, frames).ok()?;
            let is_same_loop =
                search.round().iter().any(|it| it.instruction.address == self.anchor);
            if !is_same_loop || inputs(probe)? != before {
                return Some(false);
            }
        }
        Some(Wait::of(search, probe)?.named == self.named)
    }
}

fn named_place(at: Address, probe: &Probe, names: &dyn Names) -> String {
    let name = names.name(probe.machine.as_ref(), at);
    name.map_or(format!("{at:#x}"), |name| format!("{at:#x} {name}"))
}

fn describe(place: &Place, probe: &Probe, names: &dyn Names) -> String {
    let machine = probe.machine.as_ref();
    match *place {
        Place::Awaited(ref what) => what.clone(),
        Place::Register(id) => machine.isa().registers()[usize::from(id)].name.into(),
        Place::Memory(at, _) => {
            let named = named_place(machine.canonical(at), probe, names);
            match (probe.value(place), machine.port_name(at)) {
                (Some(value), _) => format!("the variable at {named} (now {value:#x})"),
                (None, Some(name)) => format!("the port at {at:#x} ({name})"),
                (None, None) => format!("the port at {named}"),
            }
        }
    }
}
