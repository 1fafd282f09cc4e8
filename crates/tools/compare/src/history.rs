//! Parts over time: the ticks around the first difference, plots, and whether a shift would mend them.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use sameframe_scenario::schema::{Sample, Shape};
use sameframe_types::{Event, Number, Value};

use crate::Row;
use crate::report::Series;
use crate::scan::{Part, Scanner};

/// The ticks kept on each side of the first difference.
const AROUND: usize = 5;
/// Of structs and lists fewer are kept, since all of them must be.
const OBJECT_TICKS: usize = 2;
/// Besides the fields that are one number, which are always followed.
const MAX_PARTS: usize = 256;

const SHIFTS: [i64; 4] = [1, -1, 2, -2];

/// A difference so near the end that a shift only hides it is not mended by that shift.
const MIN_SHIFT_EVIDENCE: u64 = 3;

/// Some ticks, each with what both sides had.
type Pairs<T> = VecDeque<(u64, [T; 2])>;

/// The original's and the port's, on the last few ticks.
#[derive(Clone, Debug, Default)]
struct Recent<T> {
    ticks: Pairs<T>,
    /// For each of [`SHIFTS`], whether it has failed.
    shift_failed: [bool; 4],
}

impl<T> Recent<T> {
    fn push(&mut self, tick: u64, pair: [T; 2], same: impl Fn(&T, &T) -> bool) {
        for (failed, shift) in
            self.shift_failed.iter_mut().zip(SHIFTS).filter(|(failed, _)| !**failed)
        {
            let distance = shift.unsigned_abs();
            let older = self.ticks.iter().rev().nth(distance as usize - 1);
            if let Some((_, older)) = older.filter(|(own, _)| own + distance == tick) {
                *failed =
                    if shift > 0 { !same(&pair[0], &older[1]) } else { !same(&older[0], &pair[1]) };
            }
        }
        if self.ticks.len() > AROUND {
            self.ticks.pop_front();
        }
        self.ticks.push_back((tick, pair));
    }
}

/// One part that is followed.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub part: Part,
    pub name: String,
    pub number: Arc<Number>,
    /// Whether it is a whole field, which is one number.
    is_field: bool,
    recent: Recent<Value>,
    /// The ticks around the first difference.
    pub around: Vec<(u64, [Value; 2])>,
    pub series: Option<Series>,
}

impl Track {
    #[inline]
    fn push(&mut self, tick: u64, values: [Value; 2]) {
        self.recent.push(tick, values, |&ours, &theirs| self.number.same(ours, theirs));
        if let Some(series) = &mut self.series {
            series.add(tick, values);
        }
    }
}

#[derive(Clone)]
pub(crate) struct History {
    pub tracks: Vec<Track>,
    followed: HashSet<Part>,
    room: usize,
    keeps_series: bool,
    events: Recent<Vec<Event>>,
    /// The fields that are structs or lists, and their last samples.
    objects: Vec<(usize, Pairs<Sample>)>,
    ticks_since_first: u64,
}

impl History {
    pub fn new(scanner: &Scanner, keeps_series: bool) -> Self {
        let mut history = Self {
            tracks: Vec::new(),
            followed: HashSet::new(),
            room: usize::MAX,
            keeps_series,
            events: Recent::default(),
            objects: Vec::new(),
            ticks_since_first: 0,
        };
        for &field in &scanner.compared {
            match scanner.schema.fields[field].shape {
                Shape::Number(_) => history.follow(Part { field, index: 0 }, scanner),
                Shape::Objects(_) => history.objects.push((field, VecDeque::new())),
                Shape::Block(_) | Shape::Picture(_) => {}
            }
        }
        Self { room: MAX_PARTS, ..history }
    }

    /// Follows a part from the tick that is about to be recorded, if there is room.
    pub fn follow(&mut self, part: Part, scanner: &Scanner) {
        let Some(field) = scanner.schema.fields.get(part.field) else { return };
        if self.room == 0 || !self.followed.insert(part) {
            return;
        }
        self.room -= 1;
        let mut track = Track {
            part,
            name: field.part_name(part.index),
            number: field.shape.number(part.index),
            is_field: matches!(field.shape, Shape::Number(_)),
            recent: Recent::default(),
            around: Vec::new(),
            series: self.keeps_series.then(Series::default),
        };
        let earlier =
            self.objects.iter().filter(|(own, _)| *own == part.field).flat_map(|(_, ticks)| ticks);
        earlier.for_each(|(tick, samples)| {
            track.push(*tick, scanner.values(part, samples.each_ref()))
        });
        // A byte is mostly the same from tick to tick, and a picture's values are only a count.
        track.recent.shift_failed = [matches!(field.shape, Shape::Block(_) | Shape::Picture(_)); 4];
        self.tracks.push(track);
    }

    /// Keeps room for the parts that head their own differences.
    pub fn follow_anyway(&mut self, part: Part, scanner: &Scanner) {
        self.room = self.room.max(1);
        self.follow(part, scanner);
    }

    pub fn record(&mut self, tick: u64, rows: &[Row; 2], scanner: &Scanner, has_differed: bool) {
        let samples = |field: usize| rows.each_ref().map(|row| &row.fields[field]);
        for track in &mut self.tracks {
            let values = match samples(track.part.field) {
                [&Sample::Number(ours), &Sample::Number(theirs)] if track.is_field => {
                    [ours, theirs]
                }
                samples => scanner.values(track.part, samples),
            };
            track.push(tick, values);
        }
        let same_events = |ours: &Vec<Event>, theirs: &Vec<Event>| {
            Event::first_difference(ours, theirs).is_none()
        };
        self.events.push(tick, rows.each_ref().map(|row| row.events.clone()), same_events);
        for (field, ticks) in &mut self.objects {
            ticks.drain(..(ticks.len() + 1).saturating_sub(OBJECT_TICKS));
            ticks.push_back((tick, samples(*field).map(Sample::clone)));
        }
        self.ticks_since_first += u64::from(has_differed);
        if (1..=AROUND as u64 + 1).contains(&self.ticks_since_first) {
            for track in &mut self.tracks {
                let kept = track.around.last().map_or(0, |&(tick, _)| tick);
                track.around.extend(track.recent.ticks.iter().filter(|&&(tick, _)| tick > kept));
            }
        }
    }

    /// The shift by which all of these parts would match.
    pub fn shift(&self, differing: &HashSet<Part>, events_differ: bool) -> Option<i64> {
        let tracks: Vec<_> =
            self.tracks.iter().filter(|track| differing.contains(&track.part)).collect();
        let is_known = tracks.len() + usize::from(events_differ) == differing.len();
        let mends = |&(index, _): &(usize, i64)| {
            tracks.iter().all(|track| !track.recent.shift_failed[index])
                && !(events_differ && self.events.shift_failed[index])
        };
        let shift = SHIFTS.into_iter().enumerate().find(mends).map(|(_, shift)| shift);
        shift.filter(|_| is_known && self.ticks_since_first >= MIN_SHIFT_EVIDENCE)
    }
}
