//! Turns what was found of a routine or of data into an answer, with its evidence in words.

use sameframe_machine::Address;

use crate::body::{Line, UseKind};
use crate::contents::{Comparison, Contents};
use crate::data::Ground;
use crate::memory::text_at;
use crate::offsets::Variable;
use crate::routines::{Pair, Reason, paired_uses};
use crate::{Answer, Carry};

impl Carry {
    pub(crate) fn name(&self, old: Address) -> String {
        self.symbols.describe(old).unwrap_or_else(|| format!("{old:#x}"))
    }

    fn used_by(&self, count: u32, one: Address) -> String {
        match count {
            1 => format!("used at the same place by {}", self.name(one)),
            _ => format!("used at the same places by {} and {} more", self.name(one), count - 1),
        }
    }

    pub(crate) fn routine_answer(&self, index: usize) -> Answer {
        let Some(pair) = &self.findings.pairs[index] else {
            let candidates = self.findings.candidates.get(&index).cloned().unwrap_or_default();
            let evidence = match candidates.is_empty() {
                true => "no routine that is left is like it, and nothing placed leads to one",
                false => "calls, references and order do not single out a candidate",
            };
            return Answer::not_found(candidates, evidence);
        };
        let (old, new) = (&self.old.bodies[index], &self.new.bodies[pair.new]);
        let mut evidence = match pair.reason {
            Reason::Shape => format!("the only match for its {} instructions", old.lines.len()),
            Reason::ShapeAndUses => "the only match for its code and what that uses".into(),
            Reason::UsedBy(count, one) => self.used_by(count, one),
            Reason::Order => "in the same place among its neighbours".into(),
            Reason::Likeness(score, rival) => {
                format!("{:.0}% alike, and the next best is {:.0}%", 100.0 * score, 100.0 * rival)
            }
        };
        let kept = self.unchanged_lines(index, pair).count();
        let is_same = kept == old.lines.len() && kept == new.lines.len();
        if !is_same {
            let (before, after) = (old.lines.len(), new.lines.len());
            evidence += &format!(
                "; {kept} of its {before} instructions are unchanged, and it now has {after}"
            );
        }
        Answer { size: Some(new.size()), ..Answer::found(new.entry, is_same, evidence) }
    }

