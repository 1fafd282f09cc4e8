//! The whole search: routines and data in turn, each giving evidence for the other.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_machine::Address;

use crate::body::{Body, Line, UseKind, hash};
use crate::build::Build;
use crate::contents::Contents;
use crate::data::{Object, Placement, Placer};
use crate::likeness::{Likeness, OLD};
use crate::links::{Link, Places, Trust};
use crate::overlooked;
use crate::routines::{Matcher, Pair};

/// How many times routines and data take turns, and how many tables deep pointers are followed.
const TURNS: usize = 4;
/// An unpaired routine at least this like another is a candidate for it.
const CANDIDATE_LIKENESS: f32 = 0.45;
/// The instructions by which a routine's start is recognised.
const OPENING: usize = 5;

/// All that was found.
pub(crate) struct Findings {
    /// By old body.
    pub pairs: Vec<Option<Pair>>,
    /// For each old body without a pair, the entries of those that it may be.
    pub candidates: FxHashMap<usize, Vec<Address>>,
    /// By object.
    pub placements: Vec<Placement>,
    pub places: Places,
    table_links: Vec<Link>,
    other_entries: Vec<Address>,
}

/// Divides the new program into routines and searches it. Without symbols, a routine that is only
/// jumped to looks like a part of its neighbour, and one that only a pointer names may be overlooked,
/// so the old build and a first search are asked where routines begin.
pub(crate) fn search_program(
    old: &Build,
    objects: &[Object],
    new: &Program,
    upper_halves: &Range<u32>,
) -> (Build, Findings) {
    let mut map = CodeMap::recover(new, &Hints::default());
    let mut build = Build::new(&map, &[], upper_halves);
    let mut routines = entries_by_opening(old, &build);
    if !routines.is_empty() {
        build = Build::new(&map, &routines, upper_halves);
    }
    let findings = search(old, &build, objects);
    let mut implied = findings.entries_implied(old, &build);
    let begins_elsewhere = |pair: &Pair| pair.alignment.first() != Some(&(0, 0));
    let wanted = old
        .bodies
        .iter()
        .zip(&findings.pairs)
        .filter(|(_, pair)| pair.as_ref().is_none_or(begins_elsewhere));
    implied.extend(overlooked::entries(old, wanted.map(|(body, _)| body), &build));
    if implied.is_empty() {
        return (build, findings);
    }
    routines.extend(implied);
    let hints = Hints { routines, ..Hints::default() };
    if hints.routines.iter().any(|&at| map.step(at).is_none()) {
        map = CodeMap::recover(new, &hints);
    }
    let build = Build::new(&map, &hints.routines, upper_halves);
    let findings = search(old, &build, objects);
    (build, findings)
}

/// For the old routines that others jump or run into: the one place inside a new routine that opens
/// with the same instructions, and is reached in the same way.
fn entries_by_opening(old: &Build, new: &Build) -> Vec<Address> {
    let opening = |lines: &[Line]| {
        let tokens = lines.first_chunk::<OPENING>()?.each_ref().map(|line| line.loose);
        Some(hash((tokens, lines[0].is_run_into)))
    };
    let lines = || old.bodies.iter().flat_map(|body| &body.lines);
    let jumps = lines()
        .filter(|line| !line.is_call)
        .flat_map(|line| &line.uses)
        .filter(|it| it.kind == UseKind::Transfer);
    let openings = jumps.filter_map(|it| opening(&old.bodies[old.entered_at(it.to)?].lines));
    let mut places: FxHashMap<_, [Vec<Address>; 2]> =
        openings.map(|key| (key, Default::default())).collect();
    for (side, build) in [old, new].into_iter().enumerate() {
        for run in build.bodies.iter().flat_map(|body| body.lines.windows(OPENING)) {
            if let Some(places) = opening(run).and_then(|key| places.get_mut(&key)) {
                places[side].push(run[0].address);
            }
        }
    }
    let only = |places: &[Address]| {
        places.first().copied().filter(|first| places.iter().all(|at| at == first))
    };
    let found = places.values().filter_map(|[olds, news]| only(olds).and(only(news)));
    found.filter(|&at| new.entered_at(at).is_none()).collect()
}

impl Findings {
    /// Entries that paired code and data lead to, and that the new build's routines lack.
    fn entries_implied(&self, old: &Build, new: &Build) -> Vec<Address> {
        let links =
            self.pairs.iter().flatten().flat_map(|pair| &pair.links).chain(&self.table_links);
        let is_implied = |link: &&Link| {
            link.trust > Trust::Weak
                && old.entered_at(link.old).is_some_and(|body| self.pairs[body].is_none())
                && new.entered_at(link.new).is_none()
                && new.program.may_be_code(link.new)
                && new.program.describe(link.new).mnemonic
                    == old.program.describe(link.old).mnemonic
        };
        links
            .filter(is_implied)
            .map(|link| link.new)
            .chain(self.other_entries.iter().copied())
            .collect()
    }
}

