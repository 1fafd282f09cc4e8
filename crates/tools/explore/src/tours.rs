//! Playing many scripts so that the beginning which some share is played only once.

use crate::script::Script;

/// A tour begins from the start again, which is worth it only after this many ticks, and many times that cost.
const MIN_TOUR_TICKS: u64 = 4000;
const TICKS_PER_REPEATED_TICK: u64 = 6;

/// One script of a tour.
pub(crate) struct Leg {
    pub script: Script,
    /// The ticks that it shares with the leg before.
    pub from: u64,
    /// The later ticks from which other legs will go on.
    pub marks: Vec<u64>,
}

/// Tours that pass through all of the scripts. Each can be played by itself.
pub(crate) fn tours(scripts: &[Script]) -> Vec<Vec<Leg>> {
    let (mut tours, mut ticks) = (Vec::<Vec<Leg>>::new(), 0);
    for script in longest(scripts) {
        let shared =
            tours.last().and_then(|tour| tour.last()).map(|leg| leg.script.shared_ticks(&script));
        let from =
            shared.filter(|&shared| ticks < MIN_TOUR_TICKS.max(TICKS_PER_REPEATED_TICK * shared));
        if from.is_none() {
            tours.push(Vec::new());
            ticks = 0;
        }
        let (from, last) = (from.unwrap_or(0), tours.len() - 1);
        let passes_it = tours[last].iter_mut().rev().find(|leg| leg.from <= from);
        if let Some(leg) = passes_it.filter(|leg| leg.from < from && !leg.marks.contains(&from)) {
            leg.marks.push(from);
        }
        ticks += script.ticks() - from;
        tours[last].push(Leg { script, from, marks: Vec::new() });
    }
    tours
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

    /// The last mark that lies on `script` too, with its tick. Later ones are dropped.
    pub fn turn_to(&mut self, script: &Script) -> (u64, &mut M) {
        let shared = self.script.shared_ticks(script);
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
