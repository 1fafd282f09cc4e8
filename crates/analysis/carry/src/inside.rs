//! Addresses and ranges inside routines, carried by aligning instructions.

use std::ops::Range;

use sameframe_machine::Address;

use crate::align::run_lengths;
use crate::body::UseKind;
use crate::links::{Ballot, Trust};
use crate::routines::{FIRM_RUN, Pair};
use crate::{Answer, Carry};

impl Carry {
    pub(crate) fn code_answer(&self, at: Address) -> Answer {
        if let Some(index) = self.old.entered_at(at) {
            return self.routine_answer(index);
        }
        // Routines that share code each give an answer, and must agree.
        let answers: Vec<_> =
            self.old.holding(at).map(|(body, line)| self.line_answer(body, line, at)).collect();
        let found: Vec<_> = answers.iter().filter_map(|answer| answer.new).collect();
        if found.iter().any(|&new| new != found[0]) {
            return Answer::not_found(found, "the routines that share it disagree");
        }
        let best = answers.into_iter().min_by_key(|answer| answer.status as u8);
        best.unwrap_or_else(|| Answer::not_found(Vec::new(), "it is not in any routine"))
    }

    fn line_answer(&self, index: usize, line: usize, at: Address) -> Answer {
        let old = &self.old.bodies[index];
        let routine = self.name(old.entry);
        let Some(pair) = &self.findings.pairs[index] else {
            let whole = self.routine_answer(index);
            return Answer {
                evidence: format!("inside {routine}, which is {}", whole.status),
                candidates: Vec::new(),
                ..whole
            };
        };
        let new = &self.new.bodies[pair.new];
        let within = at - old.lines[line].address;
        let counterpart = self.firm_pairs(index, pair).find(|&(i, _)| i == line);

        // A label goes where the branches to it go, even if new code now comes first there.
        let mut ballot = Ballot::default();
        let branches =
            pair.links.iter().filter(|link| link.kind == UseKind::Local && link.old == at);
        for (link, branch) in branches.filter(|link| link.trust > Trust::Weak).zip(0..) {
            ballot.cast(link.new, link.trust, branch);
        }
        let by_branches =
            ballot.winner().map(|votes| votes.answer).or(self.findings.places.in_new(at));
        let follows_as_before = counterpart.is_some_and(|(i, j)| {
            pair.alignment.binary_search(&(i.wrapping_sub(1), j.wrapping_sub(1))).is_ok()
        });
        // A label that follows new code could as well belong at the start of that code.
        let is_sure = |&(i, j): &(usize, usize)| {
            let opens_a_block = !old.lines[i].is_run_into;
            follows_as_before
                || self.symbols.at(at).is_none()
                || opens_a_block && !new.lines[j].is_run_into
                || by_branches.is_some()
        };
        let by_alignment = counterpart.filter(is_sure).map(|(_, j)| new.lines[j].address + within);
        let is_same = || {
            counterpart
                .is_some_and(|lines| self.unchanged_lines(index, pair).any(|other| other == lines))
        };
        match (by_alignment, by_branches) {
            (Some(a), Some(b)) if a != b && (follows_as_before || b > a) => Answer::not_found(
                vec![a, b],
                format!("inside {routine}, where its instruction and the branches to it part"),
            ),
            (Some(a), b) if b.is_none_or(|b| a == b) => {
                Answer::found(a, is_same(), format!("its instruction's counterpart in {routine}"))
            }
            (_, Some(b)) => {
                Answer::found(b, false, format!("where the branches to it go in {routine}"))
            }
            _ => {
                let (start, end) = self.between_pairs(index, pair, line..line + 1);
                let candidates = if start < end { vec![start] } else { Vec::new() };
                Answer::not_found(
                    candidates,
                    format!("in a part of {routine} that was rewritten or removed"),
                )
            }
        }
    }