    /// The pairs of lines that differ in nothing but where the same things are.
    pub(crate) fn unchanged_lines<'a>(
        &'a self,
        index: usize,
        pair: &'a Pair,
    ) -> impl Iterator<Item = (usize, usize)> {
        let (old, new) = (&self.old.bodies[index], &self.new.bodies[pair.new]);
        let is_same = move |a: &Line, b: &Line| {
            let is_branch = a.uses.iter().any(|it| it.kind == UseKind::Local);
            let goes_to_its_pair = |from: Address, to: Address| {
                let lines = old.line_at(from).zip(new.line_at(to));
                lines.is_some_and(|lines| pair.alignment.binary_search(&lines).is_ok())
            };
            (a.exact == b.exact
                || is_branch && a.loose == b.loose
                || self.differ_in_a_low_half(a, b))
                && paired_uses(a, b).all(|(a, b)| match a.kind {
                    UseKind::Local => goes_to_its_pair(a.to, b.to),
                    kind => self.is_same_target(a.to, b.to, kind),
                })
        };
        pair.alignment.iter().copied().filter(move |&(i, j)| is_same(&old.lines[i], &new.lines[j]))
    }

    /// A MIPS `lui` can be too far from the rest of its address for the two to be seen as one.
    fn differ_in_a_low_half(&self, a: &Line, b: &Line) -> bool {
        const MAX_FIELD_OFFSET: u16 = 0x100;
        let words = self.old.program.read(a.address, 4).zip(self.new.program.read(b.address, 4));
        words.filter(|_| self.old.program.cpu().splits_addresses).is_some_and(|(a, b)| {
            let takes_an_address = matches!(a >> 26, 0x09 | 0x20..);
            let is_large =
                [a, b].iter().any(|&word| (word as i16).unsigned_abs() > MAX_FIELD_OFFSET);
            takes_an_address
                && is_large
                && a >> 16 == b >> 16
                && self.findings.places.explains(a as u16, b as u16)
        })
    }

    fn is_same_target(&self, old: Address, new: Address, kind: UseKind) -> bool {
        let is_named = self.old.is_code(old)
            || self
                .symbols
                .locate(old)
                .is_some_and(|(it, offset)| offset == 0 || it.size.is_some());
        let texts = text_at(&self.old.program, old).zip(text_at(&self.new.program, new));
        match texts {
            Some((a, b)) if kind == UseKind::Pointer && !is_named => a == b,
            // A nameless constant in the file, such as a float, is known by its value.
            _ if kind == UseKind::Access && !is_named => {
                let values = [(&self.old, old), (&self.new, new)].map(|(build, at)| {
                    let is_table = crate::memory::pointer_at(&build.program, at).is_some();
                    build
                        .program
                        .read(at, 2)
                        .filter(|_| !is_table && build.program.cpu().is_usually_compiled)
                });
                values[0].zip(values[1]).is_none_or(|(a, b)| a == b)
                    && self.findings.places.agree(old, new) != Some(false)
            }
            // A pointer may be just outside its array, and so seem to name a neighbour.
            _ if kind == UseKind::Pointer && self.symbols.at(old).is_none() => true,
            _ => self.findings.places.agree(old, new) != Some(false),
        }
    }

    /// The index of the object that holds this byte.
    pub(crate) fn object_holding(&self, at: Address) -> Option<usize> {
        let index = self.objects.partition_point(|object| object.address <= at).checked_sub(1)?;
        (at - self.objects[index].address < self.objects[index].extent.max(1)).then_some(index)
    }

    pub(crate) fn data_answer(&self, at: Address) -> Answer {
        let Some(index) = self.object_holding(at) else {
            return self.by_its_uses(at, "nothing placed uses it, and no symbol holds it");
        };
        let (object, placement) = (self.objects[index], &self.findings.placements[index]);
        let (offset, placed) = (at - object.address, placement.found.map(|(at, _)| at));
        // Following pointers takes time, and tells nothing of where a bare label is.
        let variable = match object.is_sized || offset > 0 {
            true => self.variable(index),
            false => Variable { start: placed, ..Variable::default() },
        };
        let Some(new) = variable.start else {
            let evidence = match placement.candidates.is_empty() {
                _ if placed.is_some() || variable.is_reshaped => {
                    "its members were found, but its layout may have changed, and nothing shows where it starts"
                }
                true => "nothing placed uses it, and its bytes do not single out a place",
                false => "its uses disagree, or are too few to trust",
            };
            return match offset {
                0 => Answer::not_found(
                    placement.candidates.iter().copied().chain(placed).collect(),
                    evidence,
                ),
                _ => self.by_its_uses(at, "the data that holds it was not found"),
            };
        };
        let contents = Contents { old: &self.old, new: &self.new, places: &self.findings.places };
        let has_its_bytes =
            matches!(contents.compare(object, new), Comparison::Same | Comparison::Blank);
        let is_same = has_its_bytes && !variable.is_reshaped;
        if offset > 0 && (!is_same || self.findings.places.in_new(at).is_some()) {
            return self
                .by_its_uses(at, "the data that holds it has changed, and nothing placed uses it");
        }
        if offset > 0 && offset >= variable.kept_bytes {
            return self.by_its_uses(
                at,
                "nothing shows that the data that holds it has kept its layout that far",
            );
        }
        let mut evidence = match placement.found.filter(|&(at, _)| at == new) {
            Some((_, Ground::UsedBy(count, one))) => self.used_by(count, one),
            Some((_, Ground::Contents)) => "the only match for its bytes".into(),
            Some((_, Ground::Neighbours)) => "in the same place among its neighbours".into(),
            None => "the only start that fits the uses of its members".into(),
        };
        if variable.is_reshaped {
            evidence += "; its layout has changed";
        } else if !is_same {
            evidence += "; its bytes differ";
        }
        Answer::found(new.wrapping_add(offset), is_same, evidence)
    }

    fn by_its_uses(&self, at: Address, otherwise: &str) -> Answer {
        match self.findings.places.in_new(at) {
            Some(new) => Answer::found(new, true, "used at the same place by placed code".into()),
            None => Answer::not_found(Vec::new(), otherwise),
        }
    }
}
