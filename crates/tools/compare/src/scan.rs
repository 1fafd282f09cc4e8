//! Finding the parts in which two rows differ.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use sameframe_scenario::schema::{
    Block, Bytes, Objects, ObjectsView, PictureRule, Role, Sample, Schema, Screen, Shape,
};
use sameframe_types::Value;

use crate::{Row, picture};

/// One number of a field, one byte of a block, or a picture. The events count as a field after the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub field: usize,
    pub index: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mismatch {
    pub part: Part,
    /// The part's index on the port's side, which differs if objects are paired by a key.
    pub port_index: usize,
    /// The original's and the port's.
    pub values: [Value; 2],
    pub presence: Presence,
}

/// Which sides have the object that a part is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presence {
    Both,
    OnlyOriginal,
    OnlyPort,
}

impl Mismatch {
    pub fn new(field: usize, index: usize, values: [Value; 2]) -> Self {
        Self { part: Part { field, index }, port_index: index, values, presence: Presence::Both }
    }
}

/// Given a block's field and the offsets that differ, it returns each side's dead stack.
pub(crate) type FindDeadStack<'a> = &'a mut dyn FnMut(usize, &[u32]) -> [Range<u32>; 2];

/// What is remembered of one field from tick to tick.
#[derive(Clone, Default)]
pub(crate) struct FieldState {
    /// For each of the original's slots, the port's that was last compared with it.
    pairs: Vec<Option<usize>>,
    pub unported_kinds: BTreeSet<i64>,
    /// The pages that differed last time, which are looked at again even if they have not changed.
    differing_pages: Vec<bool>,
    pub dead_stack: [Range<u32>; 2],
    /// The port's last few pictures, with their ticks.
    port_frames: VecDeque<(u64, Sample)>,
    /// The last two pictures that were compared, and how many pixels differed.
    pub frames: Option<([Screen; 2], Value)>,
    /// Whether the original has had anything in it.
    pub was_present: bool,
}

#[derive(Clone)]
pub(crate) struct Scanner {
    pub schema: Arc<Schema>,
    /// Pictures come last, since they follow from the rest.
    pub compared: Vec<usize>,
    pub states: Vec<FieldState>,
    /// Whether it sees every row, so that a page which has not changed needs no second look.
    pub sees_every_row: bool,
}

impl Scanner {
    pub fn new(schema: Arc<Schema>) -> Self {
        let fields = &schema.fields;
        let mut compared: Vec<_> =
            (0..fields.len()).filter(|&field| fields[field].role == Role::Compared).collect();
        compared.sort_by_key(|&field| matches!(fields[field].shape, Shape::Picture(_)));
        Self {
            states: vec![FieldState::default(); fields.len()],
            compared,
            schema,
            sees_every_row: true,
        }
    }

    pub fn scan(
        &mut self,
        tick: u64,
        rows: [&Row; 2],
        dead: FindDeadStack,
        found: &mut dyn FnMut(Mismatch),
    ) {
        for index in 0..self.compared.len() {
            let field = self.compared[index];
            let samples = [&rows[0].fields[field], &rows[1].fields[field]];
            match (&self.schema.fields[field].shape, samples) {
                (
                    Shape::Number(_),
                    [Sample::Number(Value::Integer(ours)), Sample::Number(Value::Integer(theirs))],
                ) if ours == theirs => {
                    self.states[field].was_present = true;
                }
                _ => self.scan_field(tick, field, samples, dead, found),
            }
        }
    }

    pub fn scan_field(
        &mut self,
        tick: u64,
        field: usize,
        samples: [&Sample; 2],
        dead: FindDeadStack,
        found: &mut dyn FnMut(Mismatch),
    ) {
        let state = &mut self.states[field];
        match &self.schema.fields[field].shape {
            Shape::Number(number) => {
                let values = samples.map(Sample::number);
                state.was_present |= !samples[0].is_absent();
                if !number.same(values[0], values[1]) {
                    found(Mismatch::new(field, 0, values));
                }
            }
            Shape::Objects(objects) => {
                ObjectScan {
                    field,
                    objects,
                    views: samples.map(|sample| objects.view(sample)),
                    state,
                    found,
                }
                .run();
            }
            Shape::Block(block) => {
                state.was_present |= !samples[0].is_absent();
                let offsets = state.differing_offsets(block, samples, self.sees_every_row);
                if block.skips_dead_stack && !offsets.is_empty() {
                    state.dead_stack = dead(field, &offsets);
                }
                let is_live =
                    |offset: &&u32| !state.dead_stack.iter().any(|dead| dead.contains(offset));
                for &offset in offsets.iter().filter(is_live) {
                    found(Mismatch::new(
                        field,
                        offset as usize,
                        samples.map(|sample| byte(sample, offset as usize)),
                    ));
                }
            }
            Shape::Picture(rule) => {
                if let Some(count) = state.differing_pixels(tick, rule, samples) {
                    found(Mismatch::new(field, 0, [0.into(), count]));
                }
            }
        }
    }

