//! Pairs the routines of two builds, on the surest evidence first.
//!
//! Each pair links the addresses that its two routines name, and those links are evidence for more.

mod by_likeness;
mod by_order;
mod by_shape;
mod by_use;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use sameframe_machine::Address;

use crate::align::{Alignment, align, run_lengths};
use crate::body::{Body, Line, Use, UseKind};
use crate::build::Build;
use crate::likeness::{Index, Likeness};
use crate::links::{Link, Places, Tally, Trust};
use crate::memory::text_at;

/// A run of this many paired instructions is taken to be the same code.
pub(crate) const FIRM_RUN: usize = 4;
/// Rounds of pairing. Each follows calls one level deeper, so no real program comes near.
const MAX_ROUNDS: usize = 400;
/// Rounds in one turn that weigh likeness anew. They are costly, and later ones find little.
const MAX_LIKENESS_ROUNDS: usize = 8;
/// Below this many instructions, one use of a different thing makes a lookalike likelier than an edit.
const SHORT: usize = 24;

/// Why two routines were paired.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    /// No other routine has their shape.
    Shape,
    /// No other has their shape and uses the same things.
    ShapeAndUses,
    /// Paired routines or tables use them at the same place: how many, and one of those.
    UsedBy(u32, Address),
    /// They lie in the same place among paired neighbours.
    Order,
    /// They are more alike than either is to any other: their likeness, and the next best.
    Likeness(f32, f32),
}

pub(crate) struct Pair {
    pub new: usize,
    pub reason: Reason,
    pub alignment: Alignment,
    /// The most trusted first.
    pub links: Vec<Link>,
}

/// What the uses of two routines say about pairing them.
#[derive(Clone, Copy, Default)]
struct Uses {
    agree: usize,
    conflict: usize,
    all: usize,
}

pub(crate) struct Matcher<'a> {
    old: &'a Build,
    new: &'a Build,
    /// By old body.
    pub pairs: Vec<Option<Pair>>,
    /// By new body.
    is_taken: Vec<bool>,
    /// Old bodies whose pair was taken back; they are not paired again.
    doubted: FxHashSet<usize>,
    /// Links from the pointers in paired data.
    pub table_links: Vec<Link>,
    code_index: Rc<Index>,
    tally: Tally,
    pub places: Places,
}

impl<'a> Matcher<'a> {
    pub fn new(old: &'a Build, new: &'a Build) -> Self {
        Self {
            old,
            new,
            pairs: old.bodies.iter().map(|_| None).collect(),
            is_taken: vec![false; new.bodies.len()],
            doubted: FxHashSet::default(),
            table_links: Vec::new(),
            code_index: Rc::new(Index::of_code([old, new])),
            tally: Tally::default(),
            places: Places::default(),
        }
    }

    pub fn set_table_links(&mut self, links: Vec<Link>) {
        self.table_links = links;
        self.count_links();
    }

