//! Replaying a run on a scratch machine, to question it.

use std::ops::Range;

use sameframe_machine::{
    Access, AccessKind, Address, Drawing, Machine, Moment, Picture, Snapshot, Step, Stop, Watch,
    overlap,
};

use crate::History;
use crate::timeline::{Change, Entry, Timeline};

/// A replay leaves this many keyframes of its own on its way, so that a second look there is quick.
const SUBDIVISIONS: u64 = 4;
const MAX_KEYFRAMES: usize = 192;

struct Keyframe {
    state: Snapshot,
    next_entry: usize,
}

/// The last write to some bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    /// When the writing step ended, or when the poke was made.
    pub moment: Moment,
    pub writer: Writer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writer {
    Guest(Access),
    /// A scenario's poke or a hook, writing this many bytes from this canonical address.
    Poke(Address, u32),
}

/// A finished stretch of a run. The machine at a moment has had that moment's changes applied.
pub struct Past {
    machine: Box<dyn Machine>,
    keyframes: History<Keyframe>,
    entries: Vec<Entry>,
    next_entry: usize,
    end: Moment,
    is_whole: bool,
    next_keyframe: Moment,
    keyframe_stride: u64,
}

impl Past {
    pub(crate) fn new(mut machine: Box<dyn Machine>, timeline: &Timeline) -> Self {
        let mut keyframes = History::new(MAX_KEYFRAMES);
        let mut entries = Vec::new();
        for span in timeline.spans() {
            let keyframe = Keyframe { state: span.start.clone(), next_entry: entries.len() };
            keyframes.insert(span.moment, keyframe);
            entries.extend_from_slice(&span.entries);
        }
        let end = machine.now();
        let next_entry = entries.len();
        keyframes.insert(end, Keyframe { state: machine.snapshot(), next_entry });
        Self {
            machine,
            keyframes,
            entries,
            next_entry,
            end,
            is_whole: timeline.is_whole(),
            next_keyframe: Moment::MAX,
            keyframe_stride: 0,
        }
    }

    /// From the history's beginning to the moment at which it was taken.
    pub fn span(&self) -> Range<Moment> {
        self.keyframes.states()[0].0..self.end
    }

    /// False if the run began before [`Past::span`] does, and that part has been forgotten.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Whether what led up to `moment` has been forgotten.
    pub fn has_forgotten(&self, moment: Moment) -> bool {
        !self.is_whole && moment <= self.span().start
    }

    pub fn machine(&self) -> &dyn Machine {
        self.machine.as_ref()
    }

    /// For traps and watches. A change of state would falsify the replay.
    pub fn machine_mut(&mut self) -> &mut dyn Machine {
        self.machine.as_mut()
    }

    /// The changes made from outside at `moment`.
    pub fn changes_at(&self, moment: Moment) -> &[Entry] {
        let first = self.entries.partition_point(|entry| entry.moment < moment);
        &self.entries[first..self.entries.partition_point(|entry| entry.moment <= moment)]
    }

    /// Goes to the first step boundary at or after `moment`.
    pub fn seek(&mut self, moment: Moment) {
        let index = self.keyframes.count_until(moment).saturating_sub(1);
        if !(self.keyframes.states()[index].0..=moment).contains(&self.machine.now()) {
            self.restart_at(index, moment);
        }
        self.run_through(moment, |_, _| {});
    }

    /// Goes to the start of the last instruction that began before `moment`. If there is none, it
    /// goes to the start of the history and returns false.
    pub fn seek_instruction_before(&mut self, moment: Moment) -> bool {
        let start = self.span().start;
        let mut reach = 256;
        loop {
            let from = moment.saturating_sub(reach).max(start);
            let latest = self.last_instruction_in(from..moment);
            if latest.is_some() || from == start {
                self.seek(latest.unwrap_or(start));
                return latest.is_some();
            }
            reach *= 16;
        }
    }

    fn last_instruction_in(&mut self, within: Range<Moment>) -> Option<Moment> {
        self.seek(within.start);
        let mut latest = None;
        while self.machine.now() < within.end.min(self.end) {
            let now = self.machine.now();
            if self.machine.next_step() == Step::Instruction {
                latest = Some(now);
            }
            if self.run(now + 1, true) != Stop::Paused {
                break;
            }
        }
        latest
    }