    /// The original's value of a part and the port's, paired as in the last scan.
    pub fn values(&self, Part { field, index }: Part, samples: [&Sample; 2]) -> [Value; 2] {
        match &self.schema.fields[field].shape {
            Shape::Number(_) => samples.map(Sample::number),
            Shape::Block(_) => samples.map(|sample| byte(sample, index)),
            Shape::Picture(_) => [
                0.into(),
                self.states[field].frames.as_ref().map_or(Value::Absent, |&(_, count)| count),
            ],
            Shape::Objects(objects) => {
                let (slot, leaf) = (index / objects.leaves.len(), index % objects.leaves.len());
                let port_slot =
                    if objects.has_key() { self.states[field].pairs[slot] } else { Some(slot) };
                let value = |side: usize, slot| {
                    let view = objects.view(samples[side]);
                    if view.is_live(slot) { view.value(slot, leaf) } else { Value::Absent }
                };
                [value(0, slot), port_slot.map_or(Value::Absent, |slot| value(1, slot))]
            }
        }
    }
}

/// Whether two samples of one field from the same side are identical. No mask or tolerance applies.
pub(crate) fn is_same_sample(a: &Sample, b: &Sample) -> bool {
    match (a, b) {
        (Sample::Number(a), Sample::Number(b)) => a == b,
        (Sample::Bytes(a), Sample::Bytes(b)) => **a == **b,
        (Sample::Values(a), Sample::Values(b)) => a == b,
        (Sample::Picture(Screen::Pixels(a)), Sample::Picture(Screen::Pixels(b))) => a == b,
        (Sample::Picture(a), Sample::Picture(b)) => a.digest() == b.digest(),
        _ => false,
    }
}

fn byte(sample: &Sample, offset: usize) -> Value {
    if let Sample::Bytes(bytes) = sample { bytes[offset].into() } else { Value::Absent }
}

impl FieldState {
    fn differing_offsets(
        &mut self,
        block: &Block,
        samples: [&Sample; 2],
        trusts_marks: bool,
    ) -> Vec<u32> {
        match samples {
            [Sample::Bytes(ours), Sample::Bytes(theirs)] => {
                self.differing_bytes(block, ours, theirs, trusts_marks)
            }
            [ours, theirs] => {
                // The marks of the side that has bytes will be cleared without a look at them.
                self.differing_pages.clear();
                let first = block.compared(0..block.length as usize).next();
                first
                    .filter(|_| ours.is_absent() != theirs.is_absent())
                    .map(|range| range.start as u32)
                    .into_iter()
                    .collect()
            }
        }
    }

    fn differing_bytes(
        &mut self,
        block: &Block,
        ours: &Bytes,
        theirs: &Bytes,
        trusts_marks: bool,
    ) -> Vec<u32> {
        const CHUNK: usize = 32;
        let mut offsets = Vec::new();
        self.differing_pages.resize(ours.changed_pages().len(), true);
        let marks = ours.changed_pages().iter().zip(theirs.changed_pages());
        for (page, (differs, (&our_mark, &their_mark))) in
            self.differing_pages.iter_mut().zip(marks).enumerate()
        {
            if trusts_marks && !(*differs || our_mark || their_mark) {
                continue;
            }
            let (range, before) = (ours.page(page), offsets.len());
            let is_same = |range: &Range<usize>| ours[range.clone()] == theirs[range.clone()];
            for range in block.compared(range).filter(|range| !is_same(range)) {
                let chunks =
                    range.clone().step_by(CHUNK).map(|start| start..range.end.min(start + CHUNK));
                let suspects = chunks.filter(|chunk| !is_same(chunk)).flatten();
                offsets.extend(suspects.filter(|&at| ours[at] != theirs[at]).map(|at| at as u32));
            }
            *differs = offsets.len() > before;
        }
        offsets
    }

