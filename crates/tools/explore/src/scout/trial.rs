//! Finding out by experiment what input does at a place: a few ticks with it, against the same with none.

use sameframe_machine::{Address, Pads};
use sameframe_oracle::{Result, Tooling, main_ram};
use sameframe_scenario::random::Control;
use serde::{Deserialize, Serialize};

use super::{NEW_TICK, Round, Scout, Trip};
use crate::archive::Place;
use crate::controls::Effect;

pub(super) const TICKS: u64 = 16;
/// The last few ticks hold nothing, so that the game's copies of the pad are the same again.
const HELD_TICKS: u64 = 12;
/// In some games a few bytes differ whenever the pad is merely read: a count of idle loops, say.
const MAX_NOISE_BYTES: usize = 2;
/// What lies so near the stack pointer is left out.
const STACK_BYTES: Address = 1024;

/// What the game is doing at a place.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Hearing {
    /// Input does nothing.
    pub is_deaf: bool,
    /// Far less changes than in play.
    pub is_still: bool,
}

struct Outcome {
    memory: Vec<u8>,
    /// The bytes that the last tick changed.
    activity: usize,
    toward: Option<i64>,
}

impl Scout {
    pub(super) fn try_each_control(
        &mut self,
        round: &Round,
        from: &Place,
        trip: &mut Trip,
    ) -> Result<()> {
        let Some(idle) = self.try_input(round, from, |_| Pads::default(), trip)? else {
            return Ok(());
        };
        let mut outcomes = Vec::new();
        for (index, &control) in round.controls.all.iter().enumerate() {
            outcomes.push(match round.controls.is_tapped(index) {
                true => Some((0, Effect::default())),
                false => self.try_input(round, from, |_| holding([control]), trip)?.map(|own| {
                    let effect = Effect {
                        changes_memory: false,
                        halts_game: is_still(own.activity, idle.activity),
                        gain: own.toward.cmp(&idle.toward) as i64,
                    };
                    (changed(&own.memory, &idle.memory), effect)
                }),
            });
        }
        let counts: Vec<_> = outcomes.iter().map(|own| own.map(|(bytes, _)| bytes)).collect();
        trip.is_noise_free = is_noise_free(round, &counts);
        let noise = if trip.is_noise_free { 0 } else { noise_bytes(round) };
        let effect = |outcome: Option<(usize, Effect)>| match outcome {
            Some((bytes, effect)) => Effect { changes_memory: bytes > noise, ..effect },
            None => Effect { halts_game: true, ..Effect::default() },
        };
        let effects: Vec<_> = outcomes.into_iter().map(effect).collect();
        let hears = effects.iter().any(|effect| effect.changes_memory);
        trip.is_deaf = Some(!hears);
        trip.activity = hears.then_some(idle.activity);
        trip.effects = Some(effects);
        Ok(())
    }

    /// The same for all controls at once: half of them, and then for longer the others, which
    /// might otherwise just undo what the first did.
    pub(super) fn try_hearing(
        &mut self,
        round: &Round,
        from: &Place,
        trip: &mut Trip,
    ) -> Result<Hearing> {
        let controls = round.controls.held();
        let half = |tick| {
            holding(controls.iter().copied().skip(usize::from(tick < HELD_TICKS / 4)).step_by(2))
        };
        let idle = self.try_input(round, from, |_| Pads::default(), trip)?;
        let busy = self.try_input(round, from, half, trip)?;
        let (Some(idle), Some(busy)) = (&idle, &busy) else {
            return Ok(Hearing { is_deaf: idle.is_none() && busy.is_none(), is_still: false });
        };
        let is_deaf = changed(&idle.memory, &busy.memory) <= noise_bytes(round);
        trip.activity = (!is_deaf).then_some(idle.activity).or(trip.activity);
        Ok(Hearing { is_deaf, is_still: is_still(idle.activity, round.controls.lessons.activity) })
    }

    /// `None` if a tick did not end.
    fn try_input(
        &mut self,
        round: &Round,
        from: &Place,
        pads: impl Fn(u64) -> Pads,
        trip: &mut Trip,
    ) -> Result<Option<Outcome>> {
        self.go_to(from)?;
        let (machine, mut before) = (self.session.oracle().machine(), Vec::new());
        let stack = machine.canonical(machine.stack_pointer());
        for tick in 0..TICKS {
            if tick + 1 == TICKS {
                before = self.memory(stack);
            }
            trip.ticks += 1;
            let pads = if tick < HELD_TICKS { pads(tick) } else { Pads::default() };
            if self.plain_tick(pads, NEW_TICK).is_err() {
                return Ok(None);
            }
        }
        let memory = self.memory(stack);
        Ok(Some(Outcome {
            activity: changed(&before, &memory),
            memory,
            toward: self.toward(round),
        }))
    }

    /// Main RAM, with zeros for the kernel's part and around `stack`.
    fn memory(&self, stack: Address) -> Vec<u8> {
        let machine = self.session.oracle().machine();
        let Some(ram) = main_ram(machine) else { return Vec::new() };
        let mut bytes = vec![0; ram.length as usize];
        _ = machine.peek(ram.start, &mut bytes);
        let kernel = machine.info().console.description().kernel_ram.clone();
        for range in
            [kernel, stack.saturating_sub(STACK_BYTES)..stack.saturating_add(STACK_BYTES / 8)]
        {
            let [start, end] = [range.start, range.end]
                .map(|at| at.saturating_sub(ram.start).min(ram.length) as usize);
            bytes[start..end].fill(0);
        }
        bytes
    }
}

fn noise_bytes(round: &Round) -> usize {
    if round.controls.lessons.is_noise_free { 0 } else { MAX_NOISE_BYTES }
}

/// Whether the first pad was read, and yet some of its buttons left no trace. `counts` are the bytes that each control changed.
fn is_noise_free(round: &Round, counts: &[Option<usize>]) -> bool {
    let is_held_button = |&(index, control): &(usize, &Control)| {
        control.pad == 0 && control.button().is_some() && !round.controls.is_tapped(index)
    };
    let buttons = round.controls.all.iter().enumerate().filter(is_held_button);
    let counts: Vec<_> = buttons.filter_map(|(index, _)| counts[index]).collect();
    let traceless = counts.iter().filter(|&&bytes| bytes == 0).count();
    (2..counts.len()).contains(&traceless)
}

fn is_still(activity: usize, usual: usize) -> bool {
    4 * activity + 12 < usual
}

fn holding(controls: impl IntoIterator<Item = Control>) -> Pads {
    let mut pads = Pads::default();
    controls.into_iter().for_each(|control| control.hold(&mut pads, [255, 0]));
    pads
}

fn changed(one: &[u8], other: &[u8]) -> usize {
    let chunks = one.chunks(512).zip(other.chunks(512)).filter(|(one, other)| one != other);
    chunks
        .flat_map(|(one, other)| one.iter().zip(other))
        .filter(|(one, other)| one != other)
        .count()
}
