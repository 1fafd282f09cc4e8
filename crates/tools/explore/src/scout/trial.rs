//! Finding out by experiment what input does at a place: a few ticks with it, against the same with none.

use sameframe_machine::{Address, Pads, RegionKind};
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::random::Control;

use super::{Round, Scout, Trip};
use crate::archive::Place;
use crate::controls::Effect;

pub(super) const TICKS: u64 = 16;
/// The last few ticks hold nothing, so that the game's copies of the pad are the same again.
const HELD_TICKS: u64 = 12;
/// A few bytes differ whenever the pad is merely read: a count of idle loops, say.
const MIN_CHANGED_BYTES: usize = 3;
/// What lies so near the stack pointer is left out.
const STACK_BYTES: Address = 1024;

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
        let mut effects = Vec::new();
        for (index, &control) in round.controls.all.iter().enumerate() {
            if round.controls.is_tapped(index) {
                effects.push(Effect::default());
                continue;
            }
            effects.push(match self.try_input(round, from, |_| holding([control]), trip)? {
                Some(own) => Effect {
                    changes_memory: changed(&own.memory, &idle.memory) >= MIN_CHANGED_BYTES,
                    halts_game: 4 * own.activity + 12 < idle.activity,
                    gain: own.toward.cmp(&idle.toward) as i64,
                },
                None => Effect { halts_game: true, ..Effect::default() },
            });
        }
        trip.is_deaf = Some(!effects.iter().any(|effect| effect.changes_memory));
        trip.effects = Some(effects);
        Ok(())
    }

    /// The same for all controls at once: half of them, and then the others.
    pub(super) fn try_hearing(
        &mut self,
        round: &Round,
        from: &Place,
        trip: &mut Trip,
    ) -> Result<()> {
        let controls = round.controls.held();
        let half = |tick| {
            holding(controls.iter().copied().skip(usize::from(tick < HELD_TICKS / 2)).step_by(2))
        };
        let idle = self.try_input(round, from, |_| Pads::default(), trip)?;
        let busy = self.try_input(round, from, half, trip)?;
        trip.is_deaf = Some(match (idle, busy) {
            (Some(idle), Some(busy)) => changed(&idle.memory, &busy.memory) < MIN_CHANGED_BYTES,
            (idle, busy) => idle.is_none() && busy.is_none(),
        });
        Ok(())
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
        let stack = machine.canonical(machine.register(machine.isa().stack_pointer()) as Address);
        for tick in 0..TICKS {
            if tick + 1 == TICKS {
                before = self.memory(stack);
            }
            trip.ticks += 1;
            if self.tick(if tick < HELD_TICKS { pads(tick) } else { Pads::default() }).is_err() {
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

    /// The largest RAM, with zeros for the kernel's part and around `stack`.
    fn memory(&self, stack: Address) -> Vec<u8> {
        let machine = self.session.oracle().machine();
        let regions = machine.regions().into_iter().filter(|region| region.kind == RegionKind::Ram);
        let Some(ram) = regions.rev().max_by_key(|region| region.length) else { return Vec::new() };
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