    /// How many pixels differ, if that is too many. The count is absent if it cannot be known.
    fn differing_pixels(
        &mut self,
        tick: u64,
        rule: &PictureRule,
        [ours, theirs]: [&Sample; 2],
    ) -> Option<Value> {
        let shown = tick.saturating_sub(rule.delay as u64);
        self.port_frames.push_back((tick, theirs.clone()));
        self.port_frames.retain(|&(own, _)| own >= shown);
        self.frames = None;
        let (Sample::Picture(ours), (_, theirs)) =
            (ours, self.port_frames.front().filter(|&&(own, _)| own == shown)?)
        else {
            return None;
        };
        self.was_present = true;
        let Sample::Picture(theirs) = theirs else { return Some(Value::Absent) };
        let count = picture::count_differing([ours, theirs], rule.tolerance);
        self.frames = Some(([ours.clone(), theirs.clone()], count.into()));
        count.is_none_or(|count| count > rule.pixels).then(|| count.into())
    }
}

struct ObjectScan<'a> {
    field: usize,
    objects: &'a Objects,
    views: [ObjectsView<'a>; 2],
    state: &'a mut FieldState,
    found: &'a mut dyn FnMut(Mismatch),
}

impl ObjectScan<'_> {
    fn run(mut self) {
        let [ours, mut theirs] = [0, 1].map(|side| self.compared_slots(side));
        self.state.was_present |= ours.contains(&true);
        self.pair(&ours, &theirs);
        for slot in (0..ours.len()).filter(|&slot| ours[slot]) {
            match self.state.pairs[slot] {
                Some(port_slot) => {
                    theirs[port_slot] = false;
                    self.compare(slot, port_slot);
                }
                None => self.report_alone(slot, Presence::OnlyOriginal),
            }
        }
        for slot in (0..theirs.len()).filter(|&slot| theirs[slot]) {
            self.report_alone(slot, Presence::OnlyPort);
        }
    }

    /// For each slot, whether it holds a live object of a kind that the port has.
    fn compared_slots(&mut self, side: usize) -> Vec<bool> {
        let view = self.views[side];
        let mut is_ported = |slot| {
            let kind = view.unported_kind(slot);
            self.state.unported_kinds.extend(kind);
            kind.is_none()
        };
        (0..self.objects.capacity).map(|slot| view.is_live(slot) && is_ported(slot)).collect()
    }

    /// Objects with equal keys are paired in the order of their slots.
    fn pair(&mut self, ours: &[bool], theirs: &[bool]) {
        let slots = 0..self.objects.capacity;
        if !self.objects.has_key() {
            self.state.pairs =
                slots.map(|slot| (ours[slot] && theirs[slot]).then_some(slot)).collect();
            return;
        }
        let mut waiting = HashMap::<_, VecDeque<usize>>::new();
        for slot in slots.clone().filter(|&slot| theirs[slot]) {
            waiting.entry(self.views[1].key(slot)).or_default().push_back(slot);
        }
        let partner = |slot: usize| {
            ours[slot].then(|| waiting.get_mut(&self.views[0].key(slot))?.pop_front())?
        };
        self.state.pairs = slots.map(partner).collect();
    }

    fn mismatch(
        &self,
        slots: [usize; 2],
        leaf: usize,
        values: [Value; 2],
        presence: Presence,
    ) -> Option<Mismatch> {
        let [index, port_index] = slots.map(|slot| slot * self.objects.leaves.len() + leaf);
        let differs = !self.objects.ignored[index]
            && !self.objects.leaves[leaf].number.same(values[0], values[1]);
        differs.then_some(Mismatch {
            part: Part { field: self.field, index },
            port_index,
            values,
            presence,
        })
    }

    fn compare(&mut self, slot: usize, port_slot: usize) {
        let [ours, theirs] = self.views;
        if ours.bytes(slot).is_some_and(|bytes| theirs.bytes(port_slot) == Some(bytes)) {
            return;
        }
        for leaf in 0..self.objects.leaves.len() {
            let values = [ours.value(slot, leaf), theirs.value(port_slot, leaf)];
            if let Some(mismatch) = self.mismatch([slot, port_slot], leaf, values, Presence::Both) {
                (self.found)(mismatch);
            }
        }
    }

    /// An object that only one side has is one difference, in a number that says which object it is.
    fn report_alone(&mut self, slot: usize, presence: Presence) {
        let lacking = usize::from(presence == Presence::OnlyOriginal);
        let mismatch =
            self.objects.identity().into_iter().chain(0..self.objects.leaves.len()).find_map(
                |leaf| {
                    let mut values = self.views.map(|view| view.value(slot, leaf));
                    if self.objects.has_key() {
                        values[lacking] = Value::Absent;
                    }
                    self.mismatch([slot, slot], leaf, values, presence)
                },
            );
        mismatch.into_iter().for_each(&mut self.found);
    }
}
