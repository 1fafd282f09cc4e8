//! Where the values that a loop tests come from, by following them through two of its rounds.

use std::collections::{BTreeMap, BTreeSet};

use super::probe::{Place, Reads};
use super::search::Search;

/// A place that was read before the loop had written it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    pub place: Place,
    /// It only said where a value is.
    pub is_pointer: bool,
}

type Origins = BTreeSet<Origin>;

#[derive(Default)]
struct Written(BTreeMap<Place, Origins>);

impl Written {
    fn of_place(&self, place: &Place) -> Origins {
        let own = || [Origin { place: place.clone(), is_pointer: false }].into();
        self.0.get(place).cloned().unwrap_or_else(own)
    }

    fn of(&self, reads: &Reads) -> Origins {
        let pointers = reads.pointers.iter().flat_map(|place| self.of_place(place));
        let values = reads.values.iter().flat_map(|place| self.of_place(place));
        values.chain(pointers.map(|origin| Origin { is_pointer: true, ..origin })).collect()
    }
}

/// The origins of what some `branches` of the round test, as of the first of them. A BIOS routine answers in `result`.
pub(super) fn of_tests(search: &Search, branches: &[usize], result: u8) -> Origins {
    let round = search.round();
    let outermost = round[branches[0]].depth;
    let (mut written, mut tested) = (Written::default(), Origins::new());
    // A routine that answers with a constant has chosen it by its branches. These are theirs, for each call under way.
    let mut chosen_by: Vec<Origins> = Vec::new();
    let steps = round.iter().enumerate().cycle().skip(branches[0]).take(2 * round.len());
    for (step, (index, visit)) in steps.enumerate() {
        chosen_by.resize(visit.depth - outermost, Origins::new());
        if step >= round.len() && branches.contains(&index) {
            tested.extend(written.of(&visit.tests));
        }
        if let Some(chosen_by) = chosen_by.last_mut().filter(|_| search.exits(visit).count() > 0) {
            chosen_by.extend(written.of(&visit.tests));
        }

        let mut effects = BTreeMap::<Place, Origins>::new();
        for (target, reads) in &visit.effects {
            let chosen = chosen_by.last().filter(|_| reads.values.is_empty());
            let origins = chosen.cloned().unwrap_or_else(|| written.of(reads));
            effects.entry(target.clone()).or_default().extend(origins);
        }
        if visit.is_bios {
            let awaited = visit.awaited.iter().map(|what| Place::Awaited(what.clone()));
            let origins = awaited.map(|place| Origin { place, is_pointer: false });
            effects.insert(Place::Register(result), origins.collect());
        }
        written.0.extend(effects);
    }
    tested
}