    /// Does `work` with these traps and watches set.
    pub fn with_breakpoints<'a, T>(
        &mut self,
        traps: impl IntoIterator<Item = &'a Address> + Copy,
        watches: &[Watch],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        traps.into_iter().for_each(|&at| self.machine.add_trap(at));
        self.machine.set_watches(watches);
        let result = work(self);
        traps.into_iter().for_each(|&at| self.machine.remove_trap(at));
        self.machine.set_watches(&[]);
        result
    }

    /// Runs as [`Machine::run`] does, applying the journal, and never past the end.
    pub fn run(&mut self, until: Moment, pass_trap: bool) -> Stop {
        let next_change =
            self.entries.get(self.next_entry).map_or(Moment::MAX, |entry| entry.moment);
        let stop = self
            .machine
            .run(until.min(self.end).min(next_change).min(self.next_keyframe), pass_trap);
        let changed = self.apply_changes();
        if self.machine.now() >= self.next_keyframe {
            self.leave_keyframe();
        }
        // A change moves the machine on from where it stopped: a call has been ended, say.
        if changed { Stop::Paused } else { stop }
    }

    /// Runs to `until`, passing traps, and shows `visit` each stop.
    pub fn run_through(&mut self, until: Moment, mut visit: impl FnMut(&dyn Machine, &Stop)) {
        let mut pass_trap = false;
        while self.machine.now() < until.min(self.end) {
            let stop = self.run(until, pass_trap);
            visit(self.machine.as_ref(), &stop);
            match stop {
                Stop::Paused | Stop::Trap => pass_trap = stop == Stop::Trap,
                Stop::Returned | Stop::Exited(_) | Stop::Fault(_) => break,
            }
        }
    }

    /// Replays `within` a stretch at a time, newest first, with whatever traps and watches are
    /// set. Gives the last thing that `pick` found in the first stretch in which it found any.
    /// `may_hold` can rule out the stretch between two states.
    pub fn search_back<T>(
        &mut self,
        within: Range<Moment>,
        may_hold: impl Fn(&dyn Machine, &Snapshot, &Snapshot) -> bool,
        mut pick: impl FnMut(&dyn Machine, &Stop) -> Option<T>,
    ) -> Option<T> {
        let mut until = within.end.min(self.end);
        while until > within.start {
            let index = self.keyframes.count_until(until - 1).checked_sub(1)?;
            let (start, ref from) = self.keyframes.states()[index];
            let (_, next) = &self.keyframes.states()[index + 1];
            if may_hold(self.machine.as_ref(), &from.state, &next.state) {
                let mut found = None;
                self.restart_at(index, until);
                self.run_through(until, |machine, stop| {
                    let hit = pick(machine, stop).filter(|_| machine.now() >= within.start);
                    found = hit.or(found.take());
                });
                if found.is_some() {
                    return found;
                }
            }
            until = start;
        }
        None
    }

    /// The last write to any of `length` bytes at `at`, up to and including the end of `within`.
    /// It never goes by value: a byte can be written again with the same one.
    pub fn last_write(&mut self, at: Address, length: u32, within: Range<Moment>) -> Option<Write> {
        let at = self.machine.canonical(at);
        let poke = self.last_poke(at, length, &within);
        let after_poke = poke.as_ref().map_or(within.start, |poke| poke.moment);
        self.machine.set_watches(&[Watch { start: at, length, kind: AccessKind::Write }]);
        let write = self.search_back(
            after_poke..within.end,
            |machine, older, newer| may_be_written(machine, older, newer, at, length),
            |machine, _| {
                let access = machine.accesses().iter().rev().find(|a| a.overlaps(at, length))?;
                Some(Write { moment: machine.now(), writer: Writer::Guest(*access) })
            },
        );
        self.machine.set_watches(&[]);
        write.filter(|write| poke.is_none() || write.moment > after_poke).or(poke)
    }

    /// The last frame, drawn by replaying it, which keeps effects made half way down the screen.
    pub fn picture(&mut self) -> Option<Picture> {
        self.draw_last_frames(|_| {})?;
        self.machine.picture()
    }

    /// What drew a pixel of the picture that the past ends with, and when that step ended.
    pub fn pixel(&mut self, x: u32, y: u32) -> Option<(Moment, Drawing)> {
        let drawing = |machine: &dyn Machine| Some((machine.now(), machine.drawing()?.clone()));
        self.seek(self.end);
        self.machine.follow_pixel(Some((x, y)));
        let found = drawing(self.machine.as_ref()).or_else(|| {
            let mut last = None;
            let from = self.draw_last_frames(|machine| last = drawing(machine).or(last.take()))?;
            // A frame buffer can keep a pixel for ever.
            last.or_else(|| {
                self.search_back(0..from, |_, _, _| true, |machine, _| drawing(machine))
            })
        });
        self.machine.follow_pixel(None);
        found
    }

    /// Replays to the end with drawing on, from before the last finished frame began, and shows
    /// `visit` each stop. Gives the moment that it started from, or `None` if there is no video.
    fn draw_last_frames(&mut self, mut visit: impl FnMut(&dyn Machine)) -> Option<Moment> {
        let info = self.machine.info();
        if !info.has_video() {
            return None;
        }
        let mut reach = 3 * info.cycles_per_frame();
        self.seek(self.end);
        let vsyncs = self.machine.vsyncs();
        // Loans and held VSyncs make frames longer.
        loop {
            self.seek(self.end.saturating_sub(reach));
            if self.machine.vsyncs() + 2 <= vsyncs || reach >= self.end - self.span().start {
                break;
            }
            reach *= 2;
        }
        let from = self.machine.now();
        self.machine.set_drawing(true);
        self.run_through(self.end, |machine, _| visit(machine));
        self.machine.set_drawing(false);
        Some(from)
    }

    /// The last poke, `within`'s end included, of any of `length` bytes at the canonical address `at`.
    pub fn last_poke(&self, at: Address, length: u32, within: &Range<Moment>) -> Option<Write> {
        let earlier =
            &self.entries[..self.entries.partition_point(|entry| entry.moment <= within.end)];
        earlier.iter().rev().take_while(|entry| entry.moment >= within.start).find_map(|entry| {
            let Change::Poke(start, bytes) = &entry.change else { return None };
            let (start, poked) = (self.machine.canonical(*start), bytes.len() as u32);
            let overlaps = overlap((start, poked), (at, length));
            overlaps.then_some(Write { moment: entry.moment, writer: Writer::Poke(start, poked) })
        })
    }

    fn restart_at(&mut self, index: usize, bound_for: Moment) {
        let (moment, ref key) = self.keyframes.states()[index];
        self.machine.restore(&key.state).expect("a fork accepts its parent's snapshots");
        self.next_entry = key.next_entry;
        let gap = bound_for.min(self.end).saturating_sub(moment);
        let shortest = self.machine.info().cycles_per_second / 240;
        self.keyframe_stride = (gap / SUBDIVISIONS).max(shortest);
        self.next_keyframe = moment + self.keyframe_stride;
        self.apply_changes();
    }

    fn leave_keyframe(&mut self) {
        let now = self.machine.now();
        self.next_keyframe = now + self.keyframe_stride;
        let index = self.keyframes.count_until(now);
        let is_far = |(moment, _): &(Moment, _)| moment.abs_diff(now) >= self.keyframe_stride / 2;
        let neighbours = self.keyframes.states().get(index - 1..=index);
        if neighbours.is_some_and(|pair| pair.iter().all(is_far)) {
            let keyframe = Keyframe { state: self.machine.snapshot(), next_entry: self.next_entry };
            self.keyframes.insert(now, keyframe);
        }
    }

    /// Returns whether any change was due.
    fn apply_changes(&mut self) -> bool {
        let first = self.next_entry;
        while let Some(entry) = self.entries.get(self.next_entry)
            && entry.moment <= self.machine.now()
        {
            // Only changes that worked were journalled.
            _ = entry.change.apply(self.machine.as_mut());
            self.next_entry += 1;
        }
        self.next_entry != first
    }
}

/// Whether anything may have written any of `length` bytes at `at` between two snapshots.
fn may_be_written(
    machine: &dyn Machine,
    older: &Snapshot,
    newer: &Snapshot,
    at: Address,
    length: u32,
) -> bool {
    let mut offset = 0;
    while offset < length as usize {
        match machine.unwritten_bytes(older, newer, at.wrapping_add(offset as u32)) {
            0 => return true,
            unwritten => offset = offset.saturating_add(unwritten),
        }
    }
    false
}
