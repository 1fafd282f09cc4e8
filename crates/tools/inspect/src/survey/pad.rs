//! Where a game keeps the pad, and how long it takes to act on it.

use std::collections::BTreeSet;
use std::fmt;

use sameframe_machine::{Address, Button, Pad};
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;
use serde::Serialize;

use super::loops::lap;
use crate::memory::{Memory, last_write};
use crate::place::Named;

const BUTTONS: [Button; 4] = [Button::Right, Button::Down, Button::Cross, Button::Start];
const MAX_LAPS: u64 = 8;

#[derive(Serialize)]
pub(crate) struct PadUse {
    /// The first byte that a button changes.
    variable: Named,
    /// What writes it.
    reader: Named,
    /// How many laps of the main loop end before the game's own code has stored anything from the button.
    pub latency: Option<u64>,
}

impl fmt::Display for PadUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "The pad is read into {} by {}", self.variable, self.reader)?;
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

pub(crate) fn find(session: &mut Session, main_loop: Address) -> Option<PadUse> {
    let start = session.checkpoint();
    let found = lap(session, main_loop).and_then(|()| {
        BUTTONS.into_iter().find_map(|button| {
            try_button(&mut session.fork(), &mut session.fork(), main_loop, button)
        })
    });
    session.restore(&start).ok().and(found)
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
        if lap(held, main_loop).and(lap(idle, main_loop)).is_none() {
            break;
        }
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
        let mut writes: Vec<_> =
            fresh.into_iter().filter_map(|at| Some((last_write(held, at)?, at))).collect();
        writes.sort_by_key(|(write, _)| write.moment);
        for (write, at) in writes {
            let pad = found.get_or_insert_with(|| PadUse {
                variable: Named::new(held, at),
                reader: Named::new(held, write.pc),
                latency: None,
            });
            if write.is_by_main_code {
                pad.latency = Some(laps);
                return found;
            }
        }
    }
    found
}
