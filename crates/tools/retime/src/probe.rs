//! Playing a frame on the side, with its VSync held back, to find where the recorder's ended.

use sameframe_formats::Milestone;
use sameframe_machine::{Machine, Moment, Snapshot, Step, Stop};
use sameframe_oracle::CuePlayer;

use crate::ram::RamComparison;

/// How many frames' time the search goes on without getting nearer: when only a few bytes are
/// left, and when the recorder has done much that we have not, as after reading a disc more quickly.
const LOOK_FRAMES: u64 = 2;
const LONG_LOOK_FRAMES: u64 = 120;
const FEW_BYTES: usize = 8;

/// Searching is paid for in stops at a write, so that its cost has a bound and its result does not
/// depend on the host. Each frame earns some, and only so many can be saved up.
const STOPS_PER_FRAME: u64 = 10_000;
const MAX_STOPS_SAVED: u64 = 10_000_000;
/// Running for this many cycles costs about as much as a stop.
const CYCLES_PER_STOP: u64 = 256;
/// How far a routine of the replacement BIOS is followed, to the instruction after it.
const MAX_BIOS_STEPS: usize = 10_000;

/// A stretch in which no byte that counts is changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    /// The end of the step that made the change before it, or else the start of the frame.
    pub from: Moment,
    /// The end of the step that makes the next, if that was seen.
    pub until: Option<Moment>,
    /// The bytes that differ from the recorder's.
    pub distance: usize,
}

impl Stretch {
    /// Of two that are as near in RAM, the one that is nearer in time is likelier.
    fn rank(&self, vsync: Moment) -> (usize, u64) {
        (self.distance, vsync.abs_diff(vsync.clamp(self.from, self.until.unwrap_or(Moment::MAX))))
    }
}

pub(crate) struct Probe {
    watched: Box<dyn Machine>,
    /// The [`RamComparison::generation`] whose watches are set.
    generation: u32,
    plain: Box<dyn Machine>,
    stops_saved: u64,
}

impl Probe {
    pub fn new(machine: &mut dyn Machine) -> Self {
        let (watched, plain) = (machine.fork(), machine.fork());
        Self { watched, generation: 0, plain, stops_saved: MAX_STOPS_SAVED }
    }

    pub fn begin_frame(&mut self) {
        self.stops_saved = MAX_STOPS_SAVED.min(self.stops_saved + STOPS_PER_FRAME);
    }

    /// Whether there is enough saved up for more than a frame's one search.
    pub fn can_try_again(&self) -> bool {
        self.stops_saved > MAX_STOPS_SAVED / 4
    }

    /// The stretch that is most like the recorder's RAM. Left alone, the frame ends at `vsync`.
    /// It looks far beyond that only if it `may_look_far`.
    pub fn nearest_stretch(
        &mut self,
        start: &Snapshot,
        vsync: Moment,
        may_look_far: bool,
        comparison: &mut RamComparison,
    ) -> Stretch {
        if std::mem::replace(&mut self.generation, comparison.generation) != comparison.generation {
            self.watched.set_watches(&comparison.watches());
        }
        let machine = restart(self.watched.as_mut(), start);
        let (frame, margin) = (machine.info().cycles_per_frame(), CuePlayer::margin(machine));
        let (vsyncs, last) = (machine.vsyncs(), machine.now() + 2 * LONG_LOOK_FRAMES * frame);
        let mut open =
            Stretch { from: machine.now(), until: None, distance: comparison.distance(machine) };
        let mut closed: Option<Stretch> = None;
        loop {
            let best =
                closed.filter(|closed| closed.rank(vsync) <= open.rank(vsync)).unwrap_or(open);
            let look = match best.distance {
                _ if self.stops_saved == 0 => 0,
                0 => 2 * margin,
                distance if distance > FEW_BYTES && may_look_far => LONG_LOOK_FRAMES * frame,
                _ => LOOK_FRAMES * frame,
            };
            // Once it has done the work of several frames, it is not going to get any nearer.
            let is_leaving = open.distance > 4 * best.distance + 1000 && machine.now() > vsync;
            let (now, horizon) = (machine.now(), last.min(vsync.max(best.from) + look));
            if now >= horizon
                || is_leaving
                || machine.vsyncs() != vsyncs
                || machine.run(horizon, false) != Stop::Paused
            {
                return best;
            }
            let cost = 1 + (machine.now() - now) / CYCLES_PER_STOP;
            self.stops_saved = self.stops_saved.saturating_sub(cost);
            if let Some(distance) = distance_after_step(machine, comparison, open.distance) {
                let ended = Stretch { until: Some(machine.now()), ..open };
                closed =
                    closed.filter(|closed| closed.rank(vsync) < ended.rank(vsync)).or(Some(ended));
                open = Stretch { from: machine.now(), until: None, distance };
            }
        }
    }