    /// The pairs of lines that are in runs too long to be chance.
    fn firm_pairs<'a>(
        &self,
        index: usize,
        pair: &'a Pair,
    ) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let lines = (self.old.bodies[index].lines.len(), self.new.bodies[pair.new].lines.len());
        let runs = pair.alignment.iter().copied().zip(run_lengths(&pair.alignment));
        // A run at the very start or end of both routines is held there.
        let is_held = move |(i, j): (usize, usize), run: usize| {
            let starts = i == j && i < run && pair.alignment.first() == Some(&(0, 0));
            let ends = lines.0 - i == lines.1 - j
                && lines.0 - i <= run
                && pair.alignment.last() == Some(&(lines.0 - 1, lines.1 - 1));
            starts || ends
        };
        runs.filter(move |&(lines, run)| run >= FIRM_RUN || is_held(lines, run))
            .map(|(lines, _)| lines)
    }

    /// All the new code between the counterparts of what comes before `lines` and what comes after.
    fn between_pairs(&self, index: usize, pair: &Pair, lines: Range<usize>) -> (Address, Address) {
        let new = &self.new.bodies[pair.new];
        let before = self.firm_pairs(index, pair).take_while(|&(i, _)| i < lines.start).last();
        let after = self.firm_pairs(index, pair).find(|&(i, _)| i >= lines.end);
        (
            before.map_or(new.entry, |(_, j)| new.lines[j].end()),
            after.map_or(new.entry + new.size(), |(_, j)| new.lines[j].address),
        )
    }

    /// Carries a block of one routine, whose end is the address after it. The answer's size is the
    /// block's new one: code that was added in the block, or at either edge, is a part of it.
    pub fn range(&self, old: Range<Address>) -> Answer {
        let start = self.old.program.canonical(old.start);
        let length = old.end.saturating_sub(old.start);
        let holds_both = |(index, first): (usize, usize)| {
            let last =
                self.old.bodies[index].line_at(start.checked_add(length.checked_sub(1)?)?)?;
            (first <= last).then_some((index, first..last + 1))
        };
        let mut holders: Vec<_> = self.old.holding(start).filter_map(holds_both).collect();
        holders.sort_by_key(|(index, _)| self.findings.pairs[*index].is_none());
        let answer = match holders.into_iter().next() {
            Some((index, lines)) => self.block_answer(index, lines),
            None => Answer::not_found(Vec::new(), "its two ends are not in one routine"),
        };
        self.in_mirror_of(old.start, answer)
    }

    fn block_answer(&self, index: usize, lines: Range<usize>) -> Answer {
        let old = &self.old.bodies[index];
        let Some(pair) = &self.findings.pairs[index] else {
            return self.line_answer(index, lines.start, old.lines[lines.start].address);
        };
        let routine = self.name(old.entry);
        let (start, end) = self.between_pairs(index, pair, lines.clone());
        // An edge is lost if the code on both sides of it has no counterpart.
        let is_paired = |line: usize| {
            line >= old.lines.len() || self.firm_pairs(index, pair).any(|(i, _)| i == line)
        };
        let inner = |line: usize| {
            self.firm_pairs(index, pair)
                .find(|&(i, _)| i == line)
                .map(|(_, j)| &self.new.bodies[pair.new].lines[j])
        };
        let start = if is_paired(lines.start.wrapping_sub(1)) {
            Some(start)
        } else {
            inner(lines.start).map(|line| line.address)
        };
        let end = if is_paired(lines.end) {
            Some(end)
        } else {
            inner(lines.end - 1).map(|line| line.end())
        };
        let label = |line: usize| self.line_answer(index, line, old.lines.get(line)?.address).new;
        let (Some(start), Some(end)) =
            (start.or_else(|| label(lines.start)), end.or_else(|| label(lines.end)))
        else {
            let (start, _) = self.between_pairs(index, pair, lines);
            return Answer::not_found(
                vec![start],
                format!("{routine} was rewritten across an edge of the block"),
            );
        };
        if start >= end {
            return Answer::not_found(Vec::new(), format!("the block was removed from {routine}"));
        }
        let size = old.lines[lines.end - 1].end().wrapping_sub(old.lines[lines.start].address);
        let kept = self.unchanged_lines(index, pair).filter(|(i, _)| lines.contains(i)).count();
        let evidence = format!(
            "between the same instructions of {routine}; {kept} of its {} are unchanged",
            lines.len()
        );
        Answer {
            size: Some(end - start),
            ..Answer::found(start, kept == lines.len() && size == end - start, evidence)
        }
    }
}