    pub fn code_links(&self) -> impl Iterator<Item = &Link> {
        self.pairs.iter().flatten().flat_map(|pair| &pair.links)
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Pairs routines that have one shape, until no more can be.
    pub fn pair_unchanged(&mut self) {
        for _ in 0..MAX_ROUNDS {
            if !(self.try_with(Self::by_shape)
                || self.try_with(Self::unchanged_by_use)
                || self.try_with(Self::unchanged_by_order))
            {
                break;
            }
        }
    }

    /// Pairs changed routines too, and says whether any pair was made.
    pub fn pair_changed(&mut self) -> bool {
        let count = |matcher: &Self| matcher.pairs.iter().flatten().count();
        let before = count(self);
        for _ in 0..MAX_LIKENESS_ROUNDS {
            self.pair_unchanged();
            let likeness = self.likeness();
            let at_start = count(self);
            self.try_with(|it| it.by_likeness(&likeness, by_likeness::STRONG));
            while self.try_with(|it| it.changed_by_use(&likeness)) {}
            self.try_with(|it| it.changed_by_order(&likeness));
            let mut lower_bars = [by_likeness::FAIR, by_likeness::LAST_OF_A_FAMILY].into_iter();
            if count(self) == at_start
                && !lower_bars.any(|bar| self.try_with(|it| it.by_likeness(&likeness, bar)))
            {
                break;
            }
        }
        count(self) > before
    }

    pub fn likeness(&self) -> Likeness {
        Likeness::new([self.old, self.new], self.code_index.clone(), &self.places)
    }

    /// Takes back the pairs that what was learned later speaks against.
    pub fn audit(&mut self, likeness: &Likeness) {
        let is_doubtful = |&old: &usize| {
            self.pairs[old].as_ref().is_some_and(|pair| self.is_doubtful(old, pair, likeness))
        };
        for old in (0..self.pairs.len()).filter(is_doubtful).collect::<Vec<_>>() {
            if let Some(pair) = self.pairs[old].take() {
                self.is_taken[pair.new] = false;
                self.doubted.insert(old);
            }
        }
        self.count_links();
    }

    fn is_doubtful(&self, old: usize, pair: &Pair, likeness: &Likeness) -> bool {
        let (body, entry) = (&self.old.bodies[old], self.new.bodies[pair.new].entry);
        let ballot = self.tally.by_old.get(&body.entry).map_or(&[][..], |ballot| &ballot.0);
        let firm = || {
            ballot
                .iter()
                .filter(|votes| votes.weight >= Trust::Firm as u32 && votes.source != body.entry)
        };
        if firm().any(|votes| votes.answer == entry) {
            return false;
        }
        if !self.begin_alike(old, pair) {
            return true;
        }
        let mut rivals = firm().filter_map(|votes| self.new.entered_at(votes.answer));
        if rivals.any(|rival| {
            !self.is_taken[rival] && likeness.between(old, rival) >= by_likeness::FAIR.least
        }) {
            return true;
        }
        let uses = self.weigh(
            pair.links
                .iter()
                .filter(|link| link.trust > Trust::Weak)
                .map(|link| (link.old, link.new, link.kind)),
        );
        let is_contradicted =
            2 * uses.conflict > uses.all || uses.conflict > 0 && body.lines.len() < SHORT;
        is_contradicted && self.neighbours_kept(old, pair.new) == 0
    }

    /// Whether the two are entered at the same place, and not one of them further on.
    fn begin_alike(&self, old: usize, pair: &Pair) -> bool {
        let (a, b) = (&self.old.bodies[old].lines, &self.new.bodies[pair.new].lines);
        // One routine may be only a later part of the other.
        let is_a_part = |&(i, j): &(usize, usize)| {
            i == 0 && j > a.len().min(SHORT) && !b[j].is_run_into
                || j < FIRM_RUN && i > (a.len() / 3).max(2 * FIRM_RUN)
        };
        if pair.alignment.first().is_none_or(is_a_part) {
            return false;
        }
        // Code that runs into both entries could have lost or gained its last instructions to them.
        match (a[0].is_run_into, b[0].is_run_into) {
            (false, false) if self.new.follows_code(b[0].address) => true,
            (false, false) | (true, true) => pair.alignment.first() == Some(&(0, 0)),
            _ => self.have_one_shape(old, pair.new) && self.old.program.cpu().is_usually_compiled,
        }
    }

    fn try_with(&mut self, propose: impl FnOnce(&Self) -> Vec<(usize, usize, Reason)>) -> bool {
        let mut proposals = propose(self);
        proposals.sort_by_key(|&(old, new, _)| (old, new));
        proposals.dedup_by_key(|&mut (old, new, _)| (old, new));
        let mut claims = (vec![0_u32; self.pairs.len()], vec![0_u32; self.is_taken.len()]);
        for &(old, new, _) in &proposals {
            claims.0[old] += 1;
            claims.1[new] += 1;
        }
        proposals.retain(|&(old, new, _)| {
            claims.0[old] == 1 && claims.1[new] == 1 && self.are_free(old, new)
        });
        for &(old, new, reason) in &proposals {
            self.pairs[old] = Some(self.pair(old, new, reason));
            self.is_taken[new] = true;
        }
        if !proposals.is_empty() {
            self.count_links();
        }
        !proposals.is_empty()
    }

    /// Aligns the changed pairs again, now that more of what they use is placed.
    pub fn realign(&mut self) {
        for old in 0..self.pairs.len() {
            if let Some(pair) =
                self.pairs[old].as_ref().filter(|pair| !self.have_one_shape(old, pair.new))
            {
                self.pairs[old] = Some(self.pair(old, pair.new, pair.reason));
            }
        }
        self.count_links();
    }

    fn pair(&self, old: usize, new: usize, reason: Reason) -> Pair {
        let (a, b) = (&self.old.bodies[old], &self.new.bodies[new]);
        let agreement = |a: &Line, b: &Line| {
            let verdicts = paired_uses(a, b).filter_map(|(a, b)| self.agree(a.to, b.to, a.kind));
            verdicts.map(|agrees| if agrees { 6 } else { -4 }).sum()
        };
        let alignment: Alignment = match a.shape == b.shape {
            true => (0..a.lines.len().min(b.lines.len())).map(|index| (index, index)).collect(),
            false => align(&a.lines, &b.lines, &agreement),
        };
        let mut links = Vec::new();
        for (&(i, j), run) in alignment.iter().zip(run_lengths(&alignment)) {
            let trust = match a.shape == b.shape {
                true => Trust::Exact,
                false if run >= FIRM_RUN && a.lines[i].loose == b.lines[j].loose => Trust::Firm,
                false => Trust::Weak,
            };
            let link = |(old, new): (&Use, &Use)| Link {
                old: old.to,
                new: new.to,
                kind: old.kind,
                trust,
                source: a.entry,
            };
            links.extend(paired_uses(&a.lines[i], &b.lines[j]).map(link));
        }
        links.sort_by_key(|link| std::cmp::Reverse(link.trust));
        Pair { new, reason, alignment, links }
    }

    fn count_links(&mut self) {
        let outward = self.code_links().filter(|link| link.kind != UseKind::Local);
        self.tally = Tally::new(outward.chain(&self.table_links));
        self.places = Places::default();
        for (body, pair) in self.old.bodies.iter().zip(&self.pairs) {
            if let Some(pair) = pair {
                self.places.insert(body.entry, self.new.bodies[pair.new].entry);
            }
        }
        for &old in self.tally.by_old.keys().filter(|&&old| self.old.entered_at(old).is_none()) {
            if let Some(votes) =
                self.tally.winner(old).filter(|votes| votes.weight >= Trust::Firm as u32)
            {
                self.places.insert(old, votes.answer);
            }
        }
    }

    /// Whether two addresses that are used at the same place are one thing, if that is known.
    fn agree(&self, old: Address, new: Address, kind: UseKind) -> Option<bool> {
        let texts = || text_at(&self.old.program, old).zip(text_at(&self.new.program, new));
        match kind {
            UseKind::Local => None,
            UseKind::Pointer if !self.old.is_code(old) => {
                texts().map(|(a, b)| a == b).or_else(|| self.places.agree(old, new))
            }
            _ => self.places.agree(old, new),
        }
    }

    fn weigh(&self, uses: impl Iterator<Item = (Address, Address, UseKind)>) -> Uses {
        let distinct: FxHashSet<_> = uses.filter(|&(.., kind)| kind != UseKind::Local).collect();
        let count = |verdict| {
            distinct
                .iter()
                .filter(|&&(old, new, kind)| self.agree(old, new, kind) == Some(verdict))
                .count()
        };
        Uses { agree: count(true), conflict: count(false), all: distinct.len() }
    }

    /// For two routines of one shape.
    fn weigh_uses(&self, old: usize, new: usize) -> Uses {
        let lines = self.old.bodies[old].lines.iter().zip(&self.new.bodies[new].lines);
        self.weigh(lines.flat_map(|(a, b)| paired_uses(a, b)).map(|(a, b)| (a.to, b.to, a.kind)))
    }

    fn have_one_shape(&self, old: usize, new: usize) -> bool {
        self.old.bodies[old].shape == self.new.bodies[new].shape
    }

    fn are_free(&self, old: usize, new: usize) -> bool {
        self.pairs[old].is_none() && !self.is_taken[new] && !self.doubted.contains(&old)
    }

    fn unpaired_old(&self) -> impl Iterator<Item = (usize, &Body)> {
        self.old.bodies.iter().enumerate().filter(|&(old, _)| self.pairs[old].is_none())
    }

    pub fn unpaired_new(&self) -> impl Iterator<Item = (usize, &Body)> {
        self.new.bodies.iter().enumerate().filter(|&(new, _)| !self.is_taken[new])
    }

    pub fn is_taken(&self, new: usize) -> bool {
        self.is_taken[new]
    }

    /// How many of the two routines beside `old` are paired with those beside `new`.
    fn neighbours_kept(&self, old: usize, new: usize) -> usize {
        let is_kept = |step: &isize| {
            let neighbour = self.pairs.get(old.wrapping_add_signed(*step)).and_then(Option::as_ref);
            neighbour.is_some_and(|pair| pair.new == new.wrapping_add_signed(*step))
        };
        [-1, 1].into_iter().filter(is_kept).count()
    }
}

/// A jump can be within its routine in one build and leave it in the other, so those kinds pair too.
pub(crate) fn paired_uses<'a>(
    a: &'a Line,
    b: &'a Line,
) -> impl Iterator<Item = (&'a Use, &'a Use)> {
    let is_code = |it: &Use| matches!(it.kind, UseKind::Local | UseKind::Transfer);
    let data = |line: &Line| line.uses.iter().filter(|it| !is_code(it)).count();
    // Of a table that has gained or lost cases, only its own address is kept.
    let pairs = match (data(a) == data(b), a.uses.len() == b.uses.len()) {
        (false, _) => 0,
        (true, false) => data(a).max(1),
        (true, true) => a.uses.len(),
    };
    a.uses
        .iter()
        .zip(&b.uses)
        .take(pairs)
        .filter(move |(a, b)| a.kind == b.kind || is_code(a) && is_code(b))
}