    /// An instruction that shows the step which ends at `end` to be over. It is that step itself,
    /// unless the step is the replacement BIOS's.
    pub fn milestone_after(&mut self, start: &Snapshot, end: Moment) -> Option<Milestone> {
        let machine = restart(self.plain.as_mut(), start);
        let before = end.saturating_sub(1);
        while machine.now() < before && machine.run(before, false) == Stop::Paused {}
        let mut end = end;
        if matches!(machine.next_step(), Step::Bios(_)) {
            for _ in 0..MAX_BIOS_STEPS {
                let is_instruction = machine.next_step() == Step::Instruction;
                if machine.run(machine.now() + 1, false) != Stop::Paused || is_instruction {
                    end = machine.now();
                    break;
                }
            }
        }
        self.milestone(start, end)
    }

    /// The frame's last instruction that is over by `end`.
    pub fn milestone(&mut self, start: &Snapshot, end: Moment) -> Option<Milestone> {
        let (address, begins) = self.last_instruction(start, end)?;
        let machine = restart(self.plain.as_mut(), start);
        machine.add_trap(address);
        let (mut count, mut stop) = (1, Stop::Paused);
        while machine.now() < begins && matches!(stop, Stop::Paused | Stop::Trap) {
            stop = machine.run(begins, stop == Stop::Trap);
            count += u32::from(stop == Stop::Trap);
        }
        machine.remove_trap(address);
        Some(Milestone { address, count })
    }

    /// Its canonical address, and when it begins.
    fn last_instruction(&mut self, start: &Snapshot, end: Moment) -> Option<(u32, Moment)> {
        let mut reach = 256;
        loop {
            let machine = restart(self.plain.as_mut(), start);
            let (is_whole_frame, from) = (machine.now() + reach >= end, end.saturating_sub(reach));
            while machine.now() < from && machine.run(from, false) == Stop::Paused {}
            let mut last = None;
            while machine.now() < end {
                let next = (machine.canonical(machine.pc()), machine.now());
                let is_instruction = machine.next_step() == Step::Instruction;
                if machine.run(machine.now() + 1, false) != Stop::Paused {
                    break;
                }
                last = Some(next).filter(|_| is_instruction && machine.now() <= end).or(last);
            }
            if last.is_some() || is_whole_frame {
                return last;
            }
            reach *= 16;
        }
    }
}

fn restart<'a>(machine: &'a mut dyn Machine, start: &Snapshot) -> &'a mut dyn Machine {
    machine.restore(start).expect("a fork accepts its parent's snapshots");
    machine.hold_vsync(3 * LONG_LOOK_FRAMES * machine.info().cycles_per_frame());
    machine
}

/// `None` if the step changed no byte that counts.
fn distance_after_step(
    machine: &dyn Machine,
    comparison: &RamComparison,
    before: usize,
) -> Option<usize> {
    let is_big_endian = machine.info().console.is_big_endian();
    let mut after = None;
    for access in machine.accesses().iter().filter(|access| access.old != access.new) {
        for index in 0..access.width {
            let shift = 8 * if is_big_endian { access.width - 1 - index } else { index };
            let [old, new] = [access.old, access.new].map(|value| (value >> shift) as u8);
            if let Some(wanted) =
                comparison.wanted(access.address + u32::from(index)).filter(|_| old != new)
            {
                let distance: &mut usize = after.get_or_insert(before);
                *distance =
                    (*distance + usize::from(new != wanted)).saturating_sub((old != wanted).into());
            }
        }
    }
    after
}