fn search(old: &Build, new: &Build, objects: &[Object]) -> Findings {
    let mut matcher = Matcher::new(old, new);
    matcher.pair_unchanged();
    let sightings = Contents { old, new, places: &matcher.places }.search(objects);
    let place_data = |matcher: &mut Matcher| {
        let placer = Placer { old, new, objects, sightings: &sightings, places: &matcher.places };
        let (placements, table_links) = follow_tables(&placer, matcher);
        matcher.set_table_links(table_links);
        placements
    };
    for _ in 0..TURNS {
        place_data(&mut matcher);
        if !matcher.pair_changed() {
            break;
        }
    }
    matcher.realign();
    let paired = old.bodies.iter().zip(&matcher.pairs);
    let other_entries =
        paired.filter_map(|(body, pair)| other_entry(body, new, pair.as_ref()?)).collect();
    let likeness = matcher.likeness();
    matcher.audit(&likeness);
    let placements = place_data(&mut matcher);
    let candidates = candidates(old, new, &matcher, &likeness);
    Findings {
        pairs: matcher.pairs,
        candidates,
        placements,
        places: matcher.places,
        table_links: matcher.table_links,
        other_entries,
    }
}

/// Where a paired routine seems really to begin, if not at its entry.
fn other_entry(old: &Body, new: &Build, pair: &Pair) -> Option<Address> {
    let lines = &new.bodies[pair.new].lines;
    match *pair.alignment.first()? {
        // Its first line is found behind another routine that jumps to it.
        (0, line @ 1..) => {
            let at = lines[line].address;
            let passes = |it: &&Line| {
                it.uses.iter().any(|used| used.kind == UseKind::Local && used.to >= at)
            };
            (!lines[line].is_run_into && lines[..line].iter().filter(passes).all(|it| it.is_jump))
                .then_some(at)
        }
        // Its first lines were overlooked.
        (line @ 1.., 0) => {
            let at =
                lines[0].address.checked_sub(old.lines[line].address.wrapping_sub(old.entry))?;
            (!new.is_code(at) && new.follows_code(at)).then_some(at)
        }
        _ => None,
    }
}

/// Places data, and then what its pointers name, and gives the links of those pointers too.
fn follow_tables(placer: &Placer, matcher: &Matcher) -> (Vec<Placement>, Vec<Link>) {
    let code_links: Vec<_> =
        matcher.code_links().filter(|link| link.kind != UseKind::Local).copied().collect();
    let (mut placements, mut table_links) = (Vec::new(), Vec::new());
    for _ in 0..TURNS {
        placements = placer.place(&[&code_links[..], &table_links].concat());
        let placed = placer
            .objects
            .iter()
            .zip(&placements)
            .filter_map(|(&object, it)| Some((object, it.found?.0)));
        let links: Vec<_> =
            placed.flat_map(|(object, at)| placer.contents().links(object, at)).collect();
        let is_settled = links.len() == table_links.len();
        table_links = links;
        if is_settled {
            break;
        }
    }
    (placements, table_links)
}

fn candidates(
    old: &Build,
    new: &Build,
    matcher: &Matcher,
    likeness: &Likeness,
) -> FxHashMap<usize, Vec<Address>> {
    let mut by_shape = FxHashMap::<u64, Vec<Address>>::default();
    for (_, body) in matcher.unpaired_new() {
        by_shape.entry(body.shape).or_default().push(body.entry);
    }
    let of = |index: usize| {
        let body = &old.bodies[index];
        let twins = by_shape.get(&body.shape).into_iter().flatten().copied().take(16);
        let nearest = likeness.nearest(OLD, index).iter().copied();
        let alike = nearest
            .filter(|&(other, score)| score >= CANDIDATE_LIKENESS && !matcher.is_taken(other));
        let voted =
            matcher.tally().by_old.get(&body.entry).into_iter().flat_map(|ballot| &ballot.0);
        let voted =
            voted.filter(|votes| votes.weight > 1 && matcher.places.in_old(votes.answer).is_none());
        twins
            .chain(alike.map(|(other, _)| new.bodies[other].entry))
            .chain(voted.map(|votes| votes.answer))
            .collect()
    };
    (0..old.bodies.len())
        .filter(|&index| matcher.pairs[index].is_none())
        .map(|index| (index, of(index)))
        .collect()
}
