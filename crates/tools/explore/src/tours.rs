//! Playing many scripts so that the beginning which some share is played only once.

use crate::script::Script;

/// A tour begins from the start again, which is worth it only after this many ticks, and many times that cost.
const MIN_TOUR_TICKS: u64 = 4000;
const TICKS_PER_REPEATED_TICK: u64 = 6;
/// Each mark is a snapshot, so a tour also ends before it would hold more than this at once.
pub(crate) const MAX_MARKS: usize = 128;

/// One script of a tour.
pub(crate) struct Leg {
    pub script: Script,
    /// The ticks that it shares with the leg before.
    pub from: u64,
    /// The later ticks from which other legs will go on.
    pub marks: Vec<u64>,
    /// Those on the trail as it ends: its own, and earlier legs'.
    held_marks: usize,
}

/// Tours that pass through all of the scripts. Each can be played by itself.
pub(crate) fn tours(scripts: &[Script]) -> Vec<Vec<Leg>> {
    let (mut tours, mut ticks) = (Vec::<Vec<Leg>>::new(), 0);
    for script in longest(scripts) {
        let shared =
            tours.last().and_then(|tour| tour.last()).map(|leg| leg.script.shared_ticks(&script));
        let from = shared
            .filter(|&shared| ticks < MIN_TOUR_TICKS.max(TICKS_PER_REPEATED_TICK * shared))
            .filter(|&shared| tours.last_mut().is_some_and(|tour| add_mark(tour, shared)));
        if from.is_none() {
            tours.push(Vec::new());
            ticks = 0;
        }
        let (from, last) = (from.unwrap_or(0), tours.len() - 1);
        let held_marks = marks_until(&tours[last], from);
        ticks += script.ticks() - from;
        tours[last].push(Leg { script, from, marks: Vec::new(), held_marks });
    }
    tours
}

/// Has a tick of the last leg's script marked. Returns false if there is no room for that.
fn add_mark(tour: &mut [Leg], tick: u64) -> bool {
    let passes_it = tour.iter().rposition(|leg| leg.from <= tick).unwrap_or(0);
    let legs = &mut tour[passes_it..];
    if legs[0].from == tick || legs[0].marks.contains(&tick) {
        return true;
    }
    let has_room = legs.iter().all(|leg| leg.held_marks < MAX_MARKS);
    if has_room {
        legs[0].marks.push(tick);
        legs.iter_mut().for_each(|leg| leg.held_marks += 1);
    }
    has_room
}

/// How many marks the last leg's script has up to a tick.
fn marks_until(tour: &[Leg], mut tick: u64) -> usize {
    let mut count = 0;
    for leg in tour.iter().rev() {
        count += leg.marks.iter().filter(|&&mark| mark <= tick).count();
        tick = tick.min(leg.from);
    }
    count
}

pub(crate) fn ticks_of(tour: &[Leg]) -> u64 {
    tour.iter().map(|leg| leg.script.ticks() - leg.from).sum()
}

/// In order, and without those that begin another.
fn longest(scripts: &[Script]) -> Vec<Script> {
    let mut scripts = scripts.to_vec();
    scripts.sort_by(|one, other| other.cmp(one));
    scripts.dedup_by(|shorter, longer| longer.begins_with(shorter));
    scripts.reverse();
    scripts
}

/// The places that were marked along the last script that was played.
pub(crate) struct Trail<M> {
    script: Script,
    marks: Vec<(u64, M)>,
}

impl<M> Trail<M> {
    pub fn new(start: M) -> Self {
        Self { script: Script::default(), marks: vec![(0, start)] }
    }

    pub fn shared_ticks(&self, script: &Script) -> u64 {
        self.script.shared_ticks(script)
    }

    /// The tick from which `script` would be played.
    pub fn last_mark_on(&self, script: &Script) -> u64 {
        let shared = self.shared_ticks(script);
        self.marks.iter().map(|&(tick, _)| tick).rfind(|&tick| tick <= shared).unwrap_or(0)
    }

    /// The last mark that lies on `script` too, with its tick. Later ones are dropped.
    pub fn turn_to(&mut self, script: &Script) -> (u64, &mut M) {
        let shared = self.shared_ticks(script);
        self.script = script.clone();
        self.marks.retain(|&(tick, _)| tick <= shared);
        let last = self.marks.len() - 1;
        let (tick, mark) = &mut self.marks[last];
        (*tick, mark)
    }

    pub fn push(&mut self, tick: u64, mark: M) {
        self.marks.push((tick, mark));
    }

    pub fn depth(&self) -> usize {
        self.marks.len()
    }
}
