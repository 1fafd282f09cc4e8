//! Pairs routines whose code is the same but for addresses, when no other could be meant.

use rustc_hash::FxHashMap;
use sameframe_machine::Address;

use super::{Matcher, Reason};
use crate::body::{Body, UseKind, hash};
use crate::build::Build;
use crate::memory::text_at;

/// Shorter routines, such as getters and wrappers, have one shape by chance.
const DISTINCTIVE_LINES: usize = 12;

/// What is hashed with the shape, to tell twins apart.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Nothing,
    /// The text that it points to, and the placed things that it uses.
    Uses,
    /// Those, and the first bytes of other data that it uses, such as floats and tables.
    Contents,
}

impl Matcher<'_> {
    pub(super) fn by_shape(&self) -> Vec<(usize, usize, Reason)> {
        let mut proposals = Vec::new();
        for detail in [Detail::Nothing, Detail::Uses, Detail::Contents] {
            let mut groups = FxHashMap::<u64, [Vec<usize>; 2]>::default();
            for (old, body) in self.unpaired_old() {
                let key = key(self.old, body, detail, |at| self.places.in_new(at).map(|_| at));
                groups.entry(key).or_default()[0].push(old);
            }
            for (new, body) in self.unpaired_new() {
                let key = key(self.new, body, detail, |at| self.places.in_old(at));
                groups.entry(key).and_modify(|group| group[1].push(new));
            }
            for [olds, news] in groups.values() {
                if let (&[old], &[new]) = (&olds[..], &news[..])
                    && self.is_more_than_chance(old, new)
                {
                    let reason = if detail == Detail::Nothing {
                        Reason::Shape
                    } else {
                        Reason::ShapeAndUses
                    };
                    proposals.push((old, new, reason));
                }
            }
        }
        proposals
    }

    fn is_more_than_chance(&self, old: usize, new: usize) -> bool {
        let uses = self.weigh_uses(old, new);
        let lines = &self.old.bodies[old].lines;
        // A 68000 instruction with its extension words says as much as several of MIPS'.
        let size: usize = lines.iter().map(|line| if line.length > 4 { 2 } else { 1 }).sum();
        uses.conflict == 0
            && (size >= DISTINCTIVE_LINES || uses.agree > 0 && uses.agree == uses.all)
    }
}

fn key(
    build: &Build,
    body: &Body,
    detail: Detail,
    identity: impl Fn(Address) -> Option<Address>,
) -> u64 {
    if detail == Detail::Nothing {
        return body.shape;
    }
    body.outside_uses().fold(body.shape, |key, used| {
        let is_data = used.kind != UseKind::Transfer && build.entered_at(used.to).is_none();
        let text = (is_data && used.kind == UseKind::Pointer)
            .then(|| text_at(&build.program, used.to))
            .flatten();
        let contents = || {
            (is_data && detail == Detail::Contents).then(|| hash(build.program.read(used.to, 4)))
        };
        hash((key, text.map(hash).or(identity(used.to).map(u64::from)).or_else(contents)))
    })
}
