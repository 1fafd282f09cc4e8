//! Where a game keeps the pad, and how long it takes to act on it.

use std::collections::BTreeSet;
use std::fmt;

use sameframe_machine::{Address, Button, Pad, Pads};
use sameframe_oracle::{Limit, Tooling};
use sameframe_scenario::Session;
use sameframe_types::Primitive;
use serde::Serialize;

use super::loops::lap;
use crate::memory::{LastWrite, Memory, last_write};
use crate::place::Named;

const BUTTONS: [Button; 4] = [Button::Right, Button::Down, Button::Cross, Button::Start];
const MAX_LAPS: u64 = 4;
const TURNS_IN_A_FRAME: u64 = 16;
const MAX_CHANGES: usize = 12;
const DEAD_STACK_BYTES: u32 = 512;
/// A game keeps no more copies of the pad than this, such as what is held and what was just pressed.
const MAX_COPIES: usize = 4;

#[derive(Serialize)]
pub(crate) struct PadUse {
    /// The first byte that a button changes.
    variable: Named,
    /// What writes it.
    reader: Named,
    /// How many laps of the main loop end before the one in which the game acts on a button.
    pub latency: Option<u64>,
}

impl fmt::Display for PadUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "The pad is read into {} by {}", self.variable, self.reader)?;
        match self.latency {
            Some(0) => f.write_str(", and the game acts on it on the same tick."),
            Some(ticks) => write!(
                f,
                ", and the game acts on it {} later. For a port that acts at once, write latency = {ticks}.",
                sameframe_types::plural(ticks, "tick")
            ),
            None => f.write_str("."),
        }
    }
}

pub(crate) fn find(session: &mut Session, main_loop: Address) -> Option<PadUse> {
    let mut session = session.fork();
    lap(&mut session, main_loop)?;
    let mut pair = |button: Button| {
        [[Pad::holding(&[button]), Pad::default()], Pads::default()].map(|pads| {
            let mut own = session.fork();
            own.oracle_mut().set_pads(&pads);
            own
        })
    };
    let (variable, read) = BUTTONS.into_iter().find_map(|button| first_change(pair(button)))?;
    let latencies =
        BUTTONS.into_iter().filter_map(|button| latency(pair(button), main_loop, &read));
    let latency = latencies.min();
    Some(PadUse {
        variable: Named::new(&session, variable),
        reader: Named::new(&session, read.pc),
        latency,
    })
}

/// A byte that differs between a game with a button held and one without.
struct Change {
    at: Address,
    bits: u32,
    write: LastWrite,
}

/// In the order of their writes. Those in `known` are left out, and the rest are added to it.
fn changes([held, idle]: &mut [Session; 2], known: &mut BTreeSet<Address>) -> Option<Vec<Change>> {
    let machine = held.oracle().machine();
    let stack = machine.canonical(machine.stack_pointer());
    let memories = [Memory::of(held).ok()?, Memory::of(idle).ok()?];
    let fresh = memories[0]
        .differing(&memories[1])
        .filter(|&at| stack.wrapping_sub(at) > DEAD_STACK_BYTES && known.insert(at));
    let change = |at| {
        let [ours, theirs] = memories.each_ref().map(|memory| memory.word(at, Primitive::U8));
        Some(Change { at, bits: (ours? ^ theirs?).count_ones(), write: last_write(held, at)? })
    };
    let mut changes: Vec<_> = fresh.take(MAX_CHANGES).filter_map(change).collect();
    changes.sort_by_key(|own| own.write.moment);
    Some(changes)
}

/// The two are played in short turns, so that little has followed from the pad when it first shows.
/// It shows as one bit, unlike a flag that only the time of reading it has changed.
fn first_change(mut pair: [Session; 2]) -> Option<(Address, LastWrite)> {
    let turn = pair[0].oracle().machine().info().cycles_per_frame() / TURNS_IN_A_FRAME;
    for _ in 0..MAX_LAPS * TURNS_IN_A_FRAME {
        pair.iter_mut()
            .try_for_each(|own| own.oracle_mut().run(Limit::Cycles(turn)).map(drop))
            .ok()?;
        if let Some(first) =
            changes(&mut pair, &mut BTreeSet::new())?.into_iter().find(|own| own.bits == 1)
        {
            return Some((first.at, first.write));
        }
    }
    None
}

fn latency(mut pair: [Session; 2], main_loop: Address, read: &LastWrite) -> Option<u64> {
    let (mut known, mut copies) = (BTreeSet::new(), 0);
    for laps in 0..MAX_LAPS {
        pair.iter_mut().try_for_each(|own| lap(own, main_loop))?;
        for Change { bits, write, .. } in changes(&mut pair, &mut known)? {
            // A copy of the pad differs in the button's bit alone.
            let is_games = write.is_by_main_code && write.routine != read.routine;
            copies += usize::from(is_games);
            if is_games && (bits > 1 || copies > MAX_COPIES) {
                return Some(laps);
            }
        }
    }
    None
}
