//! Where a game keeps the pad, and how long it takes to act on it.

use std::collections::BTreeSet;
use std::fmt;

use sameframe_machine::{Address, Button, Pad};
use sameframe_oracle::{Limit, Tooling, Writer};
use sameframe_scenario::Session;
use serde::Serialize;

use crate::find::Memory;
use crate::place::Named;

const BUTTONS: [Button; 4] = [Button::Right, Button::Down, Button::Cross, Button::Start];
const MAX_LAPS: u64 = 8;
const MAX_LAP_VSYNCS: u64 = 60;

#[derive(Serialize)]
pub(super) struct PadUse {
    /// The first byte that a button changes.
    variable: Named,
    /// What writes it.
    reader: Option<Named>,
    /// How many laps of the main loop end before the game's own code has stored anything from the button.
    latency: Option<u64>,
}

impl fmt::Display for PadUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "The pad is read into {}", self.variable)?;
        self.reader.iter().try_for_each(|reader| write!(f, " by {reader}"))?;
        match self.latency {
            Some(0) => f.write_str(", and the game sees it on the same tick."),
            Some(ticks) => write!(
                f,
                ", and the game sees it {} later. For a port that sees it at once, write latency = {ticks}.",
                sameframe_types::plural(ticks, "tick")
            ),
            None => f.write_str("."),
        }
    }
}

pub(super) fn find(session: &mut Session, main_loop: Address) -> Option<PadUse> {
    let start = session.checkpoint();
    let found = lap(session, main_loop).and_then(|()| {
        BUTTONS.into_iter().find_map(|button| {
            try_button(&mut session.fork(), &mut session.fork(), main_loop, button)
        })
    });
    session.restore(&start).ok().and(found)
}

fn lap(session: &mut Session, main_loop: Address) -> Option<()> {
    let oracle = session.oracle_mut();
    oracle
        .run(Limit::Cycles(1))
        .and_then(|_| oracle.run_to(main_loop, Limit::VSyncs(MAX_LAP_VSYNCS)))
        .ok()
}

fn try_button(
    held: &mut Session,
    idle: &mut Session,
    main_loop: Address,
    button: Button,
) -> Option<PadUse> {
    held.oracle_mut().set_pads(&[Pad::holding(&[button]), Pad::default()]);
    idle.oracle_mut().set_pads(&Default::default());
    let (mut found, mut asked) = (None::<PadUse>, BTreeSet::new());
    for laps in 0..MAX_LAPS {
        lap(held, main_loop).and(lap(idle, main_loop))?;
        let machine = held.oracle().machine();
        let stack = machine.canonical(machine.register(machine.isa().stack_pointer()) as u32);
        let is_variable = |at: &Address| stack.wrapping_sub(*at) > 512;
        let (ours, theirs) = (Memory::of(held).ok()?, Memory::of(idle).ok()?);
        let fresh: Vec<_> = ours
            .differing(&theirs)
            .filter(is_variable)
            .filter(|&at| asked.insert(at))
            .take(16)
            .collect();
        let mut past = held.oracle_mut().past();
        let mut writes: Vec<_> = fresh
            .into_iter()
            .filter_map(|at| Some((past.last_write(at, 1, past.span())?, at)))
            .collect();
        writes.sort_by_key(|(write, _)| write.moment);
        for (write, at) in writes {
            let Writer::Guest(access) = write.writer else { continue };
            let pad = found.get_or_insert_with(|| PadUse {
                variable: Named::new(held, at),
                reader: Some(Named::new(held, access.pc)),
                latency: None,
            });
            past.seek(write.moment);
            let is_in_interrupt = past
                .machine()
                .call_stack()
                .frames()
                .iter()
                .any(|frame| frame.kind == sameframe_machine::FrameKind::Exception);
            if access.source == sameframe_machine::Source::Cpu && !is_in_interrupt {
                pad.latency = Some(laps);
                return found;
            }
        }
    }
    found
}
