//! A counted loop that goes on past the end of its buffer or table.
//!
//! Loops cover several variables on purpose all the time, so crossing a name proves nothing. What
//! gives an overrun away is to pass an end and then stop where nothing ends.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use sameframe_machine::Address;

use crate::bounds::{Bounds, Extent};
use crate::finding::{Finding, Kind, MEGA_DRIVE_RAM, Mistake, Touched};
use crate::flow::loops::{Cursor, Loop};
use crate::flow::search::Search;
use crate::score::{Evidence, facts, total};

/// Buffers are often a multiple of this long, and seldom that and one item more.
const ROUND_BYTES: u32 = 0x20;
const MAX_BYTES: u32 = 1 << 22;

struct Judge<'a> {
    search: &'a Search<'a>,
    bounds: &'a Bounds<'a>,
    /// Every address that code names.
    labels: HashSet<Address>,
}

pub(super) fn find(search: &Search, loops: &[Loop], bounds: &Bounds) -> Vec<Finding> {
    let (code, program) = (search.code, search.code.map.program());
    let labels = code.map.references().iter().map(|reference| reference.to).collect();
    let judge = Judge { search, bounds, labels };
    let mut found = BTreeMap::new();
    for it in loops {
        let cursors: Vec<_> = search.cursors(it).filter(|cursor| cursor.stride > 0).collect();
        let ways = if cursors.is_empty() { Vec::new() } else { search.constants(it.top, true) };
        for (cursor, way) in cursors.iter().flat_map(|one| ways.iter().map(move |way| (one, way))) {
            let Some(((last, counted), (start, pointed))) =
                way.register(it.counter, 16).zip(way.register(cursor.register, 32))
            else {
                continue;
            };
            let start = program.canonical(start);
            let after = code.next(it.branch).map_or(0, |next| code.nodes[next].reads());
            let is_continued = after & code.layout.whole(cursor.register) != 0;
            let Some((evidence, end, beyond)) = judge.weigh(cursor, start, last, is_continued)
            else {
                continue;
            };
            let role = if cursor.is_write { "write" } else { "read" };
            let mut steps = vec![("pointer", pointed), ("count", counted), (role, cursor.access)];
            if counted < pointed {
                steps.swap(0, 1);
            }
            let length = beyond.len() as u32;
            let mistake = Mistake {
                buffer: Some(start..end),
                memory: Some(Touched::in_program(program, beyond.start, length, cursor.is_write)),
                ..Mistake::of(steps).blaming(counted)
            };
            let finding = Finding::mistake(Kind::Overrun, evidence, mistake);
            found.entry((counted, cursor.access)).or_insert(finding);
        }
    }
    found.into_values().collect()
}

impl Judge<'_> {
    fn is_boundary(&self, at: Address) -> bool {
        self.bounds.is_named(at) || self.bounds.is_empty() && self.labels.contains(&at)
    }

    /// The evidence, where the buffer ends, and what is touched beyond that.
    fn weigh(
        &self,
        cursor: &Cursor,
        start: Address,
        last_turn: u32,
        is_continued: bool,
    ) -> Option<(Evidence, Address, Range<Address>)> {
        let (map, stride) = (self.search.code.map, cursor.stride as u32);
        let short = last_turn.checked_mul(stride).filter(|&bytes| bytes < MAX_BYTES)?;
        let last = start.checked_add(short).filter(|_| last_turn > 1)?;
        let (stop, touched) =
            (last.checked_add(stride)?, last.wrapping_add_signed(cursor.span.end));
        let extent = self.bounds.extent(start);
        let is_rom =
            start < MEGA_DRIVE_RAM && !map.program().bytes(start).is_empty() && !cursor.is_write;
        let is_passed = |it: &Extent| {
            (it.is_declared || is_rom || it.span.end == last) && it.span.end < touched
        };
        let passed = extent.filter(is_passed);
        let is_whole = |bytes: u32| bytes.is_multiple_of(ROUND_BYTES) && bytes / stride >= 8;
        let is_one_over = is_whole(short) && !is_whole(short + stride);
        let code = (is_rom && map.step(start).is_none())
            .then(|| map.steps().get(map.steps().partition_point(|step| step.address() < start)))
            .flatten()
            .map(|step| step.address())
            .filter(|&code| code < touched);
        let end = if self.bounds.is_an_end(last) || self.is_boundary(last) && is_one_over {
            last
        } else {
            passed.as_ref().map(|it| it.span.end).or(code).or(is_one_over.then_some(last))?
        };
        // A length that the stride does not divide is finished after the loop, or left a little short.
        let tail = if is_continued || end != last { stride } else { 1 };
        let stops_well =
            (stop..stop.saturating_add(tail)).chain([touched]).any(|at| self.is_boundary(at));
        let is_declared =
            self.bounds.is_an_end(end) || passed.as_ref().is_some_and(|it| it.is_declared);
        let is_in_bytes = is_declared && stride > 1 && last_turn + 1 == end.saturating_sub(start);
        let evidence = facts([
            (is_in_bytes, 2, "it takes a turn for each byte of the buffer"),
            (is_declared, 6, "it passes an end that the symbols declare"),
            (
                !is_declared && self.is_boundary(end),
                4,
                "it passes into something else that has a name",
            ),
            (code == Some(end), 4, "it runs on into code"),
            (end == last, 2, "just its last turn is outside"),
            (end == last && is_one_over, 3, "one turn fewer would make a round length"),
            (!stops_well, 2, "it stops where nothing ends"),
            (stops_well && !(end == last && is_one_over), -6, "it stops where something else ends"),
            (
                !is_in_bytes && touched.saturating_sub(end) > end.saturating_sub(start),
                -6,
                "most of what it covers is outside",
            ),
            (!self.is_boundary(end) && code != Some(end), -3, "nothing is known to begin there"),
            (
                end != last && !is_rom && !is_in_bytes && is_whole(short + stride),
                -4,
                "its length is round",
            ),
        ]);
        let from =
            if end == last { last.wrapping_add_signed(cursor.span.start).max(end) } else { end };
        (total(&evidence) > 0 && from < touched).then_some((evidence, end, from..touched))
    }
}
