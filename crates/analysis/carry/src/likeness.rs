//! How alike two routines are, by the rare things that they share: runs of instructions, constants,
//! text, and the routines and data, already placed, that they use or are used by.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sameframe_machine::Address;
use smallvec::SmallVec;

use crate::body::{Body, UseKind, hash};
use crate::build::Build;
use crate::links::Places;
use crate::memory::text_at;

/// A feature that more routines than this have is no help in finding candidates.
const MAX_HOLDERS: usize = 40;
const CANDIDATES: usize = 8;
/// What each class of feature counts for, besides its rarity. A compiler reorders the instructions
/// around an edit, so runs of them count least.
const WEIGHTS: [f32; 3] = [0.4, 1.5, 3.0];
const RUN: u64 = 0;
const SINGLE: u64 = 1;
/// Text, or something already placed.
const NAMED: u64 = 2;

pub(crate) const OLD: usize = 0;
pub(crate) const NEW: usize = 1;

/// The lowest two bits of each are its class.
type Features = Vec<u64>;

/// Some of every routine's features, on both sides, each with its weight.
pub(crate) struct Index {
    features: [Vec<Vec<(u64, f32)>>; 2],
    totals: [Vec<f32>; 2],
    holders: FxHashMap<u64, [SmallVec<[u32; 2]>; 2]>,
}

impl Index {
    /// The features that do not depend on what is placed.
    pub fn of_code(builds: [&Build; 2]) -> Self {
        Self::new(builds.map(|build| build.bodies.iter().map(runs_of).collect()))
    }

    fn new(mut features: [Vec<Features>; 2]) -> Self {
        let mut holders = FxHashMap::<u64, [SmallVec<_>; 2]>::default();
        for side in [OLD, NEW] {
            for (features, body) in features[side].iter_mut().zip(0..) {
                features.sort_unstable();
                features.dedup();
                features
                    .iter()
                    .for_each(|&feature| holders.entry(feature).or_default()[side].push(body));
            }
        }
        let routines = (features[OLD].len() + features[NEW].len()) as f32;
        let weigh = |feature: u64| {
            let held: usize = holders[&feature].iter().map(SmallVec::len).sum();
            // What only one side has is no rarer than what each has once.
            let rarity = (1.0 + routines / held.max(2) as f32).ln();
            (feature, WEIGHTS[(feature & 3) as usize] * rarity)
        };
        let features: [Vec<Vec<_>>; 2] = features
            .map(|side| side.into_iter().map(|it| it.into_iter().map(weigh).collect()).collect());
        let totals = features
            .each_ref()
            .map(|side| side.iter().map(|it| it.iter().map(|&(_, weight)| weight).sum()).collect());
        Self { features, totals, holders }
    }

    fn shared(&self, old: usize, new: usize) -> f32 {
        let mut theirs = self.features[NEW][new].iter().peekable();
        let mut shared = 0.0;
        for &(feature, weight) in &self.features[OLD][old] {
            while theirs.next_if(|other| other.0 < feature).is_some() {}
            if theirs.next_if(|other| other.0 == feature).is_some() {
                shared += weight;
            }
        }
        shared
    }
}

/// Likeness, given what is placed at one moment.
pub(crate) struct Likeness {
    indexes: [Rc<Index>; 2],
    /// What [`Likeness::nearest`] has worked out, by side and routine.
    nearest: [Vec<OnceCell<Ranking>>; 2],
}

/// Routines and their likeness, best first.
type Ranking = Vec<(usize, f32)>;

impl Likeness {
    pub fn new(builds: [&Build; 2], of_code: Rc<Index>, places: &Places) -> Self {
        let named = Index::new([
            names_of(builds[OLD], |at| places.in_new(at).map(|_| at)),
            names_of(builds[NEW], |at| places.in_old(at)),
        ]);
        Self {
            indexes: [of_code, Rc::new(named)],
            nearest: builds.map(|build| vec![OnceCell::new(); build.bodies.len()]),
        }
    }

    fn total(&self, side: usize, body: usize) -> f32 {
        self.indexes.iter().map(|index| index.totals[side][body]).sum()
    }

    /// From 0, nothing shared, to 1.
    pub fn between(&self, old: usize, new: usize) -> f32 {
        let shared: f32 = self.indexes.iter().map(|index| index.shared(old, new)).sum();
        2.0 * shared / (self.total(OLD, old) + self.total(NEW, new)).max(f32::MIN_POSITIVE)
    }

    /// The routines of the other side that are most like this one.
    pub fn nearest(&self, side: usize, body: usize) -> &Ranking {
        self.nearest[side][body].get_or_init(|| self.rank(side, body))
    }

    fn rank(&self, side: usize, body: usize) -> Ranking {
        let mut shared = FxHashMap::<u32, f32>::default();
        for index in &self.indexes {
            for (feature, weight) in &index.features[side][body] {
                let holders = &index.holders[feature][1 - side];
                if holders.len() <= MAX_HOLDERS {
                    holders.iter().for_each(|&other| *shared.entry(other).or_default() += weight);
                }
            }
        }
        let best_first =
            |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        let own = self.total(side, body);
        let share = |(other, weight): (u32, f32)| {
            (other as usize, weight / (own + self.total(1 - side, other as usize)))
        };
        let mut nearest: Ranking = shared.into_iter().map(share).collect();
        if nearest.len() > CANDIDATES {
            nearest.select_nth_unstable_by(CANDIDATES, best_first);
            nearest.truncate(CANDIDATES);
        }
        for (other, score) in &mut nearest {
            *score =
                if side == OLD { self.between(body, *other) } else { self.between(*other, body) };
        }
        nearest.sort_by(best_first);
        nearest
    }
}

/// `identity` gives a placed address's name, which is the same on both sides.
fn names_of(build: &Build, identity: impl Fn(Address) -> Option<Address>) -> Vec<Features> {
    let mut all = vec![Features::new(); build.bodies.len()];
    for (index, body) in build.bodies.iter().enumerate() {
        for used in body.outside_uses() {
            let text =
                (used.kind == UseKind::Pointer).then(|| text_at(&build.program, used.to)).flatten();
            let name = text.map(hash).or(identity(used.to).map(|name| hash(("uses", name))));
            all[index].extend(name.map(|name| feature(NAMED, name)));
            if let (Some(callee), Some(caller)) = (build.entered_at(used.to), identity(body.entry))
                && callee != index
            {
                all[callee].push(feature(NAMED, hash(("used by", caller))));
            }
        }
    }
    all
}

fn runs_of(body: &Body) -> Features {
    let singles = body.lines.iter().map(|line| feature(SINGLE, line.loose));
    let pairs = body.lines.windows(2).map(|run| hash((run[0].loose, run[1].loose)));
    let triples =
        body.lines.windows(3).map(|run| hash((run[0].outline, run[1].outline, run[2].outline)));
    singles.chain(pairs.chain(triples).map(|run| feature(RUN, run))).collect()
}

fn feature(class: u64, hash: u64) -> u64 {
    hash & !3 | class
}
